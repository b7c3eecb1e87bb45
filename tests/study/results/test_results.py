import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

import metaeval
from metaeval import InputError, Results
from metaeval.analyses.registry import TABLES
from tests.studies import MARKUP, SYSTEMS, rated_outputs


@pytest.fixture(scope="module")
def results():
    return metaeval.evaluate(rated_outputs(), ["rougeL(refs=mean)"], scores="judge", draws=50)


@pytest.fixture(scope="module")
def saved(results, tmp_path_factory):
    return results.save(tmp_path_factory.mktemp("saved"))


@pytest.fixture
def copy(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


def test_tables_come_back_exactly_as_they_were(results, saved):
    opened = Results.open(saved)
    assert opened.notes == results.notes
    assert [(n.code, n.severity, n.marked) for n in opened.notes] == [
        (n.code, n.severity, n.marked) for n in results.notes
    ]
    assert list(opened.tables) == list(results.tables)
    for name, table in results.tables.items():
        pd.testing.assert_frame_equal(
            opened.tables[name],
            table.reset_index(drop=True),
            check_exact=True,
            check_dtype=False,
            check_column_type=False,
        )
    assert set(opened.scores["system"]) == set(SYSTEMS)
    assert opened.disagreements["candidate"].str.endswith("\r" + MARKUP).all()


def test_awkward_values_come_back_unchanged(results, tmp_path):
    own = pd.DataFrame(
        {
            "=text, quoted": ["", "NA", "007", "'=1", 'a"b\r\nc', " "],
            "number": [1 / 3, 5e-324, float("inf"), float("nan"), 1e22, 2.0],
            "count": [0, -1, 2**62 + 1, 3, 4, 5],
            "flag": [True, False] * 3,
        }
    )
    replace(results, tables=results.tables | {"own": own}).save(tmp_path)
    pd.testing.assert_frame_equal(Results.open(tmp_path).own, own, check_exact=True)


def test_rendering_again_gives_the_same_folder(saved, tmp_path):
    again = Results.open(saved).save(tmp_path)
    assert (again / "results.json").read_text() == (saved / "results.json").read_text()


def test_no_text_in_a_table_is_a_formula_to_a_spreadsheet(saved):
    manifest = json.loads((saved / "results.json").read_text())
    texts = []
    for name, table in manifest["tables"].items():
        with (saved / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            for line in csv.DictReader(file):
                texts += [line[c] for c, kind in table["columns"].items() if kind == "text"]
    assert {"'=1+1", "'-poor", "'@0"} <= set(texts)
    assert not [text for text in texts if text.startswith(("=", "+", "-", "@"))]


def test_saved_scores_are_read_back_as_input_unchanged(saved):
    data = metaeval.load(saved / "scores.csv")
    assert set(data.candidates["system"]) == set(SYSTEMS)


def test_a_cut_table_is_refused(copy):
    lines = (copy / "correlations.csv").read_text().splitlines()
    (copy / "correlations.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(InputError, match=r"correlations\.csv: it has \d+ rows"):
        Results.open(copy)


def test_an_edited_table_is_named_in_the_notes(copy):
    text = (copy / "correlations.csv").read_text()
    (copy / "correlations.csv").write_text(text.replace("0.", "0.9", 1))
    note = Results.open(copy).notes[-1]
    assert note.code == "file_edited"
    assert note.startswith("correlations.csv ")


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format_version": 999}', "Upgrade metaeval"), ("{", "is damaged"), ("[]", "is damaged")],
)
def test_a_manifest_that_cannot_be_read_says_why(copy, text, message):
    (copy / "results.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Results.open(copy)


def test_results_show_their_ranking_in_a_notebook_and_a_console(results):
    estimate = f"{results.correlations['estimate'].iloc[0]:.3f}"
    assert estimate in repr(results)
    html = results._repr_html_()
    assert f"{results.correlations['estimate'].iloc[0]:.2f}" in html
    assert "data:image/svg+xml" in html
    assert "<script" not in html
    assert "<img src=x" not in html


def test_a_mistyped_table_gets_a_suggestion(results):
    with pytest.raises(AttributeError, match="Did you mean 'correlations'"):
        _ = results.correlation
    assert "correlations" in dir(results)
    assert "estimates" not in dir(results)


def test_every_table_of_a_study_is_as_its_schema_says(results):
    for name, table in results.tables.items():
        pd.testing.assert_frame_equal(
            table, TABLES[name].conformed(table), check_dtype=name != "scores"
        )


def test_a_file_name_that_is_not_utf8_is_saved(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.csv")
    rated_outputs(["a", "b"]).to_csv(path, index=False)
    metaeval.run(path, scores="judge", draws=0, diagnose=False, out=tmp_path / "out")
    assert Results.open(tmp_path / "out").record.data.name == "caf\ufffd"


@pytest.mark.slow
def test_saving_changes_no_global_setting_of_matplotlib(tmp_path):
    metaeval.run(rated_outputs(["a"]), metrics="chrf", draws=20, diagnose=False, out=tmp_path)
    program = f"""
import matplotlib, metaeval
before = dict.copy(matplotlib.rcParams)
metaeval.Results.open({str(tmp_path)!r}).save({str(tmp_path)!r}, figure_formats="pdf")
assert dict.copy(matplotlib.rcParams) == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
