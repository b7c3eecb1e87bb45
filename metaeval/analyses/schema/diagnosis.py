"""The tables that say where metrics fail, and which to choose."""

from metaeval.analyses.schema import columns as c
from metaeval.analyses.schema.columns import Schema, count, flag, number, sentence, text


class DiagnosisTables:
    verdict = Schema(
        "a sentence",
        *(c.DIMENSION, text("topic", "what it is about")),
        text("metric", "the metric that it recommends or finds at fault, if any"),
        *(sentence("text", "the sentence"), text("code", "the kind of sentence, for programs")),
    )
    slices = Schema(
        "a metric in a slice of the data",
        *(c.DIMENSION, *c.SLICE, c.METRIC, *c.STATISTIC, c.N, *c.ESTIMATE),
        number("rest", "the agreement outside the slice"),
        number("difference", "`estimate` minus `rest`"),
        number("shortfall", "how far it falls short, allowing for narrow or noisy ratings"),
        *(*c.P_VALUES, c.FLAGGED, c.NOTE),
    )
    biases = Schema(
        "a metric's preference for length or for a system",
        *(c.DIMENSION, c.METRIC, text("factor", "`length` or `system`")),
        *(text("term", "`length`, or the system's name", "system", kind_in="factor"), c.N),
        number("effect", "percentile points of score that the ratings do not explain"),
        *(*c.INTERVAL, *c.P_VALUES, c.FLAGGED),
        flag("corrected", "whether noise in the ratings was corrected for"),
        *(number("longer_by", "the share of extra words that has this effect"), c.NOTE),
        flag("could_be_noise", "a striking effect that noise in the ratings alone could explain"),
    )
    reversals = Schema(
        "two systems that a metric puts in the wrong order",
        *(c.DIMENSION, c.METRIC),
        text("better", "the system that people prefer", "system"),
        text("worse", "the system that the metric prefers", "system"),
        number("rating_gap", "how far apart their ratings are"),
        *(number("score_gap", "how far apart their scores are"), c.P_ADJUSTED),
        flag("flagged", "both gaps are significant after correction"),
    )
    winners = Schema(
        "the leading metric under one choice of level, coefficient and pooling",
        *(c.DIMENSION, *c.STATISTIC, c.POOL, c.METRIC, c.ESTIMATE[0]),
        *(text("runner_up", "the second metric"), number("margin", "the leader's lead over it")),
    )
    disagreements = Schema(
        "an output on which a metric and the ratings disagree",
        *(c.DIMENSION, c.METRIC),
        text("kind", "`overrated`, `underrated`, `pair`, or `agreed` for a system with no other"),
        count("rank", "1 for the worst; a pair is two rows of one rank, the better rated first"),
        *(c.ROW, c.ITEM, c.SYSTEM, number("score", "the raw score")),
        number("rating", "the pooled rating, or the share of votes won"),
        number("score_percentile", "the score's place among all outputs, from 0 to 100"),
        number("rating_percentile", "the rating's place"),
        text("source", "the item's text", "text"),
        text("candidate", "the output's text", "text"),
        text("reference", "the reference that it matches best", "text"),
        text("explanation", "the metric's reason for its score", "text"),
        text("candidate_spans", "the characters that match that reference, as JSON", "text"),
        text("reference_spans", "those of the reference", "text"),
        *(count("references", "how many references the item has"), c.OUTPUT),
    )
    distributions = Schema(
        "a metric's scores at one rating, or in a band of ratings",
        *(c.DIMENSION, c.METRIC, text("band", "the ratings"), number("rating", "their mean"), c.N),
        *(number(f"q{at:02}", f"percentile {at} of the scores") for at in (5, 25, 50, 75, 95)),
    )
    similarities = Schema(
        "two metrics",
        *(c.DIMENSION, *c.METRIC_PAIR, number("spearman", "the correlation of their scores"), c.N),
    )
    plans = Schema(
        "the rated items that it would take to separate the two leading metrics",
        *(c.DIMENSION, *c.STATISTIC, *c.METRIC_PAIR, number("difference", "the first one's lead")),
        *(flag("separated", "whether the lead is clear already"), count("items", "the items now")),
        number("items_needed", "the fresh items that would separate them with a chance of 80%"),
        number("more_items", "those of them that are still to be rated"),
        *(number("fewest_needed", "the items needed if the lead is at its upper end"), c.NOTE),
        number("items_if_gap_holds", "the items needed if the lead is exactly as measured"),
    )
    gaps = Schema(
        "the gap between two scores from which people usually agree with their order",
        *(c.DIMENSION, c.METRIC, c.LEVEL, number("agreement", "how often people are to agree")),
        number("gap", "the gap in score"),
        number("share_of_pairs", "the share of pairs that are so far apart"),
        *(count("pairs", "the pairs that were compared"), c.NOTE),
        number("widest_agreement", "how often people agree at the widest gaps"),
    )
    combinations = Schema(
        "a weighted sum of metrics against the best single one",
        *(c.DIMENSION, *c.STATISTIC, text("combination", "the weights and metrics"), c.ESTIMATE[0]),
        *(text("best_metric", "the best single metric"), number("best_estimate", "its agreement")),
        *(number("difference", "the sum's gain"), *c.INTERVAL),
        *(flag("better", "whether the gain is clear and large enough to matter"), c.NOTE),
    )
