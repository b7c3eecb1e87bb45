"""The rows of agreement, and who leads.

The verdict, the terminal and every table and figure read the answer from here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan, nan
from typing import Annotated, NamedTuple, Self, TypeVar

import numpy as np

from metaeval.analyses.tables import (
    SAFE,
    AdjustedP,
    CoefficientName,
    Dimension,
    Estimate,
    FirstMetric,
    High,
    LevelName,
    Low,
    MetricLabel,
    Note,
    P,
    PoolName,
    Row,
    SecondMetric,
    Size,
    StandardError,
)
from metaeval.metrics.scores import Scores
from metaeval.scoring.options import BASELINE
from metaeval.stats.names import CORRELATIONS, Coefficient, Level, lowest_value
from metaeval.stats.significance import rank_groups

# A metric that is defined on a smaller share of the groups than this cannot lead.
_LEAST_COVERAGE = 0.75

AdjustedLow = Annotated[float, "the lower end, allowing for a choice among the metrics"]
AdjustedHigh = Annotated[float, "the upper end, allowing for a choice among the metrics"]


class Correlation(Row, table="correlations"):
    """a metric at one level and coefficient"""

    dimension: Dimension
    metric: MetricLabel
    level: LevelName
    coefficient: CoefficientName
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    n: Size
    pool: PoolName
    resample: Annotated[str, "what the bootstrap drew", SAFE]
    note: Note = None
    se: StandardError = nan
    rank: Annotated[float, "the metric's group; 1 leads"] = nan
    first_place: Annotated[float, "the share of draws in which the metric comes first"] = nan
    chance: Annotated[float, "what a random score would get, where that is not 0"] = nan
    same_systems_low: Annotated[
        float, "at system level, the lower end for these systems on new items"
    ] = nan
    same_systems_high: Annotated[float, "the upper end for these systems on new items"] = nan
    noise_ceiling: Annotated[
        float, "what the systems' true quality would get against their mean ratings"
    ] = nan
    adjusted_low: AdjustedLow = nan
    adjusted_high: AdjustedHigh = nan
    same_systems_adjusted_low: Annotated[float, "`same_systems_low`, adjusted likewise"] = nan
    same_systems_adjusted_high: Annotated[float, "`same_systems_high`, adjusted likewise"] = nan


class PairTest(Row, table="comparisons"):
    """a pair of metrics"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric_a: FirstMetric
    metric_b: SecondMetric
    difference: Annotated[float, "the first one's agreement minus the second's"] = nan
    low: Low = nan
    high: High = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    test: Annotated[str, "the test that gave p", SAFE]
    note: Note = None
    se: StandardError = nan
    n: Size
    same_systems_p: Annotated[
        float, "at system level, `p_adjusted` for these systems on new items"
    ] = nan
    same_systems_raw_p: Annotated[float, "`same_systems_p` before its correction"] = nan


class OtherPairTest(PairTest, table="other_comparisons"):
    """a pair of metrics of which neither is the focus, in a study that has one"""


class Entry(NamedTuple):
    """One metric's row of `correlations`."""

    estimate: float
    n: int
    low: float = nan
    high: float = nan
    chance: float = nan


class Comparison(NamedTuple):
    """One metric less another, as in `comparisons`."""

    difference: float = nan
    low: float = nan
    high: float = nan
    se: float = nan
    p_adjusted: float = nan


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """The metrics at one level, under one coefficient, on one dimension.

    baselines: the labels of the length baseline, which is ranked but never leads.
    on_votes: whether the ratings are votes between two outputs.
    """

    level: Level
    coefficient: Coefficient
    entries: dict[str, Entry]
    comparisons: dict[tuple[str, str], Comparison]
    baselines: Collection[str]
    alpha: float
    on_votes: bool = False

    @classmethod
    def of(
        cls,
        correlations: Sequence[Correlation],
        comparisons: Iterable[PairTest],
        baselines: Collection[str],
        alpha: float,
        on_votes: bool = False,
    ) -> Self:
        """From the rows that those two tables have for one level and coefficient."""
        entries = {r.metric: Entry(r.estimate, r.n, r.low, r.high, r.chance) for r in correlations}
        pairs = {
            (r.metric_a, r.metric_b): Comparison(r.difference, r.low, r.high, r.se, r.p_adjusted)
            for r in comparisons
        }
        level, coefficient = correlations[0].level, correlations[0].coefficient
        return cls(level, coefficient, entries, pairs, baselines, alpha, on_votes)

    @cached_property
    def order(self) -> list[str]:
        """The metrics that have an estimate, best first.

        Within items or systems, a metric is undefined on the groups where it is constant. One that
        leaves out many groups has not earned the lead, so it follows the others. One that leaves
        out a few follows any metric that beats it on the groups that they share.
        """
        defined = [metric for metric in self.entries if not isnan(self.estimate(metric))]
        defined.sort(key=self.estimate, reverse=True)
        order: list[str] = []
        for sparse in (False, True):
            left = [metric for metric in defined if (metric in self.sparse) == sparse]
            while left:
                order.append(
                    next((m for m in left if self._beaten_by[m].isdisjoint(left)), left[0])
                )
                left.remove(order[-1])
        return order

    @cached_property
    def groups(self) -> dict[str, int]:
        """Ranks from 1: a metric opens the next if one of the current rank beats it.

        Empty where no pair was tested.
        """
        if len(self.order) > 1 and all(isnan(c.p_adjusted) for c in self.comparisons.values()):
            return {}

        def is_ahead(first: str, second: str) -> bool:
            is_fuller = second in self.sparse and first not in self.sparse
            return is_fuller or first in self._beaten_by[second]

        return rank_groups(self.order, is_ahead)

    @cached_property
    def contenders(self) -> list[str]:
        """The order without the baseline."""
        return [metric for metric in self.order if metric not in self.baselines]

    @property
    def leader(self) -> str:
        """The best metric, or "" if none has an estimate. It need not be good enough to use."""
        return next(iter(self.contenders), "")

    @property
    def baseline(self) -> str:
        return next((metric for metric in self.order if metric in self.baselines), "")

    @cached_property
    def sparse(self) -> set[str]:
        """The metrics that are defined on far fewer groups than another."""
        sizes = {m: entry.n for m, entry in self.entries.items() if not isnan(entry.estimate)}
        most = max((n for metric, n in sizes.items() if metric not in self.baselines), default=0)
        return {metric for metric, n in sizes.items() if n < _LEAST_COVERAGE * most}

    @property
    def comparable(self) -> list[str]:
        """Those that could come first: not sparse, nor highest only by leaving out groups."""
        return [
            metric
            for metric in self.order
            if metric not in self.sparse and self.estimate(metric) <= self.estimate(self.order[0])
        ]

    @property
    def counts_votes(self) -> bool:
        """Whether an estimate is the share of votes whose winner a metric picks."""
        return self.on_votes and self.level != "system" and self.coefficient == "pairwise_accuracy"

    @property
    def symmetric(self) -> bool:
        """Whether flipping the sign of the scores mirrors an estimate about chance.

        Other coefficients also fall with ties, so a low estimate does not mean a reversed metric.
        """
        return self.counts_votes or self.coefficient in (*CORRELATIONS, "auc")

    def flipped(self, value: float) -> float:
        """What this estimate would be with the scores' sign flipped. NaN where that is unknown."""
        return 1 + lowest_value(self.coefficient) - value if self.symmetric else nan

    def estimate(self, metric: str) -> float:
        return float(self.entries[metric].estimate)

    def chance(self, metric: str) -> float:
        """What scores that know nothing would get."""
        stated = self.entries[metric].chance
        return (1 + lowest_value(self.coefficient)) / 2 if isnan(stated) else float(stated)

    def compare(self, first: str, second: str) -> Comparison:
        if (first, second) in self.comparisons:
            return self.comparisons[first, second]
        other = self.comparisons.get((second, first), Comparison())
        return other._replace(difference=-other.difference, low=-other.high, high=-other.low)

    def beats(self, first: str, second: str) -> bool:
        return first in self._beaten_by[second]

    @cached_property
    def _beaten_by(self) -> defaultdict[str, set[str]]:
        winners: defaultdict[str, set[str]] = defaultdict(set)
        for pair, comparison in self.comparisons.items():
            if comparison.p_adjusted <= self.alpha and abs(comparison.difference) > 0:
                winner, loser = pair if comparison.difference > 0 else pair[::-1]
                winners[loser].add(winner)
        return winners


class Leaderboards:
    """One dimension's leaderboards, by level and coefficient in the order of `correlations`.

    headline: the first in which a metric has an estimate.
    outputs, systems: the first such below the system level, and at it. One is the headline.
    """

    def __init__(
        self,
        correlations: Iterable[Correlation],
        comparisons: Iterable[PairTest],
        baselines: Collection[str],
        alpha: float,
        on_votes: bool = False,
    ) -> None:
        self._correlations, self._comparisons = by_cell(correlations), by_cell(comparisons)
        self._settings = baselines, alpha, on_votes
        self._made: dict[tuple[str, str], Leaderboard] = {}
        self.cells = list(self._correlations)
        self.headline = self._first(self.cells)
        self.outputs = self._first([cell for cell in self.cells if cell[0] != "system"])
        self.systems = self._first([cell for cell in self.cells if cell[0] == "system"])

    def at(self, level: str, coefficient: str) -> Leaderboard:
        if (level, coefficient) not in self._made:
            rows, pairs = (
                self._correlations[level, coefficient],
                self._comparisons[level, coefficient],
            )
            self._made[level, coefficient] = Leaderboard.of(rows, pairs, *self._settings)
        return self._made[level, coefficient]

    def rows_of(self, board: Leaderboard) -> dict[str, Correlation]:
        return {row.metric: row for row in self._correlations[board.level, board.coefficient]}

    def _first(self, cells: list[tuple[str, str]]) -> Leaderboard | None:
        boards = (self.at(*cell) for cell in cells)
        return next(
            (board for board in boards if board.order), self.at(*cells[0]) if cells else None
        )


def baselines_of(signatures: Mapping[str, str]) -> set[str]:
    """The labels under which the baseline was computed, given each label's signature."""
    return {label for label, spec in signatures.items() if spec.partition("(")[0] == BASELINE}


def baselines_among(scores: Iterable[Scores]) -> set[str]:
    return {each.label for each in scores if getattr(each.metric, "name", "") == BASELINE}


def contender_count(scores: Sequence[Scores]) -> int:
    """How many metrics the leader is chosen from."""
    scored = {s.label for s in scores if s.counts is not None or np.isfinite(s.values).any()}
    return max(len(scored - baselines_among(scores)), 1, *(s.chosen_from for s in scores))


_R = TypeVar("_R", Correlation, PairTest)


def by_cell(rows: Iterable[_R]) -> defaultdict[tuple[str, str], list[_R]]:
    """By level and coefficient."""
    cells: defaultdict[tuple[str, str], list[_R]] = defaultdict(list)
    for row in rows:
        cells[row.level, row.coefficient].append(row)
    return cells
