"""Metrics made of other metrics and of columns that are already scored.

weighted:  sum_i w_i x_i, where a lower-is-better part x_i is negated.
dynascore: sum_i w_i x_i / r_i, with weights that sum to 1. The exchange rate r_i is the mean of
    |change in x_i / change in x_1| between systems that are neighbours on x_1, the performance
    (Ma et al. 2021, Dynaboard). As in Dynabench, neighbours closer than 0.0001 of the best
    performance are passed over. Its offsets, which move every system alike, are left out.

A system's score is the same sum over its parts' system scores, so corpus BLEU stays corpus BLEU.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from metaeval.arrays import Floats, Ints, ratio
from metaeval.errors import InputError
from metaeval.findings import Finding, method, notice
from metaeval.metrics.base import About, Metric, Need
from metaeval.metrics.batch import Batch
from metaeval.metrics.scores import Scores
from metaeval.metrics.specs.syntax import quote, spell
from metaeval.prose import counted

_CLOSEST_NEIGHBOURS = 1e-4


@dataclass(frozen=True)
class ScoredColumn:
    """A column that is already scored, as a composite's part."""

    label: str

    @property
    def signature(self) -> str:
        return quote(self.label)


Part = Metric | ScoredColumn


@dataclass(frozen=True)
class _Term:
    """A part's factor, and its share of the composite's counts."""

    factor: float
    corpus_metric: Metric | None
    width: int

    def system_scores(self, sums: Floats) -> Floats:
        """Map summed counts (systems, width) to the part's own scores (systems,)."""
        if self.corpus_metric is not None:
            return self.corpus_metric.corpus_score(sums)
        return ratio(sums[:, 0], sums[:, 1])


@dataclass(frozen=True)
class Composite(Metric):
    metrics: tuple[Part, ...]
    weights: tuple[float, ...] = ()
    _terms: tuple[_Term, ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        if not self.metrics:
            raise InputError(f"{self.name} needs parts, as in metrics=[bleu,chrf].")
        object.__setattr__(self, "weights", self.weights or self._default_weights())
        if len(self.weights) != len(self.metrics):
            raise InputError(
                f"{counted(len(self.weights), 'weight')} cannot weigh "
                f"{counted(len(self.metrics), 'metric')}. Give one for each."
            )
        if not any(self.weights):
            raise InputError("Every weight is 0. Raise one.")

    def _default_weights(self) -> tuple[float, ...]:
        return (1 / len(self.metrics),) * len(self.metrics)

    @property
    def _needs(self) -> tuple[Need, ...]:
        metrics = [part for part in self.metrics if isinstance(part, Metric)]
        return tuple(dict.fromkeys(need for part in metrics for need in part.about.needs))

    @property
    def label(self) -> str:
        parts = [
            part.label if isinstance(part, Metric) else part.signature for part in self.metrics
        ]
        weights = (
            "" if self.weights == self._default_weights() else f",weights={spell(self.weights)}"
        )
        return f"{self.name}(metrics=[{','.join(parts)}]{weights})"

    def pinned(self) -> Self:
        parts = [part.pinned() if isinstance(part, Metric) else part for part in self.metrics]
        return replace(self, metrics=tuple(parts))

    def _factors(
        self, parts: Sequence[Scores], systems: Ints | None
    ) -> tuple[Floats, list[Finding]]:
        """What each part is multiplied by before any sign flip, with the notes that explain it."""
        return np.array(self.weights), []

    def combine(self, label: str, parts: Sequence[Scores], systems: Ints | None) -> Scores:
        """The composite's scores from those of its parts. `systems` is a code per candidate."""
        factors, notes = self._factors(parts, systems)
        factors = factors * [1 if part.higher_is_better else -1 for part in parts]
        used = [(float(f), part) for f, part in zip(factors, parts, strict=True) if f]
        values = np.sum([factor * part.values for factor, part in used], axis=0)
        notes += [
            notice("in_part", f"In {part.label}: {note.marked}")
            for _, part in used
            for note in part.notes
        ]
        if all(part.counts is None for _, part in used):
            return Scores(label, values, metric=self, notes=tuple(notes))
        terms, counts = zip(*(_as_term(factor, part) for factor, part in used), strict=True)
        metric = replace(self, _terms=terms)
        return Scores(label, values, metric=metric, counts=np.hstack(counts), notes=tuple(notes))

    @property
    def has_corpus_score(self) -> bool:
        return bool(self._terms)

    def corpus_score(self, counts: Floats) -> Floats:
        by_term = np.split(counts, np.cumsum([term.width for term in self._terms])[:-1], axis=1)
        total = np.zeros(len(counts))
        for term, sums in zip(self._terms, by_term, strict=True):
            total += term.factor * term.system_scores(np.ascontiguousarray(sums))
        return total

    def count(self, batch: Batch, fitted: Any) -> Floats:
        raise TypeError("A composite has no counts of its own. Score its parts, and `combine`.")

    def require_texts_alone(self) -> None:
        """Refuse a composite that cannot score new texts."""
        for part in self.metrics:
            if isinstance(part, ScoredColumn):
                raise InputError("A composite that reads a column cannot score new texts. Drop it.")
            if isinstance(part, Composite):
                part.require_texts_alone()


def _as_term(factor: float, part: Scores) -> tuple[_Term, Floats]:
    if part.counts is not None:
        return _Term(factor, part.metric, part.counts.shape[1]), part.counts
    defined = ~np.isnan(part.values)
    return _Term(factor, None, 2), np.column_stack([np.where(defined, part.values, 0), defined])


@dataclass(frozen=True)
class Weighted(Composite):
    name = "weighted"

    @property
    def about(self) -> About:
        return About(
            summary="A weighted sum of metrics and scored columns.",
            formula="Sum of weight x part, with lower-is-better parts negated. By default, a mean.",
            range="set by its parts and their weights",
            rewards="What its parts reward.",
            blind_spots="Parts keep their own scales, so the one that varies most dominates.",
            citation="",
            needs=self._needs,
        )


@dataclass(frozen=True)
class Dynascore(Composite):
    name = "dynascore"

    def __post_init__(self) -> None:
        if len(self.metrics) < 2:
            raise InputError("dynascore needs the performance and one more part. Add one.")
        super().__post_init__()
        if any(weight < 0 for weight in self.weights):
            raise InputError("A weight is negative. Mark a lower-is-better column as such instead.")

    def _default_weights(self) -> tuple[float, ...]:
        others = len(self.metrics) - 1
        return (0.5,) + (0.5 / others,) * others

    def require_texts_alone(self) -> None:
        raise InputError(
            "dynascore takes its rates from systems and cannot score new texts. Drop it."
        )

    @property
    def about(self) -> About:
        return About(
            summary="A weighted mean of parts, each converted into units of the first.",
            formula="Sum of weight x part / rate. A part's rate is its mean change per unit of the "
            "first part, between neighbouring systems. By default the first has half the weight.",
            range="in units of the first part",
            rewards="A trade between quality and costs such as time and memory.",
            blind_spots="Rates depend on the systems present: adding one can reorder the others.",
            citation="Ma et al. (2021). Dynaboard: an evaluation-as-a-service platform for "
            "holistic next-generation benchmarking. NeurIPS.",
            needs=self._needs,
        )

    def _factors(
        self, parts: Sequence[Scores], systems: Ints | None
    ) -> tuple[Floats, list[Finding]]:
        if systems is None:
            raise InputError("dynascore needs the outputs of systems. Name them with --system.")
        rates = _exchange_rates(np.array([_system_scores(part, systems) for part in parts]))
        weights = np.array(self.weights)
        for part, weight, rate in zip(parts, weights, rates, strict=True):
            if weight and not rate:
                raise InputError(
                    f"dynascore has no exchange rate for {part.label}, which is the same for "
                    "neighbouring systems. Leave it out."
                )
        each = [f"{rate:.4g} of {part.label}" for part, rate in zip(parts, rates, strict=True)]
        note = method(
            "exchange_rates",
            f"One unit of {parts[0].label} is worth {', '.join(each[1:])}. These rates hold for "
            "this set of systems, and intervals take them as fixed.",
        )
        return weights / weights.sum() / np.where(rates > 0, rates, 1), [note]


def _system_scores(part: Scores, systems: Ints) -> Floats:
    term, counts = _as_term(1, part)
    return term.system_scores(np.column_stack([np.bincount(systems, c) for c in counts.T]))


def _exchange_rates(table: Floats) -> Floats:
    """Map system scores (parts, systems), performance first, to rates (parts,)."""
    table = table[:, np.isfinite(table).all(axis=0)]
    # Ties in performance fall to the next part, so that the order of the input plays no role.
    changes = np.abs(np.diff(table[:, np.lexsort(table[::-1])], axis=1))
    apart = changes[0] > _CLOSEST_NEIGHBOURS * np.abs(table[0]).max(initial=0)
    if not apart.any():
        raise InputError(
            "dynascore needs two systems that have every part and differ in the first. "
            "Use weighted instead."
        )
    rates: Floats = (changes[:, apart] / changes[0, apart]).mean(axis=1)
    # Means of one constant differ in their last bits, which is no rate.
    return np.where(changes[:, apart].max(axis=1) > 1e-9 * np.abs(table).max(axis=1), rates, 0)
