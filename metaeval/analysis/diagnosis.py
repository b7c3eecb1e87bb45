"""Says where each metric agrees with the ratings, why it fails, and which to choose."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from metaeval.analysis.aligned import Aligned
from metaeval.analysis.diagnosis_options import DiagnosisOptions
from metaeval.analysis.faults.biases import find_biases
from metaeval.analysis.faults.disagreements import find_disagreements
from metaeval.analysis.faults.overview import distributions, similarities
from metaeval.analysis.rated import to_rated
from metaeval.analysis.tables import Tables
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT, Progress


def diagnose(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Sequence[Aligned],
    agreement: Tables,
    options: DiagnosisOptions,
    progress: Progress = SILENT,
) -> Tables:
    if not options.diagnose:
        return Tables()
    by_label = {each.label: each for each in scores}
    parts = defaultdict(list)
    for dimension in aligned:
        rated = to_rated(dataset, scores, dimension, options.seed)
        parts["biases"].append(find_biases(rated, options.confidence))
        parts["disagreements"].append(find_disagreements(dataset, by_label, rated, options.seed))
        parts["distributions"].append(distributions(dataset, by_label, rated))
        parts["similarities"].append(similarities(rated))
    return Tables({name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()})
