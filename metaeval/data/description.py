"""What `metaeval check` prints: how the input was read, and a study to start from."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from textwrap import indent, wrap
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import tomli_w

from metaeval.arrays import Floats
from metaeval.data import column_names
from metaeval.data.dataset import (
    Dataset,
    differs_by_dimension,
    holds_votes,
    read_column,
    score_reader,
)
from metaeval.data.decisions import EACH_FILE, REPEATED_ROW, Layout, TableLayout, describe_items
from metaeval.data.layout.roles import may_be_people
from metaeval.data.options import ReadOptions
from metaeval.data.sources import Source, is_catalogue_name, list_inputs, nested_tables
from metaeval.data.table import POSITION, shown
from metaeval.errors import InputError
from metaeval.prose import counted, in_prose, some

_WIDEST_NAME = 50
_WIDTH = 100
# Of dimensions, of columns and of raters, so that all fits on a screen or two.
_MOST_LISTED = 12
# Looking for grades in a column of long texts is slow, and both the description and the study ask.
_NUMBERS: WeakKeyDictionary[Dataset, dict[str, Floats]] = WeakKeyDictionary()


def describe_reading(dataset: Dataset) -> str:
    sections = [[f"{dataset.name}: {dataset.summary}"]]
    layout = dataset.reading.layout
    for table in layout.tables:
        roles = {role: some(columns, 12) for role, columns in table.roles.by_role().items()}
        heading = f"{table.name}: {table.how}; {counted(table.rows, 'row')}"
        sections.append([heading, *_aligned(roles | dict(_decisions(layout, table)))])
    first = {
        str(role): some(map(shown, value), 3) if isinstance(value, tuple) else shown(value, 70)
        for role, value in dataset.candidates.iloc[0].items()
        if role not in ("row", "stratum_size", "comments")
    }
    dimensions = [*dataset.dimensions, *dataset.nominal_dimensions]
    others = _other_columns(dataset)
    for title, lines in (
        ("Ratings", _first_few(_dimensions(dataset), dimensions)),
        ("Cells of ratings", _aligned(dict(_account(dataset)))),
        ("Other columns, for --score and --by", _first_few(_described(dataset, others), others)),
        ("Not found, and how to name it if the input has it", _aligned(dict(_not_found(dataset)))),
        ("Who is who, which no report shows", _real_raters(dataset)),
        ("First candidate", _aligned(first)),
        ("Notes", [f"  - {note}" for note in dataset.notes]),
    ):
        if lines:
            sections.append([title, *lines])
    return "\n\n".join("\n".join(section) for section in sections)


def _decisions(layout: Layout, table: TableLayout) -> Iterator[tuple[str, str]]:
    """The layout in words, each part with the option that states it."""
    roles = table.roles
    if table.each_file:
        yield "each file", f"{EACH_FILE[table.each_file]} (--each-file {table.each_file})"
    if table.join_keys:
        option = "--by-position" if table.join_keys[0][0] == POSITION else "--join-on"
        yield "joined on", f"{some(name for _, name in table.join_keys)} ({option})"
    else:
        columns = table.candidate_key
        key = f"the rows with the same {some(columns, 6) if columns[6:] else in_prose(columns)}"
        alone = "each side of a row" if roles.votes else "each row"
        yield "one candidate", key if table.candidate_key else alone
        if layout.items_from:
            rule = describe_items(layout.items_from, roles.inputs)
            yield "one item", f"{rule} (--items-from {layout.items_from})"
        if layout.document:
            yield "one document", f"the items with the same {layout.document} (--document)"
    if table.sorted_columns:
        yield "no one's own", f"{some(table.sorted_columns)}, which are sorted within every row"
    if meaning := table.repeated_rows:
        yield "a repeated row", f"{REPEATED_ROW[meaning]} (--repeated-rows {meaning})"


def _not_found(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """The options that a reader needs next, where columns are left over for them."""
    tables = dataset.reading.layout.tables
    if not tables or not _other_columns(dataset):
        return
    if not dataset.has("candidate"):
        yield "the output", "--candidate COLUMN"
        yield "two a row", "--pair COLUMN for each; --best COLUMN if that one always wins"
        yield "several a row", "--system-column NAME for each"
    if not dataset.judgments:
        yield "ratings", "--rating COLUMN for each quality, or --rater-column COLUMN for each rater"
        yield "several of both", "--rating NAME, for NAME_1, NAME_2 or rater1.NAME, rater2.NAME"
    if dataset.reading.layout.items_from:
        yield "the item", "--item COLUMN, which all outputs for one input share"
    if not dataset.has("document") and dataset.count("item") > 2:
        yield "the document", "--document COLUMN, if items come in groups such as talks"
    if not dataset.has("system") and not any(table.roles.votes for table in tables):
        yield "the system", "--system COLUMN"
    if any(table.repeated_rows == "ratings" and not _names_raters(table) for table in tables):
        yield "the rater", "--rater COLUMN; --dimension COLUMN if rows rate different qualities"


def _names_raters(table: TableLayout) -> bool:
    roles = table.roles
    return bool(roles.rater) or any(rating.rater for rating in roles.ratings + roles.votes)


def _aligned(entries: Mapping[str, str]) -> list[str]:
    width = max((len(name) for name in entries if len(name) <= _WIDEST_NAME), default=0)
    return [f"  {name:{width}}  {text}" for name, text in entries.items()]


def _first_few(entries: Iterator[tuple[str, str]], names: Sequence[str]) -> list[str]:
    """A line for each of the first entries, and only the names of some more."""
    lines = _aligned(dict(islice(entries, _MOST_LISTED)))
    if rest := names[_MOST_LISTED:]:
        lines += _wrapped(f"Also: {some(rest, 2 * _MOST_LISTED)}")
    return lines


def _wrapped(text: str) -> list[str]:
    return wrap(text, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)


def _account(dataset: Dataset) -> Iterator[tuple[str, str]]:
    account = dataset.reading.account
    if not account.read or not dataset.reading.layout.tables:
        return
    yield "read", f"{account.read:,}"
    if account.left_out:
        yield "left out", "; ".join(f"{n:,} {reason}" for reason, n in account.left_out.items())
    if account.shared:
        yield "shared", f"{account.shared:,} more, for candidates with the same text"
    if account.ranked:
        yield "ranked", f"{account.ranked:,} more, as the votes that rankings imply"
    yield "kept", f"{account.kept:,}"


def _dimensions(dataset: Dataset) -> Iterator[tuple[str, str]]:
    for name, rows in dataset.ratings.groupby("dimension", sort=False):
        rated = rows["candidate"].nunique()
        good = "lower" if name in dataset.lower_is_better else "higher"
        yield (
            str(name),
            f"{counted(len(rows), 'rating')} of {counted(rated, 'candidate')}"
            f"{_by_whom(rows)}, from {rows['value'].min():g} to {rows['value'].max():g}, "
            f"mean {rows['value'].mean():.6g}; {good} is better",
        )
    for name, rows in dataset.preferences.groupby("dimension", sort=False):
        a, tie, b = (int((rows["value"] == value).sum()) for value in (1, 0, -1))
        yield (
            str(name),
            f"{counted(len(rows), 'preference')}{_by_whom(rows)}: {a:,} for A, {b:,} for B, "
            f"{counted(tie, 'tie')}",
        )
    for name, rows in dataset.nominal.groupby("dimension", sort=False):
        classes = some(map(shown, rows["value"].value_counts().index), 8)
        yield str(name), f"{counted(len(rows), 'label')}{_by_whom(rows)}, in no order: {classes}"


def _real_raters(dataset: Dataset) -> list[str]:
    rated = dataset.ratings, dataset.preferences, dataset.nominal
    raters = {rater for frame in rated for rater in frame["rater"].unique()}
    names = {new: real for real, new in dataset.reading.pseudonyms.items() if new in raters}
    lines = _aligned(names)[:_MOST_LISTED]
    if len(names) > len(lines):
        lines.append(
            f"  and {len(names) - len(lines):,} more, in the order of their ids. "
            "metaeval.load(...).reading.pseudonyms has all."
        )
    return lines


def _by_whom(rows: pd.DataFrame) -> str:
    raters = set(rows["rater"]) - {""}
    return f" by {counted(len(raters), 'rater')}" if raters else ""


def _other_columns(dataset: Dataset) -> list[str]:
    rated = {r.column for table in dataset.reading.layout.tables for r in table.roles.ratings}
    return [name for name in map(str, dataset.extra.columns) if name not in rated]


def _described(dataset: Dataset, columns: Sequence[str]) -> Iterator[tuple[str, str]]:
    for name in columns:
        if name in dataset.reading.conflicts and not _holds_numbers(dataset, name):
            if holds_votes(dataset, name):
                use = "can only be a judge's votes, or describe the pair for --by"
            elif differs_by_dimension(dataset, name):
                use = "can only be a score or a judge"
            else:
                use = "cannot be used"
            yield name, f"has no single value for a candidate, and so {use}"
        elif holds_votes(dataset, name) and _holds_numbers(dataset, name):
            yield name, "votes, if it is named as a score or a judge"
        elif _holds_numbers(dataset, name):
            values = _numbers(dataset, name)
            empty = f", {gaps:,} without one" if (gaps := int(np.isnan(values).sum())) else ""
            yield name, f"numbers from {np.nanmin(values):g} to {np.nanmax(values):g}{empty}"
        else:
            labels = dict.fromkeys(dataset.labels(name))
            yield (
                name,
                f"{counted(len(labels), 'value')}: {some((shown(v, 20) for v in labels), 3)}",
            )


def _numbers(dataset: Dataset, name: str) -> Floats:
    found = _NUMBERS.setdefault(dataset, {})
    if name not in found:
        try:
            found[name] = read_column(dataset, name, score_reader(dataset)).values
        except InputError:
            found[name] = np.empty(0)
    return found[name]


def _holds_numbers(dataset: Dataset, name: str) -> bool:
    return not np.isnan(_numbers(dataset, name)).all()


def _scored_columns(dataset: Dataset) -> list[str]:
    """The other columns that hold numbers and are neither ids nor, by their names, ratings."""
    layout = dataset.reading.layout
    taken = {layout.document, *(name for table in layout.tables for name in table.roles.taken)}
    return [
        name
        for name in map(str, dataset.extra.columns)
        if not (name in taken or column_names.is_bookkeeping(name) or may_be_people(name))
        and _holds_numbers(dataset, name)
    ]


def describe_other_tables(source: Source, options: ReadOptions, dataset: Dataset) -> str:
    """The tables that nested JSON may hold beside the one that was read."""
    if options.records or not dataset.reading.layout.tables:
        return ""
    lines = []
    for name, offers in nested_tables(source, options).items():
        lines += ["", f"Other tables in {name}", *(f"  {offer}" for offer in offers)]
    return "".join(f"\n{line}" for line in lines)


def starter_study(source: Source, options: ReadOptions, dataset: Dataset) -> str:
    """A study in TOML that reads the input the same way. Its paths are absolute."""
    inputs = [
        one if one == "-" or is_catalogue_name(one) else str(Path(one).expanduser().absolute())
        for one in list_inputs(source)
        if not isinstance(one, pd.DataFrame)
    ]
    lines = [_toml("input", inputs)]
    if "\ufffd" in lines[0]:
        lines[0] += "  # TOML cannot spell a name that is not UTF-8: rename the file."
    inferred = dataset.reading.layout.as_options()
    for name, field in ReadOptions.model_fields.items():
        given = getattr(options, name)
        value = inferred.get(name) if given == field.default else given
        if isinstance(value, Mapping):
            # As dotted keys: a [table] would take in whatever is written below it.
            lines += [f"{name}.{_toml(column, values)}" for column, values in value.items()]
        elif value or value == "":
            lines.append(_toml(name, value))
    if not dataset.dimensions and dataset.nominal.empty:
        lines.append('# rating = ["NAME"]  # No ratings were found. `metaeval score` needs none.')
    if dataset.has("candidate"):
        lines.append('# metrics = ["bleu", "chrf", "rougeL"]  # Default: those that suit the data.')
    if scored := _scored_columns(dataset):
        # Without text, scored columns are all that there is to study.
        first = _toml("scores", scored[: 2 * _MOST_LISTED])
        lines.append(indent(first, "# " if dataset.has("candidate") else ""))
        if rest := scored[2 * _MOST_LISTED :]:
            lines.append(
                f"# {len(rest):,} more hold numbers. A pattern such as 'Bleu_*' names many."
            )
    return "\n".join(lines) + "\n"


def _toml(key: str, value: object) -> str:
    """A list of one is written as that value, which every option takes."""
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    text = tomli_w.dumps({key: value}).removesuffix("\n")
    if isinstance(value, list | tuple):
        text = _packed(text)
    # Under a C locale, a path's bytes come as surrogates.
    return text.encode(errors="surrogateescape").decode(errors="replace")


def _packed(array: str) -> str:
    """An array that has a line for each value, with as many on a line as fit."""
    opening, *values = (line.strip() for line in array.split("\n")[:-1] or [array[:-1]])
    lines = [opening]
    for value in values:
        if len(lines[-1]) + len(value) >= _WIDTH:
            lines.append("   ")
        lines[-1] += value if lines[-1].endswith("[") else f" {value}"
    return "\n".join(lines).removesuffix(",") + "]"
