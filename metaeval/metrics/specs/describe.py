"""The catalogue of metrics, as text for `metaeval metrics` and as the page docs/metrics.md."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin, get_type_hints

from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Composite
from metaeval.metrics.specs.parsing import built_in_metrics, example_of, parse_spec
from metaeval.metrics.specs.syntax import spell

_WIDTH, _INDENT = 100, 13
_KINDS = {bool: "true, false", int: "a whole number", float: "a number", str: "text"}
_MARKUP = re.compile(r"[\\*<>|\[\]$]")

_PAGE_OPENING = """\
# Metrics

<!-- Generated from the metrics' declarations by tools/write_metrics_page.py. -->

A spec is a name, with options in brackets if you want any: `bleu` or `rougeL(refs=mean)`.
`metaeval metrics` lists the names, and `metaeval metrics SPEC` shows one entry of this page.

- [Tokenizers](tokenizers.md) says how text is split, and what a `variant` copies from its tool.
- `aggregate=corpus` scores a system from its summed counts, and `aggregate=mean` averages its rows.
- `target=source` scores overlap with the input, and needs no reference: `rouge1(target=source)`.
- For a label or number metric, the candidate is the prediction and the reference is the truth.
- A predicted `Yes` counts as the true label `yes`, unless `ignore_case=false` is set or the true
  labels themselves differ only by case.
"""


def list_metrics() -> str:
    """A line for each built-in metric."""
    metrics = _with_defaults()
    width = max(map(len, metrics)) + 2
    lines = [f"{name:<{width}}{metric.about.summary}" for name, metric in metrics.items()]
    return "\n".join([*lines, "", "For one metric's formula and options: metaeval metrics NAME"])


def describe_metric(spec: str) -> str:
    """All that is declared of the metric that a spec names."""
    metric = _with_defaults().get(spec.strip()) or parse_spec(spec)
    entries = list(_entries(metric))
    for at, (name, value, values) in enumerate(_options(metric)):
        entries.append(("" if at else "Options", f"{name}={value}  ({values})"))
    lines = [textwrap.fill(f"{metric.name}: {metric.about.summary}", _WIDTH), ""]
    for title, text in entries:
        lines += textwrap.wrap(f"{title:<{_INDENT}}{text}", _WIDTH, subsequent_indent=" " * _INDENT)
    return "\n".join(lines)


def metrics_page() -> str:
    """The Markdown of docs/metrics.md."""
    metrics = _with_defaults()
    lines = [_PAGE_OPENING, "| metric | what it is |", "|---|---|"]
    for name, metric in metrics.items():
        lines.append(f"| [`{name}`](#{name.lower()}) | {_escaped(metric.about.summary)} |")
    for name, metric in metrics.items():
        lines += ["", f"## {name}", "", _escaped(metric.about.summary), ""]
        lines += [f"- **{title}:** {_escaped(text)}" for title, text in _entries(metric)]
        if options := list(_options(metric)):
            lines += ["", "| option | default | values |", "|---|---|---|"]
            lines += [f"| `{key}` | `{value}` | {values} |" for key, value, values in options]
    return "\n".join(lines) + "\n"


def _with_defaults() -> dict[str, Metric]:
    return {name: example_of(kind) for name, kind in built_in_metrics().items()}


def _entries(metric: Metric) -> Iterator[tuple[str, str]]:
    about = metric.about
    without_needs = "what its parts need" if isinstance(metric, Composite) else "only the candidate"
    entries = {
        "Formula": about.formula,
        "Range": about.range,
        "Direction": f"{'higher' if about.higher_is_better else 'lower'} is better",
        "Needs": ", ".join(about.needs) or without_needs,
        "Rewards": about.rewards,
        "Blind spots": about.blind_spots,
        "Source": about.citation,
    }
    return ((title, text) for title, text in entries.items() if text)


def _options(metric: Metric) -> Iterator[tuple[str, str, str]]:
    """Each option's name, its value in this metric, and the values that it takes."""
    types = get_type_hints(type(metric))
    for field in metric.parameters():
        value = getattr(metric, field.name)
        if isinstance(metric, Composite) and field.name == "metrics":
            yield field.name, "[...]", "required: a list of specs and scored columns"
        else:
            yield field.name, spell(value), ", ".join(_values(types[field.name], value is None))


def _values(annotation: Any, may_be_none: bool) -> list[str]:
    """Name a type's values. None is left out where it only stands for "the default"."""
    if annotation is type(None):
        return ["none"] if may_be_none else []
    if get_origin(annotation) is Literal:
        return list(map(spell, get_args(annotation)))
    if get_origin(annotation) is tuple:
        return [f"a list, each {' or '.join(_values(get_args(annotation)[0], False))}"]
    if members := get_args(annotation):
        return [value for member in members for value in _values(member, may_be_none)]
    return [_KINDS.get(annotation, getattr(annotation, "__name__", "any value"))]


def _escaped(text: str) -> str:
    """Keep Markdown from reading a formula as markup."""
    return _MARKUP.sub(r"\\\g<0>", text)
