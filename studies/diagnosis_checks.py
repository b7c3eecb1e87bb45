"""Measure by simulation how often the diagnosis cries wolf, finds a fault, and plans rightly.

    python studies/diagnosis_checks.py

It takes about ten minutes on one core. The worlds are in simulated_faults.py.
"""

import numpy as np
from joblib import Parallel, delayed
from reporting import argument_parser, table, write_page
from simulated_faults import (
    World,
    anything_flagged,
    fault_is_named,
    flags_in,
    follow_plan,
    plan_for,
    two_metrics,
)

FAIR_WORLDS = [
    World(tracking=True),
    World(tracking=True, raters=1),
    World(tracking=True, uneven=True),
    World(tracking=True, uneven=True, raters=1),
    World(tracking=True, scale="likert", anonymous=True),
    World(tracking=True, scale="likert", raters=1),
    World(tracking=True, scale="penalties"),
    World(tracking=True, scale="binary"),
    World(tracking=True, scale="binary", raters=1),
    World(tracking=True, scale="preference"),
    World(tracking=True, scale="likert", items=60),
    World(tracking=True, scale="likert", items=100, systems=16),
    World(tracking=True, scale="likert", items=1000),
    World(tracking=True, items=1000, raters=1),
    World(tracking=True, items=300, systems=1, raters=2),
]
PLANTED_IN = [
    {},
    {"raters": 1},
    {"tracking": True, "scale": "likert"},
    {"tracking": True, "scale": "likert", "raters": 1},
    {"tracking": True, "scale": "likert", "items": 60},
]
FAULTS = ("domain", "length", "system")
STATISTICS = (("pooled", "pearson"), ("within_item", "kendall"))
PILOT_ITEMS, MOST_PLANNED_ITEMS, FOLLOW_UPS = 100, 2000, 10


def describe(world):
    tracks = "yes" + (", uneven domains" if world.uneven else "") if world.tracking else "no"
    raters = f"{world.raters}{', no ids' if world.anonymous else ''}"
    return [world.scale, tracks, f"{world.items:,} × {world.systems}", raters]


def share(outcomes):
    return f"{np.mean(outcomes):.0%}"


def fair_run(world, seed):
    tables = flags_in(world, seed)
    biases = tables["biases"]
    return (
        tables["slices"]["flagged"].any(),
        biases["flagged"].any(),
        anything_flagged(tables),
        ((biases["low"] <= 0) & (biases["high"] >= 0)).mean(),
    )


def planted_run(world, seed):
    return fault_is_named(flags_in(world, seed), world.fault)


def pilot_run(level, coefficient, seed):
    """The items that a pilot asks for, and how its plan turns out. None if it needs no plan."""
    generator = np.random.default_rng(seed)
    pilot = two_metrics(PILOT_ITEMS, generator)
    plan = plan_for(*pilot, seed, level, coefficient)
    if plan["separated"] or not plan["items_needed"] <= MOST_PLANNED_ITEMS:
        return None
    return plan["items_needed"], *(
        np.mean([follow_plan(*pilot, plan, generator, same_world=same) for _ in range(FOLLOW_UPS)])
        for same in (True, False)
    )


def main(arguments=None):
    parser = argument_parser(__doc__, draws=False)
    parser.add_argument("--runs", type=int, default=100, help="seeded runs for each fair world")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args(arguments)
    runs, planted_runs, pilots = options.runs, max(options.runs // 5, 1), options.runs

    def repeat(run, count, *setting):
        return Parallel(options.jobs)(delayed(run)(*setting, seed) for seed in range(count))

    headings = ["ratings", "length and system track quality", "items × systems", "raters"]
    fair, planted, planned = [], [], []
    for world in FAIR_WORLDS:
        outcomes = zip(*repeat(fair_run, runs, world), strict=True)
        fair.append([*describe(world), *map(share, outcomes)])
        print(*fair[-1], flush=True)
    for setting in PLANTED_IN:
        worlds = [World(**setting, fault=fault) for fault in FAULTS]
        named = [share(repeat(planted_run, planted_runs, world)) for world in worlds]
        planted.append([*describe(worlds[0]), *named])
        print(*planted[-1], flush=True)
    for statistic in STATISTICS:
        if outcomes := [each for each in repeat(pilot_run, pilots, *statistic) if each]:
            items, same, fresh = zip(*outcomes, strict=True)
            cells = [len(outcomes), f"{np.median(items):.0f}", share(same), share(fresh)]
            planned.append([*statistic, *cells])
            print(*planned[-1], flush=True)

    write_page(
        options.out / "diagnosis-checks.md",
        [
            "# Checks of the diagnosis",
            "Simulated studies, made by `python studies/diagnosis_checks.py`. Each output has a "
            "true quality, which raters and four metrics see through noise that is partly shared "
            "within an item. One rater's noise is as large as the spread of quality. One metric "
            "is skewed, with many zeros, and one is weak. Items fall into three domains. "
            "[docs/diagnosis.md](../docs/diagnosis.md) gives the methods.",
            "## Nothing planted",
            f"The share of {runs} runs in which any slice, bias or reversal of any metric was "
            "flagged. The target is at most 10%. With uneven domains, quality varies half as much "
            "in one, and raters are twice as noisy in another. The last column is the share of "
            "95% intervals of biases that hold zero. With one rater, with votes, and in runs where "
            "the raters agree too little, those are not corrected for noise, and the column shows "
            "how far a plain regression would mislead.",
            table([*headings, "a slice", "a bias", "anything", "holds zero"], fair, text_columns=2),
            "## One fault planted",
            f"The share of {planted_runs} runs in which the verdict named the metric and its "
            "fault. `domain`: the metric is pure noise in one domain. `length`: it gains 0.6 "
            "standard deviations of quality for each of length. `system`: it gives one system a "
            "whole standard deviation.",
            table([*headings, *FAULTS], planted, text_columns=2),
            "## Items needed",
            f"Of {pilots} pilots of {PILOT_ITEMS} items, those that did not separate two close "
            f"metrics and asked for at most {MOST_PLANNED_ITEMS:,} items were followed by "
            f"{FOLLOW_UPS} studies of the planned size. The plan promises 80% if the pilot's gap "
            "is the true one, which is so when the new items are drawn from the pilot's own. On "
            "fresh items it also bears the pilot's error.",
            table(
                [
                    *("level", "coefficient", "pilots", "median items needed"),
                    *("separated, gap true", "separated, fresh items"),
                ],
                planned,
                text_columns=2,
            ),
        ],
    )


if __name__ == "__main__":
    main()
