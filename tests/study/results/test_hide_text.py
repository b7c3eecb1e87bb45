"""Every text cell of an input gets a mark, and no file saved with `hide_text` may hold it."""

import base64
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval import Results
from tests.studies import rated_outputs

MARK = "qzx"
GRADES = ["awful", "bad", "fair", "good", "great"]
QUICK = {"draws": 20, "levels": "pooled", "coefficients": "pearson", "diagnose": False}
FORMAT_1 = Path(__file__).parent / "saved" / "format-1"


def marked(frame, but=()):
    texts = [name for name in frame if frame[name].dtype.kind not in "if" and name not in but]
    return frame.assign(**{name: MARK + frame[name] for name in texts})


def graded(items):
    """Ratings in words by three raters on a named dimension, and a judge who repeats the first."""
    frame = rated_outputs(["one", "two", "three"], items=items)
    frame = pd.concat([frame, frame[frame["rater"] == "a"].assign(rater="c")], ignore_index=True)
    frame = frame.assign(rating=np.array(GRADES)[frame["rating"] - 1], dimension="true")
    frame["judge"] = frame.groupby(["item", "system"])["rating"].transform("first")
    return frame.assign(judge=frame["judge"].mask(frame["item"] == "@3", "refused"))


def files_with(mark, folder):
    def content(path):
        text = path.read_text(encoding="utf-8", errors="ignore")
        images = map(base64.b64decode, re.findall(r"base64,([\w+/=]+)", text))
        return (
            str(path.relative_to(folder))
            + text
            + "".join(image.decode(errors="ignore") for image in images)
        )

    return {path.name for path in folder.rglob("*.*") if mark in content(path).lower()}


def ratings():
    frame = rated_outputs(["one", "two", "three"], items=40)
    frame = frame.assign(source="ask" + frame["item"], split="test")
    frame["topic"] = np.where(frame["item"].str.len() > 2, "late", "early")
    # The judge flatters a system and fails on a topic, so that the verdict names both.
    frame["judge"] += 4 * (frame["system"] == "three")
    frame.loc[frame["topic"] == "early", "judge"] *= -1
    frame.loc[frame["item"] == "@39", "split"] = "train"
    frame.loc[frame["item"] == "@38", "judge"] = np.nan
    both = [frame.assign(dimension="fluent"), frame.assign(dimension="true")]
    options = {"by": ["topic", "source"], "where": {"split": MARK + "test"}, "scores": "judge"}
    options["lower_is_better"] = MARK + "true"
    return metaeval.evaluate(
        marked(pd.concat(both)), ["rougeL", "exact_match"], draws=40, **options
    )


def votes():
    frame = rated_outputs(["one", "two"], items=30)
    a, b = (frame[frame["system"] == name].reset_index() for name in ("one", "two"))
    sides = {"candidate_a": a["candidate"], "candidate_b": b["candidate"]}
    sides |= {"system_a": "one", "system_b": "two"}
    frame = a[["item", "reference", "rater"]].assign(**sides)
    frame["preference"] = np.where(a["rating"] >= b["rating"], "left", "right")
    scale = [MARK + word for word in ("left", "tie", "right")]
    return metaeval.evaluate(marked(frame), "chrf", scale=scale, draws=40)


def probes():
    frame = rated_outputs(["one"]).drop_duplicates("item")[["item", "system", "reference"]]
    return metaeval.probe(marked(frame), "chrf")


def judges():
    def picky(candidate):
        if "dog" in candidate:
            raise ValueError(candidate)
        return len(set(candidate))

    frame = marked(graded(12))
    frame["judge"] = f"{MARK} thinks so. Rating: " + frame["judge"]
    scale = [MARK + grade for grade in GRADES]
    return metaeval.evaluate(frame, picky, judges="judge", scale=scale, on_error="count", **QUICK)


def nominal_labels():
    return metaeval.evaluate(marked(graded(12)), judges="judge", nominal=MARK + "true", **QUICK)


def estimates():
    frame = rated_outputs(["one", "two"], items=40).drop_duplicates(["item", "system"])
    frame = frame.assign(rating=frame["rating"].where(frame["item"] < "@3"), dimension="true")
    return metaeval.estimate(marked(frame), [], scores="judge")


def split_and_swept():
    """One part has no ratings, and so fails with a message that names it."""
    frame = rated_outputs(["one", "two", "three"], items=12).assign(reference_2="other", part="a")
    frame.loc[frame["item"] == "@5", ["part", "rating"]] = "b", np.nan
    options = {
        "split": "part",
        "exclude": {"system": MARK + "two"},
        "sweep": {"references": [1, 2]},
    }
    return metaeval.evaluate(marked(frame), "rouge1", **options, **QUICK)


@pytest.mark.slow
@pytest.mark.parametrize(
    "study", [ratings, votes, probes, judges, nominal_labels, estimates, split_and_swept]
)
def test_no_file_holds_a_mark(study, tmp_path):
    results = study()
    results.save(tmp_path / "plain")
    results.save(tmp_path / "hidden", hide_text=True)
    Results.open(tmp_path / "plain").save(tmp_path / "later", hide_text=True)
    assert {"report.html", "report.md"} <= files_with(MARK, tmp_path / "plain")
    assert files_with(MARK, tmp_path / "hidden") == set()
    hidden, later = ((tmp_path / name / "results.json").read_text() for name in ("hidden", "later"))
    assert hidden == later  # It holds the hash of every file.


@pytest.mark.slow
def test_a_name_has_one_pseudonym_everywhere_unless_it_is_kept():
    results = ratings()
    hidden, kept = results.without_text(), results.without_text(keep_names=True)
    assert list(hidden.record.dimensions) == ["dimension 1", "dimension 2"]
    assert list(hidden.scores["system"][:3]) == ["system 1", "system 2", "system 3"]
    names_it = results.verdict["text"].str.contains(MARK + "three")
    assert names_it.any()
    assert hidden.verdict["text"][names_it].str.contains("system 3").all()
    assert set(hidden.biases["term"][results.biases["term"] == MARK + "three"]) == {"system 3"}
    pd.testing.assert_frame_equal(kept.systems, results.systems)
    assert not kept.scores["item"].str.contains(MARK).any()
    assert not kept.slices["slice"][kept.slices["by"] == "topic"].str.contains(MARK).any()


def test_a_column_that_is_named_like_one_of_metaeval_s_own_is_hidden_as_any_other():
    frame = rated_outputs(["one", "two"], items=24)
    half = np.where(frame["item"] < "@2", MARK + "early", MARK + "late")
    options = QUICK | {"diagnose": True, "by": ["study", "length"]}
    results = metaeval.evaluate(frame.assign(study=half, length=half), "rouge1", **options)
    kept = results.without_text(keep_names=True)
    assert not kept.slices["slice"].str.contains(MARK).any()
    assert set(kept.biases["term"]) == {"length", "one", "two"}


@pytest.mark.slow
def test_no_record_keeps_a_cell_as_a_title_or_as_an_option_spells_it(tmp_path):
    frame = marked(rated_outputs(["one", "two"], items=4).assign(dimension="errors"))
    frame.to_csv(tmp_path / "rated.csv", index=False)
    files = [tmp_path / "a.toml", tmp_path / "b.toml"]
    for file in files:
        file.write_text('input = "rated.csv"')
    options = QUICK | {"draws": 0}
    suite = metaeval.evaluate(files, "rouge1", split="dimension", **options)
    for results in (
        suite,
        suite.studies[f"a/{MARK}errors"],
        metaeval.evaluate(frame, "rouge1", lower_is_better=f"{MARK.upper()}ERRORS", **options),
        metaeval.evaluate(frame, "rouge1", lower_is_better=f"{MARK}err*", **options),
        metaeval.probe(frame, "rouge1", lower_is_better=f"{MARK}errors", probe_items=2),
    ):
        assert MARK in results.record.model_dump_json().lower()
        assert MARK not in results.without_text().record.model_dump_json().lower()
    assert suite.without_text().record.data.name == "study 1 and study 2"


def test_ids_without_spaces_and_rows_that_join_nothing_do_not_leak(tmp_path):
    frame = rated_outputs(["a", "b", "c"]).drop_duplicates(["item", "system"])
    frame = frame.assign(question="机密" + frame["item"]).reset_index()
    rated = frame[["question", "candidate", "rating"]].copy()
    rated.loc[3, "candidate"] = "机密 text that joins nothing"
    inputs = [frame[["question", "candidate", "reference"]], rated]
    results = metaeval.evaluate(inputs, "chrf", item="question", draws=20)
    assert any("机密" in note for note in results.notes)
    results.save(tmp_path, hide_text=True)
    assert files_with("机密", tmp_path) == set()


def test_a_folder_of_the_first_release_is_hidden_too(tmp_path):
    Results.open(FORMAT_1).save(tmp_path, hide_text=True)
    assert files_with("-poor", FORMAT_1) >= {"verdict.csv", "slices.csv", "biases.csv"}
    assert files_with("-poor", tmp_path) == files_with("crosses", tmp_path) == set()


def test_what_nobody_marked_as_safe_is_hidden(tmp_path):
    results = Results.open(FORMAT_1)
    options = results.record.options | {"new": {MARK: [MARK, 3]}, "nominal": [MARK + "s"]}
    data = results.record.data.model_copy(update={"slice_meanings": {MARK: MARK}})
    tables = {
        "own": pd.DataFrame({"text": [MARK]}),
        "scores": results.scores.assign(remark=MARK),
        "correlations": results.correlations.assign(note=f"A plain string with {MARK}."),
        "slices": results.slices.assign(by="a new cut", slice=MARK + results.slices["slice"]),
    }
    results = replace(
        results,
        tables=results.tables | tables,
        notes=(f"Another with {MARK}.",),
        record=results.record.model_copy(update={"options": options, "data": data}),
    )
    hidden = results.without_text()
    hidden.save(tmp_path)
    assert files_with(MARK, tmp_path) == set()
    assert list(hidden.record.options["new"].values()) == [["text 1", 3]]


def test_the_names_of_columns_and_metrics_stay_in_the_options():
    frame = rated_outputs(["one", "two"], items=4).rename(columns={"rating": "grade"})
    options = {"rating": "grade", "scores": "mine=judge", "lower_is_better": "judge", **QUICK}
    results = metaeval.evaluate(marked(frame.assign(dimension="true")), "rouge1", **options)
    assert results.without_text().record.options == results.record.options
