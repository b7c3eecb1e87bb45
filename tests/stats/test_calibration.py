"""A quick, seeded part of the calibration study. Bounds allow for its fewer runs."""

import numpy as np
import pytest

from studies.simulations import calibration, designs, levels, systems
from studies.simulations.runs import Scenario, run_scenario
from studies.simulations.world import World

pytestmark = pytest.mark.slow


def simulate(level, runs, world=None, **design):
    scenario = Scenario(world or levels.STANDARD, level, coefficients=("kendall",), **design)
    return run_scenario(scenario, runs, draws=128).iloc[0]


@pytest.mark.parametrize("level", ["pooled", "within_item"])
def test_default_intervals_cover_without_being_wide_and_the_test_holds_its_level(level):
    figures = simulate(level, runs=400)
    assert 0.915 <= figures["coverage"] <= 0.98
    assert figures["width"] < 1.2 * figures["ideal_width"]
    assert 0.02 <= figures["t_null"] <= 0.085
    assert figures["t_power"] > 3 * figures["t_null"]


def test_the_system_level_covers_with_an_outlier_and_its_test_has_the_permutations_power():
    figures = systems.run_setting(systems.Setting("outlier", 16, 500, 0.8), runs=100, seed=0)
    assert (figures["coverage"] >= 0.87).all()
    assert (figures["false_alarms"] <= 0.11).all()
    assert (figures["power"] > figures["permutation_power"] - 0.06).all()


@pytest.mark.parametrize(
    "design", ["votes between neighbours", "a judge fails on one system's worst 70%"]
)
def test_a_fair_metric_is_seldom_accused_in_an_uneven_design(design):
    rng = np.random.default_rng(0)
    assert sum(designs.outcome(*designs.DESIGNS[design](rng))["bias"] for _ in range(15)) <= 1


def test_the_default_interval_covers_on_ten_items_where_the_percentile_does_not():
    figures = simulate("within_item", runs=400, world=World(items=10, systems=10))
    assert figures["percentile_coverage"] < 0.92 <= figures["coverage"]


def test_the_study_writes_its_report(monkeypatch, tmp_path):
    monkeypatch.setattr(levels, "SECTIONS", {"defaults": levels.SECTIONS["defaults"][:1]})
    monkeypatch.setattr(systems, "SETTINGS", systems.SETTINGS[:1])
    calibration.main(
        [
            "levels",
            "systems",
            "coverage",
            "designs",
            "planning",
            "--runs",
            "2",
            "--out",
            str(tmp_path),
        ]
    )
    assert "| pooled | kendall | Williams |" in (tmp_path / "calibration.md").read_text()
    assert len((tmp_path / "calibration/levels.csv").read_text().splitlines()) == 4
