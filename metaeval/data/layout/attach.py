"""Adds a table's scores or ratings to outputs that are already read, such as a catalogue set's."""

import fnmatch
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.dataset import Dataset, Origin
from metaeval.data.decisions import Roles
from metaeval.data.groups import cells_of
from metaeval.data.inputs import Files
from metaeval.data.layout.roles import find_roles
from metaeval.data.options import ReadOptions
from metaeval.data.selection import change_protocol, select
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import in_prose
from metaeval.wording.suites import file_attached

OUTPUT_ID = "metaeval_id"
# The options that may name a column of the table, those that say how its ratings are written, and
# those that reading it has used up.
_ID_OPTIONS = "item", "system", "candidate", "join_on"
_RATING_OPTIONS = "rating", "rater", "rater_columns", "dimension", "nominal", "run"
_CELL_OPTIONS = "scale", "decimal", "list_separator", "repeated_rows"
_FILE_OPTIONS = (
    "header encoding delimiter quoting worksheet records join_with max_nesting max_unpacked_mb"
)


def output_ids(dataset: Dataset) -> list[str]:
    """From each output's row, system and text: no filter changes it, and a new text does."""
    seen: Counter[str] = Counter()
    ids = []
    roles = list(filter(dataset.has, ("row", "system", "candidate")))
    for row in zip(*(dataset.candidates[role].tolist() for role in roles), strict=True):
        # The letter keeps a spreadsheet from reading it as a number.
        name = "o" + hashlib.sha256(json.dumps(row).encode()).hexdigest()[:15]
        seen[name] += 1
        ids.append(name if seen[name] == 1 else f"{name}-{seen[name]}")
    return ids


def with_attached(entry: Dataset | None, files: Files) -> Dataset:
    """A catalogue set with all the files, or the files with those that come from an export."""
    tables = [table for table in files.tables if entry is not None or OUTPUT_ID in table.columns]
    if entry is None and len(tables) in (0, len(files.tables)):
        return files.assembled()
    options, columns = files.options, [name for table in tables for name in table.columns]
    dataset = entry
    if dataset is None:
        others = [table for table in files.tables if table not in tables]
        theirs = [name for table in others for name in table.columns]
        columns = [name for name in columns if not column_names.find(name, theirs)]
        later = _naming(options, columns, ("rating", "lower_is_better", "where", "exclude"))
        sooner = _without(options, later | _naming(options, columns, _RATING_OPTIONS))
        dataset = replace(files, tables=others, options=sooner).assembled()
        # The ratings that were named elsewhere stay.
        last = ReadOptions.model_validate(later | {"rating": options.rating * ("rating" in later)})
    else:
        used = {*_CELL_OPTIONS, *_FILE_OPTIONS.split()}
        last = _without(options, _naming(options, columns, (*_ID_OPTIONS, *_RATING_OPTIONS[1:])))
        last = ReadOptions(**{n: getattr(last, n) for n in ReadOptions.model_fields.keys() - used})
        origin = replace(dataset.origin, hashes={**dataset.origin.hashes, **files.origin.hashes})
        dataset = replace(dataset, origin=origin, notes=(*dataset.notes, *files.notes))
    for table in tables:
        own = _naming(
            options, table.columns, (*_RATING_OPTIONS, *_ID_OPTIONS * (entry is not None))
        )
        if own or entry is not None:
            own |= {name: getattr(options, name) for name in _CELL_OPTIONS}
        dataset = _attach(dataset, table, ReadOptions.model_validate(own))
    return select(dataset, last)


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


def _attach(dataset: Dataset, table: Table, own: ReadOptions) -> Dataset:
    """Of two columns or dimensions with one name, the table's keeps it."""
    (roles,) = find_roles([table], own)
    keys = _keys(dataset, table, roles, own)
    positions = _positions(dataset, table, keys)
    matched = np.flatnonzero(positions >= 0)
    ids = {*keys, *roles.item, *roles.inputs, roles.system, roles.candidate, "row"}
    columns = {name: cells[matched] for name, cells in table.columns.items() if name not in ids}
    # With an item and a system, rows that name one output are merged as in any other file.
    columns["item"] = cells_of(map(str, positions[matched]))
    columns[OUTPUT_ID] = cells_of(["all"] * len(matched))
    # What only may be a rating, such as `score`, is more likely the score that the table brings.
    is_rated = any(not rating.guessed for rating in roles.ratings)
    unset: dict[str, object] = {"item": ("item",), "system": OUTPUT_ID, "candidate": ""}
    unset |= {"join_on": (), "reference": ("",)} | ({} if is_rated else {"rating": ("",)})
    reduced = replace(table.take(matched), columns=columns)
    found = Files(table.name, [reduced], own.model_copy(update=unset), (), Origin()).assembled()
    at = found.candidates["item"].to_numpy(dtype=np.int64)
    if len(set(at)) < len(at):
        raise InputError(
            f"{table.name} has several rows for one output of {dataset.name}, and they cannot be "
            "separate candidates. Keep one row for each, or leave out --repeated-rows."
        )
    spare = len(table) - len(matched)
    note = file_attached(table.name, list(keys), len(at), len(dataset), spare)
    if found.dimensions or found.nominal_dimensions:
        dataset = change_protocol(dataset, ["ratings of your own"])
        if credit := dataset.origin.credit:
            credit += f" Further ratings come from {PurePath(table.name).name}."
            dataset = replace(dataset, origin=replace(dataset.origin, credit=credit))
    return replace(_merged(dataset, found, at), notes=(*dataset.notes, *found.notes, note))


def _keys(
    dataset: Dataset, table: Table, roles: Roles, options: ReadOptions
) -> dict[str, Sequence[str]]:
    """Enough of the table's columns to tell the outputs apart, each with the outputs' own cells."""
    rows = dataset.candidates
    ours = {
        name: [normalize("NFC", str(cell).strip()) for cell in rows[name]]
        for name in ("row", "candidate")
        if dataset.has(name)
    }
    if options.join_on:
        names = (column_names.require(name, table.columns, table.name) for name in options.join_on)
        offered = {name: ours.get(name) or dataset.labels(name) for name in names}
    elif OUTPUT_ID in table.columns:
        offered = {OUTPUT_ID: output_ids(dataset)}
    else:
        theirs = {"item": next(iter(roles.item), roles.id), "system": roles.system}
        offered = {c: dataset.labels(role) for role, c in theirs.items() if c and dataset.has(role)}
        for role, column in (("candidate", roles.candidate), ("row", "row")):
            if column in table.columns and not _are_distinct(offered):
                offered[str(column)] = ours[role]
    if not _are_distinct(offered):
        found = f"{in_prose(list(offered))} cannot" if offered else "none of its columns can"
        raise InputError(
            f"{table.name}: {found} tell the outputs of {dataset.name} apart. Start from "
            f"`metaeval export {dataset.name}`, and keep its column {OUTPUT_ID}."
        )
    return dict(offered)


def _are_distinct(columns: Mapping[str, Sequence[str]]) -> bool:
    rows = list(zip(*columns.values(), strict=True))
    return 0 < len(rows) == len(set(rows))


def _positions(dataset: Dataset, table: Table, keys: Mapping[str, Sequence[str]]) -> Ints:
    """The output that each row of the table names, or -1."""
    known = {key: at for at, key in enumerate(zip(*keys.values(), strict=True))}
    theirs = list(zip(*(table[name].labels() for name in keys), strict=True))
    positions = np.array([known.get(key, -1) for key in theirs], dtype=np.int64)
    if not (positions >= 0).any():
        first = f" Its first has {', '.join(theirs[0])}, and" if theirs else ""
        raise InputError(
            f"{table.name}: by {in_prose(list(keys))}, no row names an output of {dataset.name}."
            f"{first} `metaeval export` shows the ids that are expected."
        )
    return positions


def _merged(dataset: Dataset, found: Dataset, positions: Ints) -> Dataset:
    """positions: where each candidate of `found` stands in `dataset`."""
    prefix = PurePath(dataset.name).name
    added = found.extra.set_axis(positions).reindex(range(len(dataset)), fill_value="")
    names = [*added.columns, *found.dimensions, *found.nominal_dimensions]
    taken = {name: f"{prefix}.{name}" for name in names}

    def with_ratings(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
        old = old.replace({"dimension": taken})
        new = new.assign(candidate=positions[new["candidate"].to_numpy(dtype=np.int64)])
        return pd.concat([part for part in (new, old) if len(part)] or [old], ignore_index=True)

    # An empty cell is never blamed, so an output that the table lacks may take any place.
    rows = np.zeros(len(dataset), dtype=np.int64)
    rows[positions] = np.arange(len(positions))
    reading, theirs = dataset.reading, found.reading

    def both(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
        return {**{taken.get(name, name): own for name, own in old.items()}, **new}

    by_row = {n: replace(r, candidates=positions[r.candidates]) for n, r in theirs.by_row.items()}
    reading = replace(
        reading,
        places=both(reading.places, {name: own.take(rows) for name, own in theirs.places.items()}),
        conflicts=both(reading.conflicts, theirs.conflicts),
        by_row=both(reading.by_row, by_row),
        scale=theirs.scale or reading.scale,
        stand_ins={**reading.stand_ins, **theirs.stand_ins},
    )
    return replace(
        dataset,
        ratings=with_ratings(dataset.ratings, found.ratings),
        nominal=with_ratings(dataset.nominal, found.nominal),
        preferences=dataset.preferences.replace({"dimension": taken}),
        extra=pd.concat([dataset.extra.rename(columns=taken), added], axis=1),
        lower_is_better=frozenset(taken.get(name, name) for name in dataset.lower_is_better),
        reading=reading,
    )
