import json

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn import metrics as sklearn

from metaeval.errors import InputError
from metaeval.metrics.labels.summary import label_summary
from metaeval.metrics.specs.parsing import parse_spec
from tests.metrics.batches import (
    batch_of,
    by_code,
    corpus_score_of,
    counts_of,
    distorted,
    notes_of,
    scores_of,
)

TEXTBOOK = [[15, 10, 100], [10, 15, 10], [10, 100, 1000]]


def labelled(predicted, true):
    return batch_of(map(str, predicted), [[str(label)] for label in true])


def textbook_batch():
    true, predicted = np.divmod(np.repeat(np.arange(9), np.ravel(TEXTBOOK)), 3)
    return labelled(predicted, true)


def random_labels(seed):
    """Class 0 is never predicted, and class 5 is never true."""
    generator = np.random.default_rng(seed)
    true = generator.choice(5, 200, p=[0.05, 0.6, 0.2, 0.1, 0.05])
    is_right = (generator.random(200) < 0.6) & (true > 0)
    return np.where(is_right, true, generator.integers(1, 6, 200)), true


def test_the_textbook_confusion_matrix():
    batch = textbook_batch()
    assert round(scores_of("accuracy", batch).mean(), 2) == 0.81
    assert round(scores_of("error_rate", batch).mean(), 2) == 0.19
    specs = ["fbeta", "fbeta(average=weighted)", *(f"fbeta(positive={n})" for n in range(3))]
    scores = [round(corpus_score_of(spec, batch), 2) for spec in specs]
    assert scores == [0.43, 0.81, 0.19, 0.19, 0.90]

    (summary,) = label_summary(batch, None)
    assert summary.confusion.to_numpy().tolist() == TEXTBOOK
    assert summary.classes["f1"].round(2).tolist() == [0.19, 0.19, 0.90]
    assert by_code(summary.notes)["dominant_class"].startswith(
        "Macro F1 is 0.43 and weighted F1 0.81, because '2' has 87% of the rows."
    )


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
@pytest.mark.parametrize("seed", range(3))
def test_precision_recall_and_fbeta_equal_scikit_learn(seed, average):
    predicted, true = random_labels(seed)
    option = f"average={average}" if average else "positive=2"
    specs = f"precision({option})", f"recall({option})", f"fbeta({option},beta=2)"
    theirs = sklearn.precision_recall_fscore_support(
        true, predicted, beta=2, average=average, labels=None if average else [2], zero_division=0
    )
    ours = [corpus_score_of(spec, labelled(predicted, true)) for spec in specs]
    np.testing.assert_allclose(ours, np.ravel(theirs[:3]))


def test_weighted_counts_equal_scikit_learn_on_the_rows_that_are_drawn():
    predicted, true = random_labels(0)
    weights = np.random.default_rng(0).poisson(1, 200) * (predicted != 5)
    drawn = np.repeat(true, weights), np.repeat(predicted, weights)
    for spec, theirs in {
        "fbeta": sklearn.f1_score(*drawn, average="macro"),
        "mcc": sklearn.matthews_corrcoef(*drawn),
        "r2": sklearn.r2_score(*drawn),
    }.items():
        sums = weights[None] @ counts_of(spec, labelled(predicted, true))
        assert parse_spec(spec).corpus_score(sums)[0] == pytest.approx(theirs)


@pytest.mark.parametrize("spec", ["fbeta", "recall(positive=1)", "mcc", "r2"])
def test_shards_count_as_the_whole_does(spec):
    batch, metric = labelled(*random_labels(1)), parse_spec(spec)
    fitted = metric.fit(batch)
    shards = [metric.count(batch.take(rows), fitted) for rows in np.split(np.arange(200), 50)]
    np.testing.assert_array_equal(np.vstack(shards), metric.count(batch, fitted))


@pytest.mark.parametrize("spec", ["mcc", "r2", "fbeta(positive=1)"])
def test_some_metrics_score_systems_only(spec):
    batch = labelled(*random_labels(0))
    assert np.isnan(scores_of(spec, batch)).all()
    assert "systems_only" in notes_of(spec, batch)


def test_degenerate_systems():
    assert corpus_score_of("mcc", labelled("aaaa", "aabb")) == 0
    assert np.isnan(corpus_score_of("precision(positive=b)", labelled("aaaa", "aabb")))
    for spec in ("mcc", "r2"):
        batch = labelled([0.1, 0.2, 0.1], [0.1] * 3)
        assert np.isnan(corpus_score_of(spec, batch))
        assert "constant_truth" in notes_of(spec, batch)


def test_how_labels_are_read():
    batch = batch_of(
        [" 1.0", "Yeah", '{"yes": 0.7, "no": 0.3}', "no", "yes"],
        [["1"], ["yes"], ["yes"], ["yes", "no", "no"], [""]],
    )
    np.testing.assert_array_equal(scores_of("accuracy", batch), [1, 0, 1, 1, np.nan])
    np.testing.assert_array_equal(scores_of("fbeta", batch), [1, 0, 1, 1, np.nan])
    notes = notes_of("accuracy", batch)
    assert "1 row (1) is never the true one: 'Yeah'." in notes["never_true"]
    assert "1 row (3). The commonest is true" in notes["references_differ"]
    assert "1 row (4) with no usable reference" in notes["undefined_rows"]


def test_a_prediction_in_another_case_is_the_true_label():
    true = ["yes", "no", "no"]
    written, plain = labelled(["Yes", "NO", "Yes"], true), labelled(["yes", "no", "yes"], true)
    for spec in ("accuracy", "error_rate", "precision", "fbeta(positive=yes)", "mcc"):
        assert corpus_score_of(spec, written) == corpus_score_of(spec, plain)
    assert not notes_of("accuracy", written)
    assert list(label_summary(written, None)[0].classes.index) == ["no", "yes"]
    assert scores_of("accuracy(ignore_case=false)", written).tolist() == [0, 0, 0]
    shares = labelled(['{"Yes": 0.5, "yes": 0.25, "No": 0.25}'], ["yes"])
    assert scores_of("cross_entropy", shares) == pytest.approx(-np.log(0.75))
    assert scores_of("kl(ignore_case=false)", shares) == pytest.approx(-np.log(0.25))


def test_case_counts_where_true_labels_differ_by_it():
    batch = labelled(["Mb", "MB", "mb"], ["MB", "MB", "Mb"])
    assert scores_of("accuracy", batch).tolist() == [0, 1, 0]


def test_a_whole_number_is_one_label_however_it_was_saved():
    predicted = ["-0.0", "2.000000000000000000e+00", "1.2e1", "9007199254740993.0", "1.10", "01"]
    batch = labelled(predicted, [0, 2, 12, 9007199254740993, "1.1", 1])
    assert scores_of("accuracy", batch).tolist() == [1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("spec", "predicted", "true", "guess"),
    [
        ("accuracy", "[0.9, 0.1]", ["yes", "no"], "in the order no, yes."),
        ("kl", "[0.8, 0.1, 0.1]", [1, 2], "in the order 0, 1, 2."),
        ("cross_entropy", 0.9, ["fake", "real"], "the probability of 'real'."),
    ],
)
def test_a_guess_at_what_a_probability_stands_for_is_told(spec, predicted, true, guess):
    assert guess in notes_of(spec, labelled([predicted] * 2, true))["probabilities_guessed"]


@pytest.mark.parametrize(
    ("spec", "predicted"),
    [("accuracy", "secret guess"), ("accuracy", "[0.9, 0.1]"), ("cross_entropy", 0.9)],
)
def test_the_labels_in_a_note_can_be_hidden(spec, predicted):
    batch = labelled([predicted] * 2, ["secret a", "secret b"])
    (note,) = parse_spec(spec).notes(batch, counts_of(spec, batch))
    assert "secret" in note
    assert "secret" not in note.renamed(lambda name, kind: kind)


@pytest.mark.parametrize("predicted", [0.9, "[0.1, 0.9]"])
def test_probabilities_of_0_and_1_need_no_note(predicted):
    assert notes_of("kl", labelled([predicted] * 2, [0, 1])) == {}


@pytest.mark.parametrize("true", [[0.7, 0.1, 0.7], [0.7, 0, 1], [1, 1, 1]])
def test_a_reference_may_be_one_probability_too(true):
    predicted = [0.8, 0.3, 0.5]
    expected = [entropy([t, 1 - t], [p, 1 - p]) for p, t in zip(predicted, true, strict=True)]
    np.testing.assert_allclose(scores_of("kl", labelled(predicted, true)), expected)


def test_too_many_classes_are_refused_with_a_way_out():
    batch = labelled(range(7000), range(7000))
    with pytest.raises(InputError, match=r"7,000 classes.*average=micro"):
        counts_of("fbeta", batch)
    assert corpus_score_of("fbeta(average=micro)", batch) == 1
    (summary,) = label_summary(batch, None)
    assert (summary.confusion.shape, len(summary.classes)) == ((20, 20), 7000)
    assert summary.confusion.to_numpy().sum() == 7000


def test_each_system_has_its_own_summary():
    first, second = label_summary(labelled("abaa", "abab"), ["one", "one", "two", "two"])
    assert (first.system, first.notes) == ("one", ())
    assert second.confusion.loc["b", "a"] == 1
    assert np.isnan(second.classes.loc["b", "precision"])
    assert "never_predicted" in by_code(second.notes)


@pytest.mark.parametrize("names", [["cat", "dog", "eel"], [0, 1, 2], [2, 9, 10]])
def test_cross_entropy_equals_scikit_learn_for_lists_and_objects(names):
    generator = np.random.default_rng(0)
    probabilities = [*generator.dirichlet([1, 1, 1], 50).tolist(), [1, 0, 0]]
    true = [*generator.choice(names, 50), names[1]]
    theirs = sklearn.log_loss(true, probabilities)
    objects = [dict(zip(names, line, strict=True)) for line in probabilities]
    for lines in (probabilities, objects):
        batch = labelled(map(json.dumps, lines), true)
        assert scores_of("cross_entropy", batch).mean() == pytest.approx(theirs)
        assert distorted(notes_of("cross_entropy", batch), "a true label has no") == "1 row (50)"


def test_one_probability_is_that_of_the_last_of_two_classes():
    probabilities, true = [0.9, 0.2, 0.4], ["spam", "ham", "spam"]
    ours = scores_of("cross_entropy", labelled(probabilities, true)).mean()
    assert ours == pytest.approx(sklearn.log_loss(true, probabilities))


def test_kl_equals_scipy_and_averages_votes():
    predicted, true = np.random.default_rng(0).dirichlet([1] * 4, (2, 20))
    ours = scores_of("kl", labelled(predicted.tolist(), true.tolist()))
    np.testing.assert_allclose(ours, entropy(true, predicted, axis=1))
    votes = batch_of(['{"a": 0.75, "b": 0.25}'], [["a", "b", "a", "a"]])
    assert scores_of("kl", votes)[0] == 0


@pytest.mark.parametrize("offset", [0, 1e9])
def test_mse_and_r2_equal_scikit_learn(offset):
    true, noise = np.random.default_rng(0).normal(size=(2, 100))
    true, predicted = true + offset, true + noise / 2 + offset
    batch = labelled(predicted, true)
    assert scores_of("mse", batch).mean() == pytest.approx(
        sklearn.mean_squared_error(true, predicted)
    )
    assert corpus_score_of("r2", batch) == pytest.approx(sklearn.r2_score(true, predicted))


@pytest.mark.parametrize(
    ("spec", "candidate", "message"),
    [
        ("mse", "about 3", "Row 1, candidate: 'about 3' is not"),
        ("r2", "nan", "Row 1, candidate: 'nan' is not"),
        ("kl", "yes", "Row 1, candidate: 'yes' is no distribution"),
        ("kl", "[" * 5000, "is no distribution"),
        ("kl", "[2.5, -1.5]", "softmax"),
        ("kl", "[NaN, 1]", "outside 0 to 1"),
        ("kl", "[0.5, 0.1]", "sum to 0.6"),
        ("kl", "[0.2, 0.3, 0.5]", "does not fit the true labels"),
        ("recall(positive=44)", "4", "Did you mean '4'"),
        ("recall(positive=4,average=macro)", "4", "Leave out average"),
        ("fbeta(beta=0)", "4", "above 0"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_is_named(spec, candidate, message):
    with pytest.raises(InputError, match=message):
        counts_of(spec, labelled(["0.5", candidate], [3, 4]))
