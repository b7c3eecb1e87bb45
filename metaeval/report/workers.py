"""Draws a report's figures, in this process and in workers that are started ahead of it."""

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from types import ModuleType
from typing import cast

import pandas as pd

from metaeval.render.document import Figure
from metaeval.render.figures import plots
from metaeval.scoring.workers import follow_parent

Files = dict[str, bytes]

_MOST_WORKERS = 3  # Each has its own seaborn, and a report has few figures.
_FIGURES_WORTH_AN_IMPORT = 6
_has_started = threading.Event()
_workers: ContextVar[Executor | None] = ContextVar("drawing_workers", default=None)


@contextmanager
def drawing_workers(cores: int) -> Iterator[None]:
    """Start workers that import seaborn on the other cores, while the caller runs the study.

    Only a first study has them: a process that runs many does better to import seaborn once.
    """
    has_parent = multiprocessing.parent_process() is not None  # Its cores are shared out already.
    if cores == 1 or has_parent or _has_started.is_set():
        yield
        return
    _has_started.set()
    # Unlike multiprocessing, loky does not run the user's script again in a worker.
    from joblib.externals.loky import ProcessPoolExecutor

    count = min(cores - 1, _MOST_WORKERS)
    workers = ProcessPoolExecutor(count, initializer=_prepare, initargs=(os.getpid(),))
    token = _workers.set(workers)
    try:
        workers.submit(os.getpid)  # They start with the first task.
        yield
    finally:
        _workers.reset(token)
        workers.shutdown(wait=True, kill_workers=True)


def start_drawing(
    figures: Sequence[Figure], formats: Sequence[str]
) -> Callable[[], dict[str, Files]]:
    """Return what finishes the drawing, and gives each figure's files by its name."""
    shared = {}
    if workers := _workers.get():
        with suppress(BrokenExecutor):  # A finished study is not lost because a worker was.
            shared = {each.name: workers.submit(_export, each.draw, formats) for each in figures}
    return partial(_finish, figures, formats, shared)


def _finish(
    figures: Sequence[Figure], formats: Sequence[str], shared: Mapping[str, Future[Files]]
) -> dict[str, Files]:
    files, helps = {}, "seaborn" in sys.modules or len(figures) >= _FIGURES_WORTH_AN_IMPORT
    # The workers begin with the first figure, and this process takes those that they have not.
    for figure in reversed(figures):
        future = shared.get(figure.name)
        if future and not (helps and future.cancel()):
            with suppress(BrokenExecutor):
                files[figure.name] = future.result()
        if figure.name not in files:
            files[figure.name] = _export(figure.draw, formats)
    return dict(reversed(files.items()))


def _export(make: Callable[[], plots.Plot], formats: Sequence[str]) -> Files:
    from metaeval.render.figures.drawing import export

    return export(make, formats)


def _prepare(parent: int) -> None:
    follow_parent(parent)
    # seaborn does without SciPy, which is half of its import and which no figure needs.
    sys.modules["scipy"] = cast(ModuleType, None)
    gc.set_threshold(100_000)  # As in the command line: most objects here live to the end.
    # The first figure loads fonts and the SVG back end.
    row = {"metric": "a", "estimate": 0.5, "low": 0, "high": 1, "role": plots.LEADING}
    _export(partial(plots.intervals, pd.DataFrame([row]), "a", 0), ["svg"])
