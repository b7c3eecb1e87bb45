"""Reads a study file, or a suite file with a [[study]] table for each study."""

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from metaeval.data.catalogue.registry import entries
from metaeval.errors import InputError, suggest
from metaeval.metrics.spec import anchor_spec
from metaeval.scoring.options import Labelled
from metaeval.study.model import Study

_SPECS = "metrics", "add_metrics", "judges", "focus"


class Keys(NamedTuple):
    """The top of a file, or one [[study]]. Its paths no longer depend on the file's folder."""

    inputs: list[str | Path]
    name: str
    options: dict[str, Any]


def read_study_file(path: Path) -> tuple[Keys, list[Keys]]:
    keys = _read_toml(path)
    tables = keys.pop("study", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: begin each study of a suite with [[study]], in double brackets.")
    top = _read_keys(keys, path.parent, str(path), needs_input=not tables)
    return top, [
        _read_keys(table, path.parent, f"{path}, study {number}", needs_input=not top.inputs)
        for number, table in enumerate(tables, 1)
    ]


def _read_keys(keys: dict[str, Any], folder: Path, place: str, *, needs_input: bool) -> Keys:
    known = ["input", "name", *Study.model_fields]
    for key in keys:
        if key not in known:
            raise InputError(f"{place}: unknown key {key!r}. {suggest(key, known)}")
    inputs, name = keys.pop("input", []), str(keys.pop("name", ""))
    inputs = inputs if isinstance(inputs, list) else [inputs]
    if (needs_input and not inputs) or not all(isinstance(one, str) for one in inputs):
        raise InputError(
            f'{place}: name the data, as in input = "ratings.csv". '
            "A list of files or a name from `metaeval datasets` will also do."
        )
    options = {
        key: _anchored(value, folder) if key in _SPECS or isinstance(value, Path) else value
        for key, value in Study.of(keys, place).given.items()
    }
    paths = [one if one in ("-", *entries()) else _anchored(Path(one), folder) for one in inputs]
    return Keys(paths, name, options)


def _anchored(value: Any, folder: Path) -> Any:
    """A path, or metrics, whose relative paths are taken from `folder`."""
    if isinstance(value, Labelled):
        return Labelled(value.label, anchor_spec(value.choice, folder))
    if isinstance(value, tuple):
        return tuple(_anchored(each, folder) for each in value)
    return folder / value.expanduser() if isinstance(value, Path) else anchor_spec(value, folder)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. `metaeval check DATA` prints a starter study."
        ) from None
