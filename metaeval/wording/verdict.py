"""Which metric to use, how sure that is, and what to do next.

`best` is a metric with its `figure`. `remarks` are sentences that follow. `raters` is who rated.
`title` is the coefficient's, and is empty where a figure is a share of votes.
"""

from collections.abc import Sequence
from math import isnan

from metaeval.findings import Severity
from metaeval.prose import counted, decimal, listed, sentences, spelt, they, two_digits
from metaeval.wording.note import note

_USES = {"outputs": "judging single outputs", "systems": "ranking systems"}
_LEVELS = {"within_item": " within items", "within_system": " within systems"}
_finding = note(Severity.NOTICE)


def raters_called(model_labelled: bool) -> str:
    return "the model's labels" if model_labelled else "people"


@_finding
def figure(metric: str, title: str, level: str, ends: Sequence[float], confidence: float) -> str:
    """Return "bleu (Pearson 0.44 within items, 95% interval 0.41 to 0.47)"."""
    estimate, low, high = (decimal(value, not title) for value in ends)
    text = f"{title} {estimate}" if title else f"picks the winner in {estimate} of votes"
    interval = "" if isnan(ends[1]) else f", {100 * confidence:g}% interval {low} to {high}"
    return f"{metric} ({text}{_LEVELS.get(level, '')}{interval})"


@_finding
def recommended(use: str, best: str, remarks: Sequence[str]) -> str:
    return sentences(f"For {_USES[use]}, use {best}.", *remarks)


@_finding
def withheld(use: str, best: str) -> str:
    text = f"Until that is settled, no metric can be recommended for {_USES[use]}."
    return f"{text} As the data stands, {best} leads."


@_finding
def as_it_stands(refusal: str) -> str:
    return f"As the data stands, {refusal[0].lower()}{refusal[1:]}"


@_finding
def too_few(use: str, count: int, unit: str, fewest: int, best: str, remarks: Sequence[str]) -> str:
    text = f"With only {counted(count, unit)}, no metric can be chosen for {_USES[use]}"
    return sentences(f"{text}: that takes {fewest}.", best and f"So far {best} leads.", *remarks)


@_finding
def could_be_chance(use: str, under: str, best: str, remarks: Sequence[str]) -> str:
    text = f"{_no_metric(under)} is shown to do better than chance at {_USES[use]}."
    return sentences(text, f"The closest is {best}.", *remarks)


@_finding
def too_weak(use: str, under: str, best: str, remarks: Sequence[str]) -> str:
    text = f"{_no_metric(under)} is good enough for {_USES[use]}."
    return sentences(text, f"The closest is {best}.", *remarks)


@_finding
def no_better_than_length(
    use: str, best: str, length: float, shortest: bool, votes: bool, remarks: Sequence[str]
) -> str:
    return sentences(
        f"No metric can be recommended for {_USES[use]}, because preferring "
        f"{'shorter' if shortest else 'longer'} outputs does at least as well "
        f"({decimal(length, votes)}). The closest is {best}.",
        *remarks,
    )


@_finding
def systems_too_alike(best: str) -> str:
    return (
        "The raters hardly tell these systems apart, so no metric can be chosen for "
        f"{_USES['systems']}. {best} leads, but in matching an order that is mostly noise."
    )


@_finding
def only_the_baseline(best: str) -> str:
    return f"Only the baseline was measured, {best}, so there is no metric to recommend."


@_finding
def nothing_measured(use: str, reason: str) -> str:
    return sentences(f"No metric could be measured for {_USES[use]}.", reason)


def _no_metric(under: str) -> str:
    return f"By {under}, no metric" if under else "No metric"


# Remarks on the leader


@_finding
def moderate(raters: str) -> str:
    return f"It agrees with {raters} only moderately, so expect many wrong calls."


@_finding
def ties_count() -> str:
    return "Ties can pull this coefficient down, so look at a correlation too."


@_finding
def pairs_in_order(right: int, pairs: int, raters: str) -> str:
    return (
        f"It puts {right:,} of {counted(pairs, 'pair')} of systems in the same order as {raters}."
    )


@_finding
def zero_for_systems(count: int) -> str:
    return f"But it is 0 for {spelt(count)} systems, and cannot order those."


@_finding
def length_ranks_as_well(shortest_first: bool) -> str:
    return f"Length alone{', shortest first,' * shortest_first} ranks them at least as well."


@_finding
def length_is_close() -> str:
    return "It is not clearly better than going by length alone."


@_finding
def lead_untested() -> str:
    return "Its lead over the others was not tested."


@_finding
def clearly_ahead(others: Sequence[str], of_all: bool) -> str:
    return f"It is clearly ahead of {'every other metric' if of_all else listed(others)}."


@_finding
def level_with(others: Sequence[str], with_all: bool) -> str:
    names = "any of the other metrics" if with_all else listed(others, most=6, word="or")
    return f"This data cannot tell it apart from {names}."


@_finding
def passed_over(others: Sequence[str], level: str) -> str:
    groups = {"pooled": "outputs", "within_item": "items"}.get(level, "systems")
    return f"{they(others, 'score')} higher, but only by leaving out some of the {groups}."


@_finding
def better_where_defined(others: Sequence[str]) -> str:
    return f"It loses to {listed(others)} where both have a figure, but covers more of the data."


# The leader beside a rater and beside length


@_finding
def ceiling(metric: str, ours: float, theirs: float, title: str, by_model: bool, side: int) -> str:
    """side: 1 where the metric is clearly above one rater, -1 where clearly below, and else 0."""
    rater = "labeller" if by_model else "rater"
    one, own = decimal(theirs, not title), decimal(ours, not title)
    one = f"at {title} {one}" if title else f"in {one} of votes"
    how = {1: ", which is clearly more", 0: ", which is not clearly different", -1: ""}[side]
    return f"One {rater} agrees with the other {rater}s {one}; {metric} reaches {own}{how}."


@_finding
def against_length(
    metric: str, outcome: str, ours: float, length: float, shortest: bool, votes: bool
) -> str:
    rival = f"preferring the {'shorter' if shortest else 'longer'} output"
    rival += f" ({decimal(ours, votes)} against {decimal(length, votes)})"
    return {
        "beats": f"{metric} clearly beats {rival}.",
        "loses": f"{metric} does clearly worse than {rival}.",
        "ahead": f"{metric} is ahead of {rival}, but that could be chance.",
        "untested": f"{metric} is ahead of {rival}, but that was not tested.",
        "behind": f"{metric} does not beat {rival}.",
    }[outcome]


@_finding
def other_winners(metric: str, leads: int, choices: int, others: Sequence[str]) -> str:
    return (
        f"The choice depends on the statistic: {metric} leads under {leads} of {choices} choices "
        f"of level, coefficient and pooling of raters, and {listed(others)} under others."
    )


# Planning


@_finding
def gap_needed(metric: str, steps: Sequence[Sequence[float]], raters: str) -> str:
    """steps: a share of agreement, the gap that reaches it or NaN, and the pairs so far apart."""
    # Where one gap reaches two shares, the higher is the one to give.
    by_gap = {two_digits(gap): (share, pairs) for share, gap, pairs in steps if not isnan(gap)}
    reached = [
        f"{share:.0%} of the time once the scores are {gap:,g} apart "
        f"({'under 1%' if pairs < 0.01 else format(pairs, '.0%')} of pairs are)"
        for gap, (share, pairs) in by_gap.items()
    ]
    if not reached:
        text = f"However far apart {metric} scores two outputs, {raters} agree with its choice"
        return f"{text} less than {steps[0][0]:.0%} of the time."
    return f"Of two outputs, {metric} picks the one that {raters} prefer {listed(reached)}."


@_finding
def items_to_separate(first: str, second: str, more: int, out_of_reach: bool) -> str:
    if out_of_reach:
        return f"Separating {first} from {second} would take over 20 times as many items."
    items = counted(int(two_digits(more)), "more item")
    return f"About {items} would separate {first} from {second}, if the gap between them is real."


@_finding
def combination_is_better(formula: str, linear: bool, estimate: float, best: float) -> str:
    return (
        f"On held-out items, {formula} (as {'standardised scores' if linear else 'percentiles'}) "
        f"beats any one metric ({decimal(estimate)} against {decimal(best)})."
    )


@note(Severity.WARNING)
def model_labelled() -> str:
    return "These ratings are model-labelled, and are no evidence about human judgment."


# What to do next


@_finding
def settle_and_run_again() -> str:
    return "Settle the warning, and run the study again."


@_finding
def rate_more(fewest: int, unit: str) -> str:
    return f"Get ratings for at least {fewest} {unit}s. `metaeval sample` draws a sheet to fill in."


@_finding
def tell_systems_apart() -> str:
    return "Rate more items, or add systems that differ more in quality."


@_finding
def add_metrics() -> str:
    return "Add references, or name metrics with --metric or columns of scores with --score."


@_finding
def check_the_input() -> str:
    return "Run `metaeval check` on the input, to see whether it was read as you meant."


@_finding
def improve_the_ratings() -> str:
    return (
        "The raters agree so little with each other that no metric can agree with them well. "
        "Sharpen their instructions or add raters, and then try the metrics again."
    )


@_finding
def try_other_metrics(use: str) -> str:
    return (
        f"Keep to raters for {_USES[use]} for now. Try another kind of metric, such as an LLM "
        "judge that is asked about this quality: add its replies with --judge."
    )


@_finding
def read_the_examples(metric: str, has_equals: bool) -> str:
    text = f"Before relying on {metric}, read the outputs that it gets most wrong."
    return sentences(
        text, "Or take a cheaper metric that cannot be told apart from it." * has_equals
    )
