"""The tables of judges, and what they give the verdict to say."""

from collections.abc import Iterator, Sequence

import numpy as np

from metaeval.analyses.analysis import Analysis
from metaeval.analyses.judges import agreement, reliability, section
from metaeval.analyses.judges.facts import judge_facts
from metaeval.analyses.judges.panel import Judge, Panel, judge_of, panel_of
from metaeval.analyses.judges.replacement import CONSTANT, replacement_rows
from metaeval.analyses.judges.tables import ConfusionRow, FailuresRow, JudgesRow, ReplacementRow
from metaeval.analyses.legacy import Fact, Row, Tables, schema_of
from metaeval.analyses.options import JudgeOptions
from metaeval.analyses.outcome import Frame
from metaeval.arrays import Bools
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.progress import Progress
from metaeval.stats.label_agreement import RANGES
from metaeval.wording import judges as say
from metaeval.wording.note import Note

ONE_RATER = "(one rater)"


def measure_judges(
    dataset: Dataset, scores: Sequence[Scores], options: JudgeOptions, progress: Progress
) -> Tables:
    """Nothing, unless a judge is among the scores."""
    if not any(each.is_judge for each in scores):
        return Tables()
    names = ("judges", "confusion", "replacement", "failures")
    rows: dict[str, list[Row]] = {name: [] for name in names}
    notes: list[Note] = []
    facts: list[Fact] = []
    dimensions = [*dataset.dimensions, *dataset.nominal_dimensions]
    systems = list(dataset.candidates["system"].unique()) if dataset.has("system") else []
    with progress.stage("Measuring the judges", len(dimensions)) as advance:
        for dimension in dimensions:
            own = on_dimension(scores, dimension)
            if dimension in dataset.nominal_dimensions:
                own = [each for each in own if each.is_judge]
            if judges_here := [each for each in own if each.is_judge]:
                panel = panel_of(dataset, dimension, judges_here, options)
                scored = [np.isfinite(each.values) for each in own]
                by_all = np.all([s for s in scored if s[panel.candidates].any()] or scored, axis=0)
                judges = [judge_of(panel, each, by_all) for each in judges_here]
                found = _tables(panel, judges, systems)
                for name in names:
                    rows[name] += [{"dimension": dimension, **row} for row in found[name]]
                notes += _notes(panel, judges)
                facts += judge_facts(panel, judges, found)
            advance(1)
    return Tables.of(rows, notes, facts)


def _tables(panel: Panel, judges: Sequence[Judge], systems: list[str]) -> dict[str, list[Row]]:
    shared: Bools = np.all([j.used for j in judges if j.used.any()] or [judges[0].used], axis=0)
    figures = [
        (
            judge.label,
            "judge",
            agreement.of_judge(panel, judge)
            | reliability.valid_share(panel, judge)
            | reliability.order_effects(panel, judge)
            | reliability.stability(panel, judge),
        )
        for judge in judges
    ]
    figures.append((CONSTANT, "constant", agreement.of_constant(panel, shared)))
    figures.append((ONE_RATER, "rater", agreement.of_one_rater(panel, shared)))
    order = [*RANGES, *(f"{name}_one_run" for name in RANGES)]
    return {
        "judges": [
            {"metric": label, "statistic": name, "role": role, **found[name]}
            | {"note": say.no_variation() if np.isnan(found[name]["estimate"]) else ""}
            for label, role, found in figures
            for name in sorted(found, key=order.index)
        ],
        "confusion": [
            {"metric": j.label, **row} for j in judges for row in agreement.confusion(panel, j)
        ],
        "replacement": list(replacement_rows(panel, judges, shared)),
        "failures": [
            {"metric": j.label, **row}
            for j in judges
            for row in reliability.failures(panel, j, systems)
        ],
    }


def _notes(panel: Panel, judges: Sequence[Judge]) -> Iterator[Note]:
    if not len(panel.steps):
        yield say.no_steps(panel.dimension)
    elif panel.options.pool != "each" and (split := int((panel.labels < 0).sum())):
        yield say.no_single_label(panel.dimension, split, len(panel), panel.is_ordered)
    for judge in judges if len(panel.steps) else ():
        values = judge.values[judge.used & ~np.isnan(judge.values)]
        if between := int((~np.isin(values, panel.steps)).sum()):
            yield say.grades_rounded(panel.dimension, judge.label, between)
    if panel.raters is None and panel.sizes.max() > 1:
        yield say.ratings_dealt(panel.dimension)


def _measure(run):
    found = measure_judges(run.dataset, run.scores, run.options, run.progress)
    yield from (Frame(schema_of(name), frame) for name, frame in found.frames.items())
    yield from found.notes
    yield from (f.note.in_verdict(f.topic, f.dimension, f.metric) for f in found.facts)


JUDGES = Analysis(
    [JudgesRow, ConfusionRow, ReplacementRow, FailuresRow],
    _measure,
    applies=lambda run: any(each.is_judge for each in run.scores),
    sections=section.SECTIONS,
    at_a_glance=section.at_a_glance,
)
