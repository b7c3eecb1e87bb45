"""The regression estimator of a mean."""

from dataclasses import dataclass

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.stats.intervals import share_quantile, wilson
from metaeval.stats.sample import TOLERANCE, Sampling, code_count

FEWEST_FOR_A_SLOPE = 5
_LEAST_ADDED = 0.1
_SIMPLY_RANDOM = Sampling()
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
    """reducible: the part of the variance that shrinks as more outputs are rated in the same way.

    ceiling: the variance that the rated units' mean would have with all ratings at the bounds.
    units: the effective number of documents, or else items, that have a rating.
    influence: (rows,), each row's part in the estimate's error.
    """

    estimate: float
    slope: float
    variance: float
    reducible: float
    ceiling: float
    units: int
    degrees: float
    bounds: Bounds
    influence: Floats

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
    ratings: Floats,
    scores: Floats | None,
    items: Ints,
    bounds: Bounds,
    scarcity: float = 1.0,
    sampling: Sampling = _SIMPLY_RANDOM,
) -> MeanEstimate:
    """A mean rating from a few ratings and many scores: the regression estimator.

    With ratings y on n rows, scores f on all N, and b the slope of y on f, held at 0 or above:

        estimate = mean(y) + b (mean of f over all N - mean of f over the n)
        variance = var(y - b f) / n + b^2 var(f) / N

    This is in essence PPI++ (Angelopoulos, Duchi and Zrnic 2023) without its upper clip. Whatever
    is taken over the n is weighted by the design, and variances are clustered. Arrays are (rows,).

    ratings: NaN for an unrated row. At least two clusters have one that is not.
    scores: finite, and higher for higher ratings. None gives the ratings' own mean.
    bounds: the ends of the rating scale.
    scarcity: where the mean stands in for missing scores, the share of rated rows that have a
        score over the share of all rows that do. The mean of f is that much less certain.
    """
    rated, clusters = ~np.isnan(ratings), sampling.clusters(items)
    y, own, drawn = ratings[rated], items[rated], sampling.take(rated)
    shares = np.ones(len(y)) if drawn.weights is None else drawn.weights
    shares = shares / shares.sum()
    units = drawn.effective_clusters(own)
    rated_items = Sampling(weights=drawn.weights).effective_clusters(own)

    f = np.zeros(len(ratings)) if scores is None else scores - scores.mean()
    mean_y, mean_f = (float(np.average(each, weights=drawn.weights)) for each in (y, f[rated]))
    centred_y, centred_f = y - mean_y, f[rated] - mean_f
    spread = float(shares @ centred_f**2)
    has_slope = rated_items >= FEWEST_FOR_A_SLOPE and np.ptp(f[rated]) > TOLERANCE * np.ptp(f)
    slope = max(float(shares @ (centred_y * centred_f)) / spread, 0.0) if has_slope else 0.0
    # The slope and the rows added below count in items, of which a document has many.
    per_item = min(units / rated_items, 1.0)
    degrees = units - 1 - (slope > 0) * per_item
    errors = np.zeros(len(ratings))
    errors[rated] = shares * (centred_y - slope * centred_f)
    by_cluster, by_item = _squared_totals(errors, clusters), _squared_totals(errors, items)

    # A small sample often lacks the rare rows on which score and rating are far apart. So four
    # rows are added: the lowest and highest rating with each extreme score. Each has half weight
    # where all ratings lie at the ends of the scale, and less as they keep away from them.
    ends = np.array(bounds) - mean_y
    corners = np.subtract.outer(ends, slope * (np.array([f.min(), f.max()]) - mean_f))
    widest = -ends.prod()
    added = 2 * max(shares @ centred_y**2 / widest, _LEAST_ADDED) if widest > 0 else 2.0
    if sampling.documents is not None and by_item > 0:
        # They count for as much as a document's mean varies beside an item's.
        added *= np.clip(per_item * by_cluster / by_item, per_item, 1)
    residual = (by_cluster * units**2 + added * (corners**2).mean()) / (degrees + added) / units
    ceiling = (widest * units + added * (ends**2).mean()) / (units - 1 + added) / units
    variance, of_scores = residual, slope * scarcity * f / len(f)
    if slope:  # The slope's own error counts for as much as the rated rows are unlike the rest.
        residual *= 1 + mean_f**2 / spread
        everyone = Sampling(sampling.documents).effective_clusters(items)
        explained = _squared_totals(of_scores, clusters) * everyone / (everyone - 1)
        variance = residual + explained
        if sampling.documents is not None:  # The fit makes the two uncorrelated only by row.
            together = error_correlation(errors, clusters, of_scores, clusters)
            variance += 2 * together * (residual * explained) ** 0.5
    of_documents = max(1 - by_item / by_cluster, 0) if by_cluster > 0 else 0.0
    reducible = min(residual * (1 - of_documents * _share_reached(rated, clusters)), variance)
    return MeanEstimate(
        estimate=mean_y - slope * mean_f,
        slope=slope,
        variance=variance,
        reducible=reducible,
        ceiling=ceiling,
        units=units,
        degrees=degrees,
        bounds=bounds,
        influence=errors + of_scores,
    )


def error_correlation(a: Floats, clusters_a: Ints, b: Floats, clusters_b: Ints) -> float:
    """How far two estimates err together, from their rows' influence values and clusters."""
    width = max(code_count(clusters_a), code_count(clusters_b))
    a, b = (np.bincount(*each, width).astype(float) for each in ((clusters_a, a), (clusters_b, b)))
    norms = float(np.linalg.norm(a) * np.linalg.norm(b))
    return float(a @ b) / norms if norms else 0.0


def _squared_totals(values: Floats, clusters: Ints) -> float:
    totals = np.bincount(clusters, values)
    return float(totals @ totals)


def _share_reached(rated: Bools, clusters: Ints) -> float:
    """The share of unrated rows whose cluster has a rating: to rate them adds no cluster."""
    is_reached = np.bincount(clusters, rated)[clusters] > 0
    return float(is_reached[~rated].mean()) if not rated.all() else 1.0
