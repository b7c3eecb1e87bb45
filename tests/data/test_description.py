import tomllib

import pandas as pd
import pytest

from metaeval.data.description import describe_reading, starter_study
from metaeval.data.options import ReadOptions
from tests.data.helpers import MQM, lines, load


def test_the_description_shows_dialect_roles_ratings_and_notes(write):
    write("a.csv", "Model;Answer;Gold;Human;judge;topic\ns;a;r;1,5;0,5;pets\nt;b;r;3;;cars\n")
    text = " ".join(describe_reading(load("a.csv")).split())
    for expected in [
        "UTF-8 text, cells separated by semicolons; 2 rows",
        "system Model candidate Answer reference Gold rating Human",
        "2 ratings of 2 candidates, from 1.5 to 3, mean 2.25; higher is better",
        "judge numbers from 0.5 to 0.5, 1 without one",
        "topic 2 values: 'pets', 'cars'",
        "No item column was found",
    ]:
        assert expected in text


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (
            {'a "b".csv': "id,Antwort 😀,gold,score,x\n1,a,r,3,\\\n"},
            {"candidate": "Antwort 😀", "where": {"x": "\\"}},
        ),
        ({"a.csv": "candidate,rater1,rater2\na,1,2\n"}, {}),
        ({"a.csv": "candidate,fluency_1,fluency_2,overall\na,1,2,3\n"}, {}),
        ({"a.csv": "item,candidate,aspect,value\n1,a,wit,1\n1,a,tact,2\n"}, {}),
        ({"a.csv": "item,candidate,aspect,value\n1,a,wit,1\n1,a,tact,2\n"}, {"rating": "wit"}),
        ({"a.csv": "answer_a,answer_b,winner\na,b,A\n"}, {}),
        ({"a.tsv": MQM}, {}),
        ({"a.txt": "a\n", "ref.txt": "b\n"}, {}),
        ({"a.csv": "id,output\n1,a\n", "b.csv": "id,rating\n1,low\n"}, {"scale": ["low", "high"]}),
    ],
)
def test_the_starter_study_reads_the_input_the_same_way(write, files, options):
    inputs = [write(name, text) for name, text in files.items()]
    dataset = load(*inputs, **options)
    study = tomllib.loads(starter_study(inputs, ReadOptions(**options), dataset))
    paths = study.pop("input")
    again = load(*([paths] if isinstance(paths, str) else paths), **study)
    for frame in ("candidates", "ratings", "preferences"):
        assert lines(getattr(again, frame)) == lines(getattr(dataset, frame))


def test_without_text_the_starter_study_names_the_scored_columns(write):
    dataset = load(write("a.csv", "id,rating,judge,topic\n1,2,0.5,pets\n"))
    assert tomllib.loads(starter_study("a.csv", ReadOptions(), dataset))["scores"] == "judge"


def test_the_layout_is_shown_and_written_into_the_starter_study(write):
    files = [write(f"{name}.csv", "source,candidate,rating\nq,a,1\nr,b,2\n") for name in "xy"]
    dataset = load(*files)
    stated = {"each_file": "rater", "repeated_rows": "ratings", "items_from": "inputs"}
    assert tomllib.loads(starter_study(files, ReadOptions(), dataset)).items() >= stated.items()
    for flag in ("--each-file rater", "--repeated-rows ratings", "--items-from inputs"):
        assert flag in describe_reading(dataset)
    assert lines(load(*files, **stated).ratings) == lines(dataset.ratings)


def test_the_starter_study_lists_no_counter_as_a_score(write):
    write("a.csv", "doc,segment,pair_no,seed,fold,n_raters,rating,comet\n1,2,3,4,5,6,7,8\n")
    assert tomllib.loads(starter_study("a.csv", ReadOptions(), load("a.csv")))["scores"] == "comet"


def test_the_starter_study_lists_no_id_or_rating_as_a_score(write):
    others = ",doc_id,seg_id,ref_id,HITId,WorkTimeInSeconds,Answer.wit,fluency,expert_mean"
    write(
        "a.csv", f"{others},rating,gpt_fluency,bleu\n" + "0,1,1,1,1,9,2,3,3,4,5,6\n1,2,1" + ",2" * 9
    )
    study = tomllib.loads(starter_study("a.csv", ReadOptions(), load("a.csv")))
    assert study["scores"] == ["gpt_fluency", "bleu"]


def test_a_path_that_is_not_utf8_leaves_the_starter_study_valid():
    dataset = load(pd.DataFrame({"candidate": ["a"], "rating": [1]}))
    for raw, spelt in (("é.csv".encode(), "é.csv"), (b"\xe9.csv", "\ufffd.csv")):
        text = starter_study(raw.decode("ascii", "surrogateescape"), ReadOptions(), dataset)
        assert tomllib.loads(text.encode().decode())["input"].endswith(spelt)


def test_lines_of_the_starter_study_can_be_uncommented_below_a_filter(write):
    write("a.csv", "candidate,rating,x,y,my split\na,1,2,3,dev\n")
    where = {"my split": ["dev", "DEV"]}
    text = starter_study("a.csv", ReadOptions(where=where), load("a.csv", where=where))
    study = tomllib.loads(text.replace("\n# ", "\n"))
    assert (study["where"], study["scores"]) == (where, ["x", "y"])


def test_a_wide_file_is_described_on_two_screens(write):
    columns = dict.fromkeys([*(f"human_q{n}" for n in range(40)), *range(200)], range(5))
    pd.DataFrame({"item": range(5), **columns}).to_csv(write("a.csv", ""), index=False)
    dataset = load("a.csv")
    study = starter_study("a.csv", ReadOptions(), dataset)
    assert (describe_reading(dataset) + study).count("\n") < 80
    assert len(tomllib.loads(study)["rating"]) == 40
