"""Notes on how rows and files were read as candidates and items."""

from collections.abc import Sequence

from metaeval.findings import Severity
from metaeval.prose import counted, in_prose, quoted, some
from metaeval.wording.note import Quoted, note

EACH_FILE = {
    "part": "a part of one table",
    "system": "one system",
    "rater": "one rater",
    "dimension": "one dimension",
    "set": "a set with items of its own",
}
REPEATED_ROW = {
    "ratings": "a further rating",
    "references": "a further reference",
    "duplicates": "a duplicate",
    "candidates": "a candidate of its own",
}
Keys = Sequence[Sequence[str]]


def items_rule(rule: str, inputs: Sequence[str]) -> str:
    return {
        "id": "the rows with the same id",
        "inputs": f"the rows with the same {in_prose(inputs) or 'inputs'}",
        "order": "the rows of different systems that have the same label and position",
        "row": "each candidate, or pair, by itself",
    }[rule]


def key(parts: Sequence[str]) -> str:
    return quoted(parts[0]) if len(parts) == 1 else f"({', '.join(map(quoted, parts))})"


def examples(shown: Sequence[str], count: int) -> str:
    return ", ".join(shown) + (f" and {count - len(shown):,} more" if count > len(shown) else "")


@note(Severity.WARNING)
def no_known_column(file: str, header: Quoted[Sequence[str]]) -> str:
    return (
        f"No column of {file} has a known name ({some(map(quoted, header))}). Choose them with "
        "--candidate, --reference and --rating or, if that row is data, give names with --header."
    )


@note(Severity.NOTICE)
def choices_merged(file: str, columns: Sequence[str], question: str) -> str:
    listed = some(map(repr, columns))
    return f"{file}: the columns {listed} were read as the choices of one question, {question!r}."


@note(Severity.NOTICE)
def entries_are_rows(file: str, path: str, empty: int) -> str:
    rest = f", and {counted(empty, 'record has', 'records have')} none" if empty else ""
    return f"{file}: each entry of {path!r} is a row{rest}."


@note(Severity.NOTICE)
def path_ends_early(file: str, path: str, count: int) -> str:
    return f"{file}: {counted(count, 'object has', 'objects have')} no row at {path!r}."


@note(Severity.NOTICE)
def keys_unmatched(file: str, path: str, count: int, first: Quoted[str]) -> str:
    keys = counted(count, "key")
    return f"{file}: left out {keys} that {path!r} does not fit, such as {quoted(first)}."


@note(Severity.WARNING)
def nested_texts(columns: int) -> str:
    return (
        f"No candidate was found, and {counted(columns, 'nested field')} may hold one. Say where "
        "the rows lie with --records: `metaeval check` lists the choices."
    )


@note(Severity.NOTICE)
def survey_split(surveys: Sequence[str], outputs: str, key: str) -> str:
    return (
        f"In {some(surveys)} each row was read as a rater, and each column that {outputs} lists "
        f"under {key!r} as that output's rating."
    )


@note(Severity.NOTICE)
def lists_over_items(file: str, items: int) -> str:
    return (
        f"{file}: each list was read as one value for each of {counted(items, 'item')}, in one "
        "order. If it holds several ratings of one candidate, give --lists ratings."
    )


@note(Severity.METHOD)
def rows_split(file: str, systems: Quoted[Sequence[str]]) -> str:
    return f"{file}: each row was split into one for each of {some(systems, 30)}."


@note(Severity.NOTICE)
def systems_lack_column(file: str, column: str, systems: Quoted[Sequence[str]]) -> str:
    return f"{file} has no {column!r} column for {some(systems)}."


@note(Severity.NOTICE)
def files_stacked(files: Sequence[str]) -> str:
    return f"{some(files)} were read as one table. Change that with --each-file."


@note(Severity.NOTICE)
def files_named(meaning: str, labels: Quoted[Sequence[str]]) -> str:
    return (
        f"Each file was taken as {EACH_FILE[meaning]}, named after it: {some(labels, 30)}. "
        "Change that with --each-file."
    )


@note(Severity.NOTICE)
def item_column_guessed(column: str) -> str:
    return (
        f"Column {column!r} was taken as the item, because several ratings of one candidate "
        "share it. Name another with --item."
    )


@note(Severity.NOTICE)
def items_guessed(rule: str, inputs: Sequence[str], items: int) -> str:
    return (
        f"No item column was found, so an item is {items_rule(rule, inputs)}: "
        f"{counted(items, 'item')}. Name a column with --item, or a rule with --items-from."
    )


@note(Severity.NOTICE)
def rows_repeat(rows: int, meaning: str, places: Sequence[str]) -> str:
    return (
        f"{counted(rows, 'row repeats', 'rows repeat')} the candidate of an earlier one, and each "
        f"was taken as {REPEATED_ROW[meaning]}: {examples(places, rows)}. Change that with "
        "--repeated-rows."
    )


@note(Severity.WARNING)
def repeats_kept_apart(rows: int, first: str) -> str:
    return (
        f"{counted(rows, 'row repeats', 'rows repeat')} the text of an earlier one, the first in "
        f"{first}, and each was taken as a candidate of its own. If they are further ratings of "
        "that text, give --repeated-rows ratings."
    )


@note(Severity.NOTICE)
def joined(file: str, base: str, keys: Sequence[str]) -> str:
    return f"{file} was joined to {base} by {' and '.join(map(repr, keys))}."


@note(Severity.NOTICE)
def rows_without_candidate(file: str, rows: int, base: str, keys: Quoted[Keys]) -> str:
    listed = examples(list(map(key, keys)), rows if keys[9:] else 0)
    return f"{file} has {counted(rows, 'row')} with no candidate in {base}, left out: {listed}."


@note(Severity.NOTICE)
def candidates_without_row(file: str, candidates: int, keys: Quoted[Keys]) -> str:
    listed = examples(list(map(key, keys)), candidates if keys[9:] else 0)
    return f"{file} has no row for {counted(candidates, 'candidate')}: {listed}."


@note(Severity.NOTICE)
def duplicate_keys(file: str, count: int, keys: Quoted[Keys]) -> str:
    return (
        f"{file} has {counted(count, 'duplicate key')}, and each row is a candidate of its own: "
        f"{examples(list(map(key, keys)), count)}."
    )


@note(Severity.WARNING)
def texts_differ(rows: int, base: str, first: str, text: Quoted[str], scored: Quoted[str]) -> str:
    return (
        f"In {counted(rows, 'row')} the candidate's text differs from that in {base}, which is the "
        f"one scored. The first is {first}: {quoted(text)} for {quoted(scored)}."
    )


@note(Severity.NOTICE)
def empty_candidates(count: int, first: str, from_pandas: bool) -> str:
    hint = " pandas reads None, NA and null as empty unless given keep_default_na=False."
    return (
        f"{counted(count, 'candidate is', 'candidates are')} empty and scored as such, the first "
        f"in {first}.{hint if from_pandas else ''}"
    )


@note(Severity.NOTICE)
def references_unused(used: str, unused: str) -> str:
    return (
        f"The references of {used} are used, and not those of {unused}. Choose their columns "
        "with --reference."
    )


@note(Severity.WARNING)
def references_unsplit(column: str, separator: str) -> str:
    return (
        f"Each cell of {column!r} was read as one reference. If {separator!r} stands between "
        "several, say so with --list-separator."
    )


@note(Severity.WARNING)
def several_texts(count: int, keys: Quoted[Keys]) -> str:
    return (
        f"A system has several texts for one item in {counted(count, 'case')}, and each is a "
        f"candidate of its own: {examples(list(map(key, keys)), count)}. If the item's id starts "
        "again, as in each language, give that column to --item too."
    )


@note(Severity.WARNING)
def inputs_differ(count: int, role: str, items: Quoted[Sequence[str]]) -> str:
    return (
        f"The candidates of {counted(count, 'item')} differ in their {role}, and each keeps its "
        f"own: {examples(items, count)}."
    )


@note(Severity.WARNING)
def near_spellings(column: str, names: Quoted[Keys]) -> str:
    listed = some(" and ".join(map(quoted, alike)) for alike in names)
    return (
        f"In column {column!r}, names that differ only in case or punctuation were kept apart: "
        f"{listed}. Spell them alike if they are one."
    )
