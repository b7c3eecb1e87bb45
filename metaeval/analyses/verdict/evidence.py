"""What the verdict on one dimension is decided from, and what it is made of."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import Leaderboard, Leaderboards, baselines_among
from metaeval.analyses.agreement.own_rows import Remeasure
from metaeval.analyses.alignment import Aligned, align_dimension
from metaeval.analyses.options import DiagnosisOptions
from metaeval.data.dataset import Dataset
from metaeval.findings import Use
from metaeval.metrics.scores import Scores
from metaeval.stats.coefficients import COEFFICIENTS
from metaeval.stats.sample import code_count
from metaeval.wording import verdict as say
from metaeval.wording.note import Note

# On the scale of Pearson's r, the agreement below which a metric is not recommended.
WEAK = {"outputs": 0.3, "systems": 0.6}


class Evidence:
    """One dimension. `tables` hold its rows alone."""

    def __init__(
        self,
        dataset: Dataset,
        scores: Sequence[Scores],
        aligned: Aligned,
        tables: Mapping[str, pd.DataFrame],
        options: DiagnosisOptions,
    ) -> None:
        self.dataset, self.scores, self.aligned, self.options = dataset, scores, aligned, options
        self.dimension, self.tables = aligned.dimension, tables
        self.on_votes, self.model_labelled = (
            aligned.votes is not None,
            dataset.origin.model_labelled,
        )
        self.raters = say.raters_called(self.model_labelled)
        alpha = 1 - options.confidence
        self.boards = Leaderboards(self.tables, baselines_among(scores), alpha, self.on_votes)
        self.pooled, self.within_items = map(self._beside_outputs, ("pooled", "within_item"))

    @cached_property
    def items(self) -> int:
        """How many rated items the leader's figure rests on."""
        aligned, board = self.aligned, self.boards.headline
        if self.options.missing == "own" and board and board.leader:
            own = [each for each in self.scores if each.label == board.leader]
            aligned = align_dimension(self.dataset, own, self.dimension, self.options)
        return code_count(aligned.items)

    @cached_property
    def systems(self) -> pd.DataFrame:
        """The rows of that table which have a score."""
        return self.tables["systems"].dropna(subset="score")

    @cached_property
    def scores_whole_systems(self) -> bool:
        """Whether each row is a system of its own and no item is shared, as in a leaderboard."""
        sizes, board = self.systems.drop_duplicates("system")["n"], self.boards.systems
        return bool(board and board.leader and len(sizes) == self.items > 1 and (sizes == 1).all())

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

    def estimates_of(self, scores: Sequence[Scores], board: Leaderboard) -> dict[str, float]:
        """The board's statistic for these scores, on the rows that they have."""
        measure = Remeasure(self.dataset, self.dimension, self.options)
        found = measure.at([board.level], [board.coefficient], draws=0)(scores)
        table = found.frames["correlations"]
        return dict(zip(table["metric"], table["estimate"].tolist(), strict=True))

    def _beside_outputs(self, level: str) -> Leaderboard | None:
        """That level's board under the coefficient that single outputs are judged by."""
        cell = level, self.boards.outputs.coefficient if self.boards.outputs else ""
        return self.boards.at(*cell) if cell in self.boards.cells else None


def strength(board: Leaderboard, metric: str, value: float | None = None) -> float:
    """An estimate on the scale of Pearson's r, roughly, so that one rule serves every coefficient.

    Coefficients that count pairs are mapped as Kendall's tau is for normal data.
    """
    chance, value = board.chance(metric), board.estimate(metric) if value is None else value
    gain = (value - chance) / (1 - chance) if chance < 1 else 0.0
    if board.coefficient in ("pearson", "spearman"):
        return gain
    return float(np.sin(np.pi / 2 * max(gain, -1)))


def beats_chance(board: Leaderboard, metric: str, clearly: bool = False) -> bool:
    """Without an interval the estimate is taken at its word, unless the answer must be clear."""
    low, chance = board.entries[metric].low, board.chance(metric)
    return bool(low > chance if clearly else strength(board, metric) > 0 and not low <= chance)


def length_estimate(board: Leaderboard) -> float:
    """The baseline's, with length read whichever way round does better. NaN without one."""
    length = board.estimate(board.baseline) if board.baseline else np.nan
    return float(np.fmax(length, board.flipped(length)))


def leads_flipped(board: Leaderboard, other: str) -> bool:
    """Whether the leader is clearly above `other` with its sign flipped.

    No such pair was tested, so the margins of the two intervals decide.
    """
    own, best = board.entries[other], board.entries[board.leader]
    margin = np.nan_to_num(np.hypot(own.estimate - own.low, best.estimate - best.low))
    return bool(best.estimate - margin > board.flipped(own.estimate))


def runs_against(board: Leaderboard, metric: str) -> bool:
    return board.symmetric and bool(board.entries[metric].high < board.chance(metric))


def title(board: Leaderboard) -> str:
    """The coefficient's name, or "" where an estimate is a share of votes."""
    return "" if board.counts_votes else COEFFICIENTS[board.coefficient].title


def figure(board: Leaderboard, metric: str) -> Note:
    entry = board.entries[metric]
    ends = [float(entry.estimate), float(entry.low), float(entry.high)]
    return say.figure(metric, title(board), board.level, ends, 1 - board.alpha)
