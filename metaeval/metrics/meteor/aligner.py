"""METEOR's word alignment: most matches, then fewest chunks, then the closest matches.

An edge is a candidate token and a reference token that may be matched. A join is two edges that
continue one chunk, so that chunks = matches - joins. Finding the most joins is NP-hard, but they
are few and seldom compete. So a branch and bound runs over the joins alone, and a maximum-weight
matching completes each of its choices.

`starts`, `others`, `stages` and `gains` are the arrays of `words.Relations`.
"""

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.jit import kernel, subroutine

# Past any of these bounds the best alignment so far is returned, and is marked as unproven.
_MOST_EDGES = 2_000_000
_MOST_JOINS = 400
_MATCHING_STEPS = 30_000_000
_SEARCH_STEPS = 2_000_000

# One match outweighs any number of preferred edges, and one of those any sum of gains.
_MATCH = 1 << 44
_PREFERRED = 1 << 24
_UNREACHED = -(1 << 62)

# The columns of an array of edges. NEXT is the edge that would continue the chunk, or -1.
_TOKEN, _PLACE, _RELATION, _GAIN, _NEXT = range(5)
# The columns of the scratch array, which has a line for each word and is zero between calls.
_IN_REFERENCE, _END, _IN_CANDIDATE = range(3)


@subroutine
def _find_edges(
    candidate: Ints, reference: Ints, starts: Ints, others: Ints, gains: Ints, scratch: Ints
) -> tuple[Ints, Ints, bool]:
    """Return the edges (edges, 5), where each token's edges start, and whether none is missing.

    Where there are too many, a word's k-th use is offered only the uses near the k-th.
    """
    places = np.empty(len(reference), np.int64)
    for word in reference:
        scratch[word, _IN_REFERENCE] += 1
    filled = 0
    for place in range(len(reference)):
        word = reference[place]
        if scratch[word, _END] == 0:
            scratch[word, _END] = filled
            filled += scratch[word, _IN_REFERENCE]
        places[scratch[word, _END]] = place
        scratch[word, _END] += 1

    edges = np.empty((4 * len(candidate), 5), np.int64)
    firsts = np.empty(len(candidate) + 1, np.int64)
    width = len(reference)
    while True:
        total = 0
        for token in range(len(candidate)):
            word = candidate[token]
            firsts[token] = total
            for relation in range(starts[word], starts[word + 1]):
                uses = scratch[others[relation], _IN_REFERENCE]
                if uses == 0:
                    continue
                offered = min(uses, width)
                skipped = min(max(scratch[word, _IN_CANDIDATE] - width // 2, 0), uses - offered)
                first = scratch[others[relation], _END] - uses + skipped
                if total + offered <= len(edges):
                    for use in range(offered):
                        edges[total + use, _TOKEN] = token
                        edges[total + use, _PLACE] = places[first + use]
                        edges[total + use, _RELATION] = relation
                        edges[total + use, _GAIN] = gains[relation]
                total += offered
            scratch[word, _IN_CANDIDATE] += 1
        for word in candidate:
            scratch[word, _IN_CANDIDATE] = 0
        if total <= len(edges):
            break
        if total > _MOST_EDGES and width > 1:
            width //= 2
        else:
            edges = np.empty((total, 5), np.int64)
    firsts[len(candidate)] = total
    for word in reference:
        scratch[word, _IN_REFERENCE] = scratch[word, _END] = 0

    latest = _filled(len(reference), -1)
    for edge in range(total):
        place = edges[edge, _PLACE]
        edges[edge, _NEXT] = -1
        if edge == firsts[edges[edge, _TOKEN]] and edges[edge, _TOKEN] > 0:
            for earlier in range(firsts[edges[edge, _TOKEN] - 1], edge):
                latest[edges[earlier, _PLACE]] = earlier
        if place > 0 and latest[place - 1] >= 0:
            earlier = latest[place - 1]
            if edges[earlier, _TOKEN] + 1 == edges[edge, _TOKEN]:
                edges[earlier, _NEXT] = edge
    return edges[:total], firsts, width == len(reference)


@subroutine
def _filled(size: int, value: int) -> Ints:
    """`np.full`, which takes far longer to compile."""
    values = np.empty(size, np.int64)
    for position in range(size):
        values[position] = value
    return values


@subroutine
def _complete(edges: Ints, firsts: Ints, preferred: Ints, places: int) -> tuple[Ints, bool]:
    """Match the most tokens, then keep the most of `preferred`, then gain the most.

    `preferred` and the result hold an edge or -1 for each token. Tokens enter one at a time, each
    by its best chain of displacements. The flag says whether there were steps enough for that.
    """
    tokens = len(preferred)
    held, owner = _filled(tokens, -1), _filled(places, -1)
    weight = np.empty(len(edges), np.int64)
    for edge in range(len(edges)):
        weight[edge] = _MATCH + edges[edge, _GAIN]
        if preferred[edges[edge, _TOKEN]] == edge:
            weight[edge] += _PREFERRED
            held[edges[edge, _TOKEN]] = edge
            owner[edges[edge, _PLACE]] = edges[edge, _TOKEN]

    # For a displaced token: the chain's value so far, and the edge that took its place.
    value, taken_by = _filled(tokens, _UNREACHED), np.empty(tokens, np.int64)
    reached, waiting = np.empty(tokens, np.int64), _filled(tokens, 0)
    steps = 0
    for token in range(tokens):
        if preferred[token] >= 0:
            continue
        top, best, last = 0, 0, -1
        for edge in range(firsts[token], firsts[token + 1]):
            top = max(top, weight[edge])
            if owner[edges[edge, _PLACE]] < 0 and weight[edge] > best:
                best, last = weight[edge], edge
        if best < top and steps <= _MATCHING_STEPS:
            value[token], reached[0], waiting[token] = 0, token, 1
            count, changed = 1, True
            while changed:
                changed, turn = False, 0
                while turn < count:
                    mover = reached[turn]
                    turn += 1
                    if not waiting[mover]:
                        continue
                    waiting[mover] = 0
                    steps += firsts[mover + 1] - firsts[mover]
                    for edge in range(firsts[mover], firsts[mover + 1]):
                        other = owner[edges[edge, _PLACE]]
                        total = value[mover] + weight[edge]
                        if other >= 0:
                            total -= weight[held[other]]
                            if total <= value[other]:
                                continue
                            if value[other] == _UNREACHED:
                                reached[count] = other
                                count += 1
                            value[other], taken_by[other], waiting[other] = total, edge, 1
                            changed = True
                        if total > best:
                            best, last = total, edge
            for turn in range(count):
                value[reached[turn]] = _UNREACHED
        if last >= 0 and owner[edges[last, _PLACE]] >= 0:
            held[owner[edges[last, _PLACE]]] = -1
        while last >= 0:
            mover = edges[last, _TOKEN]
            held[mover], owner[edges[last, _PLACE]] = last, mover
            last = -1 if mover == token else taken_by[mover]
    return held, steps <= _MATCHING_STEPS


@subroutine
def _measure(edges: Ints, held: Ints) -> tuple[int, int, int]:
    """An alignment's matches, joins and gain. The greater triple is the better alignment."""
    matches = joins = gain = 0
    for token in range(len(held)):
        if held[token] >= 0:
            matches += 1
            gain += edges[held[token], _GAIN]
            following = edges[held[token], _NEXT]
            joins += following >= 0 and held[token + 1] == following
    return matches, joins, gain


@subroutine
def _longest_first(edges: Ints, tokens: int, places: int) -> Ints:
    """Lay down chunks greedily, the longest first. Return an edge or -1 for each token."""
    lengths, chained = np.empty(len(edges), np.int64), np.empty(len(edges), np.int64)
    first_of_length = _filled(tokens + 1, -1)
    for edge in range(len(edges) - 1, -1, -1):
        following = edges[edge, _NEXT]
        lengths[edge] = 1 if following < 0 else lengths[following] + 1
        chained[edge], first_of_length[lengths[edge]] = first_of_length[lengths[edge]], edge
    held, used = _filled(tokens, -1), _filled(places, 0)
    for length in range(tokens, 1, -1):
        while first_of_length[length] >= 0:
            start = first_of_length[length]
            first_of_length[length] = chained[start]
            if lengths[start] == length:
                edge, free = start, 0
                while edge >= 0 and held[edges[edge, _TOKEN]] < 0 and not used[edges[edge, _PLACE]]:
                    edge, free = edges[edge, _NEXT], free + 1
                edge, lengths[start] = start, 0
                for left in range(free, 0, -1):
                    if free == length:
                        held[edges[edge, _TOKEN]], used[edges[edge, _PLACE]] = edge, 1
                    else:
                        lengths[edge] = left
                    edge = edges[edge, _NEXT]
            # A chunk that an earlier one cut short waits again, among those of its new length.
            chained[start] = first_of_length[lengths[start]]
            first_of_length[lengths[start]] = start
    return held


@subroutine
def _find_rivals(edges: Ints, joins: Ints) -> tuple[Ints, Ints, Ints]:
    """Return which joins exclude each other (joins, joins), their degrees, and cliques of them.

    No alignment has two joins of one clique, so the cliques that are still open bound the search.
    """
    count = len(joins)
    rivals = np.empty((count, count), np.int64)
    degrees, cliques = _filled(count, 0), _filled(count, -1)
    for one in range(count):
        for other in range(count):
            across = edges[joins[one], _TOKEN] - edges[joins[other], _TOKEN]
            down = edges[joins[one], _PLACE] - edges[joins[other], _PLACE]
            rivals[one, other] = across != down and (abs(across) <= 1 or abs(down) <= 1)
            degrees[one] += rivals[one, other]
    barred_from = _filled(count, -1)
    for founder in range(count):
        if cliques[founder] >= 0:
            continue
        for member in range(founder, count):
            if cliques[member] < 0 and barred_from[member] != founder:
                cliques[member] = founder
                for other in range(member + 1, count):
                    if not rivals[member, other]:
                        barred_from[other] = founder
    return rivals, degrees, cliques


@kernel
def align(
    candidate: Ints, reference: Ints, starts: Ints, others: Ints, gains: Ints, scratch: Ints
) -> tuple[Ints, Ints, bool]:
    """Return each token's place in the reference and its relation, or -1, and whether that
    alignment is proven best. `scratch` comes from `new_scratch`.
    """
    tokens, size = len(candidate), len(reference)
    edges, firsts, proven = _find_edges(candidate, reference, starts, others, gains, scratch)
    joins, count = np.empty(len(edges), np.int64), 0
    for edge in range(len(edges)):
        if edges[edge, _NEXT] >= 0:
            joins[count] = edge
            count += 1
    best, complete = _complete(edges, firsts, _filled(tokens, -1), size)
    matches, most_joins, best_gain = _measure(edges, best)
    highest_gain = best_gain

    if most_joins < min(count, matches - 1):
        # The greedy choice comes first, and then each choice that the bound leaves open.
        preferred, offered = _longest_first(edges, tokens, size), True
        searched = count if count <= _MOST_JOINS else 0
        rivals, degrees, cliques = _find_rivals(edges, joins[:searched])
        # `path` holds the joins taken. `closed` holds the depth at which a join was ruled out.
        path, closed, seen = _filled(searched, 0), _filled(searched, -1), _filled(searched, -1)
        depth = steps = 0
        while True:
            if offered:
                held, finished = _complete(edges, firsts, preferred, size)
                found, found_joins, gain = _measure(edges, held)
                if (found, found_joins, gain) > (matches, most_joins, best_gain):
                    best, matches, most_joins, best_gain = held, found, found_joins, gain
                complete, offered = complete and finished, False
                steps += tokens + 4 * len(edges)
            if depth < 0 or (most_joins == matches - 1 and best_gain == highest_gain):
                break
            if searched == 0 or steps > _SEARCH_STEPS:
                proven = False
                break
            steps += searched
            bound, branch = depth, -1
            for join in range(searched):
                if closed[join] < 0:
                    bound += seen[cliques[join]] != steps
                    seen[cliques[join]] = steps
                    if branch < 0 or degrees[join] > degrees[branch]:
                        branch = join
            promising = bound > most_joins or (bound == most_joins and best_gain < highest_gain)
            if promising and branch >= 0:
                path[depth], closed[branch] = branch, depth
                depth += 1
                for join in range(searched):
                    if closed[join] < 0 and rivals[branch, join]:
                        closed[join] = depth
                continue
            if promising:
                preferred, offered = _filled(tokens, -1), True
                for step in range(depth):
                    edge = joins[path[step]]
                    preferred[edges[edge, _TOKEN]] = edge
                    preferred[edges[edge, _TOKEN] + 1] = edges[edge, _NEXT]
            # Undo the last join taken. It stays closed, so the search goes on without it.
            for join in range(searched):
                if closed[join] == depth:
                    closed[join] = -1
            depth -= 1

    places, relations = _filled(tokens, -1), _filled(tokens, -1)
    for token in range(tokens):
        if best[token] >= 0:
            places[token] = edges[best[token], _PLACE]
            relations[token] = edges[best[token], _RELATION]
    return places, relations, proven and complete


@kernel
def align_as_nltk(
    candidate: Ints, reference: Ints, starts: Ints, others: Ints, stages: Ints, scratch: Ints
) -> tuple[Ints, Ints, bool]:
    """As `align`, but stage by stage, the last token first taking the last free place."""
    earlier = np.empty(len(reference), np.int64)
    for place in range(len(reference)):
        earlier[place] = scratch[reference[place], _END]
        scratch[reference[place], _END] = place + 1
    places, relations = _filled(len(candidate), -1), _filled(len(candidate), -1)
    for stage in range(3):
        for token in range(len(candidate) - 1, -1, -1):
            if places[token] >= 0:
                continue
            for relation in range(starts[candidate[token]], starts[candidate[token] + 1]):
                place = scratch[others[relation], _END] - 1
                if stages[relation] == stage and place > places[token]:
                    places[token], relations[token] = place, relation
            if places[token] >= 0:
                scratch[reference[places[token]], _END] = earlier[places[token]]
    for word in reference:
        scratch[word, _END] = 0
    return places, relations, True


@kernel
def count_alignments(
    ids: Ints,
    text_starts: Ints,
    candidates: Ints,
    references: Ints,
    starts: Ints,
    others: Ints,
    stages: Ints,
    gains: Ints,
    credits: Floats,
    scratch: Ints,
    as_nltk: bool,
    counts: Floats,
) -> None:
    """Add to `counts` (pairs, 5): matches, chunks, each side's credit, and 1 if unproven."""
    for pair in range(len(candidates)):
        candidate = ids[text_starts[candidates[pair]] : text_starts[candidates[pair] + 1]]
        reference = ids[text_starts[references[pair]] : text_starts[references[pair] + 1]]
        if as_nltk:
            found = align_as_nltk(candidate, reference, starts, others, stages, scratch)
        else:
            found = align(candidate, reference, starts, others, gains, scratch)
        places, relations, proven = found
        for token in range(len(candidate)):
            place = places[token]
            if place >= 0:
                counts[pair, 0] += 1
                counts[pair, 1] += token == 0 or place == 0 or places[token - 1] != place - 1
                counts[pair, 2] += credits[relations[token], 0]
                counts[pair, 3] += credits[relations[token], 1]
        counts[pair, 4] += not proven


def new_scratch(words: int) -> Ints:
    return np.zeros((words, 3), np.int64)
