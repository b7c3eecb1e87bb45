"""A suite's columns: every dimension of every study, at its headline level and coefficient."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan, nan
from typing import Annotated, NamedTuple, Self, TypedDict

import numpy as np

from metaeval.analyses.agreement.estimation import Estimation, estimations_of
from metaeval.analyses.agreement.leaderboard import Correlation, Leaderboard
from metaeval.analyses.agreement.measure import measure_agreement
from metaeval.analyses.alignment import label_codes
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.missing import Part
from metaeval.analyses.record import ResultSet
from metaeval.analyses.strength import better_length
from metaeval.analyses.tables import (
    SAFE,
    AdjustedP,
    CoefficientName,
    Dimension,
    Estimate,
    High,
    LevelName,
    Low,
    MetricLabel,
    Names,
    Note,
    Row,
    Size,
)
from metaeval.analyses.view import View, dimension_views
from metaeval.data.dataset import Dataset
from metaeval.stats.weights import Design, Factor

StudyName = Annotated[str, "the study's name", Names("study")]
Rank = Annotated[float, "the metric's group; 1 leads"]
Best = Annotated[bool, "whether it leads; the length baseline never does"]
Versus = Annotated[str, "the metric that it is tested against: the focus, or else the best", SAFE]
Difference = Annotated[float, "its agreement minus that metric's"]
Significant = Annotated[bool, "whether that difference is significant after correction"]


class SuiteCell(Row, table="suite"):
    """a metric at the headline level and coefficient of one dimension of one study"""

    study: StudyName
    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric: MetricLabel
    estimate: Estimate
    low: Low
    high: High
    n: Size
    rank: Rank
    best: Best
    versus: Versus
    difference: Difference
    p_adjusted: AdjustedP
    significant: Significant
    note: Note = None
    weight: Annotated[float, "the column's share of the mean, in which studies weigh the same"] = (
        nan
    )
    prefers_shorter: Annotated[bool, "the length baseline is read as: the shorter is better"] = (
        False
    )


class Standing(TypedDict):
    """The columns that say where a metric stands, in one column of the suite or over all."""

    rank: float
    best: bool
    versus: str
    difference: float
    p_adjusted: float
    significant: bool


def standing(board: Leaderboard, metric: str, focus: str | None) -> Standing:
    versus = focus or board.leader
    comparison = board.compare(metric, versus)
    return Standing(
        rank=board.groups.get(metric, nan),
        best=metric == board.leader,
        versus="" if isnan(comparison.difference) else versus,
        difference=comparison.difference,
        p_adjusted=comparison.p_adjusted,
        significant=board.beats(metric, versus) or board.beats(versus, metric),
    )


class Drawn(NamedTuple):
    """units: the names of the documents, items, systems or rows drawn, in order of code."""

    estimation: Estimation
    units: Mapping[Factor, Sequence[object]]

    @classmethod
    def of(cls, dataset: Dataset, estimation: Estimation) -> Self:
        sample, units = estimation.sample, dict[Factor, Sequence[object]]()
        for factor in Design(sample, estimation.plan.resample_at(estimation.level)).sizes:
            if factor == "rows":
                units[factor] = range(len(sample))
                continue
            role: str = dataset.unit
            codes = sample.clusters
            if factor == "systems" and sample.systems is not None:
                role, codes = "system", sample.systems
            names: Sequence[object] = label_codes(dataset, role, estimation.candidates)[1]
            if role == "item" and dataset.reading.layout.items_from == "inputs":
                names = _by_inputs(dataset, names)
            units[factor] = [names[code] for code in np.unique(codes)]
        return cls(estimation, units)


@dataclass(frozen=True, eq=False)
class Headline:
    """A column, with the rows behind it, so that it can be resampled together with others.

    board: with length read whichever way round does better.
    threshold: that of `tau_like`.
    """

    study: str
    dimension: str
    board: Leaderboard
    parts: Sequence[Drawn]
    threshold: float | None = None
    prefers_shorter: bool = False

    @classmethod
    def of(cls, evidence: Evidence, focus: str = "") -> Self:
        dataset, options, board = evidence.dataset, evidence.options, evidence.boards.headline
        assert board is not None
        cells = [(board.level, board.coefficient)]
        if prefers_shorter := bool(board.baseline) and better_length(board) == "shorter":
            evidence, board = _preferring_shorter(evidence, board, focus)
        parts = [
            Drawn.of(dataset, estimation)
            for part in evidence.parts
            for estimation in estimations_of(dataset, part.scores, part.aligned, cells, options)
            if not estimation.refusal
        ]
        return cls(
            dataset.name, evidence.dimension, board, parts, options.tau_threshold, prefers_shorter
        )

    @cached_property
    def units(self) -> dict[Factor, dict[object, None]]:
        units: dict[Factor, dict[object, None]] = {}
        for part in self.parts:
            for factor, names in part.units.items():
                units.setdefault(factor, {}).update(dict.fromkeys(names))
        return units

    def shares_units(self, other: "Headline") -> bool:
        return any(
            not set(names).isdisjoint(other.units.get(factor, ()))
            for factor, names in self.units.items()
        )

    def cells(self, focus: str | None, weight: float) -> Iterator[SuiteCell]:
        for metric, entry in self.board.entries.items():
            yield SuiteCell(
                study=self.study,
                dimension=self.dimension,
                level=self.board.level,
                coefficient=self.board.coefficient,
                metric=metric,
                estimate=entry.estimate,
                low=entry.low,
                high=entry.high,
                n=entry.n,
                weight=weight,
                prefers_shorter=self.prefers_shorter and metric == self.board.baseline,
                **standing(self.board, metric, focus),
            )


def _preferring_shorter(
    evidence: Evidence, board: Leaderboard, focus: str
) -> tuple[Evidence, Leaderboard]:
    """The headline again with length turned round, since a paired test cannot be mirrored."""
    dataset, options, length = evidence.dataset, evidence.options, board.baseline
    scores = dict(evidence.by_label)
    scores[length] = replace(scores[length], higher_is_better=not scores[length].higher_is_better)
    parts = [
        Part.of(dataset, [scores[s.label] for s in part.scores], evidence.dimension, options)
        for part in evidence.parts
    ]
    cells = [(board.level, board.coefficient)]
    found = measure_agreement(dataset, [*scores.values()], parts, cells, options, focus=focus)
    evidence = replace(evidence, scores=[*scores.values()], parts=parts, agreement=found)
    again = evidence.boards.at(*cells[0])
    # Other pairs keep the tests that the study's own report shows.
    pairs = {pair: own for pair, own in again.comparisons.items() if length in pair}
    entries = board.entries | {length: again.entries[length]}
    return evidence, replace(board, entries=entries, comparisons=board.comparisons | pairs)


def _by_inputs(dataset: Dataset, items: Sequence[object]) -> list[object]:
    """Items without ids are numbered anew in each study, so they are known by their texts."""
    rows, roles = dataset.candidates, filter(dataset.has, ("source", "image", "references"))
    texts = dict(zip(rows["item"], zip(*(rows[role] for role in roles), strict=True), strict=True))
    return [texts[item] for item in items]


@dataclass(frozen=True, eq=False)
class ColumnView:
    """A column as the report reads it, with its cells by metric."""

    study: str
    view: View
    cells: dict[str, SuiteCell]

    @property
    def heading(self) -> str:
        """The dimension is named only where the study has several."""
        return f"{self.study}: {self.view.dimension}" if self.view.position else self.study

    @property
    def weight(self) -> float:
        """Results that were saved without weights had their columns weigh the same."""
        return float(np.nan_to_num(next(iter(self.cells.values())).weight, nan=1))

    @property
    def resampled(self) -> str:
        """What the bootstrap drew, or "" where there is no interval."""
        rows = self.view.at_headline(Correlation).dropna(subset="low")
        drawn = next(iter(rows["resample"]), "").replace("both", "items and systems")
        has_documents = self.view.findings.record.dimensions[self.view.dimension].documents
        return str(drawn.replace("items", "documents") if has_documents else drawn)

    @property
    def chance(self) -> float:
        board = self.view.leaderboard
        return board.chance(next(iter(board.order or board.entries)))


def column_views(suite: ResultSet) -> list[ColumnView]:
    cells: dict[tuple[str, str], dict[str, SuiteCell]] = {}
    for row in View(suite).rows(SuiteCell):
        cells.setdefault((row.study, row.dimension), {})[row.metric] = row
    return [
        ColumnView(name, view, cells[name, view.dimension])
        for name, study in suite.studies.items()
        for view in dimension_views(study)
    ]
