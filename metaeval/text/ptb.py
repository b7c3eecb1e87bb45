"""Penn Treebank tokens as the COCO caption scorers use them: lower-cased, without punctuation."""

import regex

_TOKEN = regex.compile(r"\w+(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\d+(?:[.,:]\d+)+|\w+(?:[-/]\w+)*")


def apply_context(text: str) -> str:
    return text


def split(chunk: str, quirks: bool) -> list[str]:
    return _TOKEN.findall(chunk.lower())
