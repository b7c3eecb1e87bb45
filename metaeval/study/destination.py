"""Where a command writes without --out: under the input's name, but never over another's results.

A register beside the results says which input each came from, so `jan/ratings.csv` keeps
`results/ratings` however often it is corrected, and `feb/ratings.csv` gets `results/ratings-2`. A
file is known by its path from the register, which survives a move of the whole project. A DataFrame
or a stream is known by its content. The register holds only digests of these.
"""

import hashlib
import itertools
import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from metaeval.files import file_sha256, replacing, unwritable
from metaeval.findings import Finding, notice
from metaeval.study.loading import pinned_inputs
from metaeval.study.request import Request
from metaeval.study.results.folder import MANIFEST, locked, recover

REGISTER = ".metaeval-inputs.json"


@dataclass(frozen=True)
class Written:
    """notes: why it is not the usual place, if it is not."""

    path: Path
    notes: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False)
class Destination:
    """`out`, or else the first of NAME+ENDING, NAME-2+ENDING... that holds no other input's work.

    `hashes`, in the methods, are those of the input's content.
    """

    request: Request
    out: Path | None
    name: str
    ending: str = ""
    folder: Path = Path("results")

    def choose(self, hashes: Collection[str]) -> Path:
        if self.out:
            return self.out
        register, ours = self._register(), self._input(hashes)

        def is_free(path: Path) -> bool:
            if not (held := _held(path)) or self._was_read(path):
                return True
            if register.get(path.name, [])[1:] == [held]:
                return register[path.name][0] == ours
            return held == _digest(hashes)  # It was saved with --out, or by an earlier release.

        numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
        return next(
            filter(is_free, (self.folder / f"{self.name}{n}{self.ending}" for n in numbers))
        )

    @contextmanager
    def writing(self, hashes: Collection[str]) -> Iterator[Written]:
        """The place is chosen only now, and under a lock, since runs may go on side by side."""
        if self.out:
            yield Written(self.out)
            return
        try:
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise unwritable(self.folder, error) from error
        with locked(self.folder):
            path, usual = self.choose(hashes), self.folder / f"{self.name}{self.ending}"
            text = f"{usual} is kept, as it may come from another input. This is saved as {path}."
            yield Written(path, () if path == usual else (notice("saved_beside", text),))
            register, owner = self._register(), self._input(hashes)
            if self._was_read(path) and register.get(path.name):
                owner = register[path.name][0]
            with replacing(self.folder / REGISTER) as scratch:
                scratch.write_text(json.dumps(register | {path.name: [owner, _held(path)]}))

    def _was_read(self, path: Path) -> bool:
        """Whether these are the saved results that are being run again."""
        return bool(self.request.results and self.request.results.resolve() == path.resolve())

    def _register(self) -> dict[str, list[str]]:
        """By name, the digests of the input, and of what was written."""
        try:
            entries = json.loads((self.folder / REGISTER).read_bytes())
            return {name: list(entry) for name, entry in entries.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _input(self, hashes: Collection[str]) -> str:
        names: list[str] = []
        for each in self.request.members or [self.request]:
            for one in (*pinned_inputs(each.source), *filter(None, [each.file])):
                if one is None or isinstance(one, pd.DataFrame):
                    names += hashes or [os.urandom(16).hex()]
                elif isinstance(one, Path):
                    names.append(_relative(one.resolve(), self.folder.resolve()))
                else:
                    names.append(one)
        return _digest(names)


def _relative(path: Path, folder: Path) -> str:
    with suppress(ValueError):  # Windows has no such path from one drive to another.
        return os.path.relpath(path, folder)
    return str(path)


def _held(path: Path) -> str:
    """What is there now: the digest of a file, or of the input of a folder's results, or ""."""
    try:
        if path.is_file():
            return file_sha256(path)
        recover(path)
        return _digest(_input_hashes(path))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return ""  # Whoever writes there refuses what is in the way.


def _input_hashes(folder: Path) -> Iterator[str]:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    yield from manifest["input_hashes"].values()
    for own in manifest.get("studies", {}).values():
        with suppress(OSError):
            yield from json.loads((folder / own / MANIFEST).read_bytes())["input_hashes"].values()


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256(ascii(sorted(set(texts))).encode()).hexdigest()
