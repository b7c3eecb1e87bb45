"""Keeps a slow metric's counts, or a plug-in's replies, row by row in SQLite files.

A metric that is cached has one lasting file, which runs share. Any other is written to a file of
the run's own, which goes when the run finishes. That file is locked while its run lives, so one
that another run can open was left by a failure.
"""

import hashlib
import json
import os
import sqlite3
import threading
import time
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from metaeval.files import cache_folder
from metaeval.findings import Finding, joined, mark, notice
from metaeval.metrics.plugins.reads import Reads, file_digest
from metaeval.prose import counted
from metaeval.scoring.runs import current_run

# A writer's rows hold for as long as the files that its plug-in read are as they were.
_TABLES = """
CREATE TABLE IF NOT EXISTS rows (key BLOB, writer TEXT, value TEXT, PRIMARY KEY (key, writer));
CREATE TABLE IF NOT EXISTS files (writer TEXT, name BLOB, digest TEXT, PRIMARY KEY (writer, name));
"""
_WAIT_SECONDS = 60
_KEYS_A_QUERY = 500
# Rows are written as they come, unless they come so fast that writing them would take longer
# than these seconds and this share of the time.
_WRITING_SECONDS, _WRITING_SHARE = 0.25, 0.2


class ScoreCache:
    """One metric's stored rows, within the current run. Values are whatever JSON holds.

    asks: whether the metric is one that is cached. is_on: whether the options let it be.
    reads: for a plug-in, the files on which its replies depend.
    failure: why it could not be read or written. Scoring goes on without it.
    """

    def __init__(
        self, key: str, label: str, asks: bool, is_on: bool, reads: Reads | None = None
    ) -> None:
        self.label, self.failure = label, ""
        self._folder = cache_folder() / "scores"
        self._is_lasting, self._reads = asks and is_on, reads
        self._writer = uuid.uuid4().hex
        # Two functions that differ in nothing that can be seen still have two labels.
        self._name = hashlib.sha256(ascii((key, label)).encode()).hexdigest()[:32]
        # With the cache off, only what another such run has left will do.
        self._left_by = f"{self._name}.{'*' if is_on else 'off'}.*.sqlite"
        self._run = current_run()
        own = f"{self._name}.{'on' if is_on else 'off'}.{self._writer}.sqlite"
        self._path = self._folder / (f"{key[:32]}.sqlite" if self._is_lasting else own)
        self._left: list[Path] = []
        self._changed: set[str] = set()
        self._keys: set[bytes] = set()
        self._unwritten: dict[bytes, Any] = {}
        self._files_written, self._is_resumed = 0, False
        self._started, self._writing_seconds = time.monotonic(), 0.0
        self._lock = threading.RLock()
        self._run.work.append(self)

    def read(self, keys: Sequence[bytes]) -> dict[bytes, Any]:
        """The values of those keys that are stored, and still hold."""
        found, resumed = dict[bytes, Any](), dict[bytes, Any]()
        with self._noting_failure():
            if self._is_lasting and self._path.exists():
                found = self._select(self._path, keys)[0]
            own = {each._path for each in self._run.work if isinstance(each, ScoreCache)}
            for path in sorted(set(self._folder.glob(self._left_by)) - own):
                with suppress(sqlite3.OperationalError):  # Its run is alive, and has it locked.
                    rows, files = self._select(path, keys)
                    self._left.append(path)
                    resumed |= rows
                    if self._reads and self._is_lasting:
                        self._reads.add(files)
        self._is_resumed = bool(resumed)
        self._keys.update(found, resumed)
        if self._is_lasting:
            self.write(resumed)
        return found | resumed

    def write(self, values: Mapping[bytes, Any]) -> None:
        with self._lock:
            self._unwritten.update(values)
            self._keys.update(values)
            allowed = _WRITING_SECONDS + _WRITING_SHARE * (time.monotonic() - self._started)
            if self._writing_seconds < allowed:
                self._flush()

    def note(self, reused: int, rows: int, always: bool = False) -> Finding | None:
        """Once all is scored: how much was reused, and whether the rest could be stored."""
        unusable = reuse = None
        if self._is_lasting:
            self._flush()
            if self.failure:
                unusable = notice("cache_unusable", f"{self.failure} These scores are not kept.")
        if reused or (always and not unusable):
            source = "an unfinished run" if self._is_resumed else "the cache"
            text = f"Reused {reused:,} of {counted(rows, 'score')} from {source}."
            if self._changed and reused < rows:
                text += f" The file {mark(Path(min(self._changed)).name, 'text')} has changed."
            reuse = notice("scores_reused", text)
        return joined(reuse, unusable)

    def keep(self) -> int:
        self._flush()
        return len(self._keys)

    def release(self, kept: list["ScoreCache"]) -> None:
        if self in kept or (self._is_lasting and self.failure):
            return
        with self._lock, self._noting_failure():
            self._unwritten.clear()
            if not self._is_lasting:
                self._remove(self._path)
            for path in filter(self._run.files.__contains__, self._left):
                done = self._keys.difference(*(each._keys for each in kept if path in each._left))
                with self._run.files[path] as database:
                    database.executemany("DELETE FROM rows WHERE key = ?", zip(done))
                if not database.execute("SELECT 1 FROM rows LIMIT 1").fetchall():
                    self._remove(path)

    def _select(self, path: Path, keys: Sequence[bytes]) -> tuple[dict[bytes, Any], dict[str, str]]:
        """The newest value that holds for each key, and the files on which they depend."""
        current, files, found = cache(file_digest), dict[str, str](), dict[bytes, Any]()

        @cache
        def holds(writer: str) -> bool:
            query = "SELECT name, digest FROM files WHERE writer = ?"
            own = {os.fsdecode(name): digest for name, digest in database.execute(query, [writer])}
            changed = next((name for name, digest in own.items() if current(name) != digest), None)
            if changed is None:
                files.update(own)
            else:
                self._changed.add(changed)
            return changed is None

        try:
            database = self._open(path)
            for start in range(0, len(keys), _KEYS_A_QUERY):
                some = keys[start : start + _KEYS_A_QUERY]
                query = f"SELECT * FROM rows WHERE key IN ({','.join('?' * len(some))})"
                rows = database.execute(f"{query} ORDER BY rowid", some).fetchall()
                found |= {key: json.loads(value) for key, writer, value in rows if holds(writer)}
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            self._remove(path)
        return found, files

    def _flush(self) -> None:
        with self._lock, self._noting_failure():
            touched = self._reads.touched[self._files_written :] if self._reads else []
            if self.failure or not (self._unwritten or (touched and self._files_written)):
                return
            start, writer = time.monotonic(), self._writer
            rows = ((key, writer, json.dumps(value)) for key, value in self._unwritten.items())
            with self._open(self._path) as database:
                self._write_files(database, touched)
                database.executemany("REPLACE INTO rows VALUES (?, ?, ?)", rows)
            self._unwritten.clear()
            self._files_written += len(touched)
            self._writing_seconds += time.monotonic() - start

    def _write_files(self, database: sqlite3.Connection, names: Collection[str]) -> None:
        for name in names:
            place = self._writer, os.fsencode(name)
            if self._reads and (digest := self._reads.files.get(name)):
                database.execute("REPLACE INTO files VALUES (?, ?, ?)", (*place, digest))
            else:
                database.execute("DELETE FROM files WHERE writer = ? AND name = ?", place)

    def _open(self, path: Path) -> sqlite3.Connection:
        if path not in self._run.files:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._folder.chmod(0o700)  # Replies may quote private texts.
            path.touch(0o600)
            is_shared = path == self._path and self._is_lasting
            wait = _WAIT_SECONDS if path == self._path else 0
            database = sqlite3.connect(path, wait, check_same_thread=False)
            try:
                # The journal alone makes it safe against a kill.
                database.execute("PRAGMA synchronous = OFF")
                database.execute(f"PRAGMA locking_mode = {'NORMAL' if is_shared else 'EXCLUSIVE'}")
                database.executescript(f"BEGIN EXCLUSIVE; {_TABLES} COMMIT;")
            except sqlite3.Error:
                database.close()
                raise
            self._run.closing.callback(database.close)
            self._run.files[path] = database
        return self._run.files[path]

    def _remove(self, path: Path) -> None:
        if database := self._run.files.pop(path, None):
            database.close()
        path.unlink(missing_ok=True)

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", None) or error
            self.failure = (
                f"The score cache cannot be used ({reason}). Set METAEVAL_CACHE to another folder."
            )
