"""What the design of a study lets the system level say: raters, meetings and few systems."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import some
from metaeval.wording.note import Quoted, note

# A noise ceiling this high is not worth a sentence.
_NO_LIMIT = 0.98


def _had_own_raters(systems: Sequence[str], total: int) -> str:
    which = "each system was" if len(systems) == total else f"{some(systems, 3)} "
    which += "" if len(systems) == total else "were" if len(systems) > 1 else "was"
    return f"Raters and systems are confounded: {which} rated mostly by different raters"


def _remedy(linked: bool) -> str:
    if linked:
        return "Use --pool adjusted, which removes each rater's offset."
    return "No pooling can undo this: have different raters rate some of the same outputs."


@note(Severity.BLOCKING)
def raters_confounded(systems: Quoted[Sequence[str]], total: int, linked: bool) -> str:
    return (
        f"{_had_own_raters(systems, total)}, so a low mean may show harsh raters and not a poor "
        "system. No metric is chosen for ranking systems, or accused of a bias that harsh raters "
        f"could explain. {_remedy(linked)}"
    )


@note(Severity.BLOCKING)
def z_erases_differences(systems: Quoted[Sequence[str]], total: int, linked: bool) -> str:
    return (
        f"{_had_own_raters(systems, total)}. --pool z gives every rater the same mean, and so "
        f"erases real differences between the systems. {_remedy(linked)}"
    )


@note(Severity.NOTICE)
def confound_adjusted(systems: Quoted[Sequence[str]], total: int) -> str:
    return (
        f"{_had_own_raters(systems, total)}. --pool adjusted has removed their offsets, which "
        "were measured on the outputs that raters share."
    )


@note(Severity.NOTICE)
def could_be_raters() -> str:
    return "This system had its own mix of raters, and their harshness could explain the effect."


@note(Severity.NOTICE)
def could_be_selection() -> str:
    return "Some of this system's outputs were left out, and that could explain the effect."


@note(Severity.NOTICE)
def nothing_to_adjust(dimension: Quoted[str]) -> str:
    return (
        f"In {dimension}, no output was rated by two raters, so their offsets are unknown and "
        "--pool adjusted changes nothing."
    )


@note(Severity.BLOCKING)
def votes_not_connected(systems: Quoted[Sequence[str]], linked: int) -> str:
    return (
        f"The graph of meetings is not connected: no chain of votes links {some(systems)} to the "
        "other systems, so they cannot all be put in one order. Strengths and the system level "
        f"cover the largest group, of {linked}. Collect votes between the groups, or keep one "
        "group with --exclude."
    )


@note(Severity.METHOD)
def ranked_by_strength() -> str:
    return "Systems are compared by Bradley-Terry strengths, from people's votes and each metric's."


@note(Severity.WARNING)
def without_one_system(system: Quoted[str], value: float) -> str:
    return f"One far-off system moves it: without {system} it is {value:z.2f}."


@note(Severity.WARNING)
def one_system_carries(
    metric: str, title: str, estimate: float, system: Quoted[str], value: float
) -> str:
    return (
        f"One far-off system moves {metric}'s {title} over systems: it is {estimate:z.2f} with "
        f"{system}, and {value:z.2f} without."
    )


@note(Severity.NOTICE)
def for_the_same_systems(
    metric: str, title: str, low: float, high: float, ceiling: float | None
) -> str:
    text = (
        f"The interval over systems is for new systems. For these same systems on new items, "
        f"{metric}'s {title} is between {low:z.2f} and {high:z.2f}."
    )
    if ceiling is None or ceiling >= _NO_LIMIT:
        return text
    return text + (
        " The systems' human scores are noisy: a metric that knew each system's true quality "
        f"would reach about {ceiling:z.2f} against them, and a higher figure shows nothing more."
    )
