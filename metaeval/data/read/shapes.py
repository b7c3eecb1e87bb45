"""The tables that nested JSON may hold. These are only offered: none is read unless it is named."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from metaeval.data import column_names
from metaeval.data.read.paths import MOST_FIELDS, Rows, escape, parse_path
from metaeval.prose import counted, some

_MOST_PATHS = 8
_SAMPLE = 200
_RATER = re.compile("rater|annotator|worker|expert", re.I)


def possible_tables(records: Sequence[Any]) -> list[str]:
    """For each path, its option, the number of its rows and their columns."""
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
