"""t tests of the gaps between systems, with errors clustered by item or document.

Each returns p (systems, systems), where (a, b) tests that a's figure is above b's. It is
two-sided, 1 or more where a's is below, and NaN where either system has no units.

codes: (systems,) those to test. units: (systems,) the independent units that each rests on.
"""

import numpy as np
from scipy import special

from metaeval.arrays import Floats, Ints
from metaeval.stats.sample import CorpusCounts, Sample, compact_codes, snap_ties

_JACKKNIFE_GROUPS = 200


def mean_gap_p(values: Floats, sample: Sample, codes: Ints, units: Ints) -> Floats:
    """For the systems' means of `values`, which has an entry for each row of the sample."""
    from scipy.sparse import coo_array

    systems, weights = _systems_and_weights(sample)
    shares = weights / np.bincount(systems, weights)[systems]
    means = np.bincount(systems, values * shares).astype(float)
    influence = (values - means[systems]) * shares
    by_cluster = coo_array((influence, (sample.clusters, systems))).tocsc()[:, codes]
    return _gap_p(snap_ties(means[codes]), (by_cluster.T @ by_cluster).toarray(), units)


def corpus_gap_p(corpus: CorpusCounts, sample: Sample, codes: Ints, units: Ints) -> Floats:
    """For corpus scores, by a jackknife that leaves out groups of clusters in turn."""
    from scipy.sparse import coo_array

    systems, weights = _systems_and_weights(sample)
    count = int(systems.max()) + 1
    cells = compact_codes(sample.clusters) % _JACKKNIFE_GROUPS * count + systems
    members = coo_array(
        (weights, (cells, np.arange(len(sample)))), (_JACKKNIFE_GROUPS * count, len(sample))
    )
    sums = (members @ corpus.counts).reshape(_JACKKNIFE_GROUPS, count, -1)[:, codes]
    totals = sums.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        whole = corpus.score(totals)
        without = corpus.score((totals - sums).reshape(-1, totals.shape[1]))
    influence = whole - without.reshape(_JACKKNIFE_GROUPS, len(codes))
    return _gap_p(whole, influence.T @ influence, np.minimum(units, _JACKKNIFE_GROUPS))


def _systems_and_weights(sample: Sample) -> tuple[Ints, Floats]:
    assert sample.systems is not None
    weights = sample.sampling.weights
    return sample.systems, np.ones(len(sample)) if weights is None else weights / weights.mean()


def _gap_p(figures: Floats, covariance: Floats, units: Ints) -> Floats:
    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    fewest = np.minimum.outer(units, units)
    with np.errstate(invalid="ignore", divide="ignore"):
        errors = np.sqrt(np.maximum(variances, 0) * fewest / (fewest - 1))
        p = 2 * special.stdtr(fewest - 1, -np.subtract.outer(figures, figures) / errors)
    return np.where(fewest > 1, p, np.nan)
