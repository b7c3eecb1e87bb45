"""results.json: how the run was made, its findings, and what each table and file holds."""

import json
import os
import platform
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from importlib import metadata
from itertools import takewhile
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from metaeval.analyses.alignment import Aligned
from metaeval.analyses.record import DataSummary, DimensionSummary, Record, ResultSet
from metaeval.analyses.registry import TABLES
from metaeval.analyses.verdict.choice import FIT_A_METRIC
from metaeval.data.dataset import Dataset
from metaeval.data.privacy import with_pseudonyms
from metaeval.errors import InputError
from metaeval.files import encodable
from metaeval.findings import Finding, Severity, mark, notice
from metaeval.metrics.base import Metric
from metaeval.scoring.options import label_of
from metaeval.study.model import Study
from metaeval.study.results.csv_files import StoredType, stored_types
from metaeval.study.results.migrations import MIGRATIONS
from metaeval.study.usage import USED, Command
from metaeval.version import __version__

FORMAT_VERSION = 3
_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "statsmodels",
    "scikit-learn",
    "seaborn",
    "snowballstemmer",
    "PyStemmer",
)
_ABSOLUTE_FOLDER = re.compile(r"(?<= ')(?:/|\w:\\)[^']*[/\\]|(?<=[ =])/\S*/")
_MODEL_LIBRARIES = ("torch", "transformers")


class SavedFinding(BaseModel):
    code: str
    severity: Severity
    marked: str


class SavedTable(BaseModel):
    rows: int
    columns: dict[str, StoredType]


class Contents(BaseModel):
    """What results.json holds beside the `Record`.

    findings: by its text, each of `notes` and of the sentences in the tables.
    files: the SHA-256 of each file.
    """

    notes: list[str]
    findings: dict[str, SavedFinding]
    tables: dict[str, SavedTable]
    files: dict[str, str]

    def finding(self, text: str) -> Finding:
        """A text without an entry, such as one that was edited, may quote anything."""
        if saved := self.findings.get(text):
            return Finding(saved.severity, saved.code, saved.marked)
        return notice("unknown", mark(text, "text"))

    def restored(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """A table with today's columns, and its findings. An undeclared one stays as it is."""
        if name not in TABLES:
            return table
        table, finding = TABLES[name].conformed(table), cache(self.finding)
        for column in _finding_columns(name, table):
            cells = [text and finding(text) for text in table[column].tolist()]
            table[column] = pd.Series(cells, dtype=object)
        return table


def write_manifest(results: ResultSet, files: Mapping[str, str], path: Path) -> None:
    texts = list(results.notes)
    for name, table in results.tables.items():
        for column in _finding_columns(name, table):
            texts += table[column].tolist()
    contents = Contents(
        notes=list(map(str, results.notes)),
        findings={
            str(each): SavedFinding(code=each.code, severity=each.severity, marked=each.marked)
            for each in dict.fromkeys(text for text in texts if isinstance(text, Finding))
        },
        tables={
            name: SavedTable(rows=len(table), columns=stored_types(table))
            for name, table in results.tables.items()
        },
        files=dict(files),
    )
    manifest = {
        "format_version": FORMAT_VERSION,
        **results.record.model_dump(),
        **contents.model_dump(),
    }
    path.write_bytes(encodable(json.dumps(manifest, indent=1, ensure_ascii=False) + "\n").encode())


def read_manifest(path: Path) -> tuple[Record, Contents]:
    """In today's format, whichever release wrote it."""
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this metaeval reads up to "
                f"{FORMAT_VERSION}. Upgrade metaeval."
            )
        if not all(name.isidentifier() for name in manifest["tables"]):
            raise ValueError("a table's name is not one that metaeval gives")
        for earlier in range(version, FORMAT_VERSION):
            manifest = MIGRATIONS[earlier](manifest, path.parent)
        return Record.model_validate(manifest), Contents.model_validate(manifest)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not metaeval's. Restore the file, or run the study again."
        ) from None


def _finding_columns(name: str, table: pd.DataFrame) -> list[str]:
    columns = TABLES[name].columns.values() if name in TABLES else ()
    return [each.name for each in columns if each.type == "finding" and each.name in table]


def record_of(
    dataset: Dataset,
    study: Study,
    command: Command,
    metrics: Mapping[str, Metric],
    aligned: Sequence[Aligned] = (),
) -> Record:
    uses_model = any("model" in metric.about.needs for metric in metrics.values())
    versions = {"metaeval": __version__, "python": platform.python_version()}
    for library in _LIBRARIES + (_MODEL_LIBRARIES if uses_model else ()):
        try:
            versions[library] = metadata.version(library)
        except metadata.PackageNotFoundError:  # Not every installation has all of them.
            continue
    # Where a run took place and where it wrote do not change what it found.
    options = study.model_copy(update={"metrics": tuple(metrics)}).model_dump(
        mode="json", include=set(USED[command]) - {"out", "jobs", "scheduler", "cache"}
    )
    pseudonyms = dataset.reading.pseudonyms
    names = _saved_names(dataset.origin.hashes)
    labels = [
        *(text for label, metric in metrics.items() for text in (label, metric.signature)),
        *map(label_of, (*study.scores, *study.judges, *study.by, study.title or "")),
        *(map(str, dataset.extra.columns) if study.scores or study.judges else ()),
    ]
    return Record(
        data=DataSummary.of(dataset, labels),
        dimensions={each.dimension: DimensionSummary.of(each) for each in aligned},
        options=with_pseudonyms(options, pseudonyms),
        signatures={label: metric.signature for label, metric in metrics.items()},
        citations={label: metric.about.citation for label, metric in metrics.items()},
        corpus_scored=[label for label, metric in metrics.items() if metric.has_corpus_score],
        lower_is_better=[
            label for label, metric in metrics.items() if not metric.about.higher_is_better
        ],
        input_hashes=with_pseudonyms(
            {names[path]: digest for path, digest in dataset.origin.hashes.items()}, pseudonyms
        ),
        versions=versions,
        paths=with_pseudonyms(
            {path: own for path, own in names.items() if path != own}, pseudonyms
        ),
    )


def _saved_names(inputs: Collection[str]) -> dict[str, str]:
    """Results get passed on, and where their input lay on one machine is nobody's business."""
    absolute = {name: Path(os.path.normpath(Path(name).absolute())) for name in inputs}
    files = {name: path for name, path in absolute.items() if path.exists()}
    # A DataFrame, standard input and the files of a catalogue set have no path here.
    others = {name: Path(name) for name in inputs if name not in files}
    names: dict[str, str] = {}
    for paths in (files, others):
        folders = zip(*(path.parent.parts for path in paths.values()), strict=False)
        shared = len(list(takewhile(lambda parts: len(set(parts)) == 1, folders)))
        names |= {name: Path(*path.parts[shared:]).as_posix() for name, path in paths.items()}
    return names


def without_folders(notes: Sequence[Finding], record: Record) -> tuple[Finding, ...]:
    """The notes, with each input called as `input_hashes` calls it."""
    if not record.paths:
        return tuple(notes)
    paths = "|".join(map(re.escape, sorted(record.paths, key=len, reverse=True)))
    typed = re.compile(rf"(?<![^\s(])(?:{paths})")
    return tuple(
        note.reworded(typed.sub(lambda found: record.paths[found[0]], note.marked))
        if isinstance(note, Finding)
        else note
        for note in notes
    )


def without_folders_in_command(line: Finding) -> Finding:
    """A line of the verdict. A command in it keeps its relative paths, and only those."""
    if getattr(line, "code", "") != FIT_A_METRIC:
        return line
    return line.reworded(_ABSOLUTE_FOLDER.sub("", line.marked))
