"""The user's own function as a metric."""

import asyncio
import inspect
import json
import reprlib
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from metaeval.arrays import Floats
from metaeval.errors import InputError
from metaeval.metrics.base import About, Metric, Need
from metaeval.metrics.batch import Batch
from metaeval.metrics.plugins.declaration import INPUTS, Declaration, declaration_of
from metaeval.metrics.specs.syntax import spell_call
from metaeval.prose import counted

_T = TypeVar("_T")
_BATCH_SIZE = 256
_LOOP_LOCK = threading.Lock()

_loops: list[asyncio.AbstractEventLoop] = []


@dataclass(frozen=True)
class Raised:
    """In place of a reply. The error's text must not be saved."""

    error: BaseException

    def __reduce__(self) -> tuple[Any, ...]:
        """Not every exception can travel back from a cluster, but its kind and text can."""
        return _raised_elsewhere, (type(self.error).__name__, str(self.error))


def _raised_elsewhere(kind: str, text: str) -> Raised:
    return Raised(type(kind, (Exception,), {})(text))


@dataclass(frozen=True)
class Unusable:
    """Neither a number nor a text. `shown` says what it is."""

    shown: str


# What a call gave for a row. A mapping is its JSON.
Reply = float | str | None | Raised | Unusable


@dataclass(frozen=True)
class Plugin(Metric):
    """It is asked for replies, which `scoring/calls.py` keeps and turns into scores.

    inputs: what follows the candidate in a call, by keyword or, under None, by position.
    read: for a judge, what turns a reply into its grade, or into NaN.
    is_on_scale: for a judge, whether the raters' scale may hold a grade.
    """

    function: Callable[..., Any]
    target: str
    options: Mapping[str, object] = field(hash=False)
    inputs: tuple[tuple[str | None, Need], ...]
    declared: Declaration
    read: Callable[[str], float] | None = None
    is_on_scale: Callable[[float], bool] | None = None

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
    def reads(self) -> tuple[Need, ...]:
        return tuple(need for _, need in self.inputs)

    def count(self, batch: Batch, fitted: Any) -> Floats:
        raise NotImplementedError("A plug-in gives replies, through `ask`.")

    def is_called_for(self, references: Sequence[str]) -> bool:
        return "references" not in (self.declared.needs or ()) or any(map(str.strip, references))

    def ask(self, batch: Batch, places: Sequence[int]) -> list[Reply]:
        """Make one call, for these rows of the batch."""

        def column(need: Need) -> list[Any] | None:
            if need == "references":
                return [list(filter(str.strip, batch.references[place])) for place in places]
            texts = batch.sources if need == "source" else batch.images
            return None if texts is None else [texts[place] for place in places]

        lists = [[batch.candidates[place] for place in places], *map(column, self.reads)]
        is_batched = self.declared.batch_size is not None
        try:
            result = self._call([v if is_batched or v is None else v[0] for v in lists])
            is_list = isinstance(result, Iterable) and not isinstance(result, str | Mapping)
            results = list(result) if is_batched and is_list else [result]
        except (Exception, SystemExit) as error:
            return [Raised(error)] * len(places)
        if len(results) != len(places):
            raise InputError(
                f"{self.target} returned {counted(len(results), 'value')} for "
                f"{counted(len(places), 'row')} from row {batch.rows[places[0]]}. "
                "Return a score for each."
            )
        return list(map(self._as_reply, results))

    def _call(self, values: list[Any]) -> Any:
        positional, keywords = values[:1], dict(self.options)
        for (keyword, _), value in zip(self.inputs, values[1:], strict=True):
            if keyword is None:
                positional.append(value)
            elif value is not None:
                keywords[keyword] = value
        result = self.function(*positional, **keywords)
        return awaited(result) if inspect.isawaitable(result) else result

    @staticmethod
    def _as_reply(value: Any) -> Reply:
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, BaseException):  # As `asyncio.gather` can return them.
            return Raised(value)
        try:
            if isinstance(value, Mapping):
                return json.dumps(dict(value), default=_as_text, ensure_ascii=False)
            if not isinstance(value, bytes):
                return float(value)
        except (TypeError, ValueError, OverflowError, RuntimeError):
            pass
        return Unusable(" ".join(_WithoutTexts().repr(value).split()))


def _as_text(value: object) -> str:
    return type(value).__name__ if isinstance(value, BaseException) else str(value)


class _WithoutTexts(reprlib.Repr):
    """An object such as an exception or a response may show a key."""

    def repr_instance(self, value: object, level: int) -> str:
        is_plain = isinstance(value, float | bool | None)
        return repr(value) if is_plain else f"<{type(value).__name__}>"


def plug_in(function: object, target: str | None, options: Mapping[str, object]) -> Plugin:
    """Make a metric of a function. `target` is the text that named it, if any."""
    target = target or name_of(function)
    if isinstance(function, type) or not callable(function):
        raise InputError(f"{target} is no function. Name one that takes (candidate, references).")
    declared = declaration_of(function)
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
    declared = replace(declared, needs=needs, batch_size=size)
    return Plugin(function, target, options, inputs, declared)


def name_of(function: object) -> str:
    if isinstance(function, partial):
        return name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__))


def _match_inputs(
    signature: inspect.Signature, declared: tuple[Need, ...] | None, options: Mapping[str, object]
) -> tuple[tuple[tuple[str | None, Need], ...], tuple[Need, ...]]:
    """Give each parameter the input that it is named after, or else the next one needed."""
    parameters = [p for p in list(signature.parameters.values())[1:] if p.name not in options]
    named = {INPUTS[p.name] for p in parameters if p.name in INPUTS}
    spare = [need for need in declared or (INPUTS["references"],) if need not in named]
    inputs: list[tuple[str | None, Need]] = []
    required: list[Need] = []
    for parameter in parameters:
        has_default = parameter.default is not parameter.empty
        if parameter.name in INPUTS:
            need = INPUTS[parameter.name]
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
