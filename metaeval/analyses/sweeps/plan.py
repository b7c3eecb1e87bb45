"""Scores a study again at each value of a metric's option, or at each number of references."""

import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from metaeval.analyses.missing import impute_scores
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.outcome import Outcome
from metaeval.analyses.sweeps.measure import REFERENCES, SweepPoint, sweep_rows
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.findings import Finding, method, notice
from metaeval.metrics.base import Metric
from metaeval.metrics.scores import Scores
from metaeval.metrics.specs.parsing import as_metric, takes_option
from metaeval.progress import Progress
from metaeval.prose import counted, sentences, some
from metaeval.scoring.options import SweepOptions
from metaeval.scoring.score import score_metrics, score_notes
from metaeval.scoring.scorers import Scorer, Selection, attempt_each


@dataclass(frozen=True, eq=False)
class _Round:
    """choice: for a sweep of references, which random choice of them."""

    value: str
    metrics: Mapping[Scorer, Metric]
    choice: int | None = None


@dataclass(frozen=True, eq=False)
class Sweep:
    option: str
    rounds: Sequence[_Round]
    notes: Sequence[Finding] = ()


def plan_sweeps(
    selection: Selection, options: SweepOptions, may_skip: bool
) -> tuple[list[Sweep], dict[str, str]]:
    """The sweeps, and by option why the others cannot run.

    They are planned before any scoring, so that a bad value is refused at once. Only metrics are
    swept, since a column cannot change.
    """
    metrics = {each: each.source for each in selection.scorers if isinstance(each.source, Metric)}

    def plan(option: str, values: Sequence[str]) -> Sweep:
        if option == REFERENCES:
            return _over_references(selection.dataset, options, metrics, values)
        return _over_option(option, metrics, values)

    planned, skipped = attempt_each(plan, options.sweep, may_skip)
    return list(planned.values()), skipped


def run_sweeps(
    dataset: Dataset,
    sweeps: Sequence[Sweep],
    skipped: Collection[str],
    correlations: pd.DataFrame,
    options: AnalysisOptions,
    progress: Progress,
) -> Outcome:
    """Each is measured at the levels and coefficients of the study's own `correlations`.

    skipped: the labels of the scorers that could not run in the study itself.
    """
    if not sweeps:
        return Outcome()
    cells = {
        str(dimension): list(dict.fromkeys(zip(own["level"], own["coefficient"], strict=True)))
        for dimension, own in correlations.groupby("dimension", sort=False)
    }

    reused: list[Finding] = []

    def scored(sweep: Sweep) -> Iterator[tuple[str, list[Scores]]]:
        with progress.stage(f"Sweeping {sweep.option}", len(sweep.rounds)) as advance:
            for each in sweep.rounds:
                data = dataset
                if each.choice is not None:
                    data = _with_fewer(dataset, int(each.value), f"{options.seed} {each.choice}")
                metrics = {
                    scorer.named.label: metric
                    for scorer, metric in each.metrics.items()
                    if scorer.label not in skipped
                }
                if metrics:
                    scores = score_metrics(data, metrics, options)
                    reused.extend(score_notes([replace(own, notes=()) for own in scores]))
                    yield each.value, impute_scores(scores, options)
                advance(1)

    rows = [row for s in sweeps for row in sweep_rows(dataset, s.option, scored(s), cells, options)]
    notes = [note for sweep in sweeps for note in sweep.notes]
    return Outcome.of([SweepPoint], [*rows, *notes, *dict.fromkeys(reused)])


def _over_option(option: str, metrics: Mapping[Scorer, Metric], values: Sequence[str]) -> Sweep:
    """`order` is swept in every metric that has it, and `bleu.order` in that one alone."""
    only, _, key = option.rpartition(".")
    swept = [
        scorer
        for scorer, metric in metrics.items()
        if takes_option(metric, key)
        and only in ("", scorer.named.label, metric.signature.partition("(")[0])
    ]
    if not swept:
        labels = some((scorer.named.label for scorer in metrics), 10)
        raise InputError(
            f"--sweep {option}: that is no option of {labels}. Name a metric that has "
            f"it with -m, or sweep {REFERENCES}. `metaeval metrics NAME` lists a metric's options.",
        )

    def at(value: str) -> dict[Scorer, Metric]:
        try:
            return {each: as_metric(each.named.choice, {key: value}).pinned() for each in swept}
        except InputError as error:
            alone = "To sweep one metric alone, write METRIC.OPTION." if len(swept) > 1 else ""
            raise InputError(sentences(f"--sweep {option}={value}: {error}", alone)) from None

    return Sweep(option, [_Round(value, at(value)) for value in dict.fromkeys(values)])


def _over_references(
    dataset: Dataset, options: SweepOptions, metrics: Mapping[Scorer, Metric], values: Sequence[str]
) -> Sweep:
    if not all(value == "all" or (value.isdecimal() and int(value)) for value in values):
        raise InputError(f"--sweep {REFERENCES} takes numbers from 1, and `all`, as in 1,2,all.")
    swept = {scorer: metric for scorer, metric in metrics.items() if REFERENCES in metric.reads}
    if not swept or not dataset.has(REFERENCES):
        raise InputError(
            f"--sweep {REFERENCES}: no metric reads any in {dataset.name}. Leave it out."
        )
    sizes = dataset.candidates.drop_duplicates("item")[REFERENCES].map(lambda t: len(_usable(t)))
    most = max(len(_usable(texts)) for texts in set(dataset.candidates[REFERENCES]))
    if most < 2:
        raise InputError(f"--sweep {REFERENCES}: no item of {dataset.name} has two. Leave it out.")
    asked = [most if value == "all" else int(value) for value in values]
    counts = sorted({min(count, most) for count in asked})
    rounds = [
        _Round(str(count), swept, choice)
        for count in counts
        for choice in (range(options.sweep_choices) if count < most else [None])
    ]

    notes, limits = [], []
    if counts[0] < most:
        text = (
            "With fewer references, each item keeps a random choice of its own. Agreement is the "
            f"mean over {counted(options.sweep_choices, 'such choice')}, with seed {options.seed}."
        )
        notes.append(method("references_chosen", text))
    if max(asked) > most:
        limits.append(
            f"No item has more than {counted(most, 'reference')}, so the sweep ends there."
        )
    if short := int((sizes < counts[-1]).sum()):
        limits.append(
            f"{short:,} of {counted(len(sizes), 'item')} have fewer than {counts[-1]} references. "
            "Where the sweep asks for more than an item has, it uses them all."
        )
    if limits:
        notes.append(notice("too_few_references", sentences(*limits)))
    return Sweep(REFERENCES, rounds, notes)


def _usable(references: tuple[str, ...]) -> list[str]:
    return list(filter(str.strip, references))


def _with_fewer(dataset: Dataset, count: int, seed: str) -> Dataset:
    """An item's outputs keep the same references, and those for `count` include those for less."""

    def chosen(item: str, references: tuple[str, ...]) -> tuple[str, ...]:
        texts = _usable(references)
        order = random.Random(f"{seed} {item}").sample(range(len(texts)), len(texts))
        return tuple(texts[at] for at in sorted(order[:count]))

    rows = dataset.candidates
    kept = pd.Series(list(map(cache(chosen), rows["item"], rows[REFERENCES])), dtype=object)
    return replace(dataset, candidates=rows.assign(references=kept))
