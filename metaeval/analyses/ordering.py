"""One order for the rows of any input, so that no seeded draw or fold depends on the file's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaeval.analyses.alignment import score_sign
from metaeval.arrays import Ints
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores, as_columns
from metaeval.stats.sample import code_count

_Hashes = NDArray[np.uint64]


def in_standard_order(dataset: Dataset, scores: Sequence[Scores]) -> tuple[Dataset, list[Scores]]:
    """Sort candidates by item and system, and ratings and votes by candidate and rater.

    The column `row` still gives each candidate's place in the input.
    """
    order = candidate_order(dataset, scores)
    places = np.argsort(order)
    dataset = replace(
        dataset,
        ratings=_sorted(dataset.ratings, ["candidate"], places),
        nominal=_sorted(dataset.nominal, ["candidate"], places),
        preferences=_sorted(dataset.preferences, ["a", "b"], places),
    )
    if (order == np.arange(len(order))).all():
        return dataset, list(scores)
    reading, extra = dataset.reading, dataset.extra
    dataset = replace(
        dataset,
        candidates=dataset.candidates.take(order).reset_index(drop=True),
        extra=extra.take(order).reset_index(drop=True) if len(extra) else extra,
        reading=replace(reading, places={k: p.take(order) for k, p in reading.places.items()}),
    )
    return dataset, [each.take(order) for each in scores]


def candidate_order(dataset: Dataset, scores: Sequence[Scores]) -> Ints:
    frame = dataset.candidates
    items = _name_ranks(frame["item"])
    systems = _name_ranks(frame["system"]) if dataset.has("system") else np.zeros_like(items)
    cells = items * code_count(systems) + systems
    numbered_by_position = dataset.reading.layout.items_from not in (None, "id")
    if not numbered_by_position and pd.Index(cells).is_unique:
        return np.argsort(cells)
    # Where names do not settle it, contents do. Scores come last, so they move no rating.
    contents = _contents(dataset)
    keys = [each.values * score_sign(each) for each in [*as_columns(scores)][::-1]]
    documents = [_name_ranks(frame["document"])] if dataset.has("document") else []
    ranks = np.argsort(np.lexsort([*documents, *keys, contents]))
    if numbered_by_position:
        lowest, summed = np.full(code_count(items), len(ranks)), np.zeros_like(contents)
        np.minimum.at(lowest, items, ranks)
        np.add.at(summed, items, contents)
        return np.lexsort((ranks, systems, lowest[items], summed[items]))
    return np.lexsort((ranks, cells))


def _contents(dataset: Dataset) -> _Hashes:
    """A hash of each candidate's texts, and of its ratings and votes in any order."""
    texts = [role for role in ("system", "candidate", "source", "image") if dataset.has(role)]
    contents = _hashed(dataset.candidates[texts]) if texts else np.zeros(len(dataset), np.uint64)
    rated = ((frame, "candidate") for frame in (dataset.ratings, dataset.nominal))
    for frame, side in *rated, *((dataset.preferences, s) for s in "ab"):
        ratings = frame[["dimension", "rater", "value"]].assign(side=side)
        np.add.at(contents, frame[side].to_numpy(dtype=np.int64), _hashed(ratings))
    return contents


def _sorted(frame: pd.DataFrame, sides: list[str], places: Ints) -> pd.DataFrame:
    if frame.empty:
        return frame
    frame = frame.assign(**{side: places[frame[side].to_numpy(dtype=np.int64)] for side in sides})
    # By hash and not by value, or a rater's first rating of a candidate would be the lowest.
    keys = [_hashed(frame[[*sides, "value"]]), _name_ranks(frame["rater"])]
    keys += [*(frame[side].to_numpy() for side in sides), pd.factorize(frame["dimension"])[0]]
    return frame.take(np.lexsort(keys)).reset_index(drop=True)


def _name_ranks(names: "pd.Series[str]") -> Ints:
    """Shorter names come first, which puts item 9 before item 10."""
    codes, distinct = pd.factorize(names, sort=True)
    ranks: Ints = np.argsort(np.argsort(distinct.str.len(), kind="stable"))[codes]
    return ranks


def _hashed(frame: pd.DataFrame) -> _Hashes:
    return np.array(pd.util.hash_pandas_object(frame, index=False), dtype=np.uint64)
