"""The look that figures share, their layout, and their export.

Margins are measured here, in inches, because matplotlib's own layout draws each figure twice.
"""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import matplotlib
import seaborn
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

# From Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#8a949e", "#1c232b"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
FONT_SIZE = 9.5

_LONGEST_LABEL = 44
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufffe\uffff]+")
_STYLE: dict[Any, Any] = {
    **seaborn.axes_style("whitegrid"),
    "font.size": FONT_SIZE,
    # Verdana is as wide as DejaVu Sans, so a viewer without the first gets the same layout.
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": FONT_SIZE,
    "axes.edgecolor": "#c5ccd3",
    "grid.color": "#e6eaee",
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    # Text stays text, so the viewer's own fonts cover every script.
    "svg.fonttype": "none",
    "svg.hashsalt": "metaeval",
    "pdf.fonttype": 42,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def export(draw: Callable[[], Figure], formats: Iterable[str]) -> dict[str, bytes]:
    """Draw a figure, and return its file in each format."""
    files = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing|Matplotlib currently does not")
        figure = draw()
        _add_fallback_fonts(figure)
        for kind in formats:
            file = io.BytesIO()
            figure.savefig(file, format=kind, dpi=200, metadata=_UNDATED.get(kind))
            files[kind] = file.getvalue()
    return files


def labels_of(names: Iterable[object]) -> list[str]:
    """Names on one line each, with the middle cut from those that are very long."""
    lines = (_UNPRINTABLE.sub(" ", str(name)) for name in names)
    half = _LONGEST_LABEL // 2
    return [
        line if len(line) <= _LONGEST_LABEL else f"{line[:half]}…{line[1 - half :]}"
        for line in lines
    ]


def width_of(labels: Iterable[str]) -> float:
    """The width of the widest label, in inches."""
    font = font_manager.FontProperties(size=FONT_SIZE)
    points = (text_to_path.get_text_width_height_descent(label, font, False)[0] for label in labels)
    return max(points, default=0.0) / 72


def framed(
    width: float, height: float, *, left: float, bottom: float, top: float = 0.1, right: float = 0.2
) -> tuple[Figure, Axes]:
    """One plot area of this size, inside these margins."""
    across, up = left + width + right, bottom + height + top
    figure = Figure(figsize=(across, up))
    return figure, figure.add_axes((left / across, bottom / up, width / across, height / up))


def panels(titles: Sequence[str], x_label: str, y_label: str) -> tuple[Figure, list[Axes]]:
    """A grid of small plots, one for each title."""
    titles = labels_of(titles)
    columns = min(len(titles), 2 if len(titles) == 4 else 3)
    rows = math.ceil(len(titles) / columns)
    cell_width, cell_height = max(2.45, width_of(titles) + 0.3), 2.0
    across, up = columns * cell_width + 0.4, rows * cell_height + 0.3
    figure = Figure(figsize=(across, up))
    axes = []
    for position, title in enumerate(titles):
        row, column = divmod(position, columns)
        left, bottom = column * cell_width + 0.8, up - (row + 1) * cell_height + 0.32
        size = ((cell_width - 0.65) / across, (cell_height - 0.65) / up)
        plot = figure.add_axes((left / across, bottom / up, *size))
        plot.set_title(title, y=1.0)
        plot.locator_params(nbins=4)
        plot.tick_params(labelsize=FONT_SIZE - 1, pad=0)
        axes.append(plot)
    figure.text(0.5, 0.08 / up, x_label, ha="center", va="bottom")
    figure.text(0.05 / across, 0.5, y_label, ha="left", va="center", rotation=90)
    return figure, axes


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
