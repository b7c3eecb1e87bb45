"""Scores on each dimension: columns are read, and judges are placed on the raters' scale."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from metaeval.arrays import Floats
from metaeval.data import column_names
from metaeval.data.dataset import (
    Dataset,
    differs_by_dimension,
    holds_votes,
    read_column,
    rows_of,
    scale_of,
    score_reader,
)
from metaeval.data.grades import Reader, Scale, UnreadableError, grade_votes, read_grades
from metaeval.data.options import ScaleOptions
from metaeval.data.scales import range_option, refuse_strays, stray_values
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, mark_each, mark_quoted, method, notice, warning
from metaeval.metrics.plugins import Plugin
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, listed, sentences, some, some_rows
from metaeval.scoring.calls import AS_A_METRIC, OTHER_SCALE
from metaeval.scoring.options import ScoringOptions
from metaeval.scoring.scorers import Scorer, all_dimensions
from metaeval.text.grades import Grades


def read_columns(dataset: Dataset, columns: Sequence[Scorer], options: ScoringOptions) -> Scores:
    """The scores of the columns that share a label."""
    first = columns[0]
    is_plain = not (first.is_judge or first.dimension)
    if not all_dimensions(dataset) or (
        is_plain and not differs_by_dimension(dataset, first.source.label)
    ):
        return _read(dataset, first, None, options)
    return _on_each_dimension(
        dataset, columns, lambda each, dimension: _read(dataset, each, dimension, options)
    )


def with_reader(
    dataset: Dataset,
    judge: Plugin,
    dimension: str,
    pattern: str | None,
    stated: ScaleOptions,
) -> Plugin:
    """A plug-in that is a judge may return its reply, which is read as soon as it comes."""
    dimensions = [dimension] if dimension else all_dimensions(dataset)
    readers = [_judge_reader(dataset, each, pattern, stated) for each in dimensions]
    readers = readers or [score_reader(dataset, pattern)]

    def read(reply: str) -> float:
        """Any dimension's grade shows that it can be read. `place_on_scale` reads each one's."""
        return next((grade.value for each in readers if (grade := each.grade(reply))), np.nan)

    def is_on_scale(grade: float) -> bool:
        placed = [each.scale.place(np.array([grade])) for each in readers]
        return grade in stated.missing_codes or not np.isnan(placed).all()

    return replace(judge, read=read, is_on_scale=is_on_scale)


def raters_scale(dataset: Dataset, dimension: str, stated: ScaleOptions) -> Scale:
    """The scale on which a judge has to answer, with its ends as far as they are known."""
    scale = scale_of(dataset, dimension)
    if scale.kind != "ordered" or scale.names:
        return scale
    if stated.rating_range is None:
        return replace(scale, lowest=float(_ratings(dataset, dimension).min()))
    lowest, highest = stated.rating_range
    return replace(
        scale,
        lowest=lowest,
        highest=highest,
        has_stated_ends=True,
        has_yes_or_no=(lowest, highest) == (0, 1),
    )


def place_on_scale(
    dataset: Dataset,
    judges: Sequence[Scorer],
    computed: Callable[[Scorer], Scores],
    stated: ScoringOptions,
) -> Scores:
    """The scores of the computed judges that share a label, as steps of the raters' scale."""

    def placed(judge: Scorer, dimension: str) -> Scores:
        scores, scale = computed(judge), raters_scale(dataset, dimension, stated)
        given = scores.values.copy()
        if scores.reply_texts and not judge.dimension and all_dimensions(dataset)[1:]:
            reader = _judge_reader(dataset, dimension, stated.score_pattern, stated)
            in_words = [at for at, text in enumerate(scores.reply_texts) if text]
            given[in_words] = [reader.value(scores.reply_texts[at]) for at in in_words]
        is_unread = np.isnan(given) & ~np.isnan(scores.values)
        is_coded = np.isin(given, stated.missing_codes) & bool(not scale.words)
        values = scale.place(np.where(is_coded, np.nan, given))
        off = int((np.isnan(values) & ~np.isnan(given) & ~is_coded).sum())
        if off + is_unread.sum() > np.isfinite(values).sum():
            raise UnreadableError(
                f"Most grades of {judge.label} are not on the scale of {dimension!r}. {OTHER_SCALE}"
            )
        grades = replace(Grades.of(values), coded=np.flatnonzero(is_coded), off_scale=off)
        notes = (*scores.notes, *_left_out(grades, scale))
        if is_unread.any():
            rows = some_rows(dataset.row_numbers(np.flatnonzero(is_unread)))
            text = f"A reply gives no single grade for {mark(dimension, 'dimension')}"
            notes += (warning("unread_replies", f"{text}, and so fails there, in {rows}."),)
        scores = replace(scores, label=judge.label, values=values, notes=notes, replies=grades)
        return _as_judge(dataset, scores, dimension, scale)

    return _on_each_dimension(dataset, judges, placed)


def without_codes(dataset: Dataset, scores: Scores, stated: ScaleOptions) -> Scores:
    """What a plug-in returns follows the same rule as a column of scores."""
    is_coded = np.isin(scores.values, stated.missing_codes)
    values = np.where(is_coded, np.nan, scores.values)
    grades = replace(Grades.of(values), coded=np.flatnonzero(is_coded))
    try:
        _refuse_stray_scores(dataset, "", None, grades, stated)
    except InputError as error:
        raise InputError(f"{scores.label} on {error}") from None
    return replace(scores, values=values, notes=(*scores.notes, *_left_out(grades, Scale())))


def _on_each_dimension(
    dataset: Dataset, scorers: Sequence[Scorer], scores_on: Callable[[Scorer, str], Scores]
) -> Scores:
    """One label's scores. A dimension on whose scale it does not answer is left out."""
    parts: dict[str, Scores] = {}
    refusals: dict[str, InputError] = {}
    for each in scorers:
        for dimension in [each.dimension] if each.dimension else all_dimensions(dataset):
            try:
                parts[dimension] = scores_on(each, dimension)
            except UnreadableError as error:
                if each.dimension and each.is_column:  # It is there for this dimension alone.
                    raise
                refusals[dimension] = error
    if not parts:
        raise next(iter(refusals.values()))
    first = next(iter(parts.values()))
    notes = list(dict.fromkeys(note for part in parts.values() for note in part.notes))
    if refusals:
        dimensions = listed(mark_each(refusals, "dimension"), 8)
        text = f"It does not answer on the scale of {dimensions}, and is left out there."
        notes.append(notice("not_on_scale", text))
    is_one = all(np.array_equal(first.values, p.values, equal_nan=True) for p in parts.values())
    if not is_one:
        dimensions = listed(mark_each(parts, "dimension"), 8)
        text = f"It has scores of its own for {dimensions}, each measured only against that."
        notes.append(method("by_dimension", text))
    values = first.values if is_one else np.full(len(first.values), np.nan)
    return replace(first, values=values, notes=tuple(notes), by_dimension=parts)


def _read(
    dataset: Dataset, scorer: Scorer, dimension: str | None, options: ScoringOptions
) -> Scores:
    column, reader = scorer.source.label, score_reader(dataset, options.score_pattern)
    if scorer.is_judge and dimension:
        reader = _judge_reader(dataset, dimension, options.score_pattern, options)
    reader = replace(reader, codes=tuple(options.missing_codes))
    if scorer.label in options.swapped or holds_votes(dataset, column):
        grades = _votes(dataset, scorer, dimension, options)
    else:
        # Only the cells can be told apart from codes. Without any, numbers are taken as they are.
        grades = (
            read_grades(rows_of(dataset, column, dimension), len(dataset), reader)
            if reader.codes
            else read_column(dataset, column, reader, dimension)
        )
        if reader.scale.kind == "any":
            _refuse_stray_scores(dataset, column, dimension, grades, options)
    scores = Scores(
        scorer.label,
        grades.values,
        scorer.higher_is_better,
        notes=(*_notes(dataset, grades), *_left_out(grades, reader.scale)),
        replies=grades,
        column=column,
    )
    if scorer.is_judge and dimension:
        return _as_judge(dataset, scores, dimension, raters_scale(dataset, dimension, options))
    return scores


def _votes(
    dataset: Dataset, scorer: Scorer, dimension: str | None, options: ScoringOptions
) -> Grades:
    column = scorer.source.label
    read = partial(
        grade_votes,
        size=len(dataset),
        systems=dataset.candidates["system"].to_numpy() if dataset.has("system") else None,
        scale=dataset.reading.scale,
        pattern=options.score_pattern,
        codes=options.missing_codes,
    )
    if (swapped := options.swapped.get(scorer.label)) is None:
        return read(rows_of(dataset, column, dimension))
    swapped = column_names.require(swapped, dataset.extra.columns, dataset.name)
    if not (holds_votes(dataset, column) and holds_votes(dataset, swapped)):
        raise InputError(
            f"--swapped is for votes between two outputs, and {column!r} and {swapped!r} do not "
            "both hold one for each pair. Leave it out."
        )
    in_order, exchanged = (rows_of(dataset, name, dimension) for name in (column, swapped))
    return read(in_order).beside(
        read(exchanged, is_swapped=True, names_slot=not options.mapped_back)
    )


def _refuse_stray_scores(
    dataset: Dataset, column: str, dimension: str | None, grades: Grades, stated: ScaleOptions
) -> None:
    """A score has a scale of its own, so only a value that stands apart is in question."""
    values, ends = grades.runs[grades.asked], stated.rating_range or ()
    if not (strays := stray_values(values)):
        return
    real = [value for value in strays if ends and ends[0] <= value <= ends[1]]
    covered = np.concatenate([values, dataset.ratings["value"].to_numpy(float), ends])
    refuse_strays(
        np.where(np.isin(values, real), np.nan, values),
        lambda at: _place(dataset, column, dimension, np.nonzero(grades.asked)[0][at]),
        f"To keep them as scores, give {range_option(np.nanmin(covered), np.nanmax(covered))}.",
    )


def _place(dataset: Dataset, column: str, dimension: str | None, candidate: int) -> str:
    if not column:
        return f"{dataset.name}, row {dataset.row_numbers([candidate])[0]}"
    rows = rows_of(dataset, column, dimension)
    return rows.column.place(int(np.argmax(rows.candidates == candidate)))


def _ratings(dataset: Dataset, dimension: str) -> Floats:
    return dataset.ratings.loc[dataset.ratings["dimension"] == dimension, "value"].to_numpy(float)


def _judge_reader(
    dataset: Dataset, dimension: str, pattern: str | None, stated: ScaleOptions
) -> Reader:
    scale = raters_scale(dataset, dimension, stated)
    # A judge that scores each side of a pair has a scale of its own.
    scale = Scale() if scale.kind == "vote" else scale
    others = tuple(name for name in all_dimensions(dataset) if not dimension.endswith(name))
    return Reader(scale, pattern, (dimension,), others)


def _as_judge(dataset: Dataset, scores: Scores, dimension: str, scale: Scale) -> Scores:
    """Mark a judge's scores as such, unless they are not on the raters' scale."""
    is_vote = scores.grades.are_votes
    if is_vote and scale.kind != "vote":
        raise UnreadableError(
            f"{scores.label} votes, and {dimension!r} was rated. Name it with --score."
        )
    if scale.kind == "vote" and not is_vote:
        return replace(scores, is_judge=True)
    if scale.kind == "ordered" and not scale.names and not scale.has_stated_ends:
        _refuse_unknown_ends(dataset, scores, dimension, scale)
    is_higher_better = dimension not in dataset.lower_is_better
    if is_higher_better and not scores.higher_is_better:
        raise UnreadableError(
            f"Lower is better for {scores.label}, and not for {dimension!r}, so it does not answer "
            f"on the raters' scale. To use it as a score, {_as_a_score(scores)}."
        )
    return replace(scores, is_judge=True, higher_is_better=is_higher_better)


def _as_a_score(scores: Scores) -> str:
    if scores.column:
        return "name it with --score"
    return AS_A_METRIC if scores.reply_texts else "name it with -m"


def _refuse_unknown_ends(dataset: Dataset, scores: Scores, dimension: str, scale: Scale) -> None:
    """Where people rated up to 4, a judge's 5 may be the top grade, or off the scale."""
    runs, ratings = scores.grades.runs, _ratings(dataset, dimension)
    given = f"{ratings.min():g} to {ratings.max():g}"
    if ((runs < ratings.min()) | (runs > ratings.max())).sum() > np.isfinite(runs).sum() / 2:
        raise UnreadableError(
            f"A judge answers on the raters' scale, and most grades of {scores.label} lie outside "
            f"{given}, where the ratings of {dimension!r} do. State the ends of the scale with "
            f"--rating-range, or {_as_a_score(scores)}."
        )
    low, high = scale.certain
    if len(beyond := np.argwhere((runs < low) | (runs > high))):
        wider = range_option(min(low, np.nanmin(runs)), max(high, np.nanmax(runs)))
        raise InputError(
            f"{_place(dataset, scores.column, dimension, beyond[0, 0])}: {scores.label} gives "
            f"{runs[tuple(beyond[0])]:g}, and the ratings of {dimension!r} only run from {given}, "
            f"so the scale may or may not go that far. State its ends: {wider} keeps such grades, "
            f"and {range_option(low, high)} counts them as failures."
        )


def _left_out(grades: Grades, scale: Scale) -> Iterator[Finding]:
    if len(grades.coded):
        count = counted(len(grades.coded) // grades.runs.shape[1], "score")
        yield notice("codes_emptied", f"--missing-code left out {count}.")
    if grades.off_scale:
        text = f"Counted as failures: {counted(grades.off_scale, 'grade')} off the scale"
        if not scale.names:
            text += ", which runs from {:g} to {:g}".format(*scale.certain)
        if not (scale.names or scale.has_stated_ends):
            text += " unless --rating-range says otherwise"
        yield warning("off_the_scale", f"{text}.")


def _notes(dataset: Dataset, grades: Grades) -> Iterator[Finding]:
    if grades.are_votes and not grades.by_majority:
        yield method(
            "read_as_probabilities",
            "Read as a graded preference: each side scores the probability that it wins, and the "
            "likelier side has the vote.",
        )
    elif grades.are_votes:
        yield method(
            "read_as_votes",
            "Read as votes: the winner scores 1, the loser 0, and each side of a tie 0.5.",
        )
    if (most := int(grades.asked.sum(axis=2).max(initial=0))) > 1:
        summary = "majority" if grades.by_majority else "mean"
        yield method("runs_combined", f"An output's score is the {summary} of up to {most} runs.")
    is_empty = np.isnan(grades.values)
    is_empty[grades.coded] = False
    if unread := grades.unread:
        failed = np.unique(unread.candidates)
        is_empty[failed] = False
        by_system = ""
        if dataset.has("system") and not grades.are_votes:
            failures = Counter(dataset.candidates["system"].iloc[failed]).most_common()
            by_system = some((f"{mark(name, 'system')}: {n:,}" for name, n in failures), 8)
        rows = some_rows(np.unique(unread.rows).tolist())
        yield warning(
            "unread_replies",
            sentences(
                f"A reply gives no single grade on the scale, and so fails, in {rows}.",
                f"By system: {by_system}." if by_system else "",
                f"One is {mark_quoted(unread.example, most=60)} ({unread.place}).",
            ),
        )
    if is_empty.any():
        rows = some_rows(dataset.row_numbers(np.flatnonzero(is_empty)))
        yield notice("empty_scores", f"The column is empty in {rows}.")
