"""A bounded number of the pairs of candidates that the raters put in order."""

import numpy as np

from metaeval.analysis.rated import Rated
from metaeval.arrays import Floats, Ints
from metaeval.data.dataset import Dataset

_MOST_PAIRS = 100_000


def sample_pairs(dataset: Dataset, rated: Rated, seed: int, *, across_items: bool) -> Ints:
    """Lines of `rated`, shape (2, pairs), the better rated first. No pair comes twice.

    These are the pairs that were voted on, or else pairs on one item, or of any two candidates.
    """
    if rated.aligned.kind == "preference":
        pairs, margins = voted_pairs(dataset, rated)
    else:
        groups = np.zeros_like(rated.items) if across_items else rated.items
        pairs = _pairs_within(groups, np.random.default_rng(seed))
        margins = rated.ratings[pairs[0]] - rated.ratings[pairs[1]]
    # Means of the same ratings in another order may differ in their last digits.
    ordered = np.abs(margins) > 1e-12 * np.abs(rated.ratings).max()
    return np.where(margins > 0, pairs, pairs[::-1])[:, ordered]


def voted_pairs(dataset: Dataset, rated: Rated) -> tuple[Ints, Floats]:
    """Lines of `rated`, shape (2, pairs), and each pair's mean vote for its first, from -1 to 1."""
    votes = dataset.preferences[dataset.preferences["dimension"] == rated.dimension]
    line_of = np.full(len(dataset), -1)
    line_of[rated.candidates] = np.arange(len(rated))
    a, b = line_of[votes[["a", "b"]].to_numpy(dtype=np.int64).T]
    turned = -1 if rated.dimension in dataset.lower_is_better else 1
    values = turned * np.sign(b - a) * votes["value"].to_numpy(dtype=float)
    kept = (a >= 0) & (b >= 0)
    keys = np.minimum(a, b) * len(rated) + np.maximum(a, b)
    keys, pair = np.unique(keys[kept], return_inverse=True)
    return np.array(divmod(keys, len(rated))), np.bincount(pair, values[kept]) / np.bincount(pair)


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
