import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from statsmodels.stats.multitest import multipletests

import metaeval
from metaeval import InputError
from metaeval.cli.main import main
from tests.studies import MARKUP, rated_outputs

QUICK = {"draws": 100, "diagnose": False, "levels": "pooled", "coefficients": "kendall"}
PLUGIN = """
def overlap(candidate, references):
    words = set(candidate.lower().split())
    return max(len(words & set(text.lower().split())) for text in references) / (len(words) + 1)
"""
NAME_THE_METRICS = "The table has gaps because the studies use different metrics"
CELL = ["dimension", "level", "coefficient", "metric"]


def outputs(seed=0, items=20):
    return rated_outputs(["one", "two", "three"], items, seed)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLUGIN)
    outputs(0).to_csv("a.csv", index=False)
    outputs(1).drop(columns=["reference", "judge"]).to_csv("bare.csv", index=False)
    outputs(2).to_csv("b.csv", index=False)
    for name in ("a", "b", "bare"):
        Path(f"{name}.toml").write_text(f'input = "{name}.csv"\n')


def compile_latex(table):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex and booktabs: apt-get install texlive-latex-recommended")
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}"
        rf"\input{{{table}}}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    assert b"Overfull" not in done.stdout


@pytest.mark.slow
def test_one_command_gives_a_papers_table(data_folder):
    sets = ["summeval", "wmt21-ted-ende", "wmt21-ted-zhen", "flickr8k-expert", "thumb"]
    flags = ["-m", "BLEU=bleu", "--focus", "Ours=mine.py:overlap", "--draws", "40", "--no-diagnose"]
    main(["run", *sets, *flags, "--out", "paper"])
    suite = metaeval.Results.open("paper")
    assert list(suite.studies) == sets
    assert suite.suite.query("study == 'summeval'")["dimension"].nunique() == 4
    assert set(suite.overall_comparisons["metric_a"]) == {"Ours"}
    for name in ("thumb", "flickr8k-expert"):
        alone = metaeval.evaluate(name, {"BLEU": "bleu"}, draws=40, diagnose=False).correlations
        both = suite.suite[suite.suite["study"] == name].merge(alone, on=CELL)
        assert len(both) == 2 * alone["dimension"].nunique()
        both = both[~both["prefers_shorter"]]
        for column in ("estimate", "low", "high"):
            assert both[f"{column}_x"].tolist() == both[f"{column}_y"].tolist()
    assert "unlike_statistics" in set(suite.verdict["code"])
    wide = pd.read_csv("paper/table.csv", index_col="metric")
    by_study = wide.iloc[:, :-2].T.groupby(lambda heading: heading.split(":")[0]).mean()
    assert wide["mean"].tolist() == pytest.approx(by_study.mean().tolist())
    assert Path("paper/table.md").read_text().count("**") == 2 * (len(wide.columns) - 1)
    assert Path("paper/figures/suite.svg").is_file()
    links = re.findall(r'href="(studies/.+?)"', Path("paper/report.html").read_text())
    assert [Path("paper", link).is_file() for link in links] == [True] * 5
    compile_latex("paper/tables.tex")


@pytest.mark.slow
def test_a_suite_file_shares_its_keys_and_each_study_may_add_to_them():
    Path("suite.toml").write_text(
        'metrics = { ChrF = "chrf" }\npool = "median"\n'
        '[[study]]\ninput = "a.csv"\nadd_metrics = "mine.py:overlap"\n'
        '[[study]]\ninput = "b.toml"\nname = "second"\npool = "each"\n'
    )
    found = metaeval.evaluate("suite.toml", add_metrics="wer", **QUICK)
    metrics = found.suite.groupby("study", sort=False)["metric"].agg(list).to_dict()
    assert metrics == {
        "a": ["ChrF", "mine.py:overlap", "wer", "length"],
        "second": ["ChrF", "wer", "length"],
    }
    assert [each.correlations["pool"][0] for each in found.studies.values()] == ["median", "each"]
    overall, cells = found.overall.set_index("metric"), found.suite
    assert overall.loc["mine.py:overlap", ["mean", "mean_rank", "rank"]].isna().all()
    cells = cells[cells["metric"] != "mine.py:overlap"]
    cells = cells.assign(place=cells.groupby("study")["estimate"].rank(ascending=False))
    expected = cells.groupby("metric")[["estimate", "place"]].mean()
    np.testing.assert_allclose(overall.loc[expected.index, ["mean", "mean_rank"]], expected)
    assert f"Next step: {NAME_THE_METRICS}" in repr(found)
    saved = found.save("out")
    page, paper = ((saved / name).read_text() for name in ("report.html", "table.md"))
    assert page.index(">Mean</th>") < page.index(">second</th>")
    assert paper.index("| Mean |") > paper.index("| second |")


@pytest.mark.slow
def test_a_metric_that_cannot_run_leaves_a_gap_and_a_failed_study_costs_no_other():
    def fussy(candidate):
        if candidate == outputs(2)["candidate"][0]:
            raise RuntimeError("no")
        return len(candidate)

    Path("broken.toml").write_text('input = "absent.csv"\n')
    studies = ["a.toml", "bare.toml", "broken.toml", "b.toml"]
    found = metaeval.evaluate(studies, ["chrf", fussy], scores="judge", **QUICK)
    assert list(found.studies) == ["a", "bare", "b"]
    assert found.gaps_in_suite[["study", "metric"]].to_numpy().tolist() == [
        ["broken", ""],
        ["bare", "chrf"],
        ["bare", "judge"],
        ["b", "fussy"],
    ]
    assert found.overall.dropna(subset="mean")["metric"].tolist() == ["length"]
    assert found.verdict["code"].tolist() == ["no_overall_standing", "open_a_study"]
    assert "–" in repr(found)
    assert NAME_THE_METRICS not in repr(found)
    with pytest.raises(InputError, match="Did you mean 'bleu'"):
        metaeval.evaluate(["a.toml", "b.toml"], "blue", **QUICK)


@pytest.mark.slow
def test_the_same_study_twice_is_no_more_evidence_than_once():
    shuffled = outputs(0, 60).sample(frac=1, random_state=0)
    other = outputs(1, 60).assign(item=lambda frame: "x" + frame["item"])
    parts = {"first": outputs(0, 60), "again": shuffled, "other": other}
    frame = pd.concat([part.assign(part=name) for name, part in parts.items()])

    def width(*wanted):
        options = QUICK | {"draws": 400, "split": "part", "where": {"part": wanted}}
        row = metaeval.evaluate(frame, "chrf", **options).overall.iloc[0]
        return row["high"] - row["low"]

    once = width("first")
    assert width("first", "again") == pytest.approx(once, rel=0.1)
    assert width("first", "other") == pytest.approx(once / np.sqrt(2), rel=0.2)


@pytest.mark.slow
def test_a_split_gives_what_where_gives_although_ids_start_again():
    parts = [outputs(seed).assign(lp=lp, year=2020) for seed, lp in enumerate(["en-de", MARKUP])]
    pd.concat(parts).to_csv("all.csv", index=False)
    found = metaeval.run("all.csv", metrics="chrf", split=["lp", "year"], **QUICK)
    assert list(found.studies) == ["en-de/2020", f"{MARKUP}/2020"]
    alone = metaeval.evaluate("all.csv", "chrf", where={"lp": "en-de"}, **QUICK)
    pd.testing.assert_frame_equal(found.studies["en-de/2020"].correlations, alone.correlations)
    compile_latex("results/all/tables.tex")

    metaeval.Results.open("results/all").save("hidden", hide_text=True)
    files = [path for path in Path("hidden").rglob("*") if path.is_file()]
    assert [path for path in files if "en-de" in f"{path} {path.read_text()}"] == []
    assert list(metaeval.Results.open("hidden").studies) == ["study 1", "study 2"]


def test_a_split_says_where_it_takes_two_spellings_for_one():
    frame = outputs().assign(lp=lambda rows: rows["system"].map({"one": "EN"}).fillna("en"))
    found = metaeval.evaluate(frame, "chrf", split="lp", **QUICK)
    (merged,) = found.notes
    assert merged.startswith("EN and en differ only in case or spacing")


def test_the_leader_is_not_called_best_without_a_word_on_length():
    frame = outputs().assign(rating=lambda rows: rows["candidate"].str.split().str.len())
    verdict = metaeval.evaluate(frame, ["chrf", "bleu"], split="system", **QUICK).verdict
    assert re.search(r"Length alone does better than \w+ in 3 studies", verdict.loc[0, "text"])


def scored(study, dimension="quality", seed=0, size=200, **noise):
    """Rows whose scores are the rating and so much noise."""
    rng = np.random.default_rng(seed)
    rating = rng.normal(size=size)
    scores = {name: rating + rng.normal(0, spread, size) for name, spread in noise.items()}
    items = [f"{study}{dimension}{n}" for n in range(size)]
    columns = {"part": study, "dimension": dimension, "item": items, "rating": rating}
    return pd.DataFrame(columns | scores)


def suite_of(parts, scores=("x", "y"), **options):
    return metaeval.evaluate(pd.concat(parts), [], scores=scores, split="part", **QUICK | options)


def test_each_study_weighs_the_same_whatever_its_dimensions():
    parts = [scored("many", f"d{n}", n, x=1, y=1.5) for n in range(4)]
    found = suite_of([*parts, scored("one", x=3, y=0.3)])
    cells, overall = found.suite, found.overall.set_index("metric")
    expected = cells.groupby(["metric", "study"])["estimate"].mean().groupby("metric").mean()
    assert overall["mean"].to_dict() == pytest.approx(expected.to_dict())
    assert overall["mean_rank"].tolist() == pytest.approx([1.5, 1.5])
    assert cells.query("metric == 'x'")["weight"].tolist() == [1 / 8] * 4 + [1 / 2]
    own = cells.query("metric == 'x'")
    margin = np.linalg.norm((own["estimate"] - own["low"]) * own["weight"])
    assert overall.loc["x", "low"] == pytest.approx(expected["x"] - margin)
    assert "The mean weighs the studies equally" in " ".join(repr(found).split())


def test_a_claim_about_the_mean_names_the_losses_behind_it(tmp_path):
    others = dict.fromkeys("abcde", 9)
    parts = [scored(f"lost{n}", seed=n, x=0.8, y=0.4, **others) for n in range(3)]
    parts += [scored(f"won{n}", seed=5 + n, x=0.1, y=9, **others) for n in range(2)]
    found = suite_of(parts, [*others, "x", "y"], focus="x")
    assert "x is significantly better than y (won 2, lost 3), a (" in found.verdict.loc[0, "text"]
    pair = found.overall_comparisons.set_index("metric_b").loc["y"]
    assert (pair["wins"], pair["losses"]) == (2, 3)
    assert "| 3–2 |" in (found.save(tmp_path / "out") / "table.md").read_text()
    page = (tmp_path / "out/report.md").read_text().split("## Notes")[0].split("## Methods")[0]
    assert (page.count("!["), len(re.findall(r"\n\n\|", page))) == (1, 1)


def test_length_is_read_either_way_round_in_each_study():
    def part(name, sign):
        rows = scored(name, x=2, y=3)
        words = np.rint(20 + 4 * sign * rows["rating"]).astype(int)
        return rows.assign(candidate=["word " * n for n in words])

    found = suite_of([part("long", 1), part("short", -1)])
    length = found.suite.query("metric == 'length'")
    assert length["prefers_shorter"].tolist() == [False, True]
    for column in ("estimate", "difference"):
        assert length[column].iloc[0] == pytest.approx(length[column].iloc[1])
    assert (length["significant"] & (length["difference"] > 0)).all()
    assert "than length alone (won 0, lost 2)" in " ".join(found.verdict["text"])


def test_dimensions_in_documents_are_drawn_together_and_the_caption_says_so():
    rng = np.random.default_rng(0)
    doc = np.arange(400) // 20
    rating, error = rng.normal(size=(2, 20))[:, doc] + rng.normal(0, 0.1, (2, 400))
    rows = pd.DataFrame({"item": range(400), "doc": doc, "rating": rating, "x": rating + error})
    # The halves share no item, and yet say the same.
    halves = rows.assign(part=rows["item"] % 2)
    found = suite_of([halves], "x", draws=400)
    width = (found.suite["high"] - found.suite["low"]).mean()
    assert (found.overall["high"] - found.overall["low"])[0] == pytest.approx(width, rel=0.05)
    assert "The bootstrap resampled documents." in " ".join(repr(found).split())


def test_the_interval_of_the_leader_allows_for_its_having_been_chosen():
    parts = [scored(name, seed=n, x=1, y=2, z=2) for n, name in enumerate("ab")]
    alone, chosen = (suite_of(parts, names).overall.iloc[0] for names in (["x"], [*"xyz"]))
    stretch = norm.isf(0.025 / 3) / norm.isf(0.025)
    assert chosen["mean"] - chosen["low"] == pytest.approx(stretch * (alone["mean"] - alone["low"]))


@pytest.mark.slow
def test_a_failed_study_gives_status_1_and_the_others_are_saved(capsys):
    Path("broken.toml").write_text('input = "absent.csv"\n')
    flags = ["-m", "chrf", "--draws", "0", "--no-diagnose", "--out", "out"]
    with pytest.raises(SystemExit, match="1"):
        main(["run", "a.toml", "broken.toml", *flags])
    assert "Error: a study failed." in capsys.readouterr().err
    assert list(metaeval.Results.open("out").studies) == ["a"]


def test_a_leader_on_average_that_leads_in_no_column_says_who_does():
    frame = outputs().drop_duplicates(["item", "system"])
    noise = np.random.default_rng(0).normal(size=len(frame))
    parts = [
        frame.assign(
            part=good,
            steady=frame["rating"] + noise,
            **{good: frame["rating"], bad: -frame["rating"]},
        )
        for good, bad in ("xy", "yx")
    ]
    found = metaeval.evaluate(
        pd.concat(parts), [], scores=["steady", "x", "y"], split="part", **QUICK
    )
    assert found.verdict.loc[0, "metric"] == "steady"
    assert "the leader is another metric: x or y." in found.verdict.loc[0, "text"]


@pytest.mark.slow
def test_symbols_in_labels_compile():
    labels = {"Fβ ≈ F₁": "chrf", "λ-Δ ≠ τ": "bleu"}
    metaeval.run(["a.toml", "b.toml"], metrics=labels, out="paper", **QUICK)
    assert r"$\lambda$-$\Delta$" in Path("paper/tables.tex").read_text()
    compile_latex("paper/tables.tex")


def test_a_focus_also_corrects_the_test_for_the_same_systems_over_its_own_pairs():
    frame = rated_outputs([f"system {n}" for n in range(6)], 20, 0)
    options = QUICK | {"levels": "system", "coefficients": "pearson"}
    pairs = metaeval.evaluate(frame, ["bleu", "rouge1"], focus="chrf", **options).comparisons
    expected = multipletests(pairs["same_systems_raw_p"], method="holm")[1]
    assert pairs["same_systems_p"].tolist() == pytest.approx(expected)


def test_loaded_data_can_be_split_by_system():
    data, metrics = metaeval.load("a.csv"), ["chrf", "bleu"]
    found = metaeval.evaluate(data, metrics, split="system", baseline=False, **QUICK)
    assert found.suite.groupby("study", sort=False)["n"].max().to_dict() == dict.fromkeys(
        ["one", "two", "three"], 20
    )


def test_the_focus_is_corrected_for_its_own_comparisons_alone():
    metrics = {"R1": "rouge1", "WER": "wer", "chrF": "chrf"}
    plain = metaeval.evaluate("a.csv", metrics, scores={"J": "judge"}, **QUICK)
    found = metaeval.evaluate("a.csv", metrics, scores="J=judge", focus="wer", **QUICK)
    own = found.comparisons
    assert own["metric_a"].tolist() == ["WER"] * 4
    assert own["metric_b"].tolist() == ["R1", "chrF", "length", "J"]
    assert own["p_adjusted"].tolist() == pytest.approx(multipletests(own["p"], method="holm")[1])
    estimates = found.correlations.set_index("metric")["estimate"]
    assert own["difference"].tolist() == pytest.approx(
        list(estimates["WER"] - estimates[own["metric_b"]])
    )
    assert ((own["low"] < own["difference"]) & (own["difference"] < own["high"])).all()
    others = found.other_comparisons.merge(plain.comparisons, on=["metric_a", "metric_b"])
    assert len(others) == 6
    assert others["p_adjusted_x"].equals(others["p_adjusted_y"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[study]]\ninput = "a.csv"\n[[study]]\ninput = "a.csv"', "Two studies are called a"),
        ('[[study]]\ninput = "a.csv"\ndrows = 5', r"study 1: unknown key 'drows'"),
        ('[[study]]\nname = "x"', "study 1: name the data"),
        ('[study]\ninput = "a.csv"', r"\[\[study\]\]"),
        ('[[study]]\ninput = "suite.toml"', "names itself"),
        ('input = ["a.toml", "b.csv"]', "a.toml is a study"),
        ('[[study]]\ninput = "a.csv"\nconfidence = 0.8\n[[study]]\ninput = "b.csv"', "confidence"),
        ('input = "a.csv"\nsplit = "item"\nmax_studies = 5', "20 studies.*--max-studies"),
        ('input = "a.csv"\nsplit = "sistem"', "Did you mean 'system'"),
    ],
)
def test_a_bad_suite_is_refused_before_any_work(text, message):
    Path("suite.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        metaeval.evaluate("suite.toml")


def test_only_run_and_check_take_a_suite(capsys):
    main(["check", "a.toml", "b.toml"])
    assert capsys.readouterr().out.count(": 60 candidates, 20 items") == 2
    with pytest.raises(InputError, match="takes one study"):
        metaeval.score(["a.toml", "b.toml"])


@pytest.mark.slow
def test_no_reason_for_a_gap_saves_where_the_files_lay(tmp_path):
    home = tmp_path / "Jane Roe" / "work"
    home.mkdir(parents=True)
    outputs().to_csv(home / "own.csv", index=False)
    outputs().assign(judge="/5").to_csv(home / "odd.csv", index=False)
    studies = {
        "absent": 'input = "gone/x.csv"',
        "column": 'input = "own.csv"\nrating = "stars"',
        "plug_in": 'input = "own.csv"\nmetrics = ["lost.py:f"]',
        "cells": 'input = "odd.csv"\nmetrics = ["wer"]\nscores = ["judge"]',
    }
    for name, text in studies.items():
        (home / f"{name}.toml").write_text(text)
    inputs = [home / f"{name}.toml" for name in studies]
    reasons = " ".join(metaeval.run(inputs, out="out", **QUICK).gaps_in_suite["note"])
    for kept in ("'x.csv'", ": own.csv has no column", "read lost.py", ": odd.csv, row 2", "'/5'"):
        assert kept in reasons
    for path in filter(Path.is_file, Path("out").rglob("*")):
        assert not re.search(f"Jane|Roe|{tmp_path.name}", path.read_text()), path
