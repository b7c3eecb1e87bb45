"""A metric as a classifier that accepts every score at or above a threshold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.stats.sample import TOLERANCE


@dataclass(frozen=True, eq=False)
class Curve:
    """What each distinct score would accept as the threshold, from the highest down."""

    thresholds: Floats
    true_positives: Floats
    false_positives: Floats

    @classmethod
    def of(cls, scores: Floats, accepted: Bools, weights: Floats) -> "Curve":
        distinct, codes = np.unique(scores, return_inverse=True)
        right, wrong = (
            np.bincount(codes, weights * side)[::-1].cumsum() for side in (accepted, ~accepted)
        )
        return cls(distinct[::-1], right, wrong)

    @property
    def recall(self) -> Floats:
        rates: Floats = self.true_positives / self.true_positives[-1]
        return rates

    @property
    def false_positive_rate(self) -> Floats:
        rates: Floats = self.false_positives / self.false_positives[-1]
        return rates

    @property
    def precision(self) -> Floats:
        return self.true_positives / (self.true_positives + self.false_positives)

    def best_threshold(self, beta: float) -> float:
        """The highest threshold among those with the best F-beta."""
        missed = self.true_positives[-1] - self.true_positives
        f = f_beta(self.true_positives, self.false_positives, missed, beta)
        return float(self.thresholds[np.argmax(f >= f.max() - TOLERANCE)])

    def spread(self, most: int) -> Ints:
        """The positions of at most `most` points, evenly along the ROC curve, with both ends."""
        travelled = self.recall + self.false_positive_rate
        if len(travelled) <= most:
            return np.arange(len(travelled))
        return np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], most)))


class Confusion(NamedTuple):
    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float

    @classmethod
    def of(cls, passed: Bools, accepted: Bools, weights: Floats | None = None) -> "Confusion":
        return cls(*np.bincount(2 * ~passed + ~accepted, weights, minlength=4).tolist())


def f_beta(right: Floats, wrong: Floats, missed: Floats, beta: float) -> Floats:
    """F-beta from true positives, false positives and false negatives."""
    recall_weight = float(np.sin(np.arctan(beta))) ** 2  # beta² / (1 + beta²), without overflow.
    divisor = right + recall_weight * missed + (1 - recall_weight) * wrong
    return right / np.where(divisor > 0, divisor, 1)


def held_out_decisions(
    scores: Floats, accepted: Bools, weights: Floats, folds: Ints, beta: float
) -> Bools:
    """Judge each of two or more folds by the threshold that is best on the others."""
    passed = np.empty(len(scores), dtype=bool)
    for fold in np.unique(folds):
        judged = folds == fold
        curve = Curve.of(scores[~judged], accepted[~judged], weights[~judged])
        passed[judged] = scores[judged] >= curve.best_threshold(beta)
    return passed
