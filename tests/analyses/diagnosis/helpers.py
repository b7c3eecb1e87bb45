"""Small studies for the tests of the diagnosis."""

import numpy as np
import pandas as pd

import metaeval


def evaluate(frame, **options):
    """The results of a study on a frame, with few draws."""
    quick = {"draws": 100, "jobs": 1, "levels": "pooled", "coefficients": "pearson"}
    return metaeval.evaluate(frame, **quick | options)


def said(results, topic=None):
    """The first sentence of the verdict with each code."""
    verdict = results["verdict"] if isinstance(results, dict) else results.verdict
    found = {}
    for text in verdict["text"][verdict["topic"] == topic] if topic else verdict["text"]:
        found.setdefault(text.code, str(text))
    return found


def recommended(results, topic="outputs"):
    return results.verdict.query("topic == @topic")["metric"].item()


def scored(items=100, systems=4, seed=0, **noises):
    """Ratings, and for each keyword a column of scores with that much noise."""
    generator = np.random.default_rng(seed)
    item, system = np.divmod(np.arange(items * systems), systems)
    rating = generator.normal(size=len(item)) + system / systems
    scores = {name: rating + generator.normal(0, size, len(item)) for name, size in noises.items()}
    return pd.DataFrame(
        {"item": item, "system": [f"s{s}" for s in system], "rating": rating} | scores
    )


def judge_skips_the_worst():
    """A perfect judge that gives no score to the worst 72% of the outputs of s1."""
    rng, frame = np.random.default_rng(0), scored(100, 8)
    system = np.arange(800) % 8
    quality = np.linspace(-0.7, 0.7, 8)[system] + rng.normal(size=800)
    rating = quality + rng.normal(0, 0.7, 800)
    failed = (system == 1) & (rating < np.quantile(rating[system == 1], 0.72))
    judge = np.where(failed, np.nan, quality)
    return frame.assign(rating=rating, m=quality + rng.normal(size=800), judge=judge)
