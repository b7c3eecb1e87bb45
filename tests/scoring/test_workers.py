import os
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from metaeval.scoring import workers
from metaeval.scoring.batches import to_batch
from metaeval.scoring.options import ScoringOptions
from metaeval.scoring.score import score_dataset
from tests.scoring_data import (
    ROOT,
    RecordedProgress,
    dataset_of,
    random_dataset,
    score_all,
    wait_until,
)

METRICS = ["bleu", "rougeL", "cider", "meteor", "chrf"]
# Two workers that leave their process ids in the working folder, and then never finish.
STUCK_RUN = """
import os, sys, time
from metaeval.scoring.workers import work_on_cores

def stuck(shard):
    open(str(os.getpid()), "w").close()
    time.sleep(600)

try:
    work_on_cores(2, stuck, range(9), print)
except (KeyboardInterrupt, ChildProcessError) as error:
    sys.exit(repr(error))
"""


def test_small_data_is_one_shard():
    assert len(workers.cut_into_shards(to_batch(random_dataset(items=2000)))) == 1


def test_shards_hold_every_row_once_and_items_whole(monkeypatch):
    monkeypatch.setattr(workers, "SHARD_SIZE", 1500)
    batch = to_batch(random_dataset())
    cut = workers.cut_into_shards(batch)
    assert len(cut) > 5
    assert sorted(np.concatenate(cut)) == list(range(len(batch)))
    assert sum(len(set(batch.items[shard])) for shard in cut) == 40


def test_an_item_too_large_for_a_shard_is_split(monkeypatch):
    monkeypatch.setattr(workers, "SHARD_SIZE", 1000)
    cut = workers.cut_into_shards(to_batch(dataset_of(["x" * 50] * 100, item=["one"] * 100)))
    assert [len(shard) for shard in cut] == [10] * 10


@pytest.mark.slow
def test_scores_do_not_depend_on_shards_or_workers(monkeypatch):
    data, progress = random_dataset(), RecordedProgress()
    whole = score_all(data, *METRICS)
    monkeypatch.setattr(workers, "SHARD_SIZE", 1500)
    alone = score_all(data, *METRICS, jobs=1)
    together = score_dataset(data, ScoringOptions(metrics=METRICS, jobs=2), progress)
    for one, other, unsharded in zip(alone, together, whole, strict=True):
        assert_array_equal(one.values, other.values)
        assert_array_equal(other.counts, unsharded.counts)
        assert_allclose(other.values, unsharded.values, rtol=1e-13)
        assert other.notes == unsharded.notes
    total, steps = progress.stages["Scoring"]
    assert len(steps) > 5
    assert sum(steps) == total


def is_running(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True).stdout
    return bool(state.strip()) and not state.strip().startswith(b"Z")


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("fault", ["Ctrl-C", "parent killed", "worker killed"])
@pytest.mark.slow
def test_no_worker_is_left_behind(tmp_path, fault):
    run = subprocess.Popen(
        [sys.executable, "-c", STUCK_RUN],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts its background jobs deaf to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
        processes = [int(path.name) for path in tmp_path.iterdir()]
        assert all(map(is_running, processes))
        if fault == "Ctrl-C":
            os.killpg(run.pid, signal.SIGINT)
        else:
            os.kill(run.pid if fault == "parent killed" else processes[0], signal.SIGKILL)
        errors = run.communicate(timeout=120)[1]
        wait_until(lambda: not any(map(is_running, processes)))
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    if fault == "Ctrl-C":
        assert errors == "KeyboardInterrupt()\n"
    if fault == "worker killed":
        assert "Try fewer with --jobs" in errors
