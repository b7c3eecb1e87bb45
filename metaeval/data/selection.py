"""Options that apply to a finished `Dataset`: its dimensions, their direction, and its rows."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metaeval.arrays import Bools
from metaeval.data import column_names
from metaeval.data.dataset import Dataset
from metaeval.data.groups import cells_of
from metaeval.data.layout.filter import Filter, filters_of
from metaeval.data.options import ReadOptions
from metaeval.data.replies.names import spelt_out
from metaeval.errors import InputError
from metaeval.wording import reading
from metaeval.wording.note import Note

_SELECTING = ("rating", "where", "exclude", "lower_is_better")


def select(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Apply the options to data that has been read already, such as a catalogue set."""
    changed = options.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)
    for name in changed:
        if name not in (*_SELECTING, "max_references"):
            raise InputError(
                f"The option {name!r} says how a file is read, and {dataset.name} has its own "
                "layout. Leave the option out."
            )
    dataset = choose_dimensions(dataset, options.rating)
    for rule in filters_of(options):
        dataset = _filtered(dataset, rule)
    if (most := max(map(len, dataset.candidates.get("references", [()])))) > options.max_references:
        raise InputError(
            f"{dataset.name}: an item has {most:,} references, and the limit is "
            f"{options.max_references:,}. Raise it with --max-references."
        )
    dataset = mark_lower_is_better(dataset, options.lower_is_better)
    return change_protocol(dataset, [name for name in _SELECTING if name in changed])


def change_protocol(dataset: Dataset, options: Sequence[str]) -> Dataset:
    """Where options override a set's protocol, its report names them instead of stating it."""
    protocol = dataset.origin.protocol
    if not protocol or not options:
        return dataset
    earlier = protocol.fields["options"] if isinstance(protocol, Note) else ()
    protocol = reading.protocol_changed(dataset.name, list(dict.fromkeys([*earlier, *options])))
    return replace(dataset, origin=replace(dataset.origin, protocol=protocol))


def choose_dimensions(
    dataset: Dataset, wanted: Sequence[str], unless_in: Collection[str] = ()
) -> Dataset:
    """Keep the wanted dimensions, in that order. A name among `unless_in` is not one of them."""
    known = [*dataset.dimensions, *dataset.nominal_dimensions]
    chosen = [
        column_names.require(name, known, dataset.name, "dimension")
        for name in spelt_out(wanted, [*known, *unless_in])
        if name and not column_names.find(name, unless_in)
    ]
    if not chosen:
        return dataset

    def kept(frame: pd.DataFrame) -> pd.DataFrame:
        parts = [frame[frame["dimension"] == name] for name in dict.fromkeys(chosen)]
        return pd.concat(parts, ignore_index=True)

    ratings, votes, labels = map(kept, (dataset.ratings, dataset.preferences, dataset.nominal))
    return replace(dataset, ratings=ratings, preferences=votes, nominal=labels)


def mark_lower_is_better(dataset: Dataset, wanted: Sequence[str]) -> Dataset:
    known = dict.fromkeys([*dataset.dimensions, *dataset.extra.columns])
    found = {
        column_names.require(name, known, dataset.name, "dimension or column")
        for name in spelt_out(wanted, known)
    }
    return replace(dataset, lower_is_better=dataset.lower_is_better | found)


def _filtered(dataset: Dataset, rule: Filter) -> Dataset:
    if rule.column in ("rater", "dimension"):
        frames = [dataset.ratings, dataset.preferences]
        labels = cells_of(label for frame in frames for label in frame[rule.column])
        rule.check(labels)
        kept = rule.kept(labels)
        ratings, preferences = (
            frame[mask].reset_index(drop=True)
            for frame, mask in zip(frames, np.split(kept, [len(frames[0])]), strict=True)
        )
        notes = (*dataset.notes, rule.outcome(kept, "rating"))
        return replace(dataset, ratings=ratings, preferences=preferences, notes=notes)
    labels = cells_of(dataset.labels(rule.column))
    rule.check(labels)
    kept = rule.kept(labels)
    notes = (*dataset.notes, rule.outcome(kept, "candidate"))
    return replace(keep_candidates(dataset, kept), notes=notes)


def keep_candidates(dataset: Dataset, kept: Bools) -> Dataset:
    """The marked candidates, with their ratings and the votes between them."""
    positions = np.flatnonzero(kept)
    renumbered = np.cumsum(kept) - 1

    def among(frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
        old = frame[list(columns)].to_numpy(dtype=np.int64)
        stays = kept[old].all(axis=1)
        new = dict(zip(columns, renumbered[old[stays]].T, strict=True))
        return frame.iloc[np.flatnonzero(stays)].assign(**new).reset_index(drop=True)

    extra = dataset.extra.iloc[positions] if len(dataset.extra) else dataset.extra
    places = {name: found.take(positions) for name, found in dataset.reading.places.items()}
    by_row = {name: rows.among(kept) for name, rows in dataset.reading.by_row.items()}
    return replace(
        dataset,
        candidates=dataset.candidates.iloc[positions].reset_index(drop=True),
        ratings=among(dataset.ratings, "candidate"),
        preferences=among(dataset.preferences, "a", "b"),
        extra=extra.reset_index(drop=True),
        nominal=among(dataset.nominal, "candidate"),
        reading=replace(dataset.reading, places=places, by_row=by_row),
    )
