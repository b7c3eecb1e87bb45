"""Estimates with their bootstrap draws, and what follows from the two."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats import intervals
from metaeval.stats.intervals import Interval
from metaeval.stats.names import CLOSED_FORM, Coefficient, Level, Resample, lowest_value
from metaeval.stats.sample import TOLERANCE

# Draws that differ by less than this differ by float noise.
_NO_SPREAD = 1e-12
# A figure that rests on one item is undefined in the 37% of draws that lack it, and one that rests
# on two in 14%. The other draws all hold those items, so their spread says nothing.
MOST_UNDEFINED = 0.1


@dataclass(frozen=True, eq=False)
class Differences:
    """First metric less second, for each pair in the order of `np.triu_indices`. All (pairs,).

    units: how many independent things the bootstrap drew, which sets the degrees of freedom.
        None where `se` comes from swapping systems, and the normal distribution is used.
    """

    estimates: Floats
    se: Floats
    n: Ints
    units: Ints | None

    @property
    def _freedom(self) -> Ints | float:
        return np.inf if self.units is None else self.units - 1

    def interval(self, confidence: float) -> Interval:
        """The differences that the t test does not reject."""
        margin = special.stdtrit(self._freedom, (1 + confidence) / 2) * self.se
        return np.maximum(self.estimates - margin, -2), np.minimum(self.estimates + margin, 2)

    def p_values(self) -> Floats:
        """Two-sided, for the difference over its standard error."""
        t = ratio(np.abs(self.estimates), self.se)
        p: Floats = 2 * special.stdtr(self._freedom, -t)
        return np.where((self.se == 0) & (self.estimates == 0), 1.0, p)


@dataclass(frozen=True, eq=False)
class Estimates:
    """One coefficient at one level, for every metric.

    estimates: (metrics,), NaN where undefined.
    draws: (metrics, draws), shared between metrics, NaN where undefined.
    n: (metrics,) the rows, groups, systems or votes used.
    units: (metrics,) how many independent things the bootstrap drew.
    chance: what scores that know nothing would get, for accuracies and classifier figures.
    settings: (metrics,) each, such as the tie threshold `epsilon` that was fitted.
    left_out: (metrics, systems) the estimate without each system, where systems alone are drawn.
    outliers: (metrics,) the place in `left_out` of a far-off system, or -1.
    steady_units: (metrics,) fewer than `units` where a few of them carry the figure.
    without_units: (metrics, units) the estimate without each unit, for pooled Pearson.
    """

    coefficient: Coefficient
    level: Level
    resample: Resample
    estimates: Floats
    draws: Floats
    n: Ints
    units: Ints
    differences: Differences
    chance: float = np.nan
    settings: dict[str, Floats] = field(default_factory=dict)
    left_out: Floats | None = None
    outliers: Ints | None = None
    steady_units: Floats | float = np.inf
    without_units: Floats | None = None

    @property
    def se(self) -> Floats:
        summed = moments(self.draws - self.estimates[:, None])
        return standard_errors(summed, self.units, self.draws.shape[1])

    def interval(self, confidence: float) -> Interval:
        """Return the lower and upper ends, each (metrics,), NaN where the draws give none."""
        # The formulas are for values from -1 to 1, so shares are stretched to that range.
        half_range = (1 - lowest_value(self.coefficient)) / 2
        r, se = 1 - (1 - self.estimates) / half_range, self.se / half_range
        if self.level != "system":
            units = np.fmin(self.units, self.steady_units)
            ends = intervals.t_on_fisher_scale(r, se, units, confidence)
        else:
            ends = self._system_interval(lambda values: 1 - (1 - values) / half_range, confidence)
        no_width = ends[1] - ends[0] < _NO_SPREAD
        low, high = np.where(no_width, intervals.unanimous(r, self.units, confidence), ends)
        low, high = np.where(np.isnan(se), np.nan, 1 - (1 - np.stack([low, high])) * half_range)
        return np.minimum(low, self.estimates), np.maximum(high, self.estimates)

    def _system_interval(self, stretch: Callable[[Floats], Floats], confidence: float) -> Interval:
        name, r, draws = self.coefficient, stretch(self.estimates), stretch(self.draws)
        if self.resample in ("items", "rows"):
            # Drawing items adds their noise a second time, so the draws lie too low. Only their
            # spread is used.
            z = intervals.system_z(name, draws, self.n[:, None])
            spread = standard_errors(moments(z), self.units, draws.shape[1])
            margin = intervals.t_quantile(self.units, confidence) * spread
            return intervals.around(name, r, self.n, margin)
        if self.left_out is not None and name in CLOSED_FORM:
            left_out = stretch(self.left_out)
            return intervals.across_systems(name, r, self.n, confidence, left_out, self.outliers)
        low, high = intervals.percentile(draws, np.full(len(r), (1 - confidence) / 2))
        least, most = intervals.across_systems(name, r, self.n, confidence)
        return np.minimum(low, least), np.maximum(high, most)

    def percentile_interval(self, confidence: float) -> Interval:
        """The plain quantiles of the draws, which most papers report."""
        return intervals.percentile(self.draws, np.full(len(self.draws), (1 - confidence) / 2))


def moments(deviations: Floats) -> Floats:
    """Count, sum and sum of squares (3, k) of the defined values of (k, draws). They add up."""
    defined = ~np.isnan(deviations)
    values = np.where(defined, deviations, 0)
    return np.stack([defined.sum(axis=1), values.sum(axis=1), (values * values).sum(axis=1)])


def standard_errors(summed: Floats, units: Ints, draws: int) -> Floats:
    """The spread of the draws, widened by the n / (n - 1) that a bootstrap leaves out."""
    count, total, squares = summed
    variance = ratio(np.maximum(squares - ratio(total**2, count), 0), count - 1)
    se = np.sqrt(variance * ratio(units, units - 1))
    return np.where(count < (1 - MOST_UNDEFINED) * draws, np.nan, clear_noise(se))


def clear_noise(se: Floats) -> Floats:
    return np.where(se < _NO_SPREAD, 0.0, se)


def first_place(draws: Floats) -> Floats:
    """Each metric's share of the draws (metrics, draws) that it leads. Equals share a draw."""
    leads = draws >= np.fmax.reduce(draws, axis=0) - TOLERANCE
    leaders = leads.sum(axis=0)
    if not leaders.any():
        return np.full(len(draws), np.nan)
    shares: Floats = (leads[:, leaders > 0] / leaders[leaders > 0]).mean(axis=1)
    return shares
