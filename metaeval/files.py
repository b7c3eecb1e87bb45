"""Writing files safely: whole or not at all, and with text that no spreadsheet will run."""

import errno
import hashlib
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from metaeval.errors import InputError

# A signed number is no formula. Leading apostrophes are matched so that the escape is reversible.
_FORMULA = re.compile(r"'*(?![+-]\d+(\.\d+)?\Z)[=+\-@\t\r]")
_SURROGATES = re.compile(r"[\udc80-\udcff]+")


def escape_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return "'" + text if _FORMULA.match(text) else text


def is_formula(text: str) -> bool:
    """Whether a spreadsheet would run the text."""
    return not text.startswith("'") and bool(_FORMULA.match(text))


def unescape_cell(text: str) -> str:
    """Undo `escape_cell`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def encodable(text: str) -> str:
    """Text that UTF-8 can hold. A file name in another encoding reaches Python as surrogates."""
    if text.isascii():
        return text
    return _SURROGATES.sub(
        lambda run: run[0].encode("utf-8", "surrogateescape").decode("utf-8", "replace"), text
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has written it."""
    scratch = path.with_name(f".{path.stem}.{os.getpid()}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error


def check_writable(path: Path, flag: str = "--out") -> None:
    """Refuse, before any slow work, a file that `replacing` could not write."""
    try:
        if path.is_file() or not path.exists():  # A pipe or a device is written to directly.
            folder = next(each for each in Path(os.path.realpath(path)).parents if each.exists())
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise unwritable(path, error, flag) from error


def unwritable(path: Path, error: OSError, flag: str = "--out") -> Exception:
    """A full or failing disk stays an OSError. Anything else is a bad choice of place."""
    problem = f"Cannot write {path}: {error.strerror or error}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
        return OSError(error.errno, f"{problem} Free some space, or choose another {flag}.")
    return InputError(f"{problem} Choose another place with {flag}.")


def cache_folder() -> Path:
    """Where downloads and cached scores are kept."""
    return Path(os.environ.get("METAEVAL_CACHE") or platformdirs.user_cache_dir("metaeval"))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def typed_path(path: Path) -> str:
    """From the working folder: results get passed on, and where that lies is nobody's business."""
    try:
        name = os.path.relpath(path)
    except ValueError:  # It is on another drive.
        name = str(path)
    return f"./{name}" if name.startswith("-") else name
