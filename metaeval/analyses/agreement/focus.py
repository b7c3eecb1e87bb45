"""One metric of interest, whose comparisons are corrected for their own number alone."""

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import Leaderboards
from metaeval.analyses.legacy import Tables
from metaeval.stats.names import Correction
from metaeval.stats.ranking import adjust_p
from metaeval.wording.suites import comparisons_in_focus

_CELL = ["dimension", "level", "coefficient"]


def focused(
    found: Tables, focus: str, correction: Correction, alpha: float, baselines: set[str]
) -> Tables:
    """The tables of agreement, with the focus's pairs set apart and the groups that follow."""
    pairs, correlations = found.frames["comparisons"], found.frames["correlations"].copy()
    is_second = pairs["metric_b"] == focus
    flipped = pairs.assign(
        metric_a=pairs["metric_b"],
        metric_b=pairs["metric_a"],
        difference=0 - pairs["difference"],
        low=0 - pairs["high"],
        high=0 - pairs["low"],
    )
    pairs = pd.concat([pairs[~is_second], flipped[is_second]]).sort_index()
    own, others = pairs[pairs["metric_a"] == focus], pairs[pairs["metric_a"] != focus]
    adjusted = {
        name: own.groupby(_CELL)[raw].transform(lambda p: adjust_p(p.to_numpy(), correction))
        for name, raw in (("p_adjusted", "p"), ("same_systems_p", "same_systems_raw_p"))
    }
    frames = {"comparisons": own.assign(**adjusted), "other_comparisons": others}
    for dimension, rows in correlations.groupby("dimension"):
        tables = {name: each[each["dimension"] == dimension] for name, each in frames.items()}
        boards = Leaderboards({**tables, "correlations": rows}, baselines, alpha)
        cells = zip(rows["level"], rows["coefficient"], rows["metric"], strict=True)
        ranks = [boards.at(level, name).groups.get(metric, np.nan) for level, name, metric in cells]
        correlations.loc[rows.index, "rank"] = ranks
    return found | Tables.of(
        {"correlations": correlations, **frames}, [comparisons_in_focus(focus)]
    )
