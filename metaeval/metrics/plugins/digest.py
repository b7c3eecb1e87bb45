"""A digest of a plug-in's source, so that an edit leaves its cached scores behind."""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path, PurePath
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

_PLAIN = str | bytes | int | float | bool | PurePath | None


def source_digest(function: Any) -> str:
    """Covers the file that defines the function, and the plain data and helpers that it reads.

    A notebook has no file, and two closures of one factory differ only in the values they hold.
    Other modules, and objects such as a model or a client, count by their type alone.
    """
    code = inspect.unwrap(function)
    while isinstance(code, partial):
        code = inspect.unwrap(code.func)
    home = getattr(code, "__module__", None)
    digest = hashlib.sha256()
    path = getattr(sys.modules.get(home or ""), "__file__", None)
    if path and Path(path).is_file():
        digest.update(Path(path).read_bytes())
    for part in _describe(function, home, {}):
        digest.update(ascii(part).encode() + b"\0")
    return digest.hexdigest()


def _describe(value: Any, home: str | None, seen: dict[int, Any]) -> Iterator[object]:
    if isinstance(value, _PLAIN):
        yield value
    elif isinstance(value, set | frozenset):
        yield sorted(ascii(member) for member in value if isinstance(member, _PLAIN))
    elif id(value) not in seen:
        seen[id(value)] = value  # Kept alive, so that its id is not given to another.
        yield type(value).__qualname__
        for inner in _contents(value, home):
            yield from _describe(inner, home, seen)


def _contents(value: Any, home: str | None) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, np.ndarray | np.generic):
        return [value.tolist() if value.dtype.hasobject else value.tobytes(), value.shape]
    if isinstance(value, re.Pattern):
        return [value.pattern, value.flags]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, CellType):
        return [] if value == CellType() else [value.cell_contents]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if inspect.ismodule(value):
        return []
    wrapped = [value.__wrapped__] if hasattr(value, "__wrapped__") else []
    if getattr(value, "__module__", None) != home:
        return wrapped
    if isinstance(value, FunctionType):
        reads = [value.__globals__.get(name) for name in _names(value.__code__)]
        held = list(value.__closure__ or ())
        return [value.__code__, value.__defaults__, value.__kwdefaults__, held, reads]
    if isinstance(value, type):
        return [{key: held for key, held in vars(value).items() if key != "__module__"}]
    return [*wrapped, type(value), getattr(value, "__dict__", None)]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
