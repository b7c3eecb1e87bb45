"""Each system's human score, from ratings of a random few outputs and scores of them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from metaeval.analyses.alignment import score_sign
from metaeval.analyses.estimates.verdict import estimate_verdict
from metaeval.analyses.legacy import Row, Tables
from metaeval.analyses.options import EstimateOptions
from metaeval.analyses.ratings import rating_sign
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset
from metaeval.data.replies.scale import scale_of
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.stats.ranking import adjust_p
from metaeval.stats.regression_estimate import Bounds, MeanEstimate, estimate_mean
from metaeval.stats.sums import clustered_variance
from metaeval.wording import estimates as say
from metaeval.wording.note import Note

_SURPRISING = 0.01  # The p-value, over all systems, at which a sample is doubted.


@dataclass(frozen=True, eq=False)
class System:
    """One system's outputs under one metric. `scores` has its mean where the metric has none."""

    name: str
    items: Ints
    ratings: Floats
    scores: Floats
    scored: int
    scarcity: float
    found: MeanEstimate


def estimate_systems(
    dataset: Dataset, scores: Sequence[Scores], options: EstimateOptions
) -> Tables:
    rows: dict[str, list[Row]] = {"estimates": [], "estimate_gaps": [], "verdict": []}
    notes: list[Note] = []
    items = pd.factorize(dataset.candidates["item"])[0]
    names = dataset.candidates["system"] if dataset.has("system") else pd.Series([""] * len(items))
    outputs = {
        str(name): np.asarray(own) for name, own in names.groupby(names, sort=False).indices.items()
    }
    for dimension, given in dataset.ratings.groupby("dimension", sort=False):
        dimension = str(dimension)
        ratings = given.groupby("candidate")["value"].mean().reindex(range(len(items))).to_numpy()
        ends = np.concatenate([given["value"], scale_of(dataset, dimension).ends])
        bounds = float(ends.min()), float(ends.max())
        rated = {n: own for n, own in outputs.items() if _rated_items(items[own], ratings[own]) > 1}
        if unrated := [name for name in outputs if name not in rated]:
            notes.append(say.too_few_ratings(dimension, unrated))
        found: dict[str, list[Row]] = {"estimates": [], "estimate_gaps": []}
        doubted: list[tuple[str, str, float]] = []
        for each in on_dimension(scores, dimension):
            values = each.values * score_sign(each) * rating_sign(dataset, dimension)
            systems = [
                system_of(name, items[own], ratings[own], values[own], bounds)
                for name, own in rated.items()
            ]
            cell = {"dimension": dimension, "metric": each.label}
            found["estimates"] += [cell | _estimate_row(system, options) for system in systems]
            found["estimates"] += [
                cell
                | {"system": name, "rated": np.isfinite(ratings[own]).sum()}
                | {"scored": np.isfinite(values[own]).sum(), "note": say.not_estimated()}
                for name, own in outputs.items()
                if name in unrated
            ]
            found["estimate_gaps"] += [cell | row for row in _gap_rows(systems, options)]
            doubted += [(each.label, system.name, _p_of_sample(system)) for system in systems]
        suspects = [(m, s) for m, s, p in doubted if p * len(doubted) < _SURPRISING]
        lower_is_better = dimension in dataset.lower_is_better
        rows["verdict"] += estimate_verdict(dimension, found, suspects, lower_is_better, options)
        for name, own in found.items():
            rows[name] += own
    if skipped := [*dataset.preferences["dimension"].unique(), *dataset.nominal_dimensions]:
        notes.append(say.has_no_mean(skipped))
    return Tables.of(rows, notes)


def _rated_items(items: Ints, ratings: Floats) -> int:
    return len(np.unique(items[~np.isnan(ratings)]))


def system_of(name: str, items: Ints, ratings: Floats, scores: Floats, bounds: Bounds) -> System:
    # Leaving out the outputs without a score would estimate the mean of the others alone.
    has_score = np.isfinite(scores)
    filled = np.where(has_score, scores, scores[has_score].mean() if has_score.any() else 0.0)
    scored = int(has_score.sum())
    scarcity = max(has_score[~np.isnan(ratings)].mean() * len(scores) / max(scored, 1), 1.0)
    found = estimate_mean(ratings, filled, items, bounds, scarcity)
    return System(name, items, ratings, filled, scored, scarcity, found)


def _estimate_row(system: System, options: EstimateOptions) -> Row:
    found, rated = system.found, int(np.isfinite(system.ratings).sum())
    alone = estimate_mean(system.ratings, None, system.items, found.bounds)
    low, high = found.interval(options.confidence)
    alone_low, alone_high = alone.interval(options.confidence)
    row: Row = {
        "system": system.name,
        **{"estimate": found.estimate, "low": low, "high": high},
        **{"rated": rated, "scored": system.scored, "slope": found.slope},
        **{"ratings_only": alone.estimate, "ratings_low": alone_low, "ratings_high": alone_high},
    }
    if np.isnan(low):
        return row | {"note": say.ratings_never_vary()}
    width = options.width or (high - low) / 2
    # The residual's part of the variance shrinks with the ratings, and the rest stays.
    allowed = found.variance * (width / (high - low)) ** 2 - found.explained
    needed = np.ceil(rated * found.residual / allowed) if allowed > 0 else np.inf
    is_reachable = needed <= max(len(system.items), rated)
    return row | {
        "effective_ratings": rated * alone.variance / found.variance,
        "wanted_width": width,
        "more_ratings": max(needed - rated, 0) if is_reachable else np.inf,
    }


def _gap_rows(systems: Sequence[System], options: EstimateOptions) -> Iterator[Row]:
    rows = [compare_systems(a, b, options.confidence) for a, b in combinations(systems, 2)]
    adjusted = adjust_p(np.array([row["p"] for row in rows], dtype=float), "holm")
    return (dict(row, p_adjusted=p) for row, p in zip(rows, adjusted, strict=True))


def compare_systems(a: System, b: System, confidence: float) -> Mapping[str, Any]:
    width = int(max(a.items.max(), b.items.max())) + 1
    (ratings_a, scores_a), (ratings_b, scores_b) = _by_item(a, width), _by_item(b, width)
    is_paired = len(a.items) == len(b.items) == np.isfinite(scores_a + scores_b).sum() and (
        np.array_equal(np.isnan(ratings_a), np.isnan(ratings_b))
    )
    span = a.found.bounds[1] - a.found.bounds[0]
    if is_paired:
        items = np.flatnonzero(~np.isnan(scores_a))
        ratings, scores = (ratings_a - ratings_b)[items], (scores_a - scores_b)[items]
        found = estimate_mean(ratings, scores, items, (-span, span), max(a.scarcity, b.scarcity))
        gap, variance, degrees = found.estimate, found.variance, found.degrees
    else:  # The two estimates err together as far as the same items were rated and scored.
        parts = [np.bincount(each.items, each.found.influence, width) for each in (a, b)]
        sizes = float(np.linalg.norm(parts[0]) * np.linalg.norm(parts[1]))
        together = float(parts[0] @ parts[1]) / sizes if sizes else 0.0
        own, other = a.found.variance, b.found.variance
        gap, degrees = a.found.estimate - b.found.estimate, min(a.found.degrees, b.found.degrees)
        variance = own + other - 2 * together * (own * other) ** 0.5
    se = variance**0.5 if variance > 0 else np.nan
    margin = special.stdtrit(degrees, (1 + confidence) / 2) * se
    low, high = np.clip([gap - margin, gap + margin], min(-span, gap), max(span, gap))
    return {
        **{"system_a": a.name, "system_b": b.name, "paired": is_paired},
        **{"difference": gap, "low": low, "high": high},
        "p": 2 * special.stdtr(degrees, -abs(gap) / se),
    }


def _by_item(system: System, width: int) -> tuple[Floats, Floats]:
    """The ratings and scores, each (items,), of a system that has one output for an item."""
    table = np.full((2, width), np.nan)
    table[:, system.items] = system.ratings, system.scores
    return table[0], table[1]


def _p_of_sample(system: System) -> float:
    """The chance that a random sample's scores would rank so far from the others'."""
    rated = ~np.isnan(system.ratings)
    ranks = pd.Series(system.scores).rank().to_numpy()
    ranks = ranks - ranks.mean()
    everyone, units = len(np.unique(system.items)), system.found.units
    variance = clustered_variance(ranks, system.items) * everyone / units * (1 - rated.mean())
    return (
        float(2 * special.ndtr(-abs(ranks[rated].mean()) / variance**0.5)) if variance > 0 else 1.0
    )
