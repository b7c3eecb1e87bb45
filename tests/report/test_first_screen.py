import re
import textwrap
from functools import partial

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.analyses.diagnosis.biases.report import is_biased
from metaeval.cli.main import main
from metaeval.findings import Severity
from metaeval.render.bidi import isolated
from metaeval.render.document import Answers, Cell, Figure, Table
from metaeval.render.stacking import stacked
from metaeval.render.terminal import to_text
from metaeval.report.outline import first_screen, full_report
from tests.studies import rated_outputs


def verdict_table(results):
    table = next(first_screen(results).walk(Table))
    return pd.DataFrame(list(table.rows), columns=table.headers, dtype=object)


def two_metrics(dimensions, seed=0):
    """`good` follows every dimension closely, and `poor` hardly at all."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=300)
    columns = {name: truth + 0.5 * rng.normal(size=300) for name in dimensions}
    return pd.DataFrame(columns).assign(
        good=truth + 0.5 * rng.normal(size=300), poor=0.2 * truth + rng.normal(size=300)
    )


def test_the_first_screen_is_a_table_a_picture_and_what_to_do(summeval):
    screen = first_screen(summeval)
    shown = [block for block in screen.blocks if getattr(block, "in_report", True)]
    assert [type(block) for block in shown[1:4]] == [Table, Figure, Answers]
    table = verdict_table(summeval)
    assert list(table) == ["Dimension", "For single outputs", "For ranking systems", "Watch out"]
    assert [cell.text for cell in table["Dimension"]] == list(summeval.record.dimensions)
    said = " ".join(text for card in screen.walk(Answers) for _, text in card.answers)
    to_act_on = summeval.verdict.query("topic in ('warning', 'next')").drop_duplicates("code")
    assert all(text in said for text in to_act_on["text"])


@pytest.mark.parametrize("count", [1, 7, pytest.param(40, marks=pytest.mark.slow)])
def test_the_table_has_one_form_for_any_number_of_dimensions(count):
    names = [f"quality {number}" for number in range(count)]
    results = metaeval.evaluate(two_metrics(names), scores=["good", "poor"], rating=names, draws=50)
    table = verdict_table(results)
    assert [cell.text for cell in table["Dimension"]] == names
    assert {cell.text for cell in table["For single outputs"]} == {"good"}
    assert [len(card.answers) for card in first_screen(results).walk(Answers)] == [1]
    assert len(list(full_report(results).walk(Table))) < 12
    assert max(map(len, repr(results).split("\n")[: 2 * count + 4])) <= 100


def test_six_judges_on_four_dimensions_fit_a_screen(data_folder):
    results = metaeval.evaluate("summeval-judges", "chrf", draws=200)
    answers = [
        cell.text.split(":")[0] for cell in verdict_table(results)["Judge replaces a rater?"]
    ]
    assert answers == ["yes", "no", "no", "no"]
    assert len(list(full_report(results).walk(Table))) <= 30
    assert len(to_text(first_screen(results), partial(textwrap.fill, width=100)).split("\n")) < 38


@pytest.mark.parametrize(
    ("focus", "answer"), [("good", "yes: .*clearly ahead of poor"), ("poor", "no: .* Use good.")]
)
def test_a_focus_is_what_the_table_is_about(focus, answer):
    results = metaeval.evaluate(two_metrics(["rating"]), scores=["good", "poor"], focus=focus)
    assert re.fullmatch(answer, verdict_table(results)[f"Use {focus} for single outputs?"][0].text)


def test_a_sweep_opens_with_its_curve(data_folder):
    results = metaeval.evaluate("thumb", "bleu", sweep={"references": [1, 2]}, draws=20)
    assert next(first_screen(results).walk(Figure)).name == "sweep"


def test_the_page_has_the_test_for_ranking_systems(summeval):
    table = next(t for t in full_report(summeval).walk(Table) if t.name == "ranking-systems")
    shown = pd.DataFrame(list(table.rows), columns=table.headers, dtype=object)
    tests = summeval.comparisons.query("level == 'system' and dimension == 'coherence'")
    own = shown[[cell.text == "coherence" for cell in shown["Dimension"]]]
    p = {cell.value for cell in own["p, corrected"] if cell.text != "–"}
    assert len(p) > 0
    assert p <= set(tests["p_adjusted"])


def test_stacked_tables_keep_each_figure_under_its_own_heading():
    def part(headers, note):
        return [
            Table("Same", headers, [[Cell(name, 1.0) for name in headers]], notes=["All", note])
        ]

    (table,) = stacked({"a": part(["x", "z"], "Own"), "b": part(["x", "y", "z"], "")}, "Part")
    assert table.headers == ["Part", "x", "y", "z"]
    assert [[cell.text for cell in row] for row in table.rows] == [
        ["a", "x", "", "z"],
        list("bxyz"),
    ]
    assert table.notes[:2] == ["All", "For a: Own"]


def test_the_terminal_prints_the_result_first_and_method_only_when_asked(tmp_path, monkeypatch):
    frame = rated_outputs(["a", "b", "c"])
    frame.loc[:3, "judge"] = np.nan
    frame.to_csv(tmp_path / "rated.csv", index=False)
    printed = []
    monkeypatch.setattr("click.echo", lambda text, err: printed.append(text))
    for flags in ([], ["--verbose"]):
        printed.clear()
        options = [
            "--score",
            "judge",
            "--draws",
            "20",
            "--no-diagnose",
            "--out",
            str(tmp_path / "out"),
        ]
        main(["run", str(tmp_path / "rated.csv"), *options, *flags])
        results, text = metaeval.Results.open(tmp_path / "out"), "\n".join(printed)
        after_result = text.split(repr(results))[1]
        assert {note.severity == Severity.METHOD for note in results.notes} == {True, False}
        for note in results.notes:
            assert (note in after_result) == (bool(flags) or note.severity > Severity.METHOD)


def test_the_title_and_counts_describe_what_was_analysed(tmp_path):
    frame = rated_outputs(["a", "b", "c"]).drop_duplicates(["item", "system"])
    frame[["item", "system", "judge"]].to_csv(tmp_path / "scores.csv", index=False)
    rated = frame[frame["system"] != "c"][["item", "system", "rating"]]
    rated.to_csv(tmp_path / "people.csv", index=False)
    results = metaeval.evaluate(sorted(tmp_path.iterdir()), scores="judge", draws=0, diagnose=False)
    screen = first_screen(results)
    assert screen.title.endswith("people.csv and scores.csv")
    assert "40 outputs for 20 items, from 2 systems" in screen.blocks[0].text


def test_a_catalogue_sets_slice_codes_are_spelt_out(data_folder):
    results = metaeval.evaluate("pascal50s", "rougeL", draws=0)
    assert "HC" in set(results.slices["slice"])
    assert "captions (HC)" in repr(results) or "captions (MM)" in repr(results)


@pytest.mark.parametrize(
    ("flagged", "p", "text"),
    [(True, 0.01, "yes"), (False, 0.01, "not by enough to matter"), (False, 0.5, "not clearly")],
)
def test_a_flag_agrees_with_its_p_or_says_why_not(flagged, p, text):
    assert is_biased(0.05, {"flagged": flagged, "p_adjusted": p}).text == text


def test_a_name_cannot_reorder_the_numbers_beside_it(tmp_path):
    assert isolated("שם א 32") == "\u2068שם א\u2069 32"
    frame = rated_outputs(["a", "b\u202e", "c"]).rename(columns={"judge": "m\u202e"})
    results = metaeval.evaluate(frame, [], scores="m\u202e", draws=0, diagnose=False)
    folder = results.save(tmp_path)
    shown = [
        folder / "report.html",
        folder / "report.md",
        folder / "tables.tex",
        *folder.glob("figures/*"),
    ]
    assert not [path.name for path in shown if "\u202e" in path.read_text(encoding="utf-8")]
    assert "\u202e" not in repr(results)
