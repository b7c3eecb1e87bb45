"""Text files whose lines are aligned, as sacrebleu takes them. An item is a line number."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from metaeval.data import column_names
from metaeval.data.cells import is_missing, is_number
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.groups import Cells, cells_of, constant
from metaeval.data.layout.stacking import file_labels
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.read.delimited import has_header, read_delimited
from metaeval.data.read.frames import is_parquet
from metaeval.data.read.records import is_json
from metaeval.data.read.workbook import is_workbook
from metaeval.data.table import Locations, Table, stack
from metaeval.errors import InputError
from metaeval.findings import notice
from metaeval.prose import counted, some

_HOW = "aligned lines"
_MAY_BE_OUTPUTS = "lines of text"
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


def aligned_table(
    outputs: Mapping[str, Content],
    references: Sequence[Content],
    shared: Mapping[str, Content],
    how: str,
    read: Callable[[Content], Cells] = read_lines,
) -> Table:
    """Each system's lines, beside the references and the other columns that all systems share."""
    first = next(iter(outputs.values()))
    size = len(read(first))
    columns = {name: _as_many(content, first, size, read) for name, content in shared.items()}
    if references:
        # A blank line stays a reference, as it does for sacrebleu. Each metric decides on it.
        texts = [_as_many(content, first, size, read) for content in references]
        columns["references"] = cells_of(zip(*texts, strict=True))
    items = cells_of(map(str, range(1, size + 1)))
    tables = []
    for system, content in outputs.items():
        own = {"system": constant(system, size), "candidate": _as_many(content, first, size, read)}
        cells = {"item": items, **own, **columns}
        tables.append(Table(content.name, cells, _places(content, size), how, is_derived=True))
    contents = [*outputs.values(), *references, *shared.values()]
    return stack(tables).noting(*(note for content in contents for note in content.notes))


def _as_many(
    content: Content, first: Content, size: int, read: Callable[[Content], Cells] = read_lines
) -> Cells:
    lines = read(content)
    if len(lines) != size:
        raise InputError(
            f"{content.name} has {counted(len(lines), 'line')} and {first.name} has {size:,}. "
            "Aligned files need one line for each item, even where it is empty."
        )
    return lines


def _places(content: Content, size: int) -> Locations:
    return Locations.of(content.file("line"), range(1, size + 1))


def _named_files(inputs: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """The files that an option names instead of a column, with its role."""
    found = {}
    for role in ("reference", "source", "rating", "document"):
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


def _detect(content: Content) -> bool:
    """Plain text, without the suffix or the header of a table."""
    if content.suffix in (".csv", ".tsv", ".tab", ".psv") or content.options.header:
        return False
    if is_parquet(content) or is_workbook(content) or is_json(content):
        return False
    return not has_header(content)


def _read(first: Content, inputs: Inputs) -> list[Table]:
    """A file's role is the one that an option gives it, or else the one that its name suggests."""
    named = _named_files(inputs.paths, inputs.options)
    if len(inputs.found) == 1 and not named:  # There is nothing to align it with.
        return [read_delimited(first)]
    contents = inputs.gather(first, _detect)
    contents += [inputs.open(path) for path in named if path not in inputs.paths]
    if inputs.options.by_position:
        return _read_as_columns(contents, named, inputs)
    by_role: dict[str, list[Content]] = {
        role: [] for role in ("system", "reference", "document", *_BY_NAME)
    }
    for content in contents:
        by_role[_role(content, named)].append(content)
    systems = by_role["system"]
    if not systems:
        raise InputError(
            f"None of {some(content.name for content in contents)} holds a system's outputs. "
            "Add that file, or say which files are the references with --reference. If a table "
            "holds the outputs, join the lines to its rows with --by-position."
        )
    if len(by_role["source"]) > 1:
        raise InputError(
            f"Several files look like the source: {some(c.name for c in by_role['source'])}. Name "
            "it with --source, or give only the files that you need. Unpack an archive first."
        )
    if "" not in inputs.options.rating:
        _refuse_numbers_as_outputs(systems)
    outputs = dict(zip(file_labels([content.name for content in systems]), systems, strict=True))
    numbers = _by_column(by_role["rating"] + by_role["score"])
    if numbers and len(systems) > 1:
        raise InputError(
            f"{next(iter(numbers.values())).name} cannot hold the numbers of several systems. Give "
            "them in a CSV with the columns item (the line number, from 1), system and rating."
        )
    shared = {role: one for role in ("source", "document") for one in by_role[role]}
    table = aligned_table(outputs, by_role["reference"], shared, _HOW)
    roles = "; ".join(
        f"{role}: {some((content.name for content in found), 30)}"
        for role, found in by_role.items()
        if found
    )
    tables = [
        table.noting(notice("aligned_by_line", f"The files were aligned by line, as {roles}."))
    ]
    for name, content in numbers.items():
        columns = {"item": table.columns["item"], name: _as_many(content, systems[0], len(table))}
        tables.append(Table(content.name, columns, _places(content, len(table)), _HOW))
    inputs.set(**{role: ReadOptions.model_fields[role].default for role in named.values()})
    if by_role["document"]:
        inputs.set(document="document")
    if by_role["rating"]:
        inputs.set(rating=tuple(name for name, one in numbers.items() if one in by_role["rating"]))
    return tables


def _refuse_numbers_as_outputs(systems: Sequence[Content]) -> None:
    """Beside a file of sentences, one of bare numbers may as well be about them."""
    lines = {content.name: read_lines(content) for content in systems}
    numbers = [
        n for n, own in lines.items() if all(map(_is_score, own)) and any(map(is_number, own))
    ]
    if numbers and not all(any(map(is_number, own)) for own in lines.values()):
        raise InputError(
            f"{numbers[0]} holds only numbers. If they are people's ratings, give --rating "
            f"{shlex.quote(numbers[0])}. If they are scores, give --by-position, which makes them "
            'a column. If they are outputs, give --rating "".'
        )


def _by_column(contents: Sequence[Content]) -> dict[str, Content]:
    """A column has its file's stem, or as much more of the path as tells it from the others."""
    names = [(one.path.stem, one.path.name, one.name) for one in contents]
    times = Counter(name for own in names for name in set(own))
    return {
        next((name for name in own if times[name] == 1), own[-1]): content
        for own, content in zip(names, contents, strict=True)
    }


def _read_as_columns(
    contents: Sequence[Content], named: Mapping[str, str], inputs: Inputs
) -> list[Table]:
    """A table for each file. Unless it is a reference or the source, its column has its name."""
    tables = []
    own = [one for one in contents if _role(one, named) not in ("reference", "source", "document")]
    called = {content.name: name for name, content in _by_column(own).items()}
    for content in contents:
        role, lines = _role(content, named), read_lines(content)
        column = called.get(content.name, role)
        how = _MAY_BE_OUTPUTS if role == "system" and not all(map(_is_score, lines)) else _HOW
        places = _places(content, len(lines))
        tables.append(Table(content.name, {column: lines}, places, how, content.notes))
    rated = [name for file, name in called.items() if named.get(file) == "rating"]
    files = {Path(file).name for file, role in named.items() if role == "rating"}
    columns = [name for name in inputs.options.rating if Path(name).name not in files]
    inputs.set(**{role: ReadOptions.model_fields[role].default for role in named.values()})
    inputs.set(rating=(*columns, *rated))
    if "document" in named.values():
        inputs.set(document="document")
    return tables


def _is_score(line: str) -> bool:
    return is_number(line) or is_missing(line)


def _role(content: Content, named: Mapping[str, str]) -> str:
    role = _role_by_name(content.path.name)
    return named.get(content.name) or ("system" if role in named.values() else role)


def _role_by_name(name: str) -> str:
    for role in ("rating", "score"):
        if _BY_NAME[role].search(name):
            return role
    if column_names.names_references(name):
        return "reference"
    return "source" if _BY_NAME["source"].search(name) else "system"


def check_counted_from_one(tables: Sequence[Table], _: Inputs) -> Sequence[Table]:
    """Ids from 0 would join without complaint, and every row to the wrong line."""
    for table in tables if len(tables) > 1 else ():
        for name in column_names.matching(table.columns, column_names.ITEM + column_names.ID)[:1]:
            if "0" in table.columns[name].tolist():
                problem = "the lines of aligned files are counted from 1. Add 1."
                raise table[name].error("0", problem)
    return tables


def _finish(tables: Sequence[Table], inputs: Inputs) -> Sequence[Table]:
    """By position, lines of text are the outputs unless a table or an option has those."""
    options = inputs.options
    if not options.by_position:
        return check_counted_from_one(tables, inputs)
    others = [table for table in tables if table.how != _MAY_BE_OUTPUTS]
    names = [name for table in others for name in table.columns]
    sides = [name[:-1] for name in names if name[-1:] in ("a", "A", "1")]
    has_outputs = column_names.matching(names + sides, column_names.CANDIDATE + column_names.TEXT)
    if has_outputs or options.candidate or options.pair or options.system_columns:
        return tables
    free = {name for table in tables for name in table.columns}
    free -= set(column_names.named_columns(options))
    return [t if t in others else t.renamed(dict.fromkeys(free, "candidate")) for t in tables]


FORMAT = Format(Content, _detect, _read, options=("delimiter", "quoting"), finish=_finish)
