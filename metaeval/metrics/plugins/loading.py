"""Finds the user's code: `file.py:function`, `package.module:function` or an entry point."""

import hashlib
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, reduce
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from metaeval.errors import InputError, suggest
from metaeval.metrics.base import Metric

ENTRY_POINT_GROUP = "metaeval.metrics"
FILE_MODULE_PREFIX = "metaeval_plugin_"


@dataclass(frozen=True)
class FileFunction:
    """A function in a file. It reaches a cluster's workers as source, which they run again."""

    path: Path
    attribute: str
    source: bytes = field(repr=False)

    @property
    def __wrapped__(self) -> Any:
        return _find(_run_file(self.path, self.source), self.attribute, str(self.path))

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)


def installed_metrics() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def load_target(name: str, folder: Path) -> object | None:
    """Run the code that `name` points to, if any, and return the function or the metric."""
    place, colon, attribute = name.rpartition(":")
    if not colon:
        point = installed_metrics().get(name)
        with _blamed_on(f"the installed metric {name}"):
            return None if point is None else point.load()
    if place.endswith(".py"):
        return _load_from_file(folder, place, attribute)
    if not all(part.isidentifier() for part in place.split(".")):
        raise InputError("Name a plug-in as file.py:function or package.module:function.")
    _make_importable(folder)
    with _blamed_on(place):
        module = importlib.import_module(place)
    return _find(module, attribute, place)


def describe_failure(error: BaseException) -> str:
    """The kind and the text of an exception from the user's code, on one line."""
    text = " ".join(str(error).split())[:300].rstrip(".")
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _load_from_file(folder: Path, place: str, attribute: str) -> object:
    try:
        path = folder / Path(place).expanduser()
        source = path.read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {folder / place}: {reason}. Check the path.") from None
    function = FileFunction(path, attribute, source)
    target: object = function.__wrapped__
    return target if isinstance(target, type | Metric) or not callable(target) else function


@cache
def _run_file(path: Path, source: bytes) -> ModuleType:
    # A name of its own, so that a file called metrics.py or json.py hides no module.
    module = ModuleType(FILE_MODULE_PREFIX + hashlib.sha256(source).hexdigest()[:12])
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    _make_importable(path.parent)
    with _blamed_on(str(path)):
        exec(compile(source, path, "exec"), vars(module))
    return module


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
