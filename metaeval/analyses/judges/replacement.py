"""Can a judge replace a rater? It must pass the alternative annotator test and beat a constant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import nan
from typing import Annotated, Protocol, TypeVar

import numpy as np

from metaeval.analyses.judges.panel import BesideColumn, Judge, Panel, RoleColumn
from metaeval.analyses.tables import Dimension, High, Low, MetricLabel, Names, Note, Row
from metaeval.analyses.view import View
from metaeval.arrays import Bools, Floats
from metaeval.data.groups import occurrence
from metaeval.findings import Finding, mark, method, notice, warning
from metaeval.prose import counted, listed
from metaeval.render import cells
from metaeval.render.cells import Source, number, table_of
from metaeval.render.document import Block, Cell, Paragraph
from metaeval.stats.alt_test import FEWEST_ROWS, AltTest
from metaeval.stats.intervals import interval
from metaeval.stats.weights import generator

_PASSING_RATE = 0.5
_CONSTANTS_TRIED = 21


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
    can_replace: Annotated[bool, "it passed, and beats the constant"] = False
    note: Note = None
    beside: BesideColumn = ""

    @property
    def matched(self) -> int:
        """How many raters it is shown to match."""
        return round(self.winning_rate * self.raters)


def alt_test(panel: Panel, judge: Judge) -> Replacement:
    test = _test_on(panel, judge.used)
    row = Replacement(
        dimension=panel.dimension,
        metric=judge.label,
        role=judge.role,
        margin=panel.options.replacement_margin,
        raters=test.raters,
        constant=panel.name(judge.values[0]) if judge.role == "constant" else "",
        beside=judge.beside,
    )
    if not test.raters:
        text = (
            f"No rater has {FEWEST_ROWS} labels on outputs that the judge and another rater "
            "labelled."
        )
        return replace(row, note=notice("no_rater_to_replace", text))
    losses = test.losses(judge.values[test.candidates])
    found = test.outcome(losses, row.margin)
    unvaried = method(
        "unvaried_raters",
        f"Against {counted(found.unvaried, 'rater')} every output gives the same result, so an "
        "exact bound replaces the t test.",
    )
    row = replace(
        row,
        winning_rate=found.winning_rate,
        advantage=found.advantage,
        passed=found.winning_rate >= _PASSING_RATE,
        note=unvaried if found.unvaried else None,
    )
    return _against_constants(row, panel, test, losses) if judge.role == "judge" else row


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
    is_numeric = panel.is_ordered and len(panel.steps) != 2
    return AltTest(units, raters[rows], panel.values[rows], panel.items[units], is_numeric)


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
        can_replace=row.passed and low > 0,
    )


def notes(panel: Panel) -> Iterator[Finding]:
    if panel.raters is None and panel.sizes.max() > 1:
        yield method(
            "ratings_dealt",
            f"The raters of {mark(panel.dimension, 'dimension')} have no ids, so each output's "
            "ratings were dealt at random to stand-in raters. The alternative annotator test then "
            "speaks of a typical rater.",
        )


def answer(judges: Sequence[Judge], rows: Sequence[Replacement]) -> Finding:
    tested = [row for row in rows if row.role == "judge" and row.raters]
    tested.sort(key=lambda row: -row.advantage)
    if not tested:
        return warning(
            "replacement_unknown",
            f"Whether {listed([judge.label for judge in judges], word='or')} can replace a rater "
            f"cannot be tested: that takes a rater with {FEWEST_ROWS} or more labels on outputs "
            "that someone else labelled too.",
        )
    if able := [row for row in tested if row.can_replace]:
        return _can_replace(able, judges)
    if passing := [row for row in tested if row.passed]:
        return _passes_like_a_constant(passing, judges)
    return _cannot_replace(tested)


def _can_replace(able: Sequence[Replacement], judges: Sequence[Judge]) -> Finding:
    best, names, others = able[0], [row.metric for row in able], len(judges) - len(able)
    has_failures = any(judge.label in names and not judge.used.all() for judge in judges)
    where = " where a grade is given" if has_failures else ""
    rest = f" (the other {'judges' if others > 1 else 'judge'} cannot)" if others else ""
    subject = "it" if len(able) == 1 else f"the best, {best.metric},"
    return warning(
        "can_replace",
        f"{listed(names, 8)} can replace a rater{where}{rest}: {subject} matches {best.matched} "
        f"of {counted(best.raters, 'rater')} within a margin of {best.margin:g}, and clearly "
        "beats any constant answer.",
    )


def _passes_like_a_constant(passing: Sequence[Replacement], judges: Sequence[Judge]) -> Finding:
    names = listed([row.metric for row in passing], 8)
    opening, subject = ("No judge is", names) if len(judges) > 1 else (f"{names} is not", "it")
    passes, does = ("passes", "does") if len(passing) == 1 else ("pass", "do")
    return warning(
        "passes_like_a_constant",
        f"{opening} shown to be able to replace a rater: {subject} {passes} the alternative "
        f"annotator test, but {does} not clearly beat always answering "
        f"{mark(passing[0].constant, 'label')}.",
    )


def _cannot_replace(tested: Sequence[Replacement]) -> Finding:
    best = tested[0]
    if len(tested) == 1:
        opening = f"{best.metric} cannot replace a rater on this evidence: it"
    else:
        opening = (
            f"None of the {len(tested)} judges can replace a rater on this evidence: the best, "
            f"{best.metric},"
        )
    matches = f"shown to match only {best.matched}" if best.matched else "not shown to match any"
    return warning(
        "cannot_replace",
        f"{opening} is {matches} of {counted(best.raters, 'rater')} within a margin of "
        f"{best.margin:g}, and the test asks for half.",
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
        if row["passed"] and not row["can_replace"]:
            return Cell("no: not clearly above a constant")
        return Cell("yes" if row["can_replace"] else "no")

    caption = (
        f"The alternative annotator test (Calderon, Reichart and Dror, 2025), with a margin of "
        f"{rows[0].margin:g}. Each rater in turn is left out, and competes with the judge at "
        "matching the others. The advantage is how often the judge does at least as well. It "
        "passes if it is shown to match half the raters, and must also beat every constant answer."
    )
    columns: dict[str, Source] = {
        "Judge": name_column(view),
        "Raters matched": matched,
        "Advantage": number("advantage"),
        "Lead over the best constant": number("lead"),
        f"{view.confidence} interval": cells.interval(),
        "Can replace a rater": verdict,
    }
    table = Replacement.frame(with_baselines_in_use(rows))
    table = table.sort_values(["role", "advantage"], ascending=False, kind="stable")
    return [*table_of(caption, table, columns, view.name("replacement"))]
