import re
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from pydantic import ValidationError

from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.options import Test as MetricTest
from metaeval.data.catalogue.registry import load_entry
from metaeval.errors import InputError
from metaeval.stats.names import Coefficient, Level
from metaeval.stats.significance import adjust_p
from tests.analyses.agreement.studies import agreement, grid, only, rated, said, scored, simulated

pytestmark = pytest.mark.filterwarnings("error")


def cells(table):
    return list(dict.fromkeys(zip(table["level"], table["coefficient"], strict=True)))


def test_defaults_cover_every_level_and_say_what_the_intervals_claim():
    tables = agreement(*simulated(), draws=300)
    table = tables.tables["correlations"]
    names = "pearson", "spearman", "kendall"
    assert cells(table) == [(level, name) for level in get_args(Level) for name in names]
    assert ((table["low"] < table["estimate"]) & (table["estimate"] <= table["high"])).all()
    assert table.groupby("level", sort=False)["resample"].first().tolist() == [
        *["items"] * 3,
        "systems",
    ]
    pooled = table.query("level == 'pooled'")
    assert pooled["rank"].tolist() == [1, 2] * 3
    assert pooled["first_place"].tolist() == [1, 0] * 3
    assert set(pooled["note"]) == {""}
    assert re.findall(r"resample (\w+)", " ".join(tables.notes)) == ["items", "systems"]


def test_rows_follow_the_order_of_the_options():
    table = agreement(*simulated(), levels=["system", "pooled"], coefficients=["auc", "kendall"])
    assert cells(table.tables["correlations"]) == [
        (level, name) for level in ("system", "pooled") for name in ("auc", "kendall")
    ]


def test_default_levels_are_those_that_the_data_and_coefficient_allow():
    lone = rated(range(40), None, np.arange(80) % 5), scored(m=range(40))
    assert set(agreement(*lone, pool="each").tables["correlations"]["level"]) == {"pooled"}
    soft = agreement(*simulated(), coefficients="soft_pairwise_accuracy").tables["correlations"]
    assert set(soft["level"]) == {"system"}


@pytest.mark.parametrize(
    "options", [{"levels": "system"}, {"resample": "both"}, {"test": "crossed_permutation"}]
)
def test_asking_about_systems_without_any_names_the_remedy(options):
    with pytest.raises(InputError, match="--system"):
        agreement(rated(range(4), None, range(4)), scored(m=range(4)), **options)


def test_no_draws_gives_estimates_alone():
    drawn, bare = (agreement(*simulated(), draws=draws) for draws in (50, 0))
    table = bare.tables["correlations"]
    assert table["estimate"].equals(drawn.tables["correlations"]["estimate"])
    assert table[["low", "high", "se", "rank", "first_place"]].isna().all(axis=None)
    assert bare.tables["comparisons"]["p"].isna().all()
    assert bare.notes == ()


def test_the_limit_on_draws_names_the_option_that_raises_it():
    with pytest.raises(ValidationError, match="--max-draws"):
        AgreementOptions(draws=1_000_001)
    assert AgreementOptions(draws=1_000_001, max_draws=2_000_000).draws == 1_000_001


def test_workers_do_not_change_any_table():
    one, many = (agreement(*simulated(raters=2), draws=600, jobs=jobs).tables for jobs in (1, 3))
    assert all(one[name].equals(many[name]) for name in one)


@pytest.mark.parametrize("correction", ["holm", "benjamini_hochberg"])
def test_p_values_are_corrected_within_each_level_and_coefficient(correction):
    dataset, scores = simulated()
    scores += scored(twin=scores[0].values * 3, mixed=scores[0].values + scores[1].values)
    frames = agreement(dataset, scores, correction=correction).tables
    for _, pairs in frames["comparisons"].groupby(["level", "coefficient"]):
        assert len(pairs) == 6
        np.testing.assert_allclose(pairs["p_adjusted"], adjust_p(pairs["p"].to_numpy(), correction))
        twins = only(pairs, metric_a="good", metric_b="twin")
        assert (twins.difference, twins.p) == (0, 1)
    cell = {"level": "pooled", "coefficient": "kendall"}
    good, poor = (only(frames["correlations"], metric=m, **cell).estimate for m in ("good", "poor"))
    pair = only(frames["comparisons"], metric_a="good", metric_b="poor", **cell)
    assert pair.difference == pytest.approx(good - poor)


@pytest.mark.parametrize("test", get_args(MetricTest))
def test_every_test_finds_a_clear_gap_or_says_that_t_stood_in(test):
    options = {"levels": "pooled", "coefficients": ["pearson", "held_out_accuracy"], "draws": 200}
    asked, other = (
        agreement(*simulated(systems=10), test=test, **options).tables["comparisons"].itertuples()
    )
    assert (asked.test, other.test) == (test, "t")
    assert max(asked.p, other.p) < 0.05
    assert ("does not apply here" in other.note) == (test != "t")


def test_constant_scores_get_a_reason_and_no_number():
    dataset, scores = simulated()
    frames = agreement(dataset, scores + scored(flat=[0.1] * 180)).tables
    flat = frames["correlations"].query("metric == 'flat'")
    assert flat[["estimate", "low", "rank", "first_place"]].isna().all(axis=None)
    assert {note.code for note in flat["note"]} == {"constant_scores"}
    assert frames["comparisons"].query("metric_b == 'flat'")["p"].isna().all()


def test_soft_accuracy_gains_nothing_from_ties_and_the_order_of_systems():
    ratings = np.arange(6)[:, None] + np.random.default_rng(0).normal(size=(6, 30))
    flat, nearly, coarse = np.zeros((3, 6, 30))
    nearly[0, 0], coarse[range(6), range(6)] = 1, 1
    study = grid(ratings, {"flat": flat, "nearly": nearly, "coarse": coarse})
    table = agreement(*study, coefficients="soft_pairwise_accuracy").tables["correlations"]
    assert table["note"][0].code == "constant_scores"
    assert table["estimate"][1] == pytest.approx(0.5, abs=0.02)
    assert "depend on the order of the systems" in table["note"][2]


def test_systems_rated_on_different_items_get_a_note():
    dataset, scores = simulated()
    dataset = replace(dataset, ratings=dataset.ratings[15:].reset_index(drop=True))
    table = agreement(dataset, scores, levels="system").tables["correlations"]
    assert all("(s0 on 50% of them)" in note for note in table["note"])


def test_two_systems_get_no_system_level_correlation():
    frames = agreement(*simulated(systems=2), levels="system").tables
    assert frames["correlations"]["estimate"].isna().all()
    assert {note.code for note in frames["correlations"]["note"]} == {"too_few_points"}
    assert len(frames["systems"]) == 4


@pytest.mark.parametrize(
    ("shape", "level", "cause"),
    [((6, 5), "pooled", (5, "item")), ((4, 30), "system", (4, "system"))],
)
def test_thin_data_gets_an_estimate_and_a_note_but_no_interval_or_rank(shape, level, cause):
    frames = agreement(*simulated(*shape), levels=level).tables
    table = frames["correlations"]
    assert table["estimate"].notna().all()
    assert table[["low", "high", "rank", "first_place"]].isna().all(axis=None)
    assert table["note"].str.contains(f"With {cause[0]} {cause[1]}s there is no interval").all()
    assert frames["comparisons"]["p"].isna().all()


def test_a_table_of_system_scores_resamples_systems():
    table = agreement(*simulated(systems=12, items=1), levels="system").tables["correlations"]
    assert set(table["resample"]) == {"systems"}
    assert table["low"].notna().all()


def test_tests_that_can_mislead_say_so():
    dataset, scores = simulated()
    assert "test_assumes_independence" in said(agreement(dataset, scores, test="williams").notes)
    scores += scored(third=-scores[0].values)
    coarse, fine = (
        agreement(dataset, scores, test="item_permutation", levels="pooled", draws=draws).notes
        for draws in (58, 59)
    )
    assert "takes 59 draws" in said(coarse)["too_few_permutations"]
    assert "too_few_permutations" not in said(fine)


def test_a_system_rated_once_is_named_and_its_group_counted():
    dataset, scores = simulated()
    dataset = replace(dataset, ratings=dataset.ratings[29:].reset_index(drop=True))
    table = agreement(dataset, scores, coefficients="kendall").tables["correlations"]
    among, within = (only(table, metric="good", level=at) for at in ("system", "within_system"))
    assert "A single rated candidate stands for s0." in among.note
    assert "Left out: 1 of " in within.note


@pytest.mark.parametrize("seed", range(40))
def test_any_small_study_gives_numbers_or_reasons(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 7), rng.choice([1, 2, 3, 12])
    ratings = rng.integers(rng.integers(1, 4), size=(*shape, rng.integers(1, 4))).astype(float)
    ratings[rng.random(ratings.shape) < rng.choice([0, 0.6])] = np.nan
    ratings[0, 0, 0] = 0
    metrics = rng.integers(rng.integers(1, 9), size=(rng.integers(4), *shape)).astype(float)
    metrics[rng.random(metrics.shape) < rng.choice([0, 0, 0.5, 1])] = np.nan
    frames = agreement(
        *grid(ratings, {f"m{at}": each for at, each in enumerate(metrics)}, ids=True),
        levels=get_args(Level),
        coefficients=get_args(Coefficient),
        pool=str(rng.choice(["mean", "median", "z", "each"])),
        resample=str(rng.choice(["items", "systems", "both", "rows"])),
        test=str(rng.choice(get_args(MetricTest))),
        interval=str(rng.choice(["bootstrap", "percentile", "fisher"])),
        draws=20,
    ).tables
    assert len(frames["correlations"]) == 44 * len(metrics)
    for name, column in [("correlations", "low"), ("ceilings", "low"), ("comparisons", "p")]:
        assert (frames[name][column].notna() | (frames[name]["note"] != "")).all()
    assert not (frames["correlations"][["estimate", "low", "high"]].abs() > 1).any(axis=None)


def test_a_constant_scores_two_thirds_on_summeval_consistency(data_folder):
    dataset = load_entry("summeval")
    options = {"levels": "within_item", "coefficients": "pairwise_accuracy", "draws": 0}
    table = agreement(dataset, scored(flat=np.ones(len(dataset))), **options).tables["correlations"]
    row = only(table, dimension="consistency")
    assert row.chance == row.estimate == pytest.approx(0.67, abs=0.005)
