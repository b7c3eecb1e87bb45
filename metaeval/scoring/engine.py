"""Runs metrics over a batch: quick ones together by shard, slow ones singly in steps."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from metaeval.arrays import Floats, Ints
from metaeval.errors import InputError, describe_failure, reason_to_save
from metaeval.metrics.base import Metric
from metaeval.metrics.batch import Batch
from metaeval.metrics.neural.model_metric import ModelMetric, release_model
from metaeval.metrics.neural.running import using_cores
from metaeval.metrics.plugins import Plugin
from metaeval.metrics.plugins.digest import Fingerprint, fingerprints
from metaeval.metrics.scores import Scores, scores_from_counts
from metaeval.progress import Progress
from metaeval.scoring.cache import ScoreCache
from metaeval.scoring.calls import score_plug_in
from metaeval.scoring.keys import input_keys, metric_key
from metaeval.scoring.options import MetricOptions
from metaeval.scoring.runs import one_run
from metaeval.scoring.workers import (
    FEWEST_ROWS_A_TASK,
    Workers,
    connect,
    cut_into_shards,
    work_here,
    work_on_cores,
)
from metaeval.text.tokenizers import Tokenizer, tokenize
from metaeval.text.tokens import number

_ROWS_A_STEP = 256
_LONGEST_TOKEN = 50  # On average. One endless token would stall the metrics that read characters.


def score_batch(
    batch: Batch,
    metrics: dict[str, Metric],
    options: MetricOptions,
    progress: Progress,
    fit_on: Batch | None = None,
    may_skip: bool = False,
) -> tuple[dict[str, Scores], dict[str, str]]:
    """Every score is computed here, with the limit on length, the cache, workers and cluster.

    Return by label the scores, and why a metric was skipped, in words that may be saved.
    fit_on: what the metrics learn their IDF and the like from, if not from `batch` itself.
    """
    _check_lengths(batch, metrics.values(), options.max_tokens)
    with one_run(), connect(options.scheduler) if options.scheduler else nullcontext() as cluster:
        return _Engine(batch, fit_on, options, progress, cluster, may_skip).score(metrics)


@dataclass(frozen=True)
class _Engine:
    batch: Batch
    fit_on: Batch | None
    options: MetricOptions
    progress: Progress
    cluster: Workers | None
    may_skip: bool

    def score(self, metrics: dict[str, Metric]) -> tuple[dict[str, Scores], dict[str, str]]:
        slow = {
            label: metric
            for label, metric in metrics.items()
            if metric.rows_per_step(self.batch) or metric.cache_key or not metric.is_built_in
        }
        quick = {label: metric for label, metric in metrics.items() if label not in slow}
        found, skipped = self._score_together(quick) if quick else {}, {}
        plug_ins = {label: each for label, each in slow.items() if isinstance(each, Plugin)}
        with fingerprints(plug_ins) as prints:
            for label, metric in slow.items():
                try:
                    with one_run():
                        found[label] = self._score_alone(label, metric, prints.get(label))
                except InputError as error:
                    if not self.may_skip:
                        raise
                    skipped[label] = reason_to_save(error)
        return found, skipped

    def _score_together(self, metrics: dict[str, Metric]) -> dict[str, Scores]:
        batch = replace(self.batch)  # What is prepared on this copy is freed with it.
        shards = cut_into_shards(batch)
        cores = min(self.options.workers, len(shards))
        workers = self.cluster or (partial(work_on_cores, cores) if cores > 1 else work_here)
        tables = [_Counts(label, len(batch)) for label in metrics]
        with self.progress.stage("Scoring", len(batch)) as advance:

            def store(shard: int, found: list[Floats]) -> None:
                for table, counts in zip(tables, found, strict=True):
                    table.put(shards[shard], counts)
                advance(len(shards[shard]))

            fitted = [(m, m.fit(m.as_read(self.fit_on or batch))) for m in metrics.values()]
            is_whole = len(shards) == 1
            batch = batch if is_whole else replace(batch)
            pieces = [batch] if is_whole and not self.cluster else map(batch.take, shards)
            workers(partial(_count, fitted), pieces, store)
        return {
            table.label: scores_from_counts(table.label, metric, batch, table.rows, state)
            for table, (metric, state) in zip(tables, fitted, strict=True)
        }

    def _score_alone(self, label: str, metric: Metric, fingerprint: Fingerprint | None) -> Scores:
        """A model uses every core by itself, and the user's code stays in the user's process."""
        if isinstance(metric, Plugin) and fingerprint:
            return score_plug_in(
                label, metric, fingerprint, self.batch, self.options, self.progress, self.cluster
            )
        try:
            return self._count_in_steps(label, metric)
        except InputError as error:
            if metric.is_built_in or not self.may_skip:
                raise
            # The user's class wrote this message, so it is no safer to save than any other.
            raise InputError(f"{label} failed ({describe_failure(error)}).") from error

    def _count_in_steps(self, label: str, metric: Metric) -> Scores:
        batch = self.batch
        fitted = metric.fit(metric.as_read(replace(self.fit_on or batch)))
        # Rows with one input are counted once, so they tie exactly and are paid for once.
        input_of, keys, cache = np.arange(len(batch)), list[bytes](), None
        if metric.cache_key:
            input_of, keys = number(input_keys(metric, batch))
            cache = ScoreCache(metric_key(metric, fitted), label, True, self.options.cache)
        first_rows = np.unique(input_of, return_index=True)[1]
        table = _Counts(label, len(first_rows))
        known = cache.read(keys) if cache else {}
        is_known = np.zeros(len(first_rows), dtype=np.bool_)
        if known:
            is_known[:] = [key in known for key in keys]
            table.put(np.flatnonzero(is_known), np.array([known[k] for k in keys if k in known]))
        left = first_rows[~is_known]
        steps = self._cut_into_steps(metric, left[np.argsort(batch.items[left], kind="stable")])

        with ExitStack() as stack:
            advance = stack.enter_context(self.progress.stage(f"Scoring {label}", len(first_rows)))
            advance(len(known))
            if isinstance(metric, ModelMetric) and steps and not self.cluster:
                stack.enter_context(using_cores(self.options.jobs))
                stack.callback(release_model)

            def store(step: int, found: list[Floats]) -> None:
                inputs = input_of[steps[step]]
                counts = table.put(inputs, found[0])
                if cache:
                    keep = ~np.isnan(metric.score(counts))  # The failure may be a passing one.
                    lines = zip(inputs[keep], counts[keep].tolist(), strict=True)
                    cache.write({keys[place]: line for place, line in lines})
                advance(len(inputs))

            workers = self.cluster or work_here
            workers(partial(_count, [(metric, fitted)]), map(batch.take, steps), store)
        scores = scores_from_counts(label, metric, replace(batch), table.rows[input_of], fitted)
        note = cache.note(int(is_known[input_of].sum()), len(batch)) if cache else None
        return replace(scores, cache_note=note)

    def _cut_into_steps(self, metric: Metric, positions: Ints) -> Sequence[Ints]:
        size = metric.rows_per_step(self.batch) or _ROWS_A_STEP
        if self.cluster:
            size = max(size, FEWEST_ROWS_A_TASK)
        return [positions[start : start + size] for start in range(0, len(positions), size)]


def _count(fitted: Sequence[tuple[Metric, Any]], shard: Batch) -> list[Floats]:
    """All the metrics read one batch, so that its texts are tokenized once."""
    return [metric.count(metric.as_read(shard), state) for metric, state in fitted]


class _Counts:
    """Rows of counts that arrive in any order."""

    def __init__(self, label: str, rows: int) -> None:
        self.label = label
        self.rows = np.empty((rows, 0))

    def put(self, positions: Ints, counts: Floats) -> Floats:
        counts = np.asarray(counts, dtype=np.float64)
        width = self.rows.shape[1] or (counts.shape[1] if counts.ndim == 2 else 1)
        if counts.shape != (len(positions), width):
            raise InputError(
                f"{self.label} gave counts of shape {counts.shape}. "
                f"Its `count` must return a line for each candidate: {(len(positions), width)}."
            )
        if not self.rows.shape[1]:
            self.rows = np.empty((len(self.rows), width))
        self.rows[positions] = counts
        return counts


def _check_lengths(batch: Batch, metrics: Iterable[Metric], max_tokens: int) -> None:
    reads = {need for metric in metrics for need in metric.reads}
    columns = {
        "the candidate": zip(batch.candidates),
        "a reference": batch.references if "references" in reads else (),
        "the source": zip(batch.sources or ()) if "source" in reads else (),
    }
    cleared: set[str] = set()
    for role, column in columns.items():
        for place, texts in enumerate(column):
            for text in texts:
                # A token takes at least one character, so few texts need to be tokenized.
                if len(text) > max_tokens and text not in cleared:
                    if excess := _excess(text, max_tokens):
                        raise InputError(
                            f"Row {batch.rows[place]}: {role} has {excess}, past the limit of "
                            f"{max_tokens:,} tokens. Shorten it, or raise --max-tokens."
                        )
                    cleared.add(text)


def _excess(text: str, max_tokens: int) -> str | None:
    if len(text) > _LONGEST_TOKEN * max_tokens:
        return f"{len(text):,} characters"
    tokens = len(tokenize(text, Tokenizer("13a")))
    return f"{tokens:,} tokens" if tokens > max_tokens else None
