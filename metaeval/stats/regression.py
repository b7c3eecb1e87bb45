"""The regression estimator of a mean."""

from dataclasses import dataclass

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.stats.intervals import share_quantile, wilson
from metaeval.stats.sample import TOLERANCE, code_count, distinct_count

FEWEST_FOR_A_SLOPE = 5
_LEAST_ADDED = 0.1
Bounds = tuple[float, float]


def clustered_variance(deviations: Floats, items: Ints) -> float:
    """The variance of a mean, from its rows' deviations (rows,), where an item is one unit.

    With one row for each item, this is the sample variance over the number of rows.
    """
    units = np.count_nonzero(np.bincount(items))
    totals = np.bincount(items, deviations, code_count(items))
    return float(totals @ totals * units / (units - 1) / len(items) ** 2) if units > 1 else np.nan


@dataclass(frozen=True, eq=False)
class MeanEstimate:
    """residual, explained: the two terms of the variance. More ratings shrink only the first.

    ceiling: the variance that the rated units' mean would have with all ratings at the bounds.
    units: the items that have a rating.
    influence: (rows,), each row's part in the estimate's error.
    """

    estimate: float
    slope: float
    residual: float
    explained: float
    ceiling: float
    units: int
    bounds: Bounds
    influence: Floats

    @property
    def variance(self) -> float:
        return self.residual + self.explained

    @property
    def degrees(self) -> int:
        return self.units - 1 - (self.slope > 0)

    def interval(self, confidence: float) -> Bounds:
        """The Wilson score interval on the ratings' range, at the effective sample size.

        It leans away from a near bound, as the error does. For yes-or-no ratings and no slope it
        is Wilson's own.
        """
        lowest, highest = self.bounds
        if not self.variance > 0:
            return np.nan, np.nan
        share = self.variance / self.ceiling
        quantile = share_quantile(self.degrees, share, confidence)
        place = (self.estimate - lowest) / (highest - lowest)
        ends = wilson(float(np.clip(place, 0, 1)), self.units / share, quantile)
        low, high = (lowest + end * (highest - lowest) for end in ends)
        return min(low, self.estimate), max(high, self.estimate)


def estimate_mean(
    ratings: Floats, scores: Floats | None, items: Ints, bounds: Bounds, scarcity: float = 1.0
) -> MeanEstimate:
    """A mean rating from a few ratings and many scores: the regression estimator.

    With ratings y on n rows, scores f on all N, and b the slope of y on f, held at 0 or above:

        estimate = mean(y) + b (mean of f over all N - mean of f over the n)
        variance = var(y - b f) / n + b^2 var(f) / N

    This is in essence PPI++ (Angelopoulos, Duchi and Zrnic 2023) without its upper clip. Arrays
    are (rows,).

    ratings: NaN for an unrated row. At least one is not.
    scores: finite, and higher for higher ratings. None gives the ratings' own mean.
    bounds: the ends of the rating scale.
    scarcity: where the mean stands in for missing scores, the share of rated rows that have a
        score over the share of all rows that do. The mean of f is that much less certain.
    """
    rated = ~np.isnan(ratings)
    y, own, units = ratings[rated], items[rated], distinct_count(items[rated])
    f = np.zeros(len(ratings)) if scores is None else scores - scores.mean()
    centred_y, centred_f = y - y.mean(), f[rated] - f[rated].mean()
    spread = float(centred_f @ centred_f)
    has_slope = units >= FEWEST_FOR_A_SLOPE and np.ptp(f[rated]) > TOLERANCE * np.ptp(f)
    slope = max(float(centred_y @ centred_f) / spread, 0.0) if has_slope else 0.0
    estimate = float(y.mean() - slope * f[rated].mean())
    errors = centred_y - slope * centred_f

    # A small sample often lacks the rare rows on which score and rating are far apart. So four
    # rows are added: the lowest and highest rating with each extreme score. Each has half weight
    # where all ratings lie at the ends of the scale, and less as they keep away from them.
    ends = np.array(bounds) - y.mean()
    corners = np.subtract.outer(ends, slope * (np.array([f.min(), f.max()]) - f[rated].mean()))
    widest = -ends.prod()
    added = 2 * max(y.var() / widest, _LEAST_ADDED) if widest > 0 else 2.0
    squares = clustered_variance(errors, own) * units * (units - 1) + added * (corners**2).mean()
    residual = squares / (units - 1 - (slope > 0) + added) / units
    if slope:  # The slope's own error counts for as much as the rated rows are unlike the rest.
        residual *= 1 + len(y) * f[rated].mean() ** 2 / spread
    ceiling = (widest * units + added * (ends**2).mean()) / (units - 1 + added) / units
    explained = (slope * scarcity) ** 2 * clustered_variance(f, items) if slope else 0.0
    influence = slope * scarcity * f / len(f)
    influence[rated] += errors / len(y)
    return MeanEstimate(estimate, slope, residual, explained, ceiling, units, bounds, influence)
