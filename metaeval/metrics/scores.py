"""What scoring hands to analysis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding, notice
from metaeval.metrics.base import Metric
from metaeval.metrics.batch import Batch
from metaeval.text.grades import Grades


@dataclass(frozen=True, eq=False)
class Scores:
    """One metric's raw scores, or one column that was already scored.

    label: the spec as it was typed, or the column's name.
    values: shape (candidates,), NaN where undefined.
    metric: None for a column that was already scored.
    counts: shape (candidates, k), kept only where `metric.has_corpus_score`.
    fitted: what `metric.fit` returned, for explanations.
    replies: for a column, the runs and orders that `values` sums up.
    reply_texts: what a plug-in answered, one text for each candidate.
    column: the one that was read, which need not be the label.
    imputed: how many missing scores were given the worst one.
    is_judge: whether it answers on the raters' scale.
    by_dimension: where it is not the same for every dimension, its scores for each that it has.
        `values` is then NaN unless they are all equal. Analyses read it through `on_dimension`.
    cache_note: how many were reused, or why none could be kept. `notes` are about the rows.
    for_systems: for a fit, what stands in for `values` when systems are ranked.
    chosen_from: for a fit, the fewest metrics that adjusted intervals are to allow for.
    """

    label: str
    values: Floats
    higher_is_better: bool = True
    metric: Metric | None = None
    counts: Floats | None = None
    fitted: Any = None
    notes: tuple[Finding, ...] = ()
    replies: Grades | None = None
    is_judge: bool = False
    column: str = ""
    imputed: int = 0
    by_dimension: "Mapping[str, Scores] | None" = None
    cache_note: Finding | None = None
    reply_texts: Sequence[str] | None = None
    for_systems: Floats | None = None
    chosen_from: int = 1

    @property
    def grades(self) -> Grades:
        return self.replies or Grades.of(self.values)

    @property
    def differs_by_dimension(self) -> bool:
        """Two plug-ins stay two columns, even where they happen to give the same grades."""
        if not self.by_dimension:
            return False
        is_several = any(own.metric is not self.metric for own in self.by_dimension.values())
        return is_several or bool(np.isnan(self.values).all())

    def take(self, order: Ints) -> "Scores":
        """The scores of these candidates."""
        parts = self.by_dimension and {d: own.take(order) for d, own in self.by_dimension.items()}
        counts = None if self.counts is None else self.counts[order]
        replies = self.replies and self.replies.take(order)
        texts = None if self.reply_texts is None else [self.reply_texts[i] for i in order]
        return replace(
            self,
            values=self.values[order],
            counts=counts,
            replies=replies,
            reply_texts=texts,
            by_dimension=parts,
            for_systems=None if self.for_systems is None else self.for_systems[order],
        )


def on_dimension(scores: Sequence[Scores], dimension: str) -> list[Scores]:
    """The scores that are measured against this dimension."""
    found = (s if s.by_dimension is None else s.by_dimension.get(dimension) for s in scores)
    return [each for each in found if each]


def as_columns(scores: Sequence[Scores]) -> Iterator[Scores]:
    """Scores that differ by dimension become several, under labels such as `gpt4_fluency`."""
    for each in scores:
        parts = each.by_dimension or {}
        if not each.differs_by_dimension:
            yield each
        else:
            yield from (replace(own, label=f"{each.label}_{name}") for name, own in parts.items())


def scores_from_counts(
    label: str, metric: Metric, batch: Batch, counts: Floats, fitted: Any
) -> Scores:
    return Scores(
        label=label,
        values=np.array(metric.score(counts), dtype=float),  # A view would keep all the counts.
        higher_is_better=metric.about.higher_is_better,
        metric=metric,
        counts=counts if metric.has_corpus_score else None,
        fitted=fitted,
        # A metric of the user's own may give plain strings.
        notes=tuple(
            n if isinstance(n, Finding) else notice("remark", n)
            for n in metric.notes(metric.as_read(batch), counts)
        ),
    )
