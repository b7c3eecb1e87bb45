"""Flags, made from the fields of `Study`. Their values are validated there and nowhere else."""

import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from metaeval.analyses.options import (
    CompareOptions,
    DiagnosisOptions,
    EstimateOptions,
    JudgeOptions,
    ProbeOptions,
)
from metaeval.data.options import Range, ReadOptions
from metaeval.errors import InputError
from metaeval.options import Options, flags_of
from metaeval.report.options import ReportOptions
from metaeval.scoring.options import ScoringOptions
from metaeval.study.model import FitOptions, RunOptions, SampleOptions, Study, SuiteOptions
from metaeval.study.usage import USED, Command

_Command = TypeVar("_Command", bound=Callable[..., Any])
_METAVARS: dict[Any, str] = {int: "N", float: "X", Path: "PATH", Range: "LOW,HIGH"}
GROUPS: dict[str, type[Options]] = {
    "Scoring": ScoringOptions,
    "Reading": ReadOptions,
    "Statistics and diagnosis": DiagnosisOptions,
    "Judges": JudgeOptions,
    "Estimates": EstimateOptions,
    "Comparing systems": CompareOptions,
    "Fitting": FitOptions,
    "Suites and sweeps": SuiteOptions,
    "The run": RunOptions,
    "The report": ReportOptions,
    "Probes": ProbeOptions,
    "Rating sheets": SampleOptions,
}


class GroupedHelp(click.Command):
    """A command whose help lists its many flags under the titles of `GROUPS`."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in ["Options", *GROUPS]}
        for flag in self.get_params(ctx):
            if isinstance(flag, click.Option) and (record := flag.get_help_record(ctx)):
                name = flag.name or ""
                general = name in ("out", "jobs", "seed") or name not in Study.model_fields
                sections["Options" if general else group_of(name)].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records, col_max=24)


def group_of(name: str) -> str:
    return next(title for title, group in GROUPS.items() if name in group.model_fields)


def study_flags(name: Command) -> Callable[[_Command], _Command]:
    """Give a command its flags. Those of other commands are hidden, and refused with a reason."""
    used = USED[name]
    others = [other for other in Study.model_fields if other not in (*used, "out")]

    def decorate(command: _Command) -> _Command:
        for option in reversed([*used, *others]):
            command = _flag(option, hidden=option not in used)(command)
        return command

    return decorate


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were on the command line."""
    options = {name: value for name, value in flags.items() if value is not None and value != ()}
    for name, value in options.items():
        if get_origin(_required(Study.model_fields[name].annotation)) is dict:
            options[name] = _pairs(name, value)
    return options


def spellings(name: str, field: FieldInfo) -> list[str]:
    flags = flags_of(name, field)
    if _required(field.annotation) is bool and "/" not in flags[-1]:
        flags[-1] += f"/--no-{flags[-1].removeprefix('--')}"
    return flags


def describe(field: FieldInfo) -> str:
    """The field's description, with its choices and, if that is a value, its default."""
    kind = _required(field.annotation)
    sentences = [field.description or ""]
    if choices := _choices(kind):
        sentences.append(f"One of: {', '.join(choices)}.")
    if get_origin(kind) in (tuple, dict):
        sentences.append("Repeatable.")
    default = field.default
    if isinstance(default, bool):
        default = "on" if default else None
    elif isinstance(default, tuple):
        default = ", ".join(map(str, default)) or None
    if default is not None and default != {}:
        sentences.append(f"Default: {default}.")
    return " ".join(sentences)


def _flag(name: str, *, hidden: bool) -> Callable[[_Command], _Command]:
    field = Study.model_fields[name]
    kind = _required(field.annotation)
    settings: dict[str, Any] = {"default": None}
    if get_origin(kind) is dict:
        settings = {"multiple": True, "metavar": "KEY=VALUE"}
    elif get_origin(kind) is tuple:
        settings = {"multiple": True, "metavar": _METAVARS.get(get_args(kind)[0], "NAME")}
    elif kind is not bool:
        settings["metavar"] = _METAVARS.get(kind, "NAME")
    return click.option(
        *spellings(name, field), name, help=describe(field), hidden=hidden, **settings
    )


def _required(kind: Any) -> Any:
    """`X` of `X | None`."""
    return get_args(kind)[0] if get_origin(kind) in (Union, types.UnionType) else kind


def _choices(kind: Any) -> list[str]:
    if get_origin(kind) is tuple:
        kind = get_args(kind)[0]
    return list(get_args(kind)) if get_origin(kind) is Literal else []


def _pairs(name: str, texts: tuple[str, ...]) -> dict[str, Any]:
    """KEY=VALUE texts as a table. A key that is repeated collects its values in a list."""
    values: dict[str, list[str]] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            flag = spellings(name, Study.model_fields[name])[-1]
            raise InputError(f"{flag} takes KEY=VALUE, and {text!r} has no equals sign.")
        values.setdefault(key, []).append(value)
    return {key: found[0] if len(found) == 1 else found for key, found in values.items()}
