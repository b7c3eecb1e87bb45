import krippendorff
import numpy as np
import pytest
from sklearn import metrics

from metaeval.stats.intervals import interval
from metaeval.stats.label_agreement import (
    RANGES,
    bootstrap_sums,
    consensus,
    label_agreement,
    means,
    run_agreement,
)
from metaeval.stats.weights import Plan


def measure(summed, items=None, draws=0):
    items = np.arange(summed.terms.shape[0]) if items is None else items
    return bootstrap_sums(summed, items, None, Plan(draws))


@pytest.mark.parametrize(("used", "steps"), [([0, 1], 2), ([0, 1, 2, 3, 4], 5), ([0, 1, 4], 6)])
def test_the_statistics_are_scikit_learns(used, steps):
    rng = np.random.default_rng(steps)
    human = rng.choice(used, 200)
    judge = np.where(rng.random(200) < 0.5, human, rng.choice(used, 200))
    theirs = {
        "accuracy": metrics.accuracy_score(human, judge),
        "kappa": metrics.cohen_kappa_score(human, judge),
        "mcc": metrics.matthews_corrcoef(human, judge),
        "balanced_accuracy": metrics.balanced_accuracy_score(human, judge),
    }
    if steps == 2:
        theirs["true_positive_rate"] = metrics.recall_score(human, judge)
        theirs["true_negative_rate"] = metrics.recall_score(human, judge, pos_label=0)
    else:
        theirs["within_one"] = np.mean(abs(human - judge) <= 1)
        for weights in ("linear", "quadratic"):
            theirs[f"kappa_{weights}"] = metrics.cohen_kappa_score(
                human, judge, labels=range(steps), weights=weights
            )
    ours = measure(label_agreement(human, judge, steps, is_ordered=True))
    assert {name: figure.estimate for name, figure in ours.items()} == pytest.approx(theirs)


def test_kappa_is_undefined_where_both_sides_are_constant():
    same = np.full(9, 2)
    found = measure(label_agreement(same, same, 5, is_ordered=True))
    assert found["accuracy"].estimate == 1
    assert np.isnan([found[name].estimate for name in ("kappa", "kappa_quadratic", "mcc")]).all()


def test_copies_of_an_item_do_not_narrow_an_interval():
    human, judge = np.random.default_rng(0).integers(3, size=(2, 40))
    once, tenfold = (
        measure(
            label_agreement(*np.repeat([human, judge], n, 1), 3, True), np.arange(40).repeat(n), 200
        )
        for n in (1, 10)
    )
    del once["balanced_accuracy"]  # Its least variance counts rows.
    for name, figure in once.items():
        ends = interval(figure, RANGES[name], 0.95)
        assert ends[0] < figure.estimate < ends[1]
        assert interval(tenfold[name], RANGES[name], 0.95) == pytest.approx(ends)


def test_perfect_agreement_on_few_items_is_not_certain():
    figure = measure(means(accuracy=np.ones(20)), draws=50)["accuracy"]
    assert interval(figure, "share", 0.95) == pytest.approx((0.84, 1), abs=0.01)
    labels = np.arange(40) % 3
    found = measure(label_agreement(labels, labels, 3, is_ordered=False), draws=50)
    assert 0.7 < interval(found["balanced_accuracy"], "share", 0.95)[0] < 0.92


def test_a_rate_rests_on_the_items_of_its_own_class():
    labels = (np.arange(100) >= 5).astype(int)
    found = measure(label_agreement(labels, labels, 2, is_ordered=True), draws=50)
    assert interval(found["true_negative_rate"], "share", 0.95)[0] == pytest.approx(0.566, abs=1e-3)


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
