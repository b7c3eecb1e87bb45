"""Paths that say where the rows lie in nested JSON, such as `questions.{n}.{system}.reviews`.

JMESPath and JSONPath select values, and lose the keys and the enclosing records that lead to them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from metaeval.data import column_names
from metaeval.errors import InputError

_STEP = re.compile(r"((?:[^.\[\]=\\]|\\.)*+)(?:\[([^\[\]]*+)\])?(\.|=|\Z)", re.S)
_CAPTURE = re.compile(r"(?<!\\)\{([^{}]+)\}")
_COLUMN = "*"
# An object with more keys than this is no record: its keys are data.
MOST_FIELDS = 30
Record = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """Enters the keys that match, and then each entry of a list.

    names: the columns that the parts of a key fill. position: that of an entry's place in its list.
    """

    text: str
    keys: re.Pattern[str]
    names: tuple[str, ...]
    position: str | None


@dataclass(frozen=True)
class RecordPath:
    """value: the column of what stands at the end of the path, unless that is an object."""

    steps: tuple[Step, ...]
    value: str

    @property
    def names(self) -> list[str]:
        return [name for step in self.steps for name in (*step.names, step.position) if name]


def escape(key: str) -> str:
    return re.sub(r"([.\[\]{}=*\\])", r"\\\1", key)


def parse_path(text: str) -> RecordPath:
    steps: list[Step] = []
    at, end = 0, "."
    while end == ".":
        found = _STEP.match(text, at)
        if not found or not (found[1] or (found[2] is not None and not steps)):
            raise InputError(
                f"--records {text}: this is no path, at character {at + 1}. Write one like "
                "'outputs.{system}.ratings', with a backslash before a dot that is part of a key."
            )
        pieces = _CAPTURE.split("{*}" if found[1] == _COLUMN else found[1])
        literals = (re.escape(re.sub(r"\\(.)", r"\1", piece)) for piece in pieces[0::2])
        keys = re.compile("(.+?)".join(literals), re.S)
        steps.append(Step(found[1], keys, tuple(pieces[1::2]), found[2]))
        at, end = found.end(), found[3]
    path = RecordPath(tuple(steps), text[at:])
    last = "value" if steps[-1].names or not steps[-1].text else steps[-1].text.replace("\\", "")
    return RecordPath(path.steps, path.value or ("rating" if "rater" in path.names else last))


class _Found(NamedTuple):
    """keys: the columns filled from keys. fields: those of the enclosing objects, outermost first.

    way: the keys and positions that lead here. item: the way to the object whose keys are systems.
    """

    value: Any
    keys: tuple[tuple[str, str], ...]
    fields: tuple[Record, ...]
    way: tuple[object, ...]
    item: tuple[object, ...] = ()


class Rows:
    """The rows at a path, each with the number of the top-level record that holds it.

    dead_ends: how many objects on the way hold no row. unmatched: the keys that fit no step.
    """

    def __init__(self, numbered: Iterable[tuple[int, Any]], path: RecordPath) -> None:
        self.path = path
        self.dead_ends = 0
        self.unmatched: list[str] = []
        first, records = path.steps[0], list(numbered)
        self._steps = path.steps[not first.text :]
        self._found = [
            (number, found)
            for at, (number, record) in enumerate(records, 1)
            for keys in [((first.position, str(at)),) if first.position and not first.text else ()]
            for found in self._descend(_Found(record, keys, (), (at,)), 0, len(records) == 1)
        ]

    def __len__(self) -> int:
        return len(self._found)

    def _descend(self, found: _Found, depth: int, is_whole_file: bool) -> Iterator[_Found]:
        if depth == len(self._steps):
            yield found
            return
        step, record = self._steps[depth], found.value if isinstance(found.value, dict) else {}
        matches = {key: match for key in record if (match := step.keys.fullmatch(key))}
        self.dead_ends += all(record[key] == [] for key in matches)
        others = {key: value for key, value in record.items() if key not in matches}
        if step.names:
            # Keys that hold the same kind of value as those that match are data, and no fields.
            kinds = {type(record[key]) for key in matches}
            self.unmatched += [key for key, value in others.items() if type(value) in kinds]
            others = {key: value for key, value in others.items() if type(value) not in kinds}
        if is_whole_file:
            # The file's other tables would be copied into every row.
            others = {key: value for key, value in others.items() if not _is_table(value)}
        item = found.way if "system" in step.names and not is_whole_file else found.item
        for key, match in matches.items():
            value, keys = record[key], (*found.keys, *zip(step.names, match.groups(), strict=True))
            # At the end of a path, a list of plain values stays one cell, unless brackets follow.
            is_split = isinstance(value, list) and (
                step.position is not None
                or depth + 1 < len(self._steps)
                or all(isinstance(entry, dict) for entry in value)
            )
            for at, entry in enumerate(value if is_split else [value], 1):
                position = ((step.position, str(at)),) if step.position and is_split else ()
                way = (*found.way, step.text == _COLUMN or key, at)
                inner = _Found(entry, keys + position, (*found.fields, others), way, item)
                is_whole = is_whole_file and not (is_split or step.names)
                yield from self._descend(inner, depth + 1, is_whole)

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        parts = [self._parts(found) for _, found in self._found]
        outer = ["outer" if step.names else step.text for step in self._steps[:-1]]
        names = _column_names(parts, ["key", "inner", *reversed(outer), "top"])
        columns = [column for level in names for column in level.values()]
        known = column_names.ITEM + column_names.SOURCE
        numbers_items = not column_names.matching(columns, known)
        items: dict[object, str] = {}
        rows: dict[object, tuple[int, Record]] = {}
        for (number, found), levels in zip(self._found, parts, strict=True):
            row = rows.setdefault(found.way, (number, {}))[1]
            for level, fields in zip(names, levels, strict=False):
                row.update((level[name], value) for name, value in fields.items())
            if found.item and numbers_items:
                row["item"] = items.setdefault(found.item, str(len(items) + 1))
        return iter(rows.values())

    def _parts(self, found: _Found) -> list[Record]:
        """What a row is made of: its keys, its own fields, and those around it from within."""
        keys: Record = {}
        for name, key in found.keys:
            keys[name] = f"{keys[name]}/{key}" if name in keys else key
        column = keys.pop(_COLUMN, None)
        is_record = isinstance(found.value, dict) and column is None
        own = found.value if is_record else {column or self.path.value: found.value}
        return [keys, own, *reversed(found.fields)]


def _column_names(parts: list[list[Record]], prefixes: list[str]) -> list[dict[str, str]]:
    """For each part of a row, its fields' columns. A name that is taken gets the part's prefix."""
    names: list[dict[str, str]] = []
    taken: set[str] = set()
    for prefix, records in zip(prefixes, zip(*parts, strict=True), strict=False):
        names.append({})
        for field in dict.fromkeys(chain.from_iterable(records)):
            column = field
            while column in taken:
                column = f"{prefix} {column}"
            taken.add(column)
            names[-1][field] = column
    return names


def _is_table(value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    entries = value.values() if isinstance(value, dict) else value
    return len(value) > MOST_FIELDS or any(isinstance(entry, dict | list) for entry in entries)
