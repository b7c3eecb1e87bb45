"""How a run was made: what results.json says beside its tables."""

import platform
from collections.abc import Mapping, Sequence
from importlib import metadata
from itertools import takewhile
from pathlib import Path

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.record import DataSummary, DimensionSummary, Record
from metaeval.data.dataset import Dataset
from metaeval.data.privacy import with_stand_ins
from metaeval.metrics.base import Metric
from metaeval.study.model import Study
from metaeval.study.usage import USED, Command
from metaeval.version import __version__

_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "statsmodels",
    "seaborn",
    "snowballstemmer",
    "PyStemmer",
)
_MODEL_LIBRARIES = ("torch", "transformers")


def record_of(
    dataset: Dataset,
    study: Study,
    command: Command,
    metrics: Mapping[str, Metric],
    aligned: Sequence[Aligned] = (),
) -> Record:
    uses_model = any("model" in metric.about.needs for metric in metrics.values())
    versions = {"metaeval": __version__, "python": platform.python_version()}
    for library in _LIBRARIES + (_MODEL_LIBRARIES if uses_model else ()):
        try:
            versions[library] = metadata.version(library)
        except metadata.PackageNotFoundError:  # Not every installation has all of them.
            continue
    # Where a run took place and where it wrote do not change what it found.
    options = study.model_copy(update={"metrics": tuple(metrics)}).model_dump(
        mode="json", include=set(USED[command]) - {"out", "jobs", "scheduler", "cache"}
    )
    return Record(
        data=DataSummary.of(dataset),
        dimensions={each.dimension: DimensionSummary.of(each) for each in aligned},
        options=with_stand_ins(options, dataset.reading.stand_ins),
        signatures={label: metric.signature for label, metric in metrics.items()},
        citations={label: metric.about.citation for label, metric in metrics.items()},
        corpus_scored=[label for label, metric in metrics.items() if metric.has_corpus_score],
        input_hashes=with_stand_ins(
            _without_shared_folder(dataset.origin.hashes), dataset.reading.stand_ins
        ),
        versions=versions,
    )


def _without_shared_folder(hashes: Mapping[str, str]) -> dict[str, str]:
    """Results get passed on, and where their input lay on one machine is nobody's business."""
    folders = zip(*(Path(name).parent.parts for name in hashes), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return {Path(*Path(name).parts[shared:]).as_posix(): sha for name, sha in hashes.items()}
