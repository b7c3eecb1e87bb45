"""The studies of a suite: what could not run in them, their warnings, and the way to each."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Self

from metaeval.analyses.outcome import VerdictLine
from metaeval.analyses.record import ResultSet
from metaeval.analyses.suites.columns import StudyName, SuiteCell, column_views
from metaeval.analyses.sweeps.section import sweeps
from metaeval.analyses.tables import MetricLabel, Note, Row
from metaeval.analyses.view import View, judgment_in
from metaeval.findings import Finding, Severity, mark, notice, warning
from metaeval.prose import counted, in_prose
from metaeval.render.document import Block, Bullets, Paragraph, Section

_ROOT = re.compile(r"""(?<![^\s'"(=,\[])(?:/|[A-Za-z]:[/\\]|\\\\)""")
_FOLDERS = re.compile(r"""[^\s'"]*[/\\]""")


class Skipped(Row, table="gaps_in_suite"):
    """a metric that could not run in a study, or a study that failed (`metric` is empty)"""

    study: StudyName
    metric: MetricLabel = ""
    note: Note

    @classmethod
    def of_study(cls, study: str, reason: str) -> Self:
        text = f"The study {mark(study, 'study')} failed, and is left out: {_quoted(reason)}"
        return cls(study=study, note=warning("study_failed", text))

    @classmethod
    def of_metric(cls, study: str, metric: str, reason: str) -> Self:
        return cls(study=study, metric=metric, note=cannot_run(metric, study, reason))


def cannot_run(subject: str, study: str, reason: str) -> Finding:
    text = f"{subject} could not run in {mark(study, 'study')}: {_quoted(reason)}"
    return notice("metric_cannot_run", text)


def _quoted(reason: str) -> str:
    """Results get passed on, so a file is named without the folders that it lay in."""
    kept = ""
    while root := _ROOT.search(reason):
        kept, path = kept + reason[: root.start()], reason[root.start() :]
        # A folder's name may hold spaces, so only the disk can say where it ends.
        ends = [each.end() for each in re.finditer(r"[/\\]", path)]
        # `Path.is_dir` would raise on a text that is too long for a name.
        end = max((at for at in ends if os.path.isdir(path[:at])), default=0)  # noqa: PTH112
        end = absent.end() if (absent := _FOLDERS.match(path, end)) else end
        if end <= len(root[0]):  # No folder, as in a cell such as "/5".
            end = len(root[0])
            kept += root[0]
        reason = path[end:]
    return mark(kept + reason, "text")


def warnings(suite: ResultSet) -> Iterator[Paragraph]:
    """What the page opens with."""
    if labelled := [name for name, s in suite.studies.items() if s.record.data.model_labelled]:
        noun = judgment_in(*(suite.studies[name] for name in labelled))
        text = f"The {noun}s of {in_prose(labelled)} are model-labelled."
        yield Paragraph(f"{text} They are no evidence about what people think.", "warning")
    for note in _notes(suite, Severity.WARNING, Severity.BLOCKING):
        yield Paragraph(note, "warning")


def name_the_metrics(suite: ResultSet) -> Finding | None:
    """Where a study was not asked for another's metric. Naming one that cannot run is no help."""
    asked = defaultdict[str, set[str]](set)
    for cell in View(suite).rows(SuiteCell):
        asked[cell.study].add(cell.metric)
    for row in View(suite).rows(Skipped):
        if row.study in asked:
            asked[row.study].add(row.metric)
    if len(set(map(frozenset, asked.values()))) < 2:
        return None
    return notice(
        "name_the_metrics",
        "The table has gaps because the studies use different metrics, or different settings of "
        "one. For a full table, name the metrics for all studies, as in -m bleu -m rougeL.",
    )


def doubtful_studies(suite: ResultSet) -> Finding | None:
    names = [mark(name, "study") for name, study in suite.studies.items() if _blocking(study)]
    if not names:
        return None
    return warning(
        "doubtful_studies",
        f"Read the warning on {in_prose(names)} in the list of studies before you quote these "
        "figures.",
    )


def _notes(results: ResultSet, *severities: Severity) -> list[Finding]:
    return [note for note in results.notes if note.severity in severities]


def _blocking(study: ResultSet) -> list[Finding]:
    """What keeps the study's own verdict from recommending a metric."""
    said = [row.text for row in View(study).rows(VerdictLine) if row.topic == "warning"]
    return list(dict.fromkeys([*said, *_notes(study, Severity.BLOCKING)]))


def section(suite: ResultSet) -> list[Block]:
    blocks: list[Block] = []
    sources: dict[str, list[str]] = {}
    for name, study in suite.studies.items():
        data, link = study.record.data, f"{suite.record.studies[name]}/report.html"
        counts = {
            "output": data.candidates,
            "item": data.items,
            "document": data.documents,
            "system": data.systems,
            "warning": len(_notes(study, Severity.WARNING)),
        }
        size = ", ".join(counted(n, noun) for noun, n in counts.items() if n)
        blocks.append(Paragraph(f"{name}: {size}", link=link))
        blocks += [Paragraph(each, "warning") for each in _blocking(study)]
        if source := f"{data.citation} {data.credit}".strip():
            sources.setdefault(source, []).append(name)
    if not sources:
        return blocks
    credits = Bullets(list(sources), [", ".join(names) for names in sources.values()])
    return [*blocks, Section("Whose data this is", [credits], folded=True)]


def has_failed_study(results: ResultSet) -> bool:
    return any(not row.metric for row in View(results).rows(Skipped))


def sweeps_section(suite: ResultSet) -> list[Block]:
    numbers = {name: number for number, name in enumerate(suite.studies, 1)}
    return [
        Section(column.heading, blocks)
        for column in column_views(suite)
        if (blocks := sweeps([column.view], f"-study-{numbers[column.study]}"))
    ]
