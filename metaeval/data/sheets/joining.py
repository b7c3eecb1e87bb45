"""A sheet's ratings, set among all the outputs that it was drawn from."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.data.formats.rating_sheet import ID, KEY_SUFFIX
from metaeval.data.inputs import read_files
from metaeval.data.layout.attach import locate_candidates
from metaeval.data.options import ReadOptions
from metaeval.data.rating_scale import apply_scale
from metaeval.data.sources import Input, Source, list_inputs, load_dataset, read_dataset
from metaeval.errors import InputError
from metaeval.progress import Progress
from metaeval.prose import quoted

_OF_RATINGS = {"rating", "rater", "rater_columns", "nominal", "scale"}


def load_with_sheets(source: Source, options: ReadOptions, progress: Progress) -> Dataset:
    """Read the sheets and the outputs apart, so that the outputs that nobody rated stay."""
    inputs = list_inputs(source)
    is_sheet = list(map(_is_sheet, inputs)) if len(inputs) > 1 else [False]
    if all(is_sheet) or not any(is_sheet):
        return load_dataset(source, options, progress)
    sheets, others = (
        [one for one, own in zip(inputs, is_sheet, strict=True) if own == kind]
        for kind in (True, False)
    )
    of_sheets = options.model_copy(update=ReadOptions().model_dump(exclude=_OF_RATINGS))
    of_sheets = of_sheets.model_copy(update={"document": ""})  # The outputs have their own.
    rated = read_dataset(sheets, of_sheets, progress)
    low = tuple(name for name in options.lower_is_better if name not in rated.dimensions)
    unrated = ReadOptions(rating=("",)).model_dump(include=_OF_RATINGS) | {"lower_is_better": low}
    outputs = read_dataset(others, options.model_copy(update=unrated), progress)
    positions = locate_candidates(rated, outputs)
    if (positions < 0).any() and not (options.where or options.exclude):
        first = rated.candidates.iloc[int(positions.argmin())]
        raise InputError(
            f"{rated.name} rates an output for item {quoted(first['item'], 40)} that "
            f"{outputs.name} lacks. Give the outputs and options from which the sheet was drawn."
        )
    ratings = rated.ratings.assign(candidate=positions[rated.ratings["candidate"].to_numpy(int)])
    kept = ratings[ratings["candidate"] >= 0].reset_index(drop=True)
    account = rated.reading.account.leaving_out("for no candidate", len(ratings) - len(kept))
    joined = replace(
        outputs,
        ratings=kept,
        preferences=outputs.preferences[:0],
        lower_is_better=outputs.lower_is_better | (set(options.lower_is_better) - set(low)),
        notes=(*outputs.notes, *rated.notes),
        origin=replace(outputs.origin, hashes={**outputs.origin.hashes, **rated.origin.hashes}),
        reading=replace(outputs.reading, scale=options.scale, account=account),
    )
    return apply_scale(joined, options)


def _is_sheet(one: Input) -> bool:
    """Or a sheet's key."""
    if isinstance(one, pd.DataFrame) or not (path := Path(one)).is_file():
        return False
    if path.suffix.lower() in (".xlsx", ".ods"):
        return any(ID in table.columns for table in read_files([path], ReadOptions()).tables)
    with path.open("rb") as file:
        header = file.readline(2000).replace(b"\0", b"")  # It may have been saved as UTF-16.
    return path.name.endswith(KEY_SUFFIX) or ID.encode() in header
