"""The grammar of a spec, read and written: `name(option=value,option=[value,value])`.

A bare value runs to the next comma outside brackets. A quoted value is taken as it stands, with
a doubled quote for a quote and no other escape, so that a Windows path needs none.
"""

import re
from collections.abc import Mapping

from metaeval.errors import InputError

_QUOTED = re.compile(r"""(?:"(?:[^"]|"")*+"|'(?:[^']|'')*+')""")
# A quote opens a text only at the start of a value: the apostrophe of `label=don't` opens none.
_PIECE = re.compile(rf"(?<![^=,\[(\s]){_QUOTED.pattern}|.", re.DOTALL)
# The path of a plug-in may hold spaces and brackets.
_CALL = re.compile(r"([^=]+?\.py:[\w.]+|[^\s()]+)\s*(?:\((.*)\))?", re.DOTALL)
_BARE = re.compile(r"[\w./:@+\\-]+")
_CLOSERS = {"(": ")", "[": "]"}
_DEEPEST = 16


def read_call(spec: str) -> tuple[str, dict[str, str]]:
    """Split a spec into its name and the text of each option's value."""
    match = _CALL.fullmatch(spec.strip())
    if not match:
        raise InputError("Write name or name(option=value,...), one metric at a time.")
    options: dict[str, str] = {}
    for argument in _split(match[2] or ""):
        key, equals, value = (part.strip() for part in argument.partition("="))
        if not (equals and key.isidentifier() and value):
            raise InputError(f"Write option=value in place of {argument!r}.")
        if key in options:
            raise InputError(f"The option {key} is given twice. Keep one.")
        options[key] = value
    return match[1], options


def read_list(value: str) -> list[str]:
    """The texts of the values in `[a,b]`. A lone value is a list of one."""
    return _split(value[1:-1]) if value.startswith("[") and value.endswith("]") else [value]


def is_quoted(value: str) -> bool:
    return value.startswith(("'", '"'))


def read_text(value: str) -> str:
    if not is_quoted(value):
        return value
    if not _QUOTED.fullmatch(value):
        raise InputError(f"The quotes in {value!r} do not close. Double a quote inside quotes.")
    return value[1:-1].replace(value[0] * 2, value[0])


def read_literal(value: str) -> object:
    """The value of an option whose type is not declared."""
    if value.startswith("[") and value.endswith("]"):
        return [read_literal(part) for part in read_list(value)]
    words = {"none": None, "true": True, "false": False}
    if value.lower() in words:
        return words[value.lower()]
    for number in (int, float):
        try:
            return number(value)
        except ValueError:
            continue
    return read_text(value)


def _split(text: str) -> list[str]:
    """Split at the commas that stand outside brackets and quotes."""
    parts, start = [], 0
    expected: list[str] = []
    for piece in _PIECE.finditer(text):
        if piece[0] in _CLOSERS:
            expected.append(_CLOSERS[piece[0]])
            if len(expected) > _DEEPEST:
                raise InputError(f"Brackets nest more than {_DEEPEST} deep. Write fewer.")
        elif piece[0] in _CLOSERS.values():
            if not expected or expected.pop() != piece[0]:
                raise InputError(f"A {piece[0]!r} closes nothing. Quote a value that holds one.")
        elif piece[0] == "," and not expected:
            parts.append(text[start : piece.start()])
            start = piece.end()
    if expected:
        raise InputError(f"A {expected[-1]!r} is missing. Quote a value that holds a bracket.")
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def spell_call(name: str, options: Mapping[str, object]) -> str:
    """Undo `read_call`."""
    spelled = ",".join(f"{key}={spell(value)}" for key, value in options.items())
    return f"{name}({spelled})" if spelled else name


def spell(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spell, value))}]"
    if isinstance(value, str):
        is_plain = _BARE.fullmatch(value) and read_literal(value) == value
        return value if is_plain else quote(value)
    return str(getattr(value, "signature", value))


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
