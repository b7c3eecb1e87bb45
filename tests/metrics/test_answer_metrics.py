"""ANLS, relaxed accuracy and containment, and what normalising does to numbers and punctuation."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import metaeval
from metaeval.metrics.specs.parsing import parse_spec
from metaeval.prose import some_rows
from metaeval.scoring.batches import to_batch
from tests.metrics.batches import batch_of, counts_of, distorted, notes_of, score_one, scores_of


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
    ("options", "expected", "near_years"),
    [
        ("tolerance=0", [1, 0, 1, 1, 1, 0, 0, 1, 0], None),
        ("", [1, 1, 1, 1, 1, 0, 0, 1, 1], [[1]]),
        ("exact_years=true", [1, 0, 1, 1, 1, 0, 0, 1, 1], None),
        ("variant=chartqa", [0, 1, 1, 1, 0, 0, 0, 0, 1], [[1]]),
    ],
)
def test_relaxed_accuracy_on_the_cases(options, expected, near_years):
    spec, batch = f"relaxed_accuracy({options})", case("numbers.csv")
    assert scores_of(spec, batch).tolist() == expected
    notes = notes_of(spec, batch)
    if near_years:
        assert distorted(notes, "a year matches") == some_rows(batch.rows[near_years[0]].tolist())
    else:
        assert "distorted_rows" not in notes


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


@pytest.mark.parametrize("name", ["exact_match", "token_f1", "contains(whole_words=true)"])
def test_numbers_that_only_normalising_makes_equal_are_warned_of(name):
    batch = case("numbers.csv")
    assert distorted(notes_of(name, batch), "different numbers") == some_rows(
        batch.rows[[5, 6]].tolist()
    )
    harmless = batch_of(["1990–1995", "25", "B-52"], [["1990-1995"], ["2.5", "25"], ["b52"]])
    assert not notes_of(name, harmless)


@pytest.mark.parametrize(
    ("candidate", "reference", "expected"),
    [
        ("It was built by the Romans, I think.", "The Romans", [1, 1, 1, 1]),
        ("I know", "no", [1, 0, 1, 1]),
        ("Romans", "the ancient Romans", [0, 0, 0, 0]),
        ("the 2004–05 season", "2004-05", [0, 0, 1, 0]),
        ("首都是台北。", "台北", [1, 1, 1, 1]),
        ("Mostly A+.", "A+", [1, 1, 1, 1]),
        ("Mostly a B+.", "A+", [0, 0, 0, 1]),
        ("", "*", [0, 0, 0, 1]),
    ],
)
def test_contains(candidate, reference, expected):
    options = ["", "whole_words=true", "punctuation=all", "variant=squad"]
    assert [score_one(f"contains({each})", candidate, reference) for each in options] == expected


def test_a_bound_is_part_of_its_number():
    pairs = [(">5", "<5"), ("<=5%", "<5%"), ("5 years", "<5 years"), ("< 5 Years", "<5 years")]
    assert [metaeval.score_text(*pair, "relaxed_accuracy") for pair in pairs] == [0, 0, 0, 1]
    with pytest.warns(metaeval.MetaevalWarning, match="different numbers"):
        assert metaeval.score_text(">5", "<5", "exact_match") == 1


DIFFERENT_NUMBERS = [
    ("-$5 million", "$5 million"),
    ("-€3 bn", "€3 bn"),
    ("+$2 million", "-$2 million"),
    ("−US$4 m", "US$4 m"),
    ("-USD 4", "USD 4"),
    ("<$5 each", ">$5 each"),
    ("<-$5 each", "<$5 each"),
    ("p<0.05", "p>0.05"),
    ("−5 kg", "5 kg"),
    ("-.5 kg", ".5 kg"),
    ("-½", "½"),
    ("气温是-5度", "气温是5度"),
    ("(3,-5)", "(3,+5)"),
    ("1e-5 m", "1e5 m"),
    ("5+ years", "5 years"),
    ("1-2", "1/2"),
    ("3:1", "3/1"),
    ("1／2", "1–2"),
    ("2^3", "2*3"),
    ("10^-3", "10^3"),
    ("$5-$10", "$5/$10"),
    ("5%/10%", "5%:10%"),
    ("1 - 2", "1 / 2"),
]
SAME_NUMBERS = [
    ("−5", "-5"),
    ("−5 kg", "-5 kg"),
    ("-$5 million", "$-5 million"),
    ("-€3 bn", "€−3 bn"),
    ("+$2 million", "$2 million"),
    ("1–2", "1-2"),
    ("2020/01/02", "2020-01-02"),
    ("2004/05", "2004–05"),
    ("COVID-19", "covid19"),
    ("in 2010: 5 ships", "in 2010, 5 ships"),
]


def test_a_sign_or_the_mark_between_two_numbers_is_never_lost_in_silence():
    pairs = DIFFERENT_NUMBERS + SAME_NUMBERS
    batch = batch_of([pair[0] for pair in pairs], [[pair[1]] for pair in pairs])
    strict = scores_of("relaxed_accuracy(tolerance=0)", batch)
    assert [pair for pair, score in zip(pairs, strict, strict=True) if score] == SAME_NUMBERS
    # exact_match drops punctuation, and keeps symbols such as the minus sign.
    merged = [at for at, pair in enumerate(DIFFERENT_NUMBERS) if "−" not in pair[0]]
    matched = scores_of("exact_match", batch)[: len(DIFFERENT_NUMBERS)]
    assert matched.nonzero()[0].tolist() == merged
    assert counts_of("exact_match", batch)[:, 1].nonzero()[0].tolist() == merged
    assert distorted(notes_of("exact_match", batch), "different numbers") == some_rows(merged)


def test_token_f1_does_not_count_the_dash_of_a_range_as_a_word():
    batch = batch_of(["1990 - 1995", "-$5 million", "1/2"], [["1990"], ["$5 million"], ["1-2"]])
    assert distorted(notes_of("token_f1", batch), "different numbers") == "2 rows (1, 2)"


def test_contains_warns_of_a_number_inside_another():
    batch = batch_of(["in 1990", "in the 1990s", "$950.00"], [["19"], ["1990"], ["950"]])
    assert scores_of("contains", batch).tolist() == [1, 1, 1]
    assert distorted(notes_of("contains", batch), "the reference's number") == "1 row (0)"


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
        differing = np.flatnonzero(scores != scores_of("contains", batch))
        assert all({"*", "A+"} & set(batch.references[row]) for row in differing)


@pytest.mark.parametrize(
    ("spec", "candidate", "marked"),
    [
        ("contains", "Built by the (ancient) Romans, long ago", ["(ancient)", "Romans,"]),
        ("contains", "Greeks", []),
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
