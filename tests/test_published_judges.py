"""Judges' published figures, and those computed with SciPy and scikit-learn."""

# ruff: noqa: E501 - a table's row stays on one line.
import importlib
from pathlib import Path

import pytest

import metaeval

pytestmark = pytest.mark.slow

# Pooled tau-b/quadratic kappa/offset, for each of SummEval's dimensions.
SUMMEVAL = {
    "gemini_flash": "0.3537/0.2722/-0.823 0.4390/0.4311/-0.609 0.2983/0.0935/-1.564 0.3285/0.2099/-1.095",
    "gemini_pro": "0.3763/0.2901/-0.753 0.4353/0.4170/-0.748 0.2025/0.0398/-1.730 0.3345/0.2626/-0.796",
    "gpt-4o": "0.4443/0.4590/-0.246 0.4846/0.4661/-0.715 0.4195/0.1744/-1.234 0.3813/0.1981/-1.173",
    "llama-31": "0.3250/0.3856/-0.215 0.3949/0.5001/-0.274 0.2291/0.0970/-1.591 0.3529/0.4447/-0.050",
    "gpt-4o-mini": "0.3960/0.3934/-0.251 0.4276/0.4253/-0.534 0.3307/0.1323/-1.232 0.4044/0.4252/-0.411",
    "mistral-v03": "0.1630/0.0869/+1.005 0.0647/0.0805/+0.258 0.1309/0.1323/-0.369 0.1271/0.0694/+1.122",
}


@pytest.fixture
def published_judges(monkeypatch, data_folder):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "studies")
    return importlib.import_module("published_judges")


def test_all_thirty_pairs_of_the_alternative_annotator_test(published_judges):
    cells = published_judges.alt_test_cells()
    published = cells[cells["published"] != ""]
    assert len(published) == 30
    assert published["ours"].tolist() == published["published"].tolist()
    constants = cells[cells["published"] == ""]
    assert (constants["judge"] + " " + constants["ours"]).tolist() == [
        "always 5 0.33/0.71",
        "always 4 0.77/0.77",
        "always 3 0.10/0.56",
        "always model_b 0.00/0.58",
        "always Action 0.00/0.50",
    ]
    able = cells.set_index(["set", "judge"])["can replace a rater"]
    # Both pass the test, and only one beats a constant.
    assert (able["10k_prompts", "gpt-4o"], able["cebab_stars", "gpt-4o"]) == ("no", "yes")


def test_all_25_cells_of_llmbar_from_the_raw_replies(published_judges):
    cells = published_judges.llmbar_cells()
    assert len(cells) == 25
    assert cells["ours"].tolist() == cells["published"].tolist()
    assert published_judges.replies_read_differently() == ([], 4190)


def test_the_share_of_the_first_slot_on_llmbar(published_judges):
    options = published_judges.QUICK | {"where": {"subset": "Natural"}}
    found = metaeval.evaluate("llmbar", judges="ChatGPT_Vanilla", **options).judges
    assert found.set_index("statistic").loc["first_slot_share", "estimate"] == pytest.approx(0.605)


def test_each_judge_on_each_dimension_of_summeval(published_judges):
    results = metaeval.evaluate("summeval-judges", coefficients="kendall", **published_judges.QUICK)
    taus = results.correlations.set_index(["metric", "dimension"])["estimate"]
    found = results.judges.set_index(["metric", "dimension", "statistic"])["estimate"]
    for judge, cells in SUMMEVAL.items():
        for dimension, cell in zip(results.record.dimensions, cells.split(), strict=True):
            tau, kappa, offset = map(float, cell.split("/"))
            assert taus[judge, dimension] == pytest.approx(tau, abs=0.0000501)
            assert found[judge, dimension, "kappa_quadratic"] == pytest.approx(kappa, abs=0.0000501)
            assert found[judge, dimension, "offset"] == pytest.approx(offset, abs=0.000501)
