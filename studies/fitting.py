"""Where does fitting a metric help, by how much, and from how many ratings? Writes fitting.md."""

from collections.abc import Iterator, Sequence

import pandas as pd
from reporting import (
    argument_parser,
    codes,
    credits_of,
    number,
    run_script,
    table,
    with_interval,
    write_page,
)

import metaeval
from metaeval.analyses.view import dimension_views
from metaeval.data.catalogue.registry import entries
from metaeval.metrics.fitted import FITTED
from metaeval.scoring.defaults import bank_metrics, default_metrics

# The bank and the method were chosen on these, and on simulated data.
DEVELOPED_ON = (
    *("evouna-nq", "kpqa-avsd", "llmbar", "nq301", "pascal50s", "usr-personachat"),
    *("usr-topicalchat", "webnlg2020-en", "webnlg2020-ru", "wmt21-ted-zhen", "wmt24-en-cs"),
)
JUDGED_SET, JUDGE = "summeval-judges", "gpt-4o"
GAIN, LOSS = 0.04, -0.01


def fits(name: str, **options: int) -> Iterator[dict[str, object]]:
    data = metaeval.load(name)
    not_default = {*bank_metrics(data), *data.defaults.get("metrics", ())} - {
        *default_metrics(data)
    }
    for dimension in data.dimensions:
        results = metaeval.fit(
            name,
            rating=dimension if data.dimensions[1:] else None,
            coefficients="kendall" if len(data.ratings) else "pairwise_accuracy",
            levels="pooled",
            pool="mean",
            diagnose=False,
            **options,
        )
        board, by_unseen = (
            dimension_views(results)[0].leaderboard,
            results.fit.set_index("held_out"),
        )
        best = next(m for m in board.contenders if m != FITTED and m not in not_default)
        gain, curve = board.compare(FITTED, best), results.learning_curve
        stays_ahead = (curve["estimate"] > board.estimate(best))[::-1].cummin()
        yield {
            "set": name,
            "dimension": dimension,
            "best_default": best,
            "default": board.estimate(best),
            "fitted": board.estimate(FITTED),
            "gain": gain.difference,
            "low": gain.low,
            "high": gain.high,
            "on_new_systems": by_unseen["estimate"].get("systems"),
            "ahead_from": curve["ratings"][stays_ahead[::-1]].min(),
            "ratings": curve["ratings"].max(),
            "saved": by_unseen["saved"].iloc[0],
        }


def offsets(**options: int) -> Iterator[list[str]]:
    for dimension in metaeval.load(JUDGED_SET).dimensions:
        results = metaeval.fit(
            JUDGED_SET, rating=dimension, judges=JUDGE, levels="pooled", diagnose=False, **options
        )
        rows = results.judges.query("statistic == 'offset'").set_index("metric")
        figures = (rows.loc[label, ["estimate", "low", "high"]] for label in (JUDGE, FITTED))
        yield [dimension, *(with_interval(*each, signed=True) for each in figures)]


def gains_table(rows: pd.DataFrame) -> str:
    lines = [
        [
            f"{row.set}, {row.dimension}",
            "the fit" if row.saved == FITTED else f"`{row.saved}`",
            f"`{row.best_default}` {number(row.default)}",
            number(row.fitted),
            with_interval(row.gain, row.low, row.high, signed=True),
            "" if pd.isna(row.on_new_systems) else number(row.on_new_systems),
            "" if pd.isna(row.ahead_from) else f"{row.ahead_from:,.0f} of {row.ratings:,.0f}",
        ]
        for row in rows.itertuples()
    ]
    headings = ["set", "saved", "best default", "new items", "gain", "new systems", "ahead from"]
    return table(headings, lines, text_columns=2) if lines else ""


def page(rows: pd.DataFrame, calibrated: Sequence[list[str]]) -> Iterator[str]:
    is_seen = rows["set"].isin(DEVELOPED_ON)
    yield "# Where does fitting a metric help?"
    yield (
        f"On {len(rows)} rated dimensions, `metaeval fit` beat the best default metric by at least "
        f"{GAIN} on {(rows['gain'] >= GAIN).sum()}, and fell more than {-LOSS} behind it on "
        f"{(rows['gain'] < LOSS).sum()}. The median gain was {number(rows['gain'].median())}. It "
        f"saved the fit on {(rows['saved'] == FITTED).sum()}, and a single metric on the others. "
        "[The guide](../docs/fitting.md) has the method, and `python studies/fitting.py` makes "
        "this page."
    )
    yield (
        "Agreement is Kendall's tau-b with the mean rating, over all outputs, or else the share of "
        "votes whose winner is picked. The fit is measured on items, or documents, that it did not "
        "see. For *new systems*, it saw neither the item nor the system. *Ahead from* is the "
        "fewest ratings, of an eighth, a quarter, half and all, from which it stays above the best "
        "default metric. It is empty where it never does, and for the TED sets, whose five talks "
        "give no curve. The best default was chosen on all the ratings, which favours it. A set "
        "that comes with judges has them among its defaults, and in the fit. Brackets hold 95% "
        "intervals."
    )
    yield "## Sets that played no part in choosing the method"
    yield gains_table(rows[~is_seen])
    yield "## Sets on which the bank and the method were chosen"
    yield gains_table(rows[is_seen])
    if calibrated:
        yield "## Calibrating a judge"
        yield f"The mean of {codes([JUDGE])}'s grades less the experts', on SummEval."
        yield table(["dimension", "as it is", "fitted, on new items"], calibrated, text_columns=1)
    yield from credits_of(rows["set"])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("sets", nargs="*", help="default: the whole catalogue")
    given = parser.parse_args(arguments)
    names, options = given.sets or list(entries()), {"draws": given.draws, "seed": given.seed}
    rows = pd.DataFrame(row for name in names for row in fits(name, **options))
    calibrated = list(offsets(**options)) if JUDGED_SET in names else []
    write_page(given.out / "fitting.md", page(rows, calibrated))
    rows.to_csv(given.out / "fitting.csv", index=False, float_format="%.4g")


if __name__ == "__main__":
    run_script(main)
