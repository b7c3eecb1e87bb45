"""The coefficients, levels and procedures by name. Options, tables and reports read these lists.

`metaeval --help` imports this module, so it imports nothing heavy. The arithmetic is in `formulas`.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal


@dataclass(frozen=True)
class Definition:
    """title: its name within a sentence.

    family: a correlation has Fisher's and Williams's formulas, an accuracy can be taken over
        votes, and a classifier figure needs accept-or-reject ratings.
    lowest: the lower end of its range. The upper end is 1.
    is_swappable: whether a test can swap two metrics' scores, as nothing was fitted to either.
    """

    title: str
    family: Literal["correlation", "accuracy", "classifier", "other"]
    lowest: float = 0.0
    is_swappable: bool = True

    @property
    def heading(self) -> str:
        return self.title[0].upper() + self.title[1:]


COEFFICIENTS = {
    "pearson": Definition("Pearson", "correlation", lowest=-1),
    "spearman": Definition("Spearman", "correlation", lowest=-1),
    "kendall": Definition("Kendall's tau-b", "correlation", lowest=-1),
    "kendall_c": Definition("Kendall's tau-c", "correlation", lowest=-1),
    "tau_like": Definition("WMT tau-like", "other", lowest=-1),
    "pairwise_accuracy": Definition("pairwise accuracy", "accuracy"),
    "calibrated_accuracy": Definition("calibrated accuracy", "accuracy", is_swappable=False),
    "held_out_accuracy": Definition("held-out accuracy", "accuracy", is_swappable=False),
    "soft_pairwise_accuracy": Definition("soft pairwise accuracy", "other", is_swappable=False),
    "auc": Definition("ROC AUC", "classifier"),
    "average_precision": Definition("average precision", "classifier"),
}

if TYPE_CHECKING:
    Coefficient = str
else:
    Coefficient = Literal[tuple(COEFFICIENTS)]
Level = Literal["pooled", "within_item", "within_system", "system"]
Resample = Literal["items", "systems", "both", "rows"]
Correction = Literal["holm", "benjamini_hochberg"]

DEFAULT_COEFFICIENTS: tuple[Coefficient, ...] = ("pearson", "spearman", "kendall")
CORRELATIONS, ACCURACIES, CLASSIFIER_COEFFICIENTS = (
    tuple(name for name, each in COEFFICIENTS.items() if each.family == family)
    for family in ("correlation", "accuracy", "classifier")
)
# At the system level, these have a standard error that follows from the number of systems.
CLOSED_FORM = (*CORRELATIONS, "pairwise_accuracy")
SWAPPABLE = tuple(name for name, each in COEFFICIENTS.items() if each.is_swappable)


def lowest_value(coefficient: Coefficient) -> float:
    """Correlations run from -1 to 1, and shares from 0 to 1."""
    return COEFFICIENTS[coefficient].lowest


# Those that count pairs, and so can be taken over just the pairs that were voted on.
ON_VOTES: tuple[Coefficient, ...] = (*ACCURACIES, "kendall", "tau_like")
