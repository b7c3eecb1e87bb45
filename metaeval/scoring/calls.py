"""Asks a plug-in for the replies that are not stored, and turns replies into scores."""

import math
import random
import reprlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from metaeval.errors import InputError, describe_failure
from metaeval.findings import mark_quoted, warning
from metaeval.metrics.batch import Batch, no_reference_notes, undefined_notes
from metaeval.metrics.plugins.digest import Fingerprint
from metaeval.metrics.plugins.function import Plugin, Raised, Reply, Unusable
from metaeval.metrics.plugins.reads import Reads
from metaeval.metrics.scores import Scores
from metaeval.progress import LOG, Progress
from metaeval.prose import quoted
from metaeval.scoring.cache import ScoreCache
from metaeval.scoring.keys import input_keys
from metaeval.scoring.options import MetricOptions
from metaeval.scoring.workers import FEWEST_ROWS_A_TASK, Workers, work_here, work_on_threads

# What became of a row.
_NOT_CALLED, _RETURNED, _RAISED, _UNREAD = range(4)
# A judge is first asked about this many rows, drawn at random. Were half of all its replies
# readable, these would hold none once in 4,096 runs.
_TRIAL_ROWS = 12
AS_A_METRIC = "have it return a number and name it with -m"
OTHER_SCALE = (
    "If the scale goes beyond the ratings, state its ends with --rating-range. For grades on "
    f"another scale than the raters', {AS_A_METRIC}."
)


def score_plug_in(
    label: str,
    plug_in: Plugin,
    fingerprint: Fingerprint,
    batch: Batch,
    options: MetricOptions,
    progress: Progress,
    cluster: Workers | None,
) -> Scores:
    is_cached = plug_in.declared.cache
    keys = input_keys(plug_in, batch) if is_cached else _numbered(input_keys(plug_in, batch))
    # Of the rows that have one key, the first stands for all.
    first: dict[bytes, int] = {}
    called = [p for p, texts in enumerate(batch.references) if plug_in.is_called_for(texts)]
    stands_for = np.arange(len(batch))
    stands_for[called] = [first.setdefault(keys[place], place) for place in called]

    images = (batch.images or ()) if "image" in plug_in.reads else ()
    reads = fingerprint.reads(plug_in, images)
    cache = ScoreCache(fingerprint.digest, label, is_cached, options.cache, reads)
    known = cache.read(list(first))
    places = sorted(first.values(), key=batch.items.tolist().__getitem__)
    replies = _Replies(plug_in, batch, places, options.on_error == "count")
    replies.take([first[key] for key in known], list(known.values()))
    left = [p for p in dict.fromkeys([*replies.trial, *places]) if keys[p] not in known]
    size = plug_in.declared.batch_size or 1
    step = size * math.ceil(FEWEST_ROWS_A_TASK / size) if cluster else size
    starts = range(0, len(left), step)

    with progress.stage(f"Scoring {label}", len(first)) as advance:
        advance(len(known))

        def store(number: int, found: list[Reply]) -> None:
            asked = left[number * step : (number + 1) * step]
            pairs = zip(asked, found, strict=False)
            cache.write({keys[place]: reply for place, reply in pairs if _is_worth_keeping(reply)})
            replies.take(asked[: len(found)], found)
            advance(len(asked))

        def store_from_worker(number: int, found: tuple[list[Reply], dict[str, str]]) -> None:
            reads.add(found[1])
            store(number, found[0])

        steps = (left[start : start + step] for start in starts)
        if cluster:
            bare = replace(plug_in, read=None, is_on_scale=None)
            ask = partial(_ask_on_worker, bare, replies.counts_errors)
            cluster(ask, (batch.take(np.array(each)) for each in steps), store_from_worker)
        else:
            threads = plug_in.declared.concurrency
            workers = partial(work_on_threads, threads) if threads > 1 else work_here
            with reads.watching():
                workers(partial(plug_in.ask, batch), steps, store)

    reused = sum(keys[place] in known for place in called)
    note = cache.note(reused, len(called), always=is_cached and options.cache)
    return replace(replies.scores(label, stands_for.tolist()), cache_note=note)


def _numbered(keys: list[bytes]) -> list[bytes]:
    """A plug-in that is not cached is asked about each of two equal rows, and may vary."""
    seen = Counter[bytes]()
    numbered = []
    for key in keys:
        numbered.append(b"%b%d" % (key, seen[key]) if key in seen else key)
        seen[key] += 1
    return numbered


def _is_worth_keeping(reply: Reply) -> bool:
    """No answer at all may be a passing failure, such as a timeout."""
    if isinstance(reply, str):
        return bool(reply.strip())
    return isinstance(reply, float) and not math.isnan(reply)


def _ask_on_worker(
    plug_in: Plugin, counts_errors: bool, batch: Batch
) -> tuple[list[Reply], dict[str, str]]:
    """The replies up to the error that will stop the run, and the files that were read."""
    size, found = plug_in.declared.batch_size or 1, list[Reply]()
    with Reads(ignored=batch.images or ()).watching() as reads:
        for start in range(0, len(batch), size):
            found += plug_in.ask(batch, range(len(batch))[start : start + size])
            if isinstance(found[-1], Raised) and not counts_errors:
                break
    return found, reads.files


class _Replies:
    """Reads each reply as it comes, so that a run that cannot succeed stops early.

    trial: the places to ask about first.
    """

    def __init__(
        self, plug_in: Plugin, batch: Batch, places: Sequence[int], counts_errors: bool
    ) -> None:
        self.counts_errors = counts_errors
        self.trial = []
        if plug_in.read and len(places) > _TRIAL_ROWS:
            self.trial = random.Random(0).sample(places, _TRIAL_ROWS)
        self._plug_in, self._batch = plug_in, batch
        self._values, self._outcomes = [math.nan] * len(batch), [_NOT_CALLED] * len(batch)
        self._texts: dict[int, str] = {}
        self._raised: dict[int, BaseException] = {}
        self._is_on_trial = bool(self.trial)

    def take(self, places: Sequence[int], replies: Sequence[Reply]) -> None:
        for place, reply in zip(places, replies, strict=True):
            if isinstance(reply, float):
                self._values[place], self._outcomes[place] = reply, _RETURNED
            elif isinstance(reply, Raised):
                if not self.counts_errors:
                    raise self._failed(place, reply, replies.count(reply) - 1) from reply.error
                self._raised[place], self._outcomes[place] = reply.error, _RAISED
            elif isinstance(reply, Unusable) or not self._plug_in.read:
                raise self._no_number(place, reply)
            else:
                self._texts[place] = reply or ""
                self._values[place] = grade = self._plug_in.read(reply or "")
                self._outcomes[place] = _UNREAD if math.isnan(grade) else _RETURNED
            self._is_on_trial = self._is_on_trial and not self._is_usable(self._values[place])
        if self._is_on_trial:
            self._end_trial()

    def _is_usable(self, grade: float) -> bool:
        is_on_scale = self._plug_in.is_on_scale
        return not math.isnan(grade) and (is_on_scale is None or is_on_scale(grade))

    def _end_trial(self) -> None:
        """No grade so far is usable. Calls that failed or declined say nothing about the rest."""
        outcomes = Counter(self._outcomes[place] for place in self.trial)
        off = [self._values[place] for place in self.trial if not math.isnan(self._values[place])]
        if outcomes[_NOT_CALLED] or outcomes[_UNREAD] + len(off) <= _TRIAL_ROWS / 2:
            return
        if outcomes[_UNREAD] >= len(off):
            raise self._unreadable("The first")
        raise InputError(
            f"The first grades of {self._plug_in.target}, such as {off[0]:g}, are not on the "
            f"scale of the ratings. {OTHER_SCALE}"
        )

    def scores(self, label: str, stands_for: list[int]) -> Scores:
        values, outcomes = np.array(self._values)[stands_for], np.array(self._outcomes)[stands_for]
        batch, plug_in = self._batch, self._plug_in
        if (outcomes == _UNREAD).sum() > np.isfinite(values).sum():
            raise self._unreadable("Most")
        notes = no_reference_notes(batch, outcomes == _NOT_CALLED)
        if self._raised:
            place, error = min(self._raised.items())
            if (outcomes == _RAISED).all():
                raise InputError(
                    f"Every call to {plug_in.target} failed ({describe_failure(error)}). Mend it."
                ) from error
            LOG.warning(f"{label} failed on row {batch.rows[place]} ({describe_failure(error)}).")
            text = (
                "The call raised an error, which counts as a failure, in "
                f"{batch.name_rows(outcomes == _RAISED)}. The first is {type(error).__name__}. "
                "The next run asks again."
            )
            notes.append(warning("calls_failed", text))
        if rows := batch.name_rows(outcomes == _UNREAD):
            text = f"The reply gives no single grade, which counts as a failure, in {rows}."
            example_text = mark_quoted(self._first_unread, most=120)
            notes.append(warning("calls_failed", f"{text} One is {example_text}."))
        declined = np.isnan(values) & (outcomes == _RETURNED)
        notes += undefined_notes(batch, declined, "where the function returned NaN")
        texts = [self._texts.get(place, "") for place in stands_for] if self._texts else None
        is_higher = plug_in.declared.higher_is_better
        return Scores(label, values, is_higher, plug_in, notes=tuple(notes), reply_texts=texts)

    @property
    def _first_unread(self) -> str:
        return self._texts[self._outcomes.index(_UNREAD)]

    def _failed(self, place: int, raised: Raised, others: int) -> InputError:
        batched = f" or the {others} batched with it" if others else ""
        return InputError(
            f"{self._plug_in.target} failed on row {self._batch.rows[place]}{batched} "
            f"({describe_failure(raised.error)}). Mend it, have it return NaN for a row that it "
            "cannot score, or count such calls as failures with --on-error count."
        )

    def _no_number(self, place: int, reply: Unusable | str | None) -> InputError:
        shown = reply.shown if isinstance(reply, Unusable) else reprlib.repr(reply)
        return InputError(
            f"{self._plug_in.target} returned {shown} for row {self._batch.rows[place]}. Return a "
            "number, or NaN for a row that it cannot score. Replies on the raters' scale are read "
            "by `metaeval run` and `metaeval estimate`, if you name it with --judge."
        )

    def _unreadable(self, which: str) -> InputError:
        return InputError(
            f"{which} replies of {self._plug_in.target} state no single grade, such as "
            f"{quoted(self._first_unread, 60)}. Give a regular expression whose group is the grade "
            f"with --score-pattern, or return the grade. {OTHER_SCALE}"
        )
