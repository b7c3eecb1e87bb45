"""What the study across tasks found, shipped so that it can be quoted without the data."""

from importlib.resources import files

import pandas as pd

FINDING_COLUMNS = [
    "dataset",
    "task",
    "dimension",
    "level",
    "coefficient",
    "metric",
    "estimate",
    "low",
    "high",
    "rank",
]


def catalogue_findings() -> pd.DataFrame:
    """Each metric's agreement with people on each rated set, with a 95% interval.

    A set's first line has its main dimension and level. `rank` is 1 for the metrics of the
    leading cluster. studies/make_reports.py writes the table.
    """
    with files(__package__).joinpath("findings.csv").open("rb") as stream:
        return pd.read_csv(stream)[FINDING_COLUMNS]
