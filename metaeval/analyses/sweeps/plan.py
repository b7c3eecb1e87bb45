"""Scores a study again at each value of a metric's option, or at each number of references."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from metaeval.analyses.legacy import Tables
from metaeval.analyses.missing import settle_scores
from metaeval.analyses.sweeps.measure import REFERENCES, sweep_rows
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, MetricError
from metaeval.metrics.base import Metric
from metaeval.metrics.scores import Scores
from metaeval.metrics.spec import as_metric, takes_option
from metaeval.progress import SILENT, Progress
from metaeval.prose import some
from metaeval.scoring.options import MetricOptions, ScoringOptions
from metaeval.scoring.score import score_dataset
from metaeval.study.model import Study
from metaeval.wording import suites as say
from metaeval.wording.note import Note


@dataclass(frozen=True, eq=False)
class _Round:
    """choice: for a sweep of references, which random choice of them."""

    value: str
    metrics: Mapping[str, Metric]
    choice: int | None = None


@dataclass(frozen=True, eq=False)
class Sweep:
    """It is planned before any scoring, so that a bad value is refused at once."""

    option: str
    rounds: Sequence[_Round]
    notes: Sequence[Note] = ()


def plan_sweeps(
    dataset: Dataset, study: Study, choices: Mapping[str, object], skipped: Mapping[str, str]
) -> list[Sweep]:
    """choices: the study's metrics by label, as they were named."""
    sweeps = []
    for option, values in study.sweep.items():
        if (label := sweep_label(option)) not in skipped:
            with MetricError.blaming(label):
                if option == REFERENCES:
                    sweeps.append(_over_references(dataset, study, choices, values))
                else:
                    sweeps.append(_over_option(option, choices, values))
    return sweeps


def sweep_label(option: str) -> str:
    """What a sweep that cannot run is called among a suite's gaps."""
    return f"The sweep of {option}"


def run_sweeps(
    dataset: Dataset,
    study: Study,
    sweeps: Sequence[Sweep],
    correlations: pd.DataFrame,
    progress: Progress,
) -> Tables:
    """Each is measured at the levels and coefficients of the study's own `correlations`."""
    cells = {
        str(dimension): list(dict.fromkeys(zip(own["level"], own["coefficient"], strict=True)))
        for dimension, own in correlations.groupby("dimension", sort=False)
    }
    # Columns that are already scored cannot change, so only the metrics are scored again.
    options = ScoringOptions(**{name: getattr(study, name) for name in MetricOptions.model_fields})

    def scored(sweep: Sweep) -> Iterator[tuple[str, list[Scores]]]:
        with progress.stage(f"Sweeping {sweep.option}", len(sweep.rounds)) as advance:
            for each in sweep.rounds:
                data = dataset
                if each.choice is not None:
                    data = _with_fewer(dataset, int(each.value), f"{study.seed} {each.choice}")
                scores = score_dataset(data, options, SILENT, each.metrics)
                yield each.value, settle_scores(scores, study.without(["higher_is_better"]))
                advance(1)

    rows = [row for s in sweeps for row in sweep_rows(dataset, s.option, scored(s), cells, study)]
    notes = [note for sweep in sweeps for note in sweep.notes]
    return Tables.of({"sweep": rows}, notes) if sweeps else Tables()


def _over_option(option: str, choices: Mapping[str, object], values: Sequence[str]) -> Sweep:
    """`order` is swept in every metric that has it, and `bleu.order` in that one alone."""
    only, _, key = option.rpartition(".")
    swept = {
        label: choice
        for label, choice in choices.items()
        if takes_option(metric := as_metric(choice), key)
        and only in ("", label, metric.signature.partition("(")[0])
    }
    if not swept:
        raise InputError(
            f"--sweep {option}: that is no option of {some(choices, 10)}. Name a metric that has "
            f"it with -m, or sweep {REFERENCES}. `metaeval metrics NAME` lists a metric's options.",
        )

    def at(value: str) -> Iterator[tuple[str, Metric]]:
        for label, choice in swept.items():
            try:
                yield label, as_metric(choice, {key: value}).pinned()
            except InputError as error:
                alone = " To sweep one metric alone, write METRIC.OPTION." * (len(swept) > 1)
                raise InputError(f"--sweep {option}={value}: {error}{alone}") from None

    return Sweep(option, [_Round(value, dict(at(value))) for value in dict.fromkeys(values)])


def _over_references(
    dataset: Dataset, study: Study, choices: Mapping[str, object], values: Sequence[str]
) -> Sweep:
    if not all(value == "all" or (value.isdecimal() and int(value)) for value in values):
        raise InputError(f"--sweep {REFERENCES} takes numbers from 1, and `all`, as in 1,2,all.")
    every = {label: as_metric(choice) for label, choice in choices.items()}
    metrics = {label: each.pinned() for label, each in every.items() if REFERENCES in each.reads}
    if not metrics or not dataset.has(REFERENCES):
        raise InputError(
            f"--sweep {REFERENCES}: no metric reads any in {dataset.name}. Leave it out."
        )
    sizes = dataset.candidates.drop_duplicates("item")[REFERENCES].map(lambda t: len(_usable(t)))
    most = max(len(_usable(texts)) for texts in set(dataset.candidates[REFERENCES]))
    if most < 2:
        raise InputError(f"--sweep {REFERENCES}: no item of {dataset.name} has two. Leave it out.")
    asked = [most if value == "all" else int(value) for value in values]
    counts = sorted({min(count, most) for count in asked})
    notes = [say.references_chosen(study.sweep_choices, study.seed)] if counts[0] < most else []
    if (short := int((sizes < counts[-1]).sum())) or max(asked) > most:
        notes.append(say.too_few_references(short, len(sizes), counts[-1], max(asked) > most))
    rounds = [
        _Round(str(count), metrics, choice)
        for count in counts
        for choice in (range(study.sweep_choices) if count < most else [None])
    ]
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
