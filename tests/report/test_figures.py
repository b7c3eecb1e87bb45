from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval import InputError
from metaeval.render.document import Figure
from metaeval.render.figures import chart, plots
from metaeval.render.figures.drawing import draw
from metaeval.render.figures.svg import to_svg
from metaeval.report.outline import full_report
from tests.studies import rated_outputs


@pytest.fixture(scope="module")
def results():
    frame = rated_outputs(["one", "two", "three", "four"])
    frame = frame.assign(ok=(frame["rating"] > 2).astype(int))
    options = {"rating": ["rating", "ok"], "scores": "judge", "draws": 20}
    return metaeval.evaluate(frame, {"Character F": "chrf"}, **options)


def charts_of(results):
    return {figure.name: figure.draw() for figure in full_report(results).walk(Figure)}


def texts_in(svg):
    return {text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")}


def test_the_svg_and_the_matplotlib_figure_say_the_same(results):
    charts = {name: each for name, each in charts_of(results).items() if name.endswith("-ok")}
    assert len(charts) >= 7
    for name, each in charts.items():
        drawn = {text.get_text() for text in draw(each).findobj(lambda o: hasattr(o, "get_text"))}
        assert texts_in(to_svg(each)) == drawn - {""}, name
        assert any("Character F" in text for text in drawn), name


def test_plot_gives_a_figure_with_the_tables_values(results):
    (axes,) = results.plot("ranking", dimension="ok").axes
    shown = [points.get_offsets()[0][0] for points in axes.collections]
    rows = results.correlations.query("dimension == 'ok'").drop_duplicates("metric")
    assert shown == sorted(rows["estimate"], reverse=True)
    assert len(results.plot("ranking").axes) == 2


@pytest.mark.parametrize(
    ("name", "dimension", "message"),
    [
        ("systems", None, "Add dimension="),
        ("sistems", "ok", "Did you mean 'systems'"),
        ("systems", "okk", "Did you mean 'ok'"),
    ],
)
def test_plot_names_what_it_has(results, name, dimension, message):
    with pytest.raises(InputError, match=message):
        results.plot(name, dimension=dimension)


def test_every_system_of_summeval_is_named_and_the_misranked_are_marked(summeval):
    charts = charts_of(summeval)
    for view, dimension in enumerate(summeval.record.dimensions, 1):
        for panel in charts[f"systems-{view}-{dimension}"].panels:
            names = {m.text: m.colour for m in panel.marks if isinstance(m, chart.Label)}
            metric = panel.title.partition(":")[0]
            rows = (
                summeval.systems.set_index(["dimension", "metric"])
                .sort_index()
                .loc[dimension, metric]
            )
            wrong = (rows["score_rank"] - rows["rating_rank"]).abs() >= 4
            assert names == dict(
                zip(rows["system"], np.where(wrong, chart.ORANGE, chart.INK), strict=True)
            )


def test_a_threshold_is_marked_where_its_precision_and_recall_are(results):
    (panel,) = charts_of(results)["precision-recall-2-ok"].panels
    dots = {(mark.x[0], mark.y[0]) for mark in panel.marks if isinstance(mark, chart.Points)}
    assert dots == set(
        zip(results.thresholds["recall"], results.thresholds["precision"], strict=True)
    )


def test_chance_has_no_colour():
    values = pd.DataFrame([[0.0, 0.2, 1.0]])
    (cells,) = plots.heat_map(values, values.astype(str), 0, 1, neutral=0.2).panels[0].marks
    assert cells.shades.tolist() == [[-1, 0, 1]]


@pytest.mark.parametrize(
    "values", [[0, 0], [5e-300, 6e-300], [-1e308, 1e308], [np.nan], [3, 3 + 1e-15]]
)
def test_an_axis_holds_any_values(values):
    axis = chart.Axis.around(values)
    assert axis.low < axis.high
    assert len(axis.ticks) <= 6
