"""Sees which files a plug-in reads, through Python's audit events."""

import hashlib
import os
import stat
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, Self

from metaeval.files import cache_folder, file_sha256
from metaeval.metrics.plugins.sources import is_local, source_digest

_ABSENT, _CHANGING = "absent", "changing"
_LARGEST_HASHED = 64 * 2**20  # A model's weights are known by their size and time.
_SYSTEM = ("/proc/", "/sys/", "/dev/")
_LISTING = {"os.listdir", "os.scandir"}
_SCRATCH = {"tempfile.mkstemp", "tempfile.mkdtemp"}
_EVENTS = {"open", "os.remove", "os.rename", "subprocess.Popen", *_LISTING, *_SCRATCH}
_WRITING = os.O_WRONLY | os.O_RDWR

_watching: list["Reads"] = []
_thread = threading.local()


def file_digest(name: str) -> str:
    """Of a file's content, or of the names in a folder."""
    path = Path(name)
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            names = sorted({each.name for each in path.iterdir()} - {"__pycache__"})
            return hashlib.sha256(ascii(names).encode()).hexdigest()
        if not stat.S_ISREG(status.st_mode):  # To read a pipe would empty it.
            return _ABSENT
        if status.st_size > _LARGEST_HASHED:
            return f"{status.st_size} {status.st_mtime_ns}"
        return source_digest(path.read_bytes()) if path.suffix == ".py" else file_sha256(path)
    except (OSError, ValueError):
        return _ABSENT


class Reads:
    """The files on which replies depend. A relative name stays so, as it would for the plug-in.

    What the plug-in reads and then writes, such as a tally or a cache of its own, is not one.

    files: the digest of each. Those of `earlier` hold until they are read again.
    touched: names, in the order in which they entered, changed in or left `files`.
    ignored: files that are accounted for in another way.
    packages: installed ones that count as local.
    """

    def __init__(
        self,
        earlier: Mapping[str, str] | None = None,
        ignored: Iterable[str] = (),
        packages: tuple[str, ...] = (),
    ) -> None:
        self.files: dict[str, str] = {}
        self.touched: list[str] = []
        self._packages = packages
        self._ignored = set(map(_absolute, ignored))
        self._scratch = {_absolute(str(cache_folder() / "scores"))}
        self._names: dict[str, set[str]] = {}
        self._stamps: dict[str, object] = {}
        for name, digest in (earlier or {}).items():
            self._record(name, digest)

    @contextmanager
    def watching(self) -> Iterator[Self]:
        """In every thread, since a plug-in may start its own."""
        _install_hook()
        _watching.append(self)
        try:
            yield self
        finally:
            _watching.remove(self)

    def add(self, files: Mapping[str, str]) -> None:
        """What was read elsewhere for the same replies."""
        for name, digest in files.items():
            self._record(name, digest if self.files.get(name, digest) == digest else _CHANGING)

    def _record(self, name: str, digest: str) -> None:
        if self.files.get(name) != digest and _absolute(name) not in self._ignored:
            self.files[name] = digest
            self._names.setdefault(_absolute(name), set()).add(name)
            self.touched.append(name)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen":  # Of what another program reads, its script can be seen.
            words = arguments[1] if isinstance(arguments[1], list | tuple) else [arguments[1]]
            for word in map(os.fsdecode, words):
                for name in filter(os.path.isfile, [word, *word.split()]):
                    self._read(name)
            return
        name = os.fsdecode(arguments[1 if event == "os.rename" else 0] or ".")
        if event in _SCRATCH:
            self._scratch.add(_absolute(name))
        elif event in _LISTING:
            if _absolute(name) not in map(_absolute, sys.path):  # Every import lists those.
                self._read(name)
        elif "__pycache__" in name:
            self._read(source_from_cache(name))
        elif event == "open" and not arguments[2] & _WRITING:
            self._read(name)
        else:
            self._written(_absolute(name))

    def _read(self, name: str) -> None:
        absolute = _absolute(name)
        if absolute in self._ignored or absolute.startswith(_SYSTEM):
            return
        stamp = None
        with suppress(OSError):
            status = Path(name).stat()
            stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if name in self._stamps and self._stamps[name] == stamp:
            return
        is_scratch = not self._scratch.isdisjoint([absolute, *map(str, Path(absolute).parents)])
        if is_scratch or not is_local(absolute, self._packages):
            self._ignored.add(absolute)
        elif name in self._stamps:  # Replies to two states of a file match neither.
            self.add({name: file_digest(name)})
        else:
            self._record(name, file_digest(name))
        self._stamps[name] = stamp

    def _written(self, absolute: str) -> None:
        for name in self._names.pop(absolute, ()):
            if self.files.pop(name, _ABSENT) != _ABSENT:
                self._ignored.add(absolute)
            self._stamps.pop(name, None)
            self.touched.append(name)


def _absolute(name: str) -> str:
    return os.path.abspath(name)  # noqa: PTH100 (no link is followed, since every open comes here)


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watching or event not in _EVENTS or getattr(_thread, "is_busy", False):
        return
    _thread.is_busy = True  # Taking a digest opens the file again.
    try:
        for reads in list(_watching):
            # A descriptor, or no valid name. An error here would be raised in the plug-in.
            with suppress(TypeError, ValueError, OSError):
                reads._on_event(event, arguments)
    finally:
        _thread.is_busy = False
