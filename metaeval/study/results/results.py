"""Results that can be saved, opened again and shown in a notebook."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from metaeval.analyses.record import ResultSet
from metaeval.analyses.registry import TABLES
from metaeval.analyses.suites.paper import wide_frame
from metaeval.errors import InputError, suggest
from metaeval.files import file_sha256
from metaeval.findings import warning
from metaeval.metrics.fitted import FILE_NAME, MetricFile
from metaeval.metrics.specs.parsing import fitted_metric
from metaeval.render.terminal import to_text
from metaeval.report.options import ReportOptions
from metaeval.report.outline import first_screen
from metaeval.study.model import Study
from metaeval.study.results.csv_files import read_table, write_table
from metaeval.study.results.folder import (
    MANIFEST,
    check_destination,
    file_hashes,
    recover,
    replacing_results,
)
from metaeval.study.results.hiding import hide_text
from metaeval.study.results.manifest import (
    read_manifest,
    without_folders,
    without_folders_in_command,
    write_manifest,
)

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure


@dataclass(frozen=True, eq=False, repr=False)
class Results(ResultSet):
    """What a study found. Each table of docs/results.md is an attribute, and is in `tables`.

    `notes` says what was dropped or undefined, and what else a reader should know.
    """

    _opened_from: Path | None = None

    def __repr__(self) -> str:
        with _fitting_together(self._opened_from):
            return to_text(first_screen(self))

    def _repr_html_(self) -> str:
        from metaeval.report.files import notebook_html

        with _fitting_together(self._opened_from):
            return notebook_html(self._shown(self._report_options({})))

    def plot(
        self, name: str, dimension: str | None = None, *, ax: "matplotlib.axes.Axes | None" = None
    ) -> "matplotlib.figure.Figure":
        """A figure of the report, such as "ranking", "systems" or "slices", to restyle or save.

        With `ax`, it is drawn there, and the figure that holds `ax` is returned.
        """
        from metaeval.report.files import plot

        with _fitting_together(self._opened_from):
            return plot(self._shown(self._report_options({})), name, dimension, ax)

    def without_text(self, keep_names: bool = False) -> Self:
        """These results as `hide_text` saves them: numbers, and pseudonyms for names."""
        return hide_text(self._without_folders(), keep_names)

    def save(self, folder: str | Path, **options: Any) -> Path:
        """Write the results folder. `options` are those of the report in docs/options.md."""
        folder = Path(folder)
        with _fitting_together(self._opened_from):
            report = self._report_options(options)
            if report.hide_text and self._opened_from == folder.resolve():
                self._refuse_losing_text(report, folder)
            shown = self._shown(report)
            with replacing_results(folder, shown.record.is_hidden) as new:
                shown._write(new)
        return folder

    def _refuse_losing_text(self, report: ReportOptions, folder: Path) -> None:
        has_names = self.record.options.get("keep_names") and not report.keep_names
        if has_names or not self.record.is_hidden:
            raise InputError(
                f"{folder} may hold the only copy of what --hide-text would remove. Write the "
                f"hidden copy to another folder, as with --out {folder.resolve().name}-hidden."
            )

    def _write(self, folder: Path, in_suite: bool = False) -> None:
        from metaeval.report.files import writing_report

        for name, study in self.studies.items():
            (folder / self.record.studies[name]).mkdir(parents=True)
            study._write(folder / self.record.studies[name], in_suite=True)
        with writing_report(self, folder, in_suite):
            for name, table in self.tables.items():
                write_table(table, folder / f"{name}.csv")
            if self.studies:
                write_table(wide_frame(self), folder / "table.csv")
            if self.metric:
                self.metric.file.write(folder / FILE_NAME)
        write_manifest(self, file_hashes(folder), folder / MANIFEST)

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        """Read a results folder. The input that it came from is not needed."""
        folder = Path(folder)
        try:
            with _fitting_together(folder):
                recover(folder)
                record, contents = read_manifest(folder / MANIFEST)
                tables, notes = {}, list(map(contents.finding, contents.notes))
                for name, saved in contents.tables.items():
                    path = folder / f"{name}.csv"
                    table = read_table(path, saved.columns, saved.rows)
                    tables[name] = contents.restored(name, table)
                    if file_sha256(path) != contents.files.get(path.name):
                        text = f"{path.name} was edited after the study wrote it."
                        notes.append(warning("file_edited", text))
                studies = {name: cls.open(folder / own) for name, own in record.studies.items()}
        except OSError as error:
            raise InputError(
                f"Cannot read {folder / MANIFEST}: {error.strerror}. "
                "Name a folder that `metaeval run` wrote."
            ) from None
        metric = None
        if FILE_NAME in contents.files and (folder / FILE_NAME).exists():
            metric = fitted_metric(MetricFile.read(folder / FILE_NAME))
        return cls(tables, tuple(dict.fromkeys(notes)), record, studies, metric, folder.resolve())

    def _report_options(self, overrides: dict[str, Any]) -> ReportOptions:
        known = ReportOptions.model_fields
        for key in overrides.keys() - known:
            raise InputError(f"{key!r} is no option of a report. {suggest(key, known)}")
        saved = {key: value for key, value in self.record.options.items() if key in known}
        return ReportOptions(**Study.of(saved | overrides).given)

    def _with_options(self, report: ReportOptions) -> Self:
        options = self.record.options | report.model_dump(mode="json")
        record = self.record.model_copy(update={"options": options})
        studies = {
            name: each._with_options(
                report.model_copy(update={"title": each.record.options["title"]})
            )
            for name, each in self.studies.items()
        }
        return replace(self, record=record, studies=studies)

    def _shown(self, report: ReportOptions) -> Self:
        results = self._with_options(report)
        if report.hide_text:
            return results.without_text(report.keep_names)
        return results._without_folders()

    def _without_folders(self) -> Self:
        studies = {name: each._without_folders() for name, each in self.studies.items()}
        notes, tables = without_folders(self.notes, self.record), dict(self.tables)
        if "verdict" in tables:
            texts = map(without_folders_in_command, self.verdict["text"].tolist())
            tables["verdict"] = self.verdict.assign(
                text=pd.Series(list(texts), self.verdict.index, object)
            )
        return replace(self, tables=tables, notes=notes, studies=studies)


def check_folder(folder: Path, hide_text: bool) -> None:
    """Refuse, before any slow work, a folder to which results could not be saved."""
    tables = [f"{name}.csv" for name in (*TABLES, "table")]
    reports = "report.html", "report.md", "tables.tex", "table.md", "figures/ranking.svg"
    check_destination(folder, [*reports, *tables], hide_text)


@contextmanager
def _fitting_together(folder: Path | None) -> Iterator[None]:
    """Anyone can edit a saved folder, in more ways than could be checked beforehand."""
    try:
        yield
    except (InputError, OSError, MemoryError):
        raise
    except Exception as error:
        if folder is None:
            raise
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:100]
        raise InputError(
            f"The files in {folder} do not fit together ({reason}). If you edited one, restore it; "
            "otherwise run the study again."
        ) from error
