"""Scores that are missing: which rows a metric has, and what `--missing worst` puts in the gaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metaeval.analyses.alignment import Aligned, align_dimension, score_sign
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.ratings import pool_ratings
from metaeval.arrays import Bools, Ints
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, suggest
from metaeval.findings import notice
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, some
from metaeval.stats.sample import finite_rows


def impute_scores(scores: Sequence[Scores], options: AgreementOptions) -> list[Scores]:
    """The scores as the analyses take them: codes emptied and, if asked, gaps filled."""
    labels = [each.label for each in scores]
    for name in options.higher_is_better:
        if name not in labels:
            raise InputError(f"--higher-is-better {name} names no score. {suggest(name, labels)}")
        if not scores[labels.index(name)].higher_is_better:
            raise InputError(f"Low is good on {name}, so leave it out of --higher-is-better.")

    def imputed(each: Scores) -> Scores:
        if each.by_dimension:
            parts = {name: imputed(own) for name, own in each.by_dimension.items()}
            each = replace(each, by_dimension=parts)
        each = _without_codes(each, options.missing_codes)
        return _with_worst(each) if options.missing == "worst" else each

    return list(map(imputed, scores))


def unscored(scores: Scores, candidates: Ints) -> Bools:
    """Which of these candidates the metric has nothing for. None, if it has nothing for any."""
    missing = ~np.isfinite(scores.values[candidates])
    if missing.all() and scores.counts is not None:  # It scores whole systems only.
        missing = ~finite_rows(scores.counts[candidates])
    return missing & ~missing.all()


def lacks_rated_rows(dataset: Dataset, scores: Sequence[Scores], dimension: str) -> bool:
    """Whether some metric has scores for only a part of the rated candidates."""
    if all(np.isfinite(each.values).all() for each in scores):
        return False
    rated = pool_ratings(dataset, dimension, "mean").candidates
    return any(unscored(each, rated).any() for each in scores)


def all_rated(dataset: Dataset, dimension: str, options: AgreementOptions) -> Aligned:
    return align_dimension(dataset, [complete_scores(dataset)], dimension, options)


def complete_scores(dataset: Dataset) -> Scores:
    """For people's own figures, which any scores will do for as long as none is missing."""
    return Scores("", np.arange(len(dataset), dtype=float))


def by_missing_rows(scores: Sequence[Scores], candidates: Ints) -> list[list[Scores]]:
    """Gather the metrics that lack the same candidates."""
    groups: dict[bytes, list[Scores]] = {}
    for each in scores:
        groups.setdefault(unscored(each, candidates).tobytes(), []).append(each)
    return list(groups.values())


def _without_codes(scores: Scores, codes: Sequence[float]) -> Scores:
    grades = scores.grades
    if scores.metric or grades.are_votes or not (coded := np.isin(grades.runs, codes)).any():
        return scores
    values = some(f"{code:g}" for code in np.unique(grades.runs[coded]))
    text = f"{counted(int(coded.sum()), 'score')} of {values} counted as missing."
    note = notice("codes_emptied", text)
    grades = replace(grades, runs=np.where(coded, np.nan, grades.runs))
    return replace(scores, values=grades.values, replies=grades, notes=(*scores.notes, note))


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
