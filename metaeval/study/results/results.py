"""Results that can be saved, opened again and shown in a notebook."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from metaeval.analyses.record import ResultSet
from metaeval.analyses.suites.paper import wide_frame
from metaeval.errors import InputError, suggest
from metaeval.files import file_sha256
from metaeval.findings import warning
from metaeval.render.terminal import to_text
from metaeval.report.options import ReportOptions
from metaeval.report.outline import first_screen
from metaeval.study.model import Study
from metaeval.study.results.csv_files import read_table, write_table
from metaeval.study.results.folder import MANIFEST, file_hashes, recover, replacing_results
from metaeval.study.results.hiding import hide_text
from metaeval.study.results.manifest import read_manifest, write_manifest

if TYPE_CHECKING:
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

    def plot(self, name: str, dimension: str | None = None) -> "matplotlib.figure.Figure":
        """A figure of the report, such as "ranking", "systems" or "slices", to restyle or save."""
        from metaeval.report.files import plot

        with _fitting_together(self._opened_from):
            return plot(self._shown(self._report_options({})), name, dimension)

    def without_text(self, keep_names: bool = False) -> Self:
        """These results as `hide_text` saves them: numbers, and pseudonyms for names."""
        return hide_text(self, keep_names)

    def save(self, folder: str | Path, **options: Any) -> Path:
        """Write the results folder. `options` are those of the report in docs/options.md."""
        folder = Path(folder)
        with _fitting_together(self._opened_from), replacing_results(folder) as new:
            report = self._report_options(options)
            saved = shown = self._shown(report)
            if self._opened_from == folder.resolve():  # It may hold the only copy of the text.
                saved = self._with_options(report)
            saved._write(shown, new)
        return folder

    def _write(self, shown: Self, folder: Path) -> None:
        """These tables, with the report of `shown`, in the folders to which that report links."""
        from metaeval.report.files import write_report

        folders = dict(zip(self.studies, shown.record.studies.values(), strict=True))
        for (name, study), own in zip(self.studies.items(), shown.studies.values(), strict=True):
            (folder / folders[name]).mkdir(parents=True)
            study._write(own, folder / folders[name])
        for name, table in self.tables.items():
            write_table(table, folder / f"{name}.csv")
        if self.studies:
            write_table(wide_frame(shown), folder / "table.csv")
        write_report(shown, folder)
        saved = replace(self, record=self.record.model_copy(update={"studies": folders}))
        write_manifest(saved, file_hashes(folder), folder / MANIFEST)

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
        return cls(tables, tuple(dict.fromkeys(notes)), record, studies, folder.resolve())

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
        return hide_text(results, report.keep_names) if report.hide_text else results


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
