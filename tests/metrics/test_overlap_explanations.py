import re

import pytest

from metaeval.metrics.specs.parsing import parse_spec
from tests.metrics.batches import batch_of, random_batch, scores_of

BATCH = batch_of(
    ["Dogs chase the the red ball.", "two women ride", "anything"],
    [["", "a boat", "The red ball, and a dog"], ["two men ride"], []],
)


def explain(spec, batch=BATCH):
    metric = parse_spec(spec)
    return metric.explain(batch, metric.fit(batch))


def marked(spec, batch=BATCH):
    first = explain(spec, batch)[0]
    candidate, reference = batch.candidates[0], batch.references[0][first.reference]
    return (
        [candidate[start:end] for start, end in first.candidate_spans],
        [reference[start:end] for start, end in first.reference_spans],
    )


@pytest.mark.parametrize(
    ("spec", "in_candidate", "in_reference"),
    [
        ("bleu", "red ball", "red ball"),
        ("rouge1", "Dogs the red ball", "The red ball dog"),
        ("rouge2", "the red ball", "The red ball"),
        ("rougeL", "the red ball", "The red ball"),
        ("rougeLsum", "the red ball", "The red ball"),
        ("rougeS", "the the red ball", "The red ball"),
        ("rougeSU", "Dogs the the red ball", "The red ball dog"),
        ("cider", "the red ball", "The red ball"),
        ("chrf", "he red ball", "he red ball"),
    ],
)
def test_what_matched_is_marked_in_the_closest_reference(spec, in_candidate, in_reference):
    assert marked(spec) == (in_candidate.split(), in_reference.split())
    first, _, last = explain(spec)
    assert first.reference == 2
    assert (last.text, last.reference) == ("There is no usable reference.", None)


@pytest.mark.parametrize("spec", ["bleu", "cider", "rouge1", "meteor", "token_f1"])
def test_what_matches_only_another_reference_is_not_marked(spec):
    batch = batch_of(
        ["big red ball outside", "two women ride"], [["big red ball", "outside"], ["two men ride"]]
    )
    assert marked(spec, batch) == (["big", "red", "ball"],) * 2


def test_bleu_gives_its_precisions_and_brevity_penalty():
    (only,) = explain("bleu(order=2)", batch_of(["the the cat"], [["the cat sat down"]]))
    assert only.text == (
        "Precisions: 1-grams 2/3, 2-grams 1/2. Brevity penalty 0.72, for 3 tokens against 4."
    )


def test_rouge_gives_its_matched_words():
    assert explain("rouge1")[1].text == (
        "2 words matched, of 3 in the candidate and 3 in the closest reference: two, ride."
    )


def test_rouge_lsum_marks_sentences_in_any_order():
    batch = batch_of(["We left. Rain fell hard."], [["Rain fell.\nThey left."]])
    assert marked("rougeLsum", batch) == (["left", "Rain", "fell"], ["Rain", "fell", "left"])


@pytest.mark.parametrize("spec", ["cider", "cider(variant=plain)"])
def test_ciders_ngrams_add_up_to_its_score(spec):
    batch = random_batch(0, list("abcdefghij"), longest=4, shortest=1)
    checked = 0
    for explanation, score in zip(explain(spec, batch), scores_of(spec, batch), strict=True):
        gains = [float(gain) for gain in re.findall(r'" (\d+\.\d\d)', explanation.text)]
        assert gains == sorted(gains, reverse=True)
        if len(gains) < 5:  # Then none was left out.
            assert sum(gains) == pytest.approx(score, abs=0.02)
            checked += bool(gains)
    assert checked > 10


@pytest.mark.parametrize(
    ("spec", "words"),
    [("rouge1(refs=mean)", "mean over all"), ("rougeL(variant=coco)", "best recall of any")],
)
def test_rouge_says_when_the_closest_reference_does_not_give_the_score(spec, words):
    batch = batch_of(["red kite"] * 2, [["red kite", "a hawk"], ["red kite"]])
    several, single = parse_spec(spec).explain(batch, None)
    assert words in several.text
    assert words not in single.text
