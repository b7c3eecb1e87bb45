"""Estimates with their bootstrap draws, and what follows from the two."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats import intervals
from metaeval.stats.intervals import Interval
from metaeval.stats.names import Coefficient, Level, Resample, lowest_value

# Draws that differ by less than this differ by float noise.
_NO_SPREAD = 1e-12


@dataclass(frozen=True, eq=False)
class Differences:
    """First metric less second, for each pair in the order of `np.triu_indices`. All (pairs,).

    units: how many independent things the bootstrap drew, which sets the degrees of freedom.
    """

    estimates: Floats
    se: Floats
    n: Ints
    units: Ints

    def interval(self, confidence: float) -> Interval:
        """The differences that the t test does not reject."""
        margin = intervals.t_quantile(self.units, confidence) * self.se
        return np.maximum(self.estimates - margin, -2), np.minimum(self.estimates + margin, 2)

    def p_values(self) -> Floats:
        """Two-sided t test on the standard error of the shared draws."""
        t = ratio(np.abs(self.estimates), self.se)
        p: Floats = 2 * special.stdtr(self.units - 1, -t)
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

    @property
    def se(self) -> Floats:
        return standard_errors(moments(self.draws - self.estimates[:, None]), self.units)

    def interval(self, confidence: float) -> Interval:
        """Return the lower and upper ends, each (metrics,), NaN where the draws give none."""
        # The formulas are for values from -1 to 1, so shares are stretched to that range.
        half_range = (1 - lowest_value(self.coefficient)) / 2
        r, se = 1 - (1 - self.estimates) / half_range, self.se / half_range
        if self.level != "system":
            ends = intervals.t_on_fisher_scale(r, se, self.units, confidence)
        else:
            ends = self._system_interval(r, 1 - (1 - self.draws) / half_range, confidence)
        no_width = ends[1] - ends[0] < _NO_SPREAD
        low, high = np.where(no_width, intervals.unanimous(r, self.units, confidence), ends)
        low, high = np.where(np.isnan(se), np.nan, 1 - (1 - np.stack([low, high])) * half_range)
        return np.minimum(low, self.estimates), np.maximum(high, self.estimates)

    def _system_interval(self, r: Floats, draws: Floats, confidence: float) -> Interval:
        """Draws over a few systems are lumpy and skewed, so their quantiles serve best."""
        if self.resample in ("items", "rows"):
            return intervals.percentile(draws, intervals.expanded_tails(self.units, confidence))
        low, high = intervals.percentile(draws, np.full(len(r), (1 - confidence) / 2))
        least, most = intervals.across_systems(self.coefficient, r, self.n, confidence)
        return np.minimum(low, least), np.maximum(high, most)

    def percentile_interval(self, confidence: float) -> Interval:
        """The plain quantiles of the draws, which most papers report."""
        return intervals.percentile(self.draws, np.full(len(self.draws), (1 - confidence) / 2))


def moments(deviations: Floats) -> Floats:
    """Count, sum and sum of squares (3, k) of the defined values of (k, draws). They add up."""
    defined = ~np.isnan(deviations)
    values = np.where(defined, deviations, 0)
    return np.stack([defined.sum(axis=1), values.sum(axis=1), (values * values).sum(axis=1)])


def standard_errors(summed: Floats, units: Ints) -> Floats:
    """The spread of the draws, widened by the n / (n - 1) that a bootstrap leaves out."""
    count, total, squares = summed
    variance = ratio(np.maximum(squares - ratio(total**2, count), 0), count - 1)
    se = np.sqrt(variance * ratio(units, units - 1))
    return np.where(se < _NO_SPREAD, 0.0, se)
