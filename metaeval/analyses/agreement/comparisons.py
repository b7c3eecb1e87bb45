"""The rows of the table of comparisons: every pair of metrics, tested and corrected."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.caveats import Caveats
from metaeval.analyses.agreement.correlations import classical_n
from metaeval.analyses.agreement.estimation import Estimation
from metaeval.analyses.legacy import Row
from metaeval.analyses.options import AgreementOptions, Test
from metaeval.arrays import Floats
from metaeval.stats.bootstrap import estimate
from metaeval.stats.classical import fisher_p, williams_p
from metaeval.stats.estimates import Estimates
from metaeval.stats.levels import SystemLevel
from metaeval.stats.names import CORRELATIONS, SWAPPABLE, Coefficient
from metaeval.stats.permutation import Swap, permutation_p
from metaeval.stats.ranking import adjust_p
from metaeval.stats.sample import Sample, finite_rows
from metaeval.wording import agreement as say
from metaeval.wording.note import Note, joined

_SWAPS: dict[Test, Swap] = {
    "item_permutation": "items",
    "system_permutation": "systems",
    "crossed_permutation": "crossed",
}


def compare(estimation: Estimation, found: Estimates, options: AgreementOptions) -> list[Row]:
    """Return a row for each pair of the estimation's metrics."""
    pairs, caveats, metrics = found.differences, Caveats(estimation), len(estimation.metrics)
    first, second = np.triu_indices(metrics, 1)
    defined = np.array([not caveats.undefined(found, at) for at in range(metrics)])
    gaps = np.where(defined[first] & defined[second], pairs.estimates, np.nan)
    asked, sizes = _asked_test(estimation, found, options), found.n.tolist()
    # Plain floats and a remembered caveat keep hundreds of pairs cheap beside the draws.
    figures = np.column_stack(
        [gaps, pairs.se, *pairs.interval(options.confidence), pairs.p_values()]
    )
    no_interval = cache(caveats.no_interval)
    rows: list[Row] = []
    for pair, (a, b, n) in enumerate(np.column_stack([first, second, pairs.n]).tolist()):
        gap, se, low, high, p = figures[pair].tolist()
        test, notes = options.test, []
        withheld = no_interval(n, math.isnan(se))
        if not withheld and se == 0 and gap != 0:
            withheld = say.CONSTANT_DIFFERENCE
        if math.isnan(gap):
            withheld = say.NEVER_BOTH_DEFINED
        elif n < max(sizes[a], sizes[b]):
            notes.append(say.shared_groups(n))
        if withheld:
            se = low = high = p = math.nan
        if pair not in asked and test != "t":
            notes.append(say.test_does_not_apply(test))
            test = "t"
        elif math.isnan(asked.get(pair, 0)) and not withheld:
            notes.append(say.test_undefined(test))
        rows.append(
            {
                "dimension": estimation.dimension,
                "level": estimation.level,
                "coefficient": found.coefficient,
                "metric_a": estimation.metrics[a],
                "metric_b": estimation.metrics[b],
                "difference": gap,
                "low": low,
                "high": high,
                "p": p if math.isnan(gap) else asked.get(pair, p),
                "test": test,
                "note": joined(*notes, withheld),
                "se": se,
                "n": n,
            }
        )
    adjusted = adjust_p(np.array([row["p"] for row in rows], dtype=float), options.correction)
    for row, value in zip(rows, adjusted.tolist(), strict=True):
        row["p_adjusted"] = value
    return rows


def warnings(table: pd.DataFrame, options: AgreementOptions) -> list[Note]:
    """Say how the test that was asked for could mislead."""
    tested = table[(table["test"] == options.test) & table["p"].notna()]
    if tested.empty or options.test == "t":
        return []
    if options.test not in _SWAPS:
        return [say.test_assumes_independence(options.test)]
    pairs = int(tested.groupby(["dimension", "level", "coefficient"]).size().max())
    needed = math.ceil(round(pairs / (1 - options.confidence), 6)) - 1
    return [say.too_few_permutations(pairs, needed)] if options.draws < needed else []


def _asked_test(
    estimation: Estimation, found: Estimates, options: AgreementOptions
) -> dict[int, float]:
    """The p-values of a test other than t, for the pairs to which it applies."""
    name = found.coefficient
    if options.test in _SWAPS:
        return _permute(estimation, name, _SWAPS[options.test], options.tau_threshold)
    if options.test == "t" or name not in CORRELATIONS:
        return {}
    first, second = np.triu_indices(len(estimation.metrics), 1)
    r, n = found.estimates, classical_n(estimation, found)[first]
    if options.test == "fisher":
        return dict(enumerate(fisher_p(name, r[first], r[second], n).tolist()))
    between = _between_metrics(estimation, name)[first, second]
    return dict(enumerate(williams_p(r[first], r[second], between, n).tolist()))


def _system_sample(sample: Sample) -> Sample:
    """A row for each system, with its scores and its mean rating."""
    level = SystemLevel(sample, {}, None)
    systems = np.arange(level.used.sum())
    return Sample(level.scores[:, level.used], level.ratings[level.used], systems, systems)


def _between_metrics(estimation: Estimation, name: Coefficient) -> Floats:
    """The coefficient between every two metrics, shape (metrics, metrics)."""
    sample = (
        _system_sample(estimation.sample) if estimation.level == "system" else estimation.sample
    )
    between = np.full((len(estimation.metrics),) * 2, np.nan)
    plan = replace(estimation.plan, draws=0)
    for at, scores in enumerate(sample.scores):
        if len(scores) and np.isfinite(scores).all():
            between[at] = estimate(
                replace(sample, ratings=scores), estimation.level, name, plan
            ).estimates
    return between


def _permute(
    estimation: Estimation, name: Coefficient, swap: Swap, threshold: float | None
) -> dict[int, float]:
    if estimation.on_votes or name not in SWAPPABLE:
        return {}
    sample = estimation.sample
    if estimation.level == "system" and swap == "systems":
        sample = _system_sample(sample)
    if sample.votes:
        return {}
    # One metric's counts mean nothing to another, so corpus scores cannot swap single items.
    swappable = finite_rows(sample.scores) & (len(sample) > 0)
    swappable[list(sample.corpora)] = False
    p = {}
    for pair, both in enumerate(np.transpose(np.triu_indices(len(swappable), 1))):
        if swappable[both].all():
            two = Sample(sample.scores[both], sample.ratings, sample.items, sample.systems)
            p[pair] = permutation_p(
                two, estimation.level, [name], swap, estimation.plan, threshold
            )[name]
    return p
