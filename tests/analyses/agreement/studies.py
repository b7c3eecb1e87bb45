"""Datasets and scores made by hand, for the tests of agreement."""

import numpy as np
import pandas as pd

from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.run import analyse
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT


def candidates_of(items, systems=None):
    frame = pd.DataFrame({"row": range(len(items)), "item": [f"i{item}" for item in items]})
    return frame if systems is None else frame.assign(system=[f"s{each}" for each in systems])


def rated(items, systems, ratings, *, ids=False, **fields):
    """`ratings` has shape (candidates,) or (candidates, raters), with NaN for none."""
    matrix = np.array(ratings, dtype=float).reshape(len(items), -1)
    candidate, rater = np.nonzero(~np.isnan(matrix))
    names = [f"r{each}" for each in rater] if ids else ""
    values = matrix[candidate, rater]
    frame = {"candidate": candidate, "dimension": "quality", "rater": names, "value": values}
    return Dataset("test", candidates_of(items, systems), pd.DataFrame(frame), **fields)


def scored(**columns):
    return [Scores(name, np.array(values, float).ravel()) for name, values in columns.items()]


def grid(ratings, metrics, **fields):
    """From arrays of shape (systems, items), to which `ratings` may add raters."""
    ratings = np.array(ratings, dtype=float)
    systems, items = np.indices(ratings.shape[:2]).reshape(2, -1)
    return rated(items, systems, ratings, **fields), scored(**metrics)


def simulated(systems=6, items=30, raters=1, seed=0, **fields):
    """Ratings from 1 to 5, with a good and a poor metric."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(size=(systems, items)) + rng.normal(size=(systems, 1))
    seen = quality[:, :, None] + rng.normal(0, 0.5, (systems, items, raters))
    noise = rng.normal(size=(2, systems, items))
    metrics = {"good": quality + noise[0] / 2, "poor": quality + 4 * noise[1]}
    return grid(np.clip(np.rint(seen + 3), 1, 5), metrics, **fields)


def agreement(dataset, scores, **options):
    options = AnalysisOptions(**{"draws": 50, "jobs": 1, "diagnose": False} | options)
    return analyse(dataset, scores, options, SILENT)[1]


def only(table, **values):
    """The one row with these values."""
    (position,) = np.flatnonzero((table[list(values)] == pd.Series(values)).all(axis=1))
    return table.iloc[position]


def said(notes):
    """The text of each note, by its code."""
    return {note.code: str(note) for note in notes if note}
