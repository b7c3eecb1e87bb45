"""Whether a weighted sum of two or three metrics beats the best single one.

The sum starts from that metric. The others and the weights are chosen on four fifths of the items,
and judged on the other fifth, in turn.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS, DiagnosisSample, centre_within, measure
from metaeval.analyses.legacy import Row
from metaeval.analyses.options import AgreementOptions
from metaeval.arrays import Floats
from metaeval.stats.sample import code_count
from metaeval.stats.weights import item_folds
from metaeval.wording import diagnosis as say

_FOLDS = 5
_MOST_METRICS = 3
# A metric joins if it explains this much more of the ratings' variance.
_SMALLEST_STEP = 0.002
_SMALLEST_GAIN = 0.01


def try_combination(
    sample: DiagnosisSample, board: Leaderboard, options: AgreementOptions
) -> Iterator[Row]:
    if code_count(sample.items) < 2 * FEWEST_ITEMS:
        return
    labels = board.contenders
    positions = [sample.metrics.index(label) for label in labels]
    # Ranks would cost a linear coefficient its meaning, and raw scores a rank one its footing.
    linear = board.coefficient == "pearson"
    features = (sample.scores if linear else sample.score_percentiles)[positions]
    spreads = features.std(axis=1, keepdims=True)
    features = (features - features.mean(axis=1, keepdims=True)) / np.where(spreads, spreads, 1)

    groups = np.zeros_like(sample.items)
    if board.level == "within_item" or sample.aligned.votes is not None:
        groups = sample.items
    elif board.level == "within_system" and sample.systems is not None:
        groups = sample.systems
    data = centre_within(groups, np.vstack([features, sample.ratings]))
    folds = item_folds(sample.items, _FOLDS, options.seed)
    products = [data[:, folds == fold] @ data[:, folds == fold].T for fold in range(_FOLDS)]
    total = np.sum(products, axis=0)
    if np.count_nonzero(weights := choose_weights(total)) < 2:
        return
    by_fold = np.array([choose_weights(total - held_out) for held_out in products])
    combined = (by_fold[folds].T * features).sum(axis=0)

    both = np.array([combined, sample.scores[positions[0]]])[:, sample.outputs]
    rivals = replace(sample.aligned, metrics=("combination", labels[0]), scores=both)
    found = measure(rivals, board.level, board.coefficient, options)
    if found is None:
        return
    (low,), (high,) = found.differences.interval(options.confidence)
    (difference,) = found.differences.estimates
    terms = [f"{weights[at]:.2f} × {labels[at]}" for at in np.argsort(-weights) if weights[at]]
    yield {
        "dimension": sample.dimension,
        "level": board.level,
        "coefficient": board.coefficient,
        "combination": " + ".join(terms),
        "estimate": found.estimates[0],
        "best_metric": labels[0],
        "best_estimate": found.estimates[1],
        "difference": difference,
        "low": low,
        "high": high,
        "better": low > 0 and difference >= _SMALLEST_GAIN,
        "note": say.weights_apply_to(linear),
    }


def choose_weights(products: Floats) -> Floats:
    """Add metrics to the first by least squares, while every weight is positive. They sum to one.

    products: (metrics + 1, metrics + 1) sums of products of the centred metrics and the ratings.
    """

    def fit(metrics: list[int]) -> tuple[float, list[int], Floats]:
        slopes = np.linalg.lstsq(products[np.ix_(metrics, metrics)], products[metrics, -1])[0]
        return float(slopes @ products[metrics, -1]), metrics, slopes.astype(float)

    weights: Floats = np.eye(len(products) - 1)[0]
    explained, chosen, _ = fit([0])
    while len(chosen) < _MOST_METRICS:
        fits = (fit([*chosen, other]) for other in range(len(weights)) if other not in chosen)
        best = max((t for t in fits if (t[2] > 0).all()), key=lambda t: t[0], default=None)
        if best is None or best[0] - explained < _SMALLEST_STEP * products[-1, -1]:
            break
        explained, chosen, slopes = best
        weights[chosen] = slopes / slopes.sum()
    return weights
