"""The cells of a scored column, which may be a judge's raw replies, as grades or as votes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data.cells import (
    YES_OR_NO,
    is_missing,
    is_number,
    parse_list,
    parse_number,
    stated_votes,
    to_numbers,
    vote,
    word,
)
from metaeval.data.groups import (
    Cells,
    cells_of,
    determines,
    firsts,
    group,
    map_distinct,
    occurrence,
)
from metaeval.data.table import Cell, Column, as_text, shown
from metaeval.errors import InputError
from metaeval.text.grades import Grades, Unread
from metaeval.text.replies import Grade, number_in, read_reply

_PATTERN_REMEDY = "Give a regular expression whose group is the result with --score-pattern"
_VOTE_REMEDY = (
    "List the values for A, a tie and B, in that order, with --scale. For a probability, list the "
    f"values at which A and then B is certain. Or else: {_PATTERN_REMEDY}."
)
_USUAL_TOPS = (1, 5, 7, 10, 100)
_NUMBERED_VOTES = {1.0: 1.0, 2.0: -1.0}


class UnreadableError(InputError):
    """Most of a column's replies are no grades on the scale in question."""


@dataclass(frozen=True, eq=False)
class RowCells:
    """Arrays are (rows,), and None where the table has no such thing.

    dimensions: the dimension that each row is about.
    runs: which of a judge's repeated runs each row is.
    pairs: where a cell is about two candidates, a code that their rows share. A's comes first.
    """

    column: Column
    candidates: Ints
    dimensions: Cells | None = None
    runs: Cells | None = None
    pairs: Ints | None = None

    def take(self, rows: Ints) -> "RowCells":
        rest = (self.dimensions, self.runs, self.pairs)
        dimensions, runs, pairs = (None if each is None else each[rows] for each in rest)
        return RowCells(self.column.take(rows), self.candidates[rows], dimensions, runs, pairs)  # type: ignore[arg-type]

    def among(self, kept: Bools) -> "RowCells":
        """The rows of the marked candidates, which are numbered anew."""
        rows = self.take(np.flatnonzero(kept[self.candidates]))
        return replace(rows, candidates=(np.cumsum(kept) - 1)[rows.candidates])

    def sides(self) -> tuple[Ints, Ints]:
        """The rows of A and of B, for each pair that has both."""
        assert self.pairs is not None
        order = np.argsort(self.pairs, kind="stable")
        whole = order[np.bincount(self.pairs)[self.pairs[order]] == 2]
        return whole[0::2], whole[1::2]


@dataclass(frozen=True)
class Scale:
    """names: the steps, in order, where the input lists them. They have the values from `start`.

    A scale without names is one of numbers. That of kind `any` is a mere score's.
    lowest, highest: on a scale without names, its ends if `has_stated_ends`, and else the
        ratings that people gave.
    """

    kind: Literal["any", "ordered", "nominal", "vote"] = "any"
    names: tuple[str, ...] = ()
    start: float = 1
    has_yes_or_no: bool = True
    has_negatives: bool = True
    highest: float | None = None
    lowest: float | None = None
    has_stated_ends: bool = False

    @property
    def certain(self) -> tuple[float, float]:
        """What any scale covers on which these ratings were given. None starts above 1."""
        low = -math.inf if self.lowest is None else self.lowest
        high = math.inf if self.highest is None else self.highest
        if self.has_stated_ends:
            return low, high
        if self.kind == "ordered" and self.has_yes_or_no:
            return 0, 1
        return min(float(np.floor(low)), 1), float(np.ceil(high))

    @property
    def possible(self) -> tuple[float, float]:
        """The usual scale that holds the ratings, whose ends people may have left unused."""
        low, high = self.certain
        if self.has_stated_ends:
            return low, high
        if self.has_negatives:
            return -math.inf, math.inf
        top = next((top for top in _USUAL_TOPS if top >= high), math.inf)
        return 0 if top >= 10 else low, top

    @property
    def values(self) -> Floats:
        return self.start + np.arange(len(self.names), dtype=float)

    @property
    def ends(self) -> Floats:
        """Values that the scale is known to have, even if nobody gave them."""
        return np.array([0.0, 1.0]) if self.has_yes_or_no else self.values

    @property
    def numbers(self) -> list[float]:
        """The names as numbers, if they all are. A judge then writes these, and not the values."""
        numbers = [parse_number(name, "point") for name in self.names]
        return [n for n in numbers if n is not None] if None not in numbers else []

    @property
    def words(self) -> Mapping[str, float]:
        if self.names and not self.numbers:
            return dict(zip(map(word, self.names), self.values.tolist(), strict=True))
        return YES_OR_NO if self.has_yes_or_no else {}

    def may_end_at(self, top: float | None) -> bool:
        """Whether a grade out of `top` is on this scale: 4/10 is no 4 where people rate to 5."""
        if top is None or self.kind != "ordered":
            return True
        if self.names:
            return top == max(self.numbers or self.values.tolist())
        return self.highest is None or self.certain[1] <= top <= self.possible[1]

    def place(self, grades: Floats) -> Floats:
        """Grades as values of the scale, and NaN for those that cannot be on it."""
        if self.kind in ("any", "vote") or not self.names:
            low, high = self.possible
            return np.where((grades < low) | (grades > high), np.nan, grades)
        written = np.array(self.numbers) if self.numbers else self.values
        order = np.argsort(written)
        placed = np.interp(grades, written[order], self.values[order], left=np.nan, right=np.nan)
        is_label = np.isin(grades, written) | (self.kind != "nominal")
        return np.where(is_label, placed, np.nan)

    def as_written(self, values: Floats) -> Floats:
        """The grades that `place` turns into these values."""
        if self.kind in ("any", "vote") or not self.numbers:
            return values
        return np.interp(values, self.values, self.numbers)


@dataclass(frozen=True)
class Reader:
    """Reads replies on a scale. `names` may label the grade, and `others` another grade.

    codes: the numbers that stand for no grade.
    """

    scale: Scale
    pattern: str | None = None
    names: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    codes: tuple[float, ...] = ()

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
    rows = _each_run(rows, rows.candidates)
    scale = reader.scale
    without_words = replace(
        reader,
        scale=replace(scale, names=scale.names if scale.numbers else (), has_yes_or_no=False),
    )
    values = reader.numbers(rows.column)
    is_coded = np.isin(values, reader.codes)
    if is_coded.any() and scale.words:  # A word is no code, whatever its place on the scale.
        is_coded &= np.isin(without_words.numbers(rows.column), reader.codes)
    values[is_coded] = np.nan
    if scale.kind == "any" and scale.words is YES_OR_NO:
        # Among grades from 1 to 5, a reply of "No." is a refusal.
        bare = np.where(is_coded, np.nan, without_words.numbers(rows.column))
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
    placed = scale.place(values)
    remedy = f"{_PATTERN_REMEDY}, or list the words or steps of the scale with --scale."
    if scale.kind == "ordered":
        remedy += (
            " If the scale goes beyond the ratings, state its ends with --rating-range. For grades "
            "on another scale than the raters', use --score."
        )
    orders = np.zeros(len(values), np.int64)
    return replace(
        _collect(rows, placed, is_coded, orders, (size, 1), remedy),
        by_majority=bool(by_majority),
        is_nominal=scale.kind == "nominal",
        off_scale=int((np.isnan(placed) & ~np.isnan(values)).sum()),
    )


def _each_run(rows: RowCells, subjects: Ints) -> RowCells:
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


def _collect(
    rows: RowCells,
    values: Floats,
    is_coded: Bools,
    orders: Ints,
    shape: tuple[int, int],
    remedy: str,
) -> Grades:
    """Arrange replies by candidate and order. A column in which most fail is refused."""
    failed = np.flatnonzero(np.isnan(values))
    is_empty = map_distinct(is_missing, rows.column.cells[failed]).astype(bool)
    unread = failed[~is_empty & ~is_coded[failed]]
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
    grades = Grades(table, asked, coded=rows.candidates[is_coded])
    if not all(is_missing(cell) or is_number(cell) for cell in dict.fromkeys(rows.column.cells)):
        texts = np.full(table.shape, "", dtype=object)
        # Votes come twice, for A and then for B.
        own = slice(len(values) // shape[1])
        cells = map_distinct(as_text, rows.column.cells[own])
        texts[rows.candidates[own], orders[own], runs[own]] = cells
        grades = replace(grades, texts=texts)
    if not len(unread):
        return grades
    column = rows.column.take(unread)
    example = as_text(column.cells[0])[:200]
    return replace(
        grades,
        unread=Unread(rows.candidates[unread], column.places.numbers, column.place(0), example),
    )


def grade_votes(
    rows: RowCells,
    size: int,
    systems: Cells | None,
    scale: Sequence[str],
    pattern: str | None,
    *,
    is_swapped: bool = False,
    names_slot: bool = False,
    codes: Sequence[float] = (),
) -> Grades:
    """A judge's votes as scores of `size` candidates: 1 for the winner, 0 for the loser.

    systems: each candidate's, since a vote may name the winning system.
    is_swapped: the judge saw B first. names_slot: it then called that side A.
    """
    a, b = rows.sides()
    with_rivals = replace(rows.take(a), pairs=rows.candidates[b])
    rows = _each_run(with_rivals, group(rows.candidates[a], rows.candidates[b]))
    assert rows.pairs is not None
    sides, rivals = np.append(rows.candidates, rows.pairs), np.append(rows.pairs, rows.candidates)
    is_coded = map_distinct(lambda c: parse_number(c, "point") in codes, rows.column.cells).astype(
        bool
    )
    column = replace(rows.column, cells=np.where(is_coded, "", rows.column.cells))
    probabilities = _probabilities_in(column, scale, pattern)
    votes = _votes_in(column, scale, pattern) if probabilities is None else 2 * probabilities - 1
    votes *= -1 if names_slot else 1
    if systems is not None:
        for_a, for_b = systems[sides].reshape(2, -1) == rows.column.labels()
        votes = np.where(np.isnan(votes) & (for_a != for_b), 2.0 * for_a - 1, votes)
    scores = (1 + np.append(votes, -votes)) / 2
    if not determines(group(sides), rivals) and not determines(group(sides), scores):
        raise InputError(
            f"Column {rows.column.name!r} holds votes, and an output is in several pairs, so it "
            "has no one score. Name the column with --score or --judge."
        )
    both = replace(rows.take(np.tile(np.arange(len(votes)), 2)), candidates=sides)
    orders = np.repeat([int(is_swapped), int(not is_swapped)], len(votes))
    grades = _collect(both, scores, np.tile(is_coded, 2), orders, (size, 2), _VOTE_REMEDY)
    return replace(grades, by_majority=probabilities is None)


def _probabilities_in(column: Column, scale: Sequence[str], pattern: str | None) -> Floats | None:
    """That A wins, if the scale runs in numbers from A to B and some replies lie between them.

    Without a scale the sides are 1 and 2, as in AlpacaEval, provided that no number is beyond them.
    """
    steps = np.array(Scale(names=tuple(scale)).numbers if scale else [*_NUMBERED_VOTES])
    if len(steps) < 2 or len(set(np.sign(np.diff(steps)))) > 1:
        return None
    values = Reader(Scale(has_yes_or_no=False), pattern).numbers(column)
    given = values[~np.isnan(values)]
    is_inside = (given >= steps.min()) & (given <= steps.max())
    if np.isin(given[is_inside], steps).all() or not (scale or is_inside.all()):
        return None
    order = np.argsort(steps)
    certainty = np.linspace(1, 0, len(steps))
    return np.interp(values, steps[order], certainty[order], left=np.nan, right=np.nan)


def _votes_in(column: Column, scale: Sequence[str], pattern: str | None) -> Floats:
    """1 for A, -1 for B, 0 for a tie, and NaN for a reply that gives no single vote."""
    stated = stated_votes(scale)
    numbered = {
        n: v for text, v in stated.items() if (n := parse_number(text, "point")) is not None
    }

    def meaning(phrase: str) -> Grade | None:
        if (number := parse_number(phrase, "point")) is not None:
            found = (numbered or _NUMBERED_VOTES).get(number)
        else:
            found = stated.get(word(phrase), vote(phrase))
        return None if found is None else Grade(found)

    def read(cell: Cell) -> float:
        text = as_text(cell)
        if not (numbered or pattern) and parse_number(text, "point") not in (
            None,
            *_NUMBERED_VOTES,
        ):
            # Beside a 0 or a 3, it is not even known what 1 means.
            raise column.error(
                cell, f"{shown(cell)} does not say whether A or B won. {_VOTE_REMEDY}"
            )
        if not (pattern or stated):  # In MT-Bench's prompt, which many have copied, C is a tie.
            text = text.replace("[[C]]", "[[tie]]")
        grade = read_reply(text, meaning, pattern)
        return grade.value if grade else np.nan

    return map_distinct(read, column.cells).astype(float)
