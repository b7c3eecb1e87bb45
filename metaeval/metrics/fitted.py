"""A metric that `metaeval fit` learnt, and its file, metric.json.

score = worst + (best - worst) x logistic(intercept + sum over the parts of curve(part's score))
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from metaeval.arrays import Ints
from metaeval.errors import InputError
from metaeval.files import encodable
from metaeval.findings import Finding, notice, warning
from metaeval.metrics.base import About, Metric
from metaeval.metrics.composite import Composite, ScoredColumn
from metaeval.metrics.scores import Scores
from metaeval.prose import counted, listed

FITTED = "fitted"
FILE_NAME = "metric.json"
FORMAT_VERSION: Literal[1] = 1
_MOST_OUTSIDE = 0.25
_NUMBERS = re.compile(r"\[\n[-+.,\de\s]+\]")


class _Plain(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class SavedPart(_Plain):
    """Its curve joins the points (`scores`, `adds`), and is flat beyond them.

    signature: for a column, its name.
    """

    label: str
    kind: Literal["metric", "column", "plug-in"]
    signature: str
    scores: list[float]
    adds: list[float]

    @model_validator(mode="after")
    def _refuse_broken_curve(self) -> Self:
        if not 1 < len(self.scores) == len(self.adds):
            raise ValueError("scores and adds should be equally long, with two or more each")
        if any(a >= b for a, b in pairwise(self.scores)):
            raise ValueError("scores should rise")
        return self


class HeldOut(_Plain):
    """Agreement on what the fit did not see. The interval allows for the choice of metric."""

    level: str
    coefficient: str
    estimate: float | None
    low: float | None
    high: float | None
    confidence: float


class MetricFile(_Plain):
    """fitted_on: the rated outputs, as short hashes that `scoring/fitted_rows.py` reads."""

    format_version: Literal[1]
    dimension: str
    worst: float
    best: float
    intercept: float
    parts: list[SavedPart]
    held_out: dict[Literal["items", "systems"], HeldOut]
    fitted_on: Annotated[str, StringConstraints(pattern=r"^([\w+/]{8})*$")]

    @model_validator(mode="after")
    def _refuse_empty_model(self) -> Self:
        if not self.parts or self.worst == self.best:
            raise ValueError("it should have parts, and worst should differ from best")
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
            if (version := content["format_version"]) > FORMAT_VERSION and "tables" not in content:
                raise InputError(
                    f"{path} has format version {version}, and this metaeval reads up to "
                    f"{FORMAT_VERSION}. Upgrade metaeval."
                )
            return cls.model_validate(content)
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        except ValidationError as error:
            problem = error.errors()[0]
            reason = f"{'.'.join(map(str, problem['loc'])) or 'file'}: {problem['msg']}"
        except (ValueError, LookupError, TypeError, RecursionError):
            reason = "it is no JSON object with a format_version"
        raise InputError(
            f"{path} is damaged, or is not the {FILE_NAME} that `metaeval fit` writes ({reason}). "
            "Restore it, or fit again."
        )

    def write(self, path: Path) -> None:
        text = json.dumps(self.model_dump(), indent=1, ensure_ascii=False)
        text = _NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text)
        path.write_bytes(encodable(text + "\n").encode())


@dataclass(frozen=True)
class Fitted(Composite):
    """A plug-in is not among `metrics` until `with_plug_ins` is given it: a file runs no code."""

    file: MetricFile = field(kw_only=True, repr=False, hash=False)

    @classmethod
    def of(cls, file: MetricFile, built_in: Callable[[str], Metric]) -> Self:
        parts = [
            built_in(part.signature) if part.kind == "metric" else ScoredColumn(part.signature)
            for part in file.parts
        ]
        return cls(tuple(parts), file=file)

    @classmethod
    def parameters(cls) -> "list[Field[Any]]":
        return []

    @property
    def name(self) -> str:  # type: ignore[override]  # No spec can name it, but only its file.
        return FITTED

    @property
    def label(self) -> str:
        return FITTED

    @property
    def signature(self) -> str:
        """It changes with whatever decides a score."""
        file = self.file
        curves = [(part.signature, part.scores, part.adds) for part in file.parts]
        learnt = json.dumps([file.worst, file.best, file.intercept, curves])
        return f"{FITTED}(sha256={hashlib.sha256(learnt.encode()).hexdigest()[:16]})"

    @property
    def about(self) -> About:
        file = self.file
        return About(
            summary=f"Fitted to {file.dimension}, from {listed([p.label for p in file.parts])}.",
            formula="A logistic function of a sum of curves, one for each part.",
            range=f"{min(file.worst, file.best):g} to {max(file.worst, file.best):g}",
            rewards="What went with good ratings in the data that it was fitted to.",
            blind_spots="Those of its parts. It may not hold for another task, language or system.",
            citation=f"Made by `metaeval fit`. To use it, name its {FILE_NAME}.",
            higher_is_better=file.best > file.worst,
            needs=self._needs,
        )

    @property
    def columns(self) -> list[str]:
        return [part.signature for part in self.file.parts if part.kind == "column"]

    def with_plug_ins(self, label: str, named: Mapping[str, Metric]) -> Self:
        """named: by label, the metrics that the user gave beside this one."""
        by_name = {_without_folder(each.signature): each for each in named.values()} | dict(named)
        parts = list(self.metrics)
        for at, saved in enumerate(self.file.parts):
            if saved.kind != "plug-in" or isinstance(parts[at], Metric):
                continue
            found = by_name.get(saved.label) or by_name.get(_without_folder(saved.signature))
            if found is None or isinstance(found, Composite):
                raise InputError(
                    f"{label} uses the plug-in {saved.signature!r}, and no code is run unless you "
                    "name it. If you trust it, name it too, with -m or --judge."
                )
            parts[at] = found
        return replace(self, metrics=tuple(parts))

    def combine(self, label: str, parts: Sequence[Scores], systems: Ints | None) -> Scores:
        file = self.file
        total, notes = np.full(len(parts[0].values), file.intercept), list[Finding]()
        lacking, outside = [], []
        for saved, part in zip(file.parts, parts, strict=True):
            values = (part.by_dimension or {}).get(file.dimension, part).values
            total += np.interp(values, saved.scores, saved.adds)
            if np.isnan(values).any():
                lacking.append(saved.label)
            if np.mean((values < saved.scores[0]) | (values > saved.scores[-1])) > _MOST_OUTSIDE:
                outside.append(saved.label)
        if lacking:
            rows = counted(int(np.isnan(total).sum()), "row")
            text = f"The score is undefined for {rows} with none from {listed(lacking, 3, 'or')}."
            notes.append(notice("undefined_rows", text))
        if outside:
            text = (
                f"Many scores of {listed(outside)} lie outside the range that it was fitted on, so "
                "it may not hold here. Check their scale, or fit again on outputs like these."
            )
            notes.append(warning("outside_the_fit", text))
        values = file.worst + (file.best - file.worst) * (1 + np.tanh(total / 2)) / 2
        return Scores(label, values, self.about.higher_is_better, self, notes=tuple(notes))

    def require_texts_alone(self) -> None:
        if self.columns:
            raise InputError(
                f"This fitted metric reads the column {self.columns[0]!r}, and so cannot score "
                "new texts. Drop it."
            )


def _without_folder(signature: str) -> str:
    target, bracket, options = signature.partition("(")
    return re.split(r"[/\\]", target)[-1] + bracket + options
