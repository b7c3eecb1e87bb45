"""Which English words share a meaning, from a small table of WordNet 3.0.

tools/derive_wordnet.py makes the table, and wordnet_notice.txt holds Princeton's notice.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from metaeval.arrays import Bools, Ints
from metaeval.text.tokens import gather, starts_of

TABLE = Path(__file__).with_name("wordnet.npz")
PARTS = ("noun", "verb", "adj", "adv")

# The endings that WordNet's morphy takes off, and what it puts in their place, by part of speech.
_ENDINGS = (
    "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "er: est: er:e est:e",
    "",
)
_RULES = [[rule.split(":") for rule in rules.split()] for rules in _ENDINGS]
_SUFFIXES = [tuple(ending for ending, _ in rules) for rules in _RULES]


@dataclass(frozen=True, eq=False)
class WordNet:
    """Lemma l has the senses `starts[l]` to `starts[l + 1]`. A sense is a lemma in one synset.

    lemmas: in lower case, sorted.
    synsets, parts: shape (senses,). A part is a position in `PARTS`.
    plain: shape (senses,), whether the synset writes the lemma as one lower-case word.
    irregular: for each part of speech, the base forms of each irregular form.
    """

    lemmas: list[str]
    starts: Ints
    synsets: Ints
    parts: Ints
    plain: Bools
    irregular: list[dict[str, list[str]]]

    def meanings(self, words: Sequence[str], *, quirks: bool = False) -> tuple[Ints, Ints]:
        """Pair the position of each word with the synsets of the word and of its base forms.

        With `quirks`, as in NLTK, "as" and "boss" are plurals too, of "a" and "bos".
        """
        found = [
            (position, lemma, part)
            for position, word in enumerate(words)
            for form, part in self._forms(word, quirks)
            if (lemma := self._find(form)) >= 0
        ]
        positions, senses, parts = self._senses(found)
        kept = (parts < 0) | (parts == self.parts[senses])
        return positions[kept], self.synsets[senses[kept]]

    def listings(self, words: Sequence[str]) -> tuple[Ints, Ints]:
        """Pair the position of each word with the synsets that list it, letter for letter."""
        lemmas = enumerate(map(self._find, words))
        positions, senses, _ = self._senses([(at, lemma, -1) for at, lemma in lemmas if lemma >= 0])
        kept = self.plain[senses]
        return positions[kept], self.synsets[senses[kept]]

    def _find(self, word: str) -> int:
        place = bisect_left(self.lemmas, word)
        return place if place < len(self.lemmas) and self.lemmas[place] == word else -1

    def _forms(self, word: str, quirks: bool) -> Iterator[tuple[str, int]]:
        """What the word may be a form of, and in which part of speech: -1 for any."""
        yield word, -1
        may_be_inflected = quirks or (len(word) > 2 and not word.endswith("ss"))
        for part, irregular in enumerate(self.irregular):
            if word in irregular:
                yield from ((base, part) for base in irregular[word])
            elif may_be_inflected and word.endswith(_SUFFIXES[part]):
                for ending, replacement in _RULES[part]:
                    if word.endswith(ending):
                        yield word.removesuffix(ending) + replacement, part

    def _senses(self, found: list[tuple[int, int, int]]) -> tuple[Ints, Ints, Ints]:
        """Turn lines of (position, lemma, part) into columns of (position, sense, part)."""
        positions, lemmas, parts = np.array(found, dtype=np.int64).reshape(-1, 3).T
        senses, starts = gather(self.starts, lemmas)
        return np.repeat(positions, np.diff(starts)), senses, np.repeat(parts, np.diff(starts))


@cache
def load_wordnet() -> WordNet:
    with np.load(TABLE) as table:
        # A synset's first mention is stored as 0, which compresses far better than its number.
        mentions = table["mentions"].astype(np.int64)
        irregular = [table[part].tobytes().decode().splitlines() for part in PARTS]
        return WordNet(
            lemmas=table["lemmas"].tobytes().decode().split("\n"),
            starts=starts_of(table["sizes"].astype(np.int64)),
            synsets=np.where(mentions == 0, np.cumsum(mentions == 0), mentions),
            parts=table["parts"].astype(np.int64),
            plain=table["plain"],
            irregular=[{w[0]: w[1:] for w in map(str.split, lines)} for lines in irregular],
        )
