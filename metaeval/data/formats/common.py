"""What the readers of other tools' files share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from json import JSONDecodeError
from typing import Any

from metaeval.data import column_names
from metaeval.data.read import records
from metaeval.data.read.content import Content
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.findings import Finding, mark_each, notice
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
            with shaped_as(how, f"{content.name}, {unit} {number}"):
                own = [(number, row) for row in rows_of(record)]
            yield from own

    return records.numbered_table(rows(), content, unit, how).with_columns()


@contextmanager
def shaped_as(how: str, place: str) -> Iterator[None]:
    """Refuse a record that lacks what its tool always writes."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, RecursionError, JSONDecodeError) as error:
        lack = f"it has no {error}" if isinstance(error, KeyError) else "a field is damaged"
        raise InputError(f"{place} is not as in {how}: {lack}. Export the file again.") from error


def scalars(fields: Mapping[str, Any] | None, prefix: str) -> Record:
    """The fields that can be sliced on."""
    found = (fields or {}).items()
    return {f"{prefix}.{key}": value for key, value in found if not isinstance(value, dict | list)}


def text_of(content: Any, resolve: Callable[[str], str] = str) -> str:
    """A message's text, which chat APIs give whole or as a list of parts."""
    if isinstance(content, list):
        return "\n".join(resolve(part["text"]) for part in content if part["type"] == "text")
    return "" if content is None else resolve("" + content)


def as_references(target: Any) -> Any:
    """A list, so that a lone target such as `[1, 2]` stays one text."""
    return [target] if target and isinstance(target, str) else target


def noting_left_out(table: Table, counts: Mapping[str, int], noun: str) -> Table:
    """counts: how many were left out, for each reason."""
    parts = [counted(count, f"{reason} {noun}") for reason, count in counts.items() if count]
    if not parts:
        return table
    left_out = f"{table.name}: left out {in_prose(parts)}."
    if not len(table):
        raise InputError(f"{left_out} That leaves nothing.")
    return table.noting(notice("left_out", left_out))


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
