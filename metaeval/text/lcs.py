"""Longest common subsequences, 64 cells of the table at a time (Hyyrö 2004).

A state has a bit for each token of a block of the reference. After some tokens of the candidate,
a bit is 0 where that reference token lengthens the common subsequence.
"""

import numpy as np
from numpy.typing import NDArray

from metaeval.arrays import Bools, Floats, Ints
from metaeval.jit import kernel, subroutine
from metaeval.text.tokens import Tokens

Bits = NDArray[np.uint64]

_NONE, _ONE, _ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)


def lcs_lengths(tokens: Tokens, candidates: Ints, references: Ints) -> Floats:
    """The length of the LCS of each pair of texts, shape (pairs,)."""
    masks = np.zeros(len(tokens.vocabulary), np.uint64)
    carries = np.zeros(tokens.lengths.max(initial=0), np.uint64)
    return _lcs_lengths(tokens.ids, tokens.starts, candidates, references, masks, carries)


def union_lcs(
    sentences: Tokens, firsts: Ints, candidates: Ints, references: Ints
) -> tuple[Floats, Bools]:
    """ROUGE-Lsum's matches for each pair of texts, and the tokens on the last pair's LCSs.

    Text t is the sentences `firsts[t]` to `firsts[t + 1]`. A reference token matches if it is on
    the LCS of its sentence with any of the candidate's, and the candidate has a copy of the word
    left. The marks have shape (2, tokens), candidate first; read them only inside that pair.
    """
    longest = np.diff(sentences.starts[firsts])[candidates].max(initial=0)
    blocks = -(-sentences.lengths.max(initial=0) // 64)
    marks = np.zeros((2, len(sentences.ids)), np.bool_)
    matches = _union_lcs(
        sentences.ids,
        sentences.starts,
        firsts,
        candidates,
        references,
        np.zeros(len(sentences.vocabulary), np.uint64),
        np.zeros(longest, np.uint64),
        np.empty((blocks, longest), np.uint64),
        marks,
    )
    return matches, marks


@subroutine
def _toggle_masks(ids: Ints, start: int, end: int, masks: Bits) -> None:
    """Set, or clear again, the bit of each token of the block that begins at `start`."""
    for place in range(start, min(start + 64, end)):
        masks[ids[place]] ^= _ONE << np.uint64(place - start)


@subroutine
def _advance(state: np.uint64, mask: np.uint64, carry: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The state after one more candidate token, and the carry into the next block."""
    partial = state + (state & mask)
    total = partial + carry
    return total | (state & ~mask), np.uint64((partial < state) | (total < partial))


@kernel
def _lcs_lengths(
    ids: Ints, starts: Ints, candidates: Ints, references: Ints, masks: Bits, carries: Bits
) -> Floats:
    lengths = np.zeros(len(references), np.float64)
    for pair in range(len(references)):
        first, last = starts[candidates[pair]], starts[candidates[pair] + 1]
        start, end = starts[references[pair]], starts[references[pair] + 1]
        length = 0
        for block in range(start, end, 64):
            _toggle_masks(ids, block, end, masks)
            state = _ALL
            for place in range(first, last):
                carry = carries[place - first] if block > start else _NONE
                state, carries[place - first] = _advance(state, masks[ids[place]], carry)
            _toggle_masks(ids, block, end, masks)
            state = ~state
            while state:
                state &= state - _ONE
                length += 1
        lengths[pair] = length
    return lengths


@subroutine
def _mark_sentence(
    ids: Ints,
    start: int,
    end: int,
    bounds: Ints,
    masks: Bits,
    carries: Bits,
    states: Bits,
    marks: Bools,
) -> None:
    """Mark one LCS of the reference's `ids[start:end]` with each sentence between `bounds`."""
    first = bounds[0]
    for block in range(start, end, 64):
        _toggle_masks(ids, block, end, masks)
        for sentence in range(len(bounds) - 1):
            state = _ALL
            for place in range(bounds[sentence], bounds[sentence + 1]):
                carry = carries[place - first] if block > start else _NONE
                state, carries[place - first] = _advance(state, masks[ids[place]], carry)
                states[(block - start) >> 6, place - first] = state
        _toggle_masks(ids, block, end, masks)
    for sentence in range(len(bounds) - 1):
        token, place = end - start - 1, bounds[sentence + 1] - 1
        # Of several LCSs, trace rouge-score's: skip the reference token where that costs nothing.
        while token >= 0 and place >= bounds[sentence]:
            if ids[start + token] == ids[place]:
                marks[0, place] = marks[1, start + token] = True
                token -= 1
                place -= 1
            elif states[token >> 6, place - first] >> np.uint64(token & 63) & _ONE:
                token -= 1
            else:
                place -= 1


@kernel
def _union_lcs(
    ids: Ints,
    starts: Ints,
    firsts: Ints,
    candidates: Ints,
    references: Ints,
    masks: Bits,
    carries: Bits,
    states: Bits,
    marks: Bools,
) -> Floats:
    matches = np.zeros(len(references), np.float64)
    unused = np.zeros(len(masks), np.int64)
    for pair in range(len(references)):
        bounds = starts[firsts[candidates[pair]] : firsts[candidates[pair] + 1] + 1]
        for place in range(bounds[0], bounds[-1]):
            unused[ids[place]] += 1
            marks[0, place] = False
        for sentence in range(firsts[references[pair]], firsts[references[pair] + 1]):
            start, end = starts[sentence], starts[sentence + 1]
            for place in range(start, end):
                marks[1, place] = False
            _mark_sentence(ids, start, end, bounds, masks, carries, states, marks)
            for place in range(start, end):
                marks[1, place] &= unused[ids[place]] > 0
                unused[ids[place]] -= marks[1, place]
                matches[pair] += marks[1, place]
        for place in range(bounds[0], bounds[-1]):
            unused[ids[place]] = 0
    return matches
