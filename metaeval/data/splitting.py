"""One input as several, one for each value of some columns. Each is what `where` would give."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from metaeval.data import column_names
from metaeval.data.dataset import Dataset
from metaeval.data.layout.filter import filters_of
from metaeval.data.load import Opened, Source, open_source
from metaeval.data.options import ReadOptions
from metaeval.data.selection import select
from metaeval.data.table import Table
from metaeval.data.words import word
from metaeval.errors import InputError
from metaeval.progress import Progress
from metaeval.wording.suites import spellings_in_one_study


def split_source(
    source: Source | Dataset, options: ReadOptions, columns: Sequence[str], progress: Progress
) -> Iterator[tuple[dict[str, str], Callable[[], Dataset]]]:
    """Each part's values by column, in the order of the input, and how to load that part.

    Files are split before they are assembled: ids may start again in each language pair.
    """
    if isinstance(source, Dataset):
        opened = Opened((), lambda where: select(source, ReadOptions(where=dict(where))))
    else:
        opened = open_source(source, options, progress)
    found = [row for table in opened.tables for row in _in_table(table, columns, options)]
    by_words: dict[tuple[str, ...], list[Sequence[str]]] = {}
    for values in found or _in_dataset(opened.load(options.where), columns):
        by_words.setdefault(tuple(map(word, values)), []).append(values)
    for spellings in by_words.values():
        where = dict(zip(columns, spellings[0], strict=True))
        narrowed = options.where | {column: (value,) for column, value in where.items()}
        yield where, partial(_load, opened, narrowed, list(dict.fromkeys(map("/".join, spellings))))


def _load(opened: Opened, where: dict[str, tuple[str, ...]], spellings: Sequence[str]) -> Dataset:
    dataset = opened.load(where)
    notes = [spellings_in_one_study(spellings)] * (len(spellings) > 1)
    return replace(dataset, notes=(*dataset.notes, *notes))


def _in_table(
    table: Table, columns: Sequence[str], options: ReadOptions
) -> Iterable[Sequence[str]]:
    names = list(filter(None, (column_names.find(name, table.columns) for name in columns)))
    if len(names) < len(columns):
        return []
    kept = np.ones(len(table), dtype=bool)
    for rule in filters_of(options):
        if name := column_names.find(rule.column, table.columns):
            kept &= rule.kept(table[name].labels())
    return dict.fromkeys(zip(*(table[name].labels()[kept] for name in names), strict=True))


def _in_dataset(dataset: Dataset, columns: Sequence[str]) -> Iterable[Sequence[str]]:
    """For a catalogue set, and for a column that exists only once the files are assembled."""
    if not dataset.dimensions:
        raise InputError(f"{dataset.name} has no ratings to split. See `metaeval check`.")
    of_ratings = {"rater", "dimension"}
    labels = {c: np.array(dataset.labels(c), dtype=object) for c in columns if c not in of_ratings}
    for frame, position in ((dataset.ratings, "candidate"), (dataset.preferences, "a")):
        at = frame[position].to_numpy(dtype=np.int64)
        cells = (frame[c] if c in of_ratings else labels[c][at] for c in columns)
        yield from dict.fromkeys(zip(*cells, strict=True))
