import re
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import metaeval
from metaeval import InputError, load, sample
from metaeval.analyses.strata import design_weights
from metaeval.analyses.summary import title
from metaeval.cli.main import main
from metaeval.data.sheets.drawing import draw_sheet
from metaeval.data.sheets.key import Form
from metaeval.data.sheets.rounds import next_round
from metaeval.findings import unmarked
from tests.data.helpers import lines
from tests.data.sheets.helpers import drawn, fill, judged_outputs, key_of

RATERS = "Zebedee", "Xanthippe"
QUICK = {"metrics": "length", "draws": 0, "levels": "pooled", "diagnose": False}


@pytest.fixture
def outputs(write):
    return judged_outputs()


def stands_for(dataset, *columns):
    """The sum of the rated outputs' weights, by the values of some columns."""
    rated = dataset.ratings["candidate"].unique()
    weights = pd.Series(design_weights(dataset, "rating")[rated])
    return weights.groupby([np.array(dataset.labels(c))[rated] for c in columns]).sum().to_dict()


def sizes(outputs, *columns):
    return pytest.approx(outputs.groupby(list(columns)).size().to_dict())


@pytest.mark.parametrize(
    "options", [{}, {"strata": "judge"}, {"strata": "domain"}, {"pairs": True}]
)
def test_rounds_never_share_an_output(outputs, options):
    sample("outputs.csv", "round.csv", size=35, **options)
    stems = ["round"]
    while len(seen := [text for stem in stems for text in drawn(stem)]) < len(outputs):
        sheet, _ = sample("outputs.csv", after=f"{stems[-1]}.csv", size=35)
        stems.append(sheet.stem)
    assert sorted(seen) == sorted(outputs["candidate"])
    assert stems[:3] == ["round", "round-2", "round-3"]
    with pytest.raises(InputError, match="hold all 200 outputs"):
        sample("outputs.csv", after=f"{stems[-1]}.key.json")


def test_equal_outputs_are_told_apart(write):
    write("same.csv", "item,candidate,judge\n" + "q,yes,fail\nq,yes,pass\nq,yes,pass\n" * 4)
    options = {"repeated_rows": "candidates"}
    sample("same.csv", "one.csv", size=4, strata="judge", **options)
    sample("same.csv", "two.csv", size=4, after="one.csv")
    for name in ("one.csv", "two.csv"):
        pd.read_csv(name).assign(rating=1).to_csv(name, index=False)
    joined = load(["same.csv", "one.csv", "two.csv"], **options)
    twins = [row["twins"] for stem in ("one", "two") for row in key_of(stem)["rows"]]
    assert sorted(joined.ratings["candidate"]) == sorted(set(twins))
    assert len(joined.ratings) == 8


def test_strata_share_a_sheet_equally_as_far_as_they_can(outputs):
    for size, expected in ((30, {"fail": 15, "pass": 15}), (70, {"fail": 20, "pass": 50})):
        sample("outputs.csv", f"s{size}.csv", size=size, strata="judge")
        rows = key_of(f"s{size}")["rows"]
        assert Counter(row["output"]["judge"] for row in rows) == expected
        assert {row["chance"] for row in rows} == {expected["fail"] / 20, expected["pass"] / 180}


@pytest.mark.parametrize("pairs", [False, True])
def test_the_recorded_chance_is_the_real_one(pairs):
    items = np.repeat(range(6), [2, 3, 4, 5, 2, 2] if pairs else 3)
    dataset = load({"item": items, "candidate": [f"text {n}" for n in range(len(items))]})
    form, times, chances = Form(dimensions=["rating"], pairs=pairs), Counter(), {}
    for seed in range(400):
        for row in draw_sheet(dataset, form, size=7, seed=seed).rows:
            times[row.output["candidate"]] += 1 / 400
            chances[row.output["candidate"]] = row.chance
    assert times == pytest.approx(chances, abs=0.08)


def test_a_judges_replies_are_strata_by_their_grades(outputs):
    replies = "Having read " + outputs["item"] + ".\nVerdict: " + outputs["judge"].str.upper()
    outputs.assign(judge=replies).to_csv("outputs.csv", index=False)
    sample("outputs.csv", "one.csv", size=20, strata="judge")
    assert sorted(key_of("one")["strata"]["sizes"].values()) == [20, 180]
    assert load(["outputs.csv", fill("one")]).candidates["stratum"].nunique() == 2


@pytest.mark.parametrize("beside", [[], ["outputs.csv"]])
@pytest.mark.parametrize(
    ("first", "second", "columns"),
    [
        ("judge", (), ["judge"]),
        ("judge", "", ["judge"]),
        ((), "judge", ["judge"]),
        ("domain", "judge", ["domain", "judge"]),
    ],
)
def test_unfinished_rounds_stand_for_all_outputs(outputs, beside, first, second, columns):
    sample("outputs.csv", "one.csv", size=24, strata=first)
    sample("outputs.csv", "two.csv", size=40, strata=second, after="one.csv")
    sheets = fill("one"), fill("two", lambda n: "skipped" if n % 7 == 0 else n % 5 or None)
    assert stands_for(load([*beside, *sheets]), *columns) == sizes(outputs, *columns)


def test_a_filter_keeps_each_outputs_weight(outputs):
    sample("outputs.csv", "one.csv", size=30, strata="judge")
    whole, where = load(fill("one")), {"domain": "chat"}
    expected = design_weights(whole, "rating")[np.array(whole.labels("domain")) == "chat"]
    assert design_weights(load("one.csv", where=where), "rating") == pytest.approx(expected)
    joined = load(["outputs.csv", "one.csv"], where=where)
    assert stands_for(joined, "judge") == sizes(outputs.query("domain == 'chat'"), "judge")


@pytest.mark.parametrize(
    ("beside", "options"), [([], {}), ([], {"strata": "judge"}), (["outputs.csv"], {})]
)
def test_a_judges_catch_rate_is_weighed_with_no_flag(outputs, beside, options):
    sample("outputs.csv", "one.csv", size=40, strata="judge", scale=["fail", "pass"])
    fill("one", lambda number: "fail" if number % 4 == 0 else "pass")
    bad = Counter(
        row["output"]["judge"]
        for row in key_of("one")["rows"]
        if int(row["output"]["candidate"].split()[-1]) % 4 == 0
    )
    found = metaeval.evaluate([*beside, "one.csv"], judges="judge", **QUICK, **options).judges
    (rate,) = found.query("role == 'judge' and statistic == 'true_negative_rate'")["estimate"]
    assert rate == pytest.approx(bad["fail"] / (bad["fail"] + 9 * bad["pass"]))


def test_rounds_that_would_not_be_one_sample_are_refused(outputs):
    sample("outputs.csv", "one.csv", size=20, strata="judge", rating_range=(1, 5))
    outputs.assign(judge=outputs["judge"][::-1].to_numpy()).to_csv("again.csv", index=False)
    for inputs, options, message in [
        ("outputs.csv", {"where": {"domain": "chat"}}, "drawn from other outputs"),
        ("again.csv", {}, "values of 'judge' have changed"),
        ("outputs.csv", {"rating_range": (1, 7)}, "one has 1 to 5 and the other 1 to 7"),
        ("outputs.csv", {"lower_is_better": "rating"}, "low is good on 'rating' in one"),
        ("outputs.csv", {"strata": "item", "size": 20}, "not two for each"),
        (["outputs.csv", fill("one")], {}, "among the inputs"),
    ]:
        with pytest.raises(InputError, match=message):
            sample(inputs, "two.csv", after="one.csv", **options)
    with pytest.raises(InputError, match="no rating sheet of that name"):
        sample("outputs.csv", after="outputs.csv")
    assert not Path("two.key.json").exists()


def test_sheets_that_cannot_be_weighed_together_are_refused(outputs):
    sample("outputs.csv", "one.csv", size=40, strata="judge")
    sample("outputs.csv", "two.csv", size=20, after="one.csv")
    sample("outputs.csv", "apart.csv", size=20)
    sample("outputs.csv", "chat.csv", size=20, strata="judge", where={"domain": "chat"})
    outputs.assign(judge="pass").to_csv("again.csv", index=False)
    for inputs, message in [
        ([fill("one"), fill("apart")], "drawn apart"),
        ([fill("two")], "no output of the stratum 'fail'"),
        (["outputs.csv", fill("chat")], "it has more outputs"),
        (["again.csv", "one.csv"], "other values there"),
    ]:
        with pytest.raises(InputError, match=message):
            load(inputs)


def test_sheets_drawn_apart_from_the_same_strata_share_their_outputs(outputs):
    for seed in (1, 2):
        sample("outputs.csv", f"s{seed}.csv", size=30, strata="judge", seed=seed)
    both = load([fill("s1", rater="ann"), fill("s2", rater="bo")])
    assert (len(both), len(both.ratings)) == (len({*drawn("s1"), *drawn("s2")}), 60)
    assert stands_for(both, "judge") == sizes(outputs, "judge")


def test_the_key_gives_the_scale_and_its_direction(outputs):
    with pytest.raises(InputError, match="--lower-is-better errors or"):
        sample("outputs.csv", "one.csv", rate="errors", rating_range=(0, 4))
    sample("outputs.csv", "one.csv", rate="errors", rating_range=(0, 4), lower_is_better="errors")
    words = ["-", "none", "many"]
    sample("outputs.csv", "two.csv", rate="errors", scale=words, higher_is_better="errors")
    for beside in ([], ["outputs.csv"]):
        assert "errors" in load([*beside, fill("one", lambda n: n % 5, "a.csv")]).lower_is_better
        with pytest.raises(InputError, match="5 is outside the range of 0 to 4"):
            load([*beside, fill("one", to="b.csv")])
        worded = load([*beside, fill("two", lambda n: words[n % 3], "c.csv")])
        assert lines(worded.ratings.sort_values("candidate")[["value"]][:3]) == [(1,), (2,), (3,)]
        assert not worded.lower_is_better
    with pytest.raises(InputError, match="cannot be one study"):
        load(["a.csv", "c.csv"])


@pytest.mark.parametrize("beside", [[], ["outputs.csv"]])
def test_a_sheet_of_pairs_gives_votes(outputs, beside):
    sample("outputs.csv", "pairs.csv", size=40, pairs=True)
    rows = pd.read_csv("pairs.csv")
    a_is_even = rows["candidate_a"].str[-1].astype(int) % 2 == 0
    assert 10 < a_is_even.sum() < 30
    for rater in ("ann", "bo"):
        rows.assign(rating=np.where(a_is_even, "A", "B")).to_csv(f"{rater}.csv", index=False)
    back = load([*beside, "ann.csv", "bo.csv"])
    votes, systems = back.preferences, back.candidates["system"].to_numpy()
    assert Counter(votes["rater"]) == {"ann": 40, "bo": 40}
    assert set(systems[np.where(votes["value"] > 0, votes["a"], votes["b"])]) == {"secret-ant"}


def test_outputs_and_a_sheet_are_joined_by_every_command(outputs):
    sample("outputs.csv", "one.csv", size=40)
    sheets = [fill("one", to=f"{name}.csv", rater=name) for name in ("ann", "bo")]
    joined = load(["outputs.csv", *sheets], exclude={"rater": "bo"})
    assert (len(joined), set(joined.ratings["rater"])) == (200, {"ann"})
    assert list(joined.ratings["value"]) == list(joined.ratings["candidate"] % 5 + 1)
    parts = metaeval.evaluate(["outputs.csv", *sheets], split="domain", **QUICK).studies
    assert {name: own.record.data.candidates for name, own in parts.items()} == {
        "legal": 50,
        "chat": 150,
    }
    outputs[["item", "system"]].assign(mine=outputs.index).to_csv("mine.csv", index=False)
    with_scores = load(["ann.csv", "mine.csv"])
    assert (len(with_scores), with_scores.has("candidate")) == (40, True)


def test_check_shows_a_stratified_sheet_and_a_starter_study_that_reads_it(outputs, capsys):
    sample("outputs.csv", "one.csv", size=20, strata="judge")
    for inputs in (["outputs.csv", fill("one")], ["one.csv"]):
        main(["check", *inputs])
        printed = capsys.readouterr().out
        Path("study.toml").write_text(printed[printed.index("# A starter study") :], "utf-8")
        assert stands_for(load("study.toml"), "judge") == sizes(outputs, "judge")


def test_a_workbook_offers_the_steps_of_its_scale(outputs):
    sheet, _ = sample(load("outputs.csv"), "one.xlsx", size=6, scale=["poor", "good"])
    (choices,) = openpyxl.load_workbook(sheet).active.data_validations.dataValidation
    assert (choices.formula1, str(choices.sqref)) == ('"poor,good"', "E2:E7")


def test_one_raters_two_files_are_refused(outputs):
    sample("outputs.csv", "one.csv", size=40)
    with pytest.raises(InputError, match="both hold ratings by 'ann'"):
        load([fill("one", to="a.csv", rater="Ann"), fill("one", to="a (1).csv", rater="ann")])
    assert set(load(["a.csv", fill("one", to="bo.csv")]).ratings["rater"]) == {"Ann", "bo"}


def commands_in(texts):
    found = re.findall(r"`(metaeval sample [^`]+)`", unmarked(" ".join(texts)))
    return [shlex.split(command)[1:] for command in dict.fromkeys(found)]


def test_the_next_round_has_the_inputs_and_options_of_the_first(write):
    Path("my data").mkdir()
    judged_outputs(name="my data/it's.csv")
    options = {"where": {"domain": "chat"}, "strata": "judge", "rate": "wit", "size": 20}
    sample("my data/it's.csv", "my sheets/one.csv", **options)
    (command,) = commands_in([next_round(load(fill("my sheets/one")), outputs=12)])
    main(command)
    new = key_of("my sheets/one-2")
    assert {row["output"]["domain"] for row in new["rows"]} == {"chat"}
    assert (len(new["rows"]), new["form"]["dimensions"]) == (12, ["wit"])
    both = load(["my sheets/one.csv", fill("my sheets/one-2")])
    assert "the 118 that are left" in next_round(both, outputs=500)
    assert not next_round(load("my data/it's.csv"), outputs=12)


@pytest.mark.parametrize(
    ("function", "inputs", "size", "code"),
    [
        (metaeval.evaluate, [], 20, "rate_more"),
        (metaeval.evaluate, ["outputs.csv"], 60, "items_to_separate"),
        (metaeval.estimate, ["outputs.csv"], 20, "ratings_needed"),
    ],
)
def test_the_advice_to_rate_more_has_a_command_that_draws_new_outputs(
    write, function, inputs, size, code
):
    frame, noise = judged_outputs(1000), np.random.default_rng(0).normal(size=(2, 2000))
    scores = {"close": frame.index % 5 + noise[0], "loose": frame.index % 5 + 0.8 * noise[1]}
    frame.assign(**scores).to_csv("outputs.csv", index=False)
    sample("outputs.csv", "one.csv", size=size)
    options = {"draws": 100, "levels": "pooled"} if function is metaeval.evaluate else {}
    results = function([*inputs, fill("one")], [], scores=list(scores), **options)
    (advice,) = (text for text in results.verdict["text"] if text.code == code)
    (command,) = commands_in([advice])
    main(command)
    assert set(drawn("one")).isdisjoint(drawn("one-2"))
    assert len(drawn("one-2")) == int(command[-1])


@pytest.mark.slow
def test_hidden_results_have_no_comment_rater_or_path(outputs):
    sample("outputs.csv", "quokka.csv", size=30)
    sheets = [fill("quokka", to=f"{name}.csv", rater=name, comment="wombat") for name in RATERS]
    for folder, is_hidden in (("plain", False), ("hidden", True)):
        metaeval.run(sheets, metrics="chrf", draws=20, hide_text=is_hidden, out=folder)
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        text = " ".join(path.read_text("utf-8", "replace") for path in files)
        found = {word for word in ("wombat", "quokka", *RATERS) if word in text}
        assert len(found) == (0 if is_hidden else 4)


def test_the_default_sheet_has_enough_items_for_a_verdict(write, capsys):
    rows = [(f"q{n // 16}", f"s{n % 16}", f"answer {n}") for n in range(16 * 50)]
    pd.DataFrame(rows, columns=["item", "system", "candidate"]).to_csv("many.csv", index=False)
    main(["sample", "many.csv", "--out", "one.csv"])
    assert "with 320 outputs to rate on rating, from 20 items" in capsys.readouterr().out
    sample("many.csv", "two.csv", size=300)
    assert len(drawn("two")) == 288


def test_the_title_leaves_out_the_key(outputs):
    sample("outputs.csv", "one.csv", size=30)
    results = metaeval.evaluate(["outputs.csv", fill("one")], "chrf", draws=0, diagnose=False)
    assert title(results).endswith(": outputs.csv and one.csv")
