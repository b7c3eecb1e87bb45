"""What is said of judges and their replies."""

from collections.abc import Callable, Mapping, Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, in_prose, listed, quoted, sentences, some, some_rows, they
from metaeval.wording.note import Quoted, note

Figures = Sequence[tuple[str, float]]


def _each(figures: Figures, write: Callable[[float], str]) -> str:
    """Return "a (10%) and b (20%)"."""
    return listed([f"{judge} ({write(value)})" for judge, value in figures], most=8)


@note(Severity.WARNING)
def can_replace(
    judges: Sequence[str], replaced: int, raters: int, margin: float, others: int, skips: bool
) -> str:
    """skips: whether failed replies were left out of the test."""
    subject = "it" if len(judges) == 1 else f"the best, {judges[0]},"
    rest = f" (the other {'judges' if others > 1 else 'judge'} cannot)" if others else ""
    return (
        f"{listed(judges, 8)} can replace a rater{' where a grade is given' * skips}{rest}: "
        f"{subject} matches {replaced} of {counted(raters, 'rater')} within a margin of "
        f"{margin:g}, and clearly beats any constant answer."
    )


@note(Severity.WARNING)
def passes_like_a_constant(judges: Sequence[str], label: Quoted[str], others: int) -> str:
    verbs = ("passes", "does") if len(judges) == 1 else ("pass", "do")
    return (
        f"{'No judge is' if others or judges[1:] else f'{judges[0]} is not'} shown to be able to "
        f"replace a rater: {listed(judges, 8) if others or judges[1:] else 'it'} {verbs[0]} the "
        f"alternative annotator test, but {verbs[1]} not clearly beat always answering {label}."
    )


@note(Severity.WARNING)
def cannot_replace(best: str, judges: int, replaced: int, raters: int, margin: float) -> str:
    opening = (
        f"{best} cannot replace a rater on this evidence: it"
        if judges == 1
        else f"None of the {judges} judges can replace a rater on this evidence: the best, {best},"
    )
    matched = f"is shown to match only {replaced}" if replaced else "is not shown to match any"
    return (
        f"{opening} {matched} of {counted(raters, 'rater')} within a margin of {margin:g}, and "
        "the test asks for half."
    )


@note(Severity.WARNING)
def replacement_unknown(judges: Sequence[str], fewest: int) -> str:
    return (
        f"Whether {listed(judges, word='or')} can replace a rater cannot be tested: that takes a "
        f"rater with {fewest} or more labels on outputs that someone else labelled too."
    )


@note(Severity.WARNING)
def offsets(figures: Figures, is_binary: bool) -> str:
    if is_binary:
        parts = [
            f"{judge} gives the higher label {'less' if gap < 0 else 'more'} often than people "
            f"do, by {abs(gap) * 100:.0f} in 100 outputs"
            for judge, gap in figures
        ]
        return f"{'; '.join(parts)}."
    parts = []
    for side, sign in (("below", -1), ("above", 1)):
        if own := [(judge, abs(gap)) for judge, gap in figures if gap * sign > 0]:
            sizes = in_prose([f"{gap:.2g}" if gap < 0.1 else f"{gap:.1f}" for _, gap in own])
            parts.append(f"{they([j for j, _ in own], 'rate', len(own))} {sizes} points {side}")
    return (
        f"On average {' the raters, and '.join(parts)} the raters. A correlation hides this: do "
        "not read a judge's mean as people's."
    )


@note(Severity.WARNING)
def constant_is_as_accurate(figures: Figures, label: Quoted[str], accuracy: float) -> str:
    return (
        f"Always answering {label} matches people's label {accuracy:.0%} of the time, which is at "
        f"least as often as {_each(figures, '{:.0%}'.format)}."
    )


@note(Severity.WARNING)
def position_bias(figures: Figures) -> str:
    return (
        "Position sways the vote. The side shown first should win half the time, and does not "
        f"with {_each(figures, '{:.0%}'.format)}."
    )


@note(Severity.WARNING)
def order_matters(figures: Figures) -> str:
    changed = _each(figures, lambda share: f"{1 - share:.0%} of pairs")
    return f"Exchanging the sides changes the vote of {changed}. Always ask in both orders."


@note(Severity.WARNING)
def runs_differ(figures: Figures) -> str:
    changed = _each(figures, lambda share: f"{1 - share:.0%} of runs")
    return f"Repeated runs depart from the commonest answer for {changed}."


@note(Severity.WARNING)
def replies_failed(counts: Sequence[tuple[str, int, int]], gaps: Figures) -> str:
    failed = listed([f"{judge} ({failed:,} of {total:,})" for judge, failed, total in counts], 8)
    return sentences(
        f"Some replies give no grade: {failed}.",
        *(
            f"People rate the outputs on which {judge} fails {abs(gap):.2g} "
            f"{'lower' if gap < 0 else 'higher'} than the rest."
            for judge, gap in gaps
        ),
    )


@note(Severity.WARNING)
def beyond_the_ratings(judge: str, outputs: int, lowest: float, highest: float) -> str:
    return (
        f"{judge} grades {counted(outputs, 'output')} outside {lowest:g} to {highest:g}, the range "
        "that people used. Those grades were kept. To count grades off the scale as failures, "
        "list its steps with --scale."
    )


@note(Severity.NOTICE)
def no_rater_to_replace(fewest: int) -> str:
    return f"No rater has {fewest} labels on outputs that the judge and another rater labelled."


@note(Severity.METHOD)
def unvaried_raters(raters: int) -> str:
    return (
        f"Against {counted(raters, 'rater')} every output gives the same result, so an exact "
        "bound replaces the t test."
    )


@note(Severity.NOTICE)
def no_variation() -> str:
    return "Undefined, since one side or both always give the same label."


@note(Severity.NOTICE)
def no_steps(dimension: Quoted[str]) -> str:
    return (
        f"The ratings of {dimension} are not on a short scale of whole or half points, so judges "
        "get an offset and a mean absolute gap, and no accuracy or kappa."
    )


@note(Severity.NOTICE)
def no_single_label(dimension: Quoted[str], split: int, total: int, is_ordered: bool) -> str:
    reason = "a median between two steps" if is_ordered else "no majority"
    return (
        f"In {dimension}, people give no single label in {split:,} of {counted(total, 'case')} "
        f"({reason}). Accuracy, kappa and the confusion matrix leave those out. --pool each keeps "
        "every rating."
    )


@note(Severity.NOTICE)
def grades_rounded(dimension: Quoted[str], judge: str, grades: int) -> str:
    return (
        f"In {dimension}, {judge} has {counted(grades, 'grade')} between steps of the scale. "
        "Accuracy, kappa and the confusion matrix take the nearest step, and leave out a grade "
        "that lies halfway."
    )


@note(Severity.METHOD)
def ratings_dealt(dimension: Quoted[str]) -> str:
    return (
        f"The raters of {dimension} have no ids, so each output's ratings were dealt at random to "
        "stand-in raters. The alternative annotator test then speaks of a typical rater."
    )


@note(Severity.WARNING)
def unread_replies(
    rows: Sequence[int], place: str, reply: Quoted[str], systems: Quoted[Mapping[str, int]]
) -> str:
    by_system = some((f"{system}: {count:,}" for system, count in systems.items()), 8)
    return sentences(
        f"A reply gives no single grade on the scale, and so fails, in {some_rows(rows)}.",
        f"By system: {by_system}." if systems else "",
        f"One is {quoted(reply, 60)} ({place}).",
    )


@note(Severity.WARNING)
def off_the_scale(rows: Sequence[int]) -> str:
    return f"A grade is not on the raters' scale, and counts as a failure, in {some_rows(rows)}."


@note(Severity.METHOD)
def read_as_votes() -> str:
    return "Read as votes: the winner scores 1, the loser 0, and each side of a tie 0.5."


@note(Severity.METHOD)
def runs_combined(most: int, by_majority: bool) -> str:
    return f"An output's score is the {'majority' if by_majority else 'mean'} of up to {most} runs."


@note(Severity.METHOD)
def by_dimension(dimensions: Quoted[Sequence[str]]) -> str:
    return f"It has scores of its own for {listed(dimensions, 8)}, each measured only against that."


@note(Severity.NOTICE)
def not_on_scale(dimensions: Quoted[Sequence[str]]) -> str:
    return f"It does not answer on the scale of {listed(dimensions, 8)}, and is left out there."


@note(Severity.METHOD)
def pairs_separated(before: int, after: int) -> str:
    return (
        f"A judge votes on pairs, so an output that is in several pairs counts once in each: "
        f"{before:,} outputs became {after:,}."
    )


@note(Severity.WARNING)
def calls_failed(rows: Sequence[int], raised: bool, example: Quoted[str]) -> str:
    what = "The call raised an error" if raised else "The reply gives no single grade"
    return sentences(
        f"{what}, which counts as a failure, in {some_rows(rows)}. The next run asks again.",
        f"One is {quoted(example, 120)}." if example else "",
    )
