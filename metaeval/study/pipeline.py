"""Each command's work, from its request to the files that it writes."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from metaeval.data.dataset import Dataset
from metaeval.errors import InputError
from metaeval.progress import Progress
from metaeval.report.workers import drawing_workers
from metaeval.scoring.runs import one_run
from metaeval.study.destination import Destination, Written
from metaeval.study.evaluation import (
    compare_dataset,
    estimate_dataset,
    evaluate_dataset,
    probe_dataset,
)
from metaeval.study.export import export_rows
from metaeval.study.fitting import fit_dataset
from metaeval.study.model import Study
from metaeval.study.request import Request
from metaeval.study.results.results import Results, check_folder
from metaeval.study.suite import evaluate_suite


@one_run()
def evaluate_request(request: Request, progress: Progress) -> Results:
    if request.is_suite:
        return evaluate_suite(request, progress)
    return evaluate_dataset(*request.load(progress), progress).results


def run_request(request: Request, progress: Progress, name: str = "") -> tuple[Results, Written]:
    """name: that of the folder, in place of the input's."""
    if request.is_suite:
        return _saved(partial(evaluate_suite, request, progress), check_suite(request), progress)
    dataset, study = request.load(progress)
    place = check_study(request, dataset, study, study.out, name=name)
    return _saved(lambda: evaluate_dataset(dataset, study, progress).results, place, progress)


def probe_request(
    request: Request, out: Path | None, progress: Progress
) -> tuple[Results, Written]:
    dataset, study = request.load(progress)
    place = check_study(request, dataset, study, out, "-probe")
    return _saved(partial(probe_dataset, dataset, study, progress), place, progress)


def estimate_request(
    request: Request, out: Path | None, progress: Progress
) -> tuple[Results, Written]:
    dataset, study = request.load(progress)
    place = check_study(request, dataset, study, out, "-estimate")
    return _saved(partial(estimate_dataset, dataset, study, progress), place, progress)


def compare_request(
    request: Request, out: Path | None, progress: Progress
) -> tuple[Results, Written]:
    dataset, study = request.load(progress)
    if out and study.calibration and out.resolve() == study.calibration.resolve():
        raise InputError(
            f"The comparison would replace its calibration, {out}. Give another --out."
        )
    place = check_study(request, dataset, study, out, "-compare")
    return _saved(partial(compare_dataset, dataset, study, progress), place, progress)


def fit_request(request: Request, out: Path | None, progress: Progress) -> tuple[Results, Written]:
    dataset, study = request.load(progress)
    place = check_study(request, dataset, study, out, "-fit")
    return _saved(partial(fit_dataset, dataset, study, progress), place, progress)


def export_request(request: Request, out: Path | None, progress: Progress) -> tuple[int, Written]:
    """Return the number of rows, and where they went."""
    dataset, _ = request.load(progress)
    place = Destination(request, out, dataset.name, "-rows.jsonl", Path())
    with place.writing(dataset.origin.hashes.values()) as written:
        export_rows(dataset, written.path)
    return len(dataset), written


def check_study(
    request: Request,
    dataset: Dataset,
    study: Study,
    out: Path | None,
    ending: str = "",
    name: str = "",
) -> Destination:
    """Where the results will go. A folder that could not take them is refused before the work."""
    place = Destination(request, out, name or request.results_name(dataset.name), ending)
    check_folder(place.choose(dataset.origin.hashes.values()), study.hide_text)
    return place


def check_suite(request: Request) -> Destination:
    defaults = request.source.defaults if isinstance(request.source, Dataset) else {}
    study = request.study.over(defaults)
    place = Destination(request, study.out, request.results_name(request.name))
    is_hidden = study.hide_text or any(each.study.hide_text for each in request.members)
    check_folder(place.choose(()), is_hidden)
    return place


@one_run()
def _saved(
    work: Callable[[], Results], place: Destination, progress: Progress
) -> tuple[Results, Written]:
    with drawing_workers(place.request.study.workers):
        results = work()
        with progress.stage("Writing the report", 1), place.writing(_hashes(results)) as written:
            results.save(written.path)
    return results, written


def _hashes(results: Results) -> Collection[str]:
    studies = results, *results.studies.values()
    return [digest for each in studies for digest in each.record.input_hashes.values()]
