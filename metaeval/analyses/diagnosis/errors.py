"""Where a metric is too kind or too harsh, and the order in which the explorer lists outputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Floats, Ints

# Percentile points by which a score and a rating must differ to be a disagreement at all.
SMALLEST_GAP = 10
# Each filter makes a view this many times less likely to be opened.
_PER_FILTER = 3


class Errors(NamedTuple):
    """For each output. `sides` is 1 for too kind, -1 for too harsh, and otherwise 0.

    gaps: the score's percentile less the rating's or the rival's. NaN without a score.
    """

    sides: Ints
    gaps: Floats

    @property
    def worst_first(self) -> Ints:
        """The outputs that have a gap."""
        sizes = 100 * np.abs(self.sides) + np.abs(self.gaps)
        return np.argsort(-sizes, kind="stable")[: np.isfinite(sizes).sum()]


def room_to_err(scores: Floats, ratings: Floats) -> tuple[Bools, Bools]:
    """Which can be too kind, and which too harsh. Higher is better in both.

    A tie has one midrank, which is no sign that a score at its floor is too high.
    """
    return (
        (scores > np.fmin.reduce(scores)) & (ratings < ratings.max()),
        (scores < np.fmax.reduce(scores)) & (ratings > ratings.min()),
    )


def errors_of(rated: pd.DataFrame, percentiles: Floats, scores: Floats) -> Errors:
    """`rated` is one dimension's rows of `output_ratings`, and the scores are raw.

    Percentiles are rounded as the page shows them, so that a reader can check the rule.
    """
    places = percentiles.round()
    rivals = pd.Index(rated["output"]).get_indexer(pd.Index(rated["rival"]))
    if rated["rival"].isna().all():
        ratings = rated["rating_percentile"].to_numpy(float).round()
        gaps, (over, under) = places - ratings, room_to_err(places, ratings)
        kind, harsh = over & (gaps >= SMALLEST_GAP), under & (gaps <= -SMALLEST_GAP)
    else:
        gaps = np.where(rivals < 0, np.nan, places - places[rivals])
        best, worst = np.nanargmax(percentiles), np.nanargmin(percentiles)
        leads = (scores - scores[rivals]) * np.sign(scores[best] - scores[worst])
        margins = (rated["wins"] - rated["losses"]).to_numpy(float)
        kind, harsh = (margins < 0) & (leads >= 0), (margins > 0) & (leads <= 0)
    return Errors(kind.astype(np.int64) - harsh, gaps)


def depths(errors: Errors, systems: Ints | None, slicings: Sequence[Ints]) -> Floats:
    """How far a reader must go to meet each output, from 1. Infinite if no view lists it.

    It is the least, over the views that filters can make, of its rank times 3 for each filter.
    So the worst of a system within a slice is as deep as the third of a system, or the ninth of
    all. A code below 0 is in no slice.
    """
    order = errors.worst_first
    sides, everything = errors.sides[order], [(1, np.zeros(len(errors.sides), np.int64))]
    by_system = everything if systems is None else [*everything, (_PER_FILTER, systems)]
    by_slice = [*everything, *((_PER_FILTER, codes) for codes in slicings)]
    found = np.full(len(errors.sides), np.inf)
    for system_weight, system in by_system:
        for slice_weight, part in by_slice:
            ranks = _ranks_within(np.array([sides, system[order], part[order]]))
            own = np.where(part[order] < 0, np.inf, ranks * system_weight * slice_weight)
            found[order] = np.minimum(found[order], own)
    # An output with no clear error is seldom what a reader looks for.
    return np.where(errors.sides == 0, found * _PER_FILTER**2, found)


def _ranks_within(keys: Ints) -> Ints:
    """Each column's place, from 1, among the equal columns of `keys`, shape (k, n)."""
    order, at = np.lexsort(keys), np.arange(keys.shape[1])
    is_first = np.diff(keys[:, order], prepend=-2).any(axis=0)
    ranks = np.empty_like(at)
    ranks[order] = at - np.maximum.accumulate(at * is_first) + 1
    return ranks
