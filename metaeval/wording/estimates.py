"""What `metaeval estimate` says."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, listed, sentences
from metaeval.wording.note import Quoted, note


@note(Severity.METHOD)
def leading_system(
    system: Quoted[str],
    estimate: float,
    ends: Sequence[float],
    systems: Quoted[Sequence[str]],
    others: int,
) -> str:
    """`systems` are those from which it cannot be told apart."""
    figure = f"{estimate:#.3g} ({ends[0]:#.3g} to {ends[1]:#.3g})"
    if not others:
        return f"People's mean rating{system and ' of ' + system} is estimated at {figure}."
    lead = (
        f"but these ratings cannot tell it from {listed(systems, word='or')}"
        if systems
        else f"and is clearly ahead of {'every other system' if others > 1 else 'the other system'}"
    )
    return f"{system} has the best estimated human score, {figure}, {lead}."


@note(Severity.METHOD)
def ratings_saved(
    metric: str,
    rated: int,
    worth: float,
    better: str,
    better_worth: float,
    is_complete: bool,
    rises: bool,
) -> str:
    """rises: whether the ratings of any system rise with the score."""
    if is_complete:
        return (
            "Every scored output is rated, so the scores add nothing. To gain from them, give the "
            "unrated outputs too."
        )
    gain = (
        f"With {metric}, the {rated:,} rated outputs are worth about {worth:,.0f}: it saved "
        f"rating {worth - rated:,.0f} more."
        if worth > 1.05 * rated
        else f"{metric} saves next to no ratings here."
    )
    direction = "" if rises else "If its direction is the wrong one, see --lower-is-better."
    return sentences(
        gain, direction, better and f"With {better} they are worth about {better_worth:,.0f}."
    )


@note(Severity.METHOD)
def must_be_random() -> str:
    return (
        "All this holds only if the rated outputs were drawn at random, as `metaeval sample` "
        "draws them. The intervals are for each system's mean on inputs like these."
    )


@note(Severity.BLOCKING)
def sample_not_random(metrics: Sequence[str], systems: Quoted[Sequence[str]]) -> str:
    whose = f" of {listed(systems)}" if any(systems) else ""
    return (
        f"The rated outputs{whose} do not look like a random sample: under {listed(metrics)} they "
        "score clearly unlike the unrated ones. If they were picked, the estimates are biased. "
        "Draw a sheet with `metaeval sample`."
    )


@note(Severity.WARNING)
def few_ratings(fewest: int, checked: int) -> str:
    return (
        f"A system has only {counted(fewest, 'rated output')}. Below {checked}, the intervals may "
        "miss more often than they say."
    )


@note(Severity.METHOD)
def ratings_needed(
    width: float | None, more: int, systems: Quoted[Sequence[str]], total: int
) -> str:
    """`systems` have too few outputs to reach the width."""
    goal = (
        f"narrow the intervals to a width of {width:g}" if width else "halve the intervals' width"
    )
    if len(systems) == total:
        return f"Rating every output would not {goal}. That takes outputs for more inputs."
    if not more and not systems:
        return f"Every interval is already within a width of {width:g}."
    return sentences(
        f"To {goal}, rate about {more:,} more outputs{' in all' * (total > 1)}.",
        f"That leaves out {listed(systems)}, with too few outputs to get there." if systems else "",
        "" if width else "Ask for another width with --width.",
    )


@note(Severity.BLOCKING)
def nothing_estimated() -> str:
    return "No interval can be given: that takes ratings that vary, on two items of one system."


@note(Severity.WARNING)
def too_few_ratings(dimension: Quoted[str], systems: Quoted[Sequence[str]]) -> str:
    return (
        f"In {dimension}, fewer than two items are rated for {listed(systems) or 'the outputs'}, "
        "so there is no estimate. A metric errs differently on each system, and one system's "
        "ratings cannot correct another's scores."
    )


@note(Severity.NOTICE)
def not_estimated() -> str:
    return "Fewer than two of its items are rated."


@note(Severity.NOTICE)
def ratings_never_vary() -> str:
    return "Every rating is the same, so there is no interval. List the scale with --scale."


@note(Severity.NOTICE)
def has_no_mean(dimensions: Quoted[Sequence[str]]) -> str:
    return f"Votes and unordered labels have no mean to estimate: {listed(dimensions)} left out."
