"""One study from its data to its results: a correlation study, an estimate, or probes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from metaeval.analyses.alignment import Aligned, align
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.compare.calibration import Calibration
from metaeval.analyses.compare.measure import compare_systems, pairs_to_compare
from metaeval.analyses.estimates import estimate_systems, stratify_or_refuse
from metaeval.analyses.evidence import Run
from metaeval.analyses.judges.replies import reply_table
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.outcome import Outcome
from metaeval.analyses.probes import run_probes
from metaeval.analyses.probes.cases import probed_metrics, with_candidates
from metaeval.analyses.ratings import rating_kind
from metaeval.analyses.record import Record
from metaeval.analyses.registry import ANALYSES
from metaeval.analyses.run import analyse
from metaeval.analyses.sweeps.plan import Sweep, plan_sweeps, run_sweeps
from metaeval.data.dataset import Dataset
from metaeval.data.layout.votes import slice_by_pairs
from metaeval.errors import InputError
from metaeval.findings import notice
from metaeval.metrics.scores import Scores, as_columns
from metaeval.metrics.specs.parsing import built_in_metric
from metaeval.progress import Progress
from metaeval.prose import some
from metaeval.scoring.score import run_scorers, score_notes
from metaeval.scoring.scorers import Selection, check_directions, resolve
from metaeval.study.model import Study
from metaeval.study.results.csv_files import scores_table
from metaeval.study.results.manifest import record_of
from metaeval.study.results.results import Results
from metaeval.study.saved import resolve_study, with_saved_replies
from metaeval.study.usage import Command, idle_options


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results, with the rows behind them, which a suite resamples.

    skipped: by label, why a scorer could not run. `skipped_sweeps` is by the swept option.
    """

    results: Results
    run: Run
    skipped: Mapping[str, str]
    skipped_sweeps: Mapping[str, str]


def evaluate_dataset(
    dataset: Dataset,
    study: Study,
    progress: Progress,
    *,
    may_skip: bool = False,
) -> Evaluation:
    """may_skip: whether a scorer or a sweep that cannot run is left out, as in a suite."""
    selection = select_scorers(dataset, study, may_skip)
    dataset = selection.dataset
    sweeps, skipped_sweeps = plan_sweeps(selection, study, may_skip)
    scores, failed = list[Scores](), dict[str, str]()
    if not selection.scorers and not selection.skipped:
        _refuse_parts(dataset, study, is_in_a_suite=may_skip)
    else:
        scores, failed = run_scorers(
            dataset, selection.scorers, study, progress, may_skip=may_skip, to_measure=True
        )
    selection = replace(selection, skipped={**selection.skipped, **failed})
    evaluation = measure_scores(selection, scores, study, progress, "run", sweeps)
    return replace(evaluation, skipped_sweeps=skipped_sweeps)


def select_scorers(dataset: Dataset, study: Study, may_skip: bool = False) -> Selection:
    """What a correlation study scores. What can be is refused here, before the slow work."""
    _require_ratings(dataset, study)
    dataset = slice_by_pairs(dataset, study.by)
    for column in study.by:
        dataset.labels(column)
    can_correlate = bool(dataset.dimensions)
    baseline = can_correlate and study.baseline
    selection = resolve_study(
        dataset, study, use_defaults=can_correlate, baseline=baseline, may_skip=may_skip
    )
    check_directions(selection, study)
    return selection


def measure_scores(
    selection: Selection,
    scores: Sequence[Scores],
    study: Study,
    progress: Progress,
    command: Command,
    sweeps: Sequence[Sweep] = (),
    analyses: Sequence[Analysis] = ANALYSES,
) -> Evaluation:
    dataset, skipped = selection.dataset, selection.skipped
    names = selection.names.without(skipped)
    kinds = [rating_kind(dataset, name) for name in dataset.dimensions]
    idle = idle_options(
        study, kinds, has_columns=bool(names["scores"]), has_judges=bool(names["judges"])
    )
    not_used = [
        notice("option_not_used", f"The option `{name}` was not used: {reason}.")
        for name, reason in idle.items()
        if getattr(study, name) != dataset.defaults.get(name)
    ]
    options = AnalysisOptions.taken_from(study, without=idle)
    run, found = analyse(dataset, scores, options, progress, selection.focus, analyses)
    correlations = found.tables["correlations"]
    found |= run_sweeps(run.dataset, sweeps, skipped, correlations, options, progress)
    found = with_saved_replies(found, selection)

    as_run = {
        **names,
        **{name: Study.model_fields[name].default for name in idle},
        "baseline": bool(dataset.dimensions) and study.baseline,
        "focus": selection.focus or None,
        "levels": tuple(correlations["level"].unique()),
        "coefficients": tuple(correlations["coefficient"].unique()),
    }
    is_common = options.missing == "common"
    aligned = [each.parts[0].aligned if is_common else each.aligned for each in run.dimensions]
    notes = (*run.dataset.notes, *not_used, *score_notes(run.scores), *found.notes)
    results = Results(
        tables={"scores": scores_table(dataset, scores), **found.tables},
        notes=tuple(dict.fromkeys(notes)),
        record=_record(run.dataset, study, as_run, command, run.scores, aligned),
    )
    return Evaluation(results, run, skipped, {})


def estimate_dataset(dataset: Dataset, study: Study, progress: Progress) -> Results:
    """Score every output, then correct by the rated ones."""
    if dataset.ratings.empty:
        raise InputError(
            f"{dataset.name} has no ratings on a scale, and an estimate needs some. Name their "
            "column with --rating, or draw a sheet with `metaeval sample`, fill it in, and give it "
            "after the outputs."
        )
    selection = resolve_study(
        dataset, study, use_defaults=not (study.scores or study.judges), baseline=False
    )
    dataset = selection.dataset
    check_directions(selection, study)
    unscored = tuple(each.label for each in selection.scorers if not each.is_column)
    if unscored and not any(name.startswith(unscored) for name in study.strata):
        # What the columns already show is refused before any score is paid for.
        columns = [each for each in selection.scorers if each.is_column]
        free = run_scorers(dataset, columns, study)[0] if columns else []
        stratify_or_refuse(dataset, free, study)
    scores, _ = run_scorers(dataset, selection.scorers, study, progress, to_measure=True)
    # The verdict speaks of the first, and whoever names a column or a judge means that one.
    scores.sort(key=lambda each: bool(each.metric) and not each.is_judge)
    dataset, doubts = stratify_or_refuse(dataset, scores, study)
    found = estimate_systems(dataset, scores, doubts, study)
    found |= Outcome.of([], reply_table(dataset, scores))
    found = with_saved_replies(found, selection)
    return Results(
        tables={"scores": scores_table(dataset, scores), **found.tables},
        notes=tuple(dict.fromkeys((*dataset.notes, *score_notes(scores), *found.notes))),
        record=_record(dataset, study, selection.names.without(()), "estimate", scores),
    )


def compare_dataset(
    dataset: Dataset, study: Study, progress: Progress, rated: Results | None = None
) -> Results:
    """rated: the calibration, where the study does not name its folder."""
    pairs_to_compare(dataset, study)  # Whatever can be is refused before the slow work.
    for column in study.by:
        dataset.labels(column)
    rated = Results.open(study.calibration) if study.calibration else rated
    calibration = Calibration.of(rated) if rated else Calibration()
    has_columns = bool(study.scores or study.judges)
    calibrated = {k: v for k, v in calibration.signatures.items() if built_in_metric(v)}
    if calibrated and not has_columns:
        study = study.over({"metrics": calibrated})
    selection = resolve_study(dataset, study, use_defaults=not has_columns, baseline=False)
    dataset, scorers = selection.dataset, selection.scorers
    check_directions(selection, study)
    if rated:
        columns = {each.label: "" for each in scorers if each.is_column}
        calibration.check(columns | {k: v.signature for k, v in selection.metrics.items()})
        calibration.check_references(dataset, selection.metrics)
    has_only_ratings = dataset.dimensions and not scorers
    scores = [] if has_only_ratings else run_scorers(dataset, scorers, study, progress)[0]
    with progress.stage("Comparing", 1):
        found = compare_systems(dataset, scores, study, calibration)
    found = with_saved_replies(found | Outcome.of([], reply_table(dataset, scores)), selection)

    folder = study.calibration
    name = Path(folder.name) if folder and folder.is_absolute() else folder
    as_run = {**selection.names.without(()), "calibration": name}
    aligned = align(dataset, [], study)
    record = _record(dataset, study, as_run, "compare", list(as_columns(scores)), aligned)
    lower = [each.dimension for each in aligned if each.votes is None]
    lower = [*record.lower_is_better, *filter(dataset.lower_is_better.__contains__, lower)]
    return Results(
        tables={"scores": scores_table(dataset, scores), **found.tables},
        notes=tuple(dict.fromkeys((*dataset.notes, *score_notes(scores), *found.notes))),
        record=record.model_copy(update={"lower_is_better": lower}),
    )


def probe_dataset(dataset: Dataset, study: Study, progress: Progress) -> Results:
    metrics = probed_metrics(resolve(with_candidates(dataset), study).metrics)
    found = run_probes(dataset, metrics, study, study, progress)
    record = record_of(dataset, study, "probe", metrics)
    return Results(found.tables, (*dataset.notes, *found.notes), record)


def _refuse_parts(dataset: Dataset, study: Study, *, is_in_a_suite: bool) -> None:
    """Ratings alone are a study, but slices and suites compare metrics."""
    if is_in_a_suite or (study.by and "by" not in dataset.defaults):
        raise InputError(
            f"{dataset.name} has no text to score, and --by, --split and suites compare metrics. "
            "For the ratings of one part, run it alone with --where COLUMN=VALUE. To test a "
            "metric, give --candidate or --score."
        )


def _require_ratings(dataset: Dataset, study: Study) -> None:
    if dataset.nominal_dimensions and not study.judges:
        raise InputError(
            f"The labels of {some(dataset.nominal_dimensions)} have no order, so no score can be "
            "correlated with them. Name a column or plug-in that gives such labels with --judge."
        )
    if not dataset.dimensions and not dataset.nominal_dimensions:
        columns = dataset.extra.columns
        unused = f" (unused: {some(columns, 8)})" if len(columns) else ""
        raise InputError(
            f"{dataset.name} has no ratings. Name their column with --rating, or a column per "
            f"rater with --rater-column{unused}. `metaeval check` shows how the input was read; "
            "`metaeval score` and `metaeval probe` need no ratings."
        )


def _record(
    dataset: Dataset,
    study: Study,
    as_run: Mapping[str, object],
    command: Command,
    scores: Sequence[Scores],
    aligned: Sequence[Aligned] = (),
) -> Record:
    """as_run: what the record says in place of an option as it was given."""
    metrics = {each.label: each.metric for each in as_columns(scores) if each.metric}
    record = record_of(dataset, study.model_copy(update=as_run), command, metrics, aligned)
    lower = [each.label for each in scores if not each.higher_is_better]
    return record.model_copy(update={"lower_is_better": lower})
