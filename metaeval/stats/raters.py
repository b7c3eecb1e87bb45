"""How far ratings can be trusted: Krippendorff's alpha, raters' harshness and the noise ceiling."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats.formulas import WeightedRows, sort_rows
from metaeval.stats.levels import SystemLevel
from metaeval.stats.names import Coefficient
from metaeval.stats.sample import Sample, code_count, compact_codes
from metaeval.stats.weights import Block, Design, ones

Scale = Literal["nominal", "ordinal", "interval"]

_NOISE_DRAWS = 200


def krippendorff_alpha(
    values: Floats, units: Ints, scale: Scale, weights: Floats | None = None
) -> float:
    """Agreement among `values` (n,) that share a unit. NaN if none do, or none of those vary.

    It is taken from sums over units, so no table of values by values is built.
    weights: (n,) design weights, the same throughout a unit.
    """
    pairable = np.bincount(units)[units] > 1
    distinct, codes = np.unique(values[pairable], return_inverse=True)
    if len(distinct) < 2:
        return np.nan
    units = compact_codes(units[pairable])
    shares = (
        np.ones(len(units)) if weights is None else weights[pairable] / weights[pairable].mean()
    )
    distinct = distinct / np.abs(distinct).max()  # Keeps the squares within range.
    if scale == "ordinal":  # The ordinal distance is the interval distance between midranks.
        frequencies = np.bincount(codes, shares)
        distinct = np.cumsum(frequencies) - frequencies / 2

    def disagreement(groups: Ints, mass: Floats) -> Floats:
        """Distances between ordered pairs within each group, over its size less one."""
        sizes = np.bincount(groups, mass)
        if scale == "nominal":
            cells, places = np.unique(groups * len(distinct) + codes, return_inverse=True)
            distances = sizes**2 - np.bincount(
                cells // len(distinct), np.bincount(places, mass) ** 2
            )
        else:
            points = distinct[codes]
            deviations = points - (np.bincount(groups, mass * points) / sizes)[groups]
            distances = 2 * sizes * np.bincount(groups, mass * deviations**2)
        return ratio(distances, sizes - 1)

    unit_shares = np.bincount(units, shares) / np.bincount(units)
    observed = unit_shares @ disagreement(units, np.ones(len(units)))
    return float(1 - observed / disagreement(np.zeros_like(units), shares)[0])


def rater_offsets(values: Floats, candidates: Ints, raters: Ints) -> Floats:
    """Each rater's offset, by least squares on `rating = candidate's value + rater's offset`.

    Only raters who are linked through shared candidates can be compared. The offsets average 0
    over the ratings of each linked group, so differences between such groups stay in the values.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.linalg import lsqr

    candidates = compact_codes(candidates)
    sizes, loads = np.bincount(candidates), np.sqrt(np.bincount(raters).clip(min=1))
    spread = values.std() or 1.0
    rows = np.tile(np.arange(len(values)), 2)
    columns = np.concatenate([raters, len(loads) + candidates])
    cells = 1 / np.concatenate([loads[raters], np.sqrt(sizes)[candidates]])
    # With the candidates' means taken out first, the shortest solution is the one described.
    centred = (values - (np.bincount(candidates, values) / sizes)[candidates]) / spread
    design = coo_array((cells, (rows, columns))).tocsr()
    solution = lsqr(design, centred, atol=1e-14, btol=1e-14, conlim=0, iter_lim=100_000)[0]
    offsets: Floats = solution[: len(loads)] / loads * spread
    return offsets


def rater_exposure(systems: Ints, raters: Ints) -> Floats:
    """How far raters' offsets move each system's mean, in standard deviations of those offsets.

    It is 0 where all systems have the same mix of raters, and near 1 / sqrt(k) where each has k
    of its own. What dealing the ratings at random would give is left out: that is plain noise.
    """
    width = code_count(raters)
    cells, counts = np.unique(systems * width + raters, return_counts=True)
    owners, who = np.divmod(cells, width)
    sizes, overall = np.bincount(systems), np.bincount(raters) / len(raters)
    proportions = counts / sizes[owners]
    distance = (
        np.bincount(owners, proportions * (proportions - 2 * overall[who])) + overall @ overall
    )
    # Twice the mean under random dealing, so that luck seldom passes for a confound.
    by_luck = 2 * ratio(1 - overall @ overall, sizes)
    exposure: Floats = np.sqrt(np.nan_to_num(distance - by_luck).clip(min=0))
    return exposure


def noise_ceilings(
    sample: Sample, coefficients: Sequence[Coefficient], seed: int, threshold: float | None
) -> dict[Coefficient, float]:
    """How well people's system means, over this many items, agree with those over endless items.

    The observed means are drawn together until their spread is the true one. Each draw of the
    items then adds its noise to them, and the ceiling is the mean agreement over the draws.
    """
    people = replace(sample, scores=sample.scores[:0], corpora={})
    design = Design(people, "items")
    level = SystemLevel(people, design.codes, threshold)
    drawn = level.aggregate(design.draw(seed, Block(0, _NOISE_DRAWS))["items"])[1][level.used]
    means = level.ratings[level.used]
    if len(means) < 2 or not np.ptp(means):
        return {}
    noise = np.nan_to_num(drawn - means[:, None])
    noise -= noise.mean(axis=0)
    reliability = max(1 - (noise**2).mean() / means.var(), 0)
    true = (means - means.mean())[:, None]
    seen = true * np.sqrt(reliability) + np.hstack([noise, -noise])
    systems, draws = np.indices(seen.shape).reshape(2, -1)
    (rows,) = sort_rows([true[systems, 0]], seen.ravel(), draws, np.zeros_like(draws))
    data = WeightedRows(rows, ones(1), level.threshold)
    values = {name: data.value(name) for name in coefficients}
    return {name: float(np.nanmean(v)) for name, v in values.items() if np.isfinite(v).any()}
