"""How well each metric agrees with the ratings, and whether one really beats another."""

from collections.abc import Sequence

import pandas as pd

from metaeval.analysis import comparisons, correlations, systems
from metaeval.analysis.aligned import Aligned
from metaeval.analysis.caveats import claim
from metaeval.analysis.options import AgreementOptions
from metaeval.analysis.rows import Row
from metaeval.analysis.tables import Tables
from metaeval.analysis.trials import Trial, chosen_cells, plan_trials
from metaeval.data.dataset import Dataset
from metaeval.errors import counted
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT, Progress
from metaeval.stats.names import Coefficient, Level, Resample

_COLUMNS = {
    "correlations": correlations.COLUMNS,
    "comparisons": comparisons.COLUMNS,
    "systems": systems.COLUMNS,
}


def measure_agreement(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Sequence[Aligned],
    options: AgreementOptions,
    progress: Progress = SILENT,
) -> Tables:
    """Return the tables that docs/statistics.md describes. Any may be empty; none is missing.

    The notes include those of `aligned`.
    """
    rows: dict[str, list[Row]] = {name: [] for name in _COLUMNS}
    notes: list[str] = []
    for dimension in aligned:
        cells = chosen_cells(dimension, options)
        by_system = None
        if dimension.systems is not None:
            by_system = systems.system_rows(dataset, scores, dimension, options.pool)
            rows["systems"] += systems.system_table(dataset, dimension, by_system)
        trials = plan_trials(dimension, by_system, cells, options)
        results = _run(trials, [each.label for each in scores], options, progress)
        for cell in cells:
            rows["correlations"] += results[cell][0]
            rows["comparisons"] += results[cell][1]
        notes += [*dimension.notes, *_vote_notes(dimension)]
    frames = {name: pd.DataFrame(rows[name], columns=_COLUMNS[name]) for name in _COLUMNS}
    notes += _claims(frames["correlations"], options)
    return Tables(frames, tuple(dict.fromkeys(notes)))


def _run(
    trials: Sequence[Trial], labels: Sequence[str], options: AgreementOptions, progress: Progress
) -> dict[tuple[Level, Coefficient], tuple[list[Row], list[Row]]]:
    """Each cell's correlations and comparisons."""
    results = {}
    total = options.draws * sum(trial.passes for trial in trials)
    with progress.stage(f"Resampling {trials[0].dimension}", total) as advance:
        for trial in trials:
            found = trial.run(options.tau_threshold, advance)
            for name in trial.coefficients:
                each = found.get(name)
                rows = correlations.correlation_rows(trial, name, each, labels, options)
                pairs, ranks = comparisons.compare(trial, each, options) if each else ([], {})
                for row, label in zip(rows, labels, strict=True):
                    row["rank"] = ranks.get(label, row["rank"])
                results[trial.level, name] = rows, pairs
    return results


def _vote_notes(aligned: Aligned) -> list[str]:
    if aligned.votes is None or not (ties := int((aligned.votes.values == 0).sum())):
        return []
    return [
        f"In {aligned.dimension}, raters called a tie in {ties:,} of "
        f"{counted(len(aligned.votes.values), 'vote')}. pairwise_accuracy leaves those out, and "
        "calibrated_accuracy asks the metric to call them too."
    ]


def _claims(table: pd.DataFrame, options: AgreementOptions) -> list[str]:
    """Say what the intervals may be taken to promise."""
    if options.interval == "fisher":
        return [
            "Correlations have Fisher's intervals, which take rows to be independent. Where rows "
            "share an item, they are too narrow."
        ]
    levels: dict[Resample, dict[Level, None]] = {}
    given = table[table["low"].notna()]
    for resample, level in zip(given["resample"], given["level"], strict=True):
        levels.setdefault(resample, {})[level] = None
    return [claim(resample, list(names)) for resample, names in levels.items()]
