"""Bradley-Terry strengths: system i beats j with the odds exp(strength i - strength j).

Unlike a share of wins, a strength allows for whom a system met. A tie is half a win for each side.
"""

import numpy as np
from scipy import special

from metaeval.arrays import Counts, Floats, Ints, ratio
from metaeval.stats.kernels import weighted_sums
from metaeval.stats.sample import code_count

_CELLS_AT_ONCE = 1 << 21
_MOST_STEPS, _LONGEST_STEP, _CONVERGED = 200, 2.0, 1e-7
# It gives the strengths a mean of 0, in each group of systems that a draw leaves apart.
_RIDGE = 1e-6


def connected_groups(first: Ints, second: Ints, count: int) -> Ints:
    """Number the groups (count,) into which the links from `first` to `second` join the nodes."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first)), (first, second)), (count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], dtype=np.int64)


class Meetings:
    """Votes between `count` systems, gathered by pair.

    first, second, units: (votes,) the two systems, and the row of the weight table that it reads.
    outcomes: (voters, votes), 1 where the first won, -1 where the second did, and 0 for a tie.
    """

    def __init__(
        self, first: Ints, second: Ints, outcomes: Floats, units: Ints, count: int
    ) -> None:
        rivals = first != second
        keys = (np.minimum(first, second) * count + np.maximum(first, second))[rivals]
        pairs, self._pairs = np.unique(keys, return_inverse=True)
        self._lower, self._upper = np.divmod(pairs, count)
        margins = (outcomes * np.sign(second - first))[:, rivals]
        self._terms = np.vstack([np.ones(len(keys)), margins]).T
        self._units, self._count = units[rivals], count
        self._start = np.zeros((len(outcomes), count))
        observed = self.strengths(np.ones((code_count(units), 1), np.uint16))
        self._start = np.nan_to_num(observed[:, :, 0])

    def strengths(self, weights: Counts) -> Floats:
        """Shape (voters, systems, draws), NaN for a system that met no other in a draw."""
        found = np.full((*self._start.shape, weights.shape[1]), np.nan)
        if not len(self._units):
            return found
        sums = weighted_sums(self._terms, self._pairs, self._units, weights).transpose(1, 2, 0)
        # One more tied vote a system, spread over the meetings, keeps the unbeaten finite.
        sums[0] *= 1 + np.nan_to_num(ratio(self._count, sums[0].sum(axis=1, keepdims=True)))
        step = max(1, _CELLS_AT_ONCE // self._count**2)
        for at in range(0, weights.shape[1], step):
            met = self._square(sums[0, at : at + step], 1)
            for voter, margins in enumerate(sums[1:, at : at + step]):
                leads = self._square(margins, -1).sum(axis=2)
                found[voter, :, at : at + step] = _fit(met, leads, self._start[voter]).T
        # Systems with the same record must tie, whatever the solver's last digits are.
        return np.round(found, 8)

    def _square(self, by_pair: Floats, sign: int) -> Floats:
        table = np.zeros((len(by_pair), self._count, self._count))
        table[:, self._lower, self._upper] = by_pair
        table[:, self._upper, self._lower] = sign * by_pair
        return table


def _fit(met: Floats, leads: Floats, start: Floats) -> Floats:
    """Newton's method, from meetings (draws, systems, systems) and wins less losses."""
    strengths, diagonal = np.tile(start, (len(met), 1)), np.arange(len(start))
    votes = met.sum(axis=2)
    open_draws = np.arange(len(met))
    for _ in range(_MOST_STEPS):
        own = strengths[open_draws]
        chances = special.expit(own[:, :, None] - own[:, None, :])
        expected = met[open_draws] * chances
        slopes = (votes + leads)[open_draws] / 2 - expected.sum(axis=2) - _RIDGE * own
        curvature = expected * (chances - 1)
        curvature[:, diagonal, diagonal] = _RIDGE - curvature.sum(axis=2)
        steps = np.linalg.solve(curvature, slopes[:, :, None])[:, :, 0]
        steps -= steps.mean(axis=1, keepdims=True)
        lengths = np.abs(steps).max(axis=1, keepdims=True)
        strengths[open_draws] += steps / np.maximum(lengths / _LONGEST_STEP, 1)
        if not len(open_draws := open_draws[lengths[:, 0] > _CONVERGED]):
            break
    return np.where(votes > 0, strengths, np.nan)
