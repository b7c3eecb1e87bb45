"""What a user's type checker and editor see."""

import re
from pathlib import Path

import pytest

from tools import write_keywords, write_results_page

ROOT = Path(__file__).parents[2]
RIGHT = """\
import metaeval

results = metaeval.evaluate("a.csv", ["bleu", len], coefficients=["kendall"], draws=9, scale=[1, 2])
rows: int = len(results.correlations)
results.save("out", hide_text=True)
score: float = metaeval.score_text("a", ["b"], "chrf")
low: float = metaeval.correlate([1, 2], [2, 1], confidence=0.9).low
metaeval.score_systems({"candidate": ["a"]}, "bleu", where={"split": "test"}, seed=None)
"""
WRONG = [
    'metaeval.evaluate("a.csv", coeficients="kendall")',
    'metaeval.evaluate("a.csv", draws="many")',
    'metaeval.score("a.csv", "bleu", draws=9)',
    "results.corelations",
    "metaeval.corelate",
]


def test_the_keywords_are_those_of_the_study_model():
    written = write_keywords.MODULE.read_text(encoding="utf-8")
    assert written == write_keywords.keywords_module(), "run tools/write_options_page.py"


def test_the_tables_attributes_are_those_of_the_registry():
    written = write_results_page.MODULE.read_text(encoding="utf-8")
    assert written == write_results_page.attributes_module(), "run tools/write_results_page.py"


@pytest.mark.slow
def test_mypy_passes_a_right_program_and_finds_each_misspelling(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api", reason="needs the dev extra")
    program = tmp_path / "program.py"
    program.write_text(RIGHT + "\n".join(WRONG) + "\n")
    monkeypatch.chdir(ROOT)  # For the project's settings, and the cache of its own check.
    printed, _, _ = api.run([str(program)])
    faulty = {int(line) for line in re.findall(r"program\.py:(\d+): error", printed)}
    first = RIGHT.count("\n") + 1
    assert faulty == set(range(first, first + len(WRONG))), printed
