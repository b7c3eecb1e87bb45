"""Saved results as an input, so that a metric can be added without scoring the others again.

What is quick is computed again from its signature. That brings back what a column of numbers
cannot hold: the counts behind a corpus score, and the explanations. The rest is read back.
"""

import csv
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from metaeval.analyses.record import Record, ResultSet
from metaeval.arrays import Floats
from metaeval.data.catalogue.registry import entries
from metaeval.data.dataset import Dataset
from metaeval.data.options import ReadOptions
from metaeval.data.replies.names import split_name
from metaeval.data.replies.scale import scale_of
from metaeval.errors import InputError
from metaeval.metrics.base import About, Metric
from metaeval.metrics.batch import Batch
from metaeval.metrics.composite import Composite
from metaeval.metrics.registry import built_in_metrics
from metaeval.metrics.spec import as_metric
from metaeval.prose import some
from metaeval.scoring.batches import to_batch
from metaeval.scoring.columns import all_dimensions
from metaeval.scoring.options import Labelled, ScoringOptions
from metaeval.study.model import Study
from metaeval.study.results.folder import MANIFEST
from metaeval.study.results.manifest import read_manifest
from metaeval.study.results.scores_file import ID_COLUMNS, score_column
from metaeval.wording import suites as say


@dataclass(frozen=True)
class SavedMetric(Metric):
    """values: by the row's number in the input, and its text."""

    saved_signature: str
    saved_about: About
    values: Mapping[tuple[int, str], float] = field(hash=False, repr=False)

    @property
    def about(self) -> About:
        return self.saved_about

    @property
    def signature(self) -> str:
        return self.saved_signature

    def count(self, batch: Batch, fitted: Any) -> Floats:
        return np.array([[self.values.get(key, np.nan)] for key in _keys(batch)])


def _keys(batch: Batch) -> Iterator[tuple[int, str]]:
    return zip(batch.rows.tolist(), batch.candidates, strict=True)


def is_results(one: object) -> bool:
    """A catalogue name comes first, and so does a folder of data with a results.json of its own."""
    if not isinstance(one, str | os.PathLike) or one in entries():
        return False
    try:
        with Path(one, MANIFEST).open("rb") as file:
            return b'"format_version"' in file.read(100)
    except (OSError, ValueError):
        return False


def record_in(folder: Path) -> Record:
    return read_manifest(folder / MANIFEST)[0]


def saved_study(folder: Path, given: Study) -> Study:
    """The options that the results were made with, under those given now."""
    fields = Study.model_fields
    options = {k: v for k, v in record_in(folder).options.items() if k in fields}
    saved = Study.of(options, str(folder / MANIFEST))
    plain = [k for k in ReadOptions.model_fields if getattr(saved, k) == fields[k].default]
    saved = saved.without([*plain, "metrics", "add_metrics", "split"])
    scores = tuple(dict.fromkeys([*saved.scores, *given.scores]))
    return Study.of({**given.given, "scores": scores}).over(saved.given)


def saved_inputs(folder: Path) -> list[str]:
    """Results name their input files, but not the folder that those lay in."""
    record = record_in(folder)
    if record.data.name in entries() and record.data.citation:
        return [record.data.name]
    for base in (Path(), *folder.resolve().parents):
        if all((base / name).is_file() for name in record.input_hashes):
            return [str(base / name) for name in record.input_hashes]
    raise InputError(
        f"{folder} was made from {some(record.input_hashes)}. Name that input beside it, as in "
        f"`metaeval run INPUT {folder}`."
    )


def with_saved_scores(folder: Path, dataset: Dataset, study: Study) -> tuple[Dataset, Study]:
    """The study with the metrics of the saved results."""
    from metaeval.study.results.results import Results

    saved = Results.open(folder)
    record, table, rows = saved.record, saved.tables.get("scores"), dataset.candidates
    if table is None:
        raise InputError(f"{folder} holds no scores. Name a folder that `metaeval run` wrote.")
    if not set(record.input_hashes.values()) <= set(dataset.origin.hashes.values()):
        raise InputError(
            f"{folder} was made from other data, or from an earlier state of "
            f"{some(record.input_hashes)}. Name that input beside it, or run without {folder}."
        )
    if table["row"].tolist() != rows["row"].tolist():
        raise InputError(
            f"{folder} holds the scores of other rows than these options select. Leave out the "
            f"options that choose rows, or run without {folder}."
        )
    metrics, reused, notes = [], [], []
    for label, signature in record.signatures.items():
        is_corpus = label in record.corpus_scored
        metric = _metric(signature) or (_metric(label, built_in=False) if is_corpus else None)
        if metric is None or not (is_corpus or _is_quick(metric)):
            keys = _keys(to_batch(dataset))
            values = dict(zip(keys, _as_returned(saved, dataset, label).tolist(), strict=True))
            about = About(
                "", "", "", "", "", record.citations[label], _is_higher(label, record), ()
            )
            metric = SavedMetric(signature, about, values)
            reused.append(label)
            notes += [say.corpus_form_lost(label)] * is_corpus
        metrics.append(Labelled(label, metric))
    notes += [say.scores_reused(reused, folder.name)] * bool(reused)
    changes: dict[str, object] = {"metrics": metrics}
    if study.judges:  # A function is saved by its name, which would now be taken for a column's.
        by_label = {each.label: each for each in metrics}
        changes["judges"] = [by_label.get(j, j) if isinstance(j, str) else j for j in study.judges]
    study = Study.of({**study.given, **changes})
    return replace(dataset, notes=(*dataset.notes, *notes)), study


def _as_returned(saved: ResultSet, dataset: Dataset, label: str) -> Floats:
    """A judge's grades were saved as steps of the raters' scale, and will be placed on it again."""
    values = saved.tables["scores"][score_column(label)].to_numpy(float)
    stem, own = split_name(label, all_dimensions(dataset))
    for row in saved.tables["judges"].itertuples() if "judges" in saved.tables else ():
        if row.metric == label or (row.metric, row.dimension) == (stem, own):
            return scale_of(dataset, str(row.dimension)).as_written(values)
    return values


def with_columns_as_metrics(dataset: Dataset, study: Study) -> tuple[Dataset, Study]:
    """Where a joined file of metaeval's scores has a column of BLEU, treat it as BLEU again."""
    signatures = dict(_saved_signatures(dataset)) if study.scores else {}
    restored, notes = {}, []
    for column in study.scores:
        metric = _metric(signatures.get(column, ""))
        if metric is None or not _is_quick(metric):
            continue
        if metric.has_corpus_score or not metric.about.higher_is_better:
            if _gives(metric, dataset, column):
                restored[column] = Labelled(column, metric)
            elif metric.has_corpus_score:
                notes.append(say.corpus_form_lost(column))
    if restored:
        notes.append(say.columns_are_metrics(list(restored)))
        scores = [column for column in study.scores if column not in restored]
        added = [*study.add_metrics, *restored.values()]
        study = Study.of({**study.given, "scores": scores, "add_metrics": added})
    return replace(dataset, notes=(*dataset.notes, *notes)), study


def _saved_signatures(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """`run` writes signatures beside its scores, and `score` heads each column with a spec."""
    for path in map(Path, dataset.origin.hashes):
        with suppress(OSError, ValueError, csv.Error):
            if not path.is_file():
                continue
            with path.open(encoding="utf-8") as file:
                header = next(csv.reader([file.readline(100_000)]))
            if header[: len(ID_COLUMNS)] == ID_COLUMNS:
                yield from zip(header, header, strict=True)
                yield from record_in(path.parent).signatures.items()


def _gives(metric: Metric, dataset: Dataset, column: str) -> bool:
    from metaeval.scoring.score import score_dataset

    try:
        (scores,) = score_dataset(dataset, ScoringOptions(metrics=(metric,)))
    except InputError:
        return False
    return np.allclose(scores.values, dataset.numbers(column), 1e-9, 1e-12, equal_nan=True)


def _metric(spec: str, built_in: bool = True) -> Metric | None:
    """Loading a plug-in runs its file, so that is left for when nothing else will do."""
    if built_in and (spec.partition("(")[0] not in built_in_metrics() or ":" in spec):
        return None
    try:
        return as_metric(spec)
    except InputError:
        return None


def _is_quick(metric: Metric) -> bool:
    return "model" not in metric.about.needs and not isinstance(metric, Composite)


def _is_higher(label: str, record: Record) -> bool:
    if record.lower_is_better is not None:
        return label not in record.lower_is_better
    metric = _metric(record.signatures[label], built_in=False)  # The first release did not say.
    if metric is None:
        raise InputError(
            f"These results do not say which way {label} points, and it cannot be loaded. Join "
            f"their scores.csv with --score {label} instead."
        )
    return metric.about.higher_is_better
