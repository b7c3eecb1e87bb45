"""DataFrames, mappings of columns, lists of records and Parquet files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from metaeval.data.groups import cells_of
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content, unpacking
from metaeval.data.read.values import Columns
from metaeval.data.table import File, Locations, Table
from metaeval.errors import InputError
from metaeval.prose import some

_CHUNK = 10_000


def with_frames(source: Any) -> Any:
    """The same input, with each mapping of columns and each list of records as a DataFrame."""
    if isinstance(source, Mapping):
        return _from_columns(source)
    if not isinstance(source, list | tuple):
        return source
    if source and all(isinstance(one, Mapping) and not _holds_columns(one) for one in source):
        return pd.DataFrame(list(map(dict, source)), dtype=object)
    return list(map(with_frames, source))


def _holds_columns(mapping: Mapping[Any, Any]) -> bool:
    return all(map(_is_column, mapping.values()))


def _is_column(values: object) -> bool:
    return pd.api.types.is_list_like(values, allow_sets=False) and not isinstance(values, Mapping)


def _from_columns(mapping: Mapping[Any, Any]) -> pd.DataFrame:
    """pandas would repeat a single value down its column, and so make rows of one record's list."""
    columns = {name: list(values) for name, values in mapping.items() if _is_column(values)}
    for name in mapping:
        if name not in columns:
            raise InputError(
                f"Column {name!r} must be a list with a value for each row. For one record, pass "
                "[record]; for one text, use metaeval.score_text."
            )
    if len(set(map(len, columns.values()))) > 1:
        lengths = some(f"{name}: {len(values)}" for name, values in columns.items())
        raise InputError(
            f"The columns differ in length ({lengths}). Give each a value for every row; a row's "
            "references go in one list."
        )
    refuse_unaligned(mapping.values())
    return pd.DataFrame({name: cells_of(values) for name, values in columns.items()}, dtype=object)


def refuse_unaligned(columns: Iterable[object]) -> None:
    """pandas matches Series by index, so a user may expect that."""
    indexes = [one.index for one in columns if isinstance(one, pd.Series)]
    if any(len(index) == len(indexes[0]) and not index.equals(indexes[0]) for index in indexes):
        raise InputError(
            "These Series have different indexes, and metaeval matches by position. Align them, "
            "or pass .to_numpy() of each."
        )


def read_frame(frame: pd.DataFrame, label: str, options: ReadOptions) -> Table:
    """Rows are numbered from 0, as `iloc` counts them. A named index is a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    file = File(label, decimal=options.decimal, stated=bool(options.decimal), is_frame=True)
    return _table(
        [_name(label) for label in frame.columns],
        lambda column, start: frame.iloc[start : start + _CHUNK, column].tolist(),
        Locations.of(file, range(len(frame))),
        options,
        "DataFrame",
    )


def _name(label: object) -> str:
    """The levels of a pivoted frame's column are joined as those of nested records are."""
    levels = label if isinstance(label, tuple) else (label,)
    return ".".join(filter(None, map(str, levels)))


def is_parquet(content: Content) -> bool:
    return content.head.startswith(b"PAR1") or content.suffix == ".parquet"


def read_parquet(content: Content) -> Table:
    from pyarrow.parquet import ParquetFile

    refusal = f"{content.name} is a damaged or cut Parquet file. Save it again."
    with content.binary() as stream, unpacking(refusal):
        file = ParquetFile(stream)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        content.check_unpacked(sum(group.total_byte_size for group in groups))
        data = file.read(use_threads=False)
        return _table(
            data.column_names,
            lambda column, start: data.column(column).slice(start, _CHUNK).to_pylist(),
            Locations.of(content.file("row"), range(1, len(data) + 1)),
            content.options,
            "Parquet",
        )


def _table(
    names: Sequence[str],
    piece: Callable[[int, int], list[Any]],
    places: Locations,
    options: ReadOptions,
    how: str,
) -> Table:
    name, size = places.files[0].name, len(places.numbers)
    columns = Columns(name, options.max_nesting)
    for position, column in enumerate(names):
        for start in range(0, size, _CHUNK):
            columns.add(column, piece(position, start), start)
    return Table(name, columns.finish(size), places, how, faults=columns.faults)
