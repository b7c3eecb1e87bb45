"""One study from its data to its results: score, align, estimate, diagnose, sweep."""

from dataclasses import dataclass

from metaeval.analyses.evidence import Run
from metaeval.analyses.ratings import rating_kind
from metaeval.analyses.run import analyse
from metaeval.analyses.sweeps.plan import Sweep, plan_sweeps, run_sweeps
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, MetricError
from metaeval.metrics.scores import Scores, as_columns
from metaeval.progress import Progress
from metaeval.prose import some
from metaeval.scoring.score import score_dataset, score_notes
from metaeval.scoring.scorers import chosen_metrics, metrics_of, with_focus, without_columns
from metaeval.study.model import Study
from metaeval.study.results.record import record_of
from metaeval.study.results.results import Results
from metaeval.study.results.scores_file import scores_table
from metaeval.study.usage import idle_options
from metaeval.wording.scoring import option_not_used


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results, with the rows behind them, which a suite resamples."""

    results: Results
    run: Run


def evaluate_dataset(
    dataset: Dataset, study: Study, progress: Progress, gaps: dict[str, str] | None = None
) -> Evaluation:
    """gaps: if given, a metric that cannot run is left out, and entered here with the reason."""
    if dataset.nominal_dimensions and not study.judges:
        raise InputError(
            f"The labels of {some(dataset.nominal_dimensions)} have no order, so no score can be "
            "correlated with them. Name a column or plug-in that gives such labels with --judge."
        )
    if not dataset.dimensions and dataset.nominal_dimensions:
        study = study.model_copy(update={"metrics": study.metrics, "baseline": False})
    elif not dataset.dimensions:
        unused = (
            f" (unused: {some(dataset.extra.columns, 8)})" if len(dataset.extra.columns) else ""
        )
        raise InputError(
            f"{dataset.name} has no ratings. Name their column with --rating, or a column per "
            f"rater with --rater-column{unused}. `metaeval check` shows how the input was read; "
            "`metaeval score` and `metaeval probe` need no ratings."
        )
    for column in study.by:  # A mistyped column is refused before the slow work.
        dataset.labels(column)
    study, scores, sweeps = _scored(dataset, study, progress, gaps)
    raw = scores_table(dataset, scores)
    idle = idle_options(study, [rating_kind(dataset, name) for name in dataset.dimensions])
    not_used = [
        option_not_used(name, reason)
        for name, reason in idle.items()
        if getattr(study, name) != dataset.defaults.get(name)
    ]
    study = study.without(idle)
    run, found = analyse(dataset, scores, study, progress, study.focus or "")
    dataset, scores, aligned = run.dataset, run.scores, [each.aligned for each in run.dimensions]
    correlations = found.tables["correlations"]
    found |= run_sweeps(dataset, study, sweeps, correlations, progress)

    resolved = study.model_copy(
        update={
            "levels": tuple(correlations["level"].unique()),
            "coefficients": tuple(correlations["coefficient"].unique()),
        }
    )
    metrics = {each.label: each.metric for each in as_columns(scores) if each.metric}
    record = record_of(dataset, resolved, "run", metrics, aligned)
    lower = [each.label for each in scores if not each.higher_is_better]
    results = Results(
        tables={"scores": raw, **found.tables},
        notes=tuple(dict.fromkeys((*dataset.notes, *not_used, *score_notes(scores), *found.notes))),
        record=record.model_copy(update={"lower_is_better": lower}),
    )
    return Evaluation(results, run)


def _scored(
    dataset: Dataset, given: Study, progress: Progress, gaps: dict[str, str] | None
) -> tuple[Study, list[Scores], list[Sweep]]:
    """The study with its focus as a label, its scores, and the sweeps that are still to run."""
    while True:
        try:
            study = without_columns(with_focus(dataset, given, gaps or ()), gaps or ())
            choices = chosen_metrics(dataset, study, study.baseline)
            choices = {label: each for label, each in choices.items() if label not in (gaps or ())}
            metrics = metrics_of(dataset, choices)
            sweeps = plan_sweeps(dataset, study, choices, gaps or {})
            return study, score_dataset(dataset, study, progress, metrics), sweeps
        except MetricError as error:
            if gaps is None or error.label in gaps:
                raise
            gaps[error.label] = str(error)
