"""Agreement of two labels a row, as functions of sums, so that they can be resampled.

The definitions are scikit-learn's, except that an undefined value is NaN. Labels are codes from
0. On an ordered scale they count its steps, whether or not a step was used.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from metaeval.arrays import Floats, Ints, ratio
from metaeval.stats.intervals import Range
from metaeval.stats.sample import clear_residue
from metaeval.stats.summed import PseudoRows, Summed, indicators

# Every statistic of the table `judges`, in the order in which it is listed.
RANGES: Mapping[str, Range] = {
    "accuracy": "share",
    "within_one": "share",
    "kappa": "coefficient",
    "kappa_linear": "coefficient",
    "kappa_quadratic": "coefficient",
    "mcc": "coefficient",
    "balanced_accuracy": "share",
    "true_positive_rate": "share",
    "true_negative_rate": "share",
    "accuracy_over_constant": "unbounded",
    "offset": "unbounded",
    "mae": "distance",
    "valid_share": "share",
    "order_consistency": "share",
    "first_slot_share": "share",
    "stability": "share",
    "alpha_runs": "coefficient",
}


def label_agreement(
    human: Ints, judge: Ints, steps: int, is_ordered: bool, pseudo: PseudoRows
) -> Summed:
    """`human` and `judge` are (rows,) codes below `steps`."""
    is_given = np.bincount(human, minlength=steps) > 0
    is_given &= is_given.sum() > 1  # With one label there is nothing to balance.
    human, judge = np.append(human, pseudo.human), np.append(judge, pseudo.judge)
    distances = np.abs(human - judge)
    # Six terms a row: its two labels, its label again if they agree, and three sizes of the gap.
    ones, last = np.ones(len(human), np.int64), np.full(len(human), 3 * steps)
    values = np.column_stack([ones, ones, distances == 0, distances <= 1, distances, distances**2])
    places = np.column_stack([human, steps + judge, 2 * steps + human, last, last + 1, last + 2])
    terms = sparse.csr_array((values.ravel() * 1.0, places.ravel(), 6 * np.arange(len(human) + 1)))

    def statistics(sums: Floats) -> dict[str, Floats]:
        true, given, right, (near, linear, quadratic) = np.split(sums, steps * np.arange(1, 4))
        n, agreed, by_chance = true.sum(axis=0), right.sum(axis=0), (true * given).sum(axis=0)
        spreads = [clear_residue(n**2 - (side**2).sum(axis=0), n**2) for side in (true, given)]
        recalls = ratio(right, true)
        found = {
            "accuracy": ratio(agreed, n),
            "kappa": ratio(n * agreed - by_chance, n**2 - by_chance),
            "mcc": ratio(n * agreed - by_chance, np.sqrt(spreads[0] * spreads[1])),
            "balanced_accuracy": ratio(
                np.nansum(recalls[is_given], axis=0), (true[is_given] > 0).sum(axis=0)
            ),
        }
        if is_ordered and steps == 2:
            found |= {"true_positive_rate": recalls[1], "true_negative_rate": recalls[0]}
        elif is_ordered:
            apart = np.abs(np.subtract.outer(np.arange(steps), np.arange(steps)))
            found["within_one"] = ratio(near, n)
            for name, seen, power in (("linear", linear, 1), ("quadratic", quadratic, 2)):
                expected = (true * (apart**power @ given)).sum(axis=0)
                found[f"kappa_{name}"] = 1 - ratio(n * seen, expected)
        return found

    return Summed(terms, statistics, pseudo)


def kappa_gap(
    units: Ints, ratings: Floats, judge: Floats, is_numeric: bool, pseudo: PseudoRows | None
) -> Summed:
    """The judge's kappa with single raters (Cohen's), theirs with each other (Fleiss's), the gap.

    A row is a unit, which has two ratings or more. units, ratings: (ratings,). judge: (units,).
    Labels are codes, or if `is_numeric` any numbers, for quadratic weights. Either way the
    disagreement of two labels is the squared distance of two points: numbers, or one-hot rows.
    """
    if pseudo:  # Each pair becomes three units, in which the odd label is the judge's or a rater's.
        a, b = pseudo.human, pseudo.judge
        units = np.append(units, len(judge) + np.tile(np.arange(3 * len(a)), 2))
        ratings, judge = (
            np.concatenate([ratings, a, a, b, a, b, a]),
            np.concatenate([judge, b, a, a]),
        )
        weights = np.concatenate([pseudo.weights, *2 * [pseudo.weights[a == b][a]]])
        pseudo = PseudoRows(
            np.tile(a, 3), np.concatenate([b, a, a]), np.tile(pseudo.counts / 3, 3), weights
        )
    labels = np.append(ratings, judge)
    if is_numeric:
        points = sparse.csr_array((labels - ratings.min()).astype(float)[:, None])
    else:
        points = indicators(labels.astype(np.int64), int(labels.max()) + 1)
    sizes, given = np.bincount(units), points[len(units) :]
    averaged = indicators(units, len(sizes), 1 / sizes[units]).T
    centres = averaged @ points[: len(units)]
    norms = (points * points).sum(axis=1)
    of_raters, of_judge = averaged @ norms[: len(units)], norms[len(units) :]
    to_judge = of_raters + of_judge - 2 * (centres * given).sum(axis=1)
    among = 2 * (of_raters - (centres * centres).sum(axis=1)) * sizes / (sizes - 1)
    own = np.column_stack([np.ones(len(sizes)), of_raters, of_judge, to_judge, among])
    terms = sparse.hstack([sparse.csr_array(own), centres, given], format="csr")

    def statistics(sums: Floats) -> dict[str, Floats]:
        shares = ratio(sums[1:], sums[0])
        (raters, judged, seen, seen_among), (p, q) = shares[:4], np.split(shares[4:], 2)

        def kappa(disagreement: Floats, squares: Floats, products: Floats) -> Floats:
            by_chance = clear_residue(squares - 2 * products.sum(axis=0), squares)
            return 1 - ratio(disagreement, by_chance)

        ours, theirs = kappa(seen, raters + judged, p * q), kappa(seen_among, 2 * raters, p * p)
        return {"judge": ours, "raters": theirs, "gap": ours - theirs}

    return Summed(terms, statistics, pseudo)


def run_agreement(runs: Floats, is_ordered: bool) -> Summed:
    """Stability and Krippendorff's alpha of `runs` (rows, runs), NaN where a run failed.

    Each row has two runs or more. Alpha is for an interval scale if `is_ordered`, else nominal.
    """
    valid = ~np.isnan(runs)
    sizes = valid.sum(axis=1).astype(float)
    equal = np.stack([(runs == runs[:, [at]]).sum(axis=1) for at in range(runs.shape[1])], axis=1)
    if is_ordered:
        values = runs - np.nanmin(runs)
        totals, squares = np.nansum(values, axis=1), np.nansum(values**2, axis=1)
        within, overall = sizes * squares - totals**2, np.column_stack([totals, squares])
    else:
        within = sizes**2 - equal.sum(axis=1)
        overall = (runs[:, :, None] == np.unique(runs[valid])).sum(axis=1)
    own = [np.ones(len(runs)), equal.max(axis=1) / sizes, sizes, within / (sizes - 1)]

    def statistics(sums: Floats) -> dict[str, Floats]:
        (rows, stable, n, observed), rest = sums[:4], sums[4:]
        expected = n * rest[1] - rest[0] ** 2 if is_ordered else n**2 - (rest**2).sum(axis=0)
        return {
            "stability": ratio(stable, rows),
            "alpha_runs": 1 - ratio(observed * (n - 1), expected),
        }

    return Summed(np.column_stack([*own, overall]), statistics)


def consensus(counts: Floats, is_ordered: bool) -> Ints:
    """The median, or else the commonest label, of each row of `counts` (rows, labels).

    It is -1 where there is no single one: a median between two steps, or a tie.
    """
    sizes = counts.sum(axis=1, keepdims=True)
    if is_ordered:
        below = np.cumsum(counts, axis=1)
        middles = (below < sizes / 2).sum(axis=1) + (below <= sizes / 2).sum(axis=1)
        label, is_single = middles // 2, middles % 2 == 0
    else:
        label = counts.argmax(axis=1)
        is_single = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return np.where(is_single & (sizes[:, 0] > 0), label, -1)
