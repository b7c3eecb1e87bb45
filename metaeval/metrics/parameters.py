"""Settles the parameters of a metric whose default or meaning depends on another parameter."""

from metaeval.errors import InputError
from metaeval.metrics.base import Metric


def fill_unset(metric: Metric, **defaults: object) -> None:
    """Give each parameter that is None its default, so that the signature shows what is used."""
    for name, default in defaults.items():
        if getattr(metric, name) is None:
            object.__setattr__(metric, name, default)


def fix(metric: Metric, cause: str, **values: object) -> None:
    """Set parameters that `cause`, such as "tokenizer=char", leaves no choice about."""
    fill_unset(metric, **values)
    for name, value in values.items():
        if getattr(metric, name) != value:
            raise InputError(
                f"{metric.name}: {cause} implies {name}={str(value).lower()}. "
                f"Leave out {name}, or leave out {cause}."
            )


def fill_lowercase(metric: Metric, default: bool) -> None:
    """Settle `lowercase`, about which `tokenizer=ptb` leaves no choice."""
    if getattr(metric, "tokenizer", None) == "ptb":
        fix(metric, "tokenizer=ptb", lowercase=True)
    fill_unset(metric, lowercase=default)


def check_between(metric: Metric, name: str, lowest: int, highest: int) -> None:
    value = getattr(metric, name)
    if not lowest <= value <= highest:
        raise InputError(f"{metric.name}: {name} must be from {lowest} to {highest}, not {value}.")
