"""The fields of the JSON objects in a text, such as a model's reply."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = re.compile(r"(?:^|(?<=: ))\{\s*[\"']", re.M)
_FLAT_FIELD = re.compile(r"""["'](\w+)["']: ?("[^"]*"|'[^']*'|[-\w.]+)(?=\s*[,}])""")
# An object comes as pairs, since a key may come twice.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, strict=False)

Field = tuple[tuple[str, ...], str]


class JsonObject(NamedTuple):
    """fields: each value as text, behind the keys that lead to it."""

    start: int
    end: int
    fields: list[Field]


def json_objects(text: str) -> Iterator[JsonObject]:
    """Those that start a line or follow a colon.

    Models cut JSON short, and write Python's. That is read only if it is the one, flat object.
    """
    end = 0
    while opening := _OPENING.search(text, end):
        start = opening.start()
        try:
            record, end = _DECODER.raw_decode(text, start)
            fields = list(_leaves(record, ()))
        except (ValueError, RecursionError):
            is_flat = text.count("{") == 1
            end = text.find("}", start) + 1 if is_flat and "}" in text[start:] else len(text)
            flat = _FLAT_FIELD.findall(text, start, end) if is_flat else []
            fields = [((key,), value) for key, value in flat]
        yield JsonObject(start, end, fields)


def _leaves(record: tuple[tuple[str, object], ...], path: tuple[str, ...]) -> Iterator[Field]:
    for key, value in record:
        if isinstance(value, tuple):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key), str(value)
