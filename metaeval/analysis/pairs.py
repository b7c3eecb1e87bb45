"""A bounded number of the pairs of candidates that the raters put in order."""

import numpy as np

from metaeval.analysis.judged import Judged
from metaeval.analysis.pooling import group_means
from metaeval.arrays import Floats, Ints
from metaeval.stats.sample import Votes

_MOST_PAIRS = 100_000


def sample_pairs(judged: Judged, seed: int, *, across_items: bool) -> Ints:
    """Lines of `judged`, shape (2, pairs), the better rated first. No pair comes twice.

    These are the pairs that were voted on, or else pairs on one item, or of any two candidates.
    """
    if judged.aligned.votes is not None:
        pairs, margins = _voted_pairs(judged.aligned.votes, len(judged))
    else:
        groups = np.zeros_like(judged.items) if across_items else judged.items
        pairs = _pairs_within(groups, np.random.default_rng(seed))
        margins = judged.ratings[pairs[0]] - judged.ratings[pairs[1]]
    return np.where(margins > 0, pairs, pairs[::-1])[:, margins != 0]


def _voted_pairs(votes: Votes, lines: int) -> tuple[Ints, Floats]:
    """The distinct pairs, shape (2, pairs), and each one's mean vote for its first candidate."""
    keys = np.minimum(votes.a, votes.b) * lines + np.maximum(votes.a, votes.b)
    keys, pair = np.unique(keys, return_inverse=True)
    margins = group_means(np.sign(votes.b - votes.a) * votes.values, pair)
    return np.array(divmod(keys, lines)), margins


def _pairs_within(groups: Ints, generator: np.random.Generator) -> Ints:
    order = np.argsort(groups, kind="stable")
    # Number the pairs: each line pairs with the lines that follow it in its group.
    later = np.cumsum(np.bincount(groups))[groups[order]] - np.arange(len(order)) - 1
    ends = np.cumsum(later)
    if ends[-1] <= _MOST_PAIRS:
        numbers = np.arange(ends[-1])
    else:
        numbers = np.unique(generator.integers(ends[-1], size=_MOST_PAIRS))
    first = np.searchsorted(ends, numbers, side="right")
    return order[np.array([first, first + ends[first] - numbers])]
