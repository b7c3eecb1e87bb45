"""The regressors of the check for bias, and the terms that it reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from metaeval.analyses.diagnosis.groupings import BLANK, OTHER, Grouping, largest_groups
from metaeval.analyses.diagnosis.sample import DiagnosisSample, centre_within, units_for_test
from metaeval.arrays import Bools, Floats, Ints

Factor = Literal["length", "system", "group"]


class Term(NamedTuple):
    """by: for a group of systems, its column. units: as `units_for_test` gives them."""

    factor: Factor
    name: str
    n: int
    units: int
    by: str = ""
    longer_by: float = nan


class _Block(NamedTuple):
    """One factor's part of a `Model`, not yet centred."""

    columns: Floats
    contrasts: Floats
    terms: list[Term]


@dataclass(frozen=True, eq=False)
class Model:
    """The regressors other than the rating, on the rows of a sample that are `kept`.

    groups, weights: (kept rows,). The regression is within groups.
    raw: (k, kept rows), with log length first if it is a term. contrasts: (terms, k).
    """

    kept: Bools
    groups: Ints
    weights: Floats
    raw: Floats
    contrasts: Floats
    terms: list[Term]

    @cached_property
    def columns(self) -> Floats:
        return self._prepared(self.raw)

    def centre(self, values: Floats) -> Floats:
        """Rows of `values` (rows, sample), centred and scaled for weighted least squares."""
        return self._prepared(values[:, self.kept])

    def _prepared(self, values: Floats) -> Floats:
        return centre_within(self.groups, values, self.weights) * np.sqrt(self.weights)

    def residuals(self, values: Floats) -> Floats:
        """What the columns leave unexplained of centred `values`, shape (rows, kept rows)."""
        slopes = np.linalg.solve(self.columns @ self.columns.T, self.columns @ values.T)
        left: Floats = values - slopes.T @ self.columns
        return left

    def of(self, factor: Factor) -> Bools:
        return np.array([term.factor == factor for term in self.terms])

    def system_means(self, values: Floats) -> Floats:
        """Each tested system's mean of log length, and then of each row of centred `values`.

        The model must have length and systems. Shape (1 + rows, systems), up to a constant a row.
        """
        length, systems = self.columns[:1], self.columns[1:]
        levels = np.linalg.solve(systems @ systems.T, systems @ np.vstack([length, values]).T)
        count = self.of("system").sum()
        means: Floats = (self.contrasts[self.of("system"), 1:] @ levels).T * (count - 1) / count
        return means


def fullest_model(
    sample: DiagnosisSample, kept: Bools, families: Sequence[Grouping]
) -> Model | None:
    """The fullest model that the data can tell apart, or None."""
    from scipy.linalg import block_diag

    units = units_for_test(sample.items, sample.sampling, kept)
    if not units or np.ptp(sample.ratings[kept]) == 0:
        return None
    items, weights = sample.items[kept], sample.weights[kept]
    systems, groupings = _system_terms(sample, kept, families), [np.zeros_like(items)]
    if sample.aligned.votes:
        groupings = [np.arange(len(items)) // 2]
    # Where outputs were drawn one by one, a row's weight does not undo the choice of its rivals.
    elif sample.shares_items and sample.weighs_whole_items:
        groupings.insert(0, items)
    for with_length, with_systems in ((True, True), (False, True), (True, False)):
        for groups in groupings:
            length = _length_term(sample, kept, groups, units) if with_length else None
            blocks = [block for block in (length, systems if with_systems else None) if block]
            if not blocks:
                continue
            model = Model(
                kept,
                groups,
                weights,
                np.vstack([block.columns for block in blocks]),
                block_diag(*(block.contrasts for block in blocks)),
                [term for block in blocks for term in block.terms],
            )
            if np.linalg.eigvalsh(model.columns @ model.columns.T)[0] > 1e-6:
                return model
    return None


def _length_term(sample: DiagnosisSample, kept: Bools, groups: Ints, units: int) -> _Block | None:
    """The effect is for a usual difference in length, which within items may be small."""
    if sample.words is None or np.ptp(sample.words[kept]) == 0:
        return None
    logs, weights = np.log(np.maximum(sample.words[kept], 0.5))[None], sample.weights[kept]
    step = np.sqrt(np.average(centre_within(groups, logs, weights)[0] ** 2, weights=weights))
    term = Term("length", "length", logs.size, units, longer_by=np.expm1(step))
    return _Block(logs, np.array([[step]]), [term])


def _system_terms(
    sample: DiagnosisSample, kept: Bools, families: Sequence[Grouping]
) -> _Block | None:
    """Each system, and each group of systems, against the mean of the other systems."""
    if sample.systems is None:
        return None
    codes, names = largest_groups(sample.systems[kept], sample.aligned.system_names)
    members, rows = codes == np.arange(len(names))[:, None], np.flatnonzero(kept)

    def units(systems: Bools) -> int:
        return units_for_test(sample.items, sample.sampling, rows[systems[codes]])

    singles = np.eye(len(names), dtype=bool)
    tested = np.array([name != OTHER and units(singles[at]) > 0 for at, name in enumerate(names)])
    if len(names) < 2 or not tested.any():
        return None

    def sides() -> Iterator[tuple[Factor, str, str, Bools]]:
        for at in np.flatnonzero(tested):
            yield "system", names[at], "", singles[at]
        for family in families:
            group_of = family.codes[rows[members.argmax(axis=1)]]
            for code, name in enumerate(family.names):
                own = tested & (group_of == code)
                if name not in (BLANK, OTHER) and 0 < own.sum() < tested.sum():
                    yield "group", name, family.by, own

    # A system that was rated only a few times would make the mean of the others unsteady.
    rivals = tested if tested.sum() > 1 else np.ones_like(tested)
    contrasts, terms = [], []
    for factor, name, by, own in sides():
        others = rivals & ~own
        contrasts.append(own / own.sum() - others / others.sum())
        terms.append(Term(factor, name, int(own[codes].sum()), units(own), by))
    return _Block(members[1:].astype(float), np.array(contrasts)[:, 1:], terms)
