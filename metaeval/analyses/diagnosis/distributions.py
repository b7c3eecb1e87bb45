"""Small tables from which the report draws scores by rating, and metric against metric."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.groupings import bands, name_bands
from metaeval.analyses.diagnosis.sample import DiagnosisSample, shown_sign
from metaeval.analyses.legacy import Row
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores

_QUANTILES = (5, 25, 50, 75, 95)
_MOST_BANDS = 10


def distributions(
    dataset: Dataset, scores: Mapping[str, Scores], sample: DiagnosisSample
) -> Iterator[Row]:
    """Quantiles of each metric's raw scores at each rating, or in each band of ratings."""
    ratings = shown_sign(dataset, sample) * sample.aligned.ratings + 0.0
    codes, ranges = bands(ratings, _MOST_BANDS)
    raw = np.array([scores[label].values[sample.aligned.candidates] for label in sample.metrics])
    for code, band in enumerate(name_bands(ranges)):
        inside = codes == code
        about = {"band": band, "rating": ratings[inside].mean(), "n": inside.sum()}
        quantiles = np.percentile(raw[:, inside], _QUANTILES, axis=1).T
        for label, values in zip(sample.metrics, quantiles, strict=True):
            named = {f"q{at:02}": value for at, value in zip(_QUANTILES, values, strict=True)}
            yield {"dimension": sample.dimension, "metric": label, **about, **named}


def similarities(sample: DiagnosisSample) -> Iterator[Row]:
    """Spearman's correlation between every two metrics, in both orders. NaN for a constant."""
    matrix = pd.DataFrame(sample.score_percentiles.T).corr().to_numpy()
    for a, correlations in zip(sample.metrics, matrix, strict=True):
        for b, correlation in zip(sample.metrics, correlations, strict=True):
            pair = {"metric_a": a, "metric_b": b, "spearman": correlation}
            yield {"dimension": sample.dimension, **pair, "n": len(sample)}
