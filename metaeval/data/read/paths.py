"""Paths that say where the rows lie in nested JSON, such as `questions.{n}.{system}.reviews`.

JMESPath and JSONPath select values, and lose the keys and the enclosing records that lead to them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.groups import group
from metaeval.errors import InputError
from metaeval.prose import counted, some

_STEP = re.compile(r"((?:[^.\[\]=\\]|\\.)*+)(?:\[([^\[\]]*+)\])?(\.|=|\Z)", re.S)
_CAPTURE = re.compile(r"(?<!\\)\{([^{}]+)\}")
_COLUMN = "*"
# An object with more keys than this is no record: its keys are data.
MOST_FIELDS = 30
Record = dict[str, Any]

_MOST_PATHS = 8
_SAMPLE = 200
_RATER = re.compile("rater|annotator|worker|expert", re.I)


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
    copied: once the rows are read, for each field of an enclosing object, a code for each row's.
    """

    def __init__(self, numbered: Iterable[tuple[int, Any]], path: RecordPath) -> None:
        self.path = path
        self.dead_ends = 0
        self.unmatched: list[str] = []
        self.copied: dict[str, Ints] = {}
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
        enclosing = {found.way: found.fields[::-1] for _, found in self._found}.values()
        for level, objects in zip(names[2:], zip(*enclosing, strict=True), strict=True):
            self.copied |= dict.fromkeys(level.values(), group(np.array(list(map(id, objects)))))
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


def possible_tables(records: Sequence[Any]) -> list[str]:
    """For each path that the records offer, its option, the number of its rows and their columns.

    These are only offered: none is read unless it is named.
    """
    offers = []
    for path in islice(_paths(records, ()), _MOST_PATHS):
        rows = [row for _, row in Rows(enumerate(records), parse_path(path))]
        if len(rows) > 1:
            flag = "--records '" + path.replace("'", "'\\''") + "'"
            offers.append(f"{flag} ({counted(len(rows), 'row')}: {some(rows[0], 8)})")
    return offers


def has_ids_for_keys(objects: Sequence[Any]) -> bool:
    keys = {key for one in objects if isinstance(one, dict) for key in one}
    return len(keys) > max(MOST_FIELDS, len(objects)) and not any(map(column_names.is_known, keys))


def _paths(values: Sequence[Any], way: tuple[str, ...]) -> Iterator[str]:
    """The paths that go on from `way`, at whose end these values stand."""
    objects = [value for value in values if isinstance(value, dict)][:_SAMPLE]
    children: dict[str, list[Any]] = {}
    for one in objects:
        for key, value in one.items():
            children.setdefault(key, []).append(value)
    if not any(map(_holds_objects, children.values())):
        if way and has_ids_for_keys(objects):
            yield ".".join((*way, "{item}"))
        return
    nested = {key: _entries(found) for key, found in children.items() if _holds_objects(found)}
    for step, keys in _steps(nested, len(children)).items():
        inner = [entry for key in keys for entry in nested[key]]
        is_list = any(isinstance(value, list) for key in keys for value in children[key])
        if step == "{}":
            step = _name_of_keys(keys, inner[:_SAMPLE], way, is_list)
        if (is_list or "{" in step) and not has_ids_for_keys(inner[:_SAMPLE]):
            yield ".".join((*way, step))
        yield from _paths(inner, (*way, step))


def _holds_objects(values: Sequence[Any]) -> bool:
    return any(isinstance(entry, dict) for entry in _entries(values[:_SAMPLE]))


def _entries(values: Sequence[Any]) -> list[Any]:
    return [entry for value in values for entry in (value if isinstance(value, list) else [value])]


def _steps(nested: dict[str, list[Any]], all_keys: int) -> dict[str, list[str]]:
    """One step for keys that are data: those numbered alike, or all if their objects are alike."""
    first, *others = (
        {key for one in found[:_SAMPLE] if isinstance(one, dict) for key in one}
        for found in nested.values()
    )
    are_alike = any(len(first & other) > len(first) / 2 for other in others[:_SAMPLE])
    are_ids = len(first) > MOST_FIELDS or len(nested) > MOST_FIELDS
    if len(nested) == all_keys > 1 and (are_alike or are_ids):
        return {"{}": list(nested)}
    families: dict[str, list[str]] = {}
    for key in nested:
        families.setdefault(re.sub("[0-9]+$", "{n}", escape(key)), []).append(key)
    return {step if keys[1:] else escape(keys[0]): keys for step, keys in families.items()}


def _name_of_keys(keys: list[str], inner: list[Any], way: tuple[str, ...], is_list: bool) -> str:
    """A role only where something speaks for it, since the user will copy the path."""
    fields = {key for one in inner if isinstance(one, dict) for key in one}
    if has_ids_for_keys(inner) and 2 * sum(map(column_names.names_a_model, keys)) >= len(keys):
        return "*"
    if has_ids_for_keys(inner) or all(map(_RATER.search, keys)):
        name = "rater"
    elif not way and not is_list:
        name = "item"
    elif all(map(str.isdigit, keys)):
        name = "n"
    else:
        texts = (*column_names.CANDIDATE, *column_names.TEXT, "text")
        name = "system" if column_names.matching(fields, texts) else "key"
    return f"{{{name}}}" if f"{{{name}}}" not in way else f"{{key{len(way)}}}"
