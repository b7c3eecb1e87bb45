"""The raters themselves: how far they agree, and how one of them would do as a metric."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.estimation import Estimation, too_little
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.legacy import Row
from metaeval.analyses.ratings import Given, combine, given_ratings, given_votes, on_one_scale
from metaeval.arrays import Bools, Floats
from metaeval.data.dataset import Dataset
from metaeval.stats.alpha import Scale, krippendorff_alpha
from metaeval.stats.names import CLASSIFIER_COEFFICIENTS
from metaeval.stats.sample import Sample, Votes, code_count, distinct_count
from metaeval.stats.votes import vote_sample
from metaeval.stats.weights import generator
from metaeval.wording import agreement as say
from metaeval.wording.note import Note, joined

RATERS = "raters"
FEWEST_CANDIDATES = 10
MOST_ROUNDS = 10
_SYSTEM_ROUNDS = 24
# Past this many rows over all rounds, another round costs time and adds no precision worth having.
_ROUND_ROWS = 200_000


def label_in_ceilings(metric: str) -> str:
    """`raters` is people's own row there, so a metric of that name is told apart."""
    return f"{metric} (metric)" if metric.replace(" (metric)", "") == RATERS else metric


def rater_row(dataset: Dataset, aligned: Aligned) -> Row:
    """Alpha over the candidates, or the pairs that were voted on, that were rated twice or more."""
    dataset, repeats = _without_repeats(dataset, aligned.dimension)
    if aligned.kind == "preference":
        _, units, values = given_votes(dataset, aligned.dimension).by_pair()
        frame = dataset.preferences
    else:
        given = given_ratings(dataset, aligned.dimension)
        units, values, frame = given.candidates, given.values, dataset.ratings
    names = frame["rater"][frame["dimension"] == aligned.dimension]
    sizes = np.bincount(units)
    shared = int((sizes > 1).sum())
    alphas = {scale: krippendorff_alpha(values, units, scale) for scale in get_args(Scale)}
    note = None
    if not shared:
        note = say.NO_SECOND_RATER
    elif np.isnan(alphas["interval"]):
        note = say.ALPHA_UNDEFINED
    elif shared < FEWEST_CANDIDATES:
        note = say.rough_alpha(shared)
    return {f"alpha_{scale}": alpha for scale, alpha in alphas.items()} | {
        "dimension": aligned.dimension,
        "candidates": shared,
        "ratings": int(sizes[sizes > 1].sum()),
        "raters": names[names != ""].nunique() or np.nan,
        "note": joined(note, say.repeats_left_out(repeats) if repeats else None),
    }


def ceiling_estimation(
    dataset: Dataset, aligned: Aligned, estimation: Estimation
) -> Estimation | None:
    """Set one rating of each candidate aside, as if it were a metric's score.

    It and the metrics are then measured against that candidate's other ratings. Returns None
    where the estimation has no such counterpart.
    """
    if estimation.refusal or set(estimation.coefficients) & set(CLASSIFIER_COEFFICIENTS):
        return None
    remarks: list[Note] = []
    if estimation.on_votes:
        votes = given_votes(_without_repeats(dataset, aligned.dimension)[0], aligned.dimension)
        votes = votes.among(np.bincount(aligned.candidates, minlength=len(dataset)) > 0)
        rounds = _vote_rounds(vote_sample(aligned.sample, votes), votes)
    elif aligned.kind == "preference":
        return None
    else:
        given = given_ratings(_without_repeats(dataset, aligned.dimension)[0], aligned.dimension)
        rounds, remarks = _rating_rounds(given, estimation)
    if not rounds:
        return None
    ceiling = replace(
        estimation,
        metrics=(RATERS, *map(label_in_ceilings, estimation.metrics)),
        sample=rounds[0],
        further_rounds=tuple(rounds[1:]),
        remarks=tuple(remarks),
    )
    return replace(ceiling, refusal=too_little(ceiling))


def _without_repeats(dataset: Dataset, dimension: str) -> tuple[Dataset, int]:
    """Keep each rater once for a candidate or a pair: agreeing with oneself is no agreement."""
    ratings, votes = dataset.ratings, dataset.preferences
    again, voted_again = _repeats(ratings, dimension), _repeats(votes, dimension)
    if not (count := int(again.sum() + voted_again.sum())):
        return dataset, 0
    return replace(dataset, ratings=ratings[~again], preferences=votes[~voted_again]), count


def _repeats(frame: pd.DataFrame, dimension: str) -> Bools:
    own = ((frame["dimension"] == dimension) & (frame["rater"] != "")).to_numpy(dtype=bool)
    if not own.any():
        return own
    sides = frame.loc[own, ["a", "b"] if "a" in frame else ["candidate"]].to_numpy(dtype=np.int64)
    keys = pd.DataFrame(np.sort(sides, axis=1)).assign(rater=frame["rater"].array[own])
    repeats = np.zeros(len(frame), dtype=bool)
    repeats[own] = keys.duplicated()
    return repeats


def _rating_rounds(given: Given, estimation: Estimation) -> tuple[list[Sample], list[Note]]:
    """In each round, every candidate's next rating is set aside."""
    sizes = np.bincount(given.candidates)
    if sizes.max() < 2:
        return [], []
    candidates, rows = np.unique(estimation.candidates, return_index=True)
    shared = sizes[candidates] > 1
    candidates, rows = candidates[shared], rows[shared]
    if not len(rows):
        return [], []
    given = on_one_scale(given, estimation.dimension, estimation.pool)[0]
    kept = np.flatnonzero(np.isin(given.candidates, candidates))
    sizes = sizes[candidates]
    owners, firsts = np.repeat(np.arange(len(rows)), sizes), np.cumsum(sizes) - sizes
    base, rounds = estimation.sample.take(rows), []
    affordable = max(1, _ROUND_ROWS // len(rows))
    turns = min(sizes.max(), MOST_ROUNDS, affordable)
    # Where the panel changes, who is set aside together is luck, which a few systems feel most.
    one_panel = given.raters is not None and distinct_count(given.raters[kept]) == sizes.min()
    shuffles = 1
    if estimation.level == "system" and not one_panel:
        shuffles = max(1, min(_SYSTEM_ROUNDS, affordable) // turns)
    rng = generator(estimation.plan.seed, "raters")
    for _ in range(shuffles):
        # With ids, a round is the same rater's wherever the panel is the same.
        places = rng.permutation(len(given.values))
        if given.raters is not None:
            places = rng.permutation(code_count(given.raters))[given.raters]
        values = given.values[kept[np.lexsort((places[kept], given.candidates[kept]))]]
        for turn in range(turns):
            aside = firsts + turn % sizes
            others = combine(np.delete(values, aside), np.delete(owners, aside), estimation.pool)
            rounds.append(_with_rater(base, values[aside], others))
    return rounds, [say.some_rounds(int(turns))] if turns < sizes.max() else []


def _vote_rounds(sample: Sample, votes: Votes) -> list[Sample]:
    """Accuracy is a mean over votes, so one round can set each against the others on its pair."""
    _, units, values = votes.by_pair()
    rows = np.flatnonzero(np.bincount(units)[units] > 1)
    others = np.sign(np.bincount(units, values)[units] - values)
    others *= np.where(votes.a < votes.b, 1, -1)
    return [_with_rater(sample.take(rows), votes.values[rows], others[rows])] if len(rows) else []


def _with_rater(sample: Sample, aside: Floats, others: Floats) -> Sample:
    return replace(
        sample,
        scores=np.vstack([aside, sample.scores]),
        ratings=others,
        corpora={at + 1: corpus for at, corpus in sample.corpora.items()},
    )
