"""Does a fit claim only real gains, and does the interval in metric.json hold on fresh items?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from metaeval.analyses.fit.analysis import against_the_best, saved_metric
from metaeval.analyses.fit.learning import Fit
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.run import gather_evidence
from metaeval.data.dataset import Dataset
from metaeval.metrics.fitted import FITTED
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT
from studies.reporting import number, table
from studies.simulations.runs import percent

OUTPUTS, FRESH_ITEMS, DRAWS = 2, 10_000, 200


@dataclass(frozen=True)
class World:
    """Each item has two outputs. Half of a quality's variance, and of an error's, is its item's.

    noise: for each score, the size of its own error. All share one more, as overlap scores do.
    """

    noise: tuple[float, ...]
    items: int = 100
    ratings: str = "1 to 5"

    def draw(self, rng: np.random.Generator, items: int) -> tuple[np.ndarray, np.ndarray]:
        """Scores (metrics, outputs) and ratings (outputs,). A vote goes to the better rated."""
        shape = len(self.noise) + 3, items
        normal = np.repeat(rng.normal(size=shape), OUTPUTS, axis=1)
        normal = (normal + rng.normal(size=normal.shape)) / 2**0.5
        quality, shared, rater, *own = normal
        scores = np.exp((quality + 0.5 * shared + np.array(self.noise)[:, None] * own) / 4)
        felt = quality + 0.7 * rater
        if self.ratings == "shuffled":
            felt = rng.permutation(felt)
        if self.ratings == "votes":
            return scores, felt
        return scores, np.clip(np.rint(felt + (5.7 if self.ratings == "mostly 5" else 3)), 1, 5)

    def dataset(self, ratings: np.ndarray) -> Dataset:
        rows, given = np.arange(len(ratings)), {"dimension": "quality", "rater": ""}
        outputs = pd.DataFrame({"row": rows, "item": (rows // OUTPUTS).astype(str)})
        if self.ratings != "votes":
            return Dataset(
                "", outputs, pd.DataFrame({"candidate": rows, **given, "value": ratings})
            )
        votes = np.sign(ratings[::2] - ratings[1::2])
        sides = {"a": rows[::2], "b": rows[1::2]}
        return Dataset("", outputs, preferences=pd.DataFrame({**sides, **given, "value": votes}))

    def agreement(self, scores: np.ndarray, ratings: np.ndarray) -> float:
        if self.ratings != "votes":
            return stats.kendalltau(scores, ratings).statistic
        leads = (scores[::2] - scores[1::2]) * (ratings[::2] - ratings[1::2])
        return (1 + np.sign(leads).mean()) / 2


ALIKE = (1.5,) * 8
WORLDS = {
    "shuffled ratings": World(ALIKE, ratings="shuffled"),
    "the same, with two scores": World(ALIKE[:2], ratings="shuffled"),
    "one good score among poor ones": World((0.3, *(4,) * 7)),
    "eight scores alike": World(ALIKE),
    "the same, on 30 items": World(ALIKE, items=30),
    "the same, with 84% of ratings tied at 5": World(ALIKE, ratings="mostly 5"),
    "the same, with 300 votes": World(ALIKE, items=300, ratings="votes"),
}


def as_scores(scores: np.ndarray) -> list[Scores]:
    return [Scores(f"m{at}", own, column=f"m{at}") for at, own in enumerate(scores)]


def one_run(world: World, rng: np.random.Generator, seed: int) -> dict[str, float]:
    scores, ratings = world.draw(rng, world.items)
    coefficient = "pairwise_accuracy" if world.ratings == "votes" else "kendall"
    options = AnalysisOptions(
        levels="pooled", coefficients=coefficient, draws=DRAWS, seed=seed, jobs=1
    )
    dataset, parts = world.dataset(ratings), as_scores(scores)
    fit = Fit.of(dataset, parts, [each.label for each in parts], options)
    run = gather_evidence(dataset, [fit.scores(), *parts], options, SILENT, FITTED)
    result = against_the_best(fit, run.dimensions[0])
    rows = run.dimensions[0].agreement.correlations
    metric = saved_metric(fit, [result], rows)

    scores, ratings = world.draw(rng, FRESH_ITEMS)
    fresh = {each.label: each for each in as_scores(scores)}
    saved = metric.combine("", [fresh[name] for name in metric.columns], None).values
    truth, of_fit = (world.agreement(own, ratings) for own in (saved, fit.model.predict(scores)))
    stated, is_claimed = metric.file.held_out["items"], result.saved == FITTED
    best = world.agreement(fresh[result.best_metric].values, ratings)
    return {
        "claimed": is_claimed,
        "claimed_wrongly": is_claimed and (world.ratings == "shuffled" or of_fit <= best),
        "covered": stated.low is not None and stated.low <= truth <= stated.high,
        "fit_covered": result.low <= of_fit <= result.high,
        "plain_covered": rows[0].low <= of_fit <= rows[0].high,
        "bias": result.estimate - of_fit,
    }


def simulate(runs: int, seed: int) -> pd.DataFrame:
    lines = []
    for at, (name, world) in enumerate(WORLDS.items()):
        rng = np.random.default_rng([seed, at])
        found = pd.DataFrame(one_run(world, rng, seed + run) for run in range(runs))
        lines.append({"world": name, "runs": runs, **found.mean()})
    return pd.DataFrame(lines)


def page(figures: pd.DataFrame) -> list[str]:
    shares = "claimed", "claimed_wrongly", "covered", "fit_covered", "plain_covered"
    rows = [
        [
            row["world"],
            f"{row['runs']:,}",
            *(percent(row[name]) for name in shares),
            number(row["bias"], signed=True),
        ]
        for row in figures.to_dict("records")
    ]
    headings = [
        "world",
        "runs",
        "gain claimed",
        "wrongly",
        "`metric.json` covers",
        "stated covers",
        "plain covers",
        "bias",
    ]
    return [
        "## Fitting a metric",
        "By default a run fits eight scores on 100 items of two outputs each, and then scores "
        f"{FRESH_ITEMS:,} fresh items. A claim is wrong if the ratings were shuffled, or if the "
        "fit is not ahead of the best single score there. `metric.json` states an interval "
        "for what it holds, which is the fit or else that score. The last three columns are about "
        "the row `fitted`, whether or not it was saved: its stated and its plain 95% interval, "
        "and its estimate less its agreement on the fresh items.",
        table(headings, rows, text_columns=1),
    ]
