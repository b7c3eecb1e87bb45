"""The one rule for a number that lies far from the steps of a short scale: a code or a typo.

The rule never changes a value. It only decides when to ask.
"""

import re
from collections.abc import Callable

import numpy as np

from metaeval.arrays import Floats
from metaeval.errors import InputError
from metaeval.prose import counted, in_prose, some

_TOP_OF_A_SHORT_SCALE, _TOP_OF_A_SLIDER = 10, 100
# Up to here, a value beyond unused steps is still a step of the usual scales.
_TOP_OF_A_USUAL_SCALE = 7
_SMALLEST_GAP = 4
# With fewer values, several steps in a row may be unused by chance.
_ENOUGH_VALUES = 20
# MQM's penalties are 1, 5 and 25, so a long tail may grow fivefold, and may always reach 25.
_TAIL_GROWTH, _TAIL_REACH = 5, 25
_SURVEY_CODE = re.compile("9+[6-9]")


def stray_values(values: Floats) -> list[float]:
    """The distinct values, in order, that stand apart from the scale of the others. NaN is none.

    Codes and typos are whole numbers, so an outlier among continuous values is not one.
    """
    values = values[np.isfinite(values)]
    below = values[values < _TOP_OF_A_SLIDER]
    if not _has_steps(below) and below.max() > 1:
        # A percentage, such as BLEU, is low for most outputs and 100 for a copy of the reference.
        values = values[values != _TOP_OF_A_SLIDER]
    found = _far_above(values) or [-value for value in _far_above(-values)] or _below_zero(values)
    return sorted(found + stray_values(values[~np.isin(values, found)])) if found else []


def refuse_strays(values: Floats, place: Callable[[int], str], if_real: str) -> None:
    """Raise if any value is stray.

    place: names the cell at a position in `values`.
    if_real: the sentence that says how to keep such values.
    """
    if not (strays := stray_values(values)):
        return
    is_stray = np.isin(values, strays)
    first, others = int(is_stray.argmax()), values[~is_stray]
    spelled = [f"{value:.15g}" for value in strays]
    which = in_prose(spelled, "or") if len(spelled) <= 5 else some(spelled)
    codes = " ".join(f"--missing-code={value}" for value in spelled)
    raise InputError(
        f"{place(first)}: {values[first]:.15g} lies far from the other values, which run from "
        f"{np.nanmin(others):g} to {np.nanmax(others):g} "
        f"({counted(int(is_stray.sum()), 'cell holds', 'cells hold')} {which}). Correct a typo, "
        f"or leave such cells out with {codes}. {if_real}"
    )


def _has_steps(values: Floats) -> bool:
    return not (values * 2 % 1).any()


def range_option(low: float, high: float) -> str:
    """The flag that admits everything from `low` to `high`."""
    return f"--rating-range={np.floor(low):.0f},{np.ceil(high):z.0f}"


def _far_above(values: Floats) -> list[float]:
    steps = np.unique(values)
    for at in np.flatnonzero(np.diff(steps) >= _SMALLEST_GAP) + 1:
        near, far = steps[:at], steps[at:]
        if near[-1] > _TOP_OF_A_SLIDER:
            break
        if at > 1 and not (far % 1).any() and _stand_apart(near, far, values):
            return list(map(float, far))
    return []


def _stand_apart(near: Floats, far: Floats, values: Floats) -> bool:
    """near, far: the distinct values on each side of a gap."""
    low, top, first = near[0], near[-1], far[0]
    below = values[values < first]
    if first <= _TOP_OF_A_USUAL_SCALE or first - top < top - low:
        return False
    if first <= _TOP_OF_A_SHORT_SCALE and len(below) < _ENOUGH_VALUES:
        return False
    is_short = top <= _TOP_OF_A_SHORT_SCALE
    if all(_SURVEY_CODE.fullmatch(f"{value:.0f}") for value in far):
        return bool(is_short or first > _TOP_OF_A_SLIDER)
    # One code may be common. Many cells with several values are another part of a long scale.
    if not is_short or len(below) < (0.75 if len(far) == 1 else 0.9) * len(values):
        return False
    if low != 0:
        return True
    # Penalties start at zero and leap, as MQM's 0, 1, 5 and 25 do. Counts start there and thin out.
    leaps, thins_out = np.diff(near).max() > 2, len(near) > 2 and below.mean() < 0.4 * top
    return not leaps and bool(not thins_out or first > max(_TAIL_GROWTH * top, _TAIL_REACH))


def _below_zero(values: Floats) -> list[float]:
    """Such as -1 for a failure, unless the scale runs to both sides, as from -2 to 2."""
    steps = np.unique(values)
    below, rest = steps[steps < 0], steps[steps >= 0]
    if not 0 < len(below) <= 2 or len(rest) < 2 or (below % 1).any():
        return []
    unused = rest[-1] + below[0]
    is_two_sided = _has_steps(rest) and (unused == 0 or (abs(unused) <= 1 and rest[0] == 0))
    return [] if is_two_sided else list(map(float, below))
