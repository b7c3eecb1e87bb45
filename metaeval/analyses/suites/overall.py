"""Each metric's mean over a suite's columns, which weigh the same, and tests between the means."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import Comparison, Entry, baselines_of
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.record import ResultSet
from metaeval.analyses.suites.columns import (
    Best,
    Difference,
    Headline,
    Rank,
    Significant,
    Versus,
    column_views,
    standing,
)
from metaeval.analyses.tables import (
    AdjustedP,
    FirstMetric,
    High,
    Low,
    MetricLabel,
    Note,
    P,
    Row,
    SecondMetric,
)
from metaeval.analyses.view import View
from metaeval.arrays import Floats
from metaeval.findings import Finding, notice, warning
from metaeval.prose import counted, decimal, listed
from metaeval.render.cells import count_text, fixed, interval, number, p_text, table_of
from metaeval.render.document import Block, Figure
from metaeval.render.figures import plots
from metaeval.stats.intervals import error_correlations, mean_interval, p_from_interval
from metaeval.stats.sample import snap_ties
from metaeval.stats.significance import adjust_p
from metaeval.stats.weights import Factor, Population

# Only the correlations between columns come from the joint draws, and this many pin them down.
_JOINT_DRAWS = 512


class SuiteMean(Row, table="overall"):
    """a metric over a whole suite"""

    metric: MetricLabel
    mean: Annotated[float, "its mean agreement over `suite`; empty if it has a gap there"] = nan
    low: Low = nan
    high: High = nan
    mean_rank: Annotated[float, "its mean place among the metrics that have no gap"] = nan
    rank: Rank = nan
    studies: Annotated[int, "the studies in which it has an estimate"]
    best: Best = False
    versus: Versus = ""
    difference: Difference = nan
    p_adjusted: AdjustedP = nan
    significant: Significant = False
    note: Note = None


class MeanDifference(Row, table="overall_comparisons"):
    """a pair of metrics over a whole suite"""

    metric_a: FirstMetric
    metric_b: SecondMetric
    difference: Annotated[float, "the first one's mean agreement minus the second's"]
    low: Low
    high: High
    p: P
    p_adjusted: AdjustedP = nan
    n: Annotated[int, "the dimensions, over all studies, on which both have an estimate"]


class Overall:
    """complete: the metrics that have an estimate in every column. Only they get a mean.

    Columns that share items, such as the dimensions of one set, err together. So they are resampled
    once more, all with one draw of the items that any of them has.
    """

    def __init__(
        self, columns: Sequence[Headline], options: AgreementOptions, focus: str | None = None
    ) -> None:
        self.columns, self.options, self.focus = columns, options, focus
        self.estimates = pd.DataFrame(
            [{m: entry.estimate for m, entry in each.board.entries.items()} for each in columns],
            dtype=float,
        )
        self.metrics: list[str] = self.estimates.columns.tolist()
        self.complete: list[str] = self.estimates.dropna(axis=1).columns.tolist()
        self._related = np.array([[a.shares_units(b) for b in columns] for a in columns], float)
        self._draws = list(self._joint_draws())
        self.pairs = {(row.metric_a, row.metric_b): row for row in self._adjusted(self._pairs())}
        entries = {metric: self._entry(metric) for metric in self.complete}
        tests = {
            pair: Comparison(row.difference, row.low, row.high, nan, row.p_adjusted)
            for pair, row in self.pairs.items()
            if set(pair) <= entries.keys()
        }
        baselines = {metric for each in columns for metric in each.board.baselines}
        self.board = replace(
            columns[0].board, entries=entries, comparisons=tests, baselines=baselines
        )

    def _joint_draws(self) -> Iterator[dict[str, Floats]]:
        places: dict[Factor, dict[object, int]] = {}
        for each in self.columns:
            for factor, names in each.units.items():
                known = places.setdefault(factor, {})
                for name in names:
                    known.setdefault(name, len(known))
        count = _JOINT_DRAWS if self.options.draws else 0
        for each, related in zip(self.columns, self._related, strict=True):
            draws = dict.fromkeys(each.board.entries, np.zeros(count))
            for estimation, units in each.parts if related.sum() > 1 and count else ():
                among = {
                    factor: Population(
                        len(places[factor]), np.array([places[factor][n] for n in own])
                    )
                    for factor, own in units.items()
                }
                plan = replace(estimation.plan, draws=count, seed=self.options.seed, among=among)
                found = replace(estimation, plan=plan).run(each.threshold)
                draws |= zip(estimation.metrics, found[each.board.coefficient].draws, strict=True)
            yield draws

    def _mean(
        self, figures: Mapping[int, tuple[Entry | Comparison, Floats]]
    ) -> tuple[float, float, float]:
        """figures: by column, an estimate or a difference with its interval, and its draws."""
        ends = np.array([(each[0], each.low, each.high) for each, _ in figures.values()], float)
        draws, at = np.array([draws for _, draws in figures.values()]), list(figures)
        correlations = error_correlations(draws, self._related[np.ix_(at, at)])
        return mean_interval(ends[:, 0], ends[:, 1], ends[:, 2], correlations)

    def _entry(self, metric: str) -> Entry:
        mean, low, high = self._mean(
            {
                at: (each.board.entries[metric], self._draws[at][metric])
                for at, each in enumerate(self.columns)
            }
        )
        return Entry(mean, len(self.columns), low, high)

    def _pairs(self) -> list[MeanDifference]:
        """Each pair is compared on the columns that both have. The focus comes first in its own."""
        rows = []
        for a, b in combinations(sorted(self.metrics, key=lambda metric: metric != self.focus), 2):
            compared = ((at, each.board.compare(a, b)) for at, each in enumerate(self.columns))
            shared = {
                at: (comparison, self._draws[at][a] - self._draws[at][b])
                for at, comparison in compared
                if not isnan(comparison.difference)
            }
            if shared:
                mean, low, high = self._mean(shared)
                p = p_from_interval(mean, low, high, self.options.confidence)
                row = MeanDifference(
                    metric_a=a, metric_b=b, difference=mean, low=low, high=high, p=p, n=len(shared)
                )
                rows.append(row)
        return rows

    def _adjusted(self, rows: Sequence[MeanDifference]) -> list[MeanDifference]:
        """The pairs with the focus are corrected for their own number alone."""
        p_values = np.array([row.p for row in rows])
        in_focus = np.array([row.metric_a == self.focus for row in rows], dtype=bool)
        adjusted = adjust_p(p_values, self.options.correction)
        adjusted[in_focus] = adjust_p(p_values[in_focus], self.options.correction)
        return [replace(row, p_adjusted=p) for row, p in zip(rows, adjusted.tolist(), strict=True)]

    def rows(self) -> Iterator[SuiteMean | MeanDifference]:
        places = self.estimates[self.complete].apply(
            lambda row: pd.Series(snap_ties(row.to_numpy()), row.index).rank(ascending=False),
            axis=1,
        )
        has_estimate = self.estimates.notna()
        # A plain list would name columns, where studies and metrics have the same names.
        studies = has_estimate.groupby(pd.Series([c.study for c in self.columns])).any().sum()
        for metric in self.board.order:
            entry = self.board.entries[metric]
            yield SuiteMean(
                metric=metric,
                mean=entry.estimate,
                low=entry.low,
                high=entry.high,
                mean_rank=places[metric].mean(),
                studies=studies[metric],
                **standing(self.board, metric, self.focus),
            )
        present, columns = has_estimate.sum(), counted(len(self.columns), "column")
        for metric in sorted(self.metrics, key=lambda metric: -present[metric]):
            if metric not in self.complete:
                text = f"No mean is given: it has an estimate in {present[metric]} of {columns}."
                yield SuiteMean(
                    metric=metric, studies=studies[metric], note=notice("no_mean", text)
                )
        yield from (row for row in self.pairs.values() if self.focus in (None, row.metric_a))


def verdict(overall: Overall) -> Iterator[Finding]:
    board, leader, length = overall.board, overall.board.leader, overall.board.baseline
    if overall.focus and (in_focus := _in_focus(overall)):
        yield in_focus.in_verdict("focus", metric=overall.focus)
    yield _leader(overall)
    if not board.beats(leader, length) and not isnan(board.compare(leader, length).p_adjusted):
        yield warning(
            "overall_length",
            f"On average, {leader} is not significantly better than counting words, which reaches "
            f"{decimal(board.estimate(length))}.",
        ).in_verdict("baseline", metric=leader)
    statistics = {(each.board.level, each.board.coefficient) for each in overall.columns}
    if leader and len(statistics) > 1:
        yield warning(
            "unlike_statistics",
            f"The mean mixes {len(statistics)} different coefficients or levels, because each "
            "study keeps its own. Use it to order the metrics, and not as a correlation. For one "
            "measure throughout, give both, as in --level pooled --coefficient kendall.",
        ).in_verdict("caveat")
    yield notice(
        "open_a_study",
        "A mean hides where a metric fails. Before you choose, open the report of the study that "
        "is nearest to your task.",
    ).in_verdict("next")


def _in_focus(overall: Overall) -> Finding | None:
    own = [row for row in overall.pairs.values() if row.metric_a == overall.focus]
    clear = [row for row in own if row.p_adjusted <= overall.board.alpha]
    clauses = []
    if worse := [row.metric_b for row in clear if row.difference > 0]:
        clauses.append(f"is significantly better than {listed(worse, 8)}")
    if better := [row.metric_b for row in clear if row.difference < 0]:
        clauses.append(f"is significantly worse than {listed(better, 8)}")
    if tied := [row.metric_b for row in own if row.p_adjusted > overall.board.alpha]:
        clauses.append(f"cannot be told apart from {listed(tied, 8, 'or')}")
    text = f"On average, {overall.focus} {'; it '.join(clauses)}."
    if any(row.n < len(overall.columns) for row in own):
        text += " Each pair is compared on the studies in which both ran."
    return notice("focus_overall", text) if clauses else None


def _leader(overall: Overall) -> Finding:
    board, leader, others = overall.board, overall.board.leader, overall.board.contenders[1:]
    is_partial = len(overall.complete) < len(overall.metrics)
    if not leader or (is_partial and not others):
        return notice(
            "no_overall_standing",
            f"Baselines aside, {f'only {leader}' if leader else 'no metric'} has an estimate in "
            "every study, so there is no overall ranking.",
        ).in_verdict("overall")
    mean = decimal(board.estimate(leader))
    if not others:
        text = f"The mean agreement of {leader} is {mean}."
        return notice("only_mean", text).in_verdict("overall", metric=leader)
    if any(isnan(board.compare(leader, metric).p_adjusted) for metric in others):
        test = "Its lead could not be tested."
    elif tied := [metric for metric in others if not board.beats(leader, metric)]:
        test = f"The data cannot tell its mean from that of {listed(tied, word='or')}."
    else:
        test = f"Its mean is significantly above that of {listed(others)}."
    among = "Of the metrics that ran everywhere, " if is_partial else ""
    return notice(
        "overall_leader",
        f"{among}{leader} has the highest mean agreement, {mean}. {test} "
        f"{_by_column(leader, overall.columns)}",
    ).in_verdict("overall", metric=leader)


def _by_column(leader: str, columns: Sequence[Headline]) -> str:
    """How the metric with the highest mean does in the single columns."""
    boards = [each.board for each in columns]
    leads = Counter(board.leader for board in boards)
    led = leads.pop(leader, 0)
    others = listed([metric for metric, _ in leads.most_common()], word="or")
    of_all = f"of the {counted(len(columns), 'column')} that the mean covers"
    if not leads:
        text = "It also leads in every column that the mean covers."
    elif led:
        text = f"It leads in {led} {of_all}, and {others} does in the rest."
    else:
        text = f"Yet in each {of_all}, the leader is another metric: {others}."
    if behind := sum(b.estimate(b.baseline) > b.estimate(leader) for b in boards if b.baseline):
        text += f" Counting words does better than {leader} in {counted(behind, 'column')}."
    return text


def section(suite: ResultSet) -> list[Block]:
    view = View(suite)
    means = table_of(
        "These studies are taken as given: the intervals allow for new items, not new tasks.",
        view.table(SuiteMean),
        {
            "Group": number("rank", count_text),
            "Metric": "metric",
            "Mean": number("mean", strong=lambda row: row["best"]),
            f"{view.confidence} interval": interval(),
            "Mean rank": number("mean_rank", partial(fixed, digits=1)),
            "Studies": number("studies", count_text),
        },
    )
    pairs = table_of(
        "The first metric's mean minus the second's, over the columns that both have.",
        view.table(MeanDifference),
        {
            "First": "metric_a",
            "Second": "metric_b",
            "Difference": number("difference"),
            f"{view.confidence} interval": interval(),
            "Adjusted p": number("p_adjusted", p_text),
            "Columns": number("n", count_text),
        },
    )
    ranked = view.table(SuiteMean).dropna(subset="mean")
    if ranked.empty:
        return [*means, *pairs]
    roles = np.where(ranked["rank"] == 1, plots.LEADING, plots.BEHIND)
    is_baseline = ranked["metric"].isin(baselines_of(suite.record.signatures))
    shown = ranked.assign(
        estimate=ranked["mean"], role=np.where(is_baseline, plots.BASELINE, roles)
    )
    chance = float(np.mean([each.chance for each in column_views(suite)]))
    figure = Figure(
        "overall",
        f"Each metric's mean agreement, with its {view.confidence} interval.",
        "Interval plot of each metric's mean agreement over the studies.",
        partial(plots.intervals, shown, "mean agreement", chance),
    )
    return [figure, *means, *pairs]
