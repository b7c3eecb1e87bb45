"""Tables with columns for each system, to a row for each candidate."""

import re
from collections.abc import Sequence

import numpy as np

from metaeval.data import column_names
from metaeval.data.groups import cells_of
from metaeval.data.numbers import is_missing, is_number
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import some
from metaeval.wording import layout as say

# The stem of a column that has the system's name alone.
_BARE = ""


def split_systems(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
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
        _split(table, stems, systems, options, is_alone=len(tables) == 1) if stems else table
        for table, stems, systems in zip(tables, found, named, strict=True)
    ]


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
    return {stem: columns for stem, columns in stems.items() if len(columns) >= least or not stem}


def _stem(column: str, system: str) -> str | None:
    name = re.escape(system)
    found = re.fullmatch(rf"{name}|{name}[\W_]+?(\w.*?)\)?|(.+?)[\W_]+{name}\)?", column, re.I)
    return found and (found[1] or found[2] or _BARE)


def _split(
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
    notes = [say.rows_split(table.name, list(systems))]
    for stem, columns in stems.items():
        name = stem or ("candidate" if is_alone else _role_of(table, list(columns.values())))
        if name in shared or name in parts:
            raise InputError(
                f"{table.name}: {some(map(repr, columns.values()))} would become the column "
                f"{name!r}, which is there already. Rename that one."
            )
        parts[name] = [columns.get(system, "") for system in systems]
        if lacking := [system for system in systems if system not in columns]:
            notes.append(say.systems_lack_column(table.name, name, lacking))
    added = {}
    if not column_names.matching(parts, column_names.SYSTEM):
        added["system"] = np.tile(cells_of(systems), len(table))
    elif options.ranking or options.best or options.worst:
        added["slot"] = np.tile(cells_of(systems), len(table))
    if not column_names.matching(
        shared, (*column_names.ITEM, *column_names.ID, *column_names.SOURCE, *column_names.IMAGE)
    ):
        # Equal references would not show which rows were one, and their place does.
        added["item"] = cells_of(map(str, range(1, len(table) + 1))).repeat(len(systems))
    return table.woven(parts, len(systems)).with_columns(**added).noting(*notes)


def _role_of(table: Table, columns: Sequence[str]) -> str:
    """Among several files, one of numbers without references is that of the ratings."""
    cells = {cell for column in columns for cell in table.columns[column][:100]}
    are_ratings = all(is_number(cell) or is_missing(cell) for cell in cells)
    has_references = any(map(column_names.is_reference, table.columns))
    return "rating" if are_ratings and not has_references else "candidate"
