"""Fisher's and Williams's formulas, for reproducing papers. Both take rows to be independent."""

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats.names import Coefficient
from metaeval.stats.ties import TOLERANCE

_NEARLY_ONE = 1 - 1e-15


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


def fisher_p(coefficient: Coefficient, first: Floats, second: Floats, n: Ints) -> Floats:
    """Two-sided p for two correlations, as if they came from separate samples."""
    se = np.hypot(fisher_se(coefficient, first, n), fisher_se(coefficient, second, n))
    p: Floats = 2 * special.ndtr(-np.abs(fisher_z(first) - fisher_z(second)) / se)
    return p


def williams_p(first: Floats, second: Floats, between: Floats, n: Ints) -> Floats:
    """Two-sided p for two signed correlations with the ratings, given the one `between` them."""
    determinant = 1 - first**2 - second**2 - between**2 + 2 * first * second * between
    variance = 2 * determinant * ratio(n - 1, n - 3)
    variance += ((first + second) / 2) ** 2 * (1 - between) ** 3
    t = np.abs(first - second) * np.sqrt(ratio((n - 1) * (1 + between), variance))
    p: Floats = 2 * special.stdtr(n - 3, -t)
    return np.where((np.abs(first - second) < TOLERANCE) & (n > 3), 1.0, p)
