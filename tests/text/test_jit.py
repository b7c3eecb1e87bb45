"""Kernels are kept between runs where that is possible, and run anyway where it is not."""

import importlib.util
import sys

import numba
import pytest


@pytest.fixture
def load_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    source = tmp_path / "doubling.py"
    source.write_text("from metaeval.jit import kernel\n@kernel\ndef double(x): return 2 * x\n")

    def load():
        spec = importlib.util.spec_from_file_location("doubling", source)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        assert module.double(21) == 42
        return module.double

    return load


def test_a_kernel_is_compiled_once(load_kernel):
    assert [bool(load_kernel().stats.cache_hits) for _ in range(2)] == [False, True]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not take its cache from HOME.")
def test_a_kernel_runs_where_no_folder_can_be_written(load_kernel, tmp_path, monkeypatch):
    # A file in a folder's place stops root too, which permissions would not.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    monkeypatch.setenv("HOME", str(blocked))
    monkeypatch.setenv("XDG_CACHE_HOME", str(blocked))
    assert load_kernel().stats.cache_path is None
