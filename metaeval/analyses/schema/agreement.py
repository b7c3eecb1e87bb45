"""The tables of scores, and of their agreement with the ratings."""

from dataclasses import replace

from metaeval.analyses.schema import columns as c
from metaeval.analyses.schema.columns import Schema, count, number, text

_THRESHOLD = number("threshold", "the score from which outputs are accepted")
_PRECISION = number("precision", "the share of accepted outputs that people accept")
_RECALL = number("recall", "the share of outputs that people accept which are accepted")
_DECISIONS = (
    *(number("f_beta", "the F-score"), _PRECISION, _RECALL),
    number("accuracy", "the share of outputs on which it agrees with people"),
    count("true_positives", "outputs rightly accepted"),
    count("false_positives", "outputs wrongly accepted"),
    count("false_negatives", "outputs wrongly rejected"),
    count("true_negatives", "outputs rightly rejected"),
)


class AgreementTables:
    scores = Schema(
        "an output", c.ROW, c.ITEM, c.SYSTEM, others="each metric's raw score, under its label"
    )
    correlations = Schema(
        "a metric at one level and coefficient",
        *(c.DIMENSION, c.METRIC, *c.STATISTIC, *c.ESTIMATE, c.N, c.POOL),
        text("resample", "what the bootstrap drew"),
        *(c.NOTE, c.SE),
        number("rank", "the metric's group; 1 leads"),
        number("first_place", "the share of draws in which the metric comes first"),
        number("chance", "what a random score would get, where that is not 0"),
        number("same_systems_low", "at system level, the lower end for these systems on new items"),
        number("same_systems_high", "the upper end for these systems on new items"),
        number(
            "noise_ceiling", "what the systems' true quality would get against their mean ratings"
        ),
    )
    comparisons = Schema(
        "a pair of metrics",
        *(c.DIMENSION, *c.STATISTIC, *c.METRIC_PAIR),
        number("difference", "the first one's agreement minus the second's"),
        *(*c.INTERVAL, *c.P_VALUES, text("test", "the test that gave p"), c.NOTE, c.SE, c.N),
        number("same_systems_p", "at system level, `p_adjusted` for these systems on new items"),
        number("same_systems_raw_p", "`same_systems_p` before its correction"),
    )
    systems = Schema(
        "a system under a metric",
        *(c.DIMENSION, c.SYSTEM, c.METRIC),
        number("score", "the corpus score, or else the mean score"),
        number("rating", "the raw mean rating, or the share of votes won"),
        count("n", "the system's outputs"),
        number("score_rank", "the system's place by score"),
        number("rating_rank", "its place by rating"),
        number("pooled_rating", "the mean rating under `pool`"),
        number("rating_strength", "for votes, the Bradley-Terry strength, which the rank follows"),
        number("score_strength", "the same, from the votes that the metric's scores cast"),
    )
    raters = Schema(
        "a dimension",
        c.DIMENSION,
        *(
            number(f"alpha_{scale}", f"Krippendorff's alpha, for {scale} ratings")
            for scale in ("nominal", "ordinal", "interval")
        ),
        count("candidates", "the outputs that were rated twice or more"),
        count("ratings", "their ratings"),
        *(count("raters", "the raters with an id"), c.NOTE),
    )
    ceilings = Schema(
        "one rater (`metric` is `raters`) or a metric, against the other raters",
        *(c.DIMENSION, *c.STATISTIC, c.METRIC, *c.ESTIMATE, c.N, c.NOTE),
    )
    thresholds = Schema(
        "a metric as a classifier of accept-or-reject ratings",
        *(c.DIMENSION, c.METRIC, _THRESHOLD),
        text("accept", "`at least` or `at most` the threshold"),
        number("beta", "the weight of recall"),
        *(*_DECISIONS, c.N, c.NOTE),
        number("rounded_threshold", "a threshold with few digits that gives the same counts"),
        *(
            replace(each, name=f"held_out_{each.name}", meaning=f"`{each.name}`, cross-validated")
            for each in _DECISIONS
        ),
    )
    curves = Schema(
        "a point of a metric's ROC and precision-recall curves",
        *(c.DIMENSION, c.METRIC, _THRESHOLD),
        number("false_positive_rate", "the share of outputs that people reject which are accepted"),
        *(_RECALL, _PRECISION),
    )
