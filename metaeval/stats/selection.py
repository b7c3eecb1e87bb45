"""A test of whether some rows were chosen at random, whatever their values."""

import numpy as np
from scipy import special

from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.stats.sample import compact_codes

_MOST_LABELS = 50
_RANGES = ((0, 0.2), (0, 0.5), (0.5, 1), (0.8, 1), (0.2, 0.8))


def selection_p(
    values: Floats, chosen: Bools, cells: Ints, clusters: Ints, groups: Ints | None = None
) -> float:
    """The p that rows were `chosen` at random within `cells`. All shapes are (n,).

    Each label, or each range of a continuous value, is a kind of row. The count of each kind that
    was chosen is tested overall and in each of `groups`, with Bonferroni's correction. Rows without
    a value are left out, since a cell may be filled only once its row is chosen.
    """
    known = ~np.isnan(values)
    if chosen[known].all() or not chosen[known].any():
        return 1.0
    chosen, cells = chosen[known], compact_codes(cells[known])
    if chosen.mean() > 0.5:  # The rarer side is the one that is like a sample with replacement.
        chosen = ~chosen
    partitions = [np.zeros_like(cells)]
    if groups is not None and groups.any():
        partitions.append(compact_codes(groups[known]))
    kinds = _kinds(values[known])
    tests = [_CountTest(chosen, cells, clusters[known], each) for each in partitions]
    least = min(float(p.min()) * len(p) for test in tests for p in map(test.p_values, kinds))
    return min(least * len(kinds) * len(tests), 1.0)


def _kinds(values: Floats) -> list[Bools]:
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    places = ((np.cumsum(counts) - counts / 2) / len(values))[codes]
    kinds = [(places >= low) & (places < high) for low, high in _RANGES]
    if len(distinct) <= _MOST_LABELS:
        kinds = [codes == code for code in range(len(distinct))] + kinds * (len(distinct) > 5)
    return kinds


class _CountTest:
    """A quasi-binomial deviance test, which holds for rare kinds too.

    Rows of one cluster are alike and are often chosen together. The variance allows for that by
    their intraclass covariance.
    """

    def __init__(self, chosen: Bools, cells: Ints, clusters: Ints, groups: Ints) -> None:
        self._chosen, self._cells, self._groups = chosen, cells, groups
        self._sizes = np.bincount(cells)
        self._shares = (np.bincount(cells, chosen) / self._sizes)[cells]
        keys = np.unique(clusters * (groups.max() + 1) + groups, return_inverse=True)
        self._owners, self._clusters = keys[0] % (groups.max() + 1), keys[1]
        self._pairs = self._within_clusters(np.ones(len(cells)))
        self._chosen_together = self._within_clusters(chosen - self._shares)

    def _within_clusters(self, values: Floats) -> Floats:
        """For each group, the sum of products over pairs of different rows in one cluster."""
        squares = np.bincount(self._owners, np.bincount(self._clusters, values) ** 2)
        products: Floats = squares - np.bincount(self._groups, values**2)
        return products

    def p_values(self, kind: Bools) -> Floats:
        groups, shares = self._groups, self._shares
        centred = kind - (np.bincount(self._cells, kind) / self._sizes)[self._cells]
        seen, expected = (np.bincount(groups, kind * each) for each in (self._chosen, shares))
        alike = np.nan_to_num(ratio(self._within_clusters(centred), self._pairs))
        unbiased = (self._sizes / np.maximum(self._sizes - 1, 1))[self._cells]
        variance = np.bincount(groups, centred**2 * shares * (1 - shares) * unbiased)
        variance += np.maximum(alike * self._chosen_together, 0)
        total = np.bincount(groups, self._chosen)
        others = (total - expected).clip(min=0)
        deviance = 2 * (special.kl_div(seen, expected) + special.kl_div(total - seen, others))
        dispersion = ratio(variance * total, expected * others)
        z = np.sqrt(ratio(deviance.clip(min=0), np.where(variance > 1e-9, dispersion, 0)))
        p: Floats = np.nan_to_num(2 * special.ndtr(-z), nan=1.0)
        return p
