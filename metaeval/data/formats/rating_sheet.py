"""Rating sheets that metaeval wrote, read back once they are filled in.

Only a sheet's ids and ratings are used. The texts come from its key, so they are exact whatever
a spreadsheet has made of them. A row's id holds the format's version and a token of its key.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from metaeval.data import column_names
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.read.content import Content
from metaeval.data.read.records import document_of, has_records, records_table
from metaeval.data.table import Table, as_text, shown, stack
from metaeval.errors import InputError
from metaeval.files import unescape_cell
from metaeval.findings import notice
from metaeval.prose import counted

FORMAT = "metaeval rating sheet key"
VERSION = 1
ID = "sheet_id"
KEY_SUFFIX = ".key.json"
SHOWN = ("source", "image", "references", "candidate")

_ROW_ID = re.compile(r"v([0-9]{1,9})-([0-9a-f]{8})-[0-9]+")


@dataclass(frozen=True)
class Key:
    dimensions: tuple[str, ...]
    table: Table


def row_id(token: str, number: int, rows: int) -> str:
    return f"v{VERSION}-{token}-{number:0{len(str(rows))}}"


def _is_sheet(table: Table) -> bool:
    column = column_names.find(ID, table.columns)
    return bool(column) and any(map(_ROW_ID.fullmatch, table[column or ID].labels()[:10]))


def _is_key(content: Content) -> bool:
    return content.suffix == ".json" and FORMAT.encode() in content.head[:200]


def _set_key_aside(content: Content, inputs: Inputs) -> list[Table]:
    """A key is read with its sheet."""
    if len(inputs.found) == 1:
        raise InputError(f"{content.name} is the key of a rating sheet. Give the sheet itself.")
    return []


def _read(first: Table, inputs: Inputs) -> list[Table]:
    """The candidates, and the ratings of each copy."""
    sheets, options = inputs.gather(first, _is_sheet), inputs.options
    keys: dict[str, Key] = {}
    copies = []
    for table in sheets:
        table = table.renamed({name: unescape_cell(name) for name in table.columns})
        table = table.renamed({column_names.require(ID, table.columns, table.name): ID})
        token = _token(table)
        keys[token] = keys.get(token) or _find_key(token, table, inputs)
        copies.append(_ratings(table, keys[token]))
    dimensions = tuple(dict.fromkeys(name for key in keys.values() for name in key.dimensions))
    dimensions = options.rating or (() if options.rater_columns else dimensions)
    rated = [(t, column_names.find(name, t.columns)) for t in copies for name in dimensions]
    if any(name for _, name in rated) and not any(t[c].filled().any() for t, c in rated if c):
        raise InputError(
            f"{sheets[0].name} has no ratings yet. Fill in the column {dimensions[0]!r} and save."
        )
    candidates = stack([key.table for key in keys.values()])
    roles = {role: role for role in ("system", "candidate", "source") if role in candidates.columns}
    if "document" in candidates.columns:  # That name would do for a source too.
        roles.setdefault("source", "")
    inputs.set(item=("item",), join_on=(ID, *options.join_on), rating=dimensions, **roles)
    return [candidates, *copies]


def _token(table: Table) -> str:
    column = table[ID]
    found = [_ROW_ID.fullmatch(label) for label in column.labels()]
    first = next(match for match in found if match)
    for row, match in enumerate(found):
        if not match or match[2] != first[2]:
            raise InputError(
                f"{column.place(row)}: {shown(column.cells[row])} is not an id of this sheet. "
                "Restore the id, or delete the row."
            )
    _check_version(first[1], table.name)
    return first[2]


def _check_version(version: object, place: str) -> None:
    if version != str(VERSION):
        raise InputError(
            f"{place} is in version {version!r} of the sheet format, and this metaeval reads "
            f"version {VERSION}. Upgrade metaeval."
        )


def _find_key(token: str, sheet: Table, inputs: Inputs) -> Key:
    """Among the inputs, or else beside the sheet, whatever either has since been called."""
    folder = sheet.places.files[0].folder
    # The options describe the sheet as someone saved it. The key is as metaeval wrote it.
    plain = inputs.options.model_copy(update={"encoding": None})
    paths = [*map(Path, inputs.paths), *sorted(folder.glob(f"*{KEY_SUFFIX}"))]
    for content in (Content.of(path, plain) for path in paths if path.is_file()):
        if _is_key(content) and f'"{token}"'.encode() in content.head[:300]:
            inputs.record(content)
            return _read_key(content)
    raise InputError(
        f"{sheet.name} is a rating sheet, and its key is not beside it. Put the file ending in "
        f"{KEY_SUFFIX} that was written with it in the same folder, or give it as another input."
    )


def _read_key(content: Content) -> Key:
    key = document_of(content)
    _check_version(key.get("version") if isinstance(key, dict) else None, content.name)
    lists = [key.get("dimensions"), key.get("lower_is_better")]
    if not has_records(key, "rows", (ID, "item", "candidate")) or not all(map(_is_names, lists)):
        raise InputError(f"{content.name} is damaged. Restore it, or draw the sheet again.")
    table = records_table(key["rows"], content, "the key of a rating sheet")
    table.require(ID, "candidate")
    table = replace(table, lower_is_better=frozenset(key["lower_is_better"]))
    return Key(tuple(key["dimensions"]), table)


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _ratings(table: Table, key: Key) -> Table:
    """A sheet without its texts, once they have shown that ids and rows still belong together."""
    if column := column_names.find("candidate", table.columns):
        written = dict(
            zip(key.table[ID].labels(), map(_letters, key.table.columns["candidate"]), strict=True)
        )
        texts = map(_letters, table.columns[column])
        changed = [
            (row, text)
            for row, (id_, text) in enumerate(zip(table[ID].labels(), texts, strict=True))
            if text != written.get(id_, text)
        ]
        others = set(written.values())
        moved = [row for row, text in changed if text in others and re.search("[a-z]", text)]
        if len(moved) > 1:
            raise InputError(
                f"{table.places.name(moved[0])}: the candidate belongs to another {ID}, as when "
                "some columns are sorted without the others. Undo that, and sort whole rows."
            )
        if changed:
            edited = (
                f"{table.name}: the text of {counted(len(changed), 'candidate')} was changed, "
                f"first in row {table.places.numbers[changed[0][0]]}. The originals are scored."
            )
            table = table.noting(notice("sheet_texts_changed", edited))
    kept = {
        name: cells for name, cells in table.columns.items() if column_names.fold(name) not in SHOWN
    }
    return replace(table, columns=kept)


def _letters(cell: Any) -> str:
    return column_names.fold(as_text(cell))


KEY = Format(Content, _is_key, _set_key_aside)
SHEET = Format(Table, _is_sheet, _read)
