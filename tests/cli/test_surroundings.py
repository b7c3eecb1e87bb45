"""No run is lost to its console, its signals or numba's cache."""

import ctypes
import importlib.util
import os
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numba
import pytest

from metaeval.cli.commands import commands
from metaeval.cli.main import main

METAEVAL = [sys.executable, "-m", "metaeval"]


@pytest.fixture(autouse=True)
def rated_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{row},{row % 5},{row % 5 + row % 3}" for row in range(30)]
    Path("rated.csv").write_text("\n".join(["item,流畅,qualité", *rows]), encoding="utf-8")


def flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.slow
def test_a_damaged_kernel_cache_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "kernels"))
    source = tmp_path / "doubling.py"
    source.write_text("from metaeval.jit import kernel\n@kernel\ndef double(x): return 2 * x\n")

    def came_from_cache():
        spec = importlib.util.spec_from_file_location("doubling", source)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        assert module.double(21) == 42
        return bool(module.double.stats.cache_hits)

    assert [came_from_cache(), came_from_cache()] == [False, True]
    for suffix, damage in [
        ("nbi", lambda data: b""),
        ("nbi", lambda data: data[:40]),
        ("nbc", lambda data: b""),
        ("nbc", lambda data: data[:-100]),
        ("nbc", flip_a_bit),
    ]:
        (path,) = tmp_path.rglob(f"*.{suffix}")
        path.write_bytes(damage(path.read_bytes()))
        assert [came_from_cache(), came_from_cache()] == [False, True]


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
    assert (study["rating"], study["scores"]) == (["流畅"], ["qualité"])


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
