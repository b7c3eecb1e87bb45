import math
import pickle
from collections import Counter

import numpy as np
import pytest

from metaeval.metrics import batch as texts
from metaeval.metrics import cider
from metaeval.metrics.specs.parsing import parse_spec
from tests.metrics.batches import batch_of, notes_of, random_batch, scores_of

WORDS = list("abcdefghijkl")


def bag(text, order):
    words = text.split()
    return Counter(tuple(words[i : i + order]) for i in range(len(words) - order + 1))


def plain_cider(candidate, references, documents, defended):
    def vector(text, order):
        holders = [{g for other in texts for g in bag(other, order)} for texts in documents]
        return {
            g: count * math.log(len(documents) / max(1, sum(g in held for held in holders)))
            for g, count in bag(text, order).items()
        }

    def similarity(reference, order):
        ours, theirs = vector(candidate, order), vector(reference, order)
        norms = math.hypot(*ours.values()) * math.hypot(*theirs.values())
        if not defended:
            return sum(ours.get(g, 0) * value for g, value in theirs.items()) / (norms or 1)
        product = sum(min(ours.get(g, 0), value) * value for g, value in theirs.items())
        excess = len(candidate.split()) - len(reference.split())
        return product / (norms or 1) * math.exp(-(excess**2) / 72)

    return 10 * np.mean([similarity(text, order) for text in references for order in range(1, 5)])


@pytest.mark.parametrize("spec", ["cider", "cider(variant=plain)", "cider(variant=coco)"])
def test_cider_equals_its_formula(spec):
    batch = random_batch(0, WORDS[:6], rows=24, longest=8, shortest=1)
    by_item = dict(zip(batch.items, batch.references, strict=True))
    documents = batch.references if "coco" in spec else list(by_item.values())
    rows = zip(batch.candidates, batch.references, strict=True)
    expected = [plain_cider(*row, documents, "plain" not in spec) for row in rows]
    np.testing.assert_allclose(scores_of(spec, batch), expected, rtol=0, atol=1e-12)


def test_an_item_whose_rows_have_different_references_is_one_document():
    references = [["a b", "a c"], ["a c", "d e"], ["a f"], ["a f"], ["g"]]
    batch = batch_of(["a c d"] * 5, references, items=[7, 7, 1, 2, 3])
    documents = [["a b", "a c", "d e"], ["a f"], ["a f"], ["g"]]
    expected = [plain_cider("a c d", own, documents, True) for own in references]
    np.testing.assert_allclose(scores_of("cider", batch), expected, rtol=0, atol=1e-12)


def test_items_that_all_have_the_same_references_leave_cider_undefined():
    batch = batch_of(["a dog", "c"], [["a dog"], ["A dog."]], items=[0, 1])
    assert np.isnan(scores_of("cider", batch)).all()
    assert "Every score is undefined" in notes_of("cider", batch)["no_idf"]
    assert "Every score is 0" in notes_of("cider(variant=coco)", batch)["no_idf"]


def test_a_fitted_idf_scores_candidates_that_it_never_saw():
    metric, batch = parse_spec("cider"), random_batch(0, WORDS, shortest=3)
    fitted = pickle.loads(pickle.dumps(metric.fit(batch)))
    changed = batch_of([f"unseen {text[2:]}" for text in batch.candidates], batch.references)
    probe = changed.take(np.array([5]))
    assert metric.score(metric.count(probe, fitted)) == scores_of("cider", changed)[5] > 0


@pytest.mark.parametrize("spec", ["cider", "cider(variant=coco)"])
def test_fitting_in_blocks_gives_the_same_scores(spec, monkeypatch):
    batch = random_batch(0, WORDS, rows=90)
    batch = batch_of(batch.candidates, batch.references, (np.arange(90) % 31).tolist())
    whole = scores_of(spec, batch)
    monkeypatch.setattr(cider, "BLOCK_ROWS", 4)
    np.testing.assert_array_equal(scores_of(spec, batch), whole)


def test_small_data_is_tokenized_once(monkeypatch):
    calls, encode = [], texts.encode
    monkeypatch.setattr(texts, "encode", lambda *given: calls.append(given) or encode(*given))
    batch = random_batch(0, WORDS)
    scores_of("cider(variant=coco)", batch)
    scores_of("bleu(variant=coco)", batch)
    assert len(calls) == 1
