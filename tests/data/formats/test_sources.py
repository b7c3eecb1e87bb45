"""The field's formats follow the rules of the tools that define them."""

import json
import re
import tarfile

import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.formats.samples import CASES
from tests.data.helpers import column, load, notes, values

HEADER = "system doc docSegId globalSegId rater source target category severity metadata"


def marot(*errors, header=True):
    rows = [f"s\td\t1\t1\t{rater}\tsrc\t{text}\t{kind}\t{{}}\n" for rater, text, kind in errors]
    return (HEADER.replace(" ", "\t") + "\n") * header + "".join(rows)


@pytest.mark.parametrize(
    ("kind", "cost"),
    [
        ("Accuracy/Source language fragment\tMajor", 5),
        ("Accuracy/Creative Reinterpretation\tMajor", 0),
        ("Source issue\tMajor", 0),
        ("Source error\tMajor", 5),
        ("Fluency/Punctuation\tMajor", 5),
        ("punctuation\tminor", 0.1),
        ("Other\tTrivial", 0.1),
        ("Other\tNeutral", 0),
        ("no_error\t", 0),
    ],
)
@pytest.mark.parametrize("header", [True, False])
def test_mqm_weights(write, kind, cost, header):
    assert values(load(write("a.tsv", marot(("p", "x", kind), header=header)))) == [cost]


def test_mqm_rows_that_are_no_persons_rating(write):
    checks = [("p", "planted", "Found\tHOTW-test"), ("", "x", "\t"), ("AutoMQM-1", "x", "a\tMajor")]
    dataset = load(write("a.tsv", marot(*checks, ("p", "x", "Other\tMinor"))))
    assert (column(dataset, "candidate"), values(dataset)) == (["x"], [1])
    assert "left out 1 attention-check row, 1 AutoMQM row and 1 unrated row." in notes(dataset)


def test_mqm_segments_are_places_in_documents():
    assert values(load(CASES / "mqm_constant_global_id.tsv")) == [1] * 12
    assert values(load(CASES / "mqm_critical.tsv")) == [5]


@pytest.mark.slow
def test_googles_own_scores_for_2023(data_folder):
    path = data_folder / "exports" / "mqm_2023_ende.tsv.tar.gz"
    with tarfile.open(path) as archive:
        _, *lines = archive.extractfile(archive.next()).read().splitlines()
    rows = (line.decode().split("\t") for line in lines if b'"MQM"' in line)
    stored = {(row[0], row[3]): row[9] for row in rows if not row[0].startswith(("GPT4", "ref"))}
    expected = {key: json.loads(cell)["segment"]["metrics"]["MQM"] for key, cell in stored.items()}
    dataset = load(path)
    keys = pd.MultiIndex.from_frame(dataset.candidates[["system", "item"]])
    ours = dataset.ratings.groupby("candidate")["value"].mean().set_axis(keys)
    assert len(expected) == 728
    assert ours[list(expected)].tolist() == pytest.approx(list(expected.values()), abs=1e-9)
    assert "left out 245 attention-check rows." in notes(dataset)


def test_mt_metrics_eval_in_json_lines():
    dataset = load(CASES / "mtme_jsonl")
    last = [5, "3", "B", "Hyp B 3", "src 3", ("Ref 3",), "d2"]
    assert dataset.candidates.iloc[5].tolist() == last
    assert values(dataset) == [-1, -5, -1, -5]


def test_a_translation_that_was_not_supplied_is_missing():
    dataset = load(CASES / "mtme_missing")
    assert column(dataset, "candidate") == ["Ein Hund", "Ein Haus", "Der Hund", "Die Katze"]
    assert (column(dataset, "references")[1], values(dataset)) == ((), [-1, -1, -5])
    assert "left out 2 missing translations." in notes(dataset)
    assert "left out 1 missing reference." in notes(dataset)


def test_the_outliers_of_wmt_are_named(write):
    for system in ("M2M100_1.2B-B4", "other"):
        write(f"wmt22/system-outputs/en-de/{system}.txt", "a\n")
    (outlier,) = re.findall(r"--exclude system=(\S+)\.", notes(load("wmt22")))
    dataset = load("wmt22", exclude={"system": outlier})
    assert column(dataset, "system") == ["other"]
    assert "WMT" not in notes(dataset)


def test_vizwiz_captions_that_its_scorer_drops():
    dataset = load(CASES / "vizwiz_captions.json", CASES / "vizwiz_captions_res.json")
    assert column(dataset, "references")[0] == ("a can of soup on a table",)
    assert "left out 1 rejected caption and 2 precanned captions." in notes(dataset)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.txt", (CASES / "ranking.xml").read_bytes(), "XML"),
        ("a.csv", (CASES / "ranking.xml").read_text().encode("utf-16"), "XML"),
        ("a.xls", "<!DOCTYPE html>\n<table>", "HTML"),
        ("a.yaml", "- candidate: a", "YAML"),
        ("a.dat", b"\x80\x04K\x01.", "pickle"),
        ("a.db", b"SQLite format 3\0", "SQLite"),
        ("a.7z", b"7z\xbc\xaf", "7-Zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_kind_of_file_that_is_not_read_is_refused_by_name(write, name, content, kind):
    with pytest.raises(InputError, match=f"{name} is .*{kind}"):
        load(write(name, content))


@pytest.mark.parametrize(("name", "mark"), [("a.tsv", "\t"), ("a.csv", ","), ("a.txt", ";")])
@pytest.mark.parametrize("title", ["", "Errors, second round\n\n"])
def test_mqm_without_a_header_is_known_however_it_was_saved(write, name, mark, title):
    rows = ["s d 1 1 p src a Other Major", "s d 2 2 p src b Other Minor"]
    dataset = load(write(name, title + "".join(row.replace(" ", mark) + "\n" for row in rows)))
    assert dataset.ratings["value"].tolist() == [5, 1]
