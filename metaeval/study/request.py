"""What to read and what to do with it, from arguments and from the study files that they name."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from metaeval.data.dataset import Dataset
from metaeval.data.load import is_catalogue_name, load_dataset
from metaeval.data.options import ReadOptions
from metaeval.data.privacy import without_real_raters
from metaeval.data.read.frames import with_frames
from metaeval.data.selection import change_protocol
from metaeval.data.sheets.joining import load_with_sheets
from metaeval.errors import InputError
from metaeval.progress import SILENT, Progress
from metaeval.prose import some
from metaeval.scoring.columns import with_own_pairs
from metaeval.study import saved
from metaeval.study.model import Study
from metaeval.study.study_file import read_study_file
from metaeval.study.usage import USED, Command, refuse_unused, unused
from metaeval.wording.scoring import keys_for_other_commands

# Where a protocol does not set one of these, it follows the default. A focus may add a metric.
_IN_EVERY_PROTOCOL = "levels", "coefficients", "pool", "missing", "add_metrics", "focus"


@dataclass(frozen=True, eq=False)
class Request:
    """One study or, with `members`, a suite.

    source: whatever `load_dataset` takes, or a `Dataset`.
    file: the study file, if any.
    results: the folder of saved results whose scores are reused, if any.
    """

    source: Any
    study: Study
    command: Command
    name: str = ""
    file: Path | None = None
    results: Path | None = None
    members: tuple["Request", ...] = ()

    @classmethod
    def of(cls, source: Any, options: Mapping[str, Any], command: Command) -> "Request":
        """Options given here win over those of a study file."""
        return _resolved(cls(with_frames(source), given_options(options, command), command))

    @property
    def split(self) -> tuple[str, ...]:
        defaults = self.source.defaults if isinstance(self.source, Dataset) else {}
        return self.study.over(defaults).split

    @property
    def is_suite(self) -> bool:
        return bool(self.members or self.split)

    def load(self, progress: Progress = SILENT) -> tuple[Dataset, Study]:
        if self.members:
            raise InputError(
                f"`{self.command}` takes one study, and this is a suite of {len(self.members)} "
                f"({some(each.name for each in self.members)}). Give them one at a time."
            )
        if isinstance(self.source, Dataset):
            self.refuse_reading_again()
            return self.completed(self.source)
        load = load_with_sheets if self.command == "estimate" else load_dataset
        return self.completed(load(self.source, self.study, progress))

    def refuse_reading_again(self) -> None:
        late = sorted(self.study.model_fields_set & ReadOptions.model_fields.keys())
        if late and isinstance(self.source, Dataset):
            raise InputError(f"The data is already loaded: give {some(late)} to metaeval.load.")

    def completed(self, dataset: Dataset) -> tuple[Dataset, Study]:
        """The study with what the command uses, and with the defaults that the input brings."""
        others = Study.model_fields.keys() - USED[self.command]
        study = self.study.over(dataset.defaults).without(others)
        if (
            study.keep_names
            and not study.hide_text
            and self.command in ("run", "probe", "estimate")
        ):
            raise InputError("--keep-names is an exception to --hide-text. Give both, or neither.")
        if study.mapped_back and self.study.mapped_back and not study.swapped:
            raise InputError("--mapped-back says how to read --swapped. Give both, or neither.")
        if self.results and "metrics" in USED[self.command] and "metrics" not in self.study.given:
            dataset, study = saved.with_saved_scores(self.results, dataset, study)
        if self.command != "load()":
            dataset, study = saved.with_columns_as_metrics(dataset, study)
        dataset = _with_protocol_followed(dataset, study, self.command)
        if study.model_labelled:
            dataset = replace(dataset, origin=replace(dataset.origin, model_labelled=True))
        keys = [key for key in unused(self.study, self.command) if key != "out"]
        if self.file and keys and self.command != "check":
            note = keys_for_other_commands(self.file.name, keys, self.command)
            dataset = replace(dataset, notes=(*dataset.notes, note))
        return with_own_pairs(dataset, study) if self.command != "load()" else dataset, study

    def results_path(self, name: str, ending: str = "") -> Path:
        """name: that of the data."""
        return Path("results", (self.file.stem if self.file else name) + ending)


def _with_protocol_followed(dataset: Dataset, study: Study, command: Command) -> Dataset:
    """A set's protocol says how to correlate, so probes and estimates follow none."""
    if "coefficients" not in USED[command]:
        return replace(dataset, origin=replace(dataset.origin, protocol=""))
    protocol = Study.of(dataset.defaults)
    decisive = dict.fromkeys([*dataset.defaults, *_IN_EVERY_PROTOCOL])
    changed = [key for key in decisive if getattr(study, key) != getattr(protocol, key)]
    return change_protocol(dataset, changed)


def given_options(options: Mapping[str, Any], command: Command) -> Study:
    """Flags or keywords as a study. None stands for the default."""
    study = Study.of({key: value for key, value in options.items() if value is not None})
    refuse_unused(study, command)
    return study


def _resolved(request: Request, within: tuple[Path, ...] = ()) -> Request:
    """Follow study files and saved results down to the data. `within`: the files on the way."""
    source = request.source
    inputs = list(source) if isinstance(source, list | tuple) else [source]
    inputs = [without_real_raters(one) if isinstance(one, Dataset) else one for one in inputs]
    if len(inputs) > 1 and all(map(_is_a_study, inputs)):
        # A set beside its own saved results is one study.
        named = {saved.record_in(one).data.name if saved.is_results(one) else one for one in inputs}
        if len(named) > 1 or sum(map(saved.is_results, inputs)) != 1:
            return _suite(request, [replace(request, source=one) for one in inputs], within)
    if files := [one for one in inputs if _is_study_file(one)]:
        if len(inputs) > 1:
            raise InputError(
                f"{files[0]} is a study, and cannot be joined to data. Add the data to its `input`."
            )
        return _from_file(request, Path(files[0]), within)
    if folders := [one for one in inputs if saved.is_results(one)]:
        return _from_results(request, Path(folders[0]), [i for i in inputs if i is not folders[0]])
    name = request.name or _name_of(inputs[0] if inputs else "")
    return replace(request, source=inputs[0] if len(inputs) == 1 else inputs, name=name)


def _suite(request: Request, members: list[Request], within: tuple[Path, ...]) -> Request:
    def flat() -> Iterator[Request]:
        for each in members:
            name = "" if each.name == request.name else each.name
            own = _resolved(replace(each, name=name), within)
            yield from own.members or [own]

    return replace(request, name=request.name or "suite", members=tuple(flat()))


def _from_file(request: Request, path: Path, within: tuple[Path, ...]) -> Request:
    if path.resolve() in within:
        raise InputError(f"{path} names itself as an input. Name the data instead.")
    within = (*within, path.resolve())
    top, tables = read_study_file(path)
    whole = replace(
        request,
        source=top.inputs,
        study=request.study.over(top.options),
        name=request.name or top.name or path.stem,
        file=request.file or path,
    )
    if not tables:
        return _resolved(whole, within)
    members = [
        replace(
            whole,
            source=each.inputs or top.inputs,
            study=request.study.over(Study.of(each.options).over(top.options).given),
            name=each.name,
        )
        for each in tables
    ]
    return _suite(whole, members, within)


def _from_results(request: Request, folder: Path, inputs: list[Any]) -> Request:
    record, name = saved.record_in(folder), request.name or folder.resolve().name
    if record.studies:
        members = [
            replace(request, source=[*inputs, folder / own], name=study)
            for study, own in record.studies.items()
        ]
        shown = {key: record.options[key] for key in USED["report"]}
        return _suite(replace(request, name=name, study=request.study.over(shown)), members, ())
    study = saved.saved_study(folder, request.study)
    source = inputs or saved.saved_inputs(folder)
    return _resolved(replace(request, source=source, study=study, name=name, results=folder))


def _is_study_file(one: object) -> bool:
    return isinstance(one, str | os.PathLike) and Path(one).suffix.lower() == ".toml"


def _is_a_study(one: Any) -> bool:
    is_named = _is_study_file(one) or is_catalogue_name(one) or saved.is_results(one)
    return is_named or isinstance(one, Dataset)


def _name_of(one: object) -> str:
    if isinstance(one, str | os.PathLike):
        return "stdin" if one == "-" else Path(Path(one).name.removesuffix(".gz")).stem
    return one.name if isinstance(one, Dataset) else "dataframe"
