"""What an analysis returns: typed rows and findings, gathered into tables and notes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, Self

import pandas as pd

from metaeval.analyses.tables import SAFE, Dimension, InputRow, Item, Row, System
from metaeval.findings import Finding


class OutputScores(Row, table="scores", others="each metric's raw score, under its label"):
    """an output"""

    row: InputRow
    item: Item
    system: System


class VerdictLine(Row, table="verdict"):
    """a sentence"""

    dimension: Dimension
    topic: Annotated[str, "what it is about", SAFE]
    metric: Annotated[str, "the metric that it recommends or finds at fault, if any", SAFE]
    text: Annotated[Finding, "the sentence"]
    code: Annotated[str, "the kind of sentence, for programs", SAFE]
    brief: Annotated[Finding | None, "its gist, as the first screen's table has it"] = None

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(
            dimension=finding.dimension,
            topic=finding.topic,
            metric=finding.metric,
            text=finding,
            code=finding.code,
            brief=Finding(finding.severity, "brief", finding.brief) if finding.brief else None,
        )


class Frame(NamedTuple):
    """A whole table at once, where its rows are many or the study names some of its columns."""

    table: type[Row]
    rows: pd.DataFrame


Found = Row | Frame | Finding


@dataclass(frozen=True)
class Outcome:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[Finding, ...] = ()

    @classmethod
    def of(cls, tables: Iterable[type[Row]], found: Iterable[Found]) -> Self:
        """Each of `tables`, even if empty. A finding with a topic becomes a `VerdictLine`."""
        rows: defaultdict[type[Row], list[Row]] = defaultdict(list)
        frames, notes = {}, []
        for each in found:
            if isinstance(each, Frame):
                frames[each.table] = each.table.conformed(each.rows)
            elif isinstance(each, Row):
                rows[type(each)].append(each)
            elif each.topic:
                rows[VerdictLine].append(VerdictLine.of(each))
            else:
                notes.append(each)
        made = {
            table.table: frames[table] if table in frames else table.frame(rows[table])
            for table in dict.fromkeys([*tables, *rows, *frames])
        }
        return cls(made, tuple(dict.fromkeys(notes)))

    def __or__(self, other: "Outcome") -> "Outcome":
        notes = tuple(dict.fromkeys(self.notes + other.notes))
        return Outcome(self.tables | other.tables, notes)
