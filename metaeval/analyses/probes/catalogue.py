"""What the catalogue's rated sets found, on the task that is most like the user's."""

from statistics import median
from typing import get_args

import pandas as pd

from metaeval.analyses.diagnosis.groupings import asks_questions
from metaeval.analyses.probes.corpus import Corpus, words_of
from metaeval.data.catalogue.entry import Task
from metaeval.data.catalogue.findings import catalogue_findings
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError, suggest
from metaeval.wording.probes import catalogue_task

# No set of the catalogue rates answers about still images.
_NEAREST = {"vqa": "question answering"}


def related_findings(
    dataset: Dataset, corpus: Corpus, task: str | None
) -> tuple[pd.DataFrame, str]:
    """The findings on each set's main dimension and level, and a note that names the task."""
    if task is not None and task not in get_args(Task):
        raise InputError(f"--task: unknown task {task!r}. {suggest(task, get_args(Task))}")
    known = task or dataset.origin.task
    task = known or _guess_task(dataset, corpus)
    shown = _NEAREST.get(task, task)
    table = catalogue_findings()
    table = table[table["task"] == shown]
    headline = ["dimension", "level", "coefficient"]
    main = (table[headline] == table.groupby("dataset")[headline].transform("first")).all(axis=1)
    return table[main].reset_index(drop=True), catalogue_task(shown, task, not known)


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
