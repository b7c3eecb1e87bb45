"""Meteor 1.5's aligner: every possible match, then a beam search along the reference.

Its paper ranks alignments by words covered, then chunks, then distance (Denkowski and Lavie 2014).
The program does something else, and published scores are the program's. Running it shows that:

- An inexact match covers half of its words on each side, rounded down. So a one-word stem or
  synonym match is worth nothing, and is taken only where it has no rival or adds no chunk.
- A match is charged the distance of the rivals that were tried before it, and not its own.
- A pair of words that matches in two ways, by stem and by synonym say, is its own rival.
"""

from typing import NamedTuple

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.jit import kernel
from metaeval.metrics.meteor.coco_paraphrases import Phrases

# The columns of a match. Its stage is a position in `words.STAGES`.
REFERENCE, REFERENCE_LENGTH, CANDIDATE, CANDIDATE_LENGTH, STAGE = range(5)
_EXACT, _STEM, _SYNONYM, _PARAPHRASE = range(4)
_STAGE_WEIGHTS = (1.0, 0.6, 0.8, 0.6)
_BEAM = 40
# The columns of a partial alignment. It ranks by cost, then distance. The last match, if it is
# still open, ends at _CHUNK_END in the candidate; and _NEXT is the reference's first free word.
_COST, _DISTANCE, _CHUNK_END, _NEXT, _PARENT, _MATCH = range(6)
_COVERED_WORD = 1 << 32  # A word covered outweighs any number of chunks, which cost 1 each.


class Words(NamedTuple):
    """Text t is the words `ids[starts[t] : starts[t + 1]]`. The other arrays are by word.

    Words match where their `forms` or `stems` are equal, and word w has the synonyms
    `synonyms[synonym_starts[w] : synonym_starts[w + 1]]`.
    """

    ids: Ints
    starts: Ints
    forms: Ints
    stems: Ints
    synonym_starts: Ints
    synonyms: Ints
    weights: Floats


@kernel
def align_pairs(
    words: Words, phrases: Phrases, candidates: Ints, references: Ints, keep: bool
) -> tuple[Floats, list[Ints]]:
    """Counts of shape (pairs, 4) and, with `keep`, the chosen matches of each pair.

    The counts are the words matched (the mean of the two sides), the chunks, and the weighted
    words matched in the candidate and in the reference.
    """
    counts = np.zeros((len(candidates), 4))
    alignments = []
    possible = np.empty((1024, 5), np.int64)
    is_synonym = np.zeros(len(words.forms), np.bool_)
    firsts = np.full(len(phrases.lengths), -1)
    for pair in range(len(candidates)):
        candidate = words.starts[candidates[pair]], words.starts[candidates[pair] + 1]
        reference = words.starts[references[pair]], words.starts[references[pair] + 1]
        while True:
            are_equal = _are_equal(words, candidate, reference)
            found = _match_words(words, candidate, reference, are_equal, is_synonym, possible)
            for side in range(0 if are_equal else 2):
                text, other = (candidate, reference) if side else (reference, candidate)
                found = _match_phrases(phrases, text, other, side == 0, firsts, possible, found)
            if found <= len(possible):
                break
            possible = np.empty((2 * found, 5), np.int64)
        chosen = _search(possible[:found], candidate[1] - candidate[0], reference[1] - reference[0])
        _count(words, candidate[0], reference[0], chosen, counts[pair])
        if keep:
            alignments.append(chosen.copy())
    return counts, alignments


@kernel
def _are_equal(words: Words, one: tuple[int, int], other: tuple[int, int]) -> bool:
    if one[1] - one[0] != other[1] - other[0]:
        return False
    for place in range(one[1] - one[0]):
        if words.forms[words.ids[one[0] + place]] != words.forms[words.ids[other[0] + place]]:
            return False
    return True


@kernel
def _add(matches: Ints, found: int, match: tuple[int, int, int, int, int]) -> int:
    """Count a match, and store it if there is room."""
    if found < len(matches):
        for column in range(5):
            matches[found, column] = match[column]
    return found + 1


@kernel
def _match_words(
    words: Words,
    candidate: tuple[int, int],
    reference: tuple[int, int],
    are_equal: bool,
    is_synonym: Bools,
    matches: Ints,
) -> int:
    """List the one-word matches. Equal texts get only their exact ones."""
    ids, forms, stems = words.ids, words.forms, words.stems
    synonyms, synonym_starts = words.synonyms, words.synonym_starts
    stages = 1 if are_equal else 3
    found = 0
    for place in range(reference[1] - reference[0]):
        word = ids[reference[0] + place]
        for at in range(synonym_starts[word], synonym_starts[word + 1]):
            is_synonym[synonyms[at]] = True
        for stage in range(stages):
            for token in range(candidate[1] - candidate[0]):
                other = ids[candidate[0] + token]
                if forms[other] == forms[word]:
                    is_match = stage == _EXACT
                elif stage == _STEM:
                    is_match = stems[other] == stems[word]
                else:
                    is_match = stage == _SYNONYM and is_synonym[other]
                if is_match:
                    found = _add(matches, found, (place, 1, token, 1, stage))
        for at in range(synonym_starts[word], synonym_starts[word + 1]):
            is_synonym[synonyms[at]] = False
    return found


@kernel
def _match_phrases(
    phrases: Phrases,
    text: tuple[int, int],
    other: tuple[int, int],
    text_is_reference: bool,
    firsts: Ints,
    matches: Ints,
    found: int,
) -> int:
    """Add the paraphrases of `text` that `other` holds. `firsts` is all -1 before and after."""
    begun, ids, lengths, starts, others = phrases
    # The occurrences of each phrase in `other`, as a chain of (position, next occurrence).
    offset = begun[other[0]]
    chain = np.empty((begun[other[1]] - offset, 2), np.int64)
    for token in range(other[1] - 1, other[0] - 1, -1):
        for at in range(begun[token], begun[token + 1]):
            chain[at - offset, 0], chain[at - offset, 1] = token - other[0], firsts[ids[at]]
            firsts[ids[at]] = at - offset
    for token in range(text[0], text[1]):
        for at in range(begun[token], begun[token + 1]):
            for entry in range(starts[ids[at]], starts[ids[at] + 1]):
                link = firsts[others[entry]]
                while link >= 0:
                    here, span = token - text[0], lengths[ids[at]]
                    there, length = chain[link, 0], lengths[others[entry]]
                    if not text_is_reference:
                        here, span, there, length = there, length, here, span
                    found = _add(matches, found, (here, span, there, length, _PARAPHRASE))
                    link = chain[link, 1]
    for at in range(offset, begun[other[1]]):
        firsts[ids[at]] = -1
    return found


@kernel
def _group(matches: Ints, tokens: int, places: int) -> tuple[Ints, Ints, Bools]:
    """The matches in the reference's order, where each place's begin, and which have no rival."""
    starts = np.zeros(places + 2, np.int64)
    claims = np.zeros(places + tokens, np.int64)
    for at in range(len(matches)):
        starts[matches[at, REFERENCE] + 2] += 1
        for step in range(matches[at, REFERENCE_LENGTH]):
            claims[matches[at, REFERENCE] + step] += 1
        for step in range(matches[at, CANDIDATE_LENGTH]):
            claims[places + matches[at, CANDIDATE] + step] += 1
    for place in range(places):
        starts[place + 2] += starts[place + 1]
    ordered = np.empty_like(matches)
    is_certain = np.ones(len(matches), np.bool_)
    for at in range(len(matches)):
        new = starts[matches[at, REFERENCE] + 1]
        starts[matches[at, REFERENCE] + 1] += 1
        for column in range(5):
            ordered[new, column] = matches[at, column]
        for step in range(matches[at, REFERENCE_LENGTH]):
            is_certain[new] &= claims[matches[at, REFERENCE] + step] == 1
        for step in range(matches[at, CANDIDATE_LENGTH]):
            is_certain[new] &= claims[places + matches[at, CANDIDATE] + step] == 1
    return ordered, starts, is_certain


@kernel
def _search(possible: Ints, tokens: int, places: int) -> Ints:
    """The matches of the best alignment that the beam finds. It overwrites `possible`."""
    matches, starts, is_certain = _group(possible, tokens, places)
    # Each step's partial alignments stay in the slots where they were put. `order` ranks the slots.
    beams = np.empty((places + 2, _BEAM, 6), np.int64)
    order = np.zeros((2, _BEAM), np.int64)
    taken = np.zeros((2, _BEAM, tokens // 64 + 1), np.int64)  # A bit for each candidate word.
    beams[0, 0, _COST] = beams[0, 0, _DISTANCE] = beams[0, 0, _NEXT] = 0
    beams[0, 0, _CHUNK_END] = -1
    size = 1
    for place in range(places + 1):
        old, new, grown = place % 2, 1 - place % 2, 0
        first, end = (starts[place], starts[place + 1]) if place < places else (0, 0)
        must_match = end > first and is_certain[first]
        for rank in range(size):
            parent = order[old, rank]
            chunk_end, following = beams[place, parent, _CHUNK_END], beams[place, parent, _NEXT]
            charged = beams[place, parent, _DISTANCE]
            # Each match is tried in turn, and then, as `end`, no match.
            for at in range(end if following > place else first, end + (not must_match)):
                cost, distance = beams[place, parent, _COST], charged
                if at < end:
                    token, length = matches[at, CANDIDATE], matches[at, CANDIDATE_LENGTH]
                    clash = 0
                    for word in range(token, token + length):
                        clash |= taken[old, parent, word >> 6] >> (word & 63) & 1
                    if clash:
                        continue
                    span = matches[at, REFERENCE_LENGTH]
                    covered = 2 if matches[at, STAGE] == _EXACT else span // 2 + length // 2
                    cost += (chunk_end >= 0 and chunk_end != token) - covered * _COVERED_WORD
                    charged += abs(place - token)
                    state = token + length, place + span, parent, at
                elif following > place:
                    state = chunk_end, following, parent, -1
                else:
                    cost += chunk_end >= 0
                    state = -1, place + 1, parent, -1
                # Of two that tie, the earlier stays ahead.
                new_rank = grown
                while new_rank:
                    rival = order[new, new_rank - 1]
                    rival_cost = beams[place + 1, rival, _COST]
                    if (rival_cost, beams[place + 1, rival, _DISTANCE]) <= (cost, distance):
                        break
                    new_rank -= 1
                if new_rank == _BEAM:
                    continue
                slot = grown if grown < _BEAM else order[new, _BEAM - 1]
                grown = min(grown + 1, _BEAM)
                for moved in range(grown - 1, new_rank, -1):
                    order[new, moved] = order[new, moved - 1]
                order[new, new_rank] = slot
                state_and_rank = cost, distance, *state
                for column in range(6):
                    beams[place + 1, slot, column] = state_and_rank[column]
        size = grown
        for slot in range(size):
            parent, at = beams[place + 1, slot, _PARENT], beams[place + 1, slot, _MATCH]
            for part in range(taken.shape[2]):
                taken[new, slot, part] = taken[old, parent, part]
            if at >= 0:
                token = matches[at, CANDIDATE]
                for word in range(token, token + matches[at, CANDIDATE_LENGTH]):
                    taken[new, slot, word >> 6] |= 1 << (word & 63)
    # From the best one back to the start. The chosen matches move to the end of `possible`.
    slot, kept = order[(places + 1) % 2, 0], len(possible)
    for step in range(places + 1, 0, -1):
        if beams[step, slot, _MATCH] >= 0:
            kept -= 1
            for column in range(5):
                possible[kept, column] = matches[beams[step, slot, _MATCH], column]
        slot = beams[step, slot, _PARENT]
    return possible[kept:]


@kernel
def _count(words: Words, candidate: int, reference: int, matches: Ints, counts: Floats) -> None:
    ends = -1, -1
    for at in range(len(matches)):
        place, token = matches[at, REFERENCE], matches[at, CANDIDATE]
        counts[0] += (matches[at, REFERENCE_LENGTH] + matches[at, CANDIDATE_LENGTH]) / 2
        counts[1] += (place, token) != ends
        ends = place + matches[at, REFERENCE_LENGTH], token + matches[at, CANDIDATE_LENGTH]
        weight = _STAGE_WEIGHTS[matches[at, STAGE]]
        for word in range(candidate + token, candidate + ends[1]):
            counts[2] += weight * words.weights[words.ids[word]]
        for word in range(reference + place, reference + ends[0]):
            counts[3] += weight * words.weights[words.ids[word]]
