"""A robustness check: surface features, such as capitals, that only some systems' outputs have.

A metric that leads because it can tell those systems from the rest has not measured quality.
"""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.analysis import Analysis, is_diagnosed
from metaeval.analyses.diagnosis.sample import FEWEST_ITEMS
from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.ratings import group_means
from metaeval.analyses.strength import WEAK, strength, titled
from metaeval.arrays import Floats
from metaeval.data.dataset import Dataset
from metaeval.data.layout.filter import keep_candidates
from metaeval.findings import Finding, Use, blocking, mark_each, warning
from metaeval.metrics.composite import Composite
from metaeval.metrics.scores import Scores
from metaeval.prose import decimal, they
from metaeval.scoring.score import score_metrics

_SPACE_BEFORE_STOP = re.compile(r" +(?=[.,;:!?](\s|$))")
# Systems differ in a feature where the shares of their outputs that show it are this far apart.
_APART = 0.6
_TEXTS_PER_SYSTEM = 50
_FEWEST_TEXTS = 10
_MOST_REFERENCES = 2


# On the scale of Pearson's r.
_SMALLEST_FALL = 0.05


@dataclass(frozen=True)
class _Feature:
    """A system would `verb` `what`. `absent` describes texts from which it was removed."""

    remove: Callable[[str], str]
    verb: str
    what: str
    absent: str

    def removed_from(self, dataset: Dataset) -> Dataset:
        """The same data, with the feature taken out of outputs and references alike."""
        frame = dataset.candidates
        frame = frame.assign(candidate=frame["candidate"].map(self.remove))
        if dataset.has("references"):
            codes, distinct = pd.factorize(frame["references"])
            plain = [tuple(map(self.remove, texts)) for texts in distinct]
            frame["references"] = [plain[code] for code in codes]
        return replace(dataset, candidates=frame)


_CAPITALS = _Feature(str.lower, "write", "capitals", "in lower case")
_FEATURES = (
    _CAPITALS,
    _Feature(
        lambda text: _SPACE_BEFORE_STOP.sub("", text),
        "put",
        "a space before punctuation",
        "without those spaces",
    ),
    _Feature(
        lambda text: text.rstrip().removesuffix(".").rstrip() or text,
        "end",
        "with a full stop",
        "without that stop",
    ),
)


def _measure(run: Run) -> Iterator[Finding]:
    plain = _PlainScores(run)
    for evidence in (each for each in run.dimensions if each.items >= FEWEST_ITEMS):
        for feature, systems in _dividing_features(run.dataset, evidence.aligned):
            for use in evidence.uses:
                yield from _gain_from(feature, systems, evidence, use, plain)


def _dividing_features(dataset: Dataset, aligned: Aligned) -> Iterator[tuple[_Feature, list[str]]]:
    """The features that these systems nearly always show, and the others hardly ever."""
    if aligned.systems is None or not dataset.has("candidate"):
        return
    turn = pd.Series(aligned.systems).groupby(aligned.systems).cumcount().to_numpy()
    rows = np.flatnonzero(turn < _TEXTS_PER_SYSTEM)
    systems, texts = (
        aligned.systems[rows],
        dataset.candidates["candidate"].iloc[aligned.candidates[rows]],
    )
    known = np.flatnonzero(np.bincount(systems) >= _FEWEST_TEXTS)
    for feature in _FEATURES if len(known) > 1 else ():
        shows = [feature.remove(text).strip() != text.strip() for text in texts]
        shares = group_means(np.array(shows, dtype=float), systems)[known]
        if np.ptp(shares) >= _APART:
            having = known[shares > (shares.min() + shares.max()) / 2]
            yield feature, [aligned.system_names[code] for code in having]


class _PlainScores:
    """What a metric gives once a feature is taken out of the texts. Each is scored only once."""

    def __init__(self, run: Run) -> None:
        self._dataset, self._options = run.dataset, run.options
        self._found: dict[tuple[_Feature, str], Scores | None] = {}
        self._on_few: dict[str, Floats] = {}

    def without(self, feature: _Feature, scores: Scores) -> Scores | None:
        """None where the metric is blind to the feature, or where scoring again could be costly."""
        metric, label = scores.metric, scores.label
        if not metric or not metric.is_built_in:
            return None
        if isinstance(metric, Composite) or "model" in metric.about.needs:
            return None

        def scored(dataset: Dataset) -> Scores:
            return score_metrics(dataset, {label: metric}, self._options)[0]

        if (feature, label) not in self._found:
            if label not in self._on_few:
                self._on_few[label] = scored(self._few).values
            after = scored(feature.removed_from(self._few)).values
            is_blind = np.allclose(self._on_few[label], after, equal_nan=True)
            plain = None if is_blind else scored(feature.removed_from(self._dataset))
            self._found[feature, label] = plain
        return self._found[feature, label]

    @cached_property
    def _few(self) -> Dataset:
        """Enough texts to show whether a metric is blind to a feature, at little cost."""
        step = len(self._dataset) // _TEXTS_PER_SYSTEM + 1
        few = keep_candidates(self._dataset, np.arange(len(self._dataset)) % step == 0)
        if not few.has("references"):
            return few
        references = [texts[:_MOST_REFERENCES] for texts in few.candidates["references"]]
        return replace(few, candidates=few.candidates.assign(references=references))


def _gain_from(
    feature: _Feature, systems: list[str], evidence: Evidence, use: Use, plain: _PlainScores
) -> Iterator[Finding]:
    """Where the leader owes a part of its figure to the feature."""
    board = evidence.uses[use]
    if not (leader := board.leader):
        return
    # Past the headline, a leader that is too weak anyway has nothing to lose.
    if board is not evidence.boards.headline and strength(board, leader) < WEAK[use]:
        return
    if not (rescored := plain.without(feature, evidence.by_label[leader])):
        return
    before, after = board.estimate(leader), evidence.estimates_of([rescored], board)[leader]
    if not strength(board, leader) - strength(board, leader, after) >= _SMALLEST_FALL:
        return
    text = (
        f"Only {they(mark_each(systems, 'system'), feature.verb)} {feature.what}, and {leader} "
        f"gains from that: {feature.absent}, its agreement on "
        f"{'systems' if use == 'systems' else 'single outputs'} falls from "
        f"{titled(board, before)} to {decimal(after, board.counts_votes)}."
    )
    finding = warning("habit_helps", text).in_brief(
        f"{leader} rewards systems that {feature.verb} {feature.what}"
    )
    runner_up = max(map(board.estimate, board.contenders[1:2]), default=-np.inf)
    if after < runner_up or strength(board, leader, after) < WEAK[use]:
        text += " Write all outputs and references alike"
        if feature is _CAPITALS and leader in (specs := _in_lower_case(evidence)):
            flags = (f"--add-metric {shlex.quote(f'{label}={specs[label]}')}" for label in specs)
            can_be_named = all(label.isidentifier() for label in specs)
            text += f", or add {' '.join(flags)}" if can_be_named else ", or set lowercase=true"
        finding = blocking("habit_decides", f"{text}.").in_brief(
            f"{leader} rewards systems that {feature.verb} {feature.what}"
        )
    yield finding.in_verdict("caveat", evidence.dimension, leader, [use])


def _in_lower_case(evidence: Evidence) -> dict[str, str]:
    """Each metric that sees capitals, as a spec that does not. The next best would gain too."""
    metrics: dict[str, Any] = {each.label: each.metric for each in evidence.scores}
    return {
        label: replace(metric, lowercase=True).label
        for label, metric in metrics.items()
        if getattr(metric, "lowercase", None) is False
    }


SURFACE_FEATURES = Analysis(measure=_measure, applies=is_diagnosed)
