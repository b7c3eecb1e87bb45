"""Whether the leader's interval allows for its having been chosen, and what is recommended."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from metaeval.analyses.strength import LOWEST, WEAK
from metaeval.findings import Use
from metaeval.stats.bootstrap import estimate, pearson_without_each
from metaeval.stats.intervals import across_systems, outlying
from metaeval.stats.partial import residual_sample
from metaeval.stats.sample import Sample
from metaeval.stats.weights import Plan
from studies.reporting import table
from studies.simulations.misleading import noise_columns, wordy_judge
from studies.simulations.runs import CONFIDENCE, percent

DRAWS = 100
# A sample, and each column's true Pearson correlation where that is known.
Study = tuple[Sample, np.ndarray]


def columns(seed: int, n: int, truths: list[float], shared: float = 0.0) -> Study:
    """n systems' means, or n outputs. `shared` is the correlation between the columns' errors."""
    rng, r = np.random.default_rng(seed), np.array(truths)[:, None]
    quality, common, *own = rng.normal(size=(2 + len(r), n))
    errors = np.sqrt(shared) * common + np.sqrt(1 - shared) * np.array(own)
    scores = r * quality + np.sqrt(1 - r**2) * errors
    return Sample(scores, quality, np.arange(n), np.arange(n)), r[:, 0]


def rated(seed: int, **design: float) -> Study:
    frame = noise_columns(seed, **design)
    scores, systems = frame.filter(regex=r"^m").to_numpy().T, pd.factorize(frame["system"])[0]
    sample = Sample(scores, frame["rating"].to_numpy(float), frame["item"].to_numpy(), systems)
    return sample, np.full(len(scores), np.nan)


_NINE_SYSTEMS = partial(rated, columns=15, systems=9, signal=0.3)
SETTINGS: dict[tuple[Use, str], Callable[[int], Study]] = {
    ("systems", "`noise_columns`: 20 of r 0.4, 10 systems"): rated,
    ("systems", "`noise_columns`: 15 of r 0.3, 9 systems"): _NINE_SYSTEMS,
    **{
        (use, f"{name}, {n} {use}"): partial(columns, n=n, truths=truths, shared=shared)
        for use, name, n, truths, shared in [
            ("systems", "20 independent of r 0.4", 10, [0.4] * 20, 0),
            ("systems", "20 correlated of r 0.4", 10, [0.4] * 20, 0.8),
            ("systems", "one of r 0.85", 16, [0.85], 0),
            ("systems", "four of r 0.85", 16, [0.85] * 4, 0),
            ("systems", "one of r 0.85 and three of 0.4", 16, [0.85, 0.4, 0.4, 0.4], 0),
            ("outputs", "15 independent of r 0.3", 100, [0.3] * 15, 0),
            ("outputs", "15 correlated of r 0.3", 100, [0.3] * 15, 0.8),
            ("outputs", "four of r 0.6", 100, [0.6] * 4, 0),
        ]
    },
    ("outputs", "`noise_columns`: 20 of r 0.4, 10 systems"): rated,
    ("outputs", "`noise_columns`: 15 of r 0.3, 9 systems"): _NINE_SYSTEMS,
}


def intervals(use: Use, sample: Sample, seed: int) -> tuple[np.ndarray, Callable]:
    """Pearson's r, and its interval at any confidence. Over systems, no pair is tested."""
    if use == "outputs":
        found = estimate(sample, "pooled", "pearson", Plan(DRAWS, seed))
        return found.estimates, found.interval
    sums = [np.bincount(sample.systems, each) for each in (sample.ratings, *sample.scores)]
    means, systems = np.array(sums) / np.bincount(sample.systems), np.arange(len(sums[0]))
    r, outliers = np.corrcoef(means)[0, 1:], outlying(means[1:], means[0])
    left_out = pearson_without_each(Sample(means[1:], means[0], systems), systems)
    n = np.full(len(r), len(systems))
    return r, partial(across_systems, "pearson", r, n, left_out=left_out, outliers=outliers)


def outcome(use: Use, study: Study, seed: int) -> dict[str, float]:
    sample, truths = study
    r, interval = intervals(use, sample, seed)
    plain, adjusted = interval(CONFIDENCE), interval(1 - (1 - CONFIDENCE) / len(r))
    leader, truth = r.argmax(), truths[r.argmax()]

    def covers(low: np.ndarray, high: np.ndarray) -> float:
        return np.nan if np.isnan(truth) else float(low[leader] <= truth <= high[leader])

    return {
        "leader": r[leader],
        "plain_coverage": covers(*plain),
        "coverage": covers(*adjusted),
        "recommended": float(((r >= WEAK[use]) & (adjusted[0] >= LOWEST)).any()),
    }


def adds_to_length(seed: int) -> dict[str, float]:
    """On `wordy_judge`, beside a column that is the number of words and noise."""
    frame, rng = wordy_judge(seed), np.random.default_rng([seed, 1])
    words, items = frame["candidate"].str.len().to_numpy(float) / 5, frame["item"].to_numpy()
    scores = np.array([words + rng.normal(0, 3, len(words)), frame["judge"]])
    sample, shown = Sample(scores, frame["rating"].to_numpy(float), items), {}
    for level, groups in (("pooled", None), ("within items", items)):
        left = residual_sample(sample, words, groups)
        low = estimate(left, "pooled", "pearson", Plan(DRAWS, seed)).interval(CONFIDENCE)[0]
        shown |= {f"length and noise, {level}": low[0] > 0, f"the judge, {level}": low[1] > 0}
    return shown


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rows, seeds = [], range(seed * runs, (seed + 1) * runs)
    for (use, name), design in SETTINGS.items():
        means = pd.DataFrame([outcome(use, design(each), each) for each in seeds]).mean()
        rows.append({"use": use, "columns": name, "runs": runs, **means})
    for name, share in pd.DataFrame(map(adds_to_length, seeds)).mean().items():
        rows.append({"use": "length", "columns": name, "runs": runs, "recommended": share})
    return pd.DataFrame(rows)


def page(figures: pd.DataFrame) -> list[str]:
    on_length = figures["use"] == "length"
    adds = figures.assign(share=figures["recommended"].map(percent))[on_length]
    figures = figures[~on_length]
    shares = figures[["plain_coverage", "coverage", "recommended"]].map(percent, "ignore")
    rows = figures[["use", "columns"]].assign(leader=figures["leader"].map("{:.2f}".format))
    headings = ["use", "columns", "leader's r", "plain covers", "adjusted covers", "recommended"]
    return [
        "## The leader was chosen",
        f"Each figure comes from {figures['runs'].iloc[0]:,} studies. It is how often the "
        "leader's plain and adjusted intervals held its true Pearson correlation, and how often "
        "some column was recommended. Correlated columns share 80% of their error's variance. "
        "Advice on single outputs is about the systems of the study, and in `noise_columns` some "
        "column happens to suit those.",
        table(headings, rows.join(shares.fillna("")).to_numpy().tolist(), text_columns=2),
        "On `wordy_judge`, how often a column was shown to add to length. The judge does, and a "
        "column of length and noise does not.",
        table(
            ["column", "shown to add"],
            adds[["columns", "share"]].to_numpy().tolist(),
            text_columns=1,
        ),
    ]
