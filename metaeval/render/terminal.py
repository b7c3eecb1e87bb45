"""Findings as aligned text, for a terminal."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest

import pandas as pd

from metaeval.analyses.record import ResultSet
from metaeval.render.bidi import isolated
from metaeval.render.cells import count_text, fixed
from metaeval.render.document import Answers, Block, Bullets, Cell, Paragraph, Table

_WIDEST = 120


def summary_text(findings: ResultSet, wrap: Callable[[str], str] = str) -> str:
    """The report's first screen, without its figure. `wrap` fits a paragraph to the screen."""
    from metaeval.report.outline import first_screen  # `score` prints tables, and needs no report.

    screen = first_screen(findings)
    parts = [wrap(screen.title), *(part for block in screen.blocks for part in _parts(block, wrap))]
    return isolated("\n\n".join(filter(None, parts)))


def _parts(block: Block, wrap: Callable[[str], str]) -> Iterator[str]:
    if isinstance(block, Paragraph) and not block.link:
        yield wrap(block.text)
    elif isinstance(block, Answers):
        lines = [wrap(f"- {label}: {finding}") for label, finding in block.answers]
        yield "\n".join(filter(None, [block.title, *lines]))
    elif isinstance(block, Bullets):
        pairs = zip_longest(block.labels, block.lines)
        yield "\n".join(
            wrap(f"- {label}: {line}" if label else f"- {line}") for label, line in pairs
        )
    elif isinstance(block, Table):
        tables = map(plain_table, _in_parts(block))
        yield from (wrap(block.caption), *tables, "\n".join(map(wrap, block.notes)))


def _in_parts(table: Table) -> Iterator[Table]:
    """A table that is too wide for a screen, in parts that each repeat its first column."""

    def part(columns: list[int]) -> Table:
        rows = [[row[at] for at in columns] for row in table.rows]
        return Table("", [table.flat_headers[at] for at in columns], rows)

    columns = [0]
    for at in range(1, len(table.headers)):
        if (
            columns[1:]
            and max(map(_width, plain_table(part([*columns, at])).split("\n"))) > _WIDEST
        ):
            yield part(columns)
            columns = [0]
        columns.append(at)
    yield part(columns)


def plain_frame(frame: pd.DataFrame) -> str:
    writers: dict[str, Callable[[float], str]] = {"i": count_text, "f": partial(fixed, digits=4)}
    frame = frame.reset_index(allow_duplicates=True)
    kinds = [dtype.kind for dtype in frame.dtypes]
    rows = [
        [
            Cell(writers[kind](value), value) if kind in writers else Cell(str(value))
            for kind, value in zip(kinds, line, strict=True)
        ]
        for line in frame.itertuples(index=False, name=None)
    ]
    return plain_table(Table("", [str(name) for name in frame.columns], rows))


def plain_table(table: Table) -> str:
    # A plain hyphen, so that a number can be copied into any program.
    def written(cell: Cell) -> str:
        text = " ".join(cell.text.split()) if cell.value is None else cell.text.replace("−", "-")
        return isolated(text) + cell.mark

    lines = [list(map(isolated, table.flat_headers)), *([*map(written, row)] for row in table.rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    numeric = table.numeric

    def pad(column: int, text: str) -> str:
        gap = " " * (widths[column] - _width(text))
        return gap + text if numeric[column] else text + gap

    return "\n".join("  ".join(pad(*cell) for cell in enumerate(line)).rstrip() for line in lines)


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
        if unicodedata.category(c) not in ("Mn", "Cf")
    )
