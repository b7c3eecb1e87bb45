"""The one join: each row of a table finds the candidates that have its key.

One table holds the candidates. References, ratings and scores in other tables are joined to it.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Ints
from metaeval.data import column_names
from metaeval.data.cells import word
from metaeval.data.decisions import Key, Roles, TableLayout
from metaeval.data.groups import (
    Cells,
    cells_of,
    constant,
    determines,
    firsts,
    group,
    map_distinct,
    occurrence,
)
from metaeval.data.layout import positions
from metaeval.data.layout.candidates import find_candidates
from metaeval.data.layout.joined_table import JoinedTable, some_of, where_they_differ
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import Finding, mark_quoted, notice, warning
from metaeval.prose import counted, quoted, some

_FIELD = re.compile(r"\{([^{}]+)\}")
_MOST_KEYS_SHOWN = 10
_NAME_THE_IDS = (
    "Name the shared ids with --join-on or, if one is made of several columns, say how: "
    "--join-on 'id={item}_{system}'. If the rows are in one order, give --by-position."
)


def join_tables(
    tables: Sequence[tuple[Table, TableLayout]], options: ReadOptions
) -> tuple[list[JoinedTable], list[Finding]]:
    """The table of candidates, and then each of the others joined to it."""
    others = list(tables)
    table, layout = others.pop(others.index(max(others, key=_holds_the_candidates)))
    notes = [] if layout.roles.taken else [_no_known_column(table)]
    if "row" not in table.columns and any(column_names.is_own_scores(t.columns) for t, _ in others):
        table = table.with_columns(row=cells_of(map(str, range(len(table)))))
    find = positions.candidates_in_place if options.by_position else find_candidates
    base, found = find(table, layout, table.options(options))
    if options.by_position:
        all_roles = [layout.roles for _, layout in others]
        base = positions.with_repeats(positions.with_items(base, all_roles), all_roles)
    notes += found
    all_joined = [base]
    for table, layout in others:
        own = table.options(options)
        table, roles = _with_item_parts(base, table, layout.roles)
        if options.by_position:
            table, layout = positions.align(base, table, replace(layout, roles=roles))
        else:
            layout = replace(layout, roles=roles, join_keys=_find_keys(base, table, roles, own))
        joined, found = join(base, table, layout, own)
        all_joined.append(joined)
        notes += found
    return all_joined, notes


def _holds_the_candidates(found: tuple[Table, TableLayout]) -> tuple[bool, ...]:
    """Outputs come before ratings that repeat them. Without text, the ratings lead."""
    table, roles = found[0], found[1].roles
    has_text = bool(roles.candidate)
    return has_text, bool(roles.system), not table.is_paired, roles.is_rated != has_text


def _no_known_column(table: Table) -> Finding:
    header = some(map(mark_quoted, table.columns))  # It may be a row of data.
    has_header = any(file.unit == "row" and not file.is_frame for file in table.places.files)
    or_header = " or, if that row is data, give names with --header"
    return warning(
        "no_known_column",
        f"No column of {table.name} has a known name ({header}). Choose them with --candidate, "
        f"--reference and --rating{or_header if has_header else ''}.",
    )


def join(
    base: JoinedTable,
    table: Table,
    layout: TableLayout,
    options: ReadOptions,
    remedy: str = _NAME_THE_IDS,
) -> tuple[JoinedTable, list[Finding]]:
    """Join by `layout.join_keys`, and count what is left on either side.

    remedy: what to do if no row matches.
    """
    base.table.refuse_faults(name for name, _ in layout.join_keys)
    table.refuse_faults(name for _, name in layout.join_keys)
    ours = [base[name].labels() for name, _ in layout.join_keys]
    theirs = [table[name].labels() for _, name in layout.join_keys]
    their_codes, our_codes = key_codes(theirs, ours)
    keyed = np.flatnonzero(np.logical_or.reduce([cells != "" for cells in theirs]))
    distinct = firsts(group(our_codes, base.candidates))
    rows, matches = match_rows(their_codes[keyed], our_codes[distinct])
    by = " and ".join(repr(name) for _, name in layout.join_keys)
    if not len(rows):
        one, other = (_key([quoted(cells[0]) for cells in side]) for side in (theirs, ours))
        raise InputError(
            f"No row of {table.name} matches one of {base.table.name} by {by}: one has {one} and "
            f"the other {other}. {remedy}"
        )
    candidates = base.candidates[distinct[matches]]
    joined = JoinedTable(table, layout, options, keyed[rows], candidates, base.size)
    if table.positions is not None:
        beside = base.table.take(base.rows[distinct[matches]])
        positions.compare_rows(beside, base.roles, table.take(joined.rows), joined.roles)
    shared_ratings = _check_unambiguous(base, joined, by)

    def listed(columns: Sequence[Cells], codes: Ints, chosen: Bools, count: int) -> str:
        """The first few of the chosen rows' distinct keys."""
        rows = np.flatnonzero(chosen)
        kinds = [base.kind(name) for name, _ in layout.join_keys]
        keys = [
            _key(list(map(mark_quoted, (cells[row] for cells in columns), kinds)))
            for row in rows[firsts(group(codes[rows]))[:_MOST_KEYS_SHOWN]]
        ]
        return some_of(keys, count if len(keys) == _MOST_KEYS_SHOWN else 0)

    notes = [notice("joined", f"{table.name} was joined to {base.table.name} by {by}.")]
    unused = ~np.isin(np.arange(len(table)), joined.rows)
    if count := int(unused.sum()):
        text = (
            f"{table.name} has {counted(count, 'row')} with no candidate in {base.table.name}, "
            f"left out: {listed(theirs, their_codes, unused, count)}."
        )
        notes.append(notice("rows_without_candidate", text))
    lacking = ~np.isin(base.candidates, candidates)
    if count := len(np.unique(base.candidates[lacking])):
        text = (
            f"{table.name} has no row for {counted(count, 'candidate')}: "
            f"{listed(ours, our_codes, lacking, count)}."
        )
        notes.append(notice("candidates_without_row", text))
    leading = firsts(base.candidates)
    shared = np.isin(np.arange(len(our_codes)), leading[occurrence(our_codes[leading]) == 1])
    if (count := int(shared.sum())) and not (base.roles.system or base.table.is_paired):
        text = (
            f"{base.table.name} has {counted(count, 'duplicate key')}, and each row is a candidate "
            f"of its own: {listed(ours, our_codes, shared, count)}."
        )
        notes.append(notice("duplicate_keys", text))
    return joined, notes + shared_ratings + _compare_texts(base, joined)


def key_codes(theirs: Sequence[Cells], ours: Sequence[Cells]) -> tuple[Ints, Ints]:
    """A code for each row of either side, which is equal where all their cells are."""
    codes = group(*map(np.concatenate, zip(theirs, ours, strict=True)))
    return codes[: len(theirs[0])], codes[len(theirs[0]) :]


def match_rows(theirs: Ints, ours: Ints) -> tuple[Ints, Ints]:
    """The positions of each pair of equal codes, in their order and then in ours: A before B."""
    pairs = pd.merge(
        pd.DataFrame({"code": theirs, "theirs": np.arange(len(theirs))}),
        pd.DataFrame({"code": ours, "ours": np.arange(len(ours))}),
    ).sort_values(["theirs", "ours"])
    return pairs["theirs"].to_numpy(np.int64), pairs["ours"].to_numpy(np.int64)


def _key(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def _check_unambiguous(base: JoinedTable, joined: JoinedTable, by: str) -> list[Finding]:
    """A rating is of one candidate, unless `join_on` says that it is of a text."""
    table, roles, keys = joined.table, joined.roles, joined.layout.join_keys
    spread = np.unique(joined.rows[1:][joined.rows[1:] == joined.rows[:-1]])
    by_text = (base.roles.candidate, roles.candidate) in keys and not roles.votes
    notes = []
    if len(spread) and roles.is_rated:
        if not (by_text and joined.options.join_on):
            remedy = "Add a column that tells them apart, such as `system`"
            if by_text:
                flags = " ".join(f"--join-on {shlex.quote(name)}" for name, _ in keys)
                remedy += f". If a rating holds for each candidate with that text, give {flags}"
            elif table.positions is None:
                remedy += ", and name the keys with --join-on"
            raise InputError(
                f"{table.places.name(spread[0])} fits several candidates of {base.table.name} by "
                f"{by}. {remedy}."
            )
        text = (
            f"{table.name} has {counted(len(spread), 'row')} about a text that several candidates "
            "have. As --join-on names the text, the ratings there count for each of them."
        )
        notes.append(notice("ratings_of_a_text", text))
    if roles.system and (conflict := joined.per_candidate(roles.system)[1]):
        raise InputError(conflict)
    return notes


def _compare_texts(base: JoinedTable, joined: JoinedTable) -> list[Finding]:
    if not (base.roles.candidate and joined.roles.candidate):
        return []
    ours = base[base.roles.candidate].labels()[firsts(base.candidates)][joined.candidates]
    theirs = joined[joined.roles.candidate]
    differing = np.flatnonzero((ours != theirs.labels()) & theirs.filled())
    # A spreadsheet or a tokenizer changes spaces and case, and the output is still the same.
    spelt = [map_distinct(_unspaced, cells[differing]) for cells in (ours, theirs.labels())]
    if not len(differing := differing[spelt[0] != spelt[1]]):
        return []
    first = differing[0]
    texts = set(base[base.roles.candidate].labels())
    moved = sum(text in texts for text in theirs.take(differing).labels())
    if moved > max(1, len(ours) / 2):
        raise InputError(
            f"{theirs.places.name(first)}: this text, like most, belongs to another id in "
            f"{base.table.name}, so the files number their rows differently. Correct the ids, or "
            "join by the text with --join-on."
        )
    if not joined.options.join_on:
        found, expected = where_they_differ(theirs.cells[first], ours[first])
        flags = " ".join(f"--join-on {shlex.quote(name)}" for name, _ in joined.layout.join_keys)
        raise InputError(
            f"{theirs.place(first)} has {found}, and {base.table.name} has {expected} for that "
            f"candidate ({counted(len(differing), 'such row')}). If they are the same outputs, "
            f"give {flags}. To leave such rows out, add "
            f"--join-on {shlex.quote(base.roles.candidate)}."
        )
    note = warning(
        "texts_differ",
        f"In {counted(len(differing), 'row')} the candidate's text differs from that in "
        f"{base.table.name}, which is the one scored. The first is {theirs.places.name(first)}: "
        f"{mark_quoted(theirs.labels()[first])} for {mark_quoted(ours[first])}.",
    )
    return [note]


def _unspaced(text: str) -> str:
    return word(text).replace(" ", "")


def _find_keys(
    base: JoinedTable, table: Table, roles: Roles, options: ReadOptions
) -> tuple[Key, ...]:
    """The fewest shared columns that tell which candidates a row is about."""
    ours = base.roles

    def by_name(columns: list[str] | tuple[str, ...]) -> list[Key]:
        found = (
            (column_names.find(c, base.table.columns), column_names.find(c, table.columns))
            for c in columns
        )
        return [(first, second) for first, second in found if first and second]

    def by_role(first: str | None, second: str | None) -> list[Key]:
        return [(first, second)] if first and second else []

    def as_named(name: str) -> list[Key]:
        """A column of the candidates' table may have another name for its role in this one."""
        found = column_names.find(name, base.table.columns)
        ids = next(iter(ours.item), ours.id), next(iter(roles.item), roles.id)
        alike = (*text, *system, *by_role(*ids))
        return by_name([name]) or [key for key in alike if key[0] == found]

    system = by_role(ours.system, roles.system)
    text = by_role(ours.candidate, roles.candidate)
    keys = [key for name in options.join_on for key in as_named(name)]
    if keys and (by_name(options.join_on) or len(keys) == len(options.join_on)):
        return tuple(keys)
    ids = by_name(column_names.matching(table.columns, column_names.ID))
    item = by_name(ours.item) or by_name(roles.item)
    if not item and len(ours.item) == len(roles.item) == 1:
        # `item` may be another word for `image_id`, but `question_id` is not.
        folded = {column_names.fold(name) for name in (*ours.item, *roles.item)}
        if options.item or folded & {"item", "itemid"} or not folded & set(column_names.WHOLE):
            item = by_role(ours.item[0], roles.item[0])
    if not item and ours.id and column_names.is_own_scores(table.columns):
        # A position is a weak key: the scores may be those of a file in another order.
        has_same_ids = set(base[ours.id].labels()) <= set(table["item"].labels())
        item = by_role(ours.id, "item") if has_same_ids else []
    if not item and not ids and not (ours.item and roles.item):
        item = by_role(next(iter(ours.item), ours.id), next(iter(roles.item), roles.id))
    inputs = [by_role(ours.source, roles.source), by_role(ours.image, roles.image)]
    keys = next(filter(None, [item, ids[:1], *inputs, text]), [])
    scores_systems = system and not (roles.is_rated or roles.item)
    if not keys and not scores_systems:
        raise InputError(
            f"{table.name} ({some(table.columns)}) shares no id column with {base.table.name} "
            f"({some(base.table.columns)}). Give both one, and name it with --join-on or, if "
            "their rows are in one order, give --by-position."
        )
    keys = keys + system
    if roles.references and not roles.is_rated:
        return tuple(keys)
    if text and roles.is_rated and not system and _has_several_texts(table, keys, text[0][1]):
        # They cannot all be the candidate's, so the others were written by other systems.
        keys = list(dict.fromkeys(keys + text))
    for more in (text, ids[:1]):
        if determines(group(*(base[name].labels() for name, _ in keys)), base.candidates):
            break
        if roles.is_rated or roles.system or more is text or len(table) > base.candidates.max():
            keys = list(dict.fromkeys(keys + more))
    return tuple(keys)


def _has_several_texts(table: Table, keys: list[Key], candidate: str) -> bool:
    codes = group(*(table[name].labels() for _, name in keys))
    return not determines(codes, table[candidate].labels())


def _with_item_parts(base: JoinedTable, table: Table, roles: Roles) -> tuple[Table, Roles]:
    """Results write an item of several columns as `de/7`. Give such a table those columns back."""
    parts = base.roles.item
    whole = column_names.matching(table.columns, column_names.ITEM)[:1]
    if len(parts) < 2 or not whole or all(column_names.find(c, table.columns) for c in parts):
        return table, roles
    known = {"/".join(ids): ids for ids in zip(*(base[c].labels() for c in parts), strict=True)}
    labels = table[whole[0]].labels()
    if known.keys().isdisjoint(labels):
        return table, roles
    rows = [known.get(label, (label, *[""] * len(parts[1:]))) for label in labels]
    columns = dict(zip(parts, map(cells_of, zip(*rows, strict=True)), strict=True))
    return replace(table, columns={**table.without(whole).columns, **columns}), replace(
        roles, item=parts
    )


def add_composite_ids(
    tables: Sequence[Table], options: ReadOptions
) -> tuple[Sequence[Table], ReadOptions]:
    """For `key={item}_{system}` or `key=id` in `join_on`, add `key` to the tables of its parts.

    The options that come back name the plain `key`.
    """
    keys = []
    for given in options.join_on:
        name, _, template = given.partition("=")
        everywhere = [column for table in tables for column in table.columns]
        if not template or given in everywhere:
            keys.append(given)
            continue
        template = template if _FIELD.search(template) else f"{{{template}}}"
        column_names.require(name, dict.fromkeys(everywhere), some(t.name for t in tables))
        made = [_with_id(table, name, template) for table in tables]
        if made == list(tables):
            raise InputError(
                f"--join-on {given}: no input without {name!r} has the columns "
                f"{some(map(repr, _FIELD.findall(template)))}. Put the name of a column in each "
                "pair of braces."
            )
        tables, keys = made, [*keys, name]
    return tables, options.model_copy(update={"join_on": tuple(keys)})


def _with_id(table: Table, name: str, template: str) -> Table:
    pieces = _FIELD.split(template)  # Text and the name of a column, in turns.
    columns = [column_names.find(piece, table.columns) for piece in pieces[1::2]]
    if not all(columns) or column_names.find(name, table.columns):
        return table
    parts = [constant(piece, len(table)) for piece in pieces]
    parts[1::2] = [table[column].labels() for column in columns if column]
    ids = cells_of(map("".join, zip(*parts, strict=True)))
    if not determines(group(ids), group(*parts)):
        raise InputError(
            f"{table.name}: {template} makes one id of different values, as 1 and 12 do of 11 and "
            "2. Give the other file ids with a mark between their parts."
        )
    return table.with_columns(**{name: ids})
