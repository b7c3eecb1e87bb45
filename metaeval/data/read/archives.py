"""The files within a tar or zip archive. Nothing is written to disk."""

import re
import sys
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from metaeval.data.read.content import Content, unpacking
from metaeval.errors import InputError
from metaeval.findings import Finding, notice
from metaeval.prose import some

# Inspect packs its logs with Zstandard.
if sys.version_info >= (3, 14):
    from zipfile import ZipFile
else:
    from backports.zstd.zipfile import ZipFile

_MOST_FILES = 1000
_NO_DATA = re.compile(r"(^|/)(\.[^./]|__MACOSX/|(readme|licen[cs]e|notice)[^/]*$)", re.I)
_DATA = re.compile(r"\.([ct]sv|jsonl?|xlsx?|ods|parquet|txt)(\.gz)?$", re.I)
_SPREADSHEET_PARTS = {"[Content_Types].xml", "mimetype"}


def is_archive(content: Content) -> bool:
    names = zip_names(content)
    return content.head[257:262] == b"ustar" or bool(names and _SPREADSHEET_PARTS.isdisjoint(names))


def unpack(content: Content) -> list[Content | Finding]:
    """An archive's tables and texts or, if no suffix shows any, all its files; then any note."""
    found = file_names(content)
    if not found:
        raise InputError(f"{content.name} is an archive with no file of data in it.")
    if len(found) > _MOST_FILES:
        raise InputError(
            f"{content.name} holds {some(found, 3)}. Unpack it, and name the files or the folder "
            "to read."
        )
    chosen = list(filter(_DATA.search, found)) or found
    members = read_members(content, chosen)
    if nested := next(filter(is_archive, members), None):
        raise InputError(f"{nested.name} is an archive within an archive. Unpack the outer one.")
    if len(members) == 1:
        members = [replace(members[0], name=content.name)]
    if len(found) == 1:
        return [*members]
    read = f"From {content.name}, {some(chosen)} {'was' if len(chosen) == 1 else 'were'} read"
    if skipped := sorted({*found} - {*chosen}):
        read += f", and not {some(skipped)}"
    return [*members, notice("archive_read", f"{read}.")]


def file_names(content: Content) -> list[str]:
    """Without folders, hidden files, and the README's kind."""
    if not (names := zip_names(content)):
        with _tar(content) as (_, files):
            names = list(files)
    return sorted(name for name in names if not name.endswith("/") and not _NO_DATA.search(name))


def read_members(content: Content, names: list[str]) -> list[Content]:
    members = list((zip_members if content.is_zip else _tar_members)(content, names))
    content.check_unpacked(sum(member.size for member in members))  # They may be compressed too.
    return members


def zip_names(content: Content) -> list[str]:
    """The names within a zip file. Any other file has none."""
    if not content.is_zip:
        return []
    with _opened(content) as stream, ZipFile(stream) as archive:
        return list(dict.fromkeys(archive.namelist()))


def zip_members(content: Content, names: Iterable[str]) -> Iterator[Content]:
    with _opened(content) as stream, ZipFile(stream) as archive:
        members = list(map(archive.getinfo, names))
        content.check_unpacked(sum(member.file_size for member in members))
        for member in members:
            with archive.open(member) as opened:
                # A size bounds the memory, even where the member is larger than it claims.
                yield content.member(member.filename, opened.read(member.file_size))


def _tar_members(content: Content, names: list[str]) -> list[Content]:
    with _tar(content) as (archive, files):
        content.check_unpacked(sum(member.size for member in files.values()))
        streams = {name: archive.extractfile(files[name]) for name in names}
        # A compressed stream starts again to go back, so they are read in its own order.
        data = {name: stream.read() for name in files if (stream := streams.get(name))}
    return [content.member(name, data[name]) for name in names]


@contextmanager
def _tar(content: Content) -> Iterator[tuple[tarfile.TarFile, dict[str, tarfile.TarInfo]]]:
    with _opened(content) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        yield archive, {member.name: member for member in archive if member.isfile()}


@contextmanager
def _opened(content: Content) -> Iterator[IO[bytes]]:
    problem = "is damaged, cut short or locked with a password. Fetch or save it again."
    with content.binary() as stream, unpacking(f"{content.name} {problem}"):
        yield stream
