import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu

from metaeval.cli.commands import commands
from metaeval.cli.main import main
from tests.studies import rated_outputs

METAEVAL = [sys.executable, "-m", "metaeval"]
QUICK = ["--draws", "50", "--no-diagnose"]


@pytest.fixture(autouse=True)
def rated_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = rated_outputs(["one", "two", "three"])
    frame["candidate"] = frame["candidate"].str.extract("=(.*)\r")
    frame.to_csv("rated.csv", index=False)
    return frame


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.slow
def test_the_demo_says_what_its_ratings_are_and_what_to_run_next(capsys):
    main(["demo"])
    printed = capsys.readouterr().out
    assert "model-labelled" in printed
    assert printed.rstrip().endswith("metaeval run flickr8k-expert")
    for name in ("report.html", "report.md"):
        assert "model-labelled" in Path("results/demo", name).read_text()


def test_flags_reach_the_study_and_the_ranking_is_printed(capsys):
    flags = "-m chrf --score judge --level within_item --coefficient kendall_c --pool median"
    main(
        ["run", "rated.csv", *flags.split(), "--exclude", "item=@0", "--exclude", "item=@1", *QUICK]
    )
    found = pd.read_csv("results/rated/correlations.csv")
    assert list(found["metric"]) == ["chrf", "length", "judge"]
    chosen = found[["level", "coefficient", "pool", "n"]].iloc[0]
    assert list(chosen) == ["within_item", "kendall_c", "median", 18]
    assert f"{found['estimate'][0]:.3f}" in capsys.readouterr().out


def test_score_prints_corpus_scores_and_writes_each_row(rated_file, capsys):
    main(["score", "rated.csv", "-m", "bleu", "--out", "scores.csv"])
    outputs = rated_file.drop_duplicates(["item", "system"])
    one = outputs[outputs["system"] == "one"]
    corpus = sacrebleu.corpus_bleu(list(one["candidate"]), [list(one["reference"])]).score / 100
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["one", "20", f"{corpus:.4f}"] in lines
    written = pd.read_csv("scores.csv")
    assert list(written.columns) == ["row", "item", "system", "bleu"]
    assert len(written) == len(outputs)


def test_score_can_be_piped(capsys):
    main(["score", "rated.csv", "-m", "chrf", "--out", "-"])
    lines = capsys.readouterr().out.splitlines()
    assert (lines[0], len(lines)) == ('"row","item","system","chrf"', 61)


def test_score_replaces_its_own_file_but_not_one_with_more_in_it():
    for metric in ("chrf", "rougeL"):
        main(["score", "rated.csv", "-m", metric, "--out", "scores.csv"])
    pd.read_csv("scores.csv").assign(my_rating=1).to_csv("scores.csv", index=False)
    before = snapshot(".")
    for out in ("scores.csv", "rated.csv"):
        with pytest.raises(SystemExit, match="2"):
            main(["score", "rated.csv", "-m", "chrf", "--out", out])
    assert snapshot(".") == before


def test_score_shows_the_confusion_matrix_of_labels(capsys):
    pairs = [("cat", "cat")] * 9 + [("cat", "dog"), ("dog", "cat")] + [("dog", "dog")] * 1
    frame = pd.DataFrame(pairs, columns=["reference", "candidate"])
    frame.to_csv("labels.csv", index_label="item")
    main(["score", "labels.csv", "-m", "accuracy", "-m", "fbeta"])
    printed = capsys.readouterr().out
    lines = [line.split() for line in printed.splitlines()]
    assert ["cat", "9", "1"] in lines
    assert ["dog", "0.5000", "0.5000", "0.5000", "2"] in lines
    assert "Macro F1 is 0.70 and weighted F1 0.83" in printed


def test_report_renders_again_without_the_input():
    main(["run", "rated.csv", "-m", "chrf", "--out", "found", *QUICK])
    before = snapshot("found")
    Path("rated.csv").unlink()
    Path("found/report.html").unlink()
    shutil.rmtree("found/figures")
    main(["report", "found"])
    assert snapshot("found") == before


def test_probe_labels_its_checks_as_synthetic(capsys):
    main(["probe", "rated.csv", "-m", "rougeL", "-m", "chrf"])
    assert "synthetic checks, not human judgment" in capsys.readouterr().out
    assert set(pd.read_csv("results/rated-probe/probes.csv")["metric"]) == {"rougeL", "chrf"}
    main(["report", "results/rated-probe"])
    assert "not human judgment" in Path("results/rated-probe/report.md").read_text()


def test_a_sampled_sheet_runs_once_it_is_filled_in():
    main(["sample", "rated.csv", "--size", "45", "--rate", "clarity", "--out", "sheet.csv"])
    sheet = pd.read_csv("sheet.csv")
    sheet.assign(clarity=sheet["candidate"].str.split().str.len()).to_csv("sheet.csv", index=False)
    main(["run", "sheet.csv", "-m", "length", "--level", "within_item", *QUICK])
    found = pd.read_csv("results/sheet/correlations.csv")
    assert set(found["dimension"]) == {"clarity"}
    assert list(found["estimate"]) == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("check rated.csv", "60 candidates, 20 items, 3 systems"),
        ("metrics", "rougeLsum"),
        ("metrics cider", "IDF"),
        ("datasets", "flickr8k-expert"),
        ("datasets thumb", "Kasai"),
    ],
)
def test_commands_that_only_describe(arguments, shown, capsys):
    main(arguments.split())
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("run absent.csv", "absent.csv"),
        ("run absent.toml", "absent.toml"),
        ("run rated.csv -m blue", "'bleu'"),
        ("run rated.csv --rating ratng", "'rating'"),
        ("run rated.csv --by domain", "domain"),
        ("run rated.csv --draws many", "draws"),
        ("run rated.csv --where system", "KEY=VALUE"),
        ("run rated.csv --drows 5", "--draws"),
        ("run rated.csv --out rated.csv", "Cannot write"),
        ("probe rated.csv --score judge", "which is for `metaeval run`, `metaeval fit`"),
        ("report .", "results.json"),
        ("run", "INPUT"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(arguments, named, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(arguments.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert stopped.value.code == 2
    assert named in line
    assert list(Path().iterdir()) == [Path("rated.csv")]


@pytest.mark.parametrize("name", commands.commands)
def test_help_lists_every_flag(name, capsys):
    main([name, "--help"])
    printed = capsys.readouterr().out
    shown = [each for each in commands.commands[name].params if not getattr(each, "hidden", False)]
    flags = [flag for each in shown for flag in each.opts]
    assert printed.startswith(f"Usage: metaeval {name}")
    assert [flag for flag in flags if flag.startswith("-") and flag not in printed] == []


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "metaeval", "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"pandas", "scipy", "numba", "matplotlib", "numpy"}


@pytest.mark.slow
def test_a_first_run_says_that_it_compiles_and_the_next_does_not(tmp_path):
    def said():
        done = subprocess.run(
            [*METAEVAL, "score", "rated.csv", "-m", "rouge1"],
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")},
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stderr.count("compiling")

    assert (said(), said()) == (1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_the_earlier_results_whole(sent):
    main(["run", "rated.csv", "-m", "chrf", "--out", "found", *QUICK])
    before = snapshot("found")
    # The plug-in arranges for the signal to arrive when half of the new files are written.
    Path("stop.py").write_text(
        "import os, metaeval.report.files as render\n"
        f"render.to_markdown = lambda document: os.kill(os.getpid(), {int(sent)})\n"
        "def size(candidate, references): return len(candidate)\n"
    )
    command = [*METAEVAL, "run", "rated.csv", "-m", "stop.py:size", "--out", "found", *QUICK]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == (-sent if sent == signal.SIGKILL else 1)
    assert "Traceback" not in done.stderr
    # Nothing can tidy up after a kill, so the next command does.
    assert before.items() <= snapshot("found").items()
    assert sent == signal.SIGKILL or snapshot("found") == before
    main(["report", "found"])
    assert snapshot("found") == before
    assert list(Path().glob("found*")) == [Path("found")]


@pytest.mark.slow
def test_a_disk_that_fills_up_leaves_the_earlier_results_whole(capsys):
    arguments = ["run", "rated.csv", "-m", "chrf", "--out", "found", *QUICK]
    main(arguments)
    before = snapshot("found")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))
    try:
        with pytest.raises(SystemExit) as stopped:
            main([*arguments, "--seed", "1"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert stopped.value.code == 1
    assert "Cannot write found" in capsys.readouterr().err
    assert snapshot("found") == before
    assert json.loads(Path("found/results.json").read_text())["options"]["seed"] == 0
