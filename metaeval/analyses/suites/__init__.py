"""A suite: several studies in one table, with each metric's mean over all of it."""

from collections.abc import Sequence

from metaeval.analyses.analysis import Page
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.outcome import Found, Outcome, VerdictLine
from metaeval.analyses.record import ResultSet
from metaeval.analyses.suites import paper, studies
from metaeval.analyses.suites.columns import Headline, SuiteCell, column_views
from metaeval.analyses.suites.overall import MeanDifference, Overall, SuiteMean
from metaeval.analyses.suites.studies import Skipped
from metaeval.analyses.suites.verdict import verdict
from metaeval.analyses.view import View
from metaeval.findings import Finding, joined, mark, warning
from metaeval.prose import counted
from metaeval.render.document import Answers, Block, Paragraph, Section

_CAVEAT = "Watch out"
# By the topics of the verdict, in the order of the page. Any other topic is a caveat.
_LABELS = {"focus": "In focus", "overall": "Overall", "caveat": _CAVEAT, "next": "Next step"}


def measure_suite(
    columns: Sequence[Headline],
    skipped: Sequence[Skipped],
    options: AgreementOptions,
    focus: str | None,
) -> Outcome:
    """A column in which no metric has an estimate is shown, and is left out of the means."""
    found: list[Found] = [*skipped, *(row.note for row in skipped if row.note)]
    weights = {}
    if measured := [each for each in columns if each.board.order]:
        means = Overall(measured, options, focus)
        weights = dict(zip(measured, means.weights.tolist(), strict=True))
        found += [*means.rows(), *verdict(means)]
        found += [_nothing_measured(each) for each in columns if each not in measured]
    found += [cell for each in columns for cell in each.cells(focus, weights.get(each, 0.0))]
    return Outcome.of([SuiteCell, SuiteMean, MeanDifference, VerdictLine, Skipped], found)


def _nothing_measured(column: Headline) -> Finding:
    return warning(
        "nothing_measured",
        f"In {mark(column.study, 'study')}, no metric has an estimate for "
        f"{mark(column.dimension, 'dimension')}, so the means leave it out.",
    )


def _first_screen(suite: ResultSet) -> list[Block]:
    columns = column_views(suite)
    size = (
        f"{counted(len(suite.studies), 'study', 'studies')}, {counted(len(columns), 'dimension')}"
    )
    blocks: list[Block] = [Paragraph(f"{size}.", "aside"), *studies.warnings(suite)]
    if answers := _answers(suite):
        blocks.append(Answers(answers, warning_label=_CAVEAT))
    if not columns:
        return [*blocks, Paragraph("Labels without an order have no correlations. See each study.")]
    return [*blocks, *paper.heat_map(suite), paper.paper_table(suite)]


def _answers(suite: ResultSet) -> list[tuple[str, Finding]]:
    said: dict[str, list[Finding | None]] = {topic: [] for topic in _LABELS}
    said["next"].append(studies.name_the_metrics(suite))
    for row in View(suite).rows(VerdictLine):
        said.get(row.topic, said["caveat"]).append(row.text)
    said["caveat"].append(studies.doubtful_studies(suite))
    return [(_LABELS[topic], whole) for topic, own in said.items() if (whole := joined(*own))]


def _sections(suite: ResultSet) -> list[Section]:
    return [
        Section("Each study", studies.section(suite)),
        Section("Sweeps", studies.sweeps_section(suite)),
    ]


SUITE = Page([SuiteCell, SuiteMean, MeanDifference, Skipped], _first_screen, _sections)
