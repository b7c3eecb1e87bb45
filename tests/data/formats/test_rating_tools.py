"""The exports of Label Studio, Qualtrics, Argilla and JUDGE-BENCH."""

import json

import pandas as pd
import pytest

from metaeval.errors import InputError
from tests.data.formats.samples import CASES, agreement, annotation, control, qualtrics, task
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


def test_argilla_s_nested_export_is_read_with_a_warning_about_drafts(write):
    given = {"wit": [{"value": 4, "user_id": "p"}, {"value": 2, "user_id": "q"}]}
    hint = {"wit": {"value": 3, "score": None, "agent": None}}
    records = [
        {"id": n, "fields": {"output": text}, "metadata": {"model": "s"}, "_server_id": None}
        | {"responses": responses, "suggestions": hint, "status": "pending"}
        for n, (text, responses) in enumerate([("a", given), ("b", {})])
    ]
    dataset = load(write("a.json", json.dumps(records)))
    assert ratings(dataset) == [(0, "wit", "p", 4), (0, "wit", "q", 2)]
    assert (column(dataset, "candidate"), column(dataset, "system")) == (["a", "b"], ["s", "s"])
    assert dataset.numbers("wit.suggestion").tolist() == [3, 3]
    assert "does not say which responses were submitted" in notes(dataset)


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
