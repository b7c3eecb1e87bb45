"""The difference in mean rating for each pair of systems, and which system leads."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import comb, nan
from typing import Annotated

import numpy as np
from scipy import special

from metaeval.analyses.estimates.means import SystemMean, first_metric, rating_writer
from metaeval.analyses.estimates.samples import SystemSample, listed_systems
from metaeval.analyses.tables import AdjustedP, Dimension, High, Low, MetricLabel, Names, P, Row
from metaeval.analyses.view import View
from metaeval.arrays import Ints
from metaeval.findings import Finding, method
from metaeval.prose import counted
from metaeval.render.cells import Source, interval, number, p_text, significant, table_of
from metaeval.render.document import Block
from metaeval.stats.regression import error_correlation, estimate_mean
from metaeval.stats.sample import distinct_count
from metaeval.stats.significance import adjust_p

# Beyond these numbers of systems, only the leader's gaps are estimated, or are on the page.
_MOST_FOR_ALL_PAIRS = 50
_MOST_SHOWN = 6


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


def of_pairs(
    samples: Sequence[SystemSample], best: SystemSample, confidence: float
) -> list[SystemDifference]:
    """The leader was chosen, so its gaps are corrected for all the pairs, estimated or not."""
    pairs = list(combinations(samples, 2))
    if len(samples) > _MOST_FOR_ALL_PAIRS:
        pairs = [pair for pair in pairs if best in pair]
    rows = [compare_systems(a, b, confidence) for a, b in pairs]
    p = np.ones(comb(len(samples), 2))
    p[: len(rows)] = [row.p for row in rows]
    adjusted = adjust_p(p, "holm")[: len(rows)]
    return [replace(row, p_adjusted=each) for row, each in zip(rows, adjusted, strict=True)]


def compare_systems(a: SystemSample, b: SystemSample, confidence: float) -> SystemDifference:
    span = a.bounds[1] - a.bounds[0]
    if paired := _by_item(a, b):
        first, second = paired
        found = estimate_mean(
            a.ratings[first] - b.ratings[second],
            a.imputed[first] - b.imputed[second],
            a.items[first],
            (-span, span),
            max(a.scarcity, b.scarcity),
            a.sampling.take(first),
        )
        difference, variance, degrees = found.estimate, found.variance, found.degrees
    else:  # The two estimates err together as far as the same clusters were rated and scored.
        correlation = error_correlation(a.mean.influence, a.clusters, b.mean.influence, b.clusters)
        own, other = a.mean.variance, b.mean.variance
        difference, degrees = a.mean.estimate - b.mean.estimate, min(a.mean.degrees, b.mean.degrees)
        variance = own + other - 2 * correlation * (own * other) ** 0.5
    if a.raters and (of_raters := a.raters.of_gap(a.place, b.place)):
        # Nearly Cochran and Cox's test. Satterthwaite's is too bold with a few raters.
        degrees = (variance + of_raters) / (variance / degrees + of_raters / a.raters.degrees)
        variance += of_raters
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
        paired=bool(paired),
    )


def _by_item(a: SystemSample, b: SystemSample) -> tuple[Ints, Ints] | None:
    """Both in the order of items, if each has one output an item, and the same ones were rated."""
    first, second = np.argsort(a.items), np.argsort(b.items)
    if len(first) != distinct_count(a.items) or not np.array_equal(a.items[first], b.items[second]):
        return None
    weights = [
        np.where(np.isnan(each.ratings), 0, 1 if (own := each.sampling.weights) is None else own)
        for each in (a, b)
    ]
    return (first, second) if np.array_equal(weights[0][first], weights[1][second]) else None


def clearly_behind(
    best: str, pairs: Sequence[SystemDifference], sign: float, confidence: float
) -> set[str]:
    """sign: 1 where high ratings are good, and otherwise -1."""
    clear = (row for row in pairs if row.p_adjusted < 1 - confidence)
    ordered = (
        (row.system_a, row.system_b)[:: int(np.sign(sign * row.difference))] for row in clear
    )
    return {loser for winner, loser in ordered if winner == best}


def leading_system(ranked: Sequence[SystemMean], behind: set[str], systems: int) -> Finding:
    """systems: how many there are, with those that have no estimate."""
    best, *others = ranked
    name = listed_systems([best.system])
    figure = f"{significant(best.estimate)} ({significant(best.low)} to {significant(best.high)})"
    if not others:
        text = f"The mean rating{f' of {name}' if name else ''} is estimated at {figure}."
        brief = f"{name}: {figure}" if name else figure
        return method("leading_system", text).in_brief(brief)
    among, rest = "", "every other system" if len(others) > 1 else "the other system"
    if len(ranked) < systems:
        among = f"Of the {counted(len(ranked), 'system')} with an estimate, "
        rest = listed_systems(row.system for row in others)
    if close := [row.system for row in others if row.system not in behind]:
        lead = f"but these ratings cannot tell it from {listed_systems(close, 'or')}"
    else:
        lead = f"and is clearly ahead of {rest}"
    text = f"{among}{name} has the best estimated mean rating, {figure}, {lead}."
    brief = f"{name}: {figure}, clearly ahead of {len(behind):,} of {counted(systems - 1, 'other')}"
    return method("leading_system", text).in_brief(brief)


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
    metric, pairs = first_metric(view), "for each pair of systems"
    rows = rows[rows["metric"] == metric]
    best = [row.system for row in view.rows(SystemMean) if row.best and row.metric == metric]
    if best and len(rows) > comb(_MOST_SHOWN, 2):
        rows = rows[rows["system_a"].isin(best) | rows["system_b"].isin(best)]
        pairs = "between the best system and each other"
    caption = (
        f"The gap in mean rating {pairs}. Bold gaps are clear after Holm's "
        "correction over all pairs; the intervals are not corrected. Where the same items were "
        "rated, a gap is estimated item by item, and so is not quite the gap of the estimates."
    )
    return [*table_of(caption, rows, columns, "estimate-gaps")]
