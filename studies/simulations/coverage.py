"""Coverage for the same systems, for votes and for the raters' ceiling."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.estimation import plan_estimations
from metaeval.analyses.agreement.raters import ceiling_estimation
from metaeval.analyses.alignment import align
from metaeval.analyses.options import AgreementOptions
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.stats.bootstrap import estimate, estimate_all, estimate_votes, vote_sample
from metaeval.stats.estimates import Estimates
from metaeval.stats.sample import Sample, Votes
from metaeval.stats.weights import Plan
from studies.reporting import number, table
from studies.simulations.runs import CONFIDENCE, percent
from studies.simulations.world import World

DRAWS = 100
Found = dict[str, Estimates]


def same_systems(rng: np.random.Generator, plan: Plan, world: World) -> Found:
    sample = world.sample(rng, world.fixed_systems())
    two = Sample(sample.scores[:2], sample.ratings, sample.items, sample.systems)
    return estimate_all(two, "system", ["pearson", "kendall"], Plan(DRAWS, plan.seed, "items"))


def arena(rng: np.random.Generator, means: np.ndarray, reach: int) -> Sample:
    """Three votes on each of 600 pairs of outputs, from systems at most `reach` places apart.

    means: (3, systems), the systems' quality in rising order and their means under two metrics.
    """
    first, second = np.triu_indices(means.shape[1], 1)
    pairs = rng.choice(np.flatnonzero(second - first <= reach), 600)
    systems = np.column_stack([first[pairs], second[pairs]]).ravel()
    values = means[:, systems] + rng.normal(size=len(systems))
    values[1:] += rng.normal(0, 0.7, (2, len(systems)))
    a = np.arange(0, len(systems), 2).repeat(3)
    votes = Votes(a, a + 1, np.sign(values[0, a] - values[0, a + 1] + rng.normal(size=len(a))))
    return Sample(values[1:], values[0], np.arange(len(systems)) // 2, systems, {}, votes)


def single_votes(rng: np.random.Generator, plan: Plan) -> Found:
    sample = arena(rng, np.tile(np.linspace(-1, 1, 12), (3, 1)), 12)
    votes, name = vote_sample(sample, sample.votes), "pairwise_accuracy"
    return {name: estimate_votes(votes, "pooled", name, plan)}


def strengths(rng: np.random.Generator, plan: Plan, reach: int) -> Found:
    quality = np.sort(rng.normal(0, 0.7, 12))
    means = np.vstack([quality, quality + rng.normal(0, 0.35, (2, 12))])
    name = "pairwise_accuracy"
    return {name: estimate(arena(rng, means, reach), "system", name, plan)}


def ceiling(rng: np.random.Generator, plan: Plan, raters: int) -> Found:
    """Each of 100 x 4 outputs gets a rating from three of the same `raters`."""
    rows = np.arange(400)
    quality = rng.normal(0, 0.5, 100)[rows // 4] + rng.normal(size=400)
    who = rng.random((400, raters)).argsort(axis=1)[:, :3].ravel()
    seen = quality.repeat(3) + np.linspace(-0.8, 0.8, raters)[who] + rng.normal(size=1200)
    ratings = {"candidate": rows.repeat(3), "dimension": "quality", "rater": who.astype(str)}
    dataset = Dataset(
        "simulated",
        pd.DataFrame({"row": rows, "item": (rows // 4).astype(str)}),
        pd.DataFrame(ratings | {"value": np.clip(np.rint(seen), -2, 2)}),
    )
    options = AgreementOptions(draws=plan.draws, seed=plan.seed, jobs=1)
    (aligned,) = align(dataset, [Scores("m", quality)], options)
    cells = [("pooled", "pearson"), ("pooled", "kendall")]
    (estimation,) = plan_estimations(aligned, None, cells, options)
    return ceiling_estimation(dataset, aligned, estimation).run(None, lambda draws: None)


# With each, whether its two metrics are equally good.
SETTINGS: dict[str, tuple[Callable[[np.random.Generator, Plan], Found], bool]] = {
    **{
        f"the same {systems} systems, {items} items": (
            partial(same_systems, world=World(items, systems, system_bias=0.15)),
            True,
        )
        for systems, items in [(8, 30), (8, 500), (16, 100), (50, 30)]
    },
    "single votes": (single_votes, True),
    "strengths of 12 new systems, any may meet": (partial(strengths, reach=12), True),
    "strengths of 12 new systems, neighbours meet": (partial(strengths, reach=2), True),
    "ceiling, one panel of 3": (partial(ceiling, raters=3), False),
    "ceiling, 3 of 30 raters": (partial(ceiling, raters=30), False),
}


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rows = []
    for at, (setting, (study, equal)) in enumerate(SETTINGS.items()):
        rng = np.random.default_rng([seed, at])
        for run in range(runs):
            for name, found in study(rng, Plan(DRAWS, run)).items():
                (low, *_), (high, *_) = found.interval(CONFIDENCE)
                alarm = found.differences.p_values()[0] <= 1 - CONFIDENCE if equal else np.nan
                rows.append((setting, name, found.estimates[0], low, high, float(alarm)))
    keys = ["setting", "coefficient"]
    studies = pd.DataFrame(rows, columns=[*keys, "estimate", "low", "high", "false_alarms"])
    truth = studies.groupby(keys)["estimate"].transform("mean")
    low, high = studies.pop("low"), studies.pop("high")
    studies = studies.assign(coverage=(low <= truth) & (truth <= high), width=high - low, runs=runs)
    return studies.groupby(keys, sort=False).mean().reset_index()


def page(figures: pd.DataFrame) -> list[str]:
    rows = [
        [
            *(row.setting, row.coefficient, number(row.estimate, 2), percent(row.coverage)),
            *(number(row.width), "" if pd.isna(row.false_alarms) else percent(row.false_alarms)),
        ]
        for row in figures.itertuples()
    ]
    headings = ["setting", "coefficient", "truth", "covers", "width", "false alarms"]
    return [
        "## The same systems, votes and ceilings",
        f"Each figure comes from {figures['runs'].iloc[0]:,.0f} studies of {DRAWS} draws. The "
        "truth is the mean estimate, which is what a study of this size finds. A study of votes "
        "has three on each of 600 pairs of outputs. A ceiling is the pooled one of 100 items and "
        "4 systems, with the same raters in every study.",
        table(headings, rows, text_columns=2),
    ]
