"""Finds tokens again in the text that they came from."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from metaeval.text import ptb
from metaeval.text.tokenizers import Tokenizer, tokenize

Span = tuple[int, int]

_CHUNK = re.compile(r"\S+")
# 13a deletes a hyphen at the end of a line, which joins two chunks.
_13A_CHUNK = re.compile(r"(?:-(?:<skipped>)*\n(?=\s*\S)|\S)+")


def token_spans(text: str, tokenizer: Tokenizer) -> list[Span]:
    """The (start, end) in `text` of each token of `tokenize(text, tokenizer)`.

    A token that the tokenizer rewrote, such as `-lrb-`, gets the rest of its chunk.
    """
    if tokenizer.name == "13a":  # The one tokenizer whose cleaning moves characters.
        chunks = ((tokenize(chunk[0], tokenizer), chunk) for chunk in _13A_CHUNK.finditer(text))
    else:
        cleaned = tokenizer.clean(text)
        chunks = ((tokenizer.split(chunk[0]), chunk) for chunk in _CHUNK.finditer(cleaned))
    return [span for tokens, chunk in chunks for span in _locate(tokens, chunk[0], chunk.start())]


def spans_of(text: str, tokenizer: Tokenizer, positions: Iterable[int]) -> tuple[Span, ...]:
    """The spans of the tokens at these positions, in order, with those that touch made one."""
    spans = token_spans(text, tokenizer)
    merged: list[Span] = []
    for start, end in sorted(spans[position] for position in positions):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return tuple(merged)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFD", ptb.restore(text).casefold()).replace("’", "'")


def _locate(tokens: list[str], chunk: str, offset: int) -> Iterator[Span]:
    folded = [_fold(character) for character in chunk]
    origins = [offset + place for place, letters in enumerate(folded) for _ in letters]
    haystack, cursor = "".join(folded), 0
    for token in map(_fold, tokens):
        found = haystack.find(token, cursor)
        if found < 0:
            yield origins[min(cursor, len(origins) - 1)], offset + len(chunk)
        else:
            cursor = found + len(token)
            yield origins[found], origins[cursor - 1] + 1
