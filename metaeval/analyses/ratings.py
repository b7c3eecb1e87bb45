"""From the ratings that were given to one rating a row."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from metaeval.analyses.options import Pool
from metaeval.arrays import Floats, Ints, ratio
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.findings import Finding, mark, notice
from metaeval.prose import counted
from metaeval.stats.raters import rater_offsets
from metaeval.stats.sample import Votes, clear_residue, code_count, snap_ties


@dataclass(frozen=True, eq=False)
class RawRatings:
    """One dimension's ratings, sign-flipped if need be so that higher is better. All (ratings,).

    raters: a code for each, or None where the raters have no ids.
    """

    candidates: Ints
    raters: Ints | None
    values: Floats


@dataclass(frozen=True, eq=False)
class PooledRatings:
    """The rated rows of one dimension, with the meanings that `Aligned` gives these fields.

    votes: between positions in `Dataset.candidates`.
    """

    kind: Literal["scale", "binary", "preference"]
    candidates: Ints
    ratings: Floats
    accepted: Floats | None = None
    votes: Votes | None = None
    notes: list[Finding] = field(default_factory=list)


def rating_sign(dataset: Dataset, dimension: str) -> float:
    return -1.0 if dimension in dataset.lower_is_better else 1.0


def raw_ratings(dataset: Dataset, dimension: str) -> RawRatings:
    ratings = dataset.ratings[dataset.ratings["dimension"] == dimension]
    raters, names = pd.factorize(ratings["rater"])
    return RawRatings(
        ratings["candidate"].to_numpy(dtype=np.int64),
        raters.astype(np.int64) if any(names) else None,
        ratings["value"].to_numpy(dtype=float) * rating_sign(dataset, dimension),
    )


def raw_votes(dataset: Dataset, dimension: str) -> Votes:
    votes = dataset.preferences[dataset.preferences["dimension"] == dimension]
    return Votes(
        votes["a"].to_numpy(dtype=np.int64),
        votes["b"].to_numpy(dtype=np.int64),
        votes["value"].to_numpy(dtype=float) * rating_sign(dataset, dimension),
    )


def pool_ratings(dataset: Dataset, dimension: str, pool: Pool) -> PooledRatings:
    given = raw_ratings(dataset, dimension)
    if not len(given.values):
        return win_shares(raw_votes(dataset, dimension))
    distinct, grades = np.unique(given.values, return_inverse=True)
    given, notes = on_one_scale(given, dimension, pool)
    if pool == "each":
        order = np.argsort(given.candidates, kind="stable")
        candidates, ratings = given.candidates[order], given.values[order]
        accepting = grades[order].astype(float)
    else:
        candidates, rows = np.unique(given.candidates, return_inverse=True)
        accepting = group_means(grades.astype(float), rows)
        ratings = combine(given.values, rows, pool)
    if len(distinct) != 2:
        return PooledRatings("scale", candidates, ratings, notes=notes)
    accepted = np.where(accepting == 0.5, np.nan, np.round(accepting))
    return PooledRatings("binary", candidates, ratings, accepted, notes=notes)


def win_shares(votes: Votes) -> PooledRatings:
    """Rate each candidate by the share of its votes that it won, a tie being half a win."""
    sides = np.concatenate([votes.a, votes.b])
    counts, leads = np.bincount(sides), np.concatenate([votes.values, -votes.values])
    wins, candidates = (counts + np.bincount(sides, leads)) / 2, np.flatnonzero(counts)
    return PooledRatings("preference", candidates, ratio(wins, counts)[candidates], votes=votes)


def combine(values: Floats, rows: Ints, pool: Pool) -> Floats:
    """Each row's median under `pool=median`, and otherwise its mean."""
    if pool == "median":
        combined = np.asarray(pd.Series(values).groupby(rows).median(), dtype=float)
    else:
        combined = group_means(values, rows)
    return snap_ties(combined) if len(combined) < len(values) else combined


def group_means(values: Floats, groups: Ints) -> Floats:
    """The mean of `values` (n,) for each group code, NaN for a code that does not occur."""
    sums, sizes = (np.bincount(groups, terms).astype(float) for terms in (values, np.abs(values)))
    return ratio(clear_residue(sums, sizes), np.bincount(groups).astype(float))


def on_one_scale(given: RawRatings, dimension: str, pool: Pool) -> tuple[RawRatings, list[Finding]]:
    """Under `z` and `adjusted`, take out how the raters differ."""
    if pool not in ("z", "adjusted"):
        return given, []
    if given.raters is None:
        raise InputError(
            f"--pool {pool} corrects for each rater, and the ratings of {dimension!r} name no "
            "rater. Name the column with --rater, or use --pool mean."
        )
    if pool == "z":
        return _standardise(given, given.raters, dimension)
    if np.bincount(given.candidates).max() < 2:
        text = (
            f"In {mark(dimension, 'dimension')}, no output was rated by two raters, so their "
            "offsets are unknown and --pool adjusted changes nothing."
        )
        return given, [notice("nothing_to_adjust", text)]
    offsets = rater_offsets(given.values, given.candidates, given.raters)
    return replace(given, values=snap_ties(given.values - offsets[given.raters])), []


def _standardise(
    given: RawRatings, raters: Ints, dimension: str
) -> tuple[RawRatings, list[Finding]]:
    """Give each rater's ratings a mean of 0 and a standard deviation of 1."""
    means = group_means(given.values, raters)[raters]
    centred = clear_residue(given.values - means, np.abs(given.values) + np.abs(means))
    spreads = np.sqrt(group_means(centred**2, raters))
    flat = int((spreads == 0).sum())
    text = (
        f"In {mark(dimension, 'dimension')}, {flat:,} of {counted(code_count(raters), 'rater')} "
        "never varied their rating. Once standardised, those ratings count as average."
    )
    notes = [notice("raters_never_varied", text)] if flat else []
    values = snap_ties(centred / np.where(spreads > 0, spreads, 1)[raters])
    return replace(given, values=values), notes


def rating_kind(dataset: Dataset, dimension: str) -> str:
    return pool_ratings(dataset, dimension, "mean").kind
