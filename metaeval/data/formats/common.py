"""What the readers of other tools' files share."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from metaeval.data import column_names
from metaeval.data.cells import is_missing, is_number, is_rating_word, split_cell, vote
from metaeval.data.options import ReadOptions
from metaeval.data.read import records
from metaeval.data.read.content import Content
from metaeval.data.table import Table, as_text
from metaeval.errors import InputError
from metaeval.findings import Finding, mark_each, mark_quoted, notice, warning
from metaeval.prose import counted, in_prose, some

Record = dict[str, Any]


def first_record(content: Content) -> Record:
    """The first object of a JSON list or of JSON Lines, and otherwise an empty one."""
    _, first = next(records.top_records(content), (0, None)) if records.is_json(content) else (0, 0)
    return first if isinstance(first, dict) else {}


def convert(
    content: Content,
    how: str,
    rows_of: Callable[[Record], Iterable[Record]],
    listed: Iterable[Any] | None = None,
) -> Table:
    """A table of the rows that each record gives: those `listed`, or else the file's own."""
    unit = "line" if listed is None and records.is_json_lines(content) else "record"

    def rows() -> Iterator[tuple[int, Record]]:
        numbered = records.top_records(content) if listed is None else enumerate(listed, 1)
        for number, record in numbered:
            try:
                yield from [(number, row) for row in rows_of(record)]
            except (AttributeError, LookupError, TypeError) as error:
                lack = f"it has no {error}" if isinstance(error, KeyError) else "a field is damaged"
                raise InputError(
                    f"{content.name}, {unit} {number} is not as in {how}: {lack}. "
                    "Export the file again."
                ) from error

    return records.numbered_table(rows(), content, unit, how).with_columns()


def scalars(fields: Mapping[str, Any] | None, prefix: str) -> Record:
    """The fields that can be sliced on."""
    found = (fields or {}).items()
    return {f"{prefix}.{key}": value for key, value in found if not isinstance(value, dict | list)}


def text_of(content: Any) -> str:
    """A message's text, which chat APIs give whole or as a list of parts."""
    if isinstance(content, list):
        return "\n".join(p["text"] for p in content if p["type"] in ("text", "output_text"))
    return "" if content is None else "" + content


def noting_left_out(table: Table, counts: Mapping[str, int], noun: str) -> Table:
    """counts: how many were left out, for each reason."""
    parts = [counted(count, f"{reason} {noun}") for reason, count in counts.items() if count]
    if not parts:
        return table
    left_out = f"{table.name}: left out {in_prose(parts)}."
    if not len(table):
        raise InputError(f"{left_out} That leaves nothing.")
    return table.noting(notice("left_out", left_out))


def unknown_version(file: str, version: object, known: str) -> Finding:
    return warning(
        "unknown_version",
        f"{file} is in version {version} of its format, and was read as version {known}. "
        "Compare what `metaeval check` shows with the file.",
    )


def with_questions(
    table: Table, questions: Sequence[str], options: ReadOptions, nominal: Collection[str] = ()
) -> Table:
    """Make a dimension of each question whose answers have an order, or are `nominal`."""
    questions = [name for name in questions if name in table.columns and table[name].filled().any()]
    unordered = [name for name in questions if not _has_order(table, name, options)]
    unknown = [name for name in unordered if name not in nominal]
    # With nothing else to read, the refusal of these answers says what to do about them.
    chosen = [name for name in questions if name not in unknown] or questions
    if unknown and chosen != questions and not (options.rating or options.nominal):
        names = some(mark_quoted(name, most=200) for name in unknown)
        unread = (
            f"{table.name}: the answers to {names} have no known order, and were not taken as "
            "ratings. To study one, name it with --rating, and either list its answers from worst "
            "to best with --scale or name it with --nominal."
        )
        table = table.noting(notice("questions_without_order", unread))
    labelled = tuple(name for name in unordered if name in nominal and not options.scale)
    return table.stating(rating=tuple(chosen) or ("",), nominal=labelled)


def _has_order(table: Table, column: str, options: ReadOptions) -> bool:
    cells = set(table.columns[column])
    answers = {a for cell in cells for a in split_cell(cell, None) if a and not is_missing(a)}
    return all(vote(answer) is not None for answer in answers) or all(
        is_number(answer) or is_rating_word(answer, options.scale) or as_text(answer)[0].isdigit()
        for answer in answers
    )


def choose_references(
    wanted: Sequence[str], human: Sequence[str], everyone: Sequence[str], place: str
) -> tuple[list[str], Finding]:
    """Where human translations stand among the systems: the references, and a note on them."""
    chosen = [column_names.require(name, everyone, place, "translation") for name in wanted]
    if not chosen and len(human) > 1:
        # The choice can change the sign of a correlation, so it is the user's.
        raise InputError(
            f"{place} has several human translations: {some(human)}. Choose one or more as the "
            "references with --reference."
        )
    chosen = chosen or list(human)
    if not chosen:
        lacking = f"{place} has no reference. Name a system to serve as one with --reference."
        return [], notice("no_reference_translation", lacking)
    left_out = mark_each(dict.fromkeys([*chosen, *human]), "system")
    return chosen, notice(
        "references_chosen",
        f"The references are {some(mark_each(chosen, 'system'), 10)}. Not scored as systems, being "
        f"references or human translations: {some(left_out, 10)}.",
    )
