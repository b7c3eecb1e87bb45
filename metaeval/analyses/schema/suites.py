"""The tables of a suite, and of a sweep."""

from metaeval.analyses.schema import columns as c
from metaeval.analyses.schema.agreement import AgreementTables
from metaeval.analyses.schema.columns import Schema, count, flag, number, text

_STUDY = text("study", "the study's name", "study")
_VERSUS = (
    text("versus", "the metric that it is tested against: the focus, or else the best"),
    number("difference", "its agreement minus that metric's"),
    c.P_ADJUSTED,
    flag("significant", "whether that difference is significant after correction"),
)
_BEST = flag("best", "whether it leads; the length baseline never does")
_RANK = number("rank", "the metric's group; 1 leads")


class SuiteTables:
    other_comparisons = Schema(
        "a pair of metrics of which neither is the focus, in a study that has one",
        *AgreementTables.comparisons.columns.values(),
    )
    suite = Schema(
        "a metric at the headline level and coefficient of one dimension of one study",
        *(_STUDY, c.DIMENSION, *c.STATISTIC, c.METRIC, *c.ESTIMATE, c.N, _RANK, _BEST),
        *(*_VERSUS, c.NOTE),
    )
    overall = Schema(
        "a metric over a whole suite",
        c.METRIC,
        number("mean", "its mean agreement over `suite`; empty if it has a gap there"),
        *c.INTERVAL,
        number("mean_rank", "its mean place among the metrics that have no gap"),
        _RANK,
        count("studies", "the studies in which it has an estimate"),
        *(_BEST, *_VERSUS, c.NOTE),
    )
    overall_comparisons = Schema(
        "a pair of metrics over a whole suite",
        *c.METRIC_PAIR,
        number("difference", "the first one's mean agreement minus the second's"),
        *(*c.INTERVAL, *c.P_VALUES),
        count("n", "the dimensions, over all studies, on which both have an estimate"),
    )
    gaps_in_suite = Schema(
        "a metric that could not run in a study, or a study that failed (`metric` is empty)",
        *(_STUDY, c.METRIC, c.NOTE),
    )
    sweep = Schema(
        "a metric at one value of a swept option",
        *(c.DIMENSION, *c.STATISTIC, text("option", "what is swept"), text("value", "its value")),
        *(c.METRIC, *c.ESTIMATE, c.N),
        number("difference", "the estimate minus that at the option's last value"),
        number("difference_low", "the lower end of that difference's interval"),
        number("difference_high", "its upper end"),
        count("choices", "the random choices of references that were averaged"),
        c.NOTE,
    )
