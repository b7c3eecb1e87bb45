"""The item of each candidate: from a column, or else by a rule that the rows bear out."""

from collections.abc import Mapping, Sequence
from unicodedata import normalize

import numpy as np

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.decisions import describe_items
from metaeval.data.groups import (
    Cells,
    cells_of,
    disagreement,
    firsts,
    group,
    has_repeats,
    map_distinct,
    occurrence,
)
from metaeval.data.layout.candidates import id_repeats
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.options import ItemsFrom
from metaeval.data.table import Cell
from metaeval.errors import InputError
from metaeval.findings import Finding, notice
from metaeval.prose import counted

_INPUTS = ("source", "image", "references")
# Longer references are not equal by chance.
_SHORT_ANSWER_WORDS = 3
# No system answers one input this often, so a one-word reference shared by as many is a class.
_ROWS_OF_A_CLASS = 50


def gather_items(
    tables: Sequence[JoinedTable], texts: Mapping[str, Cells]
) -> tuple[Cells, ItemsFrom | None, list[Finding]]:
    """Each candidate's item and, unless a column names it, the rule that made it."""
    base, stated = tables[0], tables[0].options.items_from
    if (named := _named_items(tables)) is not None:
        if stated:
            raise InputError(
                f"--items-from is for input without an item column, and {base.table.name} has "
                'one. Leave the option out, or give --item "".'
            )
        return named, None, []
    ids, inputs = _ids(base), _number_inputs(texts)
    rule = stated or _infer_rule(tables, texts, ids, inputs)
    if rule == "id" and ids is not None:
        return ids, rule, []
    if rule == "inputs" and inputs is not None:
        codes = inputs
    elif rule == "order":
        codes = np.zeros(base.size, np.int64) if inputs is None else inputs
        codes = group(codes, occurrence(group(codes, texts.get("system", codes))))
    elif rule == "row":
        codes = group(base.rows[firsts(base.candidates)] // (2 if base.table.is_paired else 1))
    else:
        what = "id for each candidate" if rule == "id" else "source, image or reference"
        raise InputError(f"--items-from {rule}: there is no {what}. Name items with --item.")
    count = int(codes.max()) + 1
    note = notice(
        "items_guessed",
        "No item column was found, so an item is "
        f"{describe_items(rule, [role for role in _INPUTS if role in texts])}: "
        f"{counted(count, 'item')}. Name a column with --item, or a rule with --items-from.",
    )
    return cells_of(map(str, range(1, count + 1)))[codes], rule, [] if stated else [note]


def _named_items(tables: Sequence[JoinedTable]) -> Cells | None:
    """From the first table whose item columns name an item for every candidate."""
    for joined in tables:
        parts = [joined.per_candidate(name)[0].labels() for name in joined.roles.item]
        if len(parts) > 1:
            parts = [cells_of("/".join(filter(None, ids)) for ids in zip(*parts, strict=True))]
        if parts and all(parts[0]):
            return parts[0]
    return None


def _ids(base: JoinedTable) -> Cells | None:
    """The column called `id`, if it has one value for each candidate."""
    if not base.roles.id:
        return None
    column, conflict = base.per_candidate(base.roles.id)
    ids = column.labels()
    return ids if not conflict and all(ids) else None


def _number_inputs(texts: Mapping[str, Cells]) -> Ints | None:
    """A code for each distinct input. Rows that show none have nothing in common."""
    columns = [texts[role] for role in _INPUTS if role in texts]
    if not columns:
        return None
    codes = group(*columns)
    leading = firsts(codes)
    codes = group(*(map_distinct(_composed, cells[leading]) for cells in columns))[codes]
    blank = np.logical_and.reduce([~cells.astype(bool) for cells in columns])
    return group(np.where(blank, -1 - np.arange(len(codes)), codes))


def _composed(cell: Cell) -> Cell:
    return normalize("NFC", cell) if isinstance(cell, str) else tuple(map(_composed, cell))


def _infer_rule(
    tables: Sequence[JoinedTable],
    texts: Mapping[str, Cells],
    ids: Cells | None,
    inputs: Ints | None,
) -> ItemsFrom:
    if inputs is None:
        return "row" if ids is None else "id"
    if ids is not None and _ids_name_items(tables, texts, group(ids), inputs):
        return "id"
    if not _is_label_task(tables, texts, inputs):
        return "inputs"
    return "order" if "system" in texts else "row"


def _ids_name_items(
    tables: Sequence[JoinedTable], texts: Mapping[str, Cells], ids: Ints, inputs: Ints
) -> bool:
    """Whether a column called `id` names items, and does not just number the rows."""
    base = tables[0]
    if (differing := disagreement(ids, inputs)).groups:
        if differing.is_usual:
            return False
        first, second = firsts(base.candidates)[[differing.earlier, differing.row]]
        raise InputError(
            f"{base.place(second)} has the id of {base.place(first)} and another source or "
            "reference, while most rows with one id agree. Make them agree, or say what makes an "
            "item: --items-from id or --items-from inputs."
        )
    repeats = id_repeats(base.table, base.roles) if base.table.is_paired else has_repeats(ids)
    if (
        repeats
        or ids.max() == inputs.max()
        or any(joined.roles.references for joined in tables[1:])
    ):
        return True
    is_one_system = "system" not in texts or len(set(texts["system"])) == 1
    return is_one_system and _only_short_references(texts, inputs, _SHORT_ANSWER_WORDS)


def _is_label_task(tables: Sequence[JoinedTable], texts: Mapping[str, Cells], inputs: Ints) -> bool:
    """A class is no item: every row labelled `positive` is another input."""
    if "source" in texts or "image" in texts:
        return False
    names = [name for joined in tables for name in joined.roles.references]
    if all(column_names.fold(name) in column_names.LABEL for name in names):
        return True
    cells = group(inputs, texts["system"]) if "system" in texts else inputs
    is_crowded = np.bincount(cells).max() >= _ROWS_OF_A_CLASS
    return bool(is_crowded) and _only_short_references(texts, inputs, words=1)


def _only_short_references(texts: Mapping[str, Cells], inputs: Ints, words: int) -> bool:
    """Whether all that rows have in common is a reference of a few words."""
    if "source" in texts or "image" in texts:
        return False
    shared = texts["references"][occurrence(inputs) == 1]
    return all(len(text.split()) <= words for references in shared for text in references)
