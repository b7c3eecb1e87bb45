"""Many texts as one array of integer token ids."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TypeVar

import numpy as np

from metaeval.arrays import Ints
from metaeval.text.tokenizers import Tokenizer

_H = TypeVar("_H", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Tokens:
    """Text t is `ids[starts[t] : starts[t + 1]]`, and id i is the token `vocabulary[i]`.

    ids: shape (tokens,).
    starts: shape (texts + 1,).
    """

    ids: Ints
    starts: Ints
    vocabulary: list[str]

    @property
    def lengths(self) -> Ints:
        """Tokens in each text, shape (texts,)."""
        return np.diff(self.starts)

    def of(self, text: int) -> Ints:
        return self.ids[self.starts[text] : self.starts[text + 1]]

    def words(self, text: int) -> list[str]:
        return [self.vocabulary[token] for token in self.of(text).tolist()]

    def mapped(self, change: Callable[[str], str]) -> "Tokens":
        """The same texts with each token changed, to its stem for example."""
        new_ids, vocabulary = number(map(change, self.vocabulary))
        return Tokens(new_ids[self.ids], self.starts, vocabulary)

    def resplit(self, split: Callable[[str], Sequence[str]]) -> "Tokens":
        """The same texts with each token replaced by its pieces, of which there may be none."""
        pieces = from_lists(map(split, self.vocabulary))
        positions, piece_starts = gather(pieces.starts, self.ids)
        return Tokens(pieces.ids[positions], piece_starts[self.starts], pieces.vocabulary)


def encode(texts: Iterable[str], tokenizer: Tokenizer) -> Tokens:
    """Tokenize many texts. Equal to `tokenize` on each."""
    return from_lists(map(str.split, map(tokenizer.clean, texts))).resplit(tokenizer.split)


def from_lists(texts: Iterable[Sequence[str]]) -> Tokens:
    """Number the tokens of texts that are already split."""
    lengths: list[int] = []

    def measured(text: Sequence[str]) -> Sequence[str]:
        lengths.append(len(text))
        return text

    ids, vocabulary = number(chain.from_iterable(map(measured, texts)))
    return Tokens(ids, starts_of(np.array(lengths, dtype=np.int64)), vocabulary)


def number(values: Iterable[_H]) -> tuple[Ints, list[_H]]:
    """Return a code for each value, and the distinct values in order of first appearance."""
    codes: dict[_H, int] = defaultdict(count().__next__)
    return np.fromiter(map(codes.__getitem__, values), np.int64), list(codes)


def starts_of(lengths: Ints) -> Ints:
    """Where each of several runs starts when they are laid end to end, and then their total."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def gather(starts: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """Lay the chosen runs end to end. Return their elements' old positions, and new starts."""
    lengths = np.diff(starts)[runs]
    new_starts = starts_of(lengths)
    shifts = np.repeat(starts[runs] - new_starts[:-1], lengths)
    return shifts + np.arange(new_starts[-1]), new_starts
