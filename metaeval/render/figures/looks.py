"""Colours, and the looks of lines and dots."""

from collections.abc import Sequence
from typing import Any

# Keywords of a matplotlib line.
Look = dict[str, Any]

# From Okabe and Ito's palette, which people with any common colour blindness can tell apart.
BLUE, ORANGE, GREY, INK = "#0072b2", "#d55e00", "#7d8791", "#1c232b"
FRAME, GRID = "#c5ccd3", "#e6eaee"
# From a heat map's lowest value, through the neutral one, to its highest.
SHADES = ("#dd7659", "#f4f4f2", "#559fd3")
_PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
_DASHES = ("-", "--", "-.", (0, (1, 1)))

STAR: Look = {"color": BLUE, "marker": "*", "markersize": 11, "linestyle": ""}
DOT: Look = {"color": BLUE, "marker": "o", "markersize": 6, "linestyle": ""}
SQUARE: Look = {"color": GREY, "marker": "s", "markersize": 5, "linestyle": ""}
DIAMOND: Look = {"color": ORANGE, "marker": "D", "markersize": 5, "linestyle": ""}
BAR: Look = {"color": INK, "marker": "|", "markersize": 10, "linestyle": ""}
CHANCE: Look = {"color": GREY, "linestyle": ":", "linewidth": 1}


def line_looks(names: Sequence[str]) -> dict[str, Look]:
    """Colours and dashes for any number of lines, so that they differ in print too."""
    looks = {}
    for position, name in enumerate(names):
        lap, colour = divmod(position, len(_PALETTE))
        dashes = _DASHES[(colour + lap) % len(_DASHES)]
        looks[name] = {"color": _PALETTE[colour], "linestyle": dashes, "linewidth": 1.4}
    return looks
