"""Several studies, each under its own protocol, brought into one report."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from metaeval.analyses.record import DataSummary, Record, study_folders
from metaeval.analyses.suites import measure_suite
from metaeval.analyses.suites.columns import Headline
from metaeval.analyses.suites.studies import Skipped, cannot_run
from metaeval.data.dataset import Dataset
from metaeval.data.privacy import with_pseudonyms
from metaeval.data.sources import split_source
from metaeval.errors import InputError, reason_to_save
from metaeval.findings import Finding, mark
from metaeval.progress import Progress
from metaeval.prose import counted, listed, some
from metaeval.scoring.runs import one_run
from metaeval.study.evaluation import evaluate_dataset
from metaeval.study.model import Study
from metaeval.study.request import Request
from metaeval.study.results.results import Results
from metaeval.study.usage import USED

_SHARED = "confidence", "correction", "focus"
Loader = Callable[[], tuple[Dataset, Study]]


@dataclass(frozen=True, eq=False)
class _Member:
    """What a suite keeps of a study.

    skipped: by label, why a metric could not run.
    notes: those that the suite's own page shows.
    """

    results: Results
    columns: Sequence[Headline]
    skipped: Mapping[str, str]
    notes: tuple[Finding, ...]


@one_run()
def evaluate_suite(request: Request, progress: Progress) -> Results:
    """A study that fails is left out, and so is a metric from a study in which it cannot run."""
    members: dict[str, _Member] = {}
    failures: dict[str, Exception] = {}
    for name, load in members_of(request, progress):
        try:
            dataset, study = load()
            if with_pseudonyms(name, dataset.reading.pseudonyms) != name:  # It names a person.
                name = f"part {len(members) + len(failures) + 1}"
            members[name] = _evaluate(replace(dataset, name=name), study, progress.within(name))
        except Exception as error:  # Whatever it was, the other studies may have taken hours.
            failures[name] = error
    if not members:
        raise next(iter(failures.values()))

    studies = {name: each.results for name, each in members.items()}
    options = _suite_options(request, studies)
    if options.focus and all(options.focus in each.skipped for each in members.values()):
        raise InputError(next(iter(members.values())).skipped[options.focus])
    skipped = [Skipped.of_study(name, reason_to_save(error)) for name, error in failures.items()]
    for name, each in members.items():
        skipped += [Skipped.of_metric(name, *pair) for pair in each.skipped.items()]
    columns = [column for each in members.values() for column in each.columns]
    found = measure_suite(columns, skipped, options, options.focus)
    notes = dict.fromkeys((*found.notes, *(n for each in members.values() for n in each.notes)))
    title = request.name if request.file or not request.members else listed(list(studies))
    record = _record(title, options, {name: each.record for name, each in studies.items()})
    return Results(found.tables, tuple(notes), record, studies)


@one_run()
def _evaluate(dataset: Dataset, study: Study, progress: Progress) -> _Member:
    found = evaluate_dataset(dataset, study, progress, may_skip=True)
    sweeps = (
        cannot_run(f"The sweep of {option}", dataset.name, reason)
        for option, reason in found.skipped_sweeps.items()
    )
    columns = [Headline.of(each, found.run.focus) for each in found.run.dimensions]
    reused = (
        note.reworded(f"{each.label} in {mark(dataset.name, 'study')}: {note.marked}")
        for each in found.run.scores
        if (note := each.cache_note)
    )
    notes = (*sweeps, *reused, *dataset.reading.suite_notes)
    return _Member(found.results, columns, found.skipped, notes)


def members_of(request: Request, progress: Progress) -> list[tuple[str, Loader]]:
    """Each study's name, and how to load it. Whatever can be refused before the work is."""
    requests = request.members or [request]
    for option in _SHARED:
        if len({str(getattr(each.study, option)) for each in requests}) > 1:
            raise InputError(
                f"The studies of a suite must agree on {option}. Set it for all: as a flag, or at "
                "the top of the suite file."
            )
    members: list[tuple[str, Loader]] = []
    for each in requests:
        if "title" in request.study.given:  # It is the suite's.
            each = replace(each, study=each.study.without(["title"]))
        if not each.split:
            members.append((each.name, partial(each.load, progress)))
            continue
        try:
            members += _parts(each, f"{each.name}/" if request.members else "", progress)
        except InputError as error:
            if not request.members:
                raise
            members.append((each.name, partial(_fail, error)))
    if twice := [name for name, n in Counter(name for name, _ in members).items() if n > 1]:
        raise InputError(
            f"Two studies are called {twice[0]}. Name each once, or give each a `name` in a suite "
            "file."
        )
    if len(members) > request.study.max_studies:
        raise InputError(
            f"That makes {counted(len(members), 'study', 'studies')} "
            f"({some(name for name, _ in members)}), past the limit of "
            f"{request.study.max_studies}. Split on another column, or raise --max-studies."
        )
    return members


def _parts(request: Request, prefix: str, progress: Progress) -> Iterator[tuple[str, Loader]]:
    def load(where: Mapping[str, str], read: Callable[[], Dataset]) -> tuple[Dataset, Study]:
        study = Study.of(
            {**request.study.given, "split": (), "where": {**request.study.where, **where}}
        )
        return replace(request, study=study).completed(read())

    request.refuse_reading_again()
    for where, read in split_source(request.source, request.study, request.split, progress):
        name = "/".join(value or "(blank)" for value in where.values())
        yield prefix + name, partial(load, where, read)


def _fail(error: Exception) -> tuple[Dataset, Study]:
    raise error


def _suite_options(request: Request, studies: Mapping[str, Results]) -> Study:
    recorded = [results.record.options for results in studies.values()]
    shared = {option: recorded[0][option] for option in _SHARED}
    # One study's wish to keep its text to itself binds the folder that holds them all.
    hidden = [options for options in recorded if options["hide_text"]]
    if hidden:
        shared |= {"hide_text": True, "keep_names": all(each["keep_names"] for each in hidden)}
    return Study.of(request.study.given | shared)


def _record(name: str, options: Study, records: Mapping[str, Record]) -> Record:
    """The options that were given for all. Each study's own record has the rest."""
    data = [each.data for each in records.values()]
    sizes = "candidates", "items", "systems", "ratings", "votes"
    signatures: dict[str, dict[str, None]] = {}
    for each in records.values():
        for label, signature in each.signatures.items():
            signatures.setdefault(label, {})[signature] = None
    shared = options.model_fields_set & set(USED["run"]) - {"out", "jobs", "scheduler", "cache"}
    return Record(
        data=DataSummary.model_validate(
            {size: sum(getattr(each, size) for each in data) for size in sizes}
            | {"name": name, "model_labelled": all(each.model_labelled for each in data)}
        ),
        dimensions={},
        options=options.model_dump(mode="json", include={*shared, *USED["report"], "split"}),
        signatures={label: " or ".join(own) for label, own in signatures.items()},
        citations={k: v for each in records.values() for k, v in each.citations.items()},
        corpus_scored=[],
        input_hashes={},
        versions={k: v for each in records.values() for k, v in each.versions.items()},
        studies=study_folders(records),
    )
