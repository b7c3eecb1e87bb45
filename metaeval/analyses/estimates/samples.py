"""Each system's outputs, of which people rated a sample. Is it large enough, and is it random?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from metaeval.analyses.alignment import score_sign
from metaeval.analyses.ratings import rating_sign
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset, scale_of
from metaeval.findings import Finding, blocking, mark, warning
from metaeval.metrics.scores import Scores
from metaeval.prose import listed
from metaeval.stats.regression import Bounds, MeanEstimate, clustered_variance, estimate_mean

_SURPRISING = 0.01  # The p-value, over all systems, at which a sample is doubted.


@dataclass(frozen=True, eq=False)
class SystemSample:
    """One system's outputs under one metric. Arrays are (outputs,), and NaN where there is none.

    scores: higher for higher ratings.
    bounds: the ends of the rating scale.
    """

    items: Ints
    ratings: Floats
    scores: Floats
    bounds: Bounds
    dimension: str = ""
    metric: str = ""
    system: str = ""

    @property
    def scored(self) -> int:
        return int(np.isfinite(self.scores).sum())

    @cached_property
    def imputed(self) -> Floats:
        """The scores, with their mean for a missing one: the estimate is for all the outputs."""
        has_score = np.isfinite(self.scores)
        return np.where(has_score, self.scores, self.scores[has_score].mean() if self.scored else 0)

    @cached_property
    def scarcity(self) -> float:
        """How many times commoner a score is among the rated outputs than among all, at least 1."""
        among_rated = np.isfinite(self.scores)[~np.isnan(self.ratings)].mean()
        return max(float(among_rated) * len(self.scores) / max(self.scored, 1), 1.0)

    @cached_property
    def mean(self) -> MeanEstimate:
        return estimate_mean(self.ratings, self.imputed, self.items, self.bounds, self.scarcity)


class Ratings:
    """Each output's mean rating on one dimension, NaN where it has none.

    rated, unrated: by system, its outputs' positions. It takes two items to count as rated.
    """

    def __init__(self, dataset: Dataset, dimension: str) -> None:
        self.dimension, self.sign = dimension, rating_sign(dataset, dimension)
        given = dataset.ratings[dataset.ratings["dimension"] == dimension]
        means = given.groupby("candidate")["value"].mean()
        self.values: Floats = means.reindex(range(len(dataset))).to_numpy()
        ends = np.concatenate([given["value"], scale_of(dataset, dimension).ends])
        self.bounds = float(ends.min()), float(ends.max())
        self.items = pd.factorize(dataset.candidates["item"])[0]
        self.rated: dict[str, Ints] = {}
        self.unrated: dict[str, Ints] = {}
        has_systems = dataset.has("system")
        names = dataset.candidates["system"] if has_systems else pd.Series([""] * len(dataset))
        for name, own in names.groupby(names, sort=False).indices.items():
            rated_items = np.unique(self.items[own][~np.isnan(self.values[own])])
            (self.rated if len(rated_items) > 1 else self.unrated)[str(name)] = np.asarray(own)

    def samples(self, scores: Scores) -> list[SystemSample]:
        signed = scores.values * score_sign(scores) * self.sign
        return [
            SystemSample(
                self.items[own],
                self.values[own],
                signed[own],
                self.bounds,
                self.dimension,
                scores.label,
                system,
            )
            for system, own in self.rated.items()
        ]

    def notes(self) -> Iterator[Finding]:
        if self.unrated:
            yield warning(
                "too_few_ratings",
                f"In {mark(self.dimension, 'dimension')}, fewer than two items are rated for "
                f"{listed_systems(self.unrated) or 'the outputs'}, so there is no estimate. A "
                "metric errs differently on each system, and one system's ratings cannot correct "
                "another's scores.",
            )


def listed_systems(names: Iterable[str], word: str = "and") -> str:
    """For a finding. Data without systems has one with no name, which gives ""."""
    return listed([name and mark(name, "system") for name in dict.fromkeys(names)], word=word)


def sample_not_random(samples: Sequence[SystemSample]) -> Finding | None:
    doubted = [each for each in samples if _p_if_random(each) * len(samples) < _SURPRISING]
    if not doubted:
        return None
    metrics = listed(list(dict.fromkeys(each.metric for each in doubted)))
    systems = listed_systems(each.system for each in doubted)
    return blocking(
        "sample_not_random",
        f"The rated outputs{f' of {systems}' if systems else ''} do not look like a random sample: "
        f"under {metrics} they score clearly unlike the unrated ones. If they were picked, the "
        "estimates are biased. Draw a sheet with `metaeval sample`.",
    )


def _p_if_random(sample: SystemSample) -> float:
    """The chance that a random sample's scores would rank so far from the others'."""
    rated = ~np.isnan(sample.ratings)
    ranks = pd.Series(sample.imputed).rank().to_numpy()
    ranks = ranks - ranks.mean()
    everyone, units = len(np.unique(sample.items)), sample.mean.units
    variance = clustered_variance(ranks, sample.items) * everyone / units * (1 - rated.mean())
    if not variance > 0:
        return 1.0
    return float(2 * special.ndtr(-abs(ranks[rated].mean()) / variance**0.5))
