"""What the catalogue's rated sets found, on the task that is most like the user's."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median
from typing import Annotated, get_args

from metaeval.analyses.diagnosis.groupings import asks_questions
from metaeval.analyses.names import COEFFICIENTS, LEVELS
from metaeval.analyses.probes.corpus import Corpus, words_of
from metaeval.analyses.tables import (
    SAFE,
    CoefficientName,
    Estimate,
    High,
    LevelName,
    Low,
    MetricLabel,
    Row,
)
from metaeval.analyses.view import View
from metaeval.data.catalogue.entry import Task
from metaeval.data.catalogue.registry import catalogue_findings
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, suggest
from metaeval.findings import Finding, notice
from metaeval.prose import listed, spelt
from metaeval.render.cells import Source, count_text, interval, named, number, table_of
from metaeval.render.document import Block

# No set of the catalogue rates answers about still images.
_NEAREST = {"vqa": "question answering"}


class CatalogueResult(Row, table="catalogue_findings"):
    """a metric on a catalogue set of the same task"""

    dataset: Annotated[str, "the set", SAFE]
    task: Annotated[str, "its task", SAFE]
    dimension: Annotated[str, "its main dimension", SAFE]
    level: LevelName
    coefficient: CoefficientName
    metric: MetricLabel
    estimate: Estimate
    low: Low
    high: High
    rank: Annotated[int, "the metric's group; 1 leads"]


def on_the_same_task(
    dataset: Dataset, corpus: Corpus, task: str | None
) -> tuple[list[CatalogueResult], Finding]:
    """The results on each set's main dimension and level, and a note that names the task."""
    if task is not None and task not in get_args(Task):
        raise InputError(f"--task: unknown task {task!r}. {suggest(task, get_args(Task))}")
    known = task or dataset.origin.task
    task = known or _guess_task(dataset, corpus)
    shown = _NEAREST.get(task, task)
    table = catalogue_findings()
    table = table[table["task"] == shown]
    headline = ["dimension", "level", "coefficient"]
    main = (table[headline] == table.groupby("dataset")[headline].transform("first")).all(axis=1)

    nearest = "" if shown == task else f", the task nearest to {task}"
    guess = "" if known else " That task is a guess from the texts: name another with --task."
    text = f"The catalogue's findings are those for {shown}{nearest}.{guess}"
    return CatalogueResult.read(table[main]), notice("catalogue_task", text)


def _guess_task(dataset: Dataset, corpus: Corpus) -> str:
    length = median(len(words_of(texts[0])) for texts in corpus.references)
    if asks_questions(dataset) or length <= 4:
        return "question answering"
    if dataset.has("image"):
        return "captioning"
    if dataset.has("source"):
        sources = dataset.candidates["source"].iloc[:: len(dataset) // 200 + 1]
        longer = median(len(words_of(source)) for source in sources) > 3 * length
        return "summarization" if longer else "translation"
    if length > 35:
        return "summarization"
    return "captioning" if median(map(len, corpus.references)) >= 3 else "translation"


def best_in_catalogue(rows: Sequence[CatalogueResult], probed: Collection[str]) -> Finding | None:
    """A line of the verdict, which names no metric but those that were probed."""
    wins = Counter(row.metric for row in rows if row.rank == 1 and row.metric in probed)
    if not wins:
        return None
    most, sets = max(wins.values()), len({row.dataset for row in rows})
    best = [metric for metric, count in wins.items() if count == most]
    where = "the one rated set of the catalogue"
    if sets > 1:
        where = f"{spelt(most)} of the catalogue's {spelt(sets)} rated sets"
    return notice(
        "best_in_catalogue",
        f"In {where} for {rows[0].task}, {listed(best, most=6)} "
        f"{'are' if len(best) > 1 else 'is'} among the metrics closest to people.",
    ).in_verdict("catalogue", metric=best[0])


def section(view: View) -> list[Block]:
    caption = "Agreement with people on the catalogue's sets of the same task. Group 1 leads."
    columns: dict[str, Source] = {
        "Set": "dataset",
        "Dimension": "dimension",
        "Level": named("level", LEVELS),
        "Coefficient": named("coefficient", COEFFICIENTS),
        "Metric": "metric",
        "Agreement": number("estimate", strong=lambda row: row["rank"] == 1),
        "95% interval": interval(),
        "Group": number("rank", count_text),
    }
    return [*table_of(caption, view.table(CatalogueResult), columns)]
