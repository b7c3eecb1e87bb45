"""Files and DataFrames to a `Dataset`."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from metaeval.data.assembly.assemble import assemble
from metaeval.data.dataset import Dataset, Origin
from metaeval.data.formats.recognition import read_files
from metaeval.data.options import ReadOptions
from metaeval.data.readers.frames import read_frame
from metaeval.data.table import Table


def read_inputs(inputs: Sequence[str | Path | pd.DataFrame], options: ReadOptions) -> Dataset:
    frames = [one for one in inputs if isinstance(one, pd.DataFrame)]
    tables = [
        read_frame(frame, "the DataFrame" if len(frames) == 1 else f"DataFrame {number}", options)
        for number, frame in enumerate(frames, 1)
    ]
    paths = [str(one) for one in inputs if not isinstance(one, pd.DataFrame)]
    files = read_files(paths, tables, options)
    hashes = files.hashes | {table.name.removeprefix("the "): _hash(table) for table in tables}
    dataset = assemble(_name(paths[0]) if paths else "dataframe", files.tables, files.options)
    return replace(dataset, origin=Origin(hashes=hashes, task=files.task))


def _name(path: str) -> str:
    return "stdin" if path == "-" else Path(Path(path).resolve().name.removesuffix(".gz")).stem


def _hash(table: Table) -> str:
    digest = hashlib.sha256()
    for name, cells in table.columns.items():
        for start in range(0, len(cells), 10_000):
            digest.update(ascii((name, cells[start : start + 10_000].tolist())).encode())
    return digest.hexdigest()
