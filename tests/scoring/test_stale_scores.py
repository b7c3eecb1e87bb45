"""A cached plug-in scores again after any change that can be seen, and after no other."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import metaeval
from tests.scoring_data import dataset_of, score_one

HEAD = """
import functools, importlib, json, os, subprocess, sys, tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import metaeval
"""
# The file that holds the number, its text, and the plug-in's lines before and inside the function.
CHANGES = {
    "module": ("helper.py", "N = {}", "import helper", "helper.N"),
    "name from a module": ("helper.py", "def g(): return {}", "from helper import g", "g()"),
    "module by name": ("helper.py", "N = {}", "", "importlib.import_module('helper').N"),
    "module of a module": ("kit/deep.py", "N = {}", "", "0; from kit import top; n = top.N"),
    "file at import": ("prompt", "{}", "N = int(open('prompt').read())", "N"),
    "file in the call": ("prompt", "{}", "", "int(Path(__file__).with_name('prompt').read_text())"),
    "remembered file": (
        "prompt",
        "{}",
        "g = functools.cache(Path('prompt').read_text)",
        "int(g())",
    ),
    "file in a thread": (
        "prompt",
        "{}",
        "",
        "int(ThreadPoolExecutor().submit(Path('prompt').read_text).result())",
    ),
    "new file in a folder": ("shots/{}", "", "", "max(map(int, os.listdir('shots')))"),
    "script": ("n.sh", "echo {}", "", "int(subprocess.check_output(['sh', 'n.sh']))"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python misses edits within a second.
    monkeypatch.chdir(tmp_path)
    yield
    for name in ("helper", "kit", "kit.top", "kit.deep"):
        sys.modules.pop(name, None)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


def write_judge(before, inside, declared=""):
    function = f"@metaeval.metric(cache=True, {declared})\ndef f(candidate):\n    n = {inside}"
    write("judge.py", f"{HEAD}{before}\n{function}\n    return n")


def scored(plug_in="judge.py:f"):
    """The score of each of three rows, and whether all three were reused."""
    scores = score_one(dataset_of(["a", "b", "c"]), plug_in)
    (value,) = set(scores.values)
    return value, "Reused 3 of 3" in scores.cache_note


@pytest.mark.parametrize("change", CHANGES)
def test_an_edit_of_what_it_imports_or_reads_scores_again(change):
    name, text, before, inside = CHANGES[change]
    write("kit/top.py", "from .deep import N")
    write_judge(before, inside)
    for number in (1, 2):
        write(name.format(number), text.format(number))
        assert [scored(), scored()] == [(number, False), (number, True)]


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["judge.py:f", "judge:f"])
def test_the_same_holds_from_one_process_to_the_next(spec):
    def said():
        command = [sys.executable, "-B", "-m", "metaeval", "score", "rows.csv", "-m", spec]
        done = subprocess.run([*command, "--out", "-"], capture_output=True, text=True, check=True)
        return float(done.stdout.split(",")[-1]), "Reused 1 of 1" in done.stderr

    write("rows.csv", "item,candidate\n1,a\n")
    write("prompt", "1")
    write("helper.py", "N = 10")
    before = "WORDS = {'a', 'b', 'c'}\nfirst = functools.cache(lambda: int(open('prompt').read()))"
    write_judge(before, "first(); import helper; n += helper.N * (candidate in WORDS)")
    assert [said(), said()] == [(11, False), (11, True)]
    write("prompt", "2")
    assert said() == (12, False)
    write("helper.py", "N = 20")
    assert said() == (22, False)


def test_an_earlier_prompt_finds_its_own_replies_again():
    write_judge("", "int(open('prompt').read())")
    for number, is_reused in ((1, False), (2, False), (1, True)):
        write("prompt", str(number))
        assert scored() == (number, is_reused)


def test_replies_to_a_prompt_that_was_edited_during_the_run_are_not_reused():
    write("edit.sh", "echo 22 > prompt")
    write_judge("", "int(open('prompt').read()); os.system('sh edit.sh') if n == 1 else 0")
    write("prompt", "1")
    assert score_one(dataset_of(["a", "b", "c"]), "judge.py:f").values.tolist() == [1, 22, 22]
    assert scored() == (22, False)


def test_a_relative_name_is_looked_up_in_the_working_folder(monkeypatch):
    write_judge("", "int(open('prompt').read())")
    write("prompt", "1")
    write("other/prompt", "2")
    spec = f"{Path('judge.py').absolute()}:f"
    assert scored(spec) == (1, False)
    monkeypatch.chdir("other")
    assert scored(spec) == (2, False)


def test_a_version_stands_for_what_cannot_be_seen():
    for version, is_reused in (("a", False), ("b", False), ("a", True)):
        write_judge("", "1", f"version={version!r}")
        assert scored() == (1, is_reused)


def test_the_environment_counts_but_a_key_does_not(monkeypatch):
    write_judge("", "int(os.environ['JUDGE_MODEL']); os.getenv('JUDGE_API_KEY')")
    for model, key, is_reused in ((1, "a", False), (1, "b", True), (2, "b", False)):
        monkeypatch.setenv("JUDGE_MODEL", str(model))
        monkeypatch.setenv("JUDGE_API_KEY", key)
        assert scored() == (model, is_reused)


@pytest.mark.parametrize(
    ("before", "inside"),
    [
        ("USED = []", "1; USED.append(candidate)"),
        ("", "1; Path('tally').write_text(Path('tally').read_text() + 'x')"),
        ("", "1; open('tally', 'a').write('x')"),
        ("", "1; t = tempfile.NamedTemporaryFile(); open(t.name).read(); t.close()"),
    ],
)
def test_what_its_own_calls_change_is_no_change(before, inside):
    write("tally", "")
    write_judge(before, inside)
    assert [scored(), scored(), scored()] == [(1, False), (1, True), (1, True)]


def test_a_comment_is_no_change():
    write_judge("", "1")
    scored()
    write_judge("# A remark.", "1")
    assert scored() == (1, True)


CELL = """
import argparse, collections, dataclasses, datetime, decimal, enum, functools, string, types
import urllib.request, numpy as np, pandas as pd, pydantic

@dataclasses.dataclass(slots=True)
class Slots:
    n: int

class Model(pydantic.BaseModel):
    n: int
"""
VALUES = [
    "N",
    "{'deep': [N]}",
    "{N, 'a', (N, 'b')}",
    "lambda: N",
    "np.full(2, N)",
    "pd.DataFrame({'a': ['N']})",
    "pd.DataFrame({'N': [0]})",
    "pd.Series([0], index=[N])",
    "argparse.Namespace(model=N)",
    "types.SimpleNamespace(model=N)",
    "string.Template('N $text')",
    "'N {}'.format",
    "decimal.Decimal(N)",
    "datetime.date(2020, 1, N)",
    "collections.deque([N])",
    "enum.Enum('Kind', {'A': N}).A",
    "urllib.request.Request('http://127.0.0.1/N')",
    "Slots(N)",
    "Model(n=N)",
    "type('Own', (type('Base', (), {'n': property(lambda self: N)}),), {})()",
    "functools.cache(lambda: N)",
    "functools.partial(max, N)",
]


@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize(
    "form",
    ["HELD = {}\nf = lambda candidate: HELD is None", "f = (lambda x: lambda c: x is None)({})"],
    ids=["global", "closure"],
)
def test_a_value_that_a_notebooks_function_holds_is_part_of_it(form, value):
    def is_reused(number):
        cell = {"__name__": "notebook"}
        exec(CELL + form.format(re.sub(r"\bN\b", str(number), value)), cell)
        return scored(metaeval.metric(cache=True)(cell["f"]))[1]

    assert [is_reused(1), is_reused(2), is_reused(1)] == [False, False, True]
