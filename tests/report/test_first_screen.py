import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.analyses.diagnosis.biases.report import is_biased
from metaeval.cli.main import main
from metaeval.findings import Severity
from metaeval.render.bidi import isolated
from metaeval.render.document import Answers, Figure, Section, Table
from metaeval.report.outline import first_screen
from tests.studies import rated_outputs


def test_each_dimension_has_its_four_answers_and_then_one_figure_and_one_table(summeval):
    screen = first_screen(summeval)
    assert [type(block) for block in screen.blocks[-2:]] == [Figure, Table]
    assert [len(list(screen.walk(kind))) for kind in (Figure, Table, Section)] == [1, 1, 0]
    for dimension, rows in summeval.verdict.groupby("dimension"):
        cards = [c for c in screen.walk(Answers) if dimension in c.title or "Every" in c.title]
        said = {label: text for card in cards for label, text in card.answers}
        assert {"Single outputs", "Ranking systems", "Watch out", "Next step"} <= said.keys()
        assert set(said.values()) <= set(rows["text"])
        assert all(text in repr(summeval) for text in said.values())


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


def test_many_dimensions_give_one_row_each_and_a_page_of_bounded_size(tmp_path, monkeypatch):
    monkeypatch.setattr("metaeval.render.html._MOST_FIGURE_BYTES", 0)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.normal(size=(40, 9)) + rng.normal(size=(40, 1)), columns=list("abcdefgxy")
    )
    results = metaeval.evaluate(frame, scores=["x", "y"], rating=list("abcdefg"), draws=0)
    assert [row[0].text for row in next(first_screen(results).walk(Table)).rows] == list("abcdefg")
    monkeypatch.setattr("metaeval.render.html._SMALL_FIGURE_BYTES", 0)
    page = (results.save(tmp_path) / "report.html").read_text()
    assert "data:image/svg+xml;base64" not in page
    assert all(f'href="figures/{path.name}"' in page for path in (tmp_path / "figures").iterdir())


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
