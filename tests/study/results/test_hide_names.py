"""`hide_text` covers names in files' and columns' names, and hides a folder whole or not at all."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval import InputError, Results
from metaeval.cli.main import main
from tests.studies import rated_outputs
from tests.study.results.test_hide_text import MARK, QUICK, files_with

NAMED = Path(__file__).parents[2] / "cases/inputs/defaults/named_columns.csv"
FORMAT_2 = Path(__file__).parent / "saved" / "format-2"
X, Y = f"{MARK}Lark", f"{MARK}Wren"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def outputs():
    frame = rated_outputs([X, Y], items=30).drop_duplicates(["item", "system"])
    return frame.drop(columns="rater").reset_index(drop=True)


def saved(frame, name):
    path = Path(f"{MARK} folder", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)
    return path


def files_of_systems():
    parts = outputs().groupby("system")
    return [saved(own.drop(columns="system"), f"{name}.csv").absolute() for name, own in parts], {}


def files_of_raters():
    frame = outputs().assign(**{f"{MARK}ann_guess": lambda rows: rows["judge"]})
    frame = frame.rename(columns={"rating": "human"})
    files = [saved(frame, f"{MARK}{name}/ratings.csv") for name in ("ann", "bob")]
    return files, {"scores": f"{MARK}ann_guess", "title": f"What {MARK}Ann said"}


def columns_of_raters():
    frame = outputs().rename(columns={"rating": f"{MARK}ann"})
    frame[f"{MARK}bob"] = frame[f"{MARK}ann"].astype(object).mask(frame.index == 3, "")
    return saved(frame, "all.csv"), {"rater_columns": [f"{MARK}ann", f"{MARK}bob"]}


def every_header():
    frame = outputs().assign(rater="r", part="test", topic=lambda rows: rows["item"].str.len())
    frame.loc[3, "candidate"] = ""
    frame.loc[5, "judge"] = np.nan
    names = {name: f"{MARK} {name}" for name in frame}
    names |= {"rating": f"{X} says", "judge": f"{Y.lower()}_logprob", "topic": f"like{X}"}
    options = {role: names[role] for role in ("item", "system", "candidate", "reference", "rater")}
    options |= {"rating": names["rating"], "by": names["topic"], "where": {names["part"]: "test"}}
    options |= {"scores": "*logprob", "focus": names["judge"], "lower_is_better": names["judge"]}
    return saved(frame.rename(columns=names), f"{MARK}.csv"), options | {"diagnose": True}


def columns_of_a_pair():
    wide = outputs().pivot(index=["item", "reference"], columns="system", values="candidate")
    wide = wide.reset_index().assign(winner=["a", "b", "a"] * 10)
    return saved(wide, "pairs.csv"), {"pair": [X, Y]}


def worksheets():
    with pd.ExcelWriter(f"{MARK}.xlsx") as book:
        for name, own in outputs().groupby("system"):
            own.drop(columns="system").to_excel(book, sheet_name=name, index=False)
    return f"{MARK}.xlsx", {"worksheet": [X, Y]}


def an_archive():
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name, own in outputs().groupby("system"):
            archive.writestr(
                f"{MARK}/{name} run.csv", own.drop(columns="system").to_csv(index=False)
            )
        archive.writestr(f"{MARK}.png", "")
    return "all.zip", {}


def a_path_in_json():
    records = {MARK: {f"{MARK}s": outputs().to_dict("records")}}
    Path("nested.json").write_text(json.dumps(records))
    return "nested.json", {"records": f"{MARK}.{MARK}s"}


def joined_files():
    scores = outputs()[["item", "system", "judge"]].rename(columns={"item": f"{MARK}_id"})
    texts = outputs().drop(columns="judge").rename(columns={"item": f"{MARK}_id"})
    files = [saved(texts, f"{MARK}.csv"), saved(scores[2:], f"{MARK}1.csv")]
    files.append(saved(scores.assign(judge=-scores["judge"]), f"{MARK}2.csv"))
    return files, {"item": f"{MARK}_id", "scores": "*.judge"}


def a_plug_in_and_a_study_file():
    Path(f"{X}.py").write_text("def size(candidate):\n    return len(candidate)\n")
    keys = f'input = "{saved(outputs(), "a.csv")}"\nadd_metrics = "{X}.py:size"\nsize = 3'
    Path(f"{MARK}.toml").write_text(keys)
    return f"{MARK}.toml", {}


def a_suite():
    frame = outputs().assign(**{f"{MARK}lp": lambda rows: rows["item"].str.len()})
    frame = frame.rename(columns={"judge": f"{X}_judge"})
    return saved(frame, f"{MARK}.csv"), {"split": f"{MARK}lp", "focus": f"{X}_judge", "draws": 20}


@pytest.mark.slow
@pytest.mark.parametrize(
    "study",
    [
        files_of_systems,
        files_of_raters,
        columns_of_raters,
        every_header,
        columns_of_a_pair,
        worksheets,
        an_archive,
        a_path_in_json,
        joined_files,
        a_plug_in_and_a_study_file,
        a_suite,
    ],
)
def test_no_file_holds_a_name_from_a_header_or_a_file(study):
    inputs, options = study()
    results = metaeval.evaluate(inputs, "rouge1", **QUICK | options)
    results.save("plain")
    assert files_with(str(Path.cwd()).lower(), Path("plain")) == set()
    assert files_with(MARK, Path("plain"))
    results.save("hidden", hide_text=True)
    Results.open("plain").save("later", hide_text=True)
    assert files_with(MARK, Path("hidden")) == files_with(MARK, Path("later")) == set()

    hidden = Results.open("hidden")
    table = "suite" if results.studies else "correlations"
    numbers = (each.tables[table].select_dtypes("number") for each in (hidden, results))
    pd.testing.assert_frame_equal(*numbers)
    assert "rouge1" in set(hidden.tables[table]["metric"])
    before = snapshot("hidden")
    hidden.save("hidden")
    assert snapshot("hidden") == before


@pytest.mark.slow
def test_systems_that_name_columns_are_hidden_and_the_judge_and_its_warning_stay():
    flags = "--judge gpt --system-column Quillon --system-column Marbek --hide-text --draws 20"
    main(["run", str(NAMED), *flags.split(), "--out", "out"])
    assert files_with("quillon", Path("out")) == files_with("marbek", Path("out")) == set()
    results = Results.open("out")
    assert "gpt" in set(results.judges["metric"])
    assert any("(file 1, row 2, column 'column 1')" in note for note in results.notes)


def test_kept_names_stay_in_labels_and_a_raters_do_not():
    frame = outputs().assign(rater="Annika", **{f"{X}_says": 1.5, "annika_guess": 2})
    results = metaeval.evaluate(frame, [], scores=[f"{X}_says", "annika_guess"], **QUICK)
    kept = results.without_text(keep_names=True)
    assert list(kept.scores)[-2:] == [f"{X}_says", "metric 1"]
    assert list(kept.without_text().scores)[-2:] == ["metric 2", "metric 1"]


def test_names_that_are_words_leave_sentences_as_they_are():
    frame = rated_outputs(["a", "human", "the"], items=8).rename(columns={"rating": "human_score"})
    frame.loc[:1, "judge"] = np.nan
    results = metaeval.evaluate(frame, [], scores="judge", **QUICK)
    hidden = results.without_text()
    assert list(hidden.record.dimensions) == ["human_score"]
    plain = [note for note in results.notes if note.marked == note]
    assert plain
    assert set(plain) <= set(hidden.notes)


@pytest.mark.slow
def test_hiding_in_place_is_refused_and_the_remedy_works(capsys):
    metaeval.run(outputs(), metrics="rouge1", out="found", **QUICK)
    before = snapshot("found")
    with pytest.raises(SystemExit, match="2"):
        main(["report", "found", "--hide-text"])
    remedy = capsys.readouterr().err.rstrip(".\n").split()[-2:]
    main(["report", "found", "--hide-text", *remedy])
    assert snapshot("found") == before
    assert files_with(MARK, Path(remedy[1])) == set()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["scores.csv", "scores.edited-1.csv", "figures/copy.svg"])
def test_hidden_results_never_join_what_is_left_of_plain_ones(name):
    calls = []

    def paid(candidate):
        calls.append(candidate)
        return len(candidate)

    results = metaeval.run(outputs(), metrics="rouge1", out="found", **QUICK)
    Path("found", name).write_text(f"{X}, with my remarks")
    before = snapshot("found")
    with pytest.raises(InputError, match=f"{name} was added or edited.*Move it"):
        metaeval.run(outputs(), metrics=paid, out="found", hide_text=True, **QUICK)
    with pytest.raises(InputError, match="Move it"):
        results.save("found", hide_text=True)
    assert (calls, snapshot("found")) == ([], before)
    Path("found", name).rename("mine")
    results.save("found", hide_text=True)
    assert files_with(MARK, Path("found")) == set()


@pytest.mark.slow
def test_a_folder_that_a_release_hid_in_place_keeps_its_text():
    manifest = Path(shutil.copytree(FORMAT_2, "half"), "results.json")
    manifest.write_text(manifest.read_text().replace('"hide_text": false', '"hide_text": true'))
    with pytest.raises(InputError, match="only copy"):
        Results.open("half").save("half")
    main(["report", "half", "--no-hide-text"])
    assert Results.open("half").outputs.equals(Results.open(FORMAT_2).outputs)
