"""The greatest difference in score that is best called a tie (Deutsch et al. 2023).

Raising epsilon past a pair's difference gains the pair if people tied it, and loses it if it was
concordant. Gains and losses both grow with epsilon and can be counted without listing pairs, which
bounds what any range of epsilons can reach. Ranges are halved until they cannot beat the best so
far, or hold few enough pairs to sweep. The result is exact, in memory that grows with the rows.
"""

import heapq
from typing import NamedTuple

import numpy as np

from metaeval.arrays import Floats, Ints, ratio
from metaeval.jit import kernel
from metaeval.stats.formulas import SortedRows, WeightedRows
from metaeval.stats.sample import TOLERANCE, opens_tie
from metaeval.stats.weights import ones

SWEPT_PAIRS = 1 << 18
# Differences that are equal but for float noise fall on the same side of a fitted epsilon.
REACH = 1 + 10 * TOLERANCE
# Near a half, and no round number, at which many differences would lie.
_SPLIT = 0.4999713529
# Accuracies are sums of many terms. Closer than this, the smaller epsilon wins.
_EQUAL = 1e-13


class _Cut(NamedTuple):
    """The shares of all pairs that calling ties up to `epsilon` has gained and lost."""

    epsilon: float
    gained: float
    lost: float


def fit_epsilon(rows: SortedRows, swept_pairs: int = SWEPT_PAIRS) -> float:
    """Return the smallest epsilon with the best mean accuracy over the groups."""
    search = _Search(rows)
    best_gain, best_epsilon = 0.0, 0.0
    ranges = [(-np.inf, search.cut(0.0), search.cut(float(np.ptp(rows.scores)) * REACH))]
    while ranges:
        _, low, high = heapq.heappop(ranges)
        needed = _EQUAL if low.epsilon >= best_epsilon else -_EQUAL
        if high.gained - low.lost <= best_gain + needed:
            continue
        firsts, stops = search.partners(high.epsilon), search.partners(low.epsilon)
        within = np.flatnonzero(stops > firsts)
        if not len(within):
            continue
        least = (rows.scores[within] - rows.scores[stops[within] - 1]).min()
        most = (rows.scores[within] - rows.scores[firsts[within]]).max()
        if most <= least * REACH:
            gain, epsilon = high.gained - high.lost, float(most)
        elif (stops - firsts).sum() <= swept_pairs:
            gain, epsilon = best_tie(*search.pairs(firsts, stops))
            gain += low.gained - low.lost
        else:
            middle = search.cut(least + (most - least) * _SPLIT)
            heapq.heappush(ranges, (low.lost - middle.gained, low, middle))
            heapq.heappush(ranges, (middle.lost - high.gained, middle, high))
            continue
        if gain > best_gain + (_EQUAL if epsilon > best_epsilon else -_EQUAL):
            best_gain, best_epsilon = gain, epsilon
    return best_epsilon


def best_tie(differences: Floats, gains: Floats) -> tuple[float, float]:
    """Sweep pairs by difference. Return the best summed gain, and the least difference with it."""
    order = np.argsort(differences)
    differences = differences[order]
    closes = np.append(opens_tie(differences)[1:], True)
    totals = np.cumsum(gains[order])[closes]
    best = np.argmax(totals >= totals.max() - _EQUAL)
    return float(totals[best]), float(differences[closes][best])


class _Search:
    def __init__(self, rows: SortedRows) -> None:
        self._rows = rows
        self._data = WeightedRows(rows, ones(rows.units.max() + 1))
        pairs = self._data.pairs_of_different_rows()[:, 0]
        self._pair_weights = np.nan_to_num(ratio(1, pairs * (pairs > 0).sum()))
        self._row_weights = np.repeat(self._pair_weights, np.diff(rows.starts)) * rows.copies
        self._at_zero = self._data.distant_pairs(0.0)

    def cut(self, epsilon: float) -> _Cut:
        lost, gained = (
            float(((before - after)[:, 0] * self._pair_weights).sum())
            for before, after in zip(self._at_zero, self._data.distant_pairs(epsilon), strict=True)
        )
        return _Cut(epsilon, gained, lost)

    def partners(self, epsilon: float) -> Ints:
        out = np.empty(len(self._rows.scores), np.int64)
        _first_within(self._rows.starts, self._rows.scores, epsilon, out)
        return out

    def pairs(self, firsts: Ints, stops: Ints) -> tuple[Floats, Floats]:
        """The differences and gains of each row with the rows from its `first` to its `stop`."""
        rows, sizes = self._rows, stops - firsts
        upper = np.repeat(np.arange(len(sizes)), sizes)
        lower = np.arange(len(upper)) + np.repeat(stops - np.cumsum(sizes), sizes)
        rise = rows.grades[upper] - rows.grades[lower]
        signs = (rise == 0).astype(float) - (rise > 0)
        gains = signs * self._row_weights[upper] * rows.copies[lower]
        return rows.scores[upper] - rows.scores[lower], gains


@kernel
def _first_within(starts: Ints, scores: Floats, epsilon: float, out: Ints) -> None:
    """For each row, the first row of its group whose score is at most `epsilon` lower."""
    for group in range(len(starts) - 1):
        lagging = starts[group]
        for row in range(starts[group], starts[group + 1]):
            while scores[row] - scores[lagging] > epsilon:
                lagging += 1
            out[row] = lagging
