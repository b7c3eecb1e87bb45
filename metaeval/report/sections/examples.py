"""Why a metric fails: the outputs on which it and the ratings disagree most."""

import json
from itertools import pairwise

from metaeval.analyses.view import View
from metaeval.render.cells import Row, percent_text, records, significant
from metaeval.render.document import Block, Example, Examples, Output, Paragraph, Quote

_KINDS = {
    "overrated": "too kind",
    "underrated": "too harsh",
    "pair": "a pair in the wrong order",
}
# Outputs over all dimensions, where the explorer has the rest and where there is none.
_FEW, _MANY = 60, 800


def examples(view: View) -> list[Block]:
    rows, link = view.best_first(view.table("disagreements")), view.explorer_link()
    has_pairs = view.has_votes and (rows["kind"] == "pair").any()
    rows = rows[rows["kind"].isin(["pair"] if has_pairs else _KINDS)]
    grouped: dict[tuple[str, str, int], list[Row]] = {}
    for row in records(rows):
        grouped.setdefault((row["metric"], row["kind"], row["rank"]), []).append(row)
    most = max((_FEW if link else _MANY) // len(view.findings.record.dimensions), 3)
    # Every metric's worst come before any metric's second worst.
    kept = set(sorted(grouped, key=lambda key: key[2])[: most * 3 // 4])
    shown = [
        Example(metric, _KINDS[kind], _outputs(view, own), rank)
        for (metric, kind, rank), own in grouped.items()
        if (metric, kind, rank) in kept and (not link or rank <= 1 + has_pairs)
    ]
    if not shown:
        return []
    introduction = f"The outputs on which a metric is furthest from {view.judgments}."
    introduction += " A percentile is a place among all outputs, where 100 is best."
    if rows["candidate_spans"].str.len().gt(2).any():
        introduction += " Marked words match between the output and the reference shown."
    if not link and len(shown) < len(grouped):
        introduction += " disagreements.csv has more."
    more = [Paragraph("Explore every output, with more examples explained.", link=link)]
    return [Paragraph(introduction), *more[: bool(link)], Examples(shown)]


def merged_spans(text: str, spans: str) -> list[list[int]]:
    """The marked stretches of a text. Neighbouring matches read as one phrase."""
    merged: list[list[int]] = []
    for start, end in sorted(json.loads(spans or "[]")):
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1][1] = max(merged[-1][1], end)
        elif start < end:
            merged.append([start, end])
    return merged


def _outputs(view: View, rows: list[Row]) -> list[Output]:
    sides = (
        ["The winner: ", "The loser: "] if view.has_votes else ["Rated better: ", "Rated worse: "]
    )
    openings = sides if len(rows) == 2 else [""] * len(rows)
    return [
        Output(opening + _facts(view, row), _quotes(row, row is rows[0]), row["explanation"])
        for opening, row in zip(openings, rows, strict=True)
    ]


def _facts(view: View, row: Row) -> str:
    def placed(kind: str, label: str) -> str:
        return f"{label} {significant(row[kind])} (percentile {row[f'{kind}_percentile']:.0f})"

    score = placed("score", view.of_scores("score", row["metric"]))
    rated = placed("rating", view.of_ratings("rating"))
    if view.has_votes:
        rated = f"won {percent_text(row['rating'])} of its votes"
    names = [(kind, row[kind][:80]) for kind in ("system", "item") if row[kind]]
    place = [name if name.startswith(kind) else f"{kind} {name}" for kind, name in names]
    return f"{score}, {rated}; {', '.join(place)}, row {row['row']}."


def _quotes(row: Row, with_source: bool) -> list[Quote]:
    quotes = []
    if row["source"] and with_source:
        source = row["source"] if len(row["source"]) <= 300 else row["source"][:300] + "…"
        quotes.append(Quote("Source", [(source, False)]))
    if row["candidate"] or row["reference"]:
        quotes.append(Quote("Output", _pieces(row["candidate"], row["candidate_spans"])))
    if row["reference"]:
        label = "Reference" + (f", 1 of {row['references']}" if row["references"] > 1 else "")
        quotes.append(Quote(label, _pieces(row["reference"], row["reference_spans"])))
    return quotes


def _pieces(text: str, spans: str) -> list[tuple[str, bool]]:
    if not text.strip():
        return [("(empty)", False)]
    cuts = [0, *(cut for span in merged_spans(text, spans) for cut in span), len(text)]
    return [(text[start:end], at % 2 == 1) for at, (start, end) in enumerate(pairwise(cuts))]
