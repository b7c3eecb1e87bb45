"""Do the intervals on a judge's agreement cover, for few items and for rows that share one?"""

import numpy as np
import pandas as pd

from metaeval.stats.intervals import interval
from metaeval.stats.label_agreement import RANGES, bootstrap_sums, label_agreement, means
from metaeval.stats.weights import Plan
from studies.reporting import table
from studies.simulations.runs import percent

# Where a rater's impression, which is about standard normal, passes from one label to the next.
SCALES = {
    "1 to 5": [-1.3, -0.5, 0.3, 1.1],
    "1 to 5, mostly 5": [-2.0, -1.6, -1.2, -0.8],
    "yes or no": [-0.5],
}
SHAPES = [(30, 1), (100, 1), (500, 1), (30, 8), (100, 16)]
STATISTICS = ["accuracy", "kappa", "kappa_quadratic", "offset", "mae", "balanced_accuracy"]
DRAWS = 200


def measure(rng, cuts, items, outputs, plan):
    """Three raters and a harsher judge. An item shifts the quality and the judge's error alike."""

    def by_item(spread):
        return rng.normal(0, spread, items).repeat(outputs)

    rows = items * outputs
    quality = by_item(0.6) + rng.normal(0, 0.7, rows)
    raters = np.digitize(quality + rng.normal(0, 0.4, (3, rows)), cuts)
    judge = np.digitize(quality - 0.3 + by_item(0.4) + rng.normal(0, 0.4, rows), cuts)
    gaps, codes = judge - raters.mean(axis=0), np.arange(items).repeat(outputs)
    labels = label_agreement(np.sort(raters, axis=0)[1], judge, len(cuts) + 1, is_ordered=True)
    found = bootstrap_sums(labels, codes, None, plan)
    return found | bootstrap_sums(means(offset=gaps, mae=np.abs(gaps)), codes, None, plan)


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rng, rows = np.random.default_rng(seed), []
    for scale, cuts in SCALES.items():
        truths = measure(rng, cuts, 1_000_000, 1, Plan(draws=0))
        for items, outputs in SHAPES:
            studies = [measure(rng, cuts, items, outputs, Plan(DRAWS, run)) for run in range(runs)]
            for name, truth in truths.items():
                low, high = np.array([interval(s[name], RANGES[name], 0.95) for s in studies]).T
                coverage = np.mean((low <= truth.estimate) & (truth.estimate <= high))
                rows.append((scale, items, outputs, name, coverage, np.nanmean(high - low), runs))
    columns = ["scale", "items", "outputs", "statistic", "coverage", "width", "runs"]
    return pd.DataFrame(rows, columns=columns)


def page(figures: pd.DataFrame) -> list[str]:
    def cell(share):
        if pd.isna(share):
            return ""
        return percent(share) if 0.92 <= share <= 0.97 else f"**{percent(share)}**"

    keys = ["scale", "items", "outputs"]
    grid = figures.pivot_table("coverage", keys, "statistic", sort=False)[STATISTICS]
    rows = ((*key, *map(cell, shares)) for key, shares in grid.iterrows())
    return [
        "## A judge's agreement",
        "Three raters and a harsher judge label each output. The outputs of an item share a part "
        "of their quality and of the judge's error. The table gives the coverage of 95% intervals "
        f"over {figures['runs'].min():,} studies, in bold outside 92 to 97%. `judges.csv` has the "
        "other statistics.",
        table(["scale", "items", "outputs an item", *STATISTICS], rows, text_columns=1),
    ]
