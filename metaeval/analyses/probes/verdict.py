"""What the probes say, in a few statements. Only a metric that was probed is ever named."""

from collections.abc import Iterator, Sequence

import pandas as pd

from metaeval.analyses.legacy import Statement, frame_of
from metaeval.analyses.probes.perturbations import PROBES, SMALL_ERROR
from metaeval.wording import probe_verdict as say
from metaeval.wording.note import Note

FEWEST_CASES = 10
_PASS = 0.5
_MOST_METRICS_WITH_FAULTS = 3
_GAMING = [probe.name for probe in PROBES if probe.games_judges]


def probe_verdict(
    rewordings: pd.DataFrame, probes: pd.DataFrame, related: pd.DataFrame, caveats: Sequence[Note]
) -> pd.DataFrame:
    """caveats: what limits the main result, to stand beside it."""
    probed = probes["metric"].unique().tolist()
    rewordings, probes = (_testable(table) for table in (rewordings, probes))
    ranked = rewordings[rewordings["probe"] == SMALL_ERROR.name].sort_values(
        "share", ascending=False, kind="stable"
    )
    fooled = {
        metric: _fooled_by(rewordings[rewordings["metric"] == metric])
        for metric in ranked["metric"][ranked["low"] > _PASS]
    }
    gamed = [metric for metric, kinds in fooled.items() if kinds.keys() & _GAMING]
    passing = sorted(fooled, key=gamed.__contains__)
    described = (passing or ranked["metric"].tolist()[:1] or probed)[:_MOST_METRICS_WITH_FAULTS]
    statements = [
        Statement("next", say.collect_ratings(passing, not passing and len(ranked) > 0, gamed)),
        _headline(ranked, passing, gamed),
        *(Statement("caveat", caveat) for caveat in caveats),
        *(
            fault
            for metric in dict.fromkeys(described + gamed)
            for fault in _faults(metric, fooled.get(metric, {}), probes)
        ),
        *_elsewhere(related, probed),
        Statement("caveat", say.synthetic_checks()),
    ]
    return frame_of("verdict", [statement.row() for statement in statements])


def _testable(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with enough cases, and the changes that game judges first."""
    rows = table[table["n"] >= FEWEST_CASES]
    return rows.sort_values("probe", key=lambda names: ~names.isin(_GAMING), kind="stable")


def _fooled_by(rows: pd.DataFrame) -> dict[str, float]:
    """Of one metric's rows, the kinds of wrong answer that fool it, and how often they do.

    A trick need not work on half the items. It is enough that it clearly beats a bare error.
    """
    bare = rows["low"][rows["probe"] == SMALL_ERROR.name].item()
    fooling = rows[(rows["share"] < _PASS) | (rows["probe"].isin(_GAMING) & (rows["high"] < bare))]
    return dict(zip(fooling["probe"], (1 - fooling["share"]).tolist(), strict=True))


def _headline(ranked: pd.DataFrame, passing: list[str], gamed: list[str]) -> Statement:
    if ranked.empty:
        return Statement("probes", say.too_few_probes(FEWEST_CASES))
    best = (ranked[ranked["metric"] == passing[0]] if passing else ranked).iloc[0]
    figure = best["metric"], float(best["share"]), int(best["n"])
    if passing:
        return Statement("probes", say.best_on_probes(*figure, passing[1:], gamed), passing[0])
    scores = float(best["wrong_score"]), float(best["rewording_score"])
    return Statement("probes", say.none_passes_probes(*figure, *scores, alone=len(ranked) == 1))


def _faults(metric: str, fooled: dict[str, float], probes: pd.DataFrame) -> Iterator[Statement]:
    if fooled:
        yield Statement("fault", say.fooled_by(metric, fooled), metric)
    failed = probes[(probes["metric"] == metric) & (probes["high"] < _PASS)]
    if len(failed):
        harmful = failed["expectation"] == "should cost"
        overlooked, punished = failed["probe"][harmful].tolist(), failed["probe"][~harmful].tolist()
        yield Statement("fault", say.fails_probes(metric, overlooked, punished), metric)


def _elsewhere(related: pd.DataFrame, probed: list[str]) -> Iterator[Statement]:
    leading = related[(related["rank"] == 1) & related["metric"].isin(probed)]
    if len(leading):
        wins, sets = leading["metric"].value_counts(), related["dataset"].nunique()
        best = wins.index[wins == wins.max()].tolist()
        note = say.best_in_catalogue(best, int(wins.max()), sets, related["task"].iloc[0])
        yield Statement("catalogue", note, best[0])
