"""Room for labels: their length, grids of panels, legends, and names beside points."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from metaeval.arrays import Floats
from metaeval.render.bidi import isolated
from metaeval.render.figures import chart as c

_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_LINE = 14.0
# Where a name may stand, nearest first: beside its point, or further off at the end of a line.
_DIRECTIONS = [(1, 0), (-1, 0), (0, -1), (0, 1), (0.7, -0.7), (-0.7, 0.7), (-0.7, -0.7), (0.7, 0.7)]
_OFFSETS = [(x, y, distance) for distance in (5, 13, 22, 34, 48) for x, y in _DIRECTIONS]


def labels_of(names: Iterable[object], longest: int = 44) -> list[str]:
    """Names on one line each, with the middle cut from those that are very long."""
    lines, half = (_UNPRINTABLE.sub(" ", str(name)) for name in names), longest // 2
    return [
        isolated(line if len(line) <= longest else f"{line[:half]}…{line[1 - half :]}")
        for line in lines
    ]


def key(
    text: str, colour: str, marker: c.Marker | None = None, dashes: c.Dashes | None = None
) -> c.Key:
    return c.Key(0, 0, text, colour, marker, dashes)


def panel(x: c.Axis, y: c.Axis, marks: Sequence[c.Mark], title: str = "") -> c.Panel:
    """A panel that `arrange` has still to place."""
    return c.Panel(0, 0, 0, 0, x, y, marks, title)


def arrange(
    panels: Sequence[c.Panel],
    size: tuple[float, float],
    labels: tuple[str, str],
    keys: Sequence[c.Key] = (),
    columns: int = 3,
) -> c.Chart:
    """Panels of this size in a grid, with the legend above and the axes' labels outside."""
    columns = 2 if len(panels) == 4 and columns == 3 else min(columns, len(panels))
    x_label, y_label = labels_of(labels, 90)
    titles = c.width_of(each.title for each in panels)
    margins = [
        c.width_of(text for each in panels[column::columns] for _, text in each.y.ticks) + 14
        for column in range(columns)
    ]
    width, height = max(size[0], titles - 10), size[1]
    lefts = (14 if y_label else 0) + np.cumsum(margins) + width * np.arange(columns)
    across = max(lefts[-1] + width + 16, c.width_of([x_label]) + 8)
    across = max(across, c.width_of(each.text for each in keys) + 34)
    legend = list(_in_rows(keys, across))
    above = 22 if titles else 4
    top, step = (legend[-1].top + 10 if legend else 2) + above, height + 20 + above
    placed = [
        replace(each, left=lefts[at % columns], top=top + at // columns * step)
        for at, each in enumerate(panels)
    ]
    placed = [replace(each, width=width, height=height) for each in placed]
    return c.Chart(across, placed[-1].top + height + 36, placed, x_label, y_label, legend)


def _in_rows(keys: Sequence[c.Key], width: float) -> Iterator[c.Key]:
    left, top = 6.0, 9.0
    for each in keys:
        needed = c.width_of([each.text]) + 24
        if left > 6 and left + needed > width:
            left, top = 6.0, top + _LINE
        yield replace(each, left=left, top=top)
        left += needed + 10


def named_points(
    points: Floats,
    labels: Sequence[tuple[str, str]],
    x: c.Axis,
    y: c.Axis,
    size: tuple[float, float],
) -> Iterator[c.Mark]:
    """Each name, with its colour, in the nearest free place. Earlier ones choose first.

    points: shape (n, 2). A name for which no place is left is not shown.
    """
    places = np.column_stack([x.share(points[:, 0]), y.share(points[:, 1])]) * size
    # What is taken, as centres and half sizes.
    centres, halves = places, np.full_like(places, 3.5)
    directions, distances = np.array(_OFFSETS)[:, :2], np.array(_OFFSETS)[:, 2:]

    def in_data(place: Floats) -> tuple[float, float]:
        across, up = place / size
        return x.low + across * (x.high - x.low), y.low + up * (y.high - y.low)

    for place, (name, colour) in zip(places, labels, strict=False):
        half = np.array([c.width_of([name], c.SMALL_FONT) / 2 + 0.5, 4.5])
        ends = place + directions * distances
        tries = ends + np.sign(directions) * half
        overlaps = (np.abs(tries[:, None] - centres) < half + halves).all(axis=2).any(axis=1)
        free = np.flatnonzero(~overlaps & ((tries >= half) & (tries <= size - half)).all(axis=1))
        if not len(free):
            continue
        centre, end = tries[free[0]], ends[free[0]]
        centres, halves = np.vstack([centres, centre]), np.vstack([halves, half])
        if math.dist(place, end) > 8:
            across, up = zip(in_data(place), in_data(end), strict=True)
            yield c.Line(across, up, c.GREY, 0.5)
        yield c.Label(*in_data(centre), name, colour)
