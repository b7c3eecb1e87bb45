"""The study files and scripts run, and the committed reports hold numbers only."""

import csv
import fnmatch
import importlib
import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.data.catalogue.registry import catalogue_findings, entries
from metaeval.study.request import Request

ROOT = Path(__file__).parents[1]
RATED = [name for name in entries() if name != "vizwiz-val"]
QUICK = ["--draws", "100", "--out"]
COLOURS = ["red", "green", "blue", "white", "black", "brown", "grey", "pink"]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "studies")
    return importlib.import_module


@pytest.fixture
def vqa_files(tmp_path):
    """Forty questions. `terse` is right half the time, and `wordy` says the same in a sentence."""
    generator = np.random.default_rng(0)
    truths, guesses = generator.choice(COLOURS, (2, 40)).tolist()
    guesses[::2] = truths[::2]
    ids = [{"question_id": n, "image_id": n} for n in range(40)]
    documents = {
        "annotations": {
            "annotations": [
                key | {"answer_type": "other", "answers": [{"answer": truth}] * 10}
                for key, truth in zip(ids, truths, strict=True)
            ]
        },
        "questions": {"questions": [key | {"question": "What colour is it?"} for key in ids]},
        "terse": [{"question_id": n, "answer": guess} for n, guess in enumerate(guesses)],
        "wordy": [
            {"question_id": n, "answer": f"as far as one can see from here it is {guess}"}
            for n, guess in enumerate(guesses)
        ],
    }
    for name, document in documents.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    right = [int(guess == truth) for guess, truth in zip(guesses, truths, strict=True)]
    return [tmp_path / f"{name}.json" for name in documents], right


def assert_recall_beats_cider(data):
    options = {"focus": "cider", "coefficients": "spearman"}
    rivals = ["rouge1(measure=r)", "bleu", "vqa"]
    found = metaeval.evaluate(data, rivals, levels="pooled", draws=200, diagnose=False, **options)
    leads = found.comparisons.set_index("metric_b")
    assert leads.loc["rouge1(measure=r)", "difference"] < 0
    assert leads.loc["rouge1(measure=r)", "p_adjusted"] < 0.05
    assert "vqa" in leads.index


def test_the_vqa_study_runs_on_a_filled_sheet(vqa_files, tmp_path):
    sheet, _ = metaeval.sample(vqa_files[0], tmp_path / "answers.csv", rate="correctness")
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        row["correctness"] = int(row["candidate"].split()[-1] in row["references"])
    pd.DataFrame(rows).to_csv(sheet, index=False)
    assert_recall_beats_cider(sheet)


def test_the_vqa_study_runs_on_a_file_of_ratings(vqa_files, tmp_path):
    files, right = vqa_files
    lines = [f"{n},{name},r1,{right[n]}\n" for name in ("terse", "wordy") for n in range(40)]
    (tmp_path / "ratings.csv").write_text("question_id,system,rater,correctness\n" + "".join(lines))
    inputs = json.dumps([*(file.name for file in files), "ratings.csv"])
    (tmp_path / "mine.toml").write_text(f'input = {inputs}\nrating = "correctness"\n')
    assert_recall_beats_cider(tmp_path / "mine.toml")


def test_the_study_of_open_ended_answers_writes_a_page(script, data_folder, tmp_path):
    (tmp_path / "suite.toml").write_text(
        'focus = "cider"\nmetrics = "meteor"\ndiagnose = false\ncoefficients = "spearman"\n'
        '[[study]]\ninput = "kpqa-marco"\n'
    )
    script("open_ended_answers").main([str(tmp_path / "suite.toml"), *QUICK, str(tmp_path)])
    report = (tmp_path / "open-ended-answers.md").read_text(encoding="utf-8")
    assert "| kpqa-marco | `meteor` | none | `length` | 2 of 3 |" in report
    assert "| skill_aware_clip2 | 60.74 | 60.74 | 62.17 | 53.97 |" in report


def test_the_study_of_references_writes_a_page(script, data_folder, tmp_path):
    (tmp_path / "suite.toml").write_text(
        'metrics = "chrf"\ndiagnose = false\nbaseline = false\ncoefficients = "kendall"\n'
        'levels = "pooled"\n[[study]]\ninput = "thumb"\nsweep = { references = [1, 4] }\n'
    )
    script("references").main([str(tmp_path / "suite.toml"), *QUICK, str(tmp_path)])
    report = (tmp_path / "references.md").read_text(encoding="utf-8")
    assert "Going from 1 to 4 references" in report


def test_the_study_of_score_gaps_writes_a_page(script, data_folder, tmp_path):
    script("score_gaps").main(["wmt24-en-cs", "--out", str(tmp_path)])
    report = (tmp_path / "score-gaps.md").read_text(encoding="utf-8")
    assert "Of 210 predictions, 5 were declined" in report
    assert "| `wmt24-en-cs` | 205 | 93.7% |" in report


@pytest.mark.parametrize("name", ["which-metric", "open-ended-answers", "references"])
def test_a_suite_file_names_sets_of_the_catalogue(name):
    members = Request.of(ROOT / "studies" / f"{name}.toml", {}, "run").members
    assert {each.source for each in members} <= set(RATED)
    report = (ROOT / "reports" / f"{name}.md").read_text(encoding="utf-8")
    assert [each.name for each in members if each.name not in report] == []


def test_the_study_across_tasks_writes_a_page_and_its_findings(script, data_folder, tmp_path):
    findings = tmp_path / "findings.csv"
    (tmp_path / "suite.toml").write_text(
        'input = ["usr-personachat", "kpqa-marco"]\nmetrics = ["chrf", "bleu"]\n'
        'levels = "pooled"\ncoefficients = "kendall"\ndiagnose = false\n'
    )
    arguments = [str(tmp_path / "suite.toml"), "--findings", str(findings), *QUICK, str(tmp_path)]
    script("which_metric").main(arguments)
    report = (tmp_path / "which-metric.md").read_text(encoding="utf-8")
    assert "| usr-personachat | dialogue | `chrf` |" in report
    assert (tmp_path / "figures" / "which-metric-pooled.png").is_file()
    main = pd.read_csv(findings).groupby("dataset").first()
    assert main["dimension"].to_dict() == {
        "kpqa-marco": "correctness",
        "usr-personachat": "overall",
    }
    assert set(main["level"]) == {"pooled"}


def test_a_reproduction_shows_a_miss_and_admits_to_no_cause(script, data_folder):
    tables, reproductions = script("published_tables"), script("reproductions")
    target = tables.Table(
        title="KPQA with a misprint",
        source="",
        protocol="",
        measures=tables.measures("", "kpqa-marco/unilm", "correctness", "pearson spearman"),
        specs={"CIDEr": "cider(variant=coco)"},
        figures={"CIDEr": ".261 .259"},
    )
    lines = reproductions.compare(target)
    assert lines["matched"].tolist() == [True, False]
    assert reproductions.explain_misses(target, lines) == "- Misses of CIDEr: The cause is unknown."


@pytest.mark.parametrize("name", entries())
def test_a_study_file_runs(name, data_folder):
    path = ROOT / "studies" / f"{name}.toml"
    assert tomllib.loads(path.read_text(encoding="utf-8"))["input"] == name
    dataset = metaeval.load(path)
    for column in dataset.defaults.get("by", ()):
        assert len(set(dataset.labels(column))) > 1
    # A few items are enough to show that every metric and option is valid.
    items = dataset.candidates["item"].unique()[-12:].tolist()
    where = tomllib.loads(path.read_text(encoding="utf-8")).get("where", {}) | {"item": items}
    if name in RATED:
        results = metaeval.evaluate(path, where=where, draws=0, diagnose=False, by=[])
        assert results.correlations["estimate"].notna().any()
    else:
        assert metaeval.score(path, where=where).notna().all(axis=None)


def test_the_shipped_findings_cover_every_rated_set():
    findings = catalogue_findings()
    tasks = findings.groupby("dataset", sort=False)["task"].first().to_dict()
    assert tasks == {name: entries()[name].task for name in RATED}
    main = findings[findings["level"] == "pooled"]
    assert (main.groupby(["dataset", "dimension"])["rank"].min() == 1).all()
    with_model = set(findings.loc[findings["metric"].str.startswith("bertscore(model="), "dataset"])
    assert with_model >= {"flickr8k-expert", "summeval", "wmt21-ted-zhen", "nq301"}
    reported = pd.read_csv(ROOT / "reports" / "which-metric.csv")
    pd.testing.assert_frame_equal(findings, reported)


def test_the_manual_describes_every_set_as_it_is_read(data_folder):
    lines = (ROOT / "docs" / "datasets.md").read_text(encoding="utf-8").splitlines()
    for name, entry in entries().items():
        (line,) = (line for line in lines if line.startswith(f"| `{name}` | {entry.task} |"))
        dataset = metaeval.load(name)
        assert f"| {len(dataset):,} |" in line
        named = [name, *dataset.dimensions, *dataset.extra.columns, entry.folder]
        listed = (fnmatch.filter(named, pattern) for pattern in re.findall("`(.+?)`", line))
        assert {name for names in listed for name in names or [None]} == set(named)


def test_reports_are_small():
    sizes = {path: path.stat().st_size for path in (ROOT / "reports").rglob("*.*")}
    assert sizes
    assert [path.name for path, size in sizes.items() if size >= 500_000] == []
