"""What levels and coefficients are called in prose."""

from metaeval.stats.names import COEFFICIENTS as DEFINITIONS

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

# The titles of the sections that several analyses share.
ON_OUTPUTS = "Which metric judges single outputs best?"
ON_SYSTEMS = "Which metric ranks systems best?"
FAULTS = "Where do the metrics fail?"
GAPS = "What does a gap in score mean?"
OTHER_MEASURES = "What do other measures of agreement say?"
