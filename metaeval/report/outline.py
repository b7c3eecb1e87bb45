"""Which sections a report has, and in what order."""

from collections.abc import Callable

from metaeval.analyses import methods, summary
from metaeval.analyses.judges.measure import JUDGES
from metaeval.analyses.record import ResultSet
from metaeval.analyses.registry import PAGES
from metaeval.analyses.sweeps import section as sweeps
from metaeval.analyses.verdict import section as answers
from metaeval.analyses.view import View, dimension_views
from metaeval.render.document import Block, Section
from metaeval.report.explorer import explorer
from metaeval.report.sections import (
    examples,
    faults,
    levels,
    planning,
    ranking,
    raters,
    scores,
    systems,
    thresholds,
)

# Each dimension's sections. One that has nothing to show is left out.
_DETAIL: dict[str, Callable[[View], list[Block]]] = {
    "All findings": answers.findings,
    **JUDGES.sections,
    "Where metrics fail": faults.slices,
    "What metrics favour": faults.biases,
    "The largest disagreements": examples.examples,
    "Ranking systems": systems.systems,
    "Accept or reject": thresholds.thresholds,
    "Which differences are real": levels.differences,
    "Every level and coefficient": levels.all_levels,
    "How well the raters agree": raters.raters,
    "Scores up close": scores.scores,
    "Planning": planning.planning,
}


def full_report(findings: ResultSet) -> Section:
    opening, later = _body(findings)
    closing = _filled(
        Section("Notes", methods.notes(findings)),
        Section("Methods and sources", methods.methods(findings), folded=True),
    )
    return Section(summary.title(findings), [*opening, *later(), *closing])


def first_screen(findings: ResultSet) -> Section:
    """What the page opens with. The terminal and a notebook show the same."""
    return Section(summary.title(findings), _body(findings)[0])


def short_report(findings: ResultSet) -> Section:
    screen, notes = first_screen(findings), Section("Notes", methods.notes(findings), folded=True)
    return Section(screen.title, [*screen.blocks, *_filled(notes)])


def dimension_sections(view: View) -> list[Block]:
    own = _result(view) if view.position else []
    detail = (Section(view.heading(title), make(view), True) for title, make in _DETAIL.items())
    return [*own, *_filled(Section(view.heading("Sweeps"), sweeps.sweeps(view)), *detail)]


def _result(view: View) -> list[Block]:
    return [*ranking.of_dimension(view), *JUDGES.at_a_glance(view)]


def _body(findings: ResultSet) -> tuple[list[Block], Callable[[], list[Block]]]:
    """The first screen, and a function that makes the sections after it."""
    for page in PAGES:
        if page.tables[0].table in findings.tables:
            return page.first_screen(findings), lambda: _filled(*page.sections(findings))
    about, views = summary.about_the_data(findings), dimension_views(findings)
    correlated = [view.dimension for view in views]
    nominal = [v for v in dimension_views(findings, "judges") if v.dimension not in correlated]
    result = ranking.overview(views) if views[1:] else [b for view in views for b in _result(view)]
    result += [block for view in nominal for block in JUDGES.at_a_glance(view)]
    opening = [*about, *answers.answers([*views, *nominal]), *summary.warnings(findings), *result]
    return opening, lambda: [*(_study(views) if views else []), *_of_labels(nominal)]


def _of_labels(views: list[View]) -> list[Block]:
    """Where labels have no order, there are only judges to speak of."""
    makers = {"All findings": answers.findings, **JUDGES.sections}
    return _filled(
        *(Section(v.heading(t), make(v), True) for v in views for t, make in makers.items())
    )


def _study(views: list[View]) -> list[Block]:
    exploring = _filled(Section("Explore every output", explorer(views)))
    if not views[0].position:
        return [*dimension_sections(views[0]), *exploring]
    each = [Section(view.dimension, dimension_sections(view), folded=True) for view in views]
    return [*each, *exploring]


def _filled(*sections: Section) -> list[Block]:
    return [section for section in sections if getattr(section, "blocks", True)]
