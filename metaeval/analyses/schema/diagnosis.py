"""The tables that say where metrics fail, and which to choose."""

from math import nan
from typing import Annotated

from metaeval.analyses.tables import (
    SAFE,
    AdjustedP,
    CoefficientName,
    Dimension,
    Estimate,
    FirstMetric,
    Flagged,
    High,
    InputRow,
    Item,
    LevelName,
    Low,
    MetricLabel,
    Names,
    Note,
    OutputNumber,
    P,
    PoolName,
    Row,
    SecondMetric,
    Size,
    SlicedBy,
    SliceName,
    System,
)


class SlicesRow(Row, table="slices"):
    """a metric in a slice of the data"""

    dimension: Dimension
    by: SlicedBy
    slice: SliceName
    metric: MetricLabel
    level: LevelName
    coefficient: CoefficientName
    n: Size
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    rest: Annotated[float, "the agreement outside the slice"] = nan
    difference: Annotated[float, "`estimate` minus `rest`"] = nan
    shortfall: Annotated[float, "how far it falls short, allowing for narrow or noisy ratings"] = (
        nan
    )
    p: P = nan
    p_adjusted: AdjustedP = nan
    flagged: Flagged
    note: Note = None


class BiasesRow(Row, table="biases"):
    """a metric's preference for length or for a system"""

    dimension: Dimension
    metric: MetricLabel
    factor: Annotated[str, "`length` or `system`", SAFE]
    term: Annotated[str, "`length`, or the system's name", Names("system", kind_in="factor")]
    n: Size
    effect: Annotated[float, "percentile points of score that the ratings do not explain"] = nan
    low: Low = nan
    high: High = nan
    p: P = nan
    p_adjusted: AdjustedP = nan
    flagged: Flagged
    corrected: Annotated[bool, "whether noise in the ratings was corrected for"]
    longer_by: Annotated[float, "the share of extra words that has this effect"] = nan
    note: Note = None
    could_be_noise: Annotated[
        bool, "a striking effect that noise in the ratings alone could explain"
    ]


class ReversalsRow(Row, table="reversals"):
    """two systems that a metric puts in the wrong order"""

    dimension: Dimension
    metric: MetricLabel
    better: Annotated[str, "the system that people prefer", Names("system")]
    worse: Annotated[str, "the system that the metric prefers", Names("system")]
    rating_gap: Annotated[float, "how far apart their ratings are"] = nan
    score_gap: Annotated[float, "how far apart their scores are"] = nan
    p_adjusted: AdjustedP = nan
    flagged: Annotated[bool, "both gaps are significant after correction"]


class WinnersRow(Row, table="winners"):
    """the leading metric under one choice of level, coefficient and pooling"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    pool: PoolName
    metric: MetricLabel
    estimate: Estimate = nan
    runner_up: Annotated[str, "the second metric", SAFE]
    margin: Annotated[float, "the leader's lead over it"] = nan


class DisagreementsRow(Row, table="disagreements"):
    """an output on which a metric and the ratings disagree"""

    dimension: Dimension
    metric: MetricLabel
    kind: Annotated[
        str, "`overrated`, `underrated`, `pair`, or `agreed` for a system with no other", SAFE
    ]
    rank: Annotated[int, "1 for the worst; a pair is two rows of one rank, the better rated first"]
    row: InputRow
    item: Item
    system: System
    score: Annotated[float, "the raw score"] = nan
    rating: Annotated[float, "the pooled rating, or the share of votes won"] = nan
    score_percentile: Annotated[float, "the score's place among all outputs, from 0 to 100"] = nan
    rating_percentile: Annotated[float, "the rating's place"] = nan
    source: Annotated[str, "the item's text"]
    candidate: Annotated[str, "the output's text"]
    reference: Annotated[str, "the reference that it matches best"]
    explanation: Annotated[str, "the metric's reason for its score"]
    candidate_spans: Annotated[str, "the characters that match that reference, as JSON"]
    reference_spans: Annotated[str, "those of the reference"]
    references: Annotated[int, "how many references the item has"]
    output: OutputNumber


class DistributionsRow(Row, table="distributions"):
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


class SimilaritiesRow(Row, table="similarities"):
    """two metrics"""

    dimension: Dimension
    metric_a: FirstMetric
    metric_b: SecondMetric
    spearman: Annotated[float, "the correlation of their scores"] = nan
    n: Size


class PlansRow(Row, table="plans"):
    """the rated items that it would take to separate the two leading metrics"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric_a: FirstMetric
    metric_b: SecondMetric
    difference: Annotated[float, "the first one's lead"] = nan
    separated: Annotated[bool, "whether the lead is clear already"]
    items: Annotated[int, "the items now"]
    items_needed: Annotated[
        float, "the fresh items that would separate them with a chance of 80%"
    ] = nan
    more_items: Annotated[float, "those of them that are still to be rated"] = nan
    fewest_needed: Annotated[float, "the items needed if the lead is at its upper end"] = nan
    note: Note = None
    items_if_gap_holds: Annotated[float, "the items needed if the lead is exactly as measured"] = (
        nan
    )


class GapsRow(Row, table="gaps"):
    """the gap between two scores from which people usually agree with their order"""

    dimension: Dimension
    metric: MetricLabel
    level: LevelName
    agreement: Annotated[float, "how often people are to agree"] = nan
    gap: Annotated[float, "the gap in score"] = nan
    share_of_pairs: Annotated[float, "the share of pairs that are so far apart"] = nan
    pairs: Annotated[int, "the pairs that were compared"]
    note: Note = None
    widest_agreement: Annotated[float, "how often people agree at the widest gaps"] = nan


class CombinationsRow(Row, table="combinations"):
    """a weighted sum of metrics against the best single one"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    combination: Annotated[str, "the weights and metrics", SAFE]
    estimate: Estimate = nan
    best_metric: Annotated[str, "the best single metric", SAFE]
    best_estimate: Annotated[float, "its agreement"] = nan
    difference: Annotated[float, "the sum's gain"] = nan
    low: Low = nan
    high: High = nan
    better: Annotated[bool, "whether the gain is clear and large enough to matter"]
    note: Note = None
