"""Rows that hold several candidates, in columns for each system or side, to a row for each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.cells import is_missing, is_number, parse_number, word
from metaeval.data.groups import cells_of, constant
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import mark, mark_each, method, notice
from metaeval.prose import some

# The stem of a column that has the system's name alone.
_BARE = ""
# How the names of a row's first, second and third candidate end.
_SIDES = (("a", "b", "c"), ("left", "right", "middle"), ("1", "2", "3"))
# Columns whose names say which side wins: those of reward models' training sets, and of ACES.
_BETTER_AND_WORSE = (("chosen", "rejected"), ("goodtranslation", "incorrecttranslation"))


def melt_systems(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """`gpt`, `gpt_rating` and `judge_gpt` become `candidate`, `rating` and `judge` of one row."""
    named = [tuple(dict.fromkeys(table.options(options).system_columns)) for table in tables]
    found = [_columns_by_stem(*pair) for pair in zip(tables, named, strict=True)]
    for system in options.system_columns:
        if not any(system in columns for stems in found for columns in stems.values()):
            everywhere = dict.fromkeys(name for table in tables for name in table.columns)
            raise InputError(
                f"--system-column {system!r}: no column is named so, or like {system}_rating "
                f"with the same for another system. The columns are: {some(everywhere, 30)}."
            )
    return [
        _melt(table, stems, systems, options, is_alone=len(tables) == 1)
        if stems and not (tables[1:] and _names_its_system(table, systems, options))
        else table
        for table, stems, systems in zip(tables, found, named, strict=True)
    ]


def _names_its_system(table: Table, systems: Sequence[str], options: ReadOptions) -> bool:
    """Whether each row is about one system already, so that the option is for another table."""
    known = [column_names.fold(options.system)] if options.system else column_names.SYSTEM
    columns = column_names.matching(table.columns, known)
    return any(set(map(word, table.columns[c])) & set(map(word, systems)) for c in columns)


def _columns_by_stem(table: Table, systems: Sequence[str]) -> dict[str, dict[str, str]]:
    """Stem -> system -> column."""
    stems: dict[str, dict[str, str]] = {}
    for column in table.columns:
        # The longest name first, so that `gpt-4-mini` is not the `mini` of `gpt-4`.
        for system in sorted(systems, key=len, reverse=True):
            if (stem := _stem(column, system)) is not None:
                if not column_names.is_reference(column):
                    stems.setdefault(stem, {})[system] = column
                break
    least = min(2, len(systems))
    # The keys of an object, such as its raters, may differ from one system to the next.
    having: dict[str, set[str]] = {}
    for stem, columns in stems.items():
        having.setdefault(stem.partition(".")[0], set()).update(columns)
    return {
        stem: columns
        for stem, columns in stems.items()
        if len(having[stem.partition(".")[0]]) >= least or not stem
    }


def _stem(column: str, system: str) -> str | None:
    name = re.escape(system)
    found = re.fullmatch(rf"{name}|{name}[\W_]+?(\w.*?)\)?|(.+?)[\W_]+{name}\)?", column, re.I)
    if not found and (nested := re.fullmatch(rf"(.+?)[\W_]+{name}(\..+)", column, re.I)):
        return nested[1] + nested[2]
    return found and (found[1] or found[2] or _BARE)


def _melt(
    table: Table,
    stems: dict[str, dict[str, str]],
    systems: Sequence[str],
    options: ReadOptions,
    *,
    is_alone: bool,
) -> Table:
    used = [column for columns in stems.values() for column in columns.values()]
    shared = [name for name in table.columns if name not in used]
    # `questions.0.small.text` is named, and `questions.1.small.text` would be left out.
    shapes = {re.sub(r"\.[0-9]+\.", "..", column): column for column in used}
    for name in shared:
        if twin := shapes.get(re.sub(r"\.[0-9]+\.", "..", name)):
            raise InputError(
                f"{table.name}: {twin!r} and {name!r} belong to different items. Leave "
                "--system-column out, and give one of the --records that `metaeval check` lists."
            )
    parts: dict[str, list[str]] = {}
    faults = dict(table.faults)
    listed = some(mark_each(systems, "system"), 30)
    notes = [
        method("rows_split", f"{table.name}: each row was split into one for each of {listed}.")
    ]
    for stem, columns in stems.items():
        name = stem or ("candidate" if is_alone else _role_of(table, list(columns.values())))
        if name in shared or name in parts:
            faults[name] = (
                f"{table.name}: {some(map(repr, columns.values()))} would become the column "
                f"{name!r}, which is there already. Rename that one."
            )
        parts[name] = [columns.get(system, "") for system in systems]
        lacking = [mark(system, "system") for system in systems if system not in columns]
        if lacking and "." not in name:
            text = f"{table.name} has no {name!r} column for {some(lacking)}."
            notes.append(notice("systems_lack_column", text))
    added = {}
    if not column_names.matching(parts, column_names.SYSTEM):
        table = table.renamed({"system": "system of the row"} if "system" in shared else {})
        added["system"] = np.tile(cells_of(systems), len(table))
    elif options.ranking or options.best or options.worst:
        added["slot"] = np.tile(cells_of(systems), len(table))
    if table.positions is None and not column_names.matching(
        shared, (*column_names.ITEM, *column_names.ID, *column_names.SOURCE, *column_names.IMAGE)
    ):
        # Equal references would not show which rows were one, and their place does.
        added["item"] = cells_of(map(str, range(1, len(table) + 1))).repeat(len(systems))
    melted = replace(table, faults=faults).melt(parts, len(systems))
    return melted.with_columns(**added).noting(*notes)


def _role_of(table: Table, columns: Sequence[str]) -> str:
    """Among several files, one of numbers without references is that of the ratings."""
    cells = {cell for column in columns for cell in table.columns[column][:100]}
    are_ratings = all(is_number(cell) or is_missing(cell) for cell in cells)
    has_references = any(map(column_names.is_reference, table.columns))
    return "rating" if are_ratings and not has_references else "candidate"


def melt_pairs(table: Table, options: ReadOptions, is_pair: bool = False) -> Table:
    """Make two rows, A then B, of each row that has columns such as `candidate_a` and `_b`.

    is_pair: each row is known to be about a pair, whatever its columns.
    """
    table, options = _with_implied_vote(table, options)
    sided = _sided_columns(table, options, is_pair)
    if not (sided or is_pair):
        return table
    sided = _beside_the_pair(table, options, sided) | sided
    used = {column for pair in sided.values() for column in pair}
    # A column may share its name with a pair, as arena's `judge`, the voter, does with `judge_a`.
    taken = sided.keys() & table.columns.keys() - used
    table = table.renamed({name: f"{name} of the pair" for name in taken})
    return replace(table.melt(sided, 2), shared_by_pairs=frozenset(table.columns.keys() - used))


def _with_implied_vote(table: Table, options: ReadOptions) -> tuple[Table, ReadOptions]:
    found = (tuple(column_names.matching(table.columns, names)) for names in _BETTER_AND_WORSE)
    pair = max(found, key=len)
    others = column_names.matching(
        table.columns,
        column_names.CANDIDATE + column_names.TEXT + column_names.PREFERENCE + column_names.RATING,
    )
    if len(pair) != 2 or others or options.candidate or not set(options.pair) <= set(pair):
        return table, options
    return _voting_for(table, pair, 0), options.model_copy(update={"pair": pair})


def with_stated_winner(
    tables: Sequence[Table], options: ReadOptions
) -> tuple[Sequence[Table], ReadOptions]:
    """`best` may name one of the `pair`, which then wins in every row, as in a challenge set."""
    if len(options.pair) != 2 or not (best := column_names.find(options.best or "", options.pair)):
        return tables, options
    voted = [
        _voting_for(table, options.pair, options.pair.index(best))
        if column_names.find(best, table.columns)
        else table
        for table in tables
    ]
    return voted, options.model_copy(update={"best": None})


def _voting_for(table: Table, pair: Sequence[str], side: int) -> Table:
    note = notice(
        "implied_votes",
        f"{table.name}: each row was read as a vote for {pair[side]!r} over {pair[1 - side]!r}.",
    )
    table = table.renamed({"preference": "preference in the file"})
    return table.with_columns(preference=constant("ab"[side], len(table))).noting(note)


def _beside_the_pair(
    table: Table, options: ReadOptions, sided: Mapping[str, tuple[str, str]]
) -> dict[str, tuple[str, str]]:
    """Where the pair is `old.text` and `new.text`, `old.bleu` and `new.bleu` are `bleu`."""
    if not options.pair:
        return {}
    sides = _side_names(*options.pair)
    if any(sides[0].lower() == left and options.pair[0].endswith(sides[0]) for left, *_ in _SIDES):
        return {}  # These endings also number raters and references, which `_twins` knows.
    used = {column for pair in sided.values() for column in pair}
    used |= set(column_names.named_columns(options))
    stems: dict[str, list[str]] = {}
    for column in (c for c in table.columns if c not in used and not column_names.is_reference(c)):
        for at, side in enumerate(sides):
            word_of_side = rf"^{re.escape(side)}[\W_]+|[\W_]+{re.escape(side)}(?![^\W_])"
            stem, found = re.subn(word_of_side, "", column, count=1)
            if side and found:
                stems.setdefault(stem, ["", ""])[at] = column
    outer = [{stem.partition(".")[0] for stem in stems if stems[stem][at]} for at in (0, 1)]
    return {
        f"{stem} of the side" if column_names.find(stem, table.columns) else stem: (a, b)
        for stem, (a, b) in stems.items()
        if stem.partition(".")[0] in outer[0] & outer[1]
    }


def _side_names(a: str, b: str) -> tuple[str, str]:
    """What is left of two names without the words with which both start and end."""
    first, second = re.split(r"([\W_]+)", a), re.split(r"([\W_]+)", b)
    for end in (0, -1):
        while first and second and first[end] == second[end]:
            del first[end], second[end]
    return "".join(first), "".join(second)


def _sided_columns(table: Table, options: ReadOptions, is_pair: bool) -> dict[str, tuple[str, str]]:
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
        if found and not (left == "1" and longer) and (given or compares or is_pair):
            _refuse_votes_or_ratings(table, found, options)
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
    """Of the names that number raters, only `rating_1` and `rating_2` may rate a side each."""
    name = column_names.fold(pair[0])
    return bool(column_names.NUMBERED_RATER.fullmatch(name)) and bool(
        name != "rating1" or options.scale or column_names.find("rating3", table.columns)
    )


def _refuse_votes_or_ratings(
    table: Table, sided: Mapping[str, tuple[str, str]], options: ReadOptions
) -> None:
    for stem, (a, b) in sided.items():
        if column_names.fold(a) != "rating1" or options.rating or options.rater_columns:
            continue
        cells = {*table.columns[a], *table.columns[b]}
        if {parse_number(cell, "point") for cell in cells} <= {None, 0, 1, 2}:
            raise InputError(
                f"{table.name}: {a!r} and {b!r} may rate a side each, or be two people's votes. "
                f"Give --rating {stem!r} for the first, or --rater-column {a!r} --rater-column "
                f"{b!r} for the second."
            )
