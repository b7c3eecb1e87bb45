"""Each option has the outcome that the manual gives it, and is refused where it has no use.

A new option needs an entry in `CASES`, and its name under the commands that take it in `TAKES`.
"""

import base64
import dataclasses
import gzip
import inspect
import io
import itertools
import json
import os
import re
import socket
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import metaeval
from metaeval import (
    InputError,
    Results,
    compare,
    estimate,
    evaluate,
    load,
    probe,
    run,
    sample,
    score,
)
from metaeval.cli.main import main
from metaeval.data.catalogue.registry import entries
from metaeval.study.model import Study

approx = pytest.approx
pytestmark = pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")

# Inputs


def rated_outputs():
    """Twelve items by three systems, with three raters and columns of scores of every kind."""
    random = np.random.default_rng(0)
    quality = random.integers(1, 6, 36)

    def graded(noise):
        return np.clip(np.round(quality + random.normal(0, noise, 36)), 1, 5).astype(int)

    items = np.repeat(np.arange(12), 3)
    texts = [f"the red boat crosses {item + 2} rivers".split() for item in items]
    frame = pd.DataFrame(
        {
            "item": [f"q{item}" for item in items],
            "system": ["ant", "bee", "cod"] * 12,
            "candidate": [" ".join(text[:n]) for text, n in zip(texts, graded(1), strict=True)],
            "reference_1": [" ".join(text) for text in texts],
            "reference_2": [f"a boat is on {item + 2} rivers" for item in items],
            "half": np.where(items < 6, "early", "late"),
            **{f"rater_{n}": graded(0.7) for n in (1, 2, 3)},
            "gpt": graded(1.5),
            "close": (quality + random.normal(0, 0.5, 36)).round(2),
            "loose": (quality + random.normal(0, 2, 36)).round(2),
        }
    )
    failed = frame.index < 3
    return frame.assign(
        gappy=frame["close"].mask(failed),
    )


def workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for name, columns in sheets.items():
            pd.DataFrame(columns).to_excel(writer, sheet_name=name, index=False)
    return content.getvalue()


def picture():
    content = io.BytesIO()
    Image.new("RGB", (60, 30)).save(content, "PNG")
    return content.getvalue()


FRAME = rated_outputs()
RATED = FRAME.to_csv(index=False)
RATINGS = FRAME[["rater_1", "rater_2", "rater_3"]]
MEAN = RATINGS.mean(axis=1)
# Without texts, no default metric stands beside the columns that a case names.
NO_TEXTS = FRAME.drop(columns=["candidate", "reference_1", "reference_2"])
BY_RATER = NO_TEXTS.to_csv(index=False)
SCORED = NO_TEXTS.drop(columns=RATINGS.columns).assign(rating=MEAN).to_csv(index=False)
HALF_RATED = NO_TEXTS.assign(**RATINGS.where(FRAME["half"] == "early")).to_csv(index=False)
TWO_TEXTS = "candidate,reference\na b c d,a b c d\na b,a b c d"
CODED = "candidate,rating\na,1\nb,2\nc,3\nd,4\ne,5\nf,99"
TWO_SYSTEMS = "item,system,candidate\n1,ant,a\n1,bee,b"
THREE_PLACES = "item,candidate,place,top,bottom\n1,a,2,0,0\n1,b,1,1,0\n1,c,3,0,1"
# Read as shown, `again` names the same text as `gpt` in three rows of four.
BOTH_ORDERS = """item,candidate_a,candidate_b,winner,gpt,again
1,a,b,A,A,B
2,c,d,B,B,A
3,e,f,A,A,B
4,g,h,B,A,A"""
PLUG_INS = """import metaeval

@metaeval.metric(cache=True)
def kept(candidate):
    return len(candidate)

def picky(candidate):
    return 1 / (len(candidate.split()) - 2)
"""
# The first round has the item `sum`, in a key of version 1.
ROUND_1 = {
    "data.csv": "item,candidate\nsum,2\nsky,blue",
    "first.key.json": json.dumps(
        {"format": "metaeval rating sheet key", "version": 1, "sheet": "0123abcd", "seed": 0}
        | {"dimensions": ["rating"]}
        | {"rows": [{"sheet_id": "v1-0123abcd-1", "item": "sum", "candidate": "2"}]}
    ),
}
PAGE = {"out": "page.html"}
PICTURED = {"data.csv": "candidate,image\na,a.png", "a.png": picture(), "rules.txt": "Be fair."}
QUICK = {
    "scores": ["close"],
    "levels": ["pooled"],
    "coefficients": ["pearson"],
    "draws": 0,
    "diagnose": False,
    "baseline": False,
}

# What to look at


def candidates(column):
    return lambda dataset: list(dataset.candidates.get(column, []))


def ratings(*columns):
    return lambda dataset: dataset.ratings[list(columns)].to_numpy().tolist()


def votes(dataset):
    """Each vote as `winner>loser`."""
    texts = candidates("candidate")(dataset)
    pairs = dataset.preferences[["a", "b", "value"]].itertuples(index=False)
    ordered = [(a, b) if value > 0 else (b, a) for a, b, value in pairs]
    return sorted(f"{texts[winner]}>{texts[loser]}" for winner, loser in ordered)


def scored(label):
    return lambda scores: list(scores.get(label, []))


def table(name, results):
    """A table that was not made has no rows."""
    return results.tables.get(name, pd.DataFrame())


def distinct(name, column):
    return lambda results: set(table(name, results).get(column, []))


def first(name, *columns):
    return lambda results: table(name, results).iloc[0][list(columns)].tolist()


def statistic(name):
    def of_the_judge(results):
        rows = table("judges", results).to_dict("records")
        return [r["estimate"] for r in rows if (r["role"], r["statistic"]) == ("judge", name)]

    return of_the_judge


def saved(name):
    """The text of a file in the only results folder."""
    (path,) = Path("results").glob(f"*/{name}")
    return path.read_text(encoding="utf-8")


def written(pattern):
    (path,) = Path().glob(pattern)
    return pd.read_json(path, lines=True) if path.suffix == ".jsonl" else pd.read_csv(path)


def page_text():
    return Path("page.html").read_text(encoding="utf-8")


def size_of_image_in_page(_):
    (data,) = re.findall(r"data:image/webp;base64,([^<]+)", page_text())
    return Image.open(io.BytesIO(base64.b64decode(data))).size


def items_in_new_key(_):
    (key,) = set(Path().glob("*.key.json")) - {Path("first.key.json")}
    return {row["output"]["item"] for row in json.loads(key.read_bytes())["rows"]}


def figure_suffixes(_):
    return {path.suffix for path in Path().glob("*/*/figures/*")}


def in_report(text):
    return lambda _: text in saved("report.md")


def cell(pattern, *columns):
    return lambda _: list(written(pattern).loc[0, list(columns)])


# What it should be


def pearson(scores, ratings=MEAN):
    return stats.pearsonr(scores, ratings)


def tau_like(threshold):
    rating_gaps, score_gaps = (
        np.subtract.outer(x, x) for x in (MEAN.values, FRAME["loose"].values)
    )
    return np.where(score_gaps[rating_gaps >= threshold] > 0, 1, -1).mean()


def fisher_p():
    close, loose = (np.arctanh(pearson(FRAME[name]).statistic) for name in ("close", "loose"))
    return 2 * stats.norm.sf(abs(close - loose) / np.sqrt(2 / (len(FRAME) - 3)))


def has_the_interval_of_seed_7(results):
    alone = metaeval.correlate(
        FRAME["close"], MEAN, FRAME["item"], FRAME["system"], "pearson", draws=20, seed=7
    )
    return first("correlations", "low", "high")(results) == approx([alone.low, alone.high])


def is_corrected_by_benjamini_hochberg(results):
    pairs = results.comparisons
    return list(pairs["p_adjusted"]) == approx(stats.false_discovery_control(pairs["p"]))


@dataclasses.dataclass
class Case:
    """`function` on `files`, with the option at `value`, gives what `observe` finds `expected`.

    files: the text of data.csv, or contents by name. The tables among them are inputs.
    beside: other options, which are also given in the run without this one.
    """

    function: Callable
    files: str | dict
    value: object
    observe: Callable | None = None
    expected: object = True
    beside: dict = dataclasses.field(default_factory=dict)
    refusal: str = ""


def limit(function, files, value, refusal, **beside):
    """An option whose job is to refuse, with a message that matches `refusal`."""
    return Case(function, files, value, beside=beside, refusal=refusal)


def reading(files, value, observe, expected, **beside):
    return Case(load, files, value, observe, expected, beside)


def scoring(files, value, observe, expected, **beside):
    return Case(score, files, value, observe, expected, beside)


def measuring(value, observe, expected, files=SCORED, **beside):
    return Case(evaluate, files, value, observe, expected, QUICK | beside)


def reporting(value, observe, expected, **beside):
    return Case(run, SCORED, value, observe, expected, QUICK | beside)


CASES = {
    # Reading: the columns
    "item": reading("topic,candidate\nx,a\nx,b", ["topic"], candidates("item"), ["x", "x"]),
    "document": reading(
        "item,topic,candidate\n1,x,a\n2,x,b\n3,y,c",
        "topic",
        candidates("document"),
        ["x", "x", "y"],
    ),
    "system": reading("maker,candidate\nx,a\ny,b", "maker", candidates("system"), ["x", "y"]),
    "candidate": reading("candidate,draft\na,b", "draft", candidates("candidate"), ["b"]),
    "reference": reading("candidate,wish\na,b", ["wish"], candidates("references"), [("b",)]),
    "source": reading("candidate,asked\na,b", "asked", candidates("source"), ["b"]),
    "image": reading(
        "candidate,shown\na,bus.png",
        "shown",
        lambda dataset: [Path(path).name for path in candidates("image")(dataset)],
        ["bus.png"],
    ),
    "rating": reading(
        "candidate,rating,charm\na,1,5", ["charm"], ratings("dimension", "value"), [["charm", 5]]
    ),
    "rater": reading(
        "item,candidate,who,rating\n1,a,ann,1\n1,a,bo,2",
        "who",
        ratings("rater", "value"),
        [["ann", 1], ["bo", 2]],
    ),
    "rater_columns": reading(
        "candidate,ann,bo\na,1,2", ["ann", "bo"], ratings("rater", "value"), [["ann", 1], ["bo", 2]]
    ),
    "dimension": reading(
        "item,candidate,about,rating\n1,a,wit,1\n1,a,charm,2",
        "about",
        ratings("dimension", "value"),
        [["wit", 1], ["charm", 2]],
    ),
    "nominal": measuring(
        ["topic"],
        lambda results: [len(results.correlations), statistic("accuracy")(results)],
        [0, [0.75]],
        files="topic,gpt\n1,1\n3,3\n2,2\n1,3",
        rating=["topic"],
        scores=[],
        judges=["gpt"],
    ),
    "run": scoring(
        "item,candidate,attempt,gpt\n1,a,1,2\n1,a,2,5",
        "attempt",
        scored("gpt"),
        [3.5],
        scores=["gpt"],
    ),
    "scale": reading(
        "candidate,rating\na,fine\nb,dire", ["dire", "dull", "fine"], ratings("value"), [[3], [1]]
    ),
    "lower_is_better": measuring(
        ["loose"],
        first("correlations", "estimate"),
        approx([pearson(-FRAME["loose"]).statistic]),
        scores=["loose"],
    ),
    "higher_is_better": reading(
        "candidate,errors\na,1\nb,2", ["errors"], ratings("value"), [[1], [2]], rating=["errors"]
    ),
    "missing_codes": reading(CODED, [99], lambda data: len(data.ratings), 5),
    "rating_range": reading(CODED, [1, 100], lambda data: len(data.ratings), 6),
    "header_rows": reading(
        "candidate,ann,\n,fluency,adequacy\na,4,2",
        2,
        ratings("value"),
        [[2]],
        rating=["ann.adequacy"],
    ),
    "fill_down": reading(
        "item,system,candidate\n1,ant,a\n2,,b", ["system"], candidates("system"), ["ant", "ant"]
    ),
    "by_position": reading(
        {"texts.csv": "candidate\na\nb", "grades.csv": "rating\n4\n2"},
        True,
        ratings("candidate", "value"),
        [[0, 4], [1, 2]],
    ),
    "where": reading(TWO_SYSTEMS, {"system": "bee"}, candidates("candidate"), ["b"]),
    "exclude": reading(TWO_SYSTEMS, {"system": "bee"}, candidates("candidate"), ["a"]),
    # Reading: votes
    "pair": reading("old,new,winner\na,b,B", ["old", "new"], votes, ["b>a"]),
    "ranking": reading(THREE_PLACES, ["place"], votes, ["a>c", "b>a", "b>c"]),
    "best": reading(THREE_PLACES, "top", votes, ["b>a", "b>c"]),
    "worst": reading(THREE_PLACES, "bottom", votes, ["a>c", "b>c"]),
    "ranking_id": reading(
        "item,screen,candidate,place\n1,1,a,1\n1,1,b,2\n1,2,c,1\n1,2,d,2",
        "screen",
        votes,
        ["a>b", "c>d"],
        ranking=["place"],
    ),
    # Reading: the layout
    "system_columns": reading(
        "item,ant,bee,ant_rating,bee_rating\n1,a,b,1,5",
        ["ant", "bee"],
        lambda dataset: [candidates("system")(dataset), ratings("value")(dataset)],
        [["ant", "bee"], [[1], [5]]],
    ),
    "records": reading(
        {"data.json": '{"runs": {"ant": [{"output": "a"}], "bee": [{"output": "b"}]}}'},
        ["runs.{system}"],
        candidates("system"),
        ["ant", "bee"],
    ),
    "survey": reading(
        {"form.csv": "Q1,Q2\n5,1", "questions.csv": "name,candidate\nQ1,a\nQ2,b"},
        True,
        ratings("candidate", "value"),
        [[0, 5], [1, 1]],
    ),
    "lists": reading(
        'system,rating,bleu\nant,"[1, 2]",30\nbee,"[3, 4]",40',
        "items",
        ratings("candidate", "value"),
        [[0, 1], [1, 2], [2, 3], [3, 4]],
    ),
    "repeated_rows": reading(
        "item,system,candidate,rating\n1,ant,a,1\n1,ant,a,2",
        "candidates",
        ratings("candidate", "value"),
        [[0, 1], [1, 2]],
    ),
    "items_from": reading(TWO_TEXTS, "row", lambda data: data.candidates["item"].nunique(), 2),
    "each_file": reading(
        {"wit.csv": "item,candidate,rating\n1,a,1", "charm.csv": "item,candidate,rating\n1,a,2"},
        ["dimension"],
        ratings("dimension", "value"),
        [["wit", 1], ["charm", 2]],
    ),
    "join_on": reading(
        {"texts.csv": "ticket,candidate\nx,a\ny,b", "marks.csv": "stub,rating\ny,5"},
        ["stub=ticket"],
        ratings("candidate", "value"),
        [[1, 5]],
    ),
    # Reading: the file
    "header": reading("a,1\nb,2", ["candidate", "rating"], ratings("value"), [[1], [2]]),
    "encoding": reading(
        {"data.csv": "candidate,rating\nbył,1".encode("cp1250")},
        "cp1250",
        candidates("candidate"),
        ["był"],
    ),
    "delimiter": reading("candidate~rating\na~1", "~", candidates("candidate"), ["a"]),
    "quoting": reading('candidate,rating\n"a",1', "none", candidates("candidate"), ['"a"']),
    "decimal": reading('candidate,rating\na,"1,234"', "comma", ratings("value"), [[1.234]]),
    "list_separator": reading(
        "candidate,reference\na,b + c", "+", candidates("references"), [("b", "c")]
    ),
    "join_with": reading(
        {"data.jsonl": '{"candidate": ["a", "b"]}'}, "_", candidates("candidate"), ["a_b"]
    ),
    "worksheet": reading(
        {"data.xlsx": workbook(old={"candidate": ["a"]}, new={"candidate": ["b"]})},
        ["new"],
        candidates("candidate"),
        ["b"],
    ),
    "max_references": limit(load, RATED, 1, "2 references.*--max-references"),
    "max_nesting": limit(
        load, {"data.jsonl": '{"candidate": "a", "x": {"y": {"z": 1}}}'}, 2, "--max-nesting"
    ),
    "max_unpacked_mb": limit(
        load,
        {"data.jsonl.gz": gzip.compress(b'{"candidate": "%b"}' % (b"a" * 1_100_000))},
        1,
        "--max-unpacked-mb",
    ),
    # Scoring
    "metrics": scoring(
        TWO_TEXTS, ["wer"], lambda scores: scores.to_dict("list"), {"wer": [0, 0.5]}
    ),
    "add_metrics": scoring(
        TWO_TEXTS, ["wer"], lambda scores: {"chrf", "wer"} & set(scores), {"chrf", "wer"}
    ),
    "max_tokens": limit(score, TWO_TEXTS, 3, "4 tokens.*--max-tokens", metrics=["wer"]),
    "cache": scoring(
        {"data.csv": TWO_TEXTS, "mine.py": PLUG_INS},
        False,
        lambda _: [path for path in Path("cache").rglob("*") if path.is_file()],
        [],
        metrics=["mine.py:kept"],
    ),
    "on_error": scoring(
        {"data.csv": TWO_TEXTS, "mine.py": PLUG_INS},
        "count",
        scored("picky"),
        approx([0.5, np.nan], nan_ok=True),
        metrics=["picky=mine.py:picky"],
    ),
    "scores": scoring(RATED, ["close"], scored("close"), list(FRAME["close"]), metrics=["wer"]),
    "score_pattern": scoring(
        "candidate,gpt\na,Score: 1. Stars: 4",
        r"Stars: (\d)",
        scored("gpt"),
        [4],
        scores=["gpt"],
    ),
    # Judges
    "judges": measuring(
        ["gpt"],
        statistic("accuracy"),
        approx([np.mean(FRAME["gpt"] == RATINGS.median(axis=1))]),
        files=BY_RATER,
    ),
    "swapped": measuring(
        {"gpt": "again"},
        statistic("order_consistency"),
        [0.75],
        files=BOTH_ORDERS,
        scores=[],
        judges=["gpt"],
    ),
    "mapped_back": measuring(
        True,
        statistic("order_consistency"),
        [0.25],
        files=BOTH_ORDERS,
        scores=[],
        judges=["gpt"],
        swapped={"gpt": "again"},
    ),
    "replacement_margin": measuring(
        0.9, first("replacement", "metric", "passed"), ["gpt", True], files=BY_RATER, judges=["gpt"]
    ),
    # Statistics
    "levels": measuring(["within_item"], distinct("correlations", "level"), {"within_item"}),
    "coefficients": measuring(
        ["kendall"],
        lambda results: list(results.correlations["estimate"]),
        approx([stats.kendalltau(FRAME["close"], MEAN).statistic]),
    ),
    "pool": measuring(
        "median",
        first("correlations", "estimate"),
        approx([pearson(FRAME["close"], RATINGS.median(axis=1)).statistic]),
        files=BY_RATER,
    ),
    "missing": measuring(
        "worst",
        first("correlations", "estimate"),
        approx([pearson(FRAME["gappy"].fillna(FRAME["gappy"].min())).statistic]),
        scores=["gappy"],
    ),
    "draws": measuring(0, first("correlations", "low"), approx([np.nan], nan_ok=True)),
    "max_draws": limit(
        evaluate, SCORED, 1000, "1,001 draws.*--max-draws", **QUICK | {"draws": 1001}
    ),
    "seed": measuring(7, has_the_interval_of_seed_7, True, draws=20),
    # Three systems are too few to draw from.
    "resample": measuring(
        "systems",
        first("correlations", "resample", "low"),
        approx(["systems", np.nan], nan_ok=True),
        draws=20,
    ),
    "interval": measuring(
        "fisher",
        first("correlations", "low", "high"),
        approx(list(pearson(FRAME["close"]).confidence_interval())),
        draws=20,
    ),
    "confidence": measuring(
        0.8,
        first("correlations", "low", "high"),
        approx(list(pearson(FRAME["close"]).confidence_interval(0.8))),
        interval="fisher",
    ),
    "test": measuring(
        "fisher", first("comparisons", "p"), approx([fisher_p()]), scores=["close", "loose"]
    ),
    "correction": measuring(
        "benjamini_hochberg",
        is_corrected_by_benjamini_hochberg,
        True,
        scores=["close", "loose", "gpt"],
        draws=20,
    ),
    "tau_threshold": measuring(
        2.5,
        first("correlations", "estimate"),
        approx([tau_like(2.5)]),
        scores=["loose"],
        coefficients=["tau_like"],
    ),
    # F1 is best at a cut that misses the accepted outputs with a score of 2.
    "beta": measuring(
        3,
        first("thresholds", "precision", "recall"),
        approx([0.6, 1]),
        files="rating,close" + "\n0,1\n1,2\n0,3\n0,4\n1,5\n1,6" * 2,
    ),
    "by": measuring(
        ["half"],
        lambda results: set(results.slices.query("by == 'half'")["slice"]),
        {"early", "late"},
        diagnose=True,
    ),
    # One rated output stands for the three of x, and two for the two of y.
    "strata": measuring(
        ["kind"],
        first("correlations", "estimate"),
        approx([pearson([1, 1, 1, 2, 4], [1, 1, 1, 5, 3]).statistic]),
        files="kind,close,rating" + "\nx,1,1\nx,1,\nx,1,\ny,2,5\ny,4,3" * 2,
    ),
    "diagnose": measuring(False, distinct("verdict", "topic"), set()),
    "baseline": measuring(
        False, distinct("correlations", "metric"), {"wer", "close"}, files=RATED, metrics=["wer"]
    ),
    # Suites and sweeps
    "focus": measuring(
        "loose", distinct("comparisons", "metric_a"), {"loose"}, scores=["close", "gpt", "loose"]
    ),
    "split": measuring(["half"], distinct("suite", "study"), {"early", "late"}),
    "max_studies": limit(evaluate, SCORED, 1, "--max-studies", split=["half"], **QUICK),
    "sweep": measuring(
        {"order": "1,2"}, distinct("sweep", "value"), {"1", "2"}, files=RATED, metrics=["bleu"]
    ),
    "sweep_choices": measuring(
        2, first("sweep", "choices"), [2], files=RATED, metrics=["wer"], sweep={"references": "1"}
    ),
    # The report
    "out": reporting("mine", lambda _: list(Path().rglob("report.md")), [Path("mine/report.md")]),
    "title": reporting("Boats", in_report("# Boats"), True),
    "model_labelled": reporting(True, in_report("model-labelled"), True),
    "hide_text": reporting(True, cell("*/*/scores.csv", "item", "system"), ["item 1", "system 1"]),
    "keep_names": reporting(
        True, cell("*/*/scores.csv", "item", "system"), ["item 1", "ant"], hide_text=True
    ),
    "figure_formats": reporting(["pdf"], figure_suffixes, {".svg", ".pdf"}),
    # The other commands. An interval as wide as the scale needs no more ratings.
    "width": Case(
        estimate, HALF_RATED, 4, distinct("estimates", "more_ratings"), {0}, {"scores": ["close"]}
    ),
    "bank": Case(
        metaeval.fit,
        pd.concat([FRAME, FRAME.assign(item=FRAME["item"].astype(str) + "b")]).to_csv(index=False),
        True,
        lambda results: "chrf" in results.scores,
        True,
        {"scores": ["close"], "draws": 0, "diagnose": False},
    ),
    "against": Case(
        compare, SCORED, "bee", distinct("differences", "against"), {"bee"}, {"scores": ["close"]}
    ),
    "fail_if_worse": Case(
        compare,
        SCORED,
        True,
        lambda results: "gate_passed" in set(results.verdict["code"]),
        True,
        {"scores": ["loose"], "against": "ant"},
    ),
    "probe_items": Case(
        probe, RATED, 3, lambda results: results.probes["n"].max(), 3, {"metrics": ["wer"]}
    ),
    "task": Case(
        probe,
        RATED,
        "dialogue",
        distinct("catalogue_findings", "task"),
        {"dialogue"},
        {"metrics": ["chrf"], "probe_items": 1},
    ),
    "size": Case(sample, RATED, 6, lambda _: len(written("*-sheet.csv")), 6),
    "rate": Case(sample, RATED, ["wit"], lambda _: written("*-sheet.csv").columns[-1], "wit"),
    "pairs": Case(sample, RATED, True, lambda _: "candidate_b" in written("*-sheet.csv"), True),
    "after": Case(sample, ROUND_1, ["first.key.json"], items_in_new_key, {"sky"}),
    "instructions": Case(
        sample, PICTURED, "rules.txt", lambda _: "Be fair." in page_text(), True, PAGE
    ),
    "image_side": Case(sample, PICTURED, 20, size_of_image_in_page, (20, 10), PAGE),
    "max_page_mb": limit(sample, PICTURED, 0.01, "--max-page-mb", **PAGE),
}
# These two act on processes and sockets, and have a test each, below.
OWN_TESTS = {"jobs": 1, "scheduler": "a-scheduler", "calibration": "a-folder"}
VALUES = {name: case.value for name, case in CASES.items()} | OWN_TESTS
SLOW = {"figure_formats", "by", "diagnose", "split"}

# Which command takes what


def names(text):
    return set(text.split())


ON_ANY_DATA = names("rating where exclude lower_is_better higher_is_better max_references")
ON_ANY_DATA |= names("rating_range missing_codes document")
READING = ON_ANY_DATA | names(
    "item system system_columns candidate reference source image rater rater_columns dimension "
    "nominal run pair ranking best worst ranking_id scale records survey lists repeated_rows "
    "items_from each_file join_on header encoding delimiter quoting decimal list_separator "
    "by_position header_rows fill_down join_with worksheet max_nesting max_unpacked_mb"
)
METRICS = names("metrics add_metrics max_tokens cache on_error jobs scheduler")
COLUMNS = names("scores score_pattern")
JUDGES = names("judges swapped mapped_back replacement_margin")
INTERVALS = names("draws confidence seed")
STATISTICS = INTERVALS | names(
    "levels coefficients pool missing resample max_draws interval "
    "test correction tau_threshold beta by diagnose baseline strata"
)
SUITES = names("focus split max_studies sweep sweep_choices")
REPORT = names("title hide_text keep_names figure_formats")
SCORING = READING | METRICS | COLUMNS
RUN = SCORING | JUDGES | STATISTICS | SUITES | REPORT | names("model_labelled out")
TAKES = {
    "run": RUN,
    "fit": RUN - SUITES | names("bank"),
    "estimate": SCORING | REPORT | names("judges strata confidence width model_labelled out"),
    "compare": SCORING
    | INTERVALS
    | REPORT
    | names("judges by against calibration fail_if_worse model_labelled out"),
    "score": SCORING | names("by out"),
    "score --system-scores systems.csv": SCORING | INTERVALS | names("by out"),
    "probe": READING | METRICS | REPORT | names("probe_items task confidence seed out"),
    "sample": READING
    | names("size rate pairs after strata instructions image_side max_page_mb seed out"),
    "export": READING | names("out"),
    "check": RUN,
    "report": REPORT | names("out"),
}
FUNCTION_TAKES = {
    run: TAKES["run"],
    evaluate: TAKES["run"] - {"out"},
    metaeval.fit: TAKES["fit"] - {"out"},
    estimate: TAKES["estimate"] - {"out"},
    compare: TAKES["compare"] - {"out"},
    score: SCORING,
    metaeval.score_systems: SCORING | INTERVALS,
    probe: TAKES["probe"] - {"out"},
    sample: TAKES["sample"],
}

# Three ways to give an option

# The flag of one of these is repeated for each value, and so is in the singular.
PLURALS = names(
    "metrics add_metrics scores judges system_columns rater_columns levels coefficients "
    "missing_codes figure_formats"
)


def flag(name):
    return "--" + (name.removesuffix("s") if name in PLURALS else name).replace("_", "-")


def as_flags(options):
    for name, value in options.items():
        if isinstance(value, bool):
            yield flag(name) if value else flag(name).replace("--", "--no-")
        elif name == "rating_range":
            yield f"{flag(name)}={value[0]},{value[1]}"
        elif isinstance(value, dict):
            yield from (f"{flag(name)}={key}={each}" for key, each in value.items())
        else:
            yield from (f"{flag(name)}={each}" for each in np.ravel(value))


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


def study_file(**keys):
    lines = [f"{key} = {as_toml(value)}\n" for key, value in keys.items()]
    Path("study.toml").write_text("".join(lines), encoding="utf-8")
    return "study.toml"


def command(*arguments):
    """Return what a command printed. If it refuses, raise its message as a function would."""
    printed, messages = io.StringIO(), io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(messages):
            main(list(arguments))
    except SystemExit as stop:
        if stop.code == 2:
            raise InputError(messages.getvalue()) from None
        pytest.fail(messages.getvalue())
    return printed.getvalue()


def by_keyword(function, inputs, options):
    return function(inputs, **options)


def by_key(function, inputs, options):
    if function is sample:  # In a study file, `out` is the results folder.
        options = dict(options)
        out = options.pop("out", None)
        return sample(study_file(input=inputs, **options), out)
    return function(study_file(input=inputs, **options))


def by_flag(function, inputs, options):
    """Run the function's command, and return from its files what the function would."""
    name = {load: "check", evaluate: "run"}.get(function, function.__name__)
    printed = command(name, *inputs, *as_flags(options))
    if function is load:
        starter = printed[printed.index("# A starter study") :]
        Path("starter.toml").write_text(starter, encoding="utf-8")
        return load("starter.toml")
    if function is score:
        return written("results/*-scores.csv").drop(
            columns=["row", "item", "system"], errors="ignore"
        )
    if function is sample:
        return None
    (record,) = [*Path().glob("*/results.json"), *Path().glob("results/*/results.json")]
    return Results.open(record.parent)


@pytest.fixture
def start_with(tmp_path, monkeypatch):
    """Move to a new folder that holds just these files, and return the inputs among them."""
    numbers = itertools.count()

    def start_with(files):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        monkeypatch.chdir(folder)
        monkeypatch.setenv("METAEVAL_CACHE", str(folder / "cache"))
        files = {"data.csv": files} if isinstance(files, str) else files
        for name, content in files.items():
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [name for name in files if not name.endswith((".py", ".key.json", ".png", ".txt"))]

    return start_with


@pytest.fixture
def tiny_set(start_with, monkeypatch):
    """The catalogue has the rated outputs as the set `tiny`, whose protocol names a metric."""
    dataset = load(start_with(RATED))
    real = entries()["stsb"]
    entry = dataclasses.replace(
        real, name="tiny", files=(), defaults={"metrics": ("chrf",)}, read=lambda _: dataset
    )
    monkeypatch.setattr(inspect.getmodule(real.read), "STSB", entry)


def marked(keys, slow):
    return [pytest.param(key, marks=[pytest.mark.slow] if key in slow else []) for key in keys]


def assert_outcome(name, way, start_with):
    case = CASES[name]
    arguments = case.function, start_with(case.files), case.beside | {name: case.value}
    if case.refusal:
        with pytest.raises(InputError, match=case.refusal):
            way(*arguments)
    else:
        assert case.observe(way(*arguments)) == case.expected


# Each option


def test_every_option_has_a_case_and_a_command():
    assert VALUES.keys() == Study.model_fields.keys(), "Add an entry to CASES."
    assert set().union(*TAKES.values()) == Study.model_fields.keys(), "Add the name to TAKES."


@pytest.mark.parametrize("name", marked(CASES, SLOW))
def test_an_option_has_its_outcome(name, start_with):
    assert_outcome(name, by_keyword, start_with)


@pytest.mark.parametrize("name", marked(CASES, SLOW))
def test_the_outcome_needs_the_option(name, start_with):
    case = CASES[name]
    inputs = start_with(case.files)
    others = {key: value for key, value in case.beside.items() if key != name}
    try:
        result = case.function(inputs, **others)
    except InputError:
        # Some inputs cannot be read or scored without their option. A limit only takes away.
        assert case.function in (load, score)
        assert not case.refusal
    else:
        assert case.refusal or case.observe(result) != case.expected


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs the CPU time of child processes")
def test_jobs_limits_the_workers_and_changes_no_score(start_with):
    # Workers start at 15 million characters, counting each row's references.
    text = "a" * 40_000
    rows = [{"item": n, "candidate": text + "b" * (n % 2), "reference": text} for n in range(200)]
    inputs = start_with({"data.jsonl": "\n".join(map(json.dumps, rows))})

    def starts_workers(way, jobs):
        before = os.times().children_user
        scores = way(score, inputs, {"metrics": ["exact_match"], "jobs": jobs})
        assert list(scores["exact_match"]) == [1, 0] * 100
        return os.times().children_user > before

    assert starts_workers(by_keyword, 2)
    assert not any(starts_workers(way, 1) for way in (by_keyword, by_key, by_flag))


@pytest.mark.slow
@pytest.mark.parametrize("way", [by_keyword, by_key, by_flag])
def test_scheduler_is_where_the_scoring_is_sent(way, start_with):
    pytest.importorskip("distributed")
    inputs = start_with(TWO_TEXTS)
    assert list(way(score, inputs, {"metrics": ["wer"]})["wer"]) == [0, 0.5]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=re.escape(address)):
            way(score, inputs, {"metrics": ["wer"], "scheduler": address})


# A flag, a keyword and a key mean the same

# `metaeval run` always writes a report, so its options share one run where they can.
TOGETHER = {
    "scores": ["gappy", "loose"],
    "judges": ["gpt"],
    "metrics": ["wer"],
    "focus": "gappy",
    "replacement_margin": 0.1,
    "levels": ["pooled"],
    "coefficients": ["tau_like"],
    "tau_threshold": 2.5,
    "pool": "median",
    "missing": "worst",
    "draws": 20,
    "seed": 7,
    "resample": "rows",
    "interval": "percentile",
    "confidence": 0.8,
    "test": "item_permutation",
    "correction": "benjamini_hochberg",
    "sweep": {"references": "1"},
    "sweep_choices": 2,
    "diagnose": False,
    "baseline": False,
    "model_labelled": True,
    "title": "Boats",
    "hide_text": True,
    "keep_names": True,
}
ALONE = [
    name
    for name, case in CASES.items()
    if name not in TOGETHER or case.function not in (evaluate, run)
]
WRITE_A_REPORT = {name for name in ALONE if CASES[name].function not in (load, score, sample)}


@pytest.mark.parametrize("way", [by_key, by_flag])
@pytest.mark.parametrize("name", marked(ALONE, slow=WRITE_A_REPORT))
def test_a_key_and_a_flag_have_the_keywords_outcome(name, way, start_with):
    assert_outcome(name, way, start_with)


@pytest.mark.slow
def test_a_run_is_the_same_by_keywords_keys_and_flags(start_with):
    def files(way):
        way(run, start_with(RATED), TOGETHER)
        recorded = json.loads(saved("results.json"))["options"]
        assert {name: recorded[name] for name in TOGETHER} == TOGETHER | {
            "sweep": {"references": ["1"]}
        }
        return {path.name: path.read_bytes() for path in Path().glob("results/*/*.csv")}

    expected = files(by_keyword)
    assert {"correlations.csv", "judges.csv", "sweep.csv"} <= expected.keys()
    assert files(by_key) == expected
    assert files(by_flag) == expected


@pytest.mark.usefixtures("tiny_set")
def test_a_flag_or_keyword_wins_over_a_study_file_which_wins_over_a_protocol():
    assert list(score(study_file(input="tiny"))) == ["chrf"]
    study = study_file(input="tiny", metrics="wer")
    assert list(score(study)) == ["wer"]
    assert list(score(study, "cer")) == ["cer"]
    assert list(by_flag(score, [study], {"metrics": ["cer"]})) == ["cer"]


# Each command refuses what it does not use


def refusal_of(name):
    return rf"(does not use|No such option).*(\b{name}\b|{flag(name)}\b)"


@pytest.mark.parametrize("line", TAKES)
def test_a_command_refuses_the_flags_that_it_does_not_use(line, start_with):
    (data,) = start_with(RATED)
    if line == "report":
        run(data, out="saved", **QUICK)
        data = "saved"
    for name in sorted(VALUES.keys() - TAKES[line]):
        with pytest.raises(InputError, match=refusal_of(name)):
            command(*line.split(), data, *as_flags({name: VALUES[name]}))


@pytest.mark.parametrize("line", [line for line in TAKES if line != "score"])
def test_a_commands_help_lists_the_flags_that_it_takes(line):
    listed = re.findall(r"^  (?:-\w, )?(--[\w-]+)", command(*line.split(), "--help"), re.MULTILINE)
    assert {name for name in VALUES if flag(name) in listed} == TAKES[line]


@pytest.mark.parametrize("function", FUNCTION_TAKES)
def test_a_function_refuses_the_keywords_that_it_does_not_use(function, start_with):
    inputs = start_with(RATED)
    for name in sorted(VALUES.keys() - FUNCTION_TAKES[function]):
        with pytest.raises(InputError, match=refusal_of(name)):
            function(inputs, **{name: VALUES[name]})


@pytest.mark.usefixtures("tiny_set")
def test_a_catalogue_set_refuses_the_options_that_say_how_a_file_is_read():
    for name in sorted(READING - ON_ANY_DATA):
        with pytest.raises(InputError, match=rf"(\b{name}\b|{flag(name)}\b).*how a file is read"):
            load("tiny", **{name: VALUES[name]})


@pytest.mark.slow
def test_what_a_study_file_sets_in_vain_is_named_in_a_note_and_not_recorded(start_with):
    keys = QUICK | {"metrics": ["wer"], "probe_items": 3, "by": ["half"], "beta": 2}
    study = study_file(input=start_with(RATED), **keys)
    assert list(score(study)) == ["wer", "close"]

    def notes_and_record(results, words):
        results.save("saved")
        options = json.loads(Path("saved/results.json").read_text(encoding="utf-8"))["options"]
        text = " ".join(note for note in results.notes if words in note)
        return {key for key in keys if re.search(rf"\b{key}\b", text)}, options

    named, recorded = notes_and_record(probe(study), "does not use")
    assert named == keys.keys() - {"metrics", "probe_items"}
    assert recorded.keys().isdisjoint(named)
    assert recorded["probe_items"] == 3

    # There are no accept-or-reject ratings for beta, and slices are a part of the diagnosis.
    named, recorded = notes_and_record(evaluate(study), "was not used")
    assert named == {"by", "beta"}
    assert (recorded["by"], recorded["beta"]) == ([], 1)
    assert "probe_items" not in recorded


# Each command applies what it takes


def column(pattern, name):
    return lambda _: set(written(pattern).get(name, []))


def shows(text):
    return lambda printed: text in printed


def probed_items(_):
    return written("*/*/probes.csv")["n"].max()


def probes_only_late_items(_):
    return set(written("*/*/probe_examples.csv")["item"]) <= set(FRAME["item"][18:])


def systems_in_key(_):
    (key,) = Path().glob("*.key.json")
    return {row["output"]["system"] for row in json.loads(key.read_bytes())["rows"]}


TWO = {"ant", "bee"}
QUICK_RUN = "--draws 0 --coefficient pearson --no-diagnose --no-baseline"
# The flags that each command is given, all at once: (flag, observe, expected).
APPLIES = {
    "run": [
        ("--exclude system=cod", column("*/*/scores.csv", "system"), TWO),
        ("-m wer", column("*/*/correlations.csv", "metric"), {"wer"}),
        ("--level pooled", column("*/*/correlations.csv", "level"), {"pooled"}),
        ("--pool median", column("*/*/correlations.csv", "pool"), {"median"}),
        ("--title Boats", in_report("# Boats"), True),
    ],
    "estimate": [
        ("--exclude system=cod", column("*/*/estimates.csv", "system"), TWO),
        (
            "-m wer --score close --judge gpt",
            column("*/*/estimates.csv", "metric"),
            {"wer", "close", "gpt"},
        ),
        ("--width 0.5", column("*/*/estimates.csv", "wanted_width"), {0.5}),
        ("--confidence 0.8", shows("80% interval"), True),
        ("--model-labelled", in_report("model-labelled"), True),
        ("--title Boats", in_report("# Boats"), True),
    ],
    "score": [
        ("--exclude system=cod", column("*/*-scores.csv", "system"), TWO),
        ("-m wer", lambda _: "wer" in written("*/*-scores.csv"), True),
        ("--score close", lambda _: "close" in written("*/*-scores.csv"), True),
        ("--by half", shows("early"), True),
    ],
    "probe": [
        ("--where half=late", probes_only_late_items, True),
        ("-m rouge1", column("*/*/probes.csv", "metric"), {"rouge1"}),
        ("--probe-items 4", probed_items, 4),
        ("--task dialogue", column("*/*/catalogue_findings.csv", "task"), {"dialogue"}),
        ("--confidence 0.8", shows("80% interval"), True),
        ("--title Boats", in_report("# Boats"), True),
    ],
    "sample": [
        ("--exclude system=cod", systems_in_key, TWO),
        ("--size 6", lambda _: len(written("*-sheet.csv")), 6),
        ("--rate wit", lambda _: written("*-sheet.csv").columns[-1], "wit"),
    ],
    "export": [("--exclude system=cod", column("*-rows.jsonl", "system"), TWO)],
    "check": [
        ("--exclude system=cod", shows("2 systems"), True),
        ("--split half", shows("== early =="), True),
    ],
}


def assert_applied(lines, printed_with):
    """Every line holds with the flags, and none without."""

    def holding(flags):
        printed = printed_with(" ".join(flags).split())
        return [given for given, observe, expected in lines if observe(printed) == expected]

    flags = [given for given, _, _ in lines]
    assert holding(flags) == flags
    assert holding([]) == []


@pytest.mark.usefixtures("tiny_set")
@pytest.mark.parametrize("source", ["data.csv", "tiny"])
@pytest.mark.parametrize("name", marked(APPLIES, slow={"run", "estimate", "probe"}))
def test_a_command_applies_the_flags_that_it_takes(name, source, start_with):
    def printed_with(flags):
        start_with(RATED)
        return command(name, source, *(QUICK_RUN.split() if name == "run" else []), *flags)

    assert_applied(APPLIES[name], printed_with)


@pytest.mark.slow
def test_report_applies_its_flags_to_saved_results(start_with):
    run(start_with(SCORED), out="saved", **QUICK)
    folder = str(Path("saved").resolve())

    def printed_with(flags):
        start_with({})
        return command("report", folder, "--out", "results/again", *flags)

    lines = [
        ("--title Boats", in_report("# Boats"), True),
        ("--hide-text", cell("*/*/scores.csv", "item"), ["item 1"]),
        ("--figure-format png", figure_suffixes, {".svg", ".png"}),
    ]
    assert_applied(lines, printed_with)


@pytest.mark.usefixtures("tiny_set")
@pytest.mark.parametrize("source", ["data.csv", "tiny"])
def test_system_scores_take_the_options_of_their_intervals(source, start_with):
    def widths(*flags):
        start_with(RATED)
        command("score", source, "-m", "wer", "--system-scores", "systems.csv", *flags)
        systems = written("systems.csv")
        return systems["high"] - systems["low"]

    usual = widths()
    assert (widths("--confidence", "0.5") < usual).all()
    assert widths("--draws", "0").isna().all()
    assert widths("--seed", "0").equals(usual)
    assert not widths("--seed", "7").equals(usual)


@pytest.mark.slow
def test_the_seed_chooses_the_items_to_rate_and_to_probe(start_with):
    def sampled(**options):
        sample(start_with(RATED), size=6, **options)
        return list(written("*-sheet.csv")["candidate"])

    def probed(**options):
        results = probe(start_with(RATED), "wer", probe_items=2, **options)
        return set(results.probe_examples["item"])

    for drawn in sampled, probed:
        assert drawn() == drawn(seed=0) != drawn(seed=7)


@pytest.mark.parametrize(
    ("line", "out", "file"),
    [
        ("estimate -m wer", "mine", "mine/estimates.csv"),
        ("probe -m wer --probe-items 1", "mine", "mine/probes.csv"),
        ("score -m wer", "mine.csv", "mine.csv"),
        ("sample", "mine.csv", "mine.csv"),
        ("export", "mine.csv", "mine.csv"),
    ],
)
def test_out_is_the_only_place_that_a_command_writes_to(line, out, file, start_with):
    command(*line.split(), *start_with(RATED), "--out", out)
    assert Path(file).is_file()
    assert {path.name.split(".")[0] for path in Path().iterdir()} == {"data", "mine"}
