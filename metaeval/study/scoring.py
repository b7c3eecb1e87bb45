"""Scores a dataset with the metrics and the columns that a study names."""

from metaeval.analysis.batches import to_batch
from metaeval.data.dataset import Dataset
from metaeval.metrics.base import Metric
from metaeval.metrics.scores import Scores
from metaeval.metrics.spec import parse_spec
from metaeval.progress import SILENT, Progress
from metaeval.study.default_metrics import default_metrics
from metaeval.study.scoring_options import ScoringOptions, label_of


def resolve_metrics(dataset: Dataset, options: ScoringOptions) -> dict[str, Metric]:
    """The metrics by label: those that are named, or else those that suit the data."""
    choices = options.metrics or default_metrics(dataset)
    return {label_of(c): c if isinstance(c, Metric) else parse_spec(c) for c in choices}


def score_dataset(
    dataset: Dataset, options: ScoringOptions, progress: Progress = SILENT
) -> list[Scores]:
    metrics = resolve_metrics(dataset, options)
    scores = []
    if metrics:
        batch = to_batch(dataset)
        with progress.stage("Scoring", len(metrics)) as advance:
            for label, metric in metrics.items():
                fitted = metric.fit(batch)
                counts = metric.count(batch, fitted)
                scores.append(
                    Scores(
                        label,
                        metric.score(counts),
                        metric.about.higher_is_better,
                        metric,
                        counts if metric.has_corpus_score else None,
                        fitted,
                        tuple(metric.notes(batch, counts)),
                    )
                )
                advance(1)
    return scores + [
        Scores(column, dataset.numbers(column), column not in dataset.lower_is_better)
        for column in options.scores
    ]
