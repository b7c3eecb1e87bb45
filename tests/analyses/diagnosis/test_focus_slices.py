"""Where the metric in focus gains or loses against its best rival."""

import numpy as np
import pytest

from tests.analyses.diagnosis.helpers import evaluate, scored


def specialists():
    """`mine` is the better in law, `rival` in news, and they are equal in sport."""
    frame = scored(items=300, sharp=0.4, blunt=1.5, one=1, other=1, weak=4)
    domain = np.array(["law", "news", "sport"])[frame["item"] % 3]
    places = [domain == "law", domain == "news"]
    return frame[["item", "system", "rating", "weak"]].assign(
        domain=domain,
        mine=np.select(places, [frame["sharp"], frame["blunt"]], frame["one"]),
        rival=np.select(places, [frame["blunt"], frame["sharp"]], frame["other"]),
    )


def test_gains_and_losses_are_against_the_best_rival_on_the_outputs_that_both_scored():
    frame = specialists()
    frame.loc[::7, "rival"] = np.nan
    results = evaluate(frame, scores=["weak", "rival", "mine"], focus="mine", by="domain")
    rows = results.focus_slices.query("by == 'domain'").set_index("slice")
    assert dict(rows["outcome"]) == {"law": "gains", "news": "loses", "sport": ""}
    assert set(rows["rival"]) == {"rival"}
    for name, own in frame.dropna().groupby("domain"):
        r = own[["mine", "rival"]].corrwith(own["rating"])
        found = rows.loc[name, ["n", "estimate", "difference"]].tolist()
        assert found == pytest.approx([len(own), r["mine"], r["mine"] - r["rival"]])


def test_a_slice_of_few_documents_is_not_compared():
    frame = specialists()
    frame["doc"] = np.where(frame["domain"] == "law", "one", "d" + frame["item"].astype(str))
    rows = evaluate(frame, scores=["rival", "mine"], focus="mine", by="domain").focus_slices
    assert set(rows.query("by == 'domain'")["slice"]) == {"news", "sport"}


def test_a_metric_without_a_rival_has_no_rows():
    assert evaluate(specialists(), scores="mine", focus="mine").focus_slices.empty
