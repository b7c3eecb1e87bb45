"""Columns, items, references and ratings in one table."""

from pathlib import Path

import numpy as np
import pytest

from metaeval.errors import InputError
from tests.data.helpers import column, lines, load, noted, notes, ratings, values


@pytest.mark.parametrize(
    "header",
    [
        "item,system,source,candidate,reference,rating",
        "Question ID,Model,Question,Prediction,Answer,Human Score",
        "seg_id,sys,src,mt,ref,score",
        "id,system_name,prompt,response,answer,correctness",
        "doc_id,model_id,article,summary,gold,human",
        "item,system,source,target,reference,label",
    ],
)
def test_columns_are_found_by_their_usual_names(write, header):
    dataset = load(write("a.csv", f"{header}\n7,s,in,out,right,4\n"))
    assert dataset.candidates.iloc[0].tolist() == [0, "7", "s", "out", "in", ("right",)]
    assert values(dataset) == [4]


def test_options_name_columns_and_win_over_names(write):
    write("a.csv", "q,candidate,text,g1,g2,rating,mine\n1,no,yes,a,b,1,2\n")
    dataset = load("a.csv", item="Q", candidate="text", reference=["g2", "g1"], rating="mine")
    assert dataset.candidates.iloc[0].tolist() == [0, "1", "yes", ("b", "a")]
    assert ratings(dataset) == [(0, "mine", "", 2)]
    with pytest.raises(InputError, match=r"a\.csv has no column 'txt'\. Did you mean 'text'"):
        load("a.csv", candidate="txt")


def test_two_likely_candidates_are_not_chosen_between(write):
    with pytest.raises(InputError, match=r"'prediction', 'output'.*--candidate"):
        load(write("a.csv", "output,prediction\na,b\n"))


def test_a_vague_name_is_a_rating_only_where_no_surer_one_is(write):
    assert load(write("a.csv", "candidate,score,human\na,1,2\n")).dimensions == ["human"]
    assert ": 'score'." in noted(load(write("a.csv", "candidate,score\na,1\n")), "ratings_guessed")
    assert load(write("a.csv", "candidate,judge_rating,human\na,1,my answer\n")).dimensions == []


def test_a_number_labelling_a_sentence_is_no_reference(write):
    dataset = load(write("a.csv", "prediction,label\na red car,1\na dog,0\n"))
    assert (dataset.has("references"), values(dataset)) == (False, [1, 0])


@pytest.mark.parametrize("first", ["", "id,"])
def test_rows_with_the_same_source_and_references_are_one_item(write, first):
    rows = ["q,a,yes", "q,b,yes", "other,a,yes", "q,a,no"]
    body = "".join(f"{f'{n},' if first else ''}{row}\n" for n, row in enumerate(rows))
    dataset = load(write("a.csv", f"{first}source,candidate,reference\n{body}"))
    assert column(dataset, "item") == ["1", "1", "2", "3"]
    assert "the same source and references:" in noted(dataset, "items_guessed")


def test_an_id_that_restarts_in_each_document_is_completed(write):
    write("a.csv", "doc_id,seg_id,candidate\nd,1,a\nd,2,b\ne,1,c\n")
    assert column(load("a.csv"), "item") == ["1/d", "2/d", "1/e"]


def test_equal_predictions_of_a_label_task_stay_separate_rows_and_items(write):
    write("a.csv", "model,prediction,label\n" + "m,1,1\nm,1,1\nm,0,1\nn,1,1\nn,0,1\nn,0,1\n")
    assert column(load("a.csv"), "item") == ["1", "2", "3"] * 2
    assert column(load("a.csv"), "references") == [("1",)] * 6


def test_probabilities_are_kept_as_json_text(write):
    records = [
        {"prediction": [0.25, 0.75], "label": 1},
        {"prediction": [0.5, 0.5], "label": [0.1, 0.9]},
        {"prediction": {"cat": 0.4, "dog": 0.6}, "label": "dog"},
    ]
    dataset = load(write("a.jsonl", records))
    assert column(dataset, "candidate") == [
        "[0.25, 0.75]",
        "[0.5, 0.5]",
        '{"cat": 0.4, "dog": 0.6}',
    ]
    assert column(dataset, "references") == [("1",), ("[0.1, 0.9]",), ("dog",)]


def test_images_are_relative_to_their_file(write):
    write("set/a.csv", "image,caption\npictures/1.jpg,a dog\n")
    assert column(load("set/a.csv"), "image") == [str(Path("set/pictures/1.jpg").absolute())]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('["a", "b, c"]', ("a", "b, c")),
        ("""['a', "it's", 'x\\ny']""", ("a", "it's", "x\ny")),
        ("['a' 'b'\n 'c']", ("a", "b", "c")),
        ('["caf\\u00e9 \\ud83d\\ude00"]', ("café 😀",)),
        ("[laughter] yes [applause]", ("[laughter] yes [applause]",)),
        ("[1]", ("[1]",)),
        ("None", ("None",)),
        ("[]", ()),
        ('["a", null, ""]', ("a", "")),
        ("", ()),
    ],
)
def test_references_in_a_cell(write, cell, expected):
    quoted = cell.replace('"', '""')
    dataset = load(write("a.csv", f'candidate,reference\nx,"{quoted}"\n'))
    assert column(dataset, "references") == [expected]


def test_a_cut_list_of_references_is_refused(write):
    with pytest.raises(InputError, match=r"row 2, column 'references'.*not a whole list"):
        load(write("a.csv", "candidate,references\nx,\"['a', 'b\"\n"))


def test_a_separator_between_references_is_pointed_out_and_not_guessed(write):
    write("a.csv", "candidate,references\nx,a | b\n")
    with pytest.raises(InputError, match=r"row 2.*--list-separator '\|'"):
        load("a.csv")
    assert column(load("a.csv", list_separator="@@"), "references") == [("a | b",)]
    write("b.csv", "candidate,references\nx,a; b\n")
    assert "If ';' stands" in noted(load("b.csv"), "references_unsplit")
    assert column(load("a.csv", list_separator="|"), "references") == [("a", "b")]


def test_references_in_repeated_rows_keep_their_repeats_and_share_one_rating(write):
    write("a.csv", "item,candidate,reference,rating\n1,x,yes,4\n1,x,yes,4\n1,x,no,4\n2,y,a,1\n")
    assert column(load("a.csv"), "references") == [("yes", "yes", "no"), ("a",)]
    assert values(load("a.csv")) == [4, 1]


def test_a_row_for_each_rater_and_reference(write):
    rows = [f"1,x,{text},{rater},3\n" for rater in "pq" for text in ("a", "a", "b")]
    dataset = load(write("a.csv", "item,candidate,reference,rater,rating\n" + "".join(rows)))
    assert column(dataset, "references") == [("a", "a", "b")]
    assert ratings(dataset) == [(0, "rating", "p", 3), (0, "rating", "q", 3)]


def test_candidates_of_an_item_share_one_tuple_of_references(write):
    first, second = column(
        load(write("a.csv", "candidate,ref1,ref2\nx,a,b\ny,a,b\n")), "references"
    )
    assert first is second


def test_long_ratings_with_raters_and_dimensions(write):
    write(
        "a.csv",
        "item,candidate,reference,rater,dimension,value\n"
        "1,x,r,p,fluency,1\n1,x,r,q,fluency,2\n1,x,r,p,adequacy,3\n1,y,r,p,fluency,\n",
    )
    assert column(load("a.csv"), "row") == [0, 3]
    assert column(load("a.csv"), "references") == [("r",), ("r",)]
    assert ratings(load("a.csv")) == [
        (0, "adequacy", "p", 3),
        (0, "fluency", "p", 1),
        (0, "fluency", "q", 2),
    ]
    assert values(load("a.csv", rating="adequacy")) == [3]
    with pytest.raises(InputError, match="Did you mean 'fluency'"):
        load("a.csv", rating="fluent")


@pytest.mark.parametrize(
    ("record", "options", "expected"),
    [
        ({"rating_1": 1, "rating_2": 2}, {}, [("rating", "rating_1"), ("rating", "rating_2")]),
        (
            {"north": 1, "south": 2},
            {"rater_columns": ["north", "south"]},
            [("rating", "north"), ("rating", "south")],
        ),
        ({"a": 1, "b": 2}, {"rating": ["a", "b"]}, [("a", ""), ("b", "")]),
        ({"wit_1": 1, "wit_2": 2}, {"rating": "wit"}, [("wit", "1"), ("wit", "2")]),
        ({"coherence": 1, "fluency": 2}, {}, [("coherence", ""), ("fluency", "")]),
        ({"ratings": [1, None, 2]}, {}, [("ratings", "")] * 2),
        ({"ratings": "[1, 2]"}, {}, [("ratings", "")] * 2),
        ({"rating": "1;2"}, {"list_separator": ";"}, [("rating", "")] * 2),
        ({"ratings": {"a_x": 1, "b_x": 2}}, {}, [("ratings.a_x", ""), ("ratings.b_x", "")]),
        ({"all": [{"wit": 1}, {"wit": 2}]}, {"rating": "all.wit"}, [("all.wit", "")] * 2),
        (
            {"ratings": [{"rater": "p", "score": 1}, {"rater": "q", "score": 2}]},
            {},
            [("ratings.score", "p"), ("ratings.score", "q")],
        ),
    ],
)
def test_wide_listed_and_nested_ratings(write, record, options, expected):
    dataset = load(write("a.jsonl", [{"candidate": "x", **record}]), **options)
    assert ratings(dataset) == [(0, *who, n) for n, who in enumerate(expected, 1)]


def test_columns_of_sorted_ratings_are_not_raters(write):
    write("a.csv", "candidate,rating1,rating2,rating3\n" + "x,1,2,3\n" * 20)
    assert set(load("a.csv").ratings["rater"]) == {""}


def test_duplicates_are_counted(write):
    write("a.csv", "item,system,candidate,rater,rating\n1,s,x,p,1\n1,s,x,p,2\n1,s,y,p,3\n")
    assert " 1 duplicate row," in noted(load("a.csv"), "rated_twice")
    assert " 1 case," in noted(load("a.csv"), "several_texts")


def test_names_are_one_whatever_their_accents_and_near_ones_are_pointed_out(write):
    write("a.csv", "item,system,candidate\n1,Zoé,a\n2, Zoe\u0301 ,b\n3,ZOÉ.,c\n")
    assert column(load("a.csv"), "system") == ["Zoé", "Zoé", "ZOÉ."]
    assert ": 'Zoé' and 'ZOÉ.'." in noted(load("a.csv"), "near_spellings")


def test_a_row_of_totals_is_no_candidate_but_the_answer_average_is(write):
    body = "candidate,reference,rating\na,r,1\nb,s,2\n"
    assert len(load(write("a.csv", body + "Total,,3\n"))) == 2
    assert len(load(write("a.csv", body + "average,5,3\n"))) == 3


def rated(write, cells, delimiter="\t", **options):
    rows = [f"candidate{delimiter}rating", *(f"x{delimiter}{cell}" for cell in cells)]
    return load(write("a.txt", "\n".join(rows)), **options)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1e-3", " 2 ", "−1", "４", "50%"], {"rating_range": "-4,4"}, [0.001, 2, -1, 4, 0.5]),
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["1,234", "1,234.5"], {}, [1234, 1234.5]),
        (["1,234"], {"decimal": "comma"}, [1.234]),
        (["1,234"], {"decimal": "point"}, [1234]),
        (["1,234"], {"delimiter": ";"}, [1.234]),
        (["1.234", "2.5"], {"delimiter": ";"}, [1.234, 2.5]),
        (["1", "", "NA", "n/a"], {}, [1]),
        (["Yes", "no ", "YES", ""], {}, [1, 0, 1]),
        (["good", "bad", "TRUE", "0"], {}, [1, 0, 1, 0]),
        (
            ["Agree", "none", "Strongly  agree"],
            {"scale": ["none", "agree", "strongly agree"]},
            [2, 1, 3],
        ),
    ],
)
def test_ratings_as_people_write_them(write, cells, options, expected):
    assert values(rated(write, cells, **options)) == expected


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["1", "about 4"], {}, "row 3, column 'rating': 'about 4' is not a number"),
        (["1", "inf"], {}, "row 3.*not a number"),
        (["1", "1_0"], {}, "row 3.*not a number"),
        (["1,234", "2"], {}, "row 2.*decimals or thousands.*--decimal"),
        (["987", "1.234"], {"delimiter": ";"}, "row 3.*decimals or thousands"),
        (["0.5", "0,5"], {}, "row 3.*one mark"),
        (["yes", "maybe"], {}, "row 3.*'maybe'.*--scale"),
        (["bad", "acceptable", "good"], {}, "row 2.*--scale"),
        (["good", "3"], {}, "row 2.*--exclude rating=good"),
        (["low", "hihg"], {"scale": ["low", "high"]}, "row 3.*not on the scale"),
    ],
)
def test_a_rating_that_cannot_be_read_for_sure_is_named(write, cells, options, message):
    with pytest.raises(InputError, match=message):
        rated(write, cells, **options)


def test_a_comma_that_may_part_two_ratings_is_asked_about(write):
    with pytest.raises(InputError, match="--decimal comma or --list-separator ','"):
        rated(write, ["3,4", "2,5"])
    assert values(rated(write, ["3,4", "2,5"], decimal="comma")) == [3.4, 2.5]
    assert values(rated(write, ["3,4", "2,5"], list_separator=",")) == [3, 4, 2, 5]
    assert values(rated(write, ["3,0", "2,5"])) == [3, 2.5]


def test_guesses_about_ratings_are_shown(write):
    assert "'NA' was" in noted(rated(write, ["1", "NA"]), "word_for_no_rating")
    assert "as no = 0, yes = 1." in noted(rated(write, ["yes", "no"]), "rating_words")


def test_scored_columns_need_no_text_and_name_their_faults(write):
    write(
        "a.csv",
        "item,Model,rater,rating,judge,odd,day\n1,s,p,1,,x,mon\n1,s,q,2,0.5,x,tue\n2,s,p,3,,2,\n",
    )
    dataset = load("a.csv")
    np.testing.assert_array_equal(dataset.numbers("judge"), [0.5, np.nan])
    assert dataset.labels("odd") == ["x", "2"]
    assert dataset.labels("Model") == dataset.labels("system") == ["s", "s"]
    for read, name, message in [
        (dataset.numbers, "odd", "a.csv, row 2, column 'odd': 'x' is not a number"),
        (dataset.numbers, "judg", "Did you mean 'judge'"),
        (dataset.numbers, "rating", "was read as the rating"),
        (dataset.labels, "day", "row 3, column 'day': 'tue' differs from 'mon'"),
    ]:
        with pytest.raises(InputError, match=message):
            read(name)


def test_rows_without_text_or_system_are_never_merged(write):
    assert len(load(write("a.csv", "item,rating,judge\n1,1,1\n1,1,1\n"))) == 2


def test_filters_apply_before_ratings_are_read(write):
    write(
        "a.csv",
        "item,model,candidate,rater,rating,year\n"
        "1,s,a,p,1,2020\n1,s,a,q,unsure,2020\n1,human,b,p,2,2020\n2,s,c,p,3,2021\n3,s,d,p,4,2020\n",
    )
    dataset = load("a.csv", where={"year": 2020}, exclude={"rating": "unsure", "system": ["Human"]})
    assert (column(dataset, "row"), ratings(dataset)) == (
        [0, 4],
        [(0, "rating", "p", 1), (1, "rating", "p", 4)],
    )
    assert "--where year=2020 dropped 1 of 5 rows" in notes(dataset)
    with pytest.raises(InputError, match=r"no row has 'humans'\. Did you mean 'human'"):
        load("a.csv", exclude={"model": "humans"})
    with pytest.raises(InputError, match="leaves no row"):
        load("a.csv", exclude={"rater": ["p", "q"]})


def test_lower_is_better_names_a_dimension_or_a_scored_column_and_keeps_raw_values(write):
    write("a.csv", "errors,TER\n3,0.5\n")
    dataset = load("a.csv", rating="errors", lower_is_better=["errors", "ter"])
    assert (dataset.lower_is_better, values(dataset)) == ({"errors", "TER"}, [3])
    with pytest.raises(InputError, match="Did you mean 'errors'"):
        load("a.csv", rating="errors", lower_is_better="error")


def test_a_dataset_shows_its_size(write):
    write("a.csv", "item,system,candidate,ref1,ref2,rating\n1,s,a,r,,1\n2,s,b,r,t,\n")
    assert repr(load("a.csv")) == (
        "<Dataset 'a': 2 candidates, 2 items, 1 system, 1 to 2 references each, 1 rating (rating)>"
    )


def test_a_catalogue_set_takes_dimensions_and_filters(data_folder):
    whole = load("thumb")
    part = load("thumb", rating="recall", exclude={"system": "Human"})
    kept = (whole.candidates["system"] != "Human").to_numpy()
    assert (len(part), part.dimensions) == (2000, ["recall"])
    assert values(part) == whole.ratings.query("dimension == 'recall'")["value"][kept].tolist()
    assert part.ratings["candidate"].tolist() == list(range(2000))
    with pytest.raises(InputError, match="has its own layout"):
        load("thumb", candidate="hyp")


def test_a_crowd_export_is_read_as_it_comes(write):
    header = "HITId,WorkerId,AssignmentStatus,Input.item,Input.candidate,Answer.fluency\n"
    write("a.csv", header + "h,p,Approved,1,a,4\nh,q,Rejected,1,a,1\n")
    dataset = load("a.csv", where={"AssignmentStatus": "approved"})
    assert ratings(dataset) == [(0, "Answer.fluency", "rater 1", 4)]


def test_an_empty_name_leaves_a_role_unfilled(write):
    write("a.csv", "candidate,source,rating\na,reddit,junk\n")
    dataset = load("a.csv", source="", rating="")
    assert (dataset.has("source"), dataset.dimensions, list(dataset.extra)) == (
        False,
        [],
        ["source", "rating"],
    )


@pytest.mark.parametrize(
    ("text", "items"), [("yes", ["a", "b"]), ("a dog on the grass", ["1", "1"])]
)
def test_a_short_answer_shared_by_two_ids_is_a_coincidence(write, text, items):
    assert (
        column(load(write("a.csv", f"id,output,gold\na,x,{text}\nb,y,{text}\n")), "item") == items
    )


def test_labels_under_any_name_are_not_items(write):
    dataset = load(write("a.csv", "output,gold\n" + "cat,cat\ncat,dog\n" * 50))
    assert len(set(column(dataset, "item"))) == 100


def test_ids_match_the_rows_of_a_label_task_in_any_order(write):
    write("a.csv", "id,model,prediction,label\na,m,1,1\nb,m,0,1\nb,n,1,1\na,n,0,1\n")
    assert column(load("a.csv"), "item") == ["a", "b", "b", "a"]


def test_a_null_among_references_is_none_and_a_blank_is_kept(write):
    dataset = load(write("a.jsonl", [{"candidate": "x", "references": ["a", None, ""]}]))
    assert column(dataset, "references") == [("a", "")]


@pytest.mark.parametrize("options", [{}, {"candidate": "outputs.response", "rating": "human"}])
def test_an_item_with_a_list_of_its_candidates(write, options):
    outputs = [{"model": "s", "response": "a", "human": [1, 2]}, {"model": "t", "response": "b"}]
    records = [
        {"question": "q", "answers": [{"answer": "r"}], "outputs": outputs},
        {"question": "unanswered", "outputs": []},
    ]
    dataset = load(write("a.jsonl", records), **options)
    assert lines(dataset.candidates) == [
        (0, "1", "s", "a", "q", ("r",)),
        (1, "1", "t", "b", "q", ("r",)),
    ]
    assert ratings(dataset) == [(0, "human", "", 1), (0, "human", "", 2)]
    assert " 1 record has none" in noted(dataset, "entries_are_rows")


def test_a_table_without_a_header_is_pointed_out(write):
    assert noted(load(write("a.csv", "a dog,the dog,4\na cat,the cat,3\n")), "no_known_column")


def test_texts_keep_their_accents_as_written_and_still_form_one_item(write):
    dataset = load(write("a.csv", "candidate,reference\na,café\nb,cafe\u0301\n"))
    assert column(dataset, "references") == [("café",), ("cafe\u0301",)]
    assert column(dataset, "item") == ["1", "1"]
