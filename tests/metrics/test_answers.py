"""VQA accuracy, exact match, token F1 and the length baseline."""

import json
import unicodedata

import numpy as np
import pandas as pd
import pytest

from metaeval.errors import InputError
from metaeval.metrics.specs.parsing import parse_spec
from tests.metrics.batches import batch_of, distorted, notes_of, score_one, scores_of


def explain(spec, candidate, *references):
    """The explanation's text, and what it marks in each of the two texts."""
    found = parse_spec(spec).explain(batch_of([candidate], [references]), None)[0]
    reference = references[found.reference]
    return (
        found.text,
        [candidate[start:end] for start, end in found.candidate_spans],
        [reference[start:end] for start, end in found.reference_spans],
    )


@pytest.mark.parametrize("references", range(2, 12))
def test_vqa_is_the_mean_over_leaving_one_reference_out(references):
    for matches in range(references + 1):
        answers = ["teal"] * matches + ["red"] * (references - matches)
        left = [matches - (answer == "teal") for answer in answers]
        expected = np.minimum(np.array(left) / 3, 1).mean()
        assert score_one("vqa", "teal", *answers) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("candidate", "reference", "bare", "official"),
    [
        ("-4", "4", 0, 1),
        ("−4", "-4", 1, 0),
        ("1,000", "1000", 1, 1),
        ("1,2", "12", 0, 1),
        ("t-shirt - red", "t shirt red", 1, 0),
        ("im unsure", "I’m unsure", 1, 0),
        ("yall", "y'all", 1, 1),
        ("couldn'tve", "couldnt've", 1, 1),
        ("shell", "she'll", 0, 0),
        ("红色。", "红色", 1, 0),
        ("+", "?", 0, 1),
        ("teal" + "." * 33, "teal", 1, 0),
    ],
)
def test_only_the_official_variant_keeps_the_scripts_accidents(
    candidate, reference, bare, official
):
    references = [reference] * 9 + ["zebra"]
    assert score_one("vqa", candidate, *references) == bare
    assert score_one("vqa(variant=official)", candidate, *references) == official


def test_the_official_variant_compares_unanimous_answers_as_written():
    batch = batch_of(["Yes", " yes\n"], [["yes"] * 10] * 2)
    assert scores_of("vqa(variant=official)", batch).tolist() == [0, 1]


def test_vqa_says_where_there_are_too_few_references():
    batch = batch_of(["a"] * 4, [["a"] * 4, ["a"] * 3, ["a", " "], []])
    np.testing.assert_allclose(scores_of("vqa", batch), [1, 2 / 3, np.nan, np.nan])
    notes = notes_of("vqa", batch)
    assert distorted(notes, "no answer can score 1") == "1 row (1)"
    assert "1 row (3) with no usable reference" in notes["undefined_rows"]
    assert "1 row (2) with one reference" in notes["undefined_rows"]
    with pytest.raises(InputError, match="exact_match"):
        score_one("vqa", "a", "a")


@pytest.mark.slow
def test_the_official_variant_equals_the_script_on_vizwiz(data_folder, expected_folder):
    def read(name):
        return json.loads((data_folder / "vizwiz-val" / name).read_text(encoding="utf-8"))

    questions = {
        q["question_id"]: q for q in read("val_annotations_vqa_format.json")["annotations"]
    }
    for system, rows in pd.read_csv(expected_folder / "vizwiz-val.csv.gz").groupby("system"):
        answers = {line["image"]: line["answer"] for line in read(f"{system}.formatted_pred.json")}
        asked = [questions[number] for number in rows["question_id"]]
        batch = batch_of(
            [answers[question["image_id"]] for question in asked],
            [[answer["answer"] for answer in question["answers"]] for question in asked],
        )
        ours = scores_of("vqa(variant=official)", batch)
        np.testing.assert_allclose(ours, rows["acc_2021"] / 100, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("candidate", "references", "exact", "f1"),
    [
        ("The  Eiffel Tower!", ["Paris", "eiffel tower"], 1, 1),
        ("tower tower of Pisa", ["the tower", "leaning tower of Pisa"], 0, 0.75),
        ("A.", ["a"], 1, 1),
        ("", ["A"], 0, 0),
        ("the", ["A"], 0, 0),
        ("", ["", "Paris"], 0, 0),
        ("北京。", ["北京"], 1, 1),
        ("北京市", ["北京"], 0, 0.8),
        (unicodedata.normalize("NFD", "à Paris"), ["à Paris"], 1, 1),
        ("Paris", [" "], np.nan, np.nan),
    ],
)
def test_exact_match_and_token_f1(candidate, references, exact, f1):
    scores = [score_one(spec, candidate, *references) for spec in ("exact_match", "token_f1")]
    np.testing.assert_allclose(scores, [exact, f1])


@pytest.mark.slow
def test_exact_match_and_token_f1_equal_squads_script_on_nq301(data_folder, expected_folder):
    folder = data_folder / "nq301"
    gold = pd.read_json(folder / "NQ_DPR.jsonl", lines=True).set_index("question")["answer"]
    rows = pd.read_csv(folder / "NQ301_human.tsv", sep="\t", dtype=str, keep_default_na=False)
    batch = batch_of(rows["Model answer"], gold[rows["Question"]])
    expected = pd.read_csv(expected_folder / "nq301.csv.gz")
    for options in ("(punctuation=all)", "(variant=squad)"):
        np.testing.assert_array_equal(scores_of(f"exact_match{options}", batch), expected["EM"])
        f1 = scores_of(f"token_f1{options}", batch)
        np.testing.assert_allclose(f1, expected["F1"], rtol=0, atol=1e-9)


def test_explanations_mark_what_matched():
    assert explain("vqa", "Two.", "3", "2", "2") == (
        'It matches 2 of 3 references, which are "2" x2, "3" x1.',
        ["Two."],
        ["2"],
    )
    assert explain("vqa", "four", "3", "2")[1:] == ([], [])
    assert explain("exact_match", "the Nile", "Amazon", "Nile")[1:] == (["the Nile"], ["Nile"])
    assert explain("token_f1", "It is the Nile, the Nile.", "Amazon", "the river Nile") == (
        "1 shared word, of 4 in the candidate and 2 in the reference, articles aside.",
        ["Nile,"],
        ["Nile"],
    )


def test_length_counts_words_and_needs_no_reference():
    batch = batch_of(["two  words.", "", "小狗睡觉"], [[]] * 3)
    assert scores_of("length", batch).tolist() == [2, 0, 4]
    assert parse_spec("length").about.needs == ()
