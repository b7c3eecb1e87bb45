"""Calls to a plug-in that wait on a server: several at a time, or as coroutines."""

import threading
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

_T = TypeVar("_T")


def run_concurrently(
    work: Callable[[_T], object], tasks: Sequence[_T], threads: int, done: Callable[[_T], object]
) -> None:
    """Do the work on threads, and tell `done` of each task in this one.

    After an error or Ctrl-C nothing new starts, and what is under way, and paid for, is finished.
    A second Ctrl-C leaves at once.
    """
    waiting: Iterator[_T] = iter(tasks)
    finished: SimpleQueue[tuple[_T, BaseException | None]] = SimpleQueue()
    stopping, taking = threading.Event(), threading.Lock()

    def take() -> list[_T]:
        with taking:
            return [] if stopping.is_set() else list(islice(waiting, 1))

    def serve() -> None:
        while taken := take():
            try:
                work(taken[0])
                finished.put((taken[0], None))
            except BaseException as error:
                stopping.set()
                finished.put((taken[0], error))

    workers = []
    try:
        for _ in range(min(threads, len(tasks))):
            worker = threading.Thread(target=serve, daemon=True)
            worker.start()
            workers.append(worker)
        for _ in tasks:
            task, error = finished.get()
            if error:
                raise error
            done(task)
    finally:
        stopping.set()
        for worker in workers:
            worker.join()
