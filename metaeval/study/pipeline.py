"""Each command's work, from its request to the files that it writes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from metaeval.data.sheets.writing import write_rating_sheet
from metaeval.progress import Progress
from metaeval.study.evaluation import estimate_dataset, evaluate_dataset, probe_dataset
from metaeval.study.export import export_rows
from metaeval.study.request import Request
from metaeval.study.results.folder import check_destination
from metaeval.study.results.results import Results
from metaeval.study.suite import evaluate_suite


def evaluate_request(request: Request, progress: Progress) -> Results:
    if request.is_suite:
        return evaluate_suite(request, progress)
    return evaluate_dataset(*request.load(progress), progress).results


def run_request(request: Request, progress: Progress) -> tuple[Results, Path]:
    if request.is_suite:
        out = request.study.out or request.results_path(request.name)
        return _saved(partial(evaluate_suite, request, progress), out, progress)
    dataset, study = request.load(progress)
    out = study.out or request.results_path(dataset.name)
    return _saved(lambda: evaluate_dataset(dataset, study, progress).results, out, progress)


def probe_request(request: Request, out: Path | None, progress: Progress) -> tuple[Results, Path]:
    dataset, study = request.load(progress)
    out = out or request.results_path(dataset.name, "-probe")
    return _saved(partial(probe_dataset, dataset, study, progress), out, progress)


def estimate_request(
    request: Request, out: Path | None, progress: Progress
) -> tuple[Results, Path]:
    dataset, study = request.load(progress)
    out = out or request.results_path(dataset.name, "-estimate")
    return _saved(partial(estimate_dataset, dataset, study, progress), out, progress)


def sample_request(request: Request, out: str | Path | None) -> list[Path]:
    dataset, study = request.load()
    sheet = Path(out or f"{dataset.name}-sheet.csv")
    return write_rating_sheet(
        dataset, sheet, size=study.size, seed=study.seed, dimensions=study.rate
    )


def export_request(request: Request, out: Path | None, progress: Progress) -> tuple[int, Path]:
    """Return the number of rows, and where they went."""
    dataset, _ = request.load(progress)
    out = out or Path(f"{dataset.name}-rows.csv")
    export_rows(dataset, out)
    return len(dataset), out


def _saved(work: Callable[[], Results], out: Path, progress: Progress) -> tuple[Results, Path]:
    check_destination(out)
    results = work()
    with progress.stage("Writing the report", 1):
        return results, results.save(out)
