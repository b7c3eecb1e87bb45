"""Each metric's mean over a suite, in which studies weigh the same, and tests between the means."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd
from scipy import special

from metaeval.analyses.agreement.leaderboard import Comparison, Entry
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.suites.columns import (
    Best,
    Difference,
    Headline,
    Rank,
    Significant,
    Versus,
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
from metaeval.arrays import Floats
from metaeval.findings import notice
from metaeval.prose import counted
from metaeval.stats.intervals import error_correlations, mean_interval, p_from_interval
from metaeval.stats.sample import snap_ties
from metaeval.stats.significance import adjust_p
from metaeval.stats.weights import Factor, Population

# Only the correlations between columns come from the joint draws, and this many pin them down.
_JOINT_DRAWS = 512

Wins = Annotated[int | None, "the columns in which the difference is significantly above 0"]
Losses = Annotated[int | None, "the columns in which it is significantly below 0"]


class SuiteMean(Row, table="overall"):
    """a metric over a whole suite"""

    metric: MetricLabel
    mean: Annotated[float, "its mean agreement over the studies; empty if it has a gap"] = nan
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
    wins: Wins = None
    losses: Losses = None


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
    wins: Wins = None
    losses: Losses = None


def column_weights(studies: Sequence[str]) -> Floats:
    """Shares of a mean, given each column's study: equal by study, and then within a study."""
    sizes = Counter(studies)
    return np.array([1 / (len(sizes) * sizes[study]) for study in studies])


class Overall:
    """complete: the metrics that have an estimate in every column. Only they get a mean.

    Columns that share items, such as the dimensions of one set, err together. So they are resampled
    once more, all with one draw of the items, or documents, that any of them has.
    """

    def __init__(
        self, columns: Sequence[Headline], options: AgreementOptions, focus: str | None = None
    ) -> None:
        self.columns, self.options, self.focus = columns, options, focus
        self.estimates = pd.DataFrame(
            [{m: entry.estimate for m, entry in each.board.entries.items()} for each in columns],
            dtype=float,
        )
        self.weights = column_weights([each.study for each in columns])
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
        board = replace(columns[0].board, entries=entries, comparisons=tests, baselines=baselines)
        if board.leader:
            chosen = _as_chosen(entries[board.leader], len(board.contenders), board.alpha)
            board = replace(board, entries=entries | {board.leader: chosen})
        self.board = board

    def wins_and_losses(self, first: str, second: str) -> tuple[int, int] | tuple[None, None]:
        """In how many columns each significantly beats the other. None if none has a test."""
        boards = [each.board for each in self.columns]
        if all(isnan(board.compare(first, second).p_adjusted) for board in boards):
            return None, None
        wins = sum(board.beats(first, second) for board in boards)
        return wins, sum(board.beats(second, first) for board in boards)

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
        ends *= len(at) * column_weights([self.columns[i].study for i in at])[:, None]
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
                wins, losses = self.wins_and_losses(a, b)
                rows.append(replace(row, wins=wins, losses=losses))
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
        versus = self.focus or self.board.leader
        for metric in self.board.order:
            entry = self.board.entries[metric]
            wins, losses = self.wins_and_losses(metric, versus)
            yield SuiteMean(
                metric=metric,
                mean=entry.estimate,
                low=entry.low,
                high=entry.high,
                mean_rank=places[metric] @ self.weights,
                studies=studies[metric],
                wins=wins,
                losses=losses,
                **standing(self.board, metric, self.focus),
            )
        present, columns = has_estimate.sum(), counted(len(self.columns), "column")
        for metric in sorted(self.metrics, key=lambda metric: -present[metric]):
            if metric not in self.complete:
                text = f"No mean is given: it has an estimate in {present[metric]} of {columns}."
                wins, losses = self.wins_and_losses(metric, versus)
                row = SuiteMean(metric=metric, studies=studies[metric], wins=wins, losses=losses)
                yield replace(row, note=notice("no_mean", text))
        yield from (row for row in self.pairs.values() if self.focus in (None, row.metric_a))


def _as_chosen(entry: Entry, among: int, alpha: float) -> Entry:
    """The highest of several means is flattered, so its interval is at alpha / among."""
    stretch = float(special.ndtri(alpha / among / 2) / special.ndtri(alpha / 2))
    low, high = (
        entry.estimate + stretch * (end - entry.estimate) for end in (entry.low, entry.high)
    )
    return entry._replace(low=max(low, -1.0), high=min(high, 1.0))
