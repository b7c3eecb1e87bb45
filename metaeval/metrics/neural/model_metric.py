"""What the model metrics share."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from metaeval.arrays import Bools, Floats
from metaeval.findings import Finding
from metaeval.metrics.base import Metric
from metaeval.metrics.batch import Batch, Pairs, distortion_notes
from metaeval.metrics.neural.loading import MODEL_LOCK, load_network, load_part, revision_of
from metaeval.metrics.neural.running import Runner

_CHARACTERS_A_STEP = 120_000  # Enough texts for full batches of one length.
_SAMPLE = 1000


@dataclass(frozen=True)
class ModelMetric(Metric):
    """model: a hub name or a folder. revision: a branch, tag or commit; once pinned, a commit."""

    model: str
    revision: str | None = None

    def anchored(self, folder: Path) -> Self:
        try:
            path = folder / Path(self.model).expanduser()
            is_elsewhere = path.is_dir() and path.absolute() != Path(self.model).absolute()
        except (OSError, RuntimeError):  # No path at all. Loading it will say so.
            return self
        return replace(self, model=str(path)) if is_elsewhere else self

    def pinned(self) -> Self:
        return replace(self, revision=revision_of(self.model, self.revision))._completed()

    def _completed(self) -> Self:
        """This metric, with the defaults that depend on the model filled in."""
        return self

    @property
    def cache_key(self) -> str:
        return self.signature

    def rows_per_step(self, batch: Batch) -> int:
        sample = range(0, len(batch), len(batch) // _SAMPLE + 1)
        characters = float(np.mean([len(batch.candidates[place]) for place in sample]))
        if "references" in self.reads:
            references = np.mean([sum(map(len, batch.references[place])) for place in sample])
            characters += float(references) * len(np.unique(batch.items)) / len(batch)
        return max(1, int(_CHARACTERS_A_STEP / max(characters, 30)))

    def count(self, batch: Batch, fitted: Any) -> Floats:
        # A study hands over one step at a time. Any other caller's memory is bounded here.
        parts = np.array_split(
            np.arange(len(batch)), len(batch) // (2 * self.rows_per_step(batch)) + 1
        )
        with MODEL_LOCK:
            metric, runner = _start(self)
            return np.vstack([metric._count(runner, batch.take(part), fitted) for part in parts])

    @abstractmethod
    def _load(self) -> Runner: ...

    @abstractmethod
    def _count(self, runner: Runner, batch: Batch, fitted: Any) -> Floats: ...

    def _config(self) -> Any:
        return load_part("AutoConfig", self.model, self.revision)

    def _load_encoder(self, config: Any) -> Any:
        kind = "AutoModelForTextEncoding" if "t5" in config.model_type else "AutoModel"
        network = load_network(kind, self.model, self.revision, config=config)
        return network.get_encoder() if hasattr(network, "decoder") else network


@lru_cache(maxsize=1)
def _start(metric: ModelMetric) -> tuple[ModelMetric, Runner]:
    """One model stays loaded from step to step."""
    completed = metric._completed()
    return completed, completed._load()


def release_model() -> None:
    _start.cache_clear()


def rows_with(pairs: Pairs, marked: Bools) -> Bools:
    """Whether a row's candidate or any of its references is among the `marked` (texts,)."""
    references = np.bincount(pairs.rows, marked[pairs.references], len(pairs.candidates))
    return marked[pairs.candidates] | (references > 0)


def reference_cosines(pairs: Pairs, vectors: Floats, refs: str = "max") -> Floats:
    """Each row's highest or mean cosine with a reference, from unit vectors (texts, width)."""
    sides = zip(pairs.candidates[pairs.rows], pairs.references, strict=True)
    cosines = np.array([vectors[one] @ vectors[other] for one, other in sides], dtype=np.float64)
    return over_references(pairs, cosines, refs)


def over_references(pairs: Pairs, values: Floats, refs: str) -> Floats:
    """Each row's `max` or `mean` of `values` (pairs,), NaN where it has no reference."""
    if refs == "mean":
        return pairs.mean(values)
    return pairs.spread(np.fmax.reduceat(values, pairs.starts[:-1][pairs.defined]))


def truncation_notes(batch: Batch, truncated: Bools) -> list[Finding]:
    cause = "a text is longer than the model takes, and only its beginning was scored"
    return distortion_notes(batch, truncated, cause)
