"""Scores that metaeval saved earlier: a results folder run again, or a file of scores joined.

What is quick is computed again from its signature. That brings back what a column of numbers
cannot hold: the counts behind a corpus score, and the explanations. The rest is read back.
"""

import csv
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.reasons import as_reply
from metaeval.analyses.outcome import Outcome
from metaeval.analyses.record import ResultSet
from metaeval.arrays import Floats
from metaeval.data.column_names import split_name
from metaeval.data.dataset import Dataset, scale_of
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, notice, warning
from metaeval.metrics.base import About, Explanation, Metric
from metaeval.metrics.batch import Batch
from metaeval.metrics.composite import Composite
from metaeval.metrics.specs.parsing import as_metric, built_in_metric
from metaeval.prose import in_prose, some
from metaeval.scoring.batches import to_batch
from metaeval.scoring.options import Labelled, ScoringOptions
from metaeval.scoring.score import score_dataset
from metaeval.scoring.scorers import Selection, all_dimensions, resolve
from metaeval.study.model import Study
from metaeval.study.results.csv_files import ID_COLUMNS, score_column
from metaeval.study.results.folder import MANIFEST


@dataclass(frozen=True)
class SavedMetric(Metric):
    """values, reasons: by the row's number in the input, and its text.

    replies: its rows of that table.
    """

    saved_signature: str
    saved_about: About
    values: Mapping[tuple[int, str], float] = field(hash=False, repr=False)
    reasons: Mapping[tuple[int, str], str] = field(hash=False, repr=False)
    replies: pd.DataFrame | None = field(default=None, compare=False, repr=False)

    @property
    def about(self) -> About:
        return self.saved_about

    @property
    def signature(self) -> str:
        return self.saved_signature

    def count(self, batch: Batch, fitted: Any) -> Floats:
        return np.array([[self.values.get(key, np.nan)] for key in _keys(batch)])

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        return [Explanation(self.reasons.get(key, "")) for key in _keys(batch)]


def _keys(batch: Batch) -> Iterator[tuple[int, str]]:
    return zip(batch.rows.tolist(), batch.candidates, strict=True)


def saved_metrics(
    saved: ResultSet, folder: Path, dataset: Dataset
) -> tuple[list[Labelled], list[Finding]]:
    """The metrics of the results that were saved in this folder, for the same data."""
    record, rows = saved.record, dataset.candidates["row"].tolist()
    if "scores" not in saved.tables or "fit" in saved.tables:
        raise InputError(
            f"{folder} holds no scores to reuse. Name a folder that `metaeval run` wrote."
        )
    if not set(record.input_hashes.values()) <= set(dataset.origin.hashes.values()):
        raise InputError(
            f"{folder} was made from other data, or from an earlier state of "
            f"{some(record.input_hashes)}. Name that input beside it, or run without {folder}."
        )
    # Where a judge voted, copies of the outputs that are in several pairs follow the input's rows.
    saved_rows = saved.tables["scores"]["row"].tolist()
    if saved_rows[: len(rows)] != rows or set(saved_rows) != set(rows):
        raise InputError(
            f"{folder} holds the scores of other rows than these options select. Leave out the "
            f"options that choose rows, or run without {folder}."
        )
    metrics, reused, notes = [], [], []
    for label, signature in record.signatures.items():
        metric = built_in_metric(signature)
        is_corpus = label in record.corpus_scored
        if is_corpus and metric is None:  # Only running a plug-in brings its counts back.
            with suppress(InputError):
                metric = as_metric(label)
        if metric is None or not (is_corpus or _is_quick(metric)):
            metric = _read_back(saved, dataset, label)
            reused.append(label)
            if is_corpus:
                notes.append(_corpus_form_lost(label))
        metrics.append(Labelled(label, metric))
    if reused:
        name = mark(folder.name, "text")
        text = f"The scores of {in_prose(reused)} are those that were saved in {name}."
        notes.append(notice("scores_reused", text))
    return metrics, notes


def _read_back(saved: ResultSet, dataset: Dataset, label: str) -> SavedMetric:
    record = saved.record
    values = saved.tables["scores"][score_column(label)].to_numpy(float)[: len(dataset)]
    # A judge's grades were saved as steps of the raters' scale, and will be placed on it again.
    stem, own = split_name(label, all_dimensions(dataset))
    for row in saved.tables["judges"].itertuples() if "judges" in saved.tables else ():
        if row.metric == label or (row.metric, row.dimension) == (stem, own):
            values = scale_of(dataset, str(row.dimension)).as_written(values)
            break
    is_higher = label not in record.lower_is_better
    about = About("", "", "", "", "", record.citations[label], is_higher, needs=())
    keys = list(_keys(to_batch(dataset)))
    by_key, reasons = dict(zip(keys, values.tolist(), strict=True)), {}
    replies = saved.tables.get("replies")
    if replies is not None:
        is_own = (replies["metric"] == stem) & (replies["dimension"] == own)
        replies = replies[is_own | (replies["metric"] == label)]
        texts = zip(keys, _reply_texts(replies, dataset), strict=True)
        reasons = {key: as_reply(text) for key, text in texts if text}
    return SavedMetric(record.signatures[label], about, by_key, reasons, replies)


def _reply_texts(replies: pd.DataFrame, dataset: Dataset) -> list[str]:
    """Each output's reply. Two outputs that share a row and a system cannot be told apart."""
    outputs = dataset.candidates.filter(["row", "system"])
    texts = outputs.merge(replies.drop_duplicates(list(outputs)), how="left")["text"]
    return texts.mask(outputs.duplicated(keep=False).to_numpy()).fillna("").tolist()


def with_saved_replies(found: Outcome, selection: Selection) -> Outcome:
    """A plug-in that is not called again keeps the replies that were paid for."""
    sources = (each.source for each in selection.scorers)
    kept = [each.replies for each in sources if isinstance(each, SavedMetric)]
    if not (parts := [part for part in kept if part is not None and len(part)]):
        return found
    fresh = [found.tables["replies"]] if "replies" in found.tables else []
    return found | Outcome({"replies": pd.concat([*parts, *fresh], ignore_index=True)})


def resolve_study(
    dataset: Dataset,
    study: Study,
    *,
    use_defaults: bool = True,
    baseline: bool | None = None,
    may_skip: bool = False,
) -> Selection:
    """The study's scorers. A column of BLEU in a joined file of metaeval's scores is BLEU again."""
    signatures = dict(_joined_signatures(dataset)) if study.scores else {}
    restored, notes = {}, []
    for column in study.scores:
        metric = built_in_metric(signatures.get(column, ""))
        if metric is None or not _is_quick(metric):
            continue
        if _gives(metric, dataset, column):
            restored[column] = metric
        elif metric.has_corpus_score:
            notes.append(_corpus_form_lost(column))
    if restored:
        text = (
            f"The saved scores of {in_prose(list(restored))} are what metaeval computes for these "
            "texts, so each is treated as that metric, with its direction, its ties and any "
            "corpus score."
        )
        notes.append(notice("columns_are_metrics", text))
    return resolve(
        replace(dataset, notes=(*dataset.notes, *notes)),
        study,
        use_defaults=use_defaults,
        baseline=baseline,
        focus=study.focus,
        restored=restored,
        may_skip=may_skip,
    )


def _joined_signatures(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """`run` writes signatures beside its scores, and `score` heads each column with a spec."""
    for path in map(Path, dataset.origin.hashes):
        with suppress(OSError, ValueError, csv.Error):
            if not path.is_file():
                continue
            with path.open(encoding="utf-8") as file:
                header = next(csv.reader([file.readline(100_000)]))
            if header[: len(ID_COLUMNS)] == ID_COLUMNS:
                from metaeval.study.results.manifest import read_manifest  # It loads the analyses.

                yield from zip(header, header, strict=True)
                yield from read_manifest(path.parent / MANIFEST)[0].signatures.items()


def _gives(metric: Metric, dataset: Dataset, column: str) -> bool:
    try:
        (scores,) = score_dataset(dataset, ScoringOptions(metrics=(metric,)))
    except InputError:
        return False
    return np.allclose(scores.values, dataset.numbers(column), 1e-9, 1e-12, equal_nan=True)


def _is_quick(metric: Metric) -> bool:
    return "model" not in metric.about.needs and not isinstance(metric, Composite)


def _corpus_form_lost(label: str) -> Finding:
    return warning(
        "corpus_form_lost",
        f"{label} was saved from a metric with a corpus score, and cannot be computed again from "
        "this input. A system's score is now the mean of its rows, which ranks systems otherwise.",
    )
