"""What a user names as the input, such as files or a catalogue set, as one `Dataset` or several."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from metaeval.data import column_names
from metaeval.data.catalogue.registry import entries, load_entry
from metaeval.data.cells import word
from metaeval.data.dataset import Dataset
from metaeval.data.formats import plain
from metaeval.data.inputs import FORMATS, read_files
from metaeval.data.layout.filter import filters_of, select
from metaeval.data.load import add_files, load_files
from metaeval.data.options import ReadOptions
from metaeval.data.privacy import with_pseudonyms
from metaeval.data.rating_scale import apply_scale
from metaeval.data.read.content import Content
from metaeval.data.read.records import offer_tables
from metaeval.data.sheets import joining
from metaeval.data.table import Table
from metaeval.errors import InputError, suggest
from metaeval.findings import mark_each, warning
from metaeval.progress import SILENT, Progress
from metaeval.prose import counted, in_prose, some

Input: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Source: TypeAlias = Input | Sequence[Input]

# Nobody rates on this many times as many dimensions as there are outputs.
_DIMENSIONS_FOR_A_ROW = 10


class _Opened(NamedTuple):
    """An input that is read. `load` assembles the rows that a value of `where` keeps."""

    tables: Sequence[Table]
    load: Callable[[Mapping[str, tuple[str, ...]]], Dataset]


def load_dataset(
    source: Source, options: ReadOptions, progress: Progress = SILENT, *, needs_texts: bool = True
) -> Dataset:
    """Read a path, "-" for standard input, a DataFrame, a catalogue name, or a list of those.

    needs_texts: if so, files without texts are joined to a rating sheet's outputs. Otherwise they
        are all the outputs, and the sheet is joined to them.
    """
    return apply_scale(_open(source, options, progress, needs_texts).load(options.where), options)


def _open(
    source: Source, options: ReadOptions, progress: Progress, needs_texts: bool = True
) -> _Opened:
    inputs = list_inputs(source)
    if not (divided := joining.divide_inputs(inputs)):
        return _open_together(inputs, options, progress)
    sheets, others = divided

    def read(some: Sequence[Input], own: ReadOptions) -> Dataset:
        return _open_together(some, own, progress).load(own.where)

    def load(where: Mapping[str, tuple[str, ...]]) -> Dataset:
        own = options.model_copy(update={"where": where})
        rated = read(sheets, joining.options_for_sheets(own))
        outputs = read(others, joining.options_for_outputs(own, rated))
        if needs_texts and not outputs.has("candidate"):
            return read(inputs, own)
        return joining.join_sheets(outputs, rated, own)

    return _Opened((), load)


def _open_together(inputs: Sequence[Input], options: ReadOptions, progress: Progress) -> _Opened:
    names = [str(one) for one in inputs if is_catalogue_name(one)]
    given = [
        one if isinstance(one, pd.DataFrame) else _existing(one)
        for one in inputs
        if not is_catalogue_name(one)
    ]
    if len(names) > 1:
        raise InputError(
            f"{in_prose(names)} cannot be joined to each other. For a suite with your own files, "
            f'give each a [[study]] in a suite file, as in input = ["{names[0]}", "mine.csv"].'
        )
    files = read_files(given, options) if given else None
    entry = load_entry(names[0], progress) if names else None

    def load(where: Mapping[str, tuple[str, ...]]) -> Dataset:
        own = (files.options if files else options).model_copy(update={"where": where})
        if files is None:
            assert entry is not None
            return select(entry, own)
        narrowed = replace(files, options=own)
        dataset = load_files(narrowed) if entry is None else add_files(entry, narrowed)
        _refuse_items_as_dimensions(dataset, inputs, options)
        return dataset

    return _Opened(files.tables if files and entry is None else (), load)


def _refuse_items_as_dimensions(dataset: Dataset, source: Source, options: ReadOptions) -> None:
    """Ratings that are nested by item come out as a dimension for each, unless a path is given."""
    names = dataset.ratings["dimension"].unique()
    if len(names) < _DIMENSIONS_FOR_A_ROW or options.rating or options.dimension:
        return
    rated = dataset.ratings.groupby("dimension")["candidate"].nunique()
    if len(names) < _DIMENSIONS_FOR_A_ROW * rated.median():
        return
    offers = [offer for own in nested_tables(source, options).values() for offer in own]
    remedy = (
        f"Choose {' or '.join(offers)}." if offers else "Say where the rows lie with --records."
    )
    if any(table.roles.dimension for table in dataset.reading.layout.tables):
        remedy = 'If they are one quality, give --dimension "", and otherwise name that column.'
    raise InputError(
        f"{dataset.name} would have {counted(len(dataset.ratings), 'rating')} on {len(names):,} "
        f"dimensions ({some(names, 2)}), which look like items. {remedy} If they are dimensions, "
        "name them with --rating."
    )


def nested_tables(source: Source, options: ReadOptions) -> dict[str, list[str]]:
    """For each plain JSON file, the values of `--records` that find a table in it."""
    found = {}
    for one in list_inputs(source):
        if not isinstance(one, pd.DataFrame) and Path(one).is_file():
            content = Content.of(Path(one), options)
            if _is_plain_json(content) and (offers := offer_tables(content)):
                found[content.name] = offers
    return found


def _is_plain_json(content: Content) -> bool:
    """A tool's own format knows where its rows lie."""
    fitting = (each for each in FORMATS if each.takes is Content and each.detect(content))
    return content.suffix.startswith((".json", ".ndjson")) and next(fitting) is plain.JSON


def list_inputs(source: Source) -> list[Input]:
    inputs: list[Any] = list(source) if isinstance(source, list | tuple) else [source]
    if not inputs or not all(isinstance(one, str | os.PathLike | pd.DataFrame) for one in inputs):
        raise InputError(
            "The input must be a path, a catalogue name, a DataFrame, a mapping of columns or a "
            "list of records, or a list of several of those."
        )
    return inputs


def is_catalogue_name(one: Input) -> bool:
    """A file of that name comes first. A folder does not: it may hold the set's own files."""
    return isinstance(one, str) and one in entries() and not Path(one).is_file()


def _existing(one: str | os.PathLike[str]) -> str:
    name = os.fspath(one)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path.expanduser raises for ~nobody.
    if name == "-" or (name and os.path.exists(path)):  # noqa: PTH110 - nor does this raise.
        return name if name == "-" else str(path)
    try:
        near = [str(other) for other in path.parent.iterdir()]
    except (OSError, ValueError):
        near = []
    otherwise = "Check the path, or see the catalogue with `metaeval datasets`."
    hint = suggest(name, [*entries(), *near], otherwise)
    raise InputError(f"There is no file or catalogue set {name!r}. {hint}")


def split_source(
    source: Source | Dataset, options: ReadOptions, columns: Sequence[str], progress: Progress
) -> Iterator[tuple[dict[str, str], Callable[[], Dataset]]]:
    """Each part's values by column, in the order of the input, and how to load that part.

    A part is what `where` would give.
    Files are split before they are assembled: ids may start again in each language pair.
    """
    if isinstance(source, Dataset):
        opened = _Opened((), lambda where: select(source, ReadOptions(where=dict(where))))
        scale = None  # Its own defaults say how, and the caller adds those.
    else:
        opened, scale = _open(source, options, progress), options
    found = [row for table in opened.tables for row in _in_table(table, columns, options)]
    by_words: dict[tuple[str, ...], list[Sequence[str]]] = {}
    for values in found or _in_dataset(opened.load(options.where), columns):
        by_words.setdefault(tuple(map(word, values)), []).append(values)
    for spellings in by_words.values():
        where = dict(zip(columns, spellings[0], strict=True))
        narrowed = options.where | {column: (value,) for column, value in where.items()}
        names = list(dict.fromkeys(map("/".join, spellings)))
        yield where, partial(_load_part, opened, narrowed, names, scale)


def _load_part(
    opened: _Opened,
    where: dict[str, tuple[str, ...]],
    spellings: Sequence[str],
    scale: ReadOptions | None,
) -> Dataset:
    dataset = apply_scale(opened.load(where), scale) if scale else opened.load(where)
    if len(spellings) == 1:
        return dataset
    names = mark_each(with_pseudonyms(spellings, dataset.reading.pseudonyms), "study")
    note = warning(
        "spellings_in_one_study",
        f"{in_prose(names)} differ only in case or spacing, which --split ignores, so they are "
        "one study. If they are different things, rename one in the input.",
    )
    return replace(dataset.noting(note), reading=replace(dataset.reading, suite_notes=(note,)))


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
