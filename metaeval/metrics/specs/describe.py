"""The catalogue of metrics, as text for `metaeval metrics` and as the page docs/metrics.md."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, Literal, get_args, get_origin, get_type_hints

from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Composite
from metaeval.metrics.specs.parsing import built_in_metrics, example_of, parse_spec
from metaeval.metrics.specs.syntax import spell
from metaeval.prose import in_prose

_WIDTH, _INDENT = 100, 13
_KINDS = {bool: "true, false", int: "a whole number", float: "a number", str: "text"}
_MARKUP = re.compile(r"[\\*<>|\[\]$]")
_SENTENCE_END = re.compile(r"(?<=\.) |(?<=\.\)) ")
_FEWEST_WORDS_SHARED = 35  # Less is quicker to read again than to look up.
_IN_THE_INDEX = ("Range", "Direction", "Needs")
_SHARED_OPTIONS = {
    "tokenizer": "How text is [split into words](tokenizers.md)",
    "unspaced": "Whether each character of a script without spaces is a word",
    "target": "`source` scores overlap with the input, in place of the references",
    "aggregate": "`corpus` scores a system from its summed counts, and `mean` averages its rows",
    "refs": "The best reference, or the mean over them all",
    "measure": "The F-score, precision or recall",
    "punctuation": "Which marks a [short answer](tokenizers.md#short-answers) loses",
    "ignore_case": "A predicted `Yes` is the true `yes`, unless true labels differ only by case",
}

_PAGE_OPENING = """\
# Metrics

<!-- Generated from the metrics' declarations by tools/write_metrics_page.py. -->

A [spec](custom-metrics.md#writing-a-spec) is a name, with options in brackets if you want any:
`bleu` or `rougeL(refs=mean)`. `metaeval metrics` lists the names, and `metaeval metrics SPEC`
explains one. For a label or number metric, the candidate is the prediction and the reference is
the truth.
"""
_OPTIONS_OPENING = """
## Options

Each metric lists its options with their defaults, and any other choices in brackets. A `variant`
[copies another tool](tokenizers.md#bare-names-and-variants). Many metrics share these options:

| option | values | meaning |
|---|---|---|"""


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
    lines = [_PAGE_OPENING, "| metric | what it is | range | better | needs |", "|---" * 5 + "|"]
    for name, metric in metrics.items():
        span, direction, needs = map(dict(_entries(metric)).__getitem__, _IN_THE_INDEX)
        cells = map(_escaped, [metric.about.summary, span, direction.split()[0], needs])
        lines.append(f"| [`{name}`](#{name.lower()}) | {' | '.join(cells)} |")
    choices = {key: values for each in metrics.values() for key, _, values in _options(each)}
    lines.append(_OPTIONS_OPENING)
    for key, meaning in _SHARED_OPTIONS.items():
        lines.append(f"| `{key}` | {choices[key].removesuffix(', none')} | {meaning} |")
    families = _families(metrics)
    for name, metric in metrics.items():
        own = [names for names in families if name in names]
        shared = [statement for names in own for statement in families[names]]
        lines += ["", f"## {name}", ""]
        lines += _bullets(each for each in _statements(metric) if each not in shared)
        lines += [f"- **More:** [its family](#the-{names[0].lower()}-family)" for names in own]
        if options := [_option(*each) for each in _options(metric)]:
            lines.append(f"- **Options:** {', '.join(options)}")
    for names, shared in families.items():
        members = in_prose([f"`{name}`" for name in names])
        lines += ["", f"## The {names[0]} family", "", f"This holds for {members}.", ""]
        lines += _bullets(shared)
    return "\n".join(lines) + "\n"


def _statements(metric: Metric) -> Iterator[tuple[str, str]]:
    """Each sentence about a metric, after its entry's title. A citation stays whole."""
    for title, text in _entries(metric):
        if title not in _IN_THE_INDEX:
            parts = [text] if title == "Source" else _SENTENCE_END.split(text)
            yield from ((title, part) for part in parts)


def _families(metrics: dict[str, Metric]) -> dict[tuple[str, ...], list[tuple[str, str]]]:
    """The statements that several metrics have word for word, by those metrics' names."""
    holders = defaultdict(list)
    for name, metric in metrics.items():
        for statement in _statements(metric):
            holders[statement].append(name)
    families = defaultdict(list)
    for statement, names in holders.items():
        families[tuple(names)].append(statement)
    return {
        names: shared
        for names, shared in families.items()
        if names[1:] and sum(len(text.split()) for _, text in shared) >= _FEWEST_WORDS_SHARED
    }


def _bullets(statements: Iterable[tuple[str, str]]) -> Iterator[str]:
    for title, own in groupby(statements, key=lambda statement: statement[0]):
        yield f"- **{title}:** {_escaped(' '.join(text for _, text in own))}"


def _option(key: str, default: str, values: str) -> str:
    """A default of true, false or a number shows what else the option takes."""
    others = ", ".join(value for value in values.split(", ") if value != default)
    is_plain = key in _SHARED_OPTIONS or values in _KINDS.values()
    return f"`{key}={default}`" if is_plain else f"`{key}={default}` ({others})"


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
