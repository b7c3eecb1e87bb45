"""Facts that undermine a recommendation, or qualify it. Each says what would settle it.

`title` is the coefficient's, and is empty where a figure is a share of votes.
"""

import shlex
from collections.abc import Mapping, Sequence
from math import isnan

from metaeval.findings import Severity
from metaeval.prose import counted, decimal, listed, sentences, some, some_rows
from metaeval.wording.note import Quoted, note

_grave, _warning, _notice = map(note, (Severity.BLOCKING, Severity.WARNING, Severity.NOTICE))
_WHERE = {"within_item": "Among the outputs for one item", "pooled": "Over all outputs"}
_HABITS = {
    "capitals": ("writes", "write", "capitals", "in lower case"),
    "spaced punctuation": ("puts", "put", "a space before punctuation", "without those spaces"),
    "final stop": ("ends", "end", "with a full stop", "without that stop"),
}


def _value(title: str, value: float) -> str:
    return f"{title} {decimal(value)}" if title else f"{value:.0%} of votes"


# Missing scores


@_grave
def missing_scores_mislead(
    causes: Sequence[str],
    title: str,
    figures: Mapping[str, float],
    on_own_rows: bool,
    are_good: bool,
) -> str:
    values = (f"{metric} {decimal(value, not title)}" for metric, value in figures.items())
    effect = "Those rows are left out for every metric, which distorts all their figures."
    advice = "Score the rest, or count a failure as the worst score with --missing worst."
    if are_good:
        advice = "Score the rest: --missing worst would give good outputs the worst score."
    return sentences(
        *causes[:3],
        "" if on_own_rows else effect,
        f"Each metric on its own rows ({title or 'share of votes'}): {some(values, 12)}.",
        advice,
        "" if on_own_rows else "--missing own measures each metric on the rows that it has.",
    )


@_notice
def selectively_missing(
    metrics: Sequence[str], lost: int, rated: int, reasons: Sequence[str]
) -> str:
    return (
        f"{listed(metrics)} gave no score to {lost:,} of {counted(rated, 'rated output')}, and "
        f"not by chance: {', and '.join(reasons)}."
    )


@_notice
def rated_differently(worse: bool, votes: bool) -> str:
    if votes:
        return f"they win {'less' if worse else 'more'} often than the rest"
    return f"they are rated {'worse' if worse else 'better'} than the rest"


@_notice
def spread_differently(extreme: bool) -> str:
    return f"they tend to be {'the best and the worst' if extreme else 'middling'}"


@_notice
def fall_on_systems(systems: Quoted[Sequence[str]], lost: int) -> str:
    return f"{lost:,} of them {'is' if lost == 1 else 'are'} from {listed(systems)}"


@_warning
def many_left_out(metrics: Sequence[str], lost: int, rated: int) -> str:
    return (
        f"Scores are missing from {listed(metrics)}, so {lost:,} of "
        f"{counted(rated, 'rated output')} are left out for every metric. --missing own measures "
        "each metric on the rows that it has."
    )


@_warning
def failures_count_as_worst(metric: str, failures: int) -> str:
    return (
        f"{metric} gave no score to {counted(failures, 'output')}. Its figures count each failure "
        "as its worst score, and hold only if you use it that way."
    )


@_grave
def code_counts_as_score(
    metric: str,
    code: float,
    rows: Sequence[int],
    title: str,
    with_code: float,
    without: float,
    real_in: Sequence[str],
) -> str:
    """real_in: the other columns in which the same number seems to be a score."""
    remedy = f"say so with --missing-code={code:g}"
    if real_in:
        remedy = f"empty those cells: --missing-code would also take it out of {listed(real_in)}"
    return sentences(
        f"{metric} is {code:g} in {some_rows(rows)}, which looks like a code for a failure and "
        "yet counts as a score.",
        f"With those rows it reaches {_value(title, with_code)}, and without them "
        f"{decimal(without, not title)}." * (not isnan(without)),
        f"If {code:g} means no score, {remedy}.",
    )


# Direction


@_grave
def all_run_against(best: str, raters: str, every: bool, advice: str) -> str:
    which = "Every metric" if every else "Every metric that does more than guess"
    return (
        f"{which} runs against {raters}, above all {best}. {advice} If low scores are the good "
        "ones, name their columns with --lower-is-better."
    )


@_notice
def how_to_turn_ratings(dimension: Quoted[str], taken_as_higher: bool) -> str:
    if taken_as_higher:
        return f"If low ratings are the good ones, add --lower-is-better {shlex.quote(dimension)}."
    return "Low ratings were taken as the good ones: check that they are."


@_notice
def how_to_settle(metric: str, column: str, is_judge: bool, taken_as_higher: bool) -> str:
    """column: "" for a plug-in."""
    if not taken_as_higher:
        return "Low scores were taken as the good ones: check that they are."
    flip = f"add --lower-is-better {shlex.quote(column)}"
    if is_judge:
        flip = f"name it with --score and {flip}"
    elif not column:
        flip = "declare the metric with higher_is_better=False"
    keep = f"add --higher-is-better {shlex.quote(metric)}"
    return f"If low scores are the good ones, {flip}. If high ones are, {keep}."


@_grave
def direction_unsettled(
    metric: str, figure: str, raters: str, title: str, flipped: float, advice: Sequence[str]
) -> str:
    return sentences(
        f"{figure} runs against {raters}, and the other way round it would lead or tie, at "
        f"{_value(title, flipped)}.",
        *advice,
    )


@_warning
def named_like_an_error(metric: str, agrees: bool, advice: str) -> str:
    return (
        f"{metric} is named like an error rate or a loss, and high scores were taken as the good "
        f"ones{', which the ratings bear out' * agrees}. {advice}"
    )


@_notice
def runs_against(figure: str, raters: str, advice: str) -> str:
    return sentences(f"{figure} runs against {raters}.", advice)


# Conclusions that do not survive


@_grave
def sign_changes(metric: str, title: str, pooled: float, within: float, raters: str) -> str:
    first, second = ("agrees with", "runs against")[:: 1 if pooled > within else -1]
    return (
        f"{metric} {first} {raters} over all outputs ({_value(title, pooled)}), but {second} them "
        f"among the outputs for one item ({decimal(within, not title)}). The pooled figure shows "
        "which items are easy, not which output is better. To compare outputs for the same input, "
        "go by --level within_item."
    )


@_grave
def loses_to_length_within_items(
    metric: str, title: str, ours: float, length: float, shortest: bool
) -> str:
    return (
        f"{metric} leads over all outputs, but among the outputs for one item, preferring the "
        f"{'shorter' if shortest else 'longer'} one does better ({_value(title, length)} against "
        f"{decimal(ours, not title)}). If you never compare outputs for the same input, say so "
        "with --level pooled."
    )


@_warning
def weak_within_items(figure: str) -> str:
    return f"{figure} is too weak to tell which of the outputs for one item is better."


@_warning
def leader_changes(
    level: str, best: str, metric: str, title: str, theirs: float, ours: float
) -> str:
    return (
        f"{_WHERE[level]}, {best} clearly beats {metric} ({_value(title, theirs)} against "
        f"{decimal(ours, not title)}), so the choice depends on what you compare."
    )


@_notice
def leader_may_change(
    level: str, best: str, metric: str, title: str, theirs: float, ours: float
) -> str:
    return (
        f"{_WHERE[level]}, {best} leads instead of {metric} ({_value(title, theirs)} against "
        f"{decimal(ours, not title)}), but not clearly."
    )


@_warning
def habit_helps(
    habit: str,
    systems: Quoted[Sequence[str]],
    metric: str,
    use: str,
    title: str,
    before: float,
    after: float,
) -> str:
    one, many, what, removed = _HABITS[habit]
    return (
        f"Only {listed(systems)} {many if systems[1:] else one} {what}, and {metric} gains from "
        f"that: {removed}, its agreement on {'systems' if use == 'systems' else 'single outputs'} "
        f"falls from {_value(title, before)} to {decimal(after, not title)}."
    )


@_grave
def habit_decides(effect: str, blind_spec: str) -> str:
    other_way = f", or use --metric {shlex.quote(blind_spec)}" * bool(blind_spec)
    return f"{effect} Write all outputs and references alike{other_way}."
