"""Do the intervals on a judge's agreement cover, and is the right judge said to replace a rater?"""

from functools import partial

import numpy as np
import pandas as pd

from metaeval.analyses.judges import agreement, answers, replacement
from metaeval.analyses.judges.panel import Judge, Panel
from metaeval.analyses.options import JudgeOptions
from metaeval.stats.label_agreement import kappa_gap
from metaeval.stats.sample import Sampling
from studies.reporting import table
from studies.simulations import misleading
from studies.simulations.runs import percent

# Where a rater's impression, which is about standard normal, passes from one label to the next.
SCALES = {
    "1 to 5": [-1.3, -0.5, 0.3, 1.1],
    "1 to 5, mostly 5": [-2.0, -1.6, -1.2, -0.8],
    "yes or no": [-0.5],
}
SHAPES = [(30, 1), (100, 1), (30, 8)]
STATISTICS = {
    "accuracy": "accuracy",
    "kappa": "kappa",
    "kappa_quadratic": "quadratic kappa",
    "true_negative_rate": "failures caught",
    "offset": "offset",
    "accuracy_over_constant": "lead over a constant",
    "kappa_gap": "kappa less the raters'",
}
DECISIONS = {
    "passed": "passes the published test",
    "can_replace": "“can replace a rater”",
    "cannot_replace": "“cannot”",
    "barred": "is barred",
}
FLAGGED = "150 flagged and 150 passed"
RATINGS = ("rating", "r1", "r2", "r3")
DRAWS = 200
POPULATION = 500_000


def panel_of(frame, steps, seed, draws=DRAWS):
    """The rated rows of a table, without reading a file. The judge's labels are the strata."""
    ratings = np.column_stack([frame[name].to_numpy(float) for name in RATINGS if name in frame])
    rated, judge = ~np.isnan(ratings[:, 0]), frame["judge"].to_numpy()
    weights = None if rated.all() else (np.bincount(judge) / np.bincount(judge, rated))[judge]
    documents = pd.factorize(frame["doc"])[0] if "doc" in frame else None
    units, raters = np.indices(ratings[rated].shape).reshape(2, -1)
    panel = Panel(
        dimension="rating",
        kind="ordered",
        candidates=np.flatnonzero(rated),
        rivals=None,
        items=frame["item"].to_numpy()[rated],
        systems=None,
        units=units,
        raters=raters,
        values=ratings[rated].ravel(),
        options=JudgeOptions(draws=draws, seed=seed),
        steps=np.arange(steps, dtype=float),
        names=tuple(map(str, range(steps))),
        sampling=Sampling(documents, weights).take(rated),
    )
    runs = judge[rated].astype(float)[:, None, None]
    return panel, Judge("judge", runs, runs >= 0, runs[:, 0], runs[:, 0, 0], runs[:, 0, 0] >= 0)


def intervals(panel, judge):
    """The estimate and both ends, by statistic."""
    found = {r.statistic: (r.estimate, r.low, r.high) for r in agreement.of_judge(panel, judge)}
    if panel.sizes.max() > 1:
        row = replacement.with_kappas(replacement.untested(panel, judge, None), panel, judge)
        found["kappa_gap"] = row.kappa_gap, row.kappa_gap_low, row.kappa_gap_high
    return found


def harsh_judge(seed, cuts, items, outputs):
    """Three raters and a harsher judge. An item shifts the quality and the judge's error alike."""
    rng, rows = np.random.default_rng(seed), items * outputs

    def by_item(spread):
        return rng.normal(0, spread, items).repeat(outputs)

    quality = by_item(0.6) + rng.normal(0, 0.7, rows)
    raters = {f"r{k}": np.digitize(quality + rng.normal(0, 0.4, rows), cuts) for k in (1, 2, 3)}
    judge = np.digitize(quality - 0.3 + by_item(0.4) + rng.normal(0, 0.4, rows), cuts)
    return pd.DataFrame({"item": np.arange(rows) // outputs, **raters, "judge": judge})


def documents(seed, cuts, **shape):
    """The shared design, with the rating and the first metric cut into labels."""
    frame = misleading.documents(seed, **shape)
    rating, judge = (np.digitize(frame[name], cuts) for name in ("rating", "a"))
    return frame.assign(rating=rating, judge=judge)


def flagged_outputs(seed, items=2500, systems=4, catches=0.5, rated=150):
    """As `flagged_sample`, but the outputs of an item fail, and are flagged, together."""
    rng, rows = np.random.default_rng(seed), items * systems

    def chance():
        shared = rng.random(items).repeat(systems)
        return np.where(rng.random(rows) < 0.7, shared, rng.random(rows))

    bad = chance() < 0.1
    flag = chance() < np.where(bad, catches, 0.02)
    rating = np.full(rows, np.nan)
    for side in (True, False):
        own = rng.permutation(np.flatnonzero(flag == side))[:rated]
        rating[own] = ~bad[own]
    return pd.DataFrame({"item": np.arange(rows) // systems, "rating": rating, "judge": ~flag * 1})


def designs():
    """Each design's name, its number of labels, a study by seed, and a vast one rated in full."""
    for scale, cuts in SCALES.items():
        vast = harsh_judge(0, cuts, POPULATION, 1)
        for items, outputs in SHAPES:
            study = partial(harsh_judge, cuts=cuts, items=items, outputs=outputs)
            yield f"{scale}; {items} items x {outputs}", len(cuts) + 1, study, vast
    for scale in ("1 to 5", "yes or no"):
        cuts = SCALES[scale]
        vast = documents(0, cuts, docs=POPULATION, segments=1, systems=1)
        yield f"{scale}; 20 documents", len(cuts) + 1, partial(documents, cuts=cuts), vast
    yield "3% of 100 outputs are bad", 2, misleading.few_bad, misleading.few_bad(0, POPULATION)
    vast = flagged_outputs(0, POPULATION, 1, rated=None)
    yield FLAGGED, 2, misleading.flagged_sample, vast
    yield "the same, 4 systems an item", 2, flagged_outputs, vast
    good = partial(flagged_outputs, catches=0.9)
    yield "the same, and it catches 90%", 2, good, good(0, POPULATION, 1, rated=None)


def coverage(runs, seed):
    """Shares are of the studies in which the statistic is defined."""
    for design, steps, study, vast in designs():
        studies = [intervals(*panel_of(study(s), steps, s)) for s in range(seed, seed + runs)]
        for name, truth in truths(vast, steps).items():
            found = np.array([own[name] for own in studies])
            estimates, low, high = found[~np.isnan(found[:, 0])].T
            share = np.mean((low <= truth) & (truth <= high))
            yield design, name, share, len(low), np.nanmean(high - low), truth, estimates.mean()


def truths(vast, steps):
    panel, judge = panel_of(vast, steps, 0, draws=0)
    found = {row.statistic: row.estimate for row in agreement.of_judge(panel, judge)}
    if panel.sizes.max() > 1:
        gap = kappa_gap(panel.units, panel.values, judge.values, True, None)
        found["kappa_gap"] = gap.statistics(gap.terms.sum(axis=0)[:, None])["gap"][0]
    return found


def recommendations(runs, seed):
    for catches in (0.35, 0.9):
        found = []
        for each in range(seed, seed + runs):
            # The comparison of kappas, which decides here, makes draws of its own.
            panel, judge = panel_of(misleading.rare_failures(each, catches=catches), 2, each, 0)
            row = replacement.alt_test(panel, judge)
            is_barred = any(answers.barred(panel, [row], agreement.of_judge(panel, judge)))
            found.append((row.passed, row.can_replace, row.replaces_rater == "no", is_barred))
        for name, share in zip(DECISIONS, np.mean(found, axis=0), strict=True):
            yield f"it catches {catches:.0%}", name, share, runs, np.nan, np.nan, np.nan


def simulate(runs: int, seed: int) -> pd.DataFrame:
    rows = [*coverage(runs, seed), *recommendations(runs, seed)]
    columns = ["design", "statistic", "share", "runs", "width", "truth", "mean_estimate"]
    return pd.DataFrame(rows, columns=columns)


def page(figures: pd.DataFrame) -> list[str]:
    def cell(share):
        if pd.isna(share):
            return ""
        return percent(share) if share >= 0.92 else f"**{percent(share)}**"

    def grid(rows):
        return rows.pivot_table("share", "design", "statistic", sort=False)

    covered = grid(figures[figures["width"].notna()])[list(STATISTICS)]
    decided = grid(figures[figures["width"].isna()])[list(DECISIONS)]
    caught = figures.set_index(["design", "statistic"]).T[FLAGGED, "true_negative_rate"]
    return [
        "## A judge's agreement",
        "In the first designs, three raters and a harsher judge label each output, and the outputs "
        "of an item share a part of their quality and of the judge's error. In the last three, the "
        "judge labels 10,000 outputs, of which 10% are bad, and people rate as many that it flags "
        "as that it passes. It catches half of the failures, except in the last, and with one "
        f"output an item the mean estimate is {percent(caught['mean_estimate'])}. The table gives "
        f"the coverage of 95% intervals over {figures['runs'].max():,} studies, in bold below 92%. "
        "A study in which a statistic is undefined does not count for it. `judges.csv` has the "
        "other statistics, and the widths.",
        table(
            ["design", *STATISTICS.values()],
            ((design, *map(cell, shares)) for design, shares in covered.iterrows()),
            text_columns=1,
        ),
        "Of 2,000 outputs 5% are bad, and each of three raters catches 90% of those. A judge that "
        "is barred is not recommended for single outputs, whatever its correlation. For the judge "
        "that is as good as a rater, the last two columns are false alarms.",
        table(
            ["the judge", *DECISIONS.values()],
            ((design, *map(percent, shares)) for design, shares in decided.iterrows()),
            text_columns=1,
        ),
    ]
