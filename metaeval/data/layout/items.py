"""What makes an item, where no column is named as one."""

from collections.abc import Mapping, Sequence

import numpy as np

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.assembly.items import named_items, number_inputs
from metaeval.data.assembly.links import Link
from metaeval.data.groups import Cells, disagreement, firsts, group, has_repeats, occurrence
from metaeval.data.layout.candidates import id_repeats
from metaeval.data.layout.texts import gather_texts
from metaeval.data.options import ItemsFrom
from metaeval.errors import InputError

# Longer references are not equal by chance.
_SHORT_ANSWER_WORDS = 3
# No system answers one input this often, so a one-word reference shared by as many is a class.
_ROWS_OF_A_CLASS = 50


def find_items(links: Sequence[Link]) -> ItemsFrom | None:
    base, stated = links[0], links[0].options.items_from
    if named_items(links) is not None:
        if stated:
            raise InputError(
                f"--items-from is for input without an item column, and {base.table.name} has "
                'one. Leave the option out, or give --item "".'
            )
        return None
    texts = gather_texts(links, [])
    inputs, ids = number_inputs(texts), _ids(base)
    if stated:
        needed = {"id": ids, "inputs": inputs}.get(stated, True)
        if needed is None:
            what = "id for each candidate" if stated == "id" else "source, image or reference"
            raise InputError(f"--items-from {stated}: there is no {what}. Name items with --item.")
        return stated
    if ids is not None and (inputs is None or _ids_name_items(links, texts, ids, inputs)):
        return "id"
    if inputs is not None and not _is_label_task(links, texts, inputs):
        return "inputs"
    return "order" if inputs is not None and "system" in texts else "row"


def _ids(base: Link) -> Ints | None:
    if not base.roles.id:
        return None
    column, conflict = base.single(base.roles.id, base.size)
    return group(column.labels()) if not conflict and column.filled().all() else None


def _only_short_references(texts: Mapping[str, Cells], inputs: Ints, words: int) -> bool:
    """Whether all that rows have in common is a reference of a few words."""
    if "source" in texts or "image" in texts:
        return False
    shared = texts["references"][occurrence(inputs) == 1]
    return all(len(text.split()) <= words for references in shared for text in references)


def _is_label_task(links: Sequence[Link], texts: Mapping[str, Cells], inputs: Ints) -> bool:
    """A class is no item: every row labelled `positive` is another input."""
    if "source" in texts or "image" in texts:
        return False
    names = [name for link in links for name in link.roles.references]
    if all(column_names.fold(name) in column_names.LABEL for name in names):
        return True
    cells = group(inputs, texts["system"]) if "system" in texts else inputs
    is_crowded = np.bincount(cells).max() >= _ROWS_OF_A_CLASS
    return bool(is_crowded) and _only_short_references(texts, inputs, words=1)


def _ids_name_items(
    links: Sequence[Link], texts: Mapping[str, Cells], ids: Ints, inputs: Ints
) -> bool:
    """Whether a column called `id` names items, and does not just number the rows."""
    base = links[0]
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
    if repeats or ids.max() == inputs.max() or any(link.roles.references for link in links[1:]):
        return True
    is_one_system = "system" not in texts or len(set(texts["system"])) == 1
    return is_one_system and _only_short_references(texts, inputs, _SHORT_ANSWER_WORDS)
