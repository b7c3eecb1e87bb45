"""Which automatic metric matches human judgment, and where does it fail?

The names in `__all__` are the public interface. Modules inside the package may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from metaeval.errors import InputError, MetaevalWarning
from metaeval.version import __version__

if TYPE_CHECKING:
    from metaeval.data.dataset import Dataset
    from metaeval.metrics.plugins import metric
    from metaeval.study.api import (
        compare,
        estimate,
        evaluate,
        fit,
        probe,
        run,
        sample,
        score,
        score_systems,
    )
    from metaeval.study.direct import correlate, score_text
    from metaeval.study.loading import load
    from metaeval.study.results.results import Results

__all__ = [
    "Dataset",
    "InputError",
    "MetaevalWarning",
    "Results",
    "__version__",
    "compare",
    "correlate",
    "estimate",
    "evaluate",
    "fit",
    "load",
    "metric",
    "probe",
    "run",
    "sample",
    "score",
    "score_systems",
    "score_text",
]

_HOMES = {
    "Dataset": "data.dataset",
    "Results": "study.results.results",
    "correlate": "study.direct",
    "load": "study.loading",
    "metric": "metrics.plugins",
    "score_text": "study.direct",
}


def _import_on_first_use(name: str) -> Any:
    """This is why `metaeval --help` needs neither pandas nor numba."""
    if name not in __all__:
        raise AttributeError(f"module 'metaeval' has no attribute {name!r}")
    return getattr(importlib.import_module(f"metaeval.{_HOMES.get(name, 'study.api')}"), name)


if not TYPE_CHECKING:  # A type checker would accept any misspelt name.
    __getattr__ = _import_on_first_use


def __dir__() -> list[str]:
    return __all__
