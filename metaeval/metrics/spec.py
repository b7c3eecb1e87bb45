"""Reads a spec such as `rougeL(refs=mean)` into a metric."""

import dataclasses
import re
from typing import get_type_hints

from pydantic import TypeAdapter, ValidationError

from metaeval.errors import InputError, suggest
from metaeval.metrics.base import Metric
from metaeval.metrics.registry import built_in_metrics

_SPEC = re.compile(r"\s*([^\s()]+)\s*(?:\((.*)\))?\s*", re.DOTALL)


def parse_spec(spec: str) -> Metric:
    match = _SPEC.fullmatch(spec)
    if not match:
        raise InputError(f"Cannot read the metric {spec!r}. Write name or name(option=value,...).")
    name, known = match[1], built_in_metrics()
    if name not in known:
        raise InputError(f"Unknown metric {name!r}. {suggest(name, known)}")
    kind = known[name]
    types = get_type_hints(kind)
    allowed = [field.name for field in dataclasses.fields(kind)]
    parameters = {}
    for pair in filter(str.strip, (match[2] or "").split(",")):
        key, _, value = (part.strip() for part in pair.partition("="))
        if key not in allowed:
            raise InputError(f"{spec}: {name} has no option {key!r}. {suggest(key, allowed)}")
        try:
            parameters[key] = TypeAdapter(types[key]).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{spec}: {key}: {error.errors()[0]['msg']}.") from None
    return kind(**parameters)
