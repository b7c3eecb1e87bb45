"""The table of each row's scores, and the CSV of it that `metaeval score` writes."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.files import replacing, unescape_cell, unwritable
from metaeval.metrics.registry import built_in_metrics
from metaeval.metrics.scores import Scores, as_columns
from metaeval.metrics.spec import split_label
from metaeval.scoring.options import ScoringOptions, label_of
from metaeval.study.results.table_files import write_table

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
