"""How many rated items would separate the two leading metrics.

A standard error falls with the root of the number of items. The gap d that was found is itself
uncertain, by its standard error s. So fresh items give a gap that is normal about d, with variance
s² plus their own, and the plan is for the chance that this is significant: its assurance
(with a flat prior). Taking d as the truth promises 80% and often gives half.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.legacy import Row
from metaeval.stats.names import Resample
from metaeval.wording import diagnosis as say

POWER = 0.8


def items_for_gap(items: int, gap: float, se: float, alpha: float) -> float:
    """The items that would find a true gap of this size."""
    return float(np.ceil(items * ((ndtri(1 - alpha / 2) + ndtri(POWER)) * se / gap) ** 2))


def items_needed(items: int, gap: float, se: float, alpha: float) -> float:
    """The items that would separate the two, whichever of them turns out to be the better."""
    from scipy.optimize import brentq

    def shortfall(log_times: float) -> float:
        new_se = np.exp(-log_times / 2)
        margin, spread = ndtri(1 - alpha / 2) * new_se, np.hypot(1, new_se)
        return float(POWER - ndtr((np.array([gap, -gap]) / se - margin) / spread).sum())

    return float(np.ceil(items * np.exp(brentq(shortfall, -80, 20))))


def plan_items(dimension: str, board: Leaderboard, items: int, resample: Resample | None) -> Row:
    first, second = board.contenders[:2]
    pair, separated = board.compare(first, second), board.beats(first, second)
    needed = if_true = fewest = np.nan
    if resample in ("systems", "both"):
        note = say.items_may_not_suffice()
    elif not np.isfinite(pair.se):
        note = say.nothing_to_plan_from()
    elif not pair.difference > 0 or pair.se == 0:
        note = say.leaders_are_equal()
    else:
        # At worst, Holm's correction divides alpha among the pairs that are still open.
        still_open = separated + sum(c.p_adjusted > board.alpha for c in board.comparisons.values())
        alpha = board.alpha / max(still_open, 1)
        needed = items_needed(items, pair.difference, pair.se, alpha)
        if_true = items_for_gap(items, pair.difference, pair.se, alpha)
        fewest = items_for_gap(items, pair.high, pair.se, alpha)
        note = say.already_separated() if separated else say.plan_allows_for_luck()
    return {
        "dimension": dimension,
        "level": board.level,
        "coefficient": board.coefficient,
        "metric_a": first,
        "metric_b": second,
        "difference": pair.difference,
        "separated": separated,
        "items": items,
        "items_needed": needed,
        "more_items": 0 if separated else np.maximum(needed - items, 0),
        "fewest_needed": fewest,
        "note": note,
        "items_if_gap_holds": if_true,
    }
