"""The one filter: the rows that `where` and `exclude` keep.

It acts on a file's rows before any cell is read as a rating, so that it can drop a bad one. Data
that is assembled already, such as a catalogue set, is selected from by the same rule.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metaeval.arrays import Bools
from metaeval.data import column_names
from metaeval.data.cells import word
from metaeval.data.dataset import Dataset, change_protocol, resize_strata
from metaeval.data.groups import Cells, cells_of, map_distinct
from metaeval.data.layout.documents import with_documents
from metaeval.data.layout.joined_table import JoinedTable
from metaeval.data.layout.subtotals import find_subtotals
from metaeval.data.options import ONLY_FOR_READING, ReadOptions
from metaeval.errors import InputError, suggest
from metaeval.findings import Finding, Kind, mark_each, notice
from metaeval.prose import counted

_SELECTING = ("rating", "where", "exclude", "lower_is_better")
_FILTERED = "dropped by --where or --exclude"
_KINDS: dict[str, Kind] = {
    "item": "item",
    "system": "system",
    "rater": "rater",
    "dimension": "dimension",
}


@dataclass(frozen=True)
class Filter:
    column: str
    values: tuple[str, ...]
    keeps: bool

    @property
    def option(self) -> str:
        return f"--{'where' if self.keeps else 'exclude'} {self.column}"

    def __str__(self) -> str:
        return f"{self.option}={','.join(self.values)}"

    def kept(self, labels: Cells) -> Bools:
        wanted = set(map(word, self.values))
        found = map_distinct(lambda label: word(label) in wanted, labels).astype(bool)
        return found if self.keeps else ~found

    def check(self, labels: Cells) -> None:
        """A value that no row has is a slip, and would change the result without a sign."""
        present = [" ".join(label.split()) for label in dict.fromkeys(labels)]
        words = set(map(word, present))
        for value in self.values:
            if word(value) not in words:
                raise InputError(
                    f"{self}: no row has {value!r}. {suggest(value, present[:10_000])}"
                )

    def apply(self, labels: Cells, noun: str, kind: Kind) -> tuple[Bools, Finding]:
        """Which of some rows stay, and how many went. noun: what a row is."""
        kept = self.kept(labels)
        if not kept.any():
            raise InputError(f"{self} leaves no {noun}. Loosen the filters.")
        values = ",".join(mark_each(self.values, kind))
        dropped = f"{int(np.sum(~kept)):,} of {counted(len(kept), noun)}"
        return kept, notice("filtered", f"{self.option}={values} dropped {dropped}.")


def filters_of(options: ReadOptions) -> Iterator[Filter]:
    for keeps, filters in ((True, options.where), (False, options.exclude)):
        for column, values in filters.items():
            yield Filter(column, values, keeps)


def filter_tables(
    tables: Sequence[JoinedTable], options: ReadOptions
) -> tuple[list[JoinedTable], list[Finding]]:
    """Drop rows, and with them each candidate that has none left in the filtered table."""
    tables, notes = list(tables), []
    for rule in filters_of(options):
        at, name = _find_column(tables, rule.column)
        filtered = tables[at]
        rule.check(filtered.table[name].labels())
        kept, note = rule.apply(filtered[name].labels(), "row", filtered.kind(name))
        notes.append(note)
        stays = np.full(filtered.size, not rule.keeps)
        stays[filtered.candidates[~kept]] = False
        stays[filtered.candidates[kept]] = True
        if not stays.any():
            raise InputError(f"{rule} leaves no candidate. Loosen the filters.")
        tables[at] = _dropping(filtered, ~kept, _FILTERED)
        tables = _among(tables, stays, _FILTERED)
    return tables, notes


def drop_void_rows(
    tables: Sequence[JoinedTable], *, holds_candidates: bool
) -> tuple[list[JoinedTable], list[Finding]]:
    """Leave out subtotals and rejected work. holds_candidates: whether the first table does."""
    tables, notes = list(tables), []
    for at in range(len(tables)):
        for what, find, remedy in (
            ("subtotals", _subtotals, "Give the rows that they sum up."),
            ("rejected work", _rejected_work, "Keep it with --where AssignmentStatus=Rejected."),
        ):
            joined, reason = tables[at], f"in rows of {what}"
            if not (void := find(joined)).any():
                continue
            places = list(dict.fromkeys(map(joined.place, np.flatnonzero(void).tolist())))
            if void.all():
                raise InputError(f"{joined.table.name} has no rows but {what}. {remedy}")
            text = f"Left out as {what}: {counted(len(places), 'row')}, the first in {places[0]}."
            notes.append(notice("void_rows", text))
            tables[at] = _dropping(joined, void, reason)
            if at == 0 and holds_candidates:
                stays = np.bincount(tables[0].candidates, minlength=joined.size) > 0
                tables = _among(tables, stays, reason)
    return tables, notes


def _subtotals(joined: JoinedTable) -> Bools:
    return find_subtotals(joined.table, joined.roles)[joined.rows]


def _rejected_work(joined: JoinedTable) -> Bools:
    """As Mechanical Turk marks it, unless `where` says which statuses are wanted."""
    for name in column_names.matching(joined.table.columns, ("assignmentstatus",)):
        if joined.roles.is_rated and not column_names.find(name, joined.options.where):
            return ~Filter(name, ("rejected",), keeps=False).kept(joined[name].labels())
    return np.zeros(len(joined.rows), dtype=bool)


def _dropping(joined: JoinedTable, gone: Bools, reason: str) -> JoinedTable:
    dropped = (*joined.layout.dropped, (reason, joined.rows[gone]))
    return joined.where(~gone).deciding(dropped=dropped)


def _among(tables: Sequence[JoinedTable], stays: Bools, reason: str) -> list[JoinedTable]:
    return [_dropping(joined, ~stays[joined.candidates], reason).among(stays) for joined in tables]


def _find_column(tables: Sequence[JoinedTable], wanted: str) -> tuple[int, str]:
    """The first table with such a column. A filter names a column, or the role that it plays."""
    for at, joined in enumerate(tables):
        if name := column_names.find(wanted, joined.table.columns):
            return at, name
        if len(by_role := joined.roles.by_role().get(wanted, ())) == 1:
            return at, by_role[0]
    everywhere = dict.fromkeys(name for joined in tables for name in joined.table.columns)
    place = " + ".join(joined.table.name for joined in tables)
    raise column_names.not_found(wanted, everywhere, place)


def select(dataset: Dataset, options: ReadOptions) -> Dataset:
    """Apply the options to data that has been read already, such as a catalogue set."""
    changed = options.model_dump(include=ONLY_FOR_READING, exclude_defaults=True)
    for name in changed:
        if name not in (*_SELECTING, "max_references", "document"):
            raise InputError(
                f"The option {name!r} says how a file is read, and {dataset.name} has its own "
                "layout. Leave the option out."
            )
    dataset = choose_dimensions(dataset, options.rating)
    for rule in filters_of(options):
        dataset = _filter_dataset(dataset, rule)
    if (most := max(map(len, dataset.candidates.get("references", [()])))) > options.max_references:
        raise InputError(
            f"{dataset.name}: an item has {most:,} references, and the limit is "
            f"{options.max_references:,}. Raise it with --max-references."
        )
    dataset = mark_lower_is_better(dataset, options.lower_is_better)
    dataset = with_documents(dataset, options.document)
    return change_protocol(dataset, [name for name in _SELECTING if name in changed])


def _filter_dataset(dataset: Dataset, rule: Filter) -> Dataset:
    kind = _KINDS.get(rule.column, "slice")
    if kind not in ("rater", "dimension"):
        labels = cells_of(dataset.labels(rule.column))
        rule.check(labels)
        kept, note = rule.apply(labels, "candidate", kind)
        return keep_candidates(dataset, kept).noting(note)
    labels = cells_of([*dataset.ratings[kind], *dataset.preferences[kind]])
    rule.check(labels)
    kept, note = rule.apply(labels, "rating", kind)
    ratings = dataset.ratings[kept[: len(dataset.ratings)]].reset_index(drop=True)
    votes = dataset.preferences[kept[len(dataset.ratings) :]].reset_index(drop=True)
    return dataset.keeping(_FILTERED, ratings=ratings, preferences=votes).noting(note)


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
    return dataset.keeping(
        _FILTERED,
        candidates=resize_strata(dataset.candidates[kept], dataset.candidates).reset_index(
            drop=True
        ),
        ratings=among(dataset.ratings, "candidate"),
        preferences=among(dataset.preferences, "a", "b"),
        extra=extra.reset_index(drop=True),
        nominal=among(dataset.nominal, "candidate"),
        reading=replace(dataset.reading, places=places, by_row=by_row),
    )


def choose_dimensions(
    dataset: Dataset, wanted: Sequence[str], unless_in: Collection[str] = ()
) -> Dataset:
    """Keep the wanted dimensions, in that order. A name among `unless_in` is not one of them."""
    known = [*dataset.dimensions, *dataset.nominal_dimensions]
    chosen = [
        column_names.require(name, known, dataset.name, "dimension")
        for name in column_names.spelt_out(wanted, [*known, *unless_in])
        if name and not column_names.find(name, unless_in)
    ]
    if not chosen:
        return dataset

    def kept(frame: pd.DataFrame) -> pd.DataFrame:
        parts = [frame[frame["dimension"] == name] for name in dict.fromkeys(chosen)]
        return pd.concat(parts, ignore_index=True)

    ratings, votes, labels = map(kept, (dataset.ratings, dataset.preferences, dataset.nominal))
    return dataset.keeping(
        "on dimensions that were not chosen", ratings=ratings, preferences=votes, nominal=labels
    )


def mark_lower_is_better(dataset: Dataset, wanted: Sequence[str]) -> Dataset:
    known = dict.fromkeys([*dataset.dimensions, *dataset.extra.columns])
    found = {
        column_names.require(name, known, dataset.name, "dimension or column")
        for name in column_names.spelt_out(wanted, known)
    }
    return replace(dataset, lower_is_better=dataset.lower_is_better | found)
