"""Agreement at every level and under every coefficient, and the tests between metrics."""

import math
from functools import partial
from itertools import combinations

import pandas as pd

from metaeval.analyses.names import COEFFICIENTS, LEVEL_MEANINGS, LEVELS, POOLS, VOTE_MEANING
from metaeval.analyses.view import View
from metaeval.render.cells import (
    UNDEFINED,
    Row,
    Source,
    count_text,
    fixed,
    interval,
    named,
    number,
    p_text,
    records,
    scoped_notes,
    table_of,
)
from metaeval.render.document import Block, Cell, Figure, Paragraph, Table
from metaeval.render.figures import plots
from metaeval.stats.names import ACCURACIES

_MOST_COMPARED = 12
_COUNTED = {"within_item": "Items", "within_system": "Systems", "system": "Systems"}


def all_levels(view: View) -> list[Block]:
    blocks: list[Block] = []
    for level, rows in view.table("correlations").groupby("level", sort=False):
        blocks += _level_table(view, str(level), rows)
    winners = view.table("winners")
    if len(winners) > 1:
        blocks += table_of(
            "Does the leader depend on how agreement is measured? Each row is one way.",
            winners,
            {
                "Taken": named("level", LEVELS),
                "Coefficient": named("coefficient", COEFFICIENTS),
                "An output's ratings": named(
                    "pool", dict.fromkeys(POOLS, "") if view.has_votes else POOLS
                ),
                "Leader": "metric",
                "Its agreement": number("estimate"),
                "Runner-up": "runner_up",
                "Lead": number("margin"),
            },
        )
    return blocks


def differences(view: View) -> list[Block]:
    board = view.leaderboard
    tested = [each for each in board.comparisons.values() if not math.isnan(each.p_adjusted)]
    metrics = board.order[:_MOST_COMPARED]
    pairs = pd.DataFrame(
        {"a": a, "b": b, **board.compare(a, b)._asdict()} for a, b in combinations(metrics, 2)
    )
    if not tested or pairs.empty:
        return []
    real = pairs["p_adjusted"] <= view.alpha
    answer = real.map({True: "yes", False: "no"}).mask(pairs["p_adjusted"].isna(), "not tested")
    pairs = pairs.assign(
        answer=answer.mask(real & (pairs["difference"] < 0), "no: it is worse"),
        text=pairs["difference"].map(partial(fixed, digits=2)) + real.map({True: "*", False: ""}),
        shade=real * pairs["difference"].gt(0).map({True: 0.7, False: -0.7}),
    )
    values, texts = [
        pairs.pivot(index="a", columns="b", values=column).reindex(
            metrics[:-1], columns=metrics[1:]
        )
        for column in ("shade", "text")
    ]
    shown = f" These are the {len(metrics)} best metrics." if metrics != board.order else ""
    return [
        Paragraph(
            f"{sum(each.p_adjusted <= view.alpha for each in tested):,} of the {len(tested):,} "
            "differences between metrics are too large to be chance, allowing for the number of "
            "pairs. Two intervals that overlap can still hide a real difference, since the metrics "
            "are measured on the same outputs."
        ),
        Figure(
            view.name("significance"),
            f"The row's metric minus the column's, in {view.statistic}. A difference that is "
            f"coloured and starred is too large to be chance.{shown}",
            "A grid of the differences between metrics. The table below lists them.",
            partial(plots.heat_map, values, texts, -1, 1),
        ),
        *table_of(
            f"Is the first metric really better than the second?{shown} comparisons.csv has every "
            "pair, under every statistic.",
            pairs,
            {
                "First": "a",
                "Second": "b",
                "Clearly better?": "answer",
                "Difference": number("difference"),
                f"{view.confidence} interval": interval(),
                "p, corrected": number("p_adjusted", p_text),
            },
        ),
    ]


def _level_table(view: View, level: str, rows: pd.DataFrame) -> list[Table]:
    by_key = {(row["metric"], row["coefficient"]): row for row in records(rows)}
    names = list(dict.fromkeys(name for _, name in by_key))
    boards = {name: view.leaderboards.at(level, name) for name in names}

    def cell(coefficient: str, row: Row) -> Cell:
        own = by_key.get((row["metric"], coefficient))
        if own is None or pd.isna(own["estimate"]):
            return Cell(UNDEFINED, math.nan)
        bounds = "" if pd.isna(own["low"]) else interval()(own).text
        leads = row["metric"] == boards[coefficient].leader
        return Cell(fixed(own["estimate"]), own["estimate"], leads, bounds)

    def size(row: Row) -> Cell:
        sizes = [own["n"] for name in names if (own := by_key.get((row["metric"], name)))]
        return Cell(" to ".join(map(count_text, sorted({min(sizes), max(sizes)}))), max(sizes))

    columns: dict[str, Source] = {"Metric": "metric"}
    for name, board in boards.items():
        chance = board.chance(board.order[0]) if board.order else 0
        header = COEFFICIENTS[name] + (f" (chance {fixed(chance, 2)})" if chance else "")
        columns[header] = partial(cell, name)
    over_votes = view.has_votes and level == "pooled" and set(names) <= set(ACCURACIES)
    is_each = view.findings.record.options["pool"] == "each"
    rows_are = "Votes" if over_votes else "Ratings" if is_each else "Outputs"
    mixed = view.has_votes and level == "pooled" and not over_votes
    columns["Votes or outputs" if mixed else _COUNTED.get(level, rows_are)] = size
    return table_of(
        (VOTE_MEANING if over_votes else LEVEL_MEANINGS[level])
        + f" Agreement with {view.judgments}"
        + ("" if over_votes else f" {LEVELS[level]}")
        + (f", with {view.confidence} intervals." if rows["low"].notna().any() else ".")
        + " Each column's leader is bold.",
        view.best_first(rows.drop_duplicates("metric")),
        columns,
        view.name(level.replace("_", "-")),
        scoped_notes(rows),
    )
