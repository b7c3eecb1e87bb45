"""Spells a study as the command that would fit a metric to its data."""

import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from metaeval.data.dataset import Dataset
from metaeval.data.options import ReadOptions
from metaeval.data.privacy import with_pseudonyms
from metaeval.files import typed_path
from metaeval.metrics.specs.parsing import is_anchored_elsewhere
from metaeval.options import flags_of
from metaeval.scoring.options import ScoringOptions
from metaeval.study.model import Study

_CARRIED = (
    *ReadOptions.model_fields,
    *ScoringOptions.model_fields,
    *("strata", "pool", "missing", "model_labelled"),
)


def fit_commands(source: Any, study: Study, dataset: Dataset) -> dict[str, str]:
    """By dimension. There is none where a DataFrame or a function cannot be typed."""
    inputs = list(source) if isinstance(source, list | tuple) else [source]
    if not all(isinstance(one, str | os.PathLike) and one != "-" for one in inputs):
        return {}
    given = {name: study.given[name] for name in _CARRIED if name in study.given}
    specs = [each for name in ("metrics", "add_metrics", "judges") for each in given.get(name, ())]
    if not all(isinstance(each, str) and not is_anchored_elsewhere(each) for each in specs):
        return {}
    if given.keys() & {"metrics", "scores", "judges"}:
        given["bank"] = True
    words = [typed_path(Path(one)) if Path(one).is_absolute() else str(one) for one in inputs]
    commands = {}
    for dimension in dataset.dimensions:
        own = dict(given)
        if len(names := [*dataset.dimensions, *dataset.nominal_dimensions]) > 1:
            # In a long table, --rating also names the column that holds every dimension.
            columns = [name for name in study.rating if name not in names and "*" not in name]
            own["rating"] = (*columns, dimension)
        flags = (word for name, value in own.items() for word in _flag(name, value))
        command = shlex.join(["metaeval", "fit", *words, *flags])
        if with_pseudonyms(command, dataset.reading.pseudonyms) == command:  # It will be saved.
            commands[dimension] = command
    return commands


def _flag(name: str, value: Any) -> Iterator[str]:
    flag = flags_of(name, Study.model_fields[name])[0].partition("/")[0]
    if isinstance(value, bool):
        yield flag if value else flag.replace("--", "--no-", 1)
        return
    if isinstance(value, Mapping):
        cells = {k: own if isinstance(own, tuple) else (own,) for k, own in value.items()}
        value = tuple(f"{key}={each}" for key, own in cells.items() for each in own)
    elif name == "rating_range":
        value = ",".join(f"{end:g}" for end in value)
    for each in value if isinstance(value, tuple) else (value,):
        yield from (flag, str(each))
