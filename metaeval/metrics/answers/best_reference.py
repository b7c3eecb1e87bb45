"""What answer metrics share: each reference gives a score, and the best one counts."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from metaeval.arrays import Floats
from metaeval.findings import Finding
from metaeval.metrics.base import NO_REFERENCE, Explanation, Metric
from metaeval.metrics.batch import (
    Batch,
    Pairs,
    all_pairs,
    distortion_notes,
    kept_blank_notes,
    no_reference_notes,
    nonblank_pairs,
    texts_of,
)


@dataclass(frozen=True)
class BestReference(Metric):
    """The counts are the score, and whether a stricter reading would have lowered it."""

    @abstractmethod
    def _compare(self, batch: Batch, pairs: Pairs) -> tuple[Floats, Floats]:
        """Each pair's score, and its score on a stricter reading, both of shape (pairs,)."""

    @abstractmethod
    def _explain_pair(self, pairs: Pairs, pair: int, score: float) -> Explanation: ...

    @property
    def _leniency(self) -> str:
        """The cause that the warning gives, for rows that the stricter reading would lower."""
        return (
            "different numbers match, since 2.5 is read as 25, -4 as 4 and 1/2 as 12 once the "
            "punctuation is gone. relaxed_accuracy(tolerance=0) compares numbers by value"
        )

    def _pairs(self, batch: Batch) -> Pairs:
        return all_pairs(batch) if getattr(self, "variant", None) else nonblank_pairs(batch)

    def count(self, batch: Batch, fitted: Any) -> Floats:
        pairs = self._pairs(batch)
        score, strict = (values[pairs.best(values)] for values in self._compare(batch, pairs))
        return pairs.spread(np.column_stack([score, strict < score]))

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        return (
            no_reference_notes(batch, np.isnan(counts[:, 0]))
            + kept_blank_notes(batch, getattr(self, "variant", None))
            + distortion_notes(batch, counts[:, 1] > 0, self._leniency)
        )

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        pairs = self._pairs(batch)
        scores = self._compare(batch, pairs)[0]
        explanations = [NO_REFERENCE] * len(batch)
        for pair in pairs.best(scores):
            explanations[pairs.rows[pair]] = self._explain_pair(pairs, pair, scores[pair])
        return explanations


def sides(pairs: Pairs, values: list[Any]) -> tuple[list[Any], list[Any]]:
    """Of `values`, one for each text, those of each pair's candidate and of its reference."""
    return (
        [values[text] for text in pairs.candidates[pairs.rows].tolist()],
        [values[text] for text in pairs.references.tolist()],
    )


def explain_whole_match(text: str, pairs: Pairs, pair: int, matches: bool) -> Explanation:
    """An explanation that highlights the whole of both texts if they match, and else nothing."""
    position = int(pairs.positions[pair])
    if not matches:
        return Explanation(text, reference=position)
    candidate, reference = texts_of(pairs, pair)
    return Explanation(text, ((0, len(candidate)),), position, ((0, len(reference)),))
