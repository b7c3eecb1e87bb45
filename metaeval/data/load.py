"""Any input to a `Dataset`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from metaeval.data.catalogue.registry import entries, load_entry
from metaeval.data.dataset import Dataset
from metaeval.data.inputs import read_files
from metaeval.data.layout.attach import with_attached
from metaeval.data.options import ReadOptions
from metaeval.data.selection import select
from metaeval.data.table import Table
from metaeval.errors import InputError, suggest
from metaeval.progress import SILENT, Progress
from metaeval.prose import in_prose

Input: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Source: TypeAlias = Input | Sequence[Input]


class Opened(NamedTuple):
    """An input that is read. `load` assembles the rows that a value of `where` keeps."""

    tables: Sequence[Table]
    load: Callable[[Mapping[str, tuple[str, ...]]], Dataset]


def load_dataset(source: Source, options: ReadOptions, progress: Progress = SILENT) -> Dataset:
    """Read a path, "-" for standard input, a DataFrame, a catalogue name, or a list of those."""
    return open_source(source, options, progress).load(options.where)


def open_source(source: Source, options: ReadOptions, progress: Progress) -> Opened:
    inputs = list_inputs(source)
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
        return with_attached(entry, replace(files, options=own))

    return Opened(files.tables if files and entry is None else (), load)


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
