"""Keeps a name in a right-to-left script from reordering the words and numbers around it."""

import re

# Embeddings, overrides and isolates. Left open, an override turns "32" into "23".
_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT = "\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefe\U00010800-\U00010fff"
_RUN = re.compile(f"[{_RIGHT_TO_LEFT}]+(?: +[{_RIGHT_TO_LEFT}]+)*")


def isolated(text: str) -> str:
    if text.isascii():
        return text
    return _RUN.sub("\u2068\\g<0>\u2069", _CONTROLS.sub("", text))
