"""Notes on saved results."""

from metaeval.findings import Severity
from metaeval.prose import counted
from metaeval.wording.note import note


@note(Severity.WARNING)
def file_edited(file: str) -> str:
    return f"{file} was edited after the study wrote it."


@note(Severity.NOTICE)
def notes_withheld(count: int) -> str:
    return (
        f"Left out: {counted(count, 'note')} saved by an earlier release, whose notes may quote "
        "the data. Run the study again to keep them with the text hidden."
    )
