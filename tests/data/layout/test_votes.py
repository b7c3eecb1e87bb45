import pytest

from metaeval.errors import InputError
from tests.data.helpers import column, lines, load, noted


def voted(write, cells, **options):
    rows = "".join(f"{n},x,y,a,b,{cell}\n" for n, cell in enumerate(cells))
    header = "item,system_a,system_b,candidate_a,candidate_b,preference\n"
    return load(write("a.csv", header + rows), **options)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["A", "tie", "b"], {}),
        (["model_a", "tie (bothbad)", "model_b"], {}),
        (["left", "equal", "right"], {}),
        (["A>B", "A=B", "B>A"], {}),
        (["x", "Tie", "y"], {}),
        (["1", "tie", "2"], {}),
        (["0", "0.5", "1"], {"scale": [0, 0.5, 1]}),
    ],
)
def test_preferences_in_the_usual_spellings(write, cells, options):
    dataset = voted(write, cells, **options)
    assert dataset.preferences[["a", "b", "value"]].to_numpy().tolist() == [
        [0, 1, 1],
        [2, 3, 0],
        [4, 5, -1],
    ]
    assert column(dataset, "system") == ["x", "y"] * 3


@pytest.mark.parametrize("cells", [["0", "1"], ["-1", "1"], ["A", "dunno"]])
def test_a_preference_that_could_mean_either_side_is_refused(write, cells):
    with pytest.raises(InputError, match=r"row \d, column 'preference'.*--scale"):
        voted(write, cells)


def test_a_system_named_like_the_other_side_is_refused(write):
    with pytest.raises(InputError, match="names one side and the system on the other"):
        load(write("a.csv", "item,model_a,model_b,winner\n1,B,A,A\n"))


def test_an_empty_vote_is_counted(write):
    assert "for 1 pair." in noted(voted(write, ["A", ""]), "empty_votes")


def test_a_candidate_in_several_pairs_is_one_candidate(write):
    write(
        "a.csv",
        "prompt,model_a,model_b,response_a,response_b,reference_1,reference_2,winner,rater\n"
        "q,x,y,one,two,r,s,model_a,p\nq,y,z,two,three,r,s,tie,p\nq,y,x,two,one,r,s,model_a,o\n",
    )
    dataset = load("a.csv")
    assert column(dataset, "candidate") == ["one", "two", "three"]
    assert column(dataset, "references") == [("r", "s")] * 3
    assert lines(dataset.preferences) == [
        (0, 1, "winner", "p", 1),
        (1, 2, "winner", "p", 0),
        (1, 0, "winner", "o", 1),
    ]
    assert len(load("a.csv", exclude={"system": "z"}).preferences) == 2


def test_a_judge_scores_each_side_and_needs_no_text(write):
    write("a.csv", "model_a,model_b,judge_a,judge_b,winner\nx,y,1,2,B\nx,y,4,3,A\n")
    dataset = load("a.csv")
    assert dataset.numbers("judge").tolist() == [1, 2, 4, 3]
    assert column(dataset, "item") == ["1", "1", "2", "2"]
    assert load(write("b.csv", "judge_a,judge_b,winner\n1,2,B\n")).numbers("judge").tolist() == [
        1,
        2,
    ]


def test_named_pair_and_vote_columns_with_lists_of_votes(write):
    write("a.jsonl", [{"old": "a", "new": "b", "clear": ["A", "B"], "short": "tie"}])
    dataset = load("a.jsonl", pair=["old", "new"], rating=["clear", "short"])
    assert lines(dataset.preferences) == [
        (0, 1, "clear", "", 1),
        (0, 1, "clear", "", -1),
        (0, 1, "short", "", 0),
    ]


def test_votes_join_to_a_file_of_outputs(write):
    write("o.csv", "item,system,candidate\n1,x,a\n1,y,b\n")
    write("v.csv", "item,system_a,system_b,winner\n1,y,x,A\n1,x,gone,A\n")
    dataset = load("o.csv", "v.csv")
    assert lines(dataset.preferences) == [(1, 0, "winner", "", 1)]
    assert " 1 pair " in noted(dataset, "half_pairs")


def test_numbered_answers_beside_a_prediction_are_no_pair(write):
    assert len(load(write("a.csv", "prediction,answer_1,answer_2\na,b,c\n"))) == 1


def test_pairs_on_one_prompt_are_one_item_although_each_has_an_id(write):
    write("a.csv", "id,prompt,answer_a,answer_b,winner\n1,q,a,b,A\n2,q,c,d,B\n")
    assert column(load("a.csv"), "item") == ["1"] * 4


def test_chosen_and_rejected_are_a_vote(write):
    write("a.csv", "prompt,rejected,chosen\nq,bad,good\n")
    for options in ({}, {"pair": ["rejected", "chosen"]}):
        dataset = load("a.csv", **options)
        assert column(dataset, "candidate") == ["good", "bad"]
        assert lines(dataset.preferences) == [(0, 1, "preference", "", 1)]


def test_a_judge_s_votes_score_each_side_of_each_pair(write):
    rows = "q,x,y,A,B\nq,x,z,A,A\nq,y,z,B,tie\n"
    write("a.csv", f"item,response_a,response_b,winner,gpt4_winner\n{rows}")
    dataset = load("a.csv")
    scores, votes = dataset.numbers("gpt4_winner"), dataset.preferences
    assert (scores[votes["a"]] - scores[votes["b"]]).tolist() == [-1, 1, 0]
    assert votes["value"].tolist() == [1, 1, -1]
    assert load("a.csv", rating="gpt4_winner").preferences["value"].tolist() == [-1, 1, 0]


def test_numbered_sides_may_have_a_rating_each(write):
    dataset = load(write("a.csv", "item,response_1,response_2,rating_1,rating_2\nq,x,y,5,2\n"))
    assert lines(dataset.ratings) == [(0, "rating", "", 5), (1, "rating", "", 2)]
