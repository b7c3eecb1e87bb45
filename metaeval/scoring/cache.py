"""Keeps the counts of slow metrics on disk, row by row.

Each metric has one text file that only ever grows, with a line for each distinct input:

    <digest of the input> <counts, separated by commas> <checksum of those two>

Runs append to it without locks. A line that a kill, a full disk or anything else has damaged
fails its checksum, and its row is computed again.
"""

import hashlib
import json
import zlib
from collections.abc import Collection, Sequence
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from metaeval.arrays import Floats
from metaeval.files import cache_folder, file_sha256
from metaeval.metrics.base import Metric
from metaeval.metrics.batch import Batch

_FORMAT = 1
# The last release that changed a model metric's scores. Raising it leaves the stored ones behind.
_MODELS_CHANGED_IN = "0.1.0"


class ScoreCache:
    """failure: why it could not be read or written. Scoring goes on without it."""

    def __init__(self, metric: Metric, fitted: Any) -> None:
        import joblib

        release = _MODELS_CHANGED_IN if "model" in metric.about.needs else None
        state = None if fitted is None else joblib.hash(fitted)
        name = _digest([_FORMAT, release, metric.cache_key, state]).decode()
        self.path = cache_folder() / "scores" / f"{name}.txt"
        self.failure: OSError | None = None

    def read(self, keys: Collection[bytes]) -> dict[bytes, Floats]:
        """The counts (k,) of those keys that have an intact line."""
        found: dict[bytes, Floats] = {}
        try:
            with self.path.open("rb") as file:
                for line in file:
                    entry, _, checksum = line.rstrip().rpartition(b" ")
                    key, _, counts = entry.partition(b" ")
                    if key in keys and key not in found and checksum == _checksum(entry):
                        found[key] = np.array([float(count) for count in counts.split(b",")])
        except FileNotFoundError:
            pass
        except OSError as error:
            self.failure = error
        return found

    def write(self, keys: Sequence[bytes], counts: Floats) -> None:
        lines = [b""]  # A line of its own, even after one that was cut short.
        for key, line in zip(keys, counts.tolist(), strict=True):
            entry = key + b" " + ",".join(map(repr, line)).encode()
            lines.append(entry + b" " + _checksum(entry))
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(b"\n".join(lines) + b"\n")
        except OSError as error:
            self.failure = error


def input_keys(metric: Metric, batch: Batch) -> list[bytes]:
    """A digest, for each row, of all that the metric reads of it."""
    reads = metric.reads
    images = map(cache(_image_key), batch.images) if "image" in reads and batch.images else None
    inputs = zip(
        batch.candidates,
        batch.references if "references" in reads else repeat(None),
        batch.sources if "source" in reads and batch.sources else repeat(None),
        images or repeat(None),
        strict=False,
    )
    return [_digest(row) for row in inputs]


def _image_key(name: str) -> list[str]:
    try:
        if Path(name).is_file():
            return [name, file_sha256(Path(name))]
    except (OSError, ValueError):  # The metric will say so, if it wants a file at all.
        pass
    return [name]


def _digest(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32].encode()


def _checksum(entry: bytes) -> bytes:
    return b"%08x" % zlib.crc32(entry)
