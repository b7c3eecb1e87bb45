"""What to read and what to do with it, from arguments, study files and saved results."""

import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from metaeval.data.catalogue.registry import entries
from metaeval.data.dataset import Dataset, change_protocol
from metaeval.data.options import ONLY_FOR_READING, ReadOptions, ScaleOptions
from metaeval.data.rating_scale import apply_scale
from metaeval.data.read.frames import with_frames
from metaeval.data.sources import is_catalogue_name, load_dataset
from metaeval.errors import InputError, suggest
from metaeval.findings import Finding, mark, notice
from metaeval.metrics.specs.parsing import anchor_spec, split_label
from metaeval.progress import SILENT, Progress
from metaeval.prose import in_prose, some
from metaeval.scoring.options import Labelled
from metaeval.study.command_line import fit_commands
from metaeval.study.model import Study
from metaeval.study.results.folder import MANIFEST
from metaeval.study.usage import USED, Command, refuse_unused, unused

if TYPE_CHECKING:
    from metaeval.analyses.record import Record, ResultSet

# Where a protocol does not set one of these, it follows the default. A focus may add a metric.
_IN_EVERY_PROTOCOL = "levels", "coefficients", "pool", "missing", "add_metrics", "focus"
_SAVING = "run", "fit", "check", "probe", "estimate", "compare"
_SPECS = "metrics", "add_metrics", "judges", "focus"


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
        needs_texts = self.command != "estimate"
        return self.completed(
            load_dataset(self.source, self.study, progress, needs_texts=needs_texts)
        )

    def refuse_reading_again(self) -> None:
        late = sorted(self.study.model_fields_set & ONLY_FOR_READING)
        if late and isinstance(self.source, Dataset):
            raise InputError(f"The data is already loaded: give {some(late)} to metaeval.load.")

    def completed(self, dataset: Dataset) -> tuple[Dataset, Study]:
        """The final study: what the command uses, with the defaults that the input brings."""
        used = USED[self.command]
        options = {k: v for k, v in self.study.over(dataset.defaults).given.items() if k in used}
        notes: list[Finding] = []
        if self.results and "metrics" in used and "metrics" not in self.study.given:
            from metaeval.study.saved import saved_metrics  # It loads the metrics.

            metrics, notes = saved_metrics(_opened(self.results), self.results, dataset)
            options["metrics"] = metrics
            if judges := options.get("judges"):
                options["judges"] = [
                    j for each in judges for j in _as_saved(each, metrics, dataset)
                ]
        study = Study.of(options)
        if self.source is dataset and self.study.model_fields_set & {*ScaleOptions.model_fields}:
            dataset = apply_scale(dataset, study)
        if study.keep_names and not study.hide_text and self.command in _SAVING:
            raise InputError("--keep-names is an exception to --hide-text. Give both, or neither.")
        if study.mapped_back and self.study.mapped_back and not study.swapped:
            raise InputError("--mapped-back says how to read --swapped. Give both, or neither.")

        keys = [key for key in unused(self.study, self.command) if key != "out"]
        if self.file and keys and self.command != "check":
            file = mark(self.file.name, "text")
            text = f"{file} also sets {in_prose(keys)}, which `{self.command}` does not use."
            notes.append(notice("keys_for_other_commands", text))
        dataset = replace(dataset, notes=(*dataset.notes, *notes))
        if study.model_labelled:
            dataset = replace(dataset, origin=replace(dataset.origin, model_labelled=True))
        if "diagnose" in used and not self.results:
            commands = fit_commands(self.source, self.study, dataset)
            dataset = replace(dataset, origin=replace(dataset.origin, fit_commands=commands))
        return _with_protocol_followed(dataset, study, self.command), study

    def results_name(self, name: str) -> str:
        """name: that of the data."""
        return self.file.stem if self.file else name


def _as_saved(judge: object, saved: Sequence[Labelled], dataset: Dataset) -> Sequence[object]:
    """A function was saved under its name, or as a column for each dimension that it graded."""
    from metaeval.scoring.scorers import all_dimensions  # It loads the metrics.

    if not isinstance(judge, str):
        return [judge]
    by_label, label = {each.label: each for each in saved}, split_label(judge)[0] or judge
    if judge in by_label or label in by_label:
        return [by_label.get(judge, judge)]
    parts = (f"{label}_{name}" for name in all_dimensions(dataset))
    return [by_label[part] for part in parts if part in by_label] or [judge]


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
    given = {key: value for key, value in options.items() if value is not None}
    refuse_unused(given, command)
    return Study.of(given)


def _resolved(request: Request, within: tuple[Path, ...] = ()) -> Request:
    """Follow study files and saved results down to the data. `within`: the files on the way."""
    source = request.source
    inputs = list(source) if isinstance(source, list | tuple) else [source]
    if len(inputs) > 1 and all(map(_is_a_study, inputs)):
        # A set beside its own saved results is one study.
        named = {_opened(Path(one)).record.data.name if _is_results(one) else one for one in inputs}
        if len(named) > 1 or sum(map(_is_results, inputs)) != 1:
            return _suite(request, [replace(request, source=one) for one in inputs], within)
    if files := [one for one in inputs if _is_study_file(one)]:
        if len(inputs) > 1:
            raise InputError(
                f"{files[0]} is a study, and cannot be joined to data. Add the data to its `input`."
            )
        return _from_file(request, Path(files[0]), within)
    if folders := [one for one in inputs if _is_results(one)]:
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
    top, tables = _read_study_file(path)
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
    """A plain second run: the saved options and input, under whatever is given now."""
    record, name = _opened(folder).record, request.name or folder.resolve().name
    if record.studies:
        members = [
            replace(request, source=[*inputs, folder / own], name=study)
            for study, own in record.studies.items()
        ]
        shown = {key: record.options[key] for key in USED["report"]}
        whole = replace(request, name=name, study=request.study.over(shown), results=folder)
        return _suite(whole, members, ())
    fields = Study.model_fields
    saved = Study.of(
        {k: v for k, v in record.options.items() if k in fields}, str(folder / MANIFEST)
    )
    plain = [k for k in ReadOptions.model_fields if getattr(saved, k) == fields[k].default]
    options = saved.without([*plain, "metrics", "add_metrics", "split"]).given | request.study.given
    options["scores"] = tuple(dict.fromkeys([*saved.scores, *request.study.scores]))
    source = inputs or _saved_inputs(folder, record)
    return _resolved(
        replace(request, source=source, study=Study.of(options), name=name, results=folder)
    )


def _saved_inputs(folder: Path, record: "Record") -> list[str]:
    """Results name their input files, but not the folder that those lay in."""
    if record.data.name in entries() and record.data.citation:
        return [record.data.name]
    for base in (Path(), *folder.resolve().parents):
        if all((base / name).is_file() for name in record.input_hashes):
            return [str(base / name) for name in record.input_hashes]
    raise InputError(
        f"{folder} was made from {some(record.input_hashes)}. Name that input beside it, as in "
        f"`metaeval run INPUT {folder}`."
    )


def _opened(folder: Path) -> "ResultSet":
    from metaeval.study.results.results import Results  # It loads the analyses.

    return Results.open(folder)


def _is_results(one: object) -> bool:
    """A catalogue name comes first, and so does a folder of data with a results.json of its own."""
    if not isinstance(one, str | os.PathLike) or one in entries():
        return False
    try:
        with Path(one, MANIFEST).open("rb") as file:
            return b'"format_version"' in file.read(100)
    except (OSError, ValueError):
        return False


def _is_study_file(one: object) -> bool:
    return isinstance(one, str | os.PathLike) and Path(one).suffix.lower() == ".toml"


def _is_a_study(one: Any) -> bool:
    is_named = _is_study_file(one) or is_catalogue_name(one) or _is_results(one)
    return is_named or isinstance(one, Dataset)


def _name_of(one: object) -> str:
    if isinstance(one, str | os.PathLike):
        return "stdin" if one == "-" else Path(Path(one).name.removesuffix(".gz")).stem
    return one.name if isinstance(one, Dataset) else "dataframe"


class _Keys(NamedTuple):
    """The top of a file, or one [[study]]. Its paths no longer depend on the file's folder."""

    inputs: list[str | Path]
    name: str
    options: dict[str, Any]


def _read_study_file(path: Path) -> tuple[_Keys, list[_Keys]]:
    keys = _read_toml(path)
    tables = keys.pop("study", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: begin each study of a suite with [[study]], in double brackets.")
    top = _read_keys(keys, path.parent, str(path), needs_input=not tables)
    return top, [
        _read_keys(table, path.parent, f"{path}, study {number}", needs_input=not top.inputs)
        for number, table in enumerate(tables, 1)
    ]


def _read_keys(keys: dict[str, Any], folder: Path, place: str, *, needs_input: bool) -> _Keys:
    known = ["input", "name", *Study.model_fields]
    for key in keys:
        if key not in known:
            raise InputError(f"{place}: unknown key {key!r}. {suggest(key, known)}")
    inputs, name = keys.pop("input", []), str(keys.pop("name", ""))
    inputs = inputs if isinstance(inputs, list) else [inputs]
    if (needs_input and not inputs) or not all(isinstance(one, str) for one in inputs):
        raise InputError(
            f'{place}: name the data, as in input = "ratings.csv". '
            "A list of files or a name from `metaeval datasets` will also do."
        )
    options = {
        key: _anchored(value, folder)
        if key in (*_SPECS, "after") or isinstance(value, Path)
        else value
        for key, value in Study.of(keys, place).given.items()
    }
    paths = [one if one in ("-", *entries()) else _anchored(Path(one), folder) for one in inputs]
    return _Keys(paths, name, options)


def _anchored(value: Any, folder: Path) -> Any:
    """A path, or metrics, whose relative paths are taken from `folder`."""
    if isinstance(value, Labelled):
        return Labelled(value.label, anchor_spec(value.choice, folder))
    if isinstance(value, tuple):
        return tuple(_anchored(each, folder) for each in value)
    return folder / value.expanduser() if isinstance(value, Path) else anchor_spec(value, folder)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. `metaeval check DATA` prints a starter study."
        ) from None
