"""Quick, seeded versions of the simulations in studies/diagnosis_checks.py."""

import numpy as np
import pytest

from studies.simulated_faults import (
    FAILING_DOMAIN,
    FAVOURED_SYSTEM,
    World,
    anything_flagged,
    fault_is_named,
    faults_in,
    flags_in,
)
from tests.analyses.diagnosis.helpers import said


@pytest.mark.parametrize(
    ("fault", "table", "place"),
    [
        ("domain", "slices", {"by": "domain", "slice": FAILING_DOMAIN}),
        ("length", "biases", {"factor": "length"}),
        ("system", "biases", {"term": FAVOURED_SYSTEM}),
    ],
)
@pytest.mark.parametrize("raters", [1, 3])
def test_a_planted_fault_is_flagged_alone_and_named(fault, table, place, raters):
    tables = flags_in(World(fault=fault, raters=raters), seed=0)
    (flagged,) = tables[table].query("flagged").to_dict("records")
    assert flagged | place | {"metric": "planted"} == flagged
    assert fault_is_named(tables, fault)


@pytest.mark.slow
def test_fair_metrics_are_rarely_flagged_although_length_and_system_track_quality():
    worlds = [
        World(tracking=True, items=120, scale=scale, raters=raters)
        for scale in ("continuous", "likert", "penalties", "binary", "preference")
        for raters in (1, 3)
    ]
    runs = [anything_flagged(flags_in(world, seed)) for seed, world in enumerate(worlds * 2)]
    assert np.mean(runs) <= 0.1


def test_several_raters_remove_the_bias_that_noise_feigns():
    tables = flags_in(World(tracking=True, items=1500), seed=0)
    length = tables["biases"].query("metric == 'good' and factor == 'length'").iloc[0]
    assert length["corrected"]
    assert abs(length["effect"]) < 1
    assert not anything_flagged(tables)


def test_with_one_rater_a_bias_that_noise_could_feign_is_a_caveat_and_no_flag():
    tables = flags_in(World(tracking=True, items=1500, raters=1), seed=0)
    length = tables["biases"].query("metric == 'good' and factor == 'length'").iloc[0]
    assert length["effect"] > 4
    assert not length["corrected"]
    assert not anything_flagged(tables)
    assert "may favour long outputs" in said(tables)["noise_unmeasured"]


def test_an_uncorrected_flag_is_worded_as_an_appearance():
    verdict = said(flags_in(World(fault="system", raters=1), seed=0))
    assert "appears to favour" in verdict["system_bias"]
    assert "may exaggerate" in verdict["noise_unmeasured"]


@pytest.mark.parametrize("raters", [1, 3])
def test_narrow_and_noisy_slices_score_lower_and_are_not_flagged(raters):
    slices = flags_in(World(uneven=True, items=1500, raters=raters), seed=0)["slices"]
    lower = slices.query("metric == 'good' and (by == 'rating band' or slice == 'news')")
    assert len(lower) == 4
    assert (lower["difference"] < -0.05).all()
    assert not slices["flagged"].any()


def test_ratings_at_a_ceiling_do_not_make_a_fair_metric_look_biased():
    world = World(tracking=True, scale="ceiling")
    rows = [row for seed in range(6) for row in faults_in(world, seed)["biases"]]
    assert any(row["note"] and row["note"].code == "bias_could_be_ties" for row in rows)
    assert not any(row["flagged"] for row in rows)
