import re

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.analyses.agreement.thresholds import THRESHOLDS
from metaeval.analyses.view import dimension_views
from metaeval.render.document import Figure, Table
from metaeval.report.outline import first_screen, full_report
from tests.studies import rated_outputs

LOW = " (lower is better)"


@pytest.fixture(scope="module")
def votes():
    rng = np.random.default_rng(0)
    a, b = rng.integers(4, size=(2, 120))
    pairs = pd.DataFrame({"item": range(120), "model_a": a, "model_b": b}).astype(str)
    pairs = pairs.assign(m_a=a + rng.normal(size=120), m_b=b + rng.normal(size=120))
    pairs["winner"] = np.where(a - b < rng.normal(0, 2, 120), "A", "B")
    return metaeval.evaluate(pairs[a != b], scores="m", lower_is_better="m", draws=20)


def test_axes_and_columns_say_where_lower_is_better(tmp_path):
    frame = rated_outputs(list("abcde")).assign(errors=lambda rows: 5 - rows["rating"])
    options = {"rating": "errors", "lower_is_better": "errors", "draws": 0}
    folder = metaeval.evaluate(frame, ["wer", "chrf"], **options).save(tmp_path)
    for name in ("figures/systems.svg", "report.md"):
        text = " ".join(re.sub("<.*?>", "", (folder / name).read_text()).split())
        marked = set(re.findall(rf"(\w+){re.escape(LOW)}", text))
        assert marked - {"score"} == {"wer", "rating"}, name


def test_a_judge_points_the_way_of_each_dimension():
    frame = rated_outputs(list("abc")).assign(errors=lambda rows: 5 - rows["rating"])
    frame = frame.drop_duplicates(["item", "system"]).drop(columns="rater")
    frame = frame.assign(good=frame["rating"], j_good=frame["rating"], j_errors=frame["errors"])
    options = {"rating": ["good", "errors"], "lower_is_better": "errors", "draws": 0}
    results = metaeval.evaluate(frame, [], judges=["j_good", "j_errors"], **options)
    labels = {view.dimension: view.of_scores("j", "j") for view in dimension_views(results)}
    assert labels == {"good": "j", "errors": "j" + LOW}


def test_a_greater_strength_is_better_whichever_way_the_scores_point(votes):
    (table,) = (each for each in full_report(votes).walk(Table) if each.name == "systems")
    assert {"Strength", "m"} <= set(table.headers)


def test_a_study_of_votes_counts_them_and_its_tables_speak_of_no_rating(votes):
    assert f"{votes.record.data.votes} votes" in first_screen(votes).blocks[0].text
    captions = [each.caption for each in full_report(votes).walk(Table)]
    assert [text for text in captions if re.search(r"\brat(ing|ed)", text)] == []


def test_the_first_screen_has_no_uncorrected_share_beside_the_corrected_standing(votes):
    table = next(first_screen(votes).walk(Figure)).as_table
    assert "Standing" in table.headers
    assert not [cell for row in table.rows for cell in row if cell.text.endswith("%")]


@pytest.mark.parametrize(("rejected", "rule"), [(0, "> 0"), (1e-30, "≥ 1e-25")])
def test_a_threshold_is_above_zero_only_where_no_score_lies_between(rejected, rule):
    frame = pd.DataFrame({"rating": [0, 0, 1, 1] * 20, "m": [0, rejected, 1e-25, 2e-25] * 20})
    (view,) = dimension_views(metaeval.evaluate(frame, [], scores="m", draws=0))
    (section,) = THRESHOLDS.sections.values()
    assert section(view)[0].rows[0][1].text == rule
