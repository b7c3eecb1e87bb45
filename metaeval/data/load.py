"""The one way from files to a `Dataset`: read, reshape, join, filter, assemble."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from metaeval.arrays import Ints
from metaeval.data.dataset import Dataset
from metaeval.data.groups import firsts
from metaeval.data.inputs import Files, read_files
from metaeval.data.layout.assemble import assemble
from metaeval.data.layout.attach import (
    Division,
    attach,
    divide_files,
    divide_for_a_set,
    with_current_ids,
    withholding_faults,
)
from metaeval.data.layout.copies import without_copied_ratings
from metaeval.data.layout.documents import find_documents
from metaeval.data.layout.filter import filter_tables, select
from metaeval.data.layout.join import add_composite_ids, join_tables
from metaeval.data.layout.positions import drop_together
from metaeval.data.layout.reshape import reshape
from metaeval.data.layout.roles import with_rating_columns
from metaeval.data.layout.stacking import stack_files
from metaeval.data.layout.votes import slice_by_pairs
from metaeval.data.layout.wide import with_stated_winner
from metaeval.data.options import ReadOptions
from metaeval.data.privacy import pseudonymise
from metaeval.data.table import POSITION, Table
from metaeval.errors import InputError


def load_inputs(given: Sequence[str | Path | pd.DataFrame], options: ReadOptions) -> Dataset:
    return load_files(read_files(given, options))


def load_files(files: Files) -> Dataset:
    """From inputs that are read. A split reads once, and loads each part from here."""
    parts = divide_files(*add_composite_ids(files.tables, files.options))
    dataset, first_rows = _load_tables(files.name, parts.tables, parts.options)
    dataset = replace(dataset, origin=files.origin, notes=(*files.notes, *dataset.notes))
    dataset = pseudonymise(dataset, parts.options)
    if parts.attached:
        attached = [(with_current_ids(t, dataset, first_rows), own) for t, own in parts.attached]
        dataset = _attach_all(dataset, parts._replace(attached=attached))
    dataset = find_documents(dataset, files.options.document)
    for amend in files.amendments:
        dataset = amend(dataset)
    return slice_by_pairs(dataset, files.options.sliced_columns)


def _load_tables(name: str, tables: Sequence[Table], options: ReadOptions) -> tuple[Dataset, Ints]:
    """Also, for each row of the candidates' table, the first row of its candidate."""
    if options.by_position and options.join_on == (POSITION,):  # A starter study has both.
        options = options.model_copy(update={"join_on": ()})
    if options.by_position and (options.join_on or len(tables) == 1):
        reason = "--join-on joins by ids" if options.join_on else "the input is one table"
        raise InputError(f"--by-position joins tables row by row, and {reason}. Leave it out.")
    tables, options = with_stated_winner(tables, with_rating_columns(options, tables))
    stacked = stack_files(reshape(tables, options), options)
    joined, join_notes = join_tables(stacked, options)
    filtered, filter_notes = filter_tables(joined, options)
    if options.by_position:
        filtered = drop_together(joined, filtered)
    dataset = assemble(name, list(map(without_copied_ratings, filtered)), options)
    dataset = withholding_faults(dataset, [table for table, _ in stacked])
    # An output's id is made from its `row`, which no filter may change.
    first_rows = firsts(joined[0].candidates)[joined[0].candidates]
    candidates = dataset.candidates.assign(row=first_rows[dataset.candidates["row"]])

    table_notes = [note for table, _ in stacked for note in table.notes]
    notes = dict.fromkeys([*table_notes, *join_notes, *filter_notes, *dataset.notes])
    return replace(dataset, candidates=candidates, notes=tuple(notes)), first_rows


def add_files(dataset: Dataset, files: Files) -> Dataset:
    """A catalogue set with the scores and ratings of the user's own files."""
    parts = divide_for_a_set(*add_composite_ids(files.tables, files.options))
    origin = replace(dataset.origin, hashes={**dataset.origin.hashes, **files.origin.hashes})
    return _attach_all(replace(dataset, origin=origin).noting(*files.notes), parts)


def _attach_all(dataset: Dataset, parts: Division) -> Dataset:
    for table, options in parts.attached:
        dataset = attach(dataset, table, options)
    return select(dataset, parts.selection)
