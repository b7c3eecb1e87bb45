"""People's labels on one dimension, and a judge's beside them.

A unit is what gets one label: a rated candidate, or a pair that was voted on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import sampling_of
from metaeval.analyses.options import JudgeOptions
from metaeval.analyses.tables import SAFE
from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.data.cells import YES_OR_NO, word
from metaeval.data.dataset import Dataset
from metaeval.data.groups import firsts, group, map_distinct
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.scoring.columns import raters_scale
from metaeval.stats.label_agreement import consensus
from metaeval.stats.sample import TOLERANCE, Sampling
from metaeval.stats.summed import PseudoRows, Resampled, Summed, bootstrap_sums, pseudo_rows
from metaeval.stats.weights import Plan

Role = Literal["judge", "constant", "rater"]
RoleColumn = Annotated[Role, "`judge`, or a baseline: `constant` or `rater`", SAFE]
BesideColumn = Annotated[
    str, "for a baseline on the outputs of a judge that did not grade them all, that judge", SAFE
]

_MOST_STEPS = 21  # From 0 to 10 in halves. On a finer scale, equal labels are an accident.


@dataclass(frozen=True, eq=False)
class Panel:
    """candidates, rivals, items, systems, sampling: (units,). Only a pair has a rival.

    units, raters, values: (ratings,). `raters` is None where they have no ids.
    steps, names: the labels that the scale has. There are none on a continuous one.
    """

    dimension: str
    kind: str
    candidates: Ints
    rivals: Ints | None
    items: Ints
    systems: Ints | None
    units: Ints
    raters: Ints | None
    values: Floats
    options: JudgeOptions
    steps: Floats
    names: tuple[str, ...]
    sampling: Sampling
    is_low_good: bool = False

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def is_ordered(self) -> bool:
        return self.kind == "ordered"

    @property
    def is_pass_or_fail(self) -> bool:
        return self.is_ordered and len(self.steps) == 2

    @property
    def is_numeric(self) -> bool:
        """Whether two labels can be nearer or further apart, and not just equal or not."""
        return self.is_ordered and not self.is_pass_or_fail

    @cached_property
    def weights(self) -> Floats:
        """How many outputs each unit stands for."""
        return np.ones(len(self)) if self.sampling.weights is None else self.sampling.weights

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.units, minlength=len(self))

    @cached_property
    def means(self) -> Floats:
        return ratio(np.bincount(self.units, self.values), self.sizes)

    @cached_property
    def labels(self) -> Ints:
        """People's label of each unit, as a place in `steps`, or -1 without a single one."""
        cells = self.units * len(self.steps) + self.codes(self.values)
        counts = np.bincount(cells, minlength=len(self) * len(self.steps))
        return consensus(counts.reshape(len(self), -1).astype(float), self.is_ordered)

    @cached_property
    def is_first(self) -> Bools:
        """Marks the ratings that are no repeats: a rater is no witness to their own label."""
        is_first = np.full(len(self.units), self.raters is None)
        if self.raters is not None:
            is_first[np.unique(self.raters * len(self) + self.units, return_index=True)[1]] = True
        return is_first

    def commonest(self, used: Bools) -> float:
        """People's commonest label on these units, or on all if there are none."""
        rows = used[self.units] | ~used.any()
        values, codes = np.unique(self.values[rows], return_inverse=True)
        return float(values[np.bincount(codes, self.weights[self.units[rows]]).argmax()])

    def codes(self, values: Floats) -> Ints:
        """The nearest step, or -1 halfway between two. NaN is a label that nobody else gives."""
        places = np.interp(values, self.steps, np.arange(len(self.steps)))
        codes = np.where(np.abs(places % 1 - 0.5) < TOLERANCE, -1, np.round(places))
        return np.where(np.isnan(values), len(self.steps), codes).astype(np.int64)

    def name(self, value: float) -> str:
        return self.names[self.codes(np.array([value]))[0]] if self.names else f"{value:g}"

    def pseudo_rows(self, units: Ints, human: Ints, judge: Ints) -> PseudoRows:
        """For rows that belong to these units, and have these labels."""
        items, sampling = self.items[units], self.sampling.take(units)
        return pseudo_rows(human, judge, len(self.steps), self.is_ordered, items, sampling)

    def bootstrap(self, summed: Summed, units: Ints, least_draws: int = 0) -> dict[str, Resampled]:
        options = self.options
        systems = None if self.systems is None else self.systems[units]
        resample = options.resample if systems is not None or options.resample == "rows" else None
        plan = Plan(max(options.draws, least_draws), options.seed, resample)
        return bootstrap_sums(summed, self.items[units], systems, self.sampling.take(units), plan)


@dataclass(frozen=True, eq=False)
class Judge:
    """A judge's labels for the units of a panel, NaN where it failed.

    runs, asked: (units, orders, runs). A pair has two orders: as listed, and exchanged.
    by_order: (units, orders), with the runs combined. values: (units,), with the orders too.
    used: (units,), those on which it is measured.
    beside: for a baseline on the units of one judge, that judge.
    """

    label: str
    runs: Floats
    asked: Bools
    by_order: Floats
    values: Floats
    used: Bools
    role: Role = "judge"
    beside: str = ""


def panels_of(
    dataset: Dataset, scores: Sequence[Scores], options: JudgeOptions
) -> Iterator[tuple[Panel, list[Judge]]]:
    """Each dimension that has a judge."""
    for dimension in (*dataset.dimensions, *dataset.nominal_dimensions):
        measured = on_dimension(scores, dimension)
        judges = [each for each in measured if each.is_judge]
        if not judges:
            continue
        panel = _panel_of(dataset, dimension, options)
        if dimension in dataset.nominal_dimensions:
            measured = judges
        scored = [np.isfinite(each.values) for each in measured]
        by_all = np.all([s for s in scored if s[panel.candidates].any()] or scored, axis=0)
        yield panel, [_judge_of(panel, each, by_all) for each in judges]


def constants_of(panel: Panel, judges: Sequence[Judge]) -> Iterator[Judge]:
    """The baseline that always gives people's commonest label, on each judge's units.

    The first is on the units of a judge that never fails, or under `common` on those that all
    judges share. Any judge with fewer has one of its own.
    """
    shared = np.ones(len(panel), dtype=bool)
    if panel.options.missing == "common":
        shared = np.any([each.used for each in judges], axis=0)
    own = {j.label: j.used for j in judges if j.used.any() and (j.used != shared).any()}
    for beside, used in ({"": shared} | own).items():
        runs = np.full((len(panel), 1, 1), panel.commonest(used))
        asked, label = np.ones(runs.shape, dtype=bool), baseline_label("constant", beside)
        yield Judge(label, runs, asked, runs[:, 0], runs[:, 0, 0], used, "constant", beside)


def baseline_label(name: str, beside: str) -> str:
    return f"({name} beside {beside})" if beside else f"({name})"


def _panel_of(dataset: Dataset, dimension: str, options: JudgeOptions) -> Panel:
    scale, rivals = raters_scale(dataset, dimension, options), None
    frames = {"vote": dataset.preferences, "nominal": dataset.nominal}
    given = frames.get(scale.kind, dataset.ratings)
    given = given[given["dimension"] == dimension]
    steps, names = scale.values, scale.names
    if scale.kind == "vote":
        a, b = given["a"].to_numpy(np.int64), given["b"].to_numpy(np.int64)
        units = group(np.minimum(a, b), np.maximum(a, b))
        candidates, rivals = a[firsts(units)], b[firsts(units)]
        values = given["value"].to_numpy(float) * np.where(a == candidates[units], 1, -1)
        steps, names = np.array([-1.0, 0.0, 1.0]), ("B", "tie", "A")
    else:
        candidates, units = np.unique(given["candidate"].to_numpy(np.int64), return_inverse=True)
        values = given["value"].to_numpy()
        if scale.kind == "nominal":
            codes = dict(zip(map(word, names), steps, strict=True))
            values = map_distinct(lambda label: codes[word(label)], values.astype(object))
        values = values.astype(float)
    if not names:
        steps = _steps(values, *scale.certain)
        is_yes_or_no = scale.words is YES_OR_NO and len(steps) == 2
        names = ("no", "yes") if is_yes_or_no else tuple(f"{step:g}" for step in steps)
    elif scale.kind == "ordered" and not np.isin(values, steps).all():  # Means of several ratings.
        steps, names = np.empty(0), ()
    raters, ids = pd.factorize(given["rater"])

    def codes_of(role: str) -> Ints:
        return pd.factorize(dataset.candidates[role])[0][candidates]

    systems = codes_of("system") if dataset.has("system") else None
    return Panel(
        dimension,
        scale.kind,
        candidates,
        rivals,
        codes_of("item"),
        systems,
        units,
        raters if any(ids) else None,
        values,
        options,
        steps,
        names,
        sampling_of(dataset, dimension, candidates),
        dimension in dataset.lower_is_better,
    )


def _steps(ratings: Floats, low: float, high: float) -> Floats:
    """The whole or half points from end to end, if people kept to those and they are few."""
    for size in (1, 0.5):
        if not (np.append(ratings, [low, high]) % size).any() and high - low < _MOST_STEPS * size:
            return np.arange(low, high + size / 2, size)
    return np.empty(0)


def _judge_of(panel: Panel, scores: Scores, scored_by_all: Bools) -> Judge:
    """`scored_by_all` is (candidates,)."""
    grades = scores.grades
    own, rivals = panel.candidates, panel.rivals
    runs, asked = grades.runs[own], grades.asked[own]
    by_order, values = grades.by_order[own], grades.values[own]
    if grades.are_votes:
        runs, by_order, values = (_vote_of(each) for each in (runs, by_order, values))
    elif rivals is not None:  # It scores each side, and so prefers the higher.
        sign = 1 if scores.higher_is_better else -1
        runs, asked = np.sign(runs - grades.runs[rivals]) * sign, asked & grades.asked[rivals]
        values = np.sign(values - grades.values[rivals]) * sign
        by_order = values[:, None]
    judge = Judge(scores.label, runs, asked, by_order, values, ~np.isnan(values))
    if panel.options.missing == "common":
        shared = scored_by_all[own] & scored_by_all[own if rivals is None else rivals]
        return replace(judge, used=judge.used & shared)
    if panel.options.missing == "worst":
        judge = replace(judge, used=np.ones(len(own), dtype=bool))
        if panel.is_ordered and not np.isnan(values).all():  # Other labels stay NaN, and are wrong.
            worst = np.nanmin(values) if scores.higher_is_better else np.nanmax(values)
            values = np.where(np.isnan(values), worst, values)
            return replace(judge, values=values, by_order=values[:, None])
    return judge


def _vote_of(probabilities: Floats) -> Floats:
    """1, 0 or -1. A mean of probabilities may miss one half by a rounding error."""
    return np.where(np.abs(probabilities - 0.5) < TOLERANCE, 0, np.sign(probabilities - 0.5))
