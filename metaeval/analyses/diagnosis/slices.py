"""Agreement in each slice of the data, and whether it falls short of the rest."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.diagnosis.groupings import RATING, Grouping, groupings
from metaeval.analyses.diagnosis.pairs import vote_noise
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS, DiagnosisSample, measure, take_rows
from metaeval.analyses.diagnosis.shortfall import Shortfall, measure_shortfall
from metaeval.analyses.legacy import Row
from metaeval.analyses.options import DiagnosisOptions
from metaeval.arrays import Bools, Floats
from metaeval.data.dataset import Dataset
from metaeval.stats.levels import pooled_on_subsets
from metaeval.stats.names import CLASSIFIER_COEFFICIENTS, CORRELATIONS, Coefficient
from metaeval.stats.sample import Votes
from metaeval.wording import diagnosis as say

# On the scale of Pearson's r.
SMALLEST_SHORTFALL = 0.15
_FEWEST_ROWS = 5


def find_slices(
    dataset: Dataset, sample: DiagnosisSample, board: Leaderboard | None, options: DiagnosisOptions
) -> Iterator[Row]:
    """One row per slice and metric. `flagged` is true where a shortfall is large enough to matter.

    The caller adjusts `p` over all tests, and clears the flags that do not survive.
    """
    coefficient = _coefficient(sample, board)
    for grouping in groupings(dataset, sample, options.by):
        yield from _slice(sample, grouping, coefficient, options)


def _coefficient(sample: DiagnosisSample, board: Leaderboard | None) -> Coefficient:
    """One that fits nothing. It is pooled, since a slice need not hold whole items."""
    if sample.aligned.votes is not None:
        return "pairwise_accuracy"
    if board and board.leader and board.coefficient in (*CORRELATIONS, *CLASSIFIER_COEFFICIENTS):
        return board.coefficient
    return "kendall"


def _slice(
    sample: DiagnosisSample,
    grouping: Grouping,
    coefficient: Coefficient,
    options: DiagnosisOptions,
) -> Iterator[Row]:
    shortfall = shortfall_in(sample, grouping)
    undefined = np.full(len(sample.metrics), np.nan)
    members = grouping.codes[sample.outputs] == np.arange(len(grouping.names))[:, None]
    rests = _in_the_rest(sample.aligned, members, coefficient, options)
    for code, (name, rest) in enumerate(zip(grouping.names, rests, strict=True)):
        inside = _part(sample.aligned, members[code], inside=True)
        estimates = low = high = undefined
        if _size(inside) >= _FEWEST_ROWS and (
            found := measure(inside, "pooled", coefficient, options)
        ):
            estimates = found.estimates
            if found.units.min() >= _FEWEST_ROWS:
                low, high = found.interval(options.confidence)
        for metric, label in enumerate(sample.metrics):
            tested = metric in sample.contenders
            size = shortfall.size[metric, code] if tested else np.nan
            lower = estimates[metric] < rest[metric]
            if _size(inside) < _FEWEST_ROWS:
                note: str = say.slice_too_small()
            elif np.isnan(estimates[metric]):
                note = say.slice_is_flat()
            elif tested and np.isnan(size):
                note = say.slice_untested(FEWEST_ITEMS)
            else:
                note = say.slice_is_narrow() if lower and shortfall.narrow[metric, code] else ""
            # A metric that is constant in a slice has no estimate there, and has failed.
            seen = lower or (np.isnan(estimates[metric]) and np.isfinite(rest[metric]))
            yield {
                "dimension": sample.dimension,
                "by": grouping.by,
                "slice": name,
                "metric": label,
                "level": "pooled",
                "coefficient": coefficient,
                "n": _size(inside),
                "estimate": estimates[metric],
                "low": low[metric],
                "high": high[metric],
                "rest": rest[metric],
                "difference": estimates[metric] - rest[metric],
                "shortfall": size,
                "p": shortfall.p[metric, code] if tested else np.nan,
                "flagged": seen and size >= SMALLEST_SHORTFALL,
                "note": note,
            }


def _size(aligned: Aligned) -> int:
    return len(aligned.ratings if aligned.votes is None else aligned.votes.values)


def _in_the_rest(
    aligned: Aligned, members: Bools, coefficient: Coefficient, options: DiagnosisOptions
) -> Floats:
    """Each metric's figure outside each slice (slices, metrics), from `members` (slices, rows)."""
    rests = np.full((len(members), len(aligned.metrics)), np.nan)
    if coefficient in CORRELATIONS:
        enough = (~members).sum(axis=1) >= _FEWEST_ROWS
        rests[enough] = pooled_on_subsets(aligned.sample, coefficient, ~members)[enough]
        return rests
    for rest, own in zip(rests, members, strict=True):
        outside = _part(aligned, own, inside=False)
        if _size(outside) >= _FEWEST_ROWS and (
            found := measure(outside, "pooled", coefficient, options, intervals=False)
        ):
            rest[:] = found.estimates
    return rests


def _part(aligned: Aligned, members: Bools, *, inside: bool) -> Aligned:
    """A slice or the rest. A vote is in each slice that holds one of its two candidates."""
    votes = aligned.votes
    if votes is None:
        return take_rows(aligned, members == inside)
    kept = (members[votes.a] | members[votes.b]) == inside
    return replace(aligned, votes=Votes(votes.a[kept], votes.b[kept], votes.values[kept]))


def shortfall_in(sample: DiagnosisSample, grouping: Grouping) -> Shortfall:
    votes, noise = sample.aligned.votes, None
    outputs, scores, ratings = (
        np.arange(len(sample)),
        sample.score_percentiles,
        sample.rating_percentiles,
    )
    if votes is not None:
        # Each vote is seen from both sides: which candidate did the metric pick, and which won?
        outputs, rivals = np.concatenate([votes.a, votes.b]), np.concatenate([votes.b, votes.a])
        scores = np.sign(sample.scores[:, outputs] - sample.scores[:, rivals])
        ratings = np.concatenate([votes.values, -votes.values])
        noise = vote_noise(votes)
        noise = None if noise is None else np.concatenate([noise, -noise])
    elif sample.noise_is_measured:
        outputs = np.flatnonzero(np.isfinite(sample.spread))
        first, second = sample.halves[:, outputs]
        scores, ratings, noise = scores[:, outputs], (first + second) / 2, (first - second) / 2
    # Candidates in no slice still belong to the rest, so they get a last code of their own.
    count = len(grouping.names)
    codes = np.where(grouping.codes < 0, count, grouping.codes)[outputs]
    return measure_shortfall(
        scores,
        ratings,
        noise,
        sample.items[outputs],
        codes,
        count + 1,
        by_rating=grouping.by == RATING,
    )
