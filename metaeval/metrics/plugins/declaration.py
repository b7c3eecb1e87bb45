"""The decorator that says how a function is used as a metric."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, update_wrapper
from typing import Any, TypeVar, cast, overload

from metaeval.errors import InputError, suggest
from metaeval.metrics.base import Need

_F = TypeVar("_F", bound=Callable[..., Any])
INPUTS: dict[str, Need] = {
    "references": "references",
    "source": "source",
    "sources": "source",
    "image": "image",
    "images": "image",
}
DECLARATION = "__metaeval_metric__"


@dataclass(frozen=True)
class Declaration:
    higher_is_better: bool = True
    needs: tuple[Need, ...] | None = None
    batch_size: int | None = None
    cache: bool = False
    concurrency: int = 1
    version: str | int | float | None = None


@overload
def metric(function: _F, /) -> _F: ...
@overload
def metric(
    *,
    higher_is_better: bool = ...,
    needs: str | Sequence[str] | None = ...,
    batch_size: int | None = ...,
    cache: bool = ...,
    concurrency: int = ...,
    version: str | int | float | None = ...,
) -> Callable[[_F], _F]: ...
def metric(
    function: Callable[..., Any] | None = None,
    /,
    *,
    higher_is_better: bool = True,
    needs: str | Sequence[str] | None = None,
    batch_size: int | None = None,
    cache: bool = False,
    concurrency: int = 1,
    version: str | int | float | None = None,
) -> Any:
    """Declare how a function `(candidate, references) -> float` is used as a metric.

    needs: any of "references", "source" and "image". Default: what its parameters ask for.
    batch_size: call it with lists of at most this many rows, for a list of scores. A function
        whose first parameter is named `candidates` is batched without this.
    cache: keep what it returns on disk, so that no row is paid for twice.
    concurrency: how many calls may be under way at once. The function may be `async`.
    version: change it to score again after a change that cannot be seen from here, such as another
        model behind an API.
    """
    names = [needs] if isinstance(needs, str) else needs
    for name in names or ():
        if name not in INPUTS:
            raise InputError(f"A metric cannot need {name!r}. {suggest(name, INPUTS)}")
    for name, size in (("batch_size", batch_size), ("concurrency", concurrency)):
        if size is not None and size < 1:
            raise InputError(f"{name} is {size}. Give 1 or more.")
    needed = None if names is None else tuple(INPUTS[name] for name in names)
    declaration = Declaration(higher_is_better, needed, batch_size, cache, concurrency, version)

    def declare(function: _F) -> _F:
        # A wrapper, so that one function can be declared in two ways and a method can be at all.
        def declared(*arguments: Any, **keywords: Any) -> Any:
            return function(*arguments, **keywords)

        update_wrapper(declared, function, updated=())
        setattr(declared, DECLARATION, declaration)
        return cast(_F, declared)

    return declare if function is None else declare(function)


def declaration_of(function: Any) -> Declaration:
    if hasattr(function, DECLARATION):
        return cast(Declaration, getattr(function, DECLARATION))
    if isinstance(function, partial):
        return declaration_of(function.func)
    if hasattr(function, "__wrapped__"):
        return declaration_of(function.__wrapped__)
    return getattr(function.__call__, DECLARATION, Declaration())
