"""Notes on ids and ratings that were read as they stand, and may not mean what they seem to."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from metaeval.data import column_names
from metaeval.data.column_names import fold
from metaeval.data.dataset import Dataset
from metaeval.data.groups import firsts, group, occurrence
from metaeval.data.layout.joined_table import JoinedTable, some_of
from metaeval.findings import Finding, mark, mark_each, mark_quoted, notice, warning
from metaeval.prose import counted, some


def doubts_about_candidates(dataset: Dataset) -> Iterator[Finding]:
    """Ids that do not identify what they seem to, and texts that were overlooked."""
    found = {role: cells.to_numpy() for role, cells in dataset.candidates.items()}
    items = group(found["item"])
    if "system" in found:
        repeated = np.flatnonzero(occurrence(group(items, found["system"])) == 1)
        shown = repeated[:5]
        keys = [
            f"({mark_quoted(item, 'item')}, {mark_quoted(system, 'system')})"
            for item, system in zip(found["item"][shown], found["system"][shown], strict=True)
        ]
        if keys:
            yield warning(
                "several_texts",
                f"A system has several texts for one item in {counted(len(repeated), 'case')}, and "
                f"each is a candidate of its own: {some_of(keys, len(repeated))}. If the item's id "
                "starts again, as in each language, give that column to --item too.",
            )
    for role in (role for role in ("source", "references") if role in found):
        codes = group(found[role])
        if len(differing := np.unique(items[codes != codes[firsts(items)][items]])):
            names = mark_each(found["item"][firsts(items)[differing[:5]]], "item")
            yield warning(
                "inputs_differ",
                f"The candidates of {counted(len(differing), 'item')} differ in their {role}, and "
                f"each keeps its own: {some_of(names, len(differing))}.",
            )
    texts = (*column_names.CANDIDATE, *column_names.TEXT, "text")
    nested = [c for c in map(str, dataset.extra) if "." in c and fold(c.split(".")[-1]) in texts]
    if nested and not dataset.has("candidate"):
        yield warning(
            "nested_texts",
            f"No candidate was found, and {counted(len(nested), 'nested field')} may hold one. Say "
            "where the rows lie with --records: `metaeval check` lists the choices.",
        )


def doubts_about_ratings(dataset: Dataset, tables: Sequence[JoinedTable]) -> Iterator[Finding]:
    for joined in tables:
        yield from _near_spellings(joined)
    yield from _models_as_raters(dataset)
    if len(dataset.ratings):
        yield from _rated_twice(dataset)


def _near_spellings(joined: JoinedTable) -> Iterator[Finding]:
    """Systems, raters and dimensions that may be one, typed in two ways."""
    for name in filter(None, (joined.roles.system, *joined.roles.rated_by)):
        spellings: dict[str, list[str]] = {}
        for label in dict.fromkeys(joined[name].labels()):
            spellings.setdefault(fold(label), []).append(label)
        alike = [
            " and ".join(mark_quoted(label, joined.kind(name)) for label in labels)
            for labels in spellings.values()
            if labels[1:]
        ]
        if alike:
            yield warning(
                "near_spellings",
                f"In column {name!r}, names that differ only in case or punctuation were kept "
                f"apart: {some(alike)}. Spell them alike if they are one.",
            )


def _rated_twice(dataset: Dataset) -> Iterator[Finding]:
    named = dataset.ratings[dataset.ratings["rater"] != ""]
    repeated = named[named.duplicated(["candidate", "dimension", "rater"])]
    if len(repeated):
        items = dataset.candidates["item"].to_numpy()[repeated["candidate"]]
        pairs = dict.fromkeys(zip(items, repeated["rater"], strict=True))
        cases = [
            f"item {mark(item, 'item')} by {mark(rater, 'rater')}"
            for item, rater in islice(pairs, 5)
        ]
        yield notice(
            "rated_twice",
            f"A rater rated the same candidate again in {counted(len(repeated), 'duplicate row')}, "
            f"and all the ratings are kept: {some_of(cases, len(repeated))}.",
        )


def _models_as_raters(dataset: Dataset) -> Iterator[Finding]:
    rated = dataset.ratings, dataset.preferences, dataset.nominal
    raters = dict.fromkeys(rater for frame in rated for rater in frame["rater"].unique())
    if models := mark_each(filter(column_names.names_a_model, raters), "rater"):
        yield warning(
            "models_as_raters",
            f"Some raters are named like models ({some(models)}), and their ratings count as "
            "people's. Drop them with --exclude, or give each a column and name it with --score. "
            "In a path for --records, `*` in place of `{rater}` does that.",
        )
