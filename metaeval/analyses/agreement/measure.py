"""How well each metric agrees with the ratings, and whether one really beats another."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from metaeval.analyses.agreement import comparisons, correlations, raters, systems, thresholds
from metaeval.analyses.agreement.confounding import confound_facts
from metaeval.analyses.agreement.estimation import Estimation, chosen_cells, plan_estimations
from metaeval.analyses.agreement.leaderboard import Leaderboard, baselines_among
from metaeval.analyses.agreement.same_systems import SameSystems, system_facts
from metaeval.analyses.alignment import Aligned
from metaeval.analyses.legacy import Fact, Row, Tables, schema_of
from metaeval.analyses.options import AgreementOptions
from metaeval.data.dataset import Dataset
from metaeval.metrics.scores import Scores, on_dimension
from metaeval.progress import SILENT, Progress
from metaeval.stats.bootstrap import Advance
from metaeval.stats.names import Coefficient, Level, Resample
from metaeval.wording import agreement as say
from metaeval.wording.designs import votes_not_connected
from metaeval.wording.note import Note

_TABLES = "correlations", "comparisons", "systems", "raters", "ceilings", "thresholds", "curves"
# Rows that have still to be put in the order of the options.
_ByCell = defaultdict[tuple[str, Level, Coefficient], list[Row]]


def measure_agreement(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Sequence[Aligned],
    options: AgreementOptions,
    progress: Progress = SILENT,
    *,
    ceilings: bool = True,
) -> Tables:
    """Return the tables that docs/statistics.md describes. Any may be empty; none is missing.

    The notes include those of `aligned`.
    """
    rows: dict[str, list[Row]] = {name: [] for name in _TABLES}
    notes: list[str] = []
    facts: list[Fact] = []
    for dimension in aligned:
        own = on_dimension(scores, dimension.dimension)
        for name, found in _measure(
            dataset, own, dimension, options, progress, facts, ceilings
        ).items():
            rows[name] += found
        notes += [*dimension.notes, *_vote_notes(dimension)]
    frames = Tables.of(rows).frames
    notes += _claims(frames["correlations"], options)
    notes += comparisons.warnings(frames["comparisons"], options)
    return Tables(frames, tuple(dict.fromkeys(notes)), tuple(facts))


def _measure(
    dataset: Dataset,
    scores: Sequence[Scores],
    aligned: Aligned,
    options: AgreementOptions,
    progress: Progress,
    facts: list[Fact],
    with_ceilings: bool,
) -> dict[str, list[Row]]:
    cells = chosen_cells(aligned, options)
    rows = {"raters": [raters.rater_row(dataset, aligned)]}
    rows["thresholds"], rows["curves"] = thresholds.classifier_rows(aligned, scores, options)
    by_system = None
    if aligned.systems is not None:
        by_system = systems.system_rows(dataset, scores, aligned, options.pool)
        rows["systems"] = systems.system_table(dataset, aligned, by_system)
        facts += confound_facts(dataset, aligned, options.pool)
        if 0 < (apart := len(by_system.unlinked)) < len(by_system.names) - 1:
            note = votes_not_connected(list(by_system.unlinked), len(by_system.names) - apart)
            facts.append(Fact(aligned.dimension, note, uses=("systems",)))
    estimations = plan_estimations(aligned, by_system, cells, options)
    with_ceilings &= rows["raters"][0]["candidates"] != 0  # One rater needs a second.
    ceilings = [
        each
        for estimation in estimations
        if with_ceilings and (each := raters.ceiling_estimation(dataset, aligned, estimation))
    ]

    found: _ByCell = defaultdict(list)
    total = options.draws * sum(estimation.passes for estimation in estimations + ceilings)
    total += options.draws * sum(map(SameSystems.is_wanted, estimations))
    with progress.stage(f"Resampling {aligned.dimension}", total) as advance:
        for estimation in estimations:
            about_systems = _add_rows(found, estimation, scores, options, advance)
            if not any(fact.dimension == aligned.dimension and fact.metric for fact in facts):
                facts += about_systems
        for estimation in ceilings:
            estimates = estimation.run(options.tau_threshold, advance)
            for name in estimation.coefficients:
                full = correlations.correlation_rows(
                    estimation, name, estimates.get(name), estimation.metrics, options
                )
                found["ceilings", estimation.level, name] = [
                    {key: row[key] for key in row if key in schema_of("ceilings").columns}
                    for row in full
                ]
    for table in ("correlations", "comparisons", "ceilings"):
        rows[table] = [row for level, name in cells for row in found[table, level, name]]
    return rows


def _add_rows(
    found: _ByCell,
    estimation: Estimation,
    scores: Sequence[Scores],
    options: AgreementOptions,
    advance: Advance,
) -> list[Fact]:
    """Returns the facts about the leader of the system level's first coefficient."""
    estimates = estimation.run(options.tau_threshold, advance)
    labels, facts = [each.label for each in scores], list[Fact]()
    same = SameSystems(estimation, options, advance) if SameSystems.is_wanted(estimation) else None
    for name in estimation.coefficients:
        each = estimates.get(name)
        rows = correlations.correlation_rows(estimation, name, each, labels, options)
        pairs = comparisons.compare(estimation, each, options) if each else []
        if each:
            board = Leaderboard.of(rows, pairs, baselines_among(scores), 1 - options.confidence)
            draws = dict(zip(estimation.metrics, each.draws, strict=True))
            correlations.add_places(rows, board, draws)
            if same:
                same.add_to(name, rows, pairs)
            if estimation.level == "system" and board.leader and name == estimation.coefficients[0]:
                facts += system_facts(estimation, each, rows[labels.index(board.leader)])
        found["correlations", estimation.level, name] = rows
        found["comparisons", estimation.level, name] = pairs
    return facts


def _vote_notes(aligned: Aligned) -> list[Note]:
    if aligned.votes is None or not (ties := int((aligned.votes.values == 0).sum())):
        return []
    return [say.tied_votes(aligned.dimension, ties, len(aligned.votes.values))]


def _claims(table: pd.DataFrame, options: AgreementOptions) -> list[Note]:
    """Say what the intervals may be taken to promise."""
    if options.interval == "fisher":
        return [say.FISHER_INTERVALS]
    levels: dict[Resample, dict[Level, None]] = {}
    given = table[table["low"].notna()]
    for resample, level in zip(given["resample"], given["level"], strict=True):
        levels.setdefault(resample, {})[level] = None
    claims = [say.intervals_hold_for(resample, list(names)) for resample, names in levels.items()]
    if options.test == "t" and "system" in levels.get("both", ()):
        claims.append(say.CAUTIOUS_SYSTEM_TEST)
    return claims
