"""The exports of Label Studio, Qualtrics, Argilla and JUDGE-BENCH."""

import json

import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.formats.samples import (
    CASES,
    TOOLS,
    WRITTEN,
    agreement,
    annotation,
    control,
    qualtrics,
    task,
)
from tests.data.helpers import column, lines, load, notes, ratings, values

TEXTS = "id,candidate\nt0,one\nt1,two\n"


@pytest.mark.parametrize(
    ("files", "raters"),
    [
        (["labelstudio.json"], 2),
        (["judgebench.json"], 1),
        (["qualtrics.csv", "qualtrics_texts.csv"], 2),
    ],
)
def test_one_study_reads_alike_from_each_tool(files, raters):
    dataset = load(*(CASES / name for name in files))
    assert (len(dataset), len(dataset.ratings), dataset.ratings["rater"].nunique()) == (
        6,
        12,
        raters,
    )
    assert agreement(dataset) == pytest.approx(0.973, abs=5e-4)


def test_label_studio_wraps_a_rating_in_its_csv():
    dataset = load(CASES / "labelstudio_rating.csv")
    assert agreement(dataset, dataset.numbers("judge")) == pytest.approx(0.8286, abs=5e-5)


@pytest.fixture
def tasks(write):
    def answers(who, stars, correct, kind, **more):
        span = {"from_name": "s", "type": "rating", "value": {"start": 0, "rating": 1}}
        given = [
            ("stars", "rating", stars),
            ("ok", "choices", [correct]),
            ("kind", "choices", [kind]),
        ]
        return annotation(who, *(control(*one) for one in given), span, **more)

    data = {"question": "Why?", "text": "So."}
    guess = {"model_version": "v1", "result": [control("stars", "rating", 2)]}
    first = answers({"id": 7, "email": "a@example.org"}, 4, "Yes", "Slip")
    return write(
        "a.json",
        [
            task(
                1, data, first, answers(8, 1, "No", "Gap", was_cancelled=True), predictions=[guess]
            ),
            task(
                2, data | {"text": "No."}, answers(8, 2, "No", "Gap"), drafts=[{}], predictions=[3]
            ),
            task(3, {"question": "How?", "text": "So."}),
        ],
    )


def test_label_studio_ratings_choices_and_predictions(tasks):
    dataset = load(tasks)
    assert column(dataset, "candidate") == ["So.", "No.", "So."]
    assert pd.factorize(dataset.candidates["item"])[0].tolist() == [0, 0, 1]
    assert ratings(dataset) == [
        (0, "ok", "7", 1),
        (0, "stars", "7", 4),
        (1, "ok", "8", 0),
        (1, "stars", "8", 2),
    ]
    assert dataset.labels("v1_stars") == ["2", "", ""]
    assert "left out 1 draft annotation and 1 cancelled annotation." in notes(dataset)
    assert "the answers to 'kind' have no known order" in notes(dataset)
    assert values(load(tasks, rating="kind", scale=["Gap", "Slip"])) == [2, 1]


def votes(dataset):
    texts = column(dataset, "candidate")
    return [(texts[a], texts[b], who, won) for a, b, _, who, won in lines(dataset.preferences)]


@pytest.mark.parametrize("names", [("text1", "text2"), ("answer_a", "answer_b"), ("old", "new")])
@pytest.mark.parametrize("as_csv", [False, True])
def test_label_studio_pairs(write, names, as_csv):
    data = {"prompt": "Why?", names[1]: "Right.", names[0]: "Left."}
    sides = dict(enumerate(["left", "right"], 1))
    if as_csv:
        rows = [
            {
                "id": 1,
                "annotation_id": n,
                "annotator": n,
                "pw": json.dumps([{"selected": s}]),
                **data,
            }
            for n, s in sides.items()
        ]
        name = write("a.csv", pd.DataFrame(rows).to_csv(index=False))
    else:
        given = (annotation(n, control("pw", "pairwise", s, "pw")) for n, s in sides.items())
        name = write("a.json", [task(1, data, *given)])
    options = {"pair": names} if "old" in names else {}
    if options:
        with pytest.raises(InputError, match="--pair"):
            load(name)
    assert votes(load(name, **options)) == [
        ("Left.", "Right.", "1", 1),
        ("Left.", "Right.", "2", -1),
    ]


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_label_studio_flat_exports(write, suffix):
    rows = [
        {"id": 1, "annotation_id": n, "annotator": n, "lead_time": n, "text": "So.", "ok": ok}
        | {"stars": [{"rating": n}] if suffix == ".json" else json.dumps([{"rating": n}])}
        for n, ok in ((1, "No"), (2, "Yes"))
    ]
    dataset = load(
        write(f"a{suffix}", rows if suffix == ".json" else pd.DataFrame(rows).to_csv(index=False))
    )
    assert column(dataset, "candidate") == ["So."]
    assert (dataset.dimensions, values(dataset)) == (["stars", "ok"], [1, 2, 0, 1])


@pytest.mark.parametrize("import_ids", [True, False])
def test_qualtrics_counts_only_finished_and_real_responses(write, import_ids):
    responses = [("IP Address", "True", "1,2"), ("Survey Preview", "True", "5,5"), (17, 1, "5,5")]
    responses += [(8, 1, "5,5"), (0, 0, "3,"), (4, 1, ",4")]
    files = (
        write("q.csv", qualtrics(*responses, import_ids=import_ids)),
        write("texts.csv", TEXTS),
    )
    dataset = load(*files)
    found = [(position, who, value) for position, _, who, value in ratings(dataset)]
    assert found == [(0, "R_0", 1), (1, "R_0", 2), (1, "R_5", 4)]
    assert "left out 2 preview responses, 1 spam response and 1 unfinished response." in notes(
        dataset
    )
    assert not {"IPAddress", "RecipientEmail"} & set(dataset.extra)
    assert sorted(values(load(*files, where={"Finished": ["True", "1", "0"]}))) == [1, 2, 3, 4]


def test_a_respondents_answers_are_not_taken_for_the_header(write):
    answers = qualtrics((0, 1, "Good,Correct"), (0, 1, "Overall,Correct"))
    scale = ["Good", "Overall", "Correct"]
    dataset = load(write("q.csv", answers), write("texts.csv", TEXTS), scale=scale)
    assert sorted(values(dataset)) == [1, 2, 3, 3]


@pytest.mark.parametrize("options", [{}, {"rating": "fluency.responses"}])
@pytest.mark.parametrize("saved_as", ["jsonl", "csv", "parquet"])
def test_argilla_counts_only_submitted_responses(write, options, saved_as):
    records = pd.read_json(CASES / "argilla.jsonl", lines=True, dtype=False)
    saved = {"jsonl": (CASES / "argilla.jsonl").read_bytes(), "csv": records.to_csv(index=False)}
    dataset = load(write(f"a.{saved_as}", saved.get(saved_as) or records.to_parquet()), **options)
    assert dataset.dimensions == [options.get("rating", "fluency")]
    assert values(dataset) == [given[0] for given in records["fluency.responses"]]
    assert set(dataset.ratings["rater"]) == {"u1"}
    assert f"left out {len(records)} draft responses." in notes(dataset)
    assert set(dataset.numbers("fluency.suggestion")) == {3}


def test_argilla_questions_may_have_different_users(write):
    def question(name, given):
        return {f"{name}.responses": list(given.values()), f"{name}.responses.users": list(given)}

    first = {"id": "a", "output": "x", **question("p", {"u": 1, "v": 2}), **question("q", {"v": 3})}
    dataset = load(write("a.jsonl", [first, {"id": "b", "output": "y"}]))
    assert ratings(dataset) == [(0, "p", "u", 1), (0, "p", "v", 2), (0, "q", "v", 3)]
    assert len(dataset) == 2
    with pytest.raises(InputError, match=r"line 1, column 'q\.responses'.*differ in length"):
        load(write("a.jsonl", [first | {"q.responses": [3, 4]}]))


def judge_bench(declared, instance, given):
    record = {"id": 1, "instance": instance, "annotations": {"q": given}}
    return {"annotations": [{"metric": "q", **declared}], "instances": [record]}


def test_judge_bench_declares_direction_and_may_give_only_the_majority(write):
    given = {"majority_human": "1", "individual_human_scores": []}
    dataset = load(write("a.json", judge_bench({"best": "0", "worst": "1"}, "Hm.", given)))
    assert (values(dataset), dataset.lower_is_better) == ([1], {"q"})


def test_judge_bench_labels_have_no_order_unless_a_scale_gives_one(write):
    given = {"individual_human_scores": ["Yes", "Unsure"]}
    name = write("a.json", judge_bench({"category": "categorical"}, "Hm.", given))
    assert load(name).nominal["value"].tolist() == ["Yes", "Unsure"]
    assert values(load(name, scale=["No", "Unsure", "Yes"])) == [3, 2]


def test_judge_bench_pairs_are_votes(write):
    texts = {"input": "Why?", "output_a": "A.", "output_b": "B."}
    given = {"individual_human_scores": ["model_b", "model_a"]}
    dataset = load(write("a.json", judge_bench({"category": "categorical"}, texts, given)))
    assert votes(dataset) == [("A.", "B.", "", -1), ("A.", "B.", "", 1)]


@pytest.mark.slow
def test_the_recipes_of_judge_bench(data_folder):
    dataset = load(data_folder / "exports" / "judge_bench_recipes.json")
    assert len(dataset) == 52
    assert agreement(dataset, dimension="overall") == pytest.approx(-0.034165, abs=1e-6)


def test_argilla_s_nested_export_cannot_tell_drafts(write):
    given = {"wit": [{"value": 4, "user_id": "p"}, {"value": 2, "user_id": "q"}]}
    hint = {"wit": {"value": 3, "score": None, "agent": None}}
    records = [
        {"id": n, "fields": {"output": text}, "metadata": {"model": "s"}, "_server_id": None}
        | {"responses": responses, "suggestions": hint, "status": "pending"}
        for n, (text, responses) in enumerate([("a", given), ("b", {})])
    ]
    with pytest.raises(InputError, match=r"flatten=True.*--where status=pending"):
        load(write("a.json", json.dumps(records)))
    dataset = load("a.json", where={"status": "pending"})
    assert ratings(dataset) == [(0, "wit", "p", 4), (0, "wit", "q", 2)]
    assert (column(dataset, "candidate"), column(dataset, "system")) == (["a", "b"], ["s", "s"])
    assert dataset.numbers("wit.suggestion").tolist() == [3, 3]
    lone = records[0] | {"status": "completed", "responses": {"wit": given["wit"][:1]}}
    assert values(load(write("a.json", json.dumps([lone, records[1]])))) == [4]


@pytest.mark.parametrize(
    "survey",
    [
        "V1,V3,V7,V10,t0\nResponseID,Name,Status,Finished,Good?\n"
        "R_1,Ann,0,1,4\nR_2,Bo,1,1,2\nR_3,Cy,0,0,3\n",
        "ResponseId,Status,Finished,Progress,DistributionChannel,t0\nResponse ID,a,b,c,d,Gut?\n"
        "R_1,IP-Adresse,Wahr,100,email,4\nR_2,Vorschau,Wahr,100,preview,2\n"
        "R_3,IP-Adresse,Falsch,50,email,3\n",
    ],
    ids=["legacy", "German"],
)
def test_qualtrics_previews_and_unfinished_responses_in_other_exports(write, survey):
    dataset = load(write("a.csv", survey), write("b.csv", "column,output\nt0,a\n"))
    assert ratings(dataset) == [(0, "rating", "R_1", 4)]
    assert dataset.extra.columns.empty


def exports(project):
    return [WRITTEN / "label_studio" / f"{project}.{end}" for end in ("json", "min.json", "csv")]


@pytest.mark.parametrize("file", exports("one"), ids=lambda file: file.name)
def test_each_export_of_label_studio_gives_the_same_ratings(file):
    dataset = load(file, rating=["stars", "size", "ok"], nominal="tags")
    assert dataset.ratings.groupby("dimension")["value"].apply(sorted).to_dict() == {
        "stars": [2, 3, 3, 4, 4, 5],
        "size": [0.5, 0.5, 1, 1, 1.5, 1.5],
        "ok": [0, 0, 1, 1, 1, 1],
    }
    assert sorted(dataset.nominal["value"]) == ["Slip"] * 3 + ["Slip | Gap"] * 3
    assert "left out 6 answers to 'severity'. They are about spans" in notes(dataset)
    with pytest.raises(InputError, match="'severity' are about spans"):
        load(file, rating="severity")


@pytest.mark.parametrize("file", exports("agreed")[1:], ids=lambda file: file.name)
def test_choices_that_look_like_data_are_asked_for(file):
    with pytest.raises(InputError, match=r"Choices control as plain text.*'fine'.*--rating"):
        load(file)
    assert ratings(load(file, rating="fine")) == ratings(load(exports("agreed")[0]))
    assert len(load(file, rating="", candidate="text")) == 3


def test_ratings_of_spans_are_no_ratings_of_the_text():
    dataset = load(TOOLS / "label_studio_regions.json")
    assert (dataset.dimensions, len(dataset.ratings)) == (["fluency"], 12)
    assert "left out 24 answers to 'severity'" in notes(dataset)


def means(dataset):
    texts = dataset.candidates["candidate"].to_numpy()[dataset.ratings["candidate"]]
    return dataset.ratings.groupby(texts)["value"].mean().to_dict()


def test_two_answers_with_a_rating_each():
    dataset = load(TOOLS / "label_studio_two.json")
    assert (len(dataset), len(dataset.ratings)) == (12, 24)
    assert (means(dataset)["a1"], means(dataset)["b1"]) == (3.5, 3)
    expected = {f"{side}{n}": mean for side, mean in (("a", 4.5), ("b", 1.5)) for n in (1, 2, 3)}
    for file in exports("two"):
        assert means(load(file)) == expected
    one_side = load(exports("two")[0], candidate="answer2", rating="rating2")
    assert means(one_side) == {"b1": 1.5, "b2": 1.5, "b3": 1.5}


def test_ratings_of_each_side_beside_a_vote(write):
    data = {"prompt": "?", "text_a": "A.", "text_b": "B.", "model_a": "s", "model_b": "t"}
    given = control("wit_left", "rating", 1, "x"), control("wit_right", "rating", 2, "y")
    vote = control("pw", "pairwise", "right")
    dataset = load(write("a.json", [task(1, data, annotation(7, *given, vote))]))
    assert (means(dataset), column(dataset, "system")) == ({"A.": 1, "B.": 2}, ["s", "t"])
    assert votes(dataset) == [("A.", "B.", "7", -1)]


def test_three_answers_with_a_rating_each(write):
    data = {"prompt": "?"} | {f"answer{n}": f"No. {n}" for n in (1, 2, 3)}
    given = [control(f"wit{n}", "rating", n, f"a{n}") for n in (1, 2, 3)]
    best = control("best", "choices", ["No. 3"])
    name = write("a.json", [task(1, data, annotation(7, *given, best), annotation(8, *given))])
    dataset = load(name)
    assert (means(dataset), len(dataset.ratings)) == ({"No. 1": 1, "No. 2": 2, "No. 3": 3}, 6)
    assert "left out 1 answer to 'best'" in notes(dataset)
    assert [vote[1] for vote in votes(load(name, best="best"))] == ["No. 3"] * 2


def test_questions_about_different_texts_are_not_given_to_one(write):
    given = control("fluency_old", "rating", 1, "old"), control("fluency_new", "rating", 5, "new")
    name = write("a.json", [task(1, {"old": "A.", "new": "B."}, annotation(7, *given))])
    with pytest.raises(InputError, match=r"different texts.*--candidate.*--system-column"):
        load(name)
    assert means(load(name, candidate="new", rating="fluency_new")) == {"B.": 5}
    assert means(load(name, system_columns=["old", "new"])) == {"A.": 1, "B.": 5}


def test_a_choice_between_two_texts_is_a_vote():
    scale = ["left_wins", "same", "right_wins"]
    dataset = load(TOOLS / "label_studio_choice_of_two.json", rating="winner", scale=scale)
    assert (dataset.preferences["value"].tolist(), len(dataset.ratings)) == ([1, 0, -1] * 3, 0)


@pytest.mark.parametrize(
    "file", [TOOLS / "label_studio_ranker.json", *exports("ranker")], ids=lambda file: file.name
)
def test_a_ranker_is_refused_by_name(write, file):
    with pytest.raises(InputError, match=r"'rank' are from a Ranker control.*--ranking"):
        load(file)
    table = write("a.csv", "item,rater,candidate,position\n1,p,a,2\n1,p,b,1\n")
    assert votes(load(table, ranking="position")) == [("a", "b", "p", -1)]


@pytest.mark.parametrize("name", ["hf.csv", "hf.parquet", "pandas.csv"])
def test_each_saving_of_argilla_gives_the_same_ratings(name):
    dataset = load(WRITTEN / "argilla" / name)
    assert dataset.ratings.groupby("dimension")["value"].apply(list).to_dict() == {
        "quality": [1, 2, 2, 3, 3],
        "ok": [0, 0, 1, 1, 1],
    }
    assert "left out 6 discarded responses and 6 draft responses" in notes(dataset)
    for question in ("order", "tags", "errors"):
        assert f"left out 5 answers to '{question}'" in notes(dataset)


def test_argillas_rankings_do_not_stop_its_ratings():
    dataset = load(TOOLS / "argilla_ranking.csv")
    assert (dataset.dimensions, len(dataset.ratings)) == (["quality"], 32)


def test_argillas_rankings_are_read_when_they_are_named(write):
    cell = "[array(['new', 'old'], dtype=object)\n array(['old', 'new'], dtype=object)]"
    record = {"id": "r", "old": "A.", "new": "B.", "order.responses": cell}
    frame = pd.DataFrame([record | {"order.responses.users": "['p' 'q']"}])
    name = write("a.csv", frame.to_csv(index=False))
    with pytest.raises(InputError, match=r"--ranking.*--system-column"):
        load(name)
    dataset = load(name, ranking="order", system_columns=["old", "new"])
    assert votes(dataset) == [("A.", "B.", "p", -1), ("A.", "B.", "q", 1)]


def test_argilla_with_a_question_for_each_of_two_fields(write):
    record = {"id": "r", "response_a": "A.", "response_b": "B."}
    for side, rating in (("a", 1), ("b", 5)):
        record |= {f"wit_{side}.responses": [rating], f"wit_{side}.responses.users": ["p"]}
    assert means(load(write("a.jsonl", [record]))) == {"A.": 1, "B.": 5}


def test_judge_bench_asks_for_a_direction_that_is_not_declared(write):
    given = {"individual_human_scores": ["yes", "no"]}
    name = write("a.json", judge_bench({"category": "categorical"}, "Hm.", given))
    with pytest.raises(InputError, match=r"--lower-is-better q .* --higher-is-better q"):
        load(name)
    assert load(name, lower_is_better="q").lower_is_better == {"q"}
    assert values(load(name, higher_is_better="q")) == [1, 0]
    assert load(name, nominal="q").nominal["value"].tolist() == ["yes", "no"]
    for best, worst, lower in (("yes", "no", set()), ("No", "Yes", {"q"})):
        declared = {"category": "categorical", "best": best, "worst": worst}
        assert load(write("a.json", judge_bench(declared, "Hm.", given))).lower_is_better == lower


def test_judge_benchs_declared_direction_beats_a_dimensions_name(write):
    document = judge_bench({"best": 5, "worst": 1}, "Hm.", {"individual_human_scores": [4]})
    dataset = load(write("a.json", json.dumps(document).replace('"q"', '"errors"')))
    assert (values(dataset), dataset.lower_is_better) == ([4], set())
