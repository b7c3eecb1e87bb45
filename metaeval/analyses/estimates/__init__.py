"""Each system's human score, from ratings of a random few outputs and scores of them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from metaeval.analyses.analysis import Page
from metaeval.analyses.estimates import differences, means, page
from metaeval.analyses.estimates.differences import SystemDifference
from metaeval.analyses.estimates.means import SystemMean
from metaeval.analyses.estimates.samples import Ratings
from metaeval.analyses.options import EstimateOptions
from metaeval.analyses.outcome import Found, Outcome, VerdictLine
from metaeval.analyses.strata import Doubt, stratify
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.findings import Finding, blocking, mark_each, notice
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.prose import listed


def stratify_or_refuse(
    dataset: Dataset, scores: Sequence[Scores], options: EstimateOptions
) -> tuple[Dataset, Mapping[str, Doubt]]:
    """As `stratify`, but the run stops if the doubts leave no dimension to estimate."""
    dataset, doubts = stratify(dataset, scores, options)
    dimensions = dataset.ratings["dimension"].unique()
    if all(name in doubts and doubts[name].within_systems for name in dimensions):
        raise InputError(str(doubts[dimensions[0]].finding))
    return dataset, doubts


def estimate_systems(
    dataset: Dataset,
    scores: Sequence[Scores],
    doubts: Mapping[str, Doubt],
    options: EstimateOptions,
) -> Outcome:
    """The verdict speaks of the first metric: to pick the best would flatter its interval."""
    found: list[Found] = []
    for dimension in dataset.ratings["dimension"].unique():
        ratings = Ratings(dataset, dimension, doubt := doubts.get(dimension))
        each = [_with_metric(ratings, own, options) for own in on_dimension(scores, dimension)]
        found += [row for own in each for row in (*own.rows, *own.pairs)]
        if doubt and doubt.within_systems:
            found.append(doubt.finding.in_verdict("warning", dimension))
        else:
            found += _verdict(ratings, each, options)
    if skipped := [*dataset.preferences["dimension"].unique(), *dataset.nominal_dimensions]:
        names = listed(mark_each(skipped, "dimension"))
        text = f"Votes and unordered labels have no mean to estimate: {names} left out."
        found.append(notice("has_no_mean", text))
    return Outcome.of([*ESTIMATES.tables, VerdictLine], found)


class _Estimated(NamedTuple):
    """behind: the systems that are clearly behind the best."""

    rows: list[SystemMean]
    pairs: list[SystemDifference]
    behind: set[str]


def _with_metric(ratings: Ratings, scores: Scores, options: EstimateOptions) -> _Estimated:
    samples, left_out = list(ratings.samples(scores)), list(means.not_estimated(ratings, scores))
    rows = [means.estimated(sample, options) for sample in samples]
    if len(samples) < 2:
        return _Estimated(rows + left_out, [], set())
    first = int(np.argmax([ratings.sign * row.estimate for row in rows]))
    pairs = differences.of_pairs(samples, samples[first], options.confidence)
    behind = differences.clearly_behind(rows[first].system, pairs, ratings.sign, options.confidence)
    if rows[first].has_interval and not ratings.is_confounded:
        contenders = len(samples) - len(behind)
        rows[first] = replace(
            means.estimated(samples[first], options, contenders),
            best=True,
            contenders=contenders,
            clear_lead=contenders == 1 and not left_out,
        )
    return _Estimated(rows + left_out, pairs, behind)


def _verdict(
    ratings: Ratings, by_metric: Sequence[_Estimated], options: EstimateOptions
) -> Iterator[Finding]:
    dimension = ratings.dimension
    yield from (each.in_verdict("warning", dimension) for each in ratings.warnings())
    with_interval = [row for each in by_metric for row in each.rows if row.has_interval]
    if not with_interval:
        if ratings.samplings:
            text = "No interval can be given: every rating is the same."
            nothing = blocking("nothing_estimated", text).in_brief("every rating is the same")
            yield nothing.in_verdict("warning", dimension)
        return
    metric = with_interval[0].metric
    ranked = [row for row in with_interval if row.metric == metric]
    ranked.sort(key=lambda row: -ratings.sign * row.estimate)
    if not ratings.is_confounded:
        behind = next(each.behind for each in by_metric if each.rows[0].metric == metric)
        leader = differences.leading_system(ranked, behind, len(ratings.outputs))
        yield leader.in_verdict("estimate" if ranked[1:] else "mean", dimension, metric)
    yield means.ratings_saved(ranked, with_interval).in_verdict("saving", dimension, metric)
    for caveat in (*means.caveats(ranked), *ratings.caveats()):
        yield caveat.in_verdict("caveat", dimension)
    yield means.ratings_needed(ranked, options.width, ratings).in_verdict("next", dimension, metric)


ESTIMATES = Page([SystemMean, SystemDifference], page.first_screen, page.sections)
