"""Tables without shared ids, whose n-th rows belong together: `--by-position`.

A row's position is a key like any other, and the one join matches it. What is here numbers the
rows, and refuses tables that show that they are not aligned.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from metaeval.arrays import Bools, Ints
from metaeval.data.cells import word
from metaeval.data.decisions import Key, Roles, TableLayout
from metaeval.data.groups import determines, firsts, group, has_repeats, map_distinct, occurrence
from metaeval.data.layout.candidates import find_candidates
from metaeval.data.layout.joined_table import JoinedTable, where_they_differ
from metaeval.data.options import ReadOptions
from metaeval.data.table import POSITION, Column, Table
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.prose import counted

_ALIGN = "Put the rows in one order, or leave out --by-position and join by a shared column."


def number_rows(tables: Sequence[Table]) -> list[Table]:
    """A blank row keeps its place: a rater may have skipped it. Those that end every table go."""
    filled = list(map(_filled, tables))
    ends = [int(np.flatnonzero(rows).max(initial=0)) + 1 for rows in filled]
    size = max(ends)
    for table in tables:
        if len(table) < size:
            longest = tables[ends.index(size)].name
            sheets = " To leave a worksheet out, name the others with --worksheet."
            raise InputError(
                f"--by-position: {table.name} has {counted(len(table), 'row')} and {longest} has "
                f"{size:,}, counting blank rows but no header. Give both the same rows, with NA "
                f"where one has no value.{sheets if table.name.endswith(']') else ''}"
            )
    in_any = np.logical_or.reduce([rows[:size] for rows in filled])
    numbered = []
    for table, own in zip(tables, filled, strict=True):
        # In a lone column, a blank is an empty cell.
        rows = np.flatnonzero(own if len(table.columns) > 1 and own.any() else in_any)
        numbered.append(replace(table.take(rows), positions=rows + 1))
    return numbered


def _filled(table: Table) -> Bools:
    return np.asarray(np.logical_or.reduce([table[name].filled() for name in table.columns]))


def _first_in_place(table: Table, roles: Roles) -> Ints:
    """For each row of stacked files, the first row about the same thing. They must agree."""
    positions = group(table[POSITION].cells)
    if not has_repeats(positions):
        return np.arange(len(table))
    outputs = group(positions, table[roles.system].labels()) if roles.system else positions
    outputs = group(outputs, occurrence(group(outputs, table.places.codes)))
    # Files of references alone are meant to differ.
    described = roles if roles.candidate or roles.is_rated else replace(roles, references=())
    for name, _, is_loose in _identifying(described, described):
        is_shared = name not in (roles.system, roles.candidate) and name not in table.moved
        codes = positions if is_shared else outputs
        remedy = " If each file is one system's, give --each-file system."
        remedy = remedy if name == roles.candidate and not roles.system else ""
        _compare(table[name].take(firsts(codes)[codes]), table[name], is_loose, remedy)
    return firsts(outputs)[outputs]


def candidates_in_place(
    table: Table, layout: TableLayout, options: ReadOptions
) -> tuple[JoinedTable, list[Finding]]:
    """The candidates are those of one file. The others' rows follow it, whatever their texts."""
    leading, codes = np.unique(_first_in_place(table, layout.roles), return_inverse=True)
    found, notes = find_candidates(table.take(leading), layout, options)
    rows = np.arange(len(table))
    return replace(found, table=table, rows=rows, candidates=found.candidates[codes]), notes


def with_items(base: JoinedTable, others: Sequence[Roles]) -> JoinedTable:
    """A position that holds several systems' outputs is an item, unless a column names one."""
    is_named = any(roles.item for roles in (base.roles, *others)) or base.roles.id
    if is_named or base.options.items_from or not base.roles.system:
        return base
    if determines(group(base[POSITION].cells), base[base.roles.system].labels()):
        return base
    table = base.table.with_columns(item=base.table[POSITION].cells)
    return replace(base, table=table).deciding(roles=replace(base.roles, item=("item",)))


def with_repeats(base: JoinedTable, others: Sequence[Roles]) -> JoinedTable:
    """Beside ratings, rows repeat a candidate for their sake, and may differ as those do."""
    if base.roles.is_rated or base.options.repeated_rows or not any(r.is_rated for r in others):
        return base
    if base.disagreement(base.roles.references, base.candidates).groups:
        return base
    return replace(base, options=base.options.model_copy(update={"repeated_rows": "duplicates"}))


def align(base: JoinedTable, table: Table, layout: TableLayout) -> tuple[Table, TableLayout]:
    """The table with its keys, and with the rater and dimension that its rows have in `base`."""
    roles, keys = layout.roles, [(POSITION, POSITION)]
    _first_in_place(table, roles)
    ours, theirs = base.table[POSITION].cells, table[POSITION].cells
    row_at = dict(zip(ours, range(len(ours)), strict=True))
    rows = np.array([row_at.get(position, -1) for position in theirs])
    if base.roles.candidate and rows.min() < 0:
        raise InputError(
            f"--by-position: {table.places.name(int(rows.argmin()))} stands beside a blank row of "
            f"{base.table.name}. Delete blank rows there, or give that one its output."
        )
    if len(row_at) < len(ours):
        if base.roles.system and roles.system:
            keys.append((base.roles.system, roles.system))
    elif rows.min() >= 0:
        for role in ("dimension", "rater") if roles.is_rated else ("dimension",):
            name = getattr(base.roles, role)
            if name and name not in table.columns and not getattr(roles, role):
                table = table.with_columns(**{name: base.table.columns[name][rows]})
                roles = replace(roles, **{role: name})
    return table, replace(layout, roles=roles, join_keys=tuple(keys))


def compare_rows(ours: Table, our_roles: Roles, theirs: Table, their_roles: Roles) -> None:
    """Refuse two tables whose rows, one beside the other, are about different things."""
    for one, other, is_loose in _identifying(our_roles, their_roles):
        _compare(ours[one], theirs[other], is_loose)


def _identifying(ours: Roles, theirs: Roles) -> Iterator[tuple[*Key, bool]]:
    """The columns that say what a row is about, and whether a file may have values of its own."""
    for role in ("item", "id", "system", "source", "image", "candidate", "references"):
        first, second = getattr(ours, role), getattr(theirs, role)
        if isinstance(first, tuple):
            names = [(name, name) for name in first if name in second]
            pairs = names or ([(first[0], second[0])] if len(first) == len(second) == 1 else [])
        else:
            pairs = [(first, second)] if first and second else []
        for one, other in pairs:
            is_loose = role in ("id", "references") or (role == "item" and one != other)
            yield one, other, is_loose


def _compare(ours: Column, theirs: Column, is_loose: bool, remedy: str = "") -> None:
    """is_loose: a cell is evidence only if it is that of another row."""
    one, other = (map_distinct(word, column.cells) for column in (ours, theirs))
    differs = (one != other) & (one != "") & (other != "")
    if is_loose:
        differs &= map_distinct(set(one).__contains__, other).astype(bool)
    if differs.any():
        row = int(differs.argmax())
        found, expected = where_they_differ(theirs.cells[row], ours.cells[row])
        raise InputError(
            f"--by-position: {theirs.place(row)} has {found}, and {ours.place(row)} has "
            f"{expected}. {_ALIGN} If the columns mean different things, rename one.{remedy}"
        )


def drop_together(before: Sequence[JoinedTable], after: Sequence[JoinedTable]) -> list[JoinedTable]:
    """A row that a filter drops from one table is dropped from those beside it."""
    gone: set[str] = set()
    for whole, rest in zip(before, after, strict=True):
        if whole.repeats:  # Any other row has taken its candidate along.
            gone |= set(whole[POSITION].cells) - set(rest[POSITION].cells)
    if not gone:
        return list(after)
    kept = [
        _dropping(t, map_distinct(gone.__contains__, t[POSITION].cells).astype(bool)) for t in after
    ]
    stays = np.isin(np.arange(kept[0].size), kept[0].candidates)
    if not stays.any():
        raise InputError("The filters leave no row that every file has. Loosen them.")
    return [_dropping(joined, ~stays[joined.candidates]).among(stays) for joined in kept]


def _dropping(joined: JoinedTable, gone: Bools) -> JoinedTable:
    dropped = (*joined.layout.dropped, ("beside rows that a filter dropped", joined.rows[gone]))
    return joined.where(~gone).deciding(dropped=dropped)
