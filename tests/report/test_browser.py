import shutil

import pandas as pd
import pytest

import metaeval
from metaeval.files import escape_cell
from tests.studies import MARKUP, rated_outputs

playwright = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH"),
]

QUIET = ["background-networking", "component-update", "gpu", "quic", "sync"]
ROWS = ".explorer tbody tr"
# Chooses each metric and system as a reader would, and reports what the table then shows.
TRY_EVERY_FILTER = """() => {
  const {metric, system} = document.querySelector(".explorer form").elements;
  const pick = (select, value) => {
    select.value = value;
    select.dispatchEvent(new Event("input", {bubbles: true}));
  };
  const values = (select) => [...select.options].map((option) => option.value).filter(Boolean);
  return values(metric).flatMap((name) => {
    pick(metric, name);
    return values(system).map((each) => {
      pick(system, each);
      const shown = [...document.querySelectorAll(".explorer tbody .system")];
      const count = (selector) => document.querySelectorAll(".explorer " + selector).length;
      const systems = [...new Set(shown.map((cell) => cell.textContent))];
      return [name, each, systems, count("circle[data-output]"), count("tbody .reason")];
    });
  });
}"""


@pytest.fixture(scope="module")
def results():
    return metaeval.evaluate(rated_outputs(), ["rougeL", "chrf"], scores="judge", draws=50)


@pytest.fixture(scope="module")
def address(results, tmp_path_factory):
    return (results.save(tmp_path_factory.mktemp("report")) / "report.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=[f"--disable-{flag}" for flag in QUIET]
        )


@pytest.fixture
def page(browser, address):
    """The report. Any console message, script error or request fails the test that uses it."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert messages == []
    assert [
        url for url in requests if not url.startswith("data:") and "/report.html" not in url
    ] == []


def unfold(page):
    page.evaluate("document.querySelectorAll('main details').forEach(part => part.open = true)")


def control(page, name):
    return page.locator(f".explorer [name={name}]")


def saved_outputs(page):
    with page.expect_download() as saving:
        page.locator(".explorer").get_by_role("button", name="Save CSV").click()
    return pd.read_csv(saving.value.path(), keep_default_na=False)


def test_a_header_sorts_its_table_both_ways(page):
    table = page.locator("table").first

    def column(number):
        return table.locator(f"td:nth-child({number})").all_inner_texts()

    table.get_by_role("button", name="Sort by Metric").click()
    assert column(1) == ["chrf", "judge", "length", "rougeL"]
    for descending in (True, False):
        table.get_by_role("button", name="Sort by Pearson").click()
        values = [float(text.replace("−", "-")) for text in column(2)]
        assert values == sorted(set(values), reverse=descending)


def test_every_metric_and_system_of_summeval_has_its_outputs_and_reasons(page, summeval, tmp_path):
    page.goto((summeval.save(tmp_path) / "report.html").as_uri())
    control(page, "dimension").select_option("fluency")
    found = page.evaluate(TRY_EVERY_FILTER)
    assert len(found) == 7 * 16
    for metric, system, systems_shown, points, reasons in found:
        assert (systems_shown, points) == ([system], 100), metric
        assert reasons or metric == "length", (metric, system)


def test_the_plot_the_table_and_the_filters_are_linked(page, results):
    control(page, "metric").select_option("judge")
    control(page, "error").select_option("high")
    assert set(page.locator(f"{ROWS} .tag").all_inner_texts()) == {"too kind"}
    worst = results.disagreements.query("metric == 'judge' and kind == 'overrated'").iloc[0]
    shown = page.locator(f"{ROWS}[data-output='{worst['output']}']")
    score, rating = (
        float(text.split()[0].replace("−", "-"))
        for text in shown.locator(".number").all_inner_texts()
    )
    assert (score, rating) == (worst["score"], worst["rating"])

    control(page, "error").select_option("")
    control(page, "slice").select_option(index=1)
    points = page.locator("circle[data-output]")
    assert points.count() == results.slices.query("by != 'system'")["n"].iloc[0]
    control(page, "slice").select_option("")
    control(page, "search").fill("@17")
    assert page.locator(ROWS).count() == points.count() == 5
    chosen = points.last.get_attribute("data-output")
    points.last.dispatch_event("click")
    assert page.locator(ROWS).first.get_attribute("data-output") == chosen


def test_the_explorer_saves_every_filtered_row_with_one_field_a_column(page, results):
    control(page, "metric").select_option("judge")
    control(page, "system").select_option("=1+1")
    saved = saved_outputs(page).sort_values("row")
    held = results.outputs.query("system == '=1+1'").sort_values("row")
    assert len(saved) == len(held) > page.locator(ROWS).count()
    for column in ("item", "system", "candidate"):
        assert saved[column].tolist() == list(map(escape_cell, held[column]))
    assert saved["score"].tolist() == held["score of judge"].tolist()
    assert saved["score"].min() < 0


def test_errors_follow_the_stated_rule_and_the_examples_where_lower_is_better(page, tmp_path):
    frame = rated_outputs(["a", "b", "c"]).assign(errors=lambda rows: 5 - rows["rating"])
    results = metaeval.evaluate(frame, "wer", rating="errors", lower_is_better="errors", draws=0)
    page.goto((results.save(tmp_path) / "report.html").as_uri())
    control(page, "metric").select_option("wer")
    for part in ("svg", "thead"):
        assert page.locator(f".explorer {part}").text_content().count("lower is better") == 2
    saved = saved_outputs(page).set_index("row")
    score, rating = -saved["score"], -saved["rating"]
    gap = saved["score_percentile"] - saved["rating_percentile"]
    kind = (gap >= 10) & (score > score.min()) & (rating < rating.max())
    harsh = (gap <= -10) & (score < score.max()) & (rating > rating.min())
    for tag, stated, name in (("too kind", kind, "overrated"), ("too harsh", harsh, "underrated")):
        assert saved["error"].eq(tag).tolist() == stated.tolist()
        examples = results.disagreements.query(f"metric == 'wer' and kind == '{name}'")
        assert set(saved["error"][examples["row"]]) == {tag}


def test_a_loser_with_the_better_score_is_saved_as_too_kind_beside_its_rival(page, tmp_path):
    pairs = pd.DataFrame({"item": range(30), "model_a": "p", "model_b": "q", "reference": "a b c"})
    pairs = pairs.assign(candidate_a="a b c", candidate_b="a x x", winner=list("AAB") * 10)
    results = metaeval.evaluate(pairs, "wer", draws=0)
    page.goto((results.save(tmp_path) / "report.html").as_uri())
    control(page, "metric").select_option("wer")
    control(page, "error").select_option(label="too kind")
    saved = saved_outputs(page)[["system", "score", "wins", "losses", "rival_candidate"]]
    assert saved.to_numpy().tolist() == [["p", 0, 0, 1, "a x x"]] * 10


def test_the_address_keeps_the_section_and_filters_and_back_restores_them(page):
    control(page, "metric").select_option("chrf")
    control(page, "system").select_option(MARKUP)
    filtered, rows = page.url, page.locator(ROWS).all_inner_texts()
    page.get_by_role("link", name="Ranking systems").click()
    assert "#ranking-systems?metric=chrf" in page.url
    page.go_back()
    page.go_back()
    assert [control(page, name).input_value() for name in ("metric", "system")] == ["chrf", ""]
    assert page.locator(ROWS).all_inner_texts() != rows
    page.goto(filtered)
    page.reload()
    assert page.locator(ROWS).all_inner_texts() == rows
    playwright.expect(control(page, "system")).to_be_in_viewport()


def test_the_contents_come_first_and_reach_every_section(page):
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Contents"
    links = page.locator("nav li a")
    sections = page.locator("main :is(section, details)")
    assert links.count() == sections.count() > 8
    for link, section in zip(links.all(), sections.all(), strict=True):
        link.dispatch_event("click")
        playwright.expect(section.locator("h2").first).to_be_in_viewport()
        assert section.evaluate("part => part.open ?? true")


def test_markup_in_a_candidate_or_a_system_name_shows_as_text(page):
    unfold(page)
    assert page.get_by_role("cell", name=MARKUP, exact=True).count() > 0
    for texts in ("article:visible dd", f"{ROWS} dd"):
        assert MARKUP in page.locator(texts).first.inner_text()
    assert page.locator("img:not(figure img)").count() == 0
    assert page.locator("script").count() == 2


def test_every_figure_loads_and_figures_and_tables_can_be_saved(page):
    unfold(page)
    images = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.alt])")
    assert len(images) >= 6
    assert all(width > 0 and alt for width, alt in images)
    for button, start in {"SVG": b"<svg", "PNG": b"\x89PNG", "CSV": b"Metric,Pearson,"}.items():
        with page.expect_download() as saving:
            page.get_by_role("button", name=f"Save {button}").first.click()
        assert saving.value.path().read_bytes().startswith(start)


def test_a_phone_has_no_sideways_page_and_keeps_the_first_column(page):
    page.set_viewport_size({"width": 390, "height": 800})
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    table = page.locator(".table .scroll").first
    cell = table.locator("td").first
    before = cell.bounding_box()["x"]
    assert table.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 50
    assert cell.bounding_box()["x"] == pytest.approx(before, abs=1)


def test_only_what_is_cut_off_says_that_it_scrolls(page):
    cue = page.locator("figure").first.locator(".cue")
    playwright.expect(cue).to_be_hidden()
    page.set_viewport_size({"width": 280, "height": 800})
    playwright.expect(cue).to_be_visible()


def test_printing_unfolds_the_detail_and_keeps_the_headers(page):
    assert page.locator("main details:not([open])").count() > 0
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert page.locator("main details:not([open])").count() == 0
    assert all(map(str.strip, page.locator("th").all_inner_texts()))
    # Only a header group that cannot break is repeated on each sheet.
    styles = "heads => heads.map(getComputedStyle).map(own => own.display + ' ' + own.breakInside)"
    assert set(page.locator("thead").evaluate_all(styles)) == {"table-header-group avoid"}


def test_the_page_reads_without_javascript(browser, address):
    page = browser.new_page(java_script_enabled=False)
    page.goto(address)
    page.get_by_role("heading", name="The largest disagreements").click()
    assert page.locator("article:visible").count() >= 6
    assert page.locator("form:visible").count() == 0
    page.close()
