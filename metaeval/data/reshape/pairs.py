"""Rows that compare two candidates, to a row for each side."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.groups import constant, group, map_distinct
from metaeval.data.numbers import is_missing, parse_number
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.data.words import vote
from metaeval.errors import InputError
from metaeval.prose import some
from metaeval.wording import ratings as say

# How the names of a row's first, second and third candidate end.
_SIDES = (("a", "b", "c"), ("left", "right", "middle"), ("1", "2", "3"))


def split_pairs(table: Table, options: ReadOptions) -> Table:
    """Make two rows, A then B, of each row that has columns such as `candidate_a` and `_b`."""
    table, options = _with_implied_vote(table, options)
    sided = _sided_columns(table, options)
    if not sided:
        return table
    used = {column for pair in sided.values() for column in pair}
    # A column may share its name with a pair, as arena's `judge`, the voter, does with `judge_a`.
    taken = sided.keys() & table.columns.keys() - used
    table = table.renamed({name: f"{name} of the pair" for name in taken})
    return replace(table.woven(sided, 2), shared_by_pairs=frozenset(table.columns.keys() - used))


def _with_implied_vote(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """Sets for training reward models have `chosen` and `rejected`, and no column of votes."""
    pair = tuple(column_names.matching(table.columns, ("chosen", "rejected")))
    others = column_names.matching(
        table.columns,
        column_names.CANDIDATE + column_names.TEXT + column_names.PREFERENCE + column_names.RATING,
    )
    if len(pair) != 2 or others or options.candidate or not set(options.pair) <= set(pair):
        return table, options
    table = table.with_columns(preference=constant("a", len(table)))
    note = say.implied_votes(table.name, *pair)
    return table.noting(note), options.model_copy(update={"pair": pair})


def _sided_columns(table: Table, options: ReadOptions) -> dict[str, tuple[str, str]]:
    if options.pair and len(options.pair) != 2:
        raise InputError("--pair takes two columns: give it once for A and once for B.")
    given = {}
    if options.pair and any(column_names.find(name, table.columns) for name in options.pair):
        a, b = (column_names.require(name, table.columns, table.name) for name in options.pair)
        given = {options.candidate or "candidate": (a, b)}
    folded = set(map(column_names.fold, table.columns))
    stems = (
        *column_names.CANDIDATE,
        *column_names.TEXT,
        *column_names.SYSTEM,
        column_names.fold(options.candidate or ""),
    )
    is_single = column_names.matching(table.columns, column_names.CANDIDATE) or (
        options.candidate and column_names.find(options.candidate, table.columns)
    )
    for left, right, third in _SIDES:
        found = {
            stem: pair
            for stem, pair in _twins(table, left, right).items()
            if not column_names.is_reference(pair[0])
            and not any(column_names.find(name, pair) for name in options.rater_columns)
            and not _are_raters(table, pair, options)
            and not any(pair[0] in named for named in given.values())
        }
        longer = [stem for stem in found if column_names.fold(stem) + third in folded]
        has_votes = left == "a" and column_names.matching(table.columns, column_names.PREFERENCE)
        compares = (has_votes or column_names.matching(found, stems)) and not is_single
        # `answer_1` to `answer_3` may be references, and `response_1` to `response_3` are not.
        generated = (
            (*column_names.CANDIDATE, *column_names.SYSTEM, "response") if left == "1" else stems
        )
        if compares and not given and (outputs := column_names.matching(longer, generated)):
            raise InputError(
                f"{table.name}: {some(map(repr, found[outputs[0]]))} and the like hold more than "
                f"two candidates a row. Name each with --system-column ({left}, {right}, "
                f"{third}...), or two with --pair."
            )
        if found and not (left == "1" and longer) and (given or compares):
            return found | given
    return given


def _twins(table: Table, left: str, right: str) -> dict[str, tuple[str, str]]:
    """The pairs of columns whose names differ only in these endings, by what they share."""
    by_fold = {column_names.fold(column): column for column in table.columns}
    return {
        column[: -len(left)].rstrip(" ._-"): (column, twin)
        for folded, column in by_fold.items()
        if column.lower().endswith(left)
        and len(folded) > len(left)
        and (twin := by_fold.get(folded[: -len(left)] + right))
    }


def _are_raters(table: Table, pair: tuple[str, str], options: ReadOptions) -> bool:
    """`rating_1` and `rating_2` rate a side each only if they hold more than two people's votes."""
    if not column_names.NUMBERED_RATER.fullmatch(column_names.fold(pair[0])):
        return False
    if (
        column_names.fold(pair[0]) != "rating1"
        or options.scale
        or column_names.find("rating3", table.columns)
    ):
        return True
    cells = {cell for column in pair for cell in table.columns[column]}
    return {parse_number(cell, "point") for cell in cells} <= {None, 0, 1, 2}


def _is_judge(table: Table, column: str, options: ReadOptions) -> bool:
    """Whether a column holds the votes of a model, such as `gpt4_winner`."""
    is_named = column_names.find(
        column, column_names.named_columns(options)
    ) or column_names.is_known(column)
    if is_named or not column_names.JUDGE.search(column_names.fold(column)):
        return False
    votes = {vote(cell) for cell in set(table.columns[column]) if not is_missing(cell)}
    return bool(votes) and None not in votes


def judges_outcomes(table: Table, options: ReadOptions) -> Iterator[Ints]:
    """For each column of a model's votes, whether a row's candidate won, tied or lost."""
    for name in sorted(table.shared_by_pairs or ()):
        if _is_judge(table, name, options):
            for_a = map_distinct(vote, table.columns[name]).astype(float)
            yield group(for_a * np.resize([1, -1], len(table)) + 0.0)
