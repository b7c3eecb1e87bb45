"""A table as a spreadsheet wants it: one plain number, or one text, in each field."""

import math
import re
from collections.abc import Iterator

from metaeval.files import escape_cell
from metaeval.render.document import Cell, Table

_NUMBER = re.compile(r"[−+-]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[−+-]?\d+)?%?")
_INTERVAL = re.compile(rf"\[({_NUMBER.pattern}), ({_NUMBER.pattern})\]")
# These say how a number was rounded, as in "< 0.001", or that there is none.
_NOT_WORDS = " ()<>–"


def to_fields(table: Table) -> list[list[str]]:
    """The headings and the rows. A column whose cells show several things becomes several."""
    columns: list[list[str]] = []
    for at, header in enumerate(table.flat_headers):
        cells = [dict(_parts(row[at])) for row in table.rows]
        parts = dict.fromkeys(part for cell in cells for part in cell)
        for part in sorted(parts or [""], key=lambda part: (part != "", part in ("note", "mark"))):
            heading = f"{header} ({part})" if part else header
            columns.append([escape_cell(heading), *(cell.get(part, "") for cell in cells)])
    return list(map(list, zip(*columns, strict=True)))


def _parts(cell: Cell) -> Iterator[tuple[str, str]]:
    """Each field of a cell, under the words that its heading gains."""
    text, detail = (_INTERVAL.sub("", each) for each in (cell.text, cell.detail))
    if cell.value is None:
        yield "", escape_cell(cell.text)
        if cell.detail:
            yield "detail", escape_cell(cell.detail)
    elif cell.bounds:
        yield from zip(("low", "high"), map(_plain, cell.bounds), strict=True)
    else:
        yield from _figures(text, cell.value)
        if interval := _INTERVAL.search(cell.text + cell.detail):
            yield from zip(("low", "high"), map(_read, interval.groups()), strict=True)
        if aside := _NUMBER.search(detail):
            yield _words(detail) or "in brackets", _read(aside[0])
        elif detail:
            yield "detail", escape_cell(detail)
    if cell.mark:
        yield "mark", cell.mark


def _figures(text: str, value: float) -> Iterator[tuple[str, str]]:
    numbers = _NUMBER.findall(text)
    if len(numbers) > 1:  # "3 of 4", or "90 to 100".
        before = ["", *map(str.strip, _NUMBER.split(text)[1:-1])]
        yield from zip(before, map(_read, numbers), strict=True)
        return
    if math.isfinite(value):
        yield "", _plain(value)
    if words := _words(text):
        yield "note", escape_cell(words)


def _words(text: str) -> str:
    return _NUMBER.sub("", text).strip(_NOT_WORDS)


def _read(shown: str) -> str:
    number = float(shown.replace("−", "-").replace(",", "").removesuffix("%"))
    return _plain(number / 100 if shown.endswith("%") else number)


def _plain(value: float) -> str:
    return f"{value:z.12g}" if math.isfinite(value) else ""
