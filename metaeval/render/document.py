"""The section model that feeds HTML, Markdown and LaTeX. Every string in it is plain text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest
from typing import Any, Literal, TypeVar

from metaeval.findings import Finding
from metaeval.render.figures.plots import Plot

_B = TypeVar("_B")


@dataclass(frozen=True)
class Paragraph:
    """With a `link`, which is a relative address, the whole paragraph is one."""

    text: str
    tone: Literal["plain", "lead", "warning", "aside"] = "plain"
    link: str = ""


@dataclass(frozen=True)
class Answers:
    """What a busy reader came for: findings, each under the label of the question that it answers.

    Those under `warning_label` stand out.
    """

    answers: Sequence[tuple[str, Finding]]
    title: str = ""
    warning_label: str = ""


@dataclass(frozen=True)
class Bullets:
    """`labels`, if given, has a bold opening for each line."""

    lines: Sequence[str]
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Cell:
    """`value` orders a column of numbers, and is None for text. `detail` follows, paler.

    `mark` is a raised sign, such as †. `link` is a relative address. `bounds` are the ends of an
    interval, where that is all that the cell shows.
    """

    text: str
    value: float | None = None
    strong: bool = False
    detail: str = ""
    mark: str = ""
    link: str = ""
    bounds: tuple[float, float] | None = None

    @property
    def aside(self) -> str:
        """The detail, where it shares a line with the text and must not read on from it."""
        return f"({self.detail})" if self.detail[:1].isalnum() else self.detail


@dataclass(frozen=True)
class Table:
    """A table with a `name` is one for a paper, and goes into tables.tex.

    `spans`, if given, has for each column a heading that it shares with its neighbours, or "".
    `bold` says what bold means, in the formats that have it.
    `totals` counts the last columns, which sum up the others.
    """

    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    name: str = ""
    notes: Sequence[str] = ()
    spans: Sequence[str] = ()
    bold: str = ""
    totals: int = 0

    def totals_first(self) -> "Table":
        """For a page, on which the last columns of a wide table are out of view."""
        if not self.totals:
            return self

        def moved(row: Sequence[_B]) -> list[_B]:
            return [*row[:1], *row[-self.totals :], *row[1 : -self.totals]]

        rows = [moved(row) for row in self.rows]
        return replace(
            self, headers=moved(self.headers), rows=rows, spans=moved(self.spans), totals=0
        )

    @property
    def full_caption(self) -> str:
        return f"{self.caption} {self.bold}".strip()

    @property
    def flat_headers(self) -> list[str]:
        """For formats in which a heading cannot span columns."""
        pairs = zip_longest(self.spans, self.headers)
        return [f"{span}: {header}" if span else header for span, header in pairs]

    @property
    def span_widths(self) -> list[tuple[str, int]]:
        return [(span, len(list(columns))) for span, columns in groupby(self.spans)]

    @property
    def is_prose(self) -> bool:
        """A table of words, whose cells wrap to fit a narrow screen."""
        return not any(self.numeric)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        columns = range(len(self.headers))
        return [any(row[column].value is not None for row in self.rows) for column in columns]


@dataclass(frozen=True)
class Figure:
    """`name` is that of its file. `plot_name` is what `Results.plot` calls it, if that differs.

    `draw` may be sent to another process, so it is a `partial` of a function of `plots`.
    One that is not `in_report` is drawn only when `Results.plot` asks for it.
    `as_table` stands in for it in a terminal.
    """

    name: str
    caption: str
    alt: str
    draw: Callable[[], Plot]
    plot_name: str = ""
    in_report: bool = True
    as_table: Table | None = None


@dataclass(frozen=True)
class Quote:
    """A text of the data, in pieces. A piece is marked where the metric found a match."""

    label: str
    pieces: Sequence[tuple[str, bool]]


@dataclass(frozen=True)
class Output:
    """One candidate within an example."""

    facts: str
    quotes: Sequence[Quote]
    explanation: str = ""


@dataclass(frozen=True)
class Example:
    """`rank` is 1 for the worst of its metric and kind."""

    metric: str
    kind: str
    outputs: Sequence[Output]
    rank: int = 1


@dataclass(frozen=True)
class Examples:
    examples: Sequence[Example]


@dataclass(frozen=True)
class Explorer:
    """`pack` gives what the page's script needs to show every output. Other formats point to it."""

    pack: Callable[[], dict[str, Any]]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]
    folded: bool = False

    def walk(self, kind: type[_B]) -> Iterator[_B]:
        """Every block of this kind, at any depth."""
        for block in self.blocks:
            if isinstance(block, kind):
                yield block
            if isinstance(block, Section):
                yield from block.walk(kind)


Block = Paragraph | Answers | Bullets | Table | Figure | Examples | Explorer | Section
