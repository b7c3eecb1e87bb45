import os
import signal
import subprocess
import sys
from dataclasses import dataclass, field

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import metaeval
from metaeval.metrics.base import About, Metric
from metaeval.metrics.plugins import metric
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


def cache_files(folder):
    return list((folder / "cache").rglob("*.sqlite*"))


def test_only_new_texts_are_scored_and_each_once(folder):
    assert run(folder, TEXTS[:30] * 2) == (EXPECTED[:30] * 2, TEXTS[:30])
    assert run(folder, TEXTS[::-1]) == (EXPECTED[::-1], TEXTS[:29:-1])
    assert run(folder) == (EXPECTED, [])


@pytest.mark.slow
@pytest.mark.parametrize("declared", ["cache=True", ""])
def test_a_killed_run_resumes_where_it_stopped(folder, start, declared):
    (folder / "judge.py").write_text(JUDGE.replace("cache=True", declared))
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


@pytest.mark.slow
def test_a_run_takes_nothing_from_one_that_is_still_alive(folder, start):
    (folder / "judge.py").write_text(JUDGE.replace("cache=True", ""))
    process = start()
    wait_until((folder / f"waiting-{process.pid}").exists)
    assert run(folder, TEXTS[:5]) == (EXPECTED[:5], TEXTS[:5])
    process.kill()
    process.wait()
    assert run(folder, TEXTS[:5]) == (EXPECTED[:5], [])


def test_a_damaged_cache_is_made_again(folder):
    run(folder)
    (file,) = cache_files(folder)
    file.write_bytes(b"junk" * 1000)
    assert run(folder) == (EXPECTED, TEXTS)
    assert run(folder) == (EXPECTED, [])


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_only_the_user_can_read_the_cache(folder):
    (folder / "cache" / "scores").mkdir(0o755, parents=True)
    run(folder)
    (file,) = cache_files(folder)
    assert [each.stat().st_mode & 0o777 for each in (file, file.parent)] == [0o600, 0o700]


def test_every_run_says_how_many_scores_it_reused(folder):
    for rows, reused in ((10, 0), (40, 10), (40, 40)):
        with pytest.warns(metaeval.MetaevalWarning, match=f"Reused {reused} of {rows} scores"):
            metaeval.score({"candidate": TEXTS[:rows]}, "judge.py:judge")


def test_an_edited_plug_in_is_scored_again(folder):
    run(folder)
    (folder / "judge.py").write_text(JUDGE.replace("/ 3", "* 1"))
    assert run(folder) == (list(range(40)), TEXTS)


def test_the_switch_neither_reads_the_cache_nor_adds_to_it(folder):
    run(folder, cache=False)
    assert not cache_files(folder)
    run(folder)
    assert run(folder, cache=False) == (EXPECTED, TEXTS)


def test_a_plug_in_that_does_not_ask_is_not_cached(folder):
    score_one(dataset_of(TEXTS), lambda candidate: 1)
    assert not cache_files(folder)


def test_a_cache_that_cannot_be_written_costs_only_a_note(folder):
    (folder / "cache").touch()
    scores = score_one(dataset_of(TEXTS), "judge.py:judge")
    assert scores.values.tolist() == EXPECTED
    assert scores.cache_note.code == "cache_unusable"
    assert str(folder) not in scores.cache_note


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


def test_a_changed_file_is_named_without_its_folder(folder):
    prompt = folder / "prompt.txt"
    judge = metric(cache=True)(lambda candidate: len(prompt.read_text()))
    for text in ("a", "ab"):
        prompt.write_text(text)
        scores = score_one(dataset_of(["a"]), judge)
    assert scores.cache_note.endswith("The file prompt.txt has changed.")
