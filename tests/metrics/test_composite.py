import numpy as np
import pytest
from numpy.testing import assert_allclose

from metaeval.errors import InputError
from metaeval.metrics.specs.parsing import parse_spec
from tests.scoring_data import dataset_of, random_dataset, score_all, score_one

# Sorted by accuracy the systems are c, a, b. Seconds change by 1 over 10 points and by 6 over 20,
# a mean rate of 0.2. Fairness changes by 20 and by 10, a mean rate of 1.25.
TABLE = {"accuracy": [60, 80, 50], "seconds": [2, 8, 1], "fairness": [70, 80, 90]}
LEADERBOARD = dataset_of(extra=TABLE, system=["a", "b", "c"], lower=["seconds"])


def system_scores(scores, systems):
    codes = np.unique(systems, return_inverse=True)[1]
    if scores.counts is None:
        return np.bincount(codes, scores.values) / np.bincount(codes)
    sums = np.array([scores.counts[codes == code].sum(axis=0) for code in range(codes.max() + 1)])
    return scores.metric.corpus_score(sums)


def test_a_weighted_sum_turns_what_is_lower_is_better():
    scores = score_one(LEADERBOARD, "weighted(metrics=['accuracy',seconds],weights=[1,3])")
    assert scores.values.tolist() == [60 - 6, 80 - 24, 50 - 3]
    assert scores.higher_is_better


def test_weights_default_to_a_mean_and_metrics_mix_with_columns():
    data = dataset_of(["a b c", "a", "b"], extra={"judge": [1, 4, np.nan]})
    scores = score_one(data, "weighted(metrics=[length,judge])")
    assert_allclose(scores.values, [2, 2.5, np.nan])
    (note,) = scores.notes
    assert note.startswith("In judge: ")


def test_dynascore_matches_the_worked_example():
    scores = score_one(LEADERBOARD, "dynascore(metrics=['accuracy',seconds,fairness])")
    # accuracy / 2 - seconds / 0.2 / 4 + fairness / 1.25 / 4
    assert_allclose(scores.values, [30 - 2.5 + 14, 40 - 10 + 16, 25 - 1.25 + 18])
    assert "is worth 0.2 of seconds, 1.25 of fairness." in scores.notes[0]
    scores = score_one(LEADERBOARD, "dynascore(metrics=['accuracy',seconds],weights=[3,1])")
    assert_allclose(scores.values, [45 - 2.5, 60 - 10, 37.5 - 1.25])


def test_dynascore_does_not_depend_on_the_unit_of_a_cost():
    table = {**TABLE, "seconds": [2000, 8000, 1000]}
    scaled = dataset_of(extra=table, system=["a", "b", "c"], lower=["seconds"])
    spec = "dynascore(metrics=['accuracy',seconds])"
    assert_allclose(score_one(scaled, spec).values, score_one(LEADERBOARD, spec).values)


def test_dynascore_passes_over_neighbours_that_all_but_tie():
    data = dataset_of(
        extra={"quality": [50, 50.001, 60.001], "speed": [1, 5, 7]}, system=list("abc")
    )
    (note,) = score_one(data, "dynascore(metrics=[quality,speed])").notes
    assert "is worth 0.2 of speed." in note


def test_a_system_keeps_the_corpus_scores_of_its_parts():
    data = random_dataset(systems=2)
    bleu, rouge, weighted, dynascore = score_all(
        data,
        "bleu",
        "rouge1",
        "weighted(metrics=[bleu,weighted(metrics=[rouge1,bleu])],weights=[3,2])",
        "dynascore(metrics=[bleu,rouge1])",
    )
    systems = data.candidates["system"]
    corpus_bleu, mean_rouge = system_scores(bleu, systems), system_scores(rouge, systems)
    assert_allclose(weighted.values, 4 * bleu.values + rouge.values)
    assert_allclose(system_scores(weighted, systems), 4 * corpus_bleu + mean_rouge)
    rate = abs(np.diff(mean_rouge) / np.diff(corpus_bleu))
    assert_allclose(system_scores(dynascore, systems), (corpus_bleu + mean_rouge / rate) / 2)


def test_a_composite_of_columns_or_of_systems_cannot_score_new_texts():
    for spec in ("weighted(metrics=[bleu,judge])", "dynascore(metrics=[bleu,chrf])"):
        with pytest.raises(InputError, match="cannot score new texts"):
            parse_spec(spec).require_texts_alone()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("weighted(metrics=[])", "needs parts"),
        ("weighted(metrics=[seconds],weights=[1,2])", "2 weights cannot weigh 1 metric"),
        ("weighted(metrics=[seconds],weights=[0])", "Every weight is 0"),
        ("weighted(metrics=[blue])", "neither a metric nor a column.*'bleu'"),
        ("weighted(metrics=[bleu])", "needs a column of references"),
        ("dynascore(metrics=[seconds])", "one more part"),
        ("dynascore(metrics=[seconds,flat],weights=[1,-1])", "negative"),
        ("dynascore(metrics=[seconds,flat])", "no exchange rate for flat"),
        ("dynascore(metrics=[flat,seconds])", "differ in the first"),
    ],
)
def test_a_composite_that_means_nothing_is_refused(spec, message):
    data = dataset_of(extra={"seconds": [1, 2, 3, 4], "flat": [0.1] * 4}, system=list("aaab"))
    with pytest.raises(InputError, match=message):
        score_one(data, spec)


def test_dynascore_needs_systems():
    with pytest.raises(InputError, match="--system"):
        score_one(dataset_of(extra=TABLE), "dynascore(metrics=[fairness,seconds])")
