"""ANLS, relaxed accuracy and containment."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import metaeval
from metaeval.metrics.specs.parsing import parse_spec
from metaeval.scoring.batches import to_batch
from tests.metrics.batches import batch_of, score_one, scores_of


def case(name):
    return to_batch(metaeval.load(Path(__file__).parents[1] / "cases/inputs" / name))


def test_anls_on_the_cases():
    assert_allclose(scores_of("anls", case("anls.csv")), [11 / 12, 11 / 12])


@pytest.mark.parametrize(
    ("candidate", "reference", "bare", "docvqa"),
    [
        ("kitten", "Sitting", 4 / 7, 4 / 7),
        ("abcd", "abxy", 0, 0.5),
        ("abc", "axy", 0, 0),
        (" a   bc ", "a bd", 3 / 4, 7 / 8),
        ("cafe\u0301", "café", 1, 3 / 5),
        ("", "a", 0, 0),
        ("", " ", np.nan, 1),
    ],
)
def test_anls(candidate, reference, bare, docvqa):
    scores = [score_one(spec, candidate, reference) for spec in ("anls", "anls(variant=docvqa)")]
    assert_allclose(scores, [bare, docvqa])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("tolerance=0", [1, 0, 1, 1, 1, 0, 0, 1, 0]),
        ("", [1, 0, 1, 1, 1, 0, 0, 1, 1]),
        ("exact_years=false", [1, 1, 1, 1, 1, 0, 0, 1, 1]),
        ("variant=chartqa", [0, 1, 1, 1, 0, 0, 0, 0, 1]),
    ],
)
def test_relaxed_accuracy_on_the_cases(options, expected):
    assert scores_of(f"relaxed_accuracy({options})", case("numbers.csv")).tolist() == expected


@pytest.mark.parametrize(
    ("candidate", "reference", "bare", "chartqa"),
    [
        ("105", "100", 1, 1),
        ("1.05", "1", 1, 0),
        ("94.9", "100", 0, 0),
        ("100", "95", 0, 0),
        ("7%", "0.07", 1, 1),
        ("0.07", "7 percent", 1, 0),
        ("700", "7", 0, 0),
        ("0.0", "0", 1, 0),
        ("0.001", "0", 0, 0),
        ("−$1,234.50", "-1234.5", 1, 0),
        ("1.234,5 €", "1 234.5", 1, 0),
        ("2,5", "2.5", 1, 0),
        ("0,125", "125", 0, 0),
        ("**１２**", "12", 1, 0),
        ("1e3", "1000", 1, 1),
        ("<5", "5", 0, 0),
        ("2.5 kg", "25 kg", 0, 0),
        ("2.50 kg.", "2.5 KG", 1, 0),
        ("Yes.", "yes", 1, 0),
        ("1950", "2021", 0, 1),
        ("1,510", "1,500", 1, 0),
        ("nan", "NaN", 1, 0),
        ("", "5", 0, 0),
    ],
)
def test_relaxed_accuracy(candidate, reference, bare, chartqa):
    assert score_one("relaxed_accuracy", candidate, reference) == bare
    assert score_one("relaxed_accuracy(variant=chartqa)", candidate, reference) == chartqa


@pytest.mark.parametrize("name", ["exact_match", "token_f1"])
def test_every_scripts_punctuation_goes(name):
    assert scores_of(name, case("nonascii_punctuation.csv")).tolist() == [1] * 5
    assert score_one(name, "“¿It’s 1990–95?”", "its 1990-95") == 1
    assert score_one(f"{name}(variant=squad)", "«Lyon»", "Lyon") == 0


@pytest.mark.parametrize(
    ("candidate", "reference", "expected"),
    [
        ("It was built by the Romans, I think.", "The Romans", [1, 1, 1, 1, 1]),
        ("I know", "no", [1, 0, 1, 1, 1]),
        ("Romans", "the ancient Romans", [0, 0, 0, 0, 0]),
        ("the 2004–05 season", "2004-05", [1, 1, 1, 0, 0]),
        ("首都是台北。", "台北", [1, 1, 1, 1, 1]),
        ("Mostly A+.", "A+", [1, 1, 1, 1, 1]),
        ("Mostly a B+.", "A+", [0, 0, 0, 0, 1]),
        ("", "*", [0, 0, 0, 0, 1]),
        ("an asterisk (*).", "*", [1, 1, 1, 1, 1]),
        ("in 1990", "19", [0, 0, 1, 1, 1]),
        ("Paris's mayor", "Paris", [1, 1, 1, 1, 1]),
    ],
)
def test_contains(candidate, reference, expected):
    options = ["", "whole_words=true", "punctuation=all", "punctuation=ascii", "variant=squad"]
    assert [score_one(f"contains({each})", candidate, reference) for each in options] == expected


@pytest.mark.parametrize(
    ("reference", "holding", "lacking"),
    [
        (
            "5",
            ["5km", "$5.", "$5.00", "3-5", "5%", "x=5", "是5个"],
            ["-5", "2.5", "5.2", "15", "1/5"],
        ),
        ("-5", ["It is −5°C."], ["5", "-50", "1-5"]),
        ("5%", ["about 5 %", "5 percent"], ["15%", "5 people"]),
        ("1990", ["the 1990s", "in 1990.[1]", "in 1990²"], ["19901"]),
        ("1,200", ["1200 men"], ["1,200,000"]),
        ("C", ["It is (C).", "C's"], ["C++", "cat"]),
        ("vitamin A", ["Vitamin A helps.", "vitamin A"], ["vitamin C", "vitamin and"]),
    ],
)
def test_contains_finds_a_number_or_a_letter_only_whole(reference, holding, lacking):
    assert [text for text in holding + lacking if score_one("contains", text, reference)] == holding


@pytest.mark.slow
def test_contains_on_evouna(data_folder):
    records = json.loads((data_folder / "evouna/NQ.json").read_text(encoding="utf-8"))
    # For each system: the share that holds a gold answer, and the agreement with people, x100.
    table = {
        "fid": (59.2, 89.7),
        "gpt35": (50.7, 84.7),
        "chatgpt": (57.9, 80.3),
        "gpt4": (61.8, 82.5),
        "newbing": (65.4, 82.3),
    }
    for system, figures in table.items():
        label = f"judge_{system}"
        rows = [row for row in records if not row["improper"] and row[label] in (True, False)]
        batch = batch_of(
            [row[f"answer_{system}"] or "" for row in rows],
            [row["golden_answer"].split("/") for row in rows],
        )
        scores = scores_of("contains(variant=squad)", batch)
        agreement = np.mean(scores == [row[label] for row in rows])
        assert (round(100 * scores.mean(), 1), round(100 * agreement, 1)) == figures
        differing = np.flatnonzero(scores != scores_of("contains(punctuation=ascii)", batch))
        assert all({"*", "A+"} & set(batch.references[row]) for row in differing)


@pytest.mark.parametrize(
    ("spec", "candidate", "marked"),
    [
        ("contains", "Built by the (ancient) Romans, long ago", ["(ancient)", "Romans,"]),
        ("contains", "Greeks", []),
        ("contains", "It costs $10, not 100", ["$10,"]),
        ("anls", "ancient Roman", ["ancient Roman"]),
        ("relaxed_accuracy", "10.2", ["10.2"]),
        ("relaxed_accuracy", "12", []),
    ],
)
def test_explanations_mark_what_matched(spec, candidate, marked):
    batch = batch_of([candidate] * 2, [["10", "Ancient Romans"], []])
    found, missing = parse_spec(spec).explain(batch, None)
    assert [candidate[start:end] for start, end in found.candidate_spans] == marked
    assert missing.reference is None
    assert np.isnan(scores_of(spec, batch_of(["a"], [[]]))).all()
