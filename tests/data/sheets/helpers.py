import json
from pathlib import Path

import numpy as np
import pandas as pd


def judged_outputs(items=100, name="outputs.csv"):
    """A judge fails one output in ten. Each text ends in its own number, which is its `truth`."""
    number = np.arange(items * 2)
    frame = pd.DataFrame(
        {
            "item": [f"q{n // 2}" for n in number],
            "system": ["secret-ant", "secret-bee"] * items,
            "source": [f"question {n // 2}" for n in number],
            "candidate": [f"answer {n}" for n in number],
            "reference": "answer",
            "domain": np.where(number // 2 % 4, "chat", "legal"),
            "judge": np.where(number % 20 < 2, "fail", "pass"),
        }
    )
    frame.loc[number % 20 == 1, "judge"], frame.loc[number % 20 == 3, "judge"] = "pass", "fail"
    frame.to_csv(name, index=False)
    return frame


def key_of(stem):
    return json.loads(Path(f"{stem}.key.json").read_bytes())


def drawn(stem):
    return [row["output"]["candidate"] for row in key_of(stem)["rows"]]


def fill(stem, rate=lambda number: number % 5 + 1, to=None, **columns):
    """Rate each output of a CSV sheet by the number in its text."""
    rows = pd.read_csv(f"{stem}.csv")
    numbers = rows["candidate"].str.split().str[-1].astype(int)
    rows[key_of(stem)["form"]["dimensions"][0]] = numbers.map(rate)
    rows.assign(**columns).to_csv(to or f"{stem}.csv", index=False)
    return to or f"{stem}.csv"
