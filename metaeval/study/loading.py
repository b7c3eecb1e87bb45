"""`metaeval.load`, apart from the other functions so that it imports no metric or statistic."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.data.options import ONLY_FOR_READING, ReadOptions
from metaeval.data.sources import is_catalogue_name, list_inputs
from metaeval.study import keywords
from metaeval.study.model import Study
from metaeval.study.request import Request


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedDataset(Dataset):
    """A `Dataset` that knows what it was read from, as that was at the time.

    index: the labels of the first frame's rows, if there is a frame.
    """

    inputs: tuple[Any, ...]
    index: "pd.Index[Any] | None"
    options: ReadOptions


def load(data: Any, **options: Unpack[keywords.LoadKeywords]) -> Dataset:
    """Read texts and ratings. Options other than those for reading become the data's defaults.

    >>> metaeval.load("ratings.csv", candidate="answer", rating=["fluency", "adequacy"])
    """
    dataset, study = load_with_inputs(data, Request.of(data, options, "load()"))
    later = {k: v for k, v in study.given.items() if k not in ONLY_FOR_READING}
    return replace(dataset, defaults=later)


def load_with_inputs(data: Any, request: Request) -> tuple[Dataset, Study]:
    """data: what the request was made from, in which a mapping's Series still have their index."""
    dataset, study = request.load()
    if isinstance(request.source, Dataset):
        return dataset, study
    inputs = pinned_inputs(request.source)
    indexes = [
        column.index
        for one in (data if isinstance(data, list | tuple) else [data])
        if isinstance(one, Mapping) and all(map(pd.api.types.is_list_like, one.values()))
        for column in one.values()
        if isinstance(column, pd.Series)
    ]
    indexes += [one.index for one in inputs if isinstance(one, pd.DataFrame)]
    index = indexes[0] if indexes else None
    known = {field.name: getattr(dataset, field.name) for field in fields(Dataset)}
    return LoadedDataset(**known, inputs=inputs, index=index, options=study), study


def pinned_inputs(source: Any) -> tuple[Any, ...]:
    """The inputs, safe from a later sort in place or change of directory.

    A file or a folder becomes a `Path`. Standard input and a pipe, which are something else each
    time, become None. So does a `Dataset` that does not know its inputs.
    """

    def pinned(one: Any) -> Any:
        if isinstance(one, pd.DataFrame):
            return one.copy(deep=False)
        if is_catalogue_name(one):
            return one
        path = Path(os.path.realpath(os.path.expanduser(one)))  # noqa: PTH111 - it never raises.
        return path if one != "-" and (path.is_file() or path.is_dir()) else None

    if isinstance(source, Dataset):
        return source.inputs if isinstance(source, LoadedDataset) else (None,)
    return tuple(map(pinned, list_inputs(source)))
