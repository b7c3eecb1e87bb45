"""Counts shards on an existing Dask cluster."""

import sys
import uuid
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from metaeval.errors import InputError
from metaeval.metrics.batch import Batch
from metaeval.metrics.extras import require_extra
from metaeval.metrics.plugin_loading import FILE_MODULE_PREFIX, describe_failure
from metaeval.scoring.workers import Finished, Fitted, ShardCounter, count_shard
from metaeval.version import __version__

CONNECT_SECONDS = 3
WORKER_SECONDS = 30
_SHARDS_A_THREAD = 2


@contextmanager
def connect(address: str) -> Iterator[ShardCounter]:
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
        yield partial(_count_on_cluster, client, address)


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


def _count_on_cluster(
    client: Any, address: str, fitted: Fitted, shards: Iterable[Batch]
) -> Finished:
    from distributed import KilledWorker, as_completed

    def submit(function: Any, *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(function, *arguments, key=f"metaeval-{uuid.uuid4().hex}")

    # The metrics travel as a task. Scattered data would be lost with the worker that held it.
    shared = submit(_unpack, _pack(fitted))
    unsent = (submit(count_shard, shared, number, shard) for number, shard in enumerate(shards))
    try:
        running = as_completed([], loop=client.loop)
        while True:
            # Sent a few at a time, so that the scheduler never holds all the texts.
            room = _SHARDS_A_THREAD * max(1, sum(client.nthreads().values())) - running.count()
            running.update(list(islice(unsent, max(0, room))))
            if running.is_empty():
                return
            yield next(running).result()
    except KilledWorker as error:
        raise ChildProcessError(
            "A shard killed every worker that tried it. Give the workers more memory."
        ) from error
    except (CancelledError, OSError) as error:
        raise ConnectionError(
            f"Scoring on {address} was cut short ({describe_failure(error)}). Run it again."
        ) from error


def _pack(fitted: Fitted) -> bytes:
    """The scheduler need not import a plug-in, and a class from a plug-in file travels whole."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(FILE_MODULE_PREFIX):
            cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(fitted))
    except Exception as error:  # Each object that cannot be pickled has its own way to say so.
        raise InputError(
            f"Cannot send {fitted[0][0].label} to the cluster ({describe_failure(error)}). "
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
