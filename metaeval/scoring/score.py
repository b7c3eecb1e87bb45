"""Scores a dataset with a list of scorers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.arrays import Ints
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, suggest
from metaeval.findings import Finding, joined, notice
from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Composite, Part, ScoredColumn
from metaeval.metrics.fitted import Fitted
from metaeval.metrics.plugins import Plugin
from metaeval.metrics.scores import Scores
from metaeval.metrics.specs.parsing import built_in_metrics
from metaeval.progress import SILENT, Progress
from metaeval.prose import some_rows
from metaeval.scoring.batches import no_text, to_batch
from metaeval.scoring.columns import place_on_scale, read_columns, with_reader, without_codes
from metaeval.scoring.engine import score_batch
from metaeval.scoring.fitted_rows import refuse_fitted_rows
from metaeval.scoring.options import MetricOptions, ScoringOptions
from metaeval.scoring.runs import current_run, one_run
from metaeval.scoring.scorers import Scorer, all_dimensions, attempt_each, resolve


@one_run()
def run_scorers(
    dataset: Dataset,
    scorers: Sequence[Scorer],
    options: ScoringOptions,
    progress: Progress = SILENT,
    fit_on: Dataset | None = None,
    may_skip: bool = False,
    to_measure: bool = False,
) -> tuple[list[Scores], dict[str, str]]:
    """The scores of each label, in the scorers' order, and by label why the others were skipped.

    fit_on: the real data, where `dataset` holds made-up texts that must not change an IDF.
    to_measure: whether the scores will be set against the ratings.
    """
    if not len(dataset):
        raise InputError(f"{dataset.name} has no rows. Check the file and the filters.")
    columns: dict[str, list[Scorer]] = {}
    metrics: dict[str, list[Scorer]] = {}
    for each in scorers:
        (columns if each.is_column else metrics).setdefault(each.label, []).append(each)

    # A column that cannot be read is refused before the slow work.
    read, unread = attempt_each(
        lambda _, own: _finite(dataset, read_columns(dataset, own, options)), columns, may_skip
    )
    sources = {each: _source(dataset, each, options) for own in metrics.values() for each in own}
    # A judge that is also a part is read as a judge there, and is called only once.
    readers = [(each.source, source) for each, source in sources.items() if each.is_judge]
    sources = {each: _with_readers(source, readers) for each, source in sources.items()}
    leaves = _distinct_leaves({each.named.label: source for each, source in sources.items()})
    found, failed = attempt_each(
        lambda _, column: _read_part(dataset, column, options),
        {label: leaf.label for label, leaf in leaves.items() if isinstance(leaf, ScoredColumn)},
        may_skip,
    )
    if to_run := {label: leaf for label, leaf in leaves.items() if isinstance(leaf, Metric)}:
        real = None if fit_on is None else to_batch(fit_on)
        ran, stopped = score_batch(to_batch(dataset), to_run, options, progress, real, may_skip)
        found, failed = found | ran, failed | stopped

    def scores_of(label: str, part: Part) -> Scores:
        if isinstance(part, Composite):
            parts = [scores_of(inner.label, inner) for inner in part.metrics]
            note = joined(*_behind_labels((each.label, each.cache_note) for each in parts))
            combined = part.combine(label, parts, _systems(dataset))
            if to_measure and isinstance(part, Fitted):
                refuse_fitted_rows(dataset, combined, part)
            return _finite(dataset, replace(combined, cache_note=note))
        key = next(key for key, leaf in leaves.items() if leaf == part)
        if key in failed:
            raise InputError(failed[key])
        scores = _finite(dataset, replace(found[key], label=label))
        is_unchecked = isinstance(part, Plugin) and not part.read
        return without_codes(dataset, scores, options) if is_unchecked else scores

    def under_label(label: str, own: Sequence[Scorer]) -> Scores:
        if own[0].is_judge and all_dimensions(dataset):
            return place_on_scale(
                dataset, own, lambda judge: scores_of(label, sources[judge]), options
            )
        return scores_of(label, sources[own[0]])

    computed, uncomputed = attempt_each(under_label, metrics, may_skip)
    for label in uncomputed:
        for leaf in _distinct_leaves({each.named.label: sources[each] for each in metrics[label]}):
            current_run().left_out(leaf)
    if not computed and not read:
        if dataset.has("candidate"):
            raise InputError("There is nothing to score. Name a metric with -m, or use --score.")
        raise no_text(dataset)
    return [*computed.values(), *read.values()], unread | uncomputed


def score_dataset(
    dataset: Dataset, options: ScoringOptions, progress: Progress = SILENT
) -> list[Scores]:
    """The scores of all that the options name."""
    selection = resolve(dataset, options)
    return run_scorers(selection.dataset, selection.scorers, options, progress)[0]


def score_metrics(
    dataset: Dataset,
    metrics: Mapping[str, Metric],
    options: MetricOptions,
    progress: Progress = SILENT,
    fit_on: Dataset | None = None,
) -> list[Scores]:
    """The scores of these metrics, whatever the options name."""
    scorers = [Scorer.of_metric(label, metric) for label, metric in metrics.items()]
    return run_scorers(dataset, scorers, ScoringOptions.taken_from(options), progress, fit_on)[0]


def score_notes(scores: Sequence[Scores]) -> list[Finding]:
    """Each note once, behind the labels that it concerns."""
    return _behind_labels(
        (each.label, note) for each in scores for note in (*each.notes, each.cache_note)
    )


def _behind_labels(notes: Iterable[tuple[str, Finding | None]]) -> list[Finding]:
    labels_by_note: dict[Finding, list[str]] = {}
    for label, note in notes:
        if note:
            labels_by_note.setdefault(note, []).append(label)
    return [
        note.reworded(f"{', '.join(labels)}: {note.marked}")
        for note, labels in labels_by_note.items()
    ]


def _source(dataset: Dataset, scorer: Scorer, options: ScoringOptions) -> Part:
    if scorer.is_judge and isinstance(scorer.source, Plugin):
        return with_reader(dataset, scorer.source, scorer.dimension, options.score_pattern, options)
    return scorer.source


def _with_readers(source: Part, readers: Sequence[tuple[Part, Part]]) -> Part:
    if not isinstance(source, Fitted):
        return source
    parts = (next((new for old, new in readers if old == part), part) for part in source.metrics)
    return replace(source, metrics=tuple(parts))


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
    return read_columns(dataset, [Scorer.of_column(dataset, column)], options)


def _systems(dataset: Dataset) -> Ints | None:
    return pd.factorize(dataset.candidates["system"])[0] if dataset.has("system") else None


def _finite(dataset: Dataset, scores: Scores) -> Scores:
    """No mean or correlation survives an infinite score."""
    infinite = np.isinf(scores.values)
    if not infinite.any():
        return scores
    rows = some_rows(dataset.row_numbers(np.flatnonzero(infinite)))
    note = notice(
        "infinite_scores", f"The score is infinite, and so taken as undefined, for {rows}."
    )
    values = np.where(infinite, np.nan, scores.values)
    return replace(scores, values=values, notes=(*scores.notes, note))
