"""The account of one column of ratings, as far as its table's rows decide it."""

from collections import Counter

import numpy as np

from metaeval.arrays import Ints
from metaeval.data.account import Account
from metaeval.data.cells import are_plain, split_cell
from metaeval.data.groups import Cells, map_distinct, occurrence
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.table import Cell, as_text


def tally_rows(joined: JoinedTable, name: str) -> tuple[Account, Ints]:
    """The cells that were read and those whose rows are gone, and how many each row has."""
    table, layout = joined.table, joined.layout
    uses = np.bincount(joined.rows, minlength=len(table))
    sizes = _count_values(table.columns[name], joined.options.list_separator)
    if name in (table.shared_by_pairs or ()):
        sizes[1::2] = 0
    if name in table.copied:
        # A cell counts once however reshaping has copied it, in a row that is used if there is one.
        filled = np.flatnonzero(sizes)
        filled = filled[np.argsort(uses[filled] == 0, kind="stable")]
        sizes[filled[occurrence(table.copied[name][filled]) > 0]] = 0
    gone, left_out = sizes * (uses == 0), Counter[str]()
    for reason, rows in layout.dropped:
        left_out[reason] += int(gone[rows].sum())
        gone[rows] = 0
    if layout.join_keys:
        left_out["for no candidate"] = int(gone.sum())
    is_by_text = any(key == joined.roles.candidate for _, key in layout.join_keys)
    shared = int(sizes @ np.maximum(uses - 1, 0)) if is_by_text else 0
    return Account(int(sizes.sum()), +left_out, shared), sizes


def tally_votes(joined: JoinedTable, votes: int) -> Account:
    """votes: how many the table gave. The notes on them say why a pair gave none."""
    account = sum((tally_rows(joined, vote.column)[0] for vote in joined.roles.votes), Account())
    return account.leaving_out(
        "giving no further vote between two candidates", account.kept - votes
    )


def _count_values(cells: Cells, separator: str | None) -> Ints:
    if not separator and are_plain(cells):
        return np.asarray(cells != "", dtype=np.int64)

    def size(cell: Cell) -> int:
        return sum(bool(value and as_text(value).strip()) for value in split_cell(cell, separator))

    return map_distinct(size, cells).astype(np.int64)
