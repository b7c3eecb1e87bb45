"""Which rows are one candidate, and which candidates are one item."""

from collections.abc import Mapping, Sequence

import numpy as np

from metaeval.arrays import Ints
from metaeval.data import names
from metaeval.data.assembly.links import Link
from metaeval.data.assembly.roles import Roles
from metaeval.data.groups import Cells, cells_of, determines, firsts, group, occurrence
from metaeval.data.table import Table
from metaeval.errors import InputError, counted, some


def number_candidates(table: Table, roles: Roles) -> Ints:
    """A code for each row. Rows share one only where the layout gives a reason to repeat."""
    for name in (*roles.item, roles.system):
        if name and not (filled := table[name].filled()).all():
            raise InputError(
                f"{table[name].place(int(filled.argmin()))} is empty. Fill it in, or delete the "
                "row. (A spreadsheet keeps a merged cell's value in its first row only.)"
            )
    rows = np.arange(len(table))
    ids = list(roles.item)
    if roles.id and group(table[roles.id].labels()).max() + 1 < len(table):
        ids.append(roles.id)
    is_paired = table.shared_by_pairs is not None
    is_long = bool(roles.rater or roles.dimension or is_paired)
    described = [name for name in (roles.source, roles.image, *roles.references) if name]
    if not ids and not (is_long and described and (roles.candidate or roles.system)):
        return rows
    if not (roles.candidate or roles.system or (is_long and not is_paired)):
        return rows
    keys = [table[name].labels() for name in (*ids, roles.system) if name]
    texts = [roles.candidate, *(() if ids else described)]
    if table.shared_by_pairs is not None:
        # A judge may score one text differently from pair to pair.
        texts += [c for c in table.columns if c not in table.shared_by_pairs | roles.taken]
    codes = group(*keys, *(table.columns[name] for name in texts if name))
    has_a_rating_a_row = bool(roles.ratings) and not any(
        rating.rater or isinstance(table.columns[rating.column][0], tuple)
        for rating in roles.ratings
    )
    if is_long or roles.system or has_a_rating_a_row:
        return codes
    # Equal texts are then separate samples, unless the rows differ in their reference.
    return rows if all(determines(codes, table.columns[r]) for r in roles.references) else codes


def name_items(
    links: Sequence[Link], found: Mapping[str, Cells], size: int, notes: list[str]
) -> Cells:
    """The item of each candidate, given the other roles that have been `found`."""
    base = links[0]
    for link in links:
        parts = [link.single(name, size)[0].labels() for name in link.roles.item]
        if parts and (parts[0] != "").all():
            return (
                parts[0] if len(parts) == 1 else cells_of(map("/".join, zip(*parts, strict=True)))
            )
    evidence = [role for role in ("source", "image", "references") if role in found]
    codes = _same_evidence(links, found, evidence) if evidence else None
    if base.roles.id:
        column, conflict = base.single(base.roles.id, size)
        ids = column.labels()
        if not conflict and (ids != "").all() and _ids_name_items(links, group(ids), codes):
            return ids
    if codes is None:
        paired = base.table.shared_by_pairs is not None
        codes = base.rows[firsts(base.candidates)] // 2 if paired else np.arange(size)
        how = f"each {'pair' if paired else 'row'} is an item of its own"
    elif _is_label_task(links, found):
        how = "the rows of different systems were matched by their label and order"
        how = how if "system" in found else "each row is an item of its own"
    else:
        how = f"rows with the same {' and '.join(evidence)} form an item"
    codes = group(codes)
    notes.append(
        f"No item column was found, so {how}: {counted(int(codes.max()) + 1, 'item')}. "
        "Name one with --item."
    )
    return cells_of(map(str, range(1, codes.max() + 2)))[codes]


def _is_label_task(links: Sequence[Link], found: Mapping[str, Cells]) -> bool:
    references = [names.fold(name) for link in links for name in link.roles.references]
    return not {"source", "image"} & set(found) and set(references) <= set(names.LABEL)


def _same_evidence(links: Sequence[Link], found: Mapping[str, Cells], roles: list[str]) -> Ints:
    codes = group(*(found[role] for role in roles))
    if _is_label_task(links, found):
        # A class is no item: every row labelled `positive` is another input.
        within = group(codes, found["system"]) if "system" in found else codes
        return group(codes, occurrence(within))
    blank = np.logical_and.reduce([~found[role].astype(bool) for role in roles])
    return group(np.where(blank, -1 - np.arange(len(codes)), codes))


def _ids_name_items(links: Sequence[Link], ids: Ints, inferred: Ints | None) -> bool:
    """Whether a column called `id` names items, and does not just number the rows."""
    if inferred is None or any(link.keys and link.roles.references for link in links):
        return inferred is None or determines(ids, inferred)
    return determines(ids, inferred) and (ids.max() + 1 < len(ids) or ids.max() == inferred.max())


def item_notes(found: Mapping[str, Cells]) -> list[str]:
    """Say where ids do not identify what they seem to."""
    notes = []
    items = group(found["item"])
    if "system" in found:
        repeated = np.flatnonzero(occurrence(group(items, found["system"])) == 1)
        if len(repeated):
            keys = (f"({found['item'][at]}, {found['system'][at]})" for at in repeated)
            notes.append(
                f"A system has several candidates for one item in {counted(len(repeated), 'case')}"
                f", and all are kept: {some(keys)}."
            )
    for role in ("source", "references"):
        if role in found:
            codes = group(found[role])
            differing = np.unique(items[codes != codes[firsts(items)][items]])
            if len(differing):
                notes.append(
                    f"The candidates of {counted(len(differing), 'item')} differ in their {role}, "
                    f"and each keeps its own: {some(found['item'][firsts(items)[differing]])}."
                )
    return notes
