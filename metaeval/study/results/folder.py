"""Replaces a results folder as a whole, or not at all.

The new results are written beside the folder, in `NAME.metaeval-saving/new`. Two renames then move
the folder to `NAME.metaeval-saving/old`, and the new one to its place. Whatever in the old folder
is the user's follows. If the process is killed, the next one to use the folder clears up.
"""

import itertools
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from metaeval.errors import InputError
from metaeval.files import file_sha256, unwritable

MANIFEST = "results.json"
_ALWAYS_WRITTEN = ("report.html", "report.md", "scores.csv", "correlations.csv", "comparisons.csv")


def check_destination(folder: Path) -> None:
    """Refuse, before any slow work, a folder that results could not be saved to."""
    with _staging(folder):
        _refuse_others_files(folder, _ALWAYS_WRITTEN)


@contextmanager
def replacing_results(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to fill. Its manifest must list its files, as `file_hashes` does."""
    with _staging(folder) as (new, old):
        yield new
        _refuse_others_files(folder, _listed(new))
        place = folder.resolve()
        if place.exists():
            place.rename(old)
        new.rename(place)


def recover(folder: Path) -> None:
    """Before reading: wait for a run that is saving here, or clear up after one that was killed."""
    if _workspace_of(folder.resolve()).exists():
        with suppress(PermissionError), _workspace(folder.resolve()):
            pass


def file_hashes(folder: Path) -> dict[str, str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_sha256(path) for path in files}


@contextmanager
def _staging(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Yield an empty folder for the new results, and the path to which the old may be moved."""
    missing = [path for path in folder.parents if not os.path.lexists(path)]
    try:
        place = folder.resolve()
        _refuse_unmovable(folder, place)
        with _workspace(place) as (new, old):
            new.mkdir()
            if place.exists():  # The same people may read it as before.
                shutil.copystat(place, new)
                with suppress(OSError, AttributeError):
                    os.chown(new, -1, place.stat().st_gid)
            yield new, old
    except OSError as error:
        raise unwritable(folder, error) from error
    finally:
        _remove_empty(missing)


def _refuse_unmovable(folder: Path, place: Path) -> None:
    if Path.cwd().is_relative_to(place):
        reason, remedy = "you are working in it", "Run metaeval from outside it, or choose"
    elif os.path.ismount(place):
        reason, remedy = "it is a mount point", "Choose"
    elif place.exists() and not (place.is_dir() and os.access(place, os.W_OK)):
        raise InputError(
            f"Cannot write {folder}: it is no folder that you may change. Choose another place "
            "with --out."
        )
    else:
        return
    raise InputError(
        f"Cannot write {folder}: a results folder is replaced as a whole, and {reason}. "
        f"{remedy} a folder inside it, as in --out {folder / 'results'}."
    )


def _workspace_of(folder: Path) -> Path:
    return folder.parent / f"{folder.name}.metaeval-saving"


@contextmanager
def _workspace(folder: Path) -> Iterator[tuple[Path, Path]]:
    workspace = _workspace_of(folder)
    new, old = workspace / "new", workspace / "old"
    with _locked(workspace):
        _clear_up(folder, new, old)
        try:
            yield new, old
            _clear_up(folder, new, old)
        finally:  # Also if it was the clearing up that was interrupted.
            _clear_up(folder, new, old)
            _remove_empty([workspace])


@contextmanager
def _locked(workspace: Path) -> Iterator[None]:
    """Make the workspace. Two runs that want it take turns, where the system has such locks."""
    if sys.platform == "win32":
        workspace.mkdir(parents=True, exist_ok=True)
        yield
        return
    import fcntl

    while True:
        workspace.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(workspace, os.O_RDONLY)
        try:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            # The run that held the lock has removed the folder that it was on.
            if workspace.exists() and os.path.samestat(os.fstat(descriptor), workspace.stat()):
                yield
                return
        finally:
            os.close(descriptor)


def _clear_up(folder: Path, new: Path, old: Path) -> None:
    """This can be cut short at any point, and run again."""
    if old.exists() and (new.exists() or not folder.exists()):
        old.rename(folder)
    elif old.exists():
        try:
            _remove_our_files(old)
            _move_into(old, folder)
        except OSError as error:
            raise InputError(
                f"{folder} has its new results, but {error.filename} could not be moved back into "
                f"it: {error.strerror}. Move what is yours out of {old.parent}, and remove that."
            ) from error
    if new.exists():
        shutil.rmtree(new)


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


def _move_into(source: Path, target: Path) -> None:
    for path in list(source.iterdir()):
        place = target / path.name
        if place.is_dir() and path.is_dir() and not path.is_symlink():
            _move_into(path, place)
        else:
            path.rename(_unused_name(place) if os.path.lexists(place) else place)
    source.rmdir()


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


def _not_ours(path: Path) -> InputError:
    return InputError(
        f"{path} is in the way, and is not a file that metaeval can tell it wrote. "
        "Move it, or choose another folder with --out."
    )


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
