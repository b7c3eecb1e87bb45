"""Finds the built-in metrics, so that a new metric is one new file."""

import importlib
import inspect
import pkgutil
from functools import cache

import metaeval.metrics
from metaeval.metrics.base import Metric
from metaeval.metrics.composite import Column, Composite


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
    return kind((Column("a"), Column("b"))) if issubclass(kind, Composite) else kind()
