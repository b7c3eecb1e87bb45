"""A sheet's ratings, set among all the outputs that it was drawn from.

The two are read apart, so that the outputs that nobody rated stay.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from metaeval.arrays import Ints
from metaeval.data import column_names
from metaeval.data.dataset import Dataset, change_protocol
from metaeval.data.groups import has_repeats, occurrence
from metaeval.data.layout.join import key_codes, match_rows
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.read.workbook import read_workbook
from metaeval.data.sheets.drawing import stratum_names
from metaeval.data.sheets.key import (
    FORMAT,
    ID,
    IDENTITY,
    KEY_SUFFIX,
    PAGE_MARK,
    ROW_ID,
    common_strata,
)
from metaeval.errors import InputError
from metaeval.prose import in_prose, quoted

_Input = TypeVar("_Input")
_OF_RATINGS = {"rating", "rater", "rater_columns", "nominal", "scale"}
_FILTERS = "where", "exclude"
_OF_THE_KEY = "joined", "candidates_without_row", "empty_candidates", "duplicate_keys"
_SAME_OUTPUTS = "Give the outputs and options from which the sheet was drawn."


def divide_inputs(inputs: Sequence[_Input]) -> tuple[list[_Input], list[_Input]] | None:
    """The sheets with their keys, and the other inputs, if there are both."""
    tokens = list(map(sheet_token, inputs)) if inputs[1:] else []
    sheets = [one for one, token in zip(inputs, tokens, strict=False) if token]
    others = [one for one, token in zip(inputs, tokens, strict=False) if not token]
    # Beside a key alone, the sheet is in a form that only its reader can tell.
    has_sheet = not all(str(one).endswith(KEY_SUFFIX) for one in sheets)
    return (sheets, others) if has_sheet and others else None


def sheet_token(one: Any) -> str:
    """The token of an input that is a sheet, its page or its key, or else ""."""
    text = ""
    if isinstance(one, pd.DataFrame):
        text = str(one.head(10).filter([ID]).to_dict())
    elif os.path.isfile(path := os.path.expanduser(one)):  # noqa: PTH111, PTH113 - neither raises.
        with suppress(InputError, OSError):  # If a file is at fault, its own reader will say so.
            text = _opening(Path(path))
    if FORMAT in text[:200]:
        found = re.search(r'"(sheet)":\s*"([0-9a-f]{8})"', text)
    else:
        found = ROW_ID.search(text) if ID in text or PAGE_MARK in text else None
    return found[2] if found else ""


def _opening(path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".ods"):
        tables = read_workbook(Content.of(path, ReadOptions()))
        return str([(ID, table.columns[ID][:10]) for table in tables if ID in table.columns])
    with path.open("rb") as file:
        return file.read(1 << 16).replace(b"\0", b"").decode(errors="replace")  # It may be UTF-16.


def options_for_sheets(options: ReadOptions) -> ReadOptions:
    plain = ReadOptions().model_dump(exclude=_OF_RATINGS)
    # The outputs have documents of their own.
    return options.model_copy(update=plain | _filters(options, on_raters=True) | {"document": ""})


def options_for_outputs(options: ReadOptions, rated: Dataset) -> ReadOptions:
    low = tuple(n for n in options.lower_is_better if not column_names.find(n, rated.dimensions))
    unrated = ReadOptions(rating=("",)).model_dump(include=_OF_RATINGS) | {"lower_is_better": low}
    # A column that is named as strata takes no role by its name.
    strata = tuple(name for key in rated.reading.keys if key.strata for name in key.strata.columns)
    named = {"strata": (*getattr(options, "strata", ()), *strata)}
    return options.model_copy(update=unrated | _filters(options, on_raters=False) | named)


def _filters(options: ReadOptions, *, on_raters: bool) -> dict[str, Any]:
    return {
        name: {c: own for c, own in getattr(options, name).items() if (c == "rater") == on_raters}
        for name in _FILTERS
    }


def join_sheets(outputs: Dataset, rated: Dataset, options: ReadOptions) -> Dataset:
    """The outputs, with the sheets' ratings in place of any of their own."""
    positions = _locate(rated, outputs)
    if (positions < 0).any() and not any(_filters(options, on_raters=False).values()):
        first = rated.candidates.iloc[int(positions.argmin())]
        raise InputError(
            f"{rated.name} rates an output for item {quoted(first['item'], 40)} that "
            f"{outputs.name} lacks. {_SAME_OUTPUTS}"
        )

    def moved(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
        new = positions[frame[list(columns)].to_numpy(np.int64)]
        placed = frame.assign(**dict(zip(columns, new.T, strict=True)))
        return placed.iloc[np.flatnonzero((new >= 0).all(axis=1))].reset_index(drop=True)

    candidates = _with_strata(outputs, rated, positions)
    if rated.has("comments"):
        comments = rated.candidates["comments"].set_axis(positions)[positions >= 0]
        candidates = candidates.assign(comments=comments.reindex(candidates.index, fill_value=""))
    named = (column_names.find(name, rated.dimensions) for name in options.lower_is_better)
    low = {*filter(None, named), *(rated.lower_is_better & set(rated.dimensions))}
    kept = rated.keeping(
        "for no candidate",
        ratings=moved(rated.ratings, "candidate"),
        nominal=moved(rated.nominal, "candidate"),
        preferences=moved(rated.preferences, "a", "b"),
    )
    origin = change_protocol(outputs, ["ratings of your own"]).origin
    credit = origin.credit and f"{origin.credit} Here its outputs have other ratings, from a sheet."
    return replace(
        kept,
        name=outputs.name,
        candidates=candidates,
        extra=outputs.extra,
        lower_is_better=(outputs.lower_is_better - set(rated.dimensions)) | low,
        defaults={**outputs.defaults, **rated.defaults},
        # That the key was joined to its sheet is of no interest beside the outputs.
        notes=(*outputs.notes, *(note for note in rated.notes if note.code not in _OF_THE_KEY)),
        origin=replace(origin, credit=credit, hashes={**origin.hashes, **rated.origin.hashes}),
        reading=replace(
            outputs.reading,
            scale=rated.reading.scale,
            account=kept.reading.account,
            keys=rated.reading.keys,
            pseudonyms={**outputs.reading.pseudonyms, **rated.reading.pseudonyms},
        ),
    )


def _locate(rated: Dataset, outputs: Dataset) -> Ints:
    """Where each candidate of the sheets stands among the outputs, or -1."""
    roles = [role for role in IDENTITY if rated.has(role) and outputs.has(role)]
    theirs, ours = key_codes(
        *([each.candidates[r].to_numpy(dtype=object) for r in roles] for each in (rated, outputs))
    )
    if "candidate" not in roles and has_repeats(ours):
        raise InputError(
            f"{outputs.name} has no texts, and {in_prose(roles)} cannot tell its outputs apart. "
            "Give the file from which the sheet was drawn too."
        )
    twins = occurrence(theirs)
    if all(map(outputs.has, filter(rated.has, IDENTITY))):
        by_id = {name: row.twins for key in rated.reading.keys for name, row in key.by_id.items()}
        twins = np.array([by_id[name] for name in rated.extra[ID]])
    size = len(theirs) + len(ours)
    rows, matches = match_rows(theirs + size * twins, ours + size * occurrence(ours))
    positions = np.full(len(rated), -1)
    positions[rows] = matches
    return positions


def _with_strata(outputs: Dataset, rated: Dataset, positions: Ints) -> pd.DataFrame:
    """The outputs' candidates, each in its stratum, if the sheets were drawn from strata."""
    if not (found := common_strata(rated.reading.keys)):
        return outputs.candidates
    strata = found[0]
    columns = in_prose(list(map(repr, strata.columns)))
    try:
        names = pd.Series(stratum_names(outputs, strata.columns))
    except InputError as error:
        raise InputError(f"The sheet was drawn by {columns}. {error}") from None
    sizes, is_there = names.map(names.value_counts()), positions >= 0
    drawn_as = rated.candidates["stratum"].to_numpy()[is_there]
    has_moved = (names.to_numpy()[positions[is_there]] != drawn_as).any()
    if has_moved or not (sizes <= names.map(strata.sizes)).all():
        raise InputError(
            f"The sheet was drawn by {columns}, from strata that are not those of {outputs.name}: "
            f"it has more outputs, or other values there. {_SAME_OUTPUTS}"
        )
    return outputs.candidates.assign(stratum=names, stratum_size=sizes)
