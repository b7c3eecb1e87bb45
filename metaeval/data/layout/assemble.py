"""Joined and filtered tables to a `Dataset`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.data import column_names
from metaeval.data.account import Account
from metaeval.data.cells import split_cell, word
from metaeval.data.dataset import Dataset, Reading
from metaeval.data.decisions import Layout
from metaeval.data.grades import RowCells
from metaeval.data.groups import Cells, firsts
from metaeval.data.layout.candidates import infer_repeats
from metaeval.data.layout.doubts import doubts_about_candidates, doubts_about_ratings
from metaeval.data.layout.filter import choose_dimensions, drop_void_rows, mark_lower_is_better
from metaeval.data.layout.items import gather_items
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.layout.ratings import gather_ratings
from metaeval.data.layout.stacking import file_labels
from metaeval.data.layout.tally import tally_votes
from metaeval.data.layout.texts import gather_texts
from metaeval.data.layout.votes import gather_rankings, gather_votes
from metaeval.data.options import ReadOptions
from metaeval.data.table import Column
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.prose import some


def assemble(name: str, tables: Sequence[JoinedTable], options: ReadOptions) -> Dataset:
    """The first of the tables is that of the candidates."""
    tables, notes = _prepare(tables, options, holds_candidates=True)
    base = tables[0]
    texts, text_notes = gather_texts(tables)
    items, items_from, item_notes = gather_items(tables, texts)
    candidates = _frame({"item": items, **texts}, base.size)
    candidates.insert(0, "row", base.rows[firsts(base.candidates)])
    dataset = Dataset(
        name,
        candidates,
        lower_is_better=frozenset().union(*(joined.table.lower_is_better for joined in tables)),
        higher_is_better=frozenset(
            name
            for joined in tables
            for name in joined.table.options(ReadOptions()).higher_is_better
        ),
        notes=(*notes, *text_notes, *item_notes),
        reading=Reading(Layout(items_from=items_from), rows=base.table.places),
    )
    dataset = _with_judgments(_with_extra(dataset, tables), tables, options)
    return dataset.noting(*doubts_about_candidates(dataset), *doubts_about_ratings(dataset, tables))


def assemble_for(candidates: pd.DataFrame, joined: JoinedTable) -> Dataset:
    """What one table says of candidates that are assembled already."""
    tables, notes = _prepare([joined], joined.options, holds_candidates=False)
    dataset = Dataset(joined.table.name, candidates, notes=tuple(notes))
    dataset = _with_judgments(_with_extra(dataset, tables), tables, joined.options)
    return dataset.noting(*doubts_about_ratings(dataset, tables))


def _prepare(
    tables: Sequence[JoinedTable], options: ReadOptions, *, holds_candidates: bool
) -> tuple[list[JoinedTable], list[Finding]]:
    _check_options_apply(tables, options)
    tables, notes = drop_void_rows(tables, holds_candidates=holds_candidates)
    inferred = list(map(infer_repeats, tables))
    return [joined for joined, _ in inferred], notes + [n for _, own in inferred for n in own]


def _check_options_apply(tables: Sequence[JoinedTable], options: ReadOptions) -> None:
    """An option that changes nothing is a slip."""
    base = tables[0].table
    if options.join_on and len(tables) == 1:
        raise InputError("--join-on: the input is one table, with none to join. Leave it out.")
    if options.pair and not any(joined.table.is_paired for joined in tables):
        column_names.require(options.pair[0], base.columns, base.name)
    if options.ranking_id and not any(joined.roles.is_ranked for joined in tables):
        raise InputError("--ranking-id: name the rankings too, with --ranking or --best.")
    if options.lists == "items" and not any(joined.layout.lists_items for joined in tables):
        raise InputError("--lists items: no cell holds a list. Try --list-separator.")
    is_scale_idle = options.scale and not options.expects_replies
    if is_scale_idle and not any(_uses_scale(joined, options) for joined in tables):
        raise InputError(
            f"--scale: no rating is one of {some(options.scale)}. Leave the option out, or name "
            "the column of words with --rating."
        )
    if not any(joined.layout.allows(options.repeated_rows) for joined in tables):
        raise InputError(
            f"--repeated-rows {options.repeated_rows}: the input has no {options.repeated_rows}. "
            "Leave the option out, or name their column."
        )


def _uses_scale(joined: JoinedTable, options: ReadOptions) -> bool:
    """Whether a table has votes, ratings that are steps of the scale, or replies that hold one."""
    steps, columns, roles = set(map(word, options.scale)), joined.table.columns, joined.roles
    cells = (cell for rating in roles.ratings for cell in set(columns[rating.column]))
    ratings = (word(value) for cell in cells for value in split_cell(cell, options.list_separator))
    replies = (word(cell) for name in columns.keys() - roles.taken for cell in set(columns[name]))
    return (
        bool(roles.votes)
        or not steps.isdisjoint(ratings)
        or any(step in reply for reply in replies for step in steps)
    )


def _with_judgments(
    dataset: Dataset, tables: Sequence[JoinedTable], options: ReadOptions
) -> Dataset:
    """Add people's ratings, labels and votes. With that, the layout is complete."""
    ratings = list(map(gather_ratings, tables))
    if frames := [frame for found in ratings for frame in found.frames]:
        given = pd.concat(frames, ignore_index=True)
        labels = given.pop("label")
        dataset = replace(
            dataset,
            ratings=given[labels.isna()].reset_index(drop=True),
            nominal=given.assign(value=labels)[labels.notna()].reset_index(drop=True),
        )
    for wanted in options.nominal:
        known = dataset.nominal_dimensions or dataset.dimensions
        column_names.require(wanted, known, dataset.name, "dimension")

    votes, notes = [], [note for found in ratings for note in found.notes]
    account = sum((found.account for found in ratings), Account())
    for joined in tables:
        frames, vote_notes = gather_votes(joined)
        votes += frames
        notes += vote_notes
        account += tally_votes(joined, sum(map(len, frames)))
    for joined in tables:
        for frame, note in gather_rankings(joined, dataset.candidates["item"].to_numpy()):
            votes.append(frame)
            notes.append(note)
            account += Account(ranked=len(frame))
    if votes:
        dataset = replace(dataset, preferences=pd.concat(votes, ignore_index=True))
    account.require_kept(dataset.judgments, " + ".join(joined.table.name for joined in tables))
    dataset = replace(dataset, reading=replace(dataset.reading, account=account))

    if any(joined.roles.dimension for joined in tables):
        columns = {column for joined in tables for column in joined.table.columns}
        dataset = choose_dimensions(dataset, options.rating, unless_in=columns)
    layouts = tuple(
        replace(joined.layout, sorted_columns=found.sorted_columns)
        for joined, found in zip(tables, ratings, strict=True)
    )
    layout = replace(dataset.reading.layout, tables=layouts)
    reading = replace(dataset.reading, layout=layout, scale=tables[0].options.scale)
    dataset = replace(dataset, reading=reading).noting(*notes)
    return mark_lower_is_better(dataset, options.lower_is_better)


def _with_extra(dataset: Dataset, tables: Sequence[JoinedTable]) -> Dataset:
    """Add the columns without a role, and where each differs between the rows of one candidate."""
    found: dict[str, list[tuple[JoinedTable, Column, str | None]]] = {}
    for joined in tables:
        for name in _spare_columns(joined):
            column, conflict = joined.per_candidate(name)
            if not any(np.array_equal(column.cells, x.cells) for _, x, _ in found.get(name, ())):
                found.setdefault(name, []).append((joined, column, conflict))
    cells, places, conflicts, by_row = {}, {}, {}, {}
    for name, versions in found.items():
        # Where files differ in a column of one name, each is called after its file.
        files = file_labels([joined.table.name for joined, _, _ in versions])
        for file, (joined, column, conflict) in zip(files, versions, strict=True):
            label = name if len(versions) == 1 else f"{file}.{name}"
            cells[label], places[label] = column.cells, column.places
            if conflict:
                conflicts[label] = conflict
            if rows := _cells_by_row(joined, name, tables[0]):
                by_row[label] = rows
    reading = replace(dataset.reading, places=places, conflicts=conflicts, by_row=by_row)
    return replace(dataset, extra=_frame(cells, len(dataset)), reading=reading)


def _spare_columns(joined: JoinedTable) -> list[str]:
    roles = joined.roles
    # A guessed rating may be wanted as a score, and a part of the item's id as a slice.
    spare = {rating.column for rating in roles.ratings if rating.guessed} | {roles.run}
    if roles.item[1:]:
        spare |= set(roles.item)
    taken = (roles.taken - spare) | {name for _, name in joined.layout.join_keys}
    return [name for name in joined.table.columns if name not in taken]


def _cells_by_row(joined: JoinedTable, name: str, base: JoinedTable) -> RowCells | None:
    """A column's cells, unless there is just one for each candidate and it is that one's alone."""
    pairs = None
    if joined.table.shared_by_pairs is not None:
        pairs = joined.rows // 2 if name in joined.table.shared_by_pairs else None
    elif base.table.is_paired and np.bincount(joined.rows).max() == 2:
        pairs = joined.rows
    if pairs is None and not joined.repeats:
        return None
    roles = joined.roles
    dimensions, runs = (joined[c].labels() if c else None for c in (roles.dimension, roles.run))
    return RowCells(joined[name], joined.candidates, dimensions, runs, pairs)


def _frame(columns: Mapping[str, Cells], size: int) -> pd.DataFrame:
    # As objects, equal texts stay one string. pandas' own string type would copy each.
    series = {name: pd.Series(cells, dtype=object, copy=False) for name, cells in columns.items()}
    return pd.DataFrame(series, index=pd.RangeIndex(size), copy=False)
