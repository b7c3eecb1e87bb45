"""Were the rated outputs drawn at random, overall or within strata? What does each stand for?

`stratify` records the strata in the column `stratum` of `Dataset.candidates`. A rating sheet's key
may have put it there already, with `stratum_size`, the outputs that each stratum was drawn from.
"""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from metaeval.analyses.options import StrataOptions
from metaeval.arrays import Bools, Floats, Ints, ratio
from metaeval.data import column_names
from metaeval.data.cells import MISSING
from metaeval.data.dataset import Dataset, resize_strata
from metaeval.errors import InputError
from metaeval.findings import Finding, blocking, mark, notice
from metaeval.metrics.scores import Scores, as_columns
from metaeval.prose import counted, in_prose
from metaeval.stats.sample import code_count
from metaeval.stats.selection import MOST_LABELS, selection_p

_SURPRISING = 0.001  # The p-value, over all signs, at which a sample is not random.
_RECORDS_RATING = re.compile(r"^(is|was|un|human)?rated|sampled|insample|annotat|label+ed|reviewed")


class Doubt(NamedTuple):
    """Why no figure about all the outputs can be given.

    within_systems: False where the only sign is that systems were rated in unequal shares, which
        leaves each system's own figures sound.
    """

    finding: Finding
    within_systems: bool = True


def design_weights(dataset: Dataset, dimension: str, *, by_system: bool = False) -> Floats | None:
    """N / n of each candidate's stratum, shape (candidates,). None where rated ones weigh alike.

    by_system: count each system's outputs apart, where the data has them all. A system's outputs
        in a stratum where it has no rating then get NaN.
    """
    if not dataset.has("stratum"):
        return None
    rated, strata = _rated(dataset, dimension), _codes(dataset.candidates["stratum"])
    if not holds_whole_strata(dataset):
        sizes = dataset.candidates["stratum_size"].to_numpy(dtype=float)
    else:
        if by_system:
            strata = strata + code_count(strata) * _role_codes(dataset, "system")
        sizes = np.bincount(strata, _in_rated_systems(dataset, rated))[strata]
    weights = ratio(sizes, np.bincount(strata, rated)[strata])
    return weights if rated.any() and (by_system or np.ptp(weights[rated]) > 0) else None


def holds_whole_strata(dataset: Dataset) -> bool:
    """False for a sheet's rows without the outputs that they were drawn from."""
    if not dataset.has("stratum_size"):
        return True
    strata = _codes(dataset.candidates["stratum"])
    return not (dataset.candidates["stratum_size"] > np.bincount(strata)[strata]).any()


def stratify(
    dataset: Dataset, scores: Sequence[Scores], options: StrataOptions
) -> tuple[Dataset, dict[str, Doubt]]:
    """The dataset with its strata, and by dimension the doubt that they leave.

    Strata come from `--strata` and a sheet's key, else from a judge's own label where that
    explains which outputs were rated.
    """
    scores = list(as_columns(scores))
    if names := [name for name in options.strata if name]:
        if len(dataset.preferences):
            raise InputError("--strata weighs rated outputs, and not votes. Leave it out.")
        dataset = _with_strata(dataset, names, scores)
    signs = _signs(dataset, scores, is_vouched_for="" in options.strata)
    if signs and not dataset.has("stratum"):
        plain, surprising = dataset, {name for own in signs.values() for name in own.features}
        for guess in _by_a_judge(plain, [each for each in scores if each.label in surprising]):
            guessed = _with_strata(plain, guess, scores)
            if signs and (left := _signs(guessed, scores)).keys() < signs.keys():
                dataset, names, signs = guessed, guess, left
    doubts = {name: _doubt(dataset, scores, names, name, own) for name, own in signs.items()}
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
        if (each.is_judge or not each.metric) and len(np.unique(each.values)) <= MOST_LABELS:
            yield [each.label]
            if dataset.has("system"):
                yield [each.label, "system"]


def _with_strata(dataset: Dataset, names: Sequence[str], scores: Sequence[Scores]) -> Dataset:
    by_label = {each.label: each.values for each in scores}
    columns = [by_label[name] if name in by_label else dataset.labels(name) for name in names]
    if dataset.has("stratum_size"):  # A sheet's strata can only be split further.
        columns.append(dataset.candidates["stratum"].to_numpy())
    strata = pd.MultiIndex.from_arrays([_codes(pd.Series(each)) for each in columns]).factorize()[0]
    candidates = resize_strata(dataset.candidates.assign(stratum=strata), dataset.candidates)
    return replace(dataset, candidates=candidates)


class _Signs(NamedTuple):
    """What shows that the rated outputs do not stand for the rest.

    unseen: the candidates in strata without a rating.
    features: the scores and columns in which rated outputs differ from the rest, surest first.
    With neither, systems were rated in unequal shares.
    """

    unseen: Ints
    features: Sequence[str] = ()

    @property
    def within_systems(self) -> bool:
        return bool(len(self.unseen) or self.features)


def _signs(
    dataset: Dataset, scores: Sequence[Scores], *, is_vouched_for: bool = False
) -> dict[str, _Signs]:
    """For each dimension that has any."""
    found, by_rated = {}, dict[bytes, _Signs | None]()
    for dimension in [*dataset.ratings["dimension"].unique(), *dataset.nominal_dimensions]:
        rated = _rated(dataset, dimension)
        if (key := rated.tobytes()) not in by_rated:  # Dimensions are often rated together.
            by_rated[key] = _signs_in(dataset, scores, rated, is_vouched_for=is_vouched_for)
        if (signs := by_rated[key]) is not None:
            found[dimension] = signs
    return found


def _signs_in(
    dataset: Dataset, scores: Sequence[Scores], rated: Bools, *, is_vouched_for: bool = False
) -> _Signs | None:
    rows = np.flatnonzero(_in_rated_systems(dataset, rated))
    if (chosen := rated[rows]).all():
        return None
    strata, systems = (_role_codes(dataset, role)[rows] for role in ("stratum", "system"))
    if len(unseen := rows[np.bincount(strata, chosen)[strata] == 0]):
        return _Signs(unseen)
    if is_vouched_for:
        return None
    nested = [_role_codes(dataset, role)[rows] for role in dict.fromkeys(["item", dataset.unit])]
    features = dict(_columns(dataset, rated)) | {each.label: each.values for each in scores}
    cells = strata * code_count(systems) + systems
    p = {
        name: selection_p(values[rows], chosen, cells, nested, systems)
        for name, values in features.items()
    }
    least = _SURPRISING / (len(p) + 1)
    if surprising := [name for name in sorted(p, key=p.__getitem__) if p[name] < least]:
        return _Signs(unseen, surprising)
    own_clusters = nested[-1] * code_count(systems) + systems
    by_system = selection_p(systems.astype(float), chosen, strata, [own_clusters])
    return _Signs(unseen) if by_system < least else None


def _doubt(
    dataset: Dataset, scores: Sequence[Scores], names: Sequence[str], dimension: str, signs: _Signs
) -> Doubt:
    """names: those of the strata so far."""
    opening = f"In {mark(dimension, 'dimension')},"
    if len(signs.unseen):
        text = (
            f"{opening} no output was rated in the stratum of row "
            f"{dataset.row_numbers(signs.unseen[:1])[0]:,}, so there is no figure about all "
            "outputs. Rate some there, or leave that stratum out with --exclude COLUMN=VALUE."
        )
        return Doubt(blocking("stratum_not_rated", text).in_brief("a stratum has no rating"))

    def flags(last: str) -> str:
        quoted = (shlex.quote(name) if name else '""' for name in (*names, last))
        return " ".join(f"--strata {name}" for name in quoted)

    def explains(column: str) -> bool:
        tried = _with_strata(dataset, [*names, column], scores)
        left = _signs_in(tried, scores, _rated(dataset, dimension))
        return left is None or not left.within_systems

    features = signs.features or ["system"]
    if column := next(filter(explains, features), ""):
        remedy = f"its values, give {flags(column)}"
    else:
        remedy = "the values of other columns, or a judge's labels, name each with --strata"
    text = (
        f"{opening} the rated outputs are not a random sample: they differ from the unrated ones "
        f"in {column or features[0]!r}. So there is no figure about all outputs. If they were "
        f"drawn at random within {remedy}. If it is chance, or the drawing made that column, give "
        f"{flags('')}. Otherwise draw a sheet with `metaeval sample`."
    )
    return Doubt(
        blocking("sample_not_random", text).in_brief("the rated outputs are not random"),
        signs.within_systems,
    )


def _columns(dataset: Dataset, rated: Bools) -> Iterator[tuple[str, Floats]]:
    """What each other column can show of how outputs were chosen. An empty cell is NaN."""
    for name, cells in dataset.extra.items():
        if name in dataset.reading.conflicts:
            continue
        texts = cells.astype(str)
        codes, labels = pd.factorize(texts.mask(cells.isna() | texts.str.lower().isin(MISSING)))
        if len(labels) < 2 or _records_rating(str(name), codes, rated):
            continue
        numbers = pd.to_numeric(pd.Series(labels), errors="coerce")
        is_an_id = column_names.is_id(str(name)) or column_names.is_bookkeeping(str(name))
        if len(labels) <= MOST_LABELS:
            values = np.arange(len(labels))
        elif numbers.notna().all() and not is_an_id and not numbers.is_monotonic_increasing:
            values = numbers.to_numpy()
        else:  # To rate equal numbers of many labels favours the rare ones.
            values = np.bincount(codes[codes >= 0])
        yield str(name), np.where(codes < 0, np.nan, values[codes])


def _records_rating(name: str, codes: Ints, rated: Bools) -> bool:
    """A column such as `sampled` or `n_ratings`, with one value that stands for "not rated"."""
    if not (_RECORDS_RATING.search(column_names.fold(name)) or column_names.is_bookkeeping(name)):
        return False
    is_blank = codes + 1 == np.bincount(codes[~rated] + 1).argmax()
    return bool(not rated[is_blank].any() and rated[~is_blank].mean() > 0.5)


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
