"""Coverage and false alarms of `metaeval compare`.

Each study draws from a large population of documents, so the true gap is known exactly.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from metaeval.arrays import Floats, Ints, ratio
from metaeval.metrics.bleu import Bleu
from metaeval.stats.paired import Gap, Score, paired_gap
from studies.reporting import table
from studies.simulations.runs import percent

ALPHA, POPULATION, MEAN_DOCUMENT = 0.05, 100_000, 5
SIZES = (50, 200, 2000)
# The share of the variance in quality that belongs to a document, and again to it and a system.
BY_DOCUMENT = 0.15


def bleu_counts(rng: np.random.Generator, quality: Floats) -> Floats:
    """Sentences of about 20 words, in which each n-gram extends a shorter match or fails to."""
    reference = np.ceil(rng.lognormal(2.8, 0.7, quality.shape[1]))
    length = np.maximum(np.rint(reference * rng.lognormal(0, 0.12, quality.shape)), 1).astype(int)
    chance = 1 / (1 + np.exp(-0.4 - 0.6 * quality))
    ngrams, matches = [np.maximum(length - order, 0) for order in range(4)], [length]
    for each in ngrams:
        matches.append(rng.binomial(np.minimum(matches[-1], each), chance))
    ones = np.ones_like(quality)
    return np.stack([ones, reference * ones, *matches[1:], *ngrams], axis=-1)


def with_ones(values: Floats) -> Floats:
    return np.stack([values, np.ones_like(values)], axis=-1).astype(float)


def mean(sums: Floats) -> Floats:
    return ratio(sums[:, 0], sums[:, 1])


# From the quality of two systems' outputs (2, items) to their counts (2, items, k).
METRICS: dict[str, tuple[Callable[[np.random.Generator, Floats], Floats], Score]] = {
    "corpus BLEU": (bleu_counts, Bleu().corpus_score),
    "a skewed mean": (lambda _, quality: with_ones(-np.exp(-0.6 * quality)), mean),
    "a pass rate of 70%": (lambda _, quality: with_ones(quality > -0.52), mean),
    "a pass rate of 95%": (lambda _, quality: with_ones(quality > -1.64), mean),
}


class Population:
    """Documents have 5 items on average. A fifth have one, and one in a hundred has over 20."""

    def __init__(self, rng: np.random.Generator, metric: str, has_documents: bool) -> None:
        self.rng, self.has_documents = rng, has_documents
        self.size = MEAN_DOCUMENT if has_documents else 1
        self.sizes = rng.geometric(1 / self.size, POPULATION // self.size)
        self.starts = np.cumsum(self.sizes) - self.sizes
        of_item = np.arange(len(self.sizes)).repeat(self.sizes)
        by_document = rng.normal(size=(3, len(self.sizes)))[:, of_item] * BY_DOCUMENT**0.5
        by_item = rng.normal(size=(3, len(of_item))) * (0.5 - BY_DOCUMENT) ** 0.5
        shared, *own = by_document + by_item
        count, self.score = METRICS[metric]
        self.counts = count(rng, shared + np.array(own) + [[0.2], [0]])
        self.truth = float(np.subtract(*self.score(self.counts.sum(axis=1))))

    def study(self, items: int, *, equal: bool = False) -> Gap:
        """equal: the two systems trade places in a random half of the documents."""
        drawn = self.rng.integers(len(self.sizes), size=items // self.size)
        sizes = self.sizes[drawn]
        documents: Ints = np.arange(len(drawn)).repeat(sizes)
        rows = (self.starts[drawn] - np.cumsum(sizes) + sizes)[documents] + np.arange(sizes.sum())
        side = self.rng.integers(1 + equal, size=len(drawn))[documents]
        first, second = self.counts[side, rows], self.counts[1 - side, rows]
        return paired_gap(first, second, self.score, documents if self.has_documents else None)


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rows = []
    for at, (metric, has_documents) in enumerate(product(METRICS, (False, True))):
        population = Population(np.random.default_rng([seed, at]), metric, has_documents)
        for items in (25,) * has_documents + SIZES:
            gaps = [population.study(items) for _ in range(runs)]
            equal = [population.study(items, equal=True) for _ in range(runs)]
            given = [gap for gap in gaps if gap.margin(ALPHA) > 0]
            covered = [abs(g.difference - population.truth) <= g.margin(ALPHA) for g in given]
            rows.append(
                {
                    "metric": metric,
                    "documents": items // MEAN_DOCUMENT * has_documents,
                    "items": items,
                    "no_interval": 1 - len(given) / runs,
                    "coverage": np.mean(covered),
                    "false_alarms": np.mean([gap.p < ALPHA for gap in equal]),
                    "power": np.mean([gap.p < ALPHA for gap in gaps]),
                }
            )
    return pd.DataFrame(rows)


def page(figures: pd.DataFrame) -> list[str]:
    def cell(value: float, low: float, high: float) -> str:
        return percent(value) if low <= value <= high else f"**{percent(value)}**"

    rows = [
        [
            row.metric,
            f"{row.items:,}",
            row.documents or "none",
            cell(row.coverage, 0.93, 0.97),
            cell(row.false_alarms, 0.03, 0.07),
            percent(row.power),
            percent(row.no_interval),
        ]
        for row in figures.itertuples()
    ]
    headings = ["score", "items", "documents", "coverage", "false alarms", "power", "no interval"]
    return [
        "## Comparing two systems",
        "`metaeval compare` on two systems whose outputs differ in quality by 0.2 standard "
        "deviations, and for false alarms on two equal ones. Documents have 5 items on average, "
        "and some have over 20. Figures outside 93 to 97%, or 3 to 7%, are bold. Where every "
        "output of both systems passes there is no interval, and coverage is of the rest.",
        table(headings, rows, text_columns=1),
    ]
