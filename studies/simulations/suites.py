"""The means over a suite: the test between two equally good metrics, and the intervals."""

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
from metaeval.stats.sample import Sample, Sampling, compact_codes
from metaeval.stats.weights import Plan
from studies.reporting import table
from studies.simulations.misleading import documents
from studies.simulations.runs import percent
from studies.simulations.world import World

DRAWS = 300
# The metrics are called by their places in a sample.
FIRST, EQUAL, WORSE = "012"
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


def dimensions_in_documents(rng: np.random.Generator) -> Iterator[Column]:
    rows = documents(int(rng.integers(1 << 32)), segments=5, systems=4)
    items, systems, within = (pd.factorize(rows[name])[0] for name in ("item", "system", "doc"))
    scores = np.array([rows["a"], rows["b"], rows["b"] + rng.normal(0, 0.7, len(rows))])
    sample = Sample(scores, rows["rating"].to_numpy(), items, systems, sampling=Sampling(within))
    for each in _dimensions(rng, sample):
        yield "a", each, "pooled", "kendall"


def ten_weak_metrics(rng: np.random.Generator) -> Iterator[Column]:
    for name, size in (("a", 30), ("b", 60), ("c", 100)):
        ratings = rng.normal(size=size)
        scores = 0.3 * ratings + rng.normal(size=(10, size))
        yield name, Sample(scores, ratings, np.arange(size)), "pooled", "pearson"


SCENARIOS: dict[str, Callable[[np.random.Generator], Iterator[Column]]] = {
    "Three unrelated sets, each with its own level and coefficient": unrelated_sets,
    "Four dimensions of one set, and a second set": dimensions_of_a_set,
    "Four dimensions, each unrated on 30% of the items": dimensions_with_holes,
    "One set, split by its five systems": split_by_system,
    "Ranking 10 to 16 systems in three sets, one with four dimensions": system_level,
    "Four dimensions, on 20 documents of 5 items": dimensions_in_documents,
    "Ten equally weak metrics, in three small sets": ten_weak_metrics,
}


def _headline(column: Column, options: AgreementOptions) -> Headline:
    name, sample, level, coefficient = column
    plan = Plan(DRAWS, options.seed)
    factor = plan.resample_at(level)
    codes = sample.clusters if factor == "items" else sample.systems
    units = {factor: [(name, code) for code in np.unique(codes)]}
    metrics = tuple(map(str, range(len(sample.scores))))
    sample = replace(sample, items=compact_codes(sample.items))
    rows = np.arange(len(sample))
    estimation = Estimation("", level, (coefficient,), metrics, sample, "mean", plan, rows)
    found = estimation.run(None)[coefficient]
    entries = correlation_rows(estimation, coefficient, found, metrics, options.confidence)
    board = Leaderboard.of(entries, compare(estimation, found, options, options.test), (), 0.05)
    return Headline(name, "", board, [Drawn(estimation, units)])


def _unrelated(headline: Headline) -> Headline:
    return replace(headline, parts=[part._replace(units={}) for part in headline.parts])


def _run(columns: Iterator[Column], seed: int) -> dict[str, float]:
    options = AgreementOptions(draws=DRAWS, seed=seed)
    headlines = [_headline(column, options) for column in columns]
    overall = Overall(headlines, options)
    apart = Overall([_unrelated(each) for each in headlines], options)
    entry, leader = (overall.board.entries[each] for each in (FIRST, overall.board.leader))
    return {
        "false_alarms": overall.pairs[FIRST, EQUAL].p <= 0.05,
        "as_if_unrelated": apart.pairs[FIRST, EQUAL].p <= 0.05,
        "power": overall.pairs[FIRST, WORSE].p <= 0.05,
        **{f"mean {metric}": own.estimate for metric, own in overall.board.entries.items()},
        "leader": overall.board.leader,
        "leader_low": leader.low,
        "leader_high": leader.high,
        "low": entry.low,
        "high": entry.high,
    }


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rows = []
    for scenario, make in SCENARIOS.items():
        rng = np.random.default_rng(seed)
        found = pd.DataFrame([_run(make(rng), seed * runs + run) for run in range(runs)])
        means = {name.split()[1]: found.pop(name).mean() for name in found.filter(like="mean ")}
        for whose, truth in (("", means[FIRST]), ("leader_", found.pop("leader").map(means))):
            low, high = found.pop(f"{whose}low"), found.pop(f"{whose}high")
            found[f"{whose}coverage"] = (low <= truth) & (truth <= high)
        rows.append({"scenario": scenario, "runs": runs, **found.mean()})
    return pd.DataFrame(rows)


def page(figures: pd.DataFrame) -> list[str]:
    columns = ["false_alarms", "as_if_unrelated", "power", "coverage", "leader_coverage"]
    rows = ((row["scenario"], *map(percent, row[columns])) for _, row in figures.iterrows())
    headings = ["suite", "false alarms", "if columns were unrelated", "power", "coverage"]
    headings.append("the leader's coverage")
    return [
        "## The mean over a suite",
        f"Each row is {figures['runs'].min():,} simulated suites, with {DRAWS} draws. A false "
        "alarm is a p-value of at most 0.05 between the means of two equally good metrics; the aim "
        "is 3 to 7%. Columns that share items err together, and the next figure shows what "
        "ignoring that would cost. Power is against a metric that is a little worse, except among "
        "the ten equal ones. Coverage is how often the 95% interval of a metric's mean holds its "
        "average over all the runs: for one named in advance, and for whichever came first.",
        table(headings, rows, text_columns=1),
    ]
