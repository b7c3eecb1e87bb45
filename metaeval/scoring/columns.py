"""Scored columns and judges: what their names stand for, and their scores on each dimension."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.dataset import Dataset
from metaeval.data.replies import names
from metaeval.data.replies.columns import (
    differs_by_dimension,
    holds_votes,
    read_column,
    rows_of,
    score_reader,
)
from metaeval.data.replies.grades import Reader, UnreadableError
from metaeval.data.replies.scale import Scale, scale_of
from metaeval.data.replies.votes import read_votes, separate_pairs
from metaeval.errors import InputError
from metaeval.metrics.plugin_loading import installed_metrics
from metaeval.metrics.registry import built_in_metrics
from metaeval.metrics.scores import Scores
from metaeval.metrics.spec import split_label
from metaeval.prose import some
from metaeval.scoring.options import ScoringOptions
from metaeval.text.grades import Grades
from metaeval.wording import judges as say
from metaeval.wording.note import Note
from metaeval.wording.scoring import empty_scores


@dataclass(frozen=True)
class Named:
    """One label's columns: by the dimension that each is for, or under "" for all."""

    label: str
    columns: Mapping[str, str]
    is_judge: bool


def computed_judges(dataset: Dataset, options: ScoringOptions) -> list[object]:
    """The judges that are functions or metrics. A column of the same name comes first."""

    def is_computed(choice: object) -> bool:
        if not isinstance(choice, str):
            return True
        name = _labelled(dataset, choice)[1]
        is_spec = ":" in name or name.partition("(")[0] in built_in_metrics() | installed_metrics()
        return is_spec and not column_names.find(name, dataset.extra.columns)

    return list(filter(is_computed, options.judges))


def _labelled(dataset: Dataset, name: str) -> tuple[str, str]:
    """The label, or "", and what it names. A column's own name may hold an equals sign."""
    return ("", name) if column_names.find(name, dataset.extra.columns) else split_label(name)


def named_columns(dataset: Dataset, options: ScoringOptions) -> list[Named]:
    """What --score and --judge name. One that both name is a judge."""
    computed = computed_judges(dataset, options)
    judges = [choice for choice in options.judges if choice not in computed]
    found = [*_expand(dataset, options.scores, False), *_expand(dataset, judges, True)]
    swapped = {column_names.find(name, dataset.extra.columns) for name in options.swapped.values()}
    named = {each.label: each for each in found if not set(each.columns.values()) <= swapped}
    unknown = options.swapped.keys() - named.keys()
    if unknown and options.swapped != dataset.defaults.get("swapped"):
        raise InputError(f"--swapped names {some(map(repr, unknown))}. Name it with --judge too.")
    return list(named.values())


def _expand(dataset: Dataset, given: Sequence[str], is_judge: bool) -> Iterator[Named]:
    known, dimensions = list(map(str, dataset.extra.columns)), all_dimensions(dataset)
    groups: dict[str, dict[str, str]] = {}
    for label, name in (_labelled(dataset, each) for each in given):
        if names.is_pattern(name, known):
            if label:
                raise InputError(f"The label {label!r} cannot name a pattern. Name one column.")
            columns = names.matching(name, known, dimensions)
        elif not column_names.find(name, known) and (
            found := names.family(name, known, dimensions)
        ):
            groups[label or name] = {
                names.split_name(column, dimensions)[1]: column for column in found
            }
            continue
        elif is_judge and not label:
            columns = [name]
        else:  # A score that is named in full is measured against every dimension.
            groups[label or name] = {names.split_name(name, dimensions)[1] * is_judge: str(name)}
            continue
        for column in columns:
            stem, dimension = names.split_name(column, dimensions)
            groups.setdefault(f"{stem}\0" if dimension else column, {})[dimension] = column
    for key, own in groups.items():
        stem = key.removesuffix("\0")
        if key != stem and (len(own) == 1 or stem in groups):
            yield from (Named(column, {d: column}, is_judge) for d, column in own.items())
        else:
            yield Named(stem, own, is_judge)


def all_dimensions(dataset: Dataset) -> list[str]:
    return [*dataset.dimensions, *dataset.nominal_dimensions]


def with_own_pairs(dataset: Dataset, options: ScoringOptions) -> Dataset:
    """The data as it must be for a judge's votes to be scores."""
    columns = [c for named in named_columns(dataset, options) for c in named.columns.values()]
    if not any(holds_votes(dataset, column) for column in columns):
        return dataset
    apart = separate_pairs(dataset)
    if apart is dataset:
        return dataset
    return replace(apart, notes=(*apart.notes, say.pairs_separated(len(dataset), len(apart))))


def read_named(dataset: Dataset, named: Named, options: ScoringOptions) -> Scores:
    column = named.columns.get("")
    if column and not named.is_judge and not differs_by_dimension(dataset, column):
        return _read(dataset, named, column, None, options)
    parts: dict[str, Scores] = {}
    refusals: dict[str, InputError] = {}
    for dimension in all_dimensions(dataset):
        if own := named.columns.get(dimension, column):
            try:
                parts[dimension] = _read(dataset, named, own, dimension, options)
            except UnreadableError as error:
                if not column:
                    raise
                refusals[dimension] = error
    if not parts and not refusals:  # There are no ratings, and so no scale.
        return _read(dataset, replace(named, is_judge=False), column or "", None, options)
    return under_one_label(named.label, parts, refusals)


def _read(
    dataset: Dataset, named: Named, column: str, dimension: str | None, options: ScoringOptions
) -> Scores:
    reader = score_reader(dataset, options.score_pattern)
    if named.is_judge and dimension:
        reader = judge_reader(dataset, dimension, options)
    is_vote = holds_votes(dataset, column)
    if (swapped := options.swapped.get(named.label)) is None:
        grades = read_column(dataset, column, reader, dimension)
    elif is_vote and holds_votes(
        dataset, column_names.require(swapped, dataset.extra.columns, dataset.name)
    ):
        listed, exchanged = (rows_of(dataset, name, dimension) for name in (column, swapped))
        grades = read_votes(dataset, listed, reader.pattern, exchanged, options.mapped_back)
    else:
        raise InputError(
            f"--swapped is for votes between two outputs, and {column!r} and {swapped!r} do not "
            "both hold one for each pair. Leave it out."
        )
    is_flipped = column_names.find(column, dataset.lower_is_better) is not None
    notes = tuple(_notes(dataset, grades))
    scores = Scores(
        named.label, grades.values, not is_flipped, notes=notes, replies=grades, column=column
    )
    return as_judge(dataset, scores, dimension) if named.is_judge and dimension else scores


def judge_reader(dataset: Dataset, dimension: str, options: ScoringOptions) -> Reader:
    scale = scale_of(dataset, dimension)
    # A judge that scores each side of a pair has a scale of its own.
    scale = Scale() if scale.kind == "vote" else scale
    others = tuple(name for name in all_dimensions(dataset) if not dimension.endswith(name))
    return Reader(scale, options.score_pattern, (dimension,), others)


def as_judge(dataset: Dataset, scores: Scores, dimension: str) -> Scores:
    """Mark a judge's scores as such, unless they are not on the raters' scale."""
    is_vote, kind = scores.grades.are_votes, scale_of(dataset, dimension).kind
    ratings = dataset.ratings.loc[dataset.ratings["dimension"] == dimension, "value"]
    values = scores.values[~np.isnan(scores.values)]
    remedy = "Name it with --score, or list the steps of the scale with --scale."
    if is_vote and kind != "vote":
        raise UnreadableError(f"{scores.label} votes, and {dimension!r} was rated. {remedy}")
    if kind == "vote" and not is_vote:
        return replace(scores, is_judge=True)
    if kind == "ordered" and not scale_of(dataset, dimension).names:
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


def under_one_label(
    label: str, parts: Mapping[str, Scores], refusals: Mapping[str, InputError]
) -> Scores:
    if not parts:
        raise next(iter(refusals.values()))
    first = next(iter(parts.values()))
    notes = list(dict.fromkeys(note for part in parts.values() for note in part.notes))
    notes += [say.not_on_scale(list(refusals))] if refusals else []
    is_one = all(np.array_equal(first.values, p.values, equal_nan=True) for p in parts.values())
    if not is_one:
        notes.append(say.by_dimension(list(parts)))
    values = first.values if is_one else np.full(len(first.values), np.nan)
    return replace(first, label=label, values=values, notes=tuple(notes), by_dimension=parts)


def _notes(dataset: Dataset, grades: Grades) -> Iterator[Note]:
    if grades.are_votes:
        yield say.read_as_votes()
    if (most := int(grades.asked.sum(axis=2).max(initial=0))) > 1:
        yield say.runs_combined(most, grades.by_majority)
    is_empty = np.isnan(grades.values)
    if unread := grades.unread:
        failed = np.unique(unread.candidates)
        is_empty[failed] = False
        systems: dict[str, int] = {}
        if dataset.has("system") and not grades.are_votes:
            systems = dict(Counter(dataset.candidates["system"].iloc[failed]).most_common())
        rows = np.unique(unread.rows).tolist()
        yield say.unread_replies(rows, unread.place, unread.example, systems)
    if is_empty.any():
        yield empty_scores(list(dict.fromkeys(dataset.row_numbers(np.flatnonzero(is_empty)))))
