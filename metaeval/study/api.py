"""The functions that the package exports.

Each takes its data as a path, a list of paths, a study file, a catalogue name, a DataFrame, a
mapping of columns, a list of records or a loaded `Dataset`, and the options of docs/options.md as
keywords.
"""

import warnings
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.errors import MetaevalWarning
from metaeval.metrics.scores import Scores, as_columns
from metaeval.progress import SILENT
from metaeval.scoring.score import run_scorers, score_notes
from metaeval.study import keywords
from metaeval.study.evaluation import estimate_dataset, probe_dataset
from metaeval.study.keywords import Metrics
from metaeval.study.model import Study
from metaeval.study.pipeline import evaluate_request, run_request, sample_request
from metaeval.study.request import Request
from metaeval.study.results.results import Results
from metaeval.study.saved import resolve_study
from metaeval.study.score_summary import system_scores


def score(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.ScoreKeywords]
) -> pd.DataFrame:
    """Return a row per candidate, in input order and indexed by `row`, and a column per metric.

    An undefined score is NaN, and a `MetaevalWarning` says why.
    """
    dataset, study = Request.of(data, {"metrics": metrics, **options}, "score()").load()
    dataset, scores = _scores_with_warnings(dataset, study)
    rows = pd.Index(dataset.candidates["row"])
    return pd.DataFrame({each.label: each.values for each in scores}, index=rows)


def score_systems(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.ScoreSystemsKeywords]
) -> pd.DataFrame:
    """Return `system`, `metric`, `score`, `low` and `high`, a row for each system and metric.

    The score is the metric's corpus score where it has one, as BLEU does, and else the mean.
    The interval resamples items.
    """
    dataset, study = Request.of(data, {"metrics": metrics, **options}, "score_systems()").load()
    return system_scores(*_scores_with_warnings(dataset, study), study)


def _scores_with_warnings(dataset: Dataset, study: Study) -> tuple[Dataset, list[Scores]]:
    selection = resolve_study(dataset, study)
    scores, _ = run_scorers(selection.dataset, selection.scorers, study)
    for note in score_notes(scores):
        warnings.warn(note, MetaevalWarning, stacklevel=3)
    return selection.dataset, list(as_columns(scores))


def evaluate(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.EvaluateKeywords]
) -> Results:
    """Measure how well each metric agrees with the ratings. Nothing is written.

    Several catalogue names, study files or loaded datasets make a suite, and so does `split`.
    """
    request = Request.of(data, {"metrics": metrics, **options}, "evaluate()")
    return evaluate_request(request, SILENT)


def run(data: Any, **options: Unpack[keywords.RunKeywords]) -> Results:
    """Evaluate, and write the results folder, as `metaeval run` does."""
    return run_request(Request.of(data, options, "run"), SILENT)[0]


def estimate(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.EstimateKeywords]
) -> Results:
    """Estimate each system's mean rating, from all outputs' scores and a random few ratings."""
    request = Request.of(data, {"metrics": metrics, **options}, "estimate")
    return estimate_dataset(*request.load(), SILENT)


def probe(
    data: Any, metrics: Metrics | None = None, **options: Unpack[keywords.ProbeKeywords]
) -> Results:
    """Try the metrics on synthetic changes of the references. No ratings are needed."""
    request = Request.of(data, {"metrics": metrics, **options}, "probe")
    return probe_dataset(*request.load(), SILENT)


def sample(
    data: Any, out: str | Path | None = None, **options: Unpack[keywords.SampleKeywords]
) -> list[Path]:
    """Write a blind, shuffled rating sheet (CSV or xlsx) and its key, and return their paths."""
    return sample_request(Request.of(data, options, "sample"), out)
