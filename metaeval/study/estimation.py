"""`metaeval estimate` from start to end: score every output, then correct by the rated ones."""

from dataclasses import replace

from metaeval.analyses.estimates.systems import estimate_systems
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.metrics.scores import as_columns
from metaeval.progress import Progress
from metaeval.scoring.score import score_dataset, score_notes
from metaeval.scoring.scorers import chosen_metrics, metrics_of
from metaeval.study.model import Study
from metaeval.study.results.record import record_of
from metaeval.study.results.results import Results
from metaeval.study.results.scores_file import scores_table


def estimate_dataset(dataset: Dataset, study: Study, progress: Progress) -> Results:
    if dataset.ratings.empty:
        raise InputError(
            f"{dataset.name} has no ratings on a scale, and an estimate needs some. Name their "
            "column with --rating, or draw a sheet with `metaeval sample`, fill it in, and give it "
            "after the outputs."
        )
    if (study.scores or study.judges) and "metrics" not in study.model_fields_set:
        study = study.model_copy(update={"metrics": ()})
    scores = score_dataset(
        dataset, study, progress, metrics_of(dataset, chosen_metrics(dataset, study, False))
    )
    # The verdict speaks of the first, and whoever names a column or a judge means that one.
    scores.sort(key=lambda each: bool(each.metric) and not each.is_judge)
    found = estimate_systems(dataset, scores, study)
    # A published protocol says how to correlate, and nothing is correlated here.
    dataset = replace(dataset, origin=replace(dataset.origin, protocol=""))
    metrics = {each.label: each.metric for each in as_columns(scores) if each.metric}
    return Results(
        tables={"scores": scores_table(dataset, scores), **found.frames},
        notes=tuple(dict.fromkeys((*dataset.notes, *score_notes(scores), *found.notes))),
        record=record_of(dataset, study, "estimate", metrics),
    )
