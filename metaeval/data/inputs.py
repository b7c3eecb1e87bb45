"""Files and DataFrames to tables. The first format that detects an input reads it."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from metaeval.data.dataset import Dataset, Origin
from metaeval.data.formats import (
    argilla,
    batch,
    coco,
    inspect_ai,
    judge_bench,
    label_studio,
    lines,
    lm_eval,
    mqm,
    mtme,
    plain,
    qualtrics,
    rating_sheet,
    vqa,
)
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import COMPRESSED, Content
from metaeval.data.read.frames import read_frame
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import Finding

_PACKED = re.compile(rf"(?<=.)(\.tar)?({COMPRESSED}|\.zip)?$")
FORMATS: tuple[Format[Any], ...] = (
    lm_eval.FOLDER,
    mtme.FORMAT,
    rating_sheet.PAGE,
    plain.REFUSED,
    inspect_ai.ARCHIVE,
    mtme.ARCHIVE,
    plain.ARCHIVE,
    plain.PARQUET,
    plain.WORKBOOK,
    rating_sheet.KEY,
    plain.AT_PATH,
    coco.FORMAT,
    vqa.FORMAT,
    inspect_ai.JSON,
    judge_bench.FORMAT,
    label_studio.JSON,
    lm_eval.FORMAT,
    batch.FORMAT,
    plain.JSON,
    lines.FORMAT,
    plain.DELIMITED,
    rating_sheet.SHEET,
    mqm.FORMAT,
    qualtrics.FORMAT,
    argilla.FORMAT,
    label_studio.TABLE,
)


@dataclass(frozen=True, eq=False)
class Files:
    """Inputs as tables, before they are assembled. `options` include those that a format set."""

    name: str
    tables: Sequence[Table]
    options: ReadOptions
    notes: tuple[Finding, ...]
    origin: Origin
    amendments: Sequence[Callable[[Dataset], Dataset]]


def read_files(given: Sequence[str | Path | pd.DataFrame], options: ReadOptions) -> Files:
    with ThreadPoolExecutor(1) as hasher:
        return _read_all(_open(given, options, hasher), options)


def _read_all(inputs: Inputs, options: ReadOptions) -> Files:
    used: list[Format[Any]] = []
    notes: list[Finding] = []
    for one in _unread(inputs):
        fitting = (each for each in FORMATS if isinstance(one, each.takes) and each.detect(one))
        if format_ := next(fitting, None):
            if isinstance(one, Table):  # A tool's reader may use any column.
                one.refuse_faults(one.columns)
            read = format_.read(one, inputs)
            at = inputs.found.index(one)
            inputs.found[at : at + 1] = [each for each in read if not isinstance(each, Finding)]
            notes += [each for each in read if isinstance(each, Finding)]
            used.append(format_)
    _check_options_act(used, options)
    tables: Sequence[Table] = [one for one in inputs.found if isinstance(one, Table)]
    for format_ in dict.fromkeys(used):
        tables = format_.finish(tables, inputs) if format_.finish else tables
    name = _name(inputs.paths[0]) if inputs.paths else "dataframe"
    task = next((format_.task for format_ in used if format_.task), "")
    hashes = {name: digest.result() for name, digest in inputs.hashes.items()}
    return Files(
        name, tables, inputs.options, tuple(notes), Origin(hashes, task), inputs.amendments
    )


def _open(
    given: Sequence[str | Path | pd.DataFrame], options: ReadOptions, hasher: Executor
) -> Inputs:
    paths = [str(one) for one in given if not isinstance(one, pd.DataFrame)]
    resolved = [Path(path).resolve() for path in paths]
    if twice := [path for at, path in enumerate(paths) if resolved[at] in resolved[:at]]:
        raise InputError(f"{twice[0]} is given twice. Name each file once.")
    inputs = Inputs(paths, options, hasher)
    inputs.found += [Path(p) if p != "-" and Path(p).is_dir() else inputs.open(p) for p in paths]
    frames = [one for one in given if isinstance(one, pd.DataFrame)]
    for number, frame in enumerate(frames, 1):
        name = "the DataFrame" if len(frames) == 1 else f"DataFrame {number}"
        inputs.found.append(table := read_frame(frame, name, options))
        inputs.hashes[name.removeprefix("the ")] = hasher.submit(_hash, table)
    return inputs


def _unread(inputs: Inputs) -> Iterator[Path | Content | Table]:
    """Files come first, so that a format of tables finds all of its kind, and may take them all."""
    while file := next((one for one in inputs.found if not isinstance(one, Table)), None):
        yield file
    yield from (table for table in list(inputs.found) if table in inputs.found)


def _check_options_act(used: Sequence[Format[Any]], options: ReadOptions) -> None:
    taken = {name for format_ in used for name in format_.options}
    if any(format_.takes is not Table and not format_.is_binary for format_ in used):
        taken.add("encoding")
    for name in ("encoding", *(name for format_ in FORMATS for name in format_.options)):
        is_given = getattr(options, name) != ReadOptions.model_fields[name].default
        if is_given and name not in taken:
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} applies to none of the inputs' formats. Leave it out.")


def _name(path: str) -> str:
    return "stdin" if path == "-" else Path(_PACKED.sub("", Path(path).resolve().name)).stem


def _hash(table: Table) -> str:
    digest = hashlib.sha256()
    for name, cells in table.columns.items():
        for start in range(0, len(cells), 10_000):
            digest.update(ascii((name, cells[start : start + 10_000].tolist())).encode())
    return digest.hexdigest()
