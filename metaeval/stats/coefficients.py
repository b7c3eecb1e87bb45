"""Every coefficient, declared once. Options, tables, verdicts and reports read this list.

A formula is a quotient of counts over weighted rows, each of shape (groups, draws). A weight of k
gives the value that k copies of the row would, so ones give the estimate and counts give a
bootstrap draw. It is undefined where the divisor is 0. `metaeval --help` reads this module, so
formulas use the arrays' own operators and nothing heavy is imported.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from metaeval.arrays import Floats
    from metaeval.stats.bootstrap import Measure
    from metaeval.stats.formulas import WeightedRows

    Quotient = tuple[Floats, Floats]

Family = Literal["correlation", "accuracy", "classifier", "other"]


@dataclass(frozen=True)
class Definition:
    """title: its name within a sentence.

    family: a correlation has Fisher's and Williams's formulas, an accuracy can be taken over
        votes, and a classifier figure needs accept-or-reject ratings.
    formula: None for those that `Measure` fits or simulates.
    lowest: the lower end of its range. The upper end is 1.
    chance: what scores that know nothing would get, where that is not 0.
    """

    title: str
    family: Family
    formula: Callable[[WeightedRows], Quotient] | None
    lowest: float = 0.0
    chance: Callable[[Measure], float] | None = None

    @property
    def heading(self) -> str:
        return self.title[0].upper() + self.title[1:]


def _correlation(xx: Floats, yy: Floats, xy: Floats) -> Quotient:
    return xy, (xx.clip(min=0) * yy.clip(min=0)) ** 0.5


def _tau_b(data: WeightedRows) -> Quotient:
    pairs = data.pairs()
    return _correlation((pairs.total**2 - pairs.score_equal) / 2, pairs.rated_apart, pairs.surplus)


def _tau_c(data: WeightedRows) -> Quotient:
    pairs = data.pairs()
    classes = pairs.distinct_scores.clip(max=pairs.distinct_ratings)
    return 2 * pairs.surplus * classes, pairs.total**2 * (classes - 1)


def _tau_like(data: WeightedRows) -> Quotient:
    """WMT's tau over the pairs rated clearly apart. A tie in score counts against the metric."""
    pairs = data.clear_pairs()
    return 2 * pairs.concordant - pairs.rated_apart, pairs.rated_apart


def _accuracy(data: WeightedRows) -> Quotient:
    """The share of pairs that both sides order the same way, or both tie."""
    pairs, different = data.pairs(), data.pairs_of_different_rows()
    return different + pairs.concordant - (pairs.total**2 - pairs.both_equal) / 2, different


def _calibrated_accuracy(data: WeightedRows) -> Quotient:
    """Pairwise accuracy when scores within epsilon of each other are a tie."""
    different = data.pairs_of_different_rows()
    concordant, missed_ties = data.distant_pairs(data.epsilons)
    return concordant + different - data.pairs().rated_apart - missed_ties, different


def _auc(data: WeightedRows) -> Quotient:
    pairs = data.pairs()
    return pairs.concordant + pairs.tied_in_score_only / 2, pairs.rated_apart


def _average_precision(data: WeightedRows) -> Quotient:
    """The mean precision at the accepted rows, where some are rejected too."""
    total, accepted, precisions = data.precisions()
    return precisions, accepted * (accepted < total)


def _tie_or_coin(measure: Measure) -> float:
    return measure.chance_accuracy()


COEFFICIENTS = {
    "pearson": Definition("Pearson", "correlation", lambda d: _correlation(*d.moments()), -1),
    "spearman": Definition(
        "Spearman", "correlation", lambda d: _correlation(*d.rank_moments()), -1
    ),
    "kendall": Definition("Kendall's tau-b", "correlation", _tau_b, -1),
    "kendall_c": Definition("Kendall's tau-c", "correlation", _tau_c, -1),
    "tau_like": Definition("WMT tau-like", "other", _tau_like, -1),
    "pairwise_accuracy": Definition("pairwise accuracy", "accuracy", _accuracy, 0, _tie_or_coin),
    "calibrated_accuracy": Definition(
        "calibrated accuracy", "accuracy", _calibrated_accuracy, 0, _tie_or_coin
    ),
    "held_out_accuracy": Definition("held-out accuracy", "accuracy", None, 0, _tie_or_coin),
    "soft_pairwise_accuracy": Definition(
        "soft pairwise accuracy", "other", None, 0, lambda measure: measure.soft.chance
    ),
    "auc": Definition("ROC AUC", "classifier", _auc, 0, lambda measure: 0.5),
    "average_precision": Definition(
        "average precision", "classifier", _average_precision, 0, lambda m: m.chance_precision()
    ),
}
