import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from metaeval.errors import InputError
from metaeval.metrics.specs.parsing import parse_spec
from metaeval.scoring.defaults import default_metrics
from tests.scoring_data import ROOT, dataset_of, random_dataset, score_all, score_one

SENTENCE = "a dog runs across the green grass"
OVERLAP = ["bleu", "chrf", "rouge1", "rouge2", "rougeL", "meteor"]
SHORT = ["bleu", "chrf", "rouge1", "rougeL", "meteor", "cider"]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (dataset_of(extra={"judge": [1]}), []),
        (dataset_of(["a"]), ["length"]),
        (dataset_of(["a"], [[" "]]), ["length"]),
        (dataset_of(["a"], [[SENTENCE]]), [*OVERLAP, "length"]),
        (dataset_of(["a", "b"], [[SENTENCE]] * 2), [*OVERLAP, "cider", "length"]),
        (
            dataset_of(["a", "b"], [["一只棕色的狗在公园的草地上追着球跑"]] * 2),
            [*OVERLAP, "cider", "length"],
        ),
        (
            dataset_of(["a", "b"], [["red", "", "", ""]] * 2),
            [*SHORT, "exact_match", "token_f1", "length"],
        ),
        (
            dataset_of(["a", "b"], [["red"] * 4] * 2),
            [*SHORT, "vqa", "exact_match", "token_f1", "length"],
        ),
    ],
)
def test_default_metrics_suit_the_data(data, expected):
    assert default_metrics(data) == expected


def test_labels_are_specs_as_typed_and_come_in_order_before_columns():
    def mine(candidate):
        return 1

    data = dataset_of(["a"], [["a"]], extra={"errors": [2]}, lower=["errors"])
    metrics = [mine, "rougeL( refs=mean )", parse_spec("bleu(order=2)")]
    scores = score_all(data, *metrics, scores=["errors"])
    assert [s.label for s in scores] == ["mine", "rougeL( refs=mean )", "bleu(order=2)", "errors"]
    assert [s.higher_is_better for s in scores] == [True, True, True, False]
    assert (scores[-1].metric, scores[-1].values.tolist()) == (None, [2])


def test_a_repeat_is_scored_once_and_two_spellings_keep_their_labels():
    data = dataset_of(["a"], [["a"]], extra={"judge": [2]})
    scores = score_all(data, "bleu", " bleu", "bleu(order=4)", scores=["judge", "judge"])
    assert [s.label for s in scores] == ["bleu", "bleu(order=4)", "judge"]


def test_unnamed_functions_are_numbered():
    scores = score_all(dataset_of(["a"]), lambda candidate: 1, lambda candidate: 2)
    assert [(s.label, s.values[0]) for s in scores] == [("<lambda>", 1), ("<lambda> 2", 2)]


def test_a_scored_column_takes_the_place_of_a_default_metric_of_its_name():
    data = dataset_of(["a b"], extra={"length": [9]})
    assert [s.values.tolist() for s in score_all(data, scores=["length"])] == [[9]]
    assert [s.values.tolist() for s in score_all(data, "length()", scores=["length"])] == [[2], [9]]


def test_a_column_keeps_its_name_and_two_metrics_cannot_share_one():
    def length(candidate):
        return 1

    data = dataset_of(["a"], extra={"length": [9]})
    scores = score_all(data, "length", scores=["length"])
    assert [(s.label, s.values[0]) for s in scores] == [("length (computed)", 1), ("length", 9)]
    with pytest.raises(InputError, match="Two different metrics are called length"):
        score_all(data, "length", length)


@pytest.mark.parametrize(
    ("data", "metrics", "message"),
    [
        (dataset_of(["a"]), ["bleu"], "bleu needs a column of references.*--reference"),
        (dataset_of(["a", "b"], [[], [" "]]), ["bleu"], "every row of sample leaves that blank"),
        (dataset_of(["a"]), [lambda candidate, source: 1], "needs the source.*--source"),
        (dataset_of(["a"]), ["clipscore"], "needs the image.*--image"),
        (dataset_of(extra={"judge": [1]}), ["length"], "no text to score"),
        (dataset_of(extra={"judge": [1]}), [], "no text to score.*--score"),
    ],
)
def test_an_unmet_need_is_an_input_error(data, metrics, message):
    with pytest.raises(InputError, match=message):
        score_all(data, *metrics)


def test_a_row_without_a_reference_is_undefined_and_named():
    scores = score_one(dataset_of(["a", "b"], [["a"], [""]]), "rouge1")
    assert_array_equal(scores.values, [1, np.nan])
    assert "1 row (1) with no usable reference" in scores.notes[0]


@pytest.mark.parametrize(
    ("candidate", "reference", "message"),
    [
        ("word " * 20_001, "a", "Row 1: the candidate has 20,001 tokens.*--max-tokens"),
        ("a", "猫" * 20_001, "Row 1: a reference has 20,001 tokens"),
        ("a" * 1_000_001, "a", "Row 1: the candidate has 1,000,001 characters"),
    ],
    ids=["words", "unspaced", "one token"],
)
def test_a_text_past_the_limit_is_refused_until_the_limit_is_raised(candidate, reference, message):
    data = dataset_of(["word " * 20_000, candidate], [["a"], [reference]])
    with pytest.raises(InputError, match=message):
        score_one(data, lambda candidate, references: 1)
    assert len(score_one(data, lambda candidate, references: 1, max_tokens=20_001).values) == 2


def test_a_long_text_that_no_metric_reads_is_let_be():
    data = dataset_of(["a"], [["word " * 20_001]], source=["word " * 20_001])
    assert score_one(data, "length").values.tolist() == [1]


def test_counts_are_kept_only_for_corpus_scores():
    bleu, cider = score_all(random_dataset(), "bleu", "cider")
    assert len(bleu.counts) == 120
    assert cider.counts is None
    assert cider.fitted is not None


@pytest.mark.slow
def test_small_data_and_the_registry_import_no_workers_and_no_torch():
    script = (
        "import sys; from tests.scoring_data import *; score_all(random_dataset(), 'length');"
        "print({'torch', 'transformers', 'joblib', 'distributed'} & set(sys.modules))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert ran.stdout == "set()\n", ran.stderr


@pytest.mark.parametrize(
    ("module", "options", "extra"),
    [("torch", {}, "neural"), ("distributed", {"scheduler": "unused"}, "cluster")],
)
def test_a_missing_extra_gets_the_install_command(monkeypatch, module, options, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf'pip install "\.\[{extra}\]"'):
        score_one(dataset_of(["a"]), "length" if options else "perplexity", **options)
