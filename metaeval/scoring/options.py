"""Options that say what is scored, and where."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, field_validator

from metaeval.data.options import CellText, ScaleOptions
from metaeval.options import Many, SeedOptions, WorkerOptions, option

BASELINE = "length"


@dataclass(frozen=True)
class Labelled:
    """A metric, under the name that tables and figures give it."""

    label: str
    choice: Any


def label_of(metric: Any) -> str:
    """A spec as it was typed, a function's name, or a metric object's shortest spec."""
    if isinstance(metric, str):
        return metric.strip()
    for attribute in ("label", "__name__"):
        if isinstance(getattr(metric, attribute, None), str):
            return str(getattr(metric, attribute))
    wrapped = getattr(metric, "func", None)  # functools.partial
    return type(metric).__name__ if wrapped is None else label_of(wrapped)


def _names_a_metric(value: Any) -> Any:
    if isinstance(value, Labelled):
        return Labelled(value.label, _names_a_metric(value.choice))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str) or callable(value) or hasattr(value, "signature"):
        return value
    raise ValueError(f"{value!r} is neither a spec such as 'bleu', a function nor a metric")


def _with_labels(value: Any) -> Any:
    """A mapping, alone or in a list, gives labels to metrics."""
    return [
        Labelled(str(label), each) if isinstance(part, Mapping) else each
        for part in (value if isinstance(value, list | tuple) else [value])
        for label, each in (part.items() if isinstance(part, Mapping) else [("", part)])
    ]


def _as_column_names(value: Any) -> Any:
    named = _with_labels(value)
    return [f"{each.label}={each.choice}" if isinstance(each, Labelled) else each for each in named]


def _as_judges(value: Any) -> Any:
    return [
        f"{each.label}={each.choice}"
        if isinstance(each, Labelled) and type(each.choice) is str
        else each
        for each in _with_labels(value)
    ]


# A spec, a function or a `Metric`. It is saved as its label.
MetricChoice = Annotated[Any, AfterValidator(_names_a_metric), PlainSerializer(label_of)]
MetricChoices = Annotated[Many[MetricChoice], BeforeValidator(_with_labels)]
ColumnNames = Annotated[Many[str], BeforeValidator(_as_column_names)]


class MetricOptions(WorkerOptions):
    metrics: MetricChoices = option(
        (),
        "A metric: bleu, rougeL(refs=mean), file.py:function, metric.json. LABEL=SPEC names it. "
        "Default: those that suit the data.",
        flags="-m --metric",
    )
    add_metrics: MetricChoices = option(
        (),
        "A metric beside a set's own or the default ones. NAME=SPEC replaces the one called NAME.",
        flags="--add-metric",
    )
    max_tokens: int = option(20_000, "Refuse a text with more tokens than this.", ge=1)
    cache: bool = option(True, "Keep and reuse the scores of models, and of plug-ins that ask.")
    on_error: Literal["stop", "count"] = option(
        "stop", "Whether a plug-in that raises an error stops the run, or counts as a failure."
    )
    scheduler: str | None = option(None, "Address of a Dask scheduler that is to do the scoring.")


class ScoringOptions(MetricOptions, ScaleOptions):
    scores: ColumnNames = option(
        (),
        "Column of scores or of a judge's replies, or a pattern such as 'Bleu_*'. "
        "LABEL=COLUMN names it.",
        flags="--score",
    )
    judges: Annotated[Many[MetricChoice], BeforeValidator(_as_judges)] = option(
        (), "Column, pattern or plug-in that answers on the raters' own scale.", flags="--judge"
    )
    swapped: dict[str, str] = option(
        {}, "JUDGE=COLUMN: its votes with the sides exchanged, naming the slot as it was shown."
    )
    mapped_back: bool = option(
        False, "The swapped votes already name the sides in the first order."
    )
    score_pattern: str | None = option(
        None, "Regular expression whose group is the grade in a reply. Default: the usual forms."
    )

    @field_validator("score_pattern")
    @classmethod
    def _refuse_pattern_without_group(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not re.compile(pattern).groups:
                raise ValueError(r"put the grade in parentheses, as in 'Score: (\d)'")
        except re.error as error:
            raise ValueError(f"it is no regular expression ({error})") from None
        return pattern


def _at_commas(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


class SweepOptions(SeedOptions):
    sweep: dict[
        str, Annotated[Many[CellText], Field(min_length=1), BeforeValidator(_at_commas)]
    ] = option(
        {}, "Also measure at these values of a metric's option, or of `references`: order=1,2,3."
    )
    sweep_choices: int = option(5, "Random choices of references that a sweep averages.", ge=1)
