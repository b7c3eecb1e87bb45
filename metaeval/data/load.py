"""The one way from files to a `Dataset`: read, reshape, join, filter, assemble."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.data.inputs import Files, read_files
from metaeval.data.layout.assemble import assemble
from metaeval.data.layout.attach import Division, attach, divide_files, divide_for_a_set
from metaeval.data.layout.filter import filter_tables, select
from metaeval.data.layout.join import add_composite_ids, join_tables
from metaeval.data.layout.reshape import reshape
from metaeval.data.layout.roles import with_rating_columns
from metaeval.data.layout.stacking import stack_files
from metaeval.data.options import ReadOptions
from metaeval.data.privacy import pseudonymise
from metaeval.data.table import Table


def load_inputs(given: Sequence[str | Path | pd.DataFrame], options: ReadOptions) -> Dataset:
    return load_files(read_files(given, options))


def load_files(files: Files) -> Dataset:
    """From inputs that are read. A split reads once, and loads each part from here."""
    parts = divide_files(*add_composite_ids(files.tables, files.options))
    dataset = _load_tables(files.name, parts.tables, parts.options)
    dataset = replace(dataset, origin=files.origin, notes=(*files.notes, *dataset.notes))
    dataset = pseudonymise(dataset, parts.options)
    return _attach_all(dataset, parts) if parts.attached else dataset


def _load_tables(name: str, tables: Sequence[Table], options: ReadOptions) -> Dataset:
    options = with_rating_columns(options, tables)
    stacked = stack_files(reshape(tables, options), options)
    joined, join_notes = join_tables(stacked, options)
    filtered, filter_notes = filter_tables(joined, options)
    dataset = assemble(name, filtered, options)

    table_notes = [note for table, _ in stacked for note in table.notes]
    notes = dict.fromkeys([*table_notes, *join_notes, *filter_notes, *dataset.notes])
    return replace(dataset, notes=tuple(notes))


def add_files(dataset: Dataset, files: Files) -> Dataset:
    """A catalogue set with the scores and ratings of the user's own files."""
    parts = divide_for_a_set(*add_composite_ids(files.tables, files.options))
    origin = replace(dataset.origin, hashes={**dataset.origin.hashes, **files.origin.hashes})
    return _attach_all(replace(dataset, origin=origin).noting(*files.notes), parts)


def _attach_all(dataset: Dataset, parts: Division) -> Dataset:
    for table, options in parts.attached:
        dataset = attach(dataset, table, options)
    return select(dataset, parts.selection)
