"""Every line of cases/metrics.jsonl, through the public interface."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.data.options import ReadOptions
from metaeval.data.sources import load_dataset
from tests.metrics.batches import batch_of, by_code, corpus_score_of
from tests.scoring_data import score_one

LINES = (Path(__file__).parents[1] / "cases/metrics.jsonl").read_text(encoding="utf-8").splitlines()
CASES = {case["id"]: case for case in map(json.loads, LINES)}
SOUND_ROWS = [
    {"candidate": text, "references": [text] * 4}
    for text in ("one gull circles the mast", "wet sand hides six crabs")
]
# The variant that reproduces each peer.
PEER_VARIANTS = {"sacrebleu": "sacrebleu", "rouge-score": "rouge_score", "pycocoevalcap": "coco"}


def run(spec, rows):
    """The scores, and the notes by their codes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", metaeval.MetaevalWarning)
        scores = metaeval.score(pd.DataFrame(rows), [spec])[spec].to_numpy()
    return scores, by_code(score_one(load_dataset(pd.DataFrame(rows), ReadOptions()), spec).notes)


def run_case(name):
    return run(CASES[name]["metric"], CASES[name]["rows"])


def assert_close(ours, expected):
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-12)


def has_no_usable_reference(case):
    with_sound_rows, notes = run(case["metric"], case["rows"] + SOUND_ROWS)
    assert np.isnan(with_sound_rows[0])
    assert np.isfinite(with_sound_rows[-2:]).all()
    assert re.search(r"\(0\b[^)]*\) with no usable reference", notes["undefined_rows"])
    if not any(text for row in case["rows"] for text in row["references"]):
        with pytest.raises(metaeval.InputError, match="reference"):
            run(case["metric"], case["rows"])


def counts_insertions_in_corpus_wer(case):
    has_no_usable_reference(case)
    rows = case["rows"] + SOUND_ROWS
    batch = batch_of([row["candidate"] for row in rows], [row["references"] for row in rows])
    assert corpus_score_of("wer", batch) == pytest.approx(3 / 10)


def is_split_by_character(case):
    (row,) = case["rows"]
    spaced = {"candidate": " ".join(row["candidate"]), "references": [" ".join(*row["references"])]}
    (ours, theirs), _ = run(case["metric"], [row, spaced])
    assert ours == theirs
    assert 0 < ours < 1
    if case["metric"] == "wer":
        assert ours == 0.125


def splits_sentences(case):
    assert run(case["metric"], case["rows"])[0] == [1]


def is_refused_in_favour_of_exact_match(case):
    with pytest.raises(metaeval.InputError, match="exact_match"):
        run(case["metric"], case["rows"])


def warns_of_few_references(case):
    scores, notes = run(case["metric"], case["rows"])
    assert_close(scores, [2 / 3])
    assert "fewer than four references" in notes["distorted_rows"]


def has_no_idf(case):
    scores, notes = run(case["metric"], case["rows"])
    assert np.isnan(scores).all()
    assert "no_idf" in notes


def ignores_repeated_rows_in_idf(case):
    base = np.array(CASES["cider-idf-base"]["expected"])
    assert_close(run("cider", case["rows"])[0], base[[0, 1, 2, 1, 1, 1]])
    assert_close(run("cider(variant=coco)", case["rows"])[0], case["peer_value"])


def keeps_brackets_only_as_coco(case):
    assert_close(run("cider", case["rows"])[0], [10, 10])
    assert_close(run("cider(variant=coco)", case["rows"])[0], case["peer_value"])


BEHAVIOURS = {
    "both-empty": has_no_usable_reference,
    "no-references": has_no_usable_reference,
    "punctuation-only": has_no_usable_reference,
    "all-references-empty": has_no_usable_reference,
    "empty-reference": counts_insertions_in_corpus_wer,
    "chinese-unsegmented": is_split_by_character,
    "swapped-no-newlines": splits_sentences,
    "one-reference": is_refused_in_favour_of_exact_match,
    "three-references": warns_of_few_references,
    "one-row": has_no_idf,
    "one-image-many-systems": has_no_idf,
    "idf-repeated-rows": ignores_repeated_rows_in_idf,
    "ptb-brackets": keeps_brackets_only_as_coco,
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    case = CASES[name]
    if case["expected"] is None:
        BEHAVIOURS[name.partition("-")[2]](case)
    else:
        assert_close(run_case(name)[0], case["expected"])


def reproduced_by_a_variant(case):
    # A carriage return shifts the peer's captions onto other images, which nobody wants copied.
    has_variant = case["peer"].split()[0] in PEER_VARIANTS and case["id"] != "cider-ptb-crlf"
    return has_variant and case["peer_value"] is not None


@pytest.mark.parametrize("name", [name for name in CASES if reproduced_by_a_variant(CASES[name])])
def test_a_variant_gives_the_peers_value(name):
    case = CASES[name]
    options = f"variant={PEER_VARIANTS[case['peer'].split()[0]]}"
    if "whitespace tokens" in case["peer"]:
        options += ",tokenizer=whitespace"
    rows = case["rows"]
    if case["metric"] != "cider":  # Data with no reference at all is refused.
        rows = rows + SOUND_ROWS
    scores, _ = run(f"{case['metric']}({options})", rows)
    assert_close(scores[: len(case["rows"])], case["peer_value"])


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("bleu-case", "case-sensitive"),
        ("rouge2-one-word-identical", "too short"),
        ("rougeLsum-literal-backslash-n", "not a line break"),
        ("meteor-one-word", "one or two tokens"),
    ],
)
def test_a_surprising_score_comes_with_a_warning(name, warning):
    assert warning in " ".join(run_case(name)[1].values())


def test_identical_text_is_never_a_hair_above_one():
    assert run_case("bleu-identical")[0] == [1]
