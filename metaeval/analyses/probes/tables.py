"""The tables of `metaeval probe`."""

from math import nan
from typing import Annotated

from metaeval.analyses.tables import (
    SAFE,
    CoefficientName,
    Estimate,
    High,
    Item,
    LevelName,
    Low,
    MetricLabel,
    Note,
    Row,
    Size,
)


class RewordingsRow(Row, table="rewordings"):
    """a metric on one kind of wrong answer, set against a correct rewording"""

    probe: Annotated[str, "the change", SAFE]
    description: Annotated[str, "how the wrong answer is made", SAFE]
    metric: MetricLabel
    n: Size
    share: Annotated[float, "how often the wrong answer gets the worse score"] = nan
    low: Low = nan
    high: High = nan
    wrong_score: Annotated[float, "the wrong answer's score, or its mean"] = nan
    rewording_score: Annotated[float, "the correct rewording's score, or its mean"] = nan
    note: Note = None


class RewordingExamplesRow(Row, table="rewording_examples"):
    """a metric on one wrong answer and one correct rewording"""

    probe: Annotated[str, "the change", SAFE]
    item: Item
    reference: Annotated[str, "what the wrong answer was made from"]
    wrong: Annotated[str, "the wrong answer"]
    rewording: Annotated[str, "the correct rewording"]
    metric: MetricLabel
    wrong_score: Annotated[float, "the wrong answer's score, or its mean"] = nan
    rewording_score: Annotated[float, "the correct rewording's score, or its mean"] = nan
    right: Annotated[bool, "whether the wrong answer got the worse score"]


class ProbesRow(Row, table="probes"):
    """a metric on one kind of synthetic change"""

    probe: Annotated[str, "the change", SAFE]
    expectation: Annotated[str, "whether it should lower the score", SAFE]
    description: Annotated[str, "what is done to the answer", SAFE]
    metric: MetricLabel
    n: Size
    share: Annotated[float, "how often the score moves the right way"] = nan
    low: Low = nan
    high: High = nan
    mean_change: Annotated[float, "the mean change in score"] = nan
    relative_change: Annotated[float, "-1 is a fall to a wrong answer's score"] = nan
    note: Note = None


class ProbeExamplesRow(Row, table="probe_examples"):
    """a metric on one changed answer"""

    probe: Annotated[str, "the change", SAFE]
    expectation: Annotated[str, "whether it should lower the score", SAFE]
    item: Item
    original: Annotated[str, "the correct answer"]
    changed: Annotated[str, "the answer after the change"]
    metric: MetricLabel
    score_before: Annotated[float, "the first one's score"] = nan
    score_after: Annotated[float, "the second's"] = nan
    right: Annotated[bool, "whether the score moved as it should"]


class CatalogueFindingsRow(Row, table="catalogue_findings"):
    """a metric on a catalogue set of the same task"""

    dataset: Annotated[str, "the set", SAFE]
    task: Annotated[str, "its task", SAFE]
    dimension: Annotated[str, "its main dimension", SAFE]
    level: LevelName
    coefficient: CoefficientName
    metric: MetricLabel
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    rank: Annotated[float, "the metric's group; 1 leads"] = nan
