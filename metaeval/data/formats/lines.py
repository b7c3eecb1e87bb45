"""Text files whose lines are aligned, as sacrebleu takes them. An item is a line number."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from metaeval.data import names
from metaeval.data.assembly.stacking import file_labels
from metaeval.data.groups import Cells, cells_of, constant
from metaeval.data.options import ReadOptions
from metaeval.data.readers.content import Content
from metaeval.data.table import Places, Table, stack
from metaeval.errors import InputError, counted, some

_BY_NAME = {
    "source": re.compile(r"(?<![a-z])(src|sources?)(?![a-z])", re.I),
    "rating": re.compile(r"(?<![a-z])(ratings?|human[-_.]?scores?|judge?ments?)(?![a-z])", re.I),
    "score": re.compile(r"(?<![a-z])scores?(?![a-z])", re.I),
}


def read_lines(content: Content) -> Cells:
    """Only LF ends a line, unless a file has none. A stray CR would shift all later lines."""
    with content.text(newline="") as stream:
        text = stream.read()
    lines = text.split("\n" if "\n" in text else "\r")
    return cells_of(line.removesuffix("\r") for line in (lines if lines[-1] else lines[:-1]))


def aligned_table(outputs: Mapping[str, Content], shared: Mapping[str, Content], how: str) -> Table:
    """Each system's lines, beside the columns that all systems share."""
    contents = [*outputs.values(), *shared.values()]
    lines = [read_lines(content) for content in contents]
    size = len(lines[0])
    for content, found in zip(contents, lines, strict=True):
        if len(found) != size:
            raise InputError(
                f"{content.name} has {counted(len(found), 'line')} and {contents[0].name} has "
                f"{size:,}. Aligned files need one line for each item, even where it is empty."
            )
    items = cells_of(map(str, range(1, size + 1)))
    columns = dict(zip(shared, lines[len(outputs) :], strict=True))
    tables = [
        Table(
            content.name,
            {"item": items, "system": constant(system, size), "candidate": texts, **columns},
            Places.of(content.file("line"), range(1, size + 1)),
            how,
            is_derived=True,
        )
        for (system, content), texts in zip(outputs.items(), lines, strict=False)
    ]
    return stack(tables).noting(*(note for content in contents for note in content.notes))


def named_files(inputs: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """The files that `reference`, `source` or `rating` name instead of a column, by role."""
    found = {}
    for role in ("reference", "source", "rating"):
        value = getattr(options, role) or ()
        for name in [value] if isinstance(value, str) else value:
            among = [path for path in inputs if name in (path, Path(path).name)]
            beside = [name, str(Path(inputs[0]).parent / name)]
            if path := next((path for path in among + beside if _is_file(path)), None):
                found[path] = role
    return found


def _is_file(path: str) -> bool:
    try:
        return Path(path).exists() and not Path(path).is_dir()
    except OSError:
        return False


def read_aligned(
    contents: Sequence[Content], named: Mapping[str, str], options: ReadOptions
) -> tuple[Table, ReadOptions]:
    """A file's role is the one that an option gives it, or else the one that its name suggests."""
    by_role: dict[str, list[Content]] = {role: [] for role in ("system", "reference", *_BY_NAME)}
    for content in contents:
        role = named.get(content.name) or _role_by_name(content.path.name)
        is_overruled = content.name not in named and role in named.values()
        by_role["system" if is_overruled else role].append(content)
    systems = by_role["system"]
    if not systems:
        raise InputError(
            f"None of {some(content.name for content in contents)} holds a system's outputs. "
            "Add that file, or say which files are the references with --reference."
        )
    if len(by_role["source"]) > 1:
        raise InputError("Several files look like the source. Name it with --source.")
    shared = {f"reference_{n}": content for n, content in enumerate(by_role["reference"], 1)}
    shared |= dict(zip(["source"], by_role["source"], strict=False))
    numbers = {content.path.stem: content for content in by_role["rating"] + by_role["score"]}
    if numbers and len(systems) > 1:
        raise InputError(
            f"{next(iter(numbers.values())).name} cannot hold the numbers of several systems. Give "
            "them in a CSV with the columns item (the line number, from 1), system and rating."
        )
    labels = file_labels([content.name for content in systems])
    table = aligned_table(
        dict(zip(labels, systems, strict=True)), shared | numbers, "aligned lines"
    )
    roles = "; ".join(
        f"{role}: {some((content.name for content in found), 30)}"
        for role, found in by_role.items()
        if found
    )
    update: dict[str, object] = {
        role: ReadOptions.model_fields[role].default for role in named.values()
    }
    if by_role["rating"]:
        update["rating"] = tuple(content.path.stem for content in by_role["rating"])
    return table.noting(f"The files were aligned by line. {roles}."), options.model_copy(
        update=update
    )


def _role_by_name(name: str) -> str:
    for role in ("rating", "score"):
        if _BY_NAME[role].search(name):
            return role
    if names.names_references(name):
        return "reference"
    return "source" if _BY_NAME["source"].search(name) else "system"


def check_counted_from_one(table: Table) -> None:
    """Ids from 0 would join without complaint, and every row to the wrong line."""
    for name in names.matching(table.columns, names.ITEM + names.ID)[:1]:
        if "0" in table.columns[name].tolist():
            raise table[name].error("0", "the lines of aligned files are counted from 1. Add 1.")
