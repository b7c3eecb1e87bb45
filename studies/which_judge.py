"""Which LLM judges match people, where do they not, and when does BLEU or ROUGE do as well?

python studies/which_judge.py [--out DIR]
"""

from collections.abc import Iterator, Sequence

import pandas as pd
import published_judges
from reporting import argument_parser, credits_of, number, run_script, table, write_page

import metaeval
from metaeval.data.catalogue.summeval_judges import JUDGES
from metaeval.prose import in_prose

OVERLAP = {
    "BLEU": "bleu(lowercase=true)",
    "ROUGE-1": "rouge1(refs=mean)",
    "ROUGE-2": "rouge2(refs=mean)",
    "ROUGE-L": "rougeLsum(refs=mean)",
}
LEVELS = {"within_item": "summaries of one article", "system": "systems"}


def cell(row: pd.Series) -> str:
    estimate, low, high = (number(row[name], 2) for name in ("estimate", "low", "high"))
    return f"{estimate} [{low}, {high}]" if row["low"] < row["high"] else estimate


def grid(rows: pd.DataFrame, across: str, order: Sequence[str]) -> str:
    cells = rows.assign(text=rows.apply(cell, axis=1)).pivot(
        index="metric", columns=across, values="text"
    )
    cells = cells.reindex(index=order, columns=rows[across].unique()).fillna("")
    return table(["", *cells.columns], cells.itertuples(), text_columns=1)


def against_overlap(results: metaeval.Results) -> pd.DataFrame:
    """By dimension and level, the judges that are clearly above and below the best overlap."""
    rows = []
    for (dimension, level), own in results.correlations.groupby(["dimension", "level"], sort=False):
        estimates = own.set_index("metric")["estimate"]
        best = estimates[list(OVERLAP)].idxmax()
        tests = results.comparisons.query(f"dimension == {dimension!r} and level == {level!r}")
        clear = tests[tests["p_adjusted"] < 0.05]
        pairs = set(map(frozenset, zip(clear["metric_a"], clear["metric_b"], strict=True)))
        apart = [judge for judge in JUDGES if frozenset((judge, best)) in pairs]
        above = [judge for judge in apart if estimates[judge] > estimates[best]]
        below = [judge for judge in apart if judge not in above]
        rows.append((dimension, level, best, estimates[best], above, below))
    return pd.DataFrame(rows, columns=["dimension", "level", "best", "estimate", "above", "below"])


def headlines(
    summeval, versus: pd.DataFrame, llmbar: pd.DataFrame, tests: pd.DataFrame
) -> Iterator[str]:
    within = summeval.correlations.query("level == 'within_item'")
    tops = within.loc[within.groupby("dimension", sort=False)["estimate"].idxmax()]
    listed = (f"{r.dimension}, {r.metric} at {number(r.estimate, 2)}" for r in tops.itertuples())
    yield f"**Ordering summaries.** Closest to SummEval's experts: {'; '.join(listed)}."
    offsets = summeval.judges.query("statistic == 'offset' and role == 'judge'")
    low, high = offsets.loc[
        [offsets["estimate"].idxmin(), offsets["estimate"].idxmax()]
    ].itertuples()
    able = summeval.replacement.query("can_replace")
    yield (
        f"**Their grades are not people's.** They run from {-low.estimate:.1f} points below the "
        f"experts ({low.metric} on {low.dimension}) to {high.estimate:.1f} above ({high.metric} on "
        f"{high.dimension}). Of {len(offsets)} pairs of judge and dimension, these can replace "
        f"an expert: {in_prose(list(able['metric'] + ' on ' + able['dimension'])) or 'none'}."
    )
    for level, own in versus.groupby("level", sort=False):
        none = own.loc[own["above"].str.len() == 0, "dimension"].tolist()
        counts = own["above"].str.len()
        yield f"**BLEU and ROUGE, for {LEVELS[level]}.** " + (
            f"No judge is shown to beat the best of them on {in_prose(none, 'or')}."
            if none
            else f"On each dimension, {counts.min()} to {counts.max()} of the {len(JUDGES)} judges "
            "clearly beat the best of them."
        )
    accuracy = llmbar.query("statistic == 'accuracy' and role == 'judge'")
    natural, rest = (accuracy.query(f"subset {sign} 'Natural'") for sign in ("==", "!="))
    misled = rest.loc[rest["high"] < 0.5, "metric"].unique().tolist()
    yield (
        f"**Misleading pairs.** On LLMBar's ordinary pairs the judges are right "
        f"{natural['estimate'].min():.0%} "
        f"to {natural['estimate'].max():.0%} of the time. On pairs built to mislead, "
        f"{in_prose(misled) or 'none'} do clearly worse than a coin on at least one subset."
    )
    sets = tests.loc[tests["can replace a rater"] == "yes", "set"].unique().tolist()
    yield (
        "**Other tasks.** In AltTest's data, a judge can replace a rater on "
        f"{in_prose(sets) or 'no set'}."
    )


def page(draws: int, seed: int) -> Iterator[str]:
    options = {"draws": draws, "seed": seed, "diagnose": False}
    summeval = metaeval.evaluate("summeval-judges", OVERLAP, coefficients="kendall", **options)
    llmbar = pd.concat(
        metaeval.evaluate("llmbar", where={"subset": subset}, **options).judges.assign(
            subset=subset
        )
        for subset in published_judges.SUBSETS
    )
    versus, tests = against_overlap(summeval), published_judges.alt_test_cells()
    yield "# Which LLM judges match people?"
    yield (
        "The judges' labels are models' output, collected by the authors credited below with their "
        "own prompts. The ratings are people's. Newer models and other prompts may differ."
    )
    yield "\n".join(f"- {line}" for line in headlines(summeval, versus, llmbar, tests))
    for level, subject in LEVELS.items():
        yield f"## SummEval: ordering {subject}"
        yield "Kendall's tau-b with the experts' mean. `length` counts words."
        rows = summeval.correlations[summeval.correlations["level"] == level]
        yield grid(rows, "dimension", [*JUDGES, *OVERLAP, "length"])
        compared = (
            (row.dimension, row.best, *(", ".join(own) or "none" for own in (row.above, row.below)))
            for row in versus.query("level == @level").itertuples()
        )
        headings = [
            "dimension",
            "best of BLEU and ROUGE",
            "judges clearly above it",
            "clearly below",
        ]
        yield table(headings, compared, text_columns=4)
    yield "## SummEval: grades on the experts' scale"
    for statistic, text in (
        (
            "kappa_quadratic",
            "Quadratic kappa with the experts' median. One expert is measured "
            "against the other two.",
        ),
        ("accuracy", "The share of grades that equal the experts' median."),
        ("offset", "The judge's grade less the experts' mean, in points from 1 to 5."),
    ):
        rows = summeval.judges.query("statistic == @statistic")
        baselines = {"kappa_quadratic": ["(one rater)"], "accuracy": ["(one rater)", "(constant)"]}
        yield from (text, grid(rows, "dimension", [*JUDGES, *baselines.get(statistic, [])]))
    yield "## LLMBar: which output follows the instruction?"
    for statistic, text in (
        (
            "accuracy",
            "Accuracy, as the mean over both orders. Every subset but Natural was built to "
            "mislead. There are no references, so BLEU and ROUGE cannot compete.",
        ),
        ("first_slot_share", "The share of votes for the side shown first. A fair judge has 0.50."),
    ):
        rows = llmbar[llmbar["statistic"] == statistic]
        yield from (text, grid(rows, "subset", list(published_judges.LLMBAR_CELLS)))
    yield "## Method"
    yield (
        f"Brackets hold 95% intervals from {draws:,} draws with seed {seed}. “Clearly” is a paired "
        "test, with Holm's correction over every pair of metrics of a dimension and level. A judge "
        "that is not shown to be better may still be so: sixteen systems are few. "
        f"{in_prose([f'{name} is `{spec}`' for name, spec in OVERLAP.items()])}. "
        "[The guide](../docs/judges.md) defines the statistics, and [the reproductions]"
        "(reproductions.md) have every alternative annotator test. Made by "
        "`python studies/which_judge.py`."
    )
    yield from credits_of(["summeval-judges", "llmbar"])


def main(arguments: Sequence[str] | None = None) -> None:
    options = argument_parser(__doc__).parse_args(arguments)
    write_page(options.out / "which-judge.md", page(options.draws, options.seed))


if __name__ == "__main__":
    run_script(main)
