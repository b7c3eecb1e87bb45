"""The layouts of the field's benchmarks."""

import pandas as pd
import pytest

from metaeval.data.formats.mqm import sum_errors
from metaeval.data.options import ReadOptions
from metaeval.data.read.content import Content
from metaeval.data.read.delimited import read_delimited
from metaeval.errors import InputError
from tests.data.helpers import column, load, notes, ratings, values


def test_coco_annotations_and_results(write):
    captions = [(7, "a dog"), (8, "a cat"), (7, "a dog"), (9, "unused")]
    annotations = {
        "images": [{"id": 7, "file_name": "7.jpg"}, {"id": 8, "file_name": "8.jpg"}],
        "licenses": [{"id": 1}],
        "annotations": [
            {"image_id": i, "id": n, "caption": c} for n, (i, c) in enumerate(captions)
        ],
    }
    results = [{"image_id": 8, "caption": "cat"}, {"image_id": 7, "caption": "dog"}]
    dataset = load(write("a.json", annotations), write("b.json", results))
    assert column(dataset, "candidate") == ["cat", "dog"]
    assert column(dataset, "references") == [("a cat",), ("a dog", "a dog")]
    assert (dataset.labels("file_name"), dataset.origin.task) == (["8.jpg", "7.jpg"], "captioning")
    assert "1 row with no candidate in b.json, left out: '9'" in notes(dataset)


def answers(*texts, ids=False):
    return [
        {"answer": text, "answer_confidence": "yes", **({"answer_id": n} if ids else {})}
        for n, text in enumerate(texts)
    ]


@pytest.mark.parametrize("ids", [True, False])
def test_vqa_annotations_questions_results_and_ratings(write, ids):
    about = [(10, "yes/no", ("yes", "yes", "no")), (11, "number", ("2", "2", "2"))]
    annotations = [
        {"question_id": q, "image_id": 1, "answer_type": kind, "answers": answers(*texts, ids=ids)}
        for q, kind, texts in about
    ]
    questions = [{"question_id": q, "image_id": 1, "question": f"{q}?"} for q in (10, 11)]
    files = [
        write("a.json", {"info": {}, "annotations": annotations}),
        write("q.json", {"license": {"name": "x"}, "questions": questions}),
        write("r.json", [{"question_id": 11, "answer": 2}, {"question_id": 10, "answer": "no"}]),
    ]
    dataset = load(*files, write("h.csv", "question_id,rating\n10,1\n"))
    assert dataset.candidates.iloc[0].tolist() == [0, "11", "2", "11?", ("2", "2", "2")]
    assert dataset.labels("answer_type") == ["number", "yes/no"]
    assert ratings(dataset) == [(1, "rating", "", 1)]
    with pytest.raises(InputError, match="this image has 2 questions"):
        load("a.json", write("r.json", [{"image_id": 1, "answer": "no"}]))


def test_vizwiz_annotations_with_a_results_file_for_each_system(write):
    record = {"image": "1.jpg", "question": "?", "answer_type": "other", "answerable": 1}
    write("val.json", [{**record, "answers": answers("red", "red")}])
    results = [write(f"{name}.json", [{"image": "1.jpg", "answer": name}]) for name in "st"]
    dataset = load("val.json", *results)
    assert column(dataset, "system") == column(dataset, "candidate") == ["s", "t"]
    assert column(dataset, "references") == [("red", "red")] * 2
    assert dataset.labels("answer_type") == ["other"] * 2


def test_aligned_files_take_their_roles_from_their_names(write):
    files = [
        write("test.refA.de", "eins\nzwei\ndrei\n"),
        write("test.src.en", "one\ntwo\nthree"),
        write("big.de", '"a, b\r\n\r\nc\u2028d\re\r\n'),
        write("small.de", "[Music]\nNone\n007\n"),
    ]
    dataset = load(*files, write("h.csv", "item,system,rating\n3,small,4\n"))
    assert column(dataset, "candidate") == ['"a, b', "", "c\u2028d\re", "[Music]", "None", "007"]
    assert dataset.candidates.iloc[5].tolist() == [5, "3", "small", "007", "three", ("drei",)]
    assert ratings(dataset) == [(5, "rating", "", 4)]
    with pytest.raises(InputError, match="counted from 1"):
        load(*files, write("h.csv", "item,system,rating\n0,small,4\n1,small,4\n"))


def test_options_name_aligned_files(write):
    for name, text in {"out": "a\nb\n", "x": "c\nd\n", "y": "e\n\n", "z": "1\n2\n"}.items():
        write(f"{name}.txt", text)
    dataset = load("out.txt", "x.txt", reference=["x.txt", "y.txt"], rating="z.txt")
    assert column(dataset, "references") == [("c", "e"), ("d", "")]
    assert ratings(dataset) == [(0, "z", "", 1), (1, "z", "", 2)]
    with pytest.raises(InputError, match=r"ref\.txt has 1 line and out\.txt has 2"):
        load("out.txt", write("ref.txt", "c\n"))


@pytest.fixture
def test_set(write):
    for name, text in {
        "sources/en-de.txt": "one\ntwo\n",
        "documents/en-de.docs": "news d1\nchat\td2\n",
        "references/en-de.refA.txt": "eins\nzwei\n",
        "system-outputs/en-de/refA.txt": "eins\nzwei\n",
        "system-outputs/en-de/s.1.txt": "a\nb\n",
        "system-outputs/en-de/t.txt": "c\nd\n",
        "human-scores/en-de.da.seg.score": "t 70\nt 80\n",
        "human-scores/en-de.mqm.seg.score": "t\t-1\nt\tNone\ns.1\t-5\ns.1\t0\nrefA\t0\nrefA\t0\n",
        "human-scores/en-de.mqm.sys.score": "t -1\n",
        "metric-scores/en-de/COMET-refA.seg.score": "s.1 0.1\ns.1 0.2\nt 0.3\nt 0.4\n",
    }.items():
        write(f"wmt/{name}", text)
    return "wmt"


def test_a_test_set_of_mt_metrics_eval(test_set):
    dataset = load(test_set)
    assert dataset.candidates.iloc[1].tolist() == [1, "2", "s.1", "b", "two", ("zwei",)]
    assert (len(dataset), dataset.dimensions) == (4, ["mqm", "da"])
    assert ratings(load(test_set, rating="mqm")) == [
        (0, "mqm", "", -5),
        (1, "mqm", "", 0),
        (2, "mqm", "", -1),
    ]
    assert dataset.numbers("COMET-refA").tolist() == [0.1, 0.2, 0.3, 0.4]
    assert dataset.labels("domain") == ["news", "chat"] * 2


def test_language_pair_and_reference_are_the_users_choice(test_set, write):
    write("wmt/system-outputs/zh-en/s.txt", "a\n")
    write("wmt/references/en-de.refB.txt", "1\n2\n")
    with pytest.raises(InputError, match="language pairs en-de, zh-en"):
        load(test_set)
    with pytest.raises(InputError, match=r"refA, refB.*--reference"):
        load("wmt/system-outputs/en-de")
    assert column(load("wmt/system-outputs/en-de", reference="refB"), "references")[0] == ("1",)


def test_a_short_block_of_scores_is_refused(test_set, write):
    write("wmt/human-scores/en-de.da.seg.score", "t 70\n")
    with pytest.raises(InputError, match="1 scores for t, and there are 2 segments"):
        load(test_set)


def mqm_file(write, *errors):
    rows = [("ref", "p", "richtig", "No-error", "No-error"), *errors]
    body = "".join(f"{s}\ttalk\t5\t1\t{r}\tsrc\t{t}\t{c}\t{v}\n" for s, r, t, c, v in rows)
    return write(
        "a.tsv", "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n" + body
    )


def test_mqm_errors_are_summed_for_each_rater(write):
    mqm_file(
        write,
        ("s", "p", '"<v>ein</v> Hund', "Accuracy/Omission", "Major"),
        ("s", "p", '"ein <v>Hund</v>', "Style/Awkward", "Minor"),
        *[("s", "q", '"ein Hund', "Fluency/Punctuation", "Minor")] * 10,
        ("t", "p", 'x"', "Non-translation!", "Major"),
    )
    dataset = load("a.tsv")
    assert dataset.candidates.iloc[0].tolist() == [0, "1", "s", '"ein Hund', "src", ("richtig",)]
    assert ratings(dataset) == [(0, "mqm", "p", 6), (0, "mqm", "q", 1), (1, "mqm", "p", 25)]
    assert dataset.lower_is_better == {"mqm"}
    assert values(load("a.tsv", exclude={"severity": "Minor"})) == [5, 0, 25]


def test_an_unknown_severity_is_not_weighed_by_guess(write):
    with pytest.raises(InputError, match=r"row 3, column 'severity': 'Grave' has no weight"):
        load(mqm_file(write, ("s", "p", "x", "Other", "Grave")))


@pytest.mark.parametrize(("pair", "translations"), [("ende", 7406), ("zhen", 7935)])
@pytest.mark.slow
def test_every_published_mqm_segment_score(data_folder, pair, translations):
    path, options = data_folder / "wmt21-ted-mqm" / f"mqm_ted_{pair}.tsv", ReadOptions()
    ours = sum_errors(read_delimited(Content.of(path, options)), options).columns
    published = pd.read_csv(path.with_suffix(".avg_seg_scores.tsv"), sep=r"\s+").dropna()
    systems = published["system"].replace({"ref-A": "ref", "ref-B": "refB"})
    keys = zip(systems, published["seg_id"].astype(str), strict=True)
    expected = dict(zip(keys, -published["mqm_avg_score"], strict=True))
    found = zip(ours["system"], ours["seg_id"], ours["mqm"], strict=True)
    assert {(system, segment): float(score) for system, segment, score in found} == expected
    assert len(expected) == translations
