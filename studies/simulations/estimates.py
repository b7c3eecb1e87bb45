"""Hide real ratings at random, and count how often `metaeval estimate` covers the true mean.

It needs the catalogue's evouna-nq and summeval-judges.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import metaeval
from metaeval.analyses.estimates.differences import compare_systems
from metaeval.analyses.estimates.samples import SystemSample
from metaeval.stats.regression import estimate_mean
from studies.reporting import table
from studies.simulations.runs import percent

RATED = (30, 100)
UNRATED = 2000


def populations() -> Iterator[tuple[str, np.ndarray, np.ndarray, tuple[int, int]]]:
    """A name, ratings and scores (items, systems), and the ends of the rating scale."""

    def by_system(dataset, values):
        return dataset.candidates.assign(value=values).pivot(
            index="item", columns="system", values="value"
        )

    def ratings(dataset, dimension):
        own = dataset.ratings[dataset.ratings["dimension"] == dimension]
        return by_system(dataset, own.groupby("candidate")["value"].mean())

    evouna, summeval = metaeval.load("evouna-nq"), metaeval.load("summeval-judges")
    people = ratings(evouna, "correct").dropna()
    scores = by_system(evouna, metaeval.score(evouna, "contains")["contains"].to_numpy())
    yield "EVOUNA, `contains`", people.to_numpy(), scores.loc[people.index].to_numpy(), (0, 1)
    for dimension in summeval.dimensions:
        scores = by_system(summeval, summeval.numbers(f"gpt-4o_{dimension}")).to_numpy()
        yield (
            f"SummEval {dimension}, GPT-4o",
            ratings(summeval, dimension).to_numpy(),
            scores,
            (1, 5),
        )


def one_study(rng, ratings, scores, bounds, rated):
    """One system at a time, and its gap to another, on items that are drawn with replacement."""
    first, second = rng.choice(ratings.shape[1], 2, replace=False)
    drawn, items = rng.integers(len(ratings), size=rated + UNRATED), np.arange(rated + UNRATED)

    def system(column, shown):
        given = np.where(shown, ratings[drawn, column], np.nan)
        return SystemSample(items, given, scores[drawn, column], bounds)

    own, truth = system(first, items < rated), ratings[:, first].mean()
    others = (estimate_mean(own.ratings, f, items, bounds) for f in (None, rng.random(len(items))))
    ends = [found.interval(0.95) for found in (own.mean, *others)]
    covers = [low <= truth <= high for low, high in ends]
    for shown in (items < rated, np.roll(items < rated, rated // 2)):
        gap = compare_systems(own, system(second, shown), 0.95)
        covers.append(gap.low <= truth - ratings[:, second].mean() <= gap.high)
    return first, *covers, *(high - low for low, high in ends)


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rng, parts = np.random.default_rng(seed), []
    columns = ["system", "coverage", "alone_coverage", "useless_coverage", "gap_coverage"]
    columns += ["unpaired_coverage", "width", "alone_width", "useless_width"]
    for name, ratings, scores, bounds in populations():
        for rated in RATED:
            studies = [one_study(rng, ratings, scores, bounds, rated) for _ in range(runs)]
            frame = pd.DataFrame(studies, columns=columns)
            by_system = frame.groupby("system")["coverage"].mean()
            ends = {"lowest_coverage": by_system.min(), "highest_coverage": by_system.max()}
            means = frame.drop(columns="system").mean().to_dict()
            parts.append({"data": name, "rated": rated, **means, **ends, "runs": runs})
    return pd.DataFrame(parts)


def page(figures: pd.DataFrame) -> list[str]:
    rows = (
        (
            *(row.data, row.rated, percent(row.coverage)),
            f"{percent(row.lowest_coverage)} to {percent(row.highest_coverage)}",
            *(f"{width / row.alone_width - 1:+.1%}" for width in (row.width, row.useless_width)),
            *(percent(row.gap_coverage), percent(row.unpaired_coverage)),
        )
        for row in figures.itertuples()
    )
    headings = ["data and score", "ratings", "coverage", "by system", "width"]
    headings += ["width with a random score", "gaps, same items rated", "gaps, half shared"]
    return [
        "## Systems' human scores from a few ratings",
        "These are people's ratings. Each study takes a system at random, draws its items with "
        f"replacement, and hides the ratings of {UNRATED:,} of them. The truth is the mean of the "
        f"whole set. A row is {figures['runs'].min():,} studies, shared among 5 systems for EVOUNA "
        "and 16 for SummEval, so the figures by system are noisier. Widths are relative to the "
        "interval from the ratings alone. The weight of the rows that are added to the variance "
        "was chosen on these same sets. GPT-4o's grades are a model's output.",
        table(headings, rows, text_columns=1),
    ]
