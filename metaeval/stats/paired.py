"""The gap between two systems' scores on the same items, by a paired jackknife of summed counts.

Each document, or else each item, is left out of both systems in turn. For a mean over independent
items that is the paired t test. Nothing is drawn at random, so no verdict depends on a seed.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints
from metaeval.stats.sample import NOISE, Sampling, compact_codes
from metaeval.stats.summed import indicators

POWER = 0.8
# From summed counts (groups, k) to scores (groups,).
Score = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Gap:
    """The first system's score less the second's. `se` is NaN where there can be no test."""

    difference: float
    se: float = np.nan
    degrees: float = np.nan

    def margin(self, alpha: float) -> float:
        """Half of the interval's width. Scores that never vary do not show what others would."""
        return float(special.stdtrit(self.degrees, 1 - alpha / 2) * (self.se or np.nan))

    @property
    def p(self) -> float:
        if self.se == 0:  # Every output of both has one and the same score.
            return 1.0
        return float(2 * special.stdtr(self.degrees, -abs(self.difference) / self.se))

    def times_the_items(self, true_gap: float, alpha: float) -> float:
        """How much larger a test set must be to show such a gap with a chance of `POWER`."""
        spread = self.margin(alpha) + special.stdtrit(self.degrees, POWER) * self.se
        return float(spread / true_gap) ** 2


def paired_gap(first: Floats, second: Floats, score: Score, documents: Ints | None = None) -> Gap:
    """first, second: each system's counts, (items, k). documents: the items' codes."""
    items, sums = len(first), np.stack([first.sum(axis=0), second.sum(axis=0)])
    scores = score(sums)
    difference = float(scores[0] - scores[1])
    if abs(difference) <= NOISE * np.abs(scores).max():
        difference = 0.0
    units = [first, second]
    if documents is not None:
        codes = compact_codes(documents)
        units = [indicators(codes, codes.max() + 1).T @ each for each in units]
    if (count := len(units[0])) < 2:
        return Gap(difference)
    left_out = [score(total - each) for total, each in zip(sums, units, strict=True)]
    variance = (count - 1) * (left_out[0] - left_out[1]).var()

    # Where most items tie, the few that differ show too little spread, and none may differ. So, as
    # Agresti and Min (2005) do for pass rates, half an item is added as a win and half as a loss.
    differs = (first != second).any(axis=1)
    is_constant = variance <= (NOISE * np.abs(scores).max()) ** 2
    if not differs.any():
        variance = np.ptp(score(sums[0] - first)) ** 2
    elif share := 1.0 if is_constant else 1 - differs.mean():
        steps = score(sums[1] + (first - second)[differs]) - scores[1]
        variance += share * ((steps**2).mean() + (difference / items) ** 2)
    degrees = Sampling(documents).effective_clusters(np.arange(items)) - 1
    return Gap(difference, float(np.sqrt(variance)), degrees)
