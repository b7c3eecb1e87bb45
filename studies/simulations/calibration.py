"""Measure, by simulation, whether metaeval's intervals, tests and warnings keep their promises.

    python -m studies.simulations.calibration [PART...]

Each part is a module of this folder with `simulate(runs, seed)`, which returns its figures, and
`page(figures)`, which returns its blocks of Markdown. The parts that are named (by default, all)
run and write reports/calibration/PART.csv. Then reports/calibration.md is made from every CSV.
"""

from collections.abc import Sequence
from importlib import import_module

import pandas as pd

from studies.reporting import argument_parser, write_page

PARTS = [
    "levels",
    "systems",
    "coverage",
    "sampling",
    "leaders",
    "designs",
    "diagnoses",
    "planning",
    "judges",
    "rounds",
    "estimates",
    "estimate_designs",
    "suites",
    "compare",
    "fitting",
]
INTRODUCTION = """\
# Do the intervals, tests and warnings keep their promises?

Each figure counts what happened in many simulated studies. Over 1,000 of them, a coverage of 95% \
or an error rate of 5% is known to within 1.4 points (two standard errors). Real data may be less \
regular than these models, which are in `studies/simulations/`. \
`python -m studies.simulations.calibration [PART...]` makes this page again, and each part's \
figures in `calibration/`."""


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argument_parser(__doc__, draws=False)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"from {', '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=1000, help="studies per figure; 0 runs none")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    blocks = [INTRODUCTION]
    for name in PARTS:
        part, path = import_module(f"{__package__}.{name}"), options.out / f"calibration/{name}.csv"
        if options.runs and name in (options.parts or PARTS):
            path.parent.mkdir(parents=True, exist_ok=True)
            part.simulate(options.runs, options.seed).to_csv(path, index=False, float_format="%.5g")
        if path.exists():
            blocks += part.page(pd.read_csv(path))
    write_page(options.out / "calibration.md", blocks)


if __name__ == "__main__":
    main()
