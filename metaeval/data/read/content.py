"""The bytes of an input, unpacked within the limit, and the text that they spell."""

import codecs
import hashlib
import io
import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from xopen import xopen

from metaeval.data.options import ReadOptions
from metaeval.data.table import File
from metaeval.errors import InputError
from metaeval.findings import Finding, mark_quoted, notice

COMPRESSED = r"\.gz|\.bz2|\.xz|\.zst"
_BLOCK = 1 << 20
# What other code pages look like when they are read as Windows-1252. charset-normalizer lets them
# pass where few of a file's letters are foreign, as in a table.
_NOT_WESTERN = re.compile(
    r"""
      [À-ÿ]{4} | [^\x00-\x7f]{6} | \b[À-ÖØ-öø-ÿ]{2,3}\b   # Cyrillic, Greek, Chinese and others
    | [aeiouy]³ | [³¹][a-z] | [a-z]¿[a-z]                 # Polish ł, ą and ż
    | [ìù][a-z] | õ[^e]                                   # Czech ě and ů, Hungarian ő
    | [a-z][ƒ‡ˆ‰ŠŒŽŸ]                                     # Mac Roman
    | ^ï»¿ | \x00                                         # Damaged Unicode
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, eq=False)
class Content:
    """A file, read in pieces so that a large one is never in memory twice.

    held: the bytes of standard input or a pipe, which can be read only once, or of a file
        within an archive.
    """

    name: str
    path: Path
    options: ReadOptions
    held: bytes | None = None

    @classmethod
    def of(cls, source: str | Path, options: ReadOptions) -> "Content":
        if str(source) == "-":
            return cls("standard input", Path("stdin"), options, sys.stdin.buffer.read())
        path = Path(source).expanduser()
        with _reading(str(source)):
            return cls(str(source), path, options, None if path.is_file() else path.read_bytes())

    def member(self, name: str, data: bytes) -> "Content":
        """A file within this archive."""
        name = name.encode(errors="replace").decode()
        path = self.path.parent / PurePosixPath(name).name
        return Content(f"{self.name}/{' '.join(name.split())}", path, self.options, data)

    @property
    def suffix(self) -> str:
        return Path(re.sub(f"({COMPRESSED})$", "", self.path.name.lower())).suffix

    @property
    def stem(self) -> str:
        return Path(re.sub(f"(?i)({COMPRESSED})$", "", self.path.name)).stem

    def file(self, unit: str, likely_decimal: str | None = None) -> File:
        decimal = self.options.decimal
        return File(self.name, unit, self.path.parent, decimal or likely_decimal, bool(decimal))

    def sha256(self) -> str:
        with _reading(self.name), self._raw() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def _raw(self) -> io.BufferedReader | io.BytesIO:
        if self.held is not None:
            return io.BytesIO(self.held)
        file = io.FileIO(self.path)
        file.name = ""  # xopen would trust a suffix, and a browser may have unpacked the file.
        return io.BufferedReader(file)

    @cached_property
    def size(self) -> int:
        """The bytes that it unpacks to, which are within the limit."""
        with _reading(self.name), self._raw() as raw, xopen(raw, "rb", threads=0) as stream:
            if stream is raw:
                return raw.seek(0, io.SEEK_END)
            size = 0
            with unpacking(f"{self.name} is compressed, and damaged or cut. Fetch it again."):
                while block := stream.read(_BLOCK):
                    size += len(block)
                    self.check_unpacked(size)
        return size

    def check_unpacked(self, size: int) -> None:
        if size > self.options.max_unpacked_mb * 1_000_000:
            raise InputError(
                f"{self.name} unpacks to more than {self.options.max_unpacked_mb:,} MB. "
                "Raise the limit with --max-unpacked-mb."
            )

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        _ = self.size  # Nothing is read from a file that is damaged or over the limit.
        with _reading(self.name), self._raw() as raw, xopen(raw, "rb", threads=0) as stream:
            yield stream

    def read(self, size: int = -1) -> bytes:
        with self.binary() as stream:
            return stream.read(size)

    @cached_property
    def head(self) -> bytes:
        return self.read(1 << 16)

    @property
    def is_zip(self) -> bool:
        return self.head.startswith(b"PK\3\4")

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """Lines end at LF, CRLF or CR, and never at U+2028 or another character of a text."""
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self.binary() as stream, io.TextIOWrapper(stream, codec, newline=newline) as text:
            yield text

    @cached_property
    def encoding(self) -> str:
        """The one given, or UTF-8. Only a file that is not UTF-8 is held whole and guessed at."""
        given = _codec(self.options.encoding) if self.options.encoding else None
        expected = given or "utf-8"
        if (given or not _is_wide(self.head)) and self._is_text_in(expected):
            return expected
        data = self.read()
        if not given and (guessed := _guess_encoding(data)):
            return guessed
        raise InputError(
            f"{self.name}, line {_undecodable_line(data, expected)}: this is not "
            f"{expected.upper()} text. Save the file as UTF-8, or name its encoding with "
            "--encoding (such as cp1251 or shift_jis)."
        )

    def _is_text_in(self, encoding: str) -> bool:
        with self.binary() as stream:
            try:
                for _ in codecs.iterdecode(iter(lambda: stream.read(_BLOCK), b""), encoding):
                    pass
            except UnicodeError:
                return False
        return True

    @property
    def notes(self) -> tuple[Finding, ...]:
        """The encoding, where it is a guess, with a word by which to judge it."""
        if self.is_zip or self.options.encoding or self.encoding != "cp1252":
            return ()
        with self.text() as text:
            line = next(line for line in text if not line.isascii())
        word = re.findall(r"\w{0,15}[^\x00-\x7f]\w{0,15}", line)[0]
        guess = (
            f"{self.name} is not UTF-8 and was read as Windows-1252, which gives "
            f"{mark_quoted(word)}. If that is wrong, name the encoding with --encoding."
        )
        return (notice("encoding_guessed", guess),)


def _codec(name: str) -> str:
    try:
        b"\0\0\0\0".decode(name)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {name!r} is unknown. Try utf-8 or cp1252.") from None
    return codecs.lookup(name).name


def _is_wide(data: bytes) -> bool:
    """UTF-16 of plain letters is valid UTF-8 too, with a zero in every second byte."""
    return data[:8].count(0) >= 4


def _guess_encoding(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Nearly any bytes are valid UTF-16. There is no threshold, since outputs may well be a mess.
    unmarked = ["utf_16_le", "utf_16_be"] if _is_wide(data) else ["cp1252"]
    allowed = ["utf_16", "utf_32", *unmarked]
    best = from_bytes(data, cp_isolation=allowed, threshold=math.inf).best()
    if best is None or (best.encoding == "cp1252" and not _is_western(data)):
        return None
    return codecs.lookup(best.encoding).name


def _is_western(data: bytes) -> bool:
    """Whether Windows-1252 is a fair guess: the file is not damaged UTF-8 or another script."""
    plain = len(data.decode("ascii", "ignore"))
    in_utf8 = len(data.decode("utf-8", "ignore").encode()) - plain
    return in_utf8 < 0.2 * (len(data) - plain) and not _NOT_WESTERN.search(data.decode("cp1252"))


def _undecodable_line(data: bytes, encoding: str) -> int:
    try:
        data.decode(encoding)
    except UnicodeError as error:
        return data[: getattr(error, "start", 0)].decode(encoding, "ignore").count("\n") + 1
    return 1


@contextmanager
def unpacking(refusal: str) -> Iterator[None]:
    """Refuse a file that a library cannot unpack. Each has its own errors, and Rust may panic."""
    try:
        yield
    except (InputError, GeneratorExit, KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:
        raise InputError(refusal) from error


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
