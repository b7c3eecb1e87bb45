"""What scoring hands to analysis."""

from dataclasses import dataclass
from typing import Any

from metaeval.arrays import Floats
from metaeval.metrics.base import Metric


@dataclass(frozen=True, eq=False)
class Scores:
    """One metric's raw scores, or one column that was already scored.

    label: the spec as it was typed, or the column's name.
    values: shape (candidates,), NaN where undefined.
    metric: None for a column that was already scored.
    counts: shape (candidates, k), kept only where `metric.has_corpus_score`.
    fitted: what `metric.fit` returned, for explanations.
    """

    label: str
    values: Floats
    higher_is_better: bool = True
    metric: Metric | None = None
    counts: Floats | None = None
    fitted: Any = None
    notes: tuple[str, ...] = ()
