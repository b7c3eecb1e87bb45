"""Bradley-Terry strengths: system i beats j with the odds exp(strength i - strength j).

Unlike a share of wins, a strength allows for whom a system met. A tie is half a win for each side.
The work of a fit grows with the pairs of systems that met, and there is no table of all pairs.
"""

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Counts, Floats, Ints, ratio
from metaeval.jit import kernel
from metaeval.stats.kernels import weighted_sums
from metaeval.stats.sample import code_count

_CELLS_AT_ONCE = 1 << 22
_MOST_STEPS, _LONGEST_STEP, _CONVERGED = 200, 2.0, 1e-7
# A squared residual below this is float noise.
_EXACT = 1e-22
# It keeps the Hessian regular, although only differences of strengths are determined.
_RIDGE = 1e-6


def connected_groups(first: Ints, second: Ints, count: int) -> Ints:
    """Number the groups (count,) into which the links from `first` to `second` join the nodes."""
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first)), (first, second)), (count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], dtype=np.int64)


class Meetings:
    """Votes between `count` systems, as all that a fit needs of them.

    That is how often each pair met, and each system's wins less losses, in each unit.

    first, second, units: (votes,) the two systems, and the row of the weight table that it reads.
    outcomes: (voters, votes), 1 where the first won, -1 where the second did, and 0 for a tie.
    """

    def __init__(
        self, first: Ints, second: Ints, outcomes: Floats, units: Ints, count: int
    ) -> None:
        size, rivals = max(code_count(units), 1), first != second
        first, second, units = first[rivals], second[rivals], units[rivals]
        keys = np.minimum(first, second) * count + np.maximum(first, second)
        cells, times = np.unique(keys * size + units, return_counts=True)
        keys, pairs = np.unique(cells // size, return_inverse=True)
        self._lower, self._upper = np.divmod(keys, count)
        self._met = times[:, None].astype(float), pairs, cells % size

        sides, cells = pd.factorize(np.concatenate([first, second]) * size + np.tile(units, 2))
        leads = [np.bincount(sides, np.concatenate([own, -own])) for own in outcomes[:, rivals]]
        self._leads = np.column_stack(leads).astype(float), cells // size, cells % size

        self._start = np.zeros((len(outcomes), count))
        self._start = np.nan_to_num(self.strengths(np.ones((size, 1), np.uint16))[:, :, 0])

    def strengths(self, weights: Counts) -> Floats:
        """Shape (voters, systems, draws), NaN for a system that met no other in a draw."""
        found = np.full((*self._start.shape, weights.shape[1]), np.nan)
        if not len(self._lower):
            return found
        step = max(1, _CELLS_AT_ONCE // len(self._lower))
        for at in range(0, weights.shape[1], step):
            table = np.ascontiguousarray(weights[:, at : at + step])
            met, leads = weighted_sums(*self._met, table)[:, 0], weighted_sums(*self._leads, table)
            draws = _Draws(self._lower, self._upper, met, found.shape[1])
            for voter, start in enumerate(self._start):
                found[voter, :, at : at + step] = draws.fit(leads[:, voter], start)
        # Systems with the same record must tie, whatever the solver's last digits are.
        return np.round(found, 8)


class _Draws:
    """Draws that are fitted side by side, from how often each pair `met` (pairs, draws).

    Other arrays are (systems, draws).
    """

    def __init__(self, lower: Ints, upper: Ints, met: Floats, count: int) -> None:
        self._lower, self._upper, self._shape = lower, upper, (count, met.shape[1])
        # One more tied vote a system, spread over the meetings, keeps the unbeaten finite.
        self._met = met * (1 + count / np.maximum(met.sum(axis=0), 1))
        self._votes = np.zeros(self._shape)
        _add_rivals(lower, upper, self._met, np.ones(self._shape), self._votes)
        self._groups = _groups_in_draws(lower, upper, met > 0, count).ravel()
        self._sizes = np.bincount(self._groups)

    def fit(self, leads: Floats, start: Floats) -> Floats:
        """Newton's method, to where each system's expected wins are its wins."""
        wins, links = self._votes / 2, np.empty_like(self._met)
        wins[: len(leads)] += leads / 2
        strengths = self._centred(np.broadcast_to(start[:, None], self._shape))
        lengths = np.ones(self._shape[1])
        for _ in range(_MOST_STEPS):
            slopes, diagonal = wins - _RIDGE * strengths, np.full(self._shape, _RIDGE)
            _differentiate(
                self._lower, self._upper, self._met, np.exp(strengths), slopes, diagonal, links
            )
            # A step need be no more exact than the last one was short.
            steps = self._solve(links, diagonal, self._centred(slopes), np.minimum(lengths, 0.1))
            lengths = np.abs(steps).max(axis=0)
            strengths += steps / np.maximum(lengths / _LONGEST_STEP, 1)
            if lengths.max() <= _CONVERGED:
                break
        return np.where(self._votes > 0, strengths, np.nan)

    def _solve(self, links: Floats, diagonal: Floats, slopes: Floats, tolerance: Floats) -> Floats:
        """The Newton step, by conjugate gradients with the Hessian's diagonal as preconditioner."""
        steps, residual, direction = np.zeros(self._shape), slopes, slopes / diagonal
        size = _dot(residual, direction)
        enough = np.maximum(tolerance**2 * size, _EXACT)
        for _ in range(_MOST_STEPS * len(slopes)):
            if not (is_open := size > enough).any():
                break
            product = -diagonal * direction
            _add_rivals(self._lower, self._upper, links, direction, product)
            length = np.where(is_open, ratio(size, -_dot(direction, product)), 0)
            steps += length * direction
            residual += length * product
            scaled = residual / diagonal
            before, size = size, _dot(residual, scaled)
            direction = scaled + np.where(is_open, ratio(size, before), 0) * direction
        return self._centred(steps)

    def _centred(self, values: Floats) -> Floats:
        """With a mean of 0 in each group of systems that a draw leaves apart."""
        means = np.bincount(self._groups, values.ravel()) / self._sizes
        centred: Floats = values - means[self._groups].reshape(self._shape)
        return centred


def _groups_in_draws(lower: Ints, upper: Ints, drawn: Bools, count: int) -> Ints:
    """Number the groups (systems, draws) that the pairs `drawn` (pairs, draws) link."""
    always, width = drawn.all(axis=1), drawn.shape[1]
    cores = connected_groups(lower[always], upper[always], count)
    pairs, draws = np.nonzero(drawn & (cores[lower] != cores[upper])[:, None])
    first, second = (cores[side[pairs]] * width + draws for side in (lower, upper))
    return connected_groups(first, second, code_count(cores) * width).reshape(-1, width)[cores]


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", a, b))


@kernel
def _differentiate(
    lower: Ints,
    upper: Ints,
    met: Floats,
    odds: Floats,
    slopes: Floats,
    diagonal: Floats,
    links: Floats,
) -> None:
    """Take the expected wins from `slopes`, and fill in the Hessian's `diagonal` and `links`."""
    expected = np.empty(met.shape[1])
    for pair in range(len(met)):
        a, b = lower[pair], upper[pair]
        for draw in range(met.shape[1]):
            chance = odds[a, draw] / (odds[a, draw] + odds[b, draw])
            expected[draw] = met[pair, draw] * chance
            links[pair, draw] = expected[draw] * (1 - chance)
        for draw in range(met.shape[1]):
            slopes[a, draw] -= expected[draw]
            diagonal[a, draw] += links[pair, draw]
        for draw in range(met.shape[1]):
            slopes[b, draw] -= met[pair, draw] - expected[draw]
            diagonal[b, draw] += links[pair, draw]


@kernel
def _add_rivals(lower: Ints, upper: Ints, links: Floats, values: Floats, out: Floats) -> None:
    """Add to each system its rivals' `values`, each times their pair's `links`."""
    for pair in range(len(links)):
        a, b = lower[pair], upper[pair]
        for draw in range(links.shape[1]):
            out[a, draw] += links[pair, draw] * values[b, draw]
        for draw in range(links.shape[1]):
            out[b, draw] += links[pair, draw] * values[a, draw]
