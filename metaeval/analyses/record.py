"""All that a run found: enough to render its report without the input."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.table_attributes import TableAttributes
from metaeval.data.dataset import Dataset
from metaeval.errors import suggest
from metaeval.findings import Finding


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
    systems: int

    @classmethod
    def of(cls, aligned: Aligned) -> Self:
        candidates, items = (len(np.unique(ids)) for ids in (aligned.candidates, aligned.items))
        systems = len(aligned.system_names)
        return cls(kind=aligned.kind, candidates=candidates, items=items, systems=systems)


class Record(BaseModel):
    """How the tables were made. Signatures and citations are by the metric's label.

    lower_is_better: the labels of the metrics on which low is good.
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
    lower_is_better: list[str] = []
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
    """Each of `tables` is also an attribute.

    studies: for a suite, what each of its studies found, by name.
    """

    tables: dict[str, pd.DataFrame]
    notes: tuple[Finding, ...]
    record: Record
    studies: Mapping[str, Self] = field(default_factory=dict)

    if not TYPE_CHECKING:  # A type checker would take any misspelt name for a table.

        def __getattr__(self, name):
            tables = vars(self).get("tables", {})
            if name in tables:
                return tables[name]
            raise AttributeError(f"These results have no table {name!r}. {suggest(name, tables)}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]
