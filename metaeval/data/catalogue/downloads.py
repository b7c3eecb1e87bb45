"""Finds an entry's files: under METAEVAL_DATA, then in the cache, then at their pinned address."""

import os
from pathlib import Path
from urllib.parse import quote

from metaeval.data.catalogue.entry import Entry, RemoteFile
from metaeval.errors import InputError
from metaeval.files import cache_folder, file_sha256
from metaeval.progress import Progress

_TIMEOUT_SECONDS = 30


def locate_files(entry: Entry, progress: Progress) -> tuple[dict[str, Path], dict[str, str]]:
    """Return the checked path of each file by its declared name, and the hashes of those read."""
    found = {file: local_copy(entry, file) for file in entry.files}
    paths = {file: path for file, path in found.items() if path}
    hashes = {file: _verify(file, path) for file, path in paths.items()}
    if missing := [file for file in entry.files if file not in paths]:
        with progress.stage(f"Downloading {entry.name}", len(missing)) as advance:
            for file in missing:
                paths[file] = _download(entry, file, still_missing=len(entry.files) - len(paths))
                hashes[file] = file_sha256(paths[file])
                advance(1)
    return (
        {file.name: paths[file] for file in entry.files},
        {_identity(file, paths[file])[0]: hashes[file] for file in entry.files},
    )


def local_copy(entry: Entry, file: RemoteFile) -> Path | None:
    """Where the file already lies, unchecked."""
    names = [file.name, file.stand_in[0]] if file.stand_in else [file.name]
    places = (folder / name for folder in _folders(entry, file) for name in names)
    # Unlike Path.is_file, this does not raise where a folder cannot be entered.
    return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113


def address(file: RemoteFile, mirror: str | None = None) -> str:
    return f"{(mirror or file.host).rstrip('/')}/{quote(file.path)}"


def _folders(entry: Entry, file: RemoteFile) -> list[Path]:
    """The user's own folder, if there is one, and last the cache."""
    own = os.environ.get("METAEVAL_DATA")
    roots = [Path(own).expanduser()] if own else []
    return [root / (file.folder or entry.folder) for root in (*roots, cache_folder() / "datasets")]


def _identity(file: RemoteFile, path: Path) -> tuple[str, str | None]:
    """The name and the due SHA-256 of what lies at `path`: the file, or its stand-in."""
    if file.stand_in and path.name == file.stand_in[0]:
        return file.stand_in
    return file.name, file.sha256


def _verify(file: RemoteFile, path: Path) -> str:
    _, due = _identity(file, path)
    try:
        sha256 = file_sha256(path)
        if due and sha256 != due:
            raise ValueError(f"its SHA-256 is {sha256}, not {due}")
        if file.check:
            file.check(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not the published file: {error}. "
            f"Move it away to have {address(file)} downloaded."
        ) from None
    return sha256


def _download(entry: Entry, file: RemoteFile, still_missing: int) -> Path:
    import pooch

    folders = _folders(entry, file)
    target = folders[-1] / file.name
    url = address(file, os.environ.get("METAEVAL_MIRROR"))

    def fetch(url: str, scratch: str, _: object) -> None:
        # pooch moves the scratch file into place only if this returns and the checksum is right.
        pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, scratch, None)
        if file.check:
            file.check(Path(scratch))

    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        pooch.retrieve(url, file.sha256, target.name, target.parent, downloader=fetch)
    except (OSError, ValueError) as error:
        others = (
            f" (`metaeval datasets {entry.name}` lists every file)" if still_missing > 1 else ""
        )
        raise InputError(
            f"Cannot download {url}: {_cause(error, file, target)}. "
            f"Try again, or save {address(file)} as {folders[0] / file.name}{others}."
        ) from None
    finally:
        logger.disabled = was_disabled
    return target


def _cause(error: Exception, file: RemoteFile, target: Path) -> str:
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, exceptions.ChunkedEncodingError):
        return "the transfer was cut short"
    if isinstance(error, exceptions.RequestException):
        if isinstance(error, ValueError):
            return "METAEVAL_MIRROR is not an http or https address"
        return "the server cannot be reached"
    if isinstance(error, OSError):
        return f"{target.parent} cannot be written, so set METAEVAL_CACHE to another folder"
    if file.sha256:
        return f"what arrived does not have the SHA-256 {file.sha256}"
    return f"what arrived is not the published file: {error}"
