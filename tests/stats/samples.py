"""Small random samples, and plain versions of the coefficients to hold the kernels to."""

import itertools
import warnings

import numpy as np
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from metaeval.stats.sample import Sample


def random_sample(seed, systems=5, items=8, metrics=2, grades=5, step=0.5, missing=0.2):
    """Ragged, with ties on both sides. `grades` or `step` of 0 leave that side continuous."""
    rng = np.random.default_rng(seed)
    system, item = np.nonzero(rng.random((systems, items)) >= missing)
    quality = rng.normal(size=len(item)) + rng.normal(size=systems)[system] / 2
    ratings = np.clip(np.floor(quality + grades / 2), 0, grades - 1) if grades else quality
    scores = quality + rng.normal(size=(metrics, len(item)))
    return Sample(np.rint(scores / step) * step if step else scores, ratings, item, system)


def pair_signs(x, y, rows):
    """The differences in score and rating of all pairs but those of a row with its own copy."""
    pairs = [(a, b) for a, b in itertools.combinations(range(len(x)), 2) if rows[a] != rows[b]]
    first, second = np.array(pairs, dtype=int).reshape(-1, 2).T
    return x[first] - x[second], y[first] - y[second]


def plain(name, x, y, rows=None, threshold=1.0, epsilon=0.0):
    """A coefficient on rows that are written out, one for each time that they were drawn."""
    dx, dy = pair_signs(x, y, range(len(x)) if rows is None else rows)
    if name == "tau_like":
        kept = np.abs(dy) >= threshold
        return 2 * np.mean(dx[kept] * dy[kept] > 0) - 1 if kept.any() else np.nan
    if name.endswith("accuracy"):
        verdicts = np.sign(dx) * (np.abs(dx) > epsilon)
        return np.mean(verdicts == np.sign(dy)) if len(dx) else np.nan
    if len(set(y)) < 2:
        return np.nan
    if name in ("auc", "average_precision"):
        return (roc_auc_score if name == "auc" else average_precision_score)(y, x)
    if len(set(x)) < 2:
        return np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if name.startswith("kendall"):
            return stats.kendalltau(x, y, variant="c" if name == "kendall_c" else "b")[0]
        return {"pearson": stats.pearsonr, "spearman": stats.spearmanr}[name](x, y)[0]
