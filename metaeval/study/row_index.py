"""Puts scores on the rows of the DataFrame that they were computed from.

pandas assigns a column by its labels, unless both indexes are equal. So the scores have either the
frame's whole index, duplicates included, or one with a further level, which matches no row.
"""

import numpy as np
import pandas as pd

from metaeval.arrays import Ints
from metaeval.data.dataset import Dataset
from metaeval.data.groups import group, has_repeats
from metaeval.data.read.frames import read_frame
from metaeval.data.table import Locations
from metaeval.study.loading import LoadedDataset


def indexed_as_input(scores: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """scores: a row for each candidate."""
    candidates, places = dataset.candidates, dataset.reading.rows
    if not isinstance(dataset, LoadedDataset) or dataset.index is None:
        return scores.set_axis(pd.Index(candidates["row"]))
    frame, *others = (one for one in dataset.inputs if isinstance(one, pd.DataFrame))
    if others or places is None or not all(file.is_frame for file in places.files):
        ids = candidates[[role for role in ("row", "item", "system") if dataset.has(role)]]
        return scores.set_axis(pd.MultiIndex.from_frame(ids))

    if has_repeats(places.numbers):  # A row of the frame holds several candidates.
        table_rows = candidates["row"].to_numpy()
        first_rows = places.numbers[table_rows]
        level = candidates.get("system")
        if level is None or has_repeats(group(first_rows, level.to_numpy())):
            positions = pd.Series(places.numbers).groupby(places.numbers).cumcount()
            level = pd.Series(positions.to_numpy()[table_rows], name="position")
        labels = dataset.index[first_rows]
        levels = map(labels.get_level_values, range(labels.nlevels))
        return scores.set_axis(pd.MultiIndex.from_arrays([*levels, level]))
    return scores.reindex(_candidate_by_row(dataset, frame, places)).set_axis(dataset.index)


def _candidate_by_row(dataset: LoadedDataset, frame: pd.DataFrame, places: Locations) -> Ints:
    """For each row of the frame, its candidate's position, or -1 for a row that was left out."""
    first_rows = places.numbers[dataset.candidates["row"].to_numpy()]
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
            positions = by_code[codes]
    positions[first_rows] = np.arange(len(first_rows))
    for _, rows in layout.dropped:
        positions[places.numbers[rows]] = -1
    return positions
