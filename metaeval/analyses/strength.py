"""How good an estimate is, on one scale for every coefficient, and how a sentence gives it."""

import numpy as np

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.prose import decimal
from metaeval.stats.names import COEFFICIENTS

# On the scale of Pearson's r, the agreement below which a metric is not recommended.
WEAK = {"outputs": 0.3, "systems": 0.6}
# The lower end of a recommended metric's interval reaches this, on the same scale.
LOWEST = 0.3
# With fewer, a metric is judged for those systems alone.
FEWEST_SYSTEMS = 6
_WITHIN = {"within_item": " within items", "within_system": " within systems"}


def strength(board: Leaderboard, metric: str, value: float | None = None) -> float:
    """An estimate on the scale of Pearson's r, roughly, so that one rule serves every coefficient.

    Coefficients that count pairs are mapped as Kendall's tau is for normal data.
    """
    chance, value = board.chance(metric), board.estimate(metric) if value is None else value
    gain = (value - chance) / (1 - chance) if chance < 1 else 0.0
    if board.coefficient in ("pearson", "spearman"):
        return gain
    return float(np.sin(np.pi / 2 * max(gain, -1)))


def beats_chance(board: Leaderboard, metric: str, clearly: bool = False) -> bool:
    """Without an interval the estimate is taken at its word, unless the answer must be clear."""
    low, chance = board.entries[metric].low, board.chance(metric)
    return bool(low > chance if clearly else strength(board, metric) > 0 and not low <= chance)


def length_estimate(board: Leaderboard) -> float:
    """The baseline's, with length read whichever way round does better. NaN without one."""
    length = board.estimate(board.baseline) if board.baseline else np.nan
    return float(np.fmax(length, board.flipped(length)))


def better_length(board: Leaderboard) -> str:
    """Which outputs it is better to prefer, going by length alone."""
    return "shorter" if length_estimate(board) > board.estimate(board.baseline) else "longer"


def leads_flipped(board: Leaderboard, other: str) -> bool:
    """Whether the leader is clearly above `other` with its sign flipped.

    No such pair was tested, so the margins of the two intervals decide.
    """
    own, best = board.entries[other], board.entries[board.leader]
    margin = np.nan_to_num(np.hypot(own.estimate - own.low, best.estimate - best.low))
    return bool(best.estimate - margin > board.flipped(own.estimate))


def runs_against(board: Leaderboard, metric: str) -> bool:
    return board.symmetric and bool(board.entries[metric].high < board.chance(metric))


def coefficient_title(board: Leaderboard) -> str:
    """The coefficient's name, or "" where an estimate is a share of votes."""
    return "" if board.counts_votes else COEFFICIENTS[board.coefficient].title


def titled(board: Leaderboard, value: float) -> str:
    """Return "Pearson 0.44", or "71% of votes"."""
    if board.counts_votes:
        return f"{value:.0%} of votes"
    return f"{coefficient_title(board)} {decimal(value)}"


def described(board: Leaderboard, metric: str, adjusted: tuple[float, float] | None = None) -> str:
    """Return "bleu (Pearson 0.44 within items, 95% interval 0.41 to 0.47)".

    adjusted: for a metric that was chosen, the interval that allows for that.
    """
    entry, as_share = board.entries[metric], board.counts_votes
    text = ("picks the winner in " if as_share else "") + titled(board, entry.estimate)
    text += _WITHIN.get(board.level, "")
    low, high = adjusted or (entry.low, entry.high)
    if not np.isnan(low):
        name = "adjusted interval" if adjusted and len(board.contenders) > 1 else "interval"
        ends = f"{decimal(low, as_share)} to {decimal(high, as_share)}"
        text += f", {100 * (1 - board.alpha):g}% {name} {ends}"
    return f"{metric} ({text})"
