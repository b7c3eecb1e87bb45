"""The tables of `metaeval probe`."""

from metaeval.analyses.schema import columns as c
from metaeval.analyses.schema.columns import Schema, flag, number, text

_PROBE = text("probe", "the change"), text("expectation", "whether it should lower the score")


_CONTEST_SCORES = (
    number("wrong_score", "the wrong answer's score, or its mean"),
    number("rewording_score", "the correct rewording's score, or its mean"),
)


class ProbeTables:
    rewordings = Schema(
        "a metric on one kind of wrong answer, set against a correct rewording",
        *(_PROBE[0], text("description", "how the wrong answer is made"), c.METRIC, c.N),
        *(number("share", "how often the wrong answer gets the worse score"), *c.INTERVAL),
        *(*_CONTEST_SCORES, c.NOTE),
    )
    rewording_examples = Schema(
        "a metric on one wrong answer and one correct rewording",
        *(_PROBE[0], c.ITEM, text("reference", "what the wrong answer was made from", "text")),
        text("wrong", "the wrong answer", "text"),
        *(text("rewording", "the correct rewording", "text"), c.METRIC, *_CONTEST_SCORES),
        flag("right", "whether the wrong answer got the worse score"),
    )
    probes = Schema(
        "a metric on one kind of synthetic change",
        *(*_PROBE, text("description", "what is done to the answer"), c.METRIC, c.N),
        *(number("share", "how often the score moves the right way"), *c.INTERVAL),
        number("mean_change", "the mean change in score"),
        *(number("relative_change", "-1 is a fall to a wrong answer's score"), c.NOTE),
    )
    probe_examples = Schema(
        "a metric on one changed answer",
        *(*_PROBE, c.ITEM, text("original", "the correct answer", "text")),
        *(text("changed", "the answer after the change", "text"), c.METRIC),
        *(number("score_before", "the first one's score"), number("score_after", "the second's")),
        flag("right", "whether the score moved as it should"),
    )
    catalogue_findings = Schema(
        "a metric on a catalogue set of the same task",
        *(text("dataset", "the set"), text("task", "its task")),
        *(text("dimension", "its main dimension"), *c.STATISTIC, c.METRIC, *c.ESTIMATE),
        number("rank", "the metric's group; 1 leads"),
    )
