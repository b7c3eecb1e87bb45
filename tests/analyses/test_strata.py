"""A sample that is not simply random is weighed or refused, and each remedy gives the truth."""

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval import InputError
from metaeval.cli.main import main
from studies.simulations.misleading import flagged_sample, stratified_sample

pytestmark = pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")


def estimate(frame, **options):
    return metaeval.estimate(frame, **{"scores": "judge", "rating": "rating", **options})


def covers(results, truth):
    rows = results.estimates
    return bool(((rows["low"] < truth) & (truth < rows["high"])).all())


def at_random(n=1000):
    """The mean rating is 3."""
    rng = np.random.default_rng(0)
    truth = rng.integers(1, 6, n)
    rating = np.where(rng.random(n) < 0.15, truth, np.nan)
    return pd.DataFrame({"item": range(n), "rating": rating, "judge": truth + rng.normal(size=n)})


def test_equal_numbers_a_domain_are_refused_until_the_strata_are_named():
    frame = stratified_sample()
    with pytest.raises(InputError, match=r"not a random sample.*give --strata domain\."):
        estimate(frame)
    found = estimate(frame, strata="domain")
    assert covers(found, 3.40)
    by_domain = frame.groupby("domain")["rating"].mean()
    assert found.estimates["ratings_only"][0] == pytest.approx(by_domain @ [0.9, 0.1])


def test_what_a_judge_flagged_is_weighed_by_its_label():
    frame = flagged_sample()
    found, by_label = estimate(frame), frame.groupby("judge")["rating"]
    assert found.estimates["estimate"][0] == pytest.approx(by_label.mean() @ by_label.size() / 1e4)
    assert covers(found, 0.9)


def test_each_system_is_weighed_by_its_own_strata():
    first, second = stratified_sample(1), stratified_sample(2)
    second = second[(second["domain"] == "legal") | (second["item"] % 4 == 0)]
    both = pd.concat([first.assign(system="a"), second.assign(system="b")], ignore_index=True)
    found = estimate(both, strata="domain").estimates
    alone = [estimate(each, strata="domain").estimates["estimate"][0] for each in (first, second)]
    assert found["estimate"].tolist() == pytest.approx(alone)


def test_strata_that_would_not_help_are_not_advised():
    frame = stratified_sample()
    frame.loc[frame["domain"] == "legal", "rating"] = np.nan
    with pytest.raises(InputError, match="in 'domain'") as refusal:
        estimate(frame)
    assert "--strata domain" not in str(refusal.value)
    with pytest.raises(InputError, match=r"no output was rated in the stratum.*--exclude"):
        estimate(frame, strata="domain")
    assert covers(estimate(frame, strata="domain", exclude={"domain": "legal"}), 3.49)


@pytest.mark.slow
def test_the_command_exits_with_2_until_the_advice_is_followed(tmp_path, capsys):
    stratified_sample().to_csv(tmp_path / "rated.csv", index=False)
    command = [
        "estimate",
        str(tmp_path / "rated.csv"),
        "--score",
        "judge",
        "--out",
        str(tmp_path / "out"),
    ]
    with pytest.raises(SystemExit) as stop:
        main(command)
    assert (stop.value.code, "--strata domain" in capsys.readouterr().err) == (2, True)
    main([*command, "--strata", "domain"])
    assert covers(metaeval.Results.open(tmp_path / "out"), 3.40)


def test_a_judges_worst_are_refused():
    frame = at_random()
    with pytest.raises(InputError, match="in 'judge'"):
        estimate(frame.assign(rating=frame["rating"].where(frame["judge"] < 2.5)))


def test_a_number_that_is_not_scored_can_show_the_picking():
    frame = at_random(2000).assign(doubt=np.random.default_rng(1).random(2000))
    with pytest.raises(InputError, match="in 'doubt'"):
        estimate(frame.assign(rating=frame["rating"].where(frame["doubt"] > 0.6)))


def test_equal_numbers_of_many_subjects_are_found():
    subjects = np.repeat(np.arange(60), np.where(np.arange(60) < 10, 200, 20))
    frame = at_random(len(subjects)).assign(subject=[f"s{each}" for each in subjects])
    rating = np.where(subjects < 10, 4, 1) + np.random.default_rng(1).integers(2, size=len(frame))
    frame["rating"] = np.where(frame.groupby("subject").cumcount() < 3, rating, np.nan)
    with pytest.raises(InputError, match="--strata subject"):
        estimate(frame)
    assert covers(estimate(frame, strata="subject"), 3.5)


@pytest.mark.parametrize(
    ("name", "if_rated", "otherwise"),
    [
        ("comment", "fine", ""),
        ("remark", "fine", "N/A"),
        ("is_rated", True, False),
        ("n_ratings", 1, 0),
        ("batch", "first", "-"),
        ("annotation_status", "done", "to do"),
    ],
)
def test_a_column_that_records_the_rating_is_no_sign(name, if_rated, otherwise):
    frame = at_random()
    recorded = frame.assign(**{name: np.where(frame["rating"].notna(), if_rated, otherwise)})
    pd.testing.assert_frame_equal(estimate(recorded).estimates, estimate(frame).estimates)


def test_any_other_column_that_parts_rated_from_unrated_is_asked_about():
    frame = at_random()
    frame["split"] = np.where(frame["rating"].notna(), "dev", "test")
    with pytest.raises(InputError, match='the drawing made that column, give --strata ""'):
        estimate(frame)
    assert covers(estimate(frame, strata=""), 3)


def test_what_the_columns_show_is_refused_before_any_score_is_paid_for():
    frame, paid = stratified_sample().assign(candidate="a text").drop(columns="judge"), []

    def costly(candidate, references):
        paid.append(candidate)
        return 1.0

    with pytest.raises(InputError, match="--strata domain"):
        metaeval.estimate(frame.assign(reference="text"), costly)
    assert not paid


def test_a_doubted_dimension_costs_the_others_nothing():
    frame = at_random()
    frame["picked"] = frame["rating"].where(frame["judge"] < 2.5)
    found = estimate(frame, rating=["picked", "rating"])
    picked, rating = found.estimates["estimate"]
    assert np.isnan(picked)
    assert rating == estimate(frame.drop(columns="picked")).estimates["estimate"][0]
    assert found.verdict.query("dimension == 'picked'")["code"].tolist() == ["sample_not_random"]


def test_systems_may_be_rated_in_unequal_shares_or_not_at_all():
    frame = pd.concat([at_random().assign(system=name) for name in "abc"], ignore_index=True)
    kept = (frame["system"] == "a") | ((frame["system"] == "b") & (frame["item"] < 200))
    found = estimate(frame.assign(rating=frame["rating"].where(kept))).estimates
    assert found["estimate"].notna().tolist() == [True, True, False]


def in_documents():
    """A few long documents of prose, which is worse, and many short ones. The mean is 3.3."""
    rng = np.random.default_rng(0)
    doc = np.repeat(np.arange(64), np.where(np.arange(64) < 4, 75, 45))
    truth = np.where(doc < 4, 1, 3) + rng.integers(2, size=len(doc))
    columns = {"doc": doc, "domain": np.where(doc < 4, "prose", "news"), "rating": truth}
    return pd.DataFrame({"item": range(len(doc)), **columns, "judge": rng.random(len(doc))})


def test_a_domain_that_was_rated_more_does_not_pass_for_documents_that_were_drawn():
    frame = in_documents()
    rated = frame.groupby("domain").sample(100, random_state=0).index
    frame["rating"] = frame["rating"][rated]
    with pytest.raises(InputError, match="--strata domain"):
        estimate(frame)
    assert covers(estimate(frame, strata="domain"), 3.3)


def test_whole_documents_are_a_random_sample_whatever_their_sizes():
    doc = np.repeat(np.arange(100), np.where(np.arange(100) < 5, 200, 2))
    frame = at_random(len(doc)).assign(doc=doc, domain=np.where(doc < 5, "novel", "post"))
    frame["rating"] = np.where(doc >= 75, frame["item"] % 5 + 1, np.nan)
    assert covers(estimate(frame), 3)
