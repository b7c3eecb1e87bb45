"""The tables of judges, and of systems' estimated human scores."""

from math import nan
from typing import Annotated

from metaeval.analyses.tables import (
    SAFE,
    AdjustedP,
    Dimension,
    High,
    Low,
    MetricLabel,
    Names,
    Note,
    P,
    Row,
    System,
)


class JudgesRow(Row, table="judges"):
    """a statistic of a judge or a baseline"""

    dimension: Dimension
    metric: MetricLabel
    statistic: Annotated[str, "its name, as in the guide to judges", SAFE]
    estimate: Annotated[float, "its value"] = nan
    low: Low = nan
    high: High = nan
    n: Annotated[int, "the outputs or pairs that it rests on; under `pool=each`, the rows"]
    role: Annotated[str, "`judge`, or a baseline: `constant` or `rater`", SAFE]
    p: Annotated[float, "for `first_slot_share`, the sign test's p-value"] = nan
    note: Note = None


class ConfusionRow(Row, table="confusion"):
    """people's label beside a judge's"""

    dimension: Dimension
    metric: MetricLabel
    rating: Annotated[
        float, "people's label: a step, a nominal label's number, or 1, 0, -1 for A, tie, B"
    ] = nan
    score: Annotated[float, "the judge's label, likewise"] = nan
    n: Annotated[int, "how often the two meet"]
    rating_label: Annotated[str, "people's label in words", Names("label")]
    score_label: Annotated[str, "the judge's label in words", Names("label")]


class ReplacementRow(Row, table="replacement"):
    """the alternative annotator test of a judge or of the commonest label"""

    dimension: Dimension
    metric: MetricLabel
    winning_rate: Annotated[
        float, "the share of raters that it is shown to match, within the margin"
    ] = nan
    advantage: Annotated[
        float, "how often it does at least as well as a rater, averaged over raters"
    ] = nan
    margin: Annotated[float, "the test's epsilon"] = nan
    raters: Annotated[int, "the raters with enough labels to be tested"]
    passed: Annotated[bool, "the winning rate is at least a half; a constant can pass too"]
    role: Annotated[str, "`judge`, or a baseline: `constant` or `rater`", SAFE]
    constant: Annotated[
        str, "the constant answer; for a judge, the one that does best", Names("label")
    ]
    lead: Annotated[float, "its advantage less that constant's"] = nan
    low: Low = nan
    high: High = nan
    beats_constant: Annotated[bool, "the lead's interval is above 0"]
    can_replace: Annotated[bool, "it passed, and beats the constant"]
    note: Note = None


class FailuresRow(Row, table="failures"):
    """the replies of a judge that failed at times: for all systems, or for one"""

    dimension: Dimension
    metric: MetricLabel
    system: System
    replies: Annotated[int, "the replies on rated outputs, empty ones included"]
    failed: Annotated[int, "those that give no grade"]
    rating_gap: Annotated[float, "people's mean where one failed, less elsewhere"] = nan
    low: Low = nan
    high: High = nan


class EstimatesRow(Row, table="estimates"):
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
    note: Note = None


class EstimateGapsRow(Row, table="estimate_gaps"):
    """a pair of systems, compared with one metric's help"""

    dimension: Dimension
    metric: MetricLabel
    system_a: Annotated[str, "the first system", Names("system")]
    system_b: Annotated[str, "the second system", Names("system")]
    difference: Annotated[float, "the first one's mean rating less the second's"] = nan
    low: Low = nan
    high: High = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    paired: Annotated[bool, "estimated from the differences by item"]
