"""Cells to numbers, with either decimal mark and no guess where both would fit."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from metaeval.arrays import Floats
from metaeval.data.table import Cell, Column, File, as_text, shown

# How R, pandas, SQL and spreadsheets write an empty cell.
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"})

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?")
_GROUPED = {
    "point": re.compile(r"[+-]?[1-9][0-9]{0,2}([, '’][0-9]{3})+(\.[0-9]+)?"),
    "comma": re.compile(r"[+-]?[1-9][0-9]{0,2}([. '’][0-9]{3})+(,[0-9]+)?"),
}
_TO_POINT = {"point": str.maketrans("", "", ", '’"), "comma": str.maketrans(",", ".", ". '’")}


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.strip().casefold() in MISSING


def parse_number(cell: Cell, mark: str) -> float | None:
    """The finite number that a cell spells with the decimal mark `point` or `comma`, or None."""
    text = unicodedata.normalize("NFKC", as_text(cell)).strip().lower().replace("−", "-")
    divisor = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip().removeprefix("'")
    if _GROUPED[mark].fullmatch(text) or (mark == "comma" and not re.search("[. '’]", text)):
        text = text.translate(_TO_POINT[mark])
    elif mark == "comma":
        return None
    value = float(text) / divisor if _PLAIN.fullmatch(text) else math.inf
    return value if math.isfinite(value) else None


def is_number(cell: Cell) -> bool:
    return any(parse_number(cell, mark) is not None for mark in _GROUPED)


def to_numbers(column: Column, remedy: str) -> Floats:
    """Shape (rows,), NaN where missing. `remedy` ends the message about a bad cell."""
    values = np.empty(len(column.cells))
    # Stacked files may come from different countries.
    for code, file in enumerate(column.places.files):
        rows = np.flatnonzero(column.places.codes == code)
        part = column.take(rows)
        plain = _plain_numbers(part, file)
        values[rows] = _any_numbers(part, file, remedy) if plain is None else plain
    return values


def _plain_numbers(column: Column, file: File) -> Floats | None:
    """The fast path, for numbers as programs write them."""
    try:
        values = np.where(column.cells == "", "nan", column.cells).astype(float)
        # float() would take 1_0 for 10.
        odd = "_" in "".join(column.cells) or np.isinf(values).any() or file.decimal == "comma"
    except (TypeError, ValueError):
        return None
    return None if odd else values


def _any_numbers(column: Column, file: File, remedy: str) -> Floats:
    distinct = [cell for cell in dict.fromkeys(column.cells) if not is_missing(cell)]
    readings = {mark: [parse_number(cell, mark) for cell in distinct] for mark in _GROUPED}
    for cell, point, comma in zip(distinct, readings["point"], readings["comma"], strict=True):
        if point is None and comma is None:
            raise column.error(cell, f"{shown(cell)} is not a number. {remedy}")
    values = dict(zip(distinct, readings[_mark(column, file, distinct, readings)], strict=True))
    return np.array([values.get(cell, math.nan) for cell in column.cells], dtype=float)


def _mark(
    column: Column, file: File, cells: list[Cell], readings: dict[str, list[float | None]]
) -> str:
    """The one decimal mark under which all of a column's cells are numbers."""
    misfits = {
        mark: cells[values.index(None)] for mark, values in readings.items() if None in values
    }
    if file.stated and file.decimal:
        if file.decimal in misfits:
            cell = misfits[file.decimal]
            raise column.error(
                cell, f"{shown(cell)} has no decimal {file.decimal}. Correct it or --decimal."
            )
        return file.decimal
    if len(misfits) == 2:
        raise column.error(
            misfits["point"],
            f"{shown(misfits['point'])} has a decimal comma, but {shown(misfits['comma'])} has a "
            "decimal point. Use one mark in a column.",
        )
    if misfits:
        return "comma" if "point" in misfits else "point"
    doubtful = [
        cell
        for cell, point, comma in zip(cells, readings["point"], readings["comma"], strict=True)
        if point != comma
    ]
    commas = ["," in cell for cell in doubtful]
    if file.decimal == "comma" and all(commas):
        return "comma"
    if not any(commas) and not _could_be_thousands(cells, file):
        return "point"
    raise column.error(
        doubtful[0],
        f"the mark in {shown(doubtful[0])} may set off decimals or thousands. Say which is the "
        "decimal mark with --decimal point or --decimal comma.",
    )


def _could_be_thousands(cells: Iterable[Cell], file: File) -> bool:
    """Whether 1.234 stands beside the likes of 987 in a file of the decimal-comma kind."""
    return file.decimal == "comma" and any(re.fullmatch("[0-9]{3}", as_text(c)) for c in cells)
