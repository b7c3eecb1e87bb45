"""Turns tokens into Meteor 1.5's words and phrases, ready for its aligner.

`normalize` is what its `-norm` does to English text (Denkowski and Lavie 2011, section 3.1).

It splits punctuation in the manner of the Moses tokenizer, parts hyphenated words, takes the stops
out of acronyms, and lower-cases. The rules were found by running Meteor. They consume the
characters around a mark, so "a-b-c" loses only its first hyphen, as it does there.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from metaeval.arrays import Ints
from metaeval.metrics.meteor.coco_beam import Words
from metaeval.metrics.meteor.coco_files import PARAPHRASES, load_word_lists
from metaeval.metrics.meteor.coco_paraphrases import Phrases, find_phrases, load_index
from metaeval.metrics.meteor.words import DELTA, sharing
from metaeval.text import porter2
from metaeval.text.tokens import Tokens, from_lists, starts_of

# Latin and Cyrillic letters. Every other character, Greek included, becomes a word of its own.
_LETTERS = "A-Za-zÀ-ÖØ-öø-žЀ-ԧᴀ-ᵿꙀ-ꙮ\ua67e-ꚗ"
_LETTER = re.compile(f"[{_LETTERS}]")
_PLAIN = re.compile("[a-z0-9 ]*")
_SYMBOL = re.compile(rf"[^{_LETTERS}0-9\s.,'`‘’-]", re.ASCII)
_STOPS = re.compile(r"\.\.+")
_HELD_STOP = "\ud800"  # In a run of stops, which no later rule may touch. No UTF-8 text holds it.
_MARKS = str.maketrans({"`": "'", "‘": "'", "’": "'", "“": '"', "”": '"', "–": "-"})
_COMMA_RULES = [
    (re.compile(f"({before}),({after})"), r"\1 , \2")
    for before, after in [("[^0-9]", "[^0-9]"), ("[0-9]", "[^0-9]"), ("[^0-9]", "[0-9]")]
]
_INNER_MARK_RULES = [
    (re.compile(pattern.replace("L", _LETTERS)), replacement)
    for pattern, replacement in [
        ("''", ' " '),
        ("--", "-"),
        ("([L0-9.])-([L0-9])", r"\1 \2"),
        ("([^L])'([^L])", r"\1 ' \2"),
        ("([^L0-9])'([L])", r"\1 ' \2"),
        ("([L])'([^L])", r"\1 ' \2"),
        ("([L])'([L])", r"\1 '\2"),
        ("([0-9])'(s)", r"\1 '\2"),
    ]
]
_WORD = re.compile("[^ \t\n\r\f]+")
_WIDE_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_CONTROLS = "".join(map(chr, range(33)))


def prepare(tokens: Tokens, folder: Path) -> tuple[Tokens, Words, Phrases]:
    """The same texts as Meteor normalises them, and what may match in them."""
    lists = load_word_lists(folder)
    texts = (" ".join(tokens.words(text)) for text in range(len(tokens.lengths)))
    tokens = from_lists(normalize(text, lists.abbreviations) for text in texts)
    vocabulary, size = tokens.vocabulary, len(tokens.vocabulary)
    synsets = from_lists(map(lists.meanings, vocabulary))
    meanings = np.repeat(np.arange(size), synsets.lengths), synsets.ids
    word, synonym = sharing(meanings, meanings)
    word, synonym = np.divmod(np.unique(word * size + synonym), max(size, 1))
    words = Words(
        ids=tokens.ids,
        starts=tokens.starts,
        forms=_java_hashes(vocabulary),
        stems=_java_hashes([porter2.stem(word) for word in vocabulary]),
        synonym_starts=starts_of(np.bincount(word, minlength=size)),
        synonyms=synonym,
        weights=np.where([word in lists.function_words for word in vocabulary], 1 - DELTA, DELTA),
    )
    return tokens, words, find_phrases(tokens, load_index(folder / PARAPHRASES))


def _java_hashes(words: list[str]) -> Ints:
    """Meteor compares words by Java's string hash, so it takes "5s" for "75"."""

    def java_hash(word: str) -> int:
        value = 0
        for unit in memoryview(word.encode("utf-16", "surrogatepass"))[2:].cast("H"):
            value = (31 * value + unit) & 0xFFFFFFFF
        return value

    return np.fromiter(map(java_hash, words), np.int64, len(words))


def normalize(text: str, abbreviations: Mapping[str, bool]) -> list[str]:
    """The words of a text. `abbreviations` keep their stop: if True, only before a number."""
    if _PLAIN.fullmatch(text):
        return text.split()
    text = _SYMBOL.sub(r" \g<0> ", f" {text} ")
    text = _STOPS.sub(lambda stops: f" {_HELD_STOP * len(stops[0])} ", text)
    for pattern, replacement in _COMMA_RULES:
        text = pattern.sub(replacement, text)
    text = text.translate(_MARKS)
    for pattern, replacement in _INNER_MARK_RULES:
        text = pattern.sub(replacement, text)
    words = _WORD.findall(text)
    text = " ".join(
        _with_final_stop(word, following, abbreviations)
        for word, following in zip(words, [*words[1:], ""], strict=False)
    )
    text = _WIDE_SPACE.sub(" ", text).replace(_HELD_STOP, ".")
    return _WORD.findall(text.strip(_CONTROLS).lower())


def _with_final_stop(word: str, following: str, abbreviations: Mapping[str, bool]) -> str:
    """Drop, keep or split off the stop that ends a word."""
    body = word.removesuffix(".")
    if body in (word, ""):
        return word
    if "." in body and _LETTER.search(body):
        return body.replace(".", "")
    if "a" <= following[:1] <= "z":
        return word
    if body in abbreviations and (not abbreviations[body] or "0" <= following[:1] <= "9"):
        return word
    return f"{body} ."
