"""Can a judge replace a rater? By the alternative annotator test, a constant, and its kappa."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan, nan
from typing import Annotated, Literal, Protocol, TypeVar

import numpy as np

from metaeval.analyses.judges.panel import BesideColumn, Judge, Panel, RoleColumn
from metaeval.analyses.tables import SAFE, Dimension, High, Low, MetricLabel, Names, Note, Row
from metaeval.analyses.view import View
from metaeval.arrays import Bools, Floats
from metaeval.data.groups import occurrence
from metaeval.findings import Finding, mark, method, notice
from metaeval.prose import counted
from metaeval.render import cells
from metaeval.render.cells import Source, fixed, number, table_of
from metaeval.render.document import Block, Cell, Paragraph
from metaeval.stats.alt_test import FEWEST_ROWS, AltTest
from metaeval.stats.intervals import interval
from metaeval.stats.label_agreement import kappa_gap
from metaeval.stats.weights import generator

_PASSING_RATE = 0.5
_CONSTANTS_TRIED = 21
_LEAST_DRAWS = 400  # The answer needs an interval, whatever --draws says.


class Replacement(Row, table="replacement"):
    """the alternative annotator test of a judge or of the commonest label"""

    dimension: Dimension
    metric: MetricLabel
    winning_rate: Annotated[
        float, "the share of raters that it is shown to match, within the margin"
    ] = nan
    advantage: Annotated[
        float, "how often it does at least as well as a rater, averaged over raters"
    ] = nan
    margin: Annotated[float, "the test's epsilon"]
    raters: Annotated[int, "the raters with enough labels to be tested"]
    passed: Annotated[bool, "the winning rate is at least a half; a constant can pass too"] = False
    role: RoleColumn
    constant: Annotated[
        str, "the constant answer; for a judge, the one that does best", Names("label")
    ] = ""
    lead: Annotated[float, "its advantage less that constant's"] = nan
    low: Low = nan
    high: High = nan
    beats_constant: Annotated[bool, "the lead's interval is above 0"] = False
    kappa: Annotated[float, "its kappa with single raters; quadratic on a scale"] = nan
    rater_kappa: Annotated[float, "the raters' kappa with each other"] = nan
    kappa_gap: Annotated[float, "its kappa less theirs"] = nan
    kappa_gap_low: Annotated[float, "the lower end of that gap's interval"] = nan
    kappa_gap_high: Annotated[float, "the upper end of that gap's interval"] = nan
    can_replace: Annotated[bool, "`replaces_rater` is `yes`"] = False
    replaces_rater: Annotated[
        Literal["yes", "no", "not shown", "cannot be tested", ""],
        "for a judge: `yes`, `no`, `not shown` or `cannot be tested`",
        SAFE,
    ] = ""
    note: Note = None
    beside: BesideColumn = ""

    @property
    def matched(self) -> int:
        """How many raters it is shown to match."""
        return round(self.winning_rate * self.raters)

    @property
    def kappa_is_near(self) -> bool:
        """Whether it is shown to be within the margin of a rater's."""
        return self.kappa_gap_low > -self.margin


def untested(panel: Panel, judge: Judge, reason: Finding | None) -> Replacement:
    return Replacement(
        dimension=panel.dimension,
        metric=judge.label,
        role=judge.role,
        margin=panel.options.replacement_margin,
        raters=0,
        constant=panel.name(judge.values[0]) if judge.role == "constant" else "",
        replaces_rater="cannot be tested" if judge.role == "judge" else "",
        note=reason,
        beside=judge.beside,
    )


def alt_test(panel: Panel, judge: Judge) -> Replacement:
    text = (
        f"No rater has {FEWEST_ROWS} labels on outputs that the judge and another rater labelled."
    )
    row = untested(panel, judge, notice("no_rater_to_replace", text))
    if judge.role == "judge":
        row = with_kappas(row, panel, judge)
    test = _test_on(panel, judge.used)
    if not test.raters:
        return row
    losses = test.losses(judge.values[test.candidates])
    found = test.outcome(losses, row.margin)
    unvaried = method(
        "unvaried_raters",
        f"Against {counted(found.unvaried, 'rater')} every output gives the same result, so an "
        "exact bound replaces the t test.",
    )
    row = replace(
        row,
        raters=test.raters,
        winning_rate=found.winning_rate,
        advantage=found.advantage,
        passed=found.winning_rate >= _PASSING_RATE,
        note=unvaried if found.unvaried else None,
    )
    if judge.role != "judge":
        return row
    row = _against_constants(row, panel, test, losses)
    if row.passed and row.beats_constant and row.kappa_is_near:
        return replace(row, can_replace=True, replaces_rater="yes")
    is_behind = found.ahead > (1 - _PASSING_RATE) * test.raters
    falls_short = is_behind or row.high < 0 or row.kappa_gap_high < -row.margin
    return replace(row, replaces_rater="no" if falls_short else "not shown")


def with_kappas(row: Replacement, panel: Panel, judge: Judge) -> Replacement:
    """Where one label is rare, a judge that seldom gives it still ties a rater on most outputs."""
    rated = panel.is_first & judge.used[panel.units]
    rated &= np.bincount(panel.units, rated)[panel.units] > 1
    if not rated.any():
        return row
    units, places = np.unique(panel.units[rated], return_inverse=True)
    ratings, given, pseudo = panel.values[rated], judge.values[units], None
    if len(panel.steps):
        nearest = panel.codes(given)
        pseudo = panel.pseudo_rows(units, panel.labels[units] + 1, nearest.clip(min=0))
        # A grade between two steps stays there.
        exact = np.interp(given, panel.steps, np.arange(len(panel.steps)))
        ratings = panel.codes(ratings).astype(float)
        given = exact if panel.is_ordered else nearest.astype(float)
    summed = kappa_gap(places, ratings, given, panel.is_ordered, pseudo)
    found = panel.bootstrap(summed, units, _LEAST_DRAWS)
    low, high = found["gap"].interval("unbounded", panel.options.confidence)
    return replace(
        row,
        kappa=found["judge"].estimate,
        rater_kappa=found["raters"].estimate,
        kappa_gap=found["gap"].estimate,
        kappa_gap_low=low,
        kappa_gap_high=high,
    )


def _test_on(panel: Panel, used: Bools) -> AltTest:
    raters = panel.raters
    if raters is None:
        # A place in a list is no person, and the list may be sorted. So ratings are dealt out.
        by_value = np.lexsort((panel.values, panel.units))
        order = by_value[generator(panel.options.seed, "raters").permutation(len(by_value))]
        raters = np.empty(len(order), np.int64)
        raters[order] = occurrence(panel.units[order])
    rows = np.flatnonzero(panel.is_first & used[panel.units])
    units = panel.units[rows]
    items, sampling = panel.items[units], panel.sampling.take(units)
    return AltTest(units, raters[rows], panel.values[rows], items, sampling, panel.is_numeric)


def _against_constants(
    row: Replacement, panel: Panel, test: AltTest, losses: Floats
) -> Replacement:
    """With the lead over the constant that does best, which need not be the commonest label."""
    labels = panel.steps
    if not len(labels):
        labels = np.quantile(panel.values, np.linspace(0, 1, _CONSTANTS_TRIED), method="nearest")
    leads = [test.lead(losses, test.losses(np.full(len(losses), label))) for label in labels]
    best = int(np.argmin([lead.estimate for lead in leads]))
    low, high = interval(leads[best], "unbounded", panel.options.confidence)
    return replace(
        row,
        constant=panel.name(labels[best]),
        lead=leads[best].estimate,
        low=low,
        high=high,
        beats_constant=low > 0,
    )


def notes(panel: Panel) -> Iterator[Finding]:
    if panel.raters is None and panel.sizes.max() > 1:
        yield method(
            "ratings_dealt",
            f"The raters of {mark(panel.dimension, 'dimension')} have no ids, so each output's "
            "ratings were dealt at random to stand-in raters. The alternative annotator test then "
            "speaks of a typical rater.",
        )


class _OfAJudge(Protocol):
    @property
    def metric(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def beside(self) -> str: ...


_R = TypeVar("_R", bound=_OfAJudge)


def with_baselines_in_use(rows: Sequence[_R]) -> list[_R]:
    """Without those on all outputs, if every judge has baselines of its own."""
    if {row.metric for row in rows if row.role == "judge"} - {row.beside for row in rows}:
        return list(rows)
    return [row for row in rows if row.role == "judge" or row.beside]


def name_column(view: View) -> Source:
    """The first column of a table of judges, in which a baseline is called by what it does."""
    answers = {row.metric: row.constant for row in view.rows(Replacement)}

    def name(row: cells.Record) -> Cell:
        if row["role"] == "judge":
            return Cell(row["metric"])
        does = f"always {answers[row['metric']]}" if row["role"] == "constant" else "one rater"
        return Cell(f"{does}, where {row['beside']} answers" if row["beside"] else does)

    return name


def section(view: View) -> list[Block]:
    rows = view.rows(Replacement)
    if not any(row.raters for row in rows):
        return [Paragraph(note) for note in dict.fromkeys(row.note for row in rows) if note]

    def matched(row: cells.Record) -> Cell:
        rate, raters = row["winning_rate"], row["raters"]
        return Cell(f"{rate * raters:.0f} of {raters}" if raters else "", rate)

    def verdict(row: cells.Record) -> Cell:
        if row["role"] != "judge" or not row["raters"]:
            return Cell("")
        return Cell(row["replaces_rater"] or ("yes" if row["can_replace"] else "no"))

    def with_interval(estimate: str, low: str, high: str) -> Source:
        def cell(row: cells.Record) -> Cell:
            ends = f" [{fixed(row[low], 2)}, {fixed(row[high], 2)}]" if row[low] < row[high] else ""
            return Cell("" if isnan(row[estimate]) else fixed(row[estimate]) + ends, row[estimate])

        return cell

    caption = (
        f"The alternative annotator test (Calderon, Reichart and Dror, 2025), with a margin of "
        f"{rows[0].margin:g}. Each rater in turn is left out, and competes with the judge at "
        "matching the others. The advantage is how often the judge does at least as well. It "
        "passes if it is shown to match half the raters. It must also beat every constant answer, "
        "and its kappa with single raters must be shown to lie within the margin of theirs with "
        f"each other. Brackets hold {view.confidence} intervals."
    )
    columns: dict[str, Source] = {
        "Judge": name_column(view),
        "Raters matched": matched,
        "Advantage": number("advantage"),
        "Lead over the best constant": with_interval("lead", "low", "high"),
        "Kappa": number("kappa"),
        "Less the raters' kappa": with_interval("kappa_gap", "kappa_gap_low", "kappa_gap_high"),
        "Can replace a rater": verdict,
    }
    table = Replacement.frame(with_baselines_in_use(rows))
    table = table.sort_values(["role", "advantage"], ascending=False, kind="stable")
    return [*table_of(caption, table, columns, "replacement")]
