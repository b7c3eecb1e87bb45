"""A digest of all that a plug-in is: its code, the values that it reaches and its local modules."""

import gc
import hashlib
import inspect
import io
import json
import logging
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from functools import cache, partial
from pathlib import Path, PurePath
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from metaeval.metrics.plugins.declaration import DECLARATION
from metaeval.metrics.plugins.function import Plugin
from metaeval.metrics.plugins.loading import FileFunction, follow_reads, read_while_loading
from metaeval.metrics.plugins.reads import Reads
from metaeval.metrics.plugins.sources import is_local, local_sources, package_of, source_digest

_PLAIN = str | bytes | int | float | complex | PurePath | None
# Their state is the process's, and decides no score.
_STATELESS = (io.IOBase, logging.Logger, threading.Thread, type(os.environ))
_MEMOIZED = type(cache(len))
_CLASS_DATA = {"__doc__", "__annotations__", "__pydantic_fields__"}
# A run that a spent key has stopped goes on with a new one.
_CREDENTIAL = re.compile(r"(api_?key|(api|auth|access|hf)_token|secret|password)$", re.I)

# What a plug-in's calls have made of its digest, as by counting tokens, is no change of it.
_before_calls: dict[str, str] = {}
# By digest. A file that was read once in this process may be remembered, and not read again.
_read_before: dict[str, dict[str, str]] = {}


@dataclass(frozen=True)
class Fingerprint:
    """sources: the files that the digest covers. packages: the plug-in's own."""

    digest: str
    sources: frozenset[str]
    packages: tuple[str, ...]

    def reads(self, plug_in: Plugin, images: Iterable[str]) -> Reads:
        """What it has read so far, apart from the images, which belong to their rows."""
        earlier = read_while_loading(plug_in.function, plug_in.target)
        earlier = _read_before.get(self.digest, {}) | earlier
        reads = Reads(earlier, [*self.sources, *images], self.packages)
        _read_before[self.digest] = reads.files
        follow_reads(plug_in.function, reads)
        return reads


@contextmanager
def fingerprints(plug_ins: Mapping[str, Plugin]) -> Iterator[dict[str, Fingerprint]]:
    """By label, taken before the calls that are made in this block."""
    found = {label: _fingerprint(each) for label, each in plug_ins.items()}
    sources = {label: _read_sources(each.sources) for label, each in found.items()}
    try:
        yield found
    finally:
        for label, each in plug_ins.items():
            if _read_sources(found[label].sources) == sources[label]:  # Nobody edited it meanwhile.
                _before_calls.setdefault(_fingerprint(each).digest, found[label].digest)


def _read_sources(sources: frozenset[str]) -> dict[str, bytes]:
    return {name: Path(name).read_bytes() for name in sorted(sources) if Path(name).is_file()}


def _fingerprint(plug_in: Plugin) -> Fingerprint:
    homes = set(_homes(plug_in.function))
    packages = tuple(map(package_of, homes))
    walk = _Walk(packages, homes)
    is_batched = plug_in.declared.batch_size is not None
    walk.add((plug_in.function, sorted(plug_in.options.items()), plug_in.inputs, is_batched))
    sources = frozenset(local_sources(walk.sources, packages))
    # The place counts, since a copy in another folder has other files beside it.
    walk.add([(n, source_digest(text, n in homes)) for n, text in _read_sources(sources).items()])
    digest = walk.digest.hexdigest()
    return Fingerprint(_before_calls.get(digest, digest), sources, packages)


def _homes(function: Any) -> Iterator[str]:
    """The file that was named, and the one that defines the function."""
    if isinstance(function, FileFunction):
        yield str(function.path)
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        yield from _homes(function.func)
    elif file := _file_of(function):
        yield file


def _file_of(value: Any) -> str | None:
    if isinstance(value, FunctionType):
        return value.__globals__.get("__file__")
    if not isinstance(value, ModuleType):
        value = sys.modules.get(getattr(value, "__module__", ""))
    return vars(value).get("__file__") if value else None


class _Walk:
    """The user's own code counts by its bytecode, because a notebook has no file.

    Installed code counts by its name, and its objects by their public attributes: the private
    ones of a client or a model are connections, timers and weights.
    """

    def __init__(self, packages: tuple[str, ...], homes: set[str]) -> None:
        self.digest, self.sources = hashlib.sha256(), set(homes)
        self._is_local_file = cache(partial(is_local, packages=packages))
        self._seen: dict[int, tuple[int, Any]] = {}

    def add(self, root: object) -> None:
        waiting = [root]
        while waiting:
            value = _undeclared(waiting.pop())
            if isinstance(value, _PLAIN):
                self._write(hex(value) if type(value) is int else value)
            elif id(value) in self._seen:
                self._write(f"again {self._seen[id(value)][0]}")
            else:
                if not isinstance(value, tuple | frozenset):  # The compiler may share those.
                    # The value is kept alive, so that its id is not given to another.
                    self._seen[id(value)] = len(self._seen), value
                contents = []
                with suppress(Exception):  # It will not be looked into, and counts by its type.
                    contents = self._contents(value)
                self._write(f"{type(value).__qualname__} {len(contents)}")
                waiting += contents

    def _write(self, value: object) -> None:
        data = value if isinstance(value, bytes) else ascii(value).encode()
        self.digest.update(hashlib.sha256(data).digest())

    def _contents(self, value: Any) -> list[Any]:
        if isinstance(value, _STATELESS):
            return []
        if type(value) in (list, dict):
            with suppress(TypeError, ValueError):  # Much faster, for a large table of plain data.
                return [json.dumps(value)]
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, Mapping):
            return list(value.items())
        if isinstance(value, Enum):
            return [value.value]
        if isinstance(value, re.Pattern):
            return [value.pattern, value.flags]
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, BuiltinMethodType):
            return [value.__name__, value.__self__]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, CellType):
            return [value.cell_contents]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, ModuleType):
            self._is_local(value)
            return [value.__name__]
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, type):
            return self._of_class(value)
        return self._of_object(value)

    def _of_function(self, function: Any) -> list[Any]:
        if not self._is_local(function):
            version = getattr(getattr(function, DECLARATION, None), "version", None)
            return [function.__qualname__, getattr(function, "__wrapped__", None), version]
        codes = list(_nested(function.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        cells = list(function.__closure__ or ())
        reached = [function.__globals__.get(name) for name in names]
        held = [cell.cell_contents for cell in cells if cell != CellType()]
        # Also those that it imports itself. A program may have set their attributes.
        modules = [*reached, *held, *map(sys.modules.get, names)]
        modules = list(dict.fromkeys(each for each in modules if isinstance(each, ModuleType)))
        for module in modules:
            if self._is_local(module):
                inner = [vars(module).get(name) for name in names]
                modules += [m for m in inner if isinstance(m, ModuleType) and m not in modules]
                reached += inner
        if not {"environ", "getenv"}.isdisjoint(names):
            words = {word for code in codes for word in code.co_consts if isinstance(word, str)}
            reached += [os.environ.get(w) for w in sorted(words) if not _CREDENTIAL.search(w)]
        defaults = function.__defaults__, function.__kwdefaults__
        attributes = {name: held for name, held in vars(function).items() if name != DECLARATION}
        return [function.__code__, defaults, attributes, cells, reached]

    def _of_class(self, kind: type) -> list[Any]:
        if not self._is_local(kind):
            return [kind.__module__, kind.__qualname__]
        return [
            kind.__bases__,
            *(
                (name, held)
                for name, held in vars(kind).items()
                if not name.startswith("__") or name in _CLASS_DATA or inspect.isfunction(held)
            ),
        ]

    def _of_object(self, value: Any) -> list[Any]:
        kind = type(value)
        if isinstance(value, FileFunction | staticmethod | classmethod):
            return [value.__wrapped__]
        if kind is _MEMOIZED:  # What it remembers, such as a prompt that it has read.
            return [each for each in gc.get_referents(value) if each is not vars(value)]
        if hasattr(kind, "__array__"):
            array = np.asarray(value)
            data = array.tolist() if array.dtype.hasobject else array.tobytes()
            return [data, str(array.dtype), array.shape, getattr(value, "axes", None)]
        if not hasattr(value, "__dict__"):  # Such as a date, a decimal or a class with slots.
            made = value.__reduce_ex__(4)
            return [kind, *made[1:3], *(list(items) for items in made[3:5] if items)]
        # A class that compares by value, such as a URL's, holds data and no state.
        is_data = self._is_local(kind) or any("__eq__" in vars(b) for b in kind.__mro__[:-1])
        shown = {"__wrapped__", *_behind_properties(kind)}
        return [
            kind,
            *(
                (name, held)
                for name, held in vars(value).items()
                if is_data or name in shown or not name.startswith("_")
                if not _CREDENTIAL.search(name)
            ),
        ]

    def _is_local(self, value: Any) -> bool:
        """Whether it is the user's own. If so its file is noted."""
        if file := _file_of(value):
            if self._is_local_file(file):
                self.sources.add(file)
            return self._is_local_file(file)
        name = value.__name__ if isinstance(value, ModuleType) else value.__module__
        return str(name).partition(".")[0] not in sys.stdlib_module_names


def _behind_properties(kind: type) -> Iterator[str]:
    """The attributes that public properties read, as a client's `base_url` does."""
    for base in kind.__mro__:
        for name, held in vars(base).items():
            if isinstance(held, property) and inspect.isfunction(held.fget) and name[:1] != "_":
                yield from held.fget.__code__.co_names


def _undeclared(value: Any) -> Any:
    """Of what `@metric` says, only a version bears on the replies."""
    if isinstance(value, FunctionType) and value.__code__.co_qualname.startswith("metric.<locals>"):
        declared = getattr(value, DECLARATION, None)
        if declared and declared.version is None:
            return _undeclared(vars(value)["__wrapped__"])
    return value


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
