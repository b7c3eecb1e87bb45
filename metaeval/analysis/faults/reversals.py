"""Pairs of systems that a metric ranks the wrong way round."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from metaeval.analysis.aligned import Aligned
from metaeval.analysis.judged import FEWEST_ITEMS
from metaeval.analysis.pooling import group_means
from metaeval.analysis.rows import Row
from metaeval.arrays import Floats, Ints

COLUMNS = [
    *("dimension", "metric", "better", "worse", "rating_gap", "score_gap"),
    *("p_adjusted", "flagged"),
]
_MOST_SYSTEMS = 200
_MOST_PER_METRIC = 50


def find_reversals(
    aligned: Aligned, systems: pd.DataFrame, baselines: Collection[str], alpha: float
) -> Iterator[Row]:
    """`systems` holds this dimension's lines of the table of that name.

    A reversal is flagged where the ratings and the metric are both sure of their order, after a
    Bonferroni correction for the number of pairs. Gaps are sizes, on each side's own scale.
    """
    if aligned.systems is None or systems.empty:
        return
    counts = np.bincount(aligned.systems)
    codes = np.sort(np.argsort(-counts, kind="stable")[:_MOST_SYSTEMS])
    names = np.array(aligned.system_names, dtype=object)[codes]
    pairs = len(codes) * (len(codes) - 1) / 2
    rating_p = _order_p(aligned.ratings, aligned.items, aligned.systems, codes)
    by_key = {(line["metric"], line["system"]): line for line in systems.to_dict("records")}
    for metric, scores in zip(aligned.metrics, aligned.scores, strict=True):
        lines = [by_key.get((metric, name), {}) for name in names]
        rating_gaps, score_gaps, rating_order, score_order = (
            np.subtract.outer(*[[line.get(column, np.nan) for line in lines]] * 2)
            for column in ("rating", "score", "rating_rank", "score_rank")
        )
        better, worse = np.nonzero((rating_order < 0) & (score_order > 0))
        if metric in baselines or not len(better):
            continue
        # A corpus score has no row means, so the mean of its rows' scores must be sure too.
        score_p = _order_p(scores, aligned.items, aligned.systems, codes)
        p = np.minimum(pairs * np.maximum(rating_p[better, worse], score_p[worse, better]), 1)
        sizes = np.abs(rating_gaps[better, worse])
        for at in np.lexsort((-sizes, ~(p < alpha)))[:_MOST_PER_METRIC]:
            a, b = better[at], worse[at]
            found = (names[a], names[b], sizes[at], abs(score_gaps[a, b]), p[at], p[at] < alpha)
            yield dict(zip(COLUMNS, (aligned.dimension, metric, *found), strict=True))


def _order_p(values: Floats, items: Ints, systems: Ints, codes: Ints) -> Floats:
    """For these systems, (a, b) is the p that a's mean is above b's, with errors by item.

    It is two-sided, 1 or more where a's is below, and NaN where either has too few items.
    """
    from scipy.sparse import coo_array
    from scipy.special import stdtr

    means = group_means(values, systems)
    pulls = (values - means[systems]) / np.bincount(systems)[systems]
    by_item = coo_array((pulls, (items, systems))).tocsc()[:, codes]
    covariance = (by_item.T @ by_item).toarray()
    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    rated = np.diff(by_item.indptr)
    fewest = np.minimum.outer(rated, rated)
    with np.errstate(invalid="ignore", divide="ignore"):
        errors = np.sqrt(np.maximum(variances, 0) * fewest / (fewest - 1))
        p = 2 * stdtr(fewest - 1, -np.subtract.outer(means[codes], means[codes]) / errors)
    return np.where(fewest >= FEWEST_ITEMS, p, np.nan)
