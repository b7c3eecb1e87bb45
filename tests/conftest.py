import os
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, laid out as docs/datasets.md says."""
    if not os.environ.get("METAEVAL_DATA"):
        pytest.skip("needs the public data: set METAEVAL_DATA")
    return Path(os.environ["METAEVAL_DATA"]).resolve()


@pytest.fixture(scope="session")
def expected_folder(data_folder):
    """The peers' per-row scores for the public data sets."""
    folder = data_folder.parent / "expected"
    if not folder.is_dir():
        pytest.skip("needs the peers' scores in a folder `expected` beside METAEVAL_DATA")
    return folder


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")
    quiet = ["background-networking", "component-update", "gpu", "quic", "sync"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=[f"--disable-{flag}" for flag in quiet]
        )


@pytest.fixture(scope="session", autouse=True)
def no_real_downloads_or_user_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, socket.socket() as closed:
        # Bound and never listening: a download that a test did not plan is refused at once.
        closed.bind(("127.0.0.1", 0))
        patch.setenv("METAEVAL_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}")
        patch.setenv("METAEVAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A shell's background job ignores it, and so would the runs that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    """Loading a plug-in makes its folder importable, which must not reach later tests."""
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "data_folder" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With METAEVAL_NO_SKIPS set, a skipped test is a failed test."""
    report = yield
    if report.skipped and os.environ.get("METAEVAL_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped although METAEVAL_NO_SKIPS is set: {report.longrepr}"
    return report
