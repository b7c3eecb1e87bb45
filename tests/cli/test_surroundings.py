"""No run is lost to its console or its signals."""

import ctypes
import os
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

from metaeval.cli.commands import commands
from metaeval.cli.main import main

METAEVAL = [sys.executable, "-m", "metaeval"]


@pytest.fixture(autouse=True)
def rated_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{row},{row % 5},{row % 5 + row % 3}" for row in range(30)]
    Path("rated.csv").write_text("\n".join(["item,流畅,qualité", *rows]), encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "saved"),
    [
        ("run --draws 0 --no-diagnose", "results/rated/results.json"),
        ("score --draws 0 --out - --system-scores systems.csv", "systems.csv"),
    ],
)
def test_results_are_saved_when_nobody_reads_the_output(arguments, saved):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*METAEVAL, *arguments.split(), "rated.csv", "--rating", "流畅", "--score", "qualité"]
    done = subprocess.run(command, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 0
    assert Path(saved).is_file()


def test_progress_that_cannot_be_written_costs_nothing(monkeypatch):
    flags = ["--rating", "流畅", "--score", "qualité", "--draws", "0", "--no-diagnose"]
    Path("log").touch()
    with os.fdopen(os.open("log", os.O_RDONLY), "w") as unwritable:
        monkeypatch.setattr(sys, "stderr", unwritable)
        main(["run", "rated.csv", *flags])
    assert Path("results/rated/results.json").is_file()


@pytest.mark.slow
def test_the_starter_study_is_utf8_on_any_console():
    done = subprocess.run(
        [*METAEVAL, "check", "rated.csv", "--rating", "流畅"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    printed = done.stdout.decode("utf-8")
    study = tomllib.loads(printed[printed.index("# A starter study") :])
    assert (study["rating"], study["scores"]) == ("流畅", "qualité")


def swallowed_by_c():
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
    for _ in range(500):
        time.sleep(0.01)


def turned_into_another_error():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise RuntimeError("no compiled object yet") from None


@pytest.mark.parametrize("compiling", [swallowed_by_c, turned_into_another_error])
def test_ctrl_c_stops_a_run_whatever_the_compiler_makes_of_it(compiling, monkeypatch, capsys):
    monkeypatch.setattr(commands.commands["demo"], "callback", lambda **flags: compiling())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(SystemExit, match="1"):
        main(["demo"])
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert capsys.readouterr().err.strip() == "Stopped."
