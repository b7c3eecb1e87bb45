"""A large, regular CSV or TSV file, parsed a column at a time by Arrow.

Arrow forgives what the csv module refuses, and cannot number a faulty row. So it gets only files
that both would read alike, and any other goes row by row.
"""

import codecs
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np

from metaeval.data.groups import Cells
from metaeval.data.read.content import Content

# Below this many bytes, starting Arrow costs more than it saves.
LEAST_BYTES = 2_000_000
_BLOCK = 1 << 20
_BLOCKS_AT_ONCE = 16
_THREADS = 2
_LONGEST_ROW = 1 << 26


def read_columns(content: Content, delimiter: str, quoted: bool, width: int) -> list[Cells] | None:
    """The cells under the first row, by column. None unless every row has `width` of them."""
    if content.encoding != "utf-8" or not "\t" <= delimiter <= "~" or width < 2:
        return None
    with content.binary() as stream:
        if len(stream.read(LEAST_BYTES)) < LEAST_BYTES:
            return None
    import pyarrow as pa
    from pyarrow import csv

    names = [str(position) for position in range(width)]
    parsing = csv.ParseOptions(
        delimiter=delimiter,
        quote_char=quoted and '"',
        newlines_in_values=True,
        ignore_empty_lines=False,
    )
    as_text = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
    )
    # Arrow's own pool would keep the file's size for the rest of the run.
    pool = pa.system_memory_pool()

    def parse(block: bytes) -> Any:
        if not _is_sound(block, delimiter, quoted):
            return None
        if quoted and b'"' in block:  # Arrow would keep a CRLF that stands inside a cell.
            block = block.replace(b"\r\n", b"\n")
        reading = csv.ReadOptions(use_threads=False, column_names=names, block_size=len(block) + 1)
        try:
            return csv.read_csv(pa.py_buffer(block), reading, parsing, as_text, pool)
        except pa.ArrowInvalid:
            return None

    with ThreadPoolExecutor(_THREADS) as threads:
        pieces, blocks = [], _whole_rows(content, quoted)
        while some := list(threads.map(parse, islice(blocks, _BLOCKS_AT_ONCE))):
            if any(piece is None for piece in some):
                return None
            pieces += some
        columns = pa.concat_tables(pieces).columns
        pieces.clear()
        return list(threads.map(lambda column: _cells(column, pool)[1:], _emptying(columns)))


def _emptying(columns: list[Any]) -> Iterator[Any]:
    """So that each column's memory is freed as soon as it has been read."""
    while columns:
        yield columns.pop(0)


def _cells(column: Any, pool: Any) -> Cells:
    """One Python string for each distinct cell, shared by the rows that hold it."""
    from pyarrow import compute

    chunks = compute.dictionary_encode(column, memory_pool=pool).chunks
    distinct: Cells = chunks[0].dictionary.to_numpy(zero_copy_only=False)
    return distinct.take(np.concatenate([chunk.indices.to_numpy() for chunk in chunks]))


def _whole_rows(content: Content, quoted: bool) -> Iterator[bytes]:
    """Blocks that are cut outside quotes, unless a quote seems never to close."""
    with content.binary() as stream:
        start = stream.read(3).removeprefix(codecs.BOM_UTF8)
        while block := b"".join([start, stream.read(_BLOCK), stream.readline()]):
            is_open, start = quoted and b'"' in block and block.count(b'"') % 2, b""
            rest = bytearray()
            while is_open and len(rest) < _LONGEST_ROW and (line := stream.readline()):
                rest += line
                is_open ^= line.count(b'"') % 2
            yield block + rest if rest else block


def _is_sound(block: bytes, delimiter: str, quoted: bool) -> bool:
    """Whether quotes only wrap a cell or are doubled in one, and no character trips Arrow."""
    if b"\0" in block or block.startswith(codecs.BOM_UTF8) or block.endswith(b"\r"):
        return False
    data = np.frombuffer(block, np.uint8)
    if b"\r" in block and (data[np.flatnonzero(data == ord("\r")) + 1] != ord("\n")).any():
        return False
    if not quoted or b'"' not in block:
        return True
    data = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    outside = np.concatenate([data[quotes[0::2] - 1], data[quotes[1::2] + 1]])
    allowed = list(f'{delimiter}"\r\n'.encode())
    return len(quotes) % 2 == 0 and bool(np.isin(outside, allowed).all())
