"""Predicts ratings, or votes, from scores: an additive model, fitted by ridge regression.

    prediction = logistic(intercept + sum over the parts of curve(the part's score))

A part enters the regression twice, as its value and as its percentile. Both are straight between
the quartiles of the training rows and flat beyond their ends, so their sum is one small curve.
Cross-validation chooses the penalty. The logistic step is Platt's scaling: it keeps the order, and
puts predictions between 0 and 1 with the ratings' mean. On votes it is a Bradley-Terry model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from metaeval.arrays import Bools, Floats, Ints
from metaeval.stats.bootstrap import estimate, estimate_votes, vote_sample
from metaeval.stats.sample import Sample
from metaeval.stats.weights import Plan, item_folds

FOLDS = 10
_INNER_FOLDS = 5
_QUARTILES = (0, 0.25, 0.5, 0.75, 1)
_PENALTIES = np.array([0.001, 0.01, 0.1, 1, 10])  # For each row, on standardised columns.
# Where nothing predicts the ratings, predictions stay near their mean and still keep their order.
_LEAST_SLOPE = 0.01


@dataclass(frozen=True, eq=False)
class Model:
    """curves: by the position of a part, its knots and the curve's height at each."""

    curves: Mapping[int, tuple[Floats, Floats]]
    intercept: float = 0.0

    def terms(self, scores: Floats) -> Floats:
        """Map scores (parts, n) to heights (curves, n)."""
        heights = [np.interp(scores[part], *curve) for part, curve in self.curves.items()]
        return np.reshape(heights, (-1, scores.shape[1]))

    def predict(self, scores: Floats) -> Floats:
        predictions: Floats = special.expit(self.intercept + self.terms(scores).sum(axis=0))
        return predictions


def learn(sample: Sample, may_stand_alone: Bools, seed: int) -> Model:
    """The regression, or one part alone if that agrees better by more than luck would give it.

    sample: its scores are the parts', and its ratings lie between 0 and 1.
    may_stand_alone: shape (parts,).
    """
    varying = np.flatnonzero(np.ptp(sample.scores, axis=1) > 0) if len(sample) else ()
    if not len(varying) or not len(_rows(sample)):
        return Model({})
    if len(sample.scores) == 1:
        return learn_one(sample, 0)
    model, held_out = _regression(sample, varying, seed)
    rows, singles = _rows(sample), [part for part in varying if may_stand_alone[part]]
    rivals = replace(rows, scores=np.vstack([held_out, rows.scores[singles]]))
    agreement = np.nan_to_num(_agreement(rivals, on_votes=sample.votes is not None))
    # The best of many single parts was not held out, and so is flattered.
    agreement[0] += len(rows) ** -0.5
    if best := int(agreement.argmax()):
        return learn_one(sample, int(singles[best - 1]))
    return _scaled(model, held_out, sample)


def learn_one(sample: Sample, part: int) -> Model:
    """One part on the ratings' scale, in its own order well beyond the scores that were seen."""
    scores = sample.scores[part]
    knots = np.array([scores.min(), scores.max()]) + np.array([-1, 1]) * np.ptp(scores)
    model = Model({part: (knots, knots - np.average(scores, weights=sample.sampling.weights))})
    return _scaled(
        model, _rows(replace(sample, scores=model.terms(sample.scores))).scores[0], sample
    )


def held_out_predictions(predictions: Floats, folds: Ints) -> Floats:
    """Each row's prediction by the model that did not see it, on a scale that the folds share.

    predictions: (folds, n), of every model for every row. folds: (n,).

    A fold with high ratings leaves low ones to learn from, so its own predictions are low. Pooled
    as they are, they would run against the ratings, and break ties that one model keeps. Quantile
    normalisation (Bolstad et al. 2003) takes only its rank from each model.
    """
    ordered = np.sort(predictions, axis=1)
    shared, pooled = ordered.mean(axis=0), np.empty(len(folds))
    for fold, own in enumerate(ordered):
        values = predictions[fold, folds == fold]
        ranks = (np.searchsorted(own, values) + np.searchsorted(own, values, "right") - 1) / 2
        pooled[folds == fold] = np.interp(ranks, np.arange(len(shared)), shared)
    return pooled


def _rows(sample: Sample) -> Sample:
    """What is regressed: the ratings, or the votes on the differences between their sides."""
    return sample if sample.votes is None else vote_sample(sample, sample.votes)


def _weights(rows: Sample) -> Floats:
    weights = rows.sampling.weights
    return np.ones(len(rows)) if weights is None else weights / weights.mean()


def _regression(sample: Sample, parts: Sequence[int] | Ints, seed: int) -> tuple[Model, Floats]:
    """The model before its logistic step, and its cross-validated values for `_rows`."""
    from sklearn.linear_model import ridge_regression

    bases = [_basis(sample.scores[part], _weights(sample)) for part in parts]
    columns = [
        np.interp(sample.scores[part], knots, heights)
        for part, (knots, both) in zip(parts, bases, strict=True)
        for heights in both
    ]
    rows = _rows(replace(sample, scores=np.array(columns)))
    weights = _weights(rows)
    mean = 0 if sample.votes is not None else np.average(rows.ratings, weights=weights)
    ratings, root = rows.ratings - mean, np.sqrt(weights)
    inputs, targets = (rows.scores * root).T, np.tile(ratings * root, (len(_PENALTIES), 1)).T

    def slopes(used: Bools) -> Floats:
        """Shape (penalties, columns)."""
        alphas = _PENALTIES * used.sum()
        return np.asarray(
            ridge_regression(
                inputs[used], targets[used], alphas, solver="cholesky", check_input=False
            )
        )

    folds = item_folds(rows.clusters, _INNER_FOLDS, seed)
    held_out = np.zeros((len(_PENALTIES), len(rows)))
    for fold in np.unique(folds) if folds.any() else ():
        held_out[:, folds == fold] = slopes(folds != fold) @ rows.scores[:, folds == fold]
    best = ((held_out - ratings) ** 2 @ weights).argmin()
    pairs = slopes(np.ones(len(rows), dtype=bool))[best].reshape(-1, 2)
    curves = {
        int(part): (knots, pair @ both)
        for part, (knots, both), pair in zip(parts, bases, pairs, strict=True)
    }
    return Model(curves), held_out[best]


def _basis(scores: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The knots, and the standardised value and percentile at each, shape (2, knots)."""
    ordered = np.sort(scores)
    knots = np.unique(ordered[np.rint(np.multiply(_QUARTILES, len(scores) - 1)).astype(int)])
    ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
    both = np.array([knots, ranks], dtype=float)
    for heights in both:
        column = np.interp(scores, knots, heights)
        mean = weights @ column / len(scores)
        heights[:] = (heights - mean) / np.sqrt(weights @ (column - mean) ** 2 / len(scores))
    return knots, both


def _agreement(rows: Sample, on_votes: bool) -> Floats:
    """Kendall's tau-b, or on the same scale the accuracy on votes."""
    if on_votes:
        return 2 * estimate_votes(rows, "pooled", "pairwise_accuracy", Plan(draws=0)).estimates - 1
    return estimate(rows, "pooled", "kendall", Plan(draws=0)).estimates


def _scaled(model: Model, values: Floats, sample: Sample) -> Model:
    """Platt's scaling, from the model's `values` for `_rows`. A rating of 0.8 is 0.8 of a yes."""
    from sklearn.linear_model import LogisticRegression

    rows, on_votes = _rows(sample), sample.votes is not None
    shares, weights = (rows.ratings + 1) / 2 if on_votes else rows.ratings, _weights(rows)
    spread, mean = values.std() or 1.0, np.average(shares, weights=weights)
    slope, intercept = 0.0, 0.0
    if on_votes or 0 < mean < 1:
        regression = LogisticRegression(C=100, fit_intercept=not on_votes, solver="newton-cholesky")
        regression.fit(
            np.tile(values / spread, 2)[:, None],
            np.repeat([1, 0], len(rows)),
            np.concatenate([weights * shares, weights * (1 - shares)]),
        )
        slope, intercept = regression.coef_.item(), np.ravel(regression.intercept_)[0]
    if slope < _LEAST_SLOPE:
        slope = _LEAST_SLOPE
        intercept = 0.0 if on_votes else special.logit(np.clip(mean, 1e-6, 1 - 1e-6))
    curves = {part: (x, y * slope / spread) for part, (x, y) in model.curves.items()}
    return Model(curves, float(intercept))
