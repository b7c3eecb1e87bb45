"""Soft pairwise accuracy (Thompson et al. 2024): do scores and ratings give like p-values?

Each pair of systems is tested on the items that both have, so missing cells do no harm.
"""

import math

import numpy as np
from scipy import special

from metaeval.arrays import Floats, ratio
from metaeval.jit import kernel
from metaeval.stats.levels import GroupValues
from metaeval.stats.sample import NOISE, Sample, code_count, compact_codes, finite_rows, snap_ties
from metaeval.stats.weights import Weights, draws_in, generator, ones

PERMUTATIONS = 1000
_SIGNS_AT_ONCE = 1 << 22
_CELLS_AT_ONCE = 1 << 16
_TINY = float(np.finfo(float).tiny)


class SoftAccuracy:
    """One less the mean distance, over pairs of systems, between the two one-sided p-values.

    The estimate flips signs at random, the same for scores and ratings. A bootstrap draw moves
    each p-value as far as its normal approximation moves, which spares a test inside each draw.
    """

    def __init__(self, sample: Sample, seed: int, permutations: int = PERMUTATIONS) -> None:
        assert sample.systems is not None
        items, systems = compact_codes(sample.items), compact_codes(sample.systems)
        shape = code_count(systems), code_count(items)
        self._clusters = np.zeros(shape[1], np.int64)
        self._clusters[items] = compact_codes(sample.clusters)
        cells, size = systems * shape[1] + items, shape[0] * shape[1]
        # (1 + metrics, systems, items). Several candidates in one cell stand as their mean.
        sides = [sample.ratings, *np.nan_to_num(sample.scores, posinf=0, neginf=0)]
        sums = np.stack([np.bincount(cells, side, size) for side in sides])
        sizes = np.bincount(cells, minlength=size).astype(float)
        self._means = np.array([snap_ties(each / sizes.clip(min=1)) for each in sums])
        self._means = self._means.reshape(-1, *shape)
        self._scored = finite_rows(sample.scores)
        self._scored[self._scored] = np.ptp(sample.scores[self._scored], axis=1) > 0
        self._present = present = (sizes > 0).reshape(shape).astype(float)
        self._first, self._second = np.nonzero(np.triu(present @ present.T, 1))
        self.p_values, self._mid_p = self._permute(seed, permutations)
        self._offsets = self.p_values.copy()
        for pairs in self._batches(1):
            totals, squares = self._moments(pairs, np.ones(shape[1]))
            self._offsets[:, pairs] -= special.ndtr(-totals / np.sqrt(squares.clip(min=_TINY)))

    @property
    def chance(self) -> float:
        """What a metric scores that has no opinion on any pair."""
        human = self.p_values[0]
        return float(1 - np.abs(human - 0.5).mean()) if human.size else np.nan

    @property
    def order_free(self) -> Floats:
        """Each metric's value if equal sums count one half, so that no system's place matters."""
        distances = np.abs(self._mid_p[1:] - self._mid_p[0]).sum(axis=1)
        return 1 - ratio(distances, len(self._first))

    def measure(self, weights: Weights) -> GroupValues:
        draws = draws_in(weights)
        systems = weights.get("systems", ones(self._means.shape[1], draws)).astype(float)
        items = weights["items"][self._clusters].astype(float) if "items" in weights else None
        sums = np.zeros((len(self._means), draws))
        for pairs in self._batches(draws):
            drawn = systems[self._first[pairs]] * systems[self._second[pairs]]
            sums[0] += drawn.sum(axis=0)  # People's own place holds the count of pairs.
            if items is None:
                sums[1:] += np.abs(self.p_values[1:, pairs] - self.p_values[0, pairs]) @ drawn
            else:
                offsets = np.ascontiguousarray(self._offsets[:, pairs])
                _add_distances(*self._moments(pairs, items), offsets, drawn, sums)
        values = np.where(self._scored[:, None], 1 - ratio(sums[1:], sums[0]), np.nan)
        return GroupValues(values[:, None], ones(1, draws))

    def _batches(self, columns: int) -> list[slice]:
        """Runs of pairs whose tables, by items or by these many columns, fit the cache."""
        sides, _, items = self._means.shape
        step = max(1, _CELLS_AT_ONCE // (sides * max(items, columns)))
        return [slice(start, start + step) for start in range(0, len(self._first), step)]

    def _differences(self, pairs: slice) -> Floats:
        """Shape (1 + metrics, pairs, items), and 0 where either system lacks the item."""
        first, second = self._first[pairs], self._second[pairs]
        differences: Floats = self._means.take(first, 1)
        differences -= self._means.take(second, 1)
        differences *= self._present[first] * self._present[second]
        return differences

    def _permute(self, seed: int, permutations: int) -> tuple[Floats, Floats]:
        """The share of sign flips that reach the observed sum, and the same with equals halved.

        Both have shape (1 + metrics, pairs). Two systems that never differ get 0.5: a p of 1
        would say that the second is surely better.
        """
        sides, _, items = self._means.shape
        above, reached = np.zeros((2, sides, len(self._first)))
        rng, step = generator(seed, "signs"), max(1, _SIGNS_AT_ONCE // items)
        for start in range(0, permutations, step):
            width = min(step, permutations - start)
            flips = rng.integers(2, size=(items, width), dtype=np.uint16).astype(float)
            for pairs in self._batches(width):
                differences = self._differences(pairs)
                flipped = np.tensordot(differences, flips, 1)
                noise = NOISE * np.abs(differences).sum(axis=2, keepdims=True)
                above[:, pairs] += np.bitwise_count(np.packbits(flipped < -noise, 2)).sum(axis=2)
                reached[:, pairs] += np.bitwise_count(np.packbits(flipped <= noise, 2)).sum(axis=2)
        mid_p = (above + reached) / 2 / permutations
        return np.where(reached - above == permutations, mid_p, reached / permutations), mid_p

    def _moments(self, pairs: slice, weights: Floats) -> tuple[Floats, Floats]:
        """The differences' sums and sums of squares under item weights, (sides, pairs, draws)."""
        differences = self._differences(pairs)
        return np.tensordot(differences, weights, 1), np.tensordot(differences**2, weights, 1)


@kernel
def _add_distances(
    sums: Floats, squares: Floats, offsets: Floats, drawn: Floats, out: Floats
) -> None:
    """Add to `out` (sides, draws) how far each metric's p-values lie from people's."""
    for pair in range(drawn.shape[0]):
        for draw in range(drawn.shape[1]):
            # Most pairs lack one of their systems in a draw, and cost nothing there.
            if drawn[pair, draw] == 0:
                continue
            human = 0.0
            for side in range(len(sums)):
                spread = math.sqrt(2 * max(squares[side, pair, draw], _TINY))
                p = 0.5 * math.erfc(sums[side, pair, draw] / spread)
                p = min(max(p + offsets[side, pair], 0.0), 1.0)
                if side == 0:
                    human = p
                out[side, draw] += abs(p - human) * drawn[pair, draw]
