"""Several studies, each under its own protocol, brought into one report."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from metaeval.analyses.legacy import Row, Tables
from metaeval.analyses.record import DataSummary, Record, study_folders
from metaeval.analyses.suites.overall import Headline, measure_suite
from metaeval.analyses.sweeps.plan import sweep_label
from metaeval.data.dataset import Dataset
from metaeval.data.privacy import with_stand_ins
from metaeval.data.splitting import split_source
from metaeval.errors import InputError
from metaeval.metrics.plugin_loading import describe_failure
from metaeval.progress import Progress
from metaeval.prose import counted, listed, some
from metaeval.study.evaluation import evaluate_dataset
from metaeval.study.model import Study
from metaeval.study.request import Request
from metaeval.study.results.results import Results
from metaeval.study.usage import USED
from metaeval.wording import suites as say
from metaeval.wording.note import Note

_SHARED = "confidence", "correction", "focus"
Loader = Callable[[], tuple[Dataset, Study]]


def evaluate_suite(request: Request, progress: Progress) -> Results:
    """A study that fails is left out, and a metric that cannot run leaves a gap."""
    studies: dict[str, Results] = {}
    columns: list[Headline] = []
    failures: dict[str, Exception] = {}
    gaps: dict[str, dict[str, str]] = {}
    for name, load in members_of(request, progress):
        try:
            dataset, study = load()
            if with_stand_ins(name, dataset.reading.stand_ins) != name:  # It names a person.
                name = f"part {len(studies) + len(failures) + 1}"
            named = replace(dataset, name=name)
            found = evaluate_dataset(named, study, progress.within(name), gaps.setdefault(name, {}))
            run = found.run
            columns += [
                Headline.of(
                    each.boards.headline, run.dataset, run.scores, each.aligned, run.options
                )
                for each in run.dimensions
            ]
            studies[name] = found.results
        except Exception as error:  # Whatever it was, the other studies may have taken hours.
            failures[name] = error
    if not studies:
        raise next(iter(failures.values()))

    options = _suite_options(request, studies)
    if options.focus and all(options.focus in gaps[name] for name in studies):
        raise InputError(gaps[next(iter(studies))][options.focus])
    absent = dict(_absences(failures, {name: gaps[name] for name in studies}))
    swept = {sweep_label(key) for each in studies.values() for key in each.record.options["sweep"]}
    missing: list[Row] = [
        {"study": name, "metric": label, "note": note}
        for (name, label), note in absent.items()
        if label not in swept
    ]
    tables = measure_suite(columns, options, options.focus) | Tables.of({"gaps_in_suite": missing})
    merged = [
        note
        for each in studies.values()
        for note in each.notes
        if isinstance(note, Note) and note.code == "spellings_in_one_study"
    ]
    notes = (*absent.values(), *dict.fromkeys(merged), *tables.notes)
    title = request.name if request.file or not request.members else listed(list(studies))
    record = _record(title, options, {n: r.record for n, r in studies.items()})
    return Results(tables.frames, notes, record, studies)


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


def _absences(
    failures: Mapping[str, Exception], gaps: Mapping[str, Mapping[str, str]]
) -> Iterator[tuple[tuple[str, str], Note]]:
    """By study and metric, why it has no figures. A study that failed has no metric."""
    for name, error in failures.items():
        reason = str(error) if isinstance(error, InputError) else describe_failure(error)
        yield (name, ""), say.study_failed(name, reason)
    for name, own in gaps.items():
        for label, reason in own.items():
            yield (name, label), say.metric_cannot_run(label, name, reason)
