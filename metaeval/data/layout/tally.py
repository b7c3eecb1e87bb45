"""The account of one column of ratings, as far as its table's rows decide it."""

from collections import Counter

import numpy as np

from metaeval.arrays import Ints
from metaeval.data.account import Account, count_by_origin, count_cells
from metaeval.data.layout.joined_table import JoinedTable


def tally_rows(joined: JoinedTable, name: str) -> tuple[Account, Ints]:
    """The cells that were read and those whose rows are gone, and how many each row has."""
    table, layout = joined.table, joined.layout
    sizes = count_cells(table, name, joined.options.list_separator)
    uses = np.bincount(joined.rows, minlength=len(table))
    gone, left_out = sizes * (uses == 0), Counter[str]()
    for reason, rows in layout.dropped:
        left_out[reason] += int(gone[rows].sum())
        gone[rows] = 0
    if layout.join_keys:
        left_out["for no candidate"] = int(gone.sum())
    is_by_text = any(key == joined.roles.candidate for _, key in layout.join_keys)
    shared = int(sizes @ np.maximum(uses - 1, 0)) if is_by_text else 0
    return Account(count_by_origin(table[name], sizes), +left_out, shared), sizes


def tally_votes(joined: JoinedTable, votes: int) -> Account:
    """votes: how many the table gave. The notes on them say why a pair gave none."""
    account = sum((tally_rows(joined, vote.column)[0] for vote in joined.roles.votes), Account())
    return account.leaving_out(
        "giving no further vote between two candidates", account.kept - votes
    )
