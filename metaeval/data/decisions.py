"""The `Layout`: every decision about how the rows of an input are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from metaeval.data.options import EachFile, ItemsFrom, RepeatedRows

CHOICE_ROLES = ("best", "worst", "ranking_id")
SINGLE_ROLES = (
    "system",
    "candidate",
    "source",
    "image",
    "rater",
    "dimension",
    "run",
    *CHOICE_ROLES,
)

# A column of the candidates' table, and its counterpart in a table that is joined to it.
Key = tuple[str, str]


@dataclass(frozen=True)
class RatingColumn:
    """rater: set where the column is one rater's. guessed: its name might mean something else.

    is_sorted: it and its like hold a row's ratings in order of size, and so are no one's own.
    """

    column: str
    dimension: str
    rater: str = ""
    guessed: bool = False
    is_sorted: bool = False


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
        if by_rater := [rating for rating in self.ratings if rating.rater]:
            options["rating"] = tuple(dict.fromkeys(rating.dimension for rating in self.ratings))
            if by_rater[0].rater == by_rater[0].column:
                options |= {"rating": (), "rater_columns": tuple(r.column for r in by_rater)}
        return options


@dataclass(frozen=True)
class TableLayout:
    """how: the file's type and dialect, in words. rows: how many the file has.

    each_file: what each file is, where the table was stacked from several.
    join_keys: how it is joined to the table of candidates, unless it is that table.
    repeated_rows: what a row adds that repeats the candidate of an earlier one, if any does.
    """

    name: str
    how: str
    rows: int
    roles: Roles
    each_file: EachFile | None = None
    join_keys: tuple[Key, ...] = ()
    repeated_rows: RepeatedRows | None = None


@dataclass(frozen=True)
class Layout:
    """tables: that of the candidates, and then those joined to it.

    candidate_key: rows that agree in these columns are one candidate. Without any, each row is one.
    items_from: what makes an item, where no column names it.
    options: those that state this layout, so that nothing is guessed the next time.
    """

    tables: tuple[TableLayout, ...] = ()
    candidate_key: tuple[str, ...] = ()
    items_from: ItemsFrom | None = None
    options: Mapping[str, object] = field(default_factory=dict)
