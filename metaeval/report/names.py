"""What levels and coefficients are called in prose."""

LEVELS = {
    "pooled": "over all outputs",
    "within_item": "within an item",
    "within_system": "within a system",
    "system": "over systems",
}
LEVEL_MEANINGS = {
    "pooled": "Does a higher score mean a better output, whatever its item and system?",
    "within_item": "Of the outputs for one item, does the better one score higher?",
    "within_system": "Of one system's outputs, do the better ones score higher?",
    "system": "Do the better systems score higher?",
}
COEFFICIENTS = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "kendall": "Kendall tau-b",
    "kendall_c": "Kendall tau-c",
    "tau_like": "WMT tau-like",
    "pairwise_accuracy": "Pairwise accuracy",
    "calibrated_accuracy": "Calibrated accuracy",
    "held_out_accuracy": "Held-out accuracy",
    "soft_pairwise_accuracy": "Soft pairwise accuracy",
    "auc": "ROC AUC",
    "average_precision": "Average precision",
}
RESAMPLED = {"items": "items", "systems": "systems", "both": "items and systems", "rows": "rows"}
