"""Ratings in any layout to one line per rating."""

import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.assembly.links import Link
from metaeval.data.column_names import fold
from metaeval.data.decisions import RatingColumn
from metaeval.data.groups import Cells, cells_of, constant, group, map_distinct, occurrence
from metaeval.data.layout.runs import once_for_all_runs
from metaeval.data.lists import split_cell
from metaeval.data.numbers import is_missing, is_number, parse_number, to_numbers
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Column, shown
from metaeval.data.words import YES_OR_NO, word
from metaeval.errors import InputError
from metaeval.prose import some
from metaeval.wording import ratings as say

_MOST_STEPS = 20
_NO_NUMBER = "is not a number"
_WORDS = "List all the words, lowest first, with --scale. If they have no order, use --nominal."
# As forms write a step of a scale: `4 - Agree`, `4 (agree)`, `4. Agree`.
_LABELLED_STEP = re.compile(r"(-?[0-9]+)(?: ?[-–:=(] ?|\. )[^\W\d_]")


def gather_ratings(link: Link, notes: list[str]) -> list[pd.DataFrame]:
    """A table's ratings, with the columns of `Dataset.ratings` and, if nominal, a `label`."""
    frames = [read_ratings(link, rating, notes) for rating in link.roles.ratings]
    if guessed := [rating.column for rating in link.roles.ratings if rating.guessed]:
        notes.append(say.ratings_guessed(guessed))
    return [frame.dropna(subset=["value", "label"], how="all") for frame in frames]


def _without_copies(link: Link, name: str) -> Link:
    """A rating that stands beside each reference is still one rating.

    Where unnamed raters differ, each reference has a row for each of them, so two 4s stay two.
    """
    cases = group(link.candidates, *(link[c].labels() for c in link.roles.rated_by))
    alike = group(cases, link[name].labels())
    is_first = occurrence(alike) == 0
    if link.layout.repeated_rows == "duplicates":
        return link.where(is_first)
    differ = np.bincount(cases, is_first & link[name].filled())[cases] > 1
    nth = occurrence(group(alike, *(link[c].labels() for c in link.roles.references)))
    return link.where(occurrence(group(alike, nth * differ)) == 0)


def read_ratings(link: Link, rating: RatingColumn, notes: list[str]) -> pd.DataFrame:
    """One column's ratings, the missing ones included."""
    if link.layout.repeated_rows in ("references", "duplicates"):
        link = _without_copies(link, rating.column)
    link = once_for_all_runs(link, rating.column)
    at, column = expand(link[rating.column], link.options)
    is_label = _are_labels(link, rating)[at]
    values, labels = np.full(len(at), np.nan), constant(None, len(at))
    ordered = column.take(np.flatnonzero(~is_label))
    values[~is_label] = _values(ordered, link[rating.column], link.options, notes)
    labels[is_label] = map_distinct(_label, column.take(np.flatnonzero(is_label)).labels())
    dimensions: Cells | str = rating.dimension
    if link.roles.dimension:
        named = link[link.roles.dimension].take(at)
        dimensions = named.labels()
        if len(unnamed := np.flatnonzero((dimensions == "") & ~np.isnan(values))):
            raise InputError(f"{named.place(unnamed[0])} is empty. Name the quality that it rates.")
        if len({other.dimension for other in link.roles.ratings}) > 1:
            dimensions = map_distinct(lambda name: f"{name} {rating.dimension}", dimensions)
    return pd.DataFrame(
        {
            "candidate": link.candidates[at],
            "dimension": dimensions,
            "rater": "" if rating.is_sorted else rating.rater or raters_of(link, at),
            "value": values,
            "label": labels,
        }
    )


def _are_labels(link: Link, rating: RatingColumn) -> Bools:
    """Whether each row's rating is on a dimension whose labels have no order."""
    nominal = set(map(fold, link.options.nominal))
    if nominal and link.roles.dimension and fold(rating.dimension) not in nominal:
        named = link[link.roles.dimension].labels()
        return map_distinct(lambda name: fold(name) in nominal, named).astype(bool)
    return np.full(len(link.rows), fold(rating.dimension) in nominal)


def _label(text: str) -> str | None:
    """`None` may well be a class."""
    return None if is_missing(text) and word(text) != "none" else text


def expand(column: Column, options: ReadOptions) -> tuple[Ints, Column]:
    """One cell for each value of a column that may hold lists, with the row that it came from."""
    rows = np.arange(len(column.cells))
    distinct = dict.fromkeys(column.cells)
    if not options.list_separator and all(isinstance(c, str) and "[" not in c for c in distinct):
        return rows, column
    lists = map_distinct(lambda c: split_cell(c, options.list_separator) or ("",), column.cells)
    at = np.repeat(rows, np.fromiter(map(len, lists), np.int64, len(lists)))
    return at, replace(column.take(at), cells=cells_of(v or "" for values in lists for v in values))


def raters_of(link: Link, at: Ints) -> Cells:
    """The rater of each expanded value. A list of raters goes with a list of ratings."""
    if not link.roles.rater:
        return constant("", len(at))
    raters = link[link.roles.rater]
    rater_at, listed = expand(raters, link.options)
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


def _values(column: Column, whole: Column, options: ReadOptions, notes: list[str]) -> Floats:
    """whole: the column before its lists were split."""
    distinct = list(dict.fromkeys(column.cells))
    meanings = _word_meanings(column, whole, options, notes)
    if meanings is None:
        try:
            values = to_numbers(column, "")
        except InputError:
            for cell in distinct:
                if not (is_number(cell) or is_missing(cell)):
                    raise _refusal(column, whole, cell, _NO_NUMBER) from None
            raise
        commas = [cell for cell in distinct if "," in cell]
        if commas and not any(file.decimal for file in column.places.files):
            notes.append(say.comma_in_number(column.name, commas[0]))
    else:
        found = map_distinct(lambda cell: meanings.get(word(cell), np.nan), column.cells)
        values = found.astype(float)
    missing = np.flatnonzero(np.isnan(values))
    spelled = missing[column.take(missing).filled()]
    if len(spelled):
        first = spelled[0]
        notes.append(say.word_for_no_rating(column.place(first), column.cells[first], len(spelled)))
    return values


def _word_meanings(
    column: Column, whole: Column, options: ReadOptions, notes: list[str]
) -> dict[str, float] | None:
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
    used = sorted((meanings[w], w) for w in words & meanings.keys())
    notes.append(say.rating_words({w: value for value, w in used}))
    return meanings
