"""The text of a plug-in's exception may hold a key. It is shown, and never saved."""

from pathlib import Path

import pytest

import metaeval
from metaeval.cli.main import main
from tests.studies import rated_outputs

pytestmark = pytest.mark.slow

SECRET = "sk-9f27c1d0e5"
PLUG_INS = """
import os
from dataclasses import dataclass
import metaeval
from metaeval.metrics.base import About, Metric

def refusal(kind=ConnectionError):
    return kind(f"401 for url /v1?key={os.environ['JUDGE_API_KEY']}")

@metaeval.metric(cache=True)
def flaky(candidate):
    if len(candidate) % 4 == 0:
        raise refusal()
    return len(candidate)

def down(candidate):
    raise refusal(metaeval.InputError)

def gathered(candidates):
    return [refusal()] * len(candidates)

def nested(candidate):
    return [refusal()]

@metaeval.metric(cache=True)
def wrapped(candidate):
    return {"score": 3, "error": refusal()}

@dataclass(frozen=True)
class Own(Metric):
    name = "own"
    about = About("", "", "", "", "", "", needs=())
    polite: bool = False

    def count(self, batch, fitted):
        raise refusal(metaeval.InputError if self.polite else ConnectionError)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("JUDGE_API_KEY", SECRET)
    Path("mine.py").write_text(PLUG_INS)
    Path("unloadable.py").write_text(f"{PLUG_INS}\nraise refusal()")
    rated_outputs(["one", "two", "three"]).to_csv("rated.csv", index=False)


def files_with(text):
    files = (path for path in Path().rglob("*") if path.is_file() and path.suffix != ".py")
    return [str(path) for path in files if text.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "command",
    [
        "run --draws 0 --no-diagnose --judge mine.py:wrapped",
        "run --draws 0 --no-diagnose --split system",
        "estimate",
        "probe --probe-items 5",
        "score",
    ],
)
def test_a_counted_error_is_told_on_the_terminal_alone(command, capsys):
    main([*command.split(), "rated.csv", "-m", "mine.py:flaky", "--on-error", "count"])
    assert SECRET in capsys.readouterr().err
    assert files_with("flaky")
    assert files_with(SECRET) == []


@pytest.mark.parametrize("on_error", ["stop", "count"])
def test_a_suite_saves_the_kind_of_what_failed_and_tells_the_text(on_error, capsys):
    skipped = ["down", "gathered", "nested", "Own(polite=true)"]
    studies = {
        "gaps": [f"mine.py:{name}" for name in skipped] + ["weighted(metrics=[mine.py:flaky])"],
        "crash": ["mine.py:Own"],
        "unloadable": ["unloadable.py:flaky"],
    }
    Path("suite.toml").write_text(
        "".join(
            f"[[study]]\nname = '{name}'\ninput = 'rated.csv'\nadd_metrics = {metrics}\n"
            for name, metrics in studies.items()
        )
    )
    flags = f"run suite.toml -m chrf --draws 0 --no-diagnose --out out --on-error {on_error}"
    with pytest.raises(SystemExit, match="1"):
        main(flags.split())
    assert capsys.readouterr().err.count(SECRET) == 6
    assert files_with(SECRET) == []
    notes = metaeval.Results.open("out").gaps_in_suite.set_index("study")["note"]
    assert "ConnectionError" in notes["crash"]
    assert "unloadable.py (ConnectionError)" in notes["unloadable"]


def test_a_caller_gets_the_exception_itself():
    with pytest.raises(metaeval.InputError, match=SECRET) as raised:
        metaeval.score("rated.csv", "mine.py:flaky")
    assert isinstance(raised.value.__cause__, ConnectionError)
    assert files_with(SECRET) == []
