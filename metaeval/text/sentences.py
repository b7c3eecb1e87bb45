"""Splits a text into sentences by rule."""

import re

import regex

_CLOSERS = r"""["'”’»)\]」』）]*"""
_END = re.compile(rf"(?<![.!?…])[.!?…]++{_CLOSERS}\s+|[。！？।॥؟۔።։]+{_CLOSERS}\s*")
# Only a script with capitals has initials. The word characters of `regex` include combining marks.
_ABBREVIATION = regex.compile(
    r"(?<![\w'’])(?:\p{Cased}\p{M}*|mr|mrs|ms|dr|prof|st|mt|jr|sr|gen|gov|sen|rep|rev|lt|col|sgt"
    r"|capt|vs|cf|fig|approx|jan|feb|aug|sept|oct|nov|dec)\Z",
    regex.IGNORECASE,
)
_LONGEST_ABBREVIATION = len("approx")


def split_sentences(text: str) -> list[str]:
    """The lines of a text that has several, and otherwise its sentences. They join to the text.

    A sentence ends at a stop, unless that follows an initial or a common English abbreviation.
    Capitals are not needed, since many data sets are lower-cased.
    """
    if len(text.strip().splitlines()) > 1:
        return text.splitlines(keepends=True)
    sentences, start = [], 0
    for end in _END.finditer(text):
        stop = end.start()
        if text[stop] == "." and _ABBREVIATION.search(
            text, max(stop - _LONGEST_ABBREVIATION, 0), stop
        ):
            continue
        sentences.append(text[start : end.end()])
        start = end.end()
    return [*sentences, text[start:]] if start < len(text) else sentences


def split_lines(text: str) -> list[str]:
    """Cut after each line feed and nowhere else, as rouge-score does. They join to the text."""
    return re.split(r"(?<=\n)", text)
