"""Notes on how cells were read as ratings and votes."""

from collections.abc import Mapping, Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, quoted, some
from metaeval.wording.layout import Keys, examples
from metaeval.wording.note import Quoted, note


@note(Severity.NOTICE)
def ratings_guessed(columns: Sequence[str]) -> str:
    listed = some(map(repr, columns), 10)
    return f"Taken as people's ratings, going by the name alone: {listed}. Choose with --rating."


@note(Severity.NOTICE)
def rating_words(values: Quoted[Mapping[str, float]]) -> str:
    return f"Rating words were read as {some((f'{w} = {n:g}' for w, n in values.items()), 12)}."


@note(Severity.NOTICE)
def word_for_no_rating(place: str, cell: Quoted[str], count: int) -> str:
    return f"{place}: {quoted(cell)} was taken as no rating ({counted(count, 'such cell')} in all)."


@note(Severity.WARNING)
def comma_in_number(column: str, cell: Quoted[str]) -> str:
    return (
        f"In column {column!r}, {quoted(cell)} was read as one number. If it is two ratings, say "
        "so with --list-separator."
    )


@note(Severity.NOTICE)
def sorted_rating_columns(dimension: Quoted[str]) -> str:
    return (
        f"The columns of {dimension!r} are sorted within every row, so they were not taken as "
        "particular raters."
    )


@note(Severity.WARNING)
def lower_may_be_better(dimension: Quoted[str]) -> str:
    return (
        f"On {dimension!r}, higher was taken as better. If it is worse, say so with "
        "--lower-is-better, which flips the sign of every correlation."
    )


@note(Severity.WARNING)
def rejected_work(file: str, rows: int, column: str) -> str:
    return (
        f"{file} has {counted(rows, 'row')} of rejected work, whose ratings count. Drop them with "
        f"--exclude {column}=Rejected."
    )


@note(Severity.WARNING)
def ratings_pooled(column: str, values: Quoted[Sequence[str]], has_raters: bool) -> str:
    return (
        f"Ratings that differ in {column!r} ({some(values, 3)}) were pooled. If that column names "
        "the quality rated, give it to --dimension"
        f"{'' if has_raters else ', and if it names the rater, to --rater'}."
    )


@note(Severity.NOTICE)
def rated_twice(rows: int, cases: Quoted[Keys]) -> str:
    listed = examples([f"item {item} by {rater}" for item, rater in cases], rows)
    return (
        f"A rater rated the same candidate again in {counted(rows, 'duplicate row')}, and all the "
        f"ratings are kept: {listed}."
    )


@note(Severity.WARNING)
def code_for_no_rating(
    dimension: Quoted[str], code: float, times: int, low: float, high: float
) -> str:
    return (
        f"On {dimension!r}, {code:g} counts as a rating ({counted(times, 'time')}), while the "
        f"others run from {low:g} to {high:g}. If it means no rating, empty those cells."
    )


@note(Severity.NOTICE)
def implied_votes(file: str, winner: str, loser: str) -> str:
    return f"{file}: each row was read as a vote for {winner!r} over {loser!r}."


@note(Severity.NOTICE)
def numbered_votes(column: str) -> str:
    return f"In column {column!r}, 1 was taken as a win for A and 2 as one for B."


@note(Severity.NOTICE)
def empty_votes(column: str, pairs: int) -> str:
    return f"Column {column!r} gives no vote for {counted(pairs, 'pair')}."


@note(Severity.NOTICE)
def half_pairs(pairs: int) -> str:
    return f"Left out: {counted(pairs, 'pair')} with only one of the two candidates."


@note(Severity.NOTICE)
def votes_against_itself(votes: int) -> str:
    return f"Left out: {counted(votes, 'vote')} between a candidate and itself."


@note(Severity.NOTICE)
def rankings_as_votes(column: str, rankings: int, votes: int, is_whole: bool) -> str:
    if is_whole:
        read, rule = counted(rankings, "ranking"), "the lower rank wins, and equal ranks tie"
    else:
        read, rule = counted(rankings, "choice"), "the best beats the rest, who beat the worst"
    return f"Column {column!r}: {read} became {counted(votes, 'vote')}, in which {rule}."


@note(Severity.WARNING)
def models_as_raters(names: Quoted[Sequence[str]]) -> str:
    return (
        f"Some raters are named like models ({some(names)}), and their ratings count as people's. "
        "Drop them with --exclude, or give each a column and name it with --score. In a path "
        "for --records, `*` in place of `{rater}` does that."
    )


@note(Severity.WARNING)
def drafts_unmarked(file: str) -> str:
    return (
        f"{file} does not say which responses were submitted, so any drafts and discarded ones "
        "count too. Argilla's to_datasets() and to_list(flatten=True) keep the status."
    )
