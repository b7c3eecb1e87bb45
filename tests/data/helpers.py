import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metaeval.data.options import ReadOptions
from metaeval.data.sources import load_dataset
from metaeval.errors import InputError

CASES = Path(__file__).parents[1] / "cases" / "inputs"
MQM = (
    "system\tseg_id\trater\ttarget\tcategory\tseverity\n"
    "ref\t1\tp\ta\tx\tMinor\n"
    "s\t1\tp\tb\tx\tMajor\n"
)


def load(*inputs, **options):
    return load_dataset(list(inputs), ReadOptions(**options))


def column(dataset, role):
    return dataset.candidates[role].tolist()


def lines(frame):
    return list(frame.itertuples(index=False, name=None))


def ratings(dataset):
    return sorted(lines(dataset.ratings))


def values(dataset):
    return dataset.ratings["value"].tolist()


def notes(dataset):
    return "\n".join(dataset.notes)


def noted(dataset, code):
    """The note with that code, or None."""
    return next((note for note in dataset.notes if note.code == code), None)


def remedies(*inputs, **options):
    """The refusal of an input, as the options that it names with a value."""
    with pytest.raises(InputError) as refusal:
        load(*inputs, **options)
    named = re.findall(r"--(each-file|repeated-rows|items-from) (\w+)", str(refusal.value))
    return [{flag.replace("-", "_"): value} for flag, value in named]


def correlation(dataset, scores=None):
    """Pooled Pearson with the mean rating. Without scores, of the number of words."""
    if scores is None:
        scores = [len(text.split()) for text in column(dataset, "candidate")]
    means = dataset.ratings.groupby("candidate")["value"].mean()
    return pd.Series(scores).corr(means)


def length_accuracy(dataset):
    """How often the longer text won, of the votes that are no tie. Equal lengths count a half."""
    words = dataset.candidates["candidate"].str.split().str.len().to_numpy()
    votes = dataset.preferences.query("value != 0")
    return ((np.sign(words[votes["a"]] - words[votes["b"]]) * votes["value"] + 1) / 2).mean()
