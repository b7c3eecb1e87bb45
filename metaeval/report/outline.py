"""Which sections a report has, and in what order."""

from collections.abc import Iterable

from metaeval.analyses import methods, summary
from metaeval.analyses.agreement.ranking import picture
from metaeval.analyses.analysis import Analysis, Page
from metaeval.analyses.diagnosis.explorer import explorer
from metaeval.analyses.record import ResultSet
from metaeval.analyses.registry import ANALYSES, PAGES, WITHOUT_CORRELATIONS
from metaeval.analyses.sweeps.section import sweeps
from metaeval.analyses.verdict import section as verdict
from metaeval.analyses.view import View, across, dimension_views
from metaeval.render.document import Block, Section


def full_report(results: ResultSet) -> Section:
    page = _page(results)
    blocks = [
        *page.first_screen(results),
        *page.sections(results),
        Section("Notes", methods.notes(results)),
        Section("Methods and sources", methods.methods(results), folded=True),
    ]
    return Section(summary.title(results), _filled(blocks))


def first_screen(results: ResultSet) -> Section:
    """What the page opens with. The terminal and a notebook show the same."""
    return Section(summary.title(results), _page(results).first_screen(results))


def short_report(results: ResultSet) -> Section:
    screen, notes = first_screen(results), Section("Notes", methods.notes(results), folded=True)
    return Section(screen.title, _filled([*screen.blocks, notes]))


def _page(results: ResultSet) -> Page:
    others = (page for page in PAGES if page.tables[0].table in results.tables)
    return next(others, Page([], _first_screen, _sections))


def _first_screen(results: ResultSet) -> list[Block]:
    views = dimension_views(results, None)
    correlated = _correlated(views)
    return [
        *summary.about_the_data(results),
        *verdict.table(views),
        *sweeps(correlated),
        *picture(correlated),
        *(block for each in ANALYSES for block in across(_of(each, views), each.at_a_glance)),
        *verdict.what_to_do(views),
        *summary.warnings(results),
    ]


def _sections(results: ResultSet) -> list[Block]:
    """One for each question, across the dimensions."""
    views = dimension_views(results, None)
    correlated = _correlated(views)
    by_title: dict[str, list[Block]] = {}
    for analysis in ANALYSES:
        for title, make in analysis.sections.items():
            blocks = by_title.setdefault(title, [])
            if title in analysis.figures and views[1:]:
                blocks += analysis.figures[title](correlated)
            blocks += across(_of(analysis, views), make)
    return [
        verdict.findings(views),
        *(Section(title, blocks, folded=True) for title, blocks in by_title.items()),
        Section("Explore every output", explorer(correlated) if correlated else []),
    ]


def _correlated(views: list[View]) -> list[View]:
    """Without the dimensions that have only ratings or labels."""
    return [view for view in views if view.has_rows("correlations")]


def _of(analysis: Analysis, views: list[View]) -> list[View]:
    return views if analysis in WITHOUT_CORRELATIONS else _correlated(views)


def _filled(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Section) or block.blocks]
