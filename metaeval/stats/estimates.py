"""Estimates with their bootstrap draws, and what follows from the two."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints
from metaeval.stats.coefficients import ratio
from metaeval.stats.names import Coefficient, lowest_value


@dataclass(frozen=True, eq=False)
class Differences:
    """First metric less second, for each pair in the order of `np.triu_indices`. All (pairs,).

    units: how many independent things the bootstrap drew, which sets the degrees of freedom.
    """

    estimates: Floats
    se: Floats
    n: Ints
    units: Ints

    def interval(self, confidence: float) -> tuple[Floats, Floats]:
        """The differences that the t test does not reject."""
        margin = t_quantile(self.units, confidence) * self.se
        return self.estimates - margin, self.estimates + margin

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

    def interval(self, confidence: float) -> tuple[Floats, Floats]:
        """Return the lower and upper ends, each (metrics,), NaN where none can be given."""
        margin = t_quantile(self.units, confidence) * self.se
        lowest = lowest_value(self.coefficient)
        return np.maximum(self.estimates - margin, lowest), np.minimum(self.estimates + margin, 1)

    def percentile_interval(self, confidence: float) -> tuple[Floats, Floats]:
        """The plain quantiles of the defined draws, which most papers report."""
        tails = [(1 - confidence) / 2, (1 + confidence) / 2]
        ends = np.full((2, len(self.draws)), np.nan)
        for at, draws in enumerate(self.draws):
            if len(defined := draws[~np.isnan(draws)]):
                ends[:, at] = np.quantile(defined, tails)
        return ends[0], ends[1]


def t_quantile(units: Ints, confidence: float) -> Floats:
    quantile: Floats = special.stdtrit(units - 1, (1 + confidence) / 2)
    return quantile


def moments(deviations: Floats) -> Floats:
    """Count, sum and sum of squares (3, k) of the defined values of (k, draws). They add up."""
    defined = ~np.isnan(deviations)
    values = np.where(defined, deviations, 0)
    return np.stack([defined.sum(axis=1), values.sum(axis=1), (values * values).sum(axis=1)])


def standard_errors(summed: Floats, units: Ints) -> Floats:
    """The spread of the draws, widened by the n / (n - 1) that a bootstrap leaves out."""
    count, total, squares = summed
    variance = ratio(np.maximum(squares - ratio(total**2, count), 0), count - 1)
    se = np.sqrt(variance * ratio(units * 1.0, units - 1.0))
    return np.where(se < 1e-12, 0.0, se)
