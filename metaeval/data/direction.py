"""Whether high or low ratings are the good ones: as stated, as the labels show, or else asked."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from metaeval.data import column_names
from metaeval.data.cells import with_words, word
from metaeval.data.dataset import Dataset
from metaeval.data.options import ScaleOptions
from metaeval.data.table import shown
from metaeval.errors import InputError
from metaeval.findings import mark, notice

_BEST = re.compile(r"\b(excellent|best|perfect|flawless|outstanding)\b")
_GOOD = re.compile(rf"{_BEST.pattern}|\b(good|great)\b")
_HIGH_PRAISE = re.compile(rf"{_BEST.pattern}|\b(very good|great)\b")
_BAD = re.compile(r"\b(poor|bad|terrible|awful|worst|unacceptable|unusable)\b")
# Whether these are bad depends on the question that was asked.
_CONTRARY = re.compile(
    r"\b(dis(agree|satisfied|fluent)|in(corr|accur|coher|compre|adeq)|major|severe|critical)"
    r"|\bun(?!ique|ivers|iform|ambig|bias)[a-z]{4}"
)
_DENIAL = re.compile(r"\b(not?|none|never)\b")


def with_directions(dataset: Dataset, options: ScaleOptions) -> Dataset:
    """Every rated dimension has a known direction afterwards. A name alone never settles one."""
    rated = list(dataset.ratings["dimension"].unique())
    high = _named(options.higher_is_better, rated)
    if both := high & _named(getattr(options, "lower_is_better", ()), rated):
        raise InputError(
            f"Give {min(both)!r} to --lower-is-better or --higher-is-better, not both."
        )
    low, high = set(dataset.lower_is_better - high), high | dataset.higher_is_better
    for name in (name for name in rated if name not in low | high):
        values = dataset.ratings.loc[dataset.ratings["dimension"] == name, "value"]
        if is_lower_better(
            dataset.name, name, _labels(dataset, name), (values.min(), values.max())
        ):
            low.add(name)
            text = f"On '{mark(name, 'dimension')}', lower is better, as its labels say."
            dataset = dataset.noting(notice("labels_say_low_is_good", text))
    return replace(dataset, lower_is_better=frozenset(low), higher_is_better=frozenset(high - low))


def is_lower_better(
    place: str, name: str, labels: Mapping[float, str], ends: tuple[float, float]
) -> bool:
    """For a dimension whose direction was not stated. labels: the words for its steps, in order."""
    good_end = _good_end(labels)
    if good_end is None and (reason := _doubt(name, labels, ends)):
        argument = shlex.quote(name)
        raise InputError(
            f"{place}: low ratings may be the good ones on {name!r}, going by {reason}. "
            f"Give --lower-is-better {argument} or --higher-is-better {argument}."
        )
    return good_end == "low"


def _named(wanted: tuple[str, ...], dimensions: list[str]) -> set[str]:
    """Other names are those of scores."""
    found = (column_names.find(n, dimensions) for n in column_names.spelt_out(wanted, dimensions))
    return set(filter(None, found))


def _labels(dataset: Dataset, dimension: str) -> dict[float, str]:
    """The words for the steps of a scale, from the lowest."""
    found: dict[float, str] = {}
    for column, values in dataset.reading.account.cells_on(dimension):
        if worded := set(with_words(column.cells)):
            pairs = zip(column.cells, values.tolist(), strict=True)
            found |= {value: word(cell) for cell, value in pairs if cell in worded}
    return dict(sorted(found.items()))


def _good_end(labels: Mapping[float, str]) -> Literal["low", "high"] | None:
    """Certain where all the steps that are called good lie to one side of those called bad."""
    plain = {step: label for step, label in labels.items() if not _DENIAL.search(label)}
    good = [step for step, label in plain.items() if _GOOD.search(label) and not _BAD.search(label)]
    bad = [step for step, label in plain.items() if _BAD.search(label) and not _GOOD.search(label)]
    if not (good and bad):
        return None
    return "low" if max(good) < min(bad) else "high" if max(bad) < min(good) else None


def _doubt(name: str, labels: Mapping[float, str], ends: tuple[float, float]) -> str:
    """What suggests that low is good, or ""."""
    if column_names.names_a_fault(name):
        return "its name"
    # MQM is published both as penalties and, with a minus sign or normalised, as scores.
    if column_names.names_mqm(name) and ends[0] >= 0 < ends[1]:
        return "its name"
    if len(labels) < 2:
        return ""
    first, *_, last = labels.values()
    # A scale may start from none of a good thing, or of a bad one. Its other end tells which.
    if (0 if first.endswith("none") else _praise(first)) > _praise(last):
        return f"its labels, from {shown(first)} to {shown(last)}"
    return ""


def _praise(label: str) -> int:
    """-1 for blame, 1 for the top of a scale, such as `excellent` or `no errors`, or else 0."""
    if _is_negative(label):
        return -1
    is_faultless = _DENIAL.search(label) and column_names.names_a_fault(_DENIAL.sub("", label))
    return 1 if is_faultless or _HIGH_PRAISE.search(label) else 0


def _is_negative(label: str) -> bool:
    """`Not fluent` is, and `not bad` and `no errors` are not."""
    is_denied = bool(_DENIAL.search(label))
    rest = _DENIAL.sub("", label.replace("understand", ""))
    return is_denied != bool(
        _BAD.search(rest) or _CONTRARY.search(rest) or column_names.names_a_fault(rest)
    )
