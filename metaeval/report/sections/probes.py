"""The report of `metaeval probe`: synthetic checks, and what rated sets of the task found."""

from functools import partial

from metaeval.report.cells import (
    count_text,
    fixed,
    interval,
    named,
    number,
    percent_text,
    significant,
    table_of,
)
from metaeval.report.document import Block, Example, Examples, Figure, Output, Quote
from metaeval.report.figures import plots
from metaeval.report.names import COEFFICIENTS, LEVELS
from metaeval.report.view import View


def probe_figure(view: View) -> list[Block]:
    lines = view.table("probes").dropna(subset="share")
    if lines.empty:
        return []
    lines = lines.assign(label=lines["expectation"] + ": " + lines["probe"])
    grid = lines.pivot(index="label", columns="metric", values="share")
    grid = grid.reindex(index=lines["label"].unique(), columns=lines["metric"].unique())
    return [
        Figure(
            "probes",
            "How often each metric moves the right way: blue is always, red is never.",
            "Heat map of the share of changes on which each metric moves the right way.",
            partial(plots.heat_map, grid, grid.map(percent_text), 0, 1),
        )
    ]


def probe_details(view: View) -> list[Block]:
    lines = view.table("probes")
    changes = table_of(
        "The changes.",
        lines.drop_duplicates("probe"),
        {"Change": "probe", "Expected": "expectation", "What is done": "description"},
    )
    shares = table_of(
        "Each metric on each change. A relative change of −1 is a fall to a wrong answer's score.",
        lines,
        {
            "Change": "probe",
            "Metric": "metric",
            "n": number("n", count_text),
            "Right": number("share", percent_text),
            f"{view.confidence} interval": interval(write=percent_text),
            "Mean change": number("mean_change"),
            "Relative change": number("relative_change", partial(fixed, digits=2)),
        },
    )
    return [*changes, *shares]


def probe_examples(view: View) -> list[Block]:
    shown = []
    for line in view.table("probe_examples").to_dict("records"):
        facts = (
            f"{line['expectation'].capitalize()}. The score went from "
            f"{significant(line['score_before'])} to {significant(line['score_after'])}: "
            f"{'as expected' if line['right'] else 'not as expected'}."
        )
        texts = {"Original": line["original"], "Changed": line["changed"]}
        quotes = [Quote(label, [(text, False)]) for label, text in texts.items() if text]
        shown.append(Example(line["metric"], line["probe"], [], [Output(facts, quotes)]))
    return [Examples(shown)] if shown else []


def catalogue(view: View) -> list[Block]:
    return [
        *table_of(
            "Agreement with people on the catalogue's sets of the same task. Group 1 leads.",
            view.table("catalogue_findings"),
            {
                "Set": "dataset",
                "Dimension": "dimension",
                "Level": named("level", LEVELS),
                "Coefficient": named("coefficient", COEFFICIENTS),
                "Metric": "metric",
                "Agreement": number("estimate", strong=lambda line: line["rank"] == 1),
                "95% interval": interval(),
                "Group": number("rank", count_text),
            },
        )
    ]
