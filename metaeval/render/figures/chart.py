"""What a figure shows and where. Marks are in the data's units, and all else in points."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from metaeval.arrays import Floats

# From Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#7d8791", "#1c232b"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
FRAME, GRID = "#c5ccd3", "#e6eaee"
# From a heat map's lowest value, through the neutral one, to its highest.
SHADES = ("#dd7659", "#f4f4f2", "#559fd3")
FONT_SIZE, SMALL_FONT = 9.5, 8.0
SLANT = 35

Marker = Literal["o", "s", "D"]
Anchor = Literal["start", "middle", "end"]
Dashes = tuple[float, ...]
Numbers = Sequence[float] | Floats

# DejaVu Sans, in ems. Other Latin letters are about 0.62 wide.
_WIDTHS = dict.fromkeys("iljI'|.,:; ", 0.31) | dict.fromkeys("frt()[]-/", 0.4)
_WIDTHS |= dict.fromkeys("ABCDGHKNOQRUVXZ", 0.73) | dict.fromkeys("mwMW%@=+<>≥≤−…", 0.92)


@dataclass(frozen=True)
class Points:
    x: Numbers
    y: Numbers
    colour: str = BLUE
    marker: Marker = "o"
    size: float = 6


@dataclass(frozen=True)
class Line:
    x: Numbers
    y: Numbers
    colour: str = BLUE
    width: float = 1.5
    dashes: Dashes = ()


@dataclass(frozen=True)
class Band:
    x: Numbers
    low: Numbers
    high: Numbers
    colour: str = BLUE


@dataclass(frozen=True)
class Label:
    """Small text, centred on its place."""

    x: float
    y: float
    text: str
    colour: str = INK


@dataclass(frozen=True)
class Cells:
    """A heat map of unit squares. `shades` run from -1 through 0, which is neutral, to 1."""

    shades: Floats
    texts: Sequence[Sequence[str]]


Mark = Points | Line | Band | Label | Cells


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def around(cls, values: Iterable[float], ticks: int = 5, margin: float = 0.06) -> Self:
        """Wide enough for these values, with at most about this many round ticks."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        span = high - low if high - low > 1e-12 * abs(high) else abs(high) or 1.0
        low, high = low - margin * span, high + margin * span
        if not 0 < high - low < math.inf:
            return cls(-1, 1, [])
        power = 10.0 ** math.floor(math.log10((high - low) / ticks))
        step = next(power * k for k in (1, 2, 5, 10) if power * k * ticks >= high - low)
        places = np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
        digits = max(0, -math.floor(math.log10(step) + 1e-9))
        layout = f"z,.{digits}f" if 1e-5 < step < 1e6 else "z.3g"
        return cls(low, high, [(at, format(at, layout).replace("-", "−")) for at in places])

    @classmethod
    def of_names(cls, names: Sequence[str], downward: bool = False) -> Self:
        """The names stand at 0.5, 1.5 and so on."""
        ticks = [(place + 0.5, name) for place, name in enumerate(names)]
        return cls(len(names), 0, ticks) if downward else cls(0, len(names), ticks)

    def ticked_at(self, values: Numbers) -> Self:
        """With a tick at each of these values in place of round ones, if they have room."""
        places = np.unique(values)
        is_crowded = np.diff(self.share(places), prepend=-1).min(initial=1) < 0.08
        if is_crowded or (places != places.round(1)).any():
            return self
        return replace(self, ticks=[(at, f"{at:zg}".replace("-", "−")) for at in places])

    def share(self, values: Numbers | float) -> Floats:
        return np.asarray(np.subtract(values, self.low) / (self.high - self.low), dtype=float)


@dataclass(frozen=True)
class Panel:
    """One plot area. A heat map has no frame, and its columns are named at the top."""

    left: float
    top: float
    width: float
    height: float
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    title: str = ""

    @property
    def is_heat_map(self) -> bool:
        return any(isinstance(mark, Cells) for mark in self.marks)


@dataclass(frozen=True)
class Key:
    """An entry of a legend, which starts at `left`."""

    left: float
    top: float
    text: str
    colour: str
    marker: Marker | None = None
    dashes: Dashes | None = None


@dataclass(frozen=True)
class Chart:
    """The labels of the axes serve all panels."""

    width: float
    height: float
    panels: Sequence[Panel]
    x_label: str = ""
    y_label: str = ""
    legend: Sequence[Key] = field(default_factory=list)

    @property
    def centre(self) -> tuple[float, float]:
        """The middle of the panels, or as near as leaves room for `x_label`."""
        left = min(panel.left for panel in self.panels)
        right = max(panel.left + panel.width for panel in self.panels)
        half = width_of([self.x_label]) / 2
        top, last = self.panels[0].top, self.panels[-1]
        return max(half, min((left + right) / 2, self.width - half)), (
            top + last.top + last.height
        ) / 2


def width_of(labels: Iterable[str], size: float = FONT_SIZE) -> float:
    """About how wide the widest label is."""

    def width(character: str) -> float:
        if unicodedata.category(character) in ("Mn", "Cf"):
            return 0
        return (
            1 if unicodedata.east_asian_width(character) in "WF" else _WIDTHS.get(character, 0.62)
        )

    return size * max((sum(map(width, label)) for label in labels), default=0)
