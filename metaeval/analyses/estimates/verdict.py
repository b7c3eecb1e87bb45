"""The verdict of `metaeval estimate`: who leads, what the metric saved, and what to do next."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from metaeval.analyses.legacy import Row, Statement, frame_of
from metaeval.analyses.options import EstimateOptions
from metaeval.wording import estimates as say

_FEWEST_CHECKED = 30  # The intervals were calibrated from this many ratings a system.


def estimate_verdict(
    dimension: str,
    rows: Mapping[str, Sequence[Row]],
    suspects: Sequence[tuple[str, str]],
    lower_is_better: bool,
    options: EstimateOptions,
) -> list[Row]:
    """`suspects` are the metrics and systems whose rated outputs score unlike the others.

    It speaks of the first metric: picking the narrowest of several would flatter the interval.
    """
    every = frame_of("estimates", rows["estimates"]).dropna(subset="low")
    if every.empty:
        return [Statement("warning", say.nothing_estimated()).row(dimension)]
    metric = every["metric"].iloc[0]
    own = every[every["metric"] == metric].sort_values("estimate", ascending=lower_is_better)
    gaps = frame_of("estimate_gaps", rows["estimate_gaps"])
    found = []
    if suspects:
        metrics, systems = (list(dict.fromkeys(names)) for names in zip(*suspects, strict=True))
        found.append(Statement("warning", say.sample_not_random(metrics, systems)))
    found += _statements(own, gaps[gaps["metric"] == metric], every, options)
    return [statement.row(dimension) for statement in found]


def _statements(
    own: pd.DataFrame, gaps: pd.DataFrame, every: pd.DataFrame, options: EstimateOptions
) -> Iterator[Statement]:
    best, *others = own.to_dict("records")
    metric, name = best["metric"], best["system"]
    clear = gaps[gaps["p_adjusted"] < 1 - options.confidence]
    pairs = {frozenset(pair) for pair in zip(clear["system_a"], clear["system_b"], strict=True)}
    close = [row["system"] for row in others if frozenset((name, row["system"])) not in pairs]
    ends = (best["low"], best["high"])
    leader = say.leading_system(name, best["estimate"], ends, close, len(others))
    yield Statement("estimate", leader, metric)

    worth = every.groupby("metric", sort=False)["effective_ratings"].sum()
    rated, top = int(own["rated"].sum()), str(worth.idxmax())
    better = top if worth[top] > 1.1 * worth[metric] else ""
    is_complete = bool((own["rated"] >= own["scored"]).all())
    rises = bool((own["slope"] > 0).any())
    saved = say.ratings_saved(metric, rated, worth[metric], better, worth[top], is_complete, rises)
    yield Statement("saving", saved, metric)
    yield Statement("caveat", say.must_be_random())
    if (fewest := int(own["rated"].min())) < _FEWEST_CHECKED:
        yield Statement("caveat", say.few_ratings(fewest, _FEWEST_CHECKED))
    more = own["more_ratings"]
    beyond = own.loc[np.isinf(more), "system"].tolist()
    total = int(more[np.isfinite(more)].sum())
    yield Statement("next", say.ratings_needed(options.width, total, beyond, len(own)), metric)
