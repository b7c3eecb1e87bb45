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
    kept_blank_notes,
    no_reference_notes,
    nonblank_pairs,
    texts_of,
)


@dataclass(frozen=True)
class BestReference(Metric):
    @abstractmethod
    def _compare(self, batch: Batch, pairs: Pairs) -> Floats:
        """Each pair's score, shape (pairs,)."""

    @abstractmethod
    def _explain_pair(self, pairs: Pairs, pair: int, score: float) -> Explanation: ...

    def _pairs(self, batch: Batch) -> Pairs:
        return all_pairs(batch) if getattr(self, "variant", None) else nonblank_pairs(batch)

    def count(self, batch: Batch, fitted: Any) -> Floats:
        pairs = self._pairs(batch)
        scores = self._compare(batch, pairs)
        return pairs.spread(scores[pairs.best(scores), None])

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = no_reference_notes(batch, np.isnan(counts[:, 0]))
        return notes + kept_blank_notes(batch, getattr(self, "variant", None))

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        pairs = self._pairs(batch)
        scores = self._compare(batch, pairs)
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
