"""Paid calls are made once, as counted by the server."""

import errno
import runpy
from pathlib import Path

import pandas as pd
import pytest

import metaeval
from metaeval.cli.main import main
from metaeval.scoring.options import ScoringOptions
from metaeval.scoring.score import score_dataset
from tests.judge_server import running_server
from tests.scoring_data import dataset_of

ROWS = 40
GRADES = [n % 5 + 1 for n in range(ROWS)]
JUDGE = """
import metaeval
from tests.judge_server import ask

{before}

@metaeval.metric({declared})
def grade(candidate):
    return ask({port}, candidate){more}
"""
ODD_REPLY, PATTERN = "I would say ~{}~ of ~~9", r"say ~(\d)"
QUICK = {"draws": 0, "diagnose": False, "baseline": False}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"candidate": range(ROWS), "rating": GRADES}).to_csv("rated.csv", index=False)
    with running_server() as running:
        yield running


def write_judge(server, declared="", more="", before=""):
    source = JUDGE.format(declared=declared, port=server.server_port, more=more, before=before)
    Path("judge.py").write_text(source)


def run(*flags):
    """The grades that were saved."""
    quick = ["--draws", "0", "--no-diagnose", "--no-baseline"]
    main(["run", "rated.csv", "--judge", "j=judge.py:grade", "--out", "out", *quick, *flags])
    return metaeval.Results.open("out").scores["j"].tolist()


def run_with_a_full_disk(*flags):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metaeval.Results, "save", full)
        with pytest.raises(SystemExit):
            run(*flags)


def grades(data="rated.csv", **options):
    found = metaeval.evaluate(data, [], judges="j=judge.py:grade", **QUICK, **options)
    return found.scores["j"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cache", "flags"), [(True, []), (False, []), (True, ["--no-cache"])], ids=str
)
def test_a_new_pattern_a_new_concurrency_and_a_failed_save_cost_nothing(
    server, capsys, cache, flags
):
    server.reply = ODD_REPLY
    write_judge(server, f"cache={cache}")
    with pytest.raises(SystemExit):
        run(*flags)
    assert server.calls() == 12
    said = capsys.readouterr().err
    assert "--score-pattern" in said
    assert "Kept: 12 rows of j. Run it again" in said

    flags = [*flags, "--score-pattern", PATTERN]
    write_judge(server, f"cache={cache}, concurrency=4")
    run_with_a_full_disk(*flags)
    assert server.calls() == ROWS - 12
    assert f"Kept: {ROWS} rows of j." in capsys.readouterr().err

    write_judge(server, f"cache={cache}, concurrency=THREADS", before="THREADS = 8")
    assert (run(*flags), server.calls()) == (GRADES, 0)
    assert f"Note: j: Reused {ROWS} of {ROWS} scores" in capsys.readouterr().err

    is_cached = cache and "--no-cache" not in flags
    assert len(list(Path("cache/scores").iterdir())) == is_cached
    assert (run(*flags), server.calls()) == (GRADES, 0 if is_cached else ROWS)


def test_a_pattern_reads_the_stored_replies_anew(server):
    write_judge(server, "cache=True")
    assert grades() == GRADES
    assert grades(score_pattern=r"(\d) faults") == [2] * ROWS
    assert server.calls() == ROWS


def test_the_script_that_holds_the_judge_may_change_what_it_asks_of_metaeval(server):
    def script(pattern, last_line):
        more = f"""
PATTERN = {pattern!r}
found = metaeval.evaluate("rated.csv", [], judges=grade, score_pattern=PATTERN, **{QUICK})
{last_line}"""
        write_judge(server, "cache=True", more)
        return runpy.run_path("judge.py")["found"].scores["grade"].tolist()

    assert script(r"Score: (\d)", "") == GRADES
    assert script(r"(\d) faults", "print(found.scores)") == [2] * ROWS
    assert server.calls() == ROWS


def test_unreadable_first_rows_do_not_stop_a_judge_that_can_mostly_be_read(server):
    write_judge(server, more=" if int(candidate) >= 15 else 'I cannot say.'")
    assert grades()[15:] == GRADES[15:]


def test_replies_reach_the_scores_also_from_the_cache(server):
    write_judge(server, "cache=True")
    for _ in range(2):
        options = ScoringOptions(metrics=(), judges="judge.py:grade")
        (scores,) = score_dataset(dataset_of(["1", "2", "1"]), options)
        assert scores.reply_texts == [server.reply.format(grade) for grade in (2, 3, 2)]
    assert server.calls() == 2


def fail_after_the_judge(server, **options):
    judges = {"j": "judge.py:grade", "broken": lambda candidate: 1 / 0}
    with pytest.raises(metaeval.InputError, match=f"Kept: {ROWS} rows of j"):
        metaeval.evaluate("rated.csv", [], judges=judges, **QUICK, **options)
    assert server.calls() == ROWS


@pytest.mark.slow
def test_what_a_failure_left_is_not_used_for_other_code_or_with_the_cache_off(server):
    write_judge(server)
    fail_after_the_judge(server)
    assert (grades(cache=False), server.calls()) == (GRADES, ROWS)
    write_judge(server, more=" and 3")
    assert (grades(), server.calls()) == ([3] * ROWS, ROWS)
    write_judge(server)
    assert (grades(), server.calls()) == (GRADES, 0)


def test_a_small_trial_takes_only_its_own_rows_from_what_a_failure_left(server):
    write_judge(server)
    fail_after_the_judge(server)
    other = pd.DataFrame({"candidate": ["1", "2", "103"], "rating": [2, 3, 4]})
    assert (grades(other), server.asked) == ([2, 3, 4], ["103"])
    assert (grades(), server.calls()) == (GRADES, 1 + 2)


def test_asking_for_the_cache_after_a_failure_keeps_what_was_paid_for(server):
    write_judge(server)
    fail_after_the_judge(server)
    write_judge(server, "cache=True")
    assert (grades(), grades(), server.calls()) == (GRADES, GRADES, 0)
    assert len(list(Path("cache/scores").iterdir())) == 1


@pytest.mark.slow
def test_a_suite_that_leaves_a_judge_out_keeps_what_it_paid_for_there(server, caplog):
    write_judge(server)
    data = pd.read_csv("rated.csv", dtype={"candidate": str}).assign(part=["a"] * 20 + ["b"] * 20)
    options = QUICK | {"judges": "j=judge.py:grade", "split": "part"}
    server.broken = {"21"}
    assert len(metaeval.evaluate(data, "length", **options).gaps_in_suite) == 1
    kept = server.calls() - 20 - 1
    assert caplog.messages[-1].startswith(f"Kept: {kept} rows of j.")
    server.broken = set()
    suite = metaeval.evaluate(data, "length", **options)
    assert server.calls() == ROWS - kept
    assert f"j in b: Reused {kept} of 20 scores from an unfinished run." in suite.notes


def test_a_failure_says_when_nothing_could_be_kept(server):
    Path("cache").touch()
    write_judge(server, more="[-1] * 1.0 if candidate == '3' else 1")
    with pytest.raises(metaeval.InputError, match=r"could not be kept.*METAEVAL_CACHE"):
        metaeval.score("rated.csv", "judge.py:grade")


def test_a_judge_on_another_scale_stops_early_and_each_remedy_works(server):
    server.reply = "Score: {}0"
    write_judge(server)
    with pytest.raises(metaeval.InputError, match=r"--rating-range.*return a number.* -m"):
        grades()
    assert server.calls() == 12
    assert grades(rating_range=(1, 50)) == [10 * grade for grade in GRADES]
    assert server.calls() == ROWS - 12
    write_judge(server, more=".count('0')")
    assert metaeval.score("rated.csv", "j=judge.py:grade")["j"].tolist() == [1] * ROWS


@pytest.mark.parametrize("ending", ["", "\nOverall: 3"])
def test_a_plug_ins_reply_is_read_for_each_dimension_as_a_columns_is(server, ending):
    def judge(candidate):
        grade = GRADES[int(candidate)]
        coherence = "unsure" if int(candidate) == 7 else 6 - grade
        return f"Fluency: {grade}\nCoherence: {coherence}{ending}"

    data = pd.DataFrame({"candidate": map(str, range(ROWS)), "fluency": GRADES})
    data = data.assign(coherence=6 - data["fluency"], column=data["candidate"].map(judge))
    found = metaeval.evaluate(
        data, [], rating=["fluency", "coherence"], judges=[judge, "column"], **QUICK
    )
    read = found.replies.pivot(index="row", columns=["metric", "dimension"], values="grade")
    pd.testing.assert_frame_equal(read["judge"], read["column"])
    assert read["judge", "fluency"].tolist() == GRADES
    assert (read["judge", "coherence"] == data["coherence"]).sum() == ROWS - 1


@pytest.mark.slow
@pytest.mark.parametrize("judge", ["j=judge.py:grade", "judge.py:grade"])
def test_saved_grades_for_several_dimensions_are_not_asked_for_again(server, judge):
    server.reply = "Fluency: {}\nCoherence: 3"
    write_judge(server)
    data = pd.DataFrame({"candidate": range(ROWS), "fluency": GRADES, "coherence": GRADES[::-1]})
    data.to_csv("two.csv", index=False)
    first = metaeval.run(
        "two.csv", metrics=[], rating=["fluency", "coherence"], judges=judge, out="out", **QUICK
    )
    assert server.calls() == ROWS
    again = metaeval.evaluate(["two.csv", "out"])
    assert server.calls() == 0
    pd.testing.assert_frame_equal(again.judges, first.judges)
