"""Small tables from which the report draws scores by rating, and metric against metric."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from metaeval.analysis.faults.groupings import bands, name_bands
from metaeval.analysis.rated import Rated
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores

_QUANTILES = (5, 25, 50, 75, 95)
_MOST_BANDS = 10


def distributions(dataset: Dataset, scores: Mapping[str, Scores], rated: Rated) -> pd.DataFrame:
    """Quantiles of each metric's raw scores at each rating, or in each band of ratings."""
    turned = -1 if rated.dimension in dataset.lower_is_better else 1
    ratings = turned * rated.aligned.ratings + 0.0
    codes, ranges = bands(ratings, _MOST_BANDS)
    raw = np.array([scores[label].values[rated.aligned.candidates] for label in rated.metrics])
    lines = []
    for code, band in enumerate(name_bands(ranges)):
        inside = codes == code
        shared = (band, ratings[inside].mean(), int(inside.sum()))
        quantiles = np.percentile(raw[:, inside], _QUANTILES, axis=1).T
        for label, values in zip(rated.metrics, quantiles, strict=True):
            lines.append((rated.dimension, label, *shared, *values))
    names = [f"q{quantile:02}" for quantile in _QUANTILES]
    return pd.DataFrame(lines, columns=["dimension", "metric", "band", "rating", "n", *names])


def similarities(rated: Rated) -> pd.DataFrame:
    """Spearman's correlation between every two metrics, in both orders. NaN for a constant."""
    with np.errstate(invalid="ignore", divide="ignore"):
        matrix = np.atleast_2d(np.corrcoef(rated.score_percentiles))
    lines = [
        (rated.dimension, a, b, matrix[i, j], len(rated))
        for i, a in enumerate(rated.metrics)
        for j, b in enumerate(rated.metrics)
    ]
    return pd.DataFrame(lines, columns=["dimension", "metric_a", "metric_b", "spearman", "n"])
