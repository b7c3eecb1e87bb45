"""What the options for a scale do to ratings, wherever the data came from."""

from collections.abc import Callable
from functools import partial

import numpy as np

from metaeval.arrays import Bools, Floats, Ints
from metaeval.data import column_names
from metaeval.data.dataset import Dataset, change_protocol
from metaeval.data.direction import with_directions
from metaeval.data.options import ScaleOptions
from metaeval.data.scales import refuse_strays, stray_values
from metaeval.errors import InputError
from metaeval.findings import mark, notice
from metaeval.prose import counted, in_prose, quoted


def apply_scale(dataset: Dataset, options: ScaleOptions) -> Dataset:
    """Leave out the codes for no rating, refuse any other stray value, and settle each direction.

    Doing so again with the same options changes nothing.
    """
    values = dataset.ratings["value"].to_numpy(dtype=float)
    grouped = dataset.ratings.groupby("dimension", sort=False).indices
    dimensions = {str(name): np.asarray(rows, np.int64) for name, rows in grouped.items()}
    is_code, notes = np.zeros(len(values), dtype=bool), []
    for name, rows in dimensions.items():
        own = _codes(values[rows], options, partial(_place, dataset, rows))
        is_code[rows] = own
        if own.any():
            codes = in_prose([f"{code:g}" for code in np.unique(values[rows[own]])], "or")
            text = (
                f"Left out on '{mark(name, 'dimension')}': "
                f"{counted(int(own.sum()), 'rating')} of {codes}, which --missing-code names."
            )
            notes.append(notice("rating_codes_left_out", text))
    real = values[~is_code]
    for name, rows in dimensions.items():
        rows = rows[~is_code[rows]]
        place = partial(_place, dataset, rows)
        if options.rating_range:
            _refuse_outside(values[rows], options.rating_range, place)
        elif len(rows) and not column_names.names_mqm(name):  # Its penalties have no top.
            refuse_strays(values[rows], place, f"If they are ratings, give {_range(real)}.")
    if notes:
        kept = dataset.ratings[~is_code].reset_index(drop=True)
        dataset = dataset.keeping("named by --missing-code", ratings=kept).noting(*notes)
        dataset = change_protocol(dataset, ["missing_codes"])
    return with_directions(dataset, options)


def _codes(values: Floats, options: ScaleOptions, place: Callable[[int], str]) -> Bools:
    """A code may be meant for a judge alone, so a value that could be a rating is not dropped."""
    named = np.isin(values, options.missing_codes)
    if options.rating_range:
        return named & _outside(values, options.rating_range)
    if not named.any():
        return named
    stray = named & np.isin(values, stray_values(values))
    rest = values[~stray]
    # Without either of 0 and 1, accept-or-reject ratings would say nothing.
    if (named & ~stray).any() and not np.isin(rest, (0, 1)).all():
        first, others = int((named & ~stray).argmax()), values[~named]
        is_beyond = len(set(others)) > 1 and not others.min() < values[first] < others.max()
        remedy = f"give {_range(others)}" if is_beyond else "empty those cells"
        raise InputError(
            f"{place(first)}: --missing-code names {values[first]:g}, which may also be a rating. "
            f"If it is one, give {_range(rest)}. If it means no rating, {remedy}."
        )
    return stray


def _outside(values: Floats, ends: tuple[float, float]) -> Bools:
    return (values < ends[0]) | (values > ends[1])


def _refuse_outside(values: Floats, ends: tuple[float, float], place: Callable[[int], str]) -> None:
    if len(outside := np.flatnonzero(_outside(values, ends))):
        value = values[outside[0]]
        raise InputError(
            f"{place(outside[0])}: {value:g} is outside the range of {ends[0]:g} to {ends[1]:g} "
            f"({counted(len(outside), 'such cell')}). Correct it, widen --rating-range, or leave "
            f"such cells out with --missing-code={value:g}."
        )


def _range(values: Floats) -> str:
    return f"--rating-range={np.floor(values.min()):.0f},{np.ceil(values.max()):z.0f}"


def _place(dataset: Dataset, rows: Ints, at: int) -> str:
    """The first cell with this rating's value or, for data that is in no file, its item."""
    rating = dataset.ratings.iloc[rows[at]]
    for column, values in dataset.reading.account.cells_on(rating["dimension"]):
        if len(found := np.flatnonzero(values == rating["value"])):
            return column.place(found[0])
    item = dataset.candidates["item"].iloc[rating["candidate"]]
    return f"{dataset.name}, item {quoted(item)}, dimension {rating['dimension']!r}"
