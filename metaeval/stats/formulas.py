"""Each coefficient's formula, written once for weighted rows.

A weight of k gives the value that k copies of the row would, so ones give the estimate and counts
give a bootstrap draw. Rows are sorted once for all draws, and the kernels then count over them.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from metaeval.arrays import Counts, Floats, Int32s, Ints, aligned_zeros, ratio
from metaeval.stats import kernels
from metaeval.stats.kernels import weighted_sums
from metaeval.stats.names import Coefficient, lowest_value
from metaeval.stats.sample import TOLERANCE, code_count

# A coefficient as two counts, each (groups, draws). It is undefined where the divisor is 0.
Quotient = tuple[Floats, Floats]
# Past this many distinct ratings a Fenwick tree outgrows the cache, and two small ones are faster.
MOST_GRADES_AT_ONCE = 4096
# The kernels count in integers, so design weights are rounded to parts of this total. Its square
# is exact in a float, and a draw can exceed it 32 times.
_WHOLE = 1 << 26


@dataclass(frozen=True, eq=False)
class SortedRows:
    """One metric's rows by group, then rising score, then falling rating.

    Rows that are alike in all three and share a weight are merged.

    starts: (groups + 1,) where each group's rows begin.
    scores: (rows,), with ties exactly equal.
    grades: (rows,) the place of the row's rating among the distinct ratings of its group.
    units: (rows,) the row of the weight table that the row reads.
    copies: (rows,) how many rows were merged into this one, or the sum of their design weights.
    squares: (rows,) the sum of the squares of those design weights, if there are any.
    grade_starts: (groups + 1,) where each group's distinct ratings begin in `grade_values`.
    """

    starts: Ints
    scores: Floats
    grades: Int32s
    units: Int32s
    copies: Int32s
    grade_starts: Ints
    grade_values: Floats
    squares: Floats | None = None

    @property
    def layout(self) -> tuple[Ints, Floats, Int32s, Int32s, Int32s, Ints]:
        """The leading arguments of every kernel."""
        return self.starts, self.scores, self.grades, self.units, self.copies, self.grade_starts

    @cached_property
    def most_grades(self) -> int:
        return int(np.diff(self.grade_starts).max())

    @cached_property
    def bands(self) -> "Bands":
        """Cut each group's grades into bands, about as many as there are grades in a band."""
        width = math.isqrt(self.most_grades) + 1
        counts = -(-np.diff(self.grade_starts) // width)
        band_starts = np.concatenate([[0], np.cumsum(counts)])
        owners = np.repeat(np.arange(len(counts)), counts)
        lowest = self.grade_starts[owners] + (np.arange(len(owners)) - band_starts[owners]) * width
        between = replace(
            self,
            grades=self.grades // width,
            grade_starts=band_starts,
            grade_values=self.grade_values[lowest],
        )
        bands = np.repeat(band_starts[:-1], np.diff(self.starts)) + between.grades
        order = np.argsort(bands, kind="stable")
        within = SortedRows(
            starts=np.concatenate([[0], np.cumsum(np.bincount(bands))]),
            scores=self.scores[order],
            grades=self.grades[order] % width,
            units=self.units[order],
            copies=self.copies[order],
            grade_starts=np.append(lowest, self.grade_starts[-1]),
            grade_values=self.grade_values,
        )
        return Bands(between, within)


class Bands(NamedTuple):
    """The same rows twice, for counting pairs in two passes whose tables fit the cache.

    between: each rating replaced by its band. Its `grade_starts` say where a group's bands begin.
    within: each band as a group of its own.
    """

    between: SortedRows
    within: SortedRows


def sort_rows(
    scores: Iterable[Floats],
    ratings: Floats,
    groups: Ints,
    units: Ints,
    design_weights: Floats | None = None,
) -> list[SortedRows]:
    """Sort each metric's rows. All arrays have shape (n,), and group codes are consecutive."""
    bounds = np.arange(code_count(groups) + 1)
    distinct, codes = np.unique(ratings, return_inverse=True)
    keys, places = np.unique(groups * len(distinct) + codes, return_inverse=True)
    grade_starts = np.searchsorted(keys, bounds * len(distinct))
    grade_values = distinct[keys % len(distinct)]
    by_rating = np.argsort(units - places * code_count(units))
    parts = None
    if design_weights is not None:
        scale = _WHOLE / np.bincount(groups, design_weights).max()
        parts = np.rint(design_weights * scale)[by_rating]
    groups, slots = groups[by_rating], units[by_rating].astype(np.int32)
    grades = (places[by_rating] - grade_starts[groups]).astype(np.int32)

    def sort(values: Floats) -> SortedRows:
        distinct, codes = np.unique(values[by_rating], return_inverse=True)
        keys = groups * len(distinct) + codes
        order = np.argsort(keys, kind="stable")
        changes = np.diff(keys[order]) | np.diff(grades[order]) | np.diff(slots[order])
        firsts = np.flatnonzero(np.concatenate([[1], changes]))
        kept = order[firsts]
        copies, squares = np.diff(firsts, append=len(order)), None
        if parts is not None:
            copies, squares = (np.add.reduceat(parts[order] ** power, firsts) for power in (1, 2))
        return SortedRows(
            starts=np.searchsorted(groups[kept], bounds),
            scores=distinct[codes[kept]],
            grades=grades[kept],
            units=slots[kept],
            copies=copies.astype(np.int32),
            grade_starts=grade_starts,
            grade_values=grade_values,
            squares=squares,
        )

    return [sort(values) for values in scores]


class PairCounts(NamedTuple):
    """Weighted counts, each of shape (groups, draws).

    `both_equal` and `score_equal` count ordered pairs, each row paired with itself too.
    `rated_apart` counts the pairs whose ratings differ, and `concordant` those among them that
    the scores order the same way.
    """

    concordant: Floats
    both_equal: Floats
    score_equal: Floats
    distinct_scores: Floats
    rated_apart: Floats
    distinct_ratings: Floats
    total: Floats

    @property
    def tied_in_score_only(self) -> Floats:
        return (self.score_equal - self.both_equal) / 2

    @property
    def surplus(self) -> Floats:
        """Concordant less discordant pairs."""
        return 2 * self.concordant + self.tied_in_score_only - self.rated_apart


class WeightedRows:
    """Sorted rows under `weights` (units, draws), with the counts that coefficients share.

    threshold: the least difference in rating that `tau_like` counts.
    epsilons: for each group, or for all, the greatest difference in score that is a tie for
        `calibrated_accuracy`.
    """

    def __init__(
        self,
        rows: SortedRows,
        weights: Counts,
        threshold: float = 0.0,
        epsilons: Floats | float = 0.0,
    ) -> None:
        self.rows, self.weights = rows, weights
        self.threshold, self.epsilons = threshold, epsilons
        self._pairs: dict[float, PairCounts] = {}

    def value(self, coefficient: Coefficient) -> Floats:
        """The coefficient in each group and draw, with NaN where it is undefined."""
        return np.clip(ratio(*FORMULAS[coefficient](self)), lowest_value(coefficient), 1)

    def moments(self) -> tuple[Floats, Floats, Floats]:
        """The centred sums of xx, yy and xy, each times one and the same factor."""
        out = self.sums(8)
        kernels.add_moments(*self.rows.layout, self.rows.grade_values, self.weights, out)
        total, x, y, xx, yy, xy = out[2:]
        return total * xx - x * x, total * yy - y * y, total * xy - x * y

    def rank_moments(self) -> Floats:
        """As `moments`, of the midranks."""
        out, work = self.sums(3), aligned_zeros((3, self.weights.shape[1]), np.float64)
        kernels.add_rank_moments(*self.rows.layout, self.weights, self.table(), work, out)
        return out

    def precisions(self) -> Floats:
        """All weight, the accepted weight, and the sum of the precision at each accepted row."""
        out = self.sums(4)
        kernels.add_precisions(*self.rows.layout, self.weights, out)
        return out[[0, 1, 3]]

    def sums(self, count: int) -> Floats:
        return aligned_zeros((count, len(self.rows.starts) - 1, self.weights.shape[1]), np.float64)

    def table(self, size: int | None = None) -> Int32s:
        """Working space: by default a row for each grade of the largest group, and one more."""
        size = size or self.rows.most_grades + 1
        return aligned_zeros((size, self.weights.shape[1]), np.int32)

    def pairs(self, threshold: float = 0.0) -> PairCounts:
        """Count pairs. Ratings are apart if they differ, and by at least `threshold`."""
        if threshold not in self._pairs:
            in_bands = not threshold and self.rows.most_grades > MOST_GRADES_AT_ONCE
            self._pairs[threshold] = self._count_in_bands() if in_bands else self._count(threshold)
        return self._pairs[threshold]

    def _count(self, threshold: float = 0.0) -> PairCounts:
        rows, out = self.rows, self.sums(len(PairCounts._fields))
        beaten = np.empty(len(rows.grade_values), np.int32)
        kernels.count_beaten(rows.grade_starts, rows.grade_values, threshold, beaten)
        kernels.count_pairs(*rows.layout, beaten, self.weights, self.table(), self.table(3), out)
        return PairCounts(*out)

    def _count_in_bands(self) -> PairCounts:
        bands = self.rows.bands
        between, by_band = (WeightedRows(rows, self.weights)._count() for rows in bands)
        within = PairCounts(*np.add.reduceat(by_band, bands.between.grade_starts[:-1], axis=1))
        return between._replace(
            concordant=between.concordant + within.concordant,
            rated_apart=between.rated_apart + within.rated_apart,
            both_equal=within.both_equal,
            distinct_ratings=within.distinct_ratings,
        )

    def clear_pairs(self) -> PairCounts:
        return self.pairs(self.threshold * (1 - TOLERANCE))

    def pairs_of_different_rows(self) -> Floats:
        """All pairs but those of a row with its own copies, which would always agree."""
        rows = self.rows
        groups = np.repeat(np.arange(len(rows.starts) - 1), np.diff(rows.starts))
        squares = rows.copies.astype(float) if rows.squares is None else rows.squares
        units = rows.units.astype(np.int64)
        own = weighted_sums(squares[:, None], groups, units, self.weights**2)[:, 0]
        return (self.pairs().total ** 2 - own) / 2

    def distant_pairs(self, epsilons: Floats | float) -> tuple[Floats, Floats]:
        """Of the pairs more than epsilon apart in score: the concordant, and the tied in rating."""
        out = self.sums(2)
        by_group = np.full(out.shape[1], epsilons, dtype=float)
        kernels.count_distant_pairs(
            *self.rows.layout, by_group, self.weights, self.table(), self.table(1)[0], out
        )
        return out[0], out[1] - out[0]


def _correlation(xx: Floats, yy: Floats, xy: Floats) -> Quotient:
    return xy, (xx.clip(min=0) * yy.clip(min=0)) ** 0.5


def _tau_b(data: WeightedRows) -> Quotient:
    pairs = data.pairs()
    return _correlation((pairs.total**2 - pairs.score_equal) / 2, pairs.rated_apart, pairs.surplus)


def _tau_c(data: WeightedRows) -> Quotient:
    pairs = data.pairs()
    classes = pairs.distinct_scores.clip(max=pairs.distinct_ratings)
    return 2 * pairs.surplus * classes, pairs.total**2 * (classes - 1)


def _tau_like(data: WeightedRows) -> Quotient:
    """WMT's tau over the pairs rated clearly apart. A tie in score counts against the metric."""
    pairs = data.clear_pairs()
    return 2 * pairs.concordant - pairs.rated_apart, pairs.rated_apart


def _accuracy(data: WeightedRows) -> Quotient:
    """The share of pairs that both sides order the same way, or both tie."""
    pairs, different = data.pairs(), data.pairs_of_different_rows()
    return different + pairs.concordant - (pairs.total**2 - pairs.both_equal) / 2, different


def _calibrated_accuracy(data: WeightedRows) -> Quotient:
    """Pairwise accuracy when scores within epsilon of each other are a tie."""
    different = data.pairs_of_different_rows()
    concordant, missed_ties = data.distant_pairs(data.epsilons)
    return concordant + different - data.pairs().rated_apart - missed_ties, different


def _auc(data: WeightedRows) -> Quotient:
    pairs = data.pairs()
    return pairs.concordant + pairs.tied_in_score_only / 2, pairs.rated_apart


def _average_precision(data: WeightedRows) -> Quotient:
    """The mean precision at the accepted rows, where some are rejected too."""
    total, accepted, precisions = data.precisions()
    return precisions, accepted * (accepted < total)


# The held-out and soft accuracies have none: `bootstrap.Measure` fits or simulates them.
FORMULAS: dict[Coefficient, Callable[[WeightedRows], Quotient]] = {
    "pearson": lambda data: _correlation(*data.moments()),
    "spearman": lambda data: _correlation(*data.rank_moments()),
    "kendall": _tau_b,
    "kendall_c": _tau_c,
    "tau_like": _tau_like,
    "pairwise_accuracy": _accuracy,
    "calibrated_accuracy": _calibrated_accuracy,
    "auc": _auc,
    "average_precision": _average_precision,
}
