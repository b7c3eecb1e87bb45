"""The digests under which a metric, and each of its rows, is found in the cache."""

import hashlib
import json
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any

from metaeval.files import file_sha256
from metaeval.metrics.base import Metric
from metaeval.metrics.batch import Batch

# The last release that changed a model metric's scores. Raising it leaves the stored ones behind.
_MODELS_CHANGED_IN = "0.1.0"


def metric_key(metric: Metric, fitted: Any) -> str:
    import joblib

    release = _MODELS_CHANGED_IN if "model" in metric.about.needs else None
    state = None if fitted is None else joblib.hash(fitted)
    return _digest([release, metric.cache_key, state]).hex()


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
    return hashlib.sha256(json.dumps(value).encode()).digest()[:16]
