"""A wide table without ids numbers its items by row, and such a number is no id in another file."""

from collections.abc import Sequence
from itertools import combinations

from metaeval.data import column_names
from metaeval.data.cells import word
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.errors import InputError


def refuse_unproven_rows(
    given: Sequence[Table], melted: Sequence[Table], options: ReadOptions
) -> None:
    """Refuse to match such rows with another table's, unless their texts vouch for it."""
    if options.item or options.join_on or "set" in options.each_file:
        return
    numbered = [
        "item" in new.columns and "item" not in old.columns
        for old, new in zip(given, melted, strict=True)
    ]
    ordered = sorted(zip(melted, numbered, strict=True), key=lambda pair: not pair[1])
    for (table, is_numbered), (other, is_too) in combinations(ordered, 2):
        ids = column_names.matching(other.columns, column_names.ITEM + column_names.ID)
        if not is_numbered or not ids or column_names.is_own_scores(other.columns):
            continue
        if not _texts_match(table, other, ids[0], options):
            remedy = f"Give {table.name} a column 'item' with the ids of {other.name}."
            if is_too:
                remedy = (
                    "If their rows are in one order, give --by-position. If not, give both a "
                    "column 'item' or, if each has items of its own, give --each-file set."
                )
            raise InputError(
                f"{table.name} has no ids, and no shared texts show which of its rows belong to "
                f"which of {other.name}. {remedy}"
            )


def _texts_match(table: Table, other: Table, their_item: str, options: ReadOptions) -> bool:
    """The outputs are the same row for row, or else the inputs are, and tell the rows apart."""
    outputs = column_names.CANDIDATE + column_names.TEXT
    ours, theirs = dict[tuple[str, str], str](), dict[tuple[str, str], str]()
    for one, item, found in ((table, "item", ours), (other, their_item, theirs)):
        named = column_names.find(options.candidate or "", one.columns)
        texts = [named] if named else column_names.matching(one.columns, outputs)
        systems = column_names.matching(one.columns, column_names.SYSTEM)
        if texts and systems:
            keys = zip(one[item].labels(), one[systems[0]].labels(), strict=True)
            found |= zip(keys, map(word, one[texts[0]].labels()), strict=True)
    shared = ours.keys() & theirs.keys()
    if shared and all(ours[key] == theirs[key] for key in shared):
        return True
    for name in table.columns.keys() & other.columns.keys():
        if column_names.is_reference(name) or name in (*options.reference, options.source):
            inputs = dict(zip(table["item"].labels(), table[name].labels(), strict=True))
            pairs = zip(other[their_item].labels(), other[name].labels(), strict=True)
            are_distinct = len(set(inputs.values())) == len(inputs)
            if are_distinct and all(inputs.get(item) == text for item, text in pairs):
                return True
    return False
