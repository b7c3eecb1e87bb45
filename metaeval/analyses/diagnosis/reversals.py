"""Pairs of systems that a metric ranks the wrong way round."""

from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.confounding import HARSHEST
from metaeval.analyses.agreement.systems import SystemRows
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.analyses.legacy import Row
from metaeval.analyses.ratings import group_means
from metaeval.arrays import Floats, Ints

_MOST_SYSTEMS = 200
_MOST_PER_METRIC = 50
_JACKKNIFE_GROUPS = 200


def find_reversals(
    aligned: Aligned,
    systems: pd.DataFrame,
    baselines: Collection[str],
    alpha: float,
    corpus_rows: Callable[[str], SystemRows | None],
    exposures: Mapping[str, float],
) -> Iterator[Row]:
    """`systems` holds this dimension's rows of the table of that name.

    `corpus_rows` gives the rows behind a metric's corpus scores, or None if it has none.

    A reversal is flagged where the ratings and the metric are both sure of their order, after a
    Bonferroni correction for the number of pairs. Gaps are sizes, on each side's own scale, or
    in strength for votes. A gap that harsh raters could explain, by `exposures`, is not flagged.
    """
    if aligned.systems is None or systems.empty:
        return
    counts = np.bincount(aligned.systems)
    codes = np.sort(np.argsort(-counts, kind="stable")[:_MOST_SYSTEMS])
    names = np.array(aligned.system_names, dtype=object)[codes]
    pairs = len(codes) * (len(codes) - 1) / 2
    rating_p = _order_p(aligned.ratings, aligned.items, aligned.systems, codes)
    reach = HARSHEST * aligned.ratings.std() * np.array([exposures.get(name, 0) for name in names])
    gaps = ("rating_strength", "score_strength") if aligned.votes else ("pooled_rating", "score")
    by_key = {(row["metric"], row["system"]): row for row in systems.to_dict("records")}
    for metric, scores in zip(aligned.metrics, aligned.scores, strict=True):
        rows = [by_key.get((metric, name), {}) for name in names]
        rating_gaps, score_gaps, rating_order, score_order = (
            np.subtract.outer(*[[row.get(column, np.nan) for row in rows]] * 2)
            for column in (*gaps, "rating_rank", "score_rank")
        )
        better, worse = np.nonzero((rating_order < 0) & (score_order > 0))
        if metric in baselines or not len(better):
            continue
        if not aligned.votes and (corpus := corpus_rows(metric)):
            score_p = _corpus_order_p(corpus, metric, names.tolist())
        else:
            score_p = _order_p(scores, aligned.items, aligned.systems, codes)
        p = np.minimum(pairs * np.maximum(rating_p[better, worse], score_p[worse, better]), 1)
        sizes = np.abs(rating_gaps[better, worse])
        flagged = (p < alpha) & (sizes > np.hypot(reach[better], reach[worse]))
        for at in np.lexsort((-sizes, ~flagged))[:_MOST_PER_METRIC]:
            a, b = better[at], worse[at]
            yield {
                "dimension": aligned.dimension,
                "metric": metric,
                "better": names[a],
                "worse": names[b],
                "rating_gap": sizes[at],
                "score_gap": abs(score_gaps[a, b]),
                "p_adjusted": p[at],
                "flagged": flagged[at],
            }


def _order_p(values: Floats, items: Ints, systems: Ints, codes: Ints) -> Floats:
    """For these systems, (a, b) is the p that a's mean is above b's, with errors by item.

    It is two-sided, 1 or more where a's is below, and NaN where either has too few items.
    """
    from scipy.sparse import coo_array

    means = group_means(values, systems)
    pulls = (values - means[systems]) / np.bincount(systems)[systems]
    by_item = coo_array((pulls, (items, systems))).tocsc()[:, codes]
    return _gap_p(means[codes], (by_item.T @ by_item).toarray(), np.diff(by_item.indptr))


def _corpus_order_p(rows: SystemRows, metric: str, names: list[str]) -> Floats:
    """As `_order_p`, for corpus scores, by a jackknife that leaves out groups of items in turn."""
    from scipy.sparse import coo_array

    sample = rows.sample
    corpus = sample.corpora[[each.label for each in rows.scores].index(metric)]
    places = pd.Index(names).get_indexer(pd.Index(rows.names))[sample.systems]
    kept, size = np.flatnonzero(places >= 0), len(names)
    cells = sample.items[kept] % _JACKKNIFE_GROUPS * size + places[kept]
    members = coo_array(
        (np.ones(len(kept)), (cells, kept)), (_JACKKNIFE_GROUPS * size, len(sample))
    )
    sums = (members @ corpus.counts).reshape(_JACKKNIFE_GROUPS, size, -1)
    totals = sums.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        whole = corpus.score(totals)
        without = corpus.score((totals - sums).reshape(-1, totals.shape[1]))
    pulls = whole - without.reshape(_JACKKNIFE_GROUPS, size)
    return _gap_p(whole, pulls.T @ pulls, np.bincount(np.unique(cells) % size, minlength=size))


def _gap_p(scores: Floats, covariance: Floats, rated: Ints) -> Floats:
    """The t tests between systems with these scores, each of which rests on `rated` units."""
    from scipy.special import stdtr

    variances = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    fewest = np.minimum.outer(rated, rated)
    with np.errstate(invalid="ignore", divide="ignore"):
        errors = np.sqrt(np.maximum(variances, 0) * fewest / (fewest - 1))
        p = 2 * stdtr(fewest - 1, -np.subtract.outer(scores, scores) / errors)
    return np.where(fewest >= FEWEST_ITEMS, p, np.nan)
