"""BLEU, chrF and ROUGE: their options, their corpus forms, and what all overlap metrics promise."""

from pathlib import Path

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF

import metaeval
from metaeval.errors import InputError
from metaeval.metrics.specs.parsing import parse_spec
from tests.metrics.batches import (
    batch_of,
    corpus_score_of,
    counts_of,
    notes_of,
    random_batch,
    score_one,
    scores_of,
)

WORDS = ["a", "A", "cats", "cat", "running", "(ran)", "it's", "3.5,", "end.", "\n", "ox!"]
SPECS = [
    *["bleu", "chrf", "chrf(word_order=2)", "rouge1", "rouge2", "rougeL", "rougeLsum", "rougeS"],
    *["rougeSU(skip=4)", "cider", "cider(variant=plain)", "rouge1(refs=mean,measure=r)"],
    *["bleu(smooth=none)", "bleu(variant=coco)", "rougeL(variant=coco)", "cider(variant=coco)"],
]


def assert_equals_sacrebleu(spec, batch, for_rows, for_corpus):
    rows = zip(batch.candidates, batch.references, strict=True)
    expected = [for_rows.sentence_score(*row).score / 100 for row in rows]
    np.testing.assert_allclose(scores_of(spec, batch), expected, rtol=0, atol=1e-12)
    streams = [[(*texts, None, None)[n] for texts in batch.references] for n in range(3)]
    corpus = for_corpus.corpus_score(batch.candidates, streams).score / 100
    assert corpus_score_of(spec, batch) == pytest.approx(corpus, abs=1e-12)


@pytest.mark.parametrize("smooth", ["exp", "floor", "add-k", "none"])
@pytest.mark.parametrize(
    ("order", "tokenizer", "lowercase", "longest"),
    [(4, "13a", False, 12), (4, "whitespace", True, 3), (1, "13a", True, 4), (6, "char", False, 5)],
)
def test_bleu_equals_sacrebleu(smooth, order, tokenizer, lowercase, longest):
    peer = {"tokenize": tokenizer.replace("whitespace", "none"), "lowercase": lowercase}
    peer |= {"smooth_method": smooth, "max_ngram_order": order}
    options = f"order={order},smooth={smooth},tokenizer={tokenizer},lowercase={lowercase}"
    assert_equals_sacrebleu(
        f"bleu(variant=sacrebleu,{options})",
        random_batch(order, WORDS, longest=longest),
        BLEU(**peer, effective_order=True),
        BLEU(**peer),
    )


@pytest.mark.parametrize("smooth", ["exp", "floor", "add-k", "none"])
@pytest.mark.parametrize("longest", [1, 2, 3, 12])
def test_bare_bleu_leaves_out_the_orders_that_a_system_is_too_short_for(smooth, longest):
    batch = random_batch(0, ["red", "dog", "runs"], longest=longest, shortest=1)
    peer = BLEU(smooth_method=smooth, effective_order=True)
    assert_equals_sacrebleu(f"bleu(smooth={smooth})", batch, peer, peer)
    earlier = f"bleu(smooth={smooth},effective_order=rows)"
    assert_equals_sacrebleu(earlier, batch, peer, BLEU(smooth_method=smooth))
    perfect = batch_of([texts[-1] for texts in batch.references], batch.references)
    assert set(scores_of(f"bleu(smooth={smooth})", perfect)) == {1}
    assert corpus_score_of(f"bleu(smooth={smooth})", perfect) == 1


@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
def test_a_perfect_system_of_short_answers_has_a_bleu_of_one():
    path = Path(__file__).parents[1] / "cases/inputs/defaults/short_answers.csv"
    specs = ["bleu", "bleu(effective_order=rows)", "bleu(variant=sacrebleu)"]
    systems = metaeval.score_systems(path, specs, draws=0).set_index("metric")
    assert systems.loc[specs, "score"].tolist() == [1, 0, 0]
    assert "effective_order=always" in parse_spec("bleu").signature


def test_bleu_says_when_a_few_long_answers_decide_a_systems_score():
    assert not notes_of("bleu", batch_of(["red", "two"], [["red"], ["six"]]))
    batch = batch_of(["red", "two", "big dog"], [["red"], ["two"], ["cat"]])
    assert "(2 of 3) are too short to hold a 2-gram" in notes_of("bleu", batch)["too_short"]


@pytest.mark.parametrize("word_order", [0, 1, 2])
@pytest.mark.parametrize("longest", [2, 12])
def test_chrf_equals_sacrebleu(word_order, longest):
    spec, peer = f"chrf(variant=sacrebleu,word_order={word_order})", CHRF(word_order=word_order)
    assert_equals_sacrebleu(spec, random_batch(0, WORDS, 150, longest), peer, peer)


def test_chrf_in_lower_case_equals_sacrebleu():
    batch, peer = (
        random_batch(0, ["Cat", "cat", "THE", "the,", "Sat"]),
        CHRF(word_order=2, lowercase=True),
    )
    assert_equals_sacrebleu(
        "chrf(variant=sacrebleu,word_order=2,lowercase=true)", batch, peer, peer
    )


def test_coco_corpus_bleu_is_the_unsmoothed_one_up_to_its_guards():
    batch = random_batch(0, ["a", "b", "c"], shortest=1)
    streams = [[(*texts, None, None)[n] for texts in batch.references] for n in range(3)]
    expected = BLEU(smooth_method="none").corpus_score(batch.candidates, streams).score / 100
    assert corpus_score_of("bleu(variant=coco)", batch) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["rouge1", "rouge2", "rougeL", "rougeLsum"])
@pytest.mark.parametrize("stem", [False, True])
def test_rouge_equals_rouge_score(name, stem):
    batch, peer = random_batch(0, WORDS, longest=25), RougeScorer([name], use_stemmer=stem)
    expected = [
        peer.score_multi(*row)[name] for row in zip(batch.references, batch.candidates, strict=True)
    ]
    ours = [scores_of(f"{name}(variant=rouge_score,stem={stem},measure={m})", batch) for m in "prf"]
    np.testing.assert_allclose(np.transpose(ours), expected, rtol=0, atol=1e-12)


def test_coco_rouge_takes_precision_and_recall_from_different_references():
    assert score_one("rougeL(variant=coco)", "a b c", "a", "a b c d e") == pytest.approx(1)
    assert score_one("rougeL(variant=coco)", "a", "a b") == pytest.approx(2.44 * 0.5 / (0.5 + 1.44))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("measure=p", 3 / 4),
        ("measure=r", 1),
        ("measure=p,stem=true", 1),
        ("measure=r,refs=mean", (1 + 3 / 8) / 2),
        ("refs=mean", (2.44 * 0.5 / (1 + 1.44 * 0.5) + 2.44 * 3 / (4 + 1.44 * 8)) / 2),
    ],
)
def test_coco_rouge_takes_the_options_of_the_bare_name(options, expected):
    references = "red kite", "one red kite flying over the green hills"
    score = score_one(f"rougeL(variant=coco,{options})", "red kite over hill", *references)
    assert score == pytest.approx(expected)


def test_coco_bleu_can_be_smoothed():
    texts = "a red kite flies", "a red hawk flies"
    assert score_one("bleu(variant=coco)", *texts) < 1e-6
    expected = (3 / 4 * 1 / 3 * 0.1 / 2 * 0.1 / 1) ** 0.25
    assert score_one("bleu(variant=coco,smooth=floor)", *texts) == pytest.approx(expected)


def test_a_repeated_word_is_clipped_to_two_sevenths():
    references = "the cat is on the mat", "there is a cat on the mat"
    assert score_one("bleu(order=1)", "the " * 7, *references) == pytest.approx(2 / 7)


@pytest.mark.parametrize(
    ("spec", "candidate", "expected"),
    [
        # Each text has six skip-bigrams. The first three candidates are those of Lin (2004).
        ("rougeS(stem=false)", "police kill the gunman", 3 / 6),
        ("rougeS(stem=false)", "the gunman kill police", 1 / 6),
        ("rougeS(stem=false)", "the gunman police killed", 2 / 6),
        ("rougeS", "police kill the gunman", 1),
        # Reversed: no skip-bigram, but four words out of 6 + 4 units.
        ("rougeS", "gunman the killed police", 0),
        ("rougeSU", "gunman the killed police", 4 / 10),
        # One skip-bigram, which the reference has across a gap of two words.
        ("rougeS(measure=r)", "police gunman", 1 / 6),
        ("rougeS(measure=p,skip=2)", "police gunman", 1),
        ("rougeS(measure=p,skip=1)", "police gunman", 0),
        # Two of the candidate's 1 + 2 units, and of the reference's 5 + 4.
        ("rougeSU(skip=1)", "police gunman", 2 * 2 / (3 + 9)),
    ],
)
def test_skip_bigram_examples(spec, candidate, expected):
    assert score_one(spec, candidate, "police killed the gunman") == pytest.approx(expected)


def test_skip_bigrams_without_a_gap_are_bigrams():
    batch = random_batch(0, WORDS)
    np.testing.assert_array_equal(scores_of("rougeS(skip=0)", batch), scores_of("rouge2", batch))


@pytest.mark.parametrize("name", ["bleu", "chrf"])
def test_a_row_without_a_reference_adds_nothing_to_a_corpus_score(name):
    alone = batch_of(["a b c d e"], [["a b c d f"]])
    padded = batch_of(["a b c d e", "g h i j k"], [["a b c d f"], [" "]])
    assert corpus_score_of(name, padded) == corpus_score_of(name, alone)
    assert np.isnan(corpus_score_of(name, batch_of(["a"], [[]])))
    assert parse_spec(name).has_corpus_score
    assert not parse_spec(f"{name}(aggregate=mean)").has_corpus_score


@pytest.mark.parametrize("spec", SPECS)
def test_counts_do_not_depend_on_how_rows_are_sharded(spec):
    metric, batch = parse_spec(spec), random_batch(0, WORDS)
    fitted, whole = metric.fit(batch), counts_of(spec, batch)
    for positions in np.split(np.random.default_rng(0).permutation(len(batch)), [0, 1, 20]):
        np.testing.assert_array_equal(metric.count(batch.take(positions), fitted), whole[positions])


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("candidates", [["", " "], ["a b", "c"]])
def test_a_batch_without_references_is_undefined(spec, candidates):
    metric, batch = parse_spec(spec), batch_of(candidates, [[], []])
    assert np.isnan(scores_of(spec, batch)).all()
    assert notes_of(spec, batch)["undefined_rows"].endswith(
        " 2 rows (0, 1) with no usable reference."
    )
    assert len(metric.explain(batch, metric.fit(batch))) == 2


@pytest.mark.parametrize("spec", SPECS)
def test_a_signature_reads_back_as_the_same_metric(spec):
    metric = parse_spec(spec)
    assert parse_spec(metric.signature) == metric


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("bleu(variant=coco,effective_order=always)", "Leave out effective_order"),
        ("bleu(order=0)", "order must be from 1"),
        ("bleu(tokenizer=ptb,lowercase=false)", "tokenizer=ptb implies lowercase=true"),
        ("chrf(word_order=-1)", "word_order must be from 0"),
        ("rouge1(variant=coco)", "rouge_score"),
        ("rouge2(tokenizer=char,stem=true)", "implies stem=false"),
        ("rougeS(skip=-1)", "skip must be 0 or more"),
        ("cider(aggregate=corpus)", "no option 'aggregate'"),
    ],
)
def test_a_contradictory_option_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        parse_spec(spec)


@pytest.mark.parametrize(
    ("spec", "candidate", "references", "note"),
    [
        ("bleu(variant=sacrebleu)", "yes", ["yes"], "too short"),
        ("bleu(variant=sacrebleu)", "a b c d", ["a b c d", ""], "no word in a reference"),
        ("chrf(variant=sacrebleu)", "a", ["a", " "], "no word in a reference"),
        ("rouge1(variant=rouge_score)", "кот", ["кот"], "no word in a reference"),
        ("rougeLsum(variant=rouge_score)", "One. Two.", ["Two. One."], "No text has a line break"),
    ],
)
def test_a_trap_gets_a_note(spec, candidate, references, note):
    assert note in " ".join(notes_of(spec, batch_of([candidate], [references])).values())


@pytest.mark.parametrize("spec", SPECS)
def test_ordinary_data_gets_no_note(spec):
    texts = ["the tide turns at six", "gulls follow the old ferry"]
    assert notes_of(spec, batch_of(texts, [[text] for text in texts])) == {}
