"""What levels and coefficients are called in prose."""

from metaeval.stats.coefficients import COEFFICIENTS as DEFINITIONS

LEVELS = {
    "pooled": "over all outputs",
    "within_item": "among the outputs for one item",
    "within_system": "among one system's outputs",
    "system": "over systems",
}
LEVEL_MEANINGS = {
    "pooled": "Does a better score mean a better output, whatever its item and system?",
    "within_item": "Of the outputs for one item, does the better one get the better score?",
    "within_system": "Of one system's outputs, do the better ones get better scores?",
    "system": "Do the better systems get better scores?",
}
VOTE_MEANING = "Does the winner get the better score?"
COEFFICIENTS: dict[str, str] = {name: each.heading for name, each in DEFINITIONS.items()}
RESAMPLED = {"items": "items", "systems": "systems", "both": "items and systems", "rows": "rows"}
POOLS = {
    "mean": "averaged",
    "median": "their median",
    "z": "standardised for each rater",
    "each": "each on its own",
    "adjusted": "less each rater's offset",
}
TESTS = {
    "t": "a paired t test on the standard error of the shared bootstrap draws",
    "swaps": "swaps of whole systems at the system level",
    "item_permutation": "a permutation test that swaps items",
    "system_permutation": "a permutation test that swaps systems",
    "crossed_permutation": "a permutation test that swaps items and systems",
    "williams": "Williams's test",
    "fisher": "Fisher's z test",
}
CORRECTIONS = {"holm": "Holm's method", "benjamini_hochberg": "the Benjamini-Hochberg method"}
# Column headings that a newcomer cannot decode. A table that has one explains it underneath.
TERMS = {
    "p, corrected": "A small p means that chance is an unlikely cause. It is corrected for the "
    "number of tests and an interval is not, so an interval can exclude 0 where p is large.",
    "Accuracy": "Accuracy is how often the label is exactly people's.",
    "Kappa": "Kappa is accuracy rescaled so that chance is 0 and perfect is 1.",
    "Linear kappa": "Linear kappa gives part of the credit for a near miss.",
    "Quadratic kappa": "Quadratic kappa counts a miss by the square of its size.",
    "MCC": "MCC is Matthews' correlation between the labels: 0 is chance, and 1 is perfect.",
    "Balanced accuracy": "Balanced accuracy weighs each of people's labels equally.",
    "True positive rate": "The true positive rate is the share of good outputs that are accepted.",
    "True negative rate": "The true negative rate is the share of bad outputs that are rejected.",
    "Offset": "The offset is the judge's grade minus the raters' mean.",
    "Alpha over runs": "Alpha is 1 if repeated runs always agree, and 0 if only by chance.",
}
