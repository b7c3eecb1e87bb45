"""Puts scores on the rows of the DataFrame that they were computed from.

pandas assigns a column by its labels, unless both indexes are equal. So the scores have either the
frame's whole index, duplicates included, or one with a further level, which matches no row.
"""

import numpy as np
import pandas as pd

from metaeval.arrays import Bools, Ints
from metaeval.data import column_names
from metaeval.data.dataset import Dataset
from metaeval.data.groups import group, has_repeats
from metaeval.data.layout.filter import filters_of
from metaeval.data.read.frames import read_frame
from metaeval.data.table import Table
from metaeval.study.loading import LoadedDataset


def indexed_as_input(scores: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """scores: a row for each candidate."""
    candidates, places = dataset.candidates, dataset.reading.rows
    if not isinstance(dataset, LoadedDataset) or dataset.index is None:
        return scores.set_axis(pd.Index(candidates["row"]))
    frame, *others = (one for one in dataset.inputs if isinstance(one, pd.DataFrame))
    if others or places is None or not all(file.is_frame for file in places.files):
        ids = candidates[list(filter(dataset.has, ("row", "item", "system")))]
        return scores.set_axis(pd.MultiIndex.from_frame(ids))

    table_rows = candidates["row"].to_numpy()
    first_rows = places.numbers[table_rows]
    if has_repeats(places.numbers):  # A row of the frame holds several candidates.
        level = candidates.get("system")
        if level is None or has_repeats(group(first_rows, level.to_numpy())):
            positions = pd.Series(places.numbers).groupby(places.numbers).cumcount()
            level = pd.Series(positions.to_numpy()[table_rows], name="position")
        labels = dataset.index[first_rows]
        levels = map(labels.get_level_values, range(labels.nlevels))
        return scores.set_axis(pd.MultiIndex.from_arrays([*levels, level]))
    return scores.reindex(_candidate_by_row(dataset, frame, first_rows)).set_axis(dataset.index)


def _candidate_by_row(dataset: LoadedDataset, frame: pd.DataFrame, first_rows: Ints) -> Ints:
    """For each row of the frame, its candidate's position, or -1 for a row that was left out."""
    positions = np.full(len(frame), -1)
    layout = dataset.reading.layout.tables[0]
    if layout.candidate_key and len(first_rows) < len(frame):
        table, roles = read_frame(frame, layout.name, dataset.options), layout.roles
        if table.columns.keys() >= set(layout.candidate_key):
            ids = {*roles.item, roles.id, roles.system}
            codes = group(
                *(table[c].labels() if c in ids else table.columns[c] for c in layout.candidate_key)
            )
            by_code = np.full(len(frame), -1)
            by_code[codes[first_rows]] = np.arange(len(first_rows))
            # Equal rows that were kept apart do not say whose a further one is.
            by_code[np.bincount(codes[first_rows], minlength=len(frame)) > 1] = -1
            positions = np.where(_passes_filters(dataset, table), by_code[codes], -1)
    positions[first_rows] = np.arange(len(first_rows))
    return positions


def _passes_filters(dataset: LoadedDataset, table: Table) -> Bools:
    kept = np.ones(len(table), dtype=bool)
    by_role = dataset.reading.layout.tables[0].roles.by_role()
    for rule in filters_of(dataset.options):
        name = column_names.find(rule.column, table.columns) or by_role.get(rule.column, [""])[0]
        if name in table.columns:
            kept &= rule.kept(table[name].labels())
    return kept
