"""A scored column's grades: numbers, replies or votes, for all dimensions or for one."""

import numpy as np
import pandas as pd

from metaeval.data import column_names
from metaeval.data.dataset import Dataset
from metaeval.data.grades import Reader, read_grades
from metaeval.data.groups import disagreement, group
from metaeval.data.replies.rows import RowCells
from metaeval.data.replies.scale import Scale
from metaeval.data.replies.votes import read_votes
from metaeval.text.grades import Grades


def rows_of(dataset: Dataset, name: str, dimension: str | None = None) -> RowCells:
    """The column's cells or, in a table with a row for each dimension, those for this one."""
    rows = dataset.reading.by_row.get(column_names.find(name, dataset.extra.columns) or "")
    if rows is None:
        return RowCells(dataset.column(name), np.arange(len(dataset)))
    if dimension is None or rows.dimensions is None:
        return rows
    # With several columns of ratings, a dimension is named after the row's and the column.
    own = [each for each in set(rows.dimensions) if f"{dimension} ".startswith(f"{each} ")]
    return rows.take(np.flatnonzero(rows.dimensions == max(own, key=len, default=None)))


def holds_votes(dataset: Dataset, name: str) -> bool:
    """Whether each cell is about a pair. As a score of both sides it could only tie them."""
    rows = dataset.reading.by_row.get(column_names.find(name, dataset.extra.columns) or "")
    return rows is not None and rows.pairs is not None


def differs_by_dimension(dataset: Dataset, name: str) -> bool:
    rows = dataset.reading.by_row.get(column_names.find(name, dataset.extra.columns) or "")
    if rows is None or rows.dimensions is None or len(set(rows.dimensions)) < 2:
        return False
    rows = rows.take(np.flatnonzero(rows.column.filled()))
    asked = group(rows.candidates) if rows.runs is None else group(rows.candidates, rows.runs)
    return disagreement(asked, rows.column.labels()).groups > 0


def score_reader(dataset: Dataset, pattern: str | None = None) -> Reader:
    """For a score on a scale of its own, whose numbers stay as they are."""
    scale = Scale("any", dataset.reading.scale)
    names = tuple(dataset.dimensions) if len(dataset.dimensions) == 1 else ()
    return Reader(Scale() if scale.numbers else scale, pattern, names)


def read_column(
    dataset: Dataset, name: str, reader: Reader, dimension: str | None = None
) -> Grades:
    if holds_votes(dataset, name):
        return read_votes(dataset, rows_of(dataset, name, dimension), reader.pattern)
    found = column_names.find(name, dataset.extra.columns)
    is_plain = reader.scale.kind == "any" and found not in dataset.reading.by_row
    if is_plain and found is not None and pd.api.types.is_numeric_dtype(dataset.extra[found]):
        return Grades.of(dataset.extra[found].to_numpy(dtype=float, na_value=np.nan))
    return read_grades(rows_of(dataset, name, dimension), len(dataset), reader)
