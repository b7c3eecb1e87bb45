"""Simulate many studies of one shape, and count how often intervals cover and tests reject."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from metaeval.stats.bootstrap import estimate, estimate_all
from metaeval.stats.levels import SystemLevel
from metaeval.stats.names import DEFAULT_COEFFICIENTS, Coefficient, Level, Resample
from metaeval.stats.sample import Sample
from metaeval.stats.significance import permutation_p, williams_p
from metaeval.stats.weights import Plan
from studies.simulations.world import World

_Design = TypeVar("_Design")
CONFIDENCE = 0.95
# Of the pairs (0, 1), (0, 2) and (1, 2), the first is a true null and the second a real gap.
EQUAL, UNEQUAL = [0, 1], [0, 2]


@dataclass(frozen=True)
class Scenario:
    """What is simulated, and how it is analysed.

    new_systems: whether each study meets new systems, so that the truth is about all systems.
    tests: the tests to count besides t: `items` or `crossed` permutation, or `williams`.
    binary: whether the ratings are cut down to accept or reject.
    """

    world: World
    level: Level
    new_systems: bool = False
    resample: Resample | None = None
    coefficients: tuple[Coefficient, ...] = DEFAULT_COEFFICIENTS
    tests: tuple[str, ...] = ()
    binary: bool = False

    @property
    def threshold(self) -> float:
        return 0.25 if self.level == "system" else 1.0

    def sample(self, rng: np.random.Generator, items: int = 0, system_sets: int = 1) -> Sample:
        world = self.world
        effects = world.fixed_systems()
        if self.new_systems:
            effects = world.new_systems(rng, (world.systems, system_sets))
        sample = world.sample(rng, effects, items)
        if self.binary:
            return replace(sample, ratings=(sample.ratings > 3.5).astype(float))
        return sample


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def means_by_design(
    one_study: Callable[[_Design, int], Mapping[str, float]],
    designs: Mapping[str, _Design],
    runs: int,
    seed: int,
) -> pd.DataFrame:
    """A row per design, with the mean of each figure over `runs` studies."""
    parts = []
    for name, design in designs.items():
        studies = pd.DataFrame([one_study(design, seed + run) for run in range(runs)])
        parts.append({"design": name, **studies.mean(), "runs": runs})
    return pd.DataFrame(parts)


def truths(scenario: Scenario, rng: np.random.Generator) -> dict[Coefficient, float]:
    """Metric 0's coefficients, from a study at least 100 times as large."""
    world, level = scenario.world, scenario.level
    if level == "system":  # The means of very many systems, each over this study's items.
        many = replace(scenario, world=replace(world, systems=20_000)).sample(rng)
        means = SystemLevel(many, {}, None)
        systems = np.arange(len(means.ratings))
        sample, level = Sample(means.scores, means.ratings, systems, systems), "pooled"
    elif level == "within_system" and scenario.new_systems:
        sample = replace(scenario, world=replace(world, systems=100)).sample(rng, 100 * world.items)
    else:
        items = max(100 * world.items, 20_000)
        sample = scenario.sample(rng, items, system_sets=items)
    sample = replace(sample, scores=sample.scores[:1])
    # Both calibrated accuracies tend to one value as the study grows.
    limits = {
        name: "calibrated_accuracy" if name == "held_out_accuracy" else name
        for name in scenario.coefficients
        if name != "soft_pairwise_accuracy"
    }
    found = estimate_all(sample, level, list(limits.values()), Plan(draws=0), scenario.threshold)
    return {name: found[limit].estimates[0] for name, limit in limits.items()}


def run_scenario(scenario: Scenario, runs: int, draws: int, seed: int = 0) -> pd.DataFrame:
    """A row per coefficient. Shares are of `runs` studies; an interval not given is a miss."""
    rng = np.random.default_rng(seed)
    true = truths(scenario, rng)
    plans = (Plan(draws, seed * runs + run, scenario.resample) for run in range(runs))
    studies = pd.DataFrame(
        [line for plan in plans for line in _analyse(scenario, scenario.sample(rng), plan)]
    )
    # Soft accuracy depends on the number of items, so its truth is its mean at that number.
    means = studies.groupby("coefficient")["estimate"].transform("mean")
    studies["truth"] = studies["coefficient"].map(true).fillna(means)
    for prefix in ("", "percentile_"):
        low, high = studies.pop(f"{prefix}low"), studies.pop(f"{prefix}high")
        studies[f"{prefix}coverage"] = (low <= studies["truth"]) & (studies["truth"] <= high)
        studies[f"{prefix}width"] = high - low
    errors = (studies["estimate"] - studies["truth"]).abs().groupby(studies["coefficient"])
    summary = studies.groupby("coefficient", sort=False).mean()
    summary["ideal_width"] = 2 * errors.quantile(CONFIDENCE)
    return summary.reset_index()


def _analyse(scenario: Scenario, sample: Sample, plan: Plan) -> list[dict[str, object]]:
    level, names = scenario.level, scenario.coefficients
    found = estimate_all(sample, level, names, plan, scenario.threshold)
    p = {
        name: dict(zip(("t_null", "t_power"), found[name].differences.p_values()[:2], strict=True))
        for name in names
    }
    for test in scenario.tests:
        for outcome, pair in (("null", EQUAL), ("power", UNEQUAL)):
            two = replace(sample, scores=sample.scores[pair])
            if test == "williams":
                values = {name: _williams(two, name, found[name].estimates[pair]) for name in names}
            else:
                values = permutation_p(two, level, names, test, plan)
            for name in names:
                p[name][f"{test}_{outcome}"] = values[name]
    lines = []
    for name in names:
        ends = *found[name].interval(CONFIDENCE), *found[name].percentile_interval(CONFIDENCE)
        columns = "low", "high", "percentile_low", "percentile_high"
        lines.append(
            {"coefficient": name, "estimate": found[name].estimates[0]}
            | {column: end[0] for column, end in zip(columns, ends, strict=True)}
            | {column: value <= 1 - CONFIDENCE for column, value in p[name].items()}
        )
    return lines


def _williams(pair: Sample, name: Coefficient, r: np.ndarray) -> float:
    each_other = replace(pair, scores=pair.scores[:1], ratings=pair.scores[1])
    between = estimate(each_other, "pooled", name, Plan(draws=0)).estimates
    return float(williams_p(r[:1], r[1:], between, np.array([len(pair)]))[0])
