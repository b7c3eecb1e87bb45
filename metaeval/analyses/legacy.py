"""TEMPORARY: untyped rows, until every analysis has its own."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import pandas as pd

from metaeval.analyses.tables import by_dimension
from metaeval.findings import Use
from metaeval.wording.note import Note


def schema_of(name):
    from metaeval.analyses.registry import TABLES

    return TABLES[name]


def frame_of(name, rows):
    if not isinstance(rows, pd.DataFrame):
        rows = [r if isinstance(r, dict) else vars(r) for r in rows]
        names = dict.fromkeys(k for row in rows for k in row)
        rows = pd.DataFrame(
            {n: pd.Series([row.get(n) for row in rows], dtype=object) for n in names}
        )
    return schema_of(name).conformed(rows)


# One row of a table, before the rows become a frame.
Row = dict[str, object]


@dataclass(frozen=True)
class Fact:
    """Something that the verdict on a dimension has to say. Any analysis may add one.

    A GRAVE note comes first, and no metric is recommended for its `uses`. A WARNING comes straight
    after the recommendations, unless its metric trails, and any other note last.

    metric: the one that it is about, if any.
    only_if_leading: it bears on a recommendation of `metric`, and on no other.
    """

    dimension: str
    note: Note
    topic: str = "caveat"
    metric: str = ""
    uses: tuple[Use, ...] = ("outputs", "systems")
    only_if_leading: bool = False


@dataclass(frozen=True)
class Tables:
    """What an analysis returns: tidy tables by name, notes, and facts for the verdict."""

    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()

    @classmethod
    def of(
        cls,
        rows: Mapping[str, Iterable[Row] | pd.DataFrame],
        notes: Iterable[str] = (),
        facts: Iterable[Fact] = (),
    ) -> Self:
        """Make each table by its schema, which refuses a name or a column that it lacks."""
        frames = {name: frame_of(name, own) for name, own in rows.items()}
        return cls(frames, tuple(dict.fromkeys(notes)), tuple(facts))

    @property
    def tables(self):
        return self.frames

    def __or__(self, other: "Tables") -> "Tables":
        return Tables(
            self.frames | other.tables,
            self.notes + other.notes,
            self.facts + getattr(other, "facts", ()),
        )

    def on(self, dimension: str) -> dict[str, pd.DataFrame]:
        """That dimension's rows of each table."""
        return {name: parts.get(dimension, parts[None]) for name, parts in self._parts.items()}

    @cached_property
    def _parts(self) -> dict[str, dict[Any, pd.DataFrame]]:
        return {name: by_dimension(table) for name, table in self.frames.items()}


class Statement(NamedTuple):
    """`metric` is the one that is recommended or found at fault, if there is one."""

    topic: str
    note: Note
    metric: str = ""

    def row(self, dimension: str = "") -> Row:
        cells: Row = {"topic": self.topic, "metric": self.metric, "code": self.note.code}
        return cells | {"dimension": dimension, "text": self.note}
