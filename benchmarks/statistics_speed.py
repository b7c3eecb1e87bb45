"""The bootstrap beside nlpstats and a SciPy loop, with the cost of comparisons and of size.

    python benchmarks/statistics_speed.py [--scale]

Needs the `bench` extra. The peers are timed on fewer draws, and their time is scaled up.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
from harness import Timing, check_agreement, peak_bytes, print_header, print_ratio, timed

from metaeval.analyses.options import AgreementOptions, AnalysisOptions
from metaeval.analyses.run import gather_evidence
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT
from metaeval.stats.bootstrap import Measure, estimate
from metaeval.stats.names import DEFAULT_COEFFICIENTS, Level
from metaeval.stats.sample import Sample
from metaeval.stats.weights import Plan, map_blocks

WORKERS = AgreementOptions().workers
LEVELS = get_args(Level)


def synthetic(systems: int, items: int, metrics: int = 1, continuous: bool = False) -> Sample:
    """Continuous scores. Ratings are too, or else means of three ratings from 1 to 5."""
    rng = np.random.default_rng(0)
    system, item = np.divmod(np.arange(systems * items), items)
    quality = rng.normal(0, 0.5, systems)[system] + rng.normal(size=len(item))
    ratings = quality if continuous else np.clip(np.rint(3 * (quality + 3)), 3, 15) / 3
    return Sample(quality + rng.normal(size=(metrics, len(item))), ratings, item, system)


def as_study(sample: Sample) -> tuple[Dataset, list[Scores]]:
    rows = np.arange(len(sample))
    names = np.array([str(code) for code in range(len(np.unique(sample.items)))], dtype=object)
    candidates = {"row": rows, "item": names[sample.items], "system": names[sample.systems]}
    ratings = {"candidate": rows, "dimension": "quality", "rater": "", "value": sample.ratings}
    dataset = Dataset("synthetic", pd.DataFrame(candidates), pd.DataFrame(ratings))
    return dataset, [Scores(f"m{at}", values) for at, values in enumerate(sample.scores)]


def agreement(dataset: Dataset, scores: list[Scores]) -> None:
    options = AnalysisOptions()
    gather_evidence(dataset, scores, options, SILENT)


def scaled(timing: Timing, factor: float) -> Timing:
    return replace(timing, seconds=timing.seconds * factor, cpu_seconds=timing.cpu_seconds * factor)


def within_item_kendall(draws: int = 9999, peer_draws: int = 100) -> None:
    from nlpstats.correlations import bootstrap, correlate

    sample = synthetic(16, 100)
    scores, ratings = sample.scores.reshape(16, 100), sample.ratings.reshape(16, 100)
    plan = Plan(draws, workers=WORKERS)
    ours = timed(lambda: estimate(sample, "within_item", "kendall", plan))
    theirs = timed(
        lambda: bootstrap(scores, ratings, "input", "kendall", "inputs", n_resamples=peer_draws), 1
    )
    work = f"within-item Kendall, 16 x 100, {draws:,} draws"
    check_agreement(work, ours.value.estimates[0], correlate(scores, ratings, "input", "kendall"))
    print_ratio(work, "nlpstats", ours, scaled(theirs, draws / peer_draws), 500)


def pooled_kendall(continuous: bool, draws: int = 1000, peer_draws: int = 100) -> None:
    from scipy.stats import kendalltau

    sample = synthetic(15, 2000, continuous=continuous)
    scores, ratings = sample.scores.reshape(15, 2000), sample.ratings.reshape(15, 2000)

    def loop() -> list[float]:
        picks = np.random.default_rng(0).integers(2000, size=(peer_draws, 2000))
        return [kendalltau(scores[:, i].ravel(), ratings[:, i].ravel())[0] for i in picks]

    plan = Plan(draws, workers=WORKERS)
    ours = timed(lambda: estimate(sample, "pooled", "kendall", plan))
    kind = "continuous" if continuous else "13 distinct"
    work = f"pooled Kendall, 15 x 2,000, {kind} ratings, {draws:,} draws"
    check_agreement(work, ours.value.estimates[0], kendalltau(scores.ravel(), ratings.ravel())[0])
    print_ratio(work, "SciPy loop", ours, scaled(timed(loop), draws / peer_draws), 50)


def comparison_cost() -> None:
    """All the tables, with 190 pairs tested in each of 12 cells, against the bare draws."""
    sample, plan = synthetic(16, 100, metrics=20), Plan(workers=WORKERS)

    def draw(level: str) -> None:
        measure = Measure(sample, level, DEFAULT_COEFFICIENTS, plan, None)
        list(map_blocks(lambda block: measure(measure.design.draw(0, block)), plan, len(sample)))

    study = as_study(sample)
    bare, full = timed(lambda: [draw(level) for level in LEVELS]), timed(lambda: agreement(*study))
    print(
        f"\n20 metrics on 16 x 100: {bare.seconds:.2f} s to draw the estimates, "
        f"{full.seconds:.2f} s with every comparison and table: {full.seconds / bare.seconds:.2f}x "
        f"({full.cpu_seconds / bare.cpu_seconds:.2f}x in CPU time). Target: at most 1.5x."
    )


def calibrate(level: str) -> Timing:
    estimate(synthetic(5, 20), level, "calibrated_accuracy", Plan())
    sample, plan = synthetic(15, 2000), Plan(workers=WORKERS)
    return timed(lambda: estimate(sample, level, "calibrated_accuracy", plan).estimates, 1)


def large_study(items: int, continuous: bool) -> Timing:
    agreement(*as_study(synthetic(5, 20, metrics=2)))
    study = as_study(synthetic(20, items, metrics=6, continuous=continuous))
    return timed(lambda: agreement(*study), 1)


def with_peak(work, *arguments) -> tuple[Timing, float]:
    timing = work(*arguments)
    return timing, peak_bytes() / 1e9


def print_alone(label: str, work, *arguments) -> None:
    """Run `work` in a fresh process, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        timing, peak = pool.submit(with_peak, work, *arguments).result()
    print(
        f"{label}: {timing.seconds:.2f} s ({timing.cpu_seconds:.2f} s of CPU), peak {peak:.2f} GB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", action="store_true", help="also 100,000 and 1,000,000 rows")
    scale = parser.parse_args().scale
    print_header()
    within_item_kendall()
    pooled_kendall(continuous=False)
    pooled_kendall(continuous=True)
    comparison_cost()
    for level in ("within_item", "pooled"):
        print_alone(f"Exact tie calibration, {level}, 15 x 2,000, 1,000 draws", calibrate, level)
    for continuous in (False, True) if scale else ():
        for items in (5_000, 50_000):
            kind = "continuous" if continuous else "13 distinct"
            label = f"Default statistics, 6 metrics, {20 * items:,} rows, {kind} ratings"
            print_alone(label, large_study, items, continuous)


if __name__ == "__main__":
    main()
