"""The `Layout`: a record of every decision about how the rows of an input were read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from metaeval.arrays import Ints
from metaeval.data.options import EachFile, ItemsFrom, RepeatedRows
from metaeval.prose import in_prose

SINGLE_ROLES = (
    "system",
    "candidate",
    "source",
    "image",
    "rater",
    "dimension",
    "run",
    "best",
    "worst",
    "ranking_id",
)
# What the values of `--each-file` and `--repeated-rows` mean, for notes and for `check`.
EACH_FILE: dict[EachFile, str] = {
    "part": "a part of one table",
    "system": "one system",
    "rater": "one rater",
    "dimension": "one dimension",
    "set": "a set with items of its own",
}
REPEATED_ROW: dict[RepeatedRows, str] = {
    "ratings": "a further rating",
    "references": "a further reference",
    "duplicates": "a duplicate",
    "candidates": "a candidate of its own",
}

# A column of the candidates' table, and its counterpart in a table that is joined to it.
Key = tuple[str, str]


@dataclass(frozen=True)
class RatingColumn:
    """rater: set where the column is one rater's. guessed: its name might mean something else."""

    column: str
    dimension: str
    rater: str = ""
    guessed: bool = False


@dataclass(frozen=True)
class Roles:
    """Column names by role. `id` may turn out to name the item, the candidate or only the row."""

    item: tuple[str, ...] = ()
    id: str | None = None
    system: str | None = None
    candidate: str | None = None
    references: tuple[str, ...] = ()
    source: str | None = None
    image: str | None = None
    rater: str | None = None
    dimension: str | None = None
    run: str | None = None
    ratings: tuple[RatingColumn, ...] = ()
    votes: tuple[RatingColumn, ...] = ()
    rankings: tuple[str, ...] = ()
    best: str | None = None
    worst: str | None = None
    ranking_id: str | None = None

    @property
    def is_ranked(self) -> bool:
        return bool(self.rankings or self.best or self.worst)

    @property
    def is_rated(self) -> bool:
        return bool(self.ratings or self.votes or self.is_ranked)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that show what a system was asked."""
        return tuple(filter(None, (self.source, self.image, *self.references)))

    @property
    def rated_by(self) -> tuple[str, ...]:
        """The columns that tell the ratings of one candidate apart."""
        return tuple(filter(None, (self.rater, self.dimension)))

    @property
    def taken(self) -> set[str]:
        return {column for columns in self.by_role().values() for column in columns}

    def by_role(self) -> dict[str, tuple[str, ...]]:
        """The roles that are taken, under the names of their options."""
        found = {
            "item": self.item,
            **{role: (name,) for role in SINGLE_ROLES if (name := getattr(self, role))},
            "reference": self.references,
            "rating": tuple(rating.column for rating in self.ratings + self.votes),
            "ranking": self.rankings,
        }
        return {role: columns for role, columns in found.items() if columns}

    def as_options(self) -> dict[str, object]:
        """The options that would find these same roles."""
        options: dict[str, object] = {
            role: columns[0] if role in SINGLE_ROLES else columns
            for role, columns in self.by_role().items()
        }
        rated = self.ratings + self.votes
        if by_rater := [rating for rating in rated if rating.rater]:
            options["rating"] = tuple(dict.fromkeys(rating.dimension for rating in rated))
            if by_rater[0].rater == by_rater[0].column:
                options |= {"rating": (), "rater_columns": tuple(r.column for r in by_rater)}
        return options


@dataclass(frozen=True)
class TableLayout:
    """how: the file's type and dialect, in words. rows: how many the file has.

    position: where it stands among the tables, in the order of the inputs.
    is_derived: whether its columns were made from the file's, and so have other names.
    lists_items: whether each cell was a list with a value for each item.
    each_file: what each file is, where the table was stacked from several.
    candidate_key: in the table of candidates, rows that agree in these columns are one candidate.
        Without any, each row is one.
    join_keys: in any other table, how it is joined to that one.
    repeated_rows: what a row adds that repeats the candidate of an earlier one, if any does.
    sorted_columns: those that hold a row's ratings in order of size, and so are no one rater's.
    dropped: the rows that were left out after the join, each lot with its reason.
    """

    name: str
    how: str
    rows: int
    roles: Roles
    position: int = 0
    is_derived: bool = False
    lists_items: bool = False
    each_file: EachFile | None = None
    candidate_key: tuple[str, ...] = ()
    join_keys: tuple[Key, ...] = ()
    repeated_rows: RepeatedRows | None = None
    sorted_columns: tuple[str, ...] = ()
    dropped: tuple[tuple[str, Ints], ...] = field(default=(), compare=False, repr=False)

    def allows(self, meaning: RepeatedRows | None) -> bool:
        """Whether the table has what such a repeated row would add."""
        return {
            "ratings": self.roles.is_rated,
            "references": bool(self.roles.references),
            "candidates": not self.join_keys,
        }.get(meaning or "", True)


@dataclass(frozen=True)
class Layout:
    """tables: that of the candidates, and then those joined to it.

    items_from: what makes an item, where no column names it.
    document: the column that groups the items, if one does.
    """

    tables: tuple[TableLayout, ...] = ()
    items_from: ItemsFrom | None = None
    document: str | None = None

    def as_options(self) -> dict[str, object]:
        """The options that state this layout, so that nothing is guessed the next time.

        An option holds for all tables, and so is left out where they differ.
        """
        if not self.tables:
            return {}
        base, *joined = self.tables
        is_plain = not (joined or base.each_file or base.is_derived)
        options = base.roles.as_options() if is_plain else {}
        options |= {"items_from": self.items_from, "lists": "items" if base.lists_items else None}
        options["document"] = self.document
        for meaning in dict.fromkeys(table.repeated_rows for table in self.tables):
            concerned = [table for table in self.tables if table.allows(meaning)]
            if meaning and all(table.repeated_rows == meaning for table in concerned):
                options.setdefault("repeated_rows", meaning)
        in_order = sorted(self.tables, key=lambda table: table.position)
        options["each_file"] = tuple(table.each_file for table in in_order if table.each_file)
        keys = {table.join_keys for table in joined}
        if len(keys) == 1 and all(ours == theirs for ours, theirs in joined[0].join_keys):
            options["join_on"] = tuple(name for name, _ in joined[0].join_keys)
        return options


def describe_items(rule: ItemsFrom, inputs: Sequence[str]) -> str:
    """What a value of `--items-from` means, for notes and for `check`."""
    return {
        "id": "the rows with the same id",
        "inputs": f"the rows with the same {in_prose(inputs) or 'inputs'}",
        "order": "the rows of different systems that have the same label and position",
        "row": "each candidate, or pair, by itself",
    }[rule]
