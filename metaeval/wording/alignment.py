"""What happened to ratings and scores when they were set side by side."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, some
from metaeval.wording.note import Quoted, note

_FLIPPED = "so the sign was flipped: a positive correlation means agreement with the raters."


@note(Severity.METHOD)
def scores_flipped(metrics: Sequence[str]) -> str:
    return f"Lower is better for {', '.join(metrics)}, {_FLIPPED}"


@note(Severity.METHOD)
def ratings_flipped(dimension: Quoted[str]) -> str:
    return f"Lower is better for the ratings of {dimension}, {_FLIPPED}"


@note(Severity.NOTICE)
def unrated_candidates(dimension: Quoted[str], unrated: int, total: int) -> str:
    return (
        f"In {dimension}, no rating was given to {unrated:,} of {counted(total, 'output')}. Only "
        "rated outputs are used."
    )


@note(Severity.NOTICE)
def nothing_scored(dimension: Quoted[str], metrics: Sequence[str]) -> str:
    return (
        f"In {dimension}, no rated output has a score of its own from {some(metrics)}. Other "
        "metrics are not affected."
    )


@note(Severity.WARNING)
def scores_missing(
    dimension: Quoted[str], lost: int, rated: int, by_metric: dict[str, int], votes: int, own: bool
) -> str:
    causes = some(f"{metric}: {count:,}" for metric, count in by_metric.items())
    they = f"They, and {counted(votes, 'vote')} on them," if votes else "They"
    effect = f"{they} are left out for every metric, so that all are measured on the same rows."
    if own:
        effect = (
            "Each metric is measured on its own rows, and each pair is compared on those that it "
            "shares. The diagnosis and the metrics' rows of `ceilings` use the rows that all have."
        )
    return (
        f"In {dimension}, a score is missing for {lost:,} of {counted(rated, 'rated output')} "
        f"({causes}). {effect} People's own figures use all rated outputs."
    )


@note(Severity.NOTICE)
def codes_emptied(scores: int, codes: Sequence[float]) -> str:
    values = some(f"{code:g}" for code in codes)
    return f"{counted(scores, 'score')} of {values} counted as missing."


@note(Severity.NOTICE)
def given_the_worst(scores: int, worst: float) -> str:
    return f"{counted(scores, 'output')} without a score got its worst score, {worst:g}."
