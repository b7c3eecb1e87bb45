import krippendorff
import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.stats import inter_rater

from metaeval.stats.label_agreement import (
    RANGES,
    consensus,
    kappa_gap,
    label_agreement,
    run_agreement,
)
from metaeval.stats.sample import Sampling
from metaeval.stats.summed import bootstrap_sums, means, pseudo_rows
from metaeval.stats.weights import Plan


def measure(summed, draws=0):
    return bootstrap_sums(summed, np.arange(summed.terms.shape[0]), None, Sampling(), Plan(draws))


def compare(human, judge, steps, is_ordered=True, draws=0, **sampling):
    items, sampling = np.arange(len(human)), Sampling(**sampling)
    pseudo = pseudo_rows(human, judge, steps, is_ordered, items, sampling)
    summed = label_agreement(human, judge, steps, is_ordered, pseudo)
    return bootstrap_sums(summed, items, None, sampling, Plan(draws))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("used", "steps"), [([0, 1], 2), ([0, 1, 2, 3, 4], 5), ([0, 1, 4], 6)])
def test_the_statistics_are_scikit_learns(used, steps, is_weighted):
    rng = np.random.default_rng(steps)
    human = rng.choice(used, 200)
    judge = np.where(rng.random(200) < 0.5, human, rng.choice(used, 200))
    weights = rng.choice([1.0, 7.5], 200) if is_weighted else None
    given = {"sample_weight": weights}
    theirs = {
        "accuracy": metrics.accuracy_score(human, judge, **given),
        "kappa": metrics.cohen_kappa_score(human, judge, **given),
        "mcc": metrics.matthews_corrcoef(human, judge, **given),
        "balanced_accuracy": metrics.balanced_accuracy_score(human, judge, **given),
    }
    if steps == 2:
        theirs["true_positive_rate"] = metrics.recall_score(human, judge, **given)
        theirs["true_negative_rate"] = metrics.recall_score(human, judge, pos_label=0, **given)
    else:
        theirs["within_one"] = np.average(abs(human - judge) <= 1, weights=weights)
        for kind in ("linear", "quadratic"):
            theirs[f"kappa_{kind}"] = metrics.cohen_kappa_score(
                human, judge, labels=range(steps), weights=kind, **given
            )
    ours = compare(human, judge, steps, weights=weights)
    assert {name: figure.estimate for name, figure in ours.items()} == pytest.approx(theirs)


@pytest.mark.parametrize("is_numeric", [False, True])
def test_the_kappas_of_a_judge_and_of_raters_are_cohens_and_fleisss(is_numeric):
    rng = np.random.default_rng(5)
    labels = rng.integers(3, size=(80, 1)) + rng.integers(2, size=(80, 4))
    ratings, judge = labels[:, :3], labels[:, 3]
    found = measure(kappa_gap(np.arange(80).repeat(3), ratings.ravel(), judge, is_numeric, None))
    kind = "quadratic" if is_numeric else None
    cohen = metrics.cohen_kappa_score(ratings.ravel(), judge.repeat(3), weights=kind)
    fleiss = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(ratings)[0])
    if is_numeric:  # Which is Cohen's over all ordered pairs of raters.
        pairs = ratings[:, [0, 0, 1, 1, 2, 2]].ravel(), ratings[:, [1, 2, 0, 2, 0, 1]].ravel()
        fleiss = metrics.cohen_kappa_score(*pairs, weights=kind)
    assert [each.estimate for each in found.values()] == pytest.approx(
        [cohen, fleiss, cohen - fleiss]
    )


def test_kappa_is_undefined_where_both_sides_are_constant():
    same = np.full(9, 2)
    found = compare(same, same, 5)
    assert found["accuracy"].estimate == 1
    undefined = "kappa", "kappa_quadratic", "mcc", "balanced_accuracy"
    assert np.isnan([found[name].estimate for name in undefined]).all()


def test_copies_in_one_document_do_not_narrow_an_interval():
    labels = np.random.default_rng(0).integers(3, size=(2, 40))
    once, tenfold = (
        compare(*labels.repeat(n, 1), 3, draws=200, documents=np.arange(40).repeat(n))
        for n in (1, 10)
    )
    for name, figure in once.items():
        ends = figure.interval(RANGES[name], 0.95)
        assert ends[0] < figure.estimate < ends[1]
        assert tenfold[name].interval(RANGES[name], 0.95) == pytest.approx(ends)


def test_perfect_agreement_on_few_items_is_not_certain():
    figure = measure(means(accuracy=np.ones(20)), draws=50)["accuracy"]
    assert figure.interval("share", 0.95) == pytest.approx((0.84, 1), abs=0.01)
    labels = np.arange(40) % 3
    found = compare(labels, labels, 3, is_ordered=False, draws=1000)
    assert 0.7 < found["balanced_accuracy"].interval("share", 0.95)[0] < 0.92


def test_five_failures_all_caught_leave_as_much_doubt_as_jeffreys_interval():
    labels = (np.arange(100) >= 5).astype(int)
    low, high = compare(labels, labels, 2, draws=2000)["true_negative_rate"].interval("share", 0.95)
    exact = stats.binomtest(5, 5).proportion_ci().low
    assert exact < low < stats.beta.ppf(0.025, 5.5, 0.5)
    assert high == 1


def test_kappa_may_be_high_where_the_sample_has_no_failure_that_was_caught():
    human, judge = np.ones((2, 100), int)
    human[:1], judge[1:5] = 0, 0
    kappa = compare(human, judge, 2, draws=1000)["kappa"]
    assert kappa.estimate < 0 < 0.39 < kappa.interval("coefficient", 0.95)[1]


@pytest.mark.parametrize("level", ["interval", "nominal"])
def test_alpha_over_runs_is_krippendorffs(level):
    rng = np.random.default_rng(1)
    runs = (rng.integers(1, 5, (30, 1)) + rng.integers(2, size=(30, 4))).astype(float)
    runs[::3, 0] = np.nan
    theirs = krippendorff.alpha(runs.T, level_of_measurement=level)
    assert measure(run_agreement(runs, level == "interval"))[
        "alpha_runs"
    ].estimate == pytest.approx(theirs)


def test_the_consensus_is_a_single_label_or_none():
    counts = np.array([[1, 1, 0], [1, 0, 1], [1, 1, 1], [2, 0, 1], [0, 0, 0]], dtype=float)
    assert consensus(counts, is_ordered=True).tolist() == [-1, 1, 1, 0, -1]
    assert consensus(counts, is_ordered=False).tolist() == [-1, -1, -1, 0, -1]
