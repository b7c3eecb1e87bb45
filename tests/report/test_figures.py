import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection

import metaeval
from metaeval import InputError
from metaeval.render.document import Figure, Section
from metaeval.render.figures import plots
from metaeval.render.figures.drawing import draw, export
from metaeval.render.html import to_html
from metaeval.report import files, workers
from metaeval.report.outline import full_report
from tests.studies import rated_outputs

LLAMAS = [f"Meta-Llama-3.1-{size}B-Instruct" for size in range(60, 76)]
AWKWARD = ["_first", "$a^$ or $b$", "通义千问", "\u2068שלום\u2069 32", "<b>&"]


@pytest.fixture(scope="module")
def results():
    frame = rated_outputs(["one", "two", "three", "four"])
    frame = frame.assign(ok=(frame["rating"] > 2).astype(int))
    options = {"rating": ["rating", "ok"], "scores": "judge", "draws": 20}
    return metaeval.evaluate(frame, {"Character F": "chrf"}, **options)


def agreement(dimensions, metrics=("a", "b", "c")):
    index = pd.MultiIndex.from_product([range(dimensions), metrics], names=["panel", "metric"])
    table = pd.DataFrame({"estimate": np.linspace(0.9, -0.2, len(index))}, index).reset_index()
    return table.assign(
        panel="quality " + table["panel"].astype(str),
        low=table["estimate"] - 0.1,
        high=table["estimate"] + 0.1,
        role=np.where(table["metric"] == metrics[-1], plots.RECOMMENDED, plots.BEHIND),
        statistic="Pearson",
        chance=0.0,
    )


def texts_in(make):
    svg = ElementTree.fromstring(export(make, ["svg"])["svg"])
    return [text.text for text in svg.iterfind(".//{*}text")]


def dots_in(ax):
    dots = (each.get_offsets() for each in ax.collections if isinstance(each, PathCollection))
    return [tuple(dot) for offsets in dots for dot in offsets]


def by_name(ax, named=None):
    names = [label.get_text() for label in (named or ax).get_yticklabels()]
    return {names[int(y)]: x for x, y in dots_in(ax)}


def assert_legible(figure):
    """No two texts overlap, and none is cut off."""
    figure.draw_without_rendering()
    texts = [text for legend in figure.legends for text in legend.get_texts()]
    for ax in figure.axes:
        low, high = sorted(ax.get_xlim())
        ticks = [each for each in ax.get_xticklabels() if low <= each.get_position()[0] <= high]
        texts += [ax.title, ax.xaxis.label, *ticks, *ax.get_yticklabels(), *ax.texts]
    boxes = [(text, text.get_window_extent().padded(-1)) for text in texts if text.get_text()]
    for text, box in boxes:
        assert figure.bbox.contains(*box.min), text
        assert figure.bbox.contains(*box.max), text
    assert not [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


@pytest.mark.slow
def test_every_name_of_the_manual_gives_a_matplotlib_figure(results):
    names = "ranking slices systems precision-recall roc significance scores-by-rating similarities"
    for name in names.split():
        assert type(results.plot(name, dimension="ok")) is matplotlib.figure.Figure


def test_plot_gives_a_figure_with_the_tables_values(results):
    rows = results.correlations.drop_duplicates(["dimension", "metric"])
    first, second = results.plot("ranking").axes
    (alone,) = results.plot("ranking", dimension="ok").axes
    expected = rows.set_index(["dimension", "metric"])["estimate"]
    assert by_name(first) == expected["rating"].to_dict()
    assert by_name(second, first) == by_name(alone) == expected["ok"].to_dict()


def test_plot_draws_on_the_callers_axes_and_on_no_others(results):
    figure = matplotlib.figure.Figure()
    one, several, untouched = figure.subplots(3)
    assert results.plot("ranking", "ok", ax=one) is results.plot("ranking", ax=several) is figure
    assert by_name(one) == by_name(results.plot("ranking", "ok").axes[0])
    assert [ax.get_title() for ax in several.child_axes] == ["rating", "ok"]
    assert figure.axes == [one, several, untouched]
    assert not untouched.has_data()


@pytest.mark.parametrize(
    ("name", "dimension", "message"),
    [
        ("slices", None, "Add dimension="),
        ("sistems", "ok", "Did you mean 'systems'"),
        ("systems", "okk", "Did you mean 'ok'"),
    ],
)
def test_plot_names_what_it_has(results, name, dimension, message):
    with pytest.raises(InputError, match=message):
        results.plot(name, dimension=dimension)


def test_a_figure_that_the_report_leaves_out_can_still_be_plotted(results, tmp_path, monkeypatch):
    figure = Figure("extra", "A caption.", "", partial(plots.ranking, agreement(1)))
    document = Section("", [Section("Heading", [replace(figure, in_report=False)])])
    monkeypatch.setattr(files, "full_report", lambda _: document)
    assert list(by_name(results.plot("extra").axes[0])) == ["a", "b", "c"]
    assert "Heading" not in (results.save(tmp_path) / "report.md").read_text()
    assert not list(tmp_path.glob("figures/*"))


@pytest.mark.slow
@pytest.mark.parametrize("dimensions", [1, 4, 12, 40])
def test_the_ranking_is_legible_and_fits_the_page(dimensions):
    metrics = ("bertscore(model=microsoft/deberta-xlarge-mnli)", *LLAMAS[:3], "chrf")
    figure = draw(plots.ranking(agreement(dimensions, metrics)))
    assert_legible(figure)
    assert figure.get_figwidth() * 96 <= 900
    if dimensions > 4:
        (ax,) = figure.axes
        assert [int(frame.get_x()) for frame in ax.patches] == [4] * dimensions


@pytest.mark.slow
def test_every_system_is_named_beside_its_own_rating_and_score():
    found = metaeval.evaluate(rated_outputs(LLAMAS), [], scores="judge", draws=0)
    figure = found.plot("systems")
    people, judge = figure.axes
    rows = found.systems.set_index("system")
    assert by_name(people) == rows["rating"].to_dict()
    assert by_name(judge, people) == rows["score"].to_dict()
    assert_legible(figure)


def test_ranks_mark_the_systems_that_are_misplaced():
    table = pd.DataFrame({"system": [*"cab"], "rating_rank": [3, 1, 2], "score_rank": [1, 3, 2]})
    (ax,) = draw(plots.system_ranks(table.assign(wrong=[True, True, False]), "wrong")).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "c"]
    assert by_name(ax) == {"a": 3, "b": 2, "c": 1}
    dots = [each for each in ax.collections if isinstance(each, PathCollection)]
    assert [len(each.get_offsets()) for each in dots] == [2, 1]


def test_systems_that_people_rate_alike_are_misplaced_in_no_order():
    systems = {"system": [*"abcd"], "rating": [3, 1, 1, 1], "judge": [4, 3, 2, 1]}
    frame = pd.concat(pd.DataFrame(systems).assign(item=item) for item in range(5))
    for scores, is_marked in (frame["judge"], False), (-frame["judge"], True):
        found = metaeval.evaluate(frame.assign(judge=scores), [], scores="judge", draws=0)
        assert bool(found.plot("systems").legends) == is_marked


@pytest.mark.slow
def test_the_recommended_metric_is_shown_however_many_are_ahead():
    rng = np.random.default_rng(0)
    quality = rng.normal(size=200)
    frame = pd.DataFrame({f"m{n}": quality + rng.normal(0, 0.3 + n / 20, 200) for n in range(20)})
    found = metaeval.evaluate(frame.assign(rating=quality), scores=list(frame), draws=20)
    verdict = found.verdict.assign(metric="m19")
    found = replace(found, tables=found.tables | {"verdict": verdict})
    assert "m19" in by_name(found.plot("ranking").axes[0])
    for figure in full_report(found).walk(Figure):
        plot = figure.draw()
        assert "m19" in [*plot.rows, *plot.columns, *(each.title for each in plot.panels)], (
            figure.name
        )


@pytest.mark.slow
def test_names_stay_text_on_every_axis_and_in_legends():
    table = agreement(1, AWKWARD)
    grid = pd.DataFrame(0.5, AWKWARD, AWKWARD)
    for make in (
        partial(plots.ranking, table),
        partial(plots.ranking, table.assign(panel=AWKWARD, metric="m")),
        partial(plots.heat_map, grid, grid.astype(str), 0, 1),
        partial(plots.lines, table.assign(value=1), "value", "x", "y"),
    ):
        assert set(AWKWARD) <= set(texts_in(make))


def test_names_that_are_cut_stay_distinct():
    names = ["x" * 200 + middle + "y" * 200 for middle in "ab"]
    assert len(by_name(draw(plots.ranking(agreement(1, names))).axes[0])) == 2


def test_a_threshold_is_marked_where_its_precision_and_recall_are(results):
    (ax,) = results.plot("precision-recall", "ok").axes
    rows = results.thresholds
    assert set(dots_in(ax)) == set(zip(rows["recall"], rows["precision"], strict=True))


def test_a_long_table_gives_a_row_of_cells_to_each_panels_own_rows():
    rows = {"panel": [*"bba"], "row": [*"yyx"], "column": [*"nmm"], "value": [0.1, 0.2, 0.3]}
    (ax,) = draw(plots.cells(pd.DataFrame(rows).assign(text=[*"123"]), -1, 1)).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b, y", "a, x"]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["n", "m"]
    assert ax.collections[0].get_array().tolist() == [[0.1, 0.2], [None, 0.3]]


def test_a_figure_lays_itself_out_again_when_it_is_restyled():
    figure = draw(plots.ranking(agreement(2, LLAMAS[:3])))
    figure.axes[0].tick_params(axis="y", labelsize=14)
    figure.set_size_inches(9, 3)
    assert_legible(figure)


def test_chance_has_no_colour():
    values = pd.DataFrame([[0.0, 0.2, 1.0]])
    (ax,) = draw(plots.heat_map(values, values.astype(str), 0, 1, neutral=0.2)).axes
    assert ax.collections[0].get_array().ravel().tolist() == [-1, 0, 1]


@pytest.mark.parametrize(
    "values", [[0, 0], [5e-300, 6e-300], [-1e300, 1e300], [np.nan, np.inf], [3, 3 + 1e-15]]
)
def test_an_axis_holds_any_values(values):
    table = agreement(1, ("a", "b")).assign(estimate=values, low=np.nan, high=np.nan)
    assert {"a", "b"} <= set(texts_in(partial(plots.intervals, table, "mean", None)))


@pytest.mark.slow
def test_the_callers_settings_neither_change_a_figure_nor_are_changed():
    make = partial(plots.ranking, agreement(1))
    expected = export(make, ["svg", "pdf", "png"])
    with matplotlib.rc_context(
        {"lines.linewidth": 9, "text.usetex": True, "savefig.bbox": "tight"}
    ):
        before = dict.copy(matplotlib.rcParams)
        assert export(make, ["svg", "pdf", "png"]) == expected
        assert dict.copy(matplotlib.rcParams) == before


@pytest.mark.slow
def test_a_script_without_a_main_guard_gets_the_same_figures_on_one_core_and_on_two(tmp_path):
    (tmp_path / "rows.pickle").write_bytes(pickle.dumps(rated_outputs(list("abc"))))
    (tmp_path / "script.py").write_text("""
import sys, pandas, metaeval
print("once")
rows, study = pandas.read_pickle("rows.pickle"), {"scores": "judge", "draws": 20}
metaeval.run(rows, metrics=[], jobs=2, out="two", **study)
assert "matplotlib" not in sys.modules
metaeval.run(rows, metrics=[], jobs=1, out="one", **study)
""")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, [b"once"], b"")
    one, two = (
        {path.name: path.read_bytes() for path in tmp_path.glob(f"{folder}/figures/*")}
        for folder in ("one", "two")
    )
    assert one
    assert one == two


def drawn_only_in(process):
    if os.getpid() != process:
        os.kill(os.getpid(), signal.SIGTERM)
    return plots.ranking(agreement(1))


@pytest.mark.slow
def test_figures_are_drawn_although_a_worker_dies(monkeypatch):
    figures = [Figure(str(n), "", "", partial(drawn_only_in, os.getpid())) for n in range(3)]
    monkeypatch.setattr(workers, "_has_started", threading.Event())
    monkeypatch.setattr(Future, "cancel", lambda _: False)  # So that the worker gets them.
    with workers.drawing_workers(2):
        for _ in range(2):
            assert list(workers.start_drawing(figures, ["svg"])()) == ["0", "1", "2"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_phone_stacks_the_panels_and_paper_does_not(browser):
    playwright = pytest.importorskip("playwright.sync_api")
    make = partial(plots.ranking, agreement(4, LLAMAS[:3]))
    document = Section("", [Figure("f", "", "The ranking.", make)])
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.set_content(to_html(document, lambda: {"f": export(make, ["svg"])["svg"]}))
    pieces, whole = page.locator(".stack > svg"), page.locator("figure img")
    playwright.expect(pieces).to_have_count(5)  # The legend, and a panel for each dimension.
    scales = pieces.evaluate_all("all => all.map(each => each.getScreenCTM().a)")
    assert min(scales) * 9 >= 9.5  # Pixels, for a font of 9 points.
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not whole.is_visible()
    page.emulate_media(media="print")
    assert (whole.is_visible(), pieces.first.is_visible()) == (True, False)
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 1280, "height": 800})
    playwright.expect(pieces).to_have_count(0)
