"""Whether fair metrics are accused where the design is uneven."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.biases.regression import find_biases, measure_biases
from metaeval.analyses.diagnosis.design import raters_confounded
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.run import gather_evidence
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT
from metaeval.stats.significance import adjust_p
from studies.reporting import table
from studies.simulations.runs import CONFIDENCE, percent

ITEMS, SYSTEMS, RATINGS = 100, 10, 3
ITEM, SYSTEM = np.divmod(np.arange(ITEMS * SYSTEMS), SYSTEMS)
CANDIDATES = pd.DataFrame({"item": ITEM, "system": SYSTEM}).astype(str).reset_index(names="row")
# The diagnosis costs far more than one interval does.
FEWER_RUNS = 4

Study = tuple[Dataset, list[Scores]]


def outputs(rng: np.random.Generator) -> tuple[np.ndarray, list[Scores]]:
    """Each output's quality, and its scores under two fair metrics."""
    quality = np.linspace(-0.6, 0.6, SYSTEMS)[SYSTEM] + rng.normal(size=len(ITEM))
    return quality, [Scores(name, quality + rng.normal(0, 0.5, len(ITEM))) for name in "ab"]


def one_panel(rng: np.random.Generator) -> np.ndarray:
    """Who gives each output its ratings, shape (outputs, ratings)."""
    return np.tile(np.arange(RATINGS), (len(ITEM), 1))


def nested(rng: np.random.Generator) -> np.ndarray:
    return one_panel(rng) + SYSTEM[:, None] // 2 * RATINGS


def sparse(rng: np.random.Generator, batch: int) -> np.ndarray:
    """Each batch of one system's outputs goes to three of 40 raters."""
    panels = rng.random((ITEMS // batch, SYSTEMS, 40)).argsort(axis=2)[:, :, :RATINGS]
    return panels[ITEM // batch, SYSTEM]


def rated(rng: np.random.Generator, panel: Callable, failing: str = "") -> Study:
    quality, scores = outputs(rng)
    raters = panel(rng)
    offsets = rng.normal(0, 0.5, raters.max() + 1)
    ratings = quality[:, None] + offsets[raters] + rng.normal(0, 0.6, raters.shape)
    if failing:
        among, share = (SYSTEM == 1, 0.7) if failing == "one system" else (SYSTEM >= 0, 0.07)
        means = ratings.mean(axis=1)
        scores[1].values[among & (means < np.quantile(means[among], share))] = np.nan
    given = {"candidate": np.arange(len(ITEM)).repeat(RATINGS), "dimension": "quality"}
    given |= {"rater": raters.ravel().astype(str), "value": ratings.ravel()}
    return Dataset("simulated", CANDIDATES, pd.DataFrame(given)), scores


def voted(rng: np.random.Generator, reach: int) -> Study:
    """Each output meets one from a system at most `reach` places above."""
    quality, scores = outputs(rng)
    a = np.flatnonzero(SYSTEM < SYSTEMS - 1)
    b = a + rng.integers(1, np.minimum(reach, SYSTEMS - 1 - SYSTEM[a]) + 1)
    values = np.sign(quality[a] - quality[b] + rng.normal(0, 0.85, len(a)))
    votes = pd.DataFrame({"a": a, "b": b, "dimension": "quality", "rater": "", "value": values})
    return Dataset("simulated", CANDIDATES, preferences=votes), scores


DESIGNS = {
    "one panel rates everything": partial(rated, panel=one_panel),
    "three raters for each pair of systems": partial(rated, panel=nested),
    "40 raters, in batches of 50 outputs": partial(rated, panel=partial(sparse, batch=50)),
    "40 raters, in batches of 10 outputs": partial(rated, panel=partial(sparse, batch=10)),
    "a judge fails on the worst 7%": partial(rated, panel=one_panel, failing="any"),
    "a judge fails on one system's worst 70%": partial(
        rated, panel=one_panel, failing="one system"
    ),
    "votes between any systems": partial(voted, reach=SYSTEMS),
    "votes between neighbours": partial(voted, reach=2),
}


def outcome(dataset: Dataset, scores: list[Scores]) -> dict[str, bool]:
    options = AnalysisOptions(draws=0, levels="pooled", confidence=CONFIDENCE, jobs=1)
    (evidence,) = gather_evidence(dataset, scores, options, SILENT).dimensions

    def accuses(rows: list) -> bool:
        for metric in {row.metric for row in rows}:
            own = [row for row in rows if row.metric == metric]
            clear = adjust_p(np.array([row.p for row in own]), "holm") < 1 - CONFIDENCE
            if any(row.flagged and sure for row, sure in zip(own, clear, strict=True)):
                return True
        return False

    return {
        "bias": accuses(find_biases(evidence)),
        "unguarded": accuses(measure_biases(evidence.sample, CONFIDENCE)),
        "confound": bool(raters_confounded(dataset, "quality", "mean")),
    }


def simulate(runs: int, seed: int) -> pd.DataFrame:
    runs, rows = max(runs // FEWER_RUNS, 1), []
    for at, (name, design) in enumerate(DESIGNS.items()):
        rng = np.random.default_rng([seed, at])
        shares = pd.DataFrame([outcome(*design(rng)) for _ in range(runs)]).mean()
        rows.append({"design": name, "runs": runs, **shares})
    return pd.DataFrame(rows)


def page(figures: pd.DataFrame) -> list[str]:
    shares = figures[["bias", "unguarded", "confound"]].map(percent).to_numpy()
    headings = [
        "design",
        "a bias is flagged",
        "without allowing for raters",
        "the confound is named",
    ]
    return [
        "## Fair metrics in uneven designs",
        f"Each figure is a share of {figures['runs'].iloc[0]:,} studies of {ITEMS} items and "
        f"{SYSTEMS} systems, with two fair metrics. An output has {RATINGS} ratings, and raters' "
        "offsets spread half as widely as quality does. A batch holds one system's outputs. The "
        "target is that a bias is flagged in at most 5%.",
        table(
            headings,
            [[name, *row] for name, row in zip(figures["design"], shares, strict=True)],
            text_columns=1,
        ),
    ]
