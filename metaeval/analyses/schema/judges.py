"""The tables of judges, and of systems' estimated human scores."""

from metaeval.analyses.schema import columns as c
from metaeval.analyses.schema.columns import Schema, count, flag, number, text

_ROLE = text("role", "`judge`, or a baseline: `constant` or `rater`")


class JudgeTables:
    judges = Schema(
        "a statistic of a judge or a baseline",
        *(c.DIMENSION, c.METRIC, text("statistic", "its name, as in the guide to judges")),
        *(number("estimate", "its value"), *c.INTERVAL),
        count("n", "the outputs or pairs that it rests on; under `pool=each`, the rows"),
        *(_ROLE, number("p", "for `first_slot_share`, the sign test's p-value"), c.NOTE),
    )
    confusion = Schema(
        "people's label beside a judge's",
        *(c.DIMENSION, c.METRIC),
        number(
            "rating", "people's label: a step, a nominal label's number, or 1, 0, -1 for A, tie, B"
        ),
        number("score", "the judge's label, likewise"),
        count("n", "how often the two meet"),
        text("rating_label", "people's label in words", "label"),
        text("score_label", "the judge's label in words", "label"),
    )
    replacement = Schema(
        "the alternative annotator test of a judge or of the commonest label",
        *(c.DIMENSION, c.METRIC),
        number("winning_rate", "the share of raters that it is shown to match, within the margin"),
        number("advantage", "how often it does at least as well as a rater, averaged over raters"),
        number("margin", "the test's epsilon"),
        count("raters", "the raters with enough labels to be tested"),
        flag("passed", "the winning rate is at least a half; a constant can pass too"),
        _ROLE,
        text("constant", "the constant answer; for a judge, the one that does best", "label"),
        *(number("lead", "its advantage less that constant's"), *c.INTERVAL),
        flag("beats_constant", "the lead's interval is above 0"),
        *(flag("can_replace", "it passed, and beats the constant"), c.NOTE),
    )
    failures = Schema(
        "the replies of a judge that failed at times: for all systems, or for one",
        *(c.DIMENSION, c.METRIC, c.SYSTEM),
        count("replies", "the replies on rated outputs, empty ones included"),
        count("failed", "those that give no grade"),
        *(number("rating_gap", "people's mean where one failed, less elsewhere"), *c.INTERVAL),
    )
    estimates = Schema(
        "a system's mean rating, estimated with one metric",
        *(c.DIMENSION, c.METRIC, c.SYSTEM),
        *(number("estimate", "the mean rating, on the ratings' own scale"), *c.INTERVAL),
        *(count("rated", "its rated outputs"), count("scored", "its outputs with a score")),
        number("ratings_only", "the mean of the rated outputs alone"),
        number(
            "effective_ratings", "how many rated outputs would be as precise without the metric"
        ),
        number("ratings_low", "the lower end of the interval of `ratings_only`"),
        number("ratings_high", "its upper end"),
        number("slope", "the gain in rating for one unit of score in the better direction"),
        number("wanted_width", "`width`, or else half of this interval's"),
        number(
            "more_ratings", "further outputs to rate for that width; infinite if there are too few"
        ),
        c.NOTE,
    )
    estimate_gaps = Schema(
        "a pair of systems, compared with one metric's help",
        *(c.DIMENSION, c.METRIC),
        text("system_a", "the first system", "system"),
        text("system_b", "the second system", "system"),
        *(number("difference", "the first one's mean rating less the second's"), *c.INTERVAL),
        *(*c.P_VALUES, flag("paired", "estimated from the differences by item")),
    )
