import errno
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from metaeval import InputError
from metaeval.study.results import folder as folders
from metaeval.study.results.folder import MANIFEST, check_destination, recover, replacing_results

OLD = {"report.html": "old", "scores.csv": "old", "figures/gone.svg": "old"}
NEW = {"report.html": "new", "scores.csv": "new", "figures/added.svg": "new"}


def save(folder, files):
    with replacing_results(folder) as new:
        for name, text in files.items():
            (new / name).parent.mkdir(exist_ok=True)
            (new / name).write_text(text)
        manifest = {"format_version": 1, "files": folders.file_hashes(new)}
        (new / MANIFEST).write_text(json.dumps(manifest))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def fail_at_rename(step, fault, patch):
    replace, calls = Path.replace, iter(range(1000))

    def faulty(path, target):
        if next(calls) == step:
            fault()
        return replace(path, target)

    patch(Path, "rename", faulty)
    patch(Path, "replace", faulty)


# One marks the new results complete, one sets the edited file aside, and four move the files in.
RENAMES = range(6)
MINE = {"figures/mine.svg": "mine", "scores.csv": "edited"}
BEFORE, AFTER = OLD | MINE, NEW | {"figures/mine.svg": "mine", "scores.edited-1.csv": "edited"}


@pytest.fixture
def used(tmp_path):
    """Earlier results, with a file that the user added and one that they edited."""
    save(tmp_path / "out", OLD)
    for name, text in MINE.items():
        (tmp_path / "out" / name).write_text(text)
    return tmp_path / "out"


def test_no_emptied_folder_is_left_behind(tmp_path):
    save(tmp_path, OLD)
    save(tmp_path, {"report.html": "new"})
    assert {path.name for path in tmp_path.iterdir()} == {"report.html", MANIFEST}


def test_new_results_replace_the_old_and_leave_other_files(tmp_path):
    save(tmp_path, OLD)
    mine = {"notes.txt": "mine", "figures/mine.svg": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    save(tmp_path, NEW)
    assert contents(tmp_path) == NEW | mine


@pytest.mark.parametrize("name", ["scores.csv", "figures/added.svg", MANIFEST])
def test_a_file_of_the_users_is_never_replaced(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="is in the way"):
        save(tmp_path, NEW)
    assert [p.read_text() for p in tmp_path.rglob("*") if p.is_file()] == ["mine"]


def test_a_result_file_that_was_edited_is_kept_as_a_copy(tmp_path):
    save(tmp_path, OLD)
    (tmp_path / "scores.csv").write_text("with my own column")
    save(tmp_path, NEW)
    assert contents(tmp_path) == NEW | {"scores.edited-1.csv": "with my own column"}


def test_a_manifest_cannot_claim_a_file_outside_its_folder(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "out").mkdir()
    manifest = {"format_version": 1, "files": {"../mine.txt": ""}}
    (tmp_path / "out" / MANIFEST).write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="is in the way"):
        save(tmp_path / "out", NEW)
    assert (tmp_path / "mine.txt").read_text() == "mine"


@pytest.mark.parametrize("step", RENAMES)
@pytest.mark.parametrize(
    ("fault", "reported"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (PermissionError(errno.EACCES, "No"), InputError)],
)
def test_a_fault_at_any_step_leaves_whole_results(used, monkeypatch, step, fault, reported):
    def fail():
        raise fault

    fail_at_rename(step, fail, monkeypatch.setattr)
    with pytest.raises(reported):
        save(used, NEW)
    assert contents(used) == (BEFORE if step < 1 else AFTER)
    assert json.loads((used / MANIFEST).read_text())["files"].keys() == set(
        OLD if step < 1 else NEW
    )
    assert list(used.parent.iterdir()) == [used]


def die_at_rename(folder, step):
    fail_at_rename(step, lambda: os.kill(os.getpid(), signal.SIGKILL), setattr)
    save(Path(folder), NEW)


@pytest.mark.slow
@pytest.mark.parametrize("step", RENAMES)
def test_after_a_kill_the_next_reader_finds_whole_results(used, step):
    code = f"import {__name__} as test; test.die_at_rename({str(used)!r}, {step})"
    killed = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[3])
    assert killed.returncode == -signal.SIGKILL
    assert (used / MANIFEST).exists() == (step < 2)
    (recover if step else check_destination)(used)
    assert contents(used) == (BEFORE if step < 1 else AFTER)
    assert list(used.parent.iterdir()) == [used]


def test_two_runs_with_one_destination_take_turns(used):
    second = threading.Thread(target=save, args=(used, NEW))
    with replacing_results(used) as new:
        second.start()
        (new / MANIFEST).write_text(json.dumps({"format_version": 1, "files": {}}))
    second.join()
    assert contents(used) == AFTER
    assert list(used.parent.iterdir()) == [used]


def test_a_private_folder_stays_private_and_a_link_to_it_stays_a_link(used, tmp_path):
    used.chmod(0o700)
    (tmp_path / "link").symlink_to(used)
    save(tmp_path / "link", NEW)
    assert contents(used) == AFTER
    assert used.stat().st_mode & 0o777 == 0o700
    assert (tmp_path / "link").is_symlink()


def test_results_can_be_saved_to_the_working_directory(used, monkeypatch):
    monkeypatch.chdir(used)
    save(Path(), NEW)
    assert contents(Path()) == AFTER


def test_a_first_run_that_fails_leaves_no_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing_results(tmp_path / "a" / "b"):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_a_place_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match=r"Cannot write .*--out"):
        check_destination(tmp_path / "file" / "out")
