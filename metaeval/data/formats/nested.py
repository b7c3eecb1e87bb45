"""JSON whose rows lie where `--records` says."""

from dataclasses import replace

from metaeval.data.formats.base import Format, Inputs
from metaeval.data.read import records
from metaeval.data.read.content import Content
from metaeval.data.table import Table
from metaeval.errors import InputError
from metaeval.prose import counted


def _read(first: Content, inputs: Inputs) -> list[Content | Table]:
    """One path holds for each file in which it finds rows. Of several, "" is a file without one."""
    files, paths = inputs.gather(first, _detect), inputs.options.records
    if len(paths) not in (1, len(files)):
        raise InputError(
            f"--records is given {len(paths)} times for {counted(len(files), 'JSON file')}. Give "
            'it once, or once for each in order, with "" for a file that needs none.'
        )
    each = zip(files, paths if paths[1:] else paths * len(files), strict=True)
    tables = [records.read_path(file, path) if path else None for file, path in each]
    for file, path, table in zip(files, paths, tables, strict=False):
        if path and not (table if paths[1:] else any(tables)):
            raise records.no_table(file, f"has nothing at {path!r}")
    plain = first.options.model_copy(update={"records": ()})
    return [
        table.with_columns() if table else replace(file, options=plain)
        for file, table in zip(files, tables, strict=True)
    ]


def _detect(content: Content) -> bool:
    return bool(content.options.records) and records.is_json(content)


FORMAT = Format(Content, _detect, _read, options=("records",))
