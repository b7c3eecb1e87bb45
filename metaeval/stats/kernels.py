"""The loops behind the coefficients.

Those that begin with `SortedRows.layout` also take `weights` (units, draws), and fill `out`, which
comes zeroed, for each group and draw. The innermost loop always runs over draws, so it vectorises.
Working arrays come from the caller, because allocating in a kernel is slow to compile.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from metaeval.arrays import CACHE_LINE, Counts, Floats, Int32s, Ints
from metaeval.jit import kernel

_AHEAD = 4


def _fetch_ahead(_typing_context: Any, table: Any, line: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array = context.make_array(table)(context, builder, arguments[0])
        zero, step = (context.get_constant(types.intp, n) for n in (0, CACHE_LINE))
        length = builder.extract_value(array.strides, 0)
        offset = builder.mul(length, context.cast(builder, arguments[1], line, types.intp))
        start = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
        flag = cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        with cgutils.for_range_slice(builder, zero, length, step) as (byte, _):
            # For reading, to be kept in every level of the cache, as data.
            builder.call(prefetch, [builder.gep(start, [byte]), flag(0), flag(3), flag(1)])

    return types.void(table, line), emit


# In a kernel, `fetch_ahead(table, line)` starts loading `table[line]` and changes nothing. Sorted
# rows read their weights in no order, and at a million rows the waiting would double the time.
fetch_ahead: Callable[[NDArray[Any], int], None] = intrinsic(_fetch_ahead)


@kernel
def add_weighted(values: Floats, groups: Ints, units: Ints, weights: Counts, out: Floats) -> None:
    """Sum `values` (n, k) into `out` (groups, k, draws)."""
    for row in range(len(groups)):
        group, unit = groups[row], units[row]
        for column in range(values.shape[1]):
            value = values[row, column]
            if value != 0:
                for draw in range(weights.shape[1]):
                    out[group, column, draw] += value * weights[unit, draw]


@kernel
def add_moments(
    starts: Ints,
    scores: Floats,
    grades: Int32s,
    units: Int32s,
    copies: Int32s,
    grade_starts: Ints,
    grade_values: Floats,
    weights: Counts,
    out: Floats,
) -> None:
    """Fill `out` (8, groups, draws): an origin for x and y, then sums of 1, x, y, xx, yy and xy.

    The origin is a row that was drawn. A constant then has a variance of exactly 0, and values
    that are tiny beside an undrawn one keep their digits.
    """
    draws = weights.shape[1]
    for group in range(len(starts) - 1):
        first, stop, base = starts[group], starts[group + 1], grade_starts[group]
        x_range = scores[stop - 1] - scores[first]
        y_range = grade_values[grade_starts[group + 1] - 1] - grade_values[base]
        x_scale, y_scale = 1 / x_range, 1 / y_range
        for draw in range(draws):
            row = first
            while row < stop - 1 and weights[units[row], draw] == 0:
                row += 1
            out[0, group, draw] = scores[row] * x_scale
            out[1, group, draw] = grade_values[base + grades[row]] * y_scale
        for row in range(first, stop):
            fetch_ahead(weights, units[min(row + _AHEAD, stop - 1)])
            unit, many = units[row], float(copies[row])
            score, rating = scores[row] * x_scale, grade_values[base + grades[row]] * y_scale
            # Three short loops vectorise where one long one has too many arrays to tell apart.
            for draw in range(draws):
                weight, x = many * weights[unit, draw], score - out[0, group, draw]
                out[3, group, draw] += weight * x
                out[5, group, draw] += weight * x * x
            for draw in range(draws):
                weight, y = many * weights[unit, draw], rating - out[1, group, draw]
                out[4, group, draw] += weight * y
                out[6, group, draw] += weight * y * y
            for draw in range(draws):
                weight = many * weights[unit, draw]
                x, y = score - out[0, group, draw], rating - out[1, group, draw]
                out[2, group, draw] += weight
                out[7, group, draw] += weight * x * y


@kernel
def add_rank_moments(
    starts: Ints,
    scores: Floats,
    grades: Int32s,
    units: Int32s,
    copies: Int32s,
    grade_starts: Ints,
    weights: Counts,
    ranks: Int32s,
    work: Floats,
    out: Floats,
) -> None:
    """Fill `out` (3, groups, draws) with the sums of xx, yy and xy over centred midranks.

    A value's midrank, doubled and centred, is the weight below it less the weight above it.
    `ranks` (grades, draws) and `work` (3, draws) are working space.
    """
    draws = weights.shape[1]
    balance, run, run_ranks = work[0], work[1], work[2]
    for group in range(len(starts) - 1):
        first, stop = starts[group], starts[group + 1]
        size = grade_starts[group + 1] - grade_starts[group]
        for grade in range(size):
            for draw in range(draws):
                ranks[grade, draw] = 0
        for row in range(first, stop):
            fetch_ahead(weights, units[min(row + _AHEAD, stop - 1)])
            fetch_ahead(ranks, grades[min(row + _AHEAD, stop - 1)])
            grade, unit, many = grades[row], units[row], copies[row]
            for draw in range(draws):
                ranks[grade, draw] += many * weights[unit, draw]
        for draw in range(draws):
            balance[draw] = 0
        for grade in range(size):
            for draw in range(draws):
                balance[draw] -= ranks[grade, draw]
        for grade in range(size):
            for draw in range(draws):
                weight = float(ranks[grade, draw])
                rank = balance[draw] + weight
                balance[draw] = rank + weight
                ranks[grade, draw] = rank
                out[1, group, draw] += weight * rank * rank
        for draw in range(draws):
            balance[draw] = -balance[draw]
        for row in range(first, stop):
            fetch_ahead(weights, units[min(row + _AHEAD, stop - 1)])
            fetch_ahead(ranks, grades[min(row + _AHEAD, stop - 1)])
            grade, unit, times = grades[row], units[row], float(copies[row])
            for draw in range(draws):
                weight = times * weights[unit, draw]
                run[draw] += weight
                run_ranks[draw] += weight * ranks[grade, draw]
            if row + 1 < stop and scores[row + 1] == scores[row]:
                continue
            for draw in range(draws):
                rank = balance[draw] + run[draw]
                out[0, group, draw] += run[draw] * rank * rank
                out[2, group, draw] += run_ranks[draw] * rank
            for draw in range(draws):
                balance[draw] += 2 * run[draw]
                run[draw] = 0
                run_ranks[draw] = 0


@kernel
def count_pairs(
    starts: Ints,
    scores: Floats,
    grades: Int32s,
    units: Int32s,
    copies: Int32s,
    grade_starts: Ints,
    beaten: Int32s,
    weights: Counts,
    tree: Int32s,
    work: Int32s,
    out: Floats,
) -> None:
    """Fill `out` (7, groups, draws) with the fields of `PairCounts`, by a Fenwick tree of grades.

    `beaten` gives, for each entry of `grade_values`, how many of its group's grades it is clearly
    above. Within a score ratings fall, so no row that ties in score is counted as below another.
    `tree` (grades + 1, draws) and `work` (3, draws) are working space.
    """
    draws = weights.shape[1]
    cell, run, below = work[0], work[1], work[2]
    for group in range(len(starts) - 1):
        first, stop, base = starts[group], starts[group + 1], grade_starts[group]
        size = grade_starts[group + 1] - base
        for node in range(size + 1):
            for draw in range(draws):
                tree[node, draw] = 0
        for row in range(first, stop):
            fetch_ahead(weights, units[min(row + _AHEAD, stop - 1)])
            grade, unit, many = grades[row], units[row], copies[row]
            for draw in range(draws):
                cell[draw] += many * weights[unit, draw]
            same_score = row + 1 < stop and scores[row + 1] == scores[row]
            if same_score and grades[row + 1] == grade:
                continue
            node = beaten[base + grade]
            while node > 0:
                for draw in range(draws):
                    below[draw] += tree[node, draw]
                node &= node - 1
            node = grade + 1
            while node <= size:
                for draw in range(draws):
                    tree[node, draw] += cell[draw]
                node += node & -node
            for draw in range(draws):
                weight = float(cell[draw])
                out[0, group, draw] += weight * below[draw]
                out[1, group, draw] += weight * weight
            for draw in range(draws):
                run[draw] += cell[draw]
                cell[draw] = 0
                below[draw] = 0
            if same_score:
                continue
            for draw in range(draws):
                weight = float(run[draw])
                out[2, group, draw] += weight * weight
                out[3, group, draw] += 1.0 if weight > 0 else 0.0
                run[draw] = 0
        # The tree becomes the running total of weight by grade.
        for node in range(1, size + 1):
            parent, lower = node & (node - 1), beaten[base + node - 1]
            for draw in range(draws):
                tree[node, draw] += tree[parent, draw]
            for draw in range(draws):
                weight = float(tree[node, draw]) - float(tree[node - 1, draw])
                out[4, group, draw] += weight * tree[lower, draw]
                out[5, group, draw] += 1.0 if weight > 0 else 0.0
        for draw in range(draws):
            out[6, group, draw] = tree[size, draw]


@kernel
def count_beaten(grade_starts: Ints, grade_values: Floats, threshold: float, out: Int32s) -> None:
    """For each grade, count those of its group that lie `threshold` or more below it."""
    for group in range(len(grade_starts) - 1):
        lower = base = grade_starts[group]
        for grade in range(base, grade_starts[group + 1]):
            while lower < grade and grade_values[grade] - grade_values[lower] >= threshold:
                lower += 1
            out[grade] = lower - base


@kernel
def add_precisions(
    starts: Ints,
    scores: Floats,
    grades: Int32s,
    units: Int32s,
    copies: Int32s,
    grade_starts: Ints,
    weights: Counts,
    out: Floats,
) -> None:
    """Fill `out` (4, groups, draws) from the top score down, for ratings of two grades.

    It holds all weight, accepted weight, the part of that already counted, and the sum of
    precision over accepted rows.
    """
    draws = weights.shape[1]
    for group in range(len(starts) - 1):
        first = starts[group]
        for row in range(starts[group + 1] - 1, first - 1, -1):
            unit, many, accepted = units[row], float(copies[row]), float(grades[row])
            for draw in range(draws):
                weight = many * weights[unit, draw]
                out[0, group, draw] += weight
                out[1, group, draw] += weight * accepted
            if row > first and scores[row - 1] == scores[row]:
                continue
            for draw in range(draws):
                found = out[1, group, draw]
                precision = found / max(out[0, group, draw], 1.0)
                out[3, group, draw] += (found - out[2, group, draw]) * precision
                out[2, group, draw] = found


@kernel
def count_distant_pairs(
    starts: Ints,
    scores: Floats,
    grades: Int32s,
    units: Int32s,
    copies: Int32s,
    grade_starts: Ints,
    epsilons: Floats,
    weights: Counts,
    tree: Int32s,
    below: Int32s,
    out: Floats,
) -> None:
    """Fill `out` (2, groups, draws) for pairs whose scores differ by more than the group's epsilon.

    It holds the pairs that the ratings order the same way, and those that they order the same
    way or tie. `tree` (grades + 1, draws) and `below` (draws,) are working space.
    """
    draws = weights.shape[1]
    for group in range(len(starts) - 1):
        size = grade_starts[group + 1] - grade_starts[group]
        for node in range(size + 1):
            for draw in range(draws):
                tree[node, draw] = 0
        lagging = starts[group]
        for row in range(starts[group], starts[group + 1]):
            while scores[row] - scores[lagging] > epsilons[group]:
                node, unit, many = grades[lagging] + 1, units[lagging], copies[lagging]
                while node <= size:
                    for draw in range(draws):
                        tree[node, draw] += many * weights[unit, draw]
                    node += node & -node
                lagging += 1
            unit, times = units[row], float(copies[row])
            for line in range(2):
                node = grades[row] + line
                while node > 0:
                    for draw in range(draws):
                        below[draw] += tree[node, draw]
                    node &= node - 1
                for draw in range(draws):
                    out[line, group, draw] += times * weights[unit, draw] * below[draw]
                    below[draw] = 0


def weighted_sums(values: Floats, groups: Ints, units: Ints, weights: Counts) -> Floats:
    """Sum `values` (n, k) by group, each row under `weights[unit]`. Returns (groups, k, draws)."""
    out = np.zeros((int(groups.max(initial=0)) + 1, values.shape[1], weights.shape[1]))
    add_weighted(np.ascontiguousarray(values), groups, units, weights, out)
    return out
