"""Tables as CSV files: full precision, safe in a spreadsheet, and read back unchanged."""

import csv
import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.files import encodable, escape_cell, replacing, unescape_cell, unwritable
from metaeval.metrics.registry import built_in_metrics
from metaeval.metrics.scores import Scores, as_columns
from metaeval.metrics.spec import split_label
from metaeval.scoring.options import ScoringOptions, label_of

Kind = Literal["bool", "int", "float", "text"]
_KINDS: dict[str, Kind] = {"b": "bool", "i": "int", "u": "int", "f": "float"}
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_ROWS_AT_ONCE = 50_000


def column_kinds(table: pd.DataFrame) -> dict[str, Kind]:
    return {str(name): _KINDS.get(dtype.kind, "text") for name, dtype in table.dtypes.items()}


def write_table(table: pd.DataFrame, target: Path | IO[str]) -> None:
    """As `to_csv` would write it, in a third of the time."""
    with ExitStack() as stack:
        if isinstance(target, Path):
            target = stack.enter_context(target.open("w", encoding="utf-8", newline=""))
        target.write(",".join(map(_text_cell, table.columns)) + "\n")
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table.iloc[start : start + _ROWS_AT_ONCE]
            rows = zip(*(_cells(column) for _, column in part.items()), strict=True)
            target.write("\n".join(map(",".join, rows)) + "\n")


def _cells(column: "pd.Series[Any]") -> list[str]:
    """Each different value is written once."""
    codes, distinct = pd.factorize(column)
    write = str if column.dtype.kind in _KINDS else _text_cell
    cells: list[str] = np.array([*map(write, distinct.tolist()), ""], dtype=object)[codes].tolist()
    return cells


def _text_cell(value: object) -> str:
    text = escape_cell(encodable(str(value)))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def read_table(path: Path, kinds: dict[str, Kind], rows: int) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import csv as arrow_csv

    types = {"bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "text": pa.string()}
    by_header = {escape_cell(name): types[kind] for name, kind in kinds.items()}
    try:
        table: pd.DataFrame = arrow_csv.read_csv(
            path,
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


ID_COLUMNS = ["row", "item", "system"]
_SYSTEM_COLUMNS = ["system", "metric", "score", "low", "high"]
_PLUGIN = re.compile(r"\S+:\w+")


def score_column(label: str) -> str:
    """The column that holds a metric's scores: its label, unless that is an id's name."""
    return f"{label} (score)" if label in ID_COLUMNS else label


def scores_table(dataset: Dataset, scores: Sequence[Scores]) -> pd.DataFrame:
    ids = dataset.candidates.reindex(columns=ID_COLUMNS, fill_value="")
    values = pd.DataFrame({score_column(each.label): each.values for each in as_columns(scores)})
    return pd.concat([ids, values], axis=1)


def check_scores_file(path: Path, options: ScoringOptions) -> None:
    """Refuse, before any slow work, to replace a file that holds anything but scores."""
    if not (header := _header(path, "--out")):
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
    if is_taken or _header(path, "--system-scores") not in ([], _SYSTEM_COLUMNS):
        raise InputError(f"{path} is used for something else. Give --system-scores another file.")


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
        raise unwritable(path, error) from error


def write_scores_file(table: pd.DataFrame, path: Path) -> None:
    if path.exists() and not path.is_file():  # A pipe or a device must not be renamed over.
        write_table(table, path)
        return
    with replacing(path.resolve() if path.is_symlink() else path) as scratch:
        write_table(table, scratch)
