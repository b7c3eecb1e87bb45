"""The user's own function as a metric."""

import asyncio
import inspect
import json
import reprlib
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, update_wrapper
from typing import Any, TypeVar, cast, overload

import numpy as np

from metaeval.arrays import Floats
from metaeval.errors import InputError, suggest
from metaeval.findings import Finding, mark_quoted, warning
from metaeval.metrics.base import About, Metric, Need
from metaeval.metrics.batch import Batch, no_reference_notes, undefined_notes
from metaeval.metrics.plugins.digest import source_digest
from metaeval.metrics.plugins.loading import describe_failure
from metaeval.metrics.specs.syntax import spell_call
from metaeval.prose import counted, quoted

_T = TypeVar("_T")
_F = TypeVar("_F", bound=Callable[..., Any])
_INPUTS: dict[str, Need] = {
    "references": "references",
    "source": "source",
    "sources": "source",
    "image": "image",
    "images": "image",
}
_DECLARATION = "__metaeval_metric__"
_BATCH_SIZE = 256
# What became of a row. Stored scores have the first two.
_NOT_CALLED, _RETURNED, _RAISED, _UNREAD = range(4)
_FAILURES = {_RAISED: "The call raised an error", _UNREAD: "The reply gives no single grade"}

_LOOP_LOCK = threading.Lock()

_loops: list[asyncio.AbstractEventLoop] = []


@dataclass(frozen=True)
class _Declaration:
    higher_is_better: bool = True
    needs: tuple[Need, ...] | None = None
    batch_size: int | None = None
    cache: bool = False
    concurrency: int = 1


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
) -> Any:
    """Declare how a function `(candidate, references) -> float` is used as a metric.

    needs: any of "references", "source" and "image". Default: what its parameters ask for.
    batch_size: call it with lists of at most this many rows, for a list of scores. A function
        whose first parameter is named `candidates` is batched without this.
    cache: keep its scores on disk, so that no row is paid for twice.
    concurrency: how many calls may be under way at once. The function may be `async`.
    """
    names = [needs] if isinstance(needs, str) else needs
    for name in names or ():
        if name not in _INPUTS:
            raise InputError(f"A metric cannot need {name!r}. {suggest(name, _INPUTS)}")
    for name, size in (("batch_size", batch_size), ("concurrency", concurrency)):
        if size is not None and size < 1:
            raise InputError(f"{name} is {size}. Give 1 or more.")
    needed = None if names is None else tuple(_INPUTS[name] for name in names)
    declaration = _Declaration(higher_is_better, needed, batch_size, cache, concurrency)

    def declare(function: _F) -> _F:
        # A wrapper, so that one function can be declared in two ways and a method can be at all.
        def declared(*arguments: Any, **keywords: Any) -> Any:
            return function(*arguments, **keywords)

        update_wrapper(declared, function, updated=())
        setattr(declared, _DECLARATION, declaration)
        return cast(_F, declared)

    return declare if function is None else declare(function)


@dataclass(frozen=True)
class Plugin(Metric):
    """Counts are the score, and what became of the call.

    inputs: what follows the candidate in a call, by keyword or, under None, by position.
    digest: of the function's source, if it asks for the cache.
    read: for a judge, what turns a reply into its grade, or into NaN.
    read_key: all that decides how `read` does so, unless that is the default.
    counts_errors: whether a call that raises is a failure of its row, and not of the run.
    """

    function: Callable[..., Any]
    target: str
    options: Mapping[str, object] = field(hash=False)
    inputs: tuple[tuple[str | None, Need], ...]
    declared: _Declaration
    digest: str | None
    read: Callable[[str], float] | None = None
    read_key: str = ""
    counts_errors: bool = False
    _examples: dict[int, str] = field(default_factory=dict, compare=False, repr=False, init=False)

    @property
    def is_built_in(self) -> bool:
        return False

    @property
    def about(self) -> About:
        described = inspect.unwrap(self.function)
        doc = inspect.getdoc(described) if inspect.isroutine(described) else None
        return About(
            summary=(doc or "A plug-in function.").splitlines()[0],
            formula="",
            range="",
            rewards="",
            blind_spots="",
            citation="",
            higher_is_better=self.declared.higher_is_better,
            needs=self.declared.needs or (),
        )

    @property
    def signature(self) -> str:
        return spell_call(self.target, self.options)

    @property
    def label(self) -> str:
        return self.signature

    @property
    def cache_key(self) -> str | None:
        key = f"{self.signature} {self.inputs} {self.declared.needs} {self.digest}{self.read_key}"
        return self.digest and key

    @property
    def reads(self) -> tuple[Need, ...]:
        return tuple(need for _, need in self.inputs)

    def rows_per_step(self, batch: Batch) -> int:
        is_slow = self.declared.cache or self.declared.concurrency > 1 or self.read
        return self.declared.batch_size or (1 if is_slow else _BATCH_SIZE)

    def count(self, batch: Batch, fitted: Any) -> Floats:
        references = [list(filter(str.strip, texts)) for texts in batch.references]
        given = {"references": references, "source": batch.sources, "image": batch.images}
        columns: list[Any] = [batch.candidates, *(given[need] for need in self.reads)]
        is_optional = "references" not in (self.declared.needs or ())
        called = [place for place, texts in enumerate(references) if texts or is_optional]
        counts = np.tile([np.nan, _NOT_CALLED], (len(batch), 1))
        size = self.declared.batch_size or 1
        for start in range(0, len(called), size):
            places = called[start : start + size]
            lists = [None if c is None else [c[place] for place in places] for c in columns]
            counts[places] = self._score_rows(lists, batch.rows[places].tolist())
        return counts

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        scores, outcomes = counts.T
        notes = no_reference_notes(batch, outcomes == _NOT_CALLED)
        for outcome, what in _FAILURES.items():
            example, failed = self._examples.get(outcome, ""), outcomes == outcome
            if failed.sum() > np.isfinite(scores).sum() and outcome == _UNREAD:
                raise InputError(
                    f"Most replies of {self.target} state no single grade, such as "
                    f"{quoted(example, 60)}. Return the grade, or give a regular expression whose "
                    "group is the grade with --score-pattern."
                )
            if failed.all():
                raise InputError(f"Every call to {self.target} failed ({example}). Mend it.")
            if rows := batch.name_rows(failed):
                text = f"{what}, which counts as a failure, in {rows}. The next run asks again."
                if example:
                    text += f" One is {mark_quoted(example, most=120)}."
                notes.append(warning("calls_failed", text))
        declined = np.isnan(scores) & (outcomes == _RETURNED)
        return notes + undefined_notes(batch, declined, "where the function returned NaN")

    def _score_rows(
        self, lists: list[list[Any] | None], rows: list[int]
    ) -> list[tuple[float, int]]:
        is_batched = self.declared.batch_size is not None
        place = f"row {rows[0]}" + (f" or the {len(rows) - 1} batched with it" if rows[1:] else "")
        try:
            result = self._call([v if is_batched or v is None else v[0] for v in lists])
            is_list = isinstance(result, Iterable) and not isinstance(result, str | Mapping)
            results = list(result) if is_batched and is_list else [result]
        except (Exception, SystemExit) as error:
            if self.counts_errors:
                self._examples.setdefault(_RAISED, describe_failure(error))
                return [(np.nan, _RAISED)] * len(rows)
            raise InputError(
                f"{self.target} failed on {place} ({describe_failure(error)}). "
                "Mend it, have it return NaN for a row that it cannot score, or count such calls "
                "as failures with --on-error count."
            ) from error
        if len(results) != len(rows):
            raise InputError(
                f"{self.target} returned {counted(len(results), 'value')} for "
                f"{counted(len(rows), 'row')} from row {rows[0]}. Return a score for each."
            )
        return [self._as_number(value, row) for value, row in zip(results, rows, strict=True)]

    def _call(self, values: list[Any]) -> Any:
        positional, keywords = values[:1], dict(self.options)
        for (keyword, _), value in zip(self.inputs, values[1:], strict=True):
            if keyword is None:
                positional.append(value)
            elif value is not None:
                keywords[keyword] = value
        result = self.function(*positional, **keywords)
        return awaited(result) if inspect.isawaitable(result) else result

    def _as_number(self, value: Any, row: int) -> tuple[float, int]:
        if self.read and (value is None or isinstance(value, str | Mapping)):
            reply = json.dumps(dict(value), default=str) if isinstance(value, Mapping) else value
            if np.isnan(grade := self.read(reply or "")):
                self._examples.setdefault(_UNREAD, reply or "")
            return grade, _UNREAD if np.isnan(grade) else _RETURNED
        try:
            if not isinstance(value, str | bytes):
                return float(value), _RETURNED
        except (TypeError, ValueError, OverflowError, RuntimeError):
            pass
        raise InputError(
            f"{self.target} returned {' '.join(reprlib.repr(value).split())} for row {row}. "
            "Return a number, or NaN for a row that it cannot score. To have replies read, name it "
            "with --judge."
        )


def plug_in(function: object, target: str | None, options: Mapping[str, object]) -> Plugin:
    """Make a metric of a function. `target` is the text that named it, if any."""
    target = target or name_of(function)
    if isinstance(function, type) or not callable(function):
        raise InputError(f"{target} is no function. Name one that takes (candidate, references).")
    declared = _declaration_of(function)
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Compiled functions may not tell.
        signature = inspect.signature(lambda candidate, references, /, **options: None)
    inputs, needs = _match_inputs(signature, declared.needs, options)
    try:
        by_position = [need for keyword, need in inputs if keyword is None]
        by_keyword = {keyword: need for keyword, need in inputs if keyword}
        signature.bind("candidate", *by_position, **by_keyword, **options)
    except TypeError as error:
        raise InputError(
            f"Cannot call {target}{signature}: {error}. It should take (candidate, references)."
        ) from None
    if unmet := set(needs) - {need for _, need in inputs}:
        raise InputError(f"{target} needs {min(unmet)}. Give it a parameter of that name.")
    is_plural = next(iter(signature.parameters), None) == "candidates"
    size = declared.batch_size or (_BATCH_SIZE if is_plural else None)
    digest = source_digest(function) if declared.cache else None
    declared = replace(declared, needs=needs, batch_size=size)
    return Plugin(function, target, options, inputs, declared, digest)


def name_of(function: object) -> str:
    if isinstance(function, partial):
        return name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__))


def _declaration_of(function: Any) -> _Declaration:
    if hasattr(function, _DECLARATION):
        return cast(_Declaration, getattr(function, _DECLARATION))
    if isinstance(function, partial):
        return _declaration_of(function.func)
    if hasattr(function, "__wrapped__"):
        return _declaration_of(function.__wrapped__)
    return getattr(function.__call__, _DECLARATION, _Declaration())


def _match_inputs(
    signature: inspect.Signature, declared: tuple[Need, ...] | None, options: Mapping[str, object]
) -> tuple[tuple[tuple[str | None, Need], ...], tuple[Need, ...]]:
    """Give each parameter the input that it is named after, or else the next one needed."""
    parameters = [p for p in list(signature.parameters.values())[1:] if p.name not in options]
    named = {_INPUTS[p.name] for p in parameters if p.name in _INPUTS}
    spare = [need for need in declared or (_INPUTS["references"],) if need not in named]
    inputs: list[tuple[str | None, Need]] = []
    required: list[Need] = []
    for parameter in parameters:
        has_default = parameter.default is not parameter.empty
        if parameter.name in _INPUTS:
            need = _INPUTS[parameter.name]
        elif spare and not has_default and parameter.kind < parameter.VAR_POSITIONAL:
            need = spare.pop(0)
        else:
            continue
        inputs.append((parameter.name if parameter.kind else None, need))
        if not has_default:
            required.append(need)
    if any(p.kind is p.VAR_POSITIONAL for p in signature.parameters.values()) and not inputs:
        inputs, required = [(None, need) for need in spare], spare
    return tuple(inputs), tuple(required) if declared is None else declared


def awaited(result: Awaitable[_T]) -> _T:
    """Run it on one lasting event loop, in a thread of its own.

    A client's connections belong to the loop that opened them, and a notebook's own loop is busy.
    """
    with _LOOP_LOCK:
        if not _loops:
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, daemon=True).start()

    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await result, None
        except (SystemExit, KeyboardInterrupt) as error:  # These would stop the loop itself.
            return None, error

    value, error = asyncio.run_coroutine_threadsafe(outcome(), _loops[0]).result()
    if error:
        raise error
    return value  # type: ignore[no-any-return]
