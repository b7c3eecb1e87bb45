"""The protocol that every metric follows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal

from metaeval.arrays import Floats
from metaeval.metrics.batch import Batch

Need = Literal["references", "source", "image", "model"]
Span = tuple[int, int]


@dataclass(frozen=True)
class About:
    """What `metaeval metrics`, docs/metrics.md and the methods paragraph say of a metric."""

    summary: str
    formula: str
    range: str
    rewards: str
    blind_spots: str
    citation: str
    higher_is_better: bool = True
    needs: tuple[Need, ...] = ("references",)


@dataclass(frozen=True)
class Explanation:
    """Why one candidate got its score.

    Spans are (start, end) offsets of what matched, in the candidate as given and in the
    reference at position `reference` of its tuple.
    """

    text: str
    candidate_spans: tuple[Span, ...] = ()
    reference: int | None = None
    reference_spans: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Metric(ABC):
    """A metric turns a batch into summable counts, and counts into a score.

    Its fields are its parameters: the options of a spec, and its signature. A subclass that
    sets `name` is found by that name, in whichever module of this package it stands.
    """

    name: ClassVar[str]

    @property
    @abstractmethod
    def about(self) -> About: ...

    def fit(self, batch: Batch) -> Any:
        """Learn what depends on all the data, such as IDF. Runs once, before any sharding."""
        return None

    @abstractmethod
    def count(self, batch: Batch, fitted: Any) -> Floats:
        """Return counts of shape (candidates, k). A line depends on no other line of the batch."""

    def score(self, counts: Floats) -> Floats:
        """Map counts (candidates, k) to scores (candidates,), NaN where undefined."""
        return counts[:, 0]

    @property
    def has_corpus_score(self) -> bool:
        """Whether a system's score is `corpus_score` of its summed counts, and not a mean."""
        return False

    def corpus_score(self, counts: Floats) -> Floats:
        """Map summed counts (groups, k) to scores (groups,)."""
        return self.score(counts)

    def notes(self, batch: Batch, counts: Floats) -> list[str]:
        """Say why rows are undefined, and what else would mislead on this data."""
        return []

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation] | None:
        """Explain each candidate of a small batch, if this metric can."""
        return None

    @property
    def signature(self) -> str:
        """The name with every parameter: all that a reader needs to get the same scores."""
        parameters = ",".join(f"{f.name}={_spell(getattr(self, f.name))}" for f in fields(self))
        return f"{self.name}({parameters})" if parameters else self.name


def _spell(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) or value is None else str(value)
