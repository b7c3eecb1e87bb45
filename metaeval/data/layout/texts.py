"""Each candidate's system, text, source, image and references."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.cells import is_distribution, parse_list, split_cell
from metaeval.data.groups import Cells, cells_of, collect, firsts, group, map_distinct, occurrence
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.options import ReadOptions
from metaeval.data.table import Cell, Column, are_numbers, as_text, shown
from metaeval.errors import InputError
from metaeval.findings import Finding, notice, warning
from metaeval.prose import counted

_OPENS_A_LIST = re.compile(r"""\s*\[\s*["'“‘]""")


def gather_texts(tables: Sequence[JoinedTable]) -> tuple[dict[str, Cells], list[Finding]]:
    """By role, a cell for each candidate, from the first table that has that role."""
    if tables[0].options.join_with is not None and not any(map(_has_listed_text, tables)):
        raise InputError("--join-with: no candidate or source is a list. Leave the option out.")
    texts, notes = {}, []
    readers = {"system": _systems, "candidate": _candidates, "source": _texts, "image": _images}
    for role, read in readers.items():
        if joined := next((joined for joined in tables if getattr(joined.roles, role)), None):
            column, conflict = joined.per_candidate(getattr(joined.roles, role))
            if conflict:
                raise InputError(conflict)
            if joined.options.join_with is not None and role in ("candidate", "source"):
                column = _join_parts(column, joined.options.join_with)
            texts[role] = read(column)
            if role == "candidate" and len(empty := np.flatnonzero(texts[role] == "")):
                notes.append(_empty_candidates(column, empty))
    if having := [joined for joined in tables if joined.roles.references]:
        if having[1:]:
            text = (
                f"The references of {having[0].table.name} are used, and not those of "
                f"{having[1].table.name}. Choose their columns with --reference."
            )
            notes.append(notice("references_unused", text))
        texts["references"], found = _gather_references(having[0])
        notes += found
    return texts, notes


def _empty_candidates(column: Column, empty: Ints) -> Finding:
    text = (
        f"{counted(len(empty), 'candidate is', 'candidates are')} empty and scored as such, the "
        f"first in {column.places.name(empty[0])}."
    )
    if column.places.files[0].is_frame:
        text += " pandas reads None, NA and null as empty unless given keep_default_na=False."
    return notice("empty_candidates", text)


def _has_listed_text(joined: JoinedTable) -> bool:
    names = filter(None, (joined.roles.candidate, joined.roles.source))
    return any(_parts(cell) for name in names for cell in joined.table.columns[name])


def _parts(cell: Cell) -> tuple[Cell, ...] | None:
    return cell if isinstance(cell, tuple) else parse_list(cell)


def _join_parts(column: Column, separator: str) -> Column:
    def join(cell: Cell) -> Cell:
        parts = _parts(cell)
        return cell if parts is None else separator.join(as_text(part) for part in parts if part)

    return replace(column, cells=map_distinct(join, column.cells))


def _systems(column: Column) -> Cells:
    labels = column.labels()
    labels[labels == ""] = "(unnamed)"
    return labels


def _texts(column: Column) -> Cells:
    return column.cells if column.is_flat else map_distinct(as_text, column.cells)


def _candidates(column: Column) -> Cells:
    """A list of numbers, such as probabilities, is kept as JSON text."""

    def text(cell: Cell) -> str:
        inner = cell
        while isinstance(inner, tuple) and len(inner) < 2:
            inner = inner[0] if inner else ""
        if isinstance(inner, tuple) and not are_numbers(inner):
            raise column.error(
                cell,
                "the candidate is a list. If it holds one text's sentences or tokens, give "
                "--join-with ' '. Otherwise give each text a row.",
            )
        return as_text(inner)

    return column.cells if column.is_flat else map_distinct(text, column.cells)


def _images(column: Column) -> Cells:
    folders = [file.folder.absolute() for file in column.places.files]

    def path(found: tuple[str, int]) -> str:
        name, file = found
        return name if not name or "://" in name else str(Path(folders[file], name))

    return map_distinct(path, cells_of(zip(column.labels(), column.places.codes, strict=True)))


def _gather_references(joined: JoinedTable) -> tuple[Cells, list[Finding]]:
    """References in columns, in lists or in repeated rows, as one tuple for each candidate."""
    joined, options, size = _distinct_rows(joined), joined.options, joined.size
    columns = [joined.table[name] for name in joined.roles.references]
    # Most rows repeat the references of an earlier one, and then share its tuple.
    codes = group(*(column.cells for column in columns))
    leading = firsts(codes)
    distinct = [column.take(leading) for column in columns]
    parts = [_split(column, options) for column in distinct]
    by_row = cells_of(sum(texts, ()) for texts in zip(*parts, strict=True))[codes]
    references = collect(joined.candidates, by_row[joined.rows], size)
    counts = np.fromiter(map(len, references), np.int64, size)
    if counts.max() > options.max_references:
        row = joined.rows[joined.candidates == counts.argmax()][0]
        raise InputError(
            f"{joined.table.places.name(row)}: an item has {counts.max():,} references, and the "
            f"limit is {options.max_references:,}. Raise it with --max-references."
        )
    notes = () if options.list_separator else map(_unsplit_references, distinct, parts)
    return references, list(filter(None, notes))


def _distinct_rows(joined: JoinedTable) -> JoinedTable:
    """Drop the rows that repeat a reference only because they hold another rating."""
    if not joined.repeats:
        return joined
    roles = joined.roles
    texts = group(joined.candidates, *(joined[name].cells for name in roles.references))
    if joined.layout.repeated_rows == "references":
        # Equal references count, as where seven of ten people answer "yes". So the n-th copy of a
        # text is kept once, whichever rater's or dimension's row holds it.
        raters = [joined[name].cells for name in roles.rated_by if roles.is_rated]
        texts = group(texts, occurrence(group(texts, *raters)))
    return joined.where(occurrence(texts) == 0)


def _split(column: Column, options: ReadOptions) -> list[tuple[str, ...]]:
    plural = column_names.is_plural(column.name)

    def texts(cell: Cell) -> tuple[str, ...]:
        if isinstance(cell, str) and "[" not in cell and not options.list_separator:
            return (cell,) if cell.strip() else ()
        values = split_cell(cell, options.list_separator)
        if not plural and is_distribution(values):
            return (as_text(cell),)
        if isinstance(cell, str):
            if plural and values == (cell,) and _OPENS_A_LIST.match(cell):
                raise column.error(
                    cell, f'{shown(cell)} is not a whole list. Write it like ["one", "two"].'
                )
            # A lone reference such as [1] is a text.
            if not plural and values and cell.lstrip().startswith("[") and are_numbers(values):
                return (cell,)
        if any(isinstance(value, tuple) and value for value in values):
            raise column.error(cell, "a list holds lists. Give each reference as one text.")
        return tuple(value for value in values if isinstance(value, str))

    return list(map(texts, column.cells))


def _unsplit_references(column: Column, split: Sequence[tuple[str, ...]]) -> Finding | None:
    if not column_names.is_plural(column.name) or max(map(len, split)) != 1:
        return None
    texts = [cell for cell in column.cells if isinstance(cell, str) and cell[:1] != "["]
    for separator in ("|||", "|", "\n", ";"):
        if not (cell := next((text for text in texts if separator in text), "")):
            continue
        if "|" in separator:  # The others are common within one text.
            raise column.error(
                cell,
                f"{shown(cell)} may hold several references. If so, give --list-separator "
                f"'{separator}'. If not, give a separator that no cell holds.",
            )
        return warning(
            "references_unsplit",
            f"Each cell of {column.name!r} was read as one reference. If {separator!r} stands "
            "between several, say so with --list-separator.",
        )
    return None
