"""`metaeval fit`: a study in which a metric that is fitted to the ratings stands beside others."""

from dataclasses import replace

from metaeval.analyses.fit.analysis import (
    FIT,
    FitResult,
    analysis_of,
    saved_metric,
    with_wider_intervals,
)
from metaeval.analyses.fit.learning import Fit, can_be_a_part
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.registry import ANALYSES
from metaeval.data.dataset import Dataset, change_protocol
from metaeval.errors import InputError
from metaeval.findings import method
from metaeval.metrics.fitted import FITTED
from metaeval.metrics.scores import on_dimension
from metaeval.progress import Progress
from metaeval.prose import listed, some
from metaeval.scoring.defaults import bank_metrics, default_metrics
from metaeval.scoring.options import BASELINE, label_of
from metaeval.scoring.score import run_scorers
from metaeval.study.evaluation import measure_scores, select_scorers
from metaeval.study.model import Study
from metaeval.study.results.results import Results

_NAMING = ("metrics", "scores", "judges")


def fit_dataset(dataset: Dataset, study: Study, progress: Progress) -> Results:
    _require_one_dimension(dataset)
    brought = list(map(label_of, study.metrics))
    dataset, study, bank = _with_bank(dataset, study)
    named = list(map(label_of, (*study.metrics, *study.add_metrics)))
    # A catalogue set's own metrics give way to the bank as parts, and are still there to beat.
    rivals = [spec for spec in brought if bank and spec not in named]
    unshown = [spec for spec in bank if spec not in (*named, *rivals)]
    selection = select_scorers(dataset, study.over({"add_metrics": [*unshown, *rivals]}))
    dataset, (dimension,) = selection.dataset, dataset.dimensions
    if FITTED in (each.label for each in selection.scorers):
        raise InputError(f"The fit is called {FITTED}. Give that score another name: LABEL=NAME.")
    scores, _ = run_scorers(dataset, selection.scorers, study, progress, to_measure=True)

    own = on_dimension(scores, dimension)
    beside = [each.label for each in own if not can_be_a_part(each)]
    parts = {each.label for each in own} - {*beside, *({BASELINE} - {*named})}
    parts -= {*rivals} - {*bank}
    with progress.stage("Fitting", 1):
        fit = Fit.of(dataset, own, parts, AnalysisOptions.taken_from(study))
        # The rest of the bank would crowd every table, and none of it beats this one.
        shown = [each for each in scores if each.label not in {*unshown} - {fit.best_single}]
        shown.insert(0, fit.scores())
    if beside:
        text = (
            f"The fit leaves out {listed(beside)}: a part has to score each output by itself, "
            "without other rows and without parts of its own."
        )
        dataset = dataset.noting(method("not_a_part", text))
    names = replace(selection.names, add_metrics=study.add_metrics)
    selection = replace(selection, dataset=dataset, names=names, focus=FITTED)
    analyses = [analysis_of(fit) if each is FIT else each for each in ANALYSES]
    study_of_it = measure_scores(selection, shown, study, progress, "fit", analyses=analyses)
    results, rows = study_of_it.results, study_of_it.run.dimensions[0].agreement.correlations
    tables = results.tables | {"correlations": with_wider_intervals(results.correlations)}
    metric = saved_metric(fit, FitResult.read(results.fit), rows)
    # A fit that is not saved cannot score again, and its figures calibrate no other metric.
    signatures = {
        k: v for k, v in results.record.signatures.items() if k != FITTED or v == metric.signature
    }
    record = results.record.model_copy(update={"signatures": signatures})
    return replace(results, tables=tables, record=record, metric=metric)


def _with_bank(dataset: Dataset, study: Study) -> tuple[Dataset, Study, list[str]]:
    """The study with the default metrics if it draws on the bank, and then the rest of the bank.

    What the user names replaces what a catalogue set brings, whose metrics give way to the bank.
    """
    protocol = Study.of(dataset.defaults)
    brought = [k for k in _NAMING if k in protocol.given and study.given[k] == protocol.given[k]]
    is_named = any(key in study.given and key not in brought for key in _NAMING)
    dropped = [key for key in brought if is_named or key == "metrics"]
    dataset = change_protocol(dataset, [key for key in dropped if protocol.given[key]])
    study = study.without(dropped)
    if not (not is_named if study.bank is None else study.bank):
        return dataset, study.over({"metrics": ()}), []
    taken = {*map(label_of, study.metrics), *study.scores}
    metrics = (*study.metrics, *(spec for spec in default_metrics(dataset) if spec not in taken))
    return dataset, study.without(["metrics"]).over({"metrics": metrics}), bank_metrics(dataset)


def _require_one_dimension(dataset: Dataset) -> None:
    dimensions = [*dataset.dimensions, *dataset.nominal_dimensions]
    if len(dimensions) > 1:
        raise InputError(
            f"A fit learns one dimension, and {dataset.name} has {some(dimensions, 8)}. Choose one "
            "with --rating."
        )
    if not dataset.dimensions:
        raise InputError(
            f"A fit learns from ratings on a scale or from votes, and {dataset.name} has none. "
            "Name their column with --rating. `metaeval check` shows how the input was read."
        )
