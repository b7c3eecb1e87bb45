import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from metaeval.data.catalogue.registry import load_entry
from metaeval.metrics.meteor.metric import Match, Meteor
from metaeval.scoring.batches import to_batch
from tests import nltk_wordnet
from tests.metrics.batches import (
    batch_of,
    corpus_score_of,
    distorted,
    notes_of,
    random_batch,
    score_one,
    scores_of,
)

needs_wordnet = pytest.mark.skipif(not nltk_wordnet.FOLDER.is_dir(), reason=nltk_wordnet.MISSING)

TEXT = (
    "the a as is was be go went goes run running runs car cars auto automobile machine geese goose "
    "big large better good well 3 three Dog dog's frank US America . ,"
)
WORDS = TEXT.split()


def meteor_15(precision, recall, chunks, matches):
    mean = precision * recall / (0.85 * precision + 0.15 * recall)
    return mean * (1 - 0.6 * (chunks / matches) ** 0.2)


@pytest.mark.parametrize("text", ["yes", "The ferry leaves at noon.", "Паром уходит", "小狗在睡觉"])
def test_identical_texts_score_one(text):
    assert score_one("meteor", text, text) == pytest.approx(1)


def test_stages_and_function_words_are_weighted():
    # "the" is exact, "dogs" a stem and "auto" a synonym. "chased" and "near", "a" are left over.
    credit = 0.25 + 0.6 * 0.75 + 0.8 * 0.75
    expected = meteor_15(credit / 2.5, credit / 2.25, chunks=2, matches=3)
    assert score_one("meteor", "the dogs chased auto", "the dog near a car") == pytest.approx(
        expected
    )


def test_a_system_is_scored_on_summed_counts_unless_asked():
    batch = batch_of(["red fox", "green frog", "ignored"], [["red fox"], ["frog pond lily"], [""]])
    assert corpus_score_of("meteor", batch) == pytest.approx(meteor_15(3 / 4, 3 / 5, 1, 3))
    assert Meteor().has_corpus_score
    assert not Meteor(aggregate="mean").has_corpus_score
    assert not Meteor(variant="nltk").has_corpus_score


def test_short_words_are_not_taken_for_plurals():
    assert score_one("meteor", "is", "iodine") == 0


@pytest.mark.parametrize("spec", ["meteor", "meteor(variant=classic)", "meteor(variant=nltk)"])
def test_a_row_does_not_depend_on_the_rest_of_its_batch(spec):
    batch = random_batch(0, WORDS, rows=150)
    alone = [scores_of(spec, batch.take(np.array([row])))[0] for row in range(len(batch))]
    np.testing.assert_array_equal(scores_of(spec, batch), alone)


def test_the_alignment_is_returned_and_explained():
    candidate, reference = "The dogs sold an automobile!", "The dog sold a car."
    batch = batch_of([candidate, "x", ""], [["bread", reference], [" "], ["bread"]])
    alignment, missing, empty = Meteor().align(batch)
    assert (alignment.reference, missing, empty.matches) == (1, None, [])
    assert alignment.matches == [
        Match(0, 0, "exact"),
        Match(1, 1, "stem"),
        Match(2, 2, "exact"),
        Match(4, 4, "synonym"),
    ]
    explanation = Meteor().explain(batch, None)[0]
    assert "4 matches in 2 chunks" in explanation.text
    assert "By stem: dogs ~ dog. By synonym: automobile ~ car." in explanation.text
    marked = [candidate[start:end] for start, end in explanation.candidate_spans]
    assert marked == ["The", "dogs", "sold", "automobile"]
    assert reference[slice(*explanation.reference_spans[-1])] == "car"


def test_texts_without_tokens_can_be_explained():
    assert len(Meteor().explain(batch_of([""], [[""]]), None)) == 1


def test_a_search_that_reaches_its_bound_says_so():
    batch = random_batch(1, ["red", "blue"], rows=3, shortest=150, longest=150)
    assert distorted(notes_of("meteor", batch), "the text is so long") == "3 rows (0, 1, 2)"
    assert notes_of("meteor", random_batch(1, WORDS[:-2], shortest=1)) == {}


def test_one_word_repeated_twenty_thousand_times_is_one_chunk():
    batch = batch_of(["dog " * 20_000, "dog " * 10_000], [["dog " * 20_000]] * 2)
    assert scores_of("meteor", batch) == pytest.approx([1, meteor_15(1, 0.5, 1, 10_000)])


@needs_wordnet
def test_the_nltk_variant_equals_nltk_on_random_texts():
    batch = random_batch(2, WORDS, rows=300)
    theirs = nltk_wordnet.nltk_meteor(batch.candidates, batch.references)
    np.testing.assert_allclose(scores_of("meteor(variant=nltk)", batch), theirs, atol=1e-12)


@pytest.mark.slow
@needs_wordnet
def test_the_nltk_variant_equals_nltk_on_flickr8k(data_folder):
    batch = to_batch(load_entry("flickr8k-expert"))
    sample = batch.take(np.arange(0, len(batch), 12))
    theirs = nltk_wordnet.nltk_meteor(sample.candidates, sample.references)
    np.testing.assert_allclose(scores_of("meteor(variant=nltk)", sample), theirs, atol=1e-12)


@pytest.mark.slow
def test_on_flickr8k_it_follows_meteor_15_and_the_experts(expected_folder):
    dataset = load_entry("flickr8k-expert")
    ours = scores_of("meteor", to_batch(dataset))
    theirs = pd.read_csv(expected_folder / "flickr8k-expert.csv.gz")["METEOR_no_paraphrase"]
    assert np.corrcoef(ours, theirs)[0, 1] >= 0.95
    ratings = dataset.ratings
    assert kendalltau(ours[ratings["candidate"]], ratings["value"], variant="c")[0] >= 0.413


def test_half_an_emoji_is_a_token_like_any_other():
    score = score_one("meteor(tokenizer=13a)", "cafés \ud83d", "café \ud83d")
    assert score == pytest.approx((0.6 * 0.75 + 0.25) / (0.75 + 0.25))
