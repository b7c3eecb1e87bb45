"""`metaeval score`: scores by row, by system and by slice. It needs no ratings and no report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from metaeval.analyses.system_scores import (
    group_scores,
    notes_on_rows,
    on_unlike_rows,
    system_scores,
)
from metaeval.findings import Finding
from metaeval.metrics.labels.classification import LabelMetric
from metaeval.metrics.labels.summary import LabelSummary, label_summary
from metaeval.metrics.scores import Scores, as_columns
from metaeval.progress import Progress
from metaeval.scoring.batches import to_batch
from metaeval.scoring.score import run_scorers, score_notes
from metaeval.scoring.scorers import Selection
from metaeval.study.destination import Destination, Written
from metaeval.study.model import Study
from metaeval.study.request import Request
from metaeval.study.results.csv_files import (
    check_scores_file,
    check_system_scores_file,
    scores_table,
    write_scores_file,
)
from metaeval.study.saved import resolve_study


@dataclass(frozen=True, eq=False)
class ScoreSummary:
    """groups: the scores of each system, and then a table for each column that slices them.

    apart: where `groups` leave scored rows out, each system's score on all its own rows.
    """

    scores: Sequence[Scores]
    rows: pd.DataFrame
    groups: Sequence[pd.DataFrame]
    apart: pd.DataFrame | None
    labels: Sequence[LabelSummary]
    notes: tuple[Finding, ...]


def score_request(
    request: Request, out: Path | None, by_system: Path | None, progress: Progress
) -> tuple[ScoreSummary, Written | None]:
    """Each row's scores are written to `out`, unless that is "-", and each system's too."""
    dataset, study = request.load(progress)
    place = Destination(request, out, request.results_name(dataset.name), "-scores.csv")
    hashes = dataset.origin.hashes.values()
    path = None if str(out) == "-" else place.choose(hashes)
    if path:
        check_scores_file(path, study)
    if by_system:
        check_system_scores_file(by_system, path)
    selection = resolve_study(dataset, study)
    summary, written = _summarise(selection, study, progress), None
    if path:
        with place.writing(hashes) as written:
            write_scores_file(summary.rows, written.path)
    if by_system:
        write_scores_file(system_scores(selection.dataset, summary.scores, study), by_system)
    return summary, written


def _summarise(selection: Selection, study: Study, progress: Progress) -> ScoreSummary:
    dataset = selection.dataset
    by = study.by or [name for name in ["answer_type"] if name in dataset.extra]
    for column in by:  # A mistyped column is refused before the slow work.
        dataset.labels(column)
    scores = list(as_columns(run_scorers(dataset, selection.scorers, study, progress)[0]))
    labels = []
    if of_labels := [each.metric for each in scores if isinstance(each.metric, LabelMetric)]:
        names = list(dataset.candidates["system"]) if dataset.has("system") else None
        labels = label_summary(to_batch(dataset), names, of_labels[0].ignore_case)
    groups = [group_scores(dataset, scores, column) for column in ("", *by)]
    apart = on_unlike_rows(dataset, scores)
    own = group_scores(dataset, apart, own_rows=True) if apart else None
    notes = (*dataset.notes, *score_notes(scores), *notes_on_rows(dataset, scores))
    return ScoreSummary(scores, scores_table(dataset, scores), groups, own, labels, notes)
