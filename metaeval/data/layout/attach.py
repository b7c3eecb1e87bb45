"""Tables about outputs that are assembled already: a catalogue set's, or those that were exported.

Such a table takes the same steps as any other, and is joined by the same join. Only its keys
differ: they are found among the finished outputs, and not among another file's columns.
"""

import fnmatch
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.dataset import Dataset, change_protocol
from metaeval.data.decisions import Roles, TableLayout
from metaeval.data.groups import Cells, cells_of, group, has_repeats
from metaeval.data.layout.assemble import assemble_for
from metaeval.data.layout.copies import without_copied_ratings
from metaeval.data.layout.join import join
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.layout.positions import compare_rows, number_rows
from metaeval.data.layout.reshape import reshape
from metaeval.data.layout.roles import find_roles, with_rating_columns
from metaeval.data.options import ReadOptions
from metaeval.data.privacy import pseudonymise
from metaeval.data.table import Column, File, Locations, Table
from metaeval.errors import InputError
from metaeval.prose import in_prose

OUTPUT_ID = "metaeval_id"
# In an export. A column called `document` could be read back as the source.
DOCUMENT_ID = "document_id"
# The options that may name a column of an attached table, those that say how its cells are
# written, and those that reading its file has used up.
_ID_OPTIONS = "item", "system", "candidate", "join_on"
_RATING_OPTIONS = "rating", "rater", "rater_columns", "dimension", "nominal", "run"
_CELL_OPTIONS = "scale", "decimal", "list_separator", "repeated_rows", "by_position"
_FILE_OPTIONS = (
    *("header", "encoding", "delimiter", "quoting", "worksheet", "records", "join_with"),
    *("max_nesting", "max_unpacked_mb"),
)


def output_ids(dataset: Dataset) -> list[str]:
    """From each output's first row, system and text. Users' files hold them: keep the recipe."""
    seen: Counter[str] = Counter()
    ids = []
    for name in _hashes(dataset.candidates):
        seen[name] += 1
        ids.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
    return ids


def _hashes(candidates: pd.DataFrame) -> Iterator[str]:
    roles = [role for role in ("row", "system", "candidate") if role in candidates]
    for row in zip(*(candidates[role].tolist() for role in roles), strict=True):
        # The letter keeps a spreadsheet from reading it as a number.
        yield "o" + hashlib.sha256(json.dumps(row).encode()).hexdigest()[:15]


def with_current_ids(table: Table, dataset: Dataset, first_rows: Ints) -> Table:
    """Exports that users hold have the id of an output's first row that their filter kept.

    first_rows: for each row of the candidates' table, the first one of its candidate.
    """
    later = np.flatnonzero(first_rows != np.arange(len(first_rows)))
    ids = table[OUTPUT_ID].labels()
    if not len(later) or set(ids) <= set(output_ids(dataset)):
        return table
    outputs = dataset.candidates.merge(pd.DataFrame({"row": first_rows[later], "later": later}))
    current = dict(
        zip(_hashes(outputs.assign(row=outputs["later"])), _hashes(outputs), strict=True)
    )
    renewed = cells_of(current.get(name, name) for name in ids)
    return replace(table, columns={**table.columns, OUTPUT_ID: renewed})


class Division(NamedTuple):
    """The tables of one input, each with the options that are about it.

    tables, options: those that hold the outputs, unless a catalogue set does.
    attached: the tables that are added to the outputs afterwards.
    selection: the options that can apply only once all of them are.
    """

    tables: Sequence[Table]
    options: ReadOptions
    attached: list[tuple[Table, ReadOptions]]
    selection: ReadOptions


def divide_for_a_set(tables: Sequence[Table], options: ReadOptions) -> Division:
    """Every table is attached to the catalogue set."""
    own_options = (*_ID_OPTIONS, *_RATING_OPTIONS)
    attached = [
        (t, _with_cell_options(_naming(options, t.columns, own_options), options)) for t in tables
    ]
    used = _naming(options, _columns(tables), own_options)
    used.pop("rating", None)  # It also chooses among the set's dimensions.
    left = _without(options, used)
    names = ReadOptions.model_fields.keys() - {*_CELL_OPTIONS, *_FILE_OPTIONS}
    selection = ReadOptions(**{name: getattr(left, name) for name in names})
    return Division((), options, attached, selection)


def divide_files(tables: Sequence[Table], options: ReadOptions) -> Division:
    """Tables that come from an export are attached to the others, if there are others."""
    exported = [table for table in tables if OUTPUT_ID in table.columns]
    others = [table for table in tables if table not in exported]
    if not (exported and others):
        return Division(tables, options, [], ReadOptions())
    attached = []
    for table in exported:
        own = _naming(options, table.columns, _RATING_OPTIONS)
        attached.append((table, _with_cell_options(own, options) if own else ReadOptions()))
    theirs = _columns(others)
    added = [name for name in _columns(exported) if not column_names.find(name, theirs)]
    later = _naming(options, added, ("rating", "lower_is_better", "where", "exclude"))
    sooner = _without(options, later | _naming(options, added, _RATING_OPTIONS))
    if "rating" in later:  # The ratings that were named elsewhere stay.
        later["rating"] = options.rating
    return Division(
        others, sooner, attached, ReadOptions(**later, max_references=options.max_references)
    )


def _columns(tables: Sequence[Table]) -> list[str]:
    return [name for table in tables for name in table.columns]


def _with_cell_options(own: Mapping[str, Any], options: ReadOptions) -> ReadOptions:
    return ReadOptions(**own, **{name: getattr(options, name) for name in _CELL_OPTIONS})


def _naming(options: ReadOptions, columns: Iterable[str], names: Iterable[str]) -> dict[str, Any]:
    """Of these options, the parts that name one of the columns."""

    def is_there(name: str) -> bool:
        return not name or bool(column_names.find(name, columns) or fnmatch.filter(columns, name))

    found: dict[str, Any] = {}
    for name in names:
        value = getattr(options, name)
        if isinstance(value, str):
            found |= {name: value} if is_there(value) else {}
        elif parts := list(filter(is_there, value or ())):
            found[name] = (
                {part: value[part] for part in parts} if isinstance(value, dict) else parts
            )
    return found


def _without(options: ReadOptions, parts: Mapping[str, Any]) -> ReadOptions:
    def rest(value: Any, taken: Any) -> Any:
        if isinstance(value, dict):
            return {column: own for column, own in value.items() if column not in taken}
        return None if isinstance(value, str) else tuple(n for n in value if n not in taken)

    return options.model_copy(
        update={n: rest(getattr(options, n), own) for n, own in parts.items()}
    )


def attach(dataset: Dataset, table: Table, options: ReadOptions) -> Dataset:
    """Add a table's scores and ratings. Of two with one name, the table's keeps it."""
    (roles,) = find_roles([table], options)
    table.refuse_faults(sorted(roles.taken))
    if options.by_position and OUTPUT_ID not in table.columns:
        table = _with_ids_by_position(dataset, table, roles)
    options = options.model_copy(update={"by_position": False})
    outputs = _outputs_by_key(dataset, table, roles, options)
    keys = tuple(outputs.table.columns)
    # The outputs have their texts already, so the table's copies only serve as keys.
    copies = {*roles.item, *roles.inputs, roles.system, roles.candidate, "row"} - set(keys)
    if OUTPUT_ID in keys:
        copies.add(DOCUMENT_ID)
    table = table.without(set(filter(None, copies)))
    fixed = {"item": keys, "system": "", "candidate": "", "reference": ("",), "join_on": ()}
    if all(rating.guessed for rating in roles.ratings):
        # What only may be a rating, such as `score`, is more likely the table's score.
        fixed["rating"] = ("",)
    options = with_rating_columns(options.model_copy(update=fixed), [table])

    (table,) = reshape([table], options)
    join_keys = tuple(zip(keys, keys, strict=True))
    layout = TableLayout(table.name, table.how, len(table), Roles(), join_keys=join_keys)
    remedy = "`metaeval export` shows the ids that are expected."
    joined, notes = join(outputs, table, layout, table.options(options), remedy)
    joined = joined.deciding(roles=find_roles([table.take(joined.rows)], options)[0])
    if options.repeated_rows == "candidates" or table.is_paired:
        if joined.repeats:
            raise InputError(
                f"{table.name} has several rows for one output of {dataset.name}, and they cannot "
                "be separate candidates. Keep one row for each, or leave out --repeated-rows."
            )
        joined = replace(joined, options=joined.options.model_copy(update={"repeated_rows": None}))
    added = assemble_for(dataset.candidates, without_copied_ratings(joined))
    added = withholding_faults(added, [table])
    added = replace(
        added,
        notes=(*table.notes, *notes, *added.notes),
        reading=replace(added.reading, pseudonyms=dataset.reading.pseudonyms),
    )
    added = pseudonymise(added, options)

    if added.dimensions or added.nominal_dimensions:
        dataset = change_protocol(dataset, ["ratings of your own"])
        if credit := dataset.origin.credit:
            credit += f" Further ratings come from {PurePath(table.name).name}."
            dataset = replace(dataset, origin=replace(dataset.origin, credit=credit))
    return _merge(dataset, added)


def withholding_faults(dataset: Dataset, tables: Iterable[Table]) -> Dataset:
    """Without its cells by row, each use of a faulty column meets its entry in `conflicts`."""
    faults, reading = {text for t in tables for text in t.faults.values()}, dataset.reading
    by_row = {
        n: rows for n, rows in reading.by_row.items() if reading.conflicts.get(n) not in faults
    }
    return replace(dataset, reading=replace(reading, by_row=by_row))


def _with_ids_by_position(dataset: Dataset, table: Table, roles: Roles) -> Table:
    """The outputs stand in the order in which `export` writes them."""
    rows = np.arange(len(dataset))
    columns = {
        role: dataset.candidates[role].to_numpy(dtype=object)
        for role in filter(dataset.has, ("item", "system", "candidate"))
    }
    outputs = Table(dataset.name, columns, Locations.of(File(dataset.name, "output"), rows + 1))
    _, table = number_rows([outputs, table])
    assert table.positions is not None
    at = table.positions - 1
    named = {role: role for role in columns.keys() - {"item"}}
    compare_rows(
        outputs.take(at),
        Roles(item=("item",), system=named.get("system"), candidate=named.get("candidate")),
        table,
        roles,
    )
    ids = cells_of(output_ids(dataset))[at]
    return replace(table, positions=None).with_columns(**{OUTPUT_ID: ids})


def _outputs_by_key(
    dataset: Dataset, table: Table, roles: Roles, options: ReadOptions
) -> JoinedTable:
    """The outputs as a table, in enough of this table's columns to tell them apart."""
    rows = np.arange(len(dataset))
    places = Locations.of(File(dataset.name), rows)

    def cells(name: str) -> Cells:
        if name in ("row", "candidate") and dataset.has(name):
            return Column(name, cells_of(map(str, dataset.candidates[name])), places).labels()
        return dataset.column(name).labels()

    keys: dict[str, Cells] = {}
    if options.join_on:
        names = (column_names.require(name, table.columns, table.name) for name in options.join_on)
        keys = {name: cells(name) for name in names}
    elif OUTPUT_ID in table.columns:
        keys = {OUTPUT_ID: cells_of(output_ids(dataset))}
    else:
        for role, column in (("item", next(iter(roles.item), roles.id)), ("system", roles.system)):
            if column and dataset.has(role):
                keys[column] = cells(role)
        for role, column in (("candidate", roles.candidate), ("row", "row")):
            if column and column in table.columns and dataset.has(role) and not _are_distinct(keys):
                keys[column] = cells(role)
    if not _are_distinct(keys):
        found = f"{in_prose(list(keys))} cannot" if keys else "none of its columns can"
        raise InputError(
            f"{table.name}: {found} tell the outputs of {dataset.name} apart. Start from "
            f"`metaeval export {dataset.name}`, and keep its column {OUTPUT_ID} or, "
            "with --by-position, its order."
        )
    ids = Roles(item=roles.item, id=roles.id, system=roles.system)
    layout = TableLayout(dataset.name, "", len(dataset), ids)
    return JoinedTable(Table(dataset.name, keys, places), layout, options, rows, rows, len(dataset))


def _are_distinct(columns: Mapping[str, Cells]) -> bool:
    return bool(columns) and not has_repeats(group(*columns.values()))


def _merge(dataset: Dataset, added: Dataset) -> Dataset:
    """Both are about the same candidates."""
    prefix = PurePath(dataset.name).name
    names = [*added.extra.columns, *added.dimensions, *added.nominal_dimensions]
    renames = {name: f"{prefix}.{name}" for name in names}

    def stacked(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
        old = old.replace({"dimension": renames})
        return pd.concat([part for part in (new, old) if len(part)] or [old], ignore_index=True)

    def both(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
        return {**{renames.get(name, name): own for name, own in old.items()}, **new}

    ours, theirs = dataset.reading, added.reading
    return replace(
        dataset.noting(*added.notes),
        ratings=stacked(dataset.ratings, added.ratings),
        nominal=stacked(dataset.nominal, added.nominal),
        preferences=dataset.preferences.replace({"dimension": renames}),
        extra=pd.concat([dataset.extra.rename(columns=renames), added.extra], axis=1),
        lower_is_better=frozenset(renames.get(name, name) for name in dataset.lower_is_better),
        higher_is_better=added.higher_is_better.union(
            renames.get(name, name) for name in dataset.higher_is_better
        ),
        reading=replace(
            ours,
            account=ours.account + theirs.account,
            places=both(ours.places, theirs.places),
            conflicts=both(ours.conflicts, theirs.conflicts),
            by_row=both(ours.by_row, theirs.by_row),
            scale=theirs.scale or ours.scale,
            pseudonyms={**ours.pseudonyms, **theirs.pseudonyms},
        ),
    )
