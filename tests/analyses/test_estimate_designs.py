"""Estimates on documents, on outputs that raters shared out, and of the best of many systems."""

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.render.document import Table
from metaeval.report.outline import first_screen
from studies.simulations.misleading import documents, many_systems, rater_batches

pytestmark = pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
ENDS = ["low", "high"]


def estimate(frame, **options):
    return metaeval.estimate(frame, **{"scores": "a", "rating": "rating", **options})


def widths(table):
    return (table["high"] - table["low"]).to_numpy()


def said(results, code):
    (text,) = results.verdict.loc[results.verdict["code"] == code, "text"]
    return text


def partly_rated(items=200, systems=3):
    frame = many_systems(systems=systems, items=items).rename(columns={"judge": "a"})
    return frame.assign(rating=frame["rating"] + (frame["system"] == "s01"))


def test_one_item_a_document_changes_nothing():
    frame = partly_rated()
    plain, own = estimate(frame), estimate(frame.assign(part=frame["item"]), document="part")
    pd.testing.assert_frame_equal(own.estimates, plain.estimates)
    pd.testing.assert_frame_equal(own.estimate_gaps, plain.estimate_gaps)


def test_copies_of_an_item_in_its_document_add_no_precision():
    frame = partly_rated()
    copies = [frame.assign(doc=frame["item"], item=frame["item"] * 4 + k) for k in range(4)]
    plain, copied = estimate(frame), estimate(pd.concat(copies, ignore_index=True))
    assert widths(copied.estimates) == pytest.approx(widths(plain.estimates), rel=0.02)
    assert widths(copied.estimate_gaps) == pytest.approx(widths(plain.estimate_gaps), rel=0.02)


def test_more_ratings_in_the_same_few_documents_are_not_promised_to_help():
    frame = documents(docs=8, segments=200, systems=1)
    frame["rating"] = frame["rating"].where(frame["item"] % 10 == 0)
    assert np.isinf(estimate(frame).estimates["more_ratings"][0])
    assert np.isfinite(estimate(frame, document="").estimates["more_ratings"][0])


def test_ratings_in_one_document_give_no_estimate():
    frame = documents(docs=6, segments=50, systems=1)
    found = estimate(frame.assign(rating=frame["rating"].where(frame["doc"] == "d0")))
    assert "Fewer than two documents" in said(found, "too_few_ratings")
    assert found.estimates["estimate"].isna().all()


def test_raters_who_took_blocks_widen_the_means_and_not_the_gaps():
    frame = rater_batches()
    found, blind = estimate(frame), estimate(frame, rater="")
    assert '--rater ""' in said(found, "raters_shared_outputs")
    assert found.estimates["estimate"].tolist() == blind.estimates["estimate"].tolist()
    assert (widths(found.estimates) > 2 * widths(blind.estimates)).all()
    pd.testing.assert_frame_equal(found.estimate_gaps, blind.estimate_gaps)


def test_a_panel_that_rated_everything_adds_nothing():
    frame = rater_batches(items=60, raters=1)
    panel = pd.concat([frame.assign(rater=f"r{k}", rating=frame["rating"] + k) for k in (0, 1)])
    found, blind = estimate(panel), estimate(panel.assign(rater=None).drop(columns="rater"))
    assert found.estimates[ENDS].to_numpy() == pytest.approx(blind.estimates[ENDS].to_numpy())


def test_raters_who_each_took_a_system_put_no_system_first():
    frame = rater_batches(items=60, systems=3, raters=1)
    kind = frame.assign(rating=frame["rating"] + 2 * (frame["system"] == "s00"))
    found = estimate(kind.assign(rater="r" + frame["system"].replace("s02", "s01")))
    assert found.verdict["code"][0] == "raters_took_systems"
    assert not found.estimates["best"].any()
    assert found.estimate_gaps["p"].notna().tolist() == [False, False, True]


def test_raters_who_lean_to_a_system_do_not_make_a_gap():
    frame = rater_batches(systems=2, raters=1)
    who = frame["item"] % 2 + (frame["system"] == "s01")
    frame["rating"] += who
    assert estimate(frame.drop(columns="rater")).estimate_gaps["p"][0] < 1e-6
    assert estimate(frame.assign(rater=who.map("r{}".format))).estimate_gaps["p"][0] > 0.05


def test_the_best_of_equal_systems_has_an_interval_that_allows_for_the_choice():
    frame = many_systems(systems=10, items=100).rename(columns={"judge": "a"})
    found = estimate(frame)
    (best,) = found.estimates.query("best").itertuples()
    assert (best.contenders, best.clear_lead) == (10, False)
    alone = estimate(frame[frame["system"] == best.system], confidence=0.995).estimates
    assert [best.low, best.high] == pytest.approx(alone.loc[0, ENDS].tolist())
    assert f"{best.low:.4g} to {best.high:.4g}" in said(found, "leading_system")


@pytest.mark.parametrize("sign", [1, -1])
def test_a_clear_lead_is_not_claimed_over_a_system_that_was_left_out(sign):
    frame = partly_rated(systems=4)
    frame["rating"] = 6 * (sign < 0) + sign * frame["rating"]
    low = {"lower_is_better": "rating"} if sign < 0 else {}
    (best,) = estimate(frame, **low).estimates.query("best").itertuples()
    assert (best.system, best.contenders, best.clear_lead) == ("s01", 1, True)
    found = estimate(frame.assign(rating=frame["rating"].mask(frame["system"] == "s03")), **low)
    assert not found.estimates["clear_lead"].any()
    assert found.verdict["code"][0] == "too_few_ratings"
    text = said(found, "leading_system")
    assert text.startswith("Of the 3 systems with an estimate, s01")
    assert "every" not in text


def test_many_systems_are_compared_with_the_best_alone():
    gaps = estimate(partly_rated(items=50, systems=60)).estimate_gaps
    assert len(gaps) == 59
    assert (gaps[["system_a", "system_b"]] == "s01").any(axis=1).all()
    assert gaps["p_adjusted"].min() == pytest.approx(gaps["p"].min() * 60 * 59 / 2)


def opening_table(results):
    return next(block for block in first_screen(results).blocks if isinstance(block, Table))


@pytest.mark.parametrize("count", [1, 7])
def test_the_first_screen_names_the_best_system_of_each_dimension(count):
    frame, names = partly_rated(items=60), [f"quality{k}" for k in range(count)]
    base = 5 + frame.pop("rating") - (frame["system"] == "s01")
    for k, name in enumerate(names):
        frame[name] = base + (-1) ** k * 2 * (frame["system"] == f"s0{k % 3}")
    table = opening_table(estimate(frame, rating=names, lower_is_better=names[1::2]))
    assert list(table.headers) == ["Dimension", "Best system", "Ratings saved"]
    assert [(row[0].text, row[1].text[:3]) for row in table.rows] == [
        (name, f"s0{k % 3}") for k, name in enumerate(names)
    ]
    assert all(row[1].text.endswith("ahead of 2 of 2 others") for row in table.rows)


def test_the_first_screen_counts_a_system_that_was_left_out_and_says_why():
    frame = partly_rated(systems=4)
    frame["picked"] = frame["rating"].where(frame["a"] > 0.5)
    frame["rating"] = frame["rating"].mask(frame["system"] == "s03")
    found = estimate(frame, rating=["rating", "picked"])
    (_, best, _, why), (_, none, _, doubt) = (
        [c.text for c in r] for r in opening_table(found).rows
    )
    assert (best[:3], best[-13:], why) == ("s01", "2 of 3 others", "no estimate for s03")
    assert (none, doubt) == ("", "the rated outputs are not random")
    assert "Warning: (rating) There is no estimate for s03" in repr(found)
