"""Tables as CSV files: full precision, safe in a spreadsheet, and read back unchanged.

One of them, each row's scores, is also what `metaeval score` writes.
"""

import csv
import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.files import (
    check_writable,
    encodable,
    escape_cell,
    replacing,
    unescape_cell,
    unwritable,
)
from metaeval.metrics.scores import Scores, as_columns
from metaeval.metrics.specs.parsing import built_in_metrics, split_label
from metaeval.scoring.options import ScoringOptions, label_of

StoredType = Literal["bool", "int", "float", "text"]
_STORED_TYPES: dict[str, StoredType] = {"b": "bool", "i": "int", "u": "int", "f": "float"}
ID_COLUMNS = ["row", "item", "system"]
_SYSTEM_COLUMNS = ["system", "metric", "score", "low", "high", "n", "own_score", "own_n"]
_PLUGIN = re.compile(r"\S+:\w+")


def stored_types(table: pd.DataFrame) -> dict[str, StoredType]:
    return {
        str(name): _STORED_TYPES.get(dtype.kind, "text") for name, dtype in table.dtypes.items()
    }


def write_table(table: pd.DataFrame, target: Path | BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    columns = [pa.array(_cells(column), from_pandas=True) for _, column in table.items()]
    # Python opens the file, since Arrow takes no name that is not UTF-8.
    with target.open("wb") if isinstance(target, Path) else nullcontext(target) as file:
        arrow_csv.write_csv(pa.table(columns, names=list(map(_escaped, table.columns))), file)


def _cells(column: "pd.Series[Any]") -> "np.ndarray[Any, Any]":
    """Each different text is escaped once. An empty one is None, which is written as nothing."""
    if column.dtype.kind in _STORED_TYPES:
        return column.to_numpy()
    codes, distinct = pd.factorize(column)
    texts = [_escaped(value) or None for value in distinct.tolist()]
    return np.array([*texts, None], dtype=object)[codes]


def _escaped(value: object) -> str:
    return escape_cell(encodable(str(value)))


def read_table(path: Path, kinds: dict[str, StoredType], rows: int) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    types = {"bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "text": pa.string()}
    by_header = {escape_cell(name): types[kind] for name, kind in kinds.items()}
    try:
        table: pd.DataFrame = arrow_csv.read_csv(
            pa.BufferReader(path.read_bytes()),
            read_options=arrow_csv.ReadOptions(block_size=1 << 24),
            parse_options=arrow_csv.ParseOptions(newlines_in_values=True),
            convert_options=arrow_csv.ConvertOptions(
                column_types=by_header, include_columns=list(by_header)
            ),
        ).to_pandas()
    except (OSError, pa.ArrowException) as error:
        raise _damaged(path, str(error).splitlines()[0]) from None
    if len(table) != rows:
        raise _damaged(path, f"it has {len(table):,} rows, and had {rows:,}")
    table = table.rename(columns=unescape_cell)
    for name, kind in kinds.items():
        if kind == "text" and rows:
            table[name] = table[name].map(unescape_cell)
    return table


def _damaged(path: Path, reason: str) -> InputError:
    return InputError(f"Cannot read {path}: {reason}. Restore the file, or run the study again.")


def score_column(label: str) -> str:
    """The column that holds a metric's scores: its label, unless that is an id's name."""
    return f"{label} (score)" if label in ID_COLUMNS else label


def scores_table(dataset: Dataset, scores: Sequence[Scores]) -> pd.DataFrame:
    ids = dataset.candidates.reindex(columns=ID_COLUMNS, fill_value="")
    values = pd.DataFrame({score_column(each.label): each.values for each in as_columns(scores)})
    return pd.concat([ids, values], axis=1)


def check_scores_file(path: Path, options: ScoringOptions) -> None:
    """Refuse, before any slow work, to replace a file that holds anything but scores."""
    header = _header(path, "--out")
    check_writable(path)
    if not header:
        return
    named = map(label_of, [*options.metrics, *options.add_metrics, *options.scores])
    rewritten = {score_column(name) for text in named for name in (text, split_label(text)[0])}

    def is_score(label: str) -> bool:
        name = label.partition("(")[0].rstrip()
        return label in rewritten or name in built_in_metrics() or bool(_PLUGIN.fullmatch(name))

    labels = map(unescape_cell, header[len(ID_COLUMNS) :])
    if header[: len(ID_COLUMNS)] != ID_COLUMNS or not all(map(is_score, labels)):
        raise InputError(
            f"{path} holds more than scores that metaeval can compute again. "
            "Move it, or choose another file with --out."
        )


def check_system_scores_file(path: Path, rows_path: Path | None) -> None:
    is_taken = str(path) == "-" or (rows_path and rows_path.resolve() == path.resolve())
    # The last three columns were added later.
    if is_taken or _header(path, "--system-scores") not in (
        [],
        _SYSTEM_COLUMNS[:5],
        _SYSTEM_COLUMNS,
    ):
        raise InputError(f"{path} is used for something else. Give --system-scores another file.")
    check_writable(path, "--system-scores")


def _header(path: Path, flag: str) -> list[str]:
    """The first row of the file that is about to be replaced, if there is one."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give {flag} a file, such as scores.csv.")
        if not path.is_file() or not path.stat().st_size:
            return []
        with path.open(encoding="utf-8", errors="replace") as file:
            return next(csv.reader([file.readline(100_000)])) or [""]
    except OSError as error:
        raise unwritable(path, error, flag) from error


def write_scores_file(table: pd.DataFrame, path: Path) -> None:
    if path.exists() and not path.is_file():  # A pipe or a device must not be renamed over.
        write_table(table, path)
        return
    with replacing(path.resolve() if path.is_symlink() else path) as scratch:
        write_table(table, scratch)
