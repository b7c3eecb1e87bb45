"""Systems are scored on like rows, and each score says on how many."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sacrebleu

import metaeval
from metaeval import MetaevalWarning
from metaeval.cli.main import main
from tests.studies import rated_outputs

UNSCORED = Path(__file__).parents[1] / "cases/inputs/defaults/unscored_rows.csv"
pytestmark = pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")


def printed(capsys, *arguments):
    main(["score", *map(str, arguments), "--out", "-"])
    return [line.split() for line in capsys.readouterr().err.splitlines()]


def test_a_system_does_not_lead_by_having_its_worst_outputs_unscored(capsys):
    wide = pd.read_csv(UNSCORED).pivot(index="item", columns="system", values="faithfulness")
    shared = wide.dropna().mean()
    assert wide.mean().idxmax() != shared.idxmax()
    with pytest.warns(MetaevalWarning, match="flaky: 24, steady: 40"):
        table = metaeval.score_systems(UNSCORED, scores="faithfulness").set_index("system")
    assert table["score"].to_dict() == pytest.approx(shared.to_dict())
    assert table["own_score"].to_dict() == pytest.approx(wide.mean().to_dict())
    assert table["own_n"].to_dict() == wide.count().to_dict()
    assert list(table["n"]) == [24, 24]
    assert (table["low"] < table["score"]).all()
    lines = printed(capsys, UNSCORED, "--score", "faithfulness")
    compared = [line for line in lines if line[1:2] == ["40"]][:2]
    shown = {line[0]: list(map(float, line[1:])) for line in compared}
    assert shown == {name: pytest.approx([40, mean, 24], abs=1e-4) for name, mean in shared.items()}


def test_a_corpus_score_leaves_out_the_items_that_a_system_did_not_answer():
    frame = rated_outputs(["one", "two"]).drop_duplicates(["item", "system"])
    frame["candidate"] = frame["candidate"].str.extract("=(.*)\r")
    table = metaeval.score_systems(frame[:-1], "bleu", draws=0)
    for column, rows in (("score", frame[:-2:2]), ("own_score", frame[::2])):
        corpus = sacrebleu.corpus_bleu(list(rows["candidate"]), [list(rows["reference"])])
        assert table.loc[0, column] == pytest.approx(corpus.score / 100)


def test_a_column_with_gaps_changes_no_other_columns_figures():
    frame = pd.read_csv(UNSCORED).assign(whole=lambda rows: np.sqrt(rows.index))
    alone = metaeval.score_systems(frame, scores="whole")
    both = metaeval.score_systems(frame, scores=["faithfulness", "whole"])
    pd.testing.assert_frame_equal(both[1::2].reset_index(drop=True), alone)


def test_systems_without_an_item_in_common_are_not_compared(tmp_path, capsys):
    rows = {"item": [1, 2, 1, 3, 4], "system": list("aabbc"), "x": [1, 2, 4, 8, 9], "y": np.nan}
    frame = pd.DataFrame(rows)
    with pytest.warns(MetaevalWarning, match="not compared.*--where system="):
        table = metaeval.score_systems(frame, scores="x")
    assert table[["score", "low"]].isna().all(axis=None)
    assert list(table["own_score"]) == [1.5, 6, 9]
    chosen = metaeval.score_systems(frame, scores="x", where={"system": ["a", "b"]})
    assert list(chosen["score"]) == [1, 4]
    frame.to_csv(tmp_path / "apart.csv", index=False)
    assert ["b", "2", "6.0000"] in printed(capsys, tmp_path / "apart.csv", "--score", "x")


def test_a_system_without_scores_in_a_slice_takes_none_from_the_others(tmp_path, capsys):
    rows = {
        "item": [1, 1, 2, 2],
        "system": list("abab"),
        "x": [1, 2, 3, None],
        "task": list("ppqq"),
    }
    pd.DataFrame(rows).to_csv(tmp_path / "tasks.csv", index=False)
    lines = printed(capsys, tmp_path / "tasks.csv", "--score", "x", "--by", "task")
    assert ["a", "2", "1.0000", "1"] in lines
    assert ["a", "q", "1", "3.0000", "1"] in lines


def test_rows_without_items_are_averaged_as_they_are():
    table = metaeval.score_systems({"system": list("abab"), "x": [1, 2, 3, 4]}, scores="x")
    assert list(table["score"]) == [2, 3]


def test_copies_of_an_item_in_its_document_add_no_precision():
    scores = np.random.default_rng(0).random(60)
    frame = pd.DataFrame({"item": np.arange(60) // 2, "system": ["a", "b"] * 30, "judge": scores})
    copies = [frame.assign(doc=frame["item"], item=frame["item"] * 5 + k) for k in range(5)]
    plain, copied = (
        metaeval.score_systems(each, scores="judge")[["low", "high"]].to_numpy()
        for each in (frame, pd.concat(copies, ignore_index=True))
    )
    assert copied == pytest.approx(plain)
