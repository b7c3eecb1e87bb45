"""Partial correlation: what is left of scores and ratings once a covariate is held fixed.

Ranks are regressed on a linear spline of the covariate's rank, so that a curved relation is taken
out too. Pearson's r between the residuals is then a partial Spearman correlation. The fit moves
that r only to second order, so a bootstrap can draw the residuals as they are.
"""

from dataclasses import replace

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.stats.sample import Sample, Votes

_ROWS_A_PIECE, _MOST_PIECES = 50, 8
# Ranks lie between 0 and 1, so a residual below this is float noise.
_NOTHING_LEFT = 1e-7


def residual_sample(sample: Sample, covariate: Floats, groups: Ints | None = None) -> Sample:
    """The residuals of scores and ratings. With `groups`, each group's mean is held fixed too."""
    weights = np.ones(len(sample)) if sample.sampling.weights is None else sample.sampling.weights
    groups = np.zeros_like(sample.items) if groups is None else groups
    totals = np.bincount(groups, weights)

    def centred(rows: Floats) -> Floats:
        return np.array([r - (np.bincount(groups, weights * r) / totals)[groups] for r in rows])

    ranks = np.array([_ranks(each, weights) for each in (sample.ratings, *sample.scores)])
    left = _residuals(centred(ranks), centred(_spline(_ranks(covariate, weights))), weights)
    return replace(sample, ratings=left[0], scores=left[1:])


def residual_votes(sample: Sample, votes: Votes, covariate: Floats) -> Sample:
    """The same for people's votes and those that each metric casts, given both sides' covariate.

    Each vote comes twice, once either way round, since it means nothing which side is first.
    """
    a, b = np.append(votes.a, votes.b), np.append(votes.b, votes.a)
    values = np.append(votes.values, -votes.values)
    cast = np.vstack([values, np.sign(sample.scores[:, a] - sample.scores[:, b])])
    places = _ranks(covariate, np.ones(len(sample)))
    own, lead = _spline(places), places[a] - places[b]
    steps = np.sign(lead) * np.vstack([np.ones(len(a)), _spline(np.abs(lead))])
    left = _residuals(cast, np.vstack([own[:, a] - own[:, b], steps]), np.ones(len(a)))
    rows = np.tile(votes.a, 2)
    return Sample(left[1:], left[0], sample.items[rows], sampling=sample.sampling.take(rows))


def _ranks(values: Floats, weights: Floats) -> Floats:
    """Weighted midranks, from 0 to 1."""
    codes = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(codes, weights) / weights.sum()
    ranks: Floats = (shares.cumsum() - shares / 2)[codes]
    return ranks


def _spline(values: Floats) -> Floats:
    """A basis (pieces, n) for a line that bends at the quantiles of `values`."""
    pieces = min(max(len(values) // _ROWS_A_PIECE, 1), _MOST_PIECES)
    knots = np.unique(np.quantile(values, np.arange(pieces) / pieces))
    return np.maximum(values - knots[:, None], 0)


def _residuals(outcomes: Floats, basis: Floats, weights: Floats) -> Floats:
    """Of weighted least squares, shape (outcomes, n). An outcome that it explains has all zeros."""
    root = np.sqrt(weights)
    slopes = np.linalg.lstsq((basis * root).T, (outcomes * root).T, rcond=1e-9)[0]
    left = outcomes - slopes.T @ basis
    return np.where(np.abs(left).max(axis=1, keepdims=True) < _NOTHING_LEFT, 0.0, left)
