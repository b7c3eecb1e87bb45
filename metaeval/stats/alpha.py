"""Krippendorff's alpha, from sums over units. No table of values by values is built."""

from typing import Literal

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.stats.sample import without_gaps
from metaeval.stats.ties import rank_ties

Scale = Literal["nominal", "ordinal", "interval"]


def krippendorff_alpha(values: Floats, units: Ints, scale: Scale) -> float:
    """Agreement among `values` (n,) that share a unit. NaN if none do, or none of those vary."""
    pairable = np.bincount(units)[units] > 1
    distinct, codes = rank_ties(values[pairable])
    if len(distinct) < 2:
        return np.nan
    units = without_gaps(units[pairable])
    distinct = distinct / np.abs(distinct).max()  # Keeps the squares within range.
    if scale == "ordinal":  # The ordinal distance is the interval distance between midranks.
        frequencies = np.bincount(codes)
        distinct = np.cumsum(frequencies) - frequencies / 2

    def disagreement(groups: Ints) -> float:
        """Distances between ordered pairs within groups, each group's over its size less one."""
        sizes = np.bincount(groups).astype(float)
        if scale == "nominal":
            cells, counts = np.unique(groups * len(distinct) + codes, return_counts=True)
            distances = sizes**2 - np.bincount(cells // len(distinct), counts.astype(float) ** 2)
        else:
            points = distinct[codes]
            deviations = points - (np.bincount(groups, points) / sizes)[groups]
            distances = 2 * sizes * np.bincount(groups, deviations**2)
        return float((distances / (sizes - 1)).sum())

    return 1 - disagreement(units) / disagreement(np.zeros_like(units))
