"""The error that raters add to a system's mean rating, when they share out the outputs.

Each rater has an offset, with variance s^2 over raters. If rater r gave the share a_r of a mean's
weight, the mean has a further variance of s^2 sum(a_r^2), and the gap of two means one of
s^2 sum((a_r - b_r)^2). So a gap is untouched where each rater rated both systems alike.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from metaeval.arrays import Floats, Ints
from metaeval.stats.sample import TOLERANCE, code_count

# Raters who each rated this share of the rated outputs are a panel, which defines the rating.
_PANEL = 0.9


@dataclass(frozen=True, eq=False)
class RaterVariance:
    """variance: s^2, or NaN where each system had one rater, which hides the raters' offsets.

    shares: (systems, raters), a_r.
    counted: (systems,), the part of sum(a_r^2) that a variance over clusters already holds.
    """

    variance: float
    degrees: float
    shares: Floats
    counted: Floats
    is_panel: bool

    @property
    def is_confounded(self) -> bool:
        return bool(np.isnan(self.variance))

    def of_mean(self, system: int) -> tuple[float, float]:
        """The variance that is this system's own, and that which it has in common with the rest."""
        shares, variance = self.shares[system], float(np.nan_to_num(self.variance))
        own = max(float(((shares - self.shares.mean(axis=0)) ** 2).sum() - self.counted[system]), 0)
        common = 0.0 if self.is_panel else max(shares @ shares - self.counted[system] - own, 0)
        return variance * own, variance * common

    def of_gap(self, a: int, b: int) -> float:
        """NaN where the two had different raters, of whose offsets nothing is known."""
        unshared = ((self.shares[a] - self.shares[b]) ** 2).sum() - self.counted[[a, b]].sum()
        return float(self.variance * unshared) if unshared > TOLERANCE else 0.0


def rater_variance(
    values: Floats, weights: Floats, raters: Ints, outputs: Ints, systems: Ints, clusters: Ints
) -> RaterVariance:
    """For two raters or more. Arrays are (ratings,).

    weights: of each rating in its system's mean, in any unit.
    """
    weights = weights / np.bincount(systems, weights)[systems]
    shares = np.zeros((code_count(systems), code_count(raters)))
    np.add.at(shares, (systems, raters), weights)

    # For each system, the sum over raters and clusters of (a_rc - a_r W_c)^2.
    cells = pd.Series(weights).groupby([systems, clusters, raters]).sum()
    whole = cells.groupby(level=[0, 1]).transform("sum").to_numpy()
    owner, rater = (cells.index.get_level_values(level).to_numpy() for level in (0, 2))
    own, squares = cells.to_numpy(), (shares**2).sum(axis=1)
    counted = np.bincount(owner, own * (own + whole * (squares[owner] - 2 * shares[owner, rater])))

    overall = shares.mean(axis=0)
    degrees = max(min(1 / (overall @ overall) - 1, (1 / squares - 1).sum()), 1)
    rated_by = pd.Series(outputs).groupby(raters).nunique().to_numpy() / len(np.unique(outputs))
    is_panel = bool(overall @ rated_by >= _PANEL)
    variance = _between_raters(values, raters, systems)
    return RaterVariance(variance, degrees, shares, counted.astype(float), is_panel)


def _between_raters(values: Floats, raters: Ints, systems: Ints) -> float:
    """The variance component of an analysis of variance within systems, held at 0 or above."""
    keys, cells = np.unique(systems * code_count(raters) + raters, return_inverse=True)
    owners, sizes, totals = keys // code_count(raters), np.bincount(cells), np.bincount(systems)
    if len(keys) == len(totals):
        return np.nan
    if len(keys) == len(values):  # Nobody rated twice, so an offset is an output's own noise.
        return 0.0
    means = np.bincount(cells, values) / sizes
    within = ((values - means[cells]) ** 2).sum() / (len(values) - len(keys))
    between = sizes @ (means - (np.bincount(systems, values) / totals)[owners]) ** 2
    scale = (totals - np.bincount(owners, sizes**2) / totals).sum()
    return max(float((between - within * (len(keys) - len(totals))) / scale), 0.0)
