"""Scores on each dimension: columns are read, and judges are placed on the raters' scale."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.dataset import (
    Dataset,
    differs_by_dimension,
    holds_votes,
    read_column,
    read_votes,
    rows_of,
    scale_of,
    score_reader,
)
from metaeval.data.grades import Reader, Scale, UnreadableError
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, mark_each, mark_quoted, method, notice, warning
from metaeval.metrics.plugins import Plugin
from metaeval.metrics.scores import Scores
from metaeval.prose import listed, sentences, some, some_rows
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


def with_reader(dataset: Dataset, judge: Plugin, dimension: str, pattern: str | None) -> Plugin:
    """A plug-in that is a judge may return its reply, which is read as soon as it comes."""
    reader = score_reader(dataset, pattern)
    if dimensions := all_dimensions(dataset):
        reader = _judge_reader(dataset, dimension or dimensions[0], pattern)
    if not dimension:  # One grade serves every dimension, so it cannot be the first one's.
        reader = replace(reader, names=(), others=())
    is_default = not reader.pattern and (not reader.scale.names or reader.scale.numbers)
    key = "" if is_default else repr((reader.pattern, reader.scale.names, reader.scale.start))
    return replace(judge, read=reader.value, read_key=key + dimension)


def place_on_scale(
    dataset: Dataset, judges: Sequence[Scorer], computed: Callable[[Scorer], Scores]
) -> Scores:
    """The scores of the computed judges that share a label, as steps of the raters' scale."""

    def placed(judge: Scorer, dimension: str) -> Scores:
        scores = computed(judge)
        values, notes = scale_of(dataset, dimension).place(scores.values), scores.notes
        off = np.flatnonzero(np.isnan(values) & ~np.isnan(scores.values))
        if len(off) > np.isfinite(values).sum():
            raise UnreadableError(
                f"Most grades of {judge.label} are not on the scale of {dimension!r}. "
                "Name it with -m."
            )
        if len(off):
            rows = some_rows(dataset.row_numbers(off))
            text = f"A grade is not on the raters' scale, and counts as a failure, in {rows}."
            notes += (warning("off_the_scale", text),)
        scores = replace(
            scores, label=judge.label, values=values, notes=notes, replies=Grades.of(values)
        )
        return _as_judge(dataset, scores, dimension)

    return _on_each_dimension(dataset, judges, placed)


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
        reader = _judge_reader(dataset, dimension, options.score_pattern)
    if (swapped := options.swapped.get(scorer.label)) is None:
        grades = read_column(dataset, column, reader, dimension)
    elif holds_votes(dataset, column) and holds_votes(
        dataset, column_names.require(swapped, dataset.extra.columns, dataset.name)
    ):
        in_order, exchanged = (rows_of(dataset, name, dimension) for name in (column, swapped))
        grades = read_votes(dataset, in_order, reader.pattern, exchanged, options.mapped_back)
    else:
        raise InputError(
            f"--swapped is for votes between two outputs, and {column!r} and {swapped!r} do not "
            "both hold one for each pair. Leave it out."
        )
    scores = Scores(
        scorer.label,
        grades.values,
        scorer.higher_is_better,
        notes=tuple(_notes(dataset, grades)),
        replies=grades,
        column=column,
    )
    return _as_judge(dataset, scores, dimension) if scorer.is_judge and dimension else scores


def _judge_reader(dataset: Dataset, dimension: str, pattern: str | None) -> Reader:
    scale = scale_of(dataset, dimension)
    # A judge that scores each side of a pair has a scale of its own.
    scale = Scale() if scale.kind == "vote" else scale
    others = tuple(name for name in all_dimensions(dataset) if not dimension.endswith(name))
    return Reader(scale, pattern, (dimension,), others)


def _as_judge(dataset: Dataset, scores: Scores, dimension: str) -> Scores:
    """Mark a judge's scores as such, unless they are not on the raters' scale."""
    is_vote, scale = scores.grades.are_votes, scale_of(dataset, dimension)
    ratings = dataset.ratings.loc[dataset.ratings["dimension"] == dimension, "value"]
    values = scores.values[~np.isnan(scores.values)]
    remedy = "Name it with --score, or list the steps of the scale with --scale."
    if is_vote and scale.kind != "vote":
        raise UnreadableError(f"{scores.label} votes, and {dimension!r} was rated. {remedy}")
    if scale.kind == "vote" and not is_vote:
        return replace(scores, is_judge=True)
    if scale.kind == "ordered" and not scale.names:
        lowest, highest = ratings.min(), ratings.max()
        if ((values < lowest) | (values > highest)).sum() > len(values) / 2:
            raise UnreadableError(
                f"A judge answers on the raters' scale, and most grades of {scores.label} lie "
                f"outside {lowest:g} to {highest:g}, where the ratings of {dimension!r} do. "
                + remedy
            )
    is_higher_better = dimension not in dataset.lower_is_better
    if is_higher_better and not scores.higher_is_better:
        raise UnreadableError(
            f"Lower is better for {scores.label}, and not for {dimension!r}, so it does not answer "
            "on the raters' scale. Name it with --score."
        )
    return replace(scores, is_judge=True, higher_is_better=is_higher_better)


def _notes(dataset: Dataset, grades: Grades) -> Iterator[Finding]:
    if grades.are_votes:
        yield method(
            "read_as_votes",
            "Read as votes: the winner scores 1, the loser 0, and each side of a tie 0.5.",
        )
    if (most := int(grades.asked.sum(axis=2).max(initial=0))) > 1:
        summary = "majority" if grades.by_majority else "mean"
        yield method("runs_combined", f"An output's score is the {summary} of up to {most} runs.")
    is_empty = np.isnan(grades.values)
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
