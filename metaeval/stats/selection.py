"""A test of whether some rows were chosen at random, whatever their values."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.stats.sample import code_count, compact_codes

MOST_LABELS = 50  # A value with more is continuous, an id or a text.
_WHOLE = 0.9  # Raters skip a few rows of what they were given.
_RANGES = ((0, 0.2), (0, 0.5), (0.5, 1), (0.8, 1), (0.2, 0.8))


def selection_p(
    values: Floats,
    chosen: Bools,
    cells: Ints,
    clusterings: Sequence[Ints],
    groups: Ints | None = None,
) -> float:
    """The p that rows were `chosen` at random within `cells`. All shapes are (n,).

    Each label, or each range of a continuous value, is a kind of row. The count of each kind that
    was chosen is tested overall and in each of `groups`, with Bonferroni's correction. Rows without
    a value are left out, since a cell may be filled only once its row is chosen.

    clusterings: what may have been chosen whole, each nested in the next: items, then documents.
    """
    rows = np.flatnonzero(~np.isnan(values))
    if len(clusterings) > 1 and chosen[rows].any():
        parts = np.unique((clusterings[-1] * code_count(cells) + cells)[rows], return_inverse=True)[
            1
        ]
        sizes, counts = np.bincount(parts), np.bincount(parts, chosen[rows])
        if counts.sum() >= _WHOLE * sizes[counts > 0].sum():
            # Documents were chosen whole. Whatever its size, each counts once, by its median row.
            chosen = chosen.copy()
            chosen[rows] = counts[parts] > 0
            rows = rows[np.lexsort((values[rows], parts))[np.cumsum(sizes) - sizes // 2 - 1]]
            clusterings = clusterings[-1:]
    if chosen[rows].all() or not chosen[rows].any():
        return 1.0
    chosen, cells = chosen[rows], compact_codes(cells[rows])
    if chosen.mean() > 0.5:  # The rarer side is the one that is like a sample with replacement.
        chosen = ~chosen
    partitions = [np.zeros_like(cells)]
    if groups is not None and groups.any():
        partitions.append(compact_codes(groups[rows]))
    kinds, clusterings = _kinds(values[rows]), [each[rows] for each in clusterings]
    tests = [_CountTest(chosen, cells, clusterings, each) for each in partitions]
    least = min(float(p.min()) * len(p) for test in tests for p in map(test.p_values, kinds))
    return min(least * len(kinds) * len(tests), 1.0)


def _kinds(values: Floats) -> list[Bools]:
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    places = ((np.cumsum(counts) - counts / 2) / len(values))[codes]
    kinds = [(places >= low) & (places < high) for low, high in _RANGES]
    if len(distinct) <= MOST_LABELS:
        kinds = [codes == code for code in range(len(distinct))] + kinds * (len(distinct) > 5)
    return kinds


class _CountTest:
    """A quasi-binomial deviance test, which holds for rare kinds too.

    Rows of one cluster are alike and are often chosen together. The variance allows for that by
    their intraclass covariance, for each depth of cluster.
    """

    def __init__(
        self, chosen: Bools, cells: Ints, clusterings: Sequence[Ints], groups: Ints
    ) -> None:
        self._chosen, self._cells, self._groups = chosen, cells, groups
        self._sizes, width = np.bincount(cells), code_count(groups)
        self._shares = (np.bincount(cells, chosen) / self._sizes)[cells]
        found = (np.unique(each * width + groups, return_inverse=True) for each in clusterings)
        self._clusterings = [(keys % width, clusters) for keys, clusters in found]
        self._pairs = self._within_clusters(np.ones(len(cells)))
        self._chosen_together = self._within_clusters(chosen - self._shares)
        if len(clusterings) > 1:
            # Documents of a kind that was rated more would pass for documents that were chosen.
            documents = clusterings[-1]
            by_cell = documents * len(self._sizes) + cells
            most = np.maximum(self._if_chosen_first(documents), self._if_chosen_first(by_cell))
            self._chosen_together[-1] = np.minimum(self._chosen_together[-1], most)

    def _if_chosen_first(self, clusters: Ints) -> Floats:
        """`_chosen_together` (groups,), if clusters were drawn and then their rows at one rate."""
        groups, shares, width = self._groups, self._shares, code_count(self._groups)
        keys, clusters = np.unique(clusters * width + groups, return_inverse=True)
        reached = shares * (np.bincount(clusters, self._chosen) > 0)[clusters]
        rate = np.nan_to_num(ratio(np.bincount(groups, shares), np.bincount(groups, reached)))
        excess = reached * rate[groups] - shares
        squares = np.bincount(keys % width, np.bincount(clusters, excess) ** 2)
        return (squares - np.bincount(groups, excess**2)).astype(float)

    def _within_clusters(self, values: Floats) -> Floats:
        """(clusterings, groups): the sum of products over pairs of rows that first meet there."""
        squares = [
            np.bincount(owners, np.bincount(clusters, values) ** 2)
            for owners, clusters in self._clusterings
        ]
        products: Floats = np.diff([np.bincount(self._groups, values**2), *squares], axis=0)
        return products

    def p_values(self, kind: Bools) -> Floats:
        groups, shares = self._groups, self._shares
        centred = kind - (np.bincount(self._cells, kind) / self._sizes)[self._cells]
        seen, expected = (np.bincount(groups, kind * each) for each in (self._chosen, shares))
        alike = np.nan_to_num(ratio(self._within_clusters(centred), self._pairs))
        unbiased = (self._sizes / np.maximum(self._sizes - 1, 1))[self._cells]
        variance = np.bincount(groups, centred**2 * shares * (1 - shares) * unbiased)
        variance += np.maximum(alike * self._chosen_together, 0).sum(axis=0)
        total = np.bincount(groups, self._chosen)
        others = (total - expected).clip(min=0)
        deviance = 2 * (special.kl_div(seen, expected) + special.kl_div(total - seen, others))
        dispersion = ratio(variance * total, expected * others)
        z = np.sqrt(ratio(deviance.clip(min=0), np.where(variance > 1e-9, dispersion, 0)))
        p: Floats = np.nan_to_num(2 * special.ndtr(-z), nan=1.0)
        return p
