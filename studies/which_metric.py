"""Which metric matches people? Writes the page for studies/which-metric.toml."""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from reporting import (
    codes,
    credits_of,
    in_words,
    number,
    run_script,
    run_suite,
    save_chart,
    suite_parser,
    table,
    with_interval,
    write_page,
)

from metaeval import Results
from metaeval.data.catalogue.registry import FINDING_COLUMNS
from metaeval.render.cells import fixed
from metaeval.render.figures import plots
from metaeval.scoring.options import BASELINE

# SummEval has no overall rating, so none of its four qualities can stand for the rest.
EVERY_DIMENSION = ("summeval", "summeval-judges")


def findings_of(suite: Results) -> pd.DataFrame:
    """Every study's correlations, with its main dimension and level first."""
    parts = []
    for name, study in suite.studies.items():
        found = study.correlations.assign(dataset=name, task=study.record.data.task, label=name)
        found["judged"] = "judges" in study.tables
        found["shown"] = found["dimension"] == found["dimension"].iloc[0]
        if name in EVERY_DIMENSION:
            found = found.assign(shown=True, label=f"{name}: " + found["dimension"])
        parts.append(found)
    return pd.concat(parts, ignore_index=True)


def heat_map(found: pd.DataFrame) -> plots.Plot:
    is_decided = found.groupby("label")["rank"].transform("max") > 1
    stars = ((found["rank"] == 1) & is_decided).map({True: "*", False: ""})
    found = found.assign(text=found["estimate"].map(partial(fixed, digits=2)) + stars)
    grid = found.pivot(index="label", columns="metric").reindex(found["label"].unique())
    metrics, reach = found["metric"].unique(), found["estimate"].abs().max()
    return plots.heat_map(grid["estimate"][metrics], grid["text"][metrics], -reach, reach)


def short(spec: str) -> str:
    return "bertscore" if spec.startswith("bertscore(") else spec


def leaders(found: pd.DataFrame, unit: str) -> str:
    """A line per set: its best metric, the rest of its leading cluster, and two yardsticks."""

    def lines() -> Iterator[tuple[str, ...]]:
        for label, rows in found.groupby("label", sort=False):
            ranked = rows.sort_values("estimate", ascending=False)
            best, by_metric = ranked.iloc[0], rows.set_index("metric")["estimate"]
            others = ranked.iloc[1:].query("rank == 1")["metric"]
            yield (
                label,
                best["task"],
                codes([best["metric"]]),
                "all the others" if len(others) == len(rows) - 1 else codes(others) or "none",
                with_interval(best["estimate"], best["low"], best["high"]),
                *(number(by_metric[name]) if name in by_metric else "" for name in yardsticks),
                f"{best['n']:,.0f}",
            )

    yardsticks = [name for name in ("bleu", BASELINE) if name in set(found["metric"])]
    headings = ["set", "task", "highest", "also in the leading cluster", "its agreement"]
    return table([*headings, *(f"`{name}`" for name in yardsticks), unit], lines(), text_columns=4)


def tally(found: pd.DataFrame) -> str:
    """How often each metric leads, and how far behind it is otherwise."""
    best = found.groupby("label")["estimate"].transform("max")
    marked = found.assign(
        leads=found["rank"] == 1, highest=found["estimate"] == best, behind=best - found["estimate"]
    )
    by_metric = marked.groupby("metric").agg(
        tried=("estimate", "count"),
        leads=("leads", "sum"),
        highest=("highest", "sum"),
        behind=("behind", "mean"),
    )
    rows = (
        (codes([row.Index]), f"{row.leads} of {row.tried}", row.highest, number(row.behind))
        for row in by_metric.sort_values("behind").itertuples()
    )
    headings = ["metric", "rows led, of those tried", "rows highest", "mean gap to the highest"]
    return table(headings, rows, text_columns=1)


def headlines(by_level: dict[str, pd.DataFrame], coefficient: str) -> Iterator[str]:
    if "pooled" not in by_level:
        return
    outputs = by_level["pooled"]
    best = outputs.groupby("label", sort=False)["estimate"].max()
    leads = outputs[outputs["rank"] == 1]["metric"].value_counts()
    most = codes(leads.index[leads == leads.max()])
    if leads.max() == len(best):
        yield f"{most} is in the leading cluster on every row of the first heat map."
    elif len(leads):
        yield (
            f"No metric leads everywhere. {most} is in the leading cluster most often: on "
            f"{leads.max()} of the {len(best)} rows of the first heat map."
        )
    yield (
        f"On single outputs, the highest {in_words(coefficient)} of any metric runs from "
        f"{number(best.min(), 2)} ({best.idxmin()}) to {number(best.max(), 2)} ({best.idxmax()})."
    )
    if len(model := outputs[outputs["metric"] == "bertscore"]):
        behind = model.loc[model["rank"] != 1, "label"]
        yield (
            f"BERTScore is in the leading cluster on "
            f"{len(model) - len(behind)} of the {len(model)} rows on which it was run."
            + f" It is behind on {'; '.join(behind)}."
            * (len(behind) > 0)
        )
    baseline = outputs[outputs["metric"] == BASELINE].set_index("label")
    if len(tied := baseline.index[baseline["rank"] == 1]):
        yield f"Counting words is in the leading cluster on {'; '.join(tied)}."
    if len(shorter := baseline.index[-baseline["estimate"] > best[baseline.index]]):
        yield (
            f"On {' and '.join(shorter)}, preferring the shorter output agrees with people more "
            "than any metric does. A pooled correlation also rewards telling easy inputs from hard "
            "ones, so read it beside the one for outputs of the same input."
        )
    if "system" in by_level:
        undecided = by_level["system"].groupby("label")["rank"].max() == 1
        yield (
            f"For ranking systems, no metric can be told from another on {undecided.sum()} of "
            f"{len(undecided)} rows."
        )


def judges(found: pd.DataFrame, coefficient: str, out: Path) -> Iterator[str]:
    yield "## LLM judges"
    yield (
        "These sets bring the labels of LLM judges, which are models' output. They are not counted "
        "above. [The report on judges](which-judge.md) says where they fail."
    )
    for name, rows in found.groupby("coefficient", sort=False):
        if name == coefficient:
            description = "Heat map of judges and metrics on single outputs"
            yield save_chart(partial(heat_map, rows), out, "which-metric-judges", description)
        yield f"By {in_words(name)}, over all outputs:"
        yield leaders(rows, "rows" if name == coefficient else "pairs")


def page(found: pd.DataFrame, options: argparse.Namespace) -> Iterator[str]:
    coefficient = found["coefficient"].iloc[0]
    bertscore = next((spec for spec in found["metric"] if short(spec) != spec), "")
    shown = found[found["shown"]].assign(metric=lambda frame: frame["metric"].map(short))
    judged, shown = shown[shown["judged"]], shown[~shown["judged"]]
    pairs = shown[shown["coefficient"] != coefficient]
    by_level = dict(list(shown.drop(pairs.index).groupby("level")))
    tried = found.loc[found["metric"] == bertscore, "dataset"].unique()
    yield "# Which metric matches people?"
    yield "\n".join(f"- {line}" for line in headlines(by_level, coefficient))
    for level, title, unit, explanation in (
        ("pooled", "Single outputs", "rows", "All outputs of a set are correlated together."),
        (
            "within_item",
            "Outputs for the same input",
            "items",
            "Each item's outputs are correlated, and the items averaged. A metric gains nothing "
            "here from telling easy inputs from hard ones.",
        ),
        (
            "system",
            "Systems",
            "systems",
            "Sets with at least seven systems. The intervals and tests speak of new systems, and "
            "few systems make them wide.",
        ),
    ):
        if level in by_level:
            figure = partial(heat_map, by_level[level])
            description = f"Heat map of metrics by sets: {title.lower()}"
            yield from (f"## {title}", explanation)
            yield save_chart(figure, options.out, f"which-metric-{level}", description)
            yield (
                f"Agreement with people, by {in_words(coefficient)}. A star marks the row's "
                "leading cluster, and in a row without stars no two metrics can be told apart. A "
                "cell is blank where the metric was not run."
            )
            yield from (leaders(by_level[level], unit), tally(by_level[level]))
    if len(pairs):
        yield "## Pairs"
        yield "The share of pairs in which the metric prefers the output that people preferred."
        yield leaders(pairs, "pairs")
    if len(judged):
        yield from judges(judged, coefficient, options.out)
    yield "## Method"
    yield "\n".join(
        f"- {line}"
        for line in (
            "Every set gets the same metrics under their bare names, so these figures differ from "
            "the published protocols in [the reproductions](reproductions.md). Each set keeps its "
            "own way of pooling raters, and its first dimension stands for it "
            f"({codes(EVERY_DIMENSION)} shows all). `which-metric.csv` has every dimension.",
            f"Brackets hold 95% intervals from {options.draws:,} bootstrap draws with seed "
            f"{options.seed}. The leading cluster is rank 1 of [the paired tests]"
            "(../docs/statistics.md), corrected for every pair of metrics in the row. Its members "
            "were not shown to differ, which is not to say that they are equally good.",
            "Compare within a row. Sets differ in ties, in rater noise and in how far apart their "
            "outputs are, and all three move a correlation.",
            f"`{BASELINE}` counts the output's words and never sees a reference. `wer` is turned, "
            "so positive means agreement. `meteor` and the ROUGE stemmer know English only.",
            f"`bertscore` is `{bertscore}`, and was run on {codes(tried)} only. "
            "Elsewhere it might have led."
            if len(tried)
            else "No model metric was run.",
            "Made by `python studies/which_metric.py`, from "
            "[a suite file](../studies/which-metric.toml).",
        )
    )
    yield from credits_of(found["dataset"])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = suite_parser(__doc__, "which-metric.toml")
    parser.add_argument("--findings", type=Path, help="write the table for `metaeval probe` here")
    options = parser.parse_args(arguments)
    found = findings_of(run_suite(options))
    write_page(options.out / "which-metric.md", page(found, options))
    findings = found[FINDING_COLUMNS].astype({"rank": "Int64"})
    for path in filter(None, (options.out / "which-metric.csv", options.findings)):
        findings.to_csv(path, index=False, float_format="%.4f", lineterminator="\n")


if __name__ == "__main__":
    run_script(main)
