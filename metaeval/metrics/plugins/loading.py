"""Finds the user's code: `file.py:function`, `package.module:function` or an entry point."""

import hashlib
import importlib
import sys
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from metaeval.errors import InputError, describe_failure, suggest
from metaeval.metrics.base import Metric
from metaeval.metrics.plugins.reads import Reads, file_digest
from metaeval.metrics.plugins.sources import local_sources

ENTRY_POINT_GROUP = "metaeval.metrics"
FILE_MODULE_PREFIX = "metaeval_plugin_"


@dataclass(frozen=True)
class _FileRun:
    """files: the digests of what it read and imports.

    imported_before: the names of the modules that it did not bring.
    read_in_calls: as `files`, for each of its functions that has been called.
    """

    module: ModuleType
    files: dict[str, str]
    imported_before: frozenset[str]
    read_in_calls: dict[str, dict[str, str]] = field(default_factory=dict)


_runs: dict[tuple[Path, bytes], _FileRun] = {}
# By the name of a module or of an entry point. Python imports each only once.
_read_at_import: dict[str, dict[str, str]] = {}


@dataclass(frozen=True)
class FileFunction:
    """A function in a file. It reaches a cluster's workers as source, which they run again."""

    path: Path
    attribute: str
    source: bytes = field(repr=False)

    @property
    def __wrapped__(self) -> Any:
        return _find(_run_file(self.path, self.source).module, self.attribute, str(self.path))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)


def installed_metrics() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def load_target(name: str, folder: Path) -> object | None:
    """Run the code that `name` points to, if any, and return the function or the metric."""
    place, colon, attribute = name.rpartition(":")
    if not colon:
        if (point := installed_metrics().get(name)) is None:
            return None
        with _blamed_on(f"the installed metric {name}"), Reads().watching() as reads:
            target: object = point.load()
        _read_at_import.setdefault(name, reads.files)
        return target
    if place.endswith(".py"):
        return _load_from_file(folder, place, attribute)
    if not all(part.isidentifier() for part in place.split(".")):
        raise InputError("Name a plug-in as file.py:function or package.module:function.")
    _make_importable(folder)
    with _blamed_on(place), Reads().watching() as reads:
        module = importlib.import_module(place)
    _read_at_import.setdefault(place, reads.files)
    return _find(module, attribute, place)


def read_while_loading(function: object, name: str) -> dict[str, str]:
    """The digests of the files that were read when `load_target(name)` gave this function."""
    if isinstance(function, FileFunction):
        return _run_file(function.path, function.source).files
    return _read_at_import.get(name.rpartition(":")[0] or name, {})


def _load_from_file(folder: Path, place: str, attribute: str) -> object:
    try:
        path = folder / Path(place).expanduser()
        source = path.read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {folder / place}: {reason}. Check the path.") from None
    _forget_if_outdated(path)
    function = FileFunction(path, attribute, source)
    target: object = function.__wrapped__
    return target if isinstance(target, type | Metric) or not callable(target) else function


def follow_reads(function: object, reads: Reads) -> None:
    """Have the function's file run again once one of these has changed."""
    if isinstance(function, FileFunction):
        _run_file(function.path, function.source).read_in_calls[function.attribute] = reads.files


def _forget_if_outdated(path: Path) -> None:
    """In a notebook, a file runs again with the modules that it brought, once one is edited."""
    for key in [key for key in _runs if key[0] == path]:
        run = _runs[key]
        files = dict(ChainMap(run.files, *run.read_in_calls.values()))
        if all(file_digest(name) == digest for name, digest in files.items()):
            continue
        del _runs[key]
        for name in sys.modules.keys() - run.imported_before:
            if getattr(sys.modules[name], "__dict__", {}).get("__file__") in files:
                del sys.modules[name]
                package, _, child = name.rpartition(".")
                getattr(sys.modules.get(package), "__dict__", {}).pop(child, None)


def _run_file(path: Path, source: bytes) -> _FileRun:
    if (path, source) not in _runs:
        # A name of its own, so that a file called metrics.py or json.py hides no module.
        name = FILE_MODULE_PREFIX + hashlib.sha256(bytes(path) + source).hexdigest()[:12]
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        imported = frozenset(sys.modules)
        _make_importable(path.parent)
        with _blamed_on(str(path)), Reads().watching() as reads:
            exec(compile(source, path, "exec"), vars(module))
        helpers = {each: file_digest(each) for each in local_sources([str(path)]) - {str(path)}}
        _runs[path, source] = _FileRun(module, helpers | reads.files, imported)
    return _runs[path, source]


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _find(module: ModuleType, attribute: str, place: str) -> object:
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value)]
        hint = suggest(attribute, names) if names else "Define it there."
        raise InputError(f"{place} has no function {attribute!r}. {hint}") from None


@contextmanager
def _blamed_on(place: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        message = f"Cannot load {place} ({describe_failure(error)}). Check that Python imports it."
        raise InputError(message) from error
