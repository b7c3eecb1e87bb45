"""The bytes of an input, unpacked within the limit, and the text that they spell."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from metaeval.data.options import ReadOptions
from metaeval.data.table import File
from metaeval.errors import InputError
from metaeval.wording import reading

_BLOCK = 1 << 20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# How each kind of compressed file starts, and what opens it.
_PACKED: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
# Western text has no word of accents alone, and no Ž, Š, ‡ or the like after a small letter.
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{4}|[\x80-\xff]{6}|[a-z][\x83\x87-\x8a\x8c\x8e\x9f]")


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
        return Path(re.sub(r"\.(gz|bz2|xz)$", "", self.path.name.lower())).suffix

    def file(self, unit: str, likely_decimal: str | None = None) -> File:
        decimal = self.options.decimal
        return File(self.name, unit, self.path.parent, decimal or likely_decimal, bool(decimal))

    def sha256(self) -> str:
        with _reading(self.name), self._raw() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    @cached_property
    def head(self) -> bytes:
        with self.binary() as stream:
            return stream.read(1 << 16)

    @property
    def is_zip(self) -> bool:
        return self.head.startswith(b"PK\3\4")

    def _raw(self) -> io.BufferedReader | io.BytesIO:
        return self.path.open("rb") if self.held is None else io.BytesIO(self.held)

    @cached_property
    def _opener(self) -> Callable[..., Any] | None:
        with self._raw() as raw:
            start = raw.read(10)
        return next((opener for mark, opener in _PACKED.items() if re.match(mark, start)), None)

    @cached_property
    def size(self) -> int:
        """The bytes that it unpacks to, which are within the limit."""
        with _reading(self.name), self._raw() as raw:
            if not self._opener:
                return raw.seek(0, io.SEEK_END)
            size = 0
            with self._opener(raw) as stream:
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
        with _reading(self.name), self._raw() as raw:
            self.check_unpacked(self.size if self._opener else 0)
            yield self._opener(raw) if self._opener else raw

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """Lines end at LF, CRLF or CR, and never at U+2028 or another character of a text."""
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self.binary() as stream, io.TextIOWrapper(stream, codec, newline=newline) as text:
            yield text

    @cached_property
    def encoding(self) -> str:
        stated = self._stated_encoding()
        failure = self._first_undecodable(stated or "utf-8")
        if failure is None:
            return stated or "utf-8"
        if not stated and self._is_western():
            return "windows-1252"
        raise InputError(
            f"{self.name}, line {failure}: this is not {(stated or 'UTF-8').upper()} text. Save "
            "the file as UTF-8, or name its encoding with --encoding (such as cp1251 or shift_jis)."
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """The encoding, where it is a guess, with a word by which to judge it."""
        if self.is_zip or self.encoding != "windows-1252" or self.options.encoding:
            return ()
        with self.text() as text:
            line = next(line for line in text if not line.isascii())
        word = re.findall(r"\w{0,15}[^\x00-\x7f]\w{0,15}", line)[0]
        return (reading.encoding_guessed(self.name, word),)

    def _stated_encoding(self) -> str | None:
        if self.options.encoding:
            try:
                b"\0\0\0\0".decode(self.options.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f"--encoding {self.options.encoding!r} is unknown. Try utf-8 or cp1252."
                ) from None
            return codecs.lookup(self.options.encoding).name
        if self.head.startswith(codecs.BOM_UTF8):
            return "utf-8"
        for mark, encoding in _MARKS.items():
            if self.head.startswith(mark):
                return encoding
        # UTF-16 without a mark: a header's letters have a zero in every second byte.
        for zeros, encoding in ((self.head[1:8:2], "utf-16-le"), (self.head[0:8:2], "utf-16-be")):
            if zeros == b"\0\0\0\0":
                return encoding
        return None

    def _blocks(self) -> Iterator[bytes]:
        with self.binary() as stream:
            yield from iter(lambda: stream.read(_BLOCK), b"")

    def _first_undecodable(self, encoding: str) -> int | None:
        """The number of the first line that is not in this encoding."""
        decoder = codecs.getincrementaldecoder(encoding)()
        passed = 0

        def line_after(blocks: int) -> int:
            """Counting lines is slower than decoding, so it waits until one is wanted."""
            texts = codecs.iterdecode(islice(self._blocks(), blocks), encoding, "replace")
            return 1 + sum(text.count("\n") for text in texts)

        try:
            for block in self._blocks():
                decoder.decode(block)
                passed += 1
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line_after(passed) + error.object[: error.start].count(b"\n")
        except UnicodeError:
            return line_after(passed)
        return None

    def _is_western(self) -> bool:
        """Whether Windows-1252 is a fair guess: the file is not damaged UTF-8 or another script."""
        if self._first_undecodable("cp1252") is not None:
            return False
        accents = in_utf8 = 0
        for block in self._blocks():
            if _NOT_WESTERN.search(block) or b"\0" in block:
                return False
            accents += len(block) - len(block.decode("ascii", "ignore"))
            in_utf8 += sum(map(len, _UTF8_CHARACTER.findall(block)))
        return in_utf8 < 0.2 * accents


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{name} is compressed, and damaged or cut. Fetch it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
