"""Do two rounds of rating sheets give a judge's catch rate, however each was drawn?"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from metaeval.analyses.strata import design_weights
from metaeval.data.dataset import Dataset, Reading
from metaeval.data.sheets.drawing import draw_sheet
from metaeval.data.sheets.key import Form, common_strata
from metaeval.data.table import File, Locations
from metaeval.stats.sample import Sampling
from studies.reporting import table
from studies.simulations import judges
from studies.simulations.runs import means_by_design, percent

OUTPUTS, SIZES = 3000, (100, 200)
# Each domain's share of the outputs, and the share of its failures that the judge catches.
DOMAINS = {"chat": (0.8, 0.6), "legal": (0.2, 0.2)}
CATCH_RATE = sum(share * catches for share, catches in DOMAINS.values())


class Design(NamedTuple):
    """strata: what each round names. finished: the share of the second sheet that is rated."""

    strata: tuple[list[str], list[str]]
    systems: int = 1
    finished: float = 1


DESIGNS = {
    "both by the judge's label": Design((["judge"], [])),
    "the same, 4 systems an item, 60% of the second rated": Design((["judge"], []), 4, 0.6),
    "whole items of 4 systems, then by the label": Design(([], ["judge"]), 4),
    "by domain, then by the label too": Design((["domain"], ["judge"])),
}


def population(seed: int, systems: int) -> pd.DataFrame:
    """With the rating that each output would get."""
    parts = [
        judges.flagged_outputs([seed, at], int(share * OUTPUTS / systems), systems, catches, None)
        .assign(domain=domain)
        .eval(f"item = item + {at * OUTPUTS}")
        for at, (domain, (share, catches)) in enumerate(DOMAINS.items())
    ]
    return pd.concat(parts, ignore_index=True)


def one_study(design: Design, seed: int) -> dict[str, float]:
    """The sheets are drawn and weighed as `sample` and `run` do, without writing a file."""
    frame, keys = population(seed, design.systems), []
    texts = {"row": frame.index, "item": frame["item"].map(str), "candidate": frame.index.map(str)}
    columns = frame[["judge", "domain"]].astype(str).astype(object)
    as_read = Reading(places=dict.fromkeys(columns, Locations.of(File("simulated"), frame.index)))
    outputs = Dataset("simulated", pd.DataFrame(texts), extra=columns, reading=as_read)
    form = Form(dimensions=["rating"])
    for size, strata in zip(SIZES, design.strata, strict=True):
        keys.append(draw_sheet(outputs, form, size=size, seed=seed, strata=strata, earlier=keys))
    first, second = (sorted(key.rows, key=lambda row: row.sheet_id) for key in keys)
    rows = first + second[: round(design.finished * len(second))]
    rows.sort(key=lambda row: int(row.output["candidate"]))

    strata, stratum_of = common_strata(keys)
    names = pd.Series([stratum_of[row.fingerprint] for row in rows])
    sheets = Dataset(
        "sheets",
        pd.DataFrame({"stratum": names, "stratum_size": names.map(strata.sizes)}),
        pd.DataFrame({"candidate": names.index, "dimension": "rating"}),
    )
    rated = frame.iloc[[int(row.output["candidate"]) for row in rows]]
    panel, judge = judges.panel_of(rated, 2, seed)
    panel = replace(panel, sampling=Sampling(weights=design_weights(sheets, "rating")))
    estimate, low, high = judges.intervals(panel, judge)["true_negative_rate"]
    return {
        "coverage": low <= CATCH_RATE <= high,
        "estimate": estimate,
        "width": high - low,
        "unweighted": np.mean(rated.query("rating == 0")["judge"] == 0),
    }


def simulate(runs: int, seed: int) -> pd.DataFrame:
    return means_by_design(one_study, DESIGNS, runs, seed)


def page(figures: pd.DataFrame) -> list[str]:
    columns = {
        "coverage": "coverage",
        "estimate": "mean estimate",
        "unweighted": "without weights",
        "width": "mean width",
    }
    shares = figures[list(columns)].map(percent).to_numpy()
    rows = ((name, *row) for name, row in zip(figures["design"], shares, strict=True))
    return [
        "## A judge's catch rate from two rounds",
        f"Of {OUTPUTS:,} outputs 10% are bad, and the judge catches {CATCH_RATE:.0%} of those, "
        f"fewer in the smaller of two domains. `metaeval sample` draws {SIZES[0]} outputs, and "
        f"then {SIZES[1]} with `--after`. A row is {figures['runs'].min():,} studies, with 95% "
        "intervals.",
        table(["the rounds are drawn", *columns.values()], rows, text_columns=1),
    ]
