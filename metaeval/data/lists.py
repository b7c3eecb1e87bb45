"""Lists that were written into one cell, as JSON, as Python or NumPy prints them, or by hand."""

import ast
import json
import re
import warnings

from metaeval.data.table import JSON_NUMBER, Cell

_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_VALUE = re.compile(rf"{_STRING}|[+-]?[0-9.][0-9.eE+-]*+|None|null|nan|NaN|[Tt]rue|[Ff]alse", re.S)
# NumPy prints no commas, and Python's own parser would then join the texts into one.
_LIST = re.compile(rf"\s*+(?:(?:{_VALUE.pattern})(?:\s*+,\s*+|\s++|\Z))*+", re.S)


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
