"""What the catalogue declares about a public set, and what the sets' readers share.

Their files are checked, so nothing is guessed.
"""

import csv
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from metaeval.data.dataset import RATING_COLUMNS, Dataset
from metaeval.findings import notice

Task = Literal[
    "captioning",
    "summarization",
    "translation",
    "data-to-text",
    "dialogue",
    "question answering",
    "similarity",
    "vqa",
    "instruction following",
]
# A file's name in the entry's folder -> where it was found.
Paths = Mapping[str, Path]
COCO_METRICS = (
    "bleu(variant=coco,order=1)",
    "bleu(variant=coco)",
    "rougeL(variant=coco)",
    "cider(variant=coco)",
    "meteor",
)

MODELS_OUTPUT = "The judges' labels are models' output. Only the ratings are people's."


@dataclass(frozen=True)
class RemoteFile:
    """A file that an entry needs. It is published at `host`/`path` and kept as `name`.

    sha256: None where the publisher's checksum is unknown. `check` then raises ValueError for a
        file that is not the expected one.
    stand_in: the name and SHA-256 of a file that is read instead, where a folder holds only that.
    folder: where it lies, if not in its entry's folder.
    """

    name: str
    path: str
    sha256: str | None
    host: str = "https://raw.githubusercontent.com"
    check: Callable[[Path], None] | None = None
    stand_in: tuple[str, str] | None = None
    folder: str = ""


def pinned(
    repository: str, commit: str, folder: str, hashes: Mapping[str, str]
) -> tuple[RemoteFile, ...]:
    """Declare files that lie in one folder of a GitHub repository, by name and SHA-256."""
    return tuple(
        RemoteFile(name, f"{repository}/{commit}/{folder}/{name}", sha256)
        for name, sha256 in hashes.items()
    )


@dataclass(frozen=True)
class Entry:
    """A public set.

    folder: where its files lie under METAEVAL_DATA and under the download cache.
    read: builds the rows. The registry adds the name, the defaults and the origin.
    defaults: the protocol, as study options.
    """

    name: str
    task: Task
    summary: str
    citation: str
    credit: str
    licence: str
    protocol: str
    traps: tuple[str, ...]
    defaults: Mapping[str, object]
    folder: str
    files: tuple[RemoteFile, ...]
    read: Callable[[Paths], Dataset]
    slice_meanings: Mapping[str, str] = field(default_factory=dict)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_json_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def read_csv(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream))


def read_tabs(path: Path) -> list[list[str]]:
    """Split lines at tabs. A quotation mark is text."""
    return [line.decode().split("\t") for line in path.read_bytes().splitlines()]


def dataset_of(
    ratings: pd.DataFrame | None = None,
    extra: Mapping[str, Sequence[object]] | None = None,
    remark: str = "",
    **roles: Iterable[object],
) -> Dataset:
    """Take a column for each role of the candidates. The registry adds the name."""
    candidates = pd.DataFrame({role: list(values) for role, values in roles.items()})
    candidates.insert(0, "row", np.arange(len(candidates), dtype=np.int64))
    notes = (notice("catalogue_remark", remark),) if remark else ()
    dataset = Dataset("", candidates, extra=pd.DataFrame(extra), notes=notes)
    return dataset if ratings is None else replace(dataset, ratings=ratings)


def rating_frame(ratings: Iterable[tuple[int, str, str, float]]) -> pd.DataFrame:
    """Take (candidate's position, dimension, rater, value) for each rating."""
    frame = pd.DataFrame(list(ratings), columns=RATING_COLUMNS)
    return frame.astype({"candidate": np.int64, "value": np.float64})


def unsigned_ratings(by_dimension: Mapping[str, Iterable[Sequence[float]]]) -> pd.DataFrame:
    """Take each candidate's list of ratings, from raters who have no ids."""
    return rating_frame(
        (position, dimension, "", value)
        for dimension, by_candidate in by_dimension.items()
        for position, values in enumerate(by_candidate)
        for value in values
    )
