"""Results as files, as a notebook's output, and as a matplotlib figure."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from metaeval.analyses.record import ResultSet
from metaeval.analyses.suites.paper import paper_table
from metaeval.analyses.view import dimension_views
from metaeval.errors import InputError, suggest
from metaeval.files import encodable
from metaeval.prose import some
from metaeval.render.document import Figure, Paragraph, Section
from metaeval.render.figures.svg import to_svg
from metaeval.render.html import to_html
from metaeval.render.latex import to_latex
from metaeval.render.markdown import to_markdown
from metaeval.report.outline import dimension_sections, full_report, short_report

if TYPE_CHECKING:
    import matplotlib.figure


def write_report(results: ResultSet, folder: Path, in_suite: bool = False) -> None:
    """Write report.html, report.md, tables.tex and figures/."""
    document = full_report(results)
    if in_suite:
        back = Paragraph("← All the studies of this suite", "aside", "../../report.html")
        document = Section(document.title, [back, *document.blocks])
    drawn = [kind for kind in results.record.options["figure_formats"] if kind != "svg"]
    (folder / "figures").mkdir()
    svgs = {}
    for figure in document.walk(Figure):
        chart = figure.draw()
        files = {"svg": to_svg(chart).encode()}
        if drawn:
            from metaeval.render.figures.drawing import draw, export

            files |= export(partial(draw, chart), drawn)
        for kind, content in files.items():
            (folder / "figures" / f"{figure.name}.{kind}").write_bytes(content)
        svgs[figure.name] = files["svg"]
    texts = {
        "report.html": to_html(document, svgs),
        "report.md": to_markdown(document),
        "tables.tex": to_latex(document),
    }
    if results.studies:
        texts["table.md"] = to_markdown(paper_table(results))
    for name, text in texts.items():
        (folder / name).write_bytes(encodable(text).encode())


def notebook_html(results: ResultSet) -> str:
    document = short_report(results)
    svgs = {figure.name: to_svg(figure.draw()).encode() for figure in document.walk(Figure)}
    return to_html(document, svgs, "notebook.html")


def plot(results: ResultSet, name: str, dimension: str | None) -> "matplotlib.figure.Figure":
    from metaeval.render.figures.drawing import draw

    views = {view.dimension: view for view in dimension_views(results)}
    if dimension is not None and dimension not in views:
        raise InputError(f"There is no dimension {dimension!r}. {suggest(dimension, views)}")
    suffix = "" if dimension is None else views[dimension].name("")
    if dimension is not None and suffix:
        document = Section("", dimension_sections(views[dimension]))
    else:
        document = full_report(results)
    figures = {
        (each.plot_name or each.name).removesuffix(suffix): each for each in document.walk(Figure)
    }
    if name in figures:
        return draw(figures[name].draw())
    if having := [each for each, view in views.items() if view.name(name) in figures]:
        raise InputError(f"Each dimension has its own {name!r}. Add dimension=: {some(having)}.")
    raise InputError(f"These results have no figure {name!r}. {suggest(name, figures)}")
