"""Cuts a large batch into shards, and counts them in this process or on this machine's cores."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.metrics.base import Metric
from metaeval.metrics.batch import Batch

# Metrics, each with what its `fit` returned.
Fitted = Sequence[tuple[Metric, Any]]
# Each shard's number and its counts by metric, in the order in which they finish.
Finished = Generator[tuple[int, list[Floats]], None, None]
ShardCounter = Callable[[Fitted, Iterable[Batch]], Finished]

# Sizes are the characters of every row's candidate and references, which time and memory follow.
SHARD_SIZE = 3_000_000
_SHARDS_WORTH_WORKERS = 5  # Less work than this is done before workers would have started.
_ROW_SIZE = 50  # What a row costs beyond its characters.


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


def count_shard(fitted: Fitted, number: int, shard: Batch) -> tuple[int, list[Floats]]:
    """All the metrics read one batch, so that its texts are tokenized once."""
    return number, [metric.count(shard, state) for metric, state in fitted]


def count_here(fitted: Fitted, shards: Iterable[Batch]) -> Finished:
    for number, shard in enumerate(shards):
        yield count_shard(fitted, number, shard)


def count_on_cores(cores: int, fitted: Fitted, shards: Iterable[Batch]) -> Finished:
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
        initializer=_follow_parent,
        initargs=(os.getpid(),),
    )
    tasks = (delayed(count_shard)(fitted, number, shard) for number, shard in enumerate(shards))
    try:
        with warnings.catch_warnings():
            # joblib warns of the tasks that an error or Ctrl-C has left undone.
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
            with closing(parallel(tasks)) as finished:
                yield from finished
    except TerminatedWorkerError as error:
        raise ChildProcessError(
            "A worker died, most likely for lack of memory. Try fewer with --jobs."
        ) from error
    finally:
        # Idle workers would keep their memory through the statistics.
        get_reusable_executor(reuse=True).shutdown(wait=True, kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, which stops its workers, and do not outlive a killed one."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # Elsewhere an orphan keeps its parent's id.
        threading.Thread(target=watch, daemon=True).start()
