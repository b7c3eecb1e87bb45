"""Cells of ratings, in any layout and spelling, to a row for each rating."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.account import Account, RatingExamples
from metaeval.data.cells import are_plain, is_missing, split_cell, word
from metaeval.data.column_names import fold
from metaeval.data.decisions import RatingColumn
from metaeval.data.groups import Cells, cells_of, constant, firsts, group, map_distinct, occurrence
from metaeval.data.layout.candidates import once_for_all_runs
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.layout.rating_values import drop_advice as drop_advice
from metaeval.data.layout.rating_values import read_values
from metaeval.data.layout.tally import tally_rows
from metaeval.data.options import ReadOptions
from metaeval.data.table import Column
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, notice
from metaeval.prose import some

# With fewer steps up than this, raters' columns may be in order by chance.
_STEPS_OF_SORTED_COLUMNS = 30


class TableRatings(NamedTuple):
    """frames: one for each column, as `Dataset.ratings` is, and with a `label` where nominal.

    sorted_columns: those that hold each row's ratings in order of size.
    """

    frames: list[pd.DataFrame]
    sorted_columns: tuple[str, ...]
    account: Account
    notes: list[Finding]


def gather_ratings(joined: JoinedTable) -> TableRatings:
    frames, account, notes = {}, Account(), []
    for rating in joined.roles.ratings:
        frames[rating], cells, found = _read_column(joined, rating)
        account += cells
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
    return TableRatings(given, tuple(sorted_columns), account, notes)


def _are_sorted(columns: Sequence[Floats], rows: int) -> bool:
    # A strict rater beside a lenient one looks the same, but only in a column or two.
    if len(columns) < 3 or len(set(map(len, columns))) > 1 or len(columns[0]) > rows:
        return False
    steps = np.diff(columns, axis=0)
    fewer, more = sorted([int((steps > 0).sum()), int((steps < 0).sum())])
    return fewer == 0 and more >= _STEPS_OF_SORTED_COLUMNS


def _read_column(
    joined: JoinedTable, rating: RatingColumn
) -> tuple[pd.DataFrame, Account, list[Finding]]:
    """One column's ratings, the missing ones included."""
    account, sizes = tally_rows(joined, rating.column)
    with_copies = sizes[joined.rows].sum()
    if joined.layout.repeated_rows in ("references", "duplicates"):
        joined = _without_copies(joined, rating.column)
    joined = once_for_all_runs(joined, rating.column)
    at, column = explode(joined[rating.column], joined.options)
    is_label = _are_labels(joined, rating)[at]
    values, labels = np.full(len(at), np.nan), constant(None, len(at))
    ordered = column.take(np.flatnonzero(~is_label))
    values[~is_label], notes = read_values(ordered, joined[rating.column], joined.options)
    labels[is_label] = map_distinct(_label, column.take(np.flatnonzero(is_label)).labels())
    dimensions: Cells | str = rating.dimension
    if joined.roles.dimension:
        qualities = joined[joined.roles.dimension].take(at)
        dimensions = qualities.labels()
        if len(unnamed := np.flatnonzero((dimensions == "") & ~np.isnan(values))):
            place = qualities.place(unnamed[0])
            raise InputError(f"{place} is empty. Name the quality that it rates.")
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
    copies = int(with_copies - sizes[joined.rows].sum())
    no_rating = int(column.take(np.flatnonzero(np.isnan(values) & pd.isna(labels))).filled().sum())
    account = account.leaving_out("repeated beside another reference or run", copies)
    account = account.leaving_out("saying that there is no rating", no_rating)
    named = np.broadcast_to(np.asarray(dimensions, dtype=object), len(at))
    rated = np.flatnonzero(~np.isnan(values))
    first = rated[firsts(group(column.cells[rated], named[rated]))]
    examples = RatingExamples(column.take(first), named[first], values[first])
    return frame, account + Account(examples=(examples,)), notes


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
    if not options.list_separator and (
        are_plain(column.cells)
        or all(isinstance(c, str) and "[" not in c for c in set(column.cells))
    ):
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
