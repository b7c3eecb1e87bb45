"""The tables of scores, and of their agreement with the ratings."""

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
    InputRow,
    Item,
    LevelName,
    Low,
    MetricLabel,
    Note,
    P,
    PoolName,
    Row,
    SecondMetric,
    Size,
    StandardError,
    System,
)


class ScoresRow(Row, table="scores", others="each metric's raw score, under its label"):
    """an output"""

    row: InputRow
    item: Item
    system: System


class CorrelationsRow(Row, table="correlations"):
    """a metric at one level and coefficient"""

    dimension: Dimension
    metric: MetricLabel
    level: LevelName
    coefficient: CoefficientName
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    n: Size
    pool: PoolName
    resample: Annotated[str, "what the bootstrap drew", SAFE]
    note: Note = None
    se: StandardError = nan
    rank: Annotated[float, "the metric's group; 1 leads"] = nan
    first_place: Annotated[float, "the share of draws in which the metric comes first"] = nan
    chance: Annotated[float, "what a random score would get, where that is not 0"] = nan
    same_systems_low: Annotated[
        float, "at system level, the lower end for these systems on new items"
    ] = nan
    same_systems_high: Annotated[float, "the upper end for these systems on new items"] = nan
    noise_ceiling: Annotated[
        float, "what the systems' true quality would get against their mean ratings"
    ] = nan


class ComparisonsRow(Row, table="comparisons"):
    """a pair of metrics"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric_a: FirstMetric
    metric_b: SecondMetric
    difference: Annotated[float, "the first one's agreement minus the second's"] = nan
    low: Low = nan
    high: High = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    test: Annotated[str, "the test that gave p", SAFE]
    note: Note = None
    se: StandardError = nan
    n: Size
    same_systems_p: Annotated[
        float, "at system level, `p_adjusted` for these systems on new items"
    ] = nan
    same_systems_raw_p: Annotated[float, "`same_systems_p` before its correction"] = nan


class SystemsRow(Row, table="systems"):
    """a system under a metric"""

    dimension: Dimension
    system: System
    metric: MetricLabel
    score: Annotated[float, "the corpus score, or else the mean score"] = nan
    rating: Annotated[float, "the raw mean rating, or the share of votes won"] = nan
    n: Annotated[int, "the system's outputs"]
    score_rank: Annotated[float, "the system's place by score"] = nan
    rating_rank: Annotated[float, "its place by rating"] = nan
    pooled_rating: Annotated[float, "the mean rating under `pool`"] = nan
    rating_strength: Annotated[
        float, "for votes, the Bradley-Terry strength, which the rank follows"
    ] = nan
    score_strength: Annotated[float, "the same, from the votes that the metric's scores cast"] = nan


class RatersRow(Row, table="raters"):
    """a dimension"""

    dimension: Dimension
    alpha_nominal: Annotated[float, "Krippendorff's alpha, for nominal ratings"] = nan
    alpha_ordinal: Annotated[float, "Krippendorff's alpha, for ordinal ratings"] = nan
    alpha_interval: Annotated[float, "Krippendorff's alpha, for interval ratings"] = nan
    candidates: Annotated[int, "the outputs that were rated twice or more"]
    ratings: Annotated[int, "their ratings"]
    raters: Annotated[int, "the raters with an id"]
    note: Note = None


class CeilingsRow(Row, table="ceilings"):
    """one rater (`metric` is `raters`) or a metric, against the other raters"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric: MetricLabel
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    n: Size
    note: Note = None


class ThresholdsRow(Row, table="thresholds"):
    """a metric as a classifier of accept-or-reject ratings"""

    dimension: Dimension
    metric: MetricLabel
    threshold: Annotated[float, "the score from which outputs are accepted"] = nan
    accept: Annotated[str, "`at least` or `at most` the threshold", SAFE]
    beta: Annotated[float, "the weight of recall"] = nan
    f_beta: Annotated[float, "the F-score"] = nan
    precision: Annotated[float, "the share of accepted outputs that people accept"] = nan
    recall: Annotated[float, "the share of outputs that people accept which are accepted"] = nan
    accuracy: Annotated[float, "the share of outputs on which it agrees with people"] = nan
    true_positives: Annotated[int, "outputs rightly accepted"]
    false_positives: Annotated[int, "outputs wrongly accepted"]
    false_negatives: Annotated[int, "outputs wrongly rejected"]
    true_negatives: Annotated[int, "outputs rightly rejected"]
    n: Size
    note: Note = None
    rounded_threshold: Annotated[
        float, "a threshold with few digits that gives the same counts"
    ] = nan
    held_out_f_beta: Annotated[float, "`f_beta`, cross-validated"] = nan
    held_out_precision: Annotated[float, "`precision`, cross-validated"] = nan
    held_out_recall: Annotated[float, "`recall`, cross-validated"] = nan
    held_out_accuracy: Annotated[float, "`accuracy`, cross-validated"] = nan
    held_out_true_positives: Annotated[int, "`true_positives`, cross-validated"]
    held_out_false_positives: Annotated[int, "`false_positives`, cross-validated"]
    held_out_false_negatives: Annotated[int, "`false_negatives`, cross-validated"]
    held_out_true_negatives: Annotated[int, "`true_negatives`, cross-validated"]


class CurvesRow(Row, table="curves"):
    """a point of a metric's ROC and precision-recall curves"""

    dimension: Dimension
    metric: MetricLabel
    threshold: Annotated[float, "the score from which outputs are accepted"] = nan
    false_positive_rate: Annotated[
        float, "the share of outputs that people reject which are accepted"
    ] = nan
    recall: Annotated[float, "the share of outputs that people accept which are accepted"] = nan
    precision: Annotated[float, "the share of accepted outputs that people accept"] = nan


class OtherComparisonsRow(Row, table="other_comparisons"):
    """a pair of metrics of which neither is the focus, in a study that has one"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric_a: FirstMetric
    metric_b: SecondMetric
    difference: Annotated[float, "the first one's agreement minus the second's"] = nan
    low: Low = nan
    high: High = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    test: Annotated[str, "the test that gave p", SAFE]
    note: Note = None
    se: StandardError = nan
    n: Size
    same_systems_p: Annotated[
        float, "at system level, `p_adjusted` for these systems on new items"
    ] = nan
    same_systems_raw_p: Annotated[float, "`same_systems_p` before its correction"] = nan


class SweepRow(Row, table="sweep"):
    """a metric at one value of a swept option"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    option: Annotated[str, "what is swept", SAFE]
    value: Annotated[str, "its value", SAFE]
    metric: MetricLabel
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    n: Size
    difference: Annotated[float, "the estimate minus that at the option's last value"] = nan
    difference_low: Annotated[float, "the lower end of that difference's interval"] = nan
    difference_high: Annotated[float, "its upper end"] = nan
    choices: Annotated[int, "the random choices of references that were averaged"]
    note: Note = None
