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
from metaeval.data.column_names import fold
from metaeval.data.dataset import Dataset
from metaeval.errors import suggest
from metaeval.findings import Finding, Kind
from metaeval.metrics.fitted import Fitted


class DataSummary(BaseModel):
    """`dimension_columns` are the dimensions that a header names. Cells name the others.

    names_in_labels: the systems and raters that a label, a header or the title may be named after.
    references: the fewest and the most that an output has, among those with any.
    """

    name: str
    candidates: int
    items: int
    systems: int
    ratings: int
    votes: int
    documents: int = 0
    references: list[int] = []
    lower_is_better: list[str] = []
    dimension_columns: list[str] = ["rating", "preference"]
    names_in_labels: dict[str, Kind] = {}
    slice_meanings: dict[str, str] = {}
    task: str = ""
    citation: str = ""
    credit: str = ""
    licence: str = ""
    protocol: str = ""
    model_labelled: bool = False

    @property
    def unit(self) -> str:
        """What intervals and tests resample."""
        return "document" if self.documents else "item"

    @classmethod
    def of(cls, dataset: Dataset, labels: Iterable[str] = ()) -> Self:
        origin = dataset.origin
        roles = [table.roles.by_role() for table in dataset.reading.layout.tables]
        headers = {name for own in roles for names in own.values() for name in names}
        is_long = any(own.get("dimension") for own in roles)
        return cls(
            name=dataset.name,
            candidates=len(dataset),
            items=dataset.count("item"),
            systems=dataset.count("system"),
            documents=dataset.count("document"),
            references=reference_range(dataset),
            ratings=len(dataset.ratings),
            votes=len(dataset.preferences),
            lower_is_better=sorted(dataset.lower_is_better),
            dimension_columns=[d for d in dataset.dimensions if d in headers or not is_long],
            names_in_labels=_names_in(dataset, labels),
            slice_meanings=dict(origin.slice_meanings),
            task=origin.task,
            citation=origin.citation,
            credit=origin.credit,
            licence=origin.licence,
            protocol=origin.protocol,
            model_labelled=origin.model_labelled,
        )


def reference_range(dataset: Dataset) -> list[int]:
    distinct = set(dataset.candidates.get("references", ()))
    sizes = {sum(bool(text.strip()) for text in own) for own in distinct} - {0}
    return [min(sizes), max(sizes)] if sizes else []


def _names_in(dataset: Dataset, labels: Iterable[str]) -> dict[str, Kind]:
    """Results list no raters, so only those are kept whose names are there to be read anyway."""
    dimensions = *dataset.dimensions, *dataset.nominal_dimensions
    text = " ".join(map(fold, (dataset.name, *dimensions, *labels)))
    rated = dataset.ratings, dataset.preferences, dataset.nominal
    names: dict[str, Kind] = {}
    if dataset.has("system"):
        names |= dict.fromkeys(dataset.candidates["system"].unique(), "system")
    names |= dict.fromkeys((name for each in rated for name in each["rater"].unique()), "rater")
    return {n: kind for n, kind in names.items() if len(fold(n)) > 1 and fold(n) in text}


class DimensionSummary(BaseModel):
    """What was measured on one dimension: the rated candidates that every metric scored."""

    kind: str
    candidates: int
    items: int
    systems: int
    documents: int = 0

    @classmethod
    def of(cls, aligned: Aligned) -> Self:
        candidates, items = (len(np.unique(ids)) for ids in (aligned.candidates, aligned.items))
        documents = aligned.sampling.documents
        return cls(
            kind=aligned.kind,
            candidates=candidates,
            items=items,
            systems=len(aligned.system_names),
            documents=0 if documents is None else len(np.unique(documents)),
        )


class Record(BaseModel):
    """How the tables were made. Signatures and citations are by the metric's label.

    lower_is_better: the labels of the metrics on which low is good.
    studies: for a suite, each study's folder inside its own.
    is_hidden: whether the data's text has been taken out. The option only says that it is to be.
    paths: for each input as it was typed, its name in `input_hashes`. They are never saved.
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
    is_hidden: bool = False
    paths: dict[str, str] = Field(default={}, exclude=True)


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
    metric: for a fit, what is saved as metric.json.
    """

    tables: dict[str, pd.DataFrame]
    notes: tuple[Finding, ...]
    record: Record
    studies: Mapping[str, Self] = field(default_factory=dict)
    metric: Fitted | None = None

    if not TYPE_CHECKING:  # A type checker would take any misspelt name for a table.

        def __getattr__(self, name):
            tables = vars(self).get("tables", {})
            if name in tables:
                return tables[name]
            raise AttributeError(f"These results have no table {name!r}. {suggest(name, tables)}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]
