"""Judges on the raters' own scale, each beside a constant answer and one rater."""

import math
from collections.abc import Mapping
from functools import partial

import pandas as pd

from metaeval.analyses.view import View
from metaeval.render.cells import (
    Row,
    Source,
    count_text,
    fixed,
    interval,
    number,
    percent_text,
    records,
    table_of,
)
from metaeval.render.document import Block, Cell, Figure, Paragraph, Table
from metaeval.render.figures import plots

_AGREEMENT = {
    "accuracy": "Accuracy",
    "within_one": "Within one step",
    "kappa": "Kappa",
    "kappa_linear": "Linear kappa",
    "kappa_quadratic": "Quadratic kappa",
    "mcc": "MCC",
    "balanced_accuracy": "Balanced accuracy",
    "true_positive_rate": "True positive rate",
    "true_negative_rate": "True negative rate",
    "offset": "Offset",
    "mae": "Mean absolute gap",
}
_RELIABILITY = {
    "valid_share": "Replies with a grade",
    "order_consistency": "Same in both orders",
    "first_slot_share": "Votes for the first slot",
    "stability": "Runs that give the commonest answer",
    "alpha_runs": "Alpha over runs",
    "accuracy_one_run": "Accuracy of one run",
    "kappa_one_run": "Kappa of one run",
    "mae_one_run": "Mean absolute gap of one run",
}
_MOST_LABELS_DRAWN = 25


def at_a_glance(view: View) -> list[Block]:
    """The few figures that decide, for the first screen."""
    rows = view.table("judges")
    kappa = "kappa_quadratic" if "kappa_quadratic" in set(rows["statistic"]) else "kappa"
    shown = {name: _AGREEMENT[name] for name in ("accuracy", kappa, "offset")}
    shown["order_consistency"] = _RELIABILITY["order_consistency"]
    caption = (
        f"Judges against {view.judgments}, with {view.confidence} intervals. Kappa is 0 for "
        "chance and 1 for perfect agreement."
    )
    return [*_figures(view, shown, caption, view.name("judges"))]


def agreement(view: View) -> list[Block]:
    names = list(_AGREEMENT)
    halves = ({name: _AGREEMENT[name] for name in part} for part in (names[:5], names[5:]))
    captions = (
        "Agreement with people's label, which is their median or their majority. One rater is "
        "measured against the other raters alone, whose label is less sure than everyone's.",
        "Further measures of agreement. Gaps are in points of the scale, from the raters' mean.",
    )
    tables = (_figures(view, part, text) for part, text in zip(halves, captions, strict=True))
    return [*(table for own in tables for table in own), *_confusions(view)]


def replacement(view: View) -> list[Block]:
    rows = view.table("replacement")
    if rows.empty or not rows["raters"].any():
        return [Paragraph(note) for note in rows["note"].unique()]

    def verdict(row: Row) -> Cell:
        if row["role"] != "judge" or not row["raters"]:
            return Cell("")
        if row["passed"] and not row["can_replace"]:
            return Cell("no: not clearly above a constant")
        return Cell("yes" if row["can_replace"] else "no")

    caption = (
        f"The alternative annotator test (Calderon, Reichart and Dror, 2025), with a margin of "
        f"{rows['margin'].iloc[0]:g}. Each rater in turn is left out, and competes with the judge "
        "at matching the others. The advantage is how often the judge does at least as well. It "
        "passes if it is shown to match half the raters, and must also beat every constant answer."
    )
    columns: dict[str, Source] = {
        "Judge": partial(_name, view),
        "Raters matched": lambda row: Cell(
            f"{row['winning_rate'] * row['raters']:.0f} of {row['raters']}" * bool(row["raters"]),
            row["winning_rate"],
        ),
        "Advantage": number("advantage"),
        "Lead over the best constant": number("lead"),
        f"{view.confidence} interval": interval(),
        "Can replace a rater": verdict,
    }
    ordered = rows.sort_values(["role", "advantage"], ascending=False, kind="stable")
    return [*table_of(caption, ordered, columns, view.name("replacement"))]


def reliability(view: View) -> list[Block]:
    caption = "Whether a judge answers, and agrees with itself."
    failed = view.table("failures").query("failed > 0")
    gap = " The gap is people's mean rating where a reply failed, less that of the other outputs."
    failures = table_of(
        "Replies that give no grade." + gap * bool(failed["rating_gap"].notna().any()),
        failed,
        {
            "Judge": "metric",
            "System": lambda row: Cell(row["system"] or "all"),
            "Replies": number("replies", count_text),
            "Failed": number("failed", count_text),
            "Gap in rating": number("rating_gap"),
            f"{view.confidence} interval": interval(),
        },
    )
    return [*_figures(view, _RELIABILITY, caption), *failures]


def _figures(view: View, headers: Mapping[str, str], caption: str, name: str = "") -> list[Table]:
    """A row for each judge, best first, and then the baselines."""
    rows = view.table("judges")
    found = {(row["metric"], row["statistic"]): row for row in records(rows)}

    def cell(statistic: str, row: Row) -> Cell:
        if (own := found.get((row["metric"], statistic))) is None:
            return Cell("", math.nan)
        # A constant's kappa and one rater's offset are 0 by construction.
        is_trivial = own["role"] != "judge" and abs(own["estimate"]) < 1e-9
        ends = f" [{fixed(own['low'], 2)}, {fixed(own['high'], 2)}]"
        has_ends = own["low"] < own["high"] and not is_trivial
        return Cell(fixed(own["estimate"]) + ends * has_ends, own["estimate"])

    def place(metric: str, role: str) -> tuple[bool, float]:
        first = next((s for s in ("kappa_quadratic", "kappa") if (metric, s) in found), "")
        value = found[metric, first]["estimate"] if first and role == "judge" else 0
        return role != "judge", math.inf if math.isnan(value) else -value

    listed = rows[rows["statistic"].isin(list(headers))].drop_duplicates("metric")
    places = list(map(place, listed["metric"], listed["role"]))
    listed = listed.iloc[sorted(range(len(places)), key=places.__getitem__)]
    columns: dict[str, Source] = {"Judge": partial(_name, view)}
    columns |= {header: partial(cell, statistic) for statistic, header in headers.items()}
    return table_of(caption, listed, columns, name, [])


def _name(view: View, row: Row) -> Cell:
    if row["role"] == "judge":
        return Cell(row["metric"])
    tested = view.table("replacement")
    label = tested.loc[tested["role"] == "constant", "constant"].iloc[0]
    return Cell("one rater" if row["role"] == "rater" else f"always {label}")


def _confusions(view: View) -> list[Block]:
    figures: list[Block] = []
    for place, (judge, cells) in enumerate(
        view.table("confusion").groupby("metric", sort=False), 1
    ):
        labels = list(cells["rating_label"].unique())
        if len(labels) > _MOST_LABELS_DRAWN or not cells["n"].any():
            continue
        grid = cells["n"].to_numpy().reshape(len(labels), -1)
        rows, columns = ([f"{who}: {label}" for label in labels] for who in ("people", "judge"))
        counts = pd.DataFrame(grid, rows, columns)
        shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0)
        diagonal = percent_text(grid.trace() / grid.sum())
        figures.append(
            Figure(
                view.name(f"confusion-{place}" if place > 1 else "confusion"),
                f"What {judge} answers for each of people's labels. Colour shows the share of the "
                f"row, and {diagonal} of all lie on the diagonal.",
                f"The confusion matrix of {judge}.",
                partial(plots.heat_map, shares, counts.map(count_text), -1, 1),
            )
        )
    return figures


SECTIONS = {
    "Whether a judge can replace a rater": replacement,
    "Judges on the raters' scale": agreement,
    "How reliable the judges are": reliability,
}
