"""Small datasets for the tests of scoring."""

import random
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from metaeval.data.dataset import Dataset
from metaeval.progress import Progress
from metaeval.scoring.options import ScoringOptions
from metaeval.scoring.score import score_dataset

ROOT = Path(__file__).parents[1]
WORDS = ["a", "the", "dog", "dogs", "cat", "runs", "running", "on", "red", "car", "auto", ",", "."]


def dataset_of(candidates=None, references=None, *, extra=None, lower=(), **roles):
    rows = len(candidates if candidates is not None else next(iter(extra.values())))
    columns = {"row": range(rows), "item": [str(row) for row in range(rows)], **roles}
    if candidates is not None:
        columns["candidate"] = candidates
    if references is not None:
        columns["references"] = [tuple(texts) for texts in references]
    return Dataset(
        "sample",
        pd.DataFrame(columns),
        extra=pd.DataFrame(extra or {}),
        lower_is_better=frozenset(lower),
    )


def random_dataset(items=40, systems=3):
    """Rows come system by system, so the rows of an item lie apart."""
    generator = random.Random(0)

    def sentence():
        return " ".join(generator.choices(WORDS, k=generator.randint(4, 12)))

    references = [[sentence() for _ in range(generator.randint(1, 3))] for _ in range(items)]
    return dataset_of(
        [sentence() for _ in range(items * systems)],
        references * systems,
        item=[str(item) for item in range(items)] * systems,
        system=[f"s{system}" for system in range(systems) for _ in range(items)],
    )


def score_all(dataset, *metrics, **options):
    return score_dataset(dataset, ScoringOptions(metrics=metrics, **options))


def score_one(dataset, metric, **options):
    return score_all(dataset, metric, **options)[0]


class RecordedProgress(Progress):
    """stages: by label, the total and the steps that were reported."""

    def __init__(self):
        self.stages = {}

    @contextmanager
    def stage(self, label, total):
        self.stages[label] = (total, [])
        yield self.stages[label][1].append


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
