"""How often `metaeval estimate` covers the truth on samples as people really draw them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from metaeval.analyses.estimates import estimate_systems, stratify_or_refuse
from metaeval.analyses.options import EstimateOptions
from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.metrics.scores import Scores
from studies.reporting import table
from studies.simulations import misleading
from studies.simulations.runs import means_by_design, percent


class Design(NamedTuple):
    """truth: every system's mean rating."""

    draw: Callable[[int], pd.DataFrame]
    truth: float
    strata: tuple[str, ...] = ()


def documents(seed: int, unit: str, rated: int) -> pd.DataFrame:
    frame = misleading.documents(seed, systems=3)
    chosen = np.random.default_rng([seed, 1]).choice(frame[unit].unique(), rated, replace=False)
    return frame.assign(rating=frame["rating"].where(frame[unit].isin(chosen)))


def raters_by_system(seed: int) -> pd.DataFrame:
    """Each of three systems has two raters of its own."""
    frame = misleading.rater_batches(seed, systems=1, items=600, raters=6)
    return frame.assign(item=frame["item"] % 200, system=(frame["item"] // 200).astype(str))


def likert_mean(centre: float) -> float:
    """Of `stratified_sample`, in one domain."""
    return 1 + special.ndtr((3 + centre - np.arange(1.5, 5)) / np.hypot(0.8, 0.4)).sum()


DESIGNS = {
    "20 documents, 100 of their items rated": Design(partial(documents, unit="item", rated=100), 0),
    "20 documents, 8 of them rated": Design(partial(documents, unit="doc", rated=8), 0),
    "equal numbers in unequal domains, with `--strata`": Design(
        misleading.stratified_sample, 0.9 * likert_mean(0.5) + 0.1 * likert_mean(-0.4), ("domain",)
    ),
    "150 flagged and 150 passed outputs": Design(misleading.flagged_sample, 0.9),
    "5 raters, a block of items each": Design(misleading.rater_batches, 3),
    "2 raters, a block of items each": Design(partial(misleading.rater_batches, raters=2), 3),
    "2 raters for each of 3 systems": Design(raters_by_system, 3),
    "30 equal systems": Design(misleading.many_systems, 3),
}


def as_read(frame: pd.DataFrame) -> tuple[Dataset, Scores]:
    """What loading would give, which would take most of a study's time."""
    frame = frame.rename(columns={"doc": "document", "a": "judge"}).assign(row=frame.index)
    rated = frame.dropna(subset="rating")
    values = {"dimension": "rating", "rater": rated.get("rater", ""), "value": rated["rating"]}
    dataset = Dataset(
        "simulated",
        frame.filter(["row", "item", "system", "document"]),
        pd.DataFrame({"candidate": rated.index, **values}).reset_index(drop=True),
        extra=frame.filter(["domain"]),
    )
    return dataset, Scores("judge", frame["judge"].to_numpy(float))


def one_study(design: Design, seed: int) -> dict[str, float]:
    (dataset, judge), options = as_read(design.draw(seed)), EstimateOptions(strata=design.strata)
    try:
        dataset, doubts = stratify_or_refuse(dataset, [judge], options)
    except InputError:
        return {"refused": 1}
    tables = estimate_systems(dataset, [judge], doubts, options).tables
    means, gaps = tables["estimates"], tables["estimate_gaps"]
    covers = (means["low"] <= design.truth) & (design.truth <= means["high"])
    return {
        "refused": 0,
        "coverage": covers.mean(),
        "width": (means["high"] - means["low"]).mean(),
        "leader_coverage": covers[means["best"]].mean(),
        "gap_coverage": ((gaps["low"] <= 0) & (gaps["high"] >= 0)).mean(),
        "false_gaps": float((gaps["p_adjusted"] < 0.05).any()) if len(gaps) else np.nan,
    }


def simulate(runs: int, seed: int) -> pd.DataFrame:
    return means_by_design(one_study, DESIGNS, runs, seed)


def page(figures: pd.DataFrame) -> list[str]:
    columns = {
        "coverage": "coverage",
        "leader_coverage": "of the best system",
        "gap_coverage": "of gaps",
        "false_gaps": "any false gap",
        "refused": "refused",
    }
    shares = figures[list(columns)].map(percent, na_action="ignore").fillna("")
    rows = ((name, *row) for name, row in zip(figures["design"], shares.to_numpy(), strict=True))
    return [
        "## Human scores from samples as people draw them",
        f"A row is {figures['runs'].min():,} simulated studies, in which all systems are equal. "
        "Where raters share out the outputs, the truth is the mean over all possible raters.",
        table(["design", *columns.values()], rows, text_columns=1),
    ]
