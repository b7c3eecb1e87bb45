"""The columns by which a table is joined to the table of candidates."""

from dataclasses import replace

from metaeval.data import column_names
from metaeval.data.assembly.links import Link
from metaeval.data.decisions import Key, Roles
from metaeval.data.groups import cells_of, determines, group
from metaeval.data.options import ReadOptions
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import some


def with_item_parts(base: Link, table: Table, roles: Roles) -> tuple[Table, Roles]:
    """Results write an item of several columns as `de/7`. Give such a table those columns back."""
    parts = base.roles.item
    whole = column_names.matching(table.columns, column_names.ITEM)[:1]
    if len(parts) < 2 or not whole or all(column_names.find(c, table.columns) for c in parts):
        return table, roles
    known = {"/".join(ids): ids for ids in zip(*(base[c].labels() for c in parts), strict=True)}
    labels = table[whole[0]].labels()
    if known.keys().isdisjoint(labels):
        return table, roles
    rows = [known.get(label, (label, *[""] * len(parts[1:]))) for label in labels]
    others = {name: cells for name, cells in table.columns.items() if name != whole[0]}
    columns = dict(zip(parts, map(cells_of, zip(*rows, strict=True)), strict=True))
    return replace(table, columns=others | columns), replace(roles, item=parts)


def find_keys(base: Link, table: Table, roles: Roles, options: ReadOptions) -> tuple[Key, ...]:
    """The fewest shared columns that tell which candidates a row is about."""
    ours = base.roles

    def by_name(columns: list[str] | tuple[str, ...]) -> list[Key]:
        found = (
            (column_names.find(c, base.table.columns), column_names.find(c, table.columns))
            for c in columns
        )
        return [(first, second) for first, second in found if first and second]

    def by_role(first: str | None, second: str | None) -> list[Key]:
        return [(first, second)] if first and second else []

    if keys := by_name(options.join_on):
        return tuple(keys)
    ids = by_name(column_names.matching(table.columns, column_names.ID))
    item = by_name(ours.item) or by_name(roles.item)
    if not item and len(ours.item) == len(roles.item) == 1:
        # `item` may be another word for `image_id`, but `question_id` is not.
        folded = {column_names.fold(name) for name in (*ours.item, *roles.item)}
        if options.item or folded & {"item", "itemid"} or not folded & set(column_names.WHOLE):
            item = by_role(ours.item[0], roles.item[0])
    if not item and ours.id and column_names.is_own_scores(table.columns):
        # A position is a weak key: the scores may be those of a file in another order.
        has_same_ids = set(base[ours.id].labels()) <= set(table["item"].labels())
        item = by_role(ours.id, "item") if has_same_ids else []
    if not item and not ids and not (ours.item and roles.item):
        item = by_role(next(iter(ours.item), ours.id), next(iter(roles.item), roles.id))
    system = by_role(ours.system, roles.system)
    text = by_role(ours.candidate, roles.candidate)
    inputs = [by_role(ours.source, roles.source), by_role(ours.image, roles.image)]
    keys = next(filter(None, [item, ids[:1], *inputs, text]), [])
    scores_systems = system and not (roles.is_rated or roles.item)
    if not keys and not scores_systems:
        raise InputError(
            f"{table.name} ({some(table.columns)}) shares no id column with {base.table.name} "
            f"({some(base.table.columns)}). Give both one, and name it with --join-on."
        )
    keys = keys + system
    if roles.references and not roles.is_rated:
        return tuple(keys)
    if text and roles.is_rated and not system and _has_several_texts(table, keys, text[0][1]):
        # They cannot all be the candidate's, so the others were written by other systems.
        keys = list(dict.fromkeys(keys + text))
    for more in (text, ids[:1]):
        if determines(group(*(base[name].labels() for name, _ in keys)), base.candidates):
            break
        if roles.is_rated or roles.system or more is text or len(table) > base.candidates.max():
            keys = list(dict.fromkeys(keys + more))
    return tuple(keys)


def _has_several_texts(table: Table, keys: list[Key], candidate: str) -> bool:
    codes = group(*(table[name].labels() for _, name in keys))
    return not determines(codes, table[candidate].labels())
