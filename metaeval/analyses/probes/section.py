"""The report of `metaeval probe`: synthetic checks, and what rated sets of the task found."""

import re
from difflib import SequenceMatcher
from functools import partial

import pandas as pd

from metaeval.analyses.analysis import Page
from metaeval.analyses.names import COEFFICIENTS, LEVELS
from metaeval.analyses.probes.tables import (
    CatalogueFindingsRow,
    ProbeExamplesRow,
    ProbesRow,
    RewordingExamplesRow,
    RewordingsRow,
)
from metaeval.analyses.probes.verdict import FEWEST_CASES
from metaeval.analyses.summary import about_the_data
from metaeval.analyses.view import View
from metaeval.render.cells import (
    count_text,
    interval,
    named,
    number,
    percent_text,
    records,
    significant,
    table_of,
)
from metaeval.render.document import (
    Answer,
    Answers,
    Block,
    Example,
    Examples,
    Figure,
    Output,
    Quote,
    Section,
)
from metaeval.render.figures import plots

_LABELS = {
    "next": "Next step",
    "planning": "Next step",
    "probes": "Result",
    "catalogue": "On rated data",
}
_EXPECTED = {"should cost": "Notices", "should not cost": "Accepts"}
_PIECE = re.compile(r"[A-Za-z0-9À-ԯ]+|.", re.DOTALL)


def first_screen(view: View) -> list[Block]:
    verdict = records(view.table("verdict"))
    answers = [Answer(_LABELS.get(row["topic"], "Watch out"), row["text"]) for row in verdict]
    rows = view.table("rewordings").dropna(subset="share")
    if rows.empty:
        return [Answers(answers)]
    caption = "How often each kind of wrong answer scores below a correct rewording."
    main = _main_rows(view)
    table = table_of(
        f"A reference with {main['probe'].iloc[0]}, against a correct rewording.",
        main,
        {
            "Metric": "metric",
            "Wrong answer scores worse": number("share", percent_text),
            f"{view.confidence} interval": interval(write=percent_text),
            "Mean score, wrong": number("wrong_score"),
            "Mean score, reworded": number("rewording_score"),
            "Items": number("n", count_text),
        },
        "rewordings",
    )
    return [Answers(answers), _heat_map("rewordings", caption, rows, rows["probe"]), *table]


def _main_rows(view: View) -> pd.DataFrame:
    """Each metric on the first kind of wrong answer that was scored, best first."""
    rows = view.table("rewordings")
    first = rows.dropna(subset="share")["probe"].iloc[:1]
    return rows[rows["probe"].isin(first)].sort_values("share", ascending=False, kind="stable")


def later_sections(view: View) -> list[Section]:
    return [
        Section("Examples", _contest_examples(view)),
        Section("Each kind of wrong answer", _contest_details(view), folded=True),
        Section("What each metric notices", _changes(view), folded=True),
        Section("What rated sets of this task found", _catalogue(view), folded=True),
    ]


def _heat_map(name: str, caption: str, rows: pd.DataFrame, labels: "pd.Series[str]") -> Figure:
    enough = rows["n"] >= FEWEST_CASES
    rows = rows.assign(label=labels, share=rows["share"].where(enough))
    grid = rows.pivot(index="label", columns="metric", values="share")
    grid = grid.reindex(index=labels.unique(), columns=rows["metric"].unique())
    draw = partial(plots.heat_map, grid, grid.map(percent_text), 0, 1)
    few = "" if enough.all() else f" A cell with fewer than {FEWEST_CASES} items is blank."
    return Figure(name, f"{caption} Blue is always, and red is never.{few}", caption, draw)


def _contest_details(view: View) -> list[Block]:
    rows = view.table("rewordings")
    kinds = {"Wrong answer": "probe", "How it is made": "description"}
    return [
        *table_of("The kinds of wrong answer.", rows.drop_duplicates("probe"), kinds, notes=[]),
        *table_of(
            "Each metric on each kind. A tie counts against the metric.",
            rows,
            {
                "Wrong answer": "probe",
                "Metric": "metric",
                "Scores worse than a rewording": number("share", percent_text),
                f"{view.confidence} interval": interval(write=percent_text),
                "Mean score, wrong": number("wrong_score"),
                "Mean score, reworded": number("rewording_score"),
                "Items": number("n", count_text),
            },
        ),
    ]


def _changes(view: View) -> list[Block]:
    rows = view.table("probes")
    rows = rows.assign(check=rows["expectation"].map(_EXPECTED).astype(str) + ": " + rows["probe"])
    made = rows.dropna(subset="share")
    caption = (
        "How often a metric accepts a harmless change to a correct answer, and marks down a "
        "harmful one. It may notice an error and still score it above a correct rewording."
    )
    kinds = {"Check": "check", "What is done": "description"}
    return [
        *([_heat_map("probes", caption, made, made["check"])] if len(made) else []),
        *table_of("The changes.", rows.drop_duplicates("probe"), kinds, notes=[]),
        *table_of(
            "Each metric on each change. A fall of 100% is to the score of another item's answer.",
            rows.assign(fall=-rows["relative_change"]),
            {
                "Check": "check",
                "Metric": "metric",
                "How often": number("share", percent_text),
                f"{view.confidence} interval": interval(write=percent_text),
                "Mean change in score": number("mean_change"),
                "Size of the fall": number(
                    "fall", lambda fall: "–" if pd.isna(fall) else f"{fall:z.0%}"
                ),
                "Items": number("n", count_text),
            },
            "probes",
        ),
        *_change_examples(view),
    ]


def _examples(view: View, name: str) -> pd.DataFrame:
    """The page opens on the first metric, so those that the verdict names come first."""
    verdict, rows = view.table("verdict"), view.table(name)
    named_first = verdict["metric"][verdict["topic"].isin(["probes", "fault"])].tolist()
    order = list(dict.fromkeys([*named_first, *_main_rows(view)["metric"], *rows["metric"]]))
    return rows.sort_values("metric", key=lambda metrics: metrics.map(order.index), kind="stable")


def _contest_examples(view: View) -> list[Block]:
    shown = []
    for row in records(_examples(view, "rewording_examples").dropna()):
        facts = (
            f"{'Right' if row['right'] else 'Fooled'}: the wrong answer scores "
            f"{significant(row['wrong_score'])} and the correct rewording "
            f"{significant(row['rewording_score'])}."
        )
        quotes = _compared("Reference", row["reference"], "Wrong answer", row["wrong"])
        quotes += [Quote("Correct rewording", [(row["rewording"], False)])] if quotes else []
        shown.append(Example(row["metric"], row["probe"], [Output(facts, quotes)]))
    return [Examples(shown)] if shown else []


def _change_examples(view: View) -> list[Block]:
    shown = []
    for row in records(_examples(view, "probe_examples")):
        is_harmful = row["expectation"] == "should cost"
        facts = (
            f"This change is {'harmful' if is_harmful else 'harmless'}, and the metric "
            f"{'marks it down' if is_harmful == row['right'] else 'does not mark it down'}: from "
            f"{significant(row['score_before'])} to {significant(row['score_after'])}."
        )
        quotes = _compared("Original", row["original"], "Changed", row["changed"])
        shown.append(Example(row["metric"], row["probe"], [Output(facts, quotes)]))
    return [Examples(shown)] if shown else []


def _compared(label: str, before: str, changed_label: str, after: str) -> list[Quote]:
    """Both texts with what differs marked, or neither where the text is hidden."""
    if not before:
        return []
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    matcher = SequenceMatcher(lambda piece: piece.isspace(), old, new, autojunk=False)
    steps = matcher.get_opcodes()
    removed = [("".join(old[i:j]), tag != "equal") for tag, i, j, _, _ in steps if i < j]
    added = [("".join(new[i:j]), tag != "equal") for tag, _, _, i, j in steps if i < j]
    return [Quote(label, removed), Quote(changed_label, added or [("(empty)", False)])]


def _catalogue(view: View) -> list[Block]:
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
                "Agreement": number("estimate", strong=lambda row: row["rank"] == 1),
                "95% interval": interval(),
                "Group": number("rank", count_text),
            },
        )
    ]


PROBES_PAGE = Page(
    [ProbesRow, RewordingsRow, RewordingExamplesRow, ProbeExamplesRow, CatalogueFindingsRow],
    lambda r: [*about_the_data(r), *first_screen(View(r))],
    lambda r: later_sections(View(r)),
)
