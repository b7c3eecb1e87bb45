"""Which differences are real: every pair of metrics, tested and corrected."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from math import isnan, nan

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.caveats import Caveats
from metaeval.analyses.agreement.correlations import classical_n
from metaeval.analyses.agreement.estimation import Estimation
from metaeval.analyses.agreement.leaderboard import OtherPairTest, PairTest
from metaeval.analyses.options import AgreementOptions, Test
from metaeval.analyses.view import View
from metaeval.arrays import Floats
from metaeval.findings import Finding, joined, method, notice, warning
from metaeval.prose import counted
from metaeval.render.cells import fixed
from metaeval.render.document import Block, Figure
from metaeval.render.figures import plots
from metaeval.stats.bootstrap import estimate
from metaeval.stats.estimates import Estimates
from metaeval.stats.levels import SystemLevel
from metaeval.stats.names import CORRELATIONS, SWAPPABLE, Coefficient, Correction
from metaeval.stats.sample import Sample, finite_rows
from metaeval.stats.significance import Swap, adjust_p, fisher_p, permutation_p, williams_p

_MOST_COMPARED = 12
_CONSTANT_DIFFERENCE = notice(
    "constant_difference", "Every draw gave the same difference, so the draws give no test."
)
_SWAPS: dict[Test, Swap] = {
    "item_permutation": "items",
    "system_permutation": "systems",
    "crossed_permutation": "crossed",
}


def compare(
    estimation: Estimation, found: Estimates, options: AgreementOptions, test: Test
) -> list[PairTest]:
    """A row for each pair of the estimation's metrics."""
    pairs, caveats, metrics = found.differences, Caveats(estimation), len(estimation.metrics)
    first, second = np.triu_indices(metrics, 1)
    defined = np.array([not caveats.undefined(found, at) for at in range(metrics)])
    differences = np.where(defined[first] & defined[second], pairs.estimates, np.nan)
    asked, sizes = _asked_test(estimation, found, test, options.tau_threshold), found.n.tolist()
    # Plain floats and a remembered caveat keep hundreds of pairs cheap beside the draws.
    figures = np.column_stack(
        [differences, pairs.se, *pairs.interval(options.confidence), pairs.p_values()]
    )
    no_interval, rows = cache(caveats.no_interval), []
    for pair, (a, b, n) in enumerate(np.column_stack([first, second, pairs.n]).tolist()):
        difference, se, low, high, p = figures[pair].tolist()
        notes, withheld = [], no_interval(n, isnan(se))
        if not withheld and se == 0 and difference != 0:
            withheld = _CONSTANT_DIFFERENCE
        if isnan(difference):
            withheld = notice("never_both_defined", "The two metrics are nowhere both defined.")
        elif n < max(sizes[a], sizes[b]):
            text = f"Taken over the {n:,} groups on which both metrics are defined."
            notes.append(notice("shared_groups", text))
        if withheld:
            se = low = high = p = nan
        if pair not in asked and test != "t":
            text = f"The test {test} does not apply here, so the t test stands in."
            notes.append(notice("test_does_not_apply", text))
        elif isnan(asked.get(pair, 0)) and not withheld:
            notes.append(notice("test_undefined", f"The test {test} is undefined on this data."))
        rows.append(
            PairTest(
                dimension=estimation.dimension,
                level=estimation.level,
                coefficient=found.coefficient,
                metric_a=estimation.metrics[a],
                metric_b=estimation.metrics[b],
                difference=difference,
                low=low,
                high=high,
                p=p if isnan(difference) else asked.get(pair, p),
                test=test if pair in asked else "t",
                note=joined(*notes, withheld),
                se=se,
                n=n,
            )
        )
    return rows


def corrected(pairs: Sequence[PairTest], correction: Correction) -> list[PairTest]:
    """The pairs of one level and coefficient, as one family of tests."""
    adjusted, same_systems = (
        adjust_p(np.array(p, dtype=float), correction).tolist()
        for p in ([row.p for row in pairs], [row.same_systems_raw_p for row in pairs])
    )
    return [
        replace(row, p_adjusted=p, same_systems_p=same)
        for row, p, same in zip(pairs, adjusted, same_systems, strict=True)
    ]


def in_focus(pairs: Sequence[PairTest], focus: str, correction: Correction) -> list[PairTest]:
    """The focus comes first in its pairs, which are corrected for their own number alone."""
    own = [
        row if row.metric_a == focus else _reversed(row)
        for row in pairs
        if focus in (row.metric_a, row.metric_b)
    ]
    others = [OtherPairTest(**vars(r)) for r in pairs if focus not in (r.metric_a, r.metric_b)]
    return [*corrected(own, correction), *others]


def _reversed(row: PairTest) -> PairTest:
    # Subtracting from 0 leaves no minus sign on a zero.
    difference, low, high = 0 - row.difference, 0 - row.high, 0 - row.low
    a, b = row.metric_b, row.metric_a
    return replace(row, metric_a=a, metric_b=b, difference=difference, low=low, high=high)


def what_tests_promise(
    pairs: Iterable[PairTest], options: AgreementOptions, focus: str
) -> Iterator[Finding]:
    tested = Counter(
        (row.dimension, row.level, row.coefficient)
        for row in pairs
        if row.test == options.test != "t" and not isnan(row.p)
    )
    most = max(tested.values(), default=0)
    needed = math.ceil(round(most / (1 - options.confidence), 6)) - 1
    if most and options.test not in _SWAPS:
        yield warning(
            "test_assumes_independence",
            f"The test {options.test} takes rows to be independent. Where rows share an item, it "
            "can tell equally good metrics apart far too often.",
        )
    elif options.draws < needed:
        yield warning(
            "too_few_permutations",
            "A permutation p-value is at least 1 / (draws + 1). For one to survive correction over "
            f"{counted(most, 'pair')} of metrics by itself takes {needed:,} draws: raise --draws.",
        )
    if focus:
        yield method(
            "comparisons_in_focus",
            f"The comparisons with {focus} are corrected for their own number alone. The groups "
            "and the verdict also need the other pairs, and those are corrected for all pairs.",
        )


def _asked_test(
    estimation: Estimation, found: Estimates, test: Test, threshold: float | None
) -> dict[int, float]:
    """The p-values of a test other than t, for the pairs to which it applies."""
    name = found.coefficient
    if test in _SWAPS:
        return _permute(estimation, name, _SWAPS[test], threshold)
    if test == "t" or name not in CORRELATIONS or estimation.on_votes:
        return {}
    first, second = np.triu_indices(len(estimation.metrics), 1)
    r, n = found.estimates, classical_n(estimation, found)[first]
    if test == "fisher":
        return dict(enumerate(fisher_p(name, r[first], r[second], n).tolist()))
    between = _between_metrics(estimation, name)[first, second]
    return dict(enumerate(williams_p(r[first], r[second], between, n).tolist()))


def _one_row_a_system(sample: Sample) -> Sample:
    """A row for each system, with its scores and its mean rating."""
    level = SystemLevel(sample, {}, None)
    systems = np.arange(level.used.sum())
    return Sample(level.scores[:, level.used], level.ratings[level.used], systems, systems)


def _between_metrics(estimation: Estimation, name: Coefficient) -> Floats:
    """The coefficient between every two metrics, shape (metrics, metrics)."""
    sample = (
        _one_row_a_system(estimation.sample) if estimation.level == "system" else estimation.sample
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
        sample = _one_row_a_system(sample)
    if sample.votes:
        return {}
    # One metric's counts mean nothing to another, so corpus scores cannot swap single items.
    swappable = finite_rows(sample.scores) & (len(sample) > 0)
    swappable[list(sample.corpora)] = False
    p = {}
    for pair, both in enumerate(np.transpose(np.triu_indices(len(swappable), 1))):
        if swappable[both].all():
            two = replace(sample, scores=sample.scores[both], corpora={}, votes=None)
            p[pair] = permutation_p(
                two, estimation.level, [name], swap, estimation.plan, threshold
            )[name]
    return p


def significance_figure(view: View) -> list[Block]:
    """For `Results.plot`. The report tests each metric against the leader."""
    board = view.leaderboard
    metrics = view.shown(board.order, _MOST_COMPARED)
    values = pd.DataFrame(math.nan, metrics[:-1], metrics[1:])
    texts = pd.DataFrame("", metrics[:-1], metrics[1:])
    for first, second in combinations(metrics, 2):
        lead = board.beats(first, second) - board.beats(second, first)
        values.loc[first, second] = 0.7 * lead
        texts.loc[first, second] = fixed(board.compare(first, second).difference, 2) + "*" * abs(
            lead
        )
    if all(math.isnan(each.p_adjusted) for each in board.comparisons.values()) or values.empty:
        return []
    caption = "The row's metric minus the column's. A starred difference is too large to be chance."
    draw = partial(plots.heat_map, values, texts, -1, 1)
    return [Figure(view.name("significance"), caption, caption, draw, in_report=False)]
