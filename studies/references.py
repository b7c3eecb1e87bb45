"""How many references does each metric need? Writes the page for studies/references.toml."""

from collections.abc import Iterator, Sequence
from functools import partial

from reporting import (
    codes,
    credits_of,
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
from metaeval.analyses.sweeps.measure import NEGLIGIBLE_LOSS, SweepPoint, references_needed
from metaeval.analyses.view import View, dimension_views
from metaeval.render.figures import plots


def curves_of(suite: Results) -> dict[str, View]:
    return {
        f"{name}: {view.dimension}" if view.position else name: view
        for name, study in suite.studies.items()
        for view in dimension_views(study)
    }


def answer(curves: dict[str, View]) -> Iterator[str]:
    needed = {label: references_needed(view.table(SweepPoint)) for label, view in curves.items()}
    metrics = dict.fromkeys(metric for own in needed.values() for metric in own.index)

    def cell(label: str, metric: str) -> str:
        if metric not in needed[label].index:
            return ""
        return "{:.0f} ({:.0f})".format(*needed[label].loc[metric]).replace("inf", "more")

    yield (
        f"Each cell is the number of references from which on a metric's agreement with people is "
        f"at most {NEGLIGIBLE_LOSS} below that with all of them. In brackets is the number from "
        "which on the 95% interval of that loss is no larger either. A metric that needs few is "
        "not therefore good: it may agree poorly with any number. Only the numbers in the tables "
        "below were tried, and “more” marks a curve that is still rising at the last of them."
    )
    rows = ((codes([metric]), *(cell(label, metric) for label in curves)) for metric in metrics)
    yield table(["metric", *curves], rows, text_columns=1)
    lines = []
    for label, view in curves.items():
        sweep = view.table(SweepPoint)
        fewest, most = (sweep[sweep["value"] == sweep["value"].iloc[at]] for at in (0, -1))
        first, last = (own.loc[own["estimate"].idxmax()] for own in (fewest, most))
        gains, helped = -fewest["difference"], fewest["difference_high"] < 0
        lines.append(
            f"- **{label}.** Going from {first['value']} to {last['value']} references changes "
            f"agreement by {number(gains.min(), 2, signed=True)} to "
            f"{number(gains.max(), 2, signed=True)}, and clearly helps {helped.sum()} of "
            f"{len(helped)} metrics. The highest with {first['value']} is `{first['metric']}` "
            f"({number(first['estimate'], 2)}), and with {last['value']} `{last['metric']}` "
            f"({number(last['estimate'], 2)})."
        )
    yield "\n".join(lines)


def page(suite: Results, options) -> Iterator[str]:
    curves = curves_of(suite)
    yield "# How many references does each metric need?"
    yield from answer(curves)
    for label, view in curves.items():
        sweep = view.best_first(view.table(SweepPoint))
        chart = partial(plots.lines, sweep, "value", "references for each item", view.statistic)
        name = "references-" + label.replace(": ", "-")
        yield f"## {label}"
        yield save_chart(chart, options.out, name, "Agreement by the number of references")
        rows = (
            (
                codes([metric]),
                *map(number, own["estimate"]),
                with_interval(
                    *-own.iloc[0][["difference", "difference_high", "difference_low"]], signed=True
                ),
            )
            for metric, own in sweep.groupby("metric", sort=False)
        )
        yield table(["metric", *sweep["value"].unique(), "gain over one"], rows, text_columns=1)
    choices = next(iter(suite.studies.values())).record.options["sweep_choices"]
    yield "## Method"
    yield (
        f"Each item keeps a random choice of its references, and agreement is the mean over "
        f"{choices} such choices. Bands and brackets are 95% intervals from {options.draws:,} "
        f"bootstrap draws of items, with seed {options.seed}. Differences are paired, and are not "
        "corrected for their number. Each set keeps its own level, coefficient and way of pooling "
        "raters, so compare within a set. One of SummEval's 11 references is the article's own "
        "summary and ten were written later; the choice treats them alike. "
        "Made by `python studies/references.py`, from [a suite file](../studies/references.toml)."
    )
    yield from credits_of(suite.studies)


def main(arguments: Sequence[str] | None = None) -> None:
    options = suite_parser(__doc__, "references.toml").parse_args(arguments)
    write_page(options.out / "references.md", page(run_suite(options), options))


if __name__ == "__main__":
    run_script(main)
