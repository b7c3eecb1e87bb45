"""How often a study of the planned size, on fresh items, separates the two leading metrics."""

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.planning import items_for_gap, items_needed
from metaeval.stats.bootstrap import estimate
from metaeval.stats.estimates import Differences
from metaeval.stats.sample import Sample
from metaeval.stats.weights import Plan
from studies.reporting import table
from studies.simulations.runs import percent

PILOT_ITEMS, SYSTEMS, ALPHA, DRAWS = 100, 4, 0.05, 100
# The noise of the worse metric. The better one's is 0.6.
WORSE = (0.65, 0.72, 0.8)
# Plans that ask for more are not followed.
MOST_ITEMS = 60 * PILOT_ITEMS
FEWER_RUNS = 4


def compare(rng: np.random.Generator, items: int, worse: float) -> Differences:
    def noise() -> np.ndarray:
        return (
            0.5 * rng.normal(size=(items, 1)) + 0.87 * rng.normal(size=(items, SYSTEMS))
        ).ravel()

    quality, shared = noise(), noise()
    scores = np.array([quality + 0.6 * shared + size * noise() for size in (0.6, worse)])
    sample = Sample(scores, quality + 0.7 * noise(), np.arange(items).repeat(SYSTEMS))
    return estimate(sample, "pooled", "pearson", Plan(DRAWS, int(rng.integers(2**31)))).differences


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rng, rows = np.random.default_rng(seed), []
    for worse in WORSE:
        for _ in range(max(runs // FEWER_RUNS, 1)):
            while (pilot := compare(rng, PILOT_ITEMS, worse)).p_values()[0] <= ALPHA:
                pass
            for column, plan in (
                ("items_needed", items_needed),
                ("items_if_gap_holds", items_for_gap),
            ):
                items = plan(PILOT_ITEMS, abs(pilot.estimates[0]), pilot.se[0], ALPHA)
                if items <= MOST_ITEMS:
                    separated = compare(rng, int(items), worse).p_values()[0] <= ALPHA
                    rows.append((worse, column, items, separated))
    followed = pd.DataFrame(rows, columns=["worse", "plan", "items", "separated"])
    figures = followed.groupby(["plan", "worse"]).agg(
        runs=("items", "size"), items=("items", "median"), separated=("separated", "mean")
    )
    return figures.reset_index()


def page(figures: pd.DataFrame) -> list[str]:
    rows = [
        [f"`{row.plan}`", row.worse, row.runs, f"{row.items:,.0f}", percent(row.separated)]
        for row in figures.itertuples()
    ]
    headings = ["plan", "the worse metric's noise", "pilots", "median items", "separated"]
    return [
        "## Planning",
        f"Each pilot of {PILOT_ITEMS} items that did not separate two metrics was followed by a "
        f"study of the planned size, if that was at most {MOST_ITEMS:,} fresh items. The better "
        "metric's noise is 0.6, so the rows go from a gap that a pilot can hardly see to one that "
        "it nearly finds. `items_needed` promises 80% over all the gaps that could have given the "
        "pilot, so it gives more for a wide gap and less for a narrow one.",
        table(headings, rows, text_columns=1),
    ]
