"""Results as files, as a notebook's output, and as a matplotlib figure."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from metaeval.analyses.record import ResultSet
from metaeval.analyses.suites.paper import paper_table
from metaeval.analyses.view import dimension_views
from metaeval.errors import InputError, suggest
from metaeval.files import encodable
from metaeval.prose import some
from metaeval.render.document import Block, Figure, Paragraph, Section
from metaeval.render.html import to_html
from metaeval.render.latex import to_latex
from metaeval.render.markdown import to_markdown
from metaeval.report.outline import full_report, short_report
from metaeval.report.workers import Files, start_drawing

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure


@contextmanager
def writing_report(results: ResultSet, folder: Path, in_suite: bool = False) -> Iterator[None]:
    """Write report.html, report.md, tables.tex and figures/. The body runs while workers draw."""
    document = _as_reported(full_report(results))
    if in_suite:
        back = Paragraph("← All the studies of this suite", "aside", "../../report.html")
        document = Section(document.title, [back, *document.blocks])
    formats = list(dict.fromkeys(["svg", *results.record.options["figure_formats"]]))
    drawn = cache(start_drawing(list(document.walk(Figure)), formats))
    yield
    texts = {"report.md": to_markdown(document), "tables.tex": to_latex(document)}
    if results.studies:
        texts["table.md"] = to_markdown(paper_table(results))
    texts["report.html"] = to_html(document, partial(_svgs, drawn))
    (folder / "figures").mkdir()
    for name, files in drawn().items():
        for kind, content in files.items():
            (folder / "figures" / f"{name}.{kind}").write_bytes(content)
    for name, text in texts.items():
        (folder / name).write_bytes(encodable(text).encode())


def notebook_html(results: ResultSet) -> str:
    document = _as_reported(short_report(results))
    drawn = start_drawing(list(document.walk(Figure)), ["svg"])
    return to_html(document, partial(_svgs, drawn), "notebook.html")


def _svgs(drawn: Callable[[], dict[str, Files]]) -> dict[str, bytes]:
    return {name: files["svg"] for name, files in drawn().items()}


def _as_reported(section: Section) -> Section:
    """Without the figures that are only for `plot`, and the sections that held nothing else."""
    blocks: list[Block] = []
    for block in section.blocks:
        if isinstance(block, Section):
            inner = _as_reported(block)
            if inner.blocks:
                blocks.append(inner)
        elif not isinstance(block, Figure) or block.in_report:
            blocks.append(block)
    return replace(section, blocks=blocks)


def plot(
    results: ResultSet, name: str, dimension: str | None, ax: "matplotlib.axes.Axes | None"
) -> "matplotlib.figure.Figure":
    from metaeval.render.figures.drawing import draw, draw_on

    found = _find(results, name, dimension).draw()
    return draw(found) if ax is None else draw_on(ax, found)


def _find(results: ResultSet, name: str, dimension: str | None) -> Figure:
    """A dimension's own figure has the name that its view gives it, wherever the report has it."""
    views = {view.dimension: view for view in dimension_views(results, None)}
    if dimension is not None and dimension not in views:
        raise InputError(f"There is no dimension {dimension!r}. {suggest(dimension, views)}")
    suffix = "" if dimension is None else views[dimension].name("")
    figures = {
        key.removesuffix(suffix): figure
        for figure in full_report(results).walk(Figure)
        if (key := figure.plot_name or figure.name).endswith(suffix)
    }
    if name in figures:
        return figures[name]
    if having := [each for each, view in views.items() if view.name(name) in figures]:
        raise InputError(f"Each dimension has its own {name!r}. Add dimension=: {some(having)}.")
    raise InputError(f"These results have no figure {name!r}. {suggest(name, figures)}")
