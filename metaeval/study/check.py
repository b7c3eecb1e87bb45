"""`metaeval check`: how the input is read, and whether `run` would start with these options."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress

from metaeval.data.dataset import Dataset
from metaeval.data.description import describe_other_tables, describe_reading, starter_study
from metaeval.data.options import ReadOptions
from metaeval.progress import SILENT, Progress
from metaeval.study.model import Study
from metaeval.study.request import Request

_FOR_READING = {*ReadOptions.model_fields, "split", "max_studies"}


def check_request(request: Request, flags: set[str]) -> Iterator[str]:
    """What to print, part by part, so that the reading is shown before any refusal.

    flags: the options on the command line. A study file may be meant for another command, so its
        keys alone do not make ratings necessary.
    """
    if request.is_suite:
        from metaeval.study.pipeline import check_suite
        from metaeval.study.suite import members_of

        for name, load in members_of(request, SILENT):
            dataset, study = load()
            yield f"== {name} ==\n{describe_reading(dataset)}"
            if flags - _FOR_READING or (request.file and _is_rated(dataset)):
                yield _try_run(dataset, study, may_skip=True)
        if flags - _FOR_READING or request.file:
            check_suite(request)
        return
    dataset, study = request.load()
    yield describe_reading(dataset) + describe_other_tables(request.source, study, dataset)
    if flags - _FOR_READING or (request.file and _is_rated(dataset)):
        from metaeval.study.pipeline import check_study

        check_study(request, dataset, study, study.out)
        yield _try_run(dataset, study, may_skip=False)
    if request.file is None:
        starter = starter_study(request.source, study, dataset)
        yield f"# A starter study: save from this line on as study.toml.\n{starter}"


def _is_rated(dataset: Dataset) -> bool:
    return bool(dataset.dimensions or dataset.nominal_dimensions)


class _Started(BaseException):
    """It is no `Exception`, so that nothing on the way takes it for a metric's failure."""


class _StopAtTheStart(Progress):
    """All slow work, and so every call of a plug-in, is done within a stage."""

    def stage(self, label: str, total: int) -> AbstractContextManager[Callable[[int], object]]:  # type: ignore[override]
        raise _Started


def _try_run(dataset: Dataset, study: Study, *, may_skip: bool) -> str:
    """The run itself is started, so that the two cannot differ in what they refuse."""
    from metaeval.metrics.composite import ScoredColumn
    from metaeval.study.evaluation import evaluate_dataset
    from metaeval.study.saved import resolve_study

    with suppress(_Started):
        evaluate_dataset(dataset, study, _StopAtTheStart(), may_skip=may_skip)
    is_ordered = bool(dataset.dimensions)
    selection = resolve_study(
        dataset,
        study,
        use_defaults=is_ordered,
        baseline=is_ordered and study.baseline,
        may_skip=may_skip,
    )
    lines = ["To be scored"]
    for each in selection.scorers:
        source = each.source
        what = f"column {source.label!r}" if isinstance(source, ScoredColumn) else source.signature
        role = ", as a judge" if each.is_judge else ""
        lines.append(
            f"  {each.label}: {what}{role}{f', for {each.dimension}' if each.dimension else ''}"
        )
    lines += [f"  {label} is left out: {reason}" for label, reason in selection.skipped.items()]
    return "\n".join(lines)
