"""Agreement of two labels a row, as functions of sums, so that items can be resampled.

The definitions are scikit-learn's, except that an undefined value is NaN. Labels are codes from
0. On an ordered scale they count its steps, whether or not a step was used.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.stats.intervals import PointEstimate, Range
from metaeval.stats.sample import Sample, distinct_count
from metaeval.stats.weights import Block, Design, Plan, Weights, map_blocks

# Every statistic of the table `judges`, in the order in which it is listed.
RANGES: Mapping[str, Range] = {
    "accuracy": "share",
    "within_one": "share",
    "kappa": "coefficient",
    "kappa_linear": "coefficient",
    "kappa_quadratic": "coefficient",
    "mcc": "coefficient",
    "balanced_accuracy": "share",
    "true_positive_rate": "share",
    "true_negative_rate": "share",
    "offset": "unbounded",
    "mae": "distance",
    "valid_share": "share",
    "order_consistency": "share",
    "first_slot_share": "share",
    "stability": "share",
    "alpha_runs": "coefficient",
}


@dataclass(frozen=True, eq=False)
class Summed:
    """`terms` is (rows, k). `statistics` maps their sums (k, draws) to values (draws,) by name.

    least_variances: likewise, where a resample of rare rows can vary less than a new sample would.
    resting_on: for a statistic that only some rows can move, those rows. Only their units count.
    """

    terms: Floats | sparse.csr_array
    statistics: Callable[[Floats], Mapping[str, Floats]]
    least_variances: Callable[[Floats], Mapping[str, Floats]] = lambda sums: {}
    resting_on: Mapping[str, Bools] = field(default_factory=dict)


def bootstrap_sums(
    summed: Summed, items: Ints, systems: Ints | None, plan: Plan
) -> dict[str, PointEstimate]:
    """Each statistic with its standard error. `items` and `systems` are codes, (rows,)."""
    rows = len(items)
    sample = Sample(np.empty((0, rows)), np.empty(rows), items, systems)
    design = Design(sample, plan.resample_at("pooled"))
    # Rows that always get one weight are summed beforehand.
    codes = np.ravel_multi_index(tuple(design.codes.values()), tuple(design.sizes.values()))
    _, first, cell = np.unique(codes, return_index=True, return_inverse=True)
    by_cell = (indicators(cell, len(first)).T @ summed.terms).T

    def measure(weights: Weights) -> Mapping[str, Floats]:
        drawn = [weights[factor][own[first]] for factor, own in design.codes.items()]
        return summed.statistics(by_cell @ np.prod(drawn, axis=0, dtype=float))

    def work(block: Block) -> Mapping[str, Floats]:
        return measure(design.draw(plan.seed, block))

    blocks = list(map_blocks(work, plan, len(first)))
    found, least = {}, summed.least_variances(by_cell @ np.ones((len(first), 1)))
    for name, observed in measure(design.observed()).items():
        draws = np.concatenate([np.empty(0), *(block[name] for block in blocks)])
        draws = draws[np.isfinite(draws)]
        own = summed.resting_on.get(name, slice(None))
        units = min(distinct_count(codes[own]) for codes in design.codes.values())
        has_spread = len(draws) > 1 and units > 1
        se = draws.std(ddof=1) * np.sqrt(units / (units - 1)) if has_spread else np.nan
        se = np.maximum(se, np.sqrt(least[name][0])) if name in least else se
        found[name] = PointEstimate(float(observed[0]), float(se), units)
    return found


def indicators(codes: Ints, width: int) -> sparse.csr_array:
    """A table (rows, width) with a 1 at each row's code."""
    rows = np.arange(len(codes))
    return sparse.csr_array((np.ones(len(codes)), (rows, codes)), shape=(len(codes), width))


def label_agreement(human: Ints, judge: Ints, steps: int, is_ordered: bool) -> Summed:
    """`human` and `judge` are (rows,) codes below `steps`."""
    distances = np.abs(human - judge)
    by_human = indicators(human, steps)
    hits = by_human.multiply((distances == 0)[:, None])
    sizes = sparse.csr_array(
        np.column_stack([distances <= 1, distances, distances**2]).astype(float)
    )
    terms = sparse.hstack([by_human, indicators(judge, steps), hits, sizes], format="csr")

    def statistics(sums: Floats) -> dict[str, Floats]:
        true, given, right, (near, linear, quadratic) = np.split(sums, steps * np.arange(1, 4))
        n, agreed, by_chance = true.sum(axis=0), right.sum(axis=0), (true * given).sum(axis=0)
        spreads = (n**2 - (true**2).sum(axis=0)) * (n**2 - (given**2).sum(axis=0))
        recalls = ratio(right, true)
        found = {
            "accuracy": ratio(agreed, n),
            "kappa": ratio(n * agreed - by_chance, n**2 - by_chance),
            "mcc": ratio(n * agreed - by_chance, np.sqrt(spreads)),
            "balanced_accuracy": ratio(np.nansum(recalls, axis=0), (true > 0).sum(axis=0)),
        }
        if is_ordered and steps == 2:
            found |= {"true_positive_rate": recalls[1], "true_negative_rate": recalls[0]}
        elif is_ordered:
            apart = np.abs(np.subtract.outer(np.arange(steps), np.arange(steps)))
            found["within_one"] = ratio(near, n)
            for name, seen, power in (("linear", linear, 1), ("quadratic", quadratic, 2)):
                expected = (true * (apart**power @ given)).sum(axis=0)
                found[f"kappa_{name}"] = 1 - ratio(n * seen, expected)
        return found

    def least_variances(sums: Floats) -> dict[str, Floats]:
        # A label with two rows, both right, has the same recall in every resample.
        true, right = sums[:steps], sums[2 * steps : 3 * steps]
        recalls = (right + 0.5) / (true + 1)
        summed = np.nansum(ratio(recalls * (1 - recalls), true), axis=0)
        return {"balanced_accuracy": ratio(summed, (true > 0).sum(axis=0) ** 2)}

    resting_on = {"true_positive_rate": human == 1, "true_negative_rate": human == 0}
    if steps > 2:  # Where one label dominates, a kappa rests on the few rows with the others.
        usual = np.bincount(human, minlength=steps).argmax()
        kappas = ("kappa", "kappa_linear", "kappa_quadratic", "mcc")
        resting_on |= dict.fromkeys(kappas, (human != usual) | (judge != usual))
    return Summed(terms, statistics, least_variances, resting_on)


def means(**columns: Floats) -> Summed:
    """The mean of each column (rows,)."""
    terms = np.column_stack([*columns.values(), np.ones(len(next(iter(columns.values()))))])
    return Summed(terms, lambda sums: dict(zip(columns, ratio(sums[:-1], sums[-1]), strict=True)))


def run_agreement(runs: Floats, is_ordered: bool) -> Summed:
    """Stability and Krippendorff's alpha of `runs` (rows, runs), NaN where a run failed.

    Each row has two runs or more. Alpha is for an interval scale if `is_ordered`, else nominal.
    """
    valid = ~np.isnan(runs)
    sizes = valid.sum(axis=1).astype(float)
    equal = np.stack([(runs == runs[:, [at]]).sum(axis=1) for at in range(runs.shape[1])], axis=1)
    if is_ordered:
        values = runs - np.nanmin(runs)
        totals, squares = np.nansum(values, axis=1), np.nansum(values**2, axis=1)
        within, overall = sizes * squares - totals**2, np.column_stack([totals, squares])
    else:
        within = sizes**2 - equal.sum(axis=1)
        overall = (runs[:, :, None] == np.unique(runs[valid])).sum(axis=1)
    own = [np.ones(len(runs)), equal.max(axis=1) / sizes, sizes, within / (sizes - 1)]

    def statistics(sums: Floats) -> dict[str, Floats]:
        (rows, stable, n, observed), rest = sums[:4], sums[4:]
        expected = n * rest[1] - rest[0] ** 2 if is_ordered else n**2 - (rest**2).sum(axis=0)
        return {
            "stability": ratio(stable, rows),
            "alpha_runs": 1 - ratio(observed * (n - 1), expected),
        }

    return Summed(np.column_stack([*own, overall]), statistics)


def consensus(counts: Floats, is_ordered: bool) -> Ints:
    """The median, or else the commonest label, of each row of `counts` (rows, labels).

    It is -1 where there is no single one: a median between two steps, or a tie.
    """
    sizes = counts.sum(axis=1, keepdims=True)
    if is_ordered:
        below = np.cumsum(counts, axis=1)
        middles = (below < sizes / 2).sum(axis=1) + (below <= sizes / 2).sum(axis=1)
        label, is_single = middles // 2, middles % 2 == 0
    else:
        label = counts.argmax(axis=1)
        is_single = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return np.where(is_single & (sizes[:, 0] > 0), label, -1)
