"""Significance tests, and the correction of their p-values for their number.

Two metrics are compared by a permutation test, which swaps their standardised scores. A swap is a
weight vector too: both metrics' rows are stacked, and each side of the test gives weight 1 to one
of every two rows. The stack is sorted once. Fisher's and Williams's tests take rows to be
independent, and are for reproducing papers.
"""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from scipy import special

from metaeval.arrays import Bools, Counts, Floats, Ints, ratio
from metaeval.stats.formulas import WeightedRows, sort_rows
from metaeval.stats.intervals import fisher_se, fisher_z
from metaeval.stats.levels import GroupValues, SystemLevel, make_level
from metaeval.stats.names import Coefficient, Correction, Level
from metaeval.stats.sample import TOLERANCE, Sample, code_count, compact_codes, finite_rows
from metaeval.stats.weights import Block, Factor, Plan, generator, map_blocks

Swap = Literal["items", "systems", "crossed"]

_SWAP_BITS = 8
_ROWS_AT_ONCE = 1 << 13


def permutation_p(
    pair: Sample,
    level: Level,
    coefficients: Sequence[Coefficient],
    swap: Swap,
    plan: Plan,
    threshold: float | None = None,
) -> dict[Coefficient, float]:
    """Two-sided p-values for a sample of two metrics, never below 1 / (draws + 1).

    Under `crossed`, a row is swapped when exactly one of its item and its system is.
    """
    factors: dict[Factor, Ints] = {}
    if swap != "systems":
        factors["items"] = compact_codes(pair.clusters)
    if swap != "items":
        assert pair.systems is not None
        factors["systems"] = compact_codes(pair.systems)
    # Rows that are always swapped together share a weight.
    keys = np.ravel_multi_index(list(factors.values()), [code_count(c) for c in factors.values()])
    _, examples, units = np.unique(keys, return_index=True, return_inverse=True)
    stack = Sample(
        np.concatenate([standardised(values) for values in pair.scores])[None],
        np.tile(pair.ratings, 2),
        np.tile(pair.items, 2),
        None if pair.systems is None else np.tile(pair.systems, 2),
        sampling=pair.sampling.take(np.tile(np.arange(len(pair)), 2)),
    )
    codes = np.concatenate([units, units + len(examples)])
    stacked = make_level(stack, level, {"rows": codes}, threshold)

    def differences(swapped: Counts) -> Floats:
        """The size of the difference, shape (coefficients, draws)."""
        first = stacked.measure(coefficients, {"rows": np.vstack([1 - swapped, swapped])})
        second = stacked.measure(coefficients, {"rows": np.vstack([swapped, 1 - swapped])})
        return np.abs([_difference(first[name], second[name]) for name in coefficients])

    def work(block: Block) -> Ints:
        swapped = np.zeros((len(examples), block.width), np.uint16)
        for factor, codes in factors.items():
            rng = generator(plan.seed, factor, block.index)
            chosen = rng.integers(2, size=(code_count(codes), block.width), dtype=np.uint16)
            swapped ^= chosen[codes[examples]]
        drawn = differences(swapped)
        counts: Ints = np.stack([drawn >= observed - TOLERANCE, ~np.isnan(drawn)]).sum(axis=2)
        return counts

    observed = differences(np.zeros((len(examples), 1), np.uint16))
    reached, defined = sum(map_blocks(work, plan, len(stack)), np.ones((2, len(coefficients))))
    p = np.where(np.isnan(observed[:, 0]) | (defined == 1), np.nan, reached / defined)
    return dict(zip(coefficients, p.tolist(), strict=True))


def _difference(first: GroupValues, second: GroupValues) -> Floats:
    both = GroupValues(np.concatenate([first.values, second.values]), first.weights, first.mass)
    difference: Floats = both.averages()[1][0]
    return difference


def standardised(values: Floats) -> Floats:
    """Rounded, so that two metrics' equal scores stay equal in any units."""
    values = values / (np.abs(values).max() or 1.0)  # Keeps the squares within range.
    scaled: Floats = ((values - values.mean()) / (values.std() or 1.0)).round(10)
    return scaled


def _robustly_scaled(values: Floats) -> Floats:
    """By the median and the mean deviation from it, which one huge score moves less."""
    centred = standardised(values)
    centred -= np.median(centred)
    scaled: Floats = (centred / (np.abs(centred).mean() or 1.0)).round(9)
    return scaled


def swap_errors(
    level: SystemLevel, coefficients: Sequence[Coefficient], seed: int
) -> dict[Coefficient, Floats]:
    """For each pair of metrics, the standard error of their difference if they are equally good.

    It is the root mean square difference over swaps of whole systems, which with the normal
    distribution gives a p-value that has no floor. Among few systems that p is too large, so the
    error is lowered wherever counting the swaps gives a smaller p.
    """
    scores, ratings = level.scores[:, level.used], level.ratings[level.used]
    first, second = np.triu_indices(len(scores), 1)
    errors = {name: np.full(len(first), np.nan) for name in coefficients}
    n, scored = len(ratings), finite_rows(scores)
    if n < 2:
        return errors
    scores = np.array([_robustly_scaled(each) for each in np.where(scored[:, None], scores, 0)])
    swapped = _swaps(n, seed)
    # Both metrics' rows are stacked, and each side gives weight 1 to one of a system's two rows.
    weights = np.block([[~swapped, swapped], [swapped, ~swapped]]).astype(np.uint16)
    pairs, step = np.flatnonzero(scored[first] & scored[second]), max(1, _ROWS_AT_ONCE // n)
    for start in range(0, len(pairs), step):
        some = pairs[start : start + step]
        stack = np.hstack([scores[first[some]], scores[second[some]]])
        groups, units = np.indices(stack.shape).reshape(2, -1)
        (rows,) = sort_rows([stack.ravel()], ratings[units % n], groups, units)
        data = WeightedRows(rows, weights, level.threshold)
        for name in coefficients:
            differences = np.abs(np.subtract(*np.hsplit(data.value(name), 2)))
            defined, observed = np.isfinite(differences).sum(axis=1), differences[:, 0]
            counted_p = ratio((differences >= observed[:, None] - TOLERANCE).sum(axis=1), defined)
            counted_p *= n / (n - 1)  # The scores were standardised on these same systems.
            spread = np.sqrt(ratio(np.nansum(differences**2, axis=1), defined))
            errors[name][some] = np.fmin(
                spread, ratio(observed, -special.ndtri(counted_p.clip(max=1) / 2))
            )
    return errors


def _swaps(systems: int, seed: int) -> Bools:
    """Which systems are swapped, shape (systems, 256). The first column swaps none.

    These are rows of a Hadamard matrix. Any two swaps in a row make another of them, so a count
    over them is an exact test, and up to nine systems they are all the swaps that there are.
    """
    patterns = generator(seed, "signs").permutation(1 << _SWAP_BITS)
    patterns = patterns[np.argsort(np.bitwise_count(patterns) > 1, kind="stable")]
    shared_bits = np.resize(patterns, systems)[:, None] & np.arange(len(patterns))
    swapped: Bools = np.bitwise_count(shared_bits) % 2 == 1
    return swapped


def difference_p(values: Floats, left_out: Bools, items: Ints) -> float:
    """Two-sided p that the rows left out have the same mean as the rest. All shapes are (n,).

    The variance is that under the null hypothesis, so a handful of rows can be tested. Rows of one
    item are alike and often fail together, which the intraclass correlation allows for.
    """
    centred, weights, sizes = values - values.mean(), left_out - left_out.mean(), np.bincount(items)
    variance, pairs = centred.var(), (sizes * (sizes - 1)).sum()
    products = (np.bincount(items, centred) ** 2).sum() - centred @ centred
    shared = np.clip(products / pairs, 0, variance) if pairs else 0.0
    error = (variance - shared) * (weights @ weights)
    error += shared * (np.bincount(items, weights) ** 2).sum()
    return float(2 * special.ndtr(-abs(weights @ centred) / error**0.5)) if error > 1e-12 else 1.0


def concentration_p(groups: Ints, left_out: Bools) -> Floats:
    """For each group, p that it lost so many rows by chance, times the number of groups."""
    from scipy.stats import hypergeom

    sizes, lost = np.bincount(groups), np.bincount(groups, left_out)
    p: Floats = hypergeom.sf(lost - 1, len(groups), left_out.sum(), sizes) * len(sizes)
    return p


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


def adjust_p(p: Floats, correction: Correction) -> Floats:
    """Correct p-values for their number. Those that are NaN stay so, and do not count."""
    adjusted, defined = p.copy(), np.flatnonzero(~np.isnan(p))
    if len(defined) < 2:
        return adjusted
    # Every study uses Holm's method. Importing statsmodels' would slow a small one by a sixth.
    if correction == "holm":
        rising = defined[np.argsort(p[defined])]
        adjusted[rising] = np.maximum.accumulate(p[rising] * np.arange(len(rising), 0, -1))
        return np.minimum(adjusted, 1)
    from statsmodels.stats.multitest import fdrcorrection

    adjusted[defined] = fdrcorrection(p[defined])[1]
    return adjusted


def rank_groups(order: Sequence[str], beats: Callable[[str, str], bool]) -> dict[str, int]:
    """Ranks from 1, as in WMT: the next rank opens where one of the current rank beats a name."""
    groups: list[list[str]] = []
    for name in order:
        if not groups or any(beats(other, name) for other in groups[-1]):
            groups.append([])
        groups[-1].append(name)
    return {name: rank for rank, group in enumerate(groups, 1) for name in group}


def benjamini_yekutieli(p: Floats, rate: float) -> Bools:
    """Which hypotheses are rejected at this false discovery rate, however the tests depend."""
    from statsmodels.stats.multitest import fdrcorrection

    rejected: Bools = fdrcorrection(p, rate, method="negcorr")[0]
    return rejected
