"""Each candidate's system, text, source, image and references."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from metaeval.data.assembly.links import Link
from metaeval.data.assembly.references import gather_references
from metaeval.data.groups import Cells, cells_of, map_distinct
from metaeval.data.lists import parse_list
from metaeval.data.table import Cell, Column, are_numbers, as_text
from metaeval.errors import InputError
from metaeval.wording import layout as say


def gather_texts(links: Sequence[Link], notes: list[str]) -> dict[str, Cells]:
    found = {}
    if links[0].options.join_with is not None and not any(map(_has_listed_text, links)):
        raise InputError("--join-with: no candidate or source is a list. Leave the option out.")
    readers = {"system": _systems, "candidate": _candidates, "source": _texts, "image": _images}
    for role, read in readers.items():
        if link := next((link for link in links if getattr(link.roles, role)), None):
            column, conflict = link.single(getattr(link.roles, role), links[0].size)
            if conflict:
                raise InputError(conflict)
            if link.options.join_with is not None and role in ("candidate", "source"):
                column = _joined(column, link.options.join_with)
            found[role] = read(column)
            if role == "candidate" and len(empty := np.flatnonzero(found[role] == "")):
                place, file = column.places.name(empty[0]), column.places.files[0]
                notes.append(say.empty_candidates(len(empty), place, file.is_frame))
    if any(link.roles.references for link in links):
        found["references"] = gather_references(links, notes)
    return found


def _has_listed_text(link: Link) -> bool:
    names = filter(None, (link.roles.candidate, link.roles.source))
    return any(_parts(cell) for name in names for cell in link.table.columns[name])


def _parts(cell: Cell) -> tuple[Cell, ...] | None:
    return cell if isinstance(cell, tuple) else parse_list(cell)


def _joined(column: Column, separator: str) -> Column:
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
