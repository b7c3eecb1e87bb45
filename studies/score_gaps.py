"""What does one point of BLEU or chrF mean to people? Writes reports/score-gaps.md."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from reporting import argument_parser, codes, credits_of, run_script, table, write_page
from scipy import special

import metaeval
from metaeval.analyses.compare.calibration import FEWEST_SYSTEMS, Line, lines_through
from metaeval.analyses.compare.pairs import Measure, difference_of
from metaeval.scoring.options import ScoringOptions
from metaeval.scoring.score import score_dataset

# Every set of the catalogue that has ratings of enough systems.
SETS = (
    *("wmt24-en-cs", "wmt24-en-ja", "wmt21-ted-ende", "wmt21-ted-zhen"),
    *("summeval", "webnlg2020-en", "webnlg2020-ru"),
)
METRICS, POINT, ALPHA = ("bleu", "chrf"), 0.01, 0.05
CHANCES = (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)


def held_out(systems: pd.DataFrame, measure: Measure) -> Iterator[dict[str, object]]:
    """What a calibration on the other systems says of each pair, and what people said."""
    for pair in combinations(systems["system"].unique(), 2):
        row, gap = difference_of(measure, pair, ALPHA)
        for line in lines_through(systems[~systems["system"].isin(pair)]):
            ratings = systems[systems["dimension"] == line.dimension].set_index("system")["rating"]
            truth, said = ratings[pair[0]] - ratings[pair[1]], line.applied(row, gap.se, ALPHA)
            order = np.sign(truth * line.rating_sign * gap.difference * line.score_sign)
            yield {
                "metric": line.metric,
                "dimension": line.dimension,
                "stated": said.people_agree,
                "agreed": (1 + order) / 2,
                "covered": said.human_low <= truth <= said.human_high,
            }


def meaning(name: str, line: Line) -> list[str]:
    def points(gap: float) -> str:
        return "none" if np.isnan(gap) else f"{gap / POINT:.1f}"

    error = (
        special.stdtrit(line.systems - 2, 1 - ALPHA / 2) * line.spread / line.sum_of_squares**0.5
    )
    gain = line.signed_slope * POINT
    return [
        f"{codes([name])} {line.dimension}",
        line.metric,
        str(line.systems),
        f"{gain:z.2f} ± {error * POINT:.2f}",
        f"{line.agreement(POINT):.0%}",
        *map(points, (line.gap_for(0.8), line.gap_for(0.95), line.widest)),
    ]


def page(lines: Sequence[tuple[str, Line]], pairs: pd.DataFrame) -> Iterator[str]:
    chances = [line.agreement(POINT) for _, line in lines]
    lacking = [sum(np.isnan(line.gap_for(share)) for _, line in lines) for share in (0.8, 0.95)]
    yield "# What does one point of BLEU or chrF mean to people?"
    yield (
        f"Little. When a system is one point ahead, people agree {min(chances):.0%} to "
        f"{max(chances):.0%} of the time, depending on the task, where a coin gets 50%. In "
        f"{lacking[0]} of the {len(lines)} cases below no gap between the set's systems is enough "
        f"for 80%, and in {lacking[1]} none is enough for 95%."
    )
    yield (
        "A point is 0.01 of metaeval's `bleu` or `chrf`. Each row is [the calibration]"
        "(../docs/comparing-systems.md#would-people-notice) that `metaeval run` gives on that set. "
        "The gain is the improvement in mean rating for one point, on the set's own scale, with "
        "its 95% interval. Gaps are in points. `python studies/score_gaps.py` makes this page "
        "again."
    )
    headings = ["ratings", "metric", "systems", "gain for a point", "agree at a point"]
    headings += ["gap for 80%", "gap for 95%", "widest gap"]
    yield table(headings, (meaning(*each) for each in lines), text_columns=2)

    said = pairs.dropna(subset="stated")
    by_case = said.groupby(["set", "dimension", "metric"])["covered"].mean()
    yield "## Does the interval hold for new systems?"
    yield (
        "Each pair of systems was left out in turn, and its gap in mean rating was predicted from "
        f"the other systems. That takes {FEWEST_SYSTEMS + 2} systems. Of {len(pairs):,} "
        f"predictions, {len(pairs) - len(said):,} were declined, because the gap in score was "
        "wider than any among the others. The 95% interval covered "
        f"{said['covered'].mean():.1%} of the rest, and {by_case.min():.1%} in the worst "
        f"case ({', '.join(by_case.idxmin())})."
    )
    rows = (
        [codes([name]), f"{len(own):,}", *(f"{own[c].mean():.1%}" for c in own.columns[1:])]
        for name, own in said[["set", "covered", "stated", "agreed"]].groupby("set", sort=False)
    )
    yield table(["set", "predictions", "covered", "stated chance", "agreed"], rows, text_columns=1)

    yield "## Do people agree as often as stated?"
    yield (
        "The same predictions, by the chance that was stated. A tie in rating counts one half. A "
        "miss of five points or more is bold. Pairs share their systems, so the counts overstate "
        "how much evidence there is."
    )
    bins = said.groupby(pd.cut(said["stated"], CHANCES, include_lowest=True), observed=True)

    def outcome(chances: pd.Interval, own: pd.DataFrame) -> list[str]:
        stated, agreed = own["stated"].mean(), own["agreed"].mean()
        bold = "**" if abs(stated - agreed) >= 0.05 else ""
        span = f"{max(chances.left, 0):.0%} to {chances.right:.0%}"
        return [span, f"{len(own):,}", f"{stated:.1%}", f"{bold}{agreed:.1%}{bold}"]

    headings = ["stated chance", "predictions", "its mean", "people agreed"]
    yield table(headings, (outcome(*each) for each in bins), text_columns=1)
    yield from credits_of(name for name, _ in lines)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argument_parser(__doc__, draws=False)
    parser.add_argument("sets", nargs="*", default=SETS, help="catalogue names")
    options = parser.parse_args(arguments)
    lines, pairs = [], []
    for name in options.sets:
        dataset = metaeval.load(name)
        systems = metaeval.evaluate(
            dataset, METRICS, levels="system", coefficients="pearson", draws=0, diagnose=False
        ).systems
        systems = systems[systems["metric"].isin(METRICS)]
        found = lines_through(systems)
        lines += [(name, line) for line in sorted(found, key=lambda line: line.dimension)]
        for scores in score_dataset(dataset, ScoringOptions(metrics=METRICS)):
            own = held_out(systems[systems["metric"] == scores.label], Measure(dataset, scores))
            pairs += [{"set": name, **row} for row in own]
    write_page(options.out / "score-gaps.md", page(lines, pd.DataFrame(pairs)))


if __name__ == "__main__":
    run_script(main)
