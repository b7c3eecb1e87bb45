"""Agreement on the raters' own scale: of a judge, of a constant, and of one rater with the rest."""

from collections.abc import Iterator

import numpy as np

from metaeval.analyses.judges.panel import Judge, Panel
from metaeval.analyses.legacy import Row
from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.stats.label_agreement import consensus, label_agreement, means

Figures = dict[str, dict[str, float]]


def of_judge(panel: Panel, judge: Judge) -> Figures:
    """Each order of a pair is a row, so that accuracy is the mean over the orders."""
    units, orders = np.nonzero(judge.asked.any(axis=2) & judge.used[:, None])
    return against_people(panel, units, judge.by_order[units, orders])


def of_constant(panel: Panel, used: Bools) -> Figures:
    units = np.flatnonzero(used)
    return against_people(panel, units, np.full(len(units), panel.commonest))


def of_one_rater(panel: Panel, used: Bools) -> Figures:
    """Each rating against those that other people gave the same unit."""
    rows = np.flatnonzero(first_of_each_rater(panel) & used[panel.units])
    rows = rows[np.bincount(panel.units[rows], minlength=len(panel))[panel.units[rows]] > 1]
    units, own = panel.units[rows], panel.values[rows]
    if not len(rows):
        return {}
    others = ratio(np.bincount(units, own)[units] - own, np.bincount(units)[units] - 1)
    labels = None
    if len(panel.steps):
        given = np.eye(len(panel.steps))[panel.codes(own)]
        counts = np.zeros((len(panel), len(panel.steps)))
        np.add.at(counts, units, given)
        labels = consensus(counts[units] - given, panel.is_ordered)
    return _compare(panel, units, own, labels, others)


def first_of_each_rater(panel: Panel) -> Bools:
    """Marks the ratings that are no repeats: a rater is no witness to their own label."""
    is_first = np.full(len(panel.units), panel.raters is None)
    if panel.raters is not None:
        is_first[np.unique(panel.raters * len(panel) + panel.units, return_index=True)[1]] = True
    return is_first


def against_people(panel: Panel, units: Ints, values: Floats) -> Figures:
    return _compare(panel, *_beside_people(panel, units, values))


def confusion(panel: Panel, judge: Judge) -> Iterator[Row]:
    units, orders = np.nonzero(judge.used[:, None] & ~np.isnan(judge.by_order))
    _, values, human, _ = _beside_people(panel, units, judge.by_order[units, orders])
    if human is None:
        return
    given, width = panel.codes(values), len(panel.steps)
    cells = (human * width + given)[(human >= 0) & (given >= 0)]
    for cell, n in enumerate(np.bincount(cells, minlength=width**2)):
        rating, score = divmod(cell, width)
        yield {
            "rating": panel.steps[rating],
            "score": panel.steps[score],
            "n": n,
            "rating_label": panel.names[rating],
            "score_label": panel.names[score],
        }


def _beside_people(
    panel: Panel, units: Ints, values: Floats
) -> tuple[Ints, Floats, Ints | None, Floats]:
    """The rows, each with its unit, the judge's value, people's label and their mean."""
    has_labels = bool(len(panel.steps))
    if panel.options.pool != "each":
        labels = panel.labels[units] if has_labels else None
        return units, values, labels, panel.means[units]
    sizes = panel.sizes[units]
    starts = (np.cumsum(panel.sizes) - panel.sizes)[units] - (np.cumsum(sizes) - sizes)
    rows = np.argsort(panel.units, kind="stable")[np.repeat(starts, sizes) + np.arange(sizes.sum())]
    ratings = panel.values[rows]
    labels = panel.codes(ratings) if has_labels else None
    return panel.units[rows], np.repeat(values, sizes), labels, ratings


def _compare(
    panel: Panel, units: Ints, values: Floats, labels: Ints | None, mean: Floats
) -> Figures:
    found: Figures = {}
    if labels is not None:
        given = panel.codes(values)
        kept = (labels >= 0) & (given >= 0)
        width = len(panel.steps) + (not panel.is_ordered)  # With a label for failed replies.
        summed = label_agreement(labels[kept], given[kept], width, panel.is_ordered)
        found = panel.measure(summed, units[kept])
    if panel.is_ordered:
        found |= panel.measure(means(offset=values - mean, mae=np.abs(values - mean)), units)
    return found
