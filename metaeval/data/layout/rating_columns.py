"""Which columns hold ratings, on which dimension, and whose."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from metaeval.data import column_names
from metaeval.data.column_names import fold, matching
from metaeval.data.decisions import RatingColumn
from metaeval.data.lists import split_cell
from metaeval.data.numbers import is_missing, is_number
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.data.words import is_rating_word

_RATER_SUFFIX = re.compile(r"(r|rater|annotator|worker|judge|a)?[0-9]+")
_HUMAN_PREFIX = re.compile(r"(?:human|ratings?|human_scores|human_ratings)[ ._-](.+)", re.I)
_BY_MACHINE = re.compile(rf"{column_names.JUDGE.pattern}|model|auto|metric|pred")


def find_ratings(
    table: Table, free: Sequence[str], options: ReadOptions, *, is_long: bool, guess: bool
) -> tuple[RatingColumn, ...]:
    """The columns that the options name, or else those found by name."""
    found = [rating for name in options.rating for rating in _named(name, free)]
    dimension = options.rating[0] if len(options.rating) == 1 and not found else "rating"
    for name in options.rater_columns:
        if column := column_names.find(name, free):
            found.append(RatingColumn(column, dimension, column))
    if found or options.rater_columns or (options.rating and not is_long):
        return tuple(dict.fromkeys(found))
    if guess:
        return _likely(table, free, options)
    return _sure(table, free, options, is_long)


def rater_group(name: str, columns: Iterable[str]) -> dict[str, str]:
    """The columns such as `fluency_1` and `fluency_2` that `fluency` stands for, with raters."""
    suffixes = {c: fold(c).removeprefix(fold(name)) for c in columns if fold(name)}
    return {c: rest for c, rest in suffixes.items() if rest != fold(c) and _is_rater(rest)}


def may_be_people(column: str) -> bool:
    """Whether a column's name suggests people's ratings, and nothing in it suggests a model's."""
    words = [fold(word) for word in re.split(r"[\W_0-9]+", column)]
    known = (*column_names.RATING, *column_names.QUALITY, "rater", "annotator", "expert", "rank")
    return not _BY_MACHINE.search(fold(column)) and (
        column.startswith("Answer.") or any(word in known for word in words)
    )


def _is_rater(suffix: str) -> bool:
    return bool(_RATER_SUFFIX.fullmatch(suffix))


def _named(name: str, free: Sequence[str]) -> list[RatingColumn]:
    if column := column_names.find(name, free):
        return [RatingColumn(column, column)]
    return [RatingColumn(column, name, rater) for column, rater in rater_group(name, free).items()]


def _sure(
    table: Table, free: Sequence[str], options: ReadOptions, is_long: bool
) -> tuple[RatingColumn, ...]:
    by_rater = [
        RatingColumn(column, "rating", column)
        for column in free
        if (column_names.NUMBERED_RATER.fullmatch(fold(column)) or _is_nested_rater(column))
        and _holds_ratings(table, column, options)
    ]
    if by_rater:
        return tuple(by_rater)
    nested = {column.rpartition(".")[0] for column in free}
    known = (*column_names.RATING, "value", "score") if is_long else column_names.RATING
    for column in matching(set(free) - nested, known):
        # `human` may as well hold a person's own answer.
        if fold(column) != "human" or _holds_ratings(table, column, options):
            return (RatingColumn(column, column),)
    return tuple(
        RatingColumn(column, column)
        for column in free
        if _HUMAN_PREFIX.fullmatch(column)
        and column not in nested
        and not re.search(r"(id|ids|count|time|std|sd|var)$", column, re.I)
        and _holds_ratings(table, column, options)
    )


def _is_nested_rater(column: str) -> bool:
    outer, _, inner = column.rpartition(".")
    return fold(outer) in column_names.RATING and _is_rater(fold(inner))


def _likely(table: Table, free: Sequence[str], options: ReadOptions) -> tuple[RatingColumn, ...]:
    free = [column for column in free if not _BY_MACHINE.search(fold(column))]
    qualities = [
        *(RatingColumn(c, c) for c in free if fold(c.rpartition(".")[2]) in column_names.QUALITY),
        *(
            RatingColumn(column, quality, rater)
            for quality in column_names.QUALITY
            if not matching(free, [quality])
            for column, rater in rater_group(quality, free).items()
        ),
    ]
    suffixed = [RatingColumn(c, c) for c in free if fold(c).endswith("rating")]
    scores = [RatingColumn(c, c) for c in matching(free, column_names.LIKELY_RATING)[:1]]
    for found in (qualities, suffixed, scores):
        if found := [r for r in found if _holds_ratings(table, r.column, options)]:
            return tuple(replace(rating, guessed=True) for rating in found)
    return ()


def _holds_ratings(table: Table, column: str, options: ReadOptions) -> bool:
    """Whether most of the first values look like ratings. A stray word is reported later."""
    cells = islice(filter(None, table.columns[column]), 100)
    values = [
        v for c in cells for v in split_cell(c, options.list_separator) if v and not is_missing(v)
    ]
    fitting = sum(is_number(value) or is_rating_word(value, options.scale) for value in values)
    return fitting >= len(values) / 2
