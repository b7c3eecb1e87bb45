"""The difference in mean rating for each pair of systems, and which system leads."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import nan
from typing import Annotated

import numpy as np
from scipy import special

from metaeval.analyses.estimates.means import SystemMean, first_metric, rating_writer
from metaeval.analyses.estimates.samples import SystemSample, listed_systems
from metaeval.analyses.tables import AdjustedP, Dimension, High, Low, MetricLabel, Names, P, Row
from metaeval.analyses.view import View
from metaeval.arrays import Floats
from metaeval.findings import Finding, method
from metaeval.render.cells import Source, interval, number, p_text, table_of
from metaeval.render.document import Block
from metaeval.stats.regression import estimate_mean
from metaeval.stats.significance import adjust_p


class SystemDifference(Row, table="estimate_gaps"):
    """a pair of systems, compared with one metric's help"""

    dimension: Dimension
    metric: MetricLabel
    system_a: Annotated[str, "the first system", Names("system")]
    system_b: Annotated[str, "the second system", Names("system")]
    difference: Annotated[float, "the first one's mean rating less the second's"]
    low: Low
    high: High
    p: P
    p_adjusted: AdjustedP = nan
    paired: Annotated[bool, "estimated from the differences by item"]


def of_all_pairs(samples: Sequence[SystemSample], confidence: float) -> list[SystemDifference]:
    rows = [compare_systems(a, b, confidence) for a, b in combinations(samples, 2)]
    adjusted = adjust_p(np.array([row.p for row in rows], dtype=float), "holm")
    return [replace(row, p_adjusted=p) for row, p in zip(rows, adjusted, strict=True)]


def compare_systems(a: SystemSample, b: SystemSample, confidence: float) -> SystemDifference:
    width = int(max(a.items.max(), b.items.max())) + 1
    (ratings_a, scores_a), (ratings_b, scores_b) = _by_item(a, width), _by_item(b, width)
    is_paired = len(a.items) == len(b.items) == np.isfinite(scores_a + scores_b).sum() and (
        np.array_equal(np.isnan(ratings_a), np.isnan(ratings_b))
    )
    span = a.bounds[1] - a.bounds[0]
    if is_paired:
        items = np.flatnonzero(~np.isnan(scores_a))
        ratings, scores = (ratings_a - ratings_b)[items], (scores_a - scores_b)[items]
        found = estimate_mean(ratings, scores, items, (-span, span), max(a.scarcity, b.scarcity))
        difference, variance, degrees = found.estimate, found.variance, found.degrees
    else:  # The two estimates err together as far as the same items were rated and scored.
        influences = [np.bincount(each.items, each.mean.influence, width) for each in (a, b)]
        norms = float(np.linalg.norm(influences[0]) * np.linalg.norm(influences[1]))
        correlation = float(influences[0] @ influences[1]) / norms if norms else 0.0
        own, other = a.mean.variance, b.mean.variance
        difference, degrees = a.mean.estimate - b.mean.estimate, min(a.mean.degrees, b.mean.degrees)
        variance = own + other - 2 * correlation * (own * other) ** 0.5
    se = variance**0.5 if variance > 0 else nan
    margin = special.stdtrit(degrees, (1 + confidence) / 2) * se
    ends = [difference - margin, difference + margin]
    low, high = np.clip(ends, min(-span, difference), max(span, difference))
    return SystemDifference(
        dimension=a.dimension,
        metric=a.metric,
        system_a=a.system,
        system_b=b.system,
        difference=difference,
        low=low,
        high=high,
        p=2 * special.stdtr(degrees, -abs(difference) / se),
        paired=bool(is_paired),
    )


def _by_item(sample: SystemSample, width: int) -> tuple[Floats, Floats]:
    """The ratings and scores, each (items,), of a system that has one output for an item."""
    table = np.full((2, width), np.nan)
    table[:, sample.items] = sample.ratings, sample.imputed
    return table[0], table[1]


def leading_system(
    ranked: Sequence[SystemMean], pairs: Sequence[SystemDifference], confidence: float
) -> Finding:
    best, *others = ranked
    name = listed_systems([best.system])
    figure = f"{best.estimate:#.3g} ({best.low:#.3g} to {best.high:#.3g})"
    if not others:
        text = f"People's mean rating{f' of {name}' if name else ''} is estimated at {figure}."
        return method("leading_system", text)
    apart = {
        frozenset((row.system_a, row.system_b))
        for row in pairs
        if row.metric == best.metric and row.p_adjusted < 1 - confidence
    }
    if close := [row.system for row in others if frozenset((best.system, row.system)) not in apart]:
        lead = f"but these ratings cannot tell it from {listed_systems(close, 'or')}"
    else:
        lead = f"and is clearly ahead of {'every' if len(others) > 1 else 'the'} other system"
    return method("leading_system", f"{name} has the best estimated human score, {figure}, {lead}.")


def section(view: View) -> list[Block]:
    rows, write = view.table(SystemDifference), rating_writer(view)
    columns: dict[str, Source] = {
        "First system": "system_a",
        "Second system": "system_b",
        "First less second": number(
            "difference", write, lambda row: row["p_adjusted"] < view.alpha
        ),
        f"{view.confidence} interval": interval(write),
        "Corrected p": number("p_adjusted", p_text),
    }
    caption = (
        "The gap in mean rating for each pair of systems. Bold gaps are clear after Holm's "
        "correction over the pairs; the intervals are not corrected. Where the same items were "
        "rated, a gap is estimated item by item, and so is not quite the gap of the estimates."
    )
    rows = rows[rows["metric"] == first_metric(view)]
    return [*table_of(caption, rows, columns, view.name("estimate-gaps"))]
