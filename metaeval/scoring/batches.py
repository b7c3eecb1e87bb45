"""Hands a dataset's texts to the metrics."""

from typing import Any

import numpy as np
import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.metrics.batch import Batch


def to_batch(dataset: Dataset) -> Batch:
    """Every candidate of the dataset, in input order."""
    frame = dataset.candidates

    def column(role: str) -> list[Any] | None:
        return frame[role].tolist() if dataset.has(role) else None

    candidates = column("candidate")
    if candidates is None:
        raise no_text(dataset)
    return Batch(
        candidates=candidates,
        references=column("references") or [()] * len(frame),
        rows=np.array(dataset.row_numbers(np.arange(len(frame))), dtype=np.int64),
        items=pd.factorize(frame["item"])[0].astype(np.int64),
        sources=column("source"),
        images=column("image"),
    )


def no_text(dataset: Dataset) -> InputError:
    return InputError(
        f"{dataset.name} has no text to score. Name its column with --candidate, "
        "or name columns that are already scored with --score."
    )
