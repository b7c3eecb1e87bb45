"""How numbers are written, and how a tidy table becomes a table of a report."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from metaeval.render.document import Cell, Table

UNDEFINED = "–"
Record = Mapping[Any, Any]
# A column's name shows its text; a function makes the cell from the whole row.
Source = str | Callable[[Record], Cell]


def table_of(
    caption: str,
    frame: pd.DataFrame,
    columns: Mapping[str, Source] | Sequence[tuple[str, Source]],
    name: str = "",
    notes: Sequence[str] | None = None,
) -> list[Table]:
    """The table, without the columns that are empty; no table if the frame has no row.

    Unless `notes` are given, those of the frame's `note` column become footnotes.
    """
    rows = records(frame)
    pairs = columns.items() if isinstance(columns, Mapping) else columns
    filled = [(header, [_cell_of(row, source) for row in rows]) for header, source in pairs]
    shown = [(h, cells) for h, cells in filled if any(c.text.strip(UNDEFINED) for c in cells)]
    if not shown:
        return []
    if notes is None:
        notes = list(dict.fromkeys(row.get("note", "") for row in rows))
        if len(notes) > 1:
            marks = {note: str(place) for place, note in enumerate(filter(None, notes), 1)}
            shown.append(("Note", [Cell(marks.get(row["note"], "")) for row in rows]))
            notes = [f"Note {mark}: {note}" for note, mark in marks.items()]
    headers, cells = zip(*shown, strict=True)
    notes = [*notes, *(TERMS[header] for header in headers if header in TERMS)]
    return [Table(caption, headers, list(zip(*cells, strict=True)), name, [*filter(None, notes)])]


def _cell_of(row: Record, source: Source) -> Cell:
    return Cell(str(row[source])) if isinstance(source, str) else source(row)


def fixed(value: float, digits: int = 3) -> str:
    return UNDEFINED if pd.isna(value) else f"{value:z.{digits}f}".replace("-", "−")


def significant(value: float) -> str:
    """A score or rating on a scale of its own, to four significant digits."""
    if pd.isna(value):
        return UNDEFINED
    return (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.4g}").replace("-", "−")


def decimals_for(values: "pd.Series[float]") -> Callable[[float], str]:
    """One number of decimals for a whole column, enough to show its largest value."""
    largest = values.abs().max()
    if not 0 < largest < math.inf:
        return fixed
    if largest < 1e-4:
        return significant
    return partial(fixed, digits=max(0, 2 - math.floor(math.log10(largest))) + (largest >= 1))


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
    column: str,
    write: Callable[[float], str] = fixed,
    strong: Callable[[Record], bool] | None = None,
) -> Callable[[Record], Cell]:
    def cell(row: Record) -> Cell:
        value: float = math.nan if pd.isna(row[column]) else float(row[column])
        return Cell(write(value), value, strong is not None and bool(strong(row)))

    return cell


def interval(write: Callable[[float], str] = fixed, prefix: str = "") -> Callable[[Record], Cell]:
    """Of the columns `low` and `high`, whose names may have a prefix."""

    def cell(row: Record) -> Cell:
        ends = (row[prefix + end] for end in ("low", "high"))
        low, high = (math.nan if pd.isna(end) else float(end) for end in ends)
        text = UNDEFINED if math.isnan(low) else f"[{write(low)}, {write(high)}]"
        return Cell(text, low, bounds=(low, high))

    return cell


def named(column: str, names: Mapping[str, str]) -> Callable[[Record], Cell]:
    return lambda row: Cell(names.get(row[column], row[column]))


def scoped_notes(rows: pd.DataFrame) -> list[str]:
    """Each note once, behind its metrics and coefficients unless it holds for all."""
    notes = []
    for note, own in rows[rows["note"] != ""].groupby("note", sort=False):
        scope = [
            ", ".join(own[column].unique())
            for column in ("metric", "coefficient")
            if own[column].nunique() < rows[column].nunique()
        ]
        notes.append(f"{'; '.join(scope)}: {note}" if scope else str(note))
    return notes


# Column headings that a newcomer cannot decode. A table that has one explains it underneath.
TERMS = {
    "p, corrected": "A small p means that chance is an unlikely cause. It is corrected for the "
    "number of tests and an interval is not, so an interval can exclude 0 where p is large.",
    "Adjusted": "The adjusted interval allows for picking the best of these metrics.",
    "Accuracy": "Accuracy is how often the label is exactly people's.",
    "Kappa": "Kappa is accuracy rescaled so that chance is 0 and perfect is 1.",
    "Linear kappa": "Linear kappa gives part of the credit for a near miss.",
    "Quadratic kappa": "Quadratic kappa counts a miss by the square of its size.",
    "MCC": "MCC is Matthews' correlation between the labels: 0 is chance, and 1 is perfect.",
    "Balanced accuracy": "Balanced accuracy weighs each of people's labels equally.",
    "True positive rate": "The true positive rate is the share of good outputs that are accepted.",
    "True negative rate": "The true negative rate is the share of bad outputs that are rejected.",
    "Offset": "The offset is the judge's grade minus the raters' mean.",
    "Alpha over runs": "Alpha is 1 if repeated runs always agree, and 0 if only by chance.",
}


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows. Several times faster than `to_dict`, which matters with many of them."""
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in table.to_numpy(dtype=object).tolist()]
