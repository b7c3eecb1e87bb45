"""The report of a comparison."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from metaeval.analyses import summary
from metaeval.analyses.analysis import Page
from metaeval.analyses.compare.changes import ChangedOutput, SliceDifference
from metaeval.analyses.compare.measure import MOST_IN_DETAIL, TABLES, SystemRank
from metaeval.analyses.compare.pairs import Difference
from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.record import ResultSet
from metaeval.analyses.view import View
from metaeval.prose import counted
from metaeval.render.cells import (
    Record,
    Source,
    count_text,
    decimals_for,
    interval,
    number,
    p_text,
    percent_text,
    records,
    table_of,
)
from metaeval.render.document import Answers, Block, Cell, Figure, Paragraph, Section, Table
from metaeval.render.figures import plots

_LABELS = {
    "disagreement": "Warning",
    "answer": "Answer",
    "ratings": "Ratings",
    "slice": "Watch out",
    "gate": "Gate",
}
_MOST_ROWS = 50
_MOST_PANELS = 6
_MOST_RATED = 4
_LONGEST_TEXT = 300
_METHOD = (
    "Two systems are compared on the items that both have, by their corpus scores where the metric "
    "has them and otherwise by their means. A difference's standard error is a paired jackknife's, "
    "which leaves out one {unit} at a time, and its interval and p are from the t distribution. "
    "Each metric's p-values are corrected over its pairs by Holm's method; intervals are not "
    "corrected. For votes, a difference is the share won minus the share lost."
)


def _first_screen(results: ResultSet) -> list[Block]:
    view, data = View(results), results.record.data
    size = f"{counted(data.systems, 'system')} on {counted(data.items, 'item')}"
    size += f" in {counted(data.documents, 'document')}" if data.documents else ""
    size += f". Brackets hold {view.confidence} intervals."
    size += " The ratings are model-labelled." if data.model_labelled else ""
    lines = [line for line in view.rows(VerdictLine) if line.topic in _LABELS]
    of_ratings = [line for line in lines if line.topic == "ratings"]
    if len(of_ratings) > (_MOST_RATED if data.systems == 2 else 1):  # The table has them all.
        lines = [line for line in lines if line not in of_ratings]
    return [
        Answers([(_LABELS[line.topic], line.text) for line in lines], warning_label="Warning"),
        Paragraph(size, "aside"),
        *summary.warnings(results),
        *_figure(view),
        *(_gaps(view) if data.systems == 2 else _systems(view)),
    ]


def _sections(results: ResultSet) -> Iterator[Section]:
    view, data = View(results), results.record.data
    yield Section("Would people notice?", _to_people(view))
    yield Section("What changed?", [*_slices(view), *_outputs(view)])
    if data.systems == 2:
        yield Section("What does each system score?", _systems(view), folded=True)
    else:
        yield Section("How large is each gap?", _gaps(view), folded=True)
    method = _METHOD.format(unit=data.unit)
    yield Section("How are systems compared?", [Paragraph(method)], folded=True)


def _headline(view: View) -> Difference:
    rows = view.table(Difference)
    return Difference.read(rows[rows["headline"]].head(1))[0]


def _shown(view: View) -> pd.DataFrame:
    """Among many pairs, those with the best system, turned so that it is their baseline."""
    rows, first = view.table(Difference), _headline(view)
    pairs = len(rows.drop_duplicates(["system", "against"]))
    if rows["against"].nunique() > 1 and pairs > MOST_IN_DETAIL:
        is_ahead = (first.difference > 0) != (first.metric in view.findings.record.lower_is_better)
        best = first.system if is_ahead else first.against
        own = rows[rows["system"] == best]
        swaps = [("system", "against"), ("wins", "losses"), ("better", "worse")]
        swaps += [("low", "high"), ("human_low", "human_high")]
        own = own.rename(columns=dict(swaps) | {b: a for a, b in swaps})
        signed = ["difference", "low", "high", "human_difference", "human_low", "human_high"]
        rows = pd.concat([rows[rows["against"] == best], own.assign(**-own[signed])])
    lead = rows[rows["metric"] == first.metric].drop_duplicates(["system", "against"])
    is_low_good = first.metric in view.findings.record.lower_is_better
    keys = lead.sort_values("difference", ascending=is_low_good)[["system", "against"]]
    metrics = pd.DataFrame({"metric": [first.metric, *rows["metric"]]}).drop_duplicates()
    return metrics.merge(keys.head(_MOST_ROWS), how="cross").merge(rows)


def _named(view: View, metric: str) -> str:
    return view.of_scores(metric, metric)


def _of_pair(rows: pd.DataFrame) -> tuple[str, dict[str, Source]]:
    """What a difference is taken of, and the columns that tell the rows' pairs apart."""
    varied = [name for name in ("system", "against") if rows[name].nunique() > 1]
    first = "each system" if "system" in varied else rows["system"].iloc[0]
    second = "the one that it is against" if "against" in varied else rows["against"].iloc[0]
    return f"{first} minus {second}", {name.capitalize(): name for name in varied}


def _in_units(rows: pd.DataFrame, by: str = "metric") -> Callable[[str], Source]:
    """Makes the cell of a difference, or of "interval", with the decimals that suit its unit."""
    sizes = rows[["difference", "low", "high"]].abs().max(axis=1)
    writers = {unit: decimals_for(own) for unit, own in sizes.groupby(rows[by])}

    def cell(column: str, row: Record) -> Cell:
        if column == "interval":
            return interval(writers[row[by]])(row)
        return number(column, writers[row[by]], lambda row: row["better"] or row["worse"])(row)

    return lambda column: partial(cell, column)


def _tested(view: View, rows: pd.DataFrame) -> dict[str, Source]:
    cell = _in_units(rows)
    return {
        "Difference": cell("difference"),
        f"{view.confidence} interval": cell("interval"),
        "p, corrected": number("p_adjusted", p_text),
    }


def _gaps(view: View) -> list[Block]:
    rows = _shown(view).drop_duplicates(["metric", "system", "against"])
    rows = rows.assign(note=rows["note"].where(rows["low"].isna(), ""))
    what, names = _of_pair(rows)
    columns: dict[str, Source] = {
        "On": lambda row: Cell(_named(view, row["metric"])),
        **names,
        **_tested(view, rows),
        "Won": number("wins", count_text),
        "Tied": number("ties", count_text),
        "Lost": number("losses", count_text),
    }
    if rows["items"].lt(view.findings.record.data.items).any():
        columns["Items both have"] = number("items", count_text)
    caption = f"Differences in score, as {what}, and the items won, tied and lost."
    pairs = len(view.table(Difference).drop_duplicates(["system", "against"]))
    if pairs > 1:
        caption += f" Holm's correction is over each metric's {pairs:,} pairs."
    else:
        columns = {"p" if "corrected" in name else name: own for name, own in columns.items()}
    if pairs > len(rows.drop_duplicates(["system", "against"])):
        caption += " differences.csv has them all."
    return [*table_of(caption, rows, columns, "differences")]


def _dots(rows: pd.DataFrame, names: "pd.Series[str]", panels: "pd.Series[str]") -> pd.DataFrame:
    return pd.DataFrame(
        {
            "metric": names,
            "panel": panels,
            "estimate": rows["difference"],
            "low": rows["low"],
            "high": rows["high"],
            "is_clear": rows["better"] | rows["worse"],
        }
    ).dropna(subset="estimate")


def _in_panels(view: View, rows: pd.DataFrame) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    rows = rows[rows["metric"].isin(rows["metric"].unique()[:_MOST_PANELS])]
    return rows, rows["metric"].map(partial(_named, view))


def _figure(view: View) -> list[Block]:
    rows, panels = _in_panels(view, _shown(view).drop_duplicates(["metric", "system", "against"]))
    what, varied = _of_pair(rows)
    names = rows["system"] + " − " + rows["against"] if "Against" in varied else rows["system"]
    caption = f"Differences in score, as {what}, with {view.confidence} intervals."
    if varied:
        caption += " A gap is clear only if it survives Holm's correction for the number of pairs."
    draw = partial(plots.differences, _dots(rows, names, panels))
    return [Figure("differences", caption, "A dot and a bar for each difference.", draw)]


def _systems(view: View) -> list[Block]:
    rows, lead = view.table(SystemRank).dropna(subset="score"), _headline(view).metric
    if rows.empty:
        return []
    metrics = sorted(rows["metric"].unique(), key=lambda metric: metric != lead)
    first = rows[rows["metric"] == metrics[0]]
    is_low_good = metrics[0] in view.findings.record.lower_is_better
    order = dict.fromkeys([*first.sort_values("score", ascending=is_low_good).system, *rows.system])
    by_key = {(row["system"], row["metric"]): row for row in records(rows)}
    writers = {metric: decimals_for(own) for metric, own in rows.groupby("metric")["score"]}

    def cells(system: str, metric: str) -> list[Cell]:
        row = by_key.get((system, metric), dict.fromkeys(["score", "low", "high", "rank"], np.nan))
        write, margin = writers[metric], (row["high"] - row["low"]) / 2
        detail = f"± {write(margin)}" if margin > 0 else ""
        score = Cell(write(row["score"]), row["score"], row["rank"] == 1, detail)
        return [score, number("rank", count_text)(row)]

    caption = (
        "Each system's score, on the items that all have. A new rank group opens where a system of "
        "the current one is clearly ahead, by paired tests with Holm's correction over all pairs."
    )
    body = [
        [Cell(system), *(cell for metric in metrics for cell in cells(system, metric))]
        for system in order
    ]
    headers = ["System", *["Score", "Group"] * len(metrics)]
    spans = ["", *(_named(view, metric) for metric in metrics for _ in range(2))]
    bold = (
        f"The first group is bold. ± is half of a score's own {view.confidence} bootstrap "
        "interval; those can overlap where a paired test is clear."
    )
    return [Table(caption, headers, body, "systems", spans=spans, bold=bold)]


def _to_people(view: View) -> list[Block]:
    rows = _shown(view)
    if (rows := rows[rows["dimension"] != ""]).empty:
        return []
    what, names = _of_pair(rows)
    if names:
        rows = rows[rows["metric"] == rows["metric"].iloc[0]].head(_MOST_ROWS)
    in_rating = {name: rows[f"human_{name}"] for name in ("difference", "low", "high")}
    rows = rows.assign(**in_rating, better=False, worse=False)
    cell = _in_units(rows, "dimension")
    columns: dict[str, Source] = {
        "Going by": "metric",
        **names,
        "Rated for": "dimension",
        "Chance of agreeing": number("people_agree", percent_text),
        "Difference in rating": cell("difference"),
        f"{view.confidence} interval": cell("interval"),
    }
    caption = (
        "The chance that the calibration's raters would order the systems as the metric does, and "
        f"the difference in mean rating to expect, as {what}."
    )
    return [*table_of(caption, rows, columns, "calibrated")]


def _of_headline(view: View, table: pd.DataFrame) -> pd.DataFrame:
    """The first sentence's pair, with its metric first."""
    first = _headline(view)
    rows = table[(table["system"] == first.system) & (table["against"] == first.against)]
    return rows.sort_values("metric", key=lambda metrics: metrics != first.metric, kind="stable")


def _slices(view: View) -> list[Block]:
    if (rows := _of_headline(view, view.table(SliceDifference))).empty:
        return []
    rows = rows.assign(name=rows["by"] + ": " + rows["slice"].map(view.slice_name))
    caption = f"Differences in each slice, as {_of_pair(rows)[0]}"
    drawn, panels = _in_panels(view, rows)
    draw = partial(plots.differences, _dots(drawn, drawn["name"], panels))
    lead = rows[rows["metric"] == rows["metric"].iloc[0]]
    columns = {"Slice": "name", **_tested(view, lead), "Items": number("items", count_text)}
    on = _named(view, lead["metric"].iloc[0])
    return [
        Figure("slices", f"{caption}.", "A dot and a bar for each slice.", draw),
        *table_of(f"{caption}, on {on}. Holm's correction is over the slices.", lead, columns),
    ]


def _outputs(view: View) -> Iterator[Block]:
    first, rows = _headline(view), _of_headline(view, view.table(ChangedOutput))
    rows = rows[rows["metric"] == first.metric]

    def text(column: str) -> Source:
        return lambda row: Cell(_cut_short(row[column]))

    write = decimals_for(rows["gain"])
    context = "reference" if rows["reference"].any() else "source"
    columns: list[tuple[str, Source]] = [
        ("Item", lambda row: Cell(row["item"], detail=f"by {write(abs(row['gain']))}")),
        (first.against, text("against_candidate")),
        (first.system, text("candidate")),
        (context.capitalize(), text(context)),
    ]
    for verb, own in (("gained", rows[rows["gain"] > 0]), ("lost", rows[rows["gain"] < 0])):
        yield from table_of(f"Where {first.system} {verb} most on {first.metric}.", own, columns)


def _cut_short(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"


COMPARISON_PAGE = Page(TABLES, _first_screen, _sections)
