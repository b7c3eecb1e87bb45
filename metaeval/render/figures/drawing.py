"""A plot as a matplotlib figure, and as files. Lengths are in points."""

import io
import json
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, pairwise
from typing import Any

import matplotlib.style
import numpy as np
import seaborn
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from metaeval.render.figures.labels import FONT, as_text, distinct, wrapped
from metaeval.render.figures.looks import FRAME, GRID, INK
from metaeval.render.figures.plots import Plot

_POINTS_PER_INCH = 72
# What fits across the report on a desktop, and what a phone can show at a size that can be read.
_PAGE, _PHONE = 670, 330
_MOST_ACROSS = 4
_PAD, _LINE, _TICKS = 4, 11, 33
# Names are wrapped at so many letters: beside a row, and over a column, level or upright.
_ROW_LETTERS, _LEVEL_LETTERS, _UPRIGHT_LETTERS = 30, 12, 22
_LAYOUT: dict[str, Any] = {
    "w_pad": _PAD / _POINTS_PER_INCH,
    "h_pad": _PAD / _POINTS_PER_INCH,
    "hspace": 0,
}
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


def draw(plot: Plot) -> Figure:
    with _styled():
        figure = _sized(plot)
    figure.set_layout_engine("constrained", **_LAYOUT)
    return figure


def export(make: Callable[[], Plot], formats: Iterable[str]) -> dict[str, bytes]:
    """The figure's file in each format. The same plot always gives the same bytes."""
    files = {}
    with _styled():
        plot = make()
        figure = _sized(plot)
        # Once, since an engine on the figure would have each format drawn twice.
        ConstrainedLayoutEngine(**_LAYOUT).execute(figure)
        metadata: dict[str, dict[str, Any]] = {
            "svg": {"Date": None, "Creator": None, "Coverage": json.dumps(_cuts(figure, plot))},
            "pdf": {"CreationDate": None},
        }
        for kind in formats:
            file = io.BytesIO()
            figure.savefig(file, format=kind, dpi=200, metadata=metadata.get(kind))
            files[kind] = file.getvalue()
    return files


def draw_on(ax: Axes, plot: Plot) -> Figure:
    """Draw in the caller's own style, and return their figure. Panels share the room of `ax`."""
    figure, count = ax.figure.figure, len(plot.panels)  # Not a subfigure.
    room = ax.bbox.width * _POINTS_PER_INCH / figure.dpi
    axes, across = [ax], _balanced(count, int(room / plot.size[0]))
    if count > 1:
        ax.set_axis_off()
        width, height = 1 / across, 1 / math.ceil(count / across)
        axes = [
            ax.inset_axes((column * width, 1 - (row + 0.8) * height, 0.85 * width, 0.65 * height))
            for row, column in (divmod(place, across) for place in range(count))
        ]
    text = _text_of(plot)
    _fill(axes, plot, across, room * axes[0].bbox.width / ax.bbox.width, text)
    for above, below in zip(axes, axes[across:], strict=False):
        above.xaxis.label.set_visible(above.get_xlabel() != below.get_xlabel())
    if plot.legend and ax.get_title():
        _legend(ax, plot, text, room, loc="best")
    elif plot.legend:
        _legend(ax, plot, text, room, loc="lower left", bbox_to_anchor=(0, 1))
    return figure


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        yield


def _sized(plot: Plot) -> Figure:
    """Large enough for its panels and their text. matplotlib's constrained layout places them."""
    figure = Figure(dpi=_POINTS_PER_INCH)
    FigureCanvasAgg(figure)  # With a canvas of its own, it leaves pyplot's backend unchosen.
    text, count = _text_of(plot), len(plot.panels)
    rows = distinct(plot.rows, _ROW_LETTERS)
    names = _widest(figure, rows, text)
    beside = 4 * _PAD + (0 if rows else _TICKS)
    across = _balanced(count, int((_PAGE - names) / (plot.size[0] + beside)))
    # A panel grows as far as leaves as many across a phone as there would have been.
    on_phone = max(1, min(across, (_PHONE - names) // (plot.size[0] + beside)))
    room = min((_PAGE - names) / across, (_PHONE - names) / on_phone)
    width = max(plot.size[0], room - beside)
    level = len(plot.columns) * _widest(figure, distinct(plot.columns, _LEVEL_LETTERS), text)
    if across * (level + beside) + names <= _PAGE:
        width = max(width, level)
    lines = [name.count("\n") + 1 for name in rows]
    pitch = _LINE * max(map(sum, pairwise([1, *lines, 1]))) / 2 + _PAD  # No neighbours touch.
    height = max(plot.size[1], len(rows) * pitch + _PAD)

    down = math.ceil(count / across)
    figure.set_size_inches(across * width / _POINTS_PER_INCH, down * height / _POINTS_PER_INCH)
    grid = figure.add_gridspec(down, across, left=0, right=1, bottom=0, top=1)
    axes = [figure.add_subplot(grid[place]) for place in range(count)]
    _fill(axes, plot, across, width, text)
    height += max(_box(ax).height - ax.bbox.height for ax in axes) + 2 * _PAD
    size = np.array([names + across * (width + beside), down * height])
    if plot.legend:
        legend = _legend(figure, plot, text, _PHONE, loc="outside upper left").get_window_extent()
        size = np.array([max(size[0], legend.width + 3 * _PAD), size[1] + legend.height + 2 * _PAD])
    figure.set_size_inches(*np.ceil(size) / _POINTS_PER_INCH)
    return figure


def _cuts(figure: Figure, plot: Plot) -> dict[str, Any]:
    """Where figures.js may cut the figure, to stack its pieces on a phone.

    `legend` is a strip at the top. Each of the `rows` runs down to `bottom`, and may be cut at its
    `edges`. What lies left of the first edge is its names, which belong beside every piece.
    """
    whole, rows = figure.bbox, []
    for _, group in groupby(figure.axes, lambda ax: round(ax.bbox.y0)):
        axes = list(group)
        boxes, first = [_box(ax) for ax in axes], axes[0].bbox
        edges = [first.x0 - 2 * _PAD if plot.rows else 0, *(box.x1 + _PAD for box in boxes)]
        if plot.is_grid:
            edges = list(np.linspace(first.x0, first.x1, len(plot.columns) + 1))
        bottom = whole.height - min(box.y0 for box in boxes) + _PAD
        rows.append({"bottom": round(bottom, 1), "edges": np.round(edges, 1).tolist()})
    legend = [0.0, 0.0]
    for box in (each.get_window_extent() for each in figure.legends):
        legend = [round(box.x1 + _PAD), round(whole.height - box.y0 + _PAD / 2)]
    return {"legend": legend, "rows": rows}


def _box(ax: Axes) -> Bbox:
    """The axes with their ticks, labels and title."""
    return ax.get_tightbbox(bbox_extra_artists=[]) or ax.bbox


def _balanced(count: int, most: int) -> int:
    """How many go in a row, so that the last row is as full as it can be."""
    return math.ceil(count / math.ceil(count / max(1, min(most, _MOST_ACROSS))))


def _text_of(plot: Plot) -> dict[str, Any]:
    labels = [text for each in plot.panels for text in (each.title, each.x_label, each.y_label)]
    return as_text([*labels, *plot.rows, *plot.columns, *plot.legend])


def _widest(figure: Figure | SubFigure, labels: Sequence[str], text: dict[str, Any]) -> float:
    texts = (Text(text=label, figure=figure, **text) for label in labels)
    widths = (each.get_window_extent().width * _POINTS_PER_INCH / figure.dpi for each in texts)
    return max((math.ceil(width) + _PAD for width in widths), default=0)


def _fill(
    axes: Sequence[Axes], plot: Plot, across: int, width: float, text: dict[str, Any]
) -> None:
    letters = round(1.8 * width / matplotlib.rcParams["font.size"])
    rows, columns = distinct(plot.rows, _ROW_LETTERS), distinct(plot.columns, _LEVEL_LETTERS)
    # Upright and not slanted, since a slanted name would stray over a cut.
    is_upright = len(columns) * _widest(axes[0].figure, columns, text) > width
    if is_upright:
        columns = distinct(plot.columns, _UPRIGHT_LETTERS)
    for place, (ax, panel) in enumerate(zip(axes, plot.panels, strict=True)):
        # On an axis without a label, seaborn makes every tick at each call: a quarter of the time.
        ax.set(xlabel="x", ylabel="y")
        panel.draw(ax)
        # With `y`, matplotlib does not measure every tick in search of a place for the title.
        ax.set_title(wrapped(panel.title, int(0.88 * letters)), y=1, **text)
        ax.set_xlabel(wrapped(panel.x_label, letters), **text)
        ax.set_ylabel(wrapped(panel.y_label, _ROW_LETTERS), **text)
        if rows:
            _name_rows(ax, rows if place % across == 0 else [], len(rows), plot.is_grid, text)
        if columns:
            ax.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=90 * is_upright, **text)
            ax.set_xlim(0, len(columns))


def _name_rows(ax: Axes, names: list[str], count: int, is_grid: bool, text: dict[str, Any]) -> None:
    places = np.arange(count) + 0.5
    ax.set_yticks(places[: len(names)], names, rotation=0, **text)
    ax.set_ylim(count, 0)
    if not is_grid:
        ax.tick_params(axis="y", pad=2 * _PAD)
        # Far quicker than a grid, which needs a tick for each line.
        ax.hlines(places, 0, 1, GRID, linewidth=0.8, transform=ax.get_yaxis_transform(), zorder=0)
        ax.grid(False, axis="y")


def _legend(
    owner: Figure | Axes, plot: Plot, text: dict[str, Any], room: float, **place: Any
) -> Legend:
    """In as many columns as there is room for."""
    labels = distinct(plot.legend, 50)
    handles = [Line2D([], [], **look) for look in plot.legend.values()]
    tight: dict[str, Any] = {"borderpad": 0, "handletextpad": 0.3, "columnspacing": 0.8}
    tight["handlelength"] = 1.2 if handles[0].get_linestyle() == "None" else 2
    for across in range(min(len(labels), 5), 0, -1):
        # The labels are set afterwards, since matplotlib drops one that starts with an underscore.
        legend = owner.legend(
            handles, ["-"] * len(labels), ncols=across, frameon=False, **place, **tight
        )
        for entry, label in zip(legend.get_texts(), labels, strict=True):
            entry.set(text=label, **text)
        width = legend.get_window_extent().width * _POINTS_PER_INCH / legend.figure.dpi
        if width <= room or across == 1:
            break
        legend.remove()
    return legend
