"""How the scores spread over the ratings, and how alike the metrics are."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from math import nan
from typing import Annotated, Literal

import numpy as np

from metaeval.analyses.analysis import diagnosis
from metaeval.analyses.diagnosis.groupings import bands, name_bands
from metaeval.analyses.diagnosis.sample import DiagnosisSample, percentiles, shown_sign
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.names import GAPS
from metaeval.analyses.outcome import Found
from metaeval.analyses.tables import (
    SAFE,
    Dimension,
    FirstMetric,
    MetricLabel,
    Row,
    SecondMetric,
    Size,
)
from metaeval.analyses.view import View
from metaeval.arrays import Floats, ratio
from metaeval.render.cells import fixed
from metaeval.render.document import Block, Figure
from metaeval.render.figures import plots

_QUANTILES = (5, 25, 50, 75, 95)
_MOST_BANDS = 10
_MOST_METRICS = 12


class Distribution(Row, table="distributions"):
    """a metric's scores at one rating, or in a band of ratings"""

    dimension: Dimension
    metric: MetricLabel
    band: Annotated[str, "the ratings", SAFE]
    rating: Annotated[float, "their mean"] = nan
    n: Size
    q05: Annotated[float, "percentile 5 of the scores"] = nan
    q25: Annotated[float, "percentile 25 of the scores"] = nan
    q50: Annotated[float, "percentile 50 of the scores"] = nan
    q75: Annotated[float, "percentile 75 of the scores"] = nan
    q95: Annotated[float, "percentile 95 of the scores"] = nan


class Similarity(Row, table="similarities"):
    """two metrics"""

    dimension: Dimension
    metric_a: FirstMetric
    metric_b: SecondMetric
    spearman: Annotated[float, "the correlation of their scores"] = nan
    n: Size


def _measure(evidence: Evidence) -> Iterator[Found]:
    for sample in evidence.samples:
        yield from _distributions(evidence, sample)
    for first, second in product(evidence.samples, repeat=2):
        yield from _similarities_of(first, second)


def _similarities_of(first: DiagnosisSample, second: DiagnosisSample) -> Iterator[Similarity]:
    """Each pair of metrics is taken on the rows that it shares."""
    _, ours, theirs = np.intersect1d(first.candidates, second.candidates, return_indices=True)
    weights = first.weights[ours]

    def unit_vectors(scores: Floats) -> Floats:
        centred = np.array([percentiles(each, weights) - 50 for each in scores]) * np.sqrt(weights)
        varies = (scores != scores[:, :1]).any(axis=1)
        return ratio(centred, (np.linalg.norm(centred, axis=1) * varies)[:, None])

    matrix = unit_vectors(first.scores[:, ours]) @ unit_vectors(second.scores[:, theirs]).T
    for (a, b), spearman in zip(
        product(first.metrics, second.metrics), matrix.ravel(), strict=True
    ):
        yield Similarity(
            dimension=first.dimension,
            metric_a=a,
            metric_b=b,
            spearman=float(spearman.clip(-1, 1)) if len(ours) else nan,
            n=len(ours),
        )


def _distributions(evidence: Evidence, sample: DiagnosisSample) -> Iterator[Distribution]:
    ratings = shown_sign(evidence.dataset, sample) * sample.aligned.ratings + 0.0
    codes, ranges = bands(ratings, _MOST_BANDS)
    raw = np.array([evidence.by_label[m].values[sample.aligned.candidates] for m in sample.metrics])
    for code, band in enumerate(name_bands(ranges)):
        inside = codes == code
        weights = sample.aligned.sampling.take(inside).weights
        method: Literal["linear", "inverted_cdf"] = "linear" if weights is None else "inverted_cdf"
        quantiles = np.percentile(raw[:, inside], _QUANTILES, 1, method=method, weights=weights).T
        for label, values in zip(sample.metrics, quantiles, strict=True):
            yield Distribution(
                dimension=sample.dimension,
                metric=label,
                band=band,
                rating=np.average(ratings[inside], weights=weights),
                n=int(inside.sum()),
                **{f"q{at:02}": value for at, value in zip(_QUANTILES, values, strict=True)},
            )


def _section(view: View) -> list[Block]:
    return [*_by_rating(view), *_similarities(view)]


def _by_rating(view: View) -> list[Block]:
    rows = view.table(Distribution)
    if not (metrics := view.metrics_in(rows)):
        return []
    rating = "share of votes won" if view.has_votes else "rating"
    titles = {m: view.of_scores(m, m) for m in view.shown(metrics, _MOST_METRICS)}
    return [
        Figure(
            view.name("scores-by-rating"),
            f"A useful metric's scores follow the {rating}. The line is the median score, the "
            "dark band holds half of the scores, and the pale one 90%. Where bands overlap, a "
            f"single score cannot tell the outputs apart.{_only_the_best(metrics)}",
            f"One plot for each metric, of the spread of its scores at each {rating}.",
            partial(plots.scores_by_rating, rows, titles, view.of_ratings(rating)),
            in_report=False,
        )
    ]


def _similarities(view: View) -> list[Block]:
    rows = view.table(Similarity)
    metrics = view.metrics_in(rows.dropna(subset="spearman"), "metric_a")
    if len(metrics) < 2:
        return []
    grid = rows.pivot(index="metric_a", columns="metric_b", values="spearman")
    shown = view.shown(metrics, _MOST_METRICS)
    grid = grid.reindex(index=shown, columns=shown)
    return [
        Figure(
            view.name("similarities"),
            "How alike the metrics are, as the Spearman correlation of their orders from worst "
            f"output to best. Near 1, reporting both adds little.{_only_the_best(metrics)}",
            "Heat map of the correlation of each metric with each other metric.",
            partial(plots.heat_map, grid, grid.map(partial(fixed, digits=2)), -1, 1),
            in_report=False,
        )
    ]


def _only_the_best(metrics: list[str]) -> str:
    text = f" These are the {_MOST_METRICS} best of {len(metrics)} metrics, and any recommended."
    return text if len(metrics) > _MOST_METRICS else ""


DISTRIBUTIONS = diagnosis([Distribution, Similarity], _measure, sections={GAPS: _section})
