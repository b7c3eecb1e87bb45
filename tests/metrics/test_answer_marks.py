"""The answer metrics drop the punctuation of prose, and keep what tells answers apart."""

import random
from pathlib import Path

import pandas as pd
import pytest

import metaeval
from metaeval.metrics.specs.parsing import parse_spec
from tests.metrics.batches import batch_of, notes_of, score_one, scores_of

# No two answers of a line are the same.
DIFFERENT = [
    ["5", "-5", ".5", "5%", "<5", ">5", "<=5", "5+", "$5", "-$5", "€5", "5'", '5"', "~5"],
    ["12", "1/2", "1-2", "1.2", "1:2", "1,2", "1*2", "1^2", "1+2", "1 2", "1/-2"],
    ["330", "3:30", "3.30"],
    ["3.1", "3.10"],
    ["1,200", "1.200"],
    ["", "A", "A+", "A-", "A*", "the", "+", "-", "?"],
    ["C", "C++", "C#", "C♯"],
    ["B", "A, B"],
    ["vitamin", "vitamin A"],
    ["type O", "type O-", "type O+."],
    ["x", "-x", "x/2", "x*2", "x-2", "x+2", "x^2"],
    ["x / 2", "x * 2", "x - 2"],
    ["(1+2)*3", "1+2*3"],
    ["-$5 million", "$5 million"],
    ["−US$4 m", "US$4 m"],
    ["-USD 4", "USD 4"],
    ["<-$5 each", "<$5 each", ">$5 each"],
    ["p<0.05", "p>0.05"],
    ["-.5 kg", ".5 kg", "5 kg"],
    ["-½", "½"],
    ["气温是-5度", "气温是5度"],
    ["(3,-5)", "(3,+5)"],
    ["1e-5 m", "1e5 m"],
    ["10^-3", "10^3"],
    ["$5-$10", "$5/$10"],
    ["5%/10%", "5%:10%"],
    ["1 - 2", "1 / 2"],
]
# All the answers of a line are.
SAME = [
    ["cat", "The cat.", "a cat", "**Cat**", "*cat*", "`cat`", '"cat"', "- cat", "# Cat", "cat…"],
    ["-5", "−5", "–5", "(-5).", "**-5**", "“-5”", "_-5_", "－５"],
    ["5", "5.", "+5", '"5"', "'5'", "“5”", "[5]", "5,"],
    ["1,200,000", "1200000", "12,00,000"],
    ["5%", "5 %", "5 percent", "5％"],
    ["<5 years", "< 5 Years"],
    ["<=5 m", "≤ 5 m"],
    ["+$2 million", "$2 million", "$ 2 million"],
    ["1990-95", "1990–95", "1990 – 95", "1990/95"],
    ["1/2", "1 / 2", "1／2"],
    ["2020/01/02", "2020-01-02"],
    ["A", "a.", "(A)", "**A**"],
    ["A-", "a−", "A-."],
    ["COVID-19", "covid19"],
    ["U.S.-based", "US-based"],
    ["it's", "it’s", "its"],
    ["The Beatles", "Beatles, The"],
    ["John A. Macdonald", "John A Macdonald"],
    ["in 2010: 5 ships", "in 2010, 5 ships"],
    [r"\frac{1}{2}", r"$\frac{1}{2}$"],
]
METRICS = ["exact_match", "token_f1", "relaxed_accuracy(tolerance=0)"]


def matching_pairs(spec, lines):
    pairs = [(a, b) for line in lines for a in line for b in line if b and a != b]
    scores = scores_of(spec, batch_of([a for a, _ in pairs], [[b] for _, b in pairs]))
    return dict(zip(pairs, scores == 1, strict=True))


@pytest.mark.parametrize("spec", METRICS[:2])
def test_different_answers_do_not_match(spec):
    assert not [pair for pair, matches in matching_pairs(spec, DIFFERENT).items() if matches]


def test_relaxed_accuracy_tells_them_apart_too_where_they_are_not_numbers():
    lines = DIFFERENT[5:]
    assert not [pair for pair, matches in matching_pairs(METRICS[2], lines).items() if matches]


@pytest.mark.parametrize("spec", [*METRICS, "contains", "contains(whole_words=true)"])
def test_one_answer_in_another_form_matches(spec):
    assert not [pair for pair, matches in matching_pairs(spec, SAME).items() if not matches]


def test_prose_around_an_answer_never_changes_it():
    generator = random.Random(0)
    answers = [text for line in DIFFERENT + SAME for text in line if text[-1:].isalnum()]
    answers = [text for text in answers if text != "the"]
    forms = ["{}.", " {} ", "({})", "“{}”", "**{}**", "{}!", "{}。"]
    dressed = [generator.choice(forms).format(text) for text in answers * 5]
    scores = scores_of("exact_match", batch_of(dressed, zip(answers * 5)))
    assert not [text for text, score in zip(dressed, scores, strict=True) if not score]


def test_a_system_that_drops_minus_signs_is_wrong():
    path = Path(__file__).parents[1] / "cases/inputs/defaults/signs.csv"
    specs = ["exact_match", "token_f1", "contains"]
    earlier = ["exact_match(punctuation=all)", "token_f1(punctuation=all)"]
    scores = metaeval.score(path, specs + earlier)
    means = scores[pd.read_csv(path)["system"] == "signflip"][specs + earlier].mean()
    assert means.tolist() == [0.26, 0.26, 0.26, 1, 1]


def test_a_number_is_one_word_of_token_f1():
    assert score_one("token_f1", "-5 degrees", "5 degrees") == 0.5
    assert score_one("token_f1", "3-2", "2-3") == 0
    assert score_one("token_f1", "Paris - France", "Paris") == pytest.approx(2 / 3)


@pytest.mark.parametrize("name", ["exact_match", "token_f1", "contains", "relaxed_accuracy"])
def test_the_signature_says_which_marks_go_and_no_warning_is_needed(name):
    assert "punctuation=prose" in parse_spec(name).signature
    assert parse_spec(name).label == name
    assert not notes_of(name, batch_of(["-4", "2019"], [["4"], ["2021"]]))
