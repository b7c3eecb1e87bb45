"""Cross-entropy and Kullback-Leibler divergence of a predicted distribution, in nats.

The reference is a label or a distribution, and several are averaged. As in scikit-learn's
`log_loss`, a probability of 0 counts as the machine epsilon, so that a score stays finite.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from metaeval.arrays import Floats
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.metrics.base import About, Metric
from metaeval.metrics.batch import Batch, distortion_notes
from metaeval.metrics.labels.reading import (
    Distribution,
    clean_label,
    list_order_notes,
    named_labels,
    probabilities_guessed,
    read_distribution,
    read_each,
    reference_notes,
    to_number,
    true_spelling,
    usable,
)

_LEAST = sys.float_info.epsilon
_BINARY = ("0", "1")
_CROSS_ENTROPY, _DIVERGENCE, _RULED_OUT = range(3)
_FORMS = (
    ' The candidate is a JSON object such as {"yes": 0.8, "no": 0.2}; a JSON list, in the sorted '
    "order of the true labels or indexed by them; or, for two classes, the probability of the one "
    "that sorts last. The reference is a label or a distribution, in any of these forms, and "
    "several are averaged."
)


@dataclass(frozen=True)
class CrossEntropy(Metric):
    name = "cross_entropy"

    ignore_case: bool = True

    @property
    def about(self) -> About:
        return About(
            summary="Log loss: how surprised a predicted distribution is by the truth.",
            formula="-sum t ln p over the labels, for the true distribution t and the predicted p."
            + _FORMS,
            range="0 or more, in nats",
            rewards="Probabilities that are confident and well calibrated.",
            blind_spots="A few confident mistakes can outweigh all else.",
            citation="Good (1952). Rational decisions. Journal of the Royal Statistical Society B.",
            higher_is_better=False,
        )

    def fit(self, batch: Batch) -> tuple[str, ...]:
        return _true_labels(batch)

    def count(self, batch: Batch, fitted: tuple[str, ...]) -> Floats:
        true_codes, truths = read_each(
            batch, batch.references, "reference", lambda texts: _read_truth(texts, fitted)
        )
        spell = true_spelling(fitted, self.ignore_case)
        # Each prediction is compared as it is read: a million of them would fill the memory.
        codes, lines = read_each(
            batch,
            list(zip(batch.candidates, true_codes.tolist(), strict=True)),
            "candidate",
            lambda pair: _compare(_read_prediction(pair[0], fitted, spell), truths[pair[1]]),
        )
        return np.array(lines, dtype=np.float64).reshape(-1, 3)[codes]

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        named = _true_labels(batch)
        notes = reference_notes(batch, np.isnan(counts[:, 0]))
        notes += list_order_notes(batch, named)
        if len(named) == 2 and named != _BINARY and _has_numbers(batch):
            notes.append(probabilities_guessed(named[1:]))
        return notes + distortion_notes(
            batch,
            counts[:, _RULED_OUT] > 0,
            "a true label has no probability. The loss is infinite, and was counted as "
            f"{-math.log(_LEAST):.1f} nats. Check its spelling",
        )


@dataclass(frozen=True)
class Kl(CrossEntropy):
    name = "kl"

    @property
    def about(self) -> About:
        return About(
            summary="How far a predicted distribution is from the true one.",
            formula="sum t ln(t / p), for the true distribution t and the predicted p." + _FORMS,
            range="0 or more, in nats",
            rewards="Spreading probability as the references do.",
            blind_spots="Against a single true label it is cross_entropy. It is not symmetric: "
            "ruling out a possible label costs far more than allowing an impossible one.",
            citation="Kullback and Leibler (1951). On information and sufficiency. Annals of "
            "Mathematical Statistics.",
            higher_is_better=False,
        )

    def score(self, counts: Floats) -> Floats:
        return counts[:, _DIVERGENCE]


def _has_numbers(batch: Batch) -> bool:
    return any(to_number(text) is not None for text in set(batch.candidates))


def _true_labels(batch: Batch) -> tuple[str, ...]:
    """Where predictions are single probabilities, references from 0 to 1 are such too."""
    named = named_labels(batch)
    are_shares = all(value is not None and 0 <= value <= 1 for value in map(to_number, named))
    return _BINARY if are_shares and _has_numbers(batch) else named


def _read(text: str, named: tuple[str, ...], may_be_single: bool) -> Distribution | None:
    """A distribution, or a single probability: that of the second of two labels."""
    probability = to_number(text) if may_be_single else None
    listed = text if probability is None else f"[{1 - probability},{probability}]"
    return read_distribution(listed, named)


def _read_truth(references: tuple[str, ...], named: tuple[str, ...]) -> Distribution:
    texts = usable(references)
    truth: Distribution = defaultdict(float)
    for text in texts:
        for label, share in (
            _read(text, named, named == _BINARY) or {clean_label(text): 1}
        ).items():
            if share:
                truth[label] += share / len(texts)
    return truth


def _read_prediction(
    text: str, named: tuple[str, ...], spell: Callable[[str], str]
) -> Distribution:
    distribution = _read(text, named, len(named) == 2)
    if distribution is None:
        raise InputError(
            f'{text[:40]!r} is no distribution. Write JSON such as {{"yes": 0.8, "no": 0.2}}, '
            "or score labels with accuracy."
        )
    spelled: Distribution = defaultdict(float)
    for label, share in distribution.items():
        spelled[spell(label)] += share
    return spelled


def _compare(predicted: Distribution, truth: Distribution) -> tuple[float, float, bool]:
    """A line of counts."""
    if not truth:
        return math.nan, math.nan, False
    probabilities = [
        (share, max(predicted.get(label, 0), _LEAST)) for label, share in truth.items()
    ]
    return (
        math.fsum(true * math.log(1 / guess) for true, guess in probabilities),
        max(math.fsum(true * math.log(true / guess) for true, guess in probabilities), 0),
        not all(map(predicted.get, truth)),
    )
