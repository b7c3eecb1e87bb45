"""Plug-ins and metrics as judges."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from metaeval.data.dataset import Dataset
from metaeval.data.replies import names
from metaeval.data.replies.columns import score_reader
from metaeval.data.replies.grades import UnreadableError
from metaeval.data.replies.scale import scale_of
from metaeval.errors import InputError
from metaeval.metrics.base import Metric
from metaeval.metrics.plugins import Plugin
from metaeval.metrics.scores import Scores
from metaeval.metrics.spec import split_label
from metaeval.scoring.columns import (
    all_dimensions,
    as_judge,
    computed_judges,
    judge_reader,
    under_one_label,
)
from metaeval.scoring.options import ScoringOptions, label_of
from metaeval.text.grades import Grades
from metaeval.wording import judges as say


def _is_judge(dataset: Dataset, options: ScoringOptions, label: str) -> bool:
    judges = computed_judges(dataset, options)
    labels = {(isinstance(each, str) and split_label(each)[0]) or label_of(each) for each in judges}
    return label.removesuffix(" (computed)") in labels


def with_readers(
    dataset: Dataset, metrics: Mapping[str, Metric], options: ScoringOptions
) -> dict[str, Metric]:
    """A plug-in that is a judge may return its reply, which is read as soon as it comes."""
    return {
        label: _with_reader(dataset, label, metric, options)
        if isinstance(metric, Plugin) and _is_judge(dataset, options, label)
        else metric
        for label, metric in metrics.items()
    }


def _with_reader(dataset: Dataset, label: str, metric: Plugin, options: ScoringOptions) -> Plugin:
    dimensions = all_dimensions(dataset)
    reader, own = score_reader(dataset, options.score_pattern), ""
    if dimensions:
        own = names.split_name(label, dimensions)[1]
        reader = judge_reader(dataset, own or dimensions[0], options)
    if not own:  # One grade serves every dimension, so it cannot be the first one's.
        reader = replace(reader, names=(), others=())
    is_default = not reader.pattern and (not reader.scale.names or reader.scale.numbers)
    key = "" if is_default else repr((reader.pattern, reader.scale.names, reader.scale.start))
    return replace(metric, read=reader.value, read_key=key + own)


def with_judges(
    dataset: Dataset, scores: Sequence[Scores], options: ScoringOptions
) -> list[Scores]:
    """Mark the judges among computed scores. Labels such as `gpt4_fluency` are one judge's."""
    dimensions = all_dimensions(dataset)
    computed = [each for each in scores if dimensions and _is_judge(dataset, options, each.label)]
    splits = [names.split_name(each.label, dimensions) for each in computed]
    parts: dict[str, dict[str, Scores]] = {}
    refusals: dict[str, dict[str, InputError]] = {}
    for each, (stem, own) in zip(computed, splits, strict=True):
        label = stem if sum(other == stem for other, _ in splits) > 1 and own else each.label
        parts.setdefault(label, {})
        for dimension in [own] if own else dimensions:
            values = scale_of(dataset, dimension).place(each.values)
            off = np.flatnonzero(np.isnan(values) & ~np.isnan(each.values))
            notes = (
                (*each.notes, say.off_the_scale(dataset.row_numbers(off)))
                if len(off)
                else each.notes
            )
            placed = replace(
                each, label=label, values=values, notes=notes, replies=Grades.of(values)
            )
            try:
                if len(off) > np.isfinite(values).sum():
                    raise UnreadableError(
                        f"Most grades of {label} are not on the scale of {dimension!r}. "
                        "Name it with -m."
                    )
                parts[label][dimension] = as_judge(dataset, placed, dimension)
            except UnreadableError as error:
                refusals.setdefault(label, {})[dimension] = error
    judges = [under_one_label(label, own, refusals.get(label, {})) for label, own in parts.items()]
    return [*(each for each in scores if each not in computed), *judges]
