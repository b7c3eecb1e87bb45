"""A saved folder of each format version opens as one of today's."""

import json
import shutil
from pathlib import Path

import pytest

from metaeval import Results
from metaeval.analyses.registry import TABLES
from metaeval.findings import Finding, Severity
from metaeval.study.results.manifest import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"


def changed(version, tmp_path, change):
    folder = shutil.copytree(SAVED / f"format-{version}", tmp_path / "saved")
    manifest = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    change(manifest)
    (folder / "results.json").write_text(json.dumps(manifest))
    return Results.open(folder)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_folder_of_every_format_opens_whole_and_renders(version, tmp_path):
    folder = SAVED / f"format-{version}"
    results = Results.open(folder)
    manifest = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    assert set(results.tables) == {path.stem for path in folder.glob("*.csv")}
    assert list(results.notes) == manifest["notes"]
    sentences = list(results.notes)
    for name, table in results.tables.items():
        declared = TABLES[name].columns if name in TABLES else ()
        assert set(table) == {*declared, *manifest["tables"][name]["columns"]}
        sentences += [cell for column in {"note", "text"} & set(table) for cell in table[column]]
    assert {type(each) for each in sentences if each} == {Finding}
    assert {each.systems for each in results.record.dimensions.values()} == {
        results.scores["system"].nunique()
    }
    report = (results.save(tmp_path) / "report.md").read_text()
    assert f"{results.correlations['estimate'].iloc[0]:.3f}" in report
    assert "Output: " in report


@pytest.mark.parametrize("version", [1, 2])
def test_a_table_that_is_no_longer_made_keeps_its_rows(version, tmp_path):
    def change(manifest):
        manifest["tables"]["combinations"]["rows"] = 1
        with (tmp_path / "saved" / "combinations.csv").open("a") as file:
            file.write("quality,pooled,kendall,a + b,0.5,a,0.4,0.1,0.05,0.15,True,\n")

    first = changed(version, tmp_path, change)
    for results in (first, Results.open(first.save(tmp_path / "again"))):
        assert results.combinations["combination"].tolist() == ["a + b"]
    assert "combinations" not in first.without_text().tables


def test_format_1_stays_as_hideable_once_it_is_saved_again(tmp_path):
    first = Results.open(SAVED / "format-1")
    for results in (first, Results.open(first.save(tmp_path))):
        hidden = results.without_text()
        assert "the system “-poor”" in results.verdict["text"].iloc[-1]
        assert "the system “system 5”" in hidden.verdict["text"].iloc[-1]
        assert [note.code for note in hidden.notes] == ["notes_withheld"]


def test_format_1_gets_directions_from_built_in_metrics_and_from_its_ranks(tmp_path):
    def change(manifest):
        manifest["signatures"] |= {"length": "wer", "judge": "mine.py:judge", "x": "mine.py:x"}
        manifest["citations"] |= {"judge": "", "x": ""}

    results = changed(1, tmp_path, change)
    assert results.record.lower_is_better == ["length"]
    assert list(results.record.signatures) == ["chrf", "length", "judge"]
    assert results.notes[-1].code == "no_direction"
    assert "mine.py:x" in results.notes[-1]

    path = tmp_path / "saved" / "systems.csv"
    ranks = results.systems.assign(score_rank=6 - results.systems["score_rank"])
    ranks.to_csv(path, index=False)
    assert "judge" in Results.open(path.parent).record.lower_is_better


def test_the_fields_of_a_format_2_template_become_kinds(tmp_path):
    reply = "I would rather not grade this, for many good reasons."
    text = f"7 beats 8 on item 9, by '{reply[:40]}...'."

    def change(manifest):
        quotes = {0: ["7", "better"], 1: ["8", "systems"], 2: ["9", "items"], 3: [reply, "reply"]}
        template = "⟦0⟧ beats ⟦1⟧ on item ⟦2⟧, by '⟦3⟧'."
        manifest["notes"] = [text, "Reworded, with a secret."]
        manifest["sentences"] |= {
            text: {"code": "beats", "gravity": 2, "template": template, "quotes": quotes},
            "Reworded, with a secret.": {"code": "", "gravity": 2},
        }

    results = changed(2, tmp_path, change)
    assert results.notes[0] == text
    assert [note.severity for note in results.notes] == [Severity.WARNING] * 2
    first, second = results.without_text().notes
    assert first == "system 4 beats system 5 on item item 13, by 'text 1'."
    assert second.code == "notes_withheld"


def test_a_saved_signature_keeps_the_defaults_of_its_release(tmp_path):
    expected = {
        "exact_match": "exact_match(punctuation=all)",
        "exact_match(variant=squad)": "exact_match(variant=squad)",
        "bleu(order=4,variant=none)": "bleu(effective_order=rows,order=4,variant=none)",
        "weighted(metrics=[mcc,'kl'])": "weighted(metrics=[mcc(ignore_case=false),'kl'])",
        "accuracy.py:f": "accuracy.py:f",
    }

    def change(manifest):
        manifest["signatures"] |= {signature: signature for signature in expected}
        manifest["citations"] |= dict.fromkeys(expected, "")

    assert expected.items() <= changed(2, tmp_path, change).record.signatures.items()
