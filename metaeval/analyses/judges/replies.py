"""What each judge wrote, beside the grade that was read from it, so that users can read why."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.analysis import Analysis
from metaeval.analyses.outcome import Frame
from metaeval.analyses.tables import InputRow, Item, MetricLabel, Names, Row, System
from metaeval.data.dataset import Dataset, scale_of
from metaeval.metrics.scores import Scores


class Reply(Row, table="replies"):
    """a reply in words, of a judge or in a scored column"""

    dimension: Annotated[str, "the quality that it was read for; empty for all", Names("dimension")]
    metric: MetricLabel
    row: InputRow
    item: Item
    system: System
    run: Annotated[int, "which of the repeated runs it is, from 1"]
    order: Annotated[int, "for a vote, 1 if this output was shown first and 2 if second; else 1"]
    grade: Annotated[
        float, "what was read, or empty for a failure; for a vote, 1 if this output won"
    ]
    text: Annotated[str, "the reply"]


def reply_table(dataset: Dataset, scores: Sequence[Scores]) -> Iterator[Frame]:
    """Nothing, where all scores are plain numbers."""
    parts = [
        _replies(dataset, own, dimension).assign(metric=each.label)
        for each in scores
        for dimension, own in (each.by_dimension or {"": each}).items()
        if _has_texts(own)
    ]
    if parts:
        yield Frame(Reply, pd.concat(parts))


def _has_texts(scores: Scores) -> bool:
    return scores.grades.texts is not None or any(scores.reply_texts or ())


def _replies(dataset: Dataset, scores: Scores, dimension: str) -> pd.DataFrame:
    grades, texts = scores.grades, scores.grades.texts
    if texts is None:
        texts = np.array(scores.reply_texts, dtype=object)[:, None, None]
    # The two orders of a vote each number their own runs.
    is_given, runs = texts != "", np.cumsum(grades.asked, axis=2)
    candidates, orders, _ = np.nonzero(is_given)
    values = grades.runs[is_given]
    if scores.is_judge:
        values = scale_of(dataset, dimension).as_written(values)
    named = dataset.candidates.filter(["row", "item", "system"]).take(candidates)
    return named.assign(
        dimension=dimension,
        run=runs[is_given],
        order=orders + 1,
        grade=values,
        text=texts[is_given],
    ).sort_values("row", kind="stable")


REPLIES = Analysis(
    [Reply],
    lambda run: reply_table(run.dataset, run.scores),
    applies=lambda run: any(
        _has_texts(own) for each in run.scores for own in (each.by_dimension or {"": each}).values()
    ),
)
