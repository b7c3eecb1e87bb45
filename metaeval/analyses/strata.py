"""Were the rated outputs drawn at random, overall or within strata? What does each stand for?

`stratify` records the strata in the column `stratum` of `Dataset.candidates`. A rating sheet's key
may have put it there already, with `stratum_size`, the outputs that each stratum was drawn from.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from metaeval.analyses.options import StrataOptions
from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.findings import Finding, blocking, mark, notice
from metaeval.metrics.scores import Scores, as_columns
from metaeval.prose import counted, in_prose
from metaeval.stats.sample import code_count
from metaeval.stats.selection import selection_p

_MOST_LABELS = 50  # A column with more is an id or a text, and a score with more is continuous.
_SURPRISING = 0.001  # The p-value, over all signs, at which a sample is not random.


class Doubt(NamedTuple):
    """Why no figure about all the outputs can be given.

    within_systems: False where the only sign is that systems were rated in unequal shares, which
        leaves each system's own figures sound.
    """

    finding: Finding
    within_systems: bool = True


def design_weights(dataset: Dataset, dimension: str) -> Floats | None:
    """N / n of each candidate's stratum, shape (candidates,). None where rated ones weigh alike."""
    if not dataset.has("stratum"):
        return None
    rated, strata = _rated(dataset, dimension), _codes(dataset.candidates["stratum"])
    sizes = np.bincount(strata, _in_rated_systems(dataset, rated))[strata]
    if dataset.has("stratum_size"):
        sizes = dataset.candidates["stratum_size"].to_numpy(dtype=float)
    weights = ratio(sizes, np.bincount(strata, rated)[strata])
    return weights if rated.any() and np.ptp(weights[rated]) > 0 else None


def stratify(
    dataset: Dataset, scores: Sequence[Scores], options: StrataOptions
) -> tuple[Dataset, dict[str, Doubt]]:
    """The dataset with its strata, and by dimension the doubt that they leave.

    Strata come from `--strata`, else from a sheet's key, else from a judge's own label where that
    explains which outputs were rated.
    """
    scores = list(as_columns(scores))
    if names := [name for name in options.strata if name]:
        if len(dataset.preferences):
            raise InputError("--strata weighs rated outputs, and not votes. Leave it out.")
        dataset = _with_strata(dataset, names, scores)
    doubts = _doubts(dataset, scores, is_vouched_for="" in options.strata)
    if doubts and not dataset.has("stratum"):
        for guess in _by_a_judge(dataset, scores):
            guessed = _with_strata(dataset, guess, scores)
            if not _doubts(guessed, scores, is_vouched_for=False):
                dataset, names, doubts = guessed, guess, {}
                break
    dimensions = [*dataset.dimensions, *dataset.nominal_dimensions]
    if any(design_weights(dataset, name) is not None for name in dimensions):
        dataset = dataset.noting(_weighted(dataset, names))
    return dataset, doubts


def _weighted(dataset: Dataset, names: Sequence[str]) -> Finding:
    source = in_prose([repr(name) for name in names]) if names else "the sheet's key"
    strata = counted(dataset.candidates["stratum"].nunique(), "stratum", "strata")
    return notice(
        "weighted_by_strata",
        f"Outputs were rated in unequal shares of {strata}, by {source}. Each rated output is "
        "weighed by the outputs that it stands for, so the figures are about them all.",
    )


def _by_a_judge(dataset: Dataset, scores: Sequence[Scores]) -> Iterator[list[str]]:
    for each in scores:
        if (each.is_judge or not each.metric) and len(np.unique(each.values)) <= _MOST_LABELS:
            yield [each.label]
            if dataset.has("system"):
                yield [each.label, "system"]


def _with_strata(dataset: Dataset, names: Sequence[str], scores: Sequence[Scores]) -> Dataset:
    by_label = {each.label: each.values for each in scores}
    columns = [by_label[name] if name in by_label else dataset.labels(name) for name in names]
    strata = pd.MultiIndex.from_arrays([_codes(pd.Series(each)) for each in columns]).factorize()[0]
    candidates = dataset.candidates.drop(columns="stratum_size", errors="ignore")
    return replace(dataset, candidates=candidates.assign(stratum=strata))


def _doubts(dataset: Dataset, scores: Sequence[Scores], is_vouched_for: bool) -> dict[str, Doubt]:
    doubts = {}
    for dimension in [*dataset.ratings["dimension"].unique(), *dataset.nominal_dimensions]:
        rated = _rated(dataset, dimension)
        rows = np.flatnonzero(_in_rated_systems(dataset, rated))
        if rated[rows].all():
            continue
        name, strata = mark(dimension, "dimension"), _role_codes(dataset, "stratum")[rows]
        if len(unseen := rows[np.bincount(strata, rated[rows])[strata] == 0]):
            text = (
                f"In {name}, no output was rated in the stratum of row "
                f"{dataset.row_numbers(unseen[:1])[0]:,}, so there is no figure about all outputs. "
                "Rate some there, or leave that stratum out with --exclude COLUMN=VALUE."
            )
            doubts[dimension] = Doubt(blocking("stratum_not_rated", text))
        elif not is_vouched_for and (sign := _clearest_sign(dataset, scores, rated, rows)):
            doubts[dimension] = Doubt(_not_random(dataset, name, sign), sign != "system")
    return doubts


def _not_random(dataset: Dataset, dimension: str, sign: str) -> Finding:
    has_labels = sign == "system" or sign in _labelled_columns(dataset)
    column = shlex.quote(sign) if has_labels else "COLUMN"
    verb = "add" if dataset.has("stratum") else "give"
    return blocking(
        "sample_not_random",
        f"In {dimension}, the rated outputs are not a random sample: they differ from the unrated "
        f"ones in {sign!r}. So there is no figure about all outputs. If they were drawn at random "
        f"within the values of a column, {verb} --strata {column}. If it is chance, {verb} "
        '--strata "". Otherwise draw a sheet with `metaeval sample`.',
    )


def _clearest_sign(dataset: Dataset, scores: Sequence[Scores], rated: Bools, rows: Ints) -> str:
    """The score or column in which rated outputs differ most surely from the rest, or ""."""
    strata, systems, clusters = (
        _role_codes(dataset, role)[rows] for role in ("stratum", "system", dataset.unit)
    )
    features = {each.label: each.values[rows] for each in scores}
    features |= {
        name: codes[rows]
        for name, codes in _labelled_columns(dataset).items()
        if name not in features
    }
    cells = strata * code_count(systems) + systems
    p = {
        name: selection_p(values, rated[rows], cells, clusters, systems)
        for name, values in features.items()
    }
    least = _SURPRISING / (len(p) + 1)
    if p and min(p.values()) < least:
        # Of several sure signs, a column of labels can be named as the strata.
        labelled = [name for name in _labelled_columns(dataset) if p[name] < least]
        return min(labelled or p, key=p.__getitem__)
    by_system = selection_p(systems.astype(float), rated[rows], strata, clusters)
    return "system" if by_system < least else ""


def _labelled_columns(dataset: Dataset) -> Mapping[str, Floats]:
    """The other columns that have few values, as codes. An empty cell is NaN."""
    found = {}
    for name in dataset.extra.columns:
        if name not in dataset.reading.conflicts:
            cells = dataset.extra[name]
            codes, labels = pd.factorize(cells.astype(str).where(cells.notna() & cells.ne("")))
            if 1 < len(labels) <= _MOST_LABELS:
                found[str(name)] = np.where(codes < 0, np.nan, codes)
    return found


def _rated(dataset: Dataset, dimension: str) -> Bools:
    rated = np.zeros(len(dataset), dtype=bool)
    for frame in dataset.ratings, dataset.nominal:
        rated[frame.loc[frame["dimension"] == dimension, "candidate"].to_numpy(np.int64)] = True
    return rated


def _in_rated_systems(dataset: Dataset, rated: Bools) -> Bools:
    """A system that nobody rated was not sampled from."""
    systems = _role_codes(dataset, "system")
    return np.bincount(systems, rated)[systems] > 0


def _role_codes(dataset: Dataset, role: str) -> Ints:
    """All 0 where the data has no such column."""
    return _codes(dataset.candidates[role]) if dataset.has(role) else np.zeros(len(dataset), int)


def _codes(values: "pd.Series[str]") -> Ints:
    return pd.factorize(values, use_na_sentinel=False)[0].astype(np.int64)
