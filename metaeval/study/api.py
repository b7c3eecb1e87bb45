"""The functions that the package exports.

Each takes its data as a path, a list of paths, a study file, a catalogue name, a DataFrame, a
mapping of columns, a list of records or a loaded `Dataset`, and the options of docs/options.md as
keywords.
"""

import warnings
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from metaeval.analyses.system_scores import notes_on_rows, system_scores
from metaeval.data.dataset import Dataset
from metaeval.errors import MetaevalWarning
from metaeval.metrics.scores import Scores, as_columns
from metaeval.progress import SILENT
from metaeval.scoring.runs import one_run
from metaeval.scoring.score import run_scorers, score_notes
from metaeval.study import keywords
from metaeval.study.evaluation import compare_dataset, estimate_dataset, probe_dataset
from metaeval.study.fitting import fit_dataset
from metaeval.study.keywords import Metrics
from metaeval.study.loading import load_with_inputs
from metaeval.study.model import Study
from metaeval.study.pipeline import evaluate_request, run_request
from metaeval.study.request import Request
from metaeval.study.results.results import Results
from metaeval.study.row_index import indexed_as_input
from metaeval.study.sampling import sample_request
from metaeval.study.saved import resolve_study


@one_run()
def score(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.ScoreKeywords]
) -> pd.DataFrame:
    """Return a column per metric, with the rows and index of the DataFrame that was given.

    >>> frame["chrf"] = metaeval.score(frame, "chrf")["chrf"]

    Where a row holds several candidates, each has a row, and the index a further level. A file's
    candidates are indexed by `row`. An undefined score is NaN, and a `MetaevalWarning` says why.
    """
    request = Request.of(data, {"metrics": metrics, **options}, "score()")
    dataset, scores = _scores_with_warnings(*load_with_inputs(data, request))
    return indexed_as_input(pd.DataFrame({each.label: each.values for each in scores}), dataset)


@one_run()
def score_systems(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.ScoreSystemsKeywords]
) -> pd.DataFrame:
    """Return a row for each system and metric.

    `score` is the metric's corpus score where it has one, as BLEU does, and else the mean. It rests
    on `n` rows, those of the items on which every system has a score, and the interval from `low`
    to `high` resamples those items. `own_score` rests on all the system's `own_n` scored rows.
    """
    dataset, study = Request.of(data, {"metrics": metrics, **options}, "score_systems()").load()
    dataset, scores = _scores_with_warnings(dataset, study)
    for note in notes_on_rows(dataset, scores):
        warnings.warn(note, MetaevalWarning, stacklevel=3)
    return system_scores(dataset, scores, study)


def _scores_with_warnings(dataset: Dataset, study: Study) -> tuple[Dataset, list[Scores]]:
    selection = resolve_study(dataset, study)
    scores, _ = run_scorers(selection.dataset, selection.scorers, study)
    for note in score_notes(scores):
        warnings.warn(note, MetaevalWarning, stacklevel=4)
    return selection.dataset, list(as_columns(scores))


@one_run()
def evaluate(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.EvaluateKeywords]
) -> Results:
    """Measure how well each metric agrees with the ratings. Nothing is written.

    Several catalogue names, study files or loaded datasets make a suite, and so does `split`.
    """
    request = Request.of(data, {"metrics": metrics, **options}, "evaluate()")
    return evaluate_request(request, SILENT)


@one_run()
def run(data: Any, **options: Unpack[keywords.RunKeywords]) -> Results:
    """Evaluate, and write the results folder, as `metaeval run` does."""
    results, written = run_request(Request.of(data, options, "run"), SILENT)
    for note in written.notes:
        warnings.warn(note, MetaevalWarning, stacklevel=3)
    return results


@one_run()
def fit(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.FitKeywords]
) -> Results:
    """Fit a metric to one dimension. The tables call it `fitted`, and hold it out.

    `results.metric` scores new outputs like any other, and `results.save` writes it as metric.json.
    """
    request = Request.of(data, {"metrics": metrics, **options}, "fit")
    return fit_dataset(*request.load(), SILENT)


@one_run()
def estimate(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.EstimateKeywords]
) -> Results:
    """Estimate each system's mean rating, from all outputs' scores and a random few ratings."""
    request = Request.of(data, {"metrics": metrics, **options}, "estimate")
    return estimate_dataset(*request.load(), SILENT)


@one_run()
def compare(
    data: Any,
    metrics: Metrics | None = None,
    *,
    calibration: Results | str | Path | None = None,
    **options: Unpack[keywords.CompareKeywords],
) -> Results:
    """Test each system against the baseline `against`, or all pairs. No ratings are needed.

    >>> metaeval.compare(frame, "chrf", against="old").differences

    `calibration` is a study with ratings, or its folder. Nothing exits here: the rows that fail
    `fail_if_worse` are marked in the column `fails_gate`.
    """
    rated, folder = (calibration, None) if isinstance(calibration, Results) else (None, calibration)
    request = Request.of(data, {"metrics": metrics, "calibration": folder, **options}, "compare")
    return compare_dataset(*request.load(), SILENT, rated)


@one_run()
def probe(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.ProbeKeywords]
) -> Results:
    """Try the metrics on synthetic changes of the references. No ratings are needed."""
    request = Request.of(data, {"metrics": metrics, **options}, "probe")
    return probe_dataset(*request.load(), SILENT)


def sample(
    data: Any, out: str | Path | None = None, **options: Unpack[keywords.SampleKeywords]
) -> list[Path]:
    """Write a blind, shuffled rating sheet (HTML, CSV or xlsx) and its key. Return the paths."""
    sheet, key = sample_request(Request.of(data, options, "sample"), out)
    return [sheet, key.path]
