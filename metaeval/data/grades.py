"""Reads a column of replies into grades, with a judge's repeated runs side by side."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.data.groups import Cells, cells_of, firsts, group, map_distinct, occurrence
from metaeval.data.lists import parse_list
from metaeval.data.numbers import is_missing, is_number, to_numbers
from metaeval.data.replies.rows import RowCells
from metaeval.data.replies.scale import Scale
from metaeval.data.table import Cell, Column, as_text, shown
from metaeval.data.words import YES_OR_NO, word
from metaeval.errors import InputError
from metaeval.text.grades import Grades, Unread
from metaeval.text.replies import Grade, number_in, read_reply

PATTERN_REMEDY = "Give a regular expression whose group is the result with --score-pattern"


class UnreadableError(InputError):
    """Most of a column's replies are no grades on the scale in question."""


@dataclass(frozen=True)
class Reader:
    """Reads replies on a scale. `names` may label the grade, and `others` another grade."""

    scale: Scale
    pattern: str | None = None
    names: tuple[str, ...] = ()
    others: tuple[str, ...] = ()

    @cached_property
    def _words(self) -> dict[str, float]:
        return dict(self.scale.words)

    @cached_property
    def _takes_numbers(self) -> bool:
        return self.scale.kind != "nominal" or bool(self.scale.numbers)

    def grade(self, reply: str) -> Grade | None:
        def meaning(phrase: str) -> Grade | None:
            if (value := self._words.get(word(phrase))) is not None:
                return Grade(value)
            return number_in(phrase) if self._takes_numbers else None

        grade = read_reply(reply, meaning, self.pattern, self.names, self.others)
        return grade if grade and self.scale.may_end_at(grade.out_of) else None

    def value(self, reply: str) -> float:
        return grade.value if (grade := self.grade(reply)) else np.nan

    def numbers(self, column: Column) -> Floats:
        """Each cell's grade as it was written, or NaN."""
        is_plain = self.pattern is None and self._takes_numbers
        if is_plain:
            try:
                return to_numbers(column, "")
            except InputError:  # What is wrong with the numbers themselves is raised below.
                pass
        is_bare = map_distinct(lambda cell: is_plain and is_number(cell), column.cells).astype(bool)
        values = np.full(len(is_bare), np.nan)
        values[is_bare] = to_numbers(column.take(np.flatnonzero(is_bare)), "")
        grades = map_distinct(lambda cell: self.grade(as_text(cell)), column.cells[~is_bare])
        tops = [grade.out_of for grade in grades if grade and grade.out_of is not None]
        # 8/10 among grades out of 5 is on another scale.
        usual = (None, max(sorted(set(tops)), key=tops.count, default=None))
        values[~is_bare] = [g.value if g and g.out_of in usual else np.nan for g in grades]
        return values


def read_grades(rows: RowCells, size: int, reader: Reader) -> Grades:
    """The grades of `size` candidates."""
    rows = each_run(rows, rows.candidates)
    scale = reader.scale
    values = reader.numbers(rows.column)
    if scale.kind == "any" and scale.words is YES_OR_NO:
        # Among grades from 1 to 5, a reply of "No." is a refusal.
        bare = replace(reader, scale=replace(scale, has_yes_or_no=False)).numbers(rows.column)
        is_yes_or_no = bool(np.isin(bare[~np.isnan(bare)], [0, 1]).all())
        values, by_majority = (values, np.isnan(bare).all()) if is_yes_or_no else (bare, False)
    else:
        by_majority = scale.kind == "nominal" or scale.words is YES_OR_NO or len(scale.names) == 2
    if scale.names and not scale.numbers and scale.start == 1:
        zeros = np.flatnonzero(values == 0)
        if len(zeros) and len(scale.names) not in values:  # Its 1 is then not the lowest word.
            raise UnreadableError(
                f"{rows.column.place(zeros[0])}: the grades count from 0, and the words of the "
                "scale from 1. Give the words themselves, or add 1 to each grade."
            )
    values = scale.place(values)
    remedy = f"{PATTERN_REMEDY}, or list the words or steps of the scale with --scale."
    if scale.kind == "ordered":
        remedy += " For grades on another scale than the raters', use --score."
    grades = collect(rows, values, np.zeros(len(values), np.int64), (size, 1), remedy)
    return replace(grades, by_majority=bool(by_majority), is_nominal=scale.kind == "nominal")


def each_run(rows: RowCells, subjects: Ints) -> RowCells:
    """A row for each reply, with lists taken apart. `subjects` codes what each row is about.

    A reply that stands beside each of a candidate's ratings is still one reply.
    """
    column = rows.column
    asked = group(subjects) if rows.runs is None else group(subjects, rows.runs)
    if len(asked) and asked.max() + 1 < len(asked):
        order = np.argsort(~column.filled(), kind="stable")
        chosen = order[firsts(asked[order])]
        labels = column.labels()
        for row in np.flatnonzero((labels != labels[chosen[asked]]) & (labels != "")).tolist():
            earlier = chosen[asked[row]]
            raise InputError(
                f"{column.place(row)}: {shown(column.cells[row])} differs from "
                f"{shown(column.cells[earlier])}, which {column.places.name(earlier)} gives for "
                "the same candidate. Make them agree, tell the candidates apart with --item and "
                "--system, or name the column that numbers a judge's repeated runs with --run."
            )
        rows = rows.take(chosen)
    if all(isinstance(c, str) and not c.startswith("[") for c in dict.fromkeys(rows.column.cells)):
        return rows
    lists: Cells = map_distinct(_runs_in, rows.column.cells)
    rows = rows.take(np.repeat(np.arange(len(lists)), list(map(len, lists))))
    cells = cells_of(cell or "" for listed in lists for cell in listed)
    return replace(rows, column=replace(rows.column, cells=cells))


def _runs_in(cell: Cell) -> tuple[Cell, ...]:
    listed = cell if isinstance(cell, tuple) else parse_list(cell)
    return (cell,) if listed is None else listed or ("",)


def collect(
    rows: RowCells, values: Floats, orders: Ints, shape: tuple[int, int], remedy: str
) -> Grades:
    """Arrange replies by candidate and order. A column in which most fail is refused."""
    failed = np.flatnonzero(np.isnan(values))
    unread = failed[~map_distinct(is_missing, rows.column.cells[failed]).astype(bool)]
    if len(unread) > len(values) - len(failed):
        raise UnreadableError(
            f"{rows.column.place(unread[0])}: {shown(rows.column.cells[unread[0]])} states no "
            f"single result on the scale, and nor do most of the column's cells. {remedy}"
        )
    runs = occurrence(rows.candidates * 2 + orders)
    table = np.full((*shape, runs.max(initial=0) + 1), np.nan)
    asked = np.zeros(table.shape, dtype=bool)
    table[rows.candidates, orders, runs], asked[rows.candidates, orders, runs] = values, True
    asked[~asked.any(axis=(1, 2)), 0, 0] = True  # A candidate without a row has an empty reply.
    if not len(unread):
        return Grades(table, asked)
    column = rows.column.take(unread)
    example = as_text(column.cells[0])[:200]
    return Grades(
        table,
        asked,
        unread=Unread(rows.candidates[unread], column.places.numbers, column.place(0), example),
    )
