"""The test between two metrics' means over a suite, where the two are equally good."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.comparisons import compare
from metaeval.analyses.agreement.correlations import correlation_rows
from metaeval.analyses.agreement.estimation import Estimation
from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.options import AgreementOptions
from metaeval.analyses.suites.columns import Drawn, Headline
from metaeval.analyses.suites.overall import Overall
from metaeval.stats.names import Coefficient, Level
from metaeval.stats.sample import Sample, compact_codes
from metaeval.stats.weights import Plan
from studies.reporting import table
from studies.simulations.runs import percent
from studies.simulations.world import World

DRAWS = 300
METRICS = "first", "equal", "worse"
# A column: the set that it comes from, its rows, its level and its coefficient.
Column = tuple[str, Sample, Level, Coefficient]


def _sample(rng: np.random.Generator, items: int, systems: int) -> Sample:
    world = World(items, systems)
    return world.sample(rng, world.fixed_systems())


def _dimensions(rng: np.random.Generator, sample: Sample) -> Iterator[Sample]:
    """Four qualities of the same outputs, whose ratings correlate at about 0.8."""
    for _ in range(4):
        yield replace(sample, ratings=sample.ratings + rng.normal(0, 0.45, len(sample)).round(1))


def unrelated_sets(rng: np.random.Generator) -> Iterator[Column]:
    yield "a", _sample(rng, 100, 8), "pooled", "kendall"
    yield "b", _sample(rng, 30, 8), "within_item", "spearman"
    yield "c", _sample(rng, 200, 3), "pooled", "pearson"


def dimensions_of_a_set(rng: np.random.Generator) -> Iterator[Column]:
    for sample in _dimensions(rng, _sample(rng, 60, 8)):
        yield "a", sample, "pooled", "kendall"
    yield "b", _sample(rng, 100, 4), "pooled", "kendall"


def dimensions_with_holes(rng: np.random.Generator) -> Iterator[Column]:
    for sample in _dimensions(rng, _sample(rng, 80, 6)):
        is_rated = rng.random(80) > 0.3
        yield "a", sample.take(np.flatnonzero(is_rated[sample.items])), "pooled", "kendall"


def split_by_system(rng: np.random.Generator) -> Iterator[Column]:
    sample = _sample(rng, 100, 5)
    for system in range(5):
        yield "a", sample.take(np.flatnonzero(sample.systems == system)), "pooled", "pearson"


def system_level(rng: np.random.Generator) -> Iterator[Column]:
    for name, systems in (("a", 16), ("b", 13), ("c", 10)):
        world = World(50, systems)
        sample = world.sample(rng, world.new_systems(rng, (systems, 1)))
        for each in _dimensions(rng, sample) if name == "a" else [sample]:
            yield name, each, "system", "kendall"


SCENARIOS: dict[str, Callable[[np.random.Generator], Iterator[Column]]] = {
    "Three unrelated sets, each with its own level and coefficient": unrelated_sets,
    "Four dimensions of one set, and a second set": dimensions_of_a_set,
    "Four dimensions, each unrated on 30% of the items": dimensions_with_holes,
    "One set, split by its five systems": split_by_system,
    "Ranking 10 to 16 systems in three sets, one with four dimensions": system_level,
}


def _headline(column: Column, options: AgreementOptions) -> Headline:
    name, sample, level, coefficient = column
    plan = Plan(DRAWS, options.seed)
    factor = plan.resample_at(level)
    units = {factor: [(name, code) for code in np.unique(getattr(sample, factor))]}
    sample = replace(sample, items=compact_codes(sample.items))
    rows = np.arange(len(sample))
    estimation = Estimation("", level, (coefficient,), METRICS, sample, "mean", plan, rows)
    found = estimation.run(None)[coefficient]
    entries = correlation_rows(estimation, coefficient, found, METRICS, options.confidence)
    board = Leaderboard.of(entries, compare(estimation, found, options, options.test), (), 0.05)
    return Headline(name, "", board, [Drawn(estimation, units)])


def _unrelated(headline: Headline) -> Headline:
    return replace(headline, parts=[part._replace(units={}) for part in headline.parts])


def _run(columns: Iterator[Column], seed: int) -> dict[str, float]:
    options = AgreementOptions(draws=DRAWS, seed=seed)
    headlines = [_headline(column, options) for column in columns]
    overall = Overall(headlines, options)
    apart = Overall([_unrelated(each) for each in headlines], options)
    entry = overall.board.entries["first"]
    return {
        "false_alarms": overall.pairs["first", "equal"].p <= 0.05,
        "as_if_unrelated": apart.pairs["first", "equal"].p <= 0.05,
        "power": overall.pairs["first", "worse"].p <= 0.05,
        "mean": entry.estimate,
        "low": entry.low,
        "high": entry.high,
    }


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rows = []
    for scenario, make in SCENARIOS.items():
        rng = np.random.default_rng(seed)
        found = pd.DataFrame([_run(make(rng), seed * runs + run) for run in range(runs)])
        truth = found.pop("mean").mean()
        found["coverage"] = (found.pop("low") <= truth) & (truth <= found.pop("high"))
        rows.append({"scenario": scenario, "runs": runs, **found.mean()})
    return pd.DataFrame(rows)


def page(figures: pd.DataFrame) -> list[str]:
    columns = ["false_alarms", "as_if_unrelated", "power", "coverage"]
    rows = ((row["scenario"], *map(percent, row[columns])) for _, row in figures.iterrows())
    headings = ["suite", "false alarms", "if columns were unrelated", "power", "coverage"]
    return [
        "## The mean over a suite",
        f"Each row is {figures['runs'].min():,} simulated suites, with {DRAWS} draws. A false "
        "alarm is a p-value of at most 0.05 between the means of two equally good metrics; the aim "
        "is 3 to 7%. Columns that share items err together, and the next figure shows what "
        "ignoring that would cost. Power is against a metric that is a little worse. Coverage is "
        "how often the 95% interval of a metric's mean holds its average over all the runs.",
        table(headings, rows, text_columns=1),
    ]
