"""The one shape that every input takes once it has been read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from metaeval.arrays import Floats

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
    protocol: str = ""
    # True where a model gave the ratings, which are then no evidence about people.
    model_labelled: bool = False


@dataclass(frozen=True, eq=False)
class Dataset:
    """Candidates with their references and ratings. Every frame has a RangeIndex.

    candidates: one line per candidate, in input order. Always `row` (its position in the input,
        from 0) and `item` (str). Where the input has them: `system`, `candidate`, `source` and
        `image` (str), and `references` (a tuple of str, which may be empty or hold blanks).
    ratings: one line per rating that was given. `candidate` is a position in `candidates`,
        `rater` is "" where raters have no ids, and `value` is a finite float on its own scale.
    preferences: one line per vote between the candidates at positions `a` and `b`. `value` is 1
        where a won, -1 where b won, and 0 for a tie.
    extra: the input's other columns, one line per candidate. Read them with `numbers` or `labels`.
    lower_is_better: the dimensions on which a low rating is good.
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
    notes: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)

    def __len__(self) -> int:
        return len(self.candidates)

    def has(self, role: str) -> bool:
        """Whether the input has `system`, `candidate`, `references`, `source` or `image`."""
        return role in self.candidates.columns

    @property
    def dimensions(self) -> list[str]:
        return [*self.ratings["dimension"].unique(), *self.preferences["dimension"].unique()]

    def numbers(self, column: str) -> Floats:
        """An already scored column, shape (candidates,), with NaN for an empty cell."""
        return self.extra[column].to_numpy(dtype=float)

    def labels(self, column: str) -> list[str]:
        """A column to slice on, as text, with "" for an empty cell."""
        return [str(value) for value in self.extra[column]]
