import re
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import metaeval
from metaeval import load, sample
from tests.data.sheets.helpers import judged_outputs

playwright = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH"),
]

MARKUP = "</script><img src=x onerror=alert(1)><!--<script> &amp; {{ 1 }}"
BLOCK_STORAGE = """for (const name of ["localStorage", "sessionStorage"]) {
  Object.defineProperty(window, name, {get() { throw new DOMException("", "SecurityError"); }});
}"""


@pytest.fixture
def computer(browser):
    """Makes a browser profile. Any console message, script error or request fails the test."""
    made, messages, requests = [], [], []

    def computer(**settings):
        made.append(context := browser.new_context(**settings))
        context.on("console", lambda message: messages.append(message.text))
        context.on("weberror", lambda error: messages.append(str(error.error)))
        context.on("request", lambda request: requests.append(request.url))
        return context

    yield computer
    for context in made:
        context.close()
    assert messages == []
    assert [url for url in requests if not re.match(r"data:|file:.*\.html$", url)] == []


@pytest.fixture
def outputs(write):
    """Each item has an image, whose width is 100 more than its number."""
    frame = judged_outputs(8)
    for item in range(8):
        Image.new("RGB", (100 + item, 50)).save(f"q{item}.png")
    frame.assign(image=frame["item"] + ".png").to_csv("outputs.csv", index=False)


def tab(context, rater="", name="sheet.html"):
    page = context.new_page()
    page.goto(Path(name).resolve().as_uri())
    if rater:
        page.keyboard.type(rater + "\n")
    return page


def numbers(page):
    return [int(text.split()[-1]) for text in page.locator(".rated").all_text_contents()]


def rate(page, times, keys):
    """Press the keys for each output's number. Return the numbers in the order of their showing."""
    seen = []
    for _ in range(times):
        seen += (shown := numbers(page))
        page.keyboard.type(str(keys(*shown)))
    return seen


def saved(page, name=""):
    with page.expect_download() as saving:
        page.keyboard.press("Control+s")
    saving.value.save_as(name := name or saving.value.suggested_filename)
    return name


def given(*files):
    """Each rating, by the output's number."""
    ratings = load(["outputs.csv", *files]).ratings
    return {(row.rater, row.dimension, row.candidate): row.value for row in ratings.itertuples()}


def test_two_raters_ratings_reach_the_right_systems(outputs, computer):
    sample("outputs.csv", "sheet.html", rate=["wit", "truth"], rating_range=(1, 5))
    keys = {"Ann": lambda n: f"{n % 5 + 1}{5 - n % 2}", "=Bo": lambda n: f"{n % 3 + 1}{2 - n % 2}"}
    shared = computer()
    ann, bo = tab(shared, "Ann"), tab(shared, "=Bo")
    orders = {"Ann": rate(ann, 7, keys["Ann"]), "=Bo": rate(bo, 3, keys["=Bo"])}
    ann.reload()
    assert ann.text_content("#position") == "8 of 16"
    assert ann.text_content("#status") == "Ann: 7 not saved to a file"
    width = ann.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)")
    assert width == 100 + numbers(ann)[0] // 2
    ann.keyboard.type('cToo "curt", 1; 2\n')
    orders["Ann"] += rate(ann, 9, keys["Ann"])
    bo.close()
    bo = tab(shared)
    bo.get_by_role("button", name="Continue as =Bo (3 done").click()
    orders["=Bo"] += rate(bo, 13, keys["=Bo"])
    assert orders["Ann"] != orders["=Bo"]
    files = [saved(ann), saved(bo)]
    assert ann.text_content("#status") == "Ann: all saved"

    assert given(*files) == {
        (rater, name, number): int(key)
        for rater in keys
        for number in range(16)
        for name, key in zip(("wit", "truth"), keys[rater](number), strict=True)
    }
    results = metaeval.run(files, metrics="chrf", draws=20, out="results")
    held = results.outputs.merge(results.output_ratings.query("dimension == 'truth'"), on="output")
    assert set(zip(held["system"], held["rating"], strict=True)) == {
        ("secret-ant", 3.5),
        ("secret-bee", 2.5),
    }
    report = tab(shared, name="results/report.html")
    report.evaluate("document.querySelectorAll('main details').forEach(part => part.open = true)")
    report.locator(".explorer [name=search]").fill("curt")
    (row,) = report.locator(".explorer tbody tr").all_text_contents()
    assert f"answer {orders['Ann'][7]}" in row
    assert 'Ann: Too "curt", 1; 2' in row


def test_votes_follow_the_outputs_whichever_side_they_were_on(outputs, computer):
    sample("outputs.csv", "sheet.html", pairs=True)
    files, sides = [], []
    for rater in ("Ann", "Bo"):
        page = tab(computer(), rater)
        page.keyboard.type("cA is odd\n")
        first = numbers(page)[0]
        seen = rate(page, 4, lambda a, b: "t" if a < 2 else "a" if a < b else "b")
        page.reload()
        seen += rate(page, 4, lambda a, b: "t" if a < 2 else "a" if a < b else "b")
        files.append(saved(page))
        sides.append(set(seen[::2]))
        comments = load(["outputs.csv", files[-1]]).candidates["comments"]
        assert comments[first] == f"{rater}: A is odd (This one was A.)"
    assert sides[0] != sides[1]
    back = load(files)
    systems = back.candidates["system"]
    winners = (
        systems[vote.a if vote.value > 0 else vote.b] if vote.value else "tie"
        for vote in back.preferences.itertuples()
    )
    assert Counter(winners) == {"secret-ant": 14, "tie": 2}


def test_without_storage_the_page_says_so_and_a_file_carries_the_work_on(outputs, computer):
    sample("outputs.csv", "sheet.html")
    sample("outputs.csv", "other.html", seed=1)
    blocked = computer()
    blocked.add_init_script(BLOCK_STORAGE)
    page = tab(blocked, "Ann")
    assert page.is_visible("#no-storage")
    rate(page, 5, lambda n: 1 + n % 2)
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    asked.value.dismiss()
    early = saved(page, "early.csv")

    elsewhere = computer()
    other, page = tab(elsewhere, name="other.html"), tab(elsewhere)
    assert not page.is_visible("#no-storage")
    other.set_input_files("#load", early)
    playwright.expect(other.locator("#problem")).to_contain_text("belongs to another sheet")
    pd.read_csv(early).to_csv("resaved.csv", sep=";", index=False)
    page.set_input_files("#load", "resaved.csv")
    playwright.expect(page.locator("#position")).to_have_text("6 of 16")
    rate(page, 11, lambda n: 1 + n % 2)
    assert given(saved(page)) == {("Ann", "rating", n): n % 2 for n in range(16)}


def test_no_tab_sheet_or_older_file_undoes_a_rating(outputs, computer):
    sample("outputs.csv", "sheet.html", rating_range=(0, 9))
    sample("outputs.csv", "other.html", rating_range=(0, 9), seed=1)
    shared = computer()
    one, two = tab(shared, "Ann"), tab(shared, " ann ")
    first, second, third = rate(one, 3, lambda _: 0)
    old = saved(one, "old.csv")
    rate(two, 1, lambda _: 7)
    rate(tab(shared, "Ann", "other.html"), 5, lambda _: 9)
    one.keyboard.press("ArrowLeft")
    one.keyboard.type("4s")
    playwright.expect(one.locator("#status")).to_have_text("Ann: 3 not saved to a file")
    one.click("#menu")
    one.set_input_files("#load", old)
    playwright.expect(one.locator("#position")).to_be_visible()  # The file has been read.
    playwright.expect(one.locator("#position")).to_have_text("5 of 16")
    assert given(saved(one)) == {
        ("Ann", "rating", number): value for number, value in ((first, 7), (second, 0), (third, 4))
    }


def test_a_long_range_on_a_phone_with_texts_that_stay_text(write, computer):
    texts = [MARKUP, "Zoom " + "שלום, עולם! " * 300, "x" * 500]
    pd.DataFrame({"item": range(3), "source": texts, "candidate": texts}).to_csv("outputs.csv")
    options = {"rate": MARKUP, "rating_range": (0, 100), "higher_is_better": MARKUP}
    sample("outputs.csv", "sheet.html", instructions=write("rules.txt", MARKUP), **options)
    page = tab(computer(viewport={"width": 360, "height": 640}, is_mobile=True, has_touch=True))
    assert page.text_content("#instructions") == MARKUP
    page.keyboard.type("Ann\n")
    for _ in texts:
        number = texts.index(page.text_content(".rated"))
        direction = page.locator(".rated div").evaluate("text => getComputedStyle(text).direction")
        assert direction == ("rtl" if number == 1 else "ltr")
        assert (
            page.evaluate("[innerWidth, document.getElementById('work').scrollWidth]") == [360] * 2
        )
        for value in ("101", f"{number}0.5"):
            page.fill("#number", value)
            page.get_by_role("button", name="Rate", exact=True).tap()
    assert list(map(given(saved(page)).get, [("Ann", MARKUP, n) for n in range(3)])) == [
        0.5,
        10.5,
        20.5,
    ]


def test_on_a_phone_the_next_output_below_a_long_source_is_in_view(write, computer):
    judged_outputs(2).assign(source="A long story. " * 300).to_csv("outputs.csv", index=False)
    sample("outputs.csv", "sheet.html")
    page = tab(computer(viewport={"width": 360, "height": 640}, is_mobile=True), "Ann")
    page.keyboard.type("1")
    playwright.expect(page.locator(".rated")).to_be_in_viewport(ratio=0.9)
