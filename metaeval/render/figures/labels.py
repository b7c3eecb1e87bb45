"""Users' names as text in a figure."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from matplotlib import font_manager

from metaeval.render.bidi import isolated

FONT = "DejaVu Sans"  # It comes with matplotlib, so every machine lays a figure out alike.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_AFTER_PUNCTUATION = re.compile(r"(?<=[ ,(/_-])")
_MOST_LINES = 4


def wrapped(name: object, width: int) -> str:
    """In lines as wide as this many Latin letters. One that is very long loses its middle."""
    text = _UNPRINTABLE.sub(" ", str(name)).strip()
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    width = max(2, round(width / (1 + wide / max(1, len(text)))))
    lines = [""]
    for piece in _AFTER_PUNCTUATION.split(text):
        if len(lines[-1] + piece.rstrip()) <= width:
            lines[-1] += piece
        else:
            lines += textwrap.wrap(piece, width, drop_whitespace=False)
    lines = [line.strip() for line in lines if line.strip()]
    if len(lines) > _MOST_LINES:
        lines = [*lines[: _MOST_LINES - 1], f"…{text[1 - width :]}"]
    return "\n".join(map(isolated, lines))


def distinct(names: Iterable[object], width: int) -> list[str]:
    """Wrapped, and numbered where two would look the same."""
    seen: Counter[str] = Counter()
    labels = []
    for label in (wrapped(name, width) for name in names):
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def as_text(names: Iterable[object]) -> dict[str, Any]:
    """Keywords of a matplotlib text that shows these names as they are.

    PDF and PNG need an installed font for each script that DejaVu Sans lacks.
    """
    keywords: dict[str, Any] = {"parse_math": False, "usetex": False}
    missing = {ord(character) for name in names for character in str(name) if character > "\x9f"}
    if missing:
        missing -= font_manager.get_font(font_manager.findfont(FONT)).get_charmap().keys()
    families = []
    installed = font_manager.fontManager.ttflist
    for font in sorted(installed, key=lambda font: ("Sans" not in font.name, font.name)):
        if not missing:
            break
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name:
            covered = missing & font_manager.get_font(font.fname).get_charmap().keys()
            if covered:
                families.append(font.name)
                missing -= covered
    if families:
        keywords["fontfamily"] = [FONT, *families, "sans-serif"]
    return keywords
