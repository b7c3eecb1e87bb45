import json
from pathlib import Path

import pandas as pd
import pytest
import sacrebleu

import metaeval
from metaeval import InputError
from metaeval.cli.main import main
from tests.studies import MARKUP, rated_outputs

QUICK = {"draws": 30, "diagnose": False, "baseline": False}
SET = "usr-personachat"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = rated_outputs(["good", "_系统 $a^$", MARKUP, "fair", "poor"])
    frame = frame.assign(item=frame["item"].str[1:], candidate=frame["candidate"].str[1:])
    frame.rename(columns={"item": "question_id"}).to_csv("ratings.csv", index=False)
    pairs = frame[frame["rater"] == "a"].groupby("item")
    a, b = pairs.nth(0).reset_index(), pairs.nth(3).reset_index()
    votes = {"reference": a["reference"], "answer_a": a["candidate"], "answer_b": b["candidate"]}
    winner = (a["rating"] >= b["rating"]).map({True: "a", False: "b"})
    pd.DataFrame({**votes, "winner": winner}).to_csv("votes.csv", index=False)


def exported(source, *flags):
    main(["export", source, "--out", "rows.csv", *flags])
    return pd.read_csv("rows.csv", keep_default_na=False, dtype=str)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["ratings.csv", "votes.csv", SET, "pascal50s"])
def test_scoring_elsewhere_gives_what_the_built_in_metric_gives(source, request):
    if not source.endswith(".csv"):
        request.getfixturevalue("data_folder")
    where = {"category": "HC"} if source == "pascal50s" else {}
    rows = exported(source, *(f"--where={column}={value}" for column, value in where.items()))
    rows["theirs"] = [
        sacrebleu.sentence_bleu(text, json.loads(references)).score
        for text, references in zip(rows["candidate"], rows["references"], strict=True)
    ]
    # A column ties only where it is equal, and sacrebleu's equal scores differ in the last bit.
    rows["theirs"] = rows["theirs"].map("{:.12g}".format)
    rows[["metaeval_id", "theirs"]].sample(frac=1, random_state=0).to_csv("theirs.csv", index=False)
    options = {"levels": ["pooled", "within_item"], "where": where, **QUICK}
    joined = metaeval.evaluate([source, "theirs.csv"], [], scores="theirs", **options)
    built_in = metaeval.evaluate(source, {"theirs": "bleu"}, **options)
    assert joined.correlations["estimate"].notna().any()
    pd.testing.assert_frame_equal(joined.correlations, built_in.correlations, atol=1e-9)


@pytest.mark.slow
def test_ratings_and_scores_join_a_catalogue_set_by_item_and_system(data_folder):
    rows = exported(SET).iloc[::-1].rename(columns={"system": "model"})[5:]
    size = rows["candidate"].str.len()
    mine = pd.concat([rows.assign(rater=n, clarity=-size + n, score=size) for n in (1, 2)])
    mine[["item", "model", "rater", "clarity", "score"]].to_csv("mine.csv", index=False)
    options = {"scores": "score", "levels": "pooled", "coefficients": "pearson", **QUICK}
    found = metaeval.evaluate([SET, "mine.csv"], [], rating=["clarity", "overall"], **options)
    assert found.correlations["dimension"].tolist() == ["clarity", "overall"]
    assert found.correlations.loc[0, ["estimate", "n"]].tolist() == pytest.approx([-1, len(rows)])
    assert found.raters.loc[0, "raters"] == 2
    assert len(found.record.input_hashes) == len(metaeval.load(SET).origin.hashes) + 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,mine\n0,1\n", "item cannot tell the outputs"),
        ("mine\n1\n", "none of its columns can tell"),
        ("item,system,mine\n0,nobody,1\n", "No row of mine.csv matches.*`metaeval export` shows"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(text, message, data_folder):
    Path("mine.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        metaeval.load([SET, "mine.csv"])


def test_rows_that_name_one_output_are_merged_or_refused():
    rows = exported("ratings.csv")[["metaeval_id"]].assign(mine=lambda rows: rows.index % 7)
    inputs = ["ratings.csv", "mine.csv"]
    pd.concat([rows, rows[:3]]).to_csv("mine.csv", index=False)
    assert list(metaeval.score(inputs, [], scores="mine")["mine"]) == list(rows["mine"])
    pd.concat([rows, rows[:1].assign(mine=9)]).to_csv("mine.csv", index=False)
    with pytest.raises(InputError, match=r"mine\.csv"):
        metaeval.evaluate(inputs, [], scores="mine", **QUICK)
    pd.concat([rows.assign(clarity=n) for n in (1, 2)]).to_csv("mine.csv", index=False)
    assert len(metaeval.load(inputs, rating="clarity").ratings) == 2 * len(rows)


@pytest.mark.slow
def test_a_saved_column_of_bleu_stands_for_the_default_metric():
    options = {"levels": "system", "coefficients": "pearson", **QUICK}
    first = metaeval.run("ratings.csv", metrics="bleu", out="first", **options).correlations
    again = metaeval.evaluate(["ratings.csv", "first/scores.csv"], scores="bleu", **options)
    found = again.correlations.set_index("metric")["estimate"]
    assert found["bleu"] == pytest.approx(first.loc[0, "estimate"])
    assert "chrf" in found


@pytest.mark.slow
def test_an_export_reads_back_and_never_replaces_scores():
    main(["export", "ratings.csv", "--out", "rows.jsonl"])
    exported("ratings.csv")
    rows = exported("ratings.csv")
    for name in ("rows.csv", "rows.jsonl"):
        assert list(metaeval.score(name, "chrf")["chrf"]) == list(
            metaeval.score("ratings.csv", "chrf")["chrf"]
        )
    rows.assign(mine=1).to_csv("rows.csv", index=False)
    with pytest.raises(SystemExit, match="2"):
        exported("ratings.csv")
    assert "mine" in pd.read_csv("rows.csv")


def test_ids_that_the_first_releases_exported_still_join():
    outputs = pd.DataFrame({"item": 1, "system": ["s", "t"], "candidate": ["a", "é"]})
    ids = ["o345218a179920e7", "oc4f5c23618cd59f", "o0"]
    dataset = metaeval.load([outputs, pd.DataFrame({"metaeval_id": ids, "mine": [2, 1, 9]})])
    assert dataset.extra["mine"].tolist() == ["1", "2"]
    assert "1 row with no candidate" in dataset.notes[-1]


@pytest.mark.parametrize("column", ["item", "system", "source", "candidate"])
@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "-2+3", "+cmd"])
def test_a_csv_with_a_formula_is_refused_and_json_lines_keep_it(column, text, capsys):
    rows = {"item": ["a", "b"], "system": "s", "source": ["x", "y"], "candidate": ["-5", "b"]}
    frame = pd.DataFrame(rows)
    frame.loc[1, column] = text
    frame.to_json("risky.jsonl", orient="records", lines=True)
    with pytest.raises(SystemExit, match="2"):
        exported("risky.jsonl")
    message = capsys.readouterr().err
    assert f"row 2: a spreadsheet would run the {column}" in message
    assert not Path("rows.csv").exists()
    main(["export", "risky.jsonl", *message.split()[-2:]])
    main(["export", "risky.jsonl"])
    assert Path("risky-rows.jsonl").read_text() == Path("rows.jsonl").read_text()
    assert json.loads(Path("rows.jsonl").read_text().splitlines()[1])[column] == text
