"""A row for each system, whose cells are lists with a value for each item."""

from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.groups import Cells, cells_of
from metaeval.data.lists import split_cell
from metaeval.data.numbers import is_number
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import counted
from metaeval.wording import layout as say


def split_item_lists(table: Table, options: ReadOptions) -> Table:
    is_stated = options.lists == "items"
    if not is_stated and (options.lists or not _has_a_row_a_system(table, options)):
        return table
    split = {
        name: cells_of(split_cell(cell, options.list_separator) for cell in cells)
        for name, cells in table.columns.items()
    }
    lists = {name: cells for name, cells in split.items() if max(map(len, cells)) > 1}
    if not is_stated:
        # One number beside the lists scores the system, and they are then its ratings.
        others = table.columns.keys() - lists.keys()
        if len(lists) < 2 or any(all(map(is_number, table.columns[name])) for name in others):
            return table
    if not lists:
        return table
    size = _size(table, lists)
    columns = dict(table.take(rows := np.arange(len(table)).repeat(size)).columns)
    for name, cells in lists.items():
        columns[name] = cells_of(value or "" for cell in cells for value in cell or [""] * size)
    if not options.item and not column_names.matching(lists, column_names.ITEM + column_names.ID):
        columns["item"] = np.tile(cells_of(map(str, range(1, size + 1))), len(table))
    table = replace(
        table, columns=columns, places=table.places.take(rows), moved={}, is_derived=True
    )
    return table.stating(lists="items").noting(say.lists_over_items(table.name, size))


def _has_a_row_a_system(table: Table, options: ReadOptions) -> bool:
    known = [column_names.fold(options.system)] if options.system else column_names.SYSTEM
    systems = column_names.matching(table.columns, known)
    ids = column_names.matching(table.columns, column_names.ITEM + column_names.SOURCE)
    if not systems or options.list_separator or len(table) < 2:
        return False
    names_items = any(len(split_cell(table.columns[name][0], None)) < 2 for name in ids)
    return not names_items and len(set(table.columns[systems[0]])) == len(table)


def _size(table: Table, lists: dict[str, Cells]) -> int:
    """Lists are matched by position, so one that lacks a value would shift all the later ones."""
    size = max(len(cell) for cells in lists.values() for cell in cells)
    for name, cells in lists.items():
        for row, cell in enumerate(cells):
            if len(cell) not in (0, size):
                raise InputError(
                    f"{table[name].place(row)}: this list has {counted(len(cell), 'value')}, and "
                    f"another has {size:,}. Write null for a missing item or, if a list holds "
                    "several ratings of one candidate, give --lists ratings."
                )
    return size
