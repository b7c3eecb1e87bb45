"""What word-based metrics share: scripts without spaces, the F-measure and matched tokens."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from metaeval.arrays import Bools, Floats
from metaeval.findings import Finding, notice, warning
from metaeval.metrics.base import OPTIONAL, Explanation, Metric, Need, fill_unset, require_extra
from metaeval.metrics.batch import Batch, Pairs, all_pairs
from metaeval.text.spans import spans_of
from metaeval.text.tokenizers import MECABS, Tokenizer, Unspaced, tokenizer_for_unspaced

Ngram = tuple[str, ...]


@dataclass(frozen=True)
class Tokenizing(Metric):
    """unspaced: `char` makes each character of such a script a token, and `keep` leaves them to
    the tokenizer. A subclass calls `__post_init__` once its tokenizer is filled in.
    """

    unspaced: Unspaced | None = field(default=None, kw_only=True, metadata=OPTIONAL)

    def __post_init__(self) -> None:
        if self._tokenizer.unspaced == "char":  # The tokenizer's name alone would not tell.
            fill_unset(self, unspaced="char")

    @property
    @abstractmethod
    def _tokenizer(self) -> Tokenizer: ...

    def pinned(self) -> Metric:
        if mecab := MECABS.get(self._tokenizer.name):
            require_extra(mecab.extra, mecab.program, mecab.dictionary)
        return self

    def _unsplit_notes(self, batch: Batch) -> list[Finding]:
        """Warn of Chinese, Japanese or Thai clauses that are scored as if they were one word."""
        tokenizer = self._tokenizer
        if tokenizer.unspaced == "char" or tokenizer.name in ("char", "ja-mecab"):
            return []
        rows, remedy = unspaced_rows(batch)
        if remedy == tokenizer.name:
            return []
        return unsplit_text_notes(batch, rows, f"Set tokenizer={remedy}")


@dataclass(frozen=True)
class Overlapping(Tokenizing):
    """target: `source` scores against the input, and needs no reference."""

    target: Literal["references", "source"] | None = field(
        default=None, kw_only=True, metadata=OPTIONAL
    )

    def __post_init__(self) -> None:
        if self.target == "references":  # One signature for one score.
            object.__setattr__(self, "target", None)
        super().__post_init__()

    @property
    def _needs(self) -> tuple[Need, ...]:
        return (self.target or "references",)

    def as_read(self, batch: Batch) -> Batch:
        return batch.against_sources if self.target else batch


def unsplit_text_notes(batch: Batch, unsplit: Bools, remedy: str) -> list[Finding]:
    if not (rows := batch.name_rows(unsplit)):
        return []
    text = (
        f"In {rows}, text that is written without spaces is not split into words, so a clause "
        f"matches whole or not at all. {remedy}."
    )
    return [warning("unsplit_text", text)]


def split_by_character_notes(batch: Batch, split: Bools, peer: str) -> list[Finding]:
    """`peer` is the spec that gives sacrebleu's scores."""
    if not (rows := batch.name_rows(split)):
        return []
    text = (
        f"In {rows}, text that is written without spaces was split into characters "
        f"(unspaced=char), so the scores differ from sacrebleu's. For those, use {peer}."
    )
    return [notice("split_by_character", text)]


def unspaced_rows(batch: Batch) -> tuple[Bools, str | None]:
    """The rows with a clause in a script without spaces, and the tokenizer that suits most."""

    def find() -> tuple[Bools, str | None]:
        pairs = all_pairs(batch)
        suited = [tokenizer_for_unspaced(text) for text in pairs.texts]
        is_unspaced = np.array([name is not None for name in suited], np.bool_)
        in_references = np.bincount(pairs.rows, is_unspaced[pairs.references], len(batch)) > 0
        commonest = max(sorted(set(filter(None, suited))), key=suited.count, default=None)
        return is_unspaced[pairs.candidates] | in_references, commonest

    return batch.shared("unspaced rows", find)


def f_measure(precision: Floats, recall: Floats, beta: float = 1) -> Floats:
    """The harmonic mean in which recall counts `beta` times as much, and 0 where both are 0."""
    denominator = beta**2 * precision + recall
    return (1 + beta**2) * precision * recall / np.where(denominator > 0, denominator, 1)


def ngrams_of(words: Sequence[str], order: int) -> list[Ngram]:
    return list(zip(*(words[start:] for start in range(order)), strict=False))


def matched_positions(words: Sequence[str], other: Sequence[str], order: int) -> set[int]:
    """The positions in `words` that an n-gram shared with `other` covers.

    As in the scores, an n-gram matches at most as often as the other text has it.
    """
    available = Counter(ngrams_of(other, order))
    positions: set[int] = set()
    for start, ngram in enumerate(ngrams_of(words, order)):
        if available.get(ngram):
            available[ngram] -= 1
            positions.update(range(start, start + order))
    return positions


def explain_pair(
    text: str,
    pairs: Pairs,
    pair: int,
    tokenizer: Tokenizer,
    in_candidate: Iterable[int],
    in_reference: Iterable[int],
) -> Explanation:
    """An explanation that highlights the tokens at these positions of a pair's two texts."""
    candidate, reference = pairs.candidates[pairs.rows[pair]], pairs.references[pair]
    return Explanation(
        text,
        spans_of(pairs.texts[candidate], tokenizer, in_candidate),
        int(pairs.positions[pair]),
        spans_of(pairs.texts[reference], tokenizer, in_reference),
    )
