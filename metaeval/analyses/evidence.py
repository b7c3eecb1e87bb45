"""What the analyses of a study work from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from metaeval.analyses.options import AnalysisOptions
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.progress import Progress


@dataclass(frozen=True, eq=False)
class Run:
    dataset: Dataset
    scores: Sequence[Scores]
    options: AnalysisOptions
    progress: Progress
    dimensions: Sequence[Any]
