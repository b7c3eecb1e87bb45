"""Scores the texts that the probes made."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from metaeval.analyses.probes.measure import Probing
from metaeval.arrays import Floats
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.metrics.base import Metric
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT, Progress
from metaeval.scoring.options import ScoringOptions
from metaeval.scoring.score import score_dataset


def score_probes(
    probing: Probing,
    real: Dataset,
    metrics: Mapping[str, Metric],
    options: ScoringOptions,
    progress: Progress,
) -> list[Scores]:
    """Metrics learn their IDF and the like from `real`, which made-up texts must not change."""
    empty = probing.texts(empty=True)

    def on_empty_answers(label: str) -> Floats:
        # A plug-in that never met an empty answer may fail on one. That costs this probe alone.
        try:
            return score_dataset(empty, options, SILENT, {label: metrics[label]}, real)[0].values
        except InputError:
            return np.full(len(empty), np.nan)

    return [
        replace(each, values=np.concatenate([each.values, on_empty_answers(each.label)]))
        for each in score_dataset(probing.texts(empty=False), options, progress, metrics, real)
    ]
