"""Why a metric fails: the outputs on which it and the ratings disagree most."""

import json

from metaeval.report.cells import Line, significant
from metaeval.report.document import Block, Example, Examples, Output, Paragraph, Quote
from metaeval.report.view import View

_KINDS = {"pair": "pair in the wrong order"}
_MOST_CHARACTERS = 1200
_MOST_OUTPUTS = 800  # Over all dimensions. It keeps the page small enough to send.


def examples(view: View) -> list[Block]:
    lines = view.best_first(view.table("disagreements"))
    most = _MOST_OUTPUTS // len(view.findings.record.dimensions)
    too_many = len(lines) > most
    if too_many:
        lines = lines[lines["rank"] < max(2, lines["rank"].sort_values().iloc[most])]
    grouped: dict[tuple[str, str, int], list[Line]] = {}
    for line in lines.to_dict("records"):
        grouped.setdefault((line["metric"], line["kind"], line["rank"]), []).append(line)
    if not grouped:
        return []
    shown = [
        Example(
            metric,
            _KINDS.get(kind, kind),
            [line["system"] for line in own if line["system"]],
            [_output(line, with_source=line is own[0]) for line in own],
            rank,
        )
        for (metric, kind, rank), own in grouped.items()
    ]
    introduction = (
        "The outputs that each metric most overrates and underrates, and pairs for one item that "
        "it orders against the ratings, with the better rated first. Marked words are its matches."
    )
    if too_many:
        introduction += " disagreements.csv has more."
    return [Paragraph(introduction), Examples(shown)]


def _output(line: Line, with_source: bool) -> Output:
    place = f"row {line['row']}, item {_cut(line['item'], 60)}"
    facts = (
        f"Score {significant(line['score'])} (percentile {line['score_percentile']:.0f}), "
        f"rating {significant(line['rating'])} (percentile {line['rating_percentile']:.0f}). "
        + (
            f"System {line['system']}, {place}."
            if line["system"]
            else f"{place[0].upper()}{place[1:]}."
        )
    )
    quotes = []
    if line["source"] and with_source:
        quotes.append(Quote("Source", [(_cut(line["source"], _MOST_CHARACTERS // 4), False)]))
    if line["candidate"] or line["reference"]:
        quotes.append(Quote("Candidate", _pieces(line["candidate"], line["candidate_spans"])))
    if line["reference"]:
        label = "Reference" + (f", 1 of {line['references']}" if line["references"] > 1 else "")
        quotes.append(Quote(label, _pieces(line["reference"], line["reference_spans"])))
    return Output(facts, quotes, _cut(line["explanation"], _MOST_CHARACTERS))


def _pieces(text: str, spans: str) -> list[tuple[str, bool]]:
    if not text.strip():
        return [("(empty)", False)]
    shown = _cut(text, _MOST_CHARACTERS)
    pieces: list[tuple[str, bool]] = []
    done = 0
    for start, end in sorted(json.loads(spans or "[]")):
        start, end = max(start, done), min(end, _MOST_CHARACTERS)
        if start >= end:
            continue
        if pieces and not shown[done:start].strip():  # Neighbouring matches read as one phrase.
            pieces[-1] = (pieces[-1][0] + shown[done:end], True)
        else:
            pieces += [(shown[done:start], False), (shown[start:end], True)]
        done = end
    return [*pieces, (shown[done:], False)]


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"
