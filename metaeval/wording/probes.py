"""What is said of how the probes were made."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, listed
from metaeval.wording.note import note


@note(Severity.METHOD)
def probe_method(probed: int, items: int, confidence: float) -> str:
    return (
        f"The probes changed the references of {probed:,} of {counted(items, 'item')}. A correct "
        "rewording is one of an item's references, which is then left out of those that answers "
        "are scored against. A tie with a wrong answer counts against the metric. A metric notices "
        "a change when the score falls by more than a tenth of the way to that of another item's "
        f"answer. Intervals are Wilson's, at {100 * confidence:g}%."
    )


@note(Severity.WARNING)
def rewordings_made_up(made_up: int, items: int) -> str:
    return (
        f"For {made_up:,} of {counted(items, 'item')} the correct rewording is machine-made, with "
        "synonyms or by making the answer shorter or longer. Real rewordings may differ more, and "
        "score lower. To test those, give each item a second, differently worded reference."
    )


@note(Severity.WARNING)
def own_synonyms(metrics: Sequence[str]) -> str:
    return (
        "Rewordings made with synonyms do not count for "
        f"{listed(metrics)}: most of those synonyms are in WordNet, which "
        f"{'they use' if metrics[1:] else 'it uses'} too."
    )


@note(Severity.NOTICE)
def items_left_out(items: int, without_rewording: int, without_error: int) -> str:
    reasons = {
        "no reference to spare as a rewording, and none could be made": without_rewording,
        "no place for a small error": without_error,
    }
    found = [f"{count:,} had {lack}" for lack, count in reasons.items() if count]
    return (
        f"Of the {counted(items, 'item')} probed, the result leaves some out: {'; '.join(found)}."
    )


@note(Severity.NOTICE)
def answers_at_floor() -> str:
    return "Answers that already had the metric's worst score cannot fall, and are left out."


@note(Severity.METHOD)
def probes_of_single_references() -> str:
    return (
        "Most items have one reference, so the answer that a probe changes is a copy or a near "
        "copy of it. That makes harmful changes easier to catch, and harmless ones costlier, than "
        "they are among real outputs."
    )


@note(Severity.NOTICE)
def synonyms_from_wordnet() -> str:
    return "Most synonyms are in WordNet, which METEOR also uses, so this probe favours it."


@note(Severity.NOTICE)
def catalogue_task(shown: str, task: str, is_guess: bool) -> str:
    nearest = "" if shown == task else f", the task nearest to {task}"
    guess = " That task is a guess from the texts: name another with --task." if is_guess else ""
    return f"The catalogue's findings are those for {shown}{nearest}.{guess}"


@note(Severity.NOTICE)
def probe_needs_english() -> str:
    return "This probe is for English, and the references seem to be in another language."


@note(Severity.NOTICE)
def probe_fits_no_reference() -> str:
    return "This change could be made to none of the references."


@note(Severity.NOTICE)
def probe_undefined(undefined: int, made: int) -> str:
    return f"The metric is undefined for {undefined:,} of {counted(made, 'change')}."
