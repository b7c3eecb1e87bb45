"""Runs the manual's examples: each page in a folder of its own, block by block."""

import re
import shlex
from pathlib import Path

import pytest

from metaeval.cli.main import main
from tools import write_options_page, write_results_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def steps(page):
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            yield "file", (title, text)
        elif language == "python":
            yield "python", text
        elif language == "sh":
            lines = text.replace("\\\n", " ").splitlines()
            yield from (("command", line) for line in lines if line.startswith("metaeval"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
@pytest.mark.parametrize("page", [p for p in PAGES if any(steps(p))], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("METAEVAL_DATA", raising=False)
    names = {"__name__": "example"}
    for kind, step in steps(page):
        if kind == "file":
            Path(step[0]).write_text(step[1], encoding="utf-8")
        elif kind == "python":
            exec(compile(step, str(page), "exec"), names)
        else:
            main(shlex.split(step, comments=True)[1:])


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """Those that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("reports/*.md"))],
    ids=lambda page: page.name,
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_options_page_is_current():
    written = write_options_page.PAGE.read_text(encoding="utf-8")
    assert written == write_options_page.options_page(), "run tools/write_options_page.py"


def test_the_results_page_is_current():
    written = write_results_page.PAGE.read_text(encoding="utf-8")
    assert written == write_results_page.results_page(), "run tools/write_results_page.py"
