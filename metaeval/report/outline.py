"""Which sections a report has, and in what order."""

from collections.abc import Iterable

from metaeval.analyses import methods, summary
from metaeval.analyses.agreement.ranking import overview, ranking
from metaeval.analyses.analysis import Analysis, Page
from metaeval.analyses.diagnosis.explorer import explorer
from metaeval.analyses.record import ResultSet
from metaeval.analyses.registry import ANALYSES, PAGES, WITHOUT_CORRELATIONS
from metaeval.analyses.sweeps.section import sweeps
from metaeval.analyses.verdict import section as verdict
from metaeval.analyses.view import View, dimension_views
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


def dimension_sections(view: View) -> list[Block]:
    own = _result(view) if view.position else []
    swept = Section(view.heading("Sweeps"), sweeps(view))
    return _filled([*own, swept, *_detail(view, ANALYSES)])


def _page(results: ResultSet) -> Page:
    others = (page for page in PAGES if page.tables[0].table in results.tables)
    return next(others, Page([], _first_screen, _sections))


def _views(results: ResultSet) -> tuple[list[View], list[View]]:
    """The dimensions that have correlations, and those that have only ratings or labels."""
    views = dimension_views(results)
    correlated = [view.dimension for view in views]
    return views, [v for v in dimension_views(results, None) if v.dimension not in correlated]


def _first_screen(results: ResultSet) -> list[Block]:
    views, others = _views(results)
    return [
        *summary.about_the_data(results),
        *verdict.answers([*views, *others]),
        *summary.warnings(results),
        *(overview(views) if views[1:] else [b for view in views for b in _result(view)]),
        *(
            block
            for view in others
            for each in WITHOUT_CORRELATIONS
            for block in each.at_a_glance(view)
        ),
    ]


def _sections(results: ResultSet) -> list[Block]:
    views, others = _views(results)
    blocks: list[Block] = []
    for view in views:
        own = dimension_sections(view)
        blocks += [Section(view.dimension, own, folded=True)] if view.position else own
    if views:
        blocks.append(Section("Explore every output", explorer(views)))
    return [
        *blocks,
        *(section for view in others for section in _detail(view, WITHOUT_CORRELATIONS)),
    ]


def _result(view: View) -> list[Block]:
    return [*ranking(view), *(block for each in ANALYSES for block in each.at_a_glance(view))]


def _detail(view: View, analyses: Iterable[Analysis]) -> list[Section]:
    by_title = {"All findings": verdict.findings(view)}
    for analysis in analyses:
        for title, make in analysis.sections.items():
            by_title.setdefault(title, []).extend(make(view))
    return [Section(view.heading(title), blocks, folded=True) for title, blocks in by_title.items()]


def _filled(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Section) or block.blocks]
