"""The short ways in from Python: one text, two arrays, plain containers and system scores."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from scipy import stats

import metaeval
from metaeval import InputError, MetaevalWarning
from metaeval.cli.main import main
from tests.studies import rated_outputs

TEXT, REFERENCES = "A red bus is parked here.", ["A bus is parked here.", "the red bus stands"]
RANDOM = np.random.default_rng(0)
ITEMS, SYSTEMS = np.divmod(np.arange(240), 8)
RATINGS = RANDOM.integers(1, 6, 240).astype(float)
SCORES = RATINGS + RANDOM.normal(0, 2, 240)


@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
@pytest.mark.parametrize("name", ["bleu", "chrf", "ter"])
def test_score_text_matches_sacrebleu(name):
    peer = getattr(sacrebleu, f"sentence_{name}")
    for references in (REFERENCES, REFERENCES[0], np.array(REFERENCES)):
        expected = peer(TEXT, np.atleast_1d(references).tolist()).score / 100
        assert metaeval.score_text(TEXT, references, name) == pytest.approx(expected, abs=1e-9)


def test_score_text_says_why_it_cannot_score():
    with pytest.warns(MetaevalWarning):
        assert np.isnan(metaeval.score_text(TEXT, [], "bleu"))
    with pytest.warns(MetaevalWarning):
        metaeval.score_text(TEXT, REFERENCES, "cider")
    for arguments in [([TEXT], REFERENCES, "bleu"), (TEXT, [REFERENCES], "bleu")]:
        with pytest.raises(InputError, match=r"metaeval\.score"):
            metaeval.score_text(*arguments)

    def copies(candidate, source):
        return float(candidate == source)

    assert metaeval.score_text(TEXT, [], copies, source=TEXT) == 1
    with pytest.raises(InputError, match="source="):
        metaeval.score_text(TEXT, [], copies)


@pytest.mark.parametrize(
    ("coefficient", "peer"),
    [("pearson", stats.pearsonr), ("spearman", stats.spearmanr), ("kendall", stats.kendalltau)],
)
def test_correlate_matches_scipy_at_each_level(coefficient, peer):
    scores, ratings = SCORES.reshape(30, 8), RATINGS.reshape(30, 8)
    expected = {
        "pooled": (peer(SCORES, RATINGS)[0], 240),
        "within_item": (
            np.mean([peer(*pair)[0] for pair in zip(scores, ratings, strict=True)]),
            30,
        ),
        "system": (peer(scores.mean(0), ratings.mean(0))[0], 8),
    }
    for level, (estimate, n) in expected.items():
        found = metaeval.correlate(SCORES, RATINGS, ITEMS, SYSTEMS, coefficient, level, draws=100)
        assert (found.estimate, found.n) == (pytest.approx(estimate, abs=1e-9), n)
        assert found.low < found.estimate < found.high


def test_correlate_gives_a_studys_interval_and_leaves_out_gaps():
    frame = pd.DataFrame({"item": ITEMS, "system": SYSTEMS, "rating": RATINGS, "m": SCORES})
    study = metaeval.evaluate(frame, scores="m", coefficients="kendall", diagnose=False)
    found = metaeval.correlate(frame["m"], frame["rating"], items=frame["item"])
    assert [found.low, found.high] == pytest.approx(
        study.correlations.loc[0, ["low", "high"]].tolist()
    )
    gappy = metaeval.correlate([1, 2, None, 4, 5], [np.nan, 3, 1, 2, 5], coefficient="pearson")
    assert (gappy.estimate, gappy.n) == (pytest.approx(stats.pearsonr([2, 4, 5], [3, 2, 5])[0]), 3)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"ratings": RATINGS[1:]}, "ratings has shape"),
        ({"ratings": ["good"] * 240}, "must be numbers"),
        ({"level": "within_item"}, "needs items"),
        ({"level": "system"}, "needs systems"),
        ({"level": "sytem"}, "within_system"),
        ({"coefficient": ["kendall", "pearson"]}, "one coefficient"),
        ({"coefficient": "kendal"}, "kendall"),
        ({"items": pd.Series(ITEMS)[::-1]}, "different indexes"),
        ({"pool": "z"}, "pool"),
    ],
)
def test_correlate_refuses_what_it_cannot_match(arguments, named):
    with pytest.raises(InputError, match=named):
        metaeval.correlate(**{"scores": pd.Series(SCORES), "ratings": RATINGS, **arguments})


def test_mappings_and_records_are_data():
    columns = {"candidate": [TEXT, "a bus"], "references": [REFERENCES, ["a bus", "a van"]]}
    frame = pd.DataFrame(columns)
    expected = metaeval.score(frame, "chrf")
    for data in (columns, [columns], frame.to_dict("records")):
        assert metaeval.score(data, "chrf").equals(expected)
    assert metaeval.score(frame.to_dict("records")[:1], "chrf").equals(expected[:1])
    with pytest.raises(InputError, match="score_text"):
        metaeval.score({"candidate": TEXT, "references": REFERENCES}, "chrf")
    with pytest.raises(InputError, match="different indexes"):
        metaeval.score({**dict(frame), "candidate": frame["candidate"][::-1]}, "chrf")
    with pytest.raises(InputError, match="differ in length"):
        metaeval.score({"candidate": [TEXT], "references": REFERENCES}, "chrf")


@pytest.mark.filterwarnings("ignore:.*Reused")
def test_two_partials_of_one_function_are_two_metrics_also_in_the_cache():
    @metaeval.metric(cache=True)
    def size(candidate, references, times=1):
        return times * len(candidate)

    data = {"candidate": ["abc"], "references": [["x"]]}
    found = metaeval.score(data, [partial(size, times=2), partial(size, times=3)])
    assert found.to_dict("list") == {"size(times=2)": [6], "size(times=3)": [9]}
    assert list(metaeval.score(data, partial(size, times=2))) == ["size"]


def test_system_scores_are_corpus_scores_or_means_and_can_be_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = rated_outputs(["one", "two"], items=60).drop_duplicates(["item", "system"])
    frame["candidate"] = frame["candidate"].str.extract("=(.*)\r")
    frame.to_csv("rated.csv", index=False)
    table = metaeval.score_systems(frame, "bleu", scores="judge")
    assert list(table) == ["system", "metric", "score", "low", "high", "n", "own_score", "own_n"]
    for (system, own), (bleu, judge) in zip(
        frame.groupby("system"), table.to_numpy().reshape(2, 2, 8), strict=True
    ):
        corpus = sacrebleu.corpus_bleu(list(own["candidate"]), [list(own["reference"])])
        assert bleu[:3].tolist() == [system, "bleu", pytest.approx(corpus.score / 100)]
        assert bleu[3] < bleu[2] < bleu[4]
        textbook = stats.ttest_1samp(own["judge"], 0).confidence_interval()
        assert judge[3:5] == pytest.approx(textbook, abs=0.06)  # Monte Carlo error is about 0.02.
    command = ["score", "rated.csv", "-m", "bleu", "--score", "judge", "--system-scores"]
    main([*command, "systems.csv"])
    pd.testing.assert_frame_equal(pd.read_csv("systems.csv"), table, check_dtype=False)
    before = Path("rated.csv").read_bytes()
    with pytest.raises(SystemExit, match="2"):
        main([*command, "rated.csv"])
    assert Path("rated.csv").read_bytes() == before


@pytest.mark.parametrize("order", [1, -1])
def test_correlate_asks_about_a_code_on_either_side(order):
    coded, plain = [1, 2, 3, 4, 5, 99], [1, 3, 2, 4, 5, 5]
    arrays, options = [coded, plain][::order], {"coefficient": "pearson"}
    with pytest.raises(InputError, match=r"--missing-code=99.*--rating-range[= ]1,99"):
        metaeval.correlate(*arrays, **options)
    dropped = metaeval.correlate(*arrays, missing_codes=[99], **options)
    assert dropped.estimate == pytest.approx(stats.pearsonr(coded[:5], plain[:5])[0])
    kept = metaeval.correlate(*arrays, rating_range=(1, 99), **options)
    assert kept.estimate == pytest.approx(stats.pearsonr(coded, plain)[0])


def test_correlate_resamples_whole_documents():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=30)
    ratings = scores + rng.normal(size=30)
    plain = metaeval.correlate(scores, ratings, range(30), coefficient="pearson")
    copies, documents = (scores.repeat(4), ratings.repeat(4)), np.arange(120) // 4
    found = metaeval.correlate(*copies, coefficient="pearson", documents=documents)
    assert found.high - found.low == pytest.approx(plain.high - plain.low, rel=0.1)
    items = np.arange(120) % 4
    with pytest.raises(metaeval.InputError, match="includes its document's"):
        metaeval.correlate(*copies, items, documents=documents)
    named = [f"{document}/{item}" for document, item in zip(documents, items, strict=True)]
    again = metaeval.correlate(*copies, named, coefficient="pearson", documents=documents)
    assert again.high - again.low == pytest.approx(plain.high - plain.low, rel=0.1)
