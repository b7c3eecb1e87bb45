"""The column that groups items is found, or named, and stays with the data wherever that goes."""

import csv
import json
from pathlib import Path

import pandas as pd
import pytest

import metaeval
from metaeval.cli.main import main
from metaeval.data.options import ReadOptions
from metaeval.data.sources import split_source
from metaeval.errors import InputError
from metaeval.progress import SILENT
from tests.data.helpers import load, noted


def table(name="talk", item="item", documents=3, each=2):
    """Two systems answer each item. Item n lies in document n // each."""
    return pd.DataFrame(
        {
            item: n,
            name: f"secret{n // each}",
            "system": system,
            "candidate": f"{system} says {n} " + "very " * (n % 4),
            "reference": f"a says {n} very",
            "rating": (n * n + at) % 5,
        }
        for n in range(documents * each)
        for at, system in enumerate("ab")
    )


def groups(dataset):
    """The items of each unit that is resampled."""
    rows = dataset.candidates
    return sorted(sorted(set(own)) for _, own in rows["item"].groupby(rows[dataset.unit]))


PAIRS = [["0", "1"], ["2", "3"], ["4", "5"]]


@pytest.mark.parametrize(
    "name", ["doc", "Doc ID", "document", "talk", "dialogue_id", "conversation_id", "image_id"]
)
@pytest.mark.parametrize("item", ["item", "seg_id", "question_id"])
def test_a_known_column_that_groups_items_is_taken(name, item):
    dataset = load(table(name, item))
    assert groups(dataset) == PAIRS
    assert "6 items in 3 documents" in dataset.summary
    assert repr(name) in noted(dataset, "documents_guessed")
    assert not dataset.has("source")
    assert load(table(name, item), document="").unit == "item"


def test_another_column_is_taken_only_by_name():
    assert load(table("speaker")).unit == "item"
    assert groups(load(table("speaker"), document="speaker")) == PAIRS
    with pytest.raises(InputError, match="Did you mean 'speaker'"):
        load(table("speaker"), document="speakr")


@pytest.mark.parametrize("name", ["doc_id", "document"])
def test_a_document_that_is_the_item_groups_nothing(name):
    dataset = load(table(name, each=1).drop(columns="item"))
    assert (dataset.unit, dataset.count("item")) == ("item", 3)


def test_a_documents_text_is_still_the_source():
    rows = table("document").replace({"document": "secret"}, "The text of ", regex=True)
    dataset = load(rows)
    assert dataset.candidates["source"][0] == "The text of 0"
    assert groups(dataset) == PAIRS


def test_a_source_or_an_image_can_be_named():
    assert groups(load(table("context"), document="context")) == PAIRS
    assert groups(load(table("img_path"), document="img_path")) == PAIRS


def test_a_doc_id_without_an_id_for_its_segments_is_no_item():
    rows = table("doc_id").drop(columns="item")
    for dataset in load(rows, document="doc_id"), load(rows.assign(source=rows["reference"])):
        assert list(map(len, groups(dataset))) == [2, 2, 2]


@pytest.mark.parametrize("name", ["doc", "doc_id", "document", "talk"])
def test_segments_may_be_numbered_anew_in_each_document(name):
    rows = table(name, "seg_id").assign(seg_id=lambda rows: rows["seg_id"] % 2)
    ratings = rows[["seg_id", name, "system", "rating"]]
    for dataset in load(rows), load(rows.drop(columns="rating"), ratings[::-1]):
        assert groups(dataset) == [[f"0/secret{n}", f"1/secret{n}"] for n in range(3)]
        by_candidate = dataset.ratings.sort_values("candidate")["value"]
        assert by_candidate.tolist() == rows["rating"].tolist()


def test_an_item_under_two_documents_is_refused_only_if_the_column_was_named(write):
    rows = table().assign(item=lambda rows: rows["item"] % 2)
    path = write("r.csv", rows.to_csv(index=False))
    assert load(path).unit == "item"
    assert noted(load(path), "documents_not_taken")
    with pytest.raises(InputError, match=r"r.csv, row 6, column 'talk'.*row 2.*--item talk"):
        load(path, document="talk")
    remedied = load(path, document="talk", item=("talk", "item"))
    assert (remedied.count("item"), remedied.count("document")) == (6, 3)


def test_a_sentence_that_two_talks_share_can_be_made_two_items():
    rows = table().drop(columns="item").replace("a says 5 very", "a says 1 very")
    with pytest.raises(InputError, match="two items with one number or text"):
        load(rows, document="talk")
    dataset = load(rows, document="talk", item=("talk", "reference"), reference="reference")
    assert list(map(len, groups(dataset))) == [2, 2, 2]


@pytest.mark.parametrize("document", [None, "talk"])
def test_an_item_without_a_document_is_one_of_its_own(document):
    rows = table()
    rows.loc[[1, 8, 9], "talk"] = ""
    rows.loc[[10, 11], "talk"] = "NA"
    dataset = load(rows, document=document)
    assert groups(dataset) == [["0", "1"], ["2", "3"], ["4"], ["5"]]
    assert "2 items" in noted(dataset, "items_without_document")


def test_a_document_that_stands_only_in_its_first_row_has_to_be_filled_down():
    rows = table().assign(talk=lambda rows: rows["talk"].mask(rows["talk"].duplicated(), ""))
    with pytest.raises(InputError, match="--fill-down talk"):
        load(rows, document="talk")
    assert groups(load(rows, document="talk", fill_down="talk")) == PAIRS


def test_one_document_leaves_the_items_to_be_resampled():
    assert load(table(documents=1)).unit == "item"
    named = load(table(), document="talk", where={"talk": "secret1"})
    assert named.unit == "item"
    assert noted(named, "one_document")


def test_a_joined_file_can_hold_the_documents():
    rows = table()
    talks = rows[["item", "talk"]].drop_duplicates()
    assert groups(load(rows.drop(columns="talk"), talks[::-1])) == PAIRS


def test_each_set_has_documents_of_its_own(write):
    def files(rows):
        return [write(f"{name}.csv", rows.to_csv(index=False)) for name in ("de", "fr")]

    assert load(*files(table()), each_file="set").count("document") == 6
    summaries = table("doc_id", each=1).drop(columns="item")
    assert load(*files(summaries), each_file="set").unit == "item"


@pytest.mark.parametrize("is_loaded", [False, True])
def test_the_parts_of_a_split_keep_their_documents(is_loaded):
    rows = table(documents=4).assign(half=lambda rows: rows["item"] // 4)
    source, options = load(rows) if is_loaded else rows, ReadOptions(document="talk")
    for column, documents in (("half", [2, 2]), ("talk", [0] * 4)):
        parts = split_source(source, options, [column], SILENT)
        assert [part().count("document") for _, part in parts] == documents


def test_tasks_of_the_harness_share_no_documents(write):
    samples = [
        {"doc_id": n, "doc": {"id": n}, "target": "a", "filtered_resps": ["a"]} for n in range(3)
    ]
    files = [write(f"samples_{task}_2024-01-01T00-00-00.0.jsonl", samples) for task in ("x", "y")]
    dataset = load(*files)
    assert (dataset.unit, dataset.count("item")) == ("item", 6)


def test_mqm_and_mt_metrics_eval_bring_their_documents(write):
    errors = table("doc", "seg_id").rename(columns={"candidate": "target"})
    errors = errors.assign(rater="r", category="x", severity="Minor", doc_id=errors["seg_id"] % 2)
    assert groups(load(errors)) == PAIRS
    for name in ("sources/en-de.txt", "references/en-de.refA.txt", "system-outputs/en-de/a.txt"):
        write(f"wmt/{name}", "a\nb\nc\n")
    write("wmt/documents/en-de.docs", "news d1\nnews d1\nchat d2\n")
    assert groups(load("wmt")) == [["1", "2"], ["3"]]


@pytest.mark.slow
def test_check_shows_the_documents_and_its_study_names_them(write, capsys):
    rows = table().assign(talk=lambda rows: rows["item"] // 2)
    main(["check", write("r.csv", rows.to_csv(index=False))])
    shown = capsys.readouterr().out
    assert "the items with the same talk (--document)" in shown
    study = shown.partition("study.toml.\n")[2]
    assert 'document = "talk"' in study
    assert "scores" not in study
    assert groups(metaeval.load(write("study.toml", study))) == PAIRS


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
@pytest.mark.slow
def test_an_export_keeps_the_documents(write, name):
    rows = table().replace({"talk": "secret"}, "talk no. ", regex=True)
    path = write("r.csv", rows.to_csv(index=False))
    for options in (["--document", ""], [], []):  # Each replaces the one before.
        main(["export", path, "--out", name, *options])
    assert groups(load(name)) == PAIRS
    assert not load(name).has("source")
    main(["export", path, "--out", name, "--exclude", "item=0"])
    assert groups(load(path, name)) == PAIRS


@pytest.mark.parametrize("document", ["speaker", ""])
@pytest.mark.slow
def test_the_documents_come_back_with_a_sheet(write, document):
    rows = table("speaker").drop(columns="rating")
    rows = rows.replace({"speaker": "secret"}, "Speaker no. ", regex=True)
    sheet, key = metaeval.sample(rows, "sheet.csv", rate="quality", document=document)
    header, *lines = csv.reader(sheet.read_text("utf-8-sig").splitlines())
    assert "Speaker" not in str(lines)
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *([*line[:-1], n] for n, line in enumerate(lines))])
    dataset = load(str(sheet))
    assert groups(dataset) == (PAIRS if document else [[str(n)] for n in range(6)])
    assert not dataset.has("source")
    assert ("document" in json.loads(key.read_bytes())["rows"][0]["output"]) == bool(document)


@pytest.mark.parametrize("hide_text", [False, True])
@pytest.mark.slow
def test_saved_results_count_the_documents(write, hide_text):
    path = write("r.csv", table(documents=8, each=4).to_csv(index=False))
    options = {"document": "talk", "by": "talk", "draws": 50, "hide_text": hide_text}
    metaeval.run(path, metrics="chrf", out="results", **options)
    assert metaeval.Results.open("results").record.data.documents == 8
    assert "32 items in 8 documents" in Path("results/report.md").read_text("utf-8")
    saved = b"".join(file.read_bytes() for file in Path("results").rglob("*.*"))
    assert (b"secret" in saved) != hide_text
