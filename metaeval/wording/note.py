"""TEMPORARY: the old way to declare a finding."""

import inspect
import re
from collections.abc import Collection, Mapping
from functools import wraps
from typing import Annotated, TypeVar, get_args

from metaeval.findings import Finding, Kind, mark
from metaeval.findings import Severity as Severity  # TEMPORARY
from metaeval.findings import joined as _joined

_T = TypeVar("_T")
_QUOTED = "quotes the data"
Quoted = Annotated[_T, _QUOTED]
Note = Finding
_KINDS = {kind: kind for kind in get_args(Kind)} | {"better": "system", "worse": "system"}


def gravity_of(note):
    return getattr(note, "severity", Severity.NOTICE)


def joined(*notes):
    return _joined(*notes) or ""


def note(severity):
    def declare(word):
        signature = inspect.signature(word)
        quoted = {name for name, kind in word.__annotations__.items() if _QUOTED in repr(kind)}

        @wraps(word)
        def make(*args, **kwargs):
            fields, slots = signature.bind(*args, **kwargs).arguments, []

            def slotted(value, field):
                if isinstance(value, Finding):
                    return value.marked
                if isinstance(value, str):
                    if not field or not value:
                        return value
                    slots.append(
                        mark(value, next((k for w, k in _KINDS.items() if w in field), "text"))
                    )
                    return f"⟦{len(slots) - 1}⟧"
                if isinstance(value, Mapping):
                    return {slotted(k, field): slotted(v, field) for k, v in value.items()}
                is_list = isinstance(value, Collection) if field else type(value) in (list, tuple)
                return [slotted(v, field) for v in value] if is_list else value

            text = word(**{n: slotted(v, n if n in quoted else "") for n, v in fields.items()})
            made = Finding(
                severity, word.__name__, re.sub(r"⟦(\d+)⟧", lambda m: slots[int(m[1])], text)
            )
            made.fields = fields
            return made

        return make

    return declare
