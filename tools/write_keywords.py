"""Writes metaeval/study/keywords.py from the fields of `Study`.

Type checkers and editors read source, and cannot follow a pydantic model into `**options`.
tools/write_options_page.py runs this too.
"""

import types
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BeforeValidator

from metaeval.study.model import Study
from metaeval.study.usage import USED

MODULE = Path(__file__).parents[1] / "metaeval" / "study" / "keywords.py"
# Each function's entry in USED, and the options that it takes as arguments of its own.
FUNCTIONS = {
    "Load": ("load()", ()),
    "Score": ("score()", ("metrics",)),
    "ScoreSystems": ("score_systems()", ("metrics",)),
    "ScoreText": ("score_text()", ()),
    "Correlate": ("correlate()", ()),
    "Evaluate": ("evaluate()", ("metrics",)),
    "Run": ("run", ()),
    "Fit": ("fit", ("metrics",)),
    "Estimate": ("estimate", ("metrics",)),
    "Compare": ("compare", ("metrics", "calibration")),
    "Probe": ("probe", ("metrics",)),
    "Sample": ("sample", ()),
    "Save": ("report", ()),
}
# Options that take functions or labels, which their fields' types do not show.
NAMED = {
    **{name: ["Metrics"] for name in ("metrics", "add_metrics", "judges")},
    "scores": ["str", "Sequence[str]", "Mapping[str, str]"],
    "focus": ["MetricLike"],
}
HEAD = '''\
"""The keywords of the public functions. Written by tools/write_keywords.py from `Study`."""

# fmt: off
# ruff: noqa: E501
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

from metaeval.metrics.base import Metric

MetricLike = str | Callable[..., Any] | Metric
Metrics = MetricLike | Sequence[MetricLike] | Mapping[str, MetricLike]
'''


def spelt(kind: Any) -> list[str]:
    """The types that a keyword may have. Choices are `str`, as a list of them is to a checker."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return [name for part in parts for name in spelt(part)]
    if origin is Annotated:
        is_cell = parts[0] is str and any(isinstance(part, BeforeValidator) for part in parts)
        return ["str", "float"] if is_cell else spelt(parts[0])
    if origin is Literal:
        return [type(parts[0]).__name__]
    if origin is tuple:
        return [*spelt(parts[0]), f"Sequence[{' | '.join(spelt(parts[0]))}]"]
    if origin is dict:
        return [f"Mapping[str, {' | '.join(spelt(parts[1]))}]"]
    return {Path: ["str", "PathLike[str]"], type(None): ["None"]}.get(kind, [kind.__name__])


def annotation(name: str) -> str:
    kinds = NAMED.get(name) or spelt(Study.model_fields[name].annotation)
    return " | ".join(dict.fromkeys([*kinds, "None"]))


def classes() -> Iterator[str]:
    """A private class for the options that the same functions take, and then one a function."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name in Study.model_fields:
        users = [f for f, (use, own) in FUNCTIONS.items() if name in USED[use] and name not in own]
        groups.setdefault(tuple(users), []).append(name)
    titles = {users: "_" + names[0].title().replace("_", "") for users, names in groups.items()}
    for users, names in groups.items():
        fields = "".join(f"    {name}: {annotation(name)}\n" for name in names)
        yield f"class {titles[users]}(TypedDict, total=False):\n{fields}"
    for function in FUNCTIONS:
        bases = ", ".join(title for users, title in titles.items() if function in users)
        yield f"class {function}Keywords({bases}): ...\n"


def keywords_module() -> str:
    return "\n\n".join([HEAD, *classes()])


if __name__ == "__main__":
    MODULE.write_text(keywords_module(), encoding="utf-8")
