"""Row order, layout and a score's units change no figure of any table."""

import numpy as np
import pandas as pd
import pytest

import metaeval

# These count rows of the input.
PLACES = ["row", "other_row"]
# These are in a score's own units.
IN_UNITS = ["score", "score_gap", "gap", "threshold", "rounded_threshold", "m", "coarse"]
IN_UNITS += ["q05", "q25", "q50", "q75", "q95", "score of m", "score of coarse"]
IN_UNITS += ["gap_80", "gap_95", "widest_gap", "slope"]
OPTIONS = {"scores": ["m", "coarse"], "draws": 20, "jobs": 1, "by": "domain"}


def ratings(seed, *, binary=False):
    """Long rows with ties and holes: each output has two or three of six raters."""
    rng = np.random.default_rng(seed)
    item, system = np.divmod(np.flatnonzero(rng.random(300) < 0.95), 6)
    quality = rng.normal(size=len(item)) + system / 3
    outputs = pd.DataFrame({"item": item, "system": [f"s{each}" for each in system]}).assign(
        candidate=[f"{at} " + "word " * rng.integers(1, 9) for at in range(len(item))],
        domain=np.where(item % 2, "news", "chat"),
        m=quality + rng.normal(size=len(item)),
        coarse=np.rint(2 * quality + rng.normal(size=len(item))),
    )
    long = outputs.loc[outputs.index.repeat(3)].assign(
        rater=[f"r{each}" for _ in item for each in rng.permutation(6)[:3]],
        rating=np.rint(quality.repeat(3) + rng.normal(size=3 * len(item))),
    )
    long = long[(np.arange(len(long)) % 3 > 0) | (rng.random(len(long)) < 0.7)]
    return long.assign(rating=(long["rating"] > 0) * 1) if binary else long


def votes(seed):
    rng = np.random.default_rng(seed)
    a, item = rng.integers(6, size=400), rng.integers(60, size=400)
    b, quality = (a + rng.integers(1, 6, 400)) % 6, rng.normal(size=(60, 6)) + np.arange(6) / 3
    m, coarse = quality + rng.normal(size=(60, 6)), np.rint(quality + rng.normal(size=(60, 6)))
    lead = quality[item, a] - quality[item, b] + rng.normal(size=400)
    return pd.DataFrame({"item": item, "model_a": a.astype(str), "model_b": b.astype(str)}).assign(
        winner=np.where(lead > 0, "A", "B"),
        rater=rng.choice(["p", "q"], 400),
        domain=np.where(item % 2, "news", "chat"),
        **{"m_a": m[item, a], "m_b": m[item, b]},
        **{"coarse_a": coarse[item, a], "coarse_b": coarse[item, b]},
    )


STUDIES = {
    "scale": (lambda: ratings(0), {"pool": "adjusted", "coefficients": ["kendall", "pearson"]}),
    "accept": (lambda: ratings(1, binary=True).drop(columns="rater"), {"coefficients": "auc"}),
    "no ids": (lambda: ratings(2).drop_duplicates("candidate").iloc[:, 2:], {"levels": "pooled"}),
    "votes": (lambda: votes(3), {}),
}


@pytest.fixture(scope="module", params=STUDIES)
def study(request):
    make, options = STUDIES[request.param]
    frame, options = make(), OPTIONS | options
    return frame, options, metaeval.evaluate(frame, **options)


def assert_same(found, expected, ignored=()):
    assert found.tables.keys() == expected.tables.keys()
    for name in expected.tables:
        first, second = (in_order(each.tables[name], ignored) for each in (found, expected))
        pd.testing.assert_frame_equal(first, second, rtol=1e-6, atol=1e-9, obj=name)


def in_order(table, ignored):
    table = table.drop(columns=[*PLACES, *ignored], errors="ignore")
    keys = table.round(6).astype(str)
    return table.loc[keys.sort_values(list(keys.columns)).index].reset_index(drop=True)


def test_the_order_of_rows_changes_nothing(study):
    frame, options, expected = study
    found = metaeval.evaluate(frame.sample(frac=1, random_state=0), **options)
    # Without ids, items are numbered as they come.
    assert_same(found, expected, () if "item" in frame else ["item"])


def test_a_scores_units_change_only_what_is_given_in_them(study):
    frame, options, expected = study
    columns = [name for name in frame if name.partition("_")[0] in ("m", "coarse")]
    found = metaeval.evaluate(frame.assign(**dict(frame[columns] * 0.1 + 7)), **options)
    assert_same(found, expected, [*IN_UNITS, "text", "note"])
    np.testing.assert_allclose(found.gaps["gap"], expected.gaps["gap"] * 0.1)
    np.testing.assert_allclose(found.system_gaps["gap_80"], expected.system_gaps["gap_80"] * 0.1)
    assert found.verdict["code"].equals(expected.verdict["code"])


def test_a_column_for_each_rater_reads_as_a_row_for_each_rating():
    long, options = ratings(4), OPTIONS | {"coefficients": "spearman"}
    keys = [name for name in long if name not in ("rater", "rating")]
    wide = long.pivot(index=keys, columns="rater", values="rating")
    found = metaeval.evaluate(wide.reset_index(), rater_columns=list(wide.columns), **options)
    assert_same(found, metaeval.evaluate(long, **options))
