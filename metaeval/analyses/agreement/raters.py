"""The raters themselves: how far they agree, and how one of them would do as a metric."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import isnan, nan
from typing import Annotated, get_args

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.correlations import correlation_rows
from metaeval.analyses.agreement.estimation import Estimation, estimations_of, too_little
from metaeval.analyses.agreement.leaderboard import Correlation, Leaderboard
from metaeval.analyses.alignment import Aligned, sampling_of
from metaeval.analyses.analysis import Analysis
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.missing import Part
from metaeval.analyses.outcome import Found
from metaeval.analyses.ratings import RawRatings, combine, on_one_scale, raw_ratings, raw_votes
from metaeval.analyses.strength import titled
from metaeval.analyses.tables import (
    CoefficientName,
    Dimension,
    Estimate,
    High,
    LevelName,
    Low,
    MetricLabel,
    Note,
    Row,
    Size,
)
from metaeval.analyses.view import View
from metaeval.arrays import Bools, Floats
from metaeval.data.dataset import Dataset
from metaeval.findings import Finding, joined, method, notice
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, decimal
from metaeval.render.cells import count_text, interval, number, table_of
from metaeval.render.document import Block, Cell, Table
from metaeval.stats.bootstrap import vote_sample
from metaeval.stats.names import CLASSIFIER_COEFFICIENTS
from metaeval.stats.raters import Scale, krippendorff_alpha
from metaeval.stats.sample import Sample, Votes, code_count, distinct_count
from metaeval.stats.weights import generator

_MOST_METRICS = 15
RATERS = "raters"
FEWEST_CANDIDATES = 10
MOST_ROUNDS = 10
_SYSTEM_ROUNDS = 24
# Past this many rows over all rounds, another round costs time and adds no precision worth having.
_ROUND_ROWS = 200_000


class RaterAgreement(Row, table="raters"):
    """a dimension"""

    dimension: Dimension
    alpha_nominal: Annotated[float, "Krippendorff's alpha, for nominal ratings"] = nan
    alpha_ordinal: Annotated[float, "Krippendorff's alpha, for ordinal ratings"] = nan
    alpha_interval: Annotated[float, "Krippendorff's alpha, for interval ratings"] = nan
    candidates: Annotated[int, "the outputs that were rated twice or more"]
    ratings: Annotated[int, "their ratings"]
    raters: Annotated[int | None, "the raters with an id"]
    note: Note = None


class Ceiling(Row, table="ceilings"):
    """one rater (`metric` is `raters`) or a metric, against the other raters"""

    dimension: Dimension
    level: LevelName
    coefficient: CoefficientName
    metric: MetricLabel
    estimate: Estimate = nan
    low: Low = nan
    high: High = nan
    n: Size
    note: Note = None


def _measure(run: Run) -> Iterator[Found]:
    for evidence in run.dimensions:
        agreement = _rater_agreement(run.dataset, evidence.aligned)
        yield agreement
        if agreement.candidates:  # One rater needs a second.
            yield from _ceilings(evidence)


def _ceilings(evidence: Evidence) -> list[Ceiling]:
    """Each metric on its own rows, and people on every rated row."""
    rows = [row for part in evidence.parts for row in _against_the_others(evidence, part)]
    if evidence.parts[0].aligned is not evidence.aligned:
        complete = Scores("", np.arange(len(evidence.dataset), dtype=float))  # Any will do.
        everything = Part.of(evidence.dataset, [complete], evidence.dimension, evidence.options)
        people = [row for row in _against_the_others(evidence, everything) if row.metric == RATERS]
        rows = [*people, *(row for row in rows if row.metric != RATERS)]
    rows.sort(key=lambda row: evidence.cells.index((row.level, row.coefficient)))
    return [Ceiling(**{name: getattr(row, name) for name in Ceiling.columns}) for row in rows]


def _against_the_others(evidence: Evidence, part: Part) -> Iterator[Correlation]:
    dataset, options = evidence.dataset, evidence.options
    for estimation in estimations_of(dataset, part.scores, part.aligned, evidence.cells, options):
        if ceiling := ceiling_estimation(dataset, part.aligned, estimation):
            found = ceiling.run(options.tau_threshold)
            for name in ceiling.coefficients:
                yield from correlation_rows(
                    ceiling,
                    name,
                    found.get(name),
                    ceiling.metrics,
                    options.confidence,
                    options.interval,
                )


def label_in_ceilings(metric: str) -> str:
    """`raters` is people's own row there, so a metric of that name is told apart."""
    return f"{metric} (metric)" if metric.replace(" (metric)", "") == RATERS else metric


def _rater_agreement(dataset: Dataset, aligned: Aligned) -> RaterAgreement:
    """Alpha over the candidates, or the pairs that were voted on, that were rated twice or more."""
    dataset, repeats = _without_repeats(dataset, aligned.dimension)
    if aligned.kind == "preference":
        _, units, values = raw_votes(dataset, aligned.dimension).by_pair()
        frame, weights = dataset.preferences, None
    else:
        given = raw_ratings(dataset, aligned.dimension)
        units, values, frame = given.candidates, given.values, dataset.ratings
        weights = sampling_of(dataset, aligned.dimension, units).weights
    names = frame["rater"][frame["dimension"] == aligned.dimension]
    sizes = np.bincount(units)
    shared = int((sizes > 1).sum())
    alphas = {scale: krippendorff_alpha(values, units, scale, weights) for scale in get_args(Scale)}
    notes = []
    if not shared:
        text = "Nothing was rated by two raters, so agreement among raters is unknown."
        notes.append(notice("no_second_rater", text))
    elif np.isnan(alphas["interval"]):
        text = "Every repeated rating is the same, which leaves alpha undefined."
        notes.append(notice("alpha_undefined", text))
    elif shared < FEWEST_CANDIDATES:
        notes.append(notice("rough_alpha", f"Only {shared} were rated twice, so alpha is rough."))
    if repeats:
        text = f"Left out: {counted(repeats, 'repeat')} by a rater of what they had already rated."
        notes.append(notice("repeats_left_out", text))
    return RaterAgreement(
        dimension=aligned.dimension,
        alpha_nominal=alphas["nominal"],
        alpha_ordinal=alphas["ordinal"],
        alpha_interval=alphas["interval"],
        candidates=shared,
        ratings=int(sizes[sizes > 1].sum()),
        raters=names[names != ""].nunique() or None,
        note=joined(*notes),
    )


def ceiling_estimation(
    dataset: Dataset, aligned: Aligned, estimation: Estimation
) -> Estimation | None:
    """Set one rating of each candidate aside, as if it were a metric's score.

    It and the metrics are then measured against that candidate's other ratings. Returns None
    where the estimation has no such counterpart.
    """
    if estimation.refusal or set(estimation.coefficients) & set(CLASSIFIER_COEFFICIENTS):
        return None
    remarks: list[Finding] = []
    if estimation.on_votes:
        votes = raw_votes(_without_repeats(dataset, aligned.dimension)[0], aligned.dimension)
        votes = votes.among(np.bincount(aligned.candidates, minlength=len(dataset)) > 0)
        rounds = _vote_rounds(vote_sample(aligned.sample, votes), votes)
    elif aligned.kind == "preference":
        return None
    else:
        given = raw_ratings(_without_repeats(dataset, aligned.dimension)[0], aligned.dimension)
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


def _rating_rounds(given: RawRatings, estimation: Estimation) -> tuple[list[Sample], list[Finding]]:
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
    text = f"Up to {turns} of each candidate's ratings were set aside in turn."
    return rounds, [method("some_rounds", text)] if turns < sizes.max() else []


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


def rater_and_leader(rows: Iterable[Row], board: Leaderboard) -> tuple[Ceiling, Ceiling] | None:
    """One rater and the leader, each against the other raters, if both have an interval."""
    found = {
        row.metric: row
        for row in rows
        if isinstance(row, Ceiling)
        and (row.level, row.coefficient) == (board.level, board.coefficient)
        and not isnan(row.low)
    }
    one, leader = found.get(RATERS), found.get(label_in_ceilings(board.leader))
    return (one, leader) if one and leader else None


def _conclude(evidence: Evidence, rows: Sequence[Row]) -> Iterator[Finding]:
    board = evidence.uses.get("outputs")
    if not board or not (both := rater_and_leader(rows, board)):
        return
    one, leader = both
    rater = "labeller" if evidence.dataset.origin.model_labelled else "rater"
    text = (
        f"One {rater} agrees with the other {rater}s {'in' if board.counts_votes else 'at'} "
        f"{titled(board, one.estimate)}; {board.leader} reaches "
        f"{decimal(leader.estimate, board.counts_votes)}"
    )
    if leader.low > one.high:
        text += ", which is clearly more"
    elif not leader.high < one.low:
        text += ", which is not clearly different"
    yield notice("ceiling", f"{text}.").in_verdict("ceiling", evidence.dimension, board.leader)


def alpha_table(view: View) -> list[Table]:
    alphas = view.table(RaterAgreement)
    if alphas.empty or alphas["alpha_nominal"].isna().all():
        return []
    return table_of(
        "Do the raters agree with each other? Krippendorff's alpha is 1 if they always do, and 0 "
        "if only by chance. It is given for three ways of reading the scale.",
        alphas,
        {
            "As labels (nominal)": number("alpha_nominal"),
            "As ranks (ordinal)": number("alpha_ordinal"),
            "As numbers (interval)": number("alpha_interval"),
            "Pairs judged twice or more"
            if view.has_votes
            else "Outputs rated twice or more": number("candidates", count_text),
            "Votes" if view.has_votes else "Ratings": number("ratings", count_text),
            "Raters": number("raters", count_text),
        },
    )


def _section(view: View) -> list[Block]:
    if not (agreement := alpha_table(view)):
        return []
    if view.table(Ceiling).empty or (rows := view.at_headline(Ceiling)).empty:
        return [*agreement]
    ceiling = table_of(
        "Is a metric as good as a rater? One rater, and each metric, against the other raters, as "
        f"{view.statistic}.",
        pd.concat([rows[rows["metric"] == RATERS], view.best_few(rows, _MOST_METRICS)]),
        {
            "Rater or metric": lambda row: (
                Cell("one rater", strong=True) if row["metric"] == RATERS else Cell(row["metric"])
            ),
            "Agreement": number("estimate", strong=lambda row: row["metric"] == RATERS),
            f"{view.confidence} interval": interval(),
            **view.sizes_if_unequal(rows),
        },
        "ceiling",
    )
    return [*agreement, *ceiling]


RATER_AGREEMENT = Analysis(
    [RaterAgreement, Ceiling],
    _measure,
    conclude=_conclude,
    sections={"How well do the raters agree?": _section},
)
