"""Intervals and tests on documents, on strata, and on heavy tails."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from metaeval.stats.bootstrap import estimate_all
from metaeval.stats.names import Level
from metaeval.stats.sample import Sample, Sampling
from metaeval.stats.weights import Plan
from studies.reporting import number, table
from studies.simulations import misleading
from studies.simulations.runs import CONFIDENCE, percent

DRAWS, COEFFICIENTS = 100, ("pearson", "kendall")
# So many studies, taken together, give the truth.
POOLED_RUNS = 300
# By size, how many documents WMT24's English-Czech ratings have.
WMT24 = {1: 57, 5: 3, 6: 1, 7: 2, 8: 7, 9: 1, 10: 14}


def in_documents(seed: int, sizes: Sequence[int]) -> Sample:
    frame = misleading.documents(seed, len(sizes), max(sizes))
    items = frame["item"].to_numpy()
    documents, places = np.divmod(items, max(sizes))
    scores, systems = frame[["a", "b"]].to_numpy().T, pd.factorize(frame["system"])[0]
    sample = Sample(
        scores, frame["rating"].to_numpy(), items, systems, sampling=Sampling(documents)
    )
    return sample.take(np.flatnonzero(places < np.array(sizes)[documents]))


def with_system_effects(sample: Sample) -> Sample:
    """The same six systems in every study. Both metrics misjudge them alike."""
    quality = np.linspace(-1, 1, 6)[sample.systems]
    errors = np.array([0.2, -0.3, 0.3, -0.3, 0.2, -0.1])[sample.systems]
    return replace(
        sample, scores=sample.scores + quality + errors, ratings=sample.ratings + quality
    )


def in_strata(seed: int, design: Callable[[int], pd.DataFrame], column: str) -> Sample:
    frame = design(seed)
    rated, strata = frame["rating"].notna().to_numpy(), pd.factorize(frame[column])[0]
    sampling = Sampling(weights=(np.bincount(strata) / np.bincount(strata, rated))[strata])
    judge, ratings = frame[["judge", "rating"]].to_numpy(float).T
    everything = Sample(judge[None], ratings, np.arange(len(frame)), sampling=sampling)
    return everything.take(np.flatnonzero(rated))


def heavy_tails(seed: int) -> Sample:
    values = misleading.single_outputs(seed)[["rating", "a", "b"]].to_numpy().T
    return Sample(values[1:], values[0], np.arange(values.shape[1]))


_LEVELS: tuple[Level, ...] = ("pooled", "within_item", "within_system", "system")
SETTINGS: dict[str, tuple[Callable[[int], Sample], Sequence[Level]]] = {
    **{
        name: (partial(in_documents, sizes=sizes), _LEVELS)
        for name, sizes in {
            "20 documents of 25": [25] * 20,
            "5 documents of 25": [25] * 5,
            "10 documents of 25": [25] * 10,
            "85 documents of 3": [3] * 85,
            "85 documents, sized as WMT24's": np.repeat([*WMT24], [*WMT24.values()]),
            "12 documents, of 1 to 48": [1, 1, 2, 2, 3, 4, 6, 9, 14, 21, 32, 48],
        }.items()
    },
    "`flagged_sample`": (
        partial(in_strata, design=misleading.flagged_sample, column="judge"),
        ["pooled"],
    ),
    "`stratified_sample`": (
        partial(in_strata, design=misleading.stratified_sample, column="domain"),
        ["pooled"],
    ),
    "`single_outputs`": (heavy_tails, ["pooled"]),
}


def truths(samples: Sequence[Sample], level: Level) -> dict[str, float]:
    first = samples[0]
    if level == "system":  # What a study of this size finds, on average.
        each = [estimate_all(sample, level, COEFFICIENTS, Plan(0)) for sample in samples]
        return {name: np.mean([one[name].estimates for one in each]) for name in COEFFICIENTS}
    step = max(each.items.max() for each in samples) + 1
    together = Sample(
        np.hstack([each.scores[:1] for each in samples]),
        np.hstack([each.ratings for each in samples]),
        np.hstack([each.items + at * step for at, each in enumerate(samples)]),
        None if first.systems is None else np.hstack([each.systems for each in samples]),
    )
    if first.sampling.weights is not None:
        weights = np.hstack([each.sampling.weights for each in samples])
        together = replace(together, sampling=Sampling(weights=weights))
    found = estimate_all(together, level, COEFFICIENTS, Plan(0))
    return {name: each.estimates[0] for name, each in found.items()}


def run_setting(name: str, seeds: Sequence[int]) -> pd.DataFrame:
    (design, levels), rows = SETTINGS[name], []
    samples = list(map(design, seeds))
    for level in levels:
        if level == "system":
            samples = list(map(with_system_effects, samples))
        true = truths(samples[:POOLED_RUNS], level)
        for seed, sample in zip(seeds, samples, strict=True):
            for coefficient, found in estimate_all(
                sample, level, COEFFICIENTS, Plan(DRAWS, seed, "items")
            ).items():
                (low, *_), (high, *_) = found.interval(CONFIDENCE)
                truth, p = true[coefficient], found.differences.p_values()
                alarm = float(p[0] <= 1 - CONFIDENCE) if len(p) else np.nan
                rows.append((level, coefficient, truth, low <= truth <= high, high - low, alarm))
    keys = ["level", "coefficient"]
    studies = pd.DataFrame(rows, columns=[*keys, "truth", "coverage", "width", "false_alarms"])
    means = studies.groupby(keys, sort=False).mean().reset_index()
    return means.assign(setting=name, runs=len(seeds))


def simulate(runs: int, seed: int) -> pd.DataFrame:
    return pd.concat(run_setting(name, range(seed * runs, (seed + 1) * runs)) for name in SETTINGS)


def page(figures: pd.DataFrame) -> list[str]:
    rows = [
        [
            *(row.setting, row.level, row.coefficient, number(row.truth, 2), percent(row.coverage)),
            *(number(row.width), "" if pd.isna(row.false_alarms) else percent(row.false_alarms)),
        ]
        for row in figures.itertuples()
    ]
    headings = ["setting", "level", "coefficient", "truth", "covers", "width", "false alarms"]
    return [
        "## Documents, strata and heavy tails",
        f"Each figure comes from {figures['runs'].iloc[0]:,} studies of {DRAWS} draws, on the "
        "designs in `misleading.py`. Documents have six systems and two equally good metrics. "
        "The system level is for the same systems on new documents. Strata are weighted as under "
        "`--strata`.",
        table(headings, rows, text_columns=3),
    ]
