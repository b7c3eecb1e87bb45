"""The questions of a rating tool as dimensions, and the answers that are no ratings."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum

from metaeval.data import column_names
from metaeval.data.cells import is_missing, is_number, is_rating_word, split_cell, vote
from metaeval.data.column_names import fold
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Table, as_text
from metaeval.errors import InputError
from metaeval.findings import mark_quoted, notice
from metaeval.prose import counted, some

_SIDED = re.compile(r"(.+?)[\W_]*(left|right|[0-9]|[a-h])", re.I)
_SIDES = (("left", "right"), "abcdefgh", "123456789", "0123456789")
_OUTPUTS = column_names.CANDIDATE + column_names.TEXT


class Unread(Enum):
    """What answers are, if they are no ratings of a whole text, and what can be done with them."""

    SPAN = (
        "about spans or regions",
        "To use them, count them for each text and rater in a table, and name that column with "
        "--rating.",
    )
    RANKER = (
        "from a Ranker control",
        "To use them, save a table with a row for each ranked text and rater, and name the column "
        "of its positions with --ranking.",
    )
    LIST = (
        "lists: rankings, several labels or spans",
        "To read a ranking, name it with --ranking and each ranked field with --system-column.",
    )
    TASK = (
        "about a task's texts together",
        "To read a choice among them, name it with --best.",
    )
    OTHER = (
        "neither ratings, numbers, choices nor pairwise votes",
        "To use them, save them as a column of a table, and name it with --rating or --nominal.",
    )


# How many answers each question has of a kind that is not read.
UnreadCounts = Mapping[tuple[str, Unread], int]


def with_questions(
    table: Table,
    questions: Sequence[str],
    options: ReadOptions,
    *,
    nominal: Collection[str] = (),
    unread: UnreadCounts | None = None,
) -> Table:
    """Make a dimension of each question whose answers have an order, or are `nominal`."""
    questions = [name for name in questions if name in table.columns and table[name].filled().any()]
    table = _noting_unread(table, unread or {}, options, is_all=not questions)
    if options.system_columns:
        return table  # The questions are about to lose the systems' names.
    unordered = [name for name in questions if not _has_order(table, name, options)]
    unknown = [name for name in unordered if name not in nominal]
    # With nothing else to read, the refusal of these answers says what to do about them.
    chosen = [name for name in questions if name not in unknown] or questions
    if unknown and chosen != questions and not (options.rating or options.nominal):
        names = some(mark_quoted(name, most=200) for name in unknown)
        total = sum(int(table[name].filled().sum()) for name in unknown)
        text = (
            f"{table.name}: the answers to {names} have no known order, and were not taken as "
            f"ratings ({total:,} in all). To study one, name it with --rating, and either list "
            "its answers from worst to best with --scale or name it with --nominal."
        )
        table = table.noting(notice("questions_without_order", text))
    labelled = tuple(name for name in unordered if name in nominal and not options.scale)
    return table.stating(rating=tuple(chosen) or ("",), nominal=labelled)


def _has_order(table: Table, column: str, options: ReadOptions) -> bool:
    are_votes = all(vote(answer) is not None for answer in _answers(table, column))
    return are_votes or is_graded(table, column, options.scale)


def is_graded(table: Table, column: str, scale: Sequence[str]) -> bool:
    """Whether all answers are numbers, numbered steps, yes or no, or words of the scale."""
    return all(
        is_number(answer) or is_rating_word(answer, scale) or as_text(answer)[0].isdigit()
        for answer in _answers(table, column)
    )


def _answers(table: Table, column: str) -> set[Cell]:
    cells = set(table.columns.get(column, ()))
    return {a for cell in cells for a in split_cell(cell, None) if a and not is_missing(a)}


def _noting_unread(
    table: Table, unread: UnreadCounts, options: ReadOptions, *, is_all: bool
) -> Table:
    """They are refused if they are asked for as ratings, or are all that the file has."""
    ranked = [*options.ranking, options.best or "", options.worst or ""]
    is_all = is_all and not (options.rating or options.nominal or any(ranked))
    for (question, kind), count in unread.items():
        if question in table.columns and column_names.find(question, ranked):
            continue
        what, remedy = kind.value
        if is_all or column_names.find(question, options.rating + options.nominal):
            raise InputError(
                f"{table.name}: the answers to {question!r} are {what}, and are not read as "
                f'ratings. {remedy} To read only the texts, give --rating "".'
            )
        text = (
            f"{table.name}: left out {counted(count, 'answer')} to "
            f"{mark_quoted(question, most=200)}. They are {what}. {remedy}"
        )
        table = table.noting(notice("answers_unread", text))
    return table


def families(names: Iterable[str]) -> dict[str, list[str]]:
    """Names such as `answer1` and `answer2`, in order, by what they share."""
    found: dict[str, dict[str, str]] = {}
    for name in names:
        if (sided := _SIDED.fullmatch(name)) and not column_names.is_reference(name):
            found.setdefault(sided[1], {})[sided[2].lower()] = name
    return {
        stem: [by_side[side] for side in sides[: len(by_side)]]
        for stem, by_side in found.items()
        for sides in _SIDES
        if len(by_side) > 1 and by_side.keys() == set(sides[: len(by_side)])
    }


def output_families(names: Iterable[str]) -> dict[str, list[str]]:
    """Those named like outputs or, without any, all that do not name systems."""
    found = families(names)
    stems = column_names.matching(found, _OUTPUTS)
    return {s: found[s] for s in stems or found if fold(s) not in column_names.SYSTEM}


def split_sides(
    table: Table, questions: Sequence[str], options: ReadOptions, about: Mapping[str, str]
) -> tuple[Table, list[str], UnreadCounts]:
    """Where `rating1` rates `answer1` and `rating2` rates `answer2`, a row for each answer.

    about: the text that each question says it is about, where the export tells.
    Returns the table, the questions that it now has, and those that no one answer can take.
    """
    fields = [name for name in table.columns if name not in questions]
    outputs = {"candidate": list(options.pair)} if options.pair else output_families(fields)
    stem, texts = next(iter(outputs.items())) if len(outputs) == 1 else ("", [])
    asked = {
        shared: own
        for shared, own in families(questions).items()
        if len(own) == len(texts)
        and (fold(stem) in _OUTPUTS or len({about.get(name) for name in own}) == len(own))
    }
    is_chosen = options.system_columns or column_names.find(options.candidate or "", fields)
    if not asked or is_chosen or not set(texts) <= set(fields):
        return table, list(questions), {}
    described = families(name for name in fields if name not in texts)
    sided = {name: own for name, own in described.items() if len(own) == len(texts)} | asked
    parts = {f"{n} of each" if n in (*table.columns, stem) else n: own for n, own in sided.items()}
    parts["candidate" if stem in table.columns else stem] = texts
    used = {name for own in parts.values() for name in own}
    own_questions = [name for name, own in parts.items() if own[0] in questions]
    joint = [name for name in questions if name not in used]
    split = table.melt(parts, len(texts)).stating(candidate=list(parts)[-1])
    if len(texts) == 2:  # A question about both is a vote.
        split = replace(split, shared_by_pairs=frozenset(table.columns.keys() - used))
        return split, own_questions + joint, {}
    counts = {(name, Unread.TASK): int(table[name].filled().sum()) for name in joint}
    return split, own_questions, counts
