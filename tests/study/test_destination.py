"""Without --out, no input's results give way to another's. No destination fails after the work."""

import errno
import io
import shutil
from pathlib import Path

import pytest

import metaeval
from metaeval import MetaevalWarning, Results
from metaeval.cli.main import main
from tests.studies import rated_outputs

QUICK = {"metrics": "wer", "draws": 0, "diagnose": False, "levels": "pooled"}
RUN = "run -m wer --draws 0 --no-diagnose --level pooled"
COMMANDS = {
    RUN: "results/ratings{}",
    f"{RUN} --split rater": "results/ratings{}",
    "estimate -m wer": "results/ratings{}-estimate",
    "probe -m wer --probe-items 2": "results/ratings{}-probe",
    "score -m wer": "results/ratings{}-scores.csv",
    "export": "ratings{}-rows.jsonl",
}


def data(seed):
    return rated_outputs(["one", "two"], items=6, seed=seed)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for seed, month in enumerate(["jan", "feb"]):
        (tmp_path / "project" / month).mkdir(parents=True)
        data(seed).to_csv(tmp_path / "project" / month / "ratings.csv", index=False)
    monkeypatch.chdir(tmp_path / "project")


def content(path):
    files = [Path(path), *sorted(Path(path).rglob("*"))]
    return b"".join(each.read_bytes() for each in files if each.is_file())


def folders():
    return sorted(path.name for path in Path("results").iterdir() if path.is_dir())


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_each_input_keeps_its_place_through_corrections(command, capsys):
    first, second, third = (COMMANDS[command].format(n) for n in ("", "-2", "-3"))
    main([*command.split(), "jan/ratings.csv"])
    january = content(first)
    main([*command.split(), "feb/ratings.csv"])
    february = content(second)
    assert f"This is saved as {second}" in capsys.readouterr().err
    assert content(first) == january != february
    data(2).to_csv("feb/ratings.csv", index=False)
    main([*command.split(), str(Path("feb/ratings.csv").absolute())])
    assert content(first) == january
    assert content(second) != february
    assert not Path(third).exists()
    assert str(Path.cwd()).encode() not in content(".")


@pytest.mark.slow
def test_a_project_may_move_and_a_loaded_file_is_that_file(tmp_path, monkeypatch):
    metaeval.run("jan/ratings.csv", **QUICK)
    monkeypatch.chdir(shutil.copytree(tmp_path / "project", tmp_path / "moved"))
    data(2).to_csv("jan/ratings.csv", index=False)
    metaeval.run(metaeval.load("jan/ratings.csv"), **QUICK)
    main(["run", "jan/ratings.csv", "results/ratings", "--add-metric", "cer"])
    assert folders() == ["ratings"]
    assert "cer" in Results.open("results/ratings").scores


@pytest.mark.slow
def test_frames_and_standard_input_are_told_apart_by_their_content(monkeypatch):
    for seed in (0, 0, 1, 0, 1):
        stream = io.TextIOWrapper(io.BytesIO(data(seed).to_csv(index=False).encode()))
        monkeypatch.setattr("sys.stdin", stream)
        main([*RUN.split(), "-"])
    metaeval.run(data(0), **QUICK)
    metaeval.run(data(0), **QUICK)
    with pytest.warns(MetaevalWarning, match="dataframe-2"):
        metaeval.run(data(1), **QUICK)
    assert folders() == ["dataframe", "dataframe-2", "stdin", "stdin-2"]


@pytest.mark.slow
def test_study_files_and_suites_of_one_name_are_kept_apart():
    for month in ("jan", "feb"):
        for name in ("a", "b"):
            Path(month, f"{name}.toml").write_text('input = "../jan/ratings.csv"')
    for month in ("jan", "feb", "jan"):
        main([*RUN.split(), f"{month}/a.toml"])
        main([*RUN.split(), f"{month}/a.toml", f"{month}/b.toml"])
    shutil.copy("jan/ratings.csv", ".")
    main(["run", "results/suite", "--add-metric", "cer"])
    assert folders() == ["a", "a-2", "suite", "suite-2"]


@pytest.mark.slow
def test_results_that_were_put_there_with_out_are_kept_too():
    main([*RUN.split(), "jan/ratings.csv"])
    main([*RUN.split(), "feb/ratings.csv", "--out", "results/ratings"])
    february = content("results/ratings")
    main([*RUN.split(), "jan/ratings.csv"])
    assert content("results/ratings") == february
    main([*RUN.split(), "feb/ratings.csv"])
    assert folders() == ["ratings", "ratings-2"]


def test_inputs_from_several_folders_are_saved_without_an_absolute_path():
    data(0).drop_duplicates(["item", "system"])[["item", "system"]].assign(x=1).to_csv("x.csv")
    inputs = [Path("jan/ratings.csv").absolute(), "x.csv"]
    assert list(metaeval.evaluate(inputs, **QUICK).record.input_hashes) == [
        "jan/ratings.csv",
        "x.csv",
    ]


@pytest.mark.parametrize(
    "command",
    [
        "run --out file/out",
        "run --out taken",
        "run --split rater --out taken",
        "run --out no_figures",
        "estimate --out taken",
        "probe --out file/out",
        "score --out file/scores.csv",
        "score --system-scores file/systems.csv",
        "score --by no_such_column",
    ],
)
def test_a_bad_destination_is_refused_before_the_first_call(command):
    for name in ("file", "taken/tables.tex", "no_figures/figures"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("mine")
    Path("paid.py").write_text("def call(candidate):\n    return open('called', 'w').write('1')\n")
    with pytest.raises(SystemExit, match="2"):
        main([*command.split(), "jan/ratings.csv", "-m", "paid.py:call"])
    assert not Path("called").exists()
    assert content("taken") == content("no_figures") == b"mine"


def test_a_run_from_python_whose_save_fails_keeps_what_it_paid_for(monkeypatch):
    Path("paid.py").write_text("def call(candidate):\n    return len(candidate)\n")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr("metaeval.report.files.writing_report", full)
    with pytest.raises(OSError, match="Kept: 12 rows"):
        metaeval.run("jan/ratings.csv", **QUICK | {"metrics": "paid.py:call"})
