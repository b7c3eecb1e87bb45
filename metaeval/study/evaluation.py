"""One study from its data to its results: score, align, estimate, diagnose, sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from metaeval.analyses.agreement.leaderboard import baselines_among
from metaeval.analyses.agreement.measure import measure_agreement
from metaeval.analyses.agreement.own_rows import allow_for_gaps
from metaeval.analyses.alignment import Aligned, align
from metaeval.analyses.diagnosis.diagnose import diagnose
from metaeval.analyses.judges.measure import measure_judges
from metaeval.analyses.missing import settle_scores
from metaeval.analyses.ordering import in_standard_order
from metaeval.analyses.suites.focus import focused
from metaeval.analyses.suites.overall import Headline
from metaeval.analyses.verdict.decide import give_verdict
from metaeval.analyses.view import dimension_views
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, MetricError
from metaeval.metrics.base import Metric
from metaeval.metrics.scores import Scores, as_columns
from metaeval.progress import Progress
from metaeval.prose import some
from metaeval.scoring.choice import chosen_metrics, metrics_of, with_focus, without_columns
from metaeval.scoring.score import score_dataset, score_notes
from metaeval.study.model import Study
from metaeval.study.results.record import record_of
from metaeval.study.results.results import Results
from metaeval.study.results.scores_file import scores_table
from metaeval.study.sweep import Sweep, plan_sweeps, run_sweeps
from metaeval.study.usage import idle_options
from metaeval.wording.scoring import option_not_used


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results, with the rows behind them, which a suite resamples."""

    results: Results
    dataset: Dataset
    study: Study
    scores: Sequence[Scores]
    aligned: Sequence[Aligned]

    def headlines(self) -> list[Headline]:
        by_name = {each.dimension: each for each in self.aligned}
        return [
            Headline.of(
                view.leaderboard, self.dataset, self.scores, by_name[view.dimension], self.study
            )
            for view in dimension_views(self.results)
        ]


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
    dataset, scores = in_standard_order(dataset, settle_scores(scores, study))
    aligned = align(dataset, scores, study)
    idle = idle_options(study, [each.kind for each in aligned])
    not_used = [
        option_not_used(name, reason)
        for name, reason in idle.items()
        if getattr(study, name) != dataset.defaults.get(name)
    ]
    study = study.without(idle)
    agreement = measure_agreement(dataset, scores, aligned, study, progress)
    agreement = allow_for_gaps(agreement, dataset, scores, aligned, study)
    if study.focus in [each.label for each in scores]:
        alpha, baselines = 1 - study.confidence, baselines_among(scores)
        agreement = focused(agreement, study.focus, study.correction, alpha, baselines)
    found = agreement | diagnose(dataset, scores, aligned, agreement, study, progress)
    found |= measure_judges(dataset, scores, study, progress)
    found |= give_verdict(dataset, scores, aligned, found, study, partial(_score_again, study))
    correlations = found.frames["correlations"]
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
        tables={"scores": raw, **found.frames},
        notes=tuple(dict.fromkeys((*dataset.notes, *not_used, *score_notes(scores), *found.notes))),
        record=record.model_copy(update={"lower_is_better": lower}),
    )
    return Evaluation(results, dataset, study, scores, aligned)


def _score_again(study: Study, texts: Dataset, metric: Metric) -> Scores:
    return score_dataset(
        texts,
        study.model_copy(update={"scores": (), "judges": (), "swapped": {}}),
        metrics={"": metric},
    )[0]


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
