"""Values that belong to a side, a rater, a pair or a whole row."""

import pandas as pd
import pytest

import metaeval
from metaeval.errors import InputError
from tests.data.helpers import CASES, column, lines, load, ratings, values

FILES = CASES / "files"


def test_a_table_with_a_row_for_each_system_is_not_split_again():
    files = FILES / "twice_texts.json", FILES / "twice_ratings.json"
    path = "annotations.{item}.{system}"
    dataset = load(*files, records=path, system_columns=["left", "right"], candidate="text")
    systems = dataset.candidates["system"].to_numpy()[dataset.ratings["candidate"]]
    found = dataset.ratings.groupby(systems)["value"].agg(["size", "mean"])
    assert lines(found) == [(12, 4.5), (12, 1.5)]


ANSWERS = [{"model": "x", "output": "a", "wit": 1}, {"model": "y", "output": "b", "wit": 2}]


@pytest.mark.parametrize(
    ("record", "options"),
    [
        ({"x": "a", "y": "b", "x_wit": 1, "y_wit": 2}, {"system_columns": ["x", "y"]}),
        ({"responses": ANSWERS}, {}),
        ({"responses": ANSWERS}, {"records": "responses"}),
        ({"model": "x", "output": ["a", "b"], "wit": [1, 2]}, {"lists": "items"}),
    ],
)
def test_a_rating_of_a_whole_row_is_not_that_of_each_candidate(write, record, options):
    with pytest.raises(InputError, match=r"column 'rating'.*beside several.*--rating"):
        load(write("a.jsonl", [{**record, "rating": 5}]), **options)
    assert values(load("a.jsonl", rating="wit", **options)) == [1, 2]
    assert values(load("a.jsonl", rating="", **options)) == []
    assert values(load(write("a.jsonl", [{**record, "score": 5}]), **options)) == []


def test_a_rating_beside_several_rows_of_one_candidate_is_one_rating(write):
    runs = [{"note": "u"}, {"note": "v"}]
    write("a.jsonl", [{"item": n, "output": "a", "rating": n, "log": runs} for n in (1, 2)])
    options = {"records": "log", "repeated_rows": "ratings"}
    assert values(load("a.jsonl", **options)) == [1, 2]
    assert values(load("a.jsonl", where={"note": "v"}, **options)) == [1, 2]


def test_a_score_nested_under_each_side():
    dataset = load(FILES / "nested_sides.json", pair=["model1.response", "model2.response"])
    assert column(dataset, "candidate")[:4] == ["one 0", "two 0", "one 1", "two 1"]
    assert dataset.numbers("faith")[:4].tolist() == [0.2, 0.6, 0.22, 0.58]


@pytest.mark.parametrize(
    "header",
    [
        "old,new,new_bleu,old_bleu",
        "text (old),text (new),bleu (new),bleu (old)",
        "a.text,b.text,b.bleu,a.bleu",
        "mt_sent,pert_sent,bleu-pert,bleu-mt",
    ],
)
def test_the_names_of_a_pair_show_the_other_columns_of_its_sides(write, header):
    dataset = load(write("a.csv", f"{header},winner\na,b,2,1,A\n"), pair=header.split(",")[:2])
    assert dataset.numbers("bleu").tolist() == [1, 2]


def test_numbered_ratings_that_may_be_votes_are_asked_about(write):
    write("a.csv", "item,response_1,response_2,rating_1,rating_2\nq,x,y,1,2\nr,u,v,2,1\n")
    with pytest.raises(InputError, match=r"--rating 'rating'.*--rater-column 'rating_1'"):
        load("a.csv")
    assert values(load("a.csv", rating="rating")) == [1, 2, 2, 1]
    votes = load("a.csv", rater_columns=["rating_1", "rating_2"]).preferences
    assert votes["value"].tolist() == [1, -1, -1, 1]


def test_raters_in_a_cell_for_each_system():
    dataset = load(FILES / "raters_in_a_cell.json", system_columns=["old", "new"])
    assert dataset.ratings["rater"].value_counts().to_dict() == {"ann": 16, "bo": 8, "cy": 8}
    assert [row[::2] + row[3:] for row in ratings(dataset)[:4]] == [
        (0, "ann", 1),
        (0, "bo", 0),
        (1, "ann", 4),
        (1, "cy", 3),
    ]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_raters_in_the_cells_of_named_dimensions(write, suffix):
    records = [
        {"output": "a", "wit": {"p.x": 1, "q": 2}, "tact": {"q": 3}, "gold": 4},
        {"output": "b", "wit": {"p.x": 5, "q": None}, "tact": None, "gold": 2},
    ]
    write(f"a.{suffix}", pd.DataFrame(records).to_csv(index=False) if suffix == "csv" else records)
    assert ratings(load(f"a.{suffix}", rating=["wit", "tact", "gold"])) == [
        (0, "gold", "", 4),
        (0, "tact", "q", 3),
        (0, "wit", "p.x", 1),
        (0, "wit", "q", 2),
        (1, "gold", "", 2),
        (1, "wit", "p.x", 5),
    ]


def test_voters_in_a_cell(write):
    write("a.jsonl", [{"response_a": "a", "response_b": "b", "winner": {"p": "A", "q": "B"}}])
    votes = load("a.jsonl", rating="winner").preferences
    assert lines(votes) == [(0, 1, "winner", "p", 1), (0, 1, "winner", "q", -1)]


@pytest.mark.parametrize("keys", [("fluency", "wit"), ("1", "5"), ("mean", "std")])
def test_keys_that_are_no_raters_are_never_pooled(write, keys):
    write("a.jsonl", [{"output": "a", "ratings": dict.fromkeys(keys, 3)}])
    with pytest.raises(InputError, match="not a number"):
        load("a.jsonl", rating="ratings")


def accuracies(data, **options):
    results = metaeval.evaluate(data, by=["perturbation"], draws=100, **options)
    rows = results.slices.query("by == 'perturbation' and metric != 'length'")
    return {row.slice: (row.n, row.estimate) for row in rows.itertuples()}


@pytest.mark.slow
def test_a_challenge_set_has_an_accuracy_for_each_kind_of_error():
    import sacrebleu

    frame = pd.read_csv(FILES / "challenge_set.csv")
    good, bad = (
        [
            sacrebleu.sentence_chrf(row[side], [row["reference"]]).score
            for _, row in frame.iterrows()
        ]
        for side in ("chosen", "rejected")
    )
    wins = (pd.Series(good) > pd.Series(bad)).groupby(frame["perturbation"]).mean()
    found = accuracies(FILES / "challenge_set.csv", metrics=["chrf"])
    assert found == {kind: (12, pytest.approx(share)) for kind, share in wins.items()}


@pytest.mark.slow
def test_a_good_output_counts_under_each_kind_that_it_meets():
    rows = [
        (n, f"good {n}", f"{kind} {n}", kind, 1, 2 * (n < lost))
        for n in range(10)
        for kind, lost in (("number", 2), ("omission", 7), ("", 5))
    ]
    frame = pd.DataFrame(rows, columns=["item", "mt", "pert", "perturbation", "mt_m", "pert_m"])
    options = {"pair": ["pert", "mt"], "best": "mt", "scores": ["m"], "metrics": []}
    found = accuracies(frame, **options)
    assert (found["number"], found["omission"]) == ((10, 0.8), (10, 0.3))
    twice = pd.concat([frame, frame[:1].assign(perturbation="omission")])
    with pytest.raises(InputError, match=r"same pair.*--repeated-rows candidates"):
        accuracies(twice, **options)
    found = accuracies(twice, repeated_rows="candidates", **options)
    assert found["omission"] == (11, pytest.approx(3 / 11))


def test_the_columns_of_aces_are_a_vote(write):
    write("a.tsv", "source\tincorrect-translation\tgood-translation\tphenomena\ns\tb\ta\tx\n")
    dataset = load("a.tsv")
    assert column(dataset, "candidate") == ["a", "b"]
    assert lines(dataset.preferences) == [(0, 1, "preference", "", 1)]
