"""A chart drawn with seaborn, for PDF and PNG files and for `Results.plot`. Slow to import."""

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import seaborn
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from metaeval.render.figures import chart as c

_POINTS_PER_INCH = 72
_STYLE: dict[Any, Any] = {
    **seaborn.axes_style("whitegrid"),
    "font.size": c.FONT_SIZE,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": c.FONT_SIZE,
    "axes.edgecolor": c.FRAME,
    "grid.color": c.GRID,
    "text.color": c.INK,
    "text.parse_math": False,
    "text.usetex": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    "svg.fonttype": "none",
    "svg.hashsalt": "metaeval",
    "pdf.fonttype": 42,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(chart: c.Chart) -> Figure:
    with _styled():
        figure = Figure((chart.width / _POINTS_PER_INCH, chart.height / _POINTS_PER_INCH))
        FigureCanvasAgg(figure)  # With a canvas of its own, it leaves pyplot's backend unchosen.
        size = np.array([chart.width, chart.height])
        for panel in chart.panels:
            left, bottom = (panel.left, chart.height - panel.top - panel.height) / size
            width, height = (panel.width, panel.height) / size
            _draw_panel(figure.add_axes((left, bottom, width, height)), panel)
        across, down = chart.centre / size
        centred: dict[str, Any] = {"ha": "center", "va": "center", "size": c.FONT_SIZE}
        figure.supxlabel(chart.x_label, x=across, y=9 / chart.height, **centred)
        figure.supylabel(chart.y_label, x=9 / chart.width, y=1 - down, **centred)
        for key in chart.legend:
            style: Any = "none" if key.dashes is None else _line_style(key.dashes, 1.5)
            sample = Line2D([], [], color=key.colour, marker=key.marker, linestyle=style)
            place = key.left / chart.width, 1 - key.top / chart.height
            tight: dict[str, Any] = {"borderaxespad": 0, "borderpad": 0, "handletextpad": 0.3}
            figure.legend(
                [sample],
                [key.text],
                loc="center left",
                bbox_to_anchor=place,
                frameon=False,
                **tight,
            )
        _add_fallback_fonts(figure)
    return figure


def export(make: Callable[[], Figure], formats: Iterable[str]) -> dict[str, bytes]:
    """Make a figure in the report's style, and return its file in each format."""
    files = {}
    with _styled():
        figure = make()
        for kind in formats:
            file = io.BytesIO()
            figure.savefig(file, format=kind, dpi=200, metadata=_UNDATED.get(kind))
            files[kind] = file.getvalue()
    return files


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        yield


def _draw_panel(axes: Axes, panel: c.Panel) -> None:
    for order, mark in enumerate(panel.marks, 2):
        _draw_mark(axes, mark, order)
    slanted = {"rotation": c.SLANT, "ha": "left", "rotation_mode": "anchor"}
    axes.tick_params(labeltop=panel.is_heat_map, labelbottom=not panel.is_heat_map, pad=1)
    axes.grid(not panel.is_heat_map)
    for axis, own in ((axes.xaxis, panel.x), (axes.yaxis, panel.y)):
        style: dict[str, Any] = slanted if panel.is_heat_map and axis is axes.xaxis else {}
        axis.set_ticks([at for at, _ in own.ticks], [text for _, text in own.ticks], **style)
    axes.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high))
    axes.set_title(panel.title, y=1.0)


def _draw_mark(axes: Axes, mark: c.Mark, order: int) -> None:
    if isinstance(mark, c.Cells):
        seaborn.heatmap(
            mark.shades,
            annot=np.array(mark.texts, dtype=object),
            fmt="",
            annot_kws={"size": c.SMALL_FONT, "color": c.INK},
            vmin=-1,
            vmax=1,
            cmap=seaborn.blend_palette(c.SHADES, as_cmap=True),
            cbar=False,
            linewidths=1,
            xticklabels=False,
            yticklabels=False,
            ax=axes,
        )
        return
    shared: dict[str, Any] = {"color": mark.colour, "zorder": order}
    if isinstance(mark, c.Label):
        axes.text(mark.x, mark.y, mark.text, size=c.SMALL_FONT, ha="center", va="center", **shared)
    elif isinstance(mark, c.Band):
        axes.fill_between(mark.x, mark.low, mark.high, alpha=0.16, linewidth=0, **shared)
    elif isinstance(mark, c.Points):
        shared |= {"marker": mark.marker, "s": mark.size**2, "linewidth": 0}
        seaborn.scatterplot(x=np.asarray(mark.x), y=np.asarray(mark.y), ax=axes, **shared)
    else:
        style = _line_style(mark.dashes, mark.width)
        axes.plot(mark.x, mark.y, linewidth=mark.width, linestyle=style, **shared)


def _line_style(dashes: c.Dashes, width: float) -> Any:
    return (0, [length / width for length in dashes]) if dashes else "solid"


def _add_fallback_fonts(figure: Figure) -> None:
    """Find installed fonts for the scripts that DejaVu Sans lacks, which PDF and PNG need."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    missing = {ord(character) for text in texts for character in text.get_text()}
    missing -= font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap().keys()
    missing.discard(ord("\n"))
    families = []
    installed = font_manager.fontManager.ttflist
    for font in sorted(installed, key=lambda font: ("Sans" not in font.name, font.name)):
        if not missing:
            break
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name:
            covered = missing & font_manager.get_font(font.fname).get_charmap().keys()
            if covered:
                families.append(font.name)
                missing -= covered
    for text in texts if families else ():
        text.set_fontfamily(["DejaVu Sans", *families, "sans-serif"])
