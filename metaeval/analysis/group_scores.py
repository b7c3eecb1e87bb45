"""Each metric's score for groups of candidates, such as systems. No ratings are needed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from metaeval.arrays import Floats
from metaeval.metrics.scores import Scores


def group_scores(scores: Sequence[Scores], groups: pd.DataFrame) -> pd.DataFrame:
    """Return a line per group and a column per metric, indexed by the group and its size.

    groups: a line per candidate, with the columns that define a group.
    A metric with a corpus form is scored on the group's summed counts; any other, by its mean.
    """
    grouped = groups.groupby(list(groups.columns), sort=False)
    codes = grouped.ngroup().to_numpy()
    columns: dict[str, Floats] = {}
    for each in scores:
        if each.metric and each.counts is not None:
            totals = pd.DataFrame(each.counts).groupby(codes).sum(min_count=1)
            columns[each.label] = each.metric.corpus_score(totals.to_numpy())
        else:
            columns[each.label] = np.asarray(pd.Series(each.values).groupby(codes).mean())
    index = pd.MultiIndex.from_frame(grouped.size().reset_index(name="candidates"))
    return pd.DataFrame(columns, index=index)
