"""The protocol that every metric follows, and the checks of its parameters."""

from abc import ABC, abstractmethod
from dataclasses import Field, dataclass, fields, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal

from metaeval.arrays import Floats
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.metrics.batch import Batch
from metaeval.metrics.specs.syntax import spell_call
from metaeval.text.spans import Span

Need = Literal["references", "source", "image", "model"]
# The `metadata` of a parameter that applies only under some values of the others, as `data` does
# under meteor's variant=coco. A signature has it last, and leaves it out while it is None. A label
# has it only where it differs from what those others imply.
OPTIONAL = {"optional": True}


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

    Spans are (start, end) offsets of what the candidate, as given, shares with the reference at
    position `reference` of its tuple. What matched only other references is not marked.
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

    def as_read(self, batch: Batch) -> Batch:
        """The batch that `fit`, `count`, `notes` and `explain` are to be given."""
        return batch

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

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        """Say why rows are undefined, and what else would mislead on this data."""
        return []

    def explain(self, batch: Batch, fitted: Any) -> list[Explanation] | None:
        """Explain each candidate of a small batch, if this metric can."""
        return None

    def anchored(self, folder: Path) -> "Metric":
        """This metric, with its relative paths taken from `folder`."""
        return self

    def pinned(self) -> "Metric":
        """This metric, with what its spec left open filled in, such as a model's revision."""
        return self

    def rows_per_step(self, batch: Batch) -> int | None:
        """For a slow metric, how many rows to count between two reports of progress."""
        return None

    @property
    def cache_key(self) -> str | None:
        """All that decides the counts besides a row and `fitted`. None keeps them uncached."""
        return None

    @property
    def reads(self) -> tuple[Need, ...]:
        """What it reads besides the candidate, which may be more than it needs."""
        return self.about.needs

    @property
    def is_built_in(self) -> bool:
        """False where it runs a user's code, whose cost and direction are unknown."""
        return type(self).__module__.startswith(f"{__package__}.")

    @classmethod
    def parameters(cls) -> "list[Field[Any]]":
        """The fields that a spec can set. One declared with `repr=False` is private."""
        return sorted((f for f in fields(cls) if f.repr), key=lambda f: "optional" in f.metadata)

    @property
    def signature(self) -> str:
        """The name with every parameter: all that a reader needs to get the same scores."""
        values = {
            field.name: getattr(self, field.name)
            for field in self.parameters()
            if "optional" not in field.metadata or getattr(self, field.name) is not None
        }
        return spell_call(self.name, values)

    @property
    def label(self) -> str:
        """The name with the parameters that differ from their defaults."""
        try:
            plain: Metric | None = type(self)()  # Some defaults are filled in only once it is made.
        except TypeError:
            plain = None
        changed = {}
        for field in self.parameters():
            name, value = field.name, getattr(self, field.name)
            default = replace(self, **{name: None}) if "optional" in field.metadata else plain
            if default is None or value != getattr(default, name):
                changed[name] = value
        return spell_call(self.name, changed)


NO_REFERENCE = Explanation("There is no usable reference.")


def fill_unset(metric: Metric, **defaults: object) -> None:
    """Give each parameter that is None its default, so that the signature shows what is used."""
    for name, default in defaults.items():
        if getattr(metric, name) is None:
            object.__setattr__(metric, name, default)


def fix(metric: Metric, cause: str, **values: object) -> None:
    """Set parameters that `cause`, such as "tokenizer=char", leaves no choice about."""
    fill_unset(metric, **values)
    for name, value in values.items():
        if getattr(metric, name) != value:
            raise InputError(
                f"{metric.name}: {cause} implies {name}={str(value).lower()}. "
                f"Leave out {name}, or leave out {cause}."
            )


def fill_lowercase(metric: Metric, default: bool) -> None:
    """Fill in `lowercase`, about which `tokenizer=ptb` leaves no choice."""
    if getattr(metric, "tokenizer", None) == "ptb":
        fix(metric, "tokenizer=ptb", lowercase=True)
    fill_unset(metric, lowercase=default)


def check_between(metric: Metric, name: str, lowest: int, highest: int) -> None:
    value = getattr(metric, name)
    if not lowest <= value <= highest:
        raise InputError(f"{metric.name}: {name} must be from {lowest} to {highest}, not {value}.")


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"This needs {module}, from metaeval's {extra} extra. "
                f'In a clone of metaeval, run: pip install ".[{extra}]"'
            )
