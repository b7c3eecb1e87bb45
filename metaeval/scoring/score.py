"""Scores a dataset with the metrics and the columns that a study names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.arrays import Ints
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, MetricError, suggest
from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Column, Composite, Part
from metaeval.metrics.registry import built_in_metrics
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT, Progress
from metaeval.scoring.batches import no_text, to_batch
from metaeval.scoring.columns import Named, named_columns, read_named
from metaeval.scoring.engine import score_batch
from metaeval.scoring.judges import with_judges, with_readers
from metaeval.scoring.options import MetricOptions, ScoringOptions
from metaeval.scoring.scorers import resolve_metrics
from metaeval.wording.note import Note
from metaeval.wording.scoring import about_metrics, infinite_scores


def score_dataset(
    dataset: Dataset,
    options: ScoringOptions,
    progress: Progress = SILENT,
    metrics: Mapping[str, Metric] | None = None,
    fit_on: Dataset | None = None,
) -> list[Scores]:
    """The scores of each metric, in the order named, and then of each scored column.

    metrics: as `resolve_metrics` gives them. Default: those of the options.
    fit_on: the real data, where `dataset` holds made-up texts that must not change an IDF.
    """
    if not len(dataset):
        raise InputError(f"{dataset.name} has no rows. Check the file and the filters.")
    metrics = resolve_metrics(dataset, options) if metrics is None else metrics
    columns = named_columns(dataset, options)
    if not metrics and not columns:
        if dataset.has("candidate"):
            raise InputError("There is nothing to score. Name a metric with -m, or use --score.")
        raise no_text(dataset)
    read, metrics = [], with_readers(dataset, metrics, options)
    for named in columns:  # One that cannot be read is refused before the slow work.
        with MetricError.blaming(named.label):
            read.append(_finite(dataset, read_named(dataset, named, options)))
    leaves, found = _distinct_leaves(metrics), {}
    for label, leaf in leaves.items():
        if isinstance(leaf, Column):
            with MetricError.blaming(label):
                found[label] = _read_part(dataset, leaf.label, options)
    if to_run := {label: leaf for label, leaf in leaves.items() if isinstance(leaf, Metric)}:
        real = None if fit_on is None else to_batch(fit_on)
        found |= score_batch(to_batch(dataset), to_run, options, progress, real)

    def scores_of(label: str, part: Part) -> Scores:
        if isinstance(part, Composite):
            parts = [scores_of(inner.label, inner) for inner in part.metrics]
            return _finite(dataset, part.combine(label, parts, _systems(dataset)))
        key = next(key for key, leaf in leaves.items() if leaf == part)
        return _finite(dataset, replace(found[key], label=label))

    computed = [scores_of(label, metric) for label, metric in metrics.items()]
    return [*with_judges(dataset, computed, options), *read]


def score_notes(scores: Sequence[Scores]) -> list[Note]:
    """Each note once, behind the metrics that it concerns."""
    labels_by_note: dict[str, list[str]] = {}
    for each in scores:
        for note in each.notes:
            labels_by_note.setdefault(note, []).append(each.label)
    return [about_metrics(labels, note) for note, labels in labels_by_note.items()]


def _distinct_leaves(named: Mapping[str, Part]) -> dict[str, Part]:
    """What has to be scored or read, once each, with composites taken apart."""

    def leaves_of(label: str, part: Part) -> Iterator[tuple[str, Part]]:
        if isinstance(part, Composite):
            for inner in part.metrics:
                yield from leaves_of(inner.label, inner)
        else:
            yield label, part

    leaves: dict[str, Part] = {}
    # What is named by itself comes first, and so keeps its label in messages.
    for name, part in sorted(named.items(), key=lambda pair: isinstance(pair[1], Composite)):
        for label, leaf in leaves_of(name, part):
            if leaf not in leaves.values():
                leaves[f"{label} (part {len(leaves)})" if label in leaves else label] = leaf
    return leaves


def _read_part(dataset: Dataset, column: str, options: ScoringOptions) -> Scores:
    if column not in dataset.extra.columns:
        hint = suggest(column, [*built_in_metrics(), *map(str, dataset.extra.columns)])
        raise InputError(f"{column!r} is neither a metric nor a column of {dataset.name}. {hint}")
    return read_named(dataset, Named(column, {"": column}, is_judge=False), options)


def _systems(dataset: Dataset) -> Ints | None:
    return pd.factorize(dataset.candidates["system"])[0] if dataset.has("system") else None


def _finite(dataset: Dataset, scores: Scores) -> Scores:
    """No mean or correlation survives an infinite score."""
    infinite = np.isinf(scores.values)
    if not infinite.any():
        return scores
    note = infinite_scores(dataset.row_numbers(np.flatnonzero(infinite)))
    values = np.where(infinite, np.nan, scores.values)
    return replace(scores, values=values, notes=(*scores.notes, note))


def score_metrics(
    dataset: Dataset,
    metrics: Mapping[str, Metric],
    options: MetricOptions,
    progress: Progress = SILENT,
    fit_on: Dataset | None = None,
) -> list[Scores]:
    """These metrics alone, and none of the study's columns or judges."""
    own = ScoringOptions(**{name: getattr(options, name) for name in MetricOptions.model_fields})
    return score_dataset(dataset, own, progress, metrics, fit_on)
