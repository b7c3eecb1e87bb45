import json
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from metaeval.errors import InputError
from metaeval.metrics.specs.parsing import anchor_spec
from metaeval.scoring import workers
from tests.scoring_data import random_dataset, score_all, score_one, wait_until

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow

DATA = random_dataset()
METRICS = ["bleu", "rougeL", "cider", "meteor", "chrf", "weighted(metrics=[cider,bleu])"]
PLUG_INS = """
import os, threading, time
import numpy as np
from metaeval.metrics.base import About, Metric
from metaeval.metrics.plugins import metric

CLIENT = threading.Lock()  # Like an API client, it cannot be pickled.

@metric(batch_size=10)
def held(candidates, folder):
    with CLIENT:
        open(f"{folder}/{os.getpid()}.busy", "w").close()
    while os.path.exists(f"{folder}/hold"):
        time.sleep(0.02)
    return [len(text) for text in candidates]

def failing(candidate):
    raise OSError("no answer")

class Process(Metric):
    name = "process"
    about = About("", "", "", "", "", "", needs=())

    def count(self, batch, fitted):
        return np.full((len(batch), 1), os.getpid())
"""


class Cluster:
    """A scheduler and its workers, each a process of its own that listens on loopback only."""

    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], {}
        card = folder / "scheduler.json"
        self.scheduler = self.start(
            "scheduler", "--port=0", "--dashboard-address=127.0.0.1:0", f"--scheduler-file={card}"
        )
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]

    def start(self, role, *flags):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *flags]
        process = subprocess.Popen(
            [*command, "--host=127.0.0.1", "--no-dashboard"],
            cwd=self.folder,
            env={**os.environ, "OMP_NUM_THREADS": "1"},
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def add_workers(self, number):
        for _ in range(number):
            flags = ["--no-nanny", "--nthreads=1", "--dashboard-address=127.0.0.1:0"]
            worker = self.start("worker", self.address, *flags, f"--local-directory={self.folder}")
            self.workers[worker.pid] = worker
        with distributed.Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == len(self.workers))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        running.add_workers(2)
        yield running


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(PLUG_INS)
    yield lambda name: anchor_spec(f"mine.py:{name}", tmp_path)
    (tmp_path / "hold").unlink(missing_ok=True)


def test_scores_equal_those_of_a_local_run(cluster, monkeypatch):
    monkeypatch.setattr(workers, "SHARD_SIZE", 1500)
    here = score_all(DATA, *METRICS, jobs=1)
    for local, remote in zip(
        here, score_all(DATA, *METRICS, scheduler=cluster.address), strict=True
    ):
        assert_array_equal(remote.values, local.values)
        assert_array_equal(remote.counts, local.counts)
        assert remote.notes == local.notes


def test_plug_ins_run_on_the_workers(cluster, plug_in):
    metrics = [plug_in("Process"), lambda candidate: os.getpid()]
    for scores in score_all(DATA, *metrics, scheduler=cluster.address):
        assert set(scores.values) <= set(cluster.workers)


def test_a_failing_plug_in_is_reported_with_its_row(cluster, plug_in):
    with pytest.raises(InputError, match=r"failed on row 0 \(OSError: no answer"):
        score_one(DATA, plug_in("failing"), scheduler=cluster.address)


def test_a_function_that_cannot_travel_is_explained(cluster):
    lock = threading.Lock()
    with pytest.raises(InputError, match="Put it in a file"):
        score_one(DATA, lambda candidate: lock.locked(), scheduler=cluster.address)


def test_a_model_metric_equals_a_local_run(cluster):
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    spec = "bertscore(model=sentence-transformers/all-MiniLM-L6-v2,layer=2,idf=true)"
    remote = score_one(DATA, spec, scheduler=cluster.address, cache=False)
    assert_allclose(remote.values, score_one(DATA, spec, cache=False).values, atol=1e-6)


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(workers, "__version__", "0.0.0")
    with pytest.raises(InputError, match=r"Install 0\.0\.0 there"):
        score_one(DATA, "length", scheduler=cluster.address)


def start_held_run(pool, cluster, plug_in, folder):
    """Return a run in which every worker is in the middle of a task."""
    (folder / "hold").touch()
    run = pool.submit(
        score_one, DATA, plug_in(f"held(folder='{folder}')"), scheduler=cluster.address
    )
    wait_until(lambda: run.done() or len(list(folder.glob("*.busy"))) == len(cluster.workers))
    return run


def test_a_worker_killed_midway_changes_nothing(cluster, plug_in, tmp_path):
    with ThreadPoolExecutor() as pool:
        try:
            run = start_held_run(pool, cluster, plug_in, tmp_path)
            assert not run.done()
            worker = cluster.workers.popitem()[1]
            worker.kill()
            worker.wait()
        finally:
            (tmp_path / "hold").unlink()
        assert run.result(120).values.tolist() == [len(t) for t in DATA.candidates["candidate"]]


def test_a_cluster_without_workers_or_one_that_goes_away_is_reported(
    tmp_path, plug_in, monkeypatch
):
    with ThreadPoolExecutor() as pool, Cluster(tmp_path) as own:
        monkeypatch.setattr(workers, "WORKER_SECONDS", 0.2)
        with pytest.raises(InputError, match="has had no worker"):
            score_one(DATA, "length", scheduler=own.address)
        own.add_workers(1)
        monkeypatch.setattr(workers, "WORKER_SECONDS", 30)
        run = start_held_run(pool, own, plug_in, tmp_path)
        own.scheduler.kill()
        with pytest.raises(ConnectionError, match="cut short"):
            run.result(120)


def test_an_unreachable_scheduler_is_an_input_error(monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            score_one(DATA, "length", scheduler=address)
