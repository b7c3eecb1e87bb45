"""Which rows are one candidate, and what a row adds that repeats one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.assembly.links import Link
from metaeval.data.decisions import Roles, TableLayout
from metaeval.data.groups import disagreement, group, has_repeats, occurrence
from metaeval.data.layout.runs import are_runs, settle_runs
from metaeval.data.options import ReadOptions, RepeatedRows
from metaeval.data.reshape.pairs import judges_outcomes
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import some
from metaeval.wording import layout as say


def find_candidates(
    table: Table, layout: TableLayout, options: ReadOptions, notes: list[str]
) -> tuple[TableLayout, tuple[str, ...], Ints]:
    """The layout, the columns in which the rows of one candidate agree, and a code for each row."""
    roles, rows = layout.roles, np.arange(len(table))
    for name in (*roles.item, roles.system):
        if name and not (filled := table[name].filled()).all():
            raise InputError(
                f"{table[name].place(int(filled.argmin()))} is empty. Fill it in, or delete the "
                "row if it holds no candidate."
            )
    stated = options.repeated_rows if can_mean(options.repeated_rows, layout) else None
    ids = (*roles.item, *_candidate_id(table, roles))
    inputs = [c for c in roles.inputs if stated != "references" or c not in roles.references]
    is_named = bool(roles.candidate or roles.system)
    is_described = bool(inputs) and is_named
    if not (ids or is_described or options.items_from) and (item := _item_column(table, roles)):
        notes.append(say.item_column_guessed(item))
        ids, roles = (item,), replace(roles, item=(item,))
    labels, texts = [*ids, roles.system], [roles.candidate, *(() if ids else inputs)]
    if table.shared_by_pairs is not None:
        # A judge may score one text differently from pair to pair.
        texts += [c for c in table.columns if c not in table.shared_by_pairs | roles.taken]
    if not (ids or is_described or roles.candidate):
        return replace(layout, roles=roles), (), rows
    codes = _codes(table, labels, texts, whole_pairs=not (ids or is_described))
    codes = group(codes, *judges_outcomes(table, options))
    is_long = bool(roles.rated_by) or table.is_paired or roles.is_ranked
    if stated:
        is_merged = stated != "candidates"
    elif not ids:
        is_merged = is_long if is_described else _are_ratings_of_one_text(table, roles, codes)
    elif not is_named:
        is_merged = is_long and not table.is_paired
    else:
        # Otherwise equal texts are separate samples, unless the rows differ in their reference.
        is_merged = (
            is_long
            or bool(roles.system)
            or _has_a_rating_a_row(table, roles)
            or _references_differ(Link(table, layout, options, rows, codes))
        )
    # Without ids, equal texts are runs only if every text has several.
    if roles.run and not (is_merged or stated) and (options.run or np.bincount(codes).min() > 1):
        is_merged = are_runs(Link(table, layout, options, rows, codes))
    if is_merged:
        return replace(layout, roles=roles), tuple(filter(None, labels + texts)), codes
    are_apart = bool(stated) or (bool(roles.candidate) and has_repeats(codes))
    if are_apart and roles.ratings and not stated:
        repeats = np.flatnonzero(occurrence(codes))
        notes.append(say.repeats_kept_apart(len(repeats), table.places.name(repeats[0])))
    return replace(layout, roles=roles, repeated_rows="candidates" if are_apart else None), (), rows


def _codes(
    table: Table, labels: Sequence[str | None], texts: Sequence[str | None], whole_pairs: bool
) -> Ints:
    """Number the distinct rows. whole_pairs: two sides are equal only in equal pairs."""
    codes = group(
        np.zeros(len(table)),
        *(table[name].labels() for name in labels if name),
        *(table.columns[name] for name in texts if name),
    )
    if whole_pairs and table.is_paired:
        return group(group(codes[0::2], codes[1::2]).repeat(2), np.arange(len(table)) % 2)
    return codes


def _has_a_rating_a_row(table: Table, roles: Roles) -> bool:
    return bool(roles.ratings) and not any(
        rating.rater or isinstance(table.columns[rating.column][0], tuple)
        for rating in roles.ratings
    )


def id_repeats(table: Table, roles: Roles) -> bool:
    """Whether the `id` column does more than number the rows, or the pairs, of the table."""
    distinct = len(set(table[roles.id].labels())) if roles.id else len(table)
    return distinct < len(table) // (2 if table.is_paired else 1)


def _candidate_id(table: Table, roles: Roles) -> tuple[str, ...]:
    """The `id` column, unless it numbers the rows, of one file or of each of several."""
    if not roles.id or (roles.item and roles.system) or not id_repeats(table, roles):
        return ()
    if roles.rater and roles.source and not roles.item and not table.is_paired:
        texts = _codes(table, [roles.system], [roles.source, roles.candidate], False)
        ids = _codes(table, [roles.id, roles.system], [], False)
        if _is_shared(table, roles, texts) and not _is_shared(table, roles, ids):
            return ()  # Each rating of a text has its own.
    fixed = _codes(table, roles.item, [roles.candidate if roles.item else roles.source], False)
    return () if disagreement(group(table[roles.id].labels()), fixed).is_usual else (roles.id,)


def _item_column(table: Table, roles: Roles) -> str | None:
    """The widest id, such as `HITId`, under which several raters rate one text, once each."""
    if not roles.is_rated or not roles.rated_by:
        return None
    found = []
    for name in _other_ids(table, roles):
        codes = _codes(table, [name, roles.system], [], True)
        texts = _codes(table, [], [roles.candidate], True)
        is_item = (
            _is_shared(table, roles, codes)
            and not has_repeats(_rated_once(table, roles, codes))
            and not disagreement(codes, texts).is_usual
        )
        if is_item and table[name].filled().all():
            found.append(name)
    return min(found, key=lambda name: len(set(table.columns[name])), default=None)


def _other_ids(table: Table, roles: Roles) -> list[str]:
    free = (name for name in table.columns if name not in {*roles.taken, roles.id})
    return [name for name in free if column_names.is_id(name) or name.lower().endswith("id")]


def _is_shared(table: Table, roles: Roles, codes: Ints) -> bool:
    """Whether rows with one code are ever under different raters or, without any, dimensions."""
    return disagreement(codes, table[roles.rated_by[0]].labels()).groups > 0


def _rated_once(table: Table, roles: Roles, codes: Ints) -> Ints:
    """Codes that repeat only where a rater rates the same thing again."""
    return group(codes, _codes(table, roles.rated_by, [], False))


def _are_ratings_of_one_text(table: Table, roles: Roles, codes: Ints) -> bool:
    if not (roles.is_rated and roles.rated_by and _is_shared(table, roles, codes)):
        return False
    if len(again := np.flatnonzero(occurrence(_rated_once(table, roles, codes)))):
        ids = [c for c in _other_ids(table, roles) if has_repeats(_codes(table, [c], [], True))]
        raise InputError(
            f"{table.places.name(again[0])}: this text is rated again "
            f"{'by the same rater' if roles.rater else 'on the same dimension'}, so equal texts "
            "may be different candidates. Name the column that tells them apart with --item"
            f"{f' (perhaps {some(map(repr, ids))})' if ids else ''}, or give --repeated-rows "
            "ratings if they are one candidate, or --repeated-rows candidates if no two rows are."
        )
    return True


def can_mean(meaning: RepeatedRows | None, layout: TableLayout) -> bool:
    """Whether a table has what such a repeated row would add."""
    return {
        "ratings": layout.roles.is_rated,
        "references": bool(layout.roles.references),
        "candidates": not layout.join_keys,
    }.get(meaning or "", True)


def settle_repeats(links: Sequence[Link], options: ReadOptions, notes: list[str]) -> list[Link]:
    if not any(can_mean(options.repeated_rows, link.layout) for link in links):
        raise InputError(
            f"--repeated-rows {options.repeated_rows}: the input has no {options.repeated_rows}. "
            "Leave the option out, or name their column."
        )
    settled = []
    for link in map(settle_runs, links):
        if link.repeats:
            meaning = _meaning(link)
            link = replace(link, layout=replace(link.layout, repeated_rows=meaning))
            rows = np.unique(link.rows[occurrence(link.candidates) > 0])
            if not (link.roles.rated_by or link.roles.run or link.table.is_paired):
                places = [link.table.places.name(row) for row in rows[:3]]
                notes.append(say.rows_repeat(len(rows), meaning, places))
        settled.append(link)
    return settled


def _meaning(link: Link) -> RepeatedRows:
    roles, stated = link.roles, link.options.repeated_rows
    if stated and can_mean(stated, link.layout):
        return stated
    if not roles.is_rated:
        # In a file of references, seven of ten people may give the same answer.
        has_one_a_row = len(roles.references) == 1 and not column_names.is_plural(*roles.references)
        is_their_file = bool(link.layout.join_keys) and has_one_a_row
        return "references" if is_their_file or _references_differ(link) else "duplicates"
    cases = group(link.candidates, *(link[name].labels() for name in roles.rated_by))
    found = link.disagreement(roles.references, cases)
    # Where each rater's rows differ in their reference, even one such candidate is no slip.
    is_clear = 0 < found.groups == found.repeated
    if not (is_clear or _references_differ(link)) or link.table.is_paired or not found.groups:
        return "ratings"
    differing = link.disagreement([rating.column for rating in roles.ratings], cases)
    if differing.groups:
        raise InputError(
            f"The rows of one candidate differ in their reference ({link.place(found.row)}) and in "
            f"their rating ({link.place(differing.row)}). Make the references agree, or say what "
            "a further row adds: --repeated-rows ratings or --repeated-rows references."
        )
    return "references"


def _references_differ(link: Link) -> bool:
    """Whether a candidate's rows differ in their references. One that alone does may be a slip."""
    found = link.disagreement(link.roles.references, link.candidates)
    if found.groups == 1 < found.repeated:
        other = "ratings" if link.roles.is_rated else "duplicates"
        raise InputError(
            f"{link.place(found.row)}: the reference differs from that in "
            f"{link.place(found.earlier)}, while every other candidate's rows agree. Make them "
            f"agree, or say what a further row adds: --repeated-rows {other} or --repeated-rows "
            "references."
        )
    return found.groups > 0
