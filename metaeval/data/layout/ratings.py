"""Cells of ratings, in any layout and spelling, to a row for each rating."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.cells import (
    YES_OR_NO,
    is_missing,
    is_number,
    parse_number,
    split_cell,
    to_numbers,
    word,
)
from metaeval.data.column_names import fold
from metaeval.data.decisions import RatingColumn
from metaeval.data.groups import Cells, cells_of, constant, group, map_distinct, occurrence
from metaeval.data.layout.candidates import once_for_all_runs
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Column, as_text, shown
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, mark_quoted, notice, warning
from metaeval.prose import counted, some

_MOST_STEPS = 20
_NO_NUMBER = "is not a number"
_WORDS = "List all the words, lowest first, with --scale. If they have no order, use --nominal."
# As forms write a step of a scale: `4 - Agree`, `4 (agree)`, `4. Agree`.
_LABELLED_STEP = re.compile(r"(-?[0-9]+)(?: ?[-–:=(] ?|\. )[^\W\d_]")
# Numbers that surveys and scripts write where there is no rating or no score. With each code,
# the range in which all other values must lie for it to stand apart.
_CODES = dict.fromkeys((-1, -9, -99, -100, -999), (0, np.inf)) | {99: (0, 10), 999: (0, 100)}
# With fewer steps up than this, raters' columns may be in order by chance.
_STEPS_OF_SORTED_COLUMNS = 30


class TableRatings(NamedTuple):
    """frames: one for each column, as `Dataset.ratings` is, and with a `label` where nominal.

    sorted_columns: those that hold each row's ratings in order of size.
    """

    frames: list[pd.DataFrame]
    sorted_columns: tuple[str, ...]
    notes: list[Finding]


def gather_ratings(joined: JoinedTable) -> TableRatings:
    frames, notes = {}, []
    for rating in joined.roles.ratings:
        frames[rating], found = _read_column(joined, rating)
        notes += found
    sorted_columns = []
    for dimension in dict.fromkeys(rating.dimension for rating in frames):
        own = [rating for rating in frames if rating.rater and rating.dimension == dimension]
        if _are_sorted([frames[rating]["value"].to_numpy() for rating in own], len(joined.rows)):
            frames |= {rating: frames[rating].assign(rater="") for rating in own}
            sorted_columns += [rating.column for rating in own]
            text = (
                f"The columns of '{mark(dimension, 'dimension')}' are sorted within every row, so "
                "they were not taken as particular raters."
            )
            notes.append(notice("sorted_rating_columns", text))
    if guessed := [repr(rating.column) for rating in frames if rating.guessed]:
        text = (
            f"Taken as people's ratings, going by the name alone: {some(guessed, 10)}. Choose "
            "with --rating."
        )
        notes.append(notice("ratings_guessed", text))
    given = [frame.dropna(subset=["value", "label"], how="all") for frame in frames.values()]
    return TableRatings(given, tuple(sorted_columns), notes)


def _are_sorted(columns: Sequence[Floats], rows: int) -> bool:
    # A strict rater beside a lenient one looks the same, but only in a column or two.
    if len(columns) < 3 or len(set(map(len, columns))) > 1 or len(columns[0]) > rows:
        return False
    steps = np.diff(columns, axis=0)
    fewer, more = sorted([int((steps > 0).sum()), int((steps < 0).sum())])
    return fewer == 0 and more >= _STEPS_OF_SORTED_COLUMNS


def _read_column(joined: JoinedTable, rating: RatingColumn) -> tuple[pd.DataFrame, list[Finding]]:
    """One column's ratings, the missing ones included."""
    if joined.layout.repeated_rows in ("references", "duplicates"):
        joined = _without_copies(joined, rating.column)
    joined = once_for_all_runs(joined, rating.column)
    at, column = explode(joined[rating.column], joined.options)
    is_label = _are_labels(joined, rating)[at]
    values, labels = np.full(len(at), np.nan), constant(None, len(at))
    ordered = column.take(np.flatnonzero(~is_label))
    values[~is_label], notes = _values(ordered, joined[rating.column], joined.options)
    labels[is_label] = map_distinct(_label, column.take(np.flatnonzero(is_label)).labels())
    dimensions: Cells | str = rating.dimension
    if joined.roles.dimension:
        named = joined[joined.roles.dimension].take(at)
        dimensions = named.labels()
        if len(unnamed := np.flatnonzero((dimensions == "") & ~np.isnan(values))):
            raise InputError(f"{named.place(unnamed[0])} is empty. Name the quality that it rates.")
        if len({other.dimension for other in joined.roles.ratings}) > 1:
            dimensions = map_distinct(lambda name: f"{name} {rating.dimension}", dimensions)
    frame = pd.DataFrame(
        {
            "candidate": joined.candidates[at],
            "dimension": dimensions,
            "rater": rating.rater or raters_of(joined, at),
            "value": values,
            "label": labels,
        }
    )
    return frame, notes


def _without_copies(joined: JoinedTable, name: str) -> JoinedTable:
    """A rating that stands beside each reference is still one rating.

    Where unnamed raters differ, each reference has a row for each of them, so two 4s stay two.
    """
    cases = group(joined.candidates, *(joined[c].labels() for c in joined.roles.rated_by))
    alike = group(cases, joined[name].labels())
    is_first = occurrence(alike) == 0
    if joined.layout.repeated_rows == "duplicates":
        return joined.where(is_first)
    differ = np.bincount(cases, is_first & joined[name].filled())[cases] > 1
    nth = occurrence(group(alike, *(joined[c].labels() for c in joined.roles.references)))
    return joined.where(occurrence(group(alike, nth * differ)) == 0)


def _are_labels(joined: JoinedTable, rating: RatingColumn) -> Bools:
    """Whether each row's rating is on a dimension whose labels have no order."""
    nominal = set(map(fold, joined.options.nominal))
    if nominal and joined.roles.dimension and fold(rating.dimension) not in nominal:
        named = joined[joined.roles.dimension].labels()
        return map_distinct(lambda name: fold(name) in nominal, named).astype(bool)
    return np.full(len(joined.rows), fold(rating.dimension) in nominal)


def _label(text: str) -> str | None:
    """`None` may well be a class."""
    return None if is_missing(text) and word(text) != "none" else text


def explode(column: Column, options: ReadOptions) -> tuple[Ints, Column]:
    """One cell for each value of a column that may hold lists, with the row that it came from."""
    rows = np.arange(len(column.cells))
    distinct = dict.fromkeys(column.cells)
    if not options.list_separator and all(isinstance(c, str) and "[" not in c for c in distinct):
        return rows, column
    lists = map_distinct(lambda c: split_cell(c, options.list_separator) or ("",), column.cells)
    at = np.repeat(rows, np.fromiter(map(len, lists), np.int64, len(lists)))
    return at, replace(column.take(at), cells=cells_of(v or "" for values in lists for v in values))


def raters_of(joined: JoinedTable, at: Ints) -> Cells:
    """The rater of each expanded value. A list of raters goes with a list of ratings."""
    if not joined.roles.rater:
        return constant("", len(at))
    raters = joined[joined.roles.rater]
    rater_at, listed = explode(raters, joined.options)
    if len(rater_at) == len(raters.cells):
        return listed.labels()[at]
    uneven = np.flatnonzero(np.bincount(rater_at) != np.bincount(at))
    if len(uneven):
        raise InputError(
            f"{raters.place(uneven[0])}: the lists of raters and of ratings differ in length. "
            "Give one rater for each rating."
        )
    return listed.labels()


def drop_advice(column: Column, cell: Cell) -> str:
    """A filter can only drop a whole cell, and so none of a list's values."""
    if cell not in column.cells.tolist():
        return "Correct it."
    rule = shlex.quote(f"{column.name}={word(cell)}")
    return (
        f"Correct it, or drop its rows with --exclude {rule if len(rule) < 80 else 'or --where'}."
    )


def _refusal(column: Column, whole: Column, cell: Cell, problem: str) -> InputError:
    """A scale cannot help among numbers, nor a filter where no cell can be read."""
    cells = {c for c in column.cells if not is_missing(c)}
    has_numbers = any(map(is_number, cells))
    if not has_numbers and (len(cells) > _MOST_STEPS or word(cell)[:1] in "[{"):
        remedies = ["Name the column of ratings with --rating."]
    else:
        remedies = [] if has_numbers else [_WORDS]
        if has_numbers or problem != _NO_NUMBER:
            remedies.insert(0, drop_advice(whole, cell))
    return column.error(cell, f"{shown(cell)} {problem}. {' '.join(remedies)}")


def _values(column: Column, whole: Column, options: ReadOptions) -> tuple[Floats, list[Finding]]:
    """whole: the column before its lists were split."""
    distinct, notes = list(dict.fromkeys(column.cells)), []
    if (meanings := _word_meanings(column, whole, options)) is None:
        try:
            values = to_numbers(column, "")
        except InputError:
            for cell in distinct:
                if not (is_number(cell) or is_missing(cell)):
                    raise _refusal(column, whole, cell, _NO_NUMBER) from None
            raise
        commas = [cell for cell in distinct if "," in cell]
        if commas and not any(file.decimal for file in column.places.files):
            text = (
                f"In column {column.name!r}, {mark_quoted(as_text(commas[0]))} was read as one "
                "number. If it is two ratings, say so with --list-separator."
            )
            notes.append(warning("comma_in_number", text))
    else:
        found = map_distinct(lambda cell: meanings.get(word(cell), np.nan), column.cells)
        values = found.astype(float)
        used = sorted((meanings[w], w) for w in meanings.keys() & set(map(word, distinct)))
        listed = some((f"{mark(w, 'label')} = {value:g}" for value, w in used), 12)
        notes.append(notice("rating_words", f"Rating words were read as {listed}."))
    missing = np.flatnonzero(np.isnan(values))
    if len(spelled := missing[column.take(missing).filled()]):
        text = (
            f"{column.place(spelled[0])}: {mark_quoted(as_text(column.cells[spelled[0]]))} was "
            f"taken as no rating ({counted(len(spelled), 'such cell')} in all)."
        )
        notes.append(notice("word_for_no_rating", text))
    return values, notes


def _word_meanings(column: Column, whole: Column, options: ReadOptions) -> dict[str, float] | None:
    """The value of each word, or None where the column is one of numbers."""
    distinct = list(dict.fromkeys(column.cells))
    scale = {word(text): float(step) for step, text in enumerate(options.scale, 1)}
    if len(scale) < len(options.scale):
        raise InputError("--scale lists a word twice. Give each step of the scale once.")
    # A column of numbers is not searched through for words.
    words = {word(cell) for cell in distinct[:1000]}
    if words & scale.keys():
        meanings = scale
        problem = f"is not on the scale ({some(options.scale, 10)})"
    elif words & YES_OR_NO.keys():
        meanings = YES_OR_NO | {w: n for w in words if (n := parse_number(w, "point")) in (0, 1)}
        numbers = [w for w in words - meanings.keys() if parse_number(w, "point") is not None]
        opposed = [{w for w in words if YES_OR_NO.get(w) == side} for side in (0, 1)]
        # Beside other numbers, or beside `acceptable`, the word `good` is not just a yes.
        if numbers or any(len({w[0] for w in side} - {"t", "f"}) > 1 for side in opposed):
            return None
        problem = "is neither a yes nor a no"
    elif labelled := {w: float(step[1]) for w in words if (step := _LABELLED_STEP.match(w))}:
        # Often only the ends of the scale have a label.
        meanings = labelled | {w: float(w) for w in words if re.fullmatch("-?[0-9]+", w)}
        problem = "is not a numbered step of a scale"
        if len(labelled) < 2 or len(set(meanings.values())) < len(meanings):
            return None
    else:
        return None
    for cell in distinct:
        if word(cell) not in meanings and not is_missing(cell):
            raise _refusal(column, whole, cell, problem)
    return meanings


def code_among(values: Floats) -> float | None:
    """The usual code that these values hold apart from all the others, if there is one."""
    steps = np.unique(values[np.isfinite(values)])
    for code, (lowest, highest) in _CODES.items():
        others = steps[steps != code]
        # With one other value, or on a short scale such as -1, 0, 1, it is a value like any other.
        is_a_step = len(others) < 2 or (code == -1 and set(others) <= {0, 1, 2} and 0 in others)
        if code in steps and not is_a_step and lowest <= others[0] and others[-1] <= highest:
            return code
    return None


def possible_codes(values: Floats) -> list[float]:
    """The ends of a scale that may be codes or steps, such as 0 below 1 to 5, or 9 above."""
    steps = np.unique(values[np.isfinite(values)])
    if len(steps) < 3:
        return []
    gaps, low, high = np.diff(steps), float(steps[0]), float(steps[-1])
    is_low = low <= 0 and low.is_integer() and gaps[0] >= gaps[1:].max()
    is_high = set(f"{high:g}") == {"9"} and gaps[-1] >= gaps[:-1].max()
    return [end for end, is_code in ((low, is_low), (high, is_high)) if is_code]
