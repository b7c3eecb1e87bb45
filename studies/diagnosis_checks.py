"""Measure by simulation how often the diagnosis cries wolf, and how often it finds a fault.

    python studies/diagnosis_checks.py

It takes about ten minutes on one core. The worlds are in simulated_faults.py.
"""

import numpy as np
from joblib import Parallel, delayed
from reporting import argument_parser, table, write_page
from simulated_faults import FAILING_DOMAIN, FAVOURED_SYSTEM, World, choices_in, faults_in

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
    World(tracking=True, scale="ceiling"),
    World(tracking=True, scale="ceiling", raters=1),
    World(tracking=True, scale="preference", raters=1),
    World(tracking=True, gaps="worst"),
    World(tracking=True, metrics=10, uneven=True, raters=1),
    World(tracking=True, metrics=10, scale="likert", items=60),
    World(tracking=True, metrics=10, scale="binary", items=100, raters=1),
    World(metrics=10, weak=True, scale="likert", items=25, systems=12, raters=1),
]
# In all of them `good` is clearly good enough, and better than length.
CLEAN_WORLDS = [
    World(tracking=True, items=40, raters=1),
    World(tracking=True, items=100, systems=2),
    World(tracking=True, items=100, systems=10, scale="likert"),
    World(tracking=True, items=100, scale="binary"),
    World(tracking=True, items=100, scale="preference"),
    World(tracking=True, items=100, systems=10, gaps="random", wordy=False),
]
PLANTED_IN = [
    {},
    {"raters": 1},
    {"tracking": True, "scale": "likert"},
    {"tracking": True, "scale": "likert", "raters": 1},
    {"tracking": True, "scale": "likert", "items": 60},
]
FAULTS = ("domain", "length", "system")


def describe(world):
    tracks = ("yes" if world.wordy else "system only") if world.tracking else "no"
    tracks += ", uneven domains" * world.uneven
    raters = f"{world.raters}{', no ids' if world.anonymous else ''}"
    metrics = f"{world.metrics}{', six weak' * world.weak}"
    metrics += f", {world.gaps} 7% unscored" if world.gaps else ""
    return [world.scale, tracks, metrics, f"{world.items:,} × {world.systems}", raters]


def share(outcomes):
    return f"{np.mean(outcomes):.0%}"


def fair_run(world, seed):
    rows = faults_in(world, seed)
    slices, biases, reversals = (
        any(row["flagged"] for row in rows[name]) for name in ("slices", "biases", "reversals")
    )
    return slices, biases, slices or biases or reversals


def planted_run(world, seed):
    name, column, place = {
        "domain": ("slices", "slice", FAILING_DOMAIN),
        "length": ("biases", "term", "length"),
        "system": ("biases", "term", FAVOURED_SYSTEM),
    }[world.fault]
    return any(
        row["flagged"] and row["metric"] == "planted" and row[column] == place
        for row in faults_in(world, seed)[name]
    )


def clean_run(world, seed):
    codes = choices_in(world, seed)
    outputs, systems = codes["outputs"], codes.get("systems")
    return "withheld" in (outputs, systems), outputs == "recommended", systems == "recommended"


def main(arguments=None):
    parser = argument_parser(__doc__, draws=False)
    parser.add_argument("--runs", type=int, default=100, help="seeded runs for each fair world")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args(arguments)
    runs, planted_runs = options.runs, max(options.runs // 5, 1)

    def repeat(run, count, *setting):
        return Parallel(options.jobs)(delayed(run)(*setting, seed) for seed in range(count))

    headings = [
        "ratings",
        "length and system track quality",
        "metrics",
        "items × systems",
        "raters",
    ]
    fair, planted, clean = [], [], []
    for world in CLEAN_WORLDS:
        outcomes = zip(*repeat(clean_run, runs, world), strict=True)
        clean.append([*describe(world), *map(share, outcomes)])
        print(*clean[-1], flush=True)
    for world in FAIR_WORLDS:
        outcomes = zip(*repeat(fair_run, runs, world), strict=True)
        fair.append([*describe(world), *map(share, outcomes)])
        print(*fair[-1], flush=True)
    for setting in PLANTED_IN:
        worlds = [World(**setting, fault=fault) for fault in FAULTS]
        named = [share(repeat(planted_run, planted_runs, world)) for world in worlds]
        planted.append([*describe(worlds[0]), *named])
        print(*planted[-1], flush=True)

    write_page(
        options.out / "diagnosis-checks.md",
        [
            "# Checks of the diagnosis",
            "Simulated studies, made by `python studies/diagnosis_checks.py`. Each output has a "
            "true quality, which raters and metrics see through noise that is partly shared "
            "within an item. One rater's noise is as large as the spread of quality. One metric "
            "is skewed, with many zeros, and one is weak. Items fall into three domains. "
            "[The methods](../docs/diagnosis-methods.md) are on their own page.",
            "## Nothing planted",
            f"The share of {runs} runs in which any slice, bias or reversal of any metric was "
            "flagged. With uneven domains, quality varies half as much "
            "in one, and raters are twice as noisy in another.",
            table([*headings, "a slice", "a bias", "anything"], fair, text_columns=3),
            "## One fault planted",
            f"The share of {planted_runs} runs in which the metric was flagged for its "
            "fault. `domain`: the metric is pure noise in one domain. `length`: it gains 0.6 "
            "standard deviations of quality for each of length. `system`: it gives one system a "
            "whole standard deviation.",
            table([*headings, *FAULTS], planted, text_columns=3),
            "## Recommendations that are deserved",
            f"The share of {runs} runs, on data with nothing wrong, in which a warning withheld a "
            "recommendation, and in which one was given. Under six systems, none is given for "
            "new systems.",
            table([*headings, "withheld", "for outputs", "for systems"], clean, text_columns=3),
        ],
    )


if __name__ == "__main__":
    main()
