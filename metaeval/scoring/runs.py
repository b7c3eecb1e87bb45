"""A run lasts until its results are safe. If it fails sooner, what it paid for stays on disk."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from metaeval.progress import LOG
from metaeval.prose import counted, in_prose


class PaidWork(Protocol):
    """One metric's share of a run. failure: why it cannot be written."""

    label: str
    failure: str

    def keep(self) -> int:
        """Write what is not yet written, and return how many rows are kept."""

    def release(self, kept: "list[Any]") -> None:
        """Remove what was there only in case of a failure, unless one of `kept` needs it."""


@dataclass
class Run:
    """unfinished: the work of the parts that failed. files: those that it holds open."""

    work: list[PaidWork] = field(default_factory=list)
    unfinished: list[PaidWork] = field(default_factory=list)
    files: dict[Path, sqlite3.Connection] = field(default_factory=dict)
    closing: ExitStack = field(default_factory=ExitStack)

    def left_out(self, label: str) -> None:
        """The scores last made under this label are in no results, though the run goes on."""
        self.unfinished += [each for each in self.work if each.label == label][-1:]


_current: ContextVar[Run] = ContextVar("run")


def current_run() -> Run:
    return _current.get()


@contextmanager
def one_run() -> Iterator[None]:
    """Surround, or decorate, all the work from the first score to the last file that is saved.

    Inside another run it is a part of that one, and keeps its own work if it fails.
    """
    if outer := _current.get(None):
        start = len(outer.work)
        try:
            yield
        except BaseException:
            outer.unfinished += outer.work[start:]
            raise
        return
    run = Run()
    token = _current.set(run)
    with run.closing:
        run.closing.callback(_current.reset, token)
        try:
            yield
        except BaseException as error:
            for line in _keep(run.work):
                error.add_note(line)
            raise
        kept = list(dict.fromkeys(run.unfinished))
        for line in _keep(kept):
            LOG.warning(line)
        for each in run.work:
            each.release(kept)


def _keep(work: list[PaidWork]) -> Iterator[str]:
    rows: dict[str, int] = {}
    for each in work:
        if kept := each.keep():
            if each.failure:
                yield f"What {each.label} gave could not be kept. {each.failure}"
            else:
                rows[each.label] = rows.get(each.label, 0) + kept
    if rows:
        kept_rows = in_prose([f"{counted(n, 'row')} of {label}" for label, n in rows.items()])
        yield f"Kept: {kept_rows}. Run it again, and only the rest is scored."
