"""The same section of several parts, such as a study's dimensions, made into one."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

from metaeval.prose import listed
from metaeval.render.document import Block, Cell, Examples, Figure, Paragraph, Table

_MOST_NOTES = 4


def stacked(parts: Mapping[str, Sequence[Block]], header: str) -> list[Block]:
    """Tables with one caption become one, whose first column, under `header`, names the part.

    A paragraph or a footnote is given once. A part's own figures are left to `Results.plot`.
    """
    alike: dict[Hashable, dict[str, Block]] = {}
    for part, blocks in parts.items():
        for block in blocks:
            alike.setdefault(_key(block), {})[part] = block
    merged: list[Block] = []
    names: Counter[str] = Counter()
    for own in alike.values():
        block = next(iter(own.values()))
        if isinstance(block, Table):
            block = _table({p: t for p, t in own.items() if isinstance(t, Table)}, header)
            names[block.name] += 1
            if block.name and names[block.name] > 1:
                block = replace(block, name=f"{block.name}-{names[block.name]}")
        elif isinstance(block, Paragraph):
            block = replace(block, text=_scoped(block.text, list(own), len(parts)))
        elif isinstance(block, Figure):
            block = replace(block, in_report=False)
        elif isinstance(block, Examples):
            each = (e for one in own.values() if isinstance(one, Examples) for e in one.examples)
            block = Examples(list(each))
        merged.append(block)
    return merged


def _key(block: Block) -> Hashable:
    if isinstance(block, Table):
        return block.caption
    if isinstance(block, Paragraph):
        return block
    return Examples if isinstance(block, Examples) else id(block)


def _scoped(text: str, holders: list[str], everyone: int) -> str:
    return text if len(holders) == everyone else f"For {listed(holders)}: {text}"


def _table(tables: Mapping[str, Table], header: str) -> Table:
    columns: list[tuple[str, int]] = []
    holders: dict[str, list[str]] = {}
    for part, table in tables.items():
        at = 0
        for column in _numbered(table.headers):
            if column not in columns:
                columns.insert(at, column)
            at = columns.index(column) + 1
        for note in table.notes:
            holders.setdefault(note, []).append(part)
    numeric = {
        column
        for table in tables.values()
        for column, is_number in zip(_numbered(table.headers), table.numeric, strict=True)
        if is_number
    }
    blanks = {column: Cell("", math.nan if column in numeric else None) for column in columns}
    rows = [
        [Cell(part), *(blanks | dict(zip(_numbered(table.headers), row, strict=True))).values()]
        for part, table in tables.items()
        for row in table.rows
    ]
    shared = [note for note, own in holders.items() if len(own) == len(tables)]
    apart = [_scoped(note, own, len(tables)) for note, own in holders.items() if note not in shared]
    if len(apart) > _MOST_NOTES:
        apart[_MOST_NOTES - 1 :] = ["The CSV files have the other notes, each beside its row."]
    return replace(
        next(iter(tables.values())),
        headers=[header, *(name for name, _ in columns)],
        rows=rows,
        notes=[*shared, *apart],
    )


def _numbered(headers: Iterable[str]) -> list[tuple[str, int]]:
    """A user's metric may be called what another column is."""
    headers = list(headers)
    return [(header, headers[:at].count(header)) for at, header in enumerate(headers)]
