"""Scores that are missing: which rows a metric has, and what `--missing worst` puts in the gaps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from metaeval.analyses.alignment import Aligned, align_dimension, score_sign
from metaeval.analyses.options import AgreementOptions
from metaeval.arrays import Bools, Ints
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, mark, notice
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, some
from metaeval.stats.sample import finite_rows


def impute_scores(scores: Sequence[Scores], options: AgreementOptions) -> list[Scores]:
    def imputed(each: Scores) -> Scores:
        if each.by_dimension:
            parts = {name: imputed(own) for name, own in each.by_dimension.items()}
            each = replace(each, by_dimension=parts)
        return _with_worst(each)

    return list(map(imputed, scores) if options.missing == "worst" else scores)


def unscored(scores: Scores, candidates: Ints) -> Bools:
    """Which of these candidates the metric has nothing for. None, if it has nothing for any."""
    missing = ~np.isfinite(scores.values[candidates])
    if missing.all() and scores.counts is not None:  # It scores whole systems only.
        missing = ~finite_rows(scores.counts[candidates])
    return missing & ~missing.all()


def by_missing_rows(scores: Sequence[Scores], candidates: Ints) -> list[list[Scores]]:
    """Gather the metrics that lack the same candidates, in their scores and in their counts."""
    groups: dict[tuple[bytes, bytes], list[Scores]] = {}
    for each in scores:
        missing = uncounted = unscored(each, candidates)
        if each.counts is not None and missing.any():
            uncounted = ~finite_rows(each.counts[candidates])
        groups.setdefault((missing.tobytes(), uncounted.tobytes()), []).append(each)
    return list(groups.values())


@dataclass(frozen=True, eq=False)
class Part:
    """Metrics that are measured on the same rows, and those rows."""

    scores: Sequence[Scores]
    aligned: Aligned

    @classmethod
    def of(
        cls, dataset: Dataset, scores: Sequence[Scores], dimension: str, options: AgreementOptions
    ) -> Self:
        return cls(scores, align_dimension(dataset, scores, dimension, options))


def divide(
    dataset: Dataset, scores: Sequence[Scores], dimension: str, options: AgreementOptions
) -> tuple[Aligned, list[Part]]:
    """Every rated row, and the parts of them on which the metrics are measured."""
    if all(np.isfinite(each.values).all() for each in scores):
        whole = Part.of(dataset, scores, dimension, options)
        return whole.aligned, [whole]
    rated = align_dimension(dataset, [], dimension, options)
    groups = by_missing_rows(scores, rated.candidates) if options.missing == "own" else [scores]
    return rated, [Part.of(dataset, group, dimension, options) for group in groups]


def notes_on_missing(
    scores: Sequence[Scores], rated: Aligned, parts: Sequence[Part], options: AgreementOptions
) -> Iterator[Finding]:
    name, candidates = mark(rated.dimension, "dimension"), np.unique(rated.candidates)
    lacking = {each.label: ~np.isfinite(each.values[candidates]) for each in scores}
    if unusable := [label for label, missing in lacking.items() if missing.all()]:
        yield notice(
            "nothing_scored",
            f"In {name}, no rated output has a score of its own from {some(unusable)}.",
        )
    lacking = {label: own for label, own in lacking.items() if own.any() and not own.all()}
    if not lacking:
        return
    lost = int(np.any([*lacking.values()], axis=0).sum())
    causes = some(f"{label}: {missing.sum():,}" for label, missing in lacking.items())
    effect = "Each metric is measured on its own rows, and each pair on the rows that it shares."
    if options.missing == "common":
        subject = "They"
        if rated.votes and (kept := parts[0].aligned.votes):
            subject = f"They, and {counted(len(rated.votes.a) - len(kept.a), 'vote')} on them,"
        effect = f"{subject} are left out for every metric."
    yield notice(
        "scores_missing",
        f"In {name}, a score is missing for {lost:,} of {counted(len(candidates), 'rated output')} "
        f"({causes}). {effect} People's own figures use all rated outputs.",
    )


def _with_worst(scores: Scores) -> Scores:
    """A row without a score becomes a copy of the worst row that has one."""
    missing = ~np.isfinite(scores.values)
    if missing.all() or not missing.any():
        return scores
    worst, counts = np.nanargmin(scores.values * score_sign(scores)), scores.counts
    if counts is not None:
        counts = np.where(finite_rows(counts)[:, None], counts, counts[worst])
    count = int(missing.sum())
    note = notice(
        "given_the_worst",
        f"{counted(count, 'output')} without a score got its worst score, "
        f"{scores.values[worst]:g}.",
    )
    values = np.where(missing, scores.values[worst], scores.values)
    return replace(scores, values=values, counts=counts, imputed=count, notes=(*scores.notes, note))
