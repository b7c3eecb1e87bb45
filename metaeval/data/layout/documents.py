"""The document of each item: what intervals resample, where items come in groups."""

import shlex
from dataclasses import replace

import numpy as np

from metaeval.data import column_names
from metaeval.data.cells import is_missing
from metaeval.data.dataset import Dataset
from metaeval.data.groups import Cells, constant, disagreement, firsts, group, map_distinct
from metaeval.data.table import Column, File, Locations, shown
from metaeval.errors import InputError
from metaeval.findings import notice
from metaeval.prose import counted

_INDEPENDENT = 'treat items as independent with --document ""'


def find_documents(dataset: Dataset, name: str | None) -> Dataset:
    """As `with_documents`. Without a name, the first known column that groups items is taken."""
    if name is not None:
        return with_documents(dataset, name)
    unfit = []
    for column in column_names.matching(_columns(dataset), column_names.DOCUMENT):
        try:
            found = with_documents(dataset, column)
        except InputError:  # It may be something else, such as what each system retrieved.
            unfit.append(column)
            continue
        documents, items = found.count("document"), found.count("item")
        if 0 < documents < items:
            text = (
                f"Column {column!r} groups the {items:,} items into {documents:,} documents, which "
                f"are resampled whole. Name another with --document, or {_INDEPENDENT}."
            )
            return found.noting(notice("documents_guessed", text))
    if not unfit:
        return dataset
    text = (
        f"Column {unfit[0]!r} does not give each item one document, so items are taken as "
        "independent. If it is meant to, name it with --document to see where it fails."
    )
    return dataset.noting(notice("documents_not_taken", text))


def with_documents(dataset: Dataset, name: str | None) -> Dataset:
    """name: that of their column, "" for no documents, or None for those that the data has."""
    if name:
        dataset = _from_column(dataset, column_names.require(name, _columns(dataset), dataset.name))
    if not dataset.has("document"):
        return dataset
    if name == "":
        return _without_documents(dataset)
    if dataset.count("document") == 1:
        text = "All items lie in one document. Items are resampled, so figures speak of it alone."
        return _without_documents(dataset).noting(notice("one_document", text))
    return dataset


def _without_documents(dataset: Dataset) -> Dataset:
    without = replace(dataset, candidates=dataset.candidates.drop(columns="document"))
    return _naming(without, None)


def _naming(dataset: Dataset, column: str | None) -> Dataset:
    layout = replace(dataset.reading.layout, document=column)
    return replace(dataset, reading=replace(dataset.reading, layout=layout))


def _columns(dataset: Dataset) -> dict[str, str | None]:
    """The columns that could name documents, each with the role that it has already, if any."""
    roles = list(filter(dataset.has, ("item", "system", "source", "image", "document")))
    found: dict[str, str | None] = {role: role for role in roles}
    for table in dataset.reading.layout.tables:
        taken = table.roles.by_role()
        found |= {taken[role][0]: role for role in roles if len(taken.get(role, ())) == 1}
    return found | dict.fromkeys(map(str, dataset.extra.columns))


def _column(dataset: Dataset, name: str) -> Column:
    role = _columns(dataset)[name]
    if role is None:
        return dataset.column(name)
    rows = dataset.candidates["row"].to_numpy()
    places = dataset.reading.rows
    places = places.take(rows) if places else Locations.of(File(dataset.name), rows)
    return Column(name, dataset.candidates[role].to_numpy(dtype=object), places)


def _from_column(dataset: Dataset, name: str) -> Dataset:
    names = dataset.candidates["item"].to_numpy(dtype=object)
    column, items = _column(dataset, name), group(names)
    documents = _of_items(column, names)
    is_alone = documents == ""
    if is_alone.any():
        named = documents[~is_alone]
        if len(set(named)) == len(named):
            raise InputError(
                f"{column.place(firsts(items)[is_alone.argmax()])} is empty, and no two items "
                "share a document. If an empty cell stands for the one above, give --fill-down "
                f"{shlex.quote(name)}. Otherwise name another column, or {_INDEPENDENT}."
            )
        documents[is_alone] = "item " + names[firsts(items)][is_alone]
        text = (
            f"Column {name!r} is empty for {counted(int(is_alone.sum()), 'item')}, and each is a "
            "document of its own."
        )
        dataset = dataset.noting(notice("items_without_document", text))
    documents = documents[items]
    tables = dataset.reading.layout.tables
    if name != "file" and any(table.each_file == "set" for table in tables):
        documents = dataset.column("file").labels() + "/" + documents  # Ids start again in each.
    candidates = dataset.candidates.assign(document=documents).astype({"document": object})
    return _naming(replace(dataset, candidates=candidates), name)


def _of_items(column: Column, names: Cells) -> Cells:
    """Each item's document, or "". names: each candidate's item."""
    items, labels = group(names), column.labels()
    filled = np.flatnonzero(~map_distinct(is_missing, labels).astype(bool))
    if (found := disagreement(items[filled], labels[filled])).groups:
        row, earlier = filled[[found.row, found.earlier]]
        raise InputError(
            f"{column.place(row)}: item {shown(names[row])} lies in {shown(labels[row])}, and "
            f"{column.places.name(earlier)} has it in {shown(labels[earlier])}. If these are "
            f"two items with one number or text, give --item {shlex.quote(column.name)} and --item "
            f"with the column of that. Otherwise make them agree, or {_INDEPENDENT}."
        )
    documents = constant("", int(items.max()) + 1)
    documents[items[filled]] = labels[filled]
    return documents
