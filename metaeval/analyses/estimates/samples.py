"""Each system's outputs, of which people rated a sample: who rated them, and what each weighs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import sampling_of, score_sign
from metaeval.analyses.ratings import rating_sign
from metaeval.analyses.strata import Doubt, design_weights, holds_whole_strata
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset, scale_of
from metaeval.findings import Finding, blocking, mark, method, notice, warning
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, listed
from metaeval.stats.rater_variance import RaterVariance, rater_variance
from metaeval.stats.regression import Bounds, MeanEstimate, estimate_mean
from metaeval.stats.sample import Sampling, distinct_count


@dataclass(frozen=True, eq=False)
class SystemSample:
    """One system's outputs under one metric. Arrays are (outputs,), and NaN where there is none.

    scores: higher for higher ratings.
    bounds: the ends of the rating scale.
    place: its position among the systems of `raters`.
    """

    items: Ints
    ratings: Floats
    scores: Floats
    bounds: Bounds
    sampling: Sampling = field(default_factory=Sampling)
    raters: RaterVariance | None = None
    place: int = 0
    dimension: str = ""
    metric: str = ""
    system: str = ""

    @property
    def clusters(self) -> Ints:
        return self.sampling.clusters(self.items)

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
        rated = ~np.isnan(self.ratings)
        weights = self.sampling.take(rated).weights
        among_rated = np.average(np.isfinite(self.scores)[rated], weights=weights)
        return max(float(among_rated) * len(self.scores) / max(self.scored, 1), 1.0)

    @cached_property
    def mean(self) -> MeanEstimate:
        return estimate_mean(
            self.ratings, self.imputed, self.items, self.bounds, self.scarcity, self.sampling
        )


class Ratings:
    """Each output's mean rating on one dimension, NaN where it has none.

    outputs: by system, its outputs' positions.
    samplings: how they were drawn, for each system that gets an estimate.
    left_out: for each other system, the reason.
    """

    def __init__(self, dataset: Dataset, dimension: str, doubt: Doubt | None) -> None:
        self.dimension, self.sign = dimension, rating_sign(dataset, dimension)
        self.dataset = dataset
        self._given = dataset.ratings[dataset.ratings["dimension"] == dimension]
        means = self._given.groupby("candidate")["value"].mean()
        self.values: Floats = means.reindex(range(len(dataset))).to_numpy()
        ends = np.concatenate([self._given["value"], scale_of(dataset, dimension).ends])
        self.bounds = float(ends.min()), float(ends.max())
        self._items = pd.factorize(dataset.candidates["item"])[0]
        self._pooled = sampling_of(dataset, dimension, np.arange(len(dataset)))
        self._own_weights = design_weights(dataset, dimension, by_system=True)
        has_systems = dataset.has("system")
        names = dataset.candidates["system"] if has_systems else pd.Series([""] * len(dataset))
        groups = names.groupby(names, sort=False).indices
        self.outputs: dict[str, Ints] = {str(name): np.asarray(own) for name, own in groups.items()}
        found = {name: self._sampling(own, doubt) for name, own in self.outputs.items()}
        self.samplings = {name: own for name, own in found.items() if isinstance(own, Sampling)}
        self.left_out = {name: why for name, why in found.items() if isinstance(why, Finding)}

    def _sampling(self, own: Ints, doubt: Doubt | None) -> Sampling | Finding:
        if doubt and doubt.within_systems:
            return notice("not_estimated", "The rated outputs do not stand for the rest.")
        pooled, rated = self._pooled.take(own), ~np.isnan(self.values[own])
        if distinct_count(pooled.clusters(self._items[own])[rated]) < 2:
            text = f"Fewer than two {self.dataset.unit}s have a rated output."
            return notice("not_estimated", text)
        if self._own_weights is None:
            return Sampling(pooled.documents)
        if np.isfinite(weights := self._own_weights[own]).all():
            return Sampling(pooled.documents, weights if np.ptp(weights) else None)
        # It has no rating in some stratum. That is chance, if all systems were drawn alike.
        return notice("not_estimated", "A stratum has no rated output.") if doubt else pooled

    @cached_property
    def raters(self) -> RaterVariance | None:
        systems, weights = np.full(len(self.values), -1), np.ones(len(self.values))
        for place, (name, sampling) in enumerate(self.samplings.items()):
            systems[self.outputs[name]] = place
            weights[self.outputs[name]] = 1 if sampling.weights is None else sampling.weights
        given = self._given[systems[self._given["candidate"].to_numpy(np.int64)] >= 0]
        raters, names = pd.factorize(given["rater"])
        if len(names) < 2:
            return None
        rows = given["candidate"].to_numpy(np.int64)
        weights, clusters = (
            weights[rows] / np.bincount(rows)[rows],
            self._pooled.clusters(self._items),
        )
        values = given["value"].to_numpy(float)
        return rater_variance(values, weights, raters, rows, systems[rows], clusters[rows])

    def samples(self, scores: Scores) -> Iterator[SystemSample]:
        if not holds_whole_strata(self.dataset):  # Their mean over all the outputs is not known.
            scores = replace(scores, values=np.full(len(self.values), np.nan))
        signed = scores.values * score_sign(scores) * self.sign
        for place, (system, sampling) in enumerate(self.samplings.items()):
            own = self.outputs[system]
            yield SystemSample(
                items=self._items[own],
                ratings=self.values[own],
                scores=signed[own],
                bounds=self.bounds,
                sampling=sampling,
                raters=self.raters,
                place=place,
                dimension=self.dimension,
                metric=scores.label,
                system=system,
            )

    def warnings(self) -> Iterator[Finding]:
        if self.is_confounded:
            yield blocking(
                "raters_took_systems",
                "Each system had one rater, so a kinder rater looks like a better system, and each "
                "estimate speaks of that rater alone. To compare systems, have each rater rate "
                "outputs of them all.",
            ).in_brief("each system had one rater")
        for reason in dict.fromkeys(self.left_out.values()):
            systems = listed_systems(name for name, why in self.left_out.items() if why == reason)
            brief = f"no estimate for {systems}" if systems else "no estimate"
            yield warning("too_few_ratings", f"There is {brief}. {reason}").in_brief(brief)

    @property
    def is_confounded(self) -> bool:
        return bool(self.raters and self.raters.is_confounded)

    @property
    def were_shared_out(self) -> bool:
        """Whether the intervals are over raters too, and not for one rater or one panel."""
        return bool(self.raters and not self.raters.is_panel and not self.raters.is_confounded)

    def caveats(self) -> Iterator[Finding]:
        if self.raters and self.were_shared_out:
            yield method(
                "raters_shared_outputs",
                f"The outputs were shared out among {counted(self.raters.shares.shape[1], 'rater')}"
                ", so the intervals allow for how raters differ. For intervals that speak of these "
                'raters alone, give --rater "".',
            ).in_brief("raters shared out the outputs")


def listed_systems(names: Iterable[str], word: str = "and") -> str:
    """For a finding. Data without systems has one with no name, which gives ""."""
    return listed([name and mark(name, "system") for name in dict.fromkeys(names)], word=word)
