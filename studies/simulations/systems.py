"""The default interval and test at the system level. It takes about twelve minutes."""

from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd

from metaeval.stats.bootstrap import estimate_all
from metaeval.stats.names import DEFAULT_COEFFICIENTS
from metaeval.stats.sample import Sample
from metaeval.stats.significance import permutation_p
from metaeval.stats.weights import Plan
from studies.reporting import table
from studies.simulations import world
from studies.simulations.runs import CONFIDENCE, percent

COVERAGE, FALSE_ALARMS, POWER_GAP = (0.92, 0.98), (0.02, 0.07), 0.03
OUTLIER_SDS, PERMUTATIONS = 4, 199
# The default interval and test do not read the draws, but are given only where there are some.
FEWEST_DRAWS = 20


@dataclass(frozen=True)
class Setting:
    """correlation: Pearson's r between the systems' true scores and ratings.

    shape: `normal`; `outlier`, where one system is far below the others for people and metrics
        alike; `misjudged`, where people put one far above and the metrics miss that; or `skewed`.
    """

    shape: str
    systems: int
    items: int
    correlation: float

    def sample(self, rng: np.random.Generator, *, population: bool = False) -> Sample:
        """A row for each system. Metrics 0 and 1 are equally good, and metric 2 is worse."""
        n = 100_000 if population else self.systems
        # The gap shrinks with more systems, to keep power away from 0 and 1.
        worse = np.tanh(np.arctanh(self.correlation) - 3 / np.sqrt(self.systems))
        r = np.array([[self.correlation], [self.correlation], [worse]])
        quality = rng.normal(size=n)
        scores = r * quality + np.sqrt(1 - r**2) * rng.normal(size=(3, n))
        if self.shape == "outlier" and not population:
            quality[0], scores[:, 0] = quality[0] - OUTLIER_SDS, scores[:, 0] - OUTLIER_SDS
        if self.shape == "misjudged" and not population:
            quality[0] += OUTLIER_SDS
        # The noise of a mean over the items, in standard deviations of the systems.
        scale = 1 / np.sqrt(self.items) / world.SYSTEM_SD
        shared = rng.normal(0, world.CANDIDATE_SD * scale, n)
        ratings = quality + shared + rng.normal(0, world.RATER_SD * scale / world.RATERS**0.5, n)
        scores += shared + rng.normal(0, world.METRIC_CANDIDATE_SD * scale, (3, n))
        if self.shape == "skewed":
            scores = np.exp(0.7 * scores)
        return Sample(scores, ratings, np.arange(n), np.arange(n))


SIZES, CORRELATIONS = (8, 16, 50), (0.5, 0.8, 0.96)
SETTINGS = [
    *(Setting(*each) for each in product(("normal", "outlier"), SIZES, (30, 500), CORRELATIONS)),
    *(Setting(*each) for each in product(("misjudged", "skewed"), SIZES, (100,), CORRELATIONS)),
]


def run_setting(setting: Setting, runs: int, seed: int) -> pd.DataFrame:
    rng, names, alpha = np.random.default_rng(seed), DEFAULT_COEFFICIENTS, 1 - CONFIDENCE
    true = estimate_all(setting.sample(rng, population=True), "pooled", names, Plan(0))
    rows = []
    for run in range(runs):
        sample = setting.sample(rng)
        found = estimate_all(sample, "system", names, Plan(FEWEST_DRAWS, run))
        unequal = Sample(sample.scores[::2], sample.ratings, sample.items, sample.systems)
        # With one row a system, the pooled level is the same coefficient at less cost.
        permuted = permutation_p(unequal, "pooled", names, "systems", Plan(PERMUTATIONS, run))
        for name, each in found.items():
            (low, *_), (high, *_) = each.interval(CONFIDENCE)
            truth, p = true[name].estimates[0], each.differences.p_values()
            rows.append(
                {"coefficient": name, "truth": truth, "coverage": low <= truth <= high}
                | {"width": high - low, "false_alarms": p[0] <= alpha, "power": p[1] <= alpha}
                | {"permutation_power": permuted[name] <= alpha}
            )
    means = pd.DataFrame(rows).groupby("coefficient", sort=False).mean().reset_index()
    return pd.DataFrame([asdict(setting) | {"runs": runs}] * len(means)).join(means)


def simulate(runs: int, seed: int) -> pd.DataFrame:
    return pd.concat(run_setting(each, runs, seed * 1000 + at) for at, each in enumerate(SETTINGS))


def page(figures: pd.DataFrame) -> list[str]:
    met = {
        "coverage": figures["coverage"].between(*COVERAGE),
        "false_alarms": figures["false_alarms"].between(*FALSE_ALARMS),
        "power": (figures["permutation_power"] - figures["power"]).round(6) <= POWER_GAP,
    }
    shown = figures[[*met, "permutation_power"]].map(lambda share: f"{100 * share:.1f}")
    for column, within in met.items():
        shown[column] = shown[column].where(within, "**" + shown[column] + "**")
    keys = ["shape", "systems", "items", "correlation"]
    rows = shown.groupby([figures[key] for key in keys], sort=False).agg(" / ".join).reset_index()
    summary = [
        [shape]
        + [
            f"{percent(own[column].min())} to {percent(own[column].max())}"
            for column in ("coverage", "false_alarms")
        ]
        + [f"{100 * (own['power'] - own['permutation_power']).min():+.1f}"]
        + [f"{(~within[own.index]).sum()} of {len(own)}" for within in met.values()]
        for shape, own in figures.groupby("shape", sort=False)
    ]
    headings = ["covers", "false alarms", "power less the permutation's, at worst"]
    headings += ["coverage misses", "false alarm misses", "power misses"]
    return [
        "## The system level, for new systems",
        f"Each figure comes from {figures['runs'].iloc[0]:,} studies, each of which meets new "
        "systems. Their means are drawn directly, with the noise that this many items leave in "
        "them. The truth is the coefficient that such means have over all ordinary systems. "
        f"`outlier` adds {OUTLIER_SDS} standard deviations to how bad one system is, for people "
        "and metrics alike. Under `misjudged`, people put one system that much higher and the "
        "metrics miss it. `skewed` scores are log-normal.",
        "The targets are a coverage of 92 to 98%, false alarms of 2 to 7%, and a power at most 3 "
        "points below that of `--test system_permutation`.",
        table(["shape", *headings], summary, text_columns=1),
        "Each cell gives percentages for Pearson / Spearman / Kendall. A miss is in bold.",
        table(
            [*keys, "covers", "false alarms", "power", "permutation's power"],
            rows.to_numpy().tolist(),
            text_columns=1,
        ),
    ]
