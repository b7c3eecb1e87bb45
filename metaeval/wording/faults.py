"""Where a metric fails. The first of several `metrics` is the one whose figures are given.

On votes, `title` is empty, and so is `raters` in a bias.
"""

from collections.abc import Sequence
from math import isnan

from metaeval.findings import Severity
from metaeval.prose import decimal, listed, sentences, spelt, they
from metaeval.wording.note import Quoted, note

_PLACES = {
    "system": "on the system “{}”",
    "candidate length": "on outputs of {}",
    "number of references": "where the number of references is {}",
    "rater disagreement": "where disagreement between raters is “{}”",
    "answer type": "on questions of answer type “{}”",
}
_fault = note(Severity.WARNING)


@_fault
def system_misplaced(
    system: Quoted[str],
    is_best: bool,
    systems: int,
    at_other_end: Sequence[str],
    in_other_half: Sequence[str],
    raters: str,
) -> str:
    place, opposite, half = ("first", "last", "lower") if is_best else ("last", "first", "upper")
    clauses = [
        f"{they(metrics, 'rank', most=12)} it {where}"
        for metrics, where in ((at_other_end, opposite), (in_other_half, f"in the {half} half"))
        if metrics
    ]
    return (
        f"{raters.capitalize()} rank {system} {place} of {spelt(systems)} systems, while "
        f"{', and '.join(clauses)}."
    )


@_fault
def fails_in_slice(
    metrics: Sequence[str],
    by: str,
    slice: Quoted[str],
    title: str,
    estimate: float,
    rest: float,
    raters: str,
) -> str:
    place = _PLACES.get(by, "where {1} is “{0}”").format(slice, by)
    inside, outside = (
        f"{title} {decimal(value)}" if title else f"the winner in {value:.0%} of votes"
        for value in (estimate, rest)
    )
    figures = f"{inside}, against {decimal(rest, not title)}"
    if isnan(estimate):
        figures = f"one score for all of them, and {outside}"
    claim = f"{they(metrics, 'agree')} with {raters} much less {place}"
    return f"{claim} ({_whose(metrics)}{figures} elsewhere)."


@_fault
def backwards_in_band(
    metrics: Sequence[str], band: str, title: str, estimate: float, raters: str
) -> str:
    claim = f"{they(metrics, 'run')} against {raters} among outputs rated {band}"
    return f"{claim} ({_whose(metrics)}{title} {decimal(estimate)})."


@_fault
def length_bias(metrics: Sequence[str], upward: bool, sure: bool, raters: str) -> str:
    length = "long" if upward else "short"
    return (
        f"{_habit(metrics, 'favour', sure)} {length} outputs: of two that "
        f"{_equal(raters, sure)}, the {length}er one tends to get the better score."
    )


@_fault
def system_bias(
    metrics: Sequence[str], system: Quoted[str], upward: bool, sure: bool, raters: str
) -> str:
    return (
        f"{_habit(metrics, 'favour' if upward else 'undervalue', sure)} the system “{system}”: of "
        f"two outputs that {_equal(raters, sure)}, that system's tends to get the "
        f"{'better' if upward else 'worse'} score."
    )


def _equal(raters: str, sure: bool) -> str:
    """A sure effect is corrected for noise, and so is about true quality."""
    if sure:
        return "are equally good"
    return f"{raters} rate the same" if raters else "win equally often"


@note(Severity.NOTICE)
def noise_unmeasured(exaggerates: bool, doubt: str) -> str:
    text = "Without several raters who agree, their noise cannot be corrected for"
    return sentences(text + (", and it may exaggerate the biases." if exaggerates else "."), doubt)


@note(Severity.NOTICE)
def possible_bias(metrics: Sequence[str], system: Quoted[str | None], upward: bool) -> str:
    habit = f"favour {'long' if upward else 'short'} outputs"
    if system is not None:
        habit = f"{'favour' if upward else 'undervalue'} the system “{system}”"
    return f"{listed(metrics)} may {habit}, but noise alone could make it seem so."


def _habit(metrics: Sequence[str], verb: str, sure: bool) -> str:
    return they(metrics, verb) if sure else f"{they(metrics, 'appear')} to {verb}"


def _whose(metrics: Sequence[str]) -> str:
    return f"{metrics[0]}: " if len(metrics) > 1 else ""
