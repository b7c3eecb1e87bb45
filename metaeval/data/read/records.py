"""JSON and JSON Lines. Numbers keep their spelling, so the answer 1.0 is not the answer 1."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import Any
from weakref import WeakKeyDictionary

from metaeval.data.column_names import CANDIDATE, TEXT, count_known, fold, matching
from metaeval.data.read.content import Content
from metaeval.data.read.paths import Rows, has_ids_for_keys, parse_path, possible_tables
from metaeval.data.read.values import Columns, column_name, too_deep
from metaeval.data.table import Locations, Table, shown
from metaeval.errors import InputError
from metaeval.findings import mark_quoted, notice
from metaeval.prose import counted

_CHUNK = 500
_NOT_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++', re.S)
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}
_SPACE = re.compile(r"\s*")
_OPENS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
# Many formats look at a document before one reads it.
_DOCUMENTS: WeakKeyDictionary[Content, Any] = WeakKeyDictionary()


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return found


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=str,
    parse_int=str,
    parse_constant=lambda word: None if word == "NaN" else word,
    strict=False,
)


def _parse(text: str, content: Content, line: int | None = None) -> list[Any]:
    """The JSON values that follow one another in a text: a whole file, or its line `line`."""
    limit = content.options.max_nesting
    try:
        if text.count("[") + text.count("{") > limit:
            steps = map(_STEPS.__getitem__, _NOT_BRACKETS.sub("", text))
            if max(accumulate(steps), default=0) > limit:
                raise too_deep(_place(content, line), limit)
        values, at = [], len(text) - len(text.lstrip())
        while at < len(text):
            value, at = _DECODER.raw_decode(text, at)
            values.append(value)
            at = _SPACE.match(text, at).end()  # type: ignore[union-attr]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{_place(content, line or error.lineno)}: this is not valid JSON "
            f"({error.msg.removesuffix(' at')} at character {error.colno}). Correct it there."
        ) from error
    except _RepeatedKeyError as error:
        raise InputError(
            f"{_place(content, line)}: an object has the key {shown(error.args[0])} twice. "
            "Keep one, or put the values in a list."
        ) from error
    return values


def _place(content: Content, line: int | None) -> str:
    return content.name if line is None else f"{content.name}, line {line}"


def is_json(content: Content) -> bool:
    with content.text() as text:
        opens_json = bool(_OPENS_JSON.match(text.read(1000)))
    return opens_json or content.suffix in (".json", ".jsonl", ".ndjson")


def is_json_lines(content: Content) -> bool:
    """Whether the first line is a whole object, and more lines follow or the suffix says so."""
    with content.text() as text:
        first = list(islice(filter(str.strip, text), 2))
    has_lines = len(first) == 2 or (bool(first) and content.suffix == ".jsonl")
    return has_lines and first[0].strip()[0] + first[0].strip()[-1] == "{}"


def read_json(content: Content) -> Table:
    if is_json_lines(content):
        return numbered_table(numbered_lines(content), content, "line", "JSON Lines")
    document = document_of(content)
    if document and isinstance(document, list) and not {dict, list} & set(map(type, document)):
        return _bare_values(document, content)
    return records_table(find_records(document, content), content)


def _bare_values(values: Sequence[Any], content: Content) -> Table:
    """One column, named after the file. Among values that have a line each, a blank is one too."""
    with content.text() as text:
        lines = list(text)
    if sum(bool(line.strip()) for line in lines) != len(values):
        return records_table(({content.stem: value} for value in values), content)
    rest = iter(values)
    rows = ({content.stem: next(rest) if line.strip() else None} for line in lines)
    return numbered_table(enumerate(rows, 1), content, "line", "JSON Lines")


def top_records(content: Content) -> Iterator[tuple[int, Any]]:
    """The lines of JSON Lines, the entries of a list, or one object, each with its number."""
    if is_json_lines(content):
        return numbered_lines(content)
    document = document_of(content)
    return enumerate(document if isinstance(document, list) else [document], 1)


def read_path(content: Content, path: str) -> Table:
    """The rows at a path. Messages count them, or name the line or record that holds them."""
    rows = Rows(top_records(content), parse_path(path))
    if isinstance(document_of(content), dict):
        table = records_table((row for _, row in rows), content, f"JSON, at {path}")
    else:
        unit, how = ("line", "JSON Lines") if is_json_lines(content) else ("record", "JSON")
        table = numbered_table(iter(rows), content, unit, f"{how}, at {path}")
    copied = {
        name: codes
        for field, codes in rows.copied.items()
        for name in table.columns
        if f"{name}.".startswith(f"{column_name(field)}.")
    }
    table = replace(table, copied=copied)
    if rows.dead_ends:
        objects = counted(rows.dead_ends, "object has", "objects have")
        ended = f"{content.name}: {objects} no row at {path!r}."
        table = table.noting(notice("path_ends_early", ended))
    if keys := rows.unmatched:
        unmatched = (
            f"{content.name}: left out {counted(len(keys), 'key')} that {path!r} does not fit, "
            f"such as {mark_quoted(keys[0])}."
        )
        table = table.noting(notice("keys_unmatched", unmatched))
    return table


def offer_tables(content: Content) -> list[str]:
    return possible_tables([record for _, record in top_records(content)])


def no_table(content: Content, problem: str) -> InputError:
    offers = " or ".join(offer_tables(content))
    remedy = f"Choose {offers}." if offers else "Say where the rows lie with --records."
    return InputError(f"{content.name} {problem}. {remedy}")


def numbered_lines(content: Content) -> Iterator[tuple[int, Any]]:
    with content.text() as text:
        for number, line in enumerate(text, 1):
            for value in _parse(line.lstrip("\ufeff"), content, number):
                yield number, value


def document_of(content: Content) -> Any:
    """A file's JSON value, or the list of them if it has several. None for any other file."""
    if content not in _DOCUMENTS:
        _DOCUMENTS[content] = None
        if is_json(content) and not is_json_lines(content):
            with content.text() as text:
                values = _parse(text.read(), content)
            _DOCUMENTS[content] = values[0] if len(values) == 1 else values
    return _DOCUMENTS[content]


def records_table(records: Iterable[Any], content: Content, how: str = "JSON") -> Table:
    return numbered_table(enumerate(records, 1), content, "record", how)


def numbered_table(
    numbered: Iterator[tuple[int, Any]], content: Content, unit: str, how: str
) -> Table:
    columns = Columns(content.name, content.options.max_nesting)
    numbers = array("q")
    while chunk := list(islice(numbered, _CHUNK)):
        for number, record in chunk:
            if not isinstance(record, dict):
                raise InputError(
                    f"{content.name}, {unit} {number}: this is not an object. Write each row "
                    'like {"candidate": "...", "references": ["..."]}.'
                )
        columns.add_records([record for _, record in chunk], len(numbers))
        numbers.extend(number for number, _ in chunk)
    places = Locations.of(content.file(unit), numbers)
    cells = columns.finish(len(numbers))
    return Table(content.name, cells, places, how, content.notes, faults=columns.faults)


def find_records(document: Any, content: Content) -> Sequence[Any]:
    """The rows of a JSON document, in any of the shapes in which tables are saved."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    names, rows = document.get("columns", ()), document.get("data", ())
    if _all(names, str) and _all(rows, list) and {len(row) for row in rows} == {len(names)}:
        return [dict(zip(names, row, strict=True)) for row in rows]
    values = list(document.values())
    lists = [key for key, value in document.items() if _all(value, dict)]
    has_text = matching(document, (*CANDIDATE, *TEXT, fold(content.options.candidate or "")))
    if has_text or (not lists and count_known(document, content.options)):
        if _all(values, list) and len(set(map(len, values))) == 1:
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        if _all(values, dict):
            index = dict.fromkeys(key for column in values for key in column)
            return [{name: document[name].get(key) for name in document} for key in index]
        return [document]
    # A list of licences or the like may stand beside the rows.
    lists = [key for key in lists if count_known(document[key][0], content.options) > 1] or lists
    if len(lists) == 1:
        return document[lists[0]]  # type: ignore[no-any-return]
    if lists:
        raise no_table(content, "holds several lists of records")
    if _all(values, dict):
        if has_ids_for_keys(values) and not count_known(values[0], content.options):
            raise no_table(content, "has ids for keys at two levels")
        return [{"id": key, **record} for key, record in document.items()]
    if any(isinstance(value, dict) for value in values):
        raise no_table(content, "holds objects beside other values")
    # Texts by id, as pycocoevalcap and SQuAD's scorer take them. The file's name tells their role.
    return [{"id": key, "answer": value} for key, value in document.items()]


def has_records(document: Any, key: str, fields: Iterable[str]) -> bool:
    """Whether a document has, under `key`, a list of objects of which the first has the fields."""
    found = document.get(key) if isinstance(document, dict) else None
    return isinstance(found, list) and _all(found[:1], dict) and found[0].keys() >= set(fields)


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)
