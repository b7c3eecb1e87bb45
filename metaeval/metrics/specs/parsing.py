"""Reads a spec such as `rougeL(refs=mean)`, `judge.py:score` or `metric.json` into a metric."""

import dataclasses
import importlib
import inspect
import math
import os
import pkgutil
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

import metaeval.metrics
from metaeval.errors import InputError, suggest
from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Composite, Part, ScoredColumn
from metaeval.metrics.fitted import FILE_NAME, FITTED, Fitted, MetricFile
from metaeval.metrics.plugins import Plugin
from metaeval.metrics.plugins.function import plug_in
from metaeval.metrics.plugins.loading import installed_metrics, load_target
from metaeval.metrics.specs.syntax import is_quoted, read_call, read_list, read_literal, read_text

# The first equals sign outside brackets ends a label.
_LABELLED = re.compile(r"((?:[^=()]|\([^()]*\))+)=(.+)", re.DOTALL)


@cache
def built_in_metrics() -> dict[str, type[Metric]]:
    """Every metric class of this package that sets its own `name`, by that name."""
    found = {}
    for module in pkgutil.walk_packages(metaeval.metrics.__path__, "metaeval.metrics."):
        for _, member in inspect.getmembers(importlib.import_module(module.name), inspect.isclass):
            if issubclass(member, Metric) and isinstance(vars(member).get("name"), str):
                found[member.name] = member
    return dict(sorted(found.items()))


def example_of(kind: type[Metric]) -> Metric:
    """A built-in metric with its defaults. A composite has no default parts, so it is given two."""
    return kind((ScoredColumn("a"), ScoredColumn("b"))) if issubclass(kind, Composite) else kind()


class _AnchoredSpec(str):
    folder: Path


def anchor_spec(spec: str, folder: Path) -> str:
    """The same text, whose relative plug-in and model paths will be taken from `folder`."""
    anchored = _AnchoredSpec(spec)
    anchored.folder = folder.absolute()
    return anchored


def is_anchored_elsewhere(spec: str) -> bool:
    """Whether it may name a file, and would name another if it were typed here."""
    is_elsewhere = isinstance(spec, _AnchoredSpec) and spec.folder != Path.cwd()
    return is_elsewhere and (":" in spec or "/" in spec or is_fitted_file(spec))


def as_metric(choice: object, changes: Mapping[str, str] | None = None) -> Metric:
    """The metric that a spec, a function, a metric class or a metric stands for.

    changes: options, as a spec would write them, that replace its own.
    """
    if isinstance(choice, str):
        return parse_spec(choice, changes)
    return _build(choice, None, dict(changes or {}), Path.cwd())


def takes_option(metric: Metric, key: str) -> bool:
    if isinstance(metric, Plugin):
        given = [keyword for keyword, _ in metric.inputs]
        return key not in given and key in list(inspect.signature(metric.function).parameters)[1:]
    return any(field.name == key for field in metric.parameters())


def split_label(text: str) -> tuple[str, str]:
    """`Name=spec` as the name and the spec. The name is "" if there is none."""
    folder = text.folder if isinstance(text, _AnchoredSpec) else Path.cwd()
    match = _LABELLED.fullmatch(text)
    # A plug-in may lie in a folder such as lr=0.1.
    file = text if is_fitted_file(text) else text.rpartition(":")[0]
    if match is None or os.path.isfile(folder / file):  # noqa: PTH113
        return "", text
    return match[1].strip(), anchor_spec(match[2].strip(), folder)


def parse_spec(spec: str, changes: Mapping[str, str] | None = None) -> Metric:
    try:
        return _parse(spec, spec.folder if isinstance(spec, _AnchoredSpec) else Path.cwd(), changes)
    except InputError as error:
        message = " ".join(f"Metric {spec[:200]!r}: {error}".splitlines())
        raise InputError(message) from error.__cause__


def is_fitted_file(spec: str) -> bool:
    return spec.strip().lower().endswith(".json")


def fitted_metric(file: MetricFile) -> Fitted:
    """Its parts' signatures are another's words, so only a plain built-in metric is made of one."""

    def built_in(signature: str) -> Metric:
        name, options = read_call(signature)
        kind = built_in_metrics().get(name)
        if kind is None or issubclass(kind, Composite):
            raise InputError(
                f"Its part {name[:200]!r} is not a metric of this metaeval. Upgrade, or fit again."
            )
        return _build(kind, name, options, Path.cwd())

    return Fitted.of(file, built_in)


def _parse(spec: str, folder: Path, changes: Mapping[str, str] | None = None) -> Metric:
    if is_fitted_file(spec):
        return fitted_metric(MetricFile.read(folder / Path(spec.strip()).expanduser()))
    name, options = read_call(spec)
    target = built_in_metrics().get(name) or load_target(name, folder)
    if target is None:
        hint = suggest(name, [*built_in_metrics(), *installed_metrics()])
        if name.endswith(".py"):
            hint = f"Name a function in that file, as in {name}:score."
        elif name == FITTED:
            hint = f"Name the {FILE_NAME} that `metaeval fit` wrote."
        elif os.path.isfile(folder / name / FILE_NAME):  # noqa: PTH113
            hint = f"Name the file in that folder, as in {Path(name, FILE_NAME)}."
        elif "," in name:
            hint = "Name one metric at a time, as in -m bleu -m cider."
        raise InputError(f"Unknown metric {name[:200]!r}. {hint}")
    return _build(target, name, {**options, **(changes or {})}, folder)


def _build(target: object, name: str | None, options: dict[str, str], folder: Path) -> Metric:
    if isinstance(target, Metric):
        values = _read_options(type(target), options, folder)
        return dataclasses.replace(target, **values) if values else target
    if isinstance(target, type) and issubclass(target, Metric):
        values = _read_options(target, options, folder)
        for field in target.parameters():
            is_required = field.default is field.default_factory is dataclasses.MISSING
            if is_required and field.name not in values:
                raise InputError(f"{target.name} needs the option {field.name}. Add it.")
        return target(**values).anchored(folder)
    return plug_in(target, name, {key: read_literal(value) for key, value in options.items()})


def _read_options(kind: type[Metric], options: dict[str, str], folder: Path) -> dict[str, Any]:
    allowed = [field.name for field in kind.parameters()]
    types = get_type_hints(kind, include_extras=True)
    values = {}
    for key, text in options.items():
        if key not in allowed:
            hint = suggest(key, allowed) if allowed else "It takes none."
            raise InputError(f"{kind.name} has no option {key!r}. {hint}")
        try:
            values[key] = _read_value(text, types[key], folder)
        except ValidationError as error:
            raise InputError(f"{key}={text}: {error.errors()[0]['msg']}.") from None
    return values


def _read_value(text: str, annotation: Any, folder: Path) -> Any:
    if annotation == Part:
        return _read_part(text, folder)
    if get_origin(annotation) is tuple:
        return tuple(_read_value(part, get_args(annotation)[0], folder) for part in read_list(text))
    adapter = TypeAdapter(annotation)
    try:
        is_none = text.lower() == "none" and type(None) in get_args(annotation)
        # `smooth=none` may be a choice of its own beside "not given".
        value = adapter.validate_python(
            None if is_none and not _is_choice(text, annotation) else read_text(text)
        )
    except ValidationError as error:
        if error.errors()[0]["type"] != "literal_error" or not text.isdecimal():
            raise
        value = adapter.validate_python(read_literal(text))  # A choice among numbers.
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"Write a finite number in place of {text}.")
    return value


def _is_choice(text: str, annotation: Any) -> bool:
    if get_origin(annotation) is Literal:
        return text in get_args(annotation)
    return any(_is_choice(text, member) for member in get_args(annotation))


def _read_part(text: str, folder: Path) -> Part:
    """A composite's part is a column if it is quoted, or if it can be no metric."""
    is_metric = "(" in text or ":" in text or text in built_in_metrics() | installed_metrics()
    is_metric |= is_fitted_file(text)
    return (
        _parse(text, folder) if is_metric and not is_quoted(text) else ScoredColumn(read_text(text))
    )


def built_in_metric(spec: str) -> Metric | None:
    """The metric, unless building it would run a plug-in's file."""
    if spec.partition("(")[0] in built_in_metrics() and ":" not in spec:
        with suppress(InputError):
            return as_metric(spec)
    return None
