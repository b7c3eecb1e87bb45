"""The texts that metrics score, and what they share of them: pairs, token ids and n-grams."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.findings import Finding, notice, warning
from metaeval.prose import some_rows
from metaeval.text.tokenizers import Tokenizer
from metaeval.text.tokens import Tokens, encode, gather, number, starts_of

_T = TypeVar("_T")
# Causes for `distortion_notes` that several metrics have.
BLANK_REFERENCE = (
    "this variant finds no word in a reference and, like its peer, scores against it anyway. "
    "Leave out the variant to read every script and drop blank references"
)
SEARCH_BOUND = (
    "the text is so long or repetitive that the search for the best {} reached its bound. The "
    "best result found by then was scored"
)


@dataclass(frozen=True, eq=False)
class Batch:
    """Candidates side by side with their references.

    rows: each candidate's position in the input, for messages.
    items: a code per candidate, equal for candidates of one item.
    references: as read, so a tuple may be empty or hold blank texts.
    target: what messages call one of `references`.
    """

    candidates: Sequence[str]
    references: Sequence[tuple[str, ...]]
    rows: Ints
    items: Ints
    sources: Sequence[str] | None = None
    images: Sequence[str] | None = None
    target: str = "reference"
    _prepared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.candidates)

    def shared(self, key: Hashable, prepare: Callable[[], _T]) -> _T:
        """Return `prepare()`, computed once for all the metrics that ask with this key."""
        if key not in self._prepared:
            self._prepared[key] = prepare()
        return cast(_T, self._prepared[key])

    @cached_property
    def against_sources(self) -> "Batch":
        """With each row's source as its only reference."""
        sources = [(source,) for source in self.sources or ()]
        return replace(self, references=sources, target="source")

    def name_rows(self, chosen: Bools) -> str:
        """Return "2 rows (4, 17)" for a mask of shape (rows,), or "" if it marks none."""
        return some_rows(self.rows[chosen].tolist()) if chosen.any() else ""

    def take(self, positions: Ints) -> "Batch":
        """A new batch of the candidates at these positions."""
        wanted = positions.tolist()

        def pick(values: Sequence[_T]) -> list[_T]:
            return [values[position] for position in wanted]

        return Batch(
            candidates=pick(self.candidates),
            references=pick(self.references),
            rows=self.rows[positions],
            items=self.items[positions],
            sources=None if self.sources is None else pick(self.sources),
            images=None if self.images is None else pick(self.images),
        )


if TYPE_CHECKING:
    from metaeval.text.ngrams import NgramIndex


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each candidate beside each of its references, as indices into `texts`.

    texts: the batch's distinct texts.
    candidates: shape (rows,).
    references: shape (pairs,). Row r has the pairs `starts[r]` to `starts[r + 1]`.
    starts: shape (rows + 1,).
    positions: shape (pairs,), where the reference stands in its row's tuple.
    """

    texts: list[str]
    candidates: Ints
    references: Ints
    starts: Ints
    positions: Ints

    @cached_property
    def rows(self) -> Ints:
        """The row of each pair, shape (pairs,)."""
        return np.repeat(np.arange(len(self.candidates)), np.diff(self.starts))

    @cached_property
    def defined(self) -> Bools:
        """Whether each row has a reference, shape (rows,)."""
        return np.diff(self.starts) > 0

    @property
    def layout(self) -> tuple[Ints, Ints, Ints]:
        """The arguments that the methods of `Ngrams` take."""
        return self.candidates, self.references, self.starts

    def keep(self, usable: Bools) -> "Pairs":
        """Drop the references whose text is not `usable`, of shape (texts,)."""
        kept = usable[self.references]
        if kept.all():
            return self
        starts = starts_of(kept.astype(np.int64))[self.starts]
        return Pairs(
            self.texts, self.candidates, self.references[kept], starts, self.positions[kept]
        )

    def best(self, values: Floats) -> Ints:
        """The first pair with the highest of `values` (pairs,), for each defined row."""
        firsts = self.starts[:-1][self.defined]
        highest = self.spread(np.maximum.reduceat(values, firsts))
        places = np.where(values == highest[self.rows], np.arange(len(values)), len(values))
        return np.minimum.reduceat(places, firsts)

    def mean(self, values: Floats) -> Floats:
        """Each row's mean of `values` (pairs,), NaN where it has no reference."""
        sums = np.bincount(self.rows, values, len(self.candidates))
        return self.spread(sums[self.defined] / np.diff(self.starts)[self.defined])

    def spread(self, values: Floats, fill: float = np.nan) -> Floats:
        """Turn a line for each defined row into a line for each row."""
        lines = np.full((len(self.candidates), *values.shape[1:]), fill, np.float64)
        lines[self.defined] = values
        return lines


def all_pairs(batch: Batch) -> Pairs:
    """The pairs as they were read, blank references included."""

    def prepare() -> Pairs:
        set_of_row, sets = number(batch.references)
        codes, texts = number(chain(batch.candidates, chain.from_iterable(sets)))
        set_starts = starts_of(np.fromiter(map(len, sets), np.int64, len(sets)))
        places, starts = gather(set_starts, set_of_row)
        positions = np.arange(len(places)) - np.repeat(starts[:-1], np.diff(starts))
        return Pairs(texts, codes[: len(batch)], codes[len(batch) :][places], starts, positions)

    return batch.shared("pairs", prepare)


def nonblank_pairs(batch: Batch) -> Pairs:
    """The pairs without blank references, for metrics that use no tokenizer."""

    def prepare() -> Pairs:
        pairs = all_pairs(batch)
        return pairs.keep(np.array([bool(text.strip()) for text in pairs.texts], dtype=np.bool_))

    return batch.shared("nonblank pairs", prepare)


def tokenized(batch: Batch, tokenizer: Tokenizer) -> tuple[Pairs, Tokens]:
    """The usable pairs, and the tokens of `pairs.texts`.

    A reference without tokens is dropped, unless the tokenizer follows a peer's quirks.
    """

    def prepare() -> tuple[Pairs, Tokens]:
        pairs = all_pairs(batch)
        tokens = encode(pairs.texts, tokenizer)
        return pairs if tokenizer.quirks else pairs.keep(tokens.lengths > 0), tokens

    return batch.shared(("tokens", tokenizer), prepare)


def ngram_index(batch: Batch, tokenizer: Tokenizer) -> tuple[Pairs, "NgramIndex"]:
    """The usable pairs, and the n-grams of `pairs.texts`."""
    from metaeval.text.ngrams import NgramIndex  # It loads numba.

    pairs, tokens = tokenized(batch, tokenizer)
    return pairs, batch.shared(("n-grams", tokenizer), lambda: NgramIndex(tokens))


def undefined_notes(batch: Batch, undefined: Bools, why: str) -> list[Finding]:
    """The note on the rows that have no score, if there are any. `why` describes those rows."""
    rows = batch.name_rows(undefined)
    return [notice("undefined_rows", f"The score is undefined for {rows} {why}.")] if rows else []


def distortion_notes(batch: Batch, distorted: Bools, cause: str) -> list[Finding]:
    """The warning on the rows whose scores mislead, if there are any."""
    rows = batch.name_rows(distorted)
    return [warning("distorted_rows", f"In {rows}, {cause}.")] if rows else []


def no_reference_notes(batch: Batch, undefined: Bools) -> list[Finding]:
    return undefined_notes(batch, undefined, f"with no usable {batch.target}")


def kept_blank_notes(batch: Batch, variant: str | None) -> list[Finding]:
    """The note for a variant that, like its peer, scores against blank references."""

    def find() -> Bools:
        set_of_row, sets = number(batch.references)
        return np.array([not all(map(str.strip, texts)) for texts in sets], np.bool_)[set_of_row]

    if not variant:
        return []
    return distortion_notes(batch, batch.shared("blank references", find), BLANK_REFERENCE)


def texts_of(pairs: Pairs, pair: int) -> tuple[str, str]:
    """One pair's candidate and reference."""
    return pairs.texts[pairs.candidates[pairs.rows[pair]]], pairs.texts[pairs.references[pair]]
