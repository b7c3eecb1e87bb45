"""What the analyses of a study work from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isnan

import numpy as np

from metaeval.analyses.agreement.correlations import correlation_rows
from metaeval.analyses.agreement.estimation import estimations_of, plan_of
from metaeval.analyses.agreement.leaderboard import Leaderboard, Leaderboards, baselines_among
from metaeval.analyses.agreement.measure import Agreement
from metaeval.analyses.alignment import Aligned, align_dimension
from metaeval.analyses.diagnosis.sample import DiagnosisSample, draw_sample
from metaeval.analyses.missing import Part
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.strata import Doubt
from metaeval.data.dataset import Dataset
from metaeval.findings import Use
from metaeval.metrics.scores import Scores
from metaeval.progress import Progress
from metaeval.stats.names import Coefficient, Level
from metaeval.stats.sample import code_count


@dataclass(frozen=True, eq=False)
class Evidence:
    """One dimension.

    aligned: every rated row, whichever metrics scored it.
    parts: the metrics, with the rows that they are measured on. Without gaps there is one.
    cells: the levels and coefficients that are measured.
    """

    dataset: Dataset
    scores: Sequence[Scores]
    aligned: Aligned
    parts: Sequence[Part]
    cells: Sequence[tuple[Level, Coefficient]]
    agreement: Agreement
    options: AnalysisOptions
    focus: str = ""

    @property
    def dimension(self) -> str:
        return self.aligned.dimension

    @property
    def on_votes(self) -> bool:
        return self.aligned.votes is not None

    @property
    def raters(self) -> str:
        """Who rated, as a sentence calls them."""
        return "the model's labels" if self.dataset.origin.model_labelled else "people"

    @cached_property
    def by_label(self) -> dict[str, Scores]:
        return {each.label: each for each in self.scores}

    @cached_property
    def boards(self) -> Leaderboards:
        rows = self.agreement.correlations, self.agreement.comparisons
        alpha = 1 - self.options.confidence
        return Leaderboards(*rows, baselines_among(self.scores), alpha, self.on_votes)

    @cached_property
    def sample(self) -> DiagnosisSample:
        """Of every rated row. Slices are cut on it, so that they are the same for all metrics."""
        baselines = baselines_among(self.scores)
        return draw_sample(self.dataset, self.aligned, baselines, self.options.seed)

    @cached_property
    def samples(self) -> list[DiagnosisSample]:
        """For each part that has any, its rows of `sample`."""
        if self.parts[0].aligned is self.aligned:
            return [self.sample] if self.aligned.metrics else []
        baselines, seed = baselines_among(self.scores), self.options.seed
        return [
            draw_sample(self.dataset, part.aligned, baselines, seed, among=self.sample.candidates)
            for part in self.parts
            if part.aligned.metrics
            and np.isin(part.aligned.candidates, self.sample.candidates).any()
        ]

    def rows_of(self, metric: str) -> Aligned:
        own = (part.aligned for part in self.parts if metric in part.aligned.metrics)
        return next(own, self.aligned)

    @cached_property
    def items(self) -> int:
        """How many rated items the leader's figure rests on."""
        leader = self.boards.headline.leader if self.boards.headline else ""
        return code_count(self.rows_of(leader).items)

    @cached_property
    def system_sizes(self) -> dict[str, int]:
        """The outputs of each system that has a score."""
        scored = (row for row in self.agreement.systems[::-1] if not isnan(row.score))
        return {row.system: row.n for row in scored}

    @cached_property
    def scores_whole_systems(self) -> bool:
        """Whether each row is a system of its own and no item is shared, as in a leaderboard."""
        sizes, board = list(self.system_sizes.values()), self.boards.systems
        return bool(board and board.leader and len(sizes) == self.items > 1 and set(sizes) == {1})

    @cached_property
    def uses(self) -> dict[Use, Leaderboard]:
        """What a metric can be chosen for, the headline first."""
        uses: dict[Use, Leaderboard] = {}
        if (outputs := self.boards.outputs) and not self.scores_whole_systems:
            uses["outputs"] = outputs
        # Where only the baseline was measured, saying so once is enough.
        if (systems := self.boards.systems) and not (uses and systems.order == [systems.baseline]):
            uses["systems"] = systems
        return dict(sorted(uses.items(), key=lambda pair: pair[1] is not self.boards.headline))

    @property
    def main_board(self) -> Leaderboard | None:
        """That of the first use."""
        return next(iter(self.uses.values()), None)

    @property
    def leader(self) -> str:
        return self.main_board.leader if self.main_board else ""

    @property
    def subject(self) -> str:
        """The metric whose faults matter most."""
        return self.focus or self.leader

    def beside_outputs(self, level: str) -> Leaderboard | None:
        """That level's board under the coefficient that single outputs are judged by."""
        cell = level, self.boards.outputs.coefficient if self.boards.outputs else ""
        return self.boards.at(*cell) if cell in self.boards.cells else None

    def estimates_of(self, scores: Sequence[Scores], board: Leaderboard) -> dict[str, float]:
        """The board's statistic for these scores, on the rows that they have. NaN if undefined."""
        aligned = align_dimension(self.dataset, scores, self.dimension, self.options)
        cell, plan = (board.level, board.coefficient), replace(plan_of(self.options), draws=0)
        (estimation,) = estimations_of(self.dataset, scores, aligned, [cell], self.options, plan)
        found = estimation.run(self.options.tau_threshold).get(board.coefficient)
        labels = [each.label for each in scores]
        rows = correlation_rows(
            estimation, board.coefficient, found, labels, self.options.confidence
        )
        return {row.metric: row.estimate for row in rows}


@dataclass(frozen=True, eq=False)
class Run:
    """A study's rows and scores in their standard order, and the evidence on each dimension.

    doubts: by dimension, why its rated outputs give no figure about all the outputs.
    """

    dataset: Dataset
    scores: Sequence[Scores]
    options: AnalysisOptions
    progress: Progress
    dimensions: Sequence[Evidence]
    focus: str = ""
    doubts: Mapping[str, Doubt] = field(default_factory=dict)

    @property
    def diagnosed(self) -> list[Evidence]:
        """The dimensions on which some output has a rating and a score."""
        return [d for d in self.dimensions if d.samples]
