"""Small studies for the tests of the diagnosis."""

import numpy as np
import pandas as pd

import metaeval


def evaluate(frame, **options):
    """The results of a study on a frame, with few draws."""
    quick = {"draws": 100, "jobs": 1, "levels": "pooled", "coefficients": "pearson"}
    return metaeval.evaluate(frame, **quick | options)


def said(results, topic):
    return " ".join(results.verdict.query("topic == @topic")["text"])


def scored(items=100, systems=4, seed=0, **noises):
    """Ratings, and for each keyword a column of scores with that much noise."""
    generator = np.random.default_rng(seed)
    item, system = np.divmod(np.arange(items * systems), systems)
    rating = generator.normal(size=len(item)) + system / systems
    scores = {name: rating + generator.normal(0, size, len(item)) for name, size in noises.items()}
    return pd.DataFrame(
        {"item": item, "system": [f"s{s}" for s in system], "rating": rating} | scores
    )
