"""Each system's mean rating, how many ratings the metric saved, and how many more are needed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import hypot, inf, isinf, isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd
from scipy import special

from metaeval.analyses.estimates.samples import Ratings, SystemSample, listed_systems
from metaeval.analyses.options import EstimateOptions
from metaeval.analyses.tables import Dimension, High, Low, MetricLabel, Note, Row, System
from metaeval.analyses.view import View
from metaeval.data.sheets.rounds import next_round
from metaeval.findings import Finding, method, notice, warning
from metaeval.metrics.scores import Scores
from metaeval.prose import counted
from metaeval.render.cells import Source, count_text, decimals_for, interval, number, table_of
from metaeval.render.document import Table
from metaeval.stats.regression import Bounds, MeanEstimate, estimate_mean

_FEWEST_CHECKED = 30  # The intervals were calibrated from this many ratings a system.
_NOTABLE_SAVING = 1.05
_NOTABLY_BETTER = 1.1


class SystemMean(Row, table="estimates"):
    """a system's mean rating, estimated with one metric"""

    dimension: Dimension
    metric: MetricLabel
    system: System
    estimate: Annotated[float, "the mean rating, on the ratings' own scale"] = nan
    low: Low = nan
    high: High = nan
    rated: Annotated[int, "its rated outputs"]
    scored: Annotated[int, "its outputs with a score"]
    ratings_only: Annotated[float, "the mean of the rated outputs alone"] = nan
    effective_ratings: Annotated[
        float, "how many rated outputs would be as precise without the metric"
    ] = nan
    ratings_low: Annotated[float, "the lower end of the interval of `ratings_only`"] = nan
    ratings_high: Annotated[float, "its upper end"] = nan
    slope: Annotated[float, "the gain in rating for one unit of score in the better direction"] = (
        nan
    )
    wanted_width: Annotated[float, "`width`, or else half of this interval's"] = nan
    more_ratings: Annotated[
        float, "further outputs to rate for that width; infinite if there are too few"
    ] = nan
    best: Annotated[bool, "it has the best estimate, of several systems that can be compared"] = (
        False
    )
    contenders: Annotated[
        int, "for the best: the systems that may be best, for which choice its interval allows"
    ] = 0
    clear_lead: Annotated[bool, "it is clearly ahead of every other, and none was left out"] = False
    note: Note = None

    @property
    def has_interval(self) -> bool:
        return not isnan(self.low)


def estimated(sample: SystemSample, options: EstimateOptions, contenders: int = 1) -> SystemMean:
    """contenders: among how many it was chosen, for Bonferroni's correction of its interval."""
    mean, rated = sample.mean, int(np.isfinite(sample.ratings).sum())
    alone = estimate_mean(sample.ratings, None, sample.items, sample.bounds, 1.0, sample.sampling)
    confidence = 1 - (1 - options.confidence) / contenders
    of_raters = _raters_margin(sample, confidence, options.confidence)
    low, high = _interval(mean, confidence, of_raters)
    ratings_low, ratings_high = _interval(alone, confidence, of_raters)
    row = SystemMean(
        dimension=sample.dimension,
        metric=sample.metric,
        system=sample.system,
        estimate=mean.estimate,
        low=low,
        high=high,
        rated=rated,
        scored=sample.scored,
        ratings_only=alone.estimate,
        ratings_low=ratings_low,
        ratings_high=ratings_high,
        slope=mean.slope,
    )
    if not row.has_interval:
        text = "Every rating is the same, so there is no interval. List the scale with --scale."
        return replace(row, note=notice("ratings_never_vary", text))
    if contenders > 1:
        text = f"Its interval is widened: it was picked from {contenders:,} that may be best."
        row = replace(row, note=method("chosen_leader", text))
    width = options.width or (high - low) / 2
    # One part of the variance shrinks with the ratings. The rest stays, as does the raters' margin.
    of_outputs = float(np.ptp(mean.interval(confidence)))
    room = (width**2 - (high - low) ** 2) / of_outputs**2
    allowed = mean.reducible + room * mean.variance
    needed = np.ceil(rated * mean.reducible / allowed) if allowed > 0 else inf
    return replace(
        row,
        effective_ratings=rated * alone.variance / mean.variance,
        wanted_width=width,
        more_ratings=max(needed - rated, 0) if needed <= len(sample.items) else inf,
    )


def _raters_margin(sample: SystemSample, corrected: float, confidence: float) -> float:
    """What the systems have in common has no part in which leads, and needs no correction."""
    if sample.raters is None:
        return 0.0
    quantiles = special.stdtrit(sample.raters.degrees, (1 + np.array([corrected, confidence])) / 2)
    return float(np.sqrt(quantiles**2 @ sample.raters.of_mean(sample.place)))


def _interval(mean: MeanEstimate, confidence: float, of_raters: float) -> Bounds:
    """The two margins are added as standard errors would be (MOVER)."""
    (low, high), centre = mean.interval(confidence), mean.estimate
    if not of_raters or isnan(low):
        return low, high
    wider = centre - hypot(centre - low, of_raters), centre + hypot(high - centre, of_raters)
    return min(low, max(wider[0], mean.bounds[0])), max(high, min(wider[1], mean.bounds[1]))


def not_estimated(ratings: Ratings, scores: Scores) -> Iterator[SystemMean]:
    for system, reason in ratings.left_out.items():
        own = ratings.outputs[system]
        yield SystemMean(
            dimension=ratings.dimension,
            metric=scores.label,
            system=system,
            rated=int(np.isfinite(ratings.values[own]).sum()),
            scored=int(np.isfinite(scores.values[own]).sum()),
            note=reason,
        )


def ratings_saved(rows: Sequence[SystemMean], of_all_metrics: Sequence[SystemMean]) -> Finding:
    if all(row.rated >= row.scored for row in rows):
        return method(
            "ratings_saved",
            "Every scored output is rated, so the scores add nothing. To gain from them, give the "
            "unrated outputs too.",
        ).in_brief("none: all are rated")
    effective: defaultdict[str, float] = defaultdict(float)
    for row in of_all_metrics:
        effective[row.metric] += row.effective_ratings
    metric, rated = rows[0].metric, sum(row.rated for row in rows)
    if effective[metric] > _NOTABLE_SAVING * rated:
        brief = f"about {effective[metric] - rated:,.0f}"
        text = (
            f"With {metric}, the {rated:,} rated outputs are worth about {effective[metric]:,.0f}: "
            f"it saved rating {effective[metric] - rated:,.0f} more."
        )
    else:
        brief, text = "next to none", f"{metric} saves next to no ratings here."
    if not any(row.slope > 0 for row in rows):
        text += " If its direction is the wrong one, see --lower-is-better."
    best = max(effective, key=effective.__getitem__)
    if effective[best] > _NOTABLY_BETTER * effective[metric]:
        text += f" With {best} they are worth about {effective[best]:,.0f}."
    return method("ratings_saved", text).in_brief(brief)


def caveats(rows: Sequence[SystemMean]) -> Iterator[Finding]:
    if (fewest := min(row.rated for row in rows)) < _FEWEST_CHECKED:
        yield warning(
            "few_ratings",
            f"A system has only {counted(fewest, 'rated output')}. Below {_FEWEST_CHECKED}, the "
            "intervals may miss more often than they say.",
        ).in_brief(f"a system has only {counted(fewest, 'rated output')}")


def ratings_needed(rows: Sequence[SystemMean], width: float | None, ratings: Ratings) -> Finding:
    out_of_reach = [row.system for row in rows if isinf(row.more_ratings)]
    more = int(sum(row.more_ratings for row in rows if not isinf(row.more_ratings)))
    goal = (
        f"narrow the intervals to a width of {width:g}" if width else "halve the intervals' width"
    )
    if len(out_of_reach) == len(rows):
        more_of = "more inputs, or more raters" if ratings.were_shared_out else "more inputs"
        text = f"Rating every output would not {goal}. That takes outputs for {more_of}."
        return method("width_out_of_reach", text)
    if width and not more and not out_of_reach:
        return method("width_reached", f"Every interval is already within a width of {width:g}.")
    text = f"To {goal}, rate about {more:,} more outputs{' in all' if len(rows) > 1 else ''}."
    if out_of_reach:
        text += f" That leaves out {listed_systems(out_of_reach)}, for which no number would do."
    if not width:
        text += " Ask for another width with --width."
    return method("ratings_needed", text + next_round(ratings.dataset, outputs=more))


def first_metric(view: View) -> str:
    """The one of which the verdict speaks."""
    return str(view.table(SystemMean)["metric"].iloc[0])


def rating_writer(view: View) -> Callable[[float], str]:
    return decimals_for(view.table(SystemMean)["estimate"])


def best_first(view: View) -> pd.DataFrame:
    """The rows of the first metric."""
    rows = view.table(SystemMean)
    is_low_good = view.dimension in view.findings.record.data.lower_is_better
    rows = rows[rows["metric"] == first_metric(view)]
    return rows.sort_values("estimate", ascending=is_low_good, kind="stable")


def with_first_metric(view: View) -> list[Table]:
    caption = (
        f"Mean ratings, estimated with {first_metric(view)}. “Worth” is how many rated outputs "
        "would be as precise without it."
    )
    return _table(view, best_first(view), caption, "estimates")


def with_others(view: View) -> list[Table]:
    groups = list(view.table(SystemMean).groupby("metric", sort=False))[1:]
    return [table for metric, rows in groups for table in _table(view, rows, f"With {metric}.")]


def _table(view: View, rows: pd.DataFrame, caption: str, name: str = "") -> list[Table]:
    write, width = rating_writer(view), view.findings.record.options["width"]
    more = f"More for a width of {width:g}" if width else "More to halve it"
    columns: dict[str, Source] = {
        "System": "system",
        "Estimate": number("estimate", write),
        f"{view.confidence} interval": interval(write),
        "Ratings alone": number("ratings_only", write),
        "Rated": number("rated", count_text),
        "Scored": number("scored", count_text),
        "Worth": number("effective_ratings", count_text),
        more: number("more_ratings", lambda n: "out of reach" if isinf(n) else count_text(n)),
    }
    return table_of(caption, rows, columns, name)
