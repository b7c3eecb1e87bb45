"""Whether a metric does worse in a slice than the slice's ratings would explain.

Narrow or noisy ratings lower any correlation. So a slice is not compared with the rest of the
data, but with what the rest predicts for ratings as narrow and as noisy as its own: the rest's
correlation is corrected for noise (Spearman), narrowed (Thorndike's case 2) and made noisy again.
Between the other slices a metric has an easier task than within one, so the rest is taken within
them. The standard error is a jackknife over blocks of items or documents, so it needs no draws.
"""

from dataclasses import dataclass

import numpy as np

from metaeval.analyses.diagnosis.sample import units_for_test
from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.stats.sample import Sampling, compact_codes

_MOST_BLOCKS = 400
# Where noise cannot be measured, this share of the ratings' variance is taken as real.
_ASSUMED_RELIABILITY = 0.5
_FLAT = 1e-10


@dataclass(frozen=True, eq=False)
class Shortfall:
    """Each of shape (metrics, slices), and NaN where a slice is too small or flat to test.

    size: the expected correlation less the one that was found.
    p: one-sided, for a size above zero.
    narrow: whether the slice's ratings alone lower the correlation by a tenth or more.
    """

    size: Floats
    p: Floats
    narrow: Bools


def measure_shortfall(
    scores: Floats,
    ratings: Floats,
    noise: Floats | None,
    items: Ints,
    sampling: Sampling,
    codes: Ints,
    slices: int,
    *,
    by_rating: bool,
) -> Shortfall:
    """scores: (metrics, n). `noise`, shape (n,), has the variance of the noise in `ratings`.

    by_rating: the slices were cut on the ratings themselves. What varies inside one may then be
        all noise, so nothing is expected of a metric but that it does not run backwards.
    """
    from scipy.special import stdtr

    blocks = compact_codes(sampling.clusters(items)) % _MOST_BLOCKS
    count = int(blocks.max()) + 1
    weights = np.ones(len(items)) if sampling.weights is None else sampling.weights
    weights = weights / weights.min()
    scale = ratings.std() or 1.0
    y = (ratings - ratings.mean()) / scale
    e = np.zeros_like(y) if noise is None else noise / scale

    def by_block(values: Floats) -> Floats:
        sums = np.bincount(blocks * slices + codes, values * weights, count * slices)
        return np.asarray(sums, dtype=float).reshape(count, slices)

    shared = [by_block(values) for values in (np.ones_like(y), y, y * y, e, e * e)]
    effective_rows = ratio(shared[0].sum(axis=0) ** 2, by_block(weights).sum(axis=0))
    size, error = np.empty((2, len(scores), slices))
    narrow = np.empty(size.shape, dtype=bool)
    for metric, score in enumerate(scores):
        x = (score - score.mean()) / (score.std() or 1.0)
        sums = np.array([*shared, by_block(x), by_block(x * x), by_block(x * y)])
        total = sums.sum(axis=1, keepdims=True)
        # Row 0 holds all the data, and each later row leaves one block out.
        inside = _centred(np.concatenate([total, total - sums], axis=1))
        outside = inside.sum(axis=2, keepdims=True) - inside
        found, expected, rest = _correlations(inside, outside, noise is not None)
        expected = np.minimum(expected, 0) if by_rating else expected
        gaps = expected - found
        # A small slice whose correlation is extreme by chance also understates its own error. So
        # the error is at least that of independent rows with the expected correlation.
        least = (1 - expected[0] ** 2) / np.sqrt(np.maximum(effective_rows - 1, 1))
        jackknife = np.sqrt((count - 1) * gaps[1:].var(axis=0))
        size[metric], error[metric] = gaps[0], np.maximum(jackknife, least)
        narrow[metric] = expected[0] < 0.9 * rest[0]
    members = codes == np.arange(slices)[:, None]
    sides = [[units_for_test(items, sampling, rows) for rows in (own, ~own)] for own in members]
    support = np.minimum(np.min(sides, axis=1), count)
    size[:, support == 0] = np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        return Shortfall(size, stdtr(support - 1, -size / error), narrow)


def _correlations(inside: Floats, outside: Floats, measured: bool) -> tuple[Floats, Floats, Floats]:
    """The slice's correlation, the one expected of it, and the rest's."""
    with np.errstate(invalid="ignore", divide="ignore"):
        found, variance, noise = _moments(inside)
        rest, rest_variance, rest_noise = _moments(outside)
        if measured:
            # Raters who agree in a slice may do so by luck, above all in a slice chosen for that.
            noise = np.maximum(noise, rest_noise)
        else:
            noise = rest_noise = rest_variance * (1 - np.maximum(rest**2, _ASSUMED_RELIABILITY))
            # And whatever makes a slice's ratings vary more than the rest's may be noise too.
            noise = noise + np.maximum(variance - rest_variance, 0)
        real = np.maximum(variance - noise, 0)
        # What a metric explains of the ratings is real, whatever the raters' agreement says.
        rest_real = np.maximum(rest_variance - rest_noise, rest**2 * rest_variance)
        explained = rest**2 * rest_variance / rest_real
        narrowed = explained * real / rest_real
        expected = np.sqrt(narrowed / (narrowed + 1 - explained + _FLAT) * real / variance)
    # A wide slice is not held to more than the rest.
    return found, np.minimum(expected, rest), rest


def _centred(sums: Floats) -> Floats:
    """The count, and the sums of squares and products about each slice's own means."""
    count, y, yy, e, ee, x, xx, xy = sums
    size = np.maximum(count, 1)
    return np.array(
        [count, yy - y * y / size, ee - e * e / size, xx - x * x / size, xy - x * y / size]
    )


def _moments(centred: Floats) -> tuple[Floats, Floats, Floats]:
    """The correlation, the variance of the ratings and the variance of their noise."""
    yy, ee, xx, xy = centred[1:] / centred[0]
    variance = np.where(yy > _FLAT, yy, np.nan)
    # A metric that is constant where the ratings vary has failed there.
    flat = xx <= _FLAT
    return np.where(flat, 0, xy) / np.sqrt(np.where(flat, 1, xx) * variance), variance, ee
