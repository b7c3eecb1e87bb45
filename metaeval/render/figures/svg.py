"""A chart as an SVG file. Text stays text, so the viewer's own fonts cover every script."""

from collections.abc import Iterator
from html import escape

import numpy as np

from metaeval.arrays import Floats
from metaeval.render.figures import chart as c

_SHAPES = {
    "o": "m-{r} 0a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0 -{d} 0",
    "s": "m-{r} -{r}h{d}v{d}h-{d}z",
    "D": "m0 -{k}l{k} {k}l-{k} {k}l-{k} -{k}z",
}
_RGB = np.array([list(bytes.fromhex(colour[1:])) for colour in c.SHADES])


def to_svg(chart: c.Chart) -> str:
    width, height = round(chart.width), round(chart.height)
    across, down = chart.centre
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        # Verdana is as wide as DejaVu Sans, so a viewer without the first gets the same layout.
        f'viewBox="0 0 {width} {height}" font-family="DejaVu Sans,Verdana,sans-serif" '
        f'font-size="{c.FONT_SIZE}" fill="{c.INK}" text-anchor="middle">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        *(part for panel in chart.panels for part in _panel(panel)),
        _text(across, height - 9, chart.x_label),
        _text(9, down, chart.y_label, angle=90),
    ]
    for key in chart.legend:
        if key.dashes is not None:
            ends = f"M{key.left:.1f} {key.top:.1f}h18"
            parts.append(_stroke(ends, key.colour, 1.5, key.dashes))
        if key.marker:
            parts.append(_markers([f"{key.left + 9:.1f} {key.top:.1f}"], key.colour, key.marker, 6))
        parts.append(_text(key.left + 22, key.top, key.text, "start"))
    return "\n".join(filter(None, parts)) + "\n</svg>\n"


def _panel(panel: c.Panel) -> Iterator[str]:
    right, bottom = panel.left + panel.width, panel.top + panel.height
    columns = [(float(_across(panel, at)), text) for at, text in panel.x.ticks]
    rows = [(float(_down(panel, at)), text) for at, text in panel.y.ticks]
    if panel.is_heat_map:
        yield from (_text(x, panel.top - 6, text, "start", c.SLANT) for x, text in columns)
    else:
        lines = [f"M{x:.1f} {panel.top:.1f}V{bottom:.1f}" for x, _ in columns]
        lines += [f"M{panel.left:.1f} {y:.1f}H{right:.1f}" for y, _ in rows]
        yield _stroke("".join(lines), c.GRID, 0.8)
        frame = f"M{panel.left:.1f} {panel.top:.1f}H{right:.1f}V{bottom:.1f}H{panel.left:.1f}z"
        yield _stroke(frame, c.FRAME, 0.8)
        yield from (_text(x, bottom + 9, text) for x, text in columns)
    yield from (_text(panel.left - 4, y, text, "end") for y, text in rows)
    yield _text(panel.left + panel.width / 2, panel.top - 9, panel.title)
    yield f'<g font-size="{c.SMALL_FONT}">'
    for mark in panel.marks:
        yield from _mark(panel, mark)
    yield "</g>"


def _mark(panel: c.Panel, mark: c.Mark) -> Iterator[str]:
    def places(x: c.Numbers, y: c.Numbers) -> list[str]:
        points = np.column_stack([_across(panel, x), _down(panel, y)])
        return [f"{a:.1f} {b:.1f}" for a, b in points[np.isfinite(points).all(axis=1)].tolist()]

    if isinstance(mark, c.Cells):
        yield from _cells(panel, mark)
    elif isinstance(mark, c.Label):
        text = _text(float(_across(panel, mark.x)), float(_down(panel, mark.y)), mark.text)
        yield text.replace("<text", f'<text fill="{mark.colour}"', 1)
    elif isinstance(mark, c.Band):
        if outline := [*places(mark.x, mark.low), *reversed(places(mark.x, mark.high))]:
            yield f'<path d="M{" ".join(outline)}z" fill="{mark.colour}" opacity=".16"/>'
    elif not (points := places(mark.x, mark.y)):
        return
    elif isinstance(mark, c.Points):
        yield _markers(points, mark.colour, mark.marker, mark.size)
    else:
        yield _stroke("M" + " ".join(points), mark.colour, mark.width, mark.dashes)


def _cells(panel: c.Panel, cells: c.Cells) -> Iterator[str]:
    rows, columns = cells.shades.shape
    width, height = panel.width / columns, panel.height / rows
    channels = [np.interp(np.nan_to_num(cells.shades), (-1, 0, 1), own) for own in _RGB.T]
    colours = np.round(channels).astype(int).transpose(1, 2, 0).tolist()
    for row, column in np.argwhere(np.isfinite(cells.shades)).tolist():
        left, top = panel.left + column * width, panel.top + row * height
        box = f"M{left + 0.5:.1f} {top + 0.5:.1f}h{width - 1:g}v{height - 1:g}h{1 - width:g}z"
        yield f'<path d="{box}" fill="#{bytes(colours[row][column]).hex()}"/>'
        yield _text(left + width / 2, top + height / 2, cells.texts[row][column])


def _across(panel: c.Panel, values: c.Numbers | float) -> Floats:
    return panel.left + panel.width * panel.x.share(values)


def _down(panel: c.Panel, values: c.Numbers | float) -> Floats:
    return panel.top + panel.height * (1 - panel.y.share(values))


def _markers(places: list[str], colour: str, marker: c.Marker, size: float) -> str:
    shape = _SHAPES[marker].format(r=size / 2, d=size, k=round(size * 0.7, 1))
    return f'<path d="{"".join(f"M{place}{shape}" for place in places)}" fill="{colour}"/>'


def _stroke(path: str, colour: str, width: float, dashes: c.Dashes = ()) -> str:
    dashed = f' stroke-dasharray="{" ".join(map(str, dashes))}"' if dashes else ""
    return (
        path and f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"{dashed}/>'
    )


def _text(x: float, y: float, text: str, anchor: c.Anchor = "middle", angle: float = 0) -> str:
    """`y` is the middle of the line. Not every program that opens SVG can centre text itself."""
    extra = "" if anchor == "middle" else f' text-anchor="{anchor}"'
    extra += f' transform="rotate({-angle} {x:.1f} {y:.1f})"' if angle else ""
    return text and f'<text x="{x:.1f}" y="{y + 3:.1f}"{extra}>{escape(text, False)}</text>'
