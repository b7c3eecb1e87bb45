"""What the options for a scale do to ratings, wherever the data came from."""

import shlex
from collections.abc import Callable
from functools import partial

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data import column_names
from metaeval.data.dataset import Dataset, change_protocol
from metaeval.data.direction import with_directions
from metaeval.data.options import ScaleOptions
from metaeval.data.scales import range_option, refuse_strays, stray_values
from metaeval.errors import InputError
from metaeval.findings import mark, notice
from metaeval.prose import counted, in_prose, quoted


def apply_scale(dataset: Dataset, options: ScaleOptions) -> Dataset:
    """Leave out the codes for no rating, refuse any other stray value, and settle each direction.

    Doing so again with the same options changes nothing.
    """
    if not options.rating_range and (stated := dataset.defaults.get("rating_range")):
        options = options.model_copy(update={"rating_range": stated})
    values = dataset.ratings["value"].to_numpy(dtype=float)
    grouped = dataset.ratings.groupby("dimension", sort=False).indices
    dimensions = {str(name): np.asarray(rows, np.int64) for name, rows in grouped.items()}
    is_code, notes = np.zeros(len(values), dtype=bool), []
    is_stray = np.zeros(len(values), dtype=bool)
    for name, rows in dimensions.items():
        if not column_names.names_mqm(name):  # Its penalties have no top.
            is_stray[rows] = np.isin(values[rows], stray_values(values[rows]))
    for name, rows in dimensions.items():
        own = _codes(dataset, rows, is_stray, options)
        is_code[rows] = own
        if own.any():
            codes = in_prose([f"{code:.15g}" for code in np.unique(values[rows[own]])], "or")
            text = (
                f"Left out on '{mark(name, 'dimension')}': "
                f"{counted(int(own.sum()), 'rating')} of {codes}, which --missing-code names."
            )
            notes.append(notice("rating_codes_left_out", text))
    for rows in dimensions.values():
        rows = rows[~is_code[rows]]
        place = partial(_place, dataset, rows)
        if options.rating_range:
            _refuse_outside(values[rows], options.rating_range, place)
        elif is_stray[rows].any():
            remedy = _keeping(dataset, rows, is_stray)
            refuse_strays(values[rows], place, f"If they are ratings, {remedy}.")
    if notes:
        kept = dataset.ratings[~is_code].reset_index(drop=True)
        dataset = dataset.keeping("named by --missing-code", ratings=kept).noting(*notes)
        dataset = change_protocol(dataset, ["missing_codes"])
    return with_directions(dataset, options)


def _codes(dataset: Dataset, rows: Ints, is_stray: Bools, options: ScaleOptions) -> Bools:
    """A code may be meant for a judge alone, so a value that could be a rating is not dropped."""
    everywhere = dataset.ratings["value"].to_numpy(dtype=float)
    values = everywhere[rows]
    named = np.isin(values, options.missing_codes)
    if options.rating_range:
        return named & _outside(values, options.rating_range)
    if not named.any():
        return named
    stray = named & np.isin(values, stray_values(values))
    rest = values[~stray]
    # Without either of 0 and 1, accept-or-reject ratings would say nothing.
    if (named & ~stray).any() and not np.isin(rest, (0, 1)).all():
        first = int((named & ~stray).argmax())
        others = np.delete(everywhere, [*rows[named], *np.flatnonzero(is_stray)])
        is_beyond = len(set(others)) > 1 and not others.min() < values[first] < others.max()
        remedy = (
            f"give {range_option(others.min(), others.max())}" if is_beyond else "empty those cells"
        )
        raise InputError(
            f"{_place(dataset, rows, first)}: --missing-code names {values[first]:.15g}, which may "
            f"also be a rating. If it is one, {_keeping(dataset, rows[~stray], is_stray)}. If it "
            f"means no rating, {remedy}."
        )
    return stray


def _keeping(dataset: Dataset, rows: Ints, is_stray: Bools) -> str:
    """How to keep these ratings. A range holds for all dimensions, so it must admit no code."""
    values = dataset.ratings["value"].to_numpy(dtype=float)
    is_own = np.isin(np.arange(len(values)), rows)
    real, name = values[is_own | ~is_stray], dataset.ratings["dimension"].iloc[rows[0]]
    elsewhere = values[is_stray & (dataset.ratings["dimension"] != name).to_numpy()]
    if _outside(elsewhere, (real.min(), real.max())).all():
        return f"give {range_option(real.min(), real.max())}"
    own = range_option(values[rows].min(), values[rows].max())
    return f"read this dimension alone, with --rating {shlex.quote(name)} {own}"


def _outside(values: Floats, ends: tuple[float, float]) -> Bools:
    return (values < ends[0]) | (values > ends[1])


def _refuse_outside(values: Floats, ends: tuple[float, float], place: Callable[[int], str]) -> None:
    if len(outside := np.flatnonzero(_outside(values, ends))):
        value = values[outside[0]]
        raise InputError(
            f"{place(outside[0])}: {value:.15g} is outside the range of {ends[0]:g} to {ends[1]:g} "
            f"({counted(len(outside), 'such cell')}). Correct it, widen --rating-range, or leave "
            f"such cells out with --missing-code={value:.15g}."
        )


def _place(dataset: Dataset, rows: Ints, at: int) -> str:
    """The first cell with this rating's value or, for data that is in no file, its item."""
    rating = dataset.ratings.iloc[rows[at]]
    for column, values in dataset.reading.account.cells_on(rating["dimension"]):
        if len(found := np.flatnonzero(values == rating["value"])):
            return column.place(found[0])
    item = dataset.candidates["item"].iloc[rating["candidate"]]
    return f"{dataset.name}, item {quoted(item)}, dimension {rating['dimension']!r}"
