"""Mean squared error and R squared, where the candidate and the reference are numbers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from metaeval.arrays import Floats
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.metrics.base import About, Metric
from metaeval.metrics.batch import Batch
from metaeval.metrics.labels.reading import (
    CONSTANT_TRUTH,
    SYSTEMS_ONLY,
    read_each,
    reference_notes,
    to_number,
    usable,
)

_LARGEST = 1e100  # Sums of squares stay finite.


@dataclass(frozen=True)
class Mse(Metric):
    name = "mse"

    @property
    def about(self) -> About:
        return About(
            summary="Mean squared error of predicted numbers.",
            formula="(candidate - reference)^2, and for a system its mean.",
            range="0 or more",
            rewards="Never being far off.",
            blind_spots="A few large errors dominate, and a constant offset is punished even "
            "where the order is perfect.",
            citation="",
            higher_is_better=False,
        )

    def count(self, batch: Batch, fitted: Any) -> Floats:
        return (_predictions(batch) - _truths(batch))[:, None] ** 2

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        return reference_notes(batch, np.isnan(counts[:, 0]))


@dataclass(frozen=True)
class R2(Metric):
    """The counts are 1, the squared error, and the truth's offset from a centre and its square."""

    name = "r2"

    @property
    def about(self) -> About:
        return About(
            summary="The share of the true numbers' variance that predictions explain.",
            formula="1 - sum (candidate - reference)^2 / sum (reference - mean reference)^2. It "
            "is undefined where the references are all equal.",
            range="at most 1; 0 for always predicting the mean",
            rewards="Smaller errors than guessing the mean would make.",
            blind_spots="On the same items it ranks systems as mse does. It grows with the "
            "spread of the references, and says nothing of a single row.",
            citation="",
        )

    def fit(self, batch: Batch) -> float:
        """A centre, without which the variance of large, close numbers would be rounded away."""
        truths = _truths(batch)
        known = truths[~np.isnan(truths)]
        return float(np.median(known)) if len(known) else 0.0

    def count(self, batch: Batch, fitted: float) -> Floats:
        truths = _truths(batch)
        errors, offsets = _predictions(batch) - truths, truths - fitted
        known = ~np.isnan(truths)
        return np.where(known[:, None], np.column_stack([known, errors**2, offsets, offsets**2]), 0)

    def score(self, counts: Floats) -> Floats:
        return np.full(len(counts), np.nan)

    @property
    def has_corpus_score(self) -> bool:
        return True

    def corpus_score(self, counts: Floats) -> Floats:
        rows, errors, offsets, squares = counts.T
        spread = squares - offsets**2 / np.where(rows > 0, rows, 1)
        scores: Floats = 1 - errors / np.where(spread > 1e-12 * squares, spread, np.nan)
        return scores

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = [*reference_notes(batch, counts[:, 0] == 0), SYSTEMS_ONLY]
        return notes if counts[:, -1].any() else [*notes, CONSTANT_TRUTH]


def _read_number(text: str) -> float:
    value = to_number(text)
    if value is None or abs(value) > _LARGEST:
        raise InputError(
            f"{text[:40]!r} is not a usable number. Write one such as 3.5, or remove the row."
        )
    return value


def _predictions(batch: Batch) -> Floats:
    codes, values = read_each(batch, batch.candidates, "candidate", _read_number)
    return np.array(values, dtype=np.float64)[codes]


def _truths(batch: Batch) -> Floats:
    """Each row's mean reference, NaN where it has none."""

    def mean(references: tuple[str, ...]) -> float:
        values = list(map(_read_number, usable(references)))
        return math.fsum(values) / len(values) if values else math.nan

    codes, values = read_each(batch, batch.references, "reference", mean)
    return np.array(values, dtype=np.float64)[codes]
