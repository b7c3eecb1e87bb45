"""Cuts a batch into shards, and works on them: here, on threads, on cores or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from metaeval.arrays import Ints
from metaeval.errors import InputError, describe_failure
from metaeval.metrics.base import require_extra
from metaeval.metrics.batch import Batch
from metaeval.metrics.plugins.loading import FILE_MODULE_PREFIX
from metaeval.progress import LOG
from metaeval.prose import counted
from metaeval.version import __version__

Work = Callable[[Any], Any]
# Takes each shard's number and what the work gave for it: one shard at a time, as they finish.
Store = Callable[[int, Any], None]
Workers = Callable[[Work, Iterable[Any], Store], None]

# Sizes are the characters of every row's candidate and references, which time and memory follow.
SHARD_SIZE = 3_000_000
_SHARDS_WORTH_WORKERS = 5  # Less work than this is done before workers would have started.
_ROW_SIZE = 50  # What a row costs beyond its characters.
CONNECT_SECONDS = 3
WORKER_SECONDS = 30
_SHARDS_A_THREAD = 2
FEWEST_ROWS_A_TASK = 8


def cut_into_shards(batch: Batch) -> list[Ints]:
    """Positions by shard, with an item's rows together where they fit in one.

    The cut depends on the data alone, so the number of workers cannot change a result.
    """
    characters = (
        len(candidate) + sum(map(len, references))
        for candidate, references in zip(batch.candidates, batch.references, strict=True)
    )
    sizes = np.fromiter(characters, np.int64, len(batch)) + _ROW_SIZE
    if sizes.sum() <= _SHARDS_WORTH_WORKERS * SHARD_SIZE:
        return [np.arange(len(batch))]
    order = np.argsort(batch.items, kind="stable")
    items, sizes = batch.items[order], sizes[order]
    offsets = np.cumsum(sizes) - sizes
    fits = np.bincount(items, sizes)[items] <= SHARD_SIZE
    shard_of = np.where(fits, offsets[np.searchsorted(items, items)], offsets) // SHARD_SIZE
    return np.split(order, np.flatnonzero(np.diff(shard_of)) + 1)


def _numbered(work: Work, number: int, shard: Any) -> tuple[int, Any]:
    return number, work(shard)


def work_here(work: Work, shards: Iterable[Any], store: Store) -> None:
    for number, shard in enumerate(shards):
        store(number, work(shard))


def work_on_threads(threads: int, work: Work, shards: Iterable[Any], store: Store) -> None:
    """For calls that wait on a server.

    After an error or Ctrl-C nothing new starts, and what is under way, and paid for, is finished
    and stored. A second Ctrl-C leaves at once.
    """
    from joblib import Parallel, delayed

    changed, stopped, under_way = threading.Condition(), threading.Event(), set[int]()

    def work_and_store(number: int, shard: Any) -> None:
        with changed:
            if stopped.is_set():
                return
            under_way.add(number)
        try:
            found = work(shard)
            with changed:
                store(number, found)
        except BaseException:
            stopped.set()
            raise
        finally:
            with changed:
                under_way.remove(number)
                changed.notify()

    parallel = Parallel(threads, backend="threading", batch_size=1, pre_dispatch="n_jobs")
    try:
        parallel(delayed(work_and_store)(*numbered) for numbered in enumerate(shards))
    finally:
        stopped.set()
        with changed:  # joblib does not wait for the threads that it abandons.
            if under_way:
                LOG.warning(
                    "Waiting for %s under way, to keep the replies. Ctrl-C now leaves at once.",
                    counted(len(under_way), "call"),
                )
            changed.wait_for(lambda: not under_way)


def work_on_cores(cores: int, work: Work, shards: Iterable[Any], store: Store) -> None:
    from joblib import Parallel, delayed
    from joblib.externals.loky import get_reusable_executor
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    # Large arrays, such as IDF, are mapped into every worker from one copy. They are mapped as
    # writable because a kernel would be compiled anew for a read-only array.
    parallel = Parallel(
        cores,
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,
        mmap_mode="c",
        initializer=follow_parent,
        initargs=(os.getpid(),),
    )
    tasks = (delayed(_numbered)(work, *numbered) for numbered in enumerate(shards))
    try:
        with warnings.catch_warnings():
            # joblib warns of the tasks that an error or Ctrl-C has left undone.
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
            with closing(parallel(tasks)) as finished:
                for found in finished:
                    store(*found)
    except TerminatedWorkerError as error:
        raise ChildProcessError(
            "A worker died, most likely for lack of memory. Try fewer with --jobs."
        ) from error
    finally:
        # Idle workers would keep their memory through the statistics.
        get_reusable_executor(reuse=True).shutdown(wait=True, kill_workers=True)


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, which stops its workers, and do not outlive a killed one."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere an orphan keeps its parent's id.
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def connect(address: str) -> Iterator[Workers]:
    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({describe_failure(error)}). "
            "Start one with `dask scheduler`, or drop --scheduler to score on this machine."
        ) from None
    with client:
        _check_workers(client, address)
        yield partial(_work_on_cluster, client, address)


def _check_workers(client: Any, address: str) -> None:
    def installed_version() -> str | None:  # Nested, so that it travels whole and not by name.
        import importlib

        try:
            return str(importlib.import_module("metaeval.version").__version__)
        except ImportError:
            return None

    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The scheduler at {address} has had no worker for {WORKER_SECONDS} s. "
            f"Start some with `dask worker {address}`."
        ) from None
    # A worker that has just died is left out: the scheduler will give it nothing.
    for worker, version in client.run(installed_version, on_error="ignore").items():
        if version != __version__:
            found = f"metaeval {version}" if version else "no metaeval"
            raise InputError(f"The worker {worker} has {found}. Install {__version__} there.")


def _work_on_cluster(
    client: Any, address: str, work: Work, shards: Iterable[Any], store: Store
) -> None:
    """Dask's own client does this, and not joblib's backend for it.

    That backend runs the work on this machine if the cluster has one thread, and waits for ever
    on a shard that killed its workers.
    """
    from distributed import KilledWorker, as_completed

    def submit(function: Any, *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(function, *arguments, key=f"metaeval-{uuid.uuid4().hex}")

    # The metrics travel as a task. Scattered data would be lost with the worker that held it.
    shared = submit(_unpack, _pack(work))
    unsent = (submit(_numbered, shared, *numbered) for numbered in enumerate(shards))
    try:
        running = as_completed([], loop=client.loop)
        while True:
            # Sent a few at a time, so that the scheduler never holds all the texts.
            room = _SHARDS_A_THREAD * max(1, sum(client.nthreads().values())) - running.count()
            running.update(list(islice(unsent, max(0, room))))
            if running.is_empty():
                return
            store(*next(running).result())
    except KilledWorker as error:
        raise ChildProcessError(
            "A shard killed every worker that tried it. Give the workers more memory."
        ) from error
    except (CancelledError, OSError) as error:
        raise ConnectionError(
            f"Scoring on {address} was cut short ({describe_failure(error)}). Run it again."
        ) from error


def _pack(work: Work) -> bytes:
    """The scheduler need not import a plug-in, and a class from a plug-in file travels whole."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(FILE_MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(work))
    except Exception as error:  # Each object that cannot be pickled has its own way to say so.
        raise InputError(
            f"Cannot send a plug-in to the cluster ({describe_failure(error)}). "
            "Put it in a file, and name it as file.py:function."
        ) from error


def _unpack(packed: bytes) -> Any:
    import cloudpickle

    try:
        return cloudpickle.loads(packed)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"A worker cannot load a plug-in ({describe_failure(error)}). Install it there."
        ) from error
