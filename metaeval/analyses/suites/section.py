"""A suite: the table of metrics by study, the mean over it, and the way to each study."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from metaeval.analyses.agreement.leaderboard import baselines_of
from metaeval.analyses.analysis import Page
from metaeval.analyses.names import CORRECTIONS, TESTS
from metaeval.analyses.record import ResultSet
from metaeval.analyses.suites.tables import (
    GapsInSuiteRow,
    OverallComparisonsRow,
    OverallRow,
    SuiteRow,
)
from metaeval.analyses.sweeps import section as sweeps
from metaeval.analyses.view import View, dimension_views, judgment_in
from metaeval.findings import Severity
from metaeval.prose import counted, in_prose
from metaeval.render import cells
from metaeval.render.cells import UNDEFINED, Row, fixed, interval, number, records, table_of
from metaeval.render.document import (
    Answer,
    Answers,
    Block,
    Bullets,
    Cell,
    Figure,
    Paragraph,
    Section,
    Table,
)
from metaeval.render.figures import plots
from metaeval.wording.note import gravity_of
from metaeval.wording.suites import name_the_metrics

_BELOW, _ABOVE = "†", "‡"
# By the topics of the verdict. Any other is a caveat.
_LABELS = {"focus": "In focus", "overall": "Overall", "next": "Next step"}
_CAVEAT = "Watch out"


@dataclass(frozen=True, eq=False)
class _Column:
    """One dimension of one study. The dimension is named only where the study has several."""

    study: str
    view: View
    rows: dict[str, Row]

    @property
    def heading(self) -> str:
        return f"{self.study}: {self.view.dimension}" if self.view.position else self.study

    @property
    def chance(self) -> float:
        board = self.view.leaderboard
        return board.chance(next(iter(board.order or board.entries)))


def opening(suite: ResultSet) -> list[Block]:
    columns = _columns(suite)
    sizes = counted(len(suite.studies), "study", "studies"), counted(len(columns), "dimension")
    blocks: list[Block] = [Paragraph(f"{', '.join(sizes)}.", "aside")]
    if labelled := [n for n, each in suite.studies.items() if each.record.data.model_labelled]:
        noun = judgment_in(*(suite.studies[name] for name in labelled))
        text = f"The {noun}s of {in_prose(labelled)} are model-labelled."
        blocks.append(Paragraph(f"{text} They are no evidence about what people think.", "warning"))
    blocks += [Paragraph(note, "warning") for note in suite.notes if _is_warning(note)]
    blocks += _answers(suite)
    if not columns:
        return [*blocks, Paragraph("Labels without an order have no correlations. See each study.")]
    return [*blocks, *_heat_map(suite, columns), paper_table(suite)]


def _answers(suite: ResultSet) -> list[Block]:
    labels = _LABELS["focus"], _LABELS["overall"], _CAVEAT, _LABELS["next"]
    said: dict[str, list[str]] = {label: [] for label in labels}
    if _metrics_differ(suite):
        said[_LABELS["next"]].append(name_the_metrics())
    for row in records(suite.verdict):
        said[_LABELS.get(row["topic"], _CAVEAT)].append(row["text"])
    if doubtful := [name for name, study in suite.studies.items() if _warnings(study)]:
        text = f"Read the warning on {in_prose(doubtful)} in the list of studies"
        said[_CAVEAT].append(f"{text} before you quote these figures.")
    found = [Answer(label, " ".join(own), label == _CAVEAT) for label, own in said.items() if own]
    return [Answers(found)] if found else []


def _metrics_differ(suite: ResultSet) -> bool:
    """Whether a study was not asked for another's metric. Naming one that cannot run is no help."""
    asked = pd.concat([suite.suite, suite.gaps_in_suite]).groupby("study")["metric"].agg(frozenset)
    return asked[asked.index.isin(suite.suite["study"])].nunique() > 1


def sections(suite: ResultSet) -> list[Block]:
    swept = [
        Section(f"{name}: {view.dimension}" if view.position else name, blocks)
        for at, (name, study) in enumerate(suite.studies.items(), 1)
        for view in dimension_views(study)
        if (blocks := sweeps.sweeps(view, f"-study-{at}"))
    ]
    found = [
        Section("Each study", _studies(suite)),
        Section("Sweeps", swept),
        Section("The mean over all studies", _overall(suite), folded=True),
    ]
    return [section for section in found if section.blocks]


def paper_table(suite: ResultSet) -> Table:
    columns, overall = _columns(suite), {row["metric"]: row for row in records(suite.overall)}
    has_mean = len(columns) > 1 and bool(suite.overall["best"].any())
    rows = []
    for metric in _metrics(suite):
        row = [Cell(metric), *(_marked(each.rows.get(metric), "estimate") for each in columns)]
        if has_mean:
            own = overall.get(metric, {"mean": np.nan, "mean_rank": np.nan})
            row += [_marked(own, "mean"), number("mean_rank", partial(fixed, digits=1))(own)]
        rows.append(row)
    method = " ".join(_method(suite, columns, rows, has_mean))
    closing = ["Mean", "Mean rank"] * has_mean
    spans = [each.study if each.view.position else "" for each in columns]
    headers = [each.view.dimension if each.view.position else each.study for each in columns]
    return Table(
        _statistics(columns),
        ["Metric", *headers, *closing],
        rows,
        "suite",
        [method] * bool(method),
        ["", *spans, *[""] * len(closing)] if any(spans) else (),
        "The best metric of each column is in bold.",
        len(closing),
    )


def wide_frame(suite: ResultSet) -> pd.DataFrame:
    """The paper's table as numbers."""
    estimates = {
        each.heading: {metric: row["estimate"] for metric, row in each.rows.items()}
        for each in _columns(suite)
    }
    means = suite.overall.set_index("metric")[["mean", "mean_rank"]]
    table = pd.concat([pd.DataFrame(estimates), means], axis=1).reindex(_metrics(suite))
    return table.rename_axis("metric").reset_index(allow_duplicates=True)


def _columns(suite: ResultSet) -> list[_Column]:
    parts = dict(list(suite.suite.groupby(["study", "dimension"], sort=False)))
    return [
        _Column(name, view, {row["metric"]: row for row in records(parts[name, view.dimension])})
        for name, study in suite.studies.items()
        for view in dimension_views(study)
    ]


def _metrics(suite: ResultSet) -> list[str]:
    """Best first, and then those with gaps."""
    tables = suite.overall, suite.suite, suite.gaps_in_suite
    return list(dict.fromkeys(metric for table in tables for metric in table["metric"] if metric))


def _is_warning(note: str) -> bool:
    return gravity_of(note) >= Severity.WARNING


def _warnings(study: ResultSet) -> list[str]:
    """What is so grave that the study's own verdict recommends nothing."""
    verdict = View(study).table("verdict")
    grave = [note for note in study.notes if gravity_of(note) == Severity.BLOCKING]
    return list(dict.fromkeys([*verdict["text"][verdict["topic"] == "warning"], *grave]))


def _marked(row: Row | None, column: str) -> Cell:
    if row is None or pd.isna(row[column]):
        return Cell(UNDEFINED, np.nan)
    mark = (_ABOVE if row["difference"] > 0 else _BELOW) if row["significant"] else ""
    return replace(number(column)(row), strong=bool(row["best"]), mark=mark)


def _agreement(columns: list[_Column]) -> str:
    return f"Agreement with the {judgment_in(*(each.view.findings for each in columns))}s"


def _statistics(columns: list[_Column]) -> str:
    sizes = Counter(each.study for each in columns)
    by_statistic: dict[str, list[_Column]] = {}
    for each in columns:
        by_statistic.setdefault(each.view.statistic, []).append(each)
    if len(by_statistic) == 1:
        return f"{_agreement(columns)}, as {next(iter(by_statistic))}."
    parts = []
    for statistic, own in by_statistic.items():
        shares = Counter(each.study for each in own)
        names = [c.study if shares[c.study] == sizes[c.study] else c.heading for c in own]
        parts.append(f"{statistic} ({', '.join(dict.fromkeys(names))})")
    return f"{_agreement(columns)}, as {in_prose(parts)}."


def _method(
    suite: ResultSet, columns: list[_Column], rows: list[list[Cell]], has_mean: bool
) -> Iterator[str]:
    options = suite.record.options
    if baselines := sorted(baselines_of(suite.record.signatures)):
        yield f"{in_prose(baselines)} counts words, as a baseline, and is never taken as the best."
    if suite.suite["p_adjusted"].notna().any():
        focus = options.get("focus")
        yield (
            f"{_BELOW} and {_ABOVE} mark a metric significantly below and above {focus}"
            if focus
            else f"{_BELOW} marks a metric significantly below the best"
            + f", and {_ABOVE} one above it" * any(c.mark == _ABOVE for r in rows for c in r)
        ) + (
            f" (p < {1 - options['confidence']:.3g}, by {_tests(columns)}, adjusted by "
            f"{CORRECTIONS[options['correction']]} over "
            f"{f'the comparisons with {focus}' if focus else 'all pairs'} in the column)."
        )
    if has_mean:
        mixed = len({each.view.headline for each in columns}) > 1
        yield f"The mean weighs the columns equally{', and mixes unlike coefficients' * mixed}."
        if suite.overall["p_adjusted"].notna().any():
            yield "Its test combines the columns' intervals, and allows for items that they share."
    if any(cell.text == UNDEFINED for row in rows for cell in row):
        yield "A dash marks a metric that was not run there, or is undefined."


def _tests(columns: list[_Column]) -> str:
    used: dict[str, set[int]] = {}
    for each in columns:
        for test in each.view.at_headline("comparisons").dropna(subset="p")["test"].unique():
            used.setdefault(TESTS[test], set()).add(each.view.findings.record.options["draws"])
    draws = sorted(set[int]().union(*used.values()))
    return f"{in_prose(list(used), 'or')}, with {in_prose([f'{n:,}' for n in draws], 'or')} draws"


def _heat_map(suite: ResultSet, columns: list[_Column]) -> list[Block]:
    # An accuracy's chance is not 0, so each column is shaded by its distance from its own.
    chances = [each.chance for each in columns]
    chances += [float(np.mean(chances))] * (len(columns) > 1 and bool(suite.overall["best"].any()))
    grid = wide_frame(suite).iloc[:, 1 : len(chances) + 1].set_axis(_metrics(suite))
    if grid.isna().all(axis=None):
        return []
    reach = float(np.nanmax(np.abs((grid - chances).to_numpy())))
    return [
        Figure(
            "suite",
            f"{_agreement(columns)}. Blue is above what chance would give, and red below.",
            "Heat map of each metric's agreement in each study.",
            partial(
                plots.heat_map, grid - chances, grid.map(partial(fixed, digits=2)), -reach, reach
            ),
        )
    ]


def _studies(suite: ResultSet) -> list[Block]:
    rows, sources = [], dict[str, list[str]]()
    for name, study in suite.studies.items():
        data, link = study.record.data, f"{suite.record.studies[name]}/report.html"
        sizes = (
            Cell(cells.count_text(n or np.nan), n)
            for n in (data.candidates, data.items, data.systems)
        )
        lesser = sum(gravity_of(note) == Severity.WARNING for note in study.notes)
        said = [
            *_warnings(study),
            *[f"Its notes have {counted(lesser, 'warning')}."] * bool(lesser),
        ]
        rows.append([Cell(name, link=link), *sizes, Cell(" ".join(said))])
        if source := f"{data.citation} {data.credit}".strip():
            sources.setdefault(source, []).append(name)
    headers = ["Study", "Outputs", "Items", "Systems", "Warning"]
    width = len(headers) - (not any(row[-1].text for row in rows))
    caption = "Each name opens that study's full report."
    table = Table(caption, headers[:width], [row[:width] for row in rows])
    credits = Bullets(list(sources), [", ".join(names) for names in sources.values()])
    return [table, *[Section("Whose data this is", [credits], folded=True)] * bool(sources)]


def _overall(suite: ResultSet) -> list[Block]:
    ranked, confidence = suite.overall.dropna(subset="mean"), View(suite).confidence
    roles = np.where(ranked["rank"] == 1, plots.LEADING, plots.BEHIND)
    is_baseline = ranked["metric"].isin(baselines_of(suite.record.signatures))
    shown = ranked.assign(
        estimate=ranked["mean"], role=np.where(is_baseline, plots.BASELINE, roles)
    )
    chance = np.mean([each.chance for each in _columns(suite)] or [0])
    figure = Figure(
        "overall",
        f"Each metric's mean agreement, with its {confidence} interval.",
        "Interval plot of each metric's mean agreement over the studies.",
        partial(plots.intervals, shown, "mean agreement", float(chance)),
    )
    means = table_of(
        "These studies are taken as given: the intervals allow for new items, not new tasks.",
        suite.overall,
        {
            "Group": number("rank", cells.count_text),
            "Metric": "metric",
            "Mean": number("mean", strong=lambda row: row["best"]),
            f"{confidence} interval": interval(),
            "Mean rank": number("mean_rank", partial(fixed, digits=1)),
            "Studies": number("studies", cells.count_text),
        },
    )
    pairs = table_of(
        "The first metric's mean minus the second's, over the columns that both have.",
        suite.overall_comparisons,
        {
            "First": "metric_a",
            "Second": "metric_b",
            "Difference": number("difference"),
            f"{confidence} interval": interval(),
            "Adjusted p": number("p_adjusted", cells.p_text),
            "Columns": number("n", cells.count_text),
        },
    )
    return [*[figure] * bool(len(ranked)), *means, *pairs]


SUITE = Page([SuiteRow, OverallRow, OverallComparisonsRow, GapsInSuiteRow], opening, sections)
