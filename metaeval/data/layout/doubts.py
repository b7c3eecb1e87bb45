"""Notes on ids and ratings that were read as they stand, and may not mean what they seem to."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from metaeval.data import column_names
from metaeval.data.assembly.links import Link
from metaeval.data.dataset import Dataset
from metaeval.data.groups import firsts, group, occurrence
from metaeval.data.missing_codes import code_among
from metaeval.data.words import word
from metaeval.wording import layout as say_of_rows
from metaeval.wording import ratings as say

# A column that splits a candidate's rows into more parts than this only numbers them.
_MOST_DIMENSIONS = 20


def input_warnings(dataset: Dataset, links: Sequence[Link]) -> Iterator[str]:
    yield from _uneven_items(dataset)
    if not dataset.has("candidate"):
        texts = (*column_names.CANDIDATE, *column_names.TEXT, "text")
        nested = [
            str(c) for c in dataset.extra if column_names.fold(str(c).split(".")[-1]) in texts
        ]
        if nested := [name for name in nested if "." in name]:
            yield say_of_rows.nested_texts(len(nested))
    for link in links:
        yield from _near_spellings(link)
        if link.roles.is_rated:
            yield from (*_rejected_work(link), *_hidden_dimension(link))
    rated = dataset.ratings, dataset.preferences, dataset.nominal
    raters = dict.fromkeys(rater for frame in rated for rater in frame["rater"].unique())
    if models := list(filter(column_names.names_a_model, raters)):
        yield say.models_as_raters(models)
    if len(dataset.ratings):
        yield from (*_rated_twice(dataset), *_codes_for_missing(dataset.ratings))
        for name in dataset.ratings["dimension"].unique():
            if column_names.suggests_low_is_good(name) and name not in dataset.lower_is_better:
                yield say.lower_may_be_better(name)


def _uneven_items(dataset: Dataset) -> Iterator[str]:
    """Ids that do not identify what they seem to."""
    found = {role: cells.to_numpy() for role, cells in dataset.candidates.items()}
    items = group(found["item"])
    if "system" in found:
        repeated = np.flatnonzero(occurrence(group(items, found["system"])) == 1)
        if len(repeated):
            keys = [[found["item"][at], found["system"][at]] for at in repeated[:5]]
            yield say_of_rows.several_texts(len(repeated), keys)
    for role in (role for role in ("source", "references") if role in found):
        codes = group(found[role])
        if len(differing := np.unique(items[codes != codes[firsts(items)][items]])):
            names = found["item"][firsts(items)[differing[:5]]].tolist()
            yield say_of_rows.inputs_differ(len(differing), role, names)


def _near_spellings(link: Link) -> Iterator[str]:
    """Systems, raters and dimensions that may be one, typed in two ways."""
    for name in filter(None, (link.roles.system, *link.roles.rated_by)):
        spellings: dict[str, list[str]] = {}
        for label in dict.fromkeys(link[name].labels()):
            spellings.setdefault(column_names.fold(label), []).append(label)
        if alike := [found for found in spellings.values() if found[1:]]:
            yield say_of_rows.near_spellings(name, alike)


def _rejected_work(link: Link) -> Iterator[str]:
    for name in column_names.matching(link.table.columns, ("assignmentstatus",)):
        statuses = link[name].labels()
        if rejected := [status for status in set(statuses) if word(status) == "rejected"]:
            yield say.rejected_work(link.table.name, int(np.isin(statuses, rejected).sum()), name)


def _hidden_dimension(link: Link) -> Iterator[str]:
    """A column without a role, with a few values, that alone tells a candidate's ratings apart."""
    roles = link.roles
    if roles.dimension or roles.votes or link.layout.repeated_rows != "ratings":
        return
    cases = group(link.candidates, *([link[roles.rater].cells] if roles.rater else []))
    repeats = len(cases) - cases.max() - 1
    if repeats < len(cases) / 3:
        return
    for name in (name for name in link.table.columns if name not in roles.taken):
        cells = link[name].cells
        if len(set(cells)) <= _MOST_DIMENSIONS and group(cases, cells).max() + 1 == len(cases):
            values = list(dict.fromkeys(link[name].labels()))
            yield say.ratings_pooled(name, values, bool(roles.rater))


def _rated_twice(dataset: Dataset) -> Iterator[str]:
    named = dataset.ratings[dataset.ratings["rater"] != ""]
    repeated = named[named.duplicated(["candidate", "dimension", "rater"])]
    if len(repeated):
        items = dataset.candidates["item"].to_numpy()[repeated["candidate"]]
        pairs = dict.fromkeys(zip(items, repeated["rater"], strict=True))
        yield say.rated_twice(len(repeated), list(pairs)[:5])


def _codes_for_missing(ratings: pd.DataFrame) -> Iterator[str]:
    for name, values in ratings.groupby("dimension", sort=False)["value"]:
        if (code := code_among(values.to_numpy())) is not None:
            others, times = values[values != code], int((values == code).sum())
            yield say.code_for_no_rating(str(name), code, times, others.min(), others.max())
