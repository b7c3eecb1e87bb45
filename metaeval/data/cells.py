"""What the text of a cell spells: a number, a list, or a rating or a vote in words."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterable, Sequence
from unicodedata import normalize

import numpy as np

from metaeval.arrays import Floats
from metaeval.data.column_names import fold
from metaeval.data.groups import Cells
from metaeval.data.table import JSON_NUMBER, Cell, Column, File, as_text, shown

# How R, pandas, SQL and spreadsheets write an empty cell.
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"})

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?")
_GROUPED = {
    "point": re.compile(r"[+-]?[1-9][0-9]{0,2}([, '’][0-9]{3})+(\.[0-9]+)?"),
    "comma": re.compile(r"[+-]?[1-9][0-9]{0,2}([. '’][0-9]{3})+(,[0-9]+)?"),
}
_TO_POINT = {"point": str.maketrans("", "", ", '’"), "comma": str.maketrans(",", ".", ". '’")}

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_VALUE = re.compile(rf"{_STRING}|[+-]?[0-9.][0-9.eE+-]*+|None|null|nan|NaN|[Tt]rue|[Ff]alse", re.S)
# NumPy prints no commas, and Python's own parser would then join the texts into one.
_LIST = re.compile(rf"\s*+(?:(?:{_VALUE.pattern})(?:\s*+,\s*+|\s++|\Z))*+", re.S)

_YES = "yes y true t good correct right accept accepted acceptable pass passed"
_NO = "no n false f bad incorrect wrong reject rejected unacceptable fail failed"
YES_OR_NO = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)

_SIDED = ("", "model", "system", "candidate", "response", "output", "answer")
_TIES = (
    "tie tied tiebothbad tiebothgood draw equal same similar both bothbad bothgood neither "
    "nopreference"
)
_VOTES = {
    **{f"{noun}{side}": 1.0 for noun in _SIDED for side in ("a", "1") if noun or side == "a"},
    **{f"{noun}{side}": -1.0 for noun in _SIDED for side in ("b", "2") if noun or side == "b"},
    **dict.fromkeys(("left", "first", "awins", "abetter", "aisbetter"), 1.0),
    **dict.fromkeys(("right", "second", "bwins", "bbetter", "bisbetter"), -1.0),
    **dict.fromkeys(_TIES.split(), 0.0),
}
_SIGNS = {"a>b": 1.0, "a>>b": 1.0, "b>a": -1.0, "b>>a": -1.0, "a<b": -1.0, "a=b": 0.0, "=": 0.0}


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.strip().casefold() in MISSING


def parse_number(cell: Cell, mark: str) -> float | None:
    """The finite number that a cell spells with the decimal mark `point` or `comma`, or None."""
    text = normalize("NFKC", as_text(cell)).strip().lower().replace("−", "-")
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


def parse_list(text: str) -> tuple[Cell, ...] | None:
    """The values of a flat list in brackets, or None if the text is not one."""
    text = text.strip()
    if text[:1] + text[-1:] != "[]" or not _LIST.fullmatch(text[1:-1]):
        return None
    try:
        return tuple(_value(token) for token in _VALUE.findall(text[1:-1]))
    except (SyntaxError, ValueError):
        return None


def _value(token: str) -> Cell:
    if token[0] not in "'\"":
        return () if token in ("None", "null", "nan", "NaN") else token
    if "\\" not in token:
        return token[1:-1]
    try:
        text = json.loads(token, strict=False)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):
            text = ast.literal_eval(token)
    return without_surrogates(text)


def without_surrogates(text: str) -> str:
    """Replace half a character, which an escape can spell but no file can hold, with U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def split_cell(cell: Cell, separator: str | None) -> tuple[Cell, ...]:
    """The values in a cell: none if it is empty, and one if it holds no list."""
    if isinstance(cell, tuple):
        return cell
    values = parse_list(cell)
    if values is not None:
        return values
    if not cell.strip():
        return ()
    return tuple(part.strip() for part in cell.split(separator)) if separator else (cell,)


def is_distribution(values: tuple[Cell, ...]) -> bool:
    """Whether a list holds probabilities that add up to one."""
    numbers = [float(v) for v in values if isinstance(v, str) and JSON_NUMBER.fullmatch(v)]
    return len(numbers) == len(values) > 1 and min(numbers) >= 0 and abs(sum(numbers) - 1) < 0.02


def word(cell: Cell) -> str:
    """A cell without differences of case and spacing."""
    return " ".join(normalize("NFKC", as_text(cell)).casefold().split())


def is_rating_word(cell: Cell, scale: Sequence[str]) -> bool:
    return word(cell) in YES_OR_NO or word(cell) in map(word, scale)


def stated_votes(scale: Sequence[str]) -> dict[str, float]:
    """A scale runs from A to B, and its middle, if it has one, is the tie."""
    middle = (len(scale) - 1) / 2
    return {word(text): float((middle > at) - (middle < at)) for at, text in enumerate(scale)}


def vote(cell: Cell) -> float | None:
    """1 where a cell says that A won, -1 for B, 0 for a tie, and None if it says none of them."""
    return _SIGNS.get(word(cell).replace(" ", ""), _VOTES.get(fold(as_text(cell))))


def are_plain(cells: Cells) -> bool:
    """Whether all are empty or spelled like plain numbers, without a Python statement for each."""
    try:
        return not "".join(cells).encode(errors="replace").translate(None, b"0123456789.+-eE")
    except TypeError:  # A list is among them.
        return False


def with_words(cells: Cells) -> list[Cell]:
    """The distinct cells that have a letter."""
    if are_plain(cells):
        return []
    return [cell for cell in dict.fromkeys(cells) if any(map(str.isalpha, as_text(cell)))]
