"""Joining a table of references, ratings or scores to the table of candidates."""

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Ints
from metaeval.data.assembly.links import Link
from metaeval.data.decisions import TableLayout
from metaeval.data.groups import Cells, firsts, group, occurrence
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.wording import layout as say


def join(
    base: Link, table: Table, layout: TableLayout, options: ReadOptions, notes: list[str]
) -> Link:
    """Link each row to the candidates that have its key, and count what is left on either side."""
    keys = layout.join_keys
    ours = [base[name].labels() for name, _ in keys]
    theirs = [table[name].labels() for _, name in keys]
    codes = group(*map(np.concatenate, zip(ours, theirs, strict=True)))
    our_codes, their_codes = codes[: len(base.rows)], codes[len(base.rows) :]
    keyed = np.flatnonzero(np.logical_or.reduce([cells != "" for cells in theirs]))
    pairs = pd.merge(
        pd.DataFrame({"key": their_codes[keyed], "row": keyed}),
        pd.DataFrame({"key": our_codes, "candidate": base.candidates})
        .drop_duplicates()
        .reset_index(),
    ).sort_values(["row", "index"])  # A row about a pair has A before B.
    by = " and ".join(repr(name) for _, name in keys)
    if pairs.empty:
        raise InputError(
            f"No row of {table.name} matches one of {base.table.name} by {by}: one has "
            f"{say.key([c[0] for c in theirs])} and the other {say.key([c[0] for c in ours])}. "
            "Name the shared ids with --join-on or, if one is made of several columns, say how: "
            "--join-on 'id={item}_{system}'."
        )
    rows, candidates = (pairs[name].to_numpy(np.int64) for name in ("row", "candidate"))
    link = Link(table, layout, options, rows, candidates)
    _check_unambiguous(base, link, by)

    notes.append(say.joined(table.name, base.table.name, [name for _, name in keys]))
    if (unused := ~np.isin(np.arange(len(table)), rows)).any():
        listed = _listed(theirs, their_codes, unused)
        notes.append(
            say.rows_without_candidate(table.name, int(unused.sum()), base.table.name, listed)
        )
    if (lacking := ~np.isin(base.candidates, candidates)).any():
        count = len(np.unique(base.candidates[lacking]))
        notes.append(
            say.candidates_without_row(table.name, count, _listed(ours, our_codes, lacking))
        )
    leading = firsts(base.candidates)
    shared = np.isin(np.arange(len(our_codes)), leading[occurrence(our_codes[leading]) == 1])
    if shared.any() and not (base.roles.system or base.table.is_paired):
        listed = _listed(ours, our_codes, shared)
        notes.append(say.duplicate_keys(base.table.name, int(shared.sum()), listed))
    notes += _text_notes(base, link)
    return link


def _check_unambiguous(base: Link, link: Link, by: str) -> None:
    """A rating may be shared by equal texts, but is never spread over different candidates."""
    table, roles = link.table, link.roles
    spread = link.rows[1:][link.rows[1:] == link.rows[:-1]]
    by_text = (base.roles.candidate, roles.candidate) in link.layout.join_keys
    if len(spread) and (roles.votes or (roles.ratings and not by_text)):
        raise InputError(
            f"{table.places.name(spread[0])} fits several candidates of {base.table.name} by {by}. "
            "Add a column that tells them apart, such as `system`, and name the keys with "
            "--join-on."
        )
    if roles.system and (conflict := link.single(roles.system, base.size)[1]):
        raise InputError(conflict)


def _text_notes(base: Link, link: Link) -> list[str]:
    if not (base.roles.candidate and link.roles.candidate):
        return []
    ours = base[base.roles.candidate].labels()[firsts(base.candidates)][link.candidates]
    theirs = link[link.roles.candidate]
    differing = np.flatnonzero(ours != theirs.labels())
    if not len(differing):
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
    place, text = theirs.places.name(first), theirs.labels()[first]
    return [say.texts_differ(len(differing), base.table.name, place, text, ours[first])]


def _listed(columns: list[Cells], codes: Ints, chosen: Bools) -> list[list[str]]:
    """The first few of the chosen rows' distinct keys."""
    rows = np.flatnonzero(chosen)
    return [[cells[row] for cells in columns] for row in rows[firsts(group(codes[rows]))[:10]]]
