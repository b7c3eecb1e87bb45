"""No email, worker id or address of a person reaches a report or a saved table."""

import pandas as pd
import pytest

import metaeval
from metaeval.data.description import describe_reading
from metaeval.data.layout.attach import output_ids
from tests.data.helpers import CASES, column, load, noted, ratings


def rows(column, people):
    return pd.DataFrame(
        {"item": n, "candidate": "so " * n, column: who, "rating": (n + at) // 2, "judge": n % 5}
        | {"IPAddress": f"192.0.2.{n % 2}", "author": f"secret{n % 2}@example.org"}
        for n in range(1, 13)
        for at, who in enumerate(people)
    )


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("WorkerId", ["secret-b", "secret-a"]),
        ("annotator", ["b@example.org", "a@example.org"]),
        ("rater", ["A3SECRET7XQ2", "A1SECRET7XQ2"]),
        ("participant", ["5f" * 12, "5e" * 12]),
    ],
)
def test_raters_keep_their_ratings_under_a_number(name, people):
    dataset = load(rows(name, people))
    assert ratings(dataset)[:2] == [(0, "rating", "rater 1", 1), (0, "rating", "rater 2", 0)]
    assert f"rater 1  {people[1]}" in describe_reading(dataset)
    assert dataset.labels("IPAddress")[:2] == ["person 2", "person 1"]


def test_data_that_a_program_loads_is_renamed_too():
    dataset = metaeval.load(rows("WorkerId", ["secret-b", "secret-a"]))
    assert dataset.ratings["rater"].tolist()[:2] == ["rater 2", "rater 1"]


def test_plain_names_and_texts_stay():
    frame = pd.DataFrame({"candidate": ["a@example.org"], "rater": ["ann"], "rating": [1]})
    dataset = load(frame)
    assert (column(dataset, "candidate"), ratings(dataset)[0][2]) == (["a@example.org"], "ann")


@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
@pytest.mark.slow
def test_nothing_saved_names_a_person(tmp_path):
    results = metaeval.evaluate(
        rows("WorkerId", ["secret-a", "secret-b", "secret-c", "secret-d"]),
        metrics=[],
        scores="judge",
        by=["IPAddress", "author"],
        exclude={"WorkerId": "secret-c", "rater": "SECRET-D"},
        draws=0,
        levels="pooled",
        coefficients="pearson",
    )
    saved = [path for path in results.save(tmp_path / "out").rglob("*") if path.is_file()]
    everything = b"".join(path.read_bytes() for path in saved).lower()
    assert b"rater " in everything
    assert [word for word in (b"secret", b"192.0.2") if word in everything] == []


def test_columns_that_are_named_after_people():
    people = ["a@example.org", "b@example.org"]
    dataset = load(
        pd.DataFrame([["x", 1, 2]], columns=["candidate", *people]), rater_columns=people
    )
    assert [who for _, _, who, _ in ratings(dataset)] == ["rater 1", "rater 2"]


@pytest.mark.parametrize(
    "people",
    [
        ["unknown", "Ann de Vries <secret@example.org>"],
        [["secret@example.org", "b@example.org"], ["c@example.org"]],
        ["A3SECRET7XQ2", "mturk:A1SECRET7XQ2"],
        ["2001:db8::5ec", "2001:db8:0:0:0:0:0:5ec"],
    ],
)
def test_people_are_found_in_a_column_of_any_name(people):
    labels = load(pd.DataFrame({"candidate": ["a", "b"], "batch": people})).labels("batch")
    assert {label.split()[0] for label in labels} <= {"person", "unknown"}


def test_people_who_wrote_the_outputs_are_renamed_and_other_systems_are_not():
    systems = ["secret@example.org", "1.2.0.1", "A100BASELINE", "A3SECRET7XQ2"]
    replies = "It should not have written to a@example.org. Score: 2"
    frame = pd.DataFrame({"candidate": list("abcd"), "system": systems, "rater": systems[3]})
    dataset = load(frame.assign(rating=1, judge=replies, time="10:20:30"))
    assert column(dataset, "system") == ["person 1", "1.2.0.1", "A100BASELINE", "rater 1"]
    assert (dataset.labels("judge")[0], dataset.labels("time")[0]) == (replies, "10:20:30")


def test_files_that_are_named_after_people(write):
    names = ["A1SECRET7XQ2.csv", "A2SECRET7XQ2.csv"]
    dataset = load(*(write(name, "item,candidate,rating\n1,a,4\n2,b,5\n") for name in names))
    assert dataset.name == "rater 1"
    assert "SECRET" not in " ".join(dataset.notes)


def test_a_number_is_renamed_in_a_note_only_where_it_is_a_worker():
    frame = pd.DataFrame({"item": 7, "candidate": "a", "WorkerId": [7, 7], "rating": [1, 2]})
    assert noted(load(frame), "rated_twice").endswith("item 7 by rater 1.")


def test_a_row_that_was_left_out_gives_no_email_away():
    outputs = pd.DataFrame({"item": 1, "system": ["s"], "candidate": "a"})
    rated = pd.DataFrame({"item": 1, "system": ["s", "secret@example.org"], "rating": 1})
    assert "secret" not in noted(load(outputs, rated), "rows_without_candidate").marked


def test_every_cell_that_a_note_quotes_is_marked_for_hiding(write):
    write(
        "outputs.csv",
        "item,system,candidate,source,topic\nSECRET1,SECRET-s,SECRET a,q,x\n"
        "SECRET1,SECRET-s,SECRET b,r,x\nSECRET2,secret s,SECRET c,s,x\nSECRET3,t,d,t,SECRET\n",
    )
    write(
        "ratings.csv",
        "item,system,candidate,rater,aspect,rating\n"
        + "SECRET2,secret s,SECRET c,SECRET gpt,SECRET wit,SECRET good\n" * 2
        + "SECRET9,SECRET-s,SECRET z,SECRET gpt,SECRET wit,SECRET good\n",
    )
    options = {"exclude": {"topic": "SECRET"}, "scale": ["bad", "SECRET good"]}
    notes = load("outputs.csv", "ratings.csv", **options).notes
    assert sum("secret" in note.lower() for note in notes) == 9
    assert [note for note in notes if "secret" in note.renamed(lambda *_: "x").lower()] == []


def test_a_time_of_day_is_no_address():
    dataset = load(CASES / "files/timestamps.csv")
    assert dataset.labels("timestamp")[0] == "2024-05-10 13:10:45"
    assert not dataset.reading.pseudonyms
    addresses = ["2001:db8::8a2e:370:7334", "2001:db8:0:0:1:0:0:1", "192.0.2.1"]
    frame = pd.DataFrame({"candidate": list("abc"), "origin": addresses})
    assert load(frame).reading.pseudonyms.keys() == set(addresses)


def test_an_attached_file_s_raters_are_numbered_with_the_others(write):
    write("r.csv", "item,output,rater,rating\n1,a,b@x.org,1\n1,a,c@x.org,2\n")
    (output,) = output_ids(load("r.csv"))
    write("s.csv", f"metaeval_id,rater,human_wit\n{output},a@x.org,3\n{output},c@x.org,4\n")
    found = load("r.csv", "s.csv").ratings.sort_values("value")["rater"].tolist()
    assert found == ["rater 1", "rater 2", "rater 3", "rater 2"]
