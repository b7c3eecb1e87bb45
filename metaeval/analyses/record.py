"""All that a run found: enough to render its report without the input."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.schema import TableAttributes, schema_of
from metaeval.data.dataset import Dataset
from metaeval.wording.note import Note

# One row of a table, before the rows become a frame.
Row = dict[str, object]


# What a metric can be recommended for.
Use = Literal["outputs", "systems"]


@dataclass(frozen=True)
class Fact:
    """Something that the verdict on a dimension has to say. Any analysis may add one.

    A GRAVE note comes first, and no metric is recommended for its `uses`. A WARNING comes straight
    after the recommendations, unless its metric trails, and any other note last.

    metric: the one that it is about, if any.
    only_if_leading: it bears on a recommendation of `metric`, and on no other.
    """

    dimension: str
    note: Note
    topic: str = "caveat"
    metric: str = ""
    uses: tuple[Use, ...] = ("outputs", "systems")
    only_if_leading: bool = False


@dataclass(frozen=True)
class Tables:
    """What an analysis returns: tidy tables by name, notes, and facts for the verdict."""

    frames: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()

    @classmethod
    def of(
        cls,
        rows: Mapping[str, Iterable[Row] | pd.DataFrame],
        notes: Iterable[str] = (),
        facts: Iterable[Fact] = (),
    ) -> Self:
        """Make each table by its schema, which refuses a name or a column that it lacks."""
        frames = {name: schema_of(name).frame(own) for name, own in rows.items()}
        return cls(frames, tuple(dict.fromkeys(notes)), tuple(facts))

    def __or__(self, other: "Tables") -> "Tables":
        return Tables(
            self.frames | other.frames, self.notes + other.notes, self.facts + other.facts
        )

    def on(self, dimension: str) -> dict[str, pd.DataFrame]:
        """That dimension's rows of each table."""
        return {name: parts.get(dimension, parts[None]) for name, parts in self._parts.items()}

    @cached_property
    def _parts(self) -> dict[str, dict[Any, pd.DataFrame]]:
        return {name: by_dimension(table) for name, table in self.frames.items()}


def by_dimension(table: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    """Each dimension's rows and, under None, what any other dimension gets."""
    if "dimension" not in table:
        return {None: table}
    # Small tables of Python strings are several times quicker to filter than those of Arrow's.
    texts = [name for name, dtype in table.dtypes.items() if dtype == "str"]
    table = table.astype(dict.fromkeys(texts, object)).copy()
    return {None: table.iloc[:0], **dict(list(table.groupby("dimension", sort=False)))}


class DataSummary(BaseModel):
    """`dimension_columns` are the dimensions that a header names. Cells name the others."""

    name: str
    candidates: int
    items: int
    systems: int
    ratings: int
    votes: int
    lower_is_better: list[str] = []
    dimension_columns: list[str] = ["rating", "preference"]
    slice_meanings: dict[str, str] = {}
    task: str = ""
    citation: str = ""
    credit: str = ""
    licence: str = ""
    protocol: str = ""
    model_labelled: bool = False

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        origin = dataset.origin
        roles = [table.roles.by_role() for table in dataset.reading.layout.tables]
        headers = {name for own in roles for names in own.values() for name in names}
        is_long = any(own.get("dimension") for own in roles)
        return cls(
            name=dataset.name,
            candidates=len(dataset),
            items=dataset.candidates["item"].nunique(),
            systems=dataset.candidates["system"].nunique() if dataset.has("system") else 0,
            ratings=len(dataset.ratings),
            votes=len(dataset.preferences),
            lower_is_better=sorted(dataset.lower_is_better),
            dimension_columns=[d for d in dataset.dimensions if d in headers or not is_long],
            slice_meanings=dict(origin.slice_meanings),
            task=origin.task,
            citation=origin.citation,
            credit=origin.credit,
            licence=origin.licence,
            protocol=origin.protocol,
            model_labelled=origin.model_labelled,
        )


class DimensionSummary(BaseModel):
    """What was measured on one dimension: the rated candidates that every metric scored."""

    kind: str
    candidates: int
    items: int
    systems: int | None = None  # Format 1 does not say.

    @classmethod
    def of(cls, aligned: Aligned) -> Self:
        candidates, items = (len(np.unique(ids)) for ids in (aligned.candidates, aligned.items))
        systems = len(aligned.system_names)
        return cls(kind=aligned.kind, candidates=candidates, items=items, systems=systems)


class Record(BaseModel):
    """How the tables were made. Signatures and citations are by the metric's label.

    lower_is_better: the labels of the metrics on which low is good. Format 1 does not say.
    studies: for a suite, each study's folder inside its own.
    """

    data: DataSummary
    dimensions: dict[str, DimensionSummary]
    options: dict[str, Any]
    signatures: dict[str, str]
    citations: dict[str, str]
    corpus_scored: list[str]
    input_hashes: dict[str, str]
    versions: dict[str, str]
    lower_is_better: list[str] | None = None
    studies: dict[str, Annotated[str, Field(pattern="^studies/[a-z0-9-]+$")]] = {}


def study_folders(names: Iterable[str]) -> dict[str, str]:
    """Folder names that differ on any file system, and need no escaping in a link."""
    folders: dict[str, str] = {}
    for number, name in enumerate(names, 1):
        folder = "studies/" + "-".join(re.findall("[a-z0-9]+", name.lower()))[:60]
        while folder in (*folders.values(), "studies/"):
            folder += str(number) if folder.endswith("/") else f"-{number}"
        folders[name] = folder
    return folders


@dataclass(frozen=True, eq=False, repr=False)
class ResultSet(TableAttributes):
    """studies: for a suite, what each of its studies found, by name."""

    tables: dict[str, pd.DataFrame]
    notes: tuple[str, ...]
    record: Record
    studies: Mapping[str, Self] = field(default_factory=dict)
