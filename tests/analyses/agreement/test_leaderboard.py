import re

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.analyses.agreement import ranking
from metaeval.analyses.agreement.leaderboard import Comparison, Entry, Leaderboard
from metaeval.analyses.view import dimension_views
from metaeval.render.document import Section
from metaeval.render.latex import to_latex
from tests.analyses.diagnosis.helpers import evaluate, recommended, scored


def board_of(estimates, wins, sizes=()):
    entries = {name: Entry(value, dict(sizes).get(name, 100)) for name, value in estimates.items()}
    comparisons = dict.fromkeys(wins, Comparison(0.1, p_adjusted=0.01))
    return Leaderboard("within_item", "pearson", entries, comparisons, {"length"}, 0.05)


def test_a_group_opens_when_any_member_of_the_current_one_wins():
    board = board_of({"a": 0.5, "b": np.nan, "c": 0.6, "d": 0.4, "e": 0.7}, ["ea", "ed"])
    assert board.groups == {"e": 1, "c": 1, "a": 2, "d": 2}


def test_the_baseline_is_ranked_but_never_leads_or_makes_others_sparse():
    board = board_of({"a": 0.5, "length": 0.7}, [], {"a": 50})
    assert (board.order, board.leader, board.sparse) == (["length", "a"], "a", set())


def leaders_shown(results):
    """The first metric of the table, the terminal, the LaTeX and the figure."""
    (view,) = dimension_views(results)
    (figure,) = ranking.picture([view])
    (table,) = (ranking.on_systems if view.leaderboard.level == "system" else ranking.on_outputs)(
        view
    )
    drawn = figure.draw.args[0]["metric"].iloc[0]
    metric = "steady|shy|exact|rough"
    latex = to_latex(Section("", [table])).partition("midrule")[2]
    printed = repr(results).partition("\nMetric ")[2]
    texts = " ".join(cell.text for cell in table.rows[0]), printed, latex, drawn
    return {re.search(metric, text)[0] for text in texts}


def test_a_metric_that_is_constant_on_most_items_leads_nowhere(tmp_path):
    rng = np.random.default_rng(0)
    frame = scored()
    frame["steady"] = frame["rating"] + rng.normal(0, 0.7, 400)
    frame["shy"] = frame["rating"] * (frame["item"] < 30)
    results = evaluate(frame, scores=["steady", "shy"], levels="within_item")
    assert recommended(results) == results.winners["metric"].item() == "steady"
    assert "shy scores higher, but only on some" in results.verdict["text"][0]
    table = results.correlations.set_index("metric")
    assert table["rank"].to_dict() == {"steady": 1, "shy": 2}
    assert table["first_place"].dropna().to_dict() == {"steady": 1}
    assert leaders_shown(metaeval.Results.open(results.save(tmp_path))) == {"steady"}


def test_a_metric_that_is_beaten_on_shared_items_does_not_lead():
    frame = scored(items=120, exact=0.001, shy=0.4)
    hard = frame["item"] >= 96
    frame.loc[hard, "exact"] *= -1
    frame.loc[hard, "shy"] = 0
    twice = pd.concat([frame.assign(rater="a"), frame.assign(rater="b")])
    results = evaluate(twice, scores=["shy", "exact"], levels="within_item")
    rows = results.correlations.set_index("metric")
    assert rows.loc["shy", "estimate"] > rows.loc["exact", "estimate"]
    assert recommended(results) == "exact"
    assert "It is clearly ahead of shy." in results.verdict["text"][0]
    assert results.winners["metric"].tolist() == ["exact"] * 4
    assert rows["first_place"].dropna().to_dict() == {"exact": 1}


@pytest.mark.parametrize("seed", range(12))
def test_every_view_of_a_random_study_has_the_same_leader(seed):
    rng = np.random.default_rng(seed)
    names = ["steady", "shy", "rough"]
    frame = scored(40, 6, seed, **dict(zip(names, rng.uniform(0.1, 1, 3), strict=True)))
    for name in names[1:]:
        frame.loc[frame["item"] < rng.integers(30), name] = 0
    levels = rng.permutation(["pooled", "within_item", "within_item", "system"]).tolist()[:2]
    coefficient = str(rng.choice(["pearson", "kendall", "pairwise_accuracy"]))
    results = evaluate(frame, scores=names, levels=levels, coefficients=coefficient, draws=40)
    choice = results.verdict.query("topic in ('outputs', 'systems')")["text"].iloc[0]
    leader = re.search(r"(\w+) \(", choice)[1]
    assert leaders_shown(results) == {leader} == {results.winners["metric"].iloc[0]}
    assert results.correlations.query("metric == @leader")["rank"].iloc[0] == 1
