"""The names of levels, coefficients and procedures. Option modules import this, so it is light."""

from typing import Literal

Level = Literal["pooled", "within_item", "within_system", "system"]
Coefficient = Literal[
    "pearson",
    "spearman",
    "kendall",
    "kendall_c",
    "tau_like",
    "pairwise_accuracy",
    "calibrated_accuracy",
    "held_out_accuracy",
    "soft_pairwise_accuracy",
    "auc",
    "average_precision",
]
Resample = Literal["items", "systems", "both", "rows"]
Correction = Literal["holm", "benjamini_hochberg"]

DEFAULT_COEFFICIENTS: tuple[Coefficient, ...] = ("pearson", "spearman", "kendall")
CORRELATIONS: tuple[Coefficient, ...] = ("pearson", "spearman", "kendall", "kendall_c")
ACCURACIES: tuple[Coefficient, ...] = (
    "pairwise_accuracy",
    "calibrated_accuracy",
    "held_out_accuracy",
)
CLASSIFIER_COEFFICIENTS: tuple[Coefficient, ...] = ("auc", "average_precision")


def lowest_value(coefficient: Coefficient) -> float:
    """Correlations run from -1 to 1, and shares from 0 to 1."""
    return -1.0 if coefficient in (*CORRELATIONS, "tau_like") else 0.0
