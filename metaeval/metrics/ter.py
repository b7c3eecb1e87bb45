"""Translation edit rate (Snover et al. 2006): like WER, but moving a phrase is one edit.

The search for moves is sacrebleu's version of Tercom's, with its limits and its order of
preference, and the score is on 0-1. `variant=sacrebleu` also keeps its handling of text.

The search is greedy: it makes the move that lowers the edit distance most, until none does.
Distances are taken in a band around the diagonal. Line i of a table holds the distances from the
candidate's first i words to the reference's first j words, for j from `lows[i]` to `highs[i]`.
Line 0 would hold j itself, and is not stored.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.findings import Finding
from metaeval.jit import kernel
from metaeval.metrics.base import NO_REFERENCE, About, Explanation, fill_lowercase
from metaeval.metrics.batch import (
    SEARCH_BOUND,
    Batch,
    Pairs,
    distortion_notes,
    kept_blank_notes,
    texts_of,
    tokenized,
)
from metaeval.metrics.edit_rates import EditRate
from metaeval.metrics.tokenizing import Tokenizing, explain_pair, matched_positions
from metaeval.prose import counted
from metaeval.text.tokenizers import Tokenizer, TokenizerName, tokenize
from metaeval.text.tokens import Tokens

_EDITS, _REFERENCE_LENGTH, _CUT_SHORT, _OFF_BAND, _DEFINED = range(5)

MOST_TRIALS = 1000
_LONGEST_PHRASE = 10
_FARTHEST_MOVE = 50
BEAM = 25
_OUTSIDE = 1 << 40
_BITS = 62  # So that a sum of two masks fits a signed integer.
_BITS_MASK = (1 << _BITS) - 1


@dataclass(frozen=True)
class Ter(EditRate, Tokenizing):
    name = "ter"

    lowercase: bool | None = None
    tokenizer: TokenizerName = "whitespace"
    variant: Literal["sacrebleu"] | None = None

    def __post_init__(self) -> None:
        fill_lowercase(self, True)
        super().__post_init__()

    @property
    def about(self) -> About:
        return About(
            summary="Translation edit rate: as wer, but moving a phrase is one edit.",
            formula="The fewest edits to any reference / the references' mean length. An edit "
            "inserts, deletes or replaces a word, or moves up to 10 words by up to 50 places. "
            "Moves are chosen greedily. A system's score is its total edits over its total length.",
            range="0 or more; it can pass 1",
            rewards="The reference's exact words, in phrases that may come in another order.",
            blind_spots="A synonym costs as much as a wrong word, and short outputs are favoured. "
            "Punctuation sticks to its word unless tokenizer=13a. It is made for sentences: on "
            "long texts the search gives up on moves, and misses words that lie over 25 places off "
            "the diagonal, so that it can be far above wer.",
            citation="Snover, Dorr, Schwartz, Micciulla and Makhoul (2006). A study of translation "
            "edit rate with targeted human annotation. AMTA.",
            higher_is_better=False,
        )

    @property
    def _tokenizer(self) -> Tokenizer:
        quirks = self.variant is not None
        return Tokenizer(self.tokenizer, bool(self.lowercase), quirks, unspaced=self.unspaced)

    def _search(self, batch: Batch) -> tuple[Pairs, Tokens, Floats]:
        """The pairs, their tokens, and what `count_edits` finds for them."""
        pairs, tokens = tokenized(batch, self._tokenizer)
        texts = pairs.candidates[pairs.rows], pairs.references
        return pairs, tokens, count_edits(tokens.ids, tokens.starts, *texts, len(tokens.vocabulary))

    def count(self, batch: Batch, fitted: Any) -> Floats:
        pairs, tokens, (edits, cut_short) = self._search(batch)
        fewest = pairs.spread(edits[pairs.best(-edits)])
        unbanded = _unbanded(tokens, pairs.candidates[pairs.rows], pairs.references, edits)
        lengths = tokens.lengths.astype(np.float64)
        return np.column_stack(
            [
                np.where(pairs.defined, fewest, lengths[pairs.candidates]),
                np.nan_to_num(pairs.mean(lengths[pairs.references])),
                np.bincount(pairs.rows, cut_short, len(batch)) > 0,
                np.bincount(pairs.rows, unbanded < fewest[pairs.rows], len(batch)) > 0,
                pairs.defined,
            ]
        )

    def score(self, counts: Floats) -> Floats:
        # Only the variant keeps blank references. Against them, any text scores 1.
        against_blanks = (counts[:, _DEFINED] > 0) & (counts[:, _REFERENCE_LENGTH] == 0)
        return np.where(against_blanks, counts[:, _EDITS] > 0, super().score(counts))

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = super().notes(batch, counts) + kept_blank_notes(batch, self.variant)
        notes += self._unsplit_notes(batch)
        notes += distortion_notes(batch, counts[:, _CUT_SHORT] > 0, SEARCH_BOUND.format("moves"))
        return notes + distortion_notes(
            batch,
            counts[:, _OFF_BAND] > 0,
            "TER counts more edits than WER would, since, as in sacrebleu, it aligns no words over "
            f"{BEAM} places off the diagonal. Score such texts sentence by sentence, or use wer",
        )

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation]:
        pairs, tokens, (edits, _) = self._search(batch)
        lengths = pairs.mean(tokens.lengths[pairs.references].astype(np.float64))
        explanations = [NO_REFERENCE] * len(batch)
        for pair in pairs.best(-edits):
            row = pairs.rows[pair]
            ours, theirs = (tokenize(text, self._tokenizer) for text in texts_of(pairs, pair))
            text = f"{counted(int(edits[pair]), 'edit')}, where moving a phrase is one, for "
            if lengths[row] == len(theirs):
                text += f"{counted(len(theirs), 'word')}."
            else:
                text += f"references of {round(lengths[row], 2):g} words on average."
            shared = matched_positions(ours, theirs, 1), matched_positions(theirs, ours, 1)
            explanations[row] = explain_pair(text, pairs, pair, self._tokenizer, *shared)
        return explanations


def _unbanded(tokens: Tokens, candidates: Ints, references: Ints, edits: Floats) -> Floats:
    """`edits` (pairs,), with the plain edit distance wherever the band may have added to them."""
    from rapidfuzz.distance import Levenshtein

    distances = edits.copy()
    for pair in np.flatnonzero(edits >= BEAM).tolist():
        texts = tokens.of(candidates[pair]).tolist(), tokens.of(references[pair]).tolist()
        distances[pair] = Levenshtein.distance(*texts)
    return distances


@kernel
def _distance(words: Ints, reference: Ints, table: Ints, lows: Ints, highs: Ints, done: int) -> int:
    """Fill the lines of the table after line `done`, and return its last cell."""
    for line in range(done + 1, len(words) + 1):
        low, low_above, high_above = lows[line], lows[line - 1], highs[line - 1]
        word, left, diagonal = words[line - 1], _OUTSIDE, _OUTSIDE
        if low_above < low <= high_above:
            diagonal = low - 1 if line == 1 else table[line - 1, low - 1 - low_above]
        for column in range(low, highs[line]):
            above = _OUTSIDE
            if column < high_above:
                above = column if line == 1 else table[line - 1, column - low_above]
            left = min(diagonal + (word != reference[column - 1]), min(above, left) + 1)
            table[line, column - low], diagonal = left, above
    return int(table[len(words), len(reference) - lows[len(words)]])


@kernel
def _trace(
    words: Ints, reference: Ints, table: Ints, lows: Ints, highs: Ints
) -> tuple[Ints, Ints, Ints]:
    """Walk back through the table. Return which words of each text are wrong, and for each j
    how many of the candidate's words are used up with the reference's first j.
    """

    def cell(line: int, column: int) -> int:
        if not lows[line] <= column < highs[line]:
            return _OUTSIDE
        return column if line == 0 else table[line, column - lows[line]]

    line, column = len(words), len(reference)
    wrong, missed = np.ones(line, np.int64), np.ones(column, np.int64)
    used = np.zeros(column + 1, np.int64)
    while line > 0 and column > 0:
        differs = words[line - 1] != reference[column - 1]
        if cell(line, column) == cell(line - 1, column - 1) + differs:
            used[column] = line
            line, column = line - 1, column - 1
            wrong[line] = missed[column] = differs
        elif cell(line, column) == cell(line - 1, column) + 1:
            line -= 1
        else:
            used[column] = line
            column -= 1
    return wrong, missed, used


@kernel
def _propose(
    words: Ints, reference: Ints, wrong: Ints, missed: Ints, used: Ints, proposals: Ints
) -> int:
    """List moves as (start, length, target) until `proposals` is full. Return how many.

    A phrase with a wrong word may move next to where the reference has it and misses a word.
    """
    count = 0
    for start in range(len(words)):
        farthest = min(len(reference), start + _FARTHEST_MOVE + 1)
        for source in range(max(0, start - _FARTHEST_MOVE), farthest):
            any_wrong = any_missed = 0
            for last in range(min(_LONGEST_PHRASE, len(words) - start, len(reference) - source)):
                if words[start + last] != reference[source + last]:
                    break
                any_wrong |= wrong[start + last]
                any_missed |= missed[source + last]
                in_place = start < used[source + 1] <= start + last + 1
                if in_place or not (any_wrong and any_missed):
                    continue
                for column in range(source, source + last + 2):
                    if column == source or used[column] != used[column - 1]:
                        proposals[count, 0], proposals[count, 1] = start, last + 1
                        proposals[count, 2] = used[column]
                        count += 1
                        if count == len(proposals):
                            return count
    return count


@kernel
def _move(words: Ints, start: int, length: int, target: int, moved: Ints) -> int:
    """Write `words` with a phrase moved into `moved`. Return the first place that may differ."""
    # Tercom reads a target inside the phrase as the place where the phrase is to start.
    landing = target - length if target > start + length else min(target, len(words) - length)
    for place in range(len(words)):
        if landing <= place < landing + length:
            moved[place] = words[start + place - landing]
        else:
            rest = place if place < landing else place - length
            moved[place] = words[rest if rest < start else rest + length]
    return min(start, landing)


@kernel
def _unbanded_distance(words: Ints, masks: Ints, size: int) -> int:
    """The edit distance to a reference of `size` words, with a bit for each (Myers 1999).

    `masks[word]` has the bits of the word's places in the reference. Bits above them are ignored.
    """
    rises, falls, distance = _BITS_MASK, 0, size
    for word in words:
        equal = masks[word] | falls
        level = (((equal & rises) + rises) ^ rises) | equal
        gains, losses = falls | ~(level | rises), level & rises
        distance += (gains >> (size - 1) & 1) - (losses >> (size - 1) & 1)
        gains = gains << 1 | 1
        rises, falls = (losses << 1 | ~(level | gains)) & _BITS_MASK, gains & level
    return distance


@kernel
def _edits(candidate: Ints, reference: Ints, masks: Ints) -> tuple[int, bool]:
    """The moves and other edits together, and whether the search ran out of trials."""
    size = len(candidate)
    if size == 0 or len(reference) == 0:
        return size + len(reference), False
    slope = len(reference) / size
    beam = math.ceil(slope / 2 + BEAM) if slope / 2 > BEAM else BEAM
    lows, highs = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    for line in range(size + 1):
        lows[line] = max(0, math.floor(line * slope) - beam)
        highs[line] = min(len(reference) + 1, math.floor(line * slope) + beam)
    highs[0] = len(reference) + 1
    width = min(2 * beam, len(reference) + 1)
    table, trial = np.empty((size + 1, width), np.int64), np.empty((size + 1, width), np.int64)

    words, moved = candidate.copy(), candidate.copy()
    proposals = np.empty((MOST_TRIALS, 3), np.int64)
    moves = trials = unchanged = 0
    while True:
        distance = _distance(words, reference, table, lows, highs, unchanged)
        wrong, missed, used = _trace(words, reference, table, lows, highs)
        count = _propose(words, reference, wrong, missed, used, proposals[trials:])
        trials += count
        if trials == MOST_TRIALS:
            return moves + distance, True
        best = (0, _LONGEST_PHRASE + 1, 0, 0)
        for at in range(trials - count, trials):
            start, length, target = proposals[at, 0], proposals[at, 1], proposals[at, 2]
            same = _move(words, start, length, target, moved)
            if len(reference) <= _BITS:
                # The band can only add to a distance, so this quick one rules out most moves.
                at_most = distance - _unbanded_distance(moved, masks, len(reference))
                if (at_most, length, -start, -target) <= best:
                    continue
            for cell in range(width):
                trial[same, cell] = table[same, cell]
            gain = distance - _distance(moved, reference, trial, lows, highs, same)
            # The greatest gain wins, then the longest phrase, then the earliest.
            if (gain, length, -start, -target) > best:
                best = (gain, length, -start, -target)
        if best[0] == 0:
            return moves + distance, False
        unchanged = _move(words, -best[2], best[1], -best[3], moved)
        words, moved, moves = moved, words, moves + 1


@kernel
def count_edits(ids: Ints, starts: Ints, candidates: Ints, references: Ints, words: int) -> Floats:
    """Each pair's edits, and 1 where its search ran out of trials, shape (2, pairs)."""
    counts, masks = np.empty((2, len(candidates))), np.zeros(words, np.int64)
    for pair in range(len(candidates)):
        candidate = ids[starts[candidates[pair]] : starts[candidates[pair] + 1]]
        reference = ids[starts[references[pair]] : starts[references[pair] + 1]]
        for place in range(min(len(reference), _BITS)):
            masks[reference[place]] |= 1 << place
        counts[0, pair], counts[1, pair] = _edits(candidate, reference, masks)
        for word in reference:
            masks[word] = 0
    return counts
