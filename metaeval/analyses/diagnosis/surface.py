"""Habits of writing, such as capitals, that set some systems apart and that a metric may notice.

A metric that leads because it can tell those systems from the rest has not measured quality.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.ratings import group_means
from metaeval.arrays import Floats
from metaeval.data.dataset import Dataset
from metaeval.data.selection import keep_candidates
from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Composite
from metaeval.metrics.scores import Scores

Rescore = Callable[[Dataset, Metric], Scores]

_SPACE_BEFORE_STOP = re.compile(r" +(?=[.,;:!?](\s|$))")
# What takes each habit out of a text.
_REMOVERS: dict[str, Callable[[str], str]] = {
    "capitals": str.lower,
    "spaced punctuation": lambda text: _SPACE_BEFORE_STOP.sub("", text),
    "final stop": lambda text: text.rstrip().removesuffix(".").rstrip() or text,
}
# Systems differ in a habit where the shares of their outputs that show it are this far apart.
_APART = 0.6
_TEXTS_PER_SYSTEM = 50
_FEWEST_TEXTS = 10
_MOST_REFERENCES = 2


@dataclass(frozen=True)
class Habit:
    name: str
    systems: list[str]

    def removed_from(self, dataset: Dataset) -> Dataset:
        """The same data, with the habit taken out of outputs and references alike."""
        remove, frame = _REMOVERS[self.name], dataset.candidates
        frame = frame.assign(candidate=frame["candidate"].map(remove))
        if dataset.has("references"):
            codes, distinct = pd.factorize(frame["references"])
            plain = [tuple(map(remove, texts)) for texts in distinct]
            frame["references"] = [plain[code] for code in codes]
        return replace(dataset, candidates=frame)

    def ignored_by(self, metric: Metric | None) -> str:
        """The spec of this metric that is blind to the habit, if it has one."""
        if metric and self.name == "capitals" and hasattr(metric, "lowercase"):
            changes: dict[str, Any] = {"lowercase": True}
            return replace(metric, **changes).label
        return ""


def dividing_habits(dataset: Dataset, aligned: Aligned) -> Iterator[Habit]:
    """The habits that some systems nearly always show, and others hardly ever."""
    if aligned.systems is None or not dataset.has("candidate"):
        return
    turn = pd.Series(aligned.systems).groupby(aligned.systems).cumcount().to_numpy()
    rows = np.flatnonzero(turn < _TEXTS_PER_SYSTEM)
    systems, texts = (
        aligned.systems[rows],
        dataset.candidates["candidate"].iloc[aligned.candidates[rows]],
    )
    known = np.flatnonzero(np.bincount(systems) >= _FEWEST_TEXTS)
    for name, remove in _REMOVERS.items() if len(known) > 1 else ():
        shows = np.array([remove(text).strip() != text.strip() for text in texts], dtype=float)
        shares = group_means(shows, systems)[known]
        if np.ptp(shares) >= _APART:
            with_habit = known[shares > (shares.min() + shares.max()) / 2]
            yield Habit(name, [aligned.system_names[code] for code in with_habit])


class PlainScores:
    """What a metric gives once a habit is taken out of the texts. Each is scored only once."""

    def __init__(self, dataset: Dataset, rescore: Rescore) -> None:
        self._dataset, self._rescore = dataset, rescore
        self._found: dict[tuple[str, str], Scores | None] = {}
        self._on_few: dict[str, Floats] = {}

    def without(self, habit: Habit, scores: Scores) -> Scores | None:
        """None where the metric is blind to the habit, or where scoring again could be costly."""
        metric, key = scores.metric, (habit.name, scores.label)
        if not metric or not metric.is_built_in:
            return None
        if isinstance(metric, Composite) or "model" in metric.about.needs:
            return None
        if key not in self._found:
            after = self._rescore(habit.removed_from(self._few), metric).values
            if scores.label not in self._on_few:
                self._on_few[scores.label] = self._rescore(self._few, metric).values
            self._found[key] = None
            if not np.allclose(self._on_few[scores.label], after, equal_nan=True):
                plain = self._rescore(habit.removed_from(self._dataset), metric)
                self._found[key] = replace(plain, label=scores.label)
        return self._found[key]

    @cached_property
    def _few(self) -> Dataset:
        """Enough texts to show whether a metric is blind to a habit, at little cost."""
        step = len(self._dataset) // _TEXTS_PER_SYSTEM + 1
        few = keep_candidates(self._dataset, np.arange(len(self._dataset)) % step == 0)
        if not few.has("references"):
            return few
        references = [texts[:_MOST_REFERENCES] for texts in few.candidates["references"]]
        return replace(few, candidates=few.candidates.assign(references=references))
