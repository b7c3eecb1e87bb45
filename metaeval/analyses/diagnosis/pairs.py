"""A bounded number of the pairs of candidates that the raters put in order."""

from dataclasses import replace

import numpy as np

from metaeval.analyses.diagnosis.sample import DiagnosisSample
from metaeval.analyses.ratings import group_means
from metaeval.arrays import Floats, Ints
from metaeval.stats.sample import Votes

_MOST_PAIRS = 100_000


def sample_pairs(sample: DiagnosisSample, seed: int, *, across_items: bool) -> Ints:
    """Positions in `sample`, shape (2, pairs), the better rated first. No pair comes twice.

    These are the pairs that were voted on, or else pairs on one item, or of any two candidates.
    """
    if sample.aligned.votes is not None:
        pairs, pair, values = sample.aligned.votes.by_pair()
        margins = group_means(values, pair)
    else:
        groups = np.zeros_like(sample.items) if across_items else sample.items
        pairs = _pairs_within(groups, np.random.default_rng(seed))
        margins = sample.ratings[pairs[0]] - sample.ratings[pairs[1]]
    return np.where(margins > 0, pairs, pairs[::-1])[:, margins != 0]


def in_pairs(sample: DiagnosisSample, votes: Votes) -> DiagnosisSample:
    """The two outputs of each pair that was voted on, each rated by its share of that pair's votes.

    A share of all an output's votes would also show how strong its opponents were.
    """
    pairs, pair, values = votes.by_pair()
    step = 1 + pairs.shape[1] // _MOST_PAIRS
    rows, margins = pairs[:, ::step].T.ravel(), group_means(values, pair)[::step]
    return replace(
        sample,
        candidates=sample.candidates[rows],
        scores=sample.scores[:, rows],
        ratings=np.outer(margins, [1, -1]).ravel(),
        items=sample.items[rows],
        systems=None if sample.systems is None else sample.systems[rows],
        halves=sample.halves[:, rows],
        spread=sample.spread[rows],
        words=None if sample.words is None else sample.words[rows],
    )


def vote_noise(votes: Votes) -> Floats | None:
    """For each vote, a term with the variance of its noise. None if most pairs have one vote."""
    _, pair, values = votes.by_pair()
    counts = np.bincount(pair)[pair]
    several = counts > 1
    if several.mean() < 0.5:
        return None
    unbiased = np.sqrt(counts / np.maximum(counts - 1, 1) / several.mean())
    noise: Floats = (values - group_means(values, pair)[pair]) * unbiased
    return noise


def _pairs_within(groups: Ints, generator: np.random.Generator) -> Ints:
    order = np.argsort(groups, kind="stable")
    # Number the pairs: each output pairs with the outputs that follow it in its group.
    later = np.cumsum(np.bincount(groups))[groups[order]] - np.arange(len(order)) - 1
    ends = np.cumsum(later)
    if ends[-1] <= _MOST_PAIRS:
        numbers = np.arange(ends[-1])
    else:
        numbers = np.unique(generator.integers(ends[-1], size=_MOST_PAIRS))
    first = np.searchsorted(ends, numbers, side="right")
    return order[np.array([first, first + ends[first] - numbers])]
