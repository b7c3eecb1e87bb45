"""Notes on how files, filters and catalogue sets were read."""

from collections.abc import Mapping, Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, in_prose, some
from metaeval.wording.note import Quoted, note

Names = Sequence[str]


@note(Severity.NOTICE)
def encoding_guessed(file: str, word: Quoted[str]) -> str:
    return (
        f"{file} is not UTF-8 and was read as Windows-1252, which gives {word!r}. "
        "If that is wrong, name the encoding with --encoding."
    )


@note(Severity.NOTICE)
def quoting_guessed(file: str, cell: Quoted[str], removed: bool) -> str:
    return (
        f"{file}: the double quotes around cells such as {cell!r} were "
        f"{'removed' if removed else 'kept as text'}. If that is wrong, use --quoting "
        f"{'none' if removed else 'csv'}."
    )


@note(Severity.NOTICE)
def rows_skipped(file: str, rows: Sequence[int], what: str) -> str:
    return f"{file}: skipped {counted(len(rows), 'row')} ({some(rows)}) as {what}."


@note(Severity.NOTICE)
def rows_short(file: str, rows: Sequence[int]) -> str:
    return (
        f"{file} has {counted(len(rows), 'row')} with fewer cells than the header, the last being "
        f"taken as empty: {some(rows)}."
    )


@note(Severity.NOTICE)
def worksheets_chosen(file: str, present: Quoted[Names], read: Quoted[Names]) -> str:
    return (
        f"{file} has the worksheets {some(map(repr, present))}, of which {some(map(repr, read))} "
        f"{'was' if len(read) == 1 else 'were'} read. Choose with --worksheet."
    )


@note(Severity.NOTICE)
def cells_without_value(file: str, cells: Names) -> str:
    return (
        f"{file} has {counted(len(cells), 'cell')} with an error such as #DIV/0! or a formula "
        f"that was never computed, read as empty: {some(cells)}."
    )


@note(Severity.NOTICE)
def archive_read(file: str, read: Names, skipped: Names) -> str:
    rest = f", and not {some(skipped)}" if skipped else ""
    return f"From {file}, {some(read)} {'was' if len(read) == 1 else 'were'} read{rest}."


@note(Severity.NOTICE)
def aligned_by_line(files: Mapping[str, Names]) -> str:
    roles = "; ".join(f"{role}: {some(names, 30)}" for role, names in files.items() if names)
    return f"The files were aligned by line, as {roles}."


@note(Severity.NOTICE)
def references_chosen(chosen: Quoted[Names], left_out: Quoted[Names]) -> str:
    return (
        f"The references are {some(chosen, 10)}. Not scored as systems, being references or "
        f"human translations: {some(left_out, 10)}."
    )


@note(Severity.NOTICE)
def no_reference_translation(file: str) -> str:
    return f"{file} has no reference. Name a system to serve as one with --reference."


@note(Severity.NOTICE)
def scores_without_outputs(file: str, systems: Quoted[Names]) -> str:
    return f"{file} scores systems without outputs: {some(systems)}."


@note(Severity.NOTICE)
def outlier_systems(systems: Quoted[Names]) -> str:
    return (
        f"WMT's own figures leave out {in_prose(systems)}, as far from the other systems. To do "
        f"the same, give {' '.join(f'--exclude system={name}' for name in systems)}."
    )


@note(Severity.NOTICE)
def left_out(file: str, counts: Mapping[str, int], noun: str) -> str:
    parts = [counted(count, f"{reason} {noun}") for reason, count in counts.items()]
    return f"{file}: left out {in_prose(parts)}."


@note(Severity.NOTICE)
def questions_without_order(file: str, questions: Quoted[Names]) -> str:
    return (
        f"{file}: the answers to {some(map(repr, questions))} have no known order, and were not "
        "taken as ratings. To study one, name it with --rating, and either list its answers from "
        "worst to best with --scale or name it with --nominal."
    )


@note(Severity.NOTICE)
def filter_chosen(file: str, chosen: Quoted[str], present: Quoted[Names]) -> str:
    return (
        f"{file} has each answer under the filters {some(present)}, of which {chosen} was read. "
        "Choose another with --where filter=NAME."
    )


@note(Severity.NOTICE)
def no_generated_text(file: str) -> str:
    return f"{file} holds no single generated text a sample, so only its scores were read."


@note(Severity.NOTICE)
def batch_replies(file: str, column: str, failed: int, total: int) -> str:
    return (
        f"{file}: the replies to {counted(total, 'request')}, of which {failed:,} failed or were "
        f"refused, are in the column {column!r}. Name it with --score or --judge or, if they are "
        "the outputs, give --candidate reply."
    )


@note(Severity.WARNING)
def unknown_version(file: str, version: str, known: str) -> str:
    return (
        f"{file} is in version {version} of its format, and was read as version {known}. "
        "Compare what `metaeval check` shows with the file."
    )


@note(Severity.WARNING)
def run_unfinished(file: str) -> str:
    return f"{file} is the log of a run that did not finish, so samples may be missing."


@note(Severity.NOTICE)
def people_renamed(count: int) -> str:
    return (
        f"{counted(count, 'email, worker id or address', 'emails, worker ids and addresses')} "
        "of people gave way to numbers. `metaeval check` shows which rater has which number."
    )


@note(Severity.NOTICE)
def sheet_texts_changed(file: str, count: int, row: int) -> str:
    return (
        f"{file}: the text of {counted(count, 'candidate')} was changed, first in row {row}. "
        "The originals are scored."
    )


@note(Severity.NOTICE)
def filtered(option: str, values: Quoted[Names], dropped: int, total: int, noun: str) -> str:
    return f"{option}={','.join(values)} dropped {dropped:,} of {counted(total, noun)}."


@note(Severity.NOTICE)
def catalogue_remark(text: str) -> str:
    """What a catalogue set says of its own rows. The sentence stands with the set."""
    return text


@note(Severity.METHOD)
def protocol_changed(name: str, options: Names) -> str:
    return (
        f"This run changes the protocol of {name} by setting {in_prose(options)}, so its figures "
        f"may differ from published ones. `metaeval datasets {name}` gives the protocol."
    )
