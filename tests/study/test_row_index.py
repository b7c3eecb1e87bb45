"""`frame[name] = metaeval.score(frame, ...)[name]` gives each row its own score."""

import numpy as np
import pandas as pd
import pytest

import metaeval
from tests.studies import WORDS

pytestmark = pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")


def fingerprint(candidate, references):
    return sum(at * ord(letter) for at, letter in enumerate(candidate + "".join(references)))


def expected(frame):
    pairs = zip(frame["candidate"], frame["reference"], strict=True)
    return np.array([fingerprint(text, [reference]) for text, reference in pairs], float)


def assigned(frame, data=None, metric=fingerprint, **options):
    scores = metaeval.score(frame if data is None else data, {"score": metric}, **options)
    return frame.assign(score=scores["score"])["score"].to_numpy()


def outputs(random, raters=1):
    def text():
        return " ".join(random.choice(WORDS, 5))

    rows = [
        {"item": f"q{item}", "system": system, "candidate": text(), "reference": reference}
        for item, reference in enumerate(text() for _ in range(6))
        for system in "xyz"
    ]
    frame = pd.DataFrame(rows)
    return pd.concat([frame.assign(rater=f"r{n}", rating=n) for n in range(raters)])


INDEXES = {
    "kept": lambda frame, random: frame,
    "shuffled": lambda frame, random: frame.set_axis(random.permutation(len(frame))),
    "duplicates": lambda frame, random: frame.set_axis(random.integers(0, 3, len(frame))),
    "texts": lambda frame, random: frame.set_axis([f"n{n}" for n in range(len(frame), 0, -1)]),
    "named": lambda frame, random: frame.reset_index(drop=True)[::-1].rename_axis("serial"),
    "dates": lambda frame, random: frame.set_axis(pd.date_range("2020", periods=len(frame))[::-1]),
    "item": lambda frame, random: frame.set_index("item"),
    "two levels": lambda frame, random: frame.set_index(["system", "item"]),
}


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("raters", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_order_and_index_never_change_a_rows_score(index, raters, seed):
    random = np.random.default_rng(seed)
    frame = outputs(random, raters)
    frame["chrf"] = assigned(frame, metric="chrf")
    frame = INDEXES[index](frame.sample(frac=0.8, random_state=seed), random)
    np.testing.assert_array_equal(assigned(frame), expected(frame))
    np.testing.assert_array_equal(assigned(frame, metric="chrf"), frame["chrf"])
    np.testing.assert_array_equal(assigned(frame, metaeval.load(frame)), expected(frame))


def test_a_mapping_of_series_keeps_their_index():
    frame = outputs(np.random.default_rng(0)).sort_values("candidate")
    columns = {"candidate": frame["candidate"], "reference": list(frame["reference"])}
    for data in (columns, [columns], metaeval.load(columns)):
        np.testing.assert_array_equal(assigned(frame, data), expected(frame))


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"where": {"system": "y"}}, "system == 'y'"),
        ({"exclude": {"rater": "r0"}}, "rater != 'r0'"),
        ({"where": {"item": ["q1", "q4"]}}, "item in ['q1', 'q4']"),
    ],
)
def test_a_row_that_a_filter_drops_has_no_score(options, kept):
    frame = outputs(np.random.default_rng(0), 2).sample(frac=1, random_state=0)
    right = np.where(frame.eval(kept), expected(frame), np.nan)
    np.testing.assert_array_equal(assigned(frame, **options), right)
    np.testing.assert_array_equal(assigned(frame, metaeval.load(frame, **options)), right)


def test_a_frame_that_changes_after_loading_changes_no_score():
    frame = outputs(np.random.default_rng(0), 2).reset_index(drop=True)
    dataset = metaeval.load(frame)
    frame["candidate"], before = "changed", frame.sort_values("candidate")
    np.testing.assert_array_equal(assigned(before, dataset), expected(before))


def test_each_row_of_a_candidates_references_gets_the_score_against_all():
    frame = pd.DataFrame(
        {"item": [1, 2, 1, 2], "candidate": list("abab"), "reference": list("xyaz")}
    )
    assert list(assigned(frame[::-1], metric="exact_match")) == [0, 1, 0, 1]


def test_a_wide_frames_scores_have_a_further_level():
    long = outputs(np.random.default_rng(0))
    wide = long.pivot(index=["item", "reference"], columns="system", values="candidate")
    wide = wide.reset_index()[::-1]
    assert np.isnan(assigned(wide, system_columns=list("xyz"))).all()
    by_system = metaeval.score(wide, fingerprint, system_columns=list("xyz"))["fingerprint"]
    found = wide.assign(score=by_system.unstack()["y"])["score"]
    np.testing.assert_array_equal(found, expected(wide.rename(columns={"y": "candidate"})))

    by_side = metaeval.score(wide.drop(columns="y"), fingerprint, pair=["x", "z"])["fingerprint"]
    found = wide.assign(score=by_side.unstack()[1])["score"]
    np.testing.assert_array_equal(found, expected(wide.rename(columns={"z": "candidate"})))


def test_scores_of_joined_inputs_land_only_on_the_frame_of_the_candidates(tmp_path):
    frame = outputs(np.random.default_rng(0))
    texts = frame.drop(columns=["rater", "rating"])[::-1]
    ratings = frame[["item", "system", "rating"]].sample(frac=1, random_state=0, ignore_index=True)
    texts.to_csv(tmp_path / "texts.csv", index=False)
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    found = assigned(texts, [tmp_path / "ratings.csv", texts])
    np.testing.assert_array_equal(found, expected(texts))
    for data in ([texts, ratings], [tmp_path / "texts.csv", ratings]):
        assert np.isnan(assigned(ratings, data)).all()
