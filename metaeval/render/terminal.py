"""A document as aligned text, for a terminal."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import zip_longest

import pandas as pd
from tabulate import tabulate

from metaeval.render.bidi import isolated
from metaeval.render.cells import count_text, fixed
from metaeval.render.document import (
    Answers,
    Block,
    Bullets,
    Cell,
    Figure,
    Paragraph,
    Section,
    Table,
)

_WIDEST = 100
_BETWEEN_COLUMNS = 2


def to_text(section: Section, wrap: Callable[[str], str] = str) -> str:
    """Links and inner sections are left out. `wrap` fits a paragraph to the screen."""
    parts = (part for block in section.blocks for part in _parts(block, wrap))
    return isolated("\n\n".join(filter(None, [wrap(section.title), *parts])))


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
    elif isinstance(block, Figure) and block.as_table:
        yield from _parts(block.as_table, wrap)
    elif isinstance(block, Table):
        tables = (_aligned(block, columns) for columns in _screenfuls(block))
        body = _wrapped(block) if block.is_prose else "\n\n".join(tables)
        yield "\n".join(filter(None, [wrap(block.caption), body, *map(wrap, block.notes)]))


def _wrapped(table: Table) -> str:
    """The widest columns give way until all fit. A cell's detail starts a line of its own."""
    lines = [
        list(map(isolated, table.flat_headers)),
        *([f"{_written(c)}\n{isolated(c.detail)}".strip() for c in row] for row in table.rows),
    ]
    texts = ["\n".join(column) for column in zip(*lines, strict=True)]
    widths = [max(map(len, text.split("\n"))) or 1 for text in texts]
    words = [max(map(len, text.split()), default=1) for text in texts]
    while sum(widths) + _BETWEEN_COLUMNS * len(widths[1:]) > _WIDEST and max(widths) > 1:
        # A name is broken only where nothing else can give way.
        widths[max(range(len(widths)), key=lambda at: (widths[at] > words[at], widths[at]))] -= 1
    return tabulate(
        lines, tablefmt="plain", maxcolwidths=widths, disable_numparse=True, break_on_hyphens=False
    )


def _screenfuls(table: Table) -> Iterator[list[int]]:
    """The columns of each part of a table that is too wide. Each part repeats the first."""
    # This format opens with a rule as wide as the column.
    widths = [_aligned(table, [at], "simple").index("\n") for at in range(len(table.headers))]
    columns = [0]
    for at in range(1, len(widths)):
        width = sum(widths[each] + _BETWEEN_COLUMNS for each in columns) + widths[at]
        if columns[1:] and width > _WIDEST:
            yield columns
            columns = [0]
        columns.append(at)
    yield columns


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
    return _aligned(Table("", list(map(str, frame.columns)), rows), range(len(kinds)))


def _aligned(table: Table, columns: Sequence[int], style: str = "plain") -> str:
    headers, numeric = table.flat_headers, table.numeric
    # The headers go in as a row, since tabulate would make their columns wider.
    lines = [
        [isolated(headers[at]) for at in columns],
        *([_written(row[at]) for at in columns] for row in table.rows),
    ]
    alignment = ["right" if numeric[at] else "left" for at in columns]
    return tabulate(lines, tablefmt=style, colalign=alignment, disable_numparse=True)


def _written(cell: Cell) -> str:
    # A plain hyphen, so that a number can be copied into any program.
    text = " ".join(cell.text.split()) if cell.value is None else cell.text.replace("−", "-")
    return isolated(text) + cell.mark
