"""What an analysis is made of. Each has one line in `registry.py`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from metaeval.analyses.evidence import Run
from metaeval.analyses.outcome import Found
from metaeval.analyses.record import ResultSet
from metaeval.analyses.tables import Row
from metaeval.analyses.view import View
from metaeval.render.document import Block

SectionMaker = Callable[[View], list[Block]]


@dataclass(frozen=True)
class Analysis:
    """A part of a correlation study.

    measure: its rows and findings. `applies` says whether the study has it at all.
    sections: by title, what it shows of a dimension. One that has no blocks is left out.
    at_a_glance: what it adds to the first screen.
    """

    tables: Sequence[type[Row]]
    measure: Callable[[Run], Iterable[Found]] = lambda run: ()
    applies: Callable[[Run], bool] = lambda run: True
    sections: Mapping[str, SectionMaker] = field(default_factory=dict)
    at_a_glance: SectionMaker = lambda view: []


@dataclass(frozen=True)
class Page:
    """A study of another kind, with a report of its own. Its results hold its first table."""

    tables: Sequence[type[Row]]
    first_screen: Callable[[ResultSet], list[Block]]
    sections: Callable[[ResultSet], Iterable[Block]]
