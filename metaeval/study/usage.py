"""Which options each command uses. Its flags, its keywords and its record all follow from this.

A flag or a keyword that the command does not use is refused. A study file and a catalogue set's
protocol serve every command, so each takes from them what it uses.
"""

from collections.abc import Collection, Iterable
from typing import Literal

from metaeval.analyses.options import CompareOptions, DiagnosisOptions, JudgeOptions, ProbeOptions
from metaeval.data.options import ReadOptions
from metaeval.errors import InputError
from metaeval.options import Options
from metaeval.prose import in_prose
from metaeval.report.options import ReportOptions
from metaeval.scoring.options import MetricOptions, ScoringOptions
from metaeval.study.model import RunOptions, SampleOptions, Study, SuiteOptions

# A name with brackets is a function that has no command of the same meaning.
Command = Literal[
    "run",
    "fit",
    "estimate",
    "compare",
    "score",
    "score --system-scores",
    "probe",
    "sample",
    "export",
    "check",
    "report",
    "evaluate()",
    "score()",
    "score_systems()",
    "score_text()",
    "correlate()",
    "load()",
]


def _names(*parts: type[Options] | str) -> tuple[str, ...]:
    groups = ([part] if isinstance(part, str) else part.model_fields for part in parts)
    return tuple(dict.fromkeys(name for group in groups for name in group))


_COLUMNS = ("scores", "score_pattern")
_RUN = _names(
    ScoringOptions,
    ReadOptions,
    DiagnosisOptions,
    JudgeOptions,
    SuiteOptions,
    RunOptions,
    ReportOptions,
)
_NOT_FOR_A_FIT = {*SuiteOptions.model_fields, "out"} - {"seed"}
_CODES = ("rating_range", "missing_codes")
_INTERVALS = ("draws", "confidence", "seed")
_ESTIMATE = _names(
    MetricOptions, *_COLUMNS, "judges", ReadOptions, "strata", "confidence", "width", ReportOptions
)
USED: dict[Command, tuple[str, ...]] = {
    "run": _RUN,
    "fit": (*(name for name in _RUN if name not in _NOT_FOR_A_FIT), "bank"),
    "estimate": (*_ESTIMATE, "model_labelled"),
    "compare": _names(
        MetricOptions,
        *_COLUMNS,
        "judges",
        CompareOptions,
        ReadOptions,
        ReportOptions,
        "model_labelled",
    ),
    "score": _names(MetricOptions, *_COLUMNS, "by", ReadOptions),
    "score --system-scores": _names(MetricOptions, *_COLUMNS, "by", ReadOptions, *_INTERVALS),
    "probe": _names(MetricOptions, ProbeOptions, ReadOptions, ReportOptions),
    "sample": _names(SampleOptions, "strata", ReadOptions),
    "export": _names(ReadOptions),
    "check": _RUN,
    "report": _names(ReportOptions),
    "evaluate()": tuple(name for name in _RUN if name != "out"),
    "score()": _names(MetricOptions, *_COLUMNS, ReadOptions),
    "score_systems()": _names(MetricOptions, *_COLUMNS, ReadOptions, *_INTERVALS),
    "score_text()": ("max_tokens", "cache"),
    "correlate()": (*_INTERVALS, "interval", "resample", "tau_threshold", "jobs", *_CODES),
    "load()": _names(Study),  # What is not for reading becomes the data's defaults.
}


def commands_using(name: str) -> list[Command]:
    users = [command for command, names in USED.items() if name in names and "(" not in command]
    return [command for command in users if " " not in command or command.split()[0] not in users]


def unused(study: Study, command: Command) -> list[str]:
    """The options that ask for more than their default, and that the command does not use."""
    return [
        name
        for name, field in Study.model_fields.items()
        if name not in USED[command] and getattr(study, name) != field.default
    ]


def refuse_unused(given: Iterable[str], command: Command) -> None:
    """By name alone: no value is of use, and one may clash with another option's default."""
    for name in given:
        if name in USED[command] or name not in Study.model_fields:
            continue
        users = in_prose([f"`metaeval {other}`" for other in commands_using(name)])
        raise InputError(
            f"`{command}` does not use the option {name}, which is for {users}. Leave it out."
        )


def idle_options(
    study: Study, kinds: Collection[str], *, has_columns: bool, has_judges: bool
) -> dict[str, str]:
    """The options that a run has nothing to apply to, each with the reason.

    They are not refused, because one study file or suite may serve data of several kinds.
    kinds: those of the data's dimensions.
    """
    reasons = {
        "pool": set(kinds) == {"preference"} and "votes are not pooled",
        "beta": "binary" not in kinds and "no dimension has accept-or-reject ratings",
        "tau_threshold": "tau_like" not in study.coefficients and "tau_like was not asked for",
        "by": not study.diagnose and "slices are a part of the diagnosis, which is off",
        "sweep_choices": "references" not in study.sweep and "references are not swept",
        "replacement_margin": not has_judges and "no judge is named",
        "score_pattern": not (has_columns or has_judges) and "no score or judge is named",
        "resample": not study.draws and "nothing is drawn",
    }
    return {
        name: reason
        for name, reason in reasons.items()
        if reason and getattr(study, name) != Study.model_fields[name].default
    }
