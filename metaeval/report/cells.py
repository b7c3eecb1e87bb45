"""How numbers are written, and how a tidy table becomes a table of a report."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from metaeval.report.document import Cell, Table

UNDEFINED = "–"
Line = Mapping[Any, Any]
# A column's name shows its text; a function makes the cell from the whole line.
Source = str | Callable[[Line], Cell]


def table_of(
    caption: str, frame: pd.DataFrame, columns: Mapping[str, Source], name: str = ""
) -> list[Table]:
    """The table, without the columns that are empty; no table if the frame has no line."""
    lines = frame.to_dict("records")
    cells = {
        header: [_cell_of(line, source) for line in lines] for header, source in columns.items()
    }
    shown = {
        h: column for h, column in cells.items() if any(c.text.strip(UNDEFINED) for c in column)
    }
    if not shown:
        return []
    return [Table(caption, list(shown), list(zip(*shown.values(), strict=True)), name)]


def _cell_of(line: Line, source: Source) -> Cell:
    return Cell(str(line[source])) if isinstance(source, str) else source(line)


def fixed(value: float, digits: int = 3) -> str:
    return UNDEFINED if pd.isna(value) else f"{value:z.{digits}f}".replace("-", "−")


def significant(value: float) -> str:
    """A score or rating on a scale of its own, to four significant digits."""
    if pd.isna(value):
        return UNDEFINED
    return (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.4g}").replace("-", "−")


def p_text(value: float) -> str:
    return "< 0.001" if value < 0.001 else fixed(value)


def percent_text(value: float) -> str:
    if pd.isna(value):
        return UNDEFINED
    # Rounding must not turn "nearly always" into "always", nor "seldom" into "never".
    return "< 1%" if 0 < value < 0.005 else "> 99%" if 0.995 <= value < 1 else f"{value:.0%}"


def count_text(value: float) -> str:
    return UNDEFINED if pd.isna(value) else "no limit" if math.isinf(value) else f"{value:,.0f}"


def number(
    column: str, write: Callable[[float], str] = fixed, strong: Callable[[Line], bool] | None = None
) -> Callable[[Line], Cell]:
    def cell(line: Line) -> Cell:
        value = math.nan if pd.isna(line[column]) else float(line[column])
        return Cell(write(value), value, strong is not None and bool(strong(line)))

    return cell


def interval(
    low: str = "low", high: str = "high", write: Callable[[float], str] = fixed
) -> Callable[[Line], Cell]:
    def cell(line: Line) -> Cell:
        if pd.isna(line[low]) and pd.isna(line[high]):
            return Cell(UNDEFINED, math.nan)
        return Cell(f"[{write(line[low])}, {write(line[high])}]", float(line[low]))

    return cell


def yes_or_no(column: str) -> Callable[[Line], Cell]:
    return lambda line: Cell("yes" if line[column] else "no")


def named(column: str, names: Mapping[str, str]) -> Callable[[Line], Cell]:
    return lambda line: Cell(names.get(line[column], line[column]))
