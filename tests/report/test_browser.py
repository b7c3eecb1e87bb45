import io
import re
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

ROWS, RANKING = ".explorer tbody tr", "figure[data-name=ranking]"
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
      const explained = count("tbody tr:nth-child(-n + 3) .reason");
      return [name, each, systems, count("circle[data-output]"), explained];
    });
  });
}"""


@pytest.fixture(scope="module")
def results():
    return metaeval.evaluate(rated_outputs(), ["rougeL", "chrf"], scores="judge", draws=50)


@pytest.fixture(scope="module")
def address(results, tmp_path_factory):
    return (results.save(tmp_path_factory.mktemp("report")) / "report.html").as_uri()


@pytest.fixture
def page(browser, address):
    """The report. Any console message, script error or request fails the test that uses it."""
    page = browser.new_page(
        viewport={"width": 1280, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
    )
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.set_default_timeout(15_000)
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
    unfold(page)
    table = page.locator(RANKING)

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
        assert reasons == (0 if metric == "length" else 3), (metric, system)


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
    page.get_by_role("link", name="Which metric ranks systems best?").click()
    assert "#which-metric-ranks-systems-best?metric=chrf" in page.url
    page.go_back()
    page.go_back()
    assert [control(page, name).input_value() for name in ("metric", "system")] == ["chrf", ""]
    assert page.locator(ROWS).all_inner_texts() != rows
    page.goto(filtered)
    page.reload()
    assert page.locator(ROWS).all_inner_texts() == rows
    playwright.expect(control(page, "system")).to_be_in_viewport()


def shown_outputs(page):
    return page.locator(ROWS).evaluate_all("rows => rows.map(row => +row.dataset.output)")


def test_the_largest_errors_come_first_and_have_the_reasons_that_fit(page, monkeypatch, tmp_path):
    monkeypatch.setattr("metaeval.analyses.diagnosis.explorer.MOST_EXPLAINED", 90)
    results = metaeval.evaluate(rated_outputs(["a", "b", "c"], items=100), "chrf", draws=0)
    page.goto((results.save(tmp_path) / "report.html").as_uri())
    control(page, "metric").select_option("chrf")
    for system in ("", "a", "b", "c"):
        for error in ("high", "low"):
            control(page, "system").select_option(system)
            control(page, "error").select_option(error)
            saved = saved_outputs(page)
            gaps = (saved["score_percentile"] - saved["rating_percentile"]).abs()
            assert gaps.is_monotonic_decreasing
            assert saved["explanation"].head(3).str.contains("precision").all()
    assert "only the largest errors have a reason" in page.locator(".explorer output").inner_text()


def test_a_judge_is_explained_by_its_reply_unless_text_is_hidden(page, tmp_path):
    frame = rated_outputs(["a", "b"]).query("rater == 'a'").reset_index(drop=True)
    frame["judge"] = [f"Zebra{row} <b>.\nScore: {1 + row % 5}" for row in frame.index]
    results = metaeval.evaluate(frame, judges="judge", draws=0)
    page.goto((results.save(tmp_path / "open") / "report.html").as_uri())
    control(page, "metric").select_option("judge")
    replies = [f"Its reply: {frame['judge'][row]}" for row in saved_outputs(page)["row"][:15]]
    assert page.locator(f"{ROWS} .reason").all_inner_texts() == replies
    hidden = results.save(tmp_path / "hidden", hide_text=True)
    assert not [path for path in hidden.rglob("*.*") if b"Zebra" in path.read_bytes()]
    page.goto((hidden / "report.html").as_uri())
    assert (page.locator(ROWS).count(), page.locator(".reason").count()) == (15, 0)


def test_search_finds_every_line_that_an_output_shows(page):
    control(page, "metric").select_option("rougeL")
    control(page, "system").select_option(MARKUP)
    output = shown_outputs(page)[0]
    lines = [line for line in page.locator(ROWS).first.inner_text().split("\n") if line.strip()]
    assert len(lines) >= 10
    for line in lines:
        control(page, "search").fill(line.upper().replace("\r", " "))
        assert output in shown_outputs(page), line
    control(page, "search").fill("no such words")
    assert shown_outputs(page) == []


def test_search_finds_the_rival(page, tmp_path):
    pairs = pd.DataFrame({"item": range(30), "reference": "a b c", "winner": "A"})
    pairs = pairs.assign(candidate_a="a b", candidate_b=[f"a loser{n}x" for n in range(30)])
    results = metaeval.evaluate(pairs, "wer", draws=0)
    page.goto((results.save(tmp_path) / "report.html").as_uri())
    control(page, "error").select_option("none")
    control(page, "search").fill("loser7x")
    assert page.locator(f"{ROWS} td.number:last-child").all_inner_texts() == ["won\n1 to 0"]


@pytest.mark.parametrize("name", ["dimension", "metric", "system", "slice", "error", "output"])
def test_a_link_to_what_is_not_there_says_so(page, address, name):
    page.goto(f"{address}#explore-every-output?{name}=nothing")
    alert = page.locator(".unmet:visible")
    assert alert.inner_text() == f"This page has no {name} “nothing”."
    playwright.expect(alert).to_be_in_viewport()
    assert page.locator(ROWS).count() == (15 if name == "output" else 0)
    control(page, "metric" if name == "output" else name).select_option(index=0)
    assert (alert.count(), page.locator(ROWS).count()) == (0, 15)


def test_a_link_to_an_unknown_section_or_filter_says_so(page, address):
    page.goto(f"{address}#nowhere?sytem=good")
    alert = page.locator(".unmet:visible")
    assert "section “nowhere”, filter “sytem”" in alert.inner_text()
    playwright.expect(alert).to_be_in_viewport()
    page.get_by_role("link", name="Which metric ranks systems best?").click()
    assert alert.count() == 0


def test_one_filter_never_changes_another(page, tmp_path):
    frame = rated_outputs(["a", "b", "c"])
    frame = frame.assign(ease=-frame["judge"].where(frame["system"] != "c"))
    results = metaeval.evaluate(frame, "rougeL", scores="judge", rating=["rating", "ease"], draws=0)
    address = (results.save(tmp_path) / "report.html").as_uri()
    page.goto(f"{address}#explore-every-output?dimension=ease")
    leader = control(page, "metric").input_value()
    control(page, "dimension").select_option("rating")
    assert control(page, "metric").locator("option").first.inner_text() != leader
    control(page, "system").select_option("c")
    control(page, "dimension").select_option("ease")
    assert [control(page, name).input_value() for name in ("metric", "system")] == [leader, "c"]
    assert page.locator(".unmet:visible").inner_text() == "For ease, this page has no system “c”."
    control(page, "dimension").select_option("rating")
    assert set(page.locator(f"{ROWS} .system").all_inner_texts()) == {"c"}


def test_the_kind_of_example_stays_when_a_metric_has_none_of_it(page, tmp_path):
    frame = rated_outputs(["a", "b", "c"]).query("rater == 'a'")
    frame = frame.assign(exact=frame["rating"] + frame.index / 1e4)
    results = metaeval.evaluate(frame, [], scores=["judge", "exact"], draws=0)
    page.goto(
        (results.save(tmp_path) / "report.html").as_uri() + "#which-outputs-do-they-get-most-wrong"
    )
    metric, kind = page.locator(".examples select").all()
    metric.select_option("judge")
    kind.select_option("a pair in the wrong order")
    metric.select_option("exact")
    assert kind.input_value() == "a pair in the wrong order"
    assert page.locator("article:visible").count() == 0


def copied(page, table, button):
    table.get_by_role("button", name=button, exact=True).click()
    playwright.expect(table.get_by_role("status")).to_have_text("Copied.")
    return page.evaluate("navigator.clipboard.readText()")


def test_every_table_is_copied_as_the_latex_of_tables_tex(page, results, tmp_path):
    unfold(page)
    preamble, *written = (results.save(tmp_path) / "tables.tex").read_text().split("\n\n")
    copies = [
        copied(page, each, "Copy LaTeX") for each in page.locator(".table:has(.scroll)").all()
    ]
    assert len(copies) > len(written) > 2
    assert {f"{preamble}\n\n{table.rstrip()}\n" for table in written} < set(copies)
    assert len({re.search(r"\\label.*", each)[0] for each in copies}) == len(copies)


def test_every_table_saves_under_its_own_name_with_numbers_as_numbers(page, results):
    unfold(page)
    page.locator(RANKING).get_by_role("button", name="Sort by Metric").click()
    files = {}
    for table in page.locator(".table").all():
        with page.expect_download() as saving:
            table.get_by_role("button", name="Save CSV").click()
        files[saving.value.suggested_filename] = saving.value.path().read_text()
        page.wait_for_timeout(120)  # Chromium drops downloads past ten a second.
    assert len(files) == page.locator(".table").count() > 10
    for name, text in files.items():
        for _, cells in pd.read_csv(io.StringIO(text)).select_dtypes(exclude="number").items():
            assert not cells.dropna().str.fullmatch(r"[][\d.,%−<>() ]+").any(), name
    ranking = pd.read_csv(io.StringIO(files["ranking.csv"]), index_col="Metric")
    expected = results.correlations.query("level == 'pooled' and coefficient == 'pearson'")
    expected = expected.sort_values("metric")[["estimate", "low", "high"]]
    assert ranking.iloc[:, :3].to_numpy() == pytest.approx(expected.to_numpy())


def test_a_heading_links_to_its_section(page):
    section = page.locator("#which-metric-ranks-systems-best")
    section.get_by_role("link", name="Link to this section").click()
    assert page.url.endswith("#which-metric-ranks-systems-best")
    page.reload()
    playwright.expect(section.locator("table").first).to_be_visible()
    assert page.locator("main .anchor").count() == page.locator("main :is(h2, h3, h4)").count()


def test_a_study_links_back_to_its_suite(page, tmp_path):
    assert page.get_by_role("link", name="this suite").count() == 0
    frame = rated_outputs(["a", "b"]).assign(part=lambda rows: rows["item"].str.len())
    metaeval.run(frame, metrics="chrf", split="part", draws=0, out=tmp_path)
    page.goto(suite := (tmp_path / "report.html").as_uri())
    page.locator("a[href$=html]").first.dispatch_event("click")
    page.get_by_role("link", name="this suite").click()
    page.wait_for_url(suite)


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
    assert len(images) == 3  # The ranking, the systems and the slices.
    assert all(width > 0 and alt for width, alt in images)
    for button, start in {"SVG": b"<?xml", "PNG": b"\x89PNG", "CSV": b"Dimension,"}.items():
        with page.expect_download() as saving:
            page.get_by_role("button", name=f"Save {button}").first.click()
        assert saving.value.path().read_bytes().startswith(start)


def test_a_phone_has_no_sideways_page_and_keeps_the_first_column(page):
    page.set_viewport_size({"width": 390, "height": 800})
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    table = page.locator(f"{RANKING} .scroll")
    cell = table.locator("td").first
    before = cell.bounding_box()["x"]
    assert table.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 50
    assert cell.bounding_box()["x"] == pytest.approx(before, abs=1)
    assert page.locator(f"{ROWS} dd").first.bounding_box()["width"] > 330


def test_only_what_is_cut_off_says_that_it_scrolls(page):
    unfold(page)
    cue = page.locator(f"{RANKING} .cue")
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


def test_a_study_prints_on_few_sheets(page):
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 7


def test_the_page_reads_without_javascript(browser, address):
    page = browser.new_page(java_script_enabled=False)
    page.goto(address)
    page.get_by_role("heading", name="Which outputs do they get most wrong?").click()
    assert page.locator("article:visible").count() >= 6
    assert page.locator("form:visible").count() == 0
    page.close()
