"""A judge behind a server of our own on loopback."""

import _thread
import asyncio
import threading
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest

import metaeval
from tests.judge_server import ask, running_server
from tests.scoring_data import wait_until

ROWS = pd.DataFrame({"candidate": [str(n) for n in range(24)], "rating": np.arange(24) % 5 + 1})


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path))
    with running_server() as running:
        yield running


def grader(server, is_async=False, **declared):
    client = partial(ask, server.server_port)

    def plain(candidate):
        return float(client(candidate)[-1])

    async def waiting(candidate):
        return await asyncio.get_running_loop().run_in_executor(None, plain, candidate)

    return metaeval.metric(**declared)(waiting if is_async else plain)


@pytest.mark.parametrize("is_async", [False, True])
def test_calls_overlap_and_keep_their_rows(server, is_async):
    server.barrier = threading.Barrier(4)
    scores = metaeval.score(ROWS, grader(server, is_async, concurrency=4))
    assert scores.iloc[:, 0].tolist() == ROWS["rating"].tolist()


def test_an_async_function_runs_inside_a_running_loop(server):
    async def notebook():
        return metaeval.score(ROWS[:3], grader(server, is_async=True))

    assert asyncio.run(notebook()).iloc[:, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize("stop", [metaeval.InputError, KeyboardInterrupt])
@pytest.mark.parametrize("cache", [True, False])
def test_a_stopped_run_pays_for_no_row_twice(server, stop, cache):
    judge = grader(server, concurrency=4, cache=cache)
    if stop is KeyboardInterrupt:
        server.on_request = lambda text: text == "5" and _thread.interrupt_main()
    else:
        server.broken = {"5"}
    with pytest.raises(stop, match=r"Kept: .* Run it again"):
        metaeval.score(ROWS, judge)
    again, server.broken, server.on_request = server.broken, set(), lambda text: None
    with pytest.warns(metaeval.MetaevalWarning, match="Reused"):
        assert metaeval.score(ROWS, judge).iloc[:, 0].tolist() == ROWS["rating"].tolist()
    assert Counter(server.asked) == Counter([*ROWS["candidate"], *again])


def test_ctrl_c_says_what_it_waits_for_and_keeps_it(server, caplog):
    def interrupt_and_outlast():
        _thread.interrupt_main()
        wait_until(lambda: caplog.messages, seconds=10)

    server.barrier = threading.Barrier(4, interrupt_and_outlast)
    with pytest.raises(KeyboardInterrupt, match="Kept: 4 rows of plain"):
        metaeval.score(ROWS, grader(server, concurrency=4))
    assert caplog.messages[0].startswith("Waiting for 4 calls")


def test_a_call_that_raises_can_count_as_a_failure(server):
    server.broken = {"3", "4"}
    judge = metaeval.metric(concurrency=3)(partial(ask, server.server_port))
    results = metaeval.evaluate(ROWS, [], judges=judge, on_error="count", draws=0, diagnose=False)
    found = results.judges.query("role == 'judge'").set_index("statistic")["estimate"]
    assert (found["accuracy"], found["valid_share"]) == pytest.approx((1, 22 / 24))
    server.broken = set(ROWS["candidate"])
    with pytest.raises(metaeval.InputError, match="Every call"):
        metaeval.score(ROWS, grader(server), on_error="count")


def test_a_reply_on_two_dimensions_gives_each_its_own_grade(tmp_path, monkeypatch):
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path))
    source = "@metaeval.metric(cache=True)\ndef f(candidate):\n    return 'Fluency: 4. Style: 2'"
    (tmp_path / "both.py").write_text(f"import metaeval\n{source}\n")
    rows, judge = ROWS.assign(fluency=4, style=2), f"{tmp_path / 'both.py'}:f"
    options = {"rating": ["fluency", "style"], "draws": 0, "diagnose": False}
    judges = [f"gpt_fluency={judge}", f"gpt_style={judge}"]
    scores = metaeval.evaluate(rows, [], judges=judges, **options).scores
    assert scores[["gpt_fluency", "gpt_style"]].mean().tolist() == [4, 2]
    grades = metaeval.evaluate(rows, [], judges=judge, **options).replies
    assert grades.groupby("dimension")["grade"].mean().to_dict() == {"fluency": 4, "style": 2}
