"""A suite's table, and each metric's mean over all of it.

Every dimension of every study is one column of the table, and the columns weigh the same.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import isnan
from typing import Self

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.estimation import Estimation, estimations_of
from metaeval.analyses.agreement.leaderboard import Comparison, Entry, Leaderboard
from metaeval.analyses.alignment import Aligned, label_codes
from metaeval.analyses.legacy import Row, Statement, Tables
from metaeval.analyses.options import AgreementOptions
from metaeval.arrays import Floats
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.stats.means import error_correlations, mean_interval, p_from_interval
from metaeval.stats.ranking import adjust_p
from metaeval.stats.ties import snap_ties
from metaeval.stats.weights import Design, Factor, Population
from metaeval.wording import suites as say

# Only the correlations between columns come from the joint draws, and this many pin them down.
_JOINT_DRAWS = 512


@dataclass(frozen=True, eq=False)
class Headline:
    """One dimension of one study, at its headline level and coefficient.

    units: the names of the items, systems or rows that its bootstrap draws, in order of code.
    threshold: that of `tau_like`.
    """

    study: str
    board: Leaderboard
    estimation: Estimation
    units: Mapping[Factor, Sequence[object]]
    threshold: float | None = None

    @classmethod
    def of(
        cls,
        board: Leaderboard,
        dataset: Dataset,
        scores: Sequence[Scores],
        aligned: Aligned,
        options: AgreementOptions,
    ) -> Self:
        cell = board.level, board.coefficient
        (estimation,) = estimations_of(dataset, scores, aligned, [cell], options)
        sample, units = estimation.sample, dict[Factor, Sequence[object]]()
        for factor in Design(sample, estimation.plan.resample_at(board.level)).sizes:
            if factor == "rows":
                units[factor] = range(len(sample))
                continue
            names: Sequence[object] = label_codes(
                dataset, factor.removesuffix("s"), estimation.candidates
            )[1]
            if factor == "items" and dataset.reading.layout.items_from == "inputs":
                names = _by_inputs(dataset, names)
            units[factor] = [names[code] for code in np.unique(getattr(sample, factor))]
        return cls(dataset.name, board, estimation, units, options.tau_threshold)

    def shares_units(self, other: "Headline") -> bool:
        return any(
            not set(names).isdisjoint(other.units.get(factor, ()))
            for factor, names in self.units.items()
        )


def _by_inputs(dataset: Dataset, items: Sequence[object]) -> list[object]:
    """Items without ids are numbered anew in each study, so they are known by their texts."""
    rows, roles = dataset.candidates, filter(dataset.has, ("source", "image", "references"))
    texts = dict(zip(rows["item"], zip(*(rows[role] for role in roles), strict=True), strict=True))
    return [texts[item] for item in items]


class Overall:
    """Each metric's mean over the columns, and the tests between those means.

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
        self.pairs = self._pairs()
        entries = {metric: self._entry(metric) for metric in self.complete}
        baselines = {metric for each in columns for metric in each.board.baselines}
        self.board = replace(columns[0].board, entries=entries, comparisons={}, baselines=baselines)
        tests = {
            pair: Comparison(row["difference"], row["low"], row["high"], np.nan, row["p_adjusted"])
            for pair, row in self.pairs.items()
            if set(pair) <= entries.keys()
        }
        self.board = replace(self.board, comparisons=tests)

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
            if related.sum() < 2 or not count or each.estimation.refusal:
                yield draws
                continue
            among = {
                factor: Population(len(places[factor]), np.array([places[factor][n] for n in own]))
                for factor, own in each.units.items()
            }
            plan = replace(each.estimation.plan, draws=count, seed=self.options.seed, among=among)
            found = replace(each.estimation, plan=plan).run(each.threshold, lambda draws: None)
            drawn = found[each.board.coefficient].draws
            yield draws | dict(zip(each.estimation.metrics, drawn, strict=True))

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

    def _pairs(self) -> dict[tuple[str, str], dict[str, float]]:
        """Each pair is compared on the columns that both have. The focus comes first in its own."""
        focus, pairs = self.focus, {}
        for a, b in combinations(sorted(self.metrics, key=lambda metric: metric != focus), 2):
            compared = ((at, each.board.compare(a, b)) for at, each in enumerate(self.columns))
            shared = {
                at: (comparison, self._draws[at][a] - self._draws[at][b])
                for at, comparison in compared
                if not isnan(comparison.difference)
            }
            if shared:
                mean, low, high = self._mean(shared)
                p = p_from_interval(mean, low, high, self.options.confidence)
                pairs[a, b] = {
                    "difference": mean,
                    "low": low,
                    "high": high,
                    "p": p,
                    "n": len(shared),
                }
        p_values = np.array([row["p"] for row in pairs.values()])
        in_focus = np.array([focus in pair for pair in pairs], dtype=bool)
        adjusted = adjust_p(p_values, self.options.correction)
        adjusted[in_focus] = adjust_p(p_values[in_focus], self.options.correction)
        for row, value in zip(pairs.values(), adjusted.tolist(), strict=True):
            row["p_adjusted"] = value
        return pairs

    def rows(self) -> Iterator[Row]:
        places = self.estimates[self.complete].apply(
            lambda row: pd.Series(snap_ties(row.to_numpy()), row.index).rank(ascending=False),
            axis=1,
        )
        has_estimate = self.estimates.notna()
        # A plain list would name columns, where studies and metrics have the same names.
        studies = has_estimate.groupby(pd.Series([c.study for c in self.columns])).any().sum()
        for metric in self.board.order:
            entry = self.board.entries[metric]
            figures = {"mean": entry.estimate, "low": entry.low, "high": entry.high}
            figures |= {"mean_rank": places[metric].mean(), "studies": studies[metric]}
            yield {"metric": metric, **figures, **_place(self.board, metric, self.focus)}
        present = has_estimate.sum()
        for metric in sorted(self.metrics, key=lambda metric: -present[metric]):
            if metric not in self.complete:
                note = say.no_mean(int(present[metric]), len(self.columns))
                yield {"metric": metric, "studies": studies[metric], "note": note}

    def statements(self) -> Iterator[Statement]:
        board, focus, total = self.board, self.focus, len(self.columns)
        statistics = list(dict.fromkeys((c.board.level, c.board.coefficient) for c in self.columns))
        if focus and focus in self.metrics:
            own = {b: row for (a, b), row in self.pairs.items() if a == focus}
            clear = {
                m: row["difference"] for m, row in own.items() if row["p_adjusted"] <= board.alpha
            }
            above, below = ([m for m in clear if clear[m] * sign > 0] for sign in (1, -1))
            tied = [m for m, row in own.items() if row["p_adjusted"] > board.alpha]
            partly = any(row["n"] < total for row in own.values())
            if clear or tied:
                yield Statement(
                    "focus", say.focus_overall(focus, above, below, tied, partly), focus
                )
        absent = [m for m in self.metrics if m not in self.complete]
        leader, others = board.leader, board.contenders[1:]
        if not leader or (absent and not others):
            yield Statement("overall", say.no_overall_standing(leader))
        elif not others:
            yield Statement("overall", say.only_mean(leader, board.estimate(leader)), leader)
        else:
            is_tested = not any(isnan(board.compare(leader, m).p_adjusted) for m in others)
            tied = [m for m in others if not board.beats(leader, m)]
            beaten = [m for m in others if m not in tied]
            leaders = Counter(each.board.leader for each in self.columns)
            led = leaders.pop(leader, 0)
            behind = sum(
                c.board.estimate(c.board.baseline) > c.board.estimate(leader)
                for c in self.columns
                if c.board.baseline
            )
            counts = led, behind, total, [metric for metric, _ in leaders.most_common()]
            mean = board.estimate(leader)
            note = say.overall_leader(leader, mean, *counts, tied, beaten, is_tested, absent)
            yield Statement("overall", note, leader)
        length = board.baseline
        if not board.beats(leader, length) and not isnan(board.compare(leader, length).p_adjusted):
            yield Statement("baseline", say.overall_length(leader, board.estimate(length)), leader)
        if leader and len(statistics) > 1:
            yield Statement("caveat", say.unlike_statistics(len(statistics)))
        yield Statement("next", say.open_a_study())


def measure_suite(
    columns: Sequence[Headline], options: AgreementOptions, focus: str | None
) -> Tables:
    """A column in which no metric has an estimate is shown, and is left out of the means."""
    cells = [row for each in columns for row in _cells(each, focus)]
    measured = [each for each in columns if each.board.order]
    if not measured:
        return Tables.of({"suite": cells, "overall": [], "overall_comparisons": [], "verdict": []})
    overall = Overall(measured, options, focus)
    pairs = [
        {"metric_a": a, "metric_b": b, **row}
        for (a, b), row in overall.pairs.items()
        if focus in (None, a)
    ]
    verdict = [statement.row() for statement in overall.statements()]
    rows = {"suite": cells, "overall": overall.rows(), "overall_comparisons": pairs}
    empty = [each for each in columns if each not in measured]
    notes = [say.nothing_measured(each.study, each.estimation.dimension) for each in empty]
    return Tables.of({**rows, "verdict": verdict}, notes)


def _cells(column: Headline, focus: str | None) -> Iterator[Row]:
    board = column.board
    for metric, entry in board.entries.items():
        yield {
            "study": column.study,
            "dimension": column.estimation.dimension,
            "level": board.level,
            "coefficient": board.coefficient,
            "metric": metric,
            "estimate": entry.estimate,
            "low": entry.low,
            "high": entry.high,
            "n": entry.n,
            **_place(board, metric, focus),
        }


def _place(board: Leaderboard, metric: str, focus: str | None) -> Row:
    versus = focus or board.leader
    comparison = board.compare(metric, versus)
    return {
        "rank": board.groups.get(metric, np.nan),
        "best": metric == board.leader,
        "versus": "" if isnan(comparison.difference) else versus,
        "difference": comparison.difference,
        "p_adjusted": comparison.p_adjusted,
        "significant": board.beats(metric, versus) or board.beats(versus, metric),
    }
