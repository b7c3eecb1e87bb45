"""Whether a weighted sum of two or three metrics beats the best single one.

The sum starts from that metric. The others and the weights are chosen on four fifths of the items,
and judged on the other fifth, in turn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan
from typing import Annotated

import numpy as np

from metaeval.analyses.analysis import diagnosis
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS, centre_within, estimate_cell
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.tables import (
    SAFE,
    CoefficientName,
    Dimension,
    Estimate,
    High,
    LevelName,
    Low,
    Note,
    Row,
)
from metaeval.analyses.view import View
from metaeval.arrays import Floats
from metaeval.findings import Finding, method, notice
from metaeval.prose import decimal
from metaeval.render.cells import interval, number, table_of, yes_or_no
from metaeval.render.document import Block
from metaeval.stats.sample import code_count, snap_ties
from metaeval.stats.weights import item_folds

_FOLDS = 5
_MOST_METRICS = 3
# A metric joins if it explains this much more of the ratings' variance.
_SMALLEST_STEP = 0.002
_SMALLEST_GAIN = 0.01


class Combination(Row, table="combinations"):
    """a weighted sum of metrics against the best single one"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    combination: Annotated[str, "the weights and metrics", SAFE]
    estimate: Estimate = nan
    best_metric: Annotated[str, "the best single metric", SAFE]
    best_estimate: Annotated[float, "its agreement"] = nan
    difference: Annotated[float, "the sum's gain"] = nan
    low: Low = nan
    high: High = nan
    better: Annotated[bool, "whether the gain is clear and large enough to matter"]
    note: Note = None


def _weighted(coefficient: str) -> str:
    return "standardised scores" if coefficient == "pearson" else "percentiles"


def try_combination(evidence: Evidence) -> Iterator[Combination]:
    """Only metrics that have the same rows as the leader can join it."""
    board, options = evidence.boards.outputs, evidence.options
    sample = next((s for s in evidence.samples if board and board.leader in s.metrics), None)
    if not board or not sample or code_count(sample.items) < 2 * FEWEST_ITEMS:
        return
    labels = [label for label in board.contenders if label in sample.metrics]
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
    combined = snap_ties((by_fold[folds].T * features).sum(axis=0))

    both = np.array([combined, sample.scores[positions[0]]])[:, sample.outputs]
    rivals = replace(sample.aligned, metrics=("combination", labels[0]), scores=both)
    found = estimate_cell(rivals, board.level, board.coefficient, options)
    if found is None:
        return
    (low,), (high,) = found.differences.interval(options.confidence)
    (difference,) = found.differences.estimates
    terms = [f"{weights[at]:.2f} × {labels[at]}" for at in np.argsort(-weights) if weights[at]]
    yield Combination(
        dimension=sample.dimension,
        level=board.level,
        coefficient=board.coefficient,
        combination=" + ".join(terms),
        estimate=found.estimates[0],
        best_metric=labels[0],
        best_estimate=found.estimates[1],
        difference=difference,
        low=low,
        high=high,
        better=bool(low > 0 and difference >= _SMALLEST_GAIN),
        note=method(
            "weights_apply_to",
            f"The weights apply to the metrics' {_weighted(board.coefficient)}, with signs such "
            "that higher is better.",
        ),
    )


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


def _conclude(evidence: Evidence, rows: Sequence[Combination]) -> Iterator[Finding]:
    for row in (row for row in rows if row.better):
        yield notice(
            "combination_is_better",
            f"On held-out items, {row.combination} (as {_weighted(row.coefficient)}) beats any one "
            f"metric ({decimal(row.estimate)} against {decimal(row.best_estimate)}).",
        ).in_verdict("planning", row.dimension)


def _section(view: View) -> list[Block]:
    combinations = table_of(
        "Does a weighted sum of metrics beat the best single one, on items it was not fitted to?",
        view.table(Combination),
        {
            "Combination": "combination",
            "Agreement": number("estimate"),
            "Best single metric": "best_metric",
            "Gain": number("difference"),
            f"{view.confidence} interval": interval(),
            "Clearly better?": yes_or_no("better"),
        },
    )
    return [*combinations]


COMBINATIONS = diagnosis([Combination], try_combination, _conclude, {"Planning": _section})
