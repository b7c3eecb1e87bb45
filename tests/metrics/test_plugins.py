import sys
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from metaeval.errors import InputError
from metaeval.findings import Severity
from metaeval.metrics.length import Length
from metaeval.metrics.plugins import metric
from metaeval.metrics.specs.parsing import anchor_spec, parse_spec
from tests.scoring_data import dataset_of, score_one

DATA = dataset_of(
    ["a b", "c", "d e f"],
    [["a", " ", "b"], [" "], ["d"]],
    source=["one", "three", "seven!"],
    image=["x.png", "", "z.png"],
)
SOURCE = '''
from __future__ import annotations
from dataclasses import dataclass
import numpy as np
from metaeval.metrics.base import About, Metric
from metaeval.metrics.plugins import metric

LIMIT = 3

@metric(higher_is_better=False)
def words(candidate, references, times=1):
    """Counts words."""
    return times * len(candidate.split())

@dataclass(frozen=True)
class Letters(Metric):
    name = "letters"
    about = About("", "", "", "", "", "", needs=())
    plus: int = 0

    def count(self, batch, fitted):
        return np.array([[len(text) + self.plus] for text in batch.candidates])
'''


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(SOURCE)
    yield tmp_path
    sys.modules.pop("mine", None)


def test_a_plain_function_gets_the_usable_references_and_skips_rows_without():
    def how_many(text, others):
        return len(others)

    scores = score_one(DATA, how_many)
    assert (scores.label, scores.higher_is_better) == ("how_many", True)
    assert_array_equal(scores.values, [2, np.nan, 1])
    assert scores.notes == ("The score is undefined for 1 row (1) with no usable reference.",)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda candidate: len(candidate), [3, 1, 5]),
        (lambda candidate, source: len(source), [3, 5, 6]),
        (lambda candidate, *, image: len(image), [5, 0, 5]),
        (lambda candidate, references=(): len(references), [2, 0, 1]),
        (lambda candidate, source, refs, /: len(source) * len(refs), [6, np.nan, 6]),
        (lambda *inputs: len(inputs[1]), [2, np.nan, 1]),
        (metric(needs="source")(lambda text, article: len(article)), [3, 5, 6]),
        (metric(needs=())(lambda text, references: len(references)), [2, 0, 1]),
        (partial(lambda text, references, k: k, k=4), [4, np.nan, 4]),
        (lambda candidate: candidate == "c", [0, 1, 0]),
        (lambda candidates, sources: np.array([len(text) for text in sources]), [3, 5, 6]),
        (lambda candidates, references: map(len, references), [2, np.nan, 1]),
    ],
)
def test_parameters_say_what_a_function_is_given(function, expected):
    assert_array_equal(score_one(DATA, function).values, expected)


def test_an_optional_input_that_the_data_lacks_keeps_its_default():
    scores = score_one(dataset_of(["a"]), lambda candidate, source="default": len(source))
    assert scores.values.tolist() == [7]


def test_a_batched_function_gets_no_more_rows_than_it_declares():
    sizes = []

    @metric(batch_size=2)
    def batched(texts):
        sizes.append(len(texts))
        return [len(text) for text in texts]

    assert score_one(DATA, batched).values.tolist() == [3, 1, 5]
    assert sizes == [2, 1]
    assert batched(["still callable"]) == [14]


def test_a_callable_object_and_a_partial_keep_what_was_declared():
    class Judge:
        @metric(higher_is_better=False)
        def __call__(self, candidate, k=1):
            return k

    assert not score_one(DATA, Judge()).higher_is_better
    scores = score_one(DATA, partial(Judge(), k=2))
    assert (scores.label, scores.higher_is_better, scores.values[0]) == ("Judge", False, 2)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda candidate: 1 / (len(candidate) - 1), r"failed on row 1 \(ZeroDivisionError"),
        (lambda candidate: sys.exit(3), r"failed on row 0 \(SystemExit"),
        (lambda candidate: None if candidate == "c" else 1, "returned None for row 1"),
        (lambda candidate: "4", "returned '4' for row 0"),
        (lambda candidate: {"f": 1}, 'returned .{"f": 1}. for row 0'),
        (lambda candidates: [1, None, 1], "returned None for row 1"),
        (lambda candidates: [1, 2], "2 values for 3 rows"),
        (lambda candidates: 0.5, "1 value for 3 rows"),
        (lambda candidates: [][0], "row 0 or the 2 batched with it"),
        (lambda: 1, "Cannot call"),
        (lambda candidate, references, model: 1, "missing a required argument: 'model'"),
        (metric(needs="image")(lambda candidate: 1), "Give it a parameter of that name"),
    ],
)
def test_a_failure_is_reported_with_its_row(function, message):
    with pytest.raises(InputError, match=message):
        score_one(DATA, function)


def test_nan_and_infinity_are_undefined_and_counted():
    scores = score_one(DATA, lambda candidate: {"a b": np.nan, "c": -np.inf}.get(candidate, 1))
    assert_array_equal(scores.values, [np.nan, np.nan, 1])
    assert len(scores.notes) == 2
    assert scores.notes[0].endswith(" 1 row (0) where the function returned NaN.")


def test_a_mistyped_need_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'references'"):
        metric(needs=["reference"])


@pytest.mark.parametrize("place", ["mine.py", "mine"])
def test_a_plug_in_runs_from_a_file_and_from_a_module(folder, place):
    spec = f"{place}:words(times=2)"
    scores = score_one(DATA, spec)
    assert (scores.label, scores.metric.signature) == (spec, spec)
    assert scores.metric.about.summary == "Counts words."
    assert not scores.higher_is_better
    assert_array_equal(scores.values, [4, np.nan, 6])
    assert score_one(DATA, f"{place}:Letters(plus=1)").values.tolist() == [4, 2, 6]


def test_a_plug_in_runs_from_an_entry_point(folder, monkeypatch):
    installed = folder / "mine-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text(
        "[metaeval.metrics]\nwordy = mine:words\nletters = mine:Letters\nbleu = mine:words\n"
    )
    monkeypatch.syspath_prepend(folder)
    assert_array_equal(score_one(DATA, "wordy").values, [2, np.nan, 3])
    assert score_one(DATA, "weighted(metrics=[letters(plus=1)])").values.tolist() == [4, 2, 6]
    assert parse_spec("bleu").name == "bleu"
    with pytest.raises(InputError, match="Did you mean 'wordy'"):
        parse_spec("wordie")


def test_an_anchored_spec_finds_its_files_and_keeps_its_label(folder):
    study = folder / "my studies (old)"
    (study / "model").mkdir(parents=True)
    (study / "beside.py").write_text("SCORE = 7")
    (study / "json.py").write_text(
        "import json, beside\nf = lambda c: json.loads('7') + beside.SCORE"
    )
    scores = score_one(DATA, anchor_spec("json.py:f", study))
    assert (scores.label, scores.values[0]) == ("json.py:f", 14)
    assert score_one(DATA, "my studies (old)/json.py:f").values[0] == 14
    nested = parse_spec(anchor_spec("weighted(metrics=[bertscore(model=model)])", study))
    assert nested.metrics[0].model == str(study / "model")
    assert parse_spec(anchor_spec("bertscore(model=on/hub)", study)).model == "on/hub"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("absent.py:f", "Cannot read .*absent.py: No such file"),
        ("mine.py:word", "Did you mean 'words'"),
        ("mine.py:LIMIT", "is no function"),
        ("mine.py:words(time=2)", "unexpected keyword argument 'time'"),
        ("broken.py:f", "SyntaxError.*line 1"),
        ("absent_module:f", "No module named 'absent_module'"),
        ("a/b:f", "Name a plug-in as"),
    ],
)
def test_a_plug_in_that_cannot_be_loaded_is_explained(folder, spec, message):
    (folder / "broken.py").write_text("def f(:")
    with pytest.raises(InputError, match=message):
        parse_spec(spec)


def test_a_metric_of_ones_own_may_give_plain_strings_as_notes():
    class Chatty(Length):
        def notes(self, batch, counts):
            return ["Mind the gap."]

    (note,) = score_one(DATA, Chatty()).notes
    assert (note, note.severity) == ("Mind the gap.", Severity.NOTICE)
