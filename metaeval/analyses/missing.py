"""Scores that are missing: which rows a metric has, and what `--missing worst` puts in the gaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metaeval.analyses.alignment import score_sign
from metaeval.analyses.options import AgreementOptions
from metaeval.arrays import Bools, Ints
from metaeval.errors import InputError, suggest
from metaeval.metrics.scores import Scores
from metaeval.stats.sample import finite_rows
from metaeval.wording import alignment as say


def settle_scores(scores: Sequence[Scores], options: AgreementOptions) -> list[Scores]:
    """The scores as the analyses take them: codes emptied and, if asked, gaps filled."""
    labels = [each.label for each in scores]
    for name in options.higher_is_better:
        if name not in labels:
            raise InputError(f"--higher-is-better {name} names no score. {suggest(name, labels)}")
        if not scores[labels.index(name)].higher_is_better:
            raise InputError(f"Low is good on {name}, so leave it out of --higher-is-better.")

    def settled(each: Scores) -> Scores:
        if each.by_dimension:
            parts = {name: settled(own) for name, own in each.by_dimension.items()}
            each = replace(each, by_dimension=parts)
        each = _without_codes(each, options.missing_codes)
        return _with_worst(each) if options.missing == "worst" else each

    return list(map(settled, scores))


def unscored(scores: Scores, candidates: Ints) -> Bools:
    """Which of these candidates the metric has nothing for. None, if it has nothing for any."""
    missing = ~np.isfinite(scores.values[candidates])
    if missing.all() and scores.counts is not None:  # It scores whole systems only.
        missing = ~finite_rows(scores.counts[candidates])
    return missing & ~missing.all()


def by_gaps(scores: Sequence[Scores], candidates: Ints) -> list[list[Scores]]:
    """Gather the metrics that lack the same candidates."""
    groups: dict[bytes, list[Scores]] = {}
    for each in scores:
        groups.setdefault(unscored(each, candidates).tobytes(), []).append(each)
    return list(groups.values())


def _without_codes(scores: Scores, codes: Sequence[float]) -> Scores:
    grades = scores.grades
    if scores.metric or grades.are_votes or not (coded := np.isin(grades.runs, codes)).any():
        return scores
    note = say.codes_emptied(int(coded.sum()), np.unique(grades.runs[coded]).tolist())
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
    note = say.given_the_worst(int(missing.sum()), float(scores.values[worst]))
    values = np.where(missing, scores.values[worst], scores.values)
    return replace(scores, values=values, counts=counts, notes=(*scores.notes, note))
