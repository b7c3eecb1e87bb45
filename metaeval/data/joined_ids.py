"""An id that is made of several columns, such as `17_small` for item 17 and the system `small`."""

import re
from collections.abc import Sequence

from metaeval.data import column_names
from metaeval.data.formats.base import Inputs
from metaeval.data.groups import cells_of, constant, determines, group
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import some

_FIELD = re.compile(r"\{([^{}]+)\}")


def add_joined_ids(tables: Sequence[Table], inputs: Inputs) -> Sequence[Table]:
    """For `key={item}_{system}` or `key=id` in `join_on`, add `key` to the tables of its parts."""
    keys = []
    for given in inputs.options.join_on:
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
    inputs.set(join_on=tuple(keys))
    return tables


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
