"""What an analysis is made of. Each has one line in `registry.py`."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from metaeval.analyses.evidence import Evidence, Run
from metaeval.analyses.outcome import Found
from metaeval.analyses.record import ResultSet
from metaeval.analyses.tables import Row
from metaeval.analyses.view import View
from metaeval.findings import Finding
from metaeval.render.document import Block

Concluder = Callable[[Evidence, Sequence[Any]], Iterable[Finding]]
SectionMaker = Callable[[View], list[Block]]


_MOST_FAULTS = 2  # Of each kind, in a verdict.


class _OfAMetric(Protocol):
    @property
    def metric(self) -> str: ...


_F = TypeVar("_F", bound=_OfAMetric)


def _nothing(*_: object) -> list[Any]:
    return []


@dataclass(frozen=True)
class Analysis:
    """A part of a correlation study.

    measure: its rows and findings. `applies` says whether the study has it at all.
    conclude: what it tells the verdict on one dimension, given its own rows there, once the
        p-values of every `TestedRow` are corrected.
    sections: by title, what it shows of a dimension. Analyses may share a title. Tables with one
        caption are stacked over the dimensions, so a caption holds nothing of a single one.
    figures: by title, the figure that opens that section where there are several dimensions.
    at_a_glance: what it adds to the first screen.
    """

    tables: Sequence[type[Row]] = ()
    measure: Callable[[Run], Iterable[Found]] = _nothing
    applies: Callable[[Run], bool] = lambda run: True
    conclude: Concluder = _nothing
    sections: Mapping[str, SectionMaker] = field(default_factory=dict)
    at_a_glance: SectionMaker = _nothing
    figures: Mapping[str, Callable[[list[View]], list[Block]]] = field(default_factory=dict)


def is_diagnosed(run: Run) -> bool:
    return run.options.diagnose and bool(run.dimensions)


def diagnosis(
    tables: Sequence[type[Row]],
    measure: Callable[[Evidence], Iterable[Found]],
    conclude: Concluder = _nothing,
    sections: Mapping[str, SectionMaker] | None = None,
) -> Analysis:
    """An analysis of each dimension that has scored and rated outputs, unless --no-diagnose."""

    def on_each(run: Run) -> Iterator[Found]:
        for evidence in run.diagnosed:
            yield from measure(evidence)

    return Analysis(tables, on_each, is_diagnosed, conclude, sections or {})


def check(find: Callable[[Evidence], Iterable[Finding]]) -> Analysis:
    """An analysis with no table, which only has something to tell the verdict."""
    return Analysis(conclude=lambda evidence, rows: find(evidence))


@dataclass(frozen=True)
class Page:
    """A study of another kind, with a report of its own. Its results hold its first table."""

    tables: Sequence[type[Row]]
    first_screen: Callable[[ResultSet], list[Block]]
    sections: Callable[[ResultSet], Iterable[Block]]


def gravest(
    rows: Iterable[_F], size: Callable[[_F], float], key: Callable[[_F], Hashable], leader: str
) -> Iterator[list[_F]]:
    """The largest few faults, and the leader's largest. Rows with one `key` show one fault.

    The first row of each is the leader's, or else the worst.
    """
    faults: dict[Hashable, list[_F]] = {}
    for row in sorted(rows, key=size, reverse=True):
        faults.setdefault(key(row), []).append(row)
    leader_named = False
    for place, own in enumerate(faults.values()):
        own.sort(key=lambda row: row.metric != leader)
        if place < _MOST_FAULTS or (own[0].metric == leader and not leader_named):
            leader_named |= own[0].metric == leader
            yield own
