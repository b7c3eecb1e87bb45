"""The files within a tar or zip archive. Nothing is written to disk."""

import io
import lzma
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from metaeval.data.read.content import Content
from metaeval.errors import InputError
from metaeval.prose import some
from metaeval.wording import reading

_ZSTANDARD = 93
_MOST_FILES = 1000
_NO_DATA = re.compile(r"(^|/)(\.[^./]|__MACOSX/|(readme|licen[cs]e|notice)[^/]*$)", re.I)
_DATA = re.compile(r"\.([ct]sv|jsonl?|xlsx?|ods|parquet|txt)(\.gz)?$", re.I)
_SPREADSHEET_PARTS = {"[Content_Types].xml", "mimetype"}


def is_archive(content: Content) -> bool:
    names = zip_names(content)
    return content.head[257:262] == b"ustar" or bool(names and _SPREADSHEET_PARTS.isdisjoint(names))


def unpack(content: Content, notes: list[str]) -> list[Content]:
    """An archive's tables and texts or, if no suffix shows any, all files but the README's kind."""
    members = read_members(content, _data_files(file_names(content), content, notes))
    if nested := next(filter(is_archive, members), None):
        raise InputError(f"{nested.name} is an archive within an archive. Unpack the outer one.")
    return members if members[1:] else [replace(members[0], name=content.name)]


def file_names(content: Content) -> list[str]:
    """Without folders, hidden files, and the README's kind."""
    if not (names := zip_names(content)):
        with _tar(content) as (_, files):
            names = list(files)
    return sorted(name for name in names if not name.endswith("/") and not _NO_DATA.search(name))


def read_members(content: Content, names: list[str]) -> list[Content]:
    if content.is_zip:
        members = list(zip_members(content, names))
    else:
        with _tar(content) as (archive, files):
            content.check_unpacked(sum(member.size for member in files.values()))
            # A compressed stream starts again to go back, so they are read in its own order.
            streams = {name: archive.extractfile(files[name]) for name in names}
            data = {name: one.read() for name in files if (one := streams.get(name))}
            members = [content.member(name, data[name]) for name in names]
    content.check_unpacked(sum(member.size for member in members))
    return members


@contextmanager
def _tar(content: Content) -> Iterator[tuple[tarfile.TarFile, dict[str, tarfile.TarInfo]]]:
    with _unpacking(content) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        yield archive, {member.name: member for member in archive if member.isfile()}


def _data_files(found: list[str], content: Content, notes: list[str]) -> list[str]:
    if not found:
        raise InputError(f"{content.name} is an archive with no file of data in it.")
    if len(found) > _MOST_FILES:
        raise InputError(
            f"{content.name} holds {some(found, 3)}. Unpack it, and name the files or the folder "
            "to read."
        )
    chosen = list(filter(_DATA.search, found)) or found
    if len(found) > 1:
        notes.append(reading.archive_read(content.name, chosen, sorted({*found} - {*chosen})))
    return chosen


def zip_names(content: Content) -> list[str]:
    """The names within a zip file. Any other file has none."""
    if not content.is_zip:
        return []
    with _unpacking(content) as stream, zipfile.ZipFile(stream) as archive:
        return list(dict.fromkeys(archive.namelist()))


def zip_members(content: Content, names: Iterable[str]) -> Iterator[Content]:
    with _unpacking(content) as stream, zipfile.ZipFile(stream) as archive:
        members = list(map(archive.getinfo, names))
        content.check_unpacked(sum(member.file_size for member in members))
        for member in members:
            if member.compress_type == _ZSTANDARD:
                yield content.member(member.filename, _read_zstandard(stream, member))
                continue
            with archive.open(member) as opened:
                # A size bounds the memory, even where the member is larger than it claims.
                yield content.member(member.filename, opened.read(member.file_size))


def _read_zstandard(stream: IO[bytes], member: zipfile.ZipInfo) -> bytes:
    """zipfile reads this method only from Python 3.14."""
    import pyarrow

    stream.seek(member.header_offset + 26)  # The lengths of the two fields before the data.
    stream.seek(sum(struct.unpack("<HH", stream.read(4))), io.SEEK_CUR)
    packed = pyarrow.BufferReader(stream.read(member.compress_size))
    data: bytes = pyarrow.CompressedInputStream(packed, "zstd").read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile
    return data


@contextmanager
def _unpacking(content: Content) -> Iterator[IO[bytes]]:
    damage = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, struct.error)
    with content.binary() as stream:
        try:
            yield stream
        except InputError:
            raise
        except (*damage, EOFError, OSError, RuntimeError, ValueError, OverflowError) as error:
            raise InputError(
                f"{content.name} is damaged, cut short or locked with a password. Fetch or save it "
                "again."
            ) from error
