"""What a format declares, and what it may ask of the other inputs."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from metaeval.data.dataset import Dataset
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import Finding

# A folder or a file. Or a table, for a format that can be saved in any kind of file.
_Input = TypeVar("_Input", Path, Content, Table)


@dataclass
class Inputs:
    """The inputs of one run, each replaced by its tables as it is read.

    options: those given, less any that a format has applied, and with any that it needs.
    hashes: the SHA-256 of each file that was opened, by its name. `hasher` works it out while
        the file is read.
    amendments: what formats add to the `Dataset` once it is assembled.
    """

    paths: Sequence[str]
    options: ReadOptions
    hasher: Executor
    found: list[Path | Content | Table] = field(default_factory=list)
    hashes: dict[str, Future[str]] = field(default_factory=dict)
    amendments: list[Callable[[Dataset], Dataset]] = field(default_factory=list)

    def open(self, path: str | Path) -> Content:
        return self.record(Content.of(path, self.options))

    def record(self, content: Content) -> Content:
        self.hashes[content.name] = self.hasher.submit(content.sha256)
        return content

    def set(self, **options: object) -> None:
        self.options = self.options.model_copy(update=options)

    def gather(self, first: _Input, detect: Callable[[_Input], bool]) -> list[_Input]:
        """An input and all others of its format, for a format that reads them as one."""

        def belongs(one: Any) -> bool:
            # A workbook is no text, say. If a file is at fault, its own reader will say so.
            with suppress(InputError):
                return one is not first and type(one) is type(first) and detect(one)
            return False

        others: list[Any] = list(filter(belongs, self.found))
        self.found = [one for one in self.found if one not in others]
        return [first, *others]


@dataclass(frozen=True)
class Format(Generic[_Input]):
    """takes: the kind of input that `detect` is shown.

    options: those that say how such a file is saved. One that no input takes is refused.
    is_binary: it has no encoding to choose, so `--encoding` does not apply.
    read: gives tables, or the files within an archive or a folder, with any note on their choice.
    finish: what the format does to all tables of the run once they are read, so that they join.
    """

    takes: type[_Input]
    detect: Callable[[_Input], bool]
    read: Callable[[_Input, Inputs], Sequence[Content | Table | Finding]]
    task: str = ""
    options: tuple[str, ...] = ()
    is_binary: bool = False
    finish: Callable[[Sequence[Table], Inputs], Sequence[Table]] | None = None
