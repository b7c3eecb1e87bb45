"""Is CIDEr closest to people? Writes the page for studies/open-ended-answers.toml."""

import argparse
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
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

import metaeval
from metaeval import Results
from metaeval.data.layout.filter import keep_candidates
from metaeval.metrics.answers.vqa import CONSENSUS_REFERENCES
from metaeval.render.figures import plots
from metaeval.scoring.options import BASELINE

CIDER = "cider"
AHEAD, BEHIND, UNCLEAR = "CIDEr ahead", "CIDEr behind", "not told apart"


def with_consensus(study: Results) -> Results:
    """The study again with `vqa`, on the questions that have enough references for it."""
    dataset = metaeval.load(study.record.data.name)
    enough = dataset.candidates["references"].map(len) >= CONSENSUS_REFERENCES
    kept = "metrics", "focus", "levels", "coefficients", "draws", "seed", "diagnose"
    options = {key: study.record.options[key] for key in kept}
    return metaeval.evaluate(
        keep_candidates(dataset, enough.to_numpy()), add_metrics="vqa", **options
    )


def against_cider(study: Results) -> pd.DataFrame:
    """A row for each metric, best first, with its agreement and CIDEr's lead over it."""
    leads = study.comparisons.dropna(subset="difference").set_index("metric_b")
    side = np.where(leads["difference"] > 0, AHEAD, BEHIND)
    leads["outcome"] = np.where(leads["p_adjusted"] <= 0.05, side, UNCLEAR)
    leads = leads[["difference", "low", "high", "p_adjusted", "outcome"]]
    leads = leads.rename(columns={"low": "low_lead", "high": "high_lead"})
    rows = study.correlations.set_index("metric").join(leads)
    return rows.sort_values("estimate", ascending=False)


def summary(sets: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    def among(labels: Sequence[str]) -> str:
        return f"{len(labels)} of {len(sets)} studies" + f" ({'; '.join(labels)})" * (
            len(labels) > 0
        )

    lines = pd.concat(sets, names=["study", "metric"]).reset_index()
    others = lines[~lines["metric"].str.startswith(CIDER)]
    beaten = others.loc[others["outcome"] == BEHIND, "study"].unique()
    first = [name for name, rows in sets.items() if rows.index[0].startswith(CIDER)]
    if len(beaten):
        answer = "Not in general" if len(beaten) < len(sets) else "No"
    else:
        answer = "Yes" if (others["outcome"].dropna() == AHEAD).all() else "The data cannot say"
    usual = others.loc[others["metric"].str.match("bleu|rouge"), "outcome"].dropna()
    yield (
        f"**{answer}.** A form of CIDEr has the highest agreement in {among(first)}. "
        f"A metric of another kind is significantly better than `{CIDER}` in "
        f"{among(beaten)}. Of its {len(usual)} comparisons with a form of BLEU or ROUGE, "
        f"`{CIDER}` wins {(usual == AHEAD).sum()} and loses {(usual == BEHIND).sum()}, and "
        f"{(usual == UNCLEAR).sum()} are undecided."
    )

    def cells(rows: pd.DataFrame) -> Iterator[str]:
        for outcome in (BEHIND, UNCLEAR, AHEAD):
            yield codes(rows.index[rows["outcome"] == outcome]) or "none"
        yield f"{rows.index.get_loc(CIDER) + 1} of {len(rows)}"

    headings = ["study", "better than CIDEr", UNCLEAR, "worse than CIDEr", "CIDEr's place"]
    yield table(headings, ((name, *cells(rows)) for name, rows in sets.items()), text_columns=4)


def detail(study: Results, rows: pd.DataFrame) -> Iterator[str]:
    def cells(row) -> Iterator[str]:
        yield from (codes([row.Index]), with_interval(row.estimate, row.low, row.high))
        if pd.isna(row.difference):
            yield from ("", "", "")
            return
        yield with_interval(row.difference, row.low_lead, row.high_lead, signed=True)
        yield from ("< 0.001" if row.p_adjusted < 0.001 else number(row.p_adjusted), row.outcome)

    data, dimension = study.record.data, rows["dimension"].iloc[0]
    yield f"{data.candidates:,} answers to {data.items:,} questions, against `{dimension}`."
    headings = ["metric", "agreement", "CIDEr minus it", "adjusted p", ""]
    yield table(headings, (list(cells(row)) for row in rows.itertuples()), text_columns=1)


def vizwiz_readings() -> Iterator[str]:
    dataset = metaeval.load("vizwiz-val")
    official = "vqa(variant=official)"
    scores = metaeval.score(dataset, [official, "vqa"]).reset_index(drop=True)
    answers = dataset.candidates
    matches = pd.Series(map(tuple.count, answers["references"], answers["candidate"]))
    readings = pd.DataFrame(
        {
            f"official: `{official}`": scores[official],
            "`vqa`": scores["vqa"],
            "min(matches / 3, 1)": (matches / 3).clip(upper=1),
            "at least three annotators": matches >= 3,
        }
    )
    by_system = 100 * readings.groupby(answers["system"]).mean()
    yield "## VQA accuracy is not “at least three annotators agree”"
    yield (
        "The official accuracy leaves out each of the ten annotators in turn and averages "
        "min(matches / 3, 1). One, two, three and four matching answers earn 30, 60, 90 and 100, "
        "so three are not full marks and fewer are not nothing. The two popular shortcuts, here "
        "on exact matches, give other numbers for the same answers to VizWiz's "
        f"{answers['item'].nunique():,} validation questions. Nobody rated these answers, so this "
        "says nothing of which reading is closer to people."
    )
    rows = ((system, *(number(x, 2) for x in line)) for system, line in by_system.iterrows())
    yield table(["system", *by_system.columns], rows, text_columns=1)


def page(suite: Results, options: argparse.Namespace) -> Iterator[str]:
    studies = dict(suite.studies)
    if "nq301" in studies:
        studies[f"nq301, {CONSENSUS_REFERENCES}+ references"] = with_consensus(studies["nq301"])
    sets = {name: against_cider(study) for name, study in studies.items()}
    yield "# Is CIDEr closest to people on open-ended answers?"
    yield from summary(sets)
    yield (
        "**None of these sets is still-image VQA with ten answers.** AVSD asks about videos, "
        "MS-MARCO holds web queries, and the others hold open-domain questions. To settle the "
        "question for VQA, [run this study on your own ratings](../docs/vqa-study.md)."
    )
    shown = pd.concat(sets, names=["panel", "metric"]).reset_index().dropna(subset="estimate")
    roles = np.where(shown["rank"] == 1, plots.LEADING, plots.BEHIND)
    shown["role"] = np.where(shown["metric"] == BASELINE, plots.BASELINE, roles)
    coefficient = in_words(shown["coefficient"].iloc[0])
    chart = partial(plots.intervals, shown, f"{coefficient} with people", 0.0)
    yield save_chart(chart, options.out, "open-ended-answers", "Each metric's agreement, by study")
    yield "## Each study"
    yield (
        f"Agreement is {coefficient} over all answers. Brackets hold 95% "
        f"intervals from {options.draws:,} bootstrap draws of questions, with seed {options.seed}. "
        f"Differences are paired, and count as significant where p is at most 0.05 after Holm's "
        f"correction for CIDEr's comparisons in the study. `{CIDER}` is CIDEr-D, `variant=plain` "
        "is the paper's cosine without the length penalty, and `measure=r` is recall. `vqa` is "
        f"tried only on questions with {CONSENSUS_REFERENCES} or more references, and it assumes "
        "that they are short answers given independently by several people. A metric is undefined "
        "where it gives every answer the same score."
    )
    for name, study in studies.items():
        yield from (f"### {name}", *detail(study, sets[name]))
    yield from vizwiz_readings()
    yield from credits_of([*suite.studies, "vizwiz-val"])
    yield (
        "Made by `python studies/open_ended_answers.py`, from "
        "[a suite file](../studies/open-ended-answers.toml)."
    )


def main(arguments: Sequence[str] | None = None) -> None:
    options = suite_parser(__doc__, "open-ended-answers.toml").parse_args(arguments)
    write_page(options.out / "open-ended-answers.md", page(run_suite(options), options))


if __name__ == "__main__":
    run_script(main)
