"""How often the diagnosis accuses a fair metric, and how often it bars a biased judge."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from metaeval.analyses.diagnosis.biases.regression import find_biases
from metaeval.analyses.evidence import Evidence
from metaeval.analyses.human_scores import HumanScore
from metaeval.analyses.missing import divide
from metaeval.analyses.options import AnalysisOptions
from metaeval.analyses.registry import BIASES, FOCUS_SLICES, HUMAN_SCORES, REVERSALS, SLICES
from metaeval.analyses.run import correct_tests, gather_evidence
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores
from metaeval.progress import SILENT
from studies import simulated_faults
from studies.reporting import table
from studies.simulations import misleading
from studies.simulations.runs import percent

Study = tuple[Dataset, list[Scores]]
RATERS = np.array(["a", "b", "c"], dtype=object)


def study_of(frame: pd.DataFrame, metrics: list[str], by: str = "") -> Study:
    """Without reading the table as an input, which would take longer than the diagnosis."""
    roles = frame.rename(columns={"doc": "document"})
    roles = roles.filter(["item", "system", "candidate", "document"]).astype(str)
    values = frame.filter(regex="^rat").to_numpy(dtype=float)
    candidate, rater = np.nonzero(~np.isnan(values))
    ratings = {"candidate": candidate, "dimension": "quality", "rater": RATERS[rater]}
    dataset = Dataset(
        "simulated",
        roles.assign(row=np.arange(len(frame))),
        pd.DataFrame(ratings | {"value": values[candidate, rater]}),
        extra=frame.filter([by]),
    )
    return dataset, [Scores(name, frame[name].to_numpy(dtype=float)) for name in metrics]


def in_documents(seed: int, docs: int = 20) -> Study:
    frame = misleading.documents(seed, docs)
    frame["domain"] = np.where(frame["item"] // 25 % 2, "news", "law")
    return study_of(frame, ["a", "b"], "domain")


def in_strata(seed: int) -> Study:
    """Outputs that the judge scored low were rated four times as often as the rest."""
    frame = misleading.own_family(seed, items=500, bonus=0, systems=4, family=2)
    is_low = frame["judge"] < -0.5
    drawn = np.random.default_rng([seed, 1]).random(len(frame)) < np.where(is_low, 0.8, 0.2)
    frame.loc[~drawn, ["rater_1", "rater_2", "rater_3"]] = np.nan
    dataset, scores = study_of(frame, ["judge"])
    return replace(dataset, candidates=dataset.candidates.assign(stratum=is_low)), scores


def in_families(seed: int, bonus: float, raters: int) -> Study:
    """Where the judge is fair, its family has the five best systems."""
    frame = misleading.own_family(seed, bonus=bonus)
    if not bonus:
        frame["family"] = np.where(frame["system"] >= "s03", "own", "other")
    unused = [f"rater_{k}" for k in range(raters + 1, 4)]
    return study_of(frame.drop(columns=unused), ["judge"], "family")


def wordy(seed: int, quirks: float | None = None) -> Study:
    """quirks: makes the judge blind to length, with errors of this spread for whole systems."""
    frame = misleading.wordy_judge(seed)
    if quirks is not None:
        wordiness = np.log(frame["candidate"].str.len() / 100) / 0.35
        errors = np.random.default_rng([seed, 1]).normal(0, quirks, 8)
        frame["judge"] += np.tile(errors, 200) - 0.5 * wordiness
    return study_of(frame, ["judge"])


def at_a_ceiling(seed: int, items: int, raters: int) -> Study:
    world = simulated_faults.World(items, raters=raters, scale="ceiling", tracking=True)
    dataset, scores = simulated_faults.simulate(world, seed)
    return replace(dataset, extra=pd.DataFrame()), scores


# For each design, whether slices and reversals are tested besides biases.
DESIGNS: dict[str, tuple[Callable[[int], Study], bool]] = {
    "fair: 20 documents, in two domains": (in_documents, True),
    "fair: low scores were rated more often": (in_strata, True),
    "fair: a ceiling, 1,000 items, three raters": (
        partial(at_a_ceiling, items=1000, raters=3),
        False,
    ),
    "fair: a ceiling, 1,000 items, one rater": (partial(at_a_ceiling, items=1000, raters=1), False),
    "fair: its family is better, three raters": (partial(in_families, bonus=0, raters=3), False),
    "fair: its family is better, one rater": (partial(in_families, bonus=0, raters=1), False),
    "fair: length tracks quality, one rater": (partial(wordy, quirks=0), False),
    "blind to length, but off for each system": (partial(wordy, quirks=0.2), False),
    "favours its family, three raters": (partial(in_families, bonus=0.6, raters=3), False),
    "favours its family, one rater": (partial(in_families, bonus=0.6, raters=1), False),
    "favours length, one rater": (wordy, False),
}


def outcome(dataset: Dataset, scores: list[Scores], in_full: bool) -> dict[str, float]:
    options = AnalysisOptions(
        draws=0, levels="pooled", coefficients="pearson", by=list(dataset.extra), jobs=1
    )
    if in_full:
        run = gather_evidence(dataset, scores, options, SILENT)
        measured = [list(each.measure(run)) for each in (BIASES, SLICES, REVERSALS)]
    else:  # Biases need no correlations, which would take as long again.
        rated, parts = divide(dataset, scores, "quality", options)
        measured = [find_biases(Evidence(dataset, scores, rated, parts, [], None, options))]
    corrected = correct_tests(measured, 1 - options.confidence)
    biases, *rest = ([row for row in own if row.flagged] for own in corrected)
    return {
        "bias": bool(biases),
        "barred": any(row.bars_ranking for row in biases),
        "anything": bool(biases or any(rest)) if in_full else np.nan,
    }


def intervals_in_documents(seed: int) -> dict[str, float]:
    """The two metrics are equal in every slice, and every system's true mean rating is 0."""
    dataset, scores = in_documents(seed)
    options = AnalysisOptions(levels="pooled", coefficients="pearson", by="domain", jobs=1)
    run = gather_evidence(dataset, scores, options.model_copy(update={"draws": 0}), SILENT)
    # The leaderboard only names the rival, so only the slices need draws.
    drawn = replace(run.dimensions[0], options=options.model_copy(update={"seed": seed}))
    slices = list(FOCUS_SLICES.measure(replace(run, dimensions=[drawn], focus="a")))
    means = [row for row in HUMAN_SCORES.measure(run) if isinstance(row, HumanScore)]
    return {
        "gain_covers": np.mean([row.low <= 0 <= row.high for row in slices]),
        "false_gain": any(row.outcome for row in slices),
        "mean_covers": np.mean([row.low <= 0 <= row.high for row in means]),
    }


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rows = []
    for name, (design, in_full) in DESIGNS.items():
        outcomes = pd.DataFrame(outcome(*design(seed + run), in_full) for run in range(runs))
        rows.append({"design": name, "runs": runs, **outcomes.mean()})
    intervals = pd.DataFrame(intervals_in_documents(seed + run) for run in range(runs))
    rows[0] |= intervals.mean().to_dict()
    return pd.DataFrame(rows)


def page(figures: pd.DataFrame) -> list[str]:
    shares = figures[["bias", "barred", "anything"]].map(percent, na_action="ignore").fillna("")
    rows = [[name, *own] for name, own in zip(figures["design"], shares.to_numpy(), strict=True)]
    headings = ["the metric", "a bias", "barred from ranking systems", "a bias, slice or reversal"]
    first = figures.iloc[0]
    return [
        "## Flags of the diagnosis",
        f"The share of {figures['runs'].min():,} studies in which any metric was flagged. At a "
        "ceiling there are four metrics, in documents two, and otherwise one. Where the last "
        "column is blank, p is corrected over the biases alone, so a whole study flags somewhat "
        "less. A judge that is off for each system is rightly flagged for those systems, but "
        "should not be barred for length.",
        table(headings, rows, text_columns=1),
        "A bias has no interval, since none held at a ceiling. In the design with 20 documents, "
        f"the interval of a system's mean rating covered {percent(first['mean_covers'])}. With "
        "one of its two equal metrics as `--focus`, the interval of their difference in a slice "
        f"covered {percent(first['gain_covers'])}, and a gain or a loss was claimed in "
        f"{percent(first['false_gain'])} of studies.",
    ]
