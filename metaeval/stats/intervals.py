"""Confidence intervals: Fisher's, Wilson's, the percentile interval, and MOVER for a mean.

The plain percentile interval covers too seldom on a few dozen items, and it has no width at all
when a few systems are ranked without a fault. reports/calibration.md measures those that replace
it. Arrays have shape (metrics,) unless a docstring gives another.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats.names import Coefficient
from metaeval.stats.sample import TOLERANCE

_NEARLY_ONE = 1 - 1e-15
_SHORT_OF_A_LINE = 1e-6
_FAR_OFF = 3.0
_FEWEST_DEGREES = 4

Interval = tuple[Floats, Floats]

# A share lies between 0 and 1, a coefficient between -1 and 1, and a distance is not negative.
Range = Literal["share", "coefficient", "distance", "unbounded"]


def fisher_z(r: Floats) -> Floats:
    return np.arctanh(np.clip(r, -_NEARLY_ONE, _NEARLY_ONE))


def fisher_se(coefficient: Coefficient, r: Floats, n: Ints) -> Floats:
    """The standard error of `fisher_z(r)` (Bonett and Wright 2000). NaN where n is too small."""
    if coefficient in ("pearson", "spearman"):
        return np.sqrt(ratio(1 + (coefficient == "spearman") * r**2 / 2, n - 3))
    return np.sqrt(ratio(0.437, n - 4))


def fisher_interval(
    coefficient: Coefficient, r: Floats, n: Ints, confidence: float
) -> tuple[Floats, Floats]:
    margin = special.ndtri((1 + confidence) / 2) * fisher_se(coefficient, r, n)
    return np.tanh(fisher_z(r) - margin), np.tanh(fisher_z(r) + margin)


def t_quantile(units: Floats | Ints | int, confidence: float) -> Floats:
    quantile: Floats = special.stdtrit(units - 1, (1 + confidence) / 2)
    return quantile


def t_on_fisher_scale(r: Floats, se: Floats, units: Floats | Ints, confidence: float) -> Interval:
    """A t interval on the scale where a value between -1 and 1 is nearly normal."""
    margin = t_quantile(units, confidence) * se
    stretched = ratio(margin, 1 - r**2)
    # Right at a bound the stretch has no limit, and says nothing.
    at_bound = ~(np.abs(r) < 1 - margin / 10)
    low = np.where(at_bound, np.maximum(r - margin, -1), np.tanh(fisher_z(r) - stretched))
    high = np.where(at_bound, np.minimum(r + margin, 1), np.tanh(fisher_z(r) + stretched))
    return low, high


def steady_units(left_out: Floats) -> Floats:
    """How many normal units would give as steady a standard error, from (metrics, units).

    Where a few units carry a figure, as heavy tails do Pearson's r, its variance rests on those
    few. Satterthwaite's degrees of freedom are 2 var^2 / var(var), by the jackknife's values.
    """
    squares = (left_out - left_out.mean(axis=1, keepdims=True)) ** 2
    degrees = ratio(2 * squares.sum(axis=1) ** 2, squares.shape[1] * squares.var(axis=1))
    return np.maximum(degrees, _FEWEST_DEGREES) + 1


def unanimous(r: Floats, units: Ints, confidence: float) -> Interval:
    """Where no draw differs: allow for the share of units that so small a sample could miss."""
    unseen = 1 - ((1 - confidence) / 2) ** ratio(1, units)
    return r - unseen * (r + 1), r + unseen * (1 - r)


def percentile(draws: Floats, tails: Floats) -> Interval:
    """The quantiles of the defined `draws` (metrics, draws) that leave `tails` on each side."""
    ends = np.full((2, len(draws)), np.nan)
    for at, (values, tail) in enumerate(zip(draws, tails, strict=True)):
        if len(defined := values[~np.isnan(values)]) and not np.isnan(tail):
            ends[:, at] = np.quantile(defined, [tail, 1 - tail])
    return ends[0], ends[1]


def expanded_tails(units: Ints, confidence: float) -> Floats:
    """The tails that make a percentile interval as wide as a t interval (Hesterberg 2015)."""
    stretch = np.sqrt(ratio(units, units - 1))
    tails: Floats = special.ndtr(-t_quantile(units, confidence) * stretch)
    return tails


def system_z(coefficient: Coefficient, r: Floats, n: Ints) -> Floats:
    """Fisher's z for n systems. A faultless ranking counts as just short of one."""
    pairs = n * (n - 1)
    short = ratio(6, pairs * (n + 1)) if coefficient == "spearman" else ratio(4, pairs)
    if coefficient == "pearson":
        short = np.full_like(short, _SHORT_OF_A_LINE)
    return fisher_z(np.clip(r, short - 1, 1 - short))


def around(coefficient: Coefficient, r: Floats, n: Ints, margin: Floats) -> Interval:
    z = system_z(coefficient, r, n)
    return np.tanh(z - margin), np.tanh(z + margin)


def across_systems(
    coefficient: Coefficient,
    r: Floats,
    n: Ints,
    confidence: float,
    left_out: Floats | None = None,
    outliers: Ints | None = None,
) -> Interval:
    """Fisher's interval for n systems, with the jackknife's standard error where that is larger.

    The closed form suits normal systems. The jackknife, from `left_out` (metrics, systems), widens
    it where scores are skewed. One far-off system may say nothing of the others, so the interval
    also spans the one without it: `outliers` has its place in `left_out`, or -1.
    """
    se, quantile = fisher_se(coefficient, r, n), _fisher_quantile(n, confidence)
    if left_out is not None:
        se = np.maximum(se, jackknife_se(system_z(coefficient, left_out, n[:, None] - 1)))
    spans = [around(coefficient, r, n, quantile * se)]
    if left_out is not None and outliers is not None:
        without = np.where(outliers < 0, np.nan, left_out[np.arange(len(r)), outliers])
        margin = quantile * fisher_se(coefficient, without, n - 1)
        spans.append(around(coefficient, without, n - 1, margin))
    if coefficient not in ("pearson", "spearman"):
        spans.append(_kendall_score_interval(r, n, quantile))
    low, high = np.array(spans).transpose(1, 0, 2)
    lacking = np.isnan(low[0])
    return (
        np.where(lacking, np.nan, np.fmin.reduce(low)),
        np.where(lacking, np.nan, np.fmax.reduce(high)),
    )


def _fisher_quantile(n: Ints, confidence: float) -> Floats:
    """Among few points Fisher's z has long tails: sqrt(n - 2) sinh(its error) follows t.

    At 95% this is the normal quantile, nearly. It matters where alpha is divided among metrics.
    """
    t = t_quantile(n - 1, confidence) * np.sqrt(ratio(1, n - 2))
    quantile: Floats = np.arcsinh(t) * np.sqrt(np.maximum(n - 3, 0))
    return np.asarray(np.fmax(quantile, special.ndtri((1 + confidence) / 2)))


def jackknife_se(left_out: Floats) -> Floats:
    """From (metrics, units). Infinite if undefined without some unit, which then carries it."""
    se: Floats = np.sqrt((left_out.shape[1] - 1) * left_out.var(axis=1))
    return np.nan_to_num(se, nan=np.inf)


def _kendall_score_interval(tau: Floats, n: Ints, quantile: Floats) -> Interval:
    """The values of tau within `quantile` of their own standard errors (Esscher's).

    Near 1, where a few systems are often ranked without a fault, Fisher's is too narrow.
    """
    true, n = np.linspace(-1, 1, 2001), n[:, None]
    shared = 1 / 9 - (2 / np.pi * np.arcsin(np.sin(np.pi / 2 * true) / 2)) ** 2
    variance = ratio(2 * (1 - true**2 + 2 * (n - 2) * shared), n * (n - 1))
    kept = np.where((tau[:, None] - true) ** 2 <= quantile[:, None] ** 2 * variance, true, np.nan)
    return np.fmin.reduce(kept, axis=1), np.fmax.reduce(kept, axis=1)


def outlying(scores: Floats, ratings: Floats) -> Ints:
    """For each row of `scores` (metrics, n), the point that lies farthest out on either axis.

    It is -1 unless that is over `_FAR_OFF` robust standard deviations from the median.
    """

    def distances(values: Floats) -> Floats:
        deviations = np.abs(values - np.median(values, axis=-1, keepdims=True))
        return ratio(deviations * special.ndtri(0.75), np.median(deviations, -1, keepdims=True))

    farthest = np.nan_to_num(np.fmax(distances(scores), distances(ratings)))
    return np.where(farthest.max(axis=1) > _FAR_OFF, farthest.argmax(axis=1), -1)


@dataclass(frozen=True)
class PointEstimate:
    """units: how many independent units were drawn."""

    estimate: float
    se: float
    units: int


def interval(point: PointEstimate, kind: Range, confidence: float) -> tuple[float, float]:
    value, se, units = (np.array([x]) for x in (point.estimate, point.se, point.units))
    if not np.isfinite(value + se).all() or point.units < 2:
        return np.nan, np.nan
    quantile, is_unanimous = float(t_quantile(units, confidence)[0]), point.se < TOLERANCE
    if kind == "share":
        share = point.estimate
        spread = share * (1 - share) or 0.5 / point.units  # At a bound, as if half a unit off it.
        effective_n = point.units if is_unanimous else spread / point.se**2 + 1
        return wilson(
            share,
            effective_n,
            share_quantile(point.units - 1, point.units / effective_n, confidence),
        )
    if kind != "coefficient":
        low, high = value - quantile * se, value + quantile * se
    elif is_unanimous:
        low, high = unanimous(value, units, confidence)
    else:
        low, high = t_on_fisher_scale(value, se, units, confidence)
    return float(max(low[0], 0) if kind == "distance" else low[0]), float(high[0])


def share_quantile(degrees: float, of_widest: float, confidence: float) -> float:
    """For Wilson's interval: from t to normal, as the variance nears the widest for its mean.

    Where each unit is a yes or a no, the variance follows from the mean, and is not estimated.
    """
    normal, t = special.ndtri((1 + confidence) / 2), special.stdtrit(degrees, (1 + confidence) / 2)
    return float(t + (normal - t) * min(of_widest, 1))


def wilson(share: float, effective_n: float, quantile: float) -> tuple[float, float]:
    """The Wilson score interval for a proportion, from its effective sample size."""
    shrinkage = quantile**2 / effective_n
    centre = (share + shrinkage / 2) / (1 + shrinkage)
    margin = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4) / (1 + shrinkage)
    return float(np.clip(centre - margin, 0, share)), float(np.clip(centre + margin, share, 1))


def error_correlations(draws: Floats, related: Floats) -> Floats:
    """How the errors of k estimates go together, (k, k), from `draws` (k, draws) made jointly.

    related: (k, k), 1 where two estimates share any of the units drawn, and otherwise 0.
    """
    defined = ~np.isnan(draws)
    means = ratio(np.where(defined, draws, 0).sum(axis=1), defined.sum(axis=1))
    centred = np.where(defined, draws - means[:, None], 0)
    products = centred @ centred.T
    spreads = np.sqrt(np.diag(products))
    # Draws that never vary show nothing, so the worst is assumed of them.
    correlations = np.nan_to_num(ratio(products, np.outer(spreads, spreads)), nan=1.0) * related
    np.fill_diagonal(correlations, 1)
    return correlations


def mean_interval(
    estimates: Floats, lows: Floats, highs: Floats, correlations: Floats
) -> tuple[float, float, float]:
    """The mean of k estimates and its interval, by the method of variance estimates recovery.

    MOVER keeps the skew of each interval, and its allowance for a small sample. With R the
    correlations of the errors and d = estimates - lows, the lower end is mean - sqrt(d' R d) / k,
    and likewise the upper. The interval is NaN if any of theirs is.
    """
    mean = float(estimates.mean())
    below, above = (
        float(np.sqrt(np.maximum(margins @ correlations @ margins, 0))) / len(estimates)
        for margins in (estimates - lows, highs - estimates)
    )
    return mean, mean - below, mean + above


def p_from_interval(mean: float, low: float, high: float, confidence: float) -> float:
    """The two-sided p-value against 0 that agrees with the interval."""
    margin = mean - low if mean > 0 else high - mean
    if margin == 0:
        return 1.0 if mean == 0 else np.nan
    return float(2 * special.ndtr(-abs(mean) / margin * special.ndtri((1 + confidence) / 2)))
