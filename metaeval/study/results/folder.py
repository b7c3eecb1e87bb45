"""Replaces the results in a folder as a whole, or not at all.

The new results are written to a hidden folder inside it. One rename marks them as complete, and
only then do they take the old ones' place. If the process is killed, the next one to use the folder
throws away results that are not complete, and moves in those that are.
"""

import itertools
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from metaeval.errors import InputError
from metaeval.files import file_sha256, unwritable

MANIFEST = "results.json"
_PARTIAL, _COMPLETE = ".metaeval-partial", ".metaeval-complete"


def check_destination(folder: Path, names: Iterable[str] = (), is_hidden: bool = False) -> None:
    """Refuse, before any slow work, a folder that files of these names could not be saved to."""
    with _staging(folder):
        _refuse_others_files(folder, names)
        if is_hidden:
            _refuse_text_left_behind(folder)


@contextmanager
def replacing_results(folder: Path, is_hidden: bool = False) -> Iterator[Path]:
    """Yield an empty folder to fill. Its manifest must list its files, as `file_hashes` does."""
    with _staging(folder) as new:
        yield new
        _refuse_others_files(folder, _listed(new))
        if is_hidden:
            _refuse_text_left_behind(folder)
        new.rename(folder / _COMPLETE)
        _clear_up(folder)


def recover(folder: Path) -> None:
    """Before reading: wait for a run that is saving here, or finish for one that was killed."""
    if (folder / _COMPLETE).exists():
        with locked(folder):
            _clear_up(folder)


def file_hashes(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_sha256(path) for path in files}


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            _clear_up(folder)
            try:
                (folder / _PARTIAL).mkdir()
                yield folder / _PARTIAL
            finally:
                _clear_up(folder)
    except OSError as error:
        raise unwritable(folder, error) from error
    finally:
        _remove_empty(missing)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make two runs with one destination take turns, where the system has such locks."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _clear_up(folder: Path) -> None:
    """This can be cut short at any point, and run again. The manifest arrives last."""
    new = folder / _COMPLETE
    if (new / MANIFEST).exists():
        _remove_our_files(folder)
        for name in [*_listed(new), MANIFEST]:
            if (new / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (new / name).replace(folder / name)
    for hidden in (new, folder / _PARTIAL):
        if hidden.exists():
            shutil.rmtree(hidden)


def _remove_our_files(folder: Path) -> None:
    for name, sha256 in _listed(folder).items():
        path = folder / name
        if path.is_file() and file_sha256(path) == sha256:
            path.unlink()
        elif path.is_file():  # Someone changed it, so it holds work that must survive.
            path.rename(_unused_name(path))
        # A study's folder is named after the data, so it must not outlive its files.
        _remove_empty(folder / parent for parent in PurePosixPath(name).parents[:-1])
    (folder / MANIFEST).unlink(missing_ok=True)


def _unused_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{n}") for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _listed(folder: Path) -> dict[str, str]:
    """The files that metaeval wrote in this folder, with their hashes."""
    if not (folder / MANIFEST).exists():
        return {}
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        files = dict(manifest["files"]) if "format_version" in manifest else None
    except (ValueError, KeyError, TypeError):
        files = None
    if files is None or not all(map(_stays_inside, files)):
        raise _not_ours(folder / MANIFEST)
    return files


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return not (path.is_absolute() or ".." in path.parts or "\\" in name or ":" in name)


def _refuse_others_files(folder: Path, names: Iterable[str]) -> None:
    ours = _listed(folder)
    for name in names:
        path = folder / name
        if os.path.lexists(path) and not (name in ours and path.is_file()):
            raise _not_ours(path)
        for parent in (folder / each for each in PurePosixPath(name).parents[:-1]):
            if os.path.lexists(parent) and not parent.is_dir():
                raise _not_ours(parent)


def _refuse_text_left_behind(folder: Path) -> None:
    """What stays of earlier results with text, such as an edited table, would pass for hidden."""
    ours = _listed(folder)
    if not ours or json.loads((folder / MANIFEST).read_bytes()).get("is_hidden"):
        return
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if name == MANIFEST or name.startswith(_PARTIAL) or path.is_dir():
            continue
        if name not in ours or ours[name] != file_sha256(path):
            raise InputError(
                f"{path} was added or edited beside results that have the data's text, and would "
                "stay among the hidden ones. Move it, or choose another folder with --out."
            )


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"{path} is in the way, and is not a file that metaeval can tell it wrote. "
        "Move it, or choose another folder with --out."
    )


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
