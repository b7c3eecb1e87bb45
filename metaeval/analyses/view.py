"""The findings for one dimension, as the sections read them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlencode

import pandas as pd

from metaeval.analyses.agreement.leaderboard import (
    Correlation,
    Leaderboard,
    Leaderboards,
    OtherPairTest,
    PairTest,
    baselines_of,
)
from metaeval.analyses.names import COEFFICIENTS, LEVELS
from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.record import ResultSet
from metaeval.analyses.tables import Row, by_dimension
from metaeval.prose import some
from metaeval.render.cells import Source, count_text, number
from metaeval.render.document import Block
from metaeval.render.stacking import stacked

_R = TypeVar("_R", bound=Row)
_OF_DIMENSIONS = "correlations", "judges", "estimates", "human_scores", "raters"
_LOW_IS_GOOD = " (lower is better)"
_FEW_DIMENSIONS = 4


@dataclass(frozen=True, eq=False)
class View:
    """`position` counts dimensions from 1, and is 0 where there is only one."""

    findings: ResultSet
    dimension: str = ""
    position: int = 0
    # Each table is cut up once, for all the views of a study.
    _parts: dict[str, dict[Any, pd.DataFrame]] = field(default_factory=dict)

    def rows(self, table: type[_R]) -> list[_R]:
        return table.read(self.table(table))

    def table(self, table: type[Row]) -> pd.DataFrame:
        """This dimension's rows of a table: none if the study did not make the table."""
        rows = self._rows_named(table.table)
        return table.frame() if rows is None else rows

    def _rows_named(self, name: str) -> pd.DataFrame | None:
        if (table := self.findings.tables.get(name)) is None:
            return None
        if name not in self._parts:
            self._parts[name] = by_dimension(table) if self.position else {None: table}
        return self._parts[name].get(self.dimension, self._parts[name][None])

    def has_rows(self, name: str) -> bool:
        return (rows := self._rows_named(name)) is not None and not rows.empty

    @cached_property
    def leaderboards(self) -> Leaderboards:
        pairs = [*self.rows(PairTest), *self.rows(OtherPairTest)]
        baselines = baselines_of(self.findings.record.signatures)
        return Leaderboards(self.rows(Correlation), pairs, baselines, self.alpha, self.has_votes)

    @property
    def leaderboard(self) -> Leaderboard:
        """The headline's."""
        assert self.leaderboards.headline is not None
        return self.leaderboards.headline

    @property
    def headline(self) -> tuple[str, str]:
        return self.leaderboard.level, self.leaderboard.coefficient

    @property
    def statistic(self) -> str:
        return self.statistic_at(*self.headline)

    @property
    def has_votes(self) -> bool:
        own = self.findings.record.dimensions.get(self.dimension)
        return own is not None and own.kind == "preference"

    def statistic_at(self, level: str, coefficient: str) -> str:
        if self.has_votes and level == "pooled":
            return f"{COEFFICIENTS[coefficient]} over all votes"
        return f"{COEFFICIENTS[coefficient]} {LEVELS[level]}"

    def at_headline(self, kind: type[Row]) -> pd.DataFrame:
        table = self.table(kind)
        if table.empty:
            return table
        level, coefficient = self.headline
        return table[(table["level"] == level) & (table["coefficient"] == coefficient)]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The headline correlations in the leaderboard's order, and with its groups as `rank`."""
        board, rows = self.leaderboard, self.at_headline(Correlation)
        places = {metric: place for place, metric in enumerate(board.order)}
        rows = rows.assign(rank=rows["metric"].map(board.groups))
        return rows.sort_values("metric", key=lambda metrics: metrics.map(places), kind="stable")

    def sizes_if_unequal(self, rows: pd.DataFrame, level: str = "") -> dict[str, Source]:
        """A table's column of `n`, where it varies. `level` is by default the headline's."""
        if rows.loc[rows["estimate"].notna(), "n"].nunique() < 2:
            return {}
        return {self.unit_at(level or self.leaderboard.level).capitalize(): number("n", count_text)}

    def unit_at(self, level: str) -> str:
        """What `n` counts."""
        rows = "ratings" if self.findings.record.options["pool"] == "each" else "outputs"
        rows = "votes" if self.has_votes else rows
        return {"pooled": rows, "within_item": "items"}.get(level, "systems")

    @property
    def unequal_sizes(self) -> str:
        """The metrics that rest on fewer than the most, as in "gpt on 55 of 60 outputs"."""
        board = self.leaderboard
        most = max((board.entries[metric].n for metric in board.order), default=0)
        fewer = [f"{m} on {n:,}" for m in board.order if (n := board.entries[m].n) < most]
        return f"{some(fewer, 8)} of {most:,} {self.unit_at(board.level)}" if fewer else ""

    def metrics_in(self, table: pd.DataFrame, column: str = "metric") -> list[str]:
        """The metrics that this table has, best first."""
        present = set(table[column])
        return [metric for metric in self.ranking["metric"] if metric in present]

    @cached_property
    def recommended(self) -> dict[str, str]:
        """For each use that was studied, "outputs" or "systems", the metric to use, or ""."""
        lines = self.rows(VerdictLine)[::-1]
        return {line.topic: line.metric for line in lines if line.topic in ("outputs", "systems")}

    def shown(self, metrics: list[str], most: int) -> list[str]:
        """The first of these metrics, and any later one that is recommended or in focus."""
        later = [m for m in metrics[most:] if m in (self.focus, *self.recommended.values())]
        return [*metrics[:most], *later]

    def best_first(self, table: pd.DataFrame) -> pd.DataFrame:
        if table.empty:
            return table
        places = {metric: place for place, metric in enumerate(self.ranking["metric"])}
        return table.sort_values("metric", key=lambda metrics: metrics.map(places), kind="stable")

    def best_few(self, table: pd.DataFrame, rows: int) -> pd.DataFrame:
        """The rows of as many of the best metrics as are this dimension's share of `rows`."""
        shown = self.shown(self.metrics_in(table), self.most(rows))
        return self.best_first(table[table["metric"].isin(shown)])

    @property
    def confidence(self) -> str:
        return f"{100 * self.findings.record.options['confidence']:g}%"

    @property
    def alpha(self) -> float:
        return float(1 - self.findings.record.options["confidence"])

    @property
    def judgments(self) -> str:
        """What the metrics are compared with: "the ratings" or "the votes for “fluency”".

        Among several dimensions it names none, since their tables share a caption.
        """
        noun = "votes" if self.has_votes else "ratings"
        is_unnamed = self.dimension in ("rating", "preference") or self.position
        return f"the {noun}" if is_unnamed else f"the {noun} for “{self.dimension}”"

    def of_scores(self, label: str, metric: str) -> str:
        """The label of an axis or a column of raw scores, with their direction if it is unusual."""
        # A judge answers on the raters' scale, so its direction can differ by dimension.
        judges = self._rows_named("judges")
        if not self.has_votes and judges is not None and metric in judges["metric"].tolist():
            return self.of_ratings(label)
        is_low_good = metric in self.findings.record.lower_is_better
        return label + _LOW_IS_GOOD if is_low_good else label

    def of_ratings(self, label: str) -> str:
        """The same for this dimension's ratings."""
        is_low_good = self.dimension in self.findings.record.data.lower_is_better
        return label + _LOW_IS_GOOD if is_low_good and not self.has_votes else label

    def most(self, rows: int) -> int:
        """This dimension's share of a table that has `rows` for each of a few dimensions."""
        return max(3, min(rows, rows * _FEW_DIMENSIONS // len(self.findings.record.dimensions)))

    @cached_property
    def focus(self) -> str:
        """The label of the metric that the study is about, or ""."""
        lines = (line for line in self.rows(VerdictLine) if line.topic.startswith("focus"))
        return next((line.metric for line in lines), "")

    def slice_name(self, name: str) -> str:
        """A catalogue set's code for a slice, spelt out."""
        meaning = self.findings.record.data.slice_meanings.get(name)
        return f"{meaning} ({name})" if meaning else name

    def explorer_link(self, **filters: str) -> str:
        """The explorer's address with these filters, or "" if the report has none."""
        if not self.has_rows("output_ratings"):
            return ""
        dimension = {"dimension": self.dimension} if self.position else {}
        return "#explore-every-output?" + urlencode(dimension | filters)

    def name(self, base: str) -> str:
        """A name for a figure, which no other dimension's shares."""
        if not self.position:
            return base
        words = re.findall(r"[a-z0-9]+", self.dimension.lower()[:30])
        return "-".join([base, str(self.position), *words])


def across(views: Sequence[View], make: Callable[[View], Sequence[Block]]) -> list[Block]:
    """What `make` shows of each dimension, with the tables that share a caption stacked."""
    parts = {view.dimension: make(view) for view in views}
    if not any(view.position for view in views):
        return [block for blocks in parts.values() for block in blocks]
    return stacked(parts, "Dimension")


def judgment_in(*studies: ResultSet) -> str:
    """What people gave: a "vote" where they only voted, and otherwise a "rating"."""
    given = [each.record.data for each in studies]
    only_votes = any(data.votes for data in given) and not any(data.ratings for data in given)
    return "vote" if only_votes else "rating"


def dimension_views(findings: ResultSet, having: str | None = "correlations") -> list[View]:
    """A view of each dimension that has rows in that table, or in any."""
    tables = [findings.tables.get(name) for name in _OF_DIMENSIONS]
    names = list(
        dict.fromkeys(
            name for rows in tables if rows is not None for name in rows["dimension"].unique()
        )
    )
    parts: dict[str, dict[Any, pd.DataFrame]] = {}
    views = [View(findings, name, at * (len(names) > 1), parts) for at, name in enumerate(names, 1)]
    return [view for view in views if having is None or view.has_rows(having)]
