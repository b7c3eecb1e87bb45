"""A plot as a matplotlib figure, and as files. Lengths are in points.

The margins are measured once. A layout engine would draw each figure two more times.
"""

import io
import json
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, cast

import matplotlib.style
import numpy as np
import seaborn
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text

from metaeval.render.figures.labels import FONT, as_text, distinct, wrapped
from metaeval.render.figures.looks import FRAME, GRID, INK
from metaeval.render.figures.plots import Panel, Plot

_POINTS_PER_INCH = 72
# What fits across the report on a desktop, and what a phone can show at a size that can be read.
_PAGE, _PHONE = 670, 330
_MOST_ACROSS = 4
_GAP, _EDGE = 20, 4
_LETTER, _LINE = 5.3, 11
_NAME_LETTERS, _LEVEL_LETTERS, _UPRIGHT_LETTERS = 34, 12, 22
_WIDEST_COLUMN = 52
_STYLE: dict[str, Any] = {
    **seaborn.axes_style("whitegrid"),
    "font.size": 9,
    # A browser takes the first that it has. None is wider than the one that was measured.
    "font.sans-serif": [FONT, "Verdana", "Arial"],
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "axes.edgecolor": FRAME,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 5),
    "grid.color": GRID,
    "text.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "svg.fonttype": "none",
    "svg.hashsalt": "metaeval",
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Cuts:
    """Where a narrow page may cut a figure, to stack the pieces. figures.js reads this.

    Below the legend are rows of cells, each of the size `cell`. The strip of `names` at the left
    of a row belongs beside every piece of it.
    """

    legend: tuple[float, float]
    names: float
    cell: tuple[float, float]
    cells_by_row: list[int]


def draw(plot: Plot) -> Figure:
    with _styled():
        return _laid_out(plot)[0]


def export(make: Callable[[], Plot], formats: Iterable[str]) -> dict[str, bytes]:
    """The figure's file in each format. The same plot always gives the same bytes."""
    files = {}
    with _styled():
        figure, cuts = _laid_out(make())
        metadata: dict[str, dict[str, Any]] = {
            "svg": {"Date": None, "Creator": None, "Coverage": json.dumps(asdict(cuts))},
            "pdf": {"CreationDate": None},
        }
        for kind in formats:
            file = io.BytesIO()
            figure.savefig(file, format=kind, dpi=200, metadata=metadata.get(kind))
            files[kind] = file.getvalue()
    return files


def draw_on(ax: Axes, plot: Plot) -> Figure:
    """Draw in the caller's own style, and return their figure. Panels share the room of `ax`."""
    text, across = _text_of(plot), _balanced(len(plot.panels), _MOST_ACROSS)
    axes = [ax] if len(plot.panels) == 1 else _divided(ax, len(plot.panels), across)
    for place, (own, panel) in enumerate(zip(axes, plot.panels, strict=True)):
        width = own.bbox.width * _POINTS_PER_INCH / own.figure.dpi
        _draw_panel(own, panel, width, text)
        _name_rows(own, plot, text, is_first=place % across == 0)
        _name_columns(own, plot, width, text)
    if plot.legend:
        _legend(ax, plot, text, loc="best" if len(axes) == 1 else "upper left")
    return cast(Figure, ax.figure.figure)  # The whole figure, where `ax` is in a subfigure.


def _divided(ax: Axes, count: int, across: int) -> list[Axes]:
    ax.set_axis_off()
    width, height = 1 / across, 0.85 / math.ceil(count / across)
    corners = (divmod(place, across) for place in range(count))
    return [
        ax.inset_axes((column * width, 0.85 - (row + 1) * height, 0.8 * width, 0.7 * height))
        for row, column in corners
    ]


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        yield


def _laid_out(plot: Plot) -> tuple[Figure, Cuts]:
    figure = Figure(dpi=_POINTS_PER_INCH)
    FigureCanvasAgg(figure)  # With a canvas of its own, it leaves pyplot's backend unchosen.
    text, count = _text_of(plot), len(plot.panels)
    rows = distinct(plot.rows, _NAME_LETTERS)
    gap = 0 if plot.is_grid else _GAP
    names = _widest(figure, rows, text) + 2 * _EDGE if rows else 0
    ticks = 0 if rows else 3 * _LINE  # A guess, which decides only how many panels go across.
    across = _balanced(count, int((_PAGE - names) // (plot.size[0] + ticks + gap)))
    if plot.is_grid:
        width = _width_of_grid(figure, plot, _PHONE - names, text)
    else:
        on_phone = max(1, min(count, (_PHONE - names) // (plot.size[0] + ticks + gap)))
        room = min((_PAGE - names) / across, (_PHONE - names) / on_phone)
        width = max(plot.size[0], room - ticks - gap)
    height = max(plot.size[1], len(rows) * (_pitch(rows) + (5 if plot.is_grid else 3)) + _EDGE)

    grid = figure.add_gridspec(math.ceil(count / across), across)
    axes = [figure.add_subplot(grid[place]) for place in range(count)]
    for place, (ax, panel) in enumerate(zip(axes, plot.panels, strict=True)):
        _draw_panel(ax, panel, width + gap - _EDGE, text)
        _name_rows(ax, plot, text, is_first=place % across == 0)
        _name_columns(ax, plot, width, text)
        if rows:
            ax.tick_params(axis="y", pad=gap / 2 + _EDGE)
    left, above, below = np.ceil(np.max([_margins(ax, bool(rows)) for ax in axes], axis=0))
    left = 0 if plot.is_grid else max(left, gap / 2)
    legend = 0.0, 0.0
    if plot.legend:
        box = _legend(figure, plot, text, loc="upper left").get_window_extent()
        legend = math.ceil(box.width + 3 * _EDGE), math.ceil(box.height + 2 * _EDGE)

    cell = left + width + gap / 2, above + height + below
    whole = max(names + across * cell[0] + _EDGE, legend[0]), legend[1] + grid.nrows * cell[1]
    figure.set_size_inches(whole[0] / _POINTS_PER_INCH, whole[1] / _POINTS_PER_INCH)
    figure.subplots_adjust(
        left=(names + left) / whole[0],
        right=(names + across * cell[0] - gap / 2) / whole[0],
        bottom=below / whole[1],
        top=1 - (legend[1] + above) / whole[1],
        wspace=cell[0] / width - 1,
        hspace=cell[1] / height - 1,
    )
    if plot.is_grid:
        columns = len(plot.columns)
        return figure, Cuts(legend, names, (width / columns, cell[1]), [columns])
    by_row = [len(axes[first : first + across]) for first in range(0, count, across)]
    return figure, Cuts(legend, names, cell, by_row)


def _balanced(count: int, most: int) -> int:
    """How many go in a row, so that the last row is as full as it can be."""
    return math.ceil(count / math.ceil(count / max(1, min(most, _MOST_ACROSS))))


def _text_of(plot: Plot) -> dict[str, Any]:
    labels = [text for each in plot.panels for text in (each.title, each.x_label, each.y_label)]
    return as_text([*labels, *plot.rows, *plot.columns, *plot.legend])


def _widest(figure: Figure, labels: Sequence[str], text: dict[str, Any]) -> int:
    texts = (Text(text=label, figure=figure, **text) for label in labels)
    return math.ceil(max(each.get_window_extent().width for each in texts))


def _pitch(labels: Sequence[str]) -> float:
    """How far apart labels must stand, so that the lines of no two neighbours overlap."""
    lines = [label.count("\n") + 1 for label in labels]
    return _LINE * max([*((a + b) / 2 for a, b in pairwise(lines)), *lines[:1], 1])


def _width_of_grid(figure: Figure, plot: Plot, room: float, text: dict[str, Any]) -> float:
    """Columns widen for level names only as far as leaves a phone room for several of them."""
    count = len(plot.columns)
    column = _widest(figure, distinct(plot.columns, _LEVEL_LETTERS), text) + _EDGE + 1
    if column > max(room / count, _WIDEST_COLUMN):
        column = math.ceil(_pitch(distinct(plot.columns, _UPRIGHT_LETTERS)))
    return max(plot.size[0], column * count)


def _draw_panel(ax: Axes, panel: Panel, width: float, text: dict[str, Any]) -> None:
    # On an axis without a label, seaborn makes every tick at each call: a quarter of the time.
    ax.set(xlabel="x", ylabel="y")
    panel.draw(ax)
    letters = int(width / _LETTER)
    # With `y`, matplotlib does not measure every tick in search of a place for the title.
    ax.set_title(wrapped(panel.title, int(0.88 * letters)), y=1, **text)
    ax.set_xlabel(wrapped(panel.x_label, letters), **text)
    ax.set_ylabel(wrapped(panel.y_label, _NAME_LETTERS), **text)


def _name_rows(ax: Axes, plot: Plot, text: dict[str, Any], is_first: bool) -> None:
    if not plot.rows:
        return
    places = np.arange(len(plot.rows)) + 0.5
    if is_first:
        ax.set_yticks(places, distinct(plot.rows, _NAME_LETTERS), rotation=0, **text)
    if not plot.is_grid:
        # Far quicker than a grid, which needs a tick for each line.
        ax.hlines(places, 0, 1, GRID, linewidth=0.8, transform=ax.get_yaxis_transform(), zorder=0)
        ax.grid(False, axis="y")
    ax.set_ylim(len(places), 0)


def _name_columns(ax: Axes, plot: Plot, width: float, text: dict[str, Any]) -> None:
    """Level if they fit. Otherwise upright, since a slanted name would stray over a cut."""
    if not plot.columns:
        return
    places = np.arange(len(plot.columns)) + 0.5
    labels = ax.set_xticks(places, distinct(plot.columns, _LEVEL_LETTERS), rotation=0, **text)
    widest = max(label.get_window_extent().width for label in ax.get_xticklabels())
    if widest * _POINTS_PER_INCH / ax.figure.dpi > width / len(labels) - _EDGE:
        upright = distinct(plot.columns, _UPRIGHT_LETTERS)
        ax.set_xticks(places, upright, rotation=90, multialignment="left", **text)
    ax.set_xlim(0, len(places))


def _margins(ax: Axes, has_names: bool) -> tuple[float, float, float]:
    """How far the text reaches to the left of the axes, above them and below them."""

    def reach(artist: Artist) -> Any:
        box = artist.get_tightbbox()
        return box if box and box.width else ax.bbox

    left = 0 if has_names else ax.bbox.x0 - reach(ax.yaxis).x0
    across = reach(ax.xaxis)
    title = reach(ax.title).height + 6 if ax.get_title() else 0
    above, below = max(title, across.y1 - ax.bbox.y1), max(0, ax.bbox.y0 - across.y0)
    return left + _EDGE, above + _EDGE + 2, below + _EDGE


def _legend(owner: Figure | Axes, plot: Plot, text: dict[str, Any], loc: Any) -> Legend:
    """No wider than a phone."""
    labels = distinct(plot.legend, 50)
    widths = np.array([_LETTER * len(label) + 25 for label in labels])
    across = len(labels)
    while across > 1 and sum(part.max() for part in np.array_split(widths, across)) > _PHONE:
        across -= 1
    handles = [Line2D([], [], **look) for look in plot.legend.values()]
    tight: dict[str, Any] = {"borderpad": 0, "handletextpad": 0.3, "columnspacing": 0.8}
    tight["handlelength"] = 1.2 if handles[0].get_linestyle() == "None" else 2
    # The labels are set afterwards, since matplotlib drops one that starts with an underscore.
    legend = owner.legend(
        handles, ["-"] * len(labels), loc=loc, ncols=across, frameon=False, **tight
    )
    for entry, label in zip(legend.get_texts(), labels, strict=True):
        entry.set(text=label, **text)
    return legend
