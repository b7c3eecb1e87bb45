"""Agreement on the raters' own scale: of a judge, of a constant, and of one rater with the rest."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf, isnan, nan
from typing import Annotated

import numpy as np
import pandas as pd

from metaeval.analyses.judges.panel import BesideColumn, Judge, Panel, RoleColumn, baseline_label
from metaeval.analyses.judges.replacement import name_column, with_baselines_in_use
from metaeval.analyses.tables import SAFE, Dimension, High, Low, MetricLabel, Names, Note, Row
from metaeval.analyses.view import View
from metaeval.arrays import Floats, Ints, ratio
from metaeval.findings import Finding, mark, notice, warning
from metaeval.prose import counted, listed, they
from metaeval.render import cells
from metaeval.render.cells import count_text, fixed, percent_text, table_of
from metaeval.render.document import Block, Cell, Figure, Table
from metaeval.render.figures import plots
from metaeval.stats.label_agreement import RANGES, consensus, label_agreement
from metaeval.stats.sample import distinct_count
from metaeval.stats.summed import Summed, means

_MAIN = {
    "accuracy": "Accuracy",
    "within_one": "Within one step",
    "kappa": "Kappa",
    "kappa_linear": "Linear kappa",
    "kappa_quadratic": "Quadratic kappa",
}
_FURTHER = {
    "mcc": "MCC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy_over_constant": "Accuracy less the constant's",
    "offset": "Offset",
    "mae": "Mean absolute gap",
}
TITLES = _MAIN | _FURTHER
_NO_VARIATION = notice(
    "no_variation", "Undefined, since one side or both always give the same label."
)
_NOTABLE_OFFSET = 0.05  # Of the scale's range: 0.2 points from 1 to 5.
_MOST_LABELS_DRAWN = 25


class Statistic(Row, table="judges"):
    """a statistic of a judge or a baseline"""

    dimension: Dimension
    metric: MetricLabel
    statistic: Annotated[str, "its name, as in the guide to judges", SAFE]
    estimate: Annotated[float, "its value"]
    low: Low
    high: High
    n: Annotated[int, "the outputs or pairs that it rests on; under `pool=each`, the rows"]
    role: RoleColumn = "judge"
    p: Annotated[float, "for `first_slot_share`, the sign test's p-value"] = nan
    note: Note = None
    beside: BesideColumn = ""


class ConfusionCell(Row, table="confusion"):
    """people's label beside a judge's"""

    dimension: Dimension
    metric: MetricLabel
    rating: Annotated[
        float, "people's label: a step, a nominal label's number, or 1, 0, -1 for A, tie, B"
    ]
    score: Annotated[float, "the judge's label, likewise"]
    n: Annotated[int, "how often the two meet"]
    rating_label: Annotated[str, "people's label in words", Names("label")]
    score_label: Annotated[str, "the judge's label in words", Names("label")]
    weighted_n: Annotated[float, "in a stratified sample, the outputs that those stand for"] = nan


def rates_of(is_low_good: bool) -> tuple[str, str]:
    """The statistics of pass-or-fail labels: the share of failures caught, and of passes kept."""
    low, high = "true_negative_rate", "true_positive_rate"
    return (high, low) if is_low_good else (low, high)


def rate_titles(view: View) -> dict[str, str]:
    rates = rates_of(view.dimension in view.findings.record.data.lower_is_better)
    return dict(zip(rates, ("Failures caught", "Passes kept"), strict=True))


def bootstrapped(panel: Panel, metric: str, summed: Summed, units: Ints) -> list[Statistic]:
    """Each statistic of rows that belong to these units, with its interval."""
    if not len(units):
        return []
    found = panel.bootstrap(summed, units)
    n = len(units) if panel.options.pool == "each" else distinct_count(units)
    rows = []
    for name in sorted(found, key=list(RANGES).index):
        low, high = found[name].interval(RANGES[name], panel.options.confidence)
        row = Statistic(
            dimension=panel.dimension,
            metric=metric,
            statistic=name,
            estimate=found[name].estimate,
            low=low,
            high=high,
            n=n,
            note=_NO_VARIATION if isnan(found[name].estimate) else None,
        )
        rows.append(row)
    return rows


def withheld(panel: Panel, judge: Judge, reason: Finding) -> Statistic:
    """In place of all the judge's rows."""
    return Statistic(
        dimension=panel.dimension,
        metric=judge.label,
        statistic="accuracy" if len(panel.steps) else "offset",
        estimate=nan,
        low=nan,
        high=nan,
        n=int(judge.used.sum()),
        note=reason,
    )


def of_judge(panel: Panel, judge: Judge) -> list[Statistic]:
    """Each order of a pair is a row, so that accuracy is the mean over the orders."""
    units, orders = np.nonzero(judge.asked.any(axis=2) & judge.used[:, None])
    values = judge.by_order[units, orders]
    rows = against_people(panel, judge.label, units, values)
    if judge.role == "judge":
        rows += _over_the_constant(panel, judge, units, values)
    return [replace(row, role=judge.role, beside=judge.beside) for row in rows]


def _over_the_constant(panel: Panel, judge: Judge, units: Ints, values: Floats) -> list[Statistic]:
    units, values, human, _ = _beside_people(panel, units, values)
    if human is None:
        return []
    given, constant = panel.codes(values), panel.codes(np.array([panel.commonest(judge.used)]))
    if not (kept := (human >= 0) & (given >= 0)).any():
        return []
    pseudo = panel.pseudo_rows(units[kept], human[kept], given[kept])
    human, given = np.append(human[kept], pseudo.human), np.append(given[kept], pseudo.judge)
    gains = means(pseudo, accuracy_over_constant=(given == human) * 1.0 - (constant == human))
    return bootstrapped(panel, judge.label, gains, units[kept])


def of_one_rater(panel: Panel, constant: Judge) -> list[Statistic]:
    """Each rating against those that other people gave the same unit, on a constant's units."""
    rows = np.flatnonzero(panel.is_first & constant.used[panel.units])
    rows = rows[np.bincount(panel.units[rows], minlength=len(panel))[panel.units[rows]] > 1]
    units, own = panel.units[rows], panel.values[rows]
    if not len(rows):
        return []
    others = ratio(np.bincount(units, own)[units] - own, np.bincount(units)[units] - 1)
    labels = None
    if len(panel.steps):
        given = np.eye(len(panel.steps))[panel.codes(own)]
        counts = np.zeros((len(panel), len(panel.steps)))
        np.add.at(counts, units, given)
        labels = consensus(counts[units] - given, panel.is_ordered)
    found = _compare(
        panel, baseline_label("one rater", constant.beside), units, own, labels, others
    )
    return [replace(row, role="rater", beside=constant.beside) for row in found]


def against_people(panel: Panel, metric: str, units: Ints, values: Floats) -> list[Statistic]:
    return _compare(panel, metric, *_beside_people(panel, units, values))


def confusion(panel: Panel, judge: Judge) -> Iterator[ConfusionCell]:
    units, orders = np.nonzero(judge.used[:, None] & ~np.isnan(judge.by_order))
    units, values, human, _ = _beside_people(panel, units, judge.by_order[units, orders])
    if human is None:
        return
    given, width = panel.codes(values), len(panel.steps)
    kept = (human >= 0) & (given >= 0)
    codes = (human * width + given)[kept]
    weighted = np.bincount(codes, panel.weights[units[kept]], width**2)
    for code, n in enumerate(np.bincount(codes, minlength=width**2)):
        rating, score = divmod(code, width)
        yield ConfusionCell(
            dimension=panel.dimension,
            metric=judge.label,
            rating=panel.steps[rating],
            score=panel.steps[score],
            n=n,
            rating_label=panel.names[rating],
            score_label=panel.names[score],
            weighted_n=nan if panel.sampling.weights is None else weighted[code],
        )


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
    panel: Panel, metric: str, units: Ints, values: Floats, labels: Ints | None, mean: Floats
) -> list[Statistic]:
    found, pseudo, gaps = [], None, values - mean
    if labels is not None:
        given = panel.codes(values)
        if (kept := (labels >= 0) & (given >= 0)).any():
            pseudo = panel.pseudo_rows(units[kept], labels[kept], given[kept])
            width = len(panel.steps) + (not panel.is_ordered)  # With a label for failed replies.
            summed = label_agreement(labels[kept], given[kept], width, panel.is_ordered, pseudo)
            found += bootstrapped(panel, metric, summed, units[kept])
            gaps = np.append(gaps, panel.steps[pseudo.judge] - panel.steps[pseudo.human])
    if panel.is_ordered:
        found += bootstrapped(panel, metric, means(pseudo, offset=gaps, mae=np.abs(gaps)), units)
    return found


def notes(panel: Panel, judges: Sequence[Judge]) -> Iterator[Finding]:
    dimension = mark(panel.dimension, "dimension")
    if not len(panel.steps):
        yield notice(
            "no_steps",
            f"The ratings of {dimension} are not on a short scale of whole or half points, so "
            "judges get an offset and a mean absolute gap, and no accuracy or kappa.",
        )
        return
    if panel.options.pool != "each" and (split := int((panel.labels < 0).sum())):
        reason = "a median between two steps" if panel.is_ordered else "no majority"
        yield notice(
            "no_single_label",
            f"In {dimension}, people give no single label in {split:,} of "
            f"{counted(len(panel), 'case')} ({reason}). Accuracy, kappa and the confusion matrix "
            "leave those out. --pool each keeps every rating.",
        )
    for judge in judges:
        values = judge.values[judge.used & ~np.isnan(judge.values)]
        if between := int((~np.isin(values, panel.steps)).sum()):
            yield notice(
                "grades_rounded",
                f"In {dimension}, {judge.label} has {counted(between, 'grade')} between steps of "
                "the scale. Accuracy, kappa and the confusion matrix take the nearest step, and "
                "leave out a grade that lies halfway.",
            )


def of_each_judge(rows: Iterable[Statistic], statistic: str) -> list[Statistic]:
    return [row for row in rows if row.role == "judge" and row.statistic == statistic]


def with_shares(shares: Mapping[str, float], noun: str) -> str:
    """Return "a (10% of pairs)" or "a and b (10% to 20% of pairs)". A table has each figure."""
    ends = dict.fromkeys(f"{end(shares.values()):.0%}" for end in (min, max))
    return f"{listed(list(shares))} ({' to '.join(ends)} of {noun})"


def offsets(panel: Panel, rows: Sequence[Statistic]) -> Finding | None:
    span = np.ptp(panel.steps if len(panel.steps) else panel.values)
    notable = {
        row.metric: row.estimate
        for row in of_each_judge(rows, "offset")
        if row.low * row.high > 0 and abs(row.estimate) >= _NOTABLE_OFFSET * span
    }
    parts = []
    for sign, side in ((-1, "below"), (1, "above")):
        if not (own := {judge: abs(x) for judge, x in notable.items() if x * sign > 0}):
            continue
        names, most, up_to = list(own), max(own.values()), "up to " if len(own) > 1 else ""
        if panel.is_pass_or_fail:
            verb = "pass" if (sign > 0) != panel.is_low_good else "fail"
            does = verb if len(names) > 1 else {"pass": "passes", "fail": "fails"}[verb]
            parts.append(
                f"{listed(names)} {does} {up_to}{100 * most / span:.0f} in 100 outputs more than "
                "people do"
            )
        else:
            size = f"{most:.2g}" if most < 0.1 else f"{most:.1f}"
            parts.append(f"{they(names, 'rate')} {up_to}{size} points {side} the raters")
    text = f"On average {', and '.join(parts)}. Do not read a judge's mean as people's."
    brief = f"{'pass rates' if panel.is_pass_or_fail else 'means'} are off"
    return warning("offsets", text).in_brief(brief) if parts else None


def constant_is_as_accurate(
    panel: Panel, constants: Sequence[Judge], rows: Sequence[Statistic]
) -> Finding | None:
    accuracies = {row.metric: row.estimate for row in rows if row.statistic == "accuracy"}
    by_judge = {each.beside: each for each in constants}
    weak: dict[Judge, list[Statistic]] = {}
    for row in of_each_judge(rows, "accuracy_over_constant"):
        if row.estimate <= 0:
            weak.setdefault(by_judge.get(row.metric, by_judge[""]), []).append(row)
    parts = []
    for constant, own in weak.items():
        worse = [row.metric for row in own if row.high < 0]
        level = [row.metric for row in own if row.metric not in worse]
        verdicts = [
            f"{listed(names)} {'does' if len(names) == 1 else 'do'} {how}"
            for names, how in ((worse, "clearly worse"), (level, "no better"))
            if names
        ]
        parts.append(
            f"Always answering {mark(panel.name(constant.values[0]), 'label')} matches people's "
            f"label {accuracies[constant.label]:.0%} of the time"
            f"{' on the same outputs' if constant.beside else ''}: {', and '.join(verdicts)}."
        )
    return (
        warning("constant_is_as_accurate", " ".join(parts)).in_brief(
            "a constant can be as accurate"
        )
        if parts
        else None
    )


def section(view: View) -> list[Block]:
    main = (
        "Agreement with people's label, which is their median or their majority. One rater is "
        "measured against the other raters alone, whose label is less sure than everyone's."
    )
    further = (
        "Further measures of agreement. Gaps are in points of the scale, from the raters' mean."
    )
    return [
        *statistics_table(view, rate_titles(view) | _MAIN, main, "judge-agreement"),
        *statistics_table(view, _FURTHER, further),
        *_confusion_matrices(view),
    ]


def statistics_table(
    view: View, titles: Mapping[str, str], caption: str, name: str = ""
) -> list[Table]:
    """A row for each judge, best first, each before the baselines that it is set against."""
    found = {(row.metric, row.statistic): row for row in view.rows(Statistic)}

    def cell(statistic: str, line: cells.Record) -> Cell:
        row = found.get((line["metric"], statistic))
        if row is None:
            return Cell("", nan)
        text = fixed(row.estimate)
        # A constant's kappa and one rater's offset are 0 by construction.
        is_trivial = row.role != "judge" and abs(row.estimate) < 1e-9
        if row.low < row.high and not is_trivial:
            text += f" [{fixed(row.low, 2)}, {fixed(row.high, 2)}]"
        return Cell(text, row.estimate)

    def place(row: Statistic) -> tuple[bool, float, str]:
        judge = row.metric if row.role == "judge" else row.beside
        kappa = found.get((judge, "kappa_quadratic")) or found.get((judge, "kappa"))
        value = kappa.estimate if kappa else 0
        return not judge, inf if isnan(value) else -value, judge

    shown = [row for row in found.values() if row.statistic in titles]
    if all(isnan(row.estimate) for row in shown):
        return []
    lines = {row.metric: row for row in with_baselines_in_use(shown)}
    columns = {"Judge": name_column(view)}
    columns |= {title: partial(cell, statistic) for statistic, title in titles.items()}
    return table_of(caption, Statistic.frame(sorted(lines.values(), key=place)), columns, name, [])


def _confusion_matrices(view: View) -> Iterator[Figure]:
    by_judge = view.table(ConfusionCell).groupby("metric", sort=False)
    judges = view.table(ConfusionCell)
    shown = next(iter(view.metrics_in(judges) if view.leaderboards.cells else judges["metric"]), "")
    for place, (judge, own) in enumerate(by_judge, 1):
        labels = list(own["rating_label"].unique())
        if len(labels) > _MOST_LABELS_DRAWN or not own["n"].any():
            continue
        grid = own["weighted_n"].fillna(own["n"]).to_numpy().reshape(len(labels), -1)
        weighted = ", estimated for all outputs" if own["weighted_n"].any() else ""
        rows, columns = ([f"{who}: {label}" for label in labels] for who in ("people", "judge"))
        counts = pd.DataFrame(grid, rows, columns)
        shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
        diagonal = percent_text(grid.trace() / grid.sum())
        yield Figure(
            view.name(f"confusion-{place}" if place > 1 else "confusion"),
            f"What {judge} answers for each of people's labels{weighted}. Colour shows the share "
            f"of the row, and {diagonal} of all lie on the diagonal.",
            f"The confusion matrix of {judge}.",
            partial(plots.heat_map, shares, counts.round().map(count_text), -1, 1),
            in_report=judge == view.focus or (not view.focus and judge == shown),
        )
