import re
import unicodedata

import jiwer
import numpy as np
import pandas as pd
import pytest
from sacrebleu.metrics import TER

from metaeval.data.catalogue.registry import load_entry
from metaeval.errors import InputError
from metaeval.metrics.specs.parsing import parse_spec
from metaeval.scoring.batches import to_batch
from tests.metrics.batches import (
    batch_of,
    corpus_score_of,
    notes_of,
    random_batch,
    score_one,
    scores_of,
)

TED = ["wmt21-ted-ende", "wmt21-ted-zhen"]
WORDS = ["turn", "Turn", "left", "left,", "right", "here", "über", "don't", "now."]


def first_references(batch):
    return [texts[0] for texts in batch.references]


def sacrebleu_ter(batch):
    rows = zip(batch.candidates, batch.references, strict=True)
    return [TER().sentence_score(*row).score / 100 for row in rows]


@pytest.mark.parametrize(("spec", "peer"), [("wer", jiwer.wer), ("cer", jiwer.cer)])
def test_rows_and_systems_equal_jiwer(spec, peer):
    batch = random_batch(0, WORDS, shortest=1)
    rows = zip(batch.candidates, batch.references, strict=True)
    lowest = [min(peer(text, candidate) for text in texts) for candidate, texts in rows]
    np.testing.assert_allclose(scores_of(spec, batch), lowest)

    candidates, references = [*batch.candidates, "said in silence"], [*first_references(batch), ""]
    single = batch_of(candidates, [[text] for text in references])
    assert corpus_score_of(spec, single) == pytest.approx(peer(references, candidates))


@pytest.mark.parametrize("name", ["wer", "cer"])
def test_normalisation_is_asked_for_and_shown(name):
    texts = "good morning anna", "Good morning — Anna."
    assert score_one(f"{name}(lowercase=true)", *texts) > 0
    assert score_one(f"{name}(strip_punctuation=true)", *texts) > 0
    assert score_one(f"{name}(lowercase=true,strip_punctuation=true)", *texts) == 0
    assert np.isnan(score_one(f"{name}(strip_punctuation=true)", "so", "..."))
    assert "lowercase=false,strip_punctuation=false" in parse_spec(name).signature


@pytest.mark.parametrize("name", ["wer", "cer", "ter"])
def test_bare_names_read_any_script(name):
    assert score_one(name, unicodedata.normalize("NFD", "café"), "café") == 0
    assert score_one(name, "小狗睡觉", "小猫睡觉") == 0.25
    assert not parse_spec(name).about.higher_is_better


@pytest.mark.parametrize("name", ["wer", "ter"])
def test_insertions_without_a_reference_count_for_the_system_only(name):
    batch = batch_of(["turn left", "thanks for watching"], [["turn right"], [" "]])
    np.testing.assert_array_equal(scores_of(name, batch), [0.5, np.nan])
    assert corpus_score_of(name, batch) == 2
    assert "the 3 insertions" in notes_of(name, batch)["insertions_counted"]
    assert "insertions_counted" not in notes_of(f"{name}(aggregate=mean)", batch)
    assert np.isnan(score_one(name, "alone"))


def test_wer_explains_its_edits():
    candidate, reference = "so - turn right here", "Turn left here, please"
    metric = parse_spec("wer(lowercase=true,strip_punctuation=true)")
    found = metric.explain(batch_of([candidate], [["no", reference]]), None)[0]
    assert found.text == "1 substitution, 1 deletion and 1 insertion, for 4 words."
    assert found.reference == 1
    assert [candidate[slice(*span)] for span in found.candidate_spans] == ["turn", "here"]
    assert [reference[slice(*span)] for span in found.reference_spans] == ["Turn", "here,"]


def test_ter_explains_its_edits():
    candidate, reference = "at noon our ferry leaves", "The ferry leaves at noon"
    batch = batch_of([candidate] * 3, [["", "our boat", reference], [reference], []])
    several, single, missing = parse_spec("ter").explain(batch, None)
    assert scores_of("ter", batch)[:2].tolist() == [2 / 3.5, 2 / 5]
    assert re.findall(r"\d(?:\.\d)?", several.text + single.text) == ["2", "3.5", "2", "5"]
    assert (several.reference, missing.reference) == (2, None)
    marked = [candidate[slice(*span)] for span in several.candidate_spans]
    assert marked == ["at", "noon", "ferry", "leaves"]
    assert sorted(reference[slice(*span)] for span in several.reference_spans) == sorted(marked)


@pytest.mark.slow
def test_wer_equals_jiwer_on_stsb(data_folder, expected_folder):
    rows = pd.read_csv(data_folder / "stsb" / "stsb-en-test.csv", header=None)
    expected = pd.read_csv(expected_folder / "stsb.csv.gz").query("split == 'test'")
    batch = batch_of(rows[0], [[text] for text in rows[1]])
    np.testing.assert_allclose(scores_of("wer", batch), expected["wer"], rtol=0, atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("name", TED)
def test_wer_equals_jiwer_on_the_ted_talks(data_folder, name):
    batch = to_batch(load_entry(name))
    theirs = jiwer.wer(first_references(batch), list(batch.candidates))
    assert corpus_score_of("wer", batch) == pytest.approx(theirs, abs=1e-12)


def test_ter_counts_a_moved_phrase_once():
    assert score_one("ter", "at noon the ferry leaves", "The ferry leaves at noon") == 0.2


@pytest.mark.parametrize(("words", "longest", "rows"), [(3, 8, 150), (9, 16, 60), (60, 70, 6)])
def test_ter_equals_sacrebleu_on_random_texts(words, longest, rows):
    batch = random_batch(words, [f"w{n}" for n in range(words)], rows=rows, longest=longest)
    ours = scores_of("ter(variant=sacrebleu)", batch)
    np.testing.assert_allclose(ours, sacrebleu_ter(batch), rtol=0, atol=1e-12)


def test_ter_equals_sacrebleu_where_lengths_are_far_apart():
    long = " ".join(f"w{n % 37}" for n in range(170))
    shorts = ["w5", "w30 w2 w9", "w3 w4 w5 w1 w2 w36 w20"]
    batch = batch_of([*shorts, long, long, long], [[long]] * 3 + [[text] for text in shorts])
    np.testing.assert_allclose(scores_of("ter", batch), sacrebleu_ter(batch))


def test_ter_gives_up_where_sacrebleu_does_and_says_so():
    batch = batch_of(["a " * 9 + "b " * 9], [["b " * 9 + "a " * 9]])
    np.testing.assert_allclose(scores_of("ter", batch), sacrebleu_ter(batch))
    assert "best moves reached its bound" in notes_of("ter", batch)["distorted_rows"]


def test_corpus_ter_equals_sacrebleu():
    batch = random_batch(1, WORDS, shortest=1)
    references = [first_references(batch), first_references(batch)[::-1]]
    ours = corpus_score_of("ter", batch_of(batch.candidates, zip(*references, strict=True)))
    assert ours == pytest.approx(TER().corpus_score(batch.candidates, references).score / 100)


@pytest.mark.slow
@pytest.mark.parametrize("name", TED)
def test_ter_equals_sacrebleu_on_the_ted_talks(data_folder, name):
    batch = to_batch(load_entry(name))
    sample = batch.take(np.arange(0, len(batch), 40))
    np.testing.assert_allclose(scores_of("ter", sample), sacrebleu_ter(sample), rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", ["wer", "ter"])
def test_the_signature_owns_up_to_the_lower_case_of_ptb(name):
    assert "lowercase=true" in parse_spec(f"{name}(tokenizer=ptb)").signature
    with pytest.raises(InputError, match="implies lowercase=true"):
        parse_spec(f"{name}(tokenizer=ptb,lowercase=false)")


@pytest.mark.slow
def test_ter_says_where_its_band_costs_edits():
    words = [f"w{number}" for number in range(150)]
    shifted, unrelated = " ".join(words[40:] + ["x"] * 40), "x " * 150
    batch = batch_of([unrelated, shifted], [[" ".join(words)]] * 2)
    assert scores_of("wer", batch)[1] == 80 / 150
    assert (
        scores_of("ter", batch)[1] == TER().sentence_score(shifted, [" ".join(words)]).score / 100
    )
    assert "In 1 row (1), TER counts more edits" in notes_of("ter", batch)["distorted_rows"]
