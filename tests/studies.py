"""Small inputs that tests of whole runs share."""

import numpy as np
import pandas as pd

WORDS = ["the", "a", "red", "old", "boat", "dog", "child", "river", "crosses", "finds", "near"]
MARKUP = '<img src=x onerror="document.title=1"></td></script> **b** $x_1$ 100% & | \\'
SYSTEMS = ["good", "=1+1", "_系统 $a^$", MARKUP, "-poor"]


def rated_outputs(systems=SYSTEMS, items=20, seed=0):
    """Each system spoils the reference more than the one before, and two raters notice."""
    random = np.random.default_rng(seed)
    lines = []
    for item in range(items):
        reference = list(random.choice(WORDS, 8))
        for place, system in enumerate(systems):
            spoiled = random.random(8) < 0.15 * (place + 1)
            words = np.where(spoiled, random.choice(WORDS, 8), reference)[: random.integers(6, 9)]
            lines += [
                {
                    "item": f"@{item}",
                    "system": system,
                    "candidate": f"={' '.join(words)}\r{MARKUP}",
                    "reference": " ".join(reference),
                    "rater": rater,
                    "rating": int(np.clip(5 - spoiled.sum() * 0.7 + random.normal(0, 0.7), 1, 5)),
                    "judge": float(-spoiled.sum() + item % 3),
                }
                for rater in ("a", "b")
            ]
    return pd.DataFrame(lines)
