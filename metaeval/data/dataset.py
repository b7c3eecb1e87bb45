"""The one shape that every input takes once it has been read, and how its columns are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from metaeval.arrays import Floats, Ints
from metaeval.data import column_names
from metaeval.data.account import Account
from metaeval.data.cells import word
from metaeval.data.decisions import Layout
from metaeval.data.grades import Reader, RowCells, Scale, grade_votes, read_grades
from metaeval.data.groups import Cells, cells_of, disagreement, group
from metaeval.data.read.values import scalar_text
from metaeval.data.sheets.key import Key
from metaeval.data.table import Column, File, Locations
from metaeval.errors import InputError
from metaeval.findings import Finding, method
from metaeval.prose import counted, in_prose, quoted, some
from metaeval.text.grades import Grades

RATING_COLUMNS = ["candidate", "dimension", "rater", "value"]
PREFERENCE_COLUMNS = ["a", "b", "dimension", "rater", "value"]


@dataclass(frozen=True)
class Origin:
    """Where the data came from, and who is owed credit for it."""

    # File name -> SHA-256.
    hashes: Mapping[str, str] = field(default_factory=dict)
    task: str = ""
    citation: str = ""
    credit: str = ""
    licence: str = ""
    # What the report says of the set's protocol: the protocol itself, or that it was changed.
    protocol: str = ""
    # True where a model gave the ratings, which are then no evidence about people.
    model_labelled: bool = False
    # A code by which the data names a slice -> what it stands for.
    slice_meanings: Mapping[str, str] = field(default_factory=dict)
    # The options by which this run departs from the protocol.
    protocol_changes: tuple[str, ...] = ()
    # A dimension -> the command that would fit a metric to it.
    fit_commands: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Reading:
    """How files were read, for `metaeval check` and for messages.

    places: where each cell of a column of `extra` came from.
    conflicts: for a column of `extra` that has no single value per candidate, the reason.
    rows: where each row of the candidates' table came from, by the candidates' `row`.
    by_row: the cells of a column of `extra` that has several rows for a candidate, or one for two.
    scale: the steps that `--scale` listed, which a judge's replies may use too.
    pseudonyms: the name that replaced each email, worker id or address. It is never saved.
    suite_notes: those of the notes that say how the input was split, for a suite to repeat.
    account: what became of each cell of ratings.
    keys: those of the rating sheets that were read.
    """

    layout: Layout = field(default_factory=Layout)
    places: Mapping[str, Locations] = field(default_factory=dict)
    conflicts: Mapping[str, str] = field(default_factory=dict)
    rows: Locations | None = None
    by_row: Mapping[str, RowCells] = field(default_factory=dict)
    scale: tuple[str, ...] = ()
    pseudonyms: Mapping[str, str] = field(default_factory=dict)
    suite_notes: tuple[Finding, ...] = ()
    account: Account = field(default_factory=Account)
    keys: tuple[Key, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Candidates with their references and ratings. Every frame has a RangeIndex.

    candidates: a row for each candidate, in input order. Always `row` (its position in the input,
        from 0) and `item` (str). Where the input has them: `system`, `candidate`, `source`,
        `image` and `document` (str), and `references` (a tuple of str, which may be empty or hold
        blanks). Each item lies in one document, and there are at least two. From rating sheets:
        the raters' `comments`, and a `stratum` with the `stratum_size` that it was drawn from.
    ratings: a row for each rating that was given. `candidate` is a position in `candidates`,
        `rater` is "" where raters have no ids, and `value` is a finite float on its own scale.
    preferences: a row for each vote between the candidates at positions `a` and `b`. `value` is 1
        where a won, -1 where b won, and 0 for a tie.
    nominal: as `ratings`, for the dimensions whose labels have no order. `value` is the label.
        These are not among `dimensions`, since nothing can be correlated with them.
    extra: the input's other columns, by candidate. Read them with `numbers` or `labels`.
    lower_is_better: the dimensions, and the columns of `extra`, on which low is good.
    higher_is_better: the dimensions on which high is said to be good, whatever they are called.
    defaults: study options that the input brings, such as a published protocol.
    notes: what a user should know about how the input was read.
    """

    name: str
    candidates: pd.DataFrame
    ratings: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=RATING_COLUMNS))
    preferences: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=PREFERENCE_COLUMNS)
    )
    extra: pd.DataFrame = field(default_factory=pd.DataFrame)
    lower_is_better: frozenset[str] = frozenset()
    defaults: Mapping[str, object] = field(default_factory=dict)
    notes: tuple[Finding, ...] = ()
    origin: Origin = field(default_factory=Origin)
    reading: Reading = field(default_factory=Reading)
    nominal: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=RATING_COLUMNS))
    higher_is_better: frozenset[str] = frozenset()

    def __repr__(self) -> str:
        return f"<Dataset {self.name!r}: {self.summary}>"

    @property
    def summary(self) -> str:
        """What there is, in one line."""
        parts = [counted(len(self), "candidate"), counted(self.count("item"), "item")]
        if self.has("document"):
            parts[-1] += f" in {counted(self.count('document'), 'document')}"
        if self.has("system"):
            parts.append(counted(self.count("system"), "system"))
        if self.has("references") and len(self):
            sizes = set(map(len, self.candidates["references"]))
            fewest = f"{min(sizes)} to " if len(sizes) > 1 else ""
            parts.append(f"{fewest}{counted(max(sizes), 'reference')} each")
        given = {"rating": self.ratings, "preference": self.preferences, "label": self.nominal}
        for noun, frame in given.items():
            if len(frame):
                parts.append(f"{counted(len(frame), noun)} ({some(frame['dimension'].unique())})")
        return ", ".join(parts if any(map(len, given.values())) else [*parts, "no ratings"])

    def __len__(self) -> int:
        return len(self.candidates)

    def has(self, role: str) -> bool:
        """Whether `candidates` has this column, such as `system` or `references`."""
        return role in self.candidates.columns

    def count(self, role: str) -> int:
        """How many items, systems or documents there are."""
        return len(set(self.candidates[role])) if self.has(role) else 0

    @property
    def unit(self) -> str:
        """The column of `candidates` whose values are independent, and are resampled whole."""
        return "document" if self.has("document") else "item"

    def noting(self, *findings: Finding) -> "Dataset":
        return replace(self, notes=(*self.notes, *findings))

    @property
    def judgments(self) -> int:
        """How many ratings, votes and labels there are."""
        return len(self.ratings) + len(self.preferences) + len(self.nominal)

    def keeping(self, reason: str, **changes: Any) -> "Dataset":
        """With these fields changed. The judgments that go are counted as left out for `reason`."""
        kept = replace(self, **changes)
        account = self.reading.account.leaving_out(reason, self.judgments - kept.judgments)
        return replace(kept, reading=replace(kept.reading, account=account))

    @property
    def dimensions(self) -> list[str]:
        return [*self.ratings["dimension"].unique(), *self.preferences["dimension"].unique()]

    def row_numbers(self, positions: Sequence[int] | Ints) -> list[int]:
        """The rows of these candidates, counted as every message counts them."""
        rows = self.candidates["row"].to_numpy()[np.asarray(positions, dtype=np.int64)]
        numbers = rows if self.reading.rows is None else self.reading.rows.numbers[rows]
        return list(map(int, numbers))

    @property
    def nominal_dimensions(self) -> list[str]:
        return list(self.nominal["dimension"].unique())

    def numbers(self, column: str) -> Floats:
        """An already scored column, shape (candidates,). Yes is 1, no is 0 and empty is NaN.

        Replies are read as `--score` reads them, except that one without a grade is an error.
        """
        grades = read_column(self, column, score_reader(self))
        if unread := grades.unread:
            raise InputError(
                f"{unread.place}: {quoted(unread.example, 40)} is not a number. Correct it, or "
                "leave the cell empty."
            )
        return grades.values

    def labels(self, column: str) -> list[str]:
        """A column to slice on, as text, with "" for an empty cell."""
        return list(self.column(column).labels())

    def column(self, name: str) -> Column:
        """A column of `extra` or, by its role or its name in the file, one of `candidates`."""
        roles = [role for role in ("item", "system", "source", "document") if self.has(role)]
        known = {role: self.candidates[role] for role in roles}
        for table in self.reading.layout.tables:
            taken = table.roles.by_role()
            known |= {taken[r][0]: known[r] for r in roles if len(taken.get(r, ())) == 1}
            for role, columns in taken.items():
                if role not in roles and name in columns and name not in self.extra:
                    raise InputError(
                        f"{table.name}: column {name!r} was read as the {role}. To use it "
                        f'otherwise, name another column, or "" for none, with --{role}.'
                    )
        others = {str(label): label for label in self.extra.columns.tolist()}
        name = column_names.require(name, dict.fromkeys([*known, *others]), self.name)
        values = self.extra[others[name]] if name in others else known[name]
        if name in self.reading.conflicts:
            raise InputError(self.reading.conflicts[name])
        places = self.reading.places.get(name)
        if places is None:
            places = Locations.of(File(self.name), self.candidates["row"].to_numpy())
            return Column(name, cells_of(map(scalar_text, values)), places)
        return Column(name, values.to_numpy(dtype=object), places)


def resize_strata(new: pd.DataFrame, old: pd.DataFrame) -> pd.DataFrame:
    """Candidates that are some of the old ones, or in finer strata, stand for as many as before."""
    if "stratum_size" not in old:
        return new
    now, before = (own.groupby("stratum")["stratum"].transform("size") for own in (new, old))
    return new.assign(stratum_size=old["stratum_size"] * now / before)


def change_protocol(dataset: Dataset, options: Sequence[str]) -> Dataset:
    """Where options override a set's protocol, its report names them instead of stating it."""
    if not dataset.origin.protocol or not options:
        return dataset
    changes = tuple(dict.fromkeys([*dataset.origin.protocol_changes, *options]))
    protocol = method(
        "protocol_changed",
        f"This run changes the protocol of {dataset.name} by setting {in_prose(changes)}, so its "
        f"figures may differ from published ones. `metaeval datasets {dataset.name}` gives the "
        "protocol.",
    )
    origin = replace(dataset.origin, protocol=protocol, protocol_changes=changes)
    return replace(dataset, origin=origin)


def scale_of(dataset: Dataset, dimension: str) -> Scale:
    """The scale on which people rated a dimension."""
    stated = dataset.reading.scale
    if dimension in dataset.nominal_dimensions:
        labels = dataset.nominal.loc[dataset.nominal["dimension"] == dimension, "value"]
        used = {word(label): label for label in sorted(set(labels), reverse=True)}
        is_stated = used.keys() <= set(map(word, stated))
        return Scale("nominal", stated if is_stated else tuple(sorted(used.values())), 1, False)
    values = dataset.ratings.loc[dataset.ratings["dimension"] == dimension, "value"]
    if values.empty:
        return Scale("vote", stated)
    lowest, highest = float(values.min()), float(values.max())
    if lowest >= 1 and highest <= len(stated):
        return Scale("ordered", stated, 1, False)
    if highest - lowest + 1 == len(stated):  # People gave numbers, and the words are the judge's.
        return Scale("ordered", stated, lowest, False)
    return Scale("ordered", (), 1, bool(values.isin([0, 1]).all()), lowest < 0, highest)


def score_reader(dataset: Dataset, pattern: str | None = None) -> Reader:
    """For a score on a scale of its own, whose numbers stay as they are."""
    scale = Scale("any", dataset.reading.scale)
    names = tuple(dataset.dimensions) if len(dataset.dimensions) == 1 else ()
    return Reader(Scale() if scale.numbers else scale, pattern, names)


def read_column(
    dataset: Dataset, name: str, reader: Reader, dimension: str | None = None
) -> Grades:
    if holds_votes(dataset, name):
        return _read_votes(dataset, rows_of(dataset, name, dimension), reader.pattern)
    found = column_names.find(name, dataset.extra.columns)
    is_plain = reader.scale.kind == "any" and found not in dataset.reading.by_row
    if is_plain and found is not None and pd.api.types.is_numeric_dtype(dataset.extra[found]):
        return Grades.of(dataset.extra[found].to_numpy(dtype=float, na_value=np.nan))
    return read_grades(rows_of(dataset, name, dimension), len(dataset), reader)


def _read_votes(dataset: Dataset, rows: RowCells, pattern: str | None) -> Grades:
    systems: Cells | None = None
    if dataset.has("system"):
        systems = dataset.candidates["system"].to_numpy()
    votes = grade_votes(rows, len(dataset), systems, dataset.reading.scale, pattern)
    return replace(votes, by_majority=True)


def rows_of(dataset: Dataset, name: str, dimension: str | None = None) -> RowCells:
    """The column's cells or, in a table with a row for each dimension, those for this one."""
    rows = _by_row(dataset, name)
    if rows is None:
        return RowCells(dataset.column(name), np.arange(len(dataset)))
    if dimension is None or rows.dimensions is None:
        return rows
    # With several columns of ratings, a dimension is named after the row's and the column.
    own = [each for each in set(rows.dimensions) if f"{dimension} ".startswith(f"{each} ")]
    return rows.take(np.flatnonzero(rows.dimensions == max(own, key=len, default=None)))


def holds_votes(dataset: Dataset, name: str) -> bool:
    """Whether each cell is about a pair. As a score of both sides it could only tie them."""
    rows = _by_row(dataset, name)
    return rows is not None and rows.pairs is not None


def differs_by_dimension(dataset: Dataset, name: str) -> bool:
    rows = _by_row(dataset, name)
    if rows is None or rows.dimensions is None or len(set(rows.dimensions)) < 2:
        return False
    rows = rows.take(np.flatnonzero(rows.column.filled()))
    asked = group(rows.candidates) if rows.runs is None else group(rows.candidates, rows.runs)
    return disagreement(asked, rows.column.labels()).groups > 0


def _by_row(dataset: Dataset, name: str) -> RowCells | None:
    return dataset.reading.by_row.get(column_names.find(name, dataset.extra.columns) or "")
