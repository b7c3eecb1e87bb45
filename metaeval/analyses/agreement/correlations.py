"""The rows of the table of correlations."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from metaeval.analyses.agreement.caveats import Caveats
from metaeval.analyses.agreement.estimation import Estimation
from metaeval.analyses.agreement.leaderboard import Leaderboard
from metaeval.analyses.legacy import Row
from metaeval.analyses.options import AgreementOptions
from metaeval.arrays import Floats, Ints
from metaeval.stats.classical import fisher_interval
from metaeval.stats.estimates import Estimates
from metaeval.stats.names import CORRELATIONS, Coefficient
from metaeval.stats.ranking import first_place
from metaeval.wording import agreement as say
from metaeval.wording.note import Note, joined


def correlation_rows(
    estimation: Estimation,
    coefficient: Coefficient,
    found: Estimates | None,
    labels: Sequence[str],
    options: AgreementOptions,
) -> list[Row]:
    """A row for each of `labels`, including those that the estimation could not measure."""
    measured = {} if found is None else _measured(estimation, found, options)
    return [
        {
            "dimension": estimation.dimension,
            "metric": label,
            "level": estimation.level,
            "coefficient": coefficient,
            "n": 0,
            "pool": estimation.pool,
            "resample": estimation.plan.resample_at(estimation.level),
            "note": estimation.refusal if label in estimation.metrics else say.NOT_SCORED,
        }
        | measured.get(label, {})
        for label in labels
    ]


def add_places(rows: Sequence[Row], board: Leaderboard, draws: Mapping[str, Floats]) -> None:
    """Give each row its group, and its share of the draws that it leads."""
    rivals = board.comparable
    if not rivals:
        return
    leads = dict(zip(rivals, first_place(np.array([draws[m] for m in rivals])), strict=True))
    for metric, row in zip(board.entries, rows, strict=True):
        row["rank"] = board.groups.get(metric)
        if "se" in row:
            row["first_place"] = leads.get(metric)
        if metric in board.order and metric not in leads:
            row["note"] = joined(cast("Note", row["note"]), say.not_comparable(board.order[0]))


def classical_n(estimation: Estimation, found: Estimates) -> Ints:
    """The n that papers give Fisher and Williams: for a grouped level, the largest group's size."""
    groups = {"within_item": estimation.sample.items, "within_system": estimation.sample.systems}
    if (codes := groups.get(estimation.level)) is not None:
        return np.full(len(found.n), np.bincount(codes).max())
    return found.n


def _measured(
    estimation: Estimation, found: Estimates, options: AgreementOptions
) -> dict[str, Row]:
    caveats, se = Caveats(estimation), found.se
    by_fisher = options.interval == "fisher" and found.coefficient in CORRELATIONS
    if by_fisher:
        n = classical_n(estimation, found)
        low, high = fisher_interval(found.coefficient, found.estimates, n, options.confidence)
    elif options.interval == "percentile":
        low, high = found.percentile_interval(options.confidence)
    else:
        low, high = found.interval(options.confidence)
    rows: dict[str, Row] = {}
    for at, label in enumerate(estimation.metrics):
        row: Row = {"n": int(found.n[at]), "chance": found.chance}
        rows[label] = row
        if reason := caveats.undefined(found, at):
            row["note"] = reason
            continue
        row["estimate"] = found.estimates[at]
        notes = list(caveats.remarks(found, at))
        withheld = caveats.no_interval(int(found.n[at]), bool(np.isnan(se[at])))
        if not withheld:
            row["se"] = se[at]
        if by_fisher:
            withheld = say.TOO_FEW_FOR_FISHER if np.isnan(low[at]) else None
        if not withheld and not high[at] > low[at]:
            withheld = say.NO_WIDTH
        if not withheld:
            row |= {"low": low[at], "high": high[at]}
        elif estimation.plan.draws or by_fisher:
            notes.append(withheld)
        row["note"] = joined(*notes)
    return rows
