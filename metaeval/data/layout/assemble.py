"""From tables to a `Dataset`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.data.assembly.items import gather_items
from metaeval.data.assembly.links import Link
from metaeval.data.assembly.rankings import gather_rankings
from metaeval.data.assembly.row_cells import cells_by_row
from metaeval.data.assembly.stacking import file_labels
from metaeval.data.column_names import require
from metaeval.data.dataset import Dataset, Reading
from metaeval.data.groups import Cells, firsts
from metaeval.data.layout.doubts import input_warnings
from metaeval.data.layout.ratings import gather_ratings
from metaeval.data.layout.settle import settle
from metaeval.data.layout.texts import gather_texts
from metaeval.data.layout.votes import gather_votes
from metaeval.data.options import ReadOptions
from metaeval.data.replies.names import spelt_out
from metaeval.data.replies.rows import RowCells
from metaeval.data.selection import choose_dimensions, mark_lower_is_better
from metaeval.data.table import Column, Table


def assemble(name: str, tables: Sequence[Table], options: ReadOptions) -> Dataset:
    notes: list[str] = []
    layout, links = settle(tables, _with_rating_columns(options, tables), notes)
    base = links[0]
    texts = gather_texts(links, notes)
    items = gather_items(links, texts, layout.items_from, notes)
    rows = base.rows[firsts(base.candidates)]
    extra, conflicts, by_row = _gather_extra(links, base.size)
    places = {label: column.places for label, column in extra.items()}
    dataset = Dataset(
        name=name,
        candidates=_frame({"item": items, **texts}, base.size),
        extra=_frame({label: column.cells for label, column in extra.items()}, base.size),
        lower_is_better=frozenset().union(*(table.lower_is_better for table in tables)),
        reading=Reading(layout, places, conflicts, base.table.places, by_row, base.options.scale),
    )
    dataset.candidates.insert(0, "row", rows)
    if ratings := [frame for link in links for frame in gather_ratings(link, notes)]:
        dataset = _with_ratings(dataset, pd.concat(ratings, ignore_index=True))
    for wanted in options.nominal:
        require(wanted, dataset.nominal_dimensions or dataset.dimensions, name, "dimension")
    votes = [frame for link in links for frame in gather_votes(link, notes)]
    if votes := votes + [frame for link in links for frame in gather_rankings(link, items, notes)]:
        dataset = replace(dataset, preferences=pd.concat(votes, ignore_index=True))
    if any(link.roles.dimension for link in links):
        columns = {column for link in links for column in link.table.columns}
        dataset = choose_dimensions(dataset, options.rating, unless_in=columns)
    dataset = mark_lower_is_better(dataset, options.lower_is_better)
    return replace(dataset, notes=tuple(dict.fromkeys([*notes, *input_warnings(dataset, links)])))


def _with_rating_columns(options: ReadOptions, tables: Sequence[Table]) -> ReadOptions:
    """`rating` with its patterns spelt out, and with the nominal dimensions."""
    known = list(dict.fromkeys(column for table in tables for column in table.columns))
    named = spelt_out([*options.rating, *options.nominal], known)
    return options.model_copy(update={"rating": tuple(named)}) if named else options


def _with_ratings(dataset: Dataset, given: pd.DataFrame) -> Dataset:
    labels = given.pop("label")
    nominal = given.assign(value=labels)[labels.notna()].reset_index(drop=True)
    return replace(dataset, ratings=given[labels.isna()].reset_index(drop=True), nominal=nominal)


def _gather_extra(
    links: Sequence[Link], size: int
) -> tuple[dict[str, Column], dict[str, str], dict[str, RowCells]]:
    """The columns without a role, and where each differs between the rows of one candidate."""
    found: dict[str, list[tuple[Link, Column, str | None]]] = {}
    for link in links:
        # A guessed rating may be wanted as a score, and a part of the item's id as a slice.
        spare = {rating.column for rating in link.roles.ratings if rating.guessed}
        spare |= set(link.roles.item if link.roles.item[1:] else ())
        spare |= {link.roles.run or ""}
        taken = (link.roles.taken - spare) | {name for _, name in link.layout.join_keys}
        for name in (name for name in link.table.columns if name not in taken):
            column, conflict = link.single(name, size)
            if not any(np.array_equal(column.cells, x.cells) for _, x, _ in found.get(name, ())):
                found.setdefault(name, []).append((link, column, conflict))
    extra, conflicts, by_row = {}, {}, {}
    for name, versions in found.items():
        # Where files differ in a column of one name, each is called after its file.
        files = file_labels([link.table.name for link, _, _ in versions])
        for file, (link, column, conflict) in zip(files, versions, strict=True):
            label = name if len(versions) == 1 else f"{file}.{name}"
            extra[label] = column
            if conflict:
                conflicts[label] = conflict
            if rows := cells_by_row(link, name, links[0]):
                by_row[label] = rows
    return extra, conflicts, by_row


def _frame(columns: Mapping[str, Cells], size: int) -> pd.DataFrame:
    # As objects, equal texts stay one string. pandas' own string type would copy each.
    series = {name: pd.Series(cells, dtype=object, copy=False) for name, cells in columns.items()}
    return pd.DataFrame(series, index=pd.RangeIndex(size), copy=False)
