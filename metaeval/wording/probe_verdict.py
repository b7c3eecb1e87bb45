"""The verdict of the probes."""

from collections.abc import Mapping, Sequence

from metaeval.findings import Severity
from metaeval.prose import in_prose, listed, sentences, spelt, they, two_digits
from metaeval.wording.note import note

_QUESTION = "Does a wrong answer score below a correct rewording?"
_WRONG = "where the wrong answer is a reference with one small error"


@note(Severity.WARNING)
def synthetic_checks() -> str:
    return (
        "These are synthetic checks, not human judgment: they show what a metric notices, and not "
        "how well it agrees with raters."
    )


@note(Severity.NOTICE)
def too_few_probes(fewest: int) -> str:
    return (
        f"{_QUESTION} That cannot be told here: it takes {fewest} items that have both. Give more "
        "items, or a second reference for each."
    )


@note(Severity.NOTICE)
def best_on_probes(
    metric: str, share: float, items: int, others: Sequence[str], gamed: Sequence[str] = ()
) -> str:
    return sentences(
        f"{_QUESTION} With {metric}, mostly yes: on {share:.0%} of {items:,} items, {_WRONG}.",
        f"{they(others, 'manage', most=6)} it more often than not, too." if others else "",
        f"But {in_prose(gamed)} can be gamed: see what fools {'them' if gamed[1:] else 'it'} below."
        if gamed
        else "",
    )


@note(Severity.WARNING)
def none_passes_probes(
    metric: str, share: float, items: int, wrong: float, rewording: float, alone: bool
) -> str:
    subject = (
        f"with {metric}: it"
        if alone
        else f"with any metric that could be tested. The best, {metric},"
    )
    return (
        f"{_QUESTION} Not reliably {subject} gets this right on {share:.0%} of {items:,} items, "
        f"{_WRONG}. On average it gives the wrong answers {two_digits(wrong):g} and the correct "
        f"rewordings {two_digits(rewording):g}."
    )


@note(Severity.WARNING)
def fooled_by(metric: str, probes: Mapping[str, float]) -> str:
    kinds = in_prose([f"“{probe}” ({share:.0%})" for probe, share in probes.items()])
    return (
        f"These wrong answers fool {metric}, scoring at least as well as a correct rewording on "
        f"this share of the items: {kinds}."
    )


@note(Severity.WARNING)
def fails_probes(metric: str, overlooked: Sequence[str], punished: Sequence[str]) -> str:
    faults = {
        "takes little or nothing off for these harmful": overlooked,
        "marks down these harmless": punished,
    }
    found = [
        f"usually {fault} changes: {in_prose([f'“{probe}”' for probe in probes])}"
        for fault, probes in faults.items()
        if probes
    ]
    return (
        "In a separate check, which compares a changed answer with its original and not with a "
        f"rewording, {metric} {'. It '.join(found)}."
    )


@note(Severity.NOTICE)
def best_in_catalogue(metrics: Sequence[str], wins: int, sets: int, task: str) -> str:
    where = f"{spelt(wins)} of the catalogue's {spelt(sets)} rated sets"
    return (
        f"In {where if sets > 1 else 'the one rated set of the catalogue'} for {task}, "
        f"{listed(metrics, most=6)} {'are' if metrics[1:] else 'is'} among the metrics closest to "
        "people."
    )


@note(Severity.NOTICE)
def collect_ratings(passing: Sequence[str], all_failed: bool, gamed: Sequence[str] = ()) -> str:
    return sentences(
        f"Do not rely on {in_prose(gamed)} yet: a wrong answer can game "
        f"{'them' if gamed[1:] else 'it'}. Guard against that, in the prompt if it is a judge, and "
        "probe again."
        if gamed
        else "",
        f"Check {listed(passing) or 'the metrics'} against people: draw a rating sheet with "
        "`metaeval sample`, have it filled in, and give it to `metaeval run`.",
        "If small errors matter on your task, also probe a metric that reads for meaning, such as "
        "an LLM judge (-m file.py:function)."
        if all_failed
        else "",
    )
