import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import metaeval
from metaeval.metrics.base import About, Metric
from metaeval.metrics.plugins import metric
from metaeval.metrics.specs.parsing import as_metric
from tests.scoring_data import ROOT, dataset_of, score_one, wait_until
from tests.studies import rated_outputs

TEXTS = [f"text {number}" for number in range(40)]
EXPECTED = [number / 3 for number in range(40)]
# It logs each call, and waits at row 25 for as long as there is a file named hold.
JUDGE = """
import os, time
from metaeval.metrics.plugins import metric

@metric(cache=True)
def judge(candidate):
    while candidate == "text 25" and os.path.exists("hold"):
        open(f"waiting-{os.getpid()}", "w").close()
        time.sleep(0.02)
    with open("calls", "a") as calls:
        print(candidate, file=calls)
    return int(candidate.split()[1]) / 3
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "judge.py").write_text(JUDGE)
    return tmp_path


def run(folder, texts=TEXTS, **options):
    """The scores, and the texts for which the judge was called."""
    (folder / "calls").write_text("")
    scores = score_one(dataset_of(texts), "judge.py:judge", **options)
    return scores.values.tolist(), (folder / "calls").read_text().splitlines()


@pytest.fixture
def start(folder):
    started = []

    def start():
        script = (
            f"from tests.scoring_data import *; score_one(dataset_of({TEXTS}), 'judge.py:judge')"
        )
        environment = {**os.environ, "PYTHONPATH": str(ROOT)}
        started.append(subprocess.Popen([sys.executable, "-c", script], env=environment))
        return started[-1]

    (folder / "hold").touch()
    yield start
    for process in started:
        process.kill()
        process.wait()


def cache_file(folder):
    (path,) = (folder / "cache" / "scores").iterdir()
    return path


def test_only_new_texts_are_scored_and_each_once(folder):
    assert run(folder, TEXTS[:30] * 2) == (EXPECTED[:30] * 2, TEXTS[:30])
    assert run(folder, TEXTS[::-1]) == (EXPECTED[::-1], TEXTS[:29:-1])
    assert run(folder) == (EXPECTED, [])


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the key holds Python 3.11's bytecode")
def test_scores_that_the_first_release_stored_are_reused(folder):
    shutil.copytree(Path(__file__).parent / "saved", folder / "cache")
    assert run(folder, TEXTS[:6]) == (EXPECTED[:6], TEXTS[5:6])


@pytest.mark.slow
def test_a_killed_run_resumes_where_it_stopped(folder, start):
    process = start()
    wait_until((folder / f"waiting-{process.pid}").exists)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    (folder / "hold").unlink()
    assert run(folder) == (EXPECTED, TEXTS[25:])


@pytest.mark.slow
def test_two_runs_share_the_cache_at_once(folder, start):
    processes = [start(), start()]
    wait_until(lambda: len(list(folder.glob("waiting-*"))) == 2)
    (folder / "hold").unlink()
    assert [process.wait() for process in processes] == [0, 0]
    assert run(folder) == (EXPECTED, [])


def test_a_damaged_entry_is_computed_again(folder):
    run(folder)
    content = cache_file(folder).read_bytes()
    assert content.count(b" 2.0,") == 1
    cache_file(folder).write_bytes(b"\xff\0 junk" + content.replace(b" 2.0,", b" 7.0,")[:-5])
    assert run(folder) == (EXPECTED, [TEXTS[6], TEXTS[-1]])
    assert run(folder) == (EXPECTED, [])


def test_an_edited_plug_in_is_scored_again(folder):
    run(folder)
    (folder / "judge.py").write_text(JUDGE.replace("/ 3", "* 1"))
    assert run(folder) == (list(range(40)), TEXTS)


def test_the_switch_neither_reads_nor_writes(folder):
    run(folder, cache=False)
    assert not (folder / "cache").exists()
    run(folder)
    assert run(folder, cache=False) == (EXPECTED, TEXTS)


def test_a_plug_in_that_does_not_ask_is_not_cached(folder):
    score_one(dataset_of(TEXTS), lambda candidate: 1)
    assert not (folder / "cache").exists()


def test_a_cache_that_cannot_be_written_costs_only_a_note(folder):
    (folder / "cache").touch()
    scores = score_one(dataset_of(TEXTS), "judge.py:judge")
    assert scores.values.tolist() == EXPECTED
    assert scores.cache_failure.code == "cache_unusable"


def test_nan_is_asked_for_again(folder):
    judge = metric(cache=True)(lambda candidate: 1 if os.path.lexists("up") else np.nan)
    assert np.isnan(score_one(dataset_of(["a"]), judge).values[0])
    (folder / "up").touch()
    assert score_one(dataset_of(["a"]), judge).values[0] == 1


def test_the_key_holds_every_input_that_the_function_reads(folder):
    @metric(cache=True)
    def sizes(candidate, references, image, source=""):
        return len(candidate + "".join(references) + source) + (folder / image).stat().st_size

    def score(references, **roles):
        return score_one(dataset_of(["a"], [references], image=["image"], **roles), sizes).values[0]

    (folder / "image").write_text("")
    assert [score(["b"]), score(["bb"]), score(["bb"], source=["s"])] == [2, 3, 4]
    (folder / "image").write_text("x")
    assert score(["b"]) == 3


def test_functions_without_a_file_differ_by_code_helpers_and_held_values():
    def key(prompt="'a'", helper="1", body="helper()", held="1"):
        cell = {"__name__": "notebook", "np": np}
        exec(
            f"PROMPT = {{'text': {prompt}}}\nhelper = lambda: {helper}\n"
            f"f = (lambda held: lambda candidate: (PROMPT, held, {body}))({held})",
            cell,
        )
        return as_metric(metric(cache=True)(cell["f"])).cache_key

    keys = [key(), key(prompt="'b'"), key(helper="2"), key(body="-helper()"), key(held="2")]
    keys += [key(held="np.zeros(2)"), key(held="np.ones(2)")]
    assert len(set(keys)) == 7
    assert key() == keys[0]


def test_what_was_fitted_is_part_of_the_key():
    @dataclass(frozen=True)
    class Share(Metric):
        name = cache_key = "share"
        about = About("", "", "", "", "", "", needs=())
        counted: list = field(default_factory=list, repr=False)

        def fit(self, batch):
            return sum(map(len, batch.candidates))

        def count(self, batch, fitted):
            self.counted.extend(batch.candidates)
            return np.array([[len(text) / fitted] for text in batch.candidates])

    share = Share()
    assert_array_equal(score_one(dataset_of(["a", "b"]), share).values, [0.5, 0.5])
    assert_array_equal(score_one(dataset_of(["a", "bbb"]), share).values, [0.25, 0.75])
    assert_array_equal(score_one(dataset_of(["a", "c"]), share).values, [0.5, 0.5])
    assert share.counted == ["a", "b", "a", "bbb", "c"]


@pytest.mark.slow
def test_probes_say_that_the_cache_cannot_be_written(folder):
    (folder / "cache").touch()
    size = metric(cache=True)(lambda candidate: len(candidate))
    notes = metaeval.probe(rated_outputs(), size, probe_items=4).notes
    assert "cache_unusable" in [note.code for note in notes]
