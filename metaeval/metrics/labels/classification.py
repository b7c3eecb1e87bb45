"""Accuracy, precision, recall, F-beta and Matthews correlation, as scikit-learn defines them.

The candidate is the predicted label, or a distribution whose likeliest label is taken, and the
reference is the true one. A system's score comes from its summed counts for each class.
"""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from metaeval.arrays import Floats, Ints, ratio
from metaeval.errors import InputError, suggest
from metaeval.findings import Finding, mark_quoted, method, warning
from metaeval.metrics.base import NO_REFERENCE, About, Explanation, Metric, fill_unset
from metaeval.metrics.batch import Batch
from metaeval.metrics.labels.reading import (
    CONSTANT_TRUTH,
    SYSTEMS_ONLY,
    LabelSet,
    clean_label,
    learn_labels,
    list_order_notes,
    positions_in,
    read_labels,
    reference_notes,
)
from metaeval.prose import counted, some

Average = Literal["macro", "weighted", "micro"]

_MOST_COUNTS = 125_000_000  # One gigabyte.
_F_CITATION = "van Rijsbergen (1979). Information Retrieval. Butterworths."
_AVERAGES = (
    " average=macro is the plain mean over the classes that a system predicts or meets, with 0 "
    "for 0 / 0; weighted weighs each by its true rows; micro pools them, and equals accuracy. "
    "positive=LABEL scores that class alone."
)


@dataclass(frozen=True)
class LabelMetric(Metric):
    ignore_case: bool = field(default=True, kw_only=True)

    def fit(self, batch: Batch) -> LabelSet:
        return learn_labels(batch, self.ignore_case)

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        named = learn_labels(batch, self.ignore_case).named
        true, predicted, classes = read_labels(batch, named, self.ignore_case)
        stray = (true >= 0) & ~np.isin(predicted, true)
        notes = reference_notes(batch, true < 0, "The commonest is true, and the first on a tie")
        notes += list_order_notes(batch, named)
        if rows := batch.name_rows(stray):
            labels = some(mark_quoted(classes[at], "label") for at in np.unique(predicted[stray]))
            text = f"The label predicted in {rows} is never the true one: {labels}."
            notes.append(warning("never_true", text))
        return notes

    def explain(self, batch: Batch, fitted: LabelSet) -> list[Explanation]:
        true, predicted, classes = read_labels(batch, fitted.named, self.ignore_case)
        return [
            NO_REFERENCE
            if truth < 0
            else Explanation(f"Predicted {classes[guess]!r}; the true label is {classes[truth]!r}.")
            for truth, guess in zip(true, predicted, strict=True)
        ]


@dataclass(frozen=True)
class Accuracy(LabelMetric):
    name = "accuracy"

    @property
    def about(self) -> About:
        return About(
            summary="The share of predicted labels that are right.",
            formula="1 if the predicted label is the true one, and otherwise 0.",
            range="0 to 1",
            rewards="Being right on the common classes.",
            blind_spots="Where one class dominates, always predicting it scores high.",
            citation="",
        )

    def count(self, batch: Batch, fitted: LabelSet) -> Floats:
        true, predicted, _ = read_labels(batch, fitted.named, self.ignore_case)
        return np.where(true < 0, np.nan, true == predicted)[:, None]


@dataclass(frozen=True)
class ErrorRate(Accuracy):
    name = "error_rate"

    @property
    def about(self) -> About:
        return About(
            summary="The share of predicted labels that are wrong.",
            formula="1 - accuracy.",
            range="0 to 1",
            rewards=super().about.rewards,
            blind_spots="Where one class dominates, always predicting it makes few errors.",
            citation="",
            higher_is_better=False,
        )

    def score(self, counts: Floats) -> Floats:
        return 1 - counts[:, 0]


@dataclass(frozen=True)
class PerClassMetric(LabelMetric):
    """The counts are three blocks with a column for each class: right, predicted and true."""

    @property
    def has_corpus_score(self) -> bool:
        return True

    def _check_size(self, batch: Batch, labels: LabelSet, remedy: str) -> None:
        if 3 * len(batch) * (len(labels.classes) + 1) > _MOST_COUNTS:
            raise InputError(
                f"{self.name} would need over 1 GB to count {len(labels.classes):,} classes in "
                f"{counted(len(batch), 'row')}. Score fewer systems at a time, or use {remedy}."
            )

    def count(self, batch: Batch, fitted: LabelSet) -> Floats:
        true, predicted, classes = read_labels(batch, fitted.named, self.ignore_case)
        rows = np.flatnonzero(true >= 0)
        true, predicted = true[rows], predicted[rows]
        columns, width = self._columns(classes, fitted)
        counts = np.zeros((len(batch), 3, width))
        counts[rows, 0, columns[true]] = true == predicted
        counts[rows, 1, columns[predicted]] = 1
        counts[rows, 2, columns[true]] = 1
        return counts.reshape(len(batch), 3 * width)

    def _columns(self, classes: tuple[str, ...], fitted: LabelSet) -> tuple[Ints, int]:
        """The column of each of a batch's classes, and how many there are.

        The last column, -1, takes every class that has none of its own.
        """
        return positions_in(fitted.classes, classes), len(fitted.classes) + 1


@dataclass(frozen=True)
class AveragedMetric(PerClassMetric):
    average: Average | None = None
    positive: str | None = None

    def __post_init__(self) -> None:
        if self.positive is None:
            fill_unset(self, average="macro")
        elif self.average is not None:
            raise InputError(f"{self.name}: positive scores one class. Leave out average.")

    @abstractmethod
    def of_classes(self, right: Floats, predicted: Floats, true: Floats) -> Floats:
        """Each class's score from its counts, NaN for 0 / 0."""

    def fit(self, batch: Batch) -> LabelSet:
        labels = learn_labels(batch, self.ignore_case)
        if self.positive is not None and clean_label(self.positive) not in labels.classes:
            hint = suggest(self.positive, labels.classes)
            raise InputError(f"{self.name}: no row has the label {self.positive!r}. {hint}")
        if self.average in ("macro", "weighted"):
            self._check_size(batch, labels, "average=micro or positive=LABEL")
        return labels

    def _columns(self, classes: tuple[str, ...], fitted: LabelSet) -> tuple[Ints, int]:
        if self.positive is not None:
            return positions_in([clean_label(self.positive)], classes), 2
        if self.average == "micro":
            return positions_in([], classes), 1
        return super()._columns(classes, fitted)

    def score(self, counts: Floats) -> Floats:
        if self.positive is not None:
            return np.full(len(counts), np.nan)
        right, _, true = np.hsplit(counts, 3)
        return ratio(right.sum(axis=1), true.sum(axis=1))

    def corpus_score(self, counts: Floats) -> Floats:
        right, predicted, true = np.hsplit(counts, 3)
        scores = self.of_classes(right, predicted, true)
        if self.positive is not None:
            return scores[:, 0]
        weights = true if self.average == "weighted" else predicted + true > 0
        return ratio((np.nan_to_num(scores) * weights).sum(axis=1), weights.sum(axis=1))

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = super().notes(batch, counts)
        if self.positive is not None:
            return [*notes, SYSTEMS_ONLY]
        text = "A single row scores 1 if its label is right and 0 if not, as in accuracy."
        return [*notes, method("rows_as_accuracy", text)]


@dataclass(frozen=True)
class Precision(AveragedMetric):
    name = "precision"

    @property
    def about(self) -> About:
        return About(
            summary="How often a predicted label is right, class by class.",
            formula="For a class, right predictions / predictions." + _AVERAGES,
            range="0 to 1",
            rewards="Predicting a class only when it is sure.",
            blind_spots="The rows of a class that were missed.",
            citation=_F_CITATION,
        )

    def of_classes(self, right: Floats, predicted: Floats, true: Floats) -> Floats:
        return ratio(right, predicted)


@dataclass(frozen=True)
class Recall(AveragedMetric):
    name = "recall"

    @property
    def about(self) -> About:
        return About(
            summary="How often a true label is found, class by class.",
            formula="For a class, right predictions / true rows." + _AVERAGES,
            range="0 to 1",
            rewards="Finding every row of a class.",
            blind_spots="False alarms: always predicting a class gives it a recall of 1.",
            citation=_F_CITATION,
        )

    def of_classes(self, right: Floats, predicted: Floats, true: Floats) -> Floats:
        return ratio(right, true)


@dataclass(frozen=True)
class Fbeta(AveragedMetric):
    name = "fbeta"

    beta: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.beta <= 1000:
            raise InputError(f"fbeta: beta must be above 0 and at most 1000, not {self.beta}.")

    @property
    def about(self) -> About:
        return About(
            summary="Precision and recall in one number. By default, macro F1.",
            formula="For a class, (1 + beta^2) PR / (beta^2 P + R)." + _AVERAGES,
            range="0 to 1",
            rewards="Few misses and few false alarms. A beta above 1 favours recall.",
            blind_spots="The macro average swings on rare classes, and each stray label is one "
            "more class with a score of 0. The weighted average hides rare classes.",
            citation=_F_CITATION,
        )

    def of_classes(self, right: Floats, predicted: Floats, true: Floats) -> Floats:
        return ratio((1 + self.beta**2) * right, self.beta**2 * true + predicted)


@dataclass(frozen=True)
class Mcc(PerClassMetric):
    name = "mcc"

    @property
    def about(self) -> About:
        return About(
            summary="Matthews correlation between predicted and true labels.",
            formula="(cn - sum p t) / sqrt((n^2 - sum p^2)(n^2 - sum t^2)) over n rows, of which c "
            "are right, where p and t count each class's predicted and true rows. Always "
            "predicting one label scores 0, the formula's limit. With one true class it is "
            "undefined.",
            range="-1 to 1",
            rewards="Doing better than chance on every class, however rare.",
            blind_spots="Every confusion costs the same. It says nothing of a single row.",
            citation="Gorodkin (2004). Comparing two K-category assignments by a K-category "
            "correlation coefficient. Computational Biology and Chemistry.",
        )

    def fit(self, batch: Batch) -> LabelSet:
        labels = learn_labels(batch, self.ignore_case)
        self._check_size(batch, labels, "accuracy")
        return labels

    def score(self, counts: Floats) -> Floats:
        return np.full(len(counts), np.nan)

    def corpus_score(self, counts: Floats) -> Floats:
        right, predicted, true = np.hsplit(counts, 3)
        rows = true.sum(axis=1)
        covariance = right.sum(axis=1) * rows - (predicted * true).sum(axis=1)
        spreads = [(side * (rows[:, None] - side)).sum(axis=1) for side in (predicted, true)]
        scores = ratio(covariance, np.sqrt(np.maximum(spreads[0] * spreads[1], 0)))
        varies = [np.count_nonzero(side, axis=1) > 1 for side in (predicted, true)]
        return np.where(varies[1], np.where(varies[0], scores, 0.0), np.nan)

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = [*super().notes(batch, counts), SYSTEMS_ONLY]
        if np.count_nonzero(np.hsplit(counts, 3)[2].sum(axis=0)) < 2:
            notes.append(CONSTANT_TRUTH)
        return notes
