"""What is said of scoring, and of options that had nothing to act on."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import in_prose, some_rows
from metaeval.wording.note import Note, note


def about_metrics(metrics: Sequence[str], remark: Note) -> Note:
    made = remark.reworded(f"{', '.join(metrics)}: {remark.marked}")
    made.fields = {"metrics": metrics, "remark": remark}
    return made


@note(Severity.NOTICE)
def empty_scores(rows: Sequence[int]) -> str:
    return f"The column is empty in {some_rows(rows)}."


@note(Severity.NOTICE)
def infinite_scores(rows: Sequence[int]) -> str:
    return f"The score is infinite, and so taken as undefined, for {some_rows(rows)}."


@note(Severity.NOTICE)
def cache_unusable(folder: str, reason: str | None) -> str:
    return (
        f"The score cache in {folder} cannot be used ({reason}), so these scores will be "
        "computed again. Set METAEVAL_CACHE to another folder."
    )


@note(Severity.NOTICE)
def keys_for_other_commands(file: str, keys: Sequence[str], command: str) -> str:
    return f"{file} also sets {in_prose(keys)}, which `{command}` does not use."


@note(Severity.NOTICE)
def option_not_used(option: str, reason: str) -> str:
    return f"The option `{option}` was not used: {reason}."
