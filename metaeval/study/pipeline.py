"""Each command's work, from its request to the files that it writes."""

from dataclasses import replace
from pathlib import Path

from metaeval.analyses.probes.measure import Probing, probed_metrics, with_candidates
from metaeval.analyses.probes.scoring import score_probes
from metaeval.data.dataset import Dataset
from metaeval.data.sheets import write_rating_sheet
from metaeval.progress import Progress
from metaeval.scoring.score import score_notes
from metaeval.scoring.scorers import resolve_metrics
from metaeval.study.estimation import estimate_dataset
from metaeval.study.evaluation import evaluate_dataset
from metaeval.study.export import export_rows
from metaeval.study.model import Study
from metaeval.study.request import Request
from metaeval.study.results.folder import check_destination
from metaeval.study.results.record import record_of
from metaeval.study.results.results import Results
from metaeval.study.suite import evaluate_suite


def evaluate_request(request: Request, progress: Progress) -> Results:
    if request.is_suite:
        return evaluate_suite(request, progress)
    return evaluate_dataset(*request.load(progress), progress).results


def run_request(request: Request, progress: Progress) -> tuple[Results, Path]:
    if request.is_suite:
        out = request.study.out or request.results_path(request.name)
        check_destination(out)
        results = evaluate_suite(request, progress)
    else:
        dataset, study = request.load(progress)
        out = study.out or request.results_path(dataset.name)
        check_destination(out)
        results = evaluate_dataset(dataset, study, progress).results
    return results, _save(results, out, progress)


def probe_request(request: Request, out: Path | None, progress: Progress) -> tuple[Results, Path]:
    dataset, study = request.load(progress)
    out = out or request.results_path(dataset.name, "-probe")
    check_destination(out)
    results = probe_dataset(dataset, study, progress)
    return results, _save(results, out, progress)


def estimate_request(
    request: Request, out: Path | None, progress: Progress
) -> tuple[Results, Path]:
    dataset, study = request.load(progress)
    out = out or request.results_path(dataset.name, "-estimate")
    check_destination(out)
    results = estimate_dataset(dataset, study, progress)
    return results, _save(results, out, progress)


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


def probe_dataset(dataset: Dataset, study: Study, progress: Progress) -> Results:
    real = with_candidates(dataset)
    metrics = probed_metrics(resolve_metrics(real, study))
    probing = Probing(dataset, study)
    scores = score_probes(probing, real, metrics, study, progress)
    found = probing.measure(scores)
    # A metric's other notes are about made-up rows. The table counts those that it left undefined.
    unsaved = [note for note in score_notes(scores) if note.code == "cache_unusable"]
    notes = (*dataset.notes, *unsaved, *found.notes)
    # A published protocol says how to correlate, and probes correlate nothing.
    dataset = replace(dataset, origin=replace(dataset.origin, protocol=""))
    return Results(found.frames, notes, record_of(dataset, study, "probe", metrics))


def _save(results: Results, out: Path, progress: Progress) -> Path:
    with progress.stage("Writing the report", 1):
        return results.save(out)
