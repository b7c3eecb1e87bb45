"""A quick, seeded part of studies/calibration.py. Bounds allow for its fewer runs."""

import importlib
from pathlib import Path

import pytest

STUDIES = Path(__file__).parent.parent.parent / "studies"


@pytest.fixture
def study(monkeypatch):
    monkeypatch.syspath_prepend(STUDIES)
    return importlib.import_module("calibration")


def simulate(study, level, runs, world=None, **design):
    scenario = study.Scenario(world or study.STANDARD, level, coefficients=("kendall",), **design)
    return study.simulate(scenario, runs, draws=128).iloc[0]


@pytest.mark.parametrize("level", ["pooled", "within_item"])
def test_default_intervals_cover_without_being_wide_and_the_test_holds_its_level(study, level):
    figures = simulate(study, level, runs=400)
    assert 0.915 <= figures["coverage"] <= 0.98
    assert figures["width"] < 1.2 * figures["ideal_width"]
    assert 0.02 <= figures["t_null"] <= 0.085
    assert figures["t_power"] > 3 * figures["t_null"]


def test_intervals_cover_for_new_systems_only_when_systems_are_resampled(study):
    assert simulate(study, "system", runs=150, new_systems=True)["coverage"] >= 0.93
    assert simulate(study, "system", runs=40, new_systems=True, resample="items")["coverage"] < 0.85


def test_the_default_interval_covers_on_ten_items_where_the_percentile_does_not(study):
    figures = simulate(study, "within_item", runs=400, world=study.World(items=10, systems=10))
    assert figures["percentile_coverage"] < 0.92 <= figures["coverage"]


def test_the_study_writes_its_report(study, monkeypatch, tmp_path):
    monkeypatch.setattr(study, "SECTIONS", {"defaults": study.SECTIONS["defaults"][::3]})
    study.main(["--runs", "2", "--draws", "100", "--jobs", "1", "--out", str(tmp_path)])
    assert "| pooled | kendall | Williams |" in (tmp_path / "calibration.md").read_text()
    assert len((tmp_path / "calibration.csv").read_text().splitlines()) == 7
