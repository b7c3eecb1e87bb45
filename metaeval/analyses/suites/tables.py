"""The tables of a suite, and of a sweep."""

from math import nan
from typing import Annotated

from metaeval.analyses.tables import (
    SAFE,
    AdjustedP,
    CoefficientName,
    Dimension,
    Estimate,
    FirstMetric,
    High,
    LevelName,
    Low,
    MetricLabel,
    Names,
    Note,
    P,
    Row,
    SecondMetric,
    Size,
)


class SuiteRow(Row, table="suite"):
    """a metric at the headline level and coefficient of one dimension of one study"""

    study: Annotated[str, "the study's name", Names("study")]
    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric: MetricLabel
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    n: Size
    rank: Annotated[float, "the metric's group; 1 leads"] = nan
    best: Annotated[bool, "whether it leads; the length baseline never does"]
    versus: Annotated[
        str, "the metric that it is tested against: the focus, or else the best", SAFE
    ]
    difference: Annotated[float, "its agreement minus that metric's"] = nan
    p_adjusted: AdjustedP = nan
    significant: Annotated[bool, "whether that difference is significant after correction"]
    note: Note = None


class OverallRow(Row, table="overall"):
    """a metric over a whole suite"""

    metric: MetricLabel
    mean: Annotated[float, "its mean agreement over `suite`; empty if it has a gap there"] = nan
    low: Low = nan
    high: High = nan
    mean_rank: Annotated[float, "its mean place among the metrics that have no gap"] = nan
    rank: Annotated[float, "the metric's group; 1 leads"] = nan
    studies: Annotated[int, "the studies in which it has an estimate"]
    best: Annotated[bool, "whether it leads; the length baseline never does"]
    versus: Annotated[
        str, "the metric that it is tested against: the focus, or else the best", SAFE
    ]
    difference: Annotated[float, "its agreement minus that metric's"] = nan
    p_adjusted: AdjustedP = nan
    significant: Annotated[bool, "whether that difference is significant after correction"]
    note: Note = None


class OverallComparisonsRow(Row, table="overall_comparisons"):
    """a pair of metrics over a whole suite"""

    metric_a: FirstMetric
    metric_b: SecondMetric
    difference: Annotated[float, "the first one's mean agreement minus the second's"] = nan
    low: Low = nan
    high: High = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    n: Annotated[int, "the dimensions, over all studies, on which both have an estimate"]


class GapsInSuiteRow(Row, table="gaps_in_suite"):
    """a metric that could not run in a study, or a study that failed (`metric` is empty)"""

    study: Annotated[str, "the study's name", Names("study")]
    metric: MetricLabel
    note: Note = None
