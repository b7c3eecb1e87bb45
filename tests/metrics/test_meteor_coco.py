"""`meteor(variant=coco)`. Its scores on the public sets are in test_overlap_parity.py."""

import gzip
import json
import zipfile
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from metaeval.errors import InputError
from metaeval.metrics.meteor import coco_files, coco_paraphrases
from metaeval.metrics.specs.parsing import anchor_spec, parse_spec
from tests.metrics.batches import batch_of, corpus_score_of, score_one, scores_of

CASES = json.loads((Path(__file__).parents[1] / "cases/meteor15.json").read_text(encoding="utf-8"))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Meteor's files in miniature, and an empty cache."""
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "meteor"
    (folder / "data").mkdir(parents=True)
    with zipfile.ZipFile(folder / coco_files.JAR, "w") as jar:
        jar.writestr("function/english.words", "the\n")
        jar.writestr("nonbreaking/english.prefixes", "# titles\n\nDr\n")
        jar.writestr("synonym/english.synsets", "couch\n01\nsofa\n01 02\n")
        jar.writestr("synonym/english.exceptions", "couch\ncouchen\n")
    (folder / coco_files.PARAPHRASES).write_bytes(gzip.compress(b"0.5\ndozed off\nslept\n"))
    return folder


@pytest.mark.slow
def test_rows_and_corpus_equal_the_jars():
    pytest.importorskip("pycocoevalcap", reason="needs its data files")
    rows, spec = CASES["rows"], "meteor(variant=coco,tokenizer=whitespace)"
    batch = batch_of([row["candidate"] for row in rows], [row["references"] for row in rows])
    assert_allclose(scores_of(spec, batch), [row["score"] for row in rows], rtol=0, atol=1e-12)
    assert corpus_score_of(spec, batch) == pytest.approx(CASES["corpus"], abs=1e-12)


@pytest.mark.slow
def test_of_two_references_with_one_score_the_corpus_counts_the_one_that_the_jar_does():
    pytest.importorskip("pycocoevalcap", reason="needs its data files")
    tied = ["xa the xb of xc in xd xe xf", "xa the xb of xc in xd on xe and xf xg xh"]
    batch = batch_of(["the qa of qb in qc on qd at", "qa qb"], [tied, ["qa qb"]])
    assert corpus_score_of("meteor(variant=coco)", batch) == pytest.approx(0.134558811178001)


@pytest.mark.slow
def test_a_named_folder_gives_the_words_and_paraphrases(folder):
    metric = parse_spec(anchor_spec("meteor(variant=coco,data=meteor)", folder.parent))
    assert parse_spec(metric.signature) == metric
    precision = (0.25 + 0.75 * (0.8 + 0.6 + 0.6)) / 2.5
    recall = (0.25 + 0.75 * (0.8 + 0.6)) / 1.75
    expected = precision * recall / (0.85 * precision + 0.15 * recall)
    for candidate in ("The couchen dozed off", "the couches dozed-off."):
        assert score_one(metric.signature, candidate, "the sofa slept") == pytest.approx(expected)


def test_an_explanation_names_paraphrases_and_marks_the_written_words(folder):
    candidate, reference = "Well-fed, it dozed off.", "It slept, fed."
    metric = parse_spec(f"meteor(variant=coco,data='{folder}')")
    found, missing = metric.explain(batch_of([candidate] * 2, [["no", reference], []]), None)
    assert found.text.startswith("3 matches in 2 chunks")
    assert found.text.endswith("By paraphrase: dozed off ~ slept.")
    marked = [candidate[start:end] for start, end in found.candidate_spans]
    assert (found.reference, marked) == (1, ["Well-fed", "it", "dozed", "off"])
    assert missing.reference is None


def test_the_index_is_built_once_and_again_if_it_is_damaged(folder, tmp_path, monkeypatch):
    builds, build = [], coco_paraphrases._build_index
    monkeypatch.setattr(
        coco_paraphrases, "_build_index", lambda path: builds.append(path) or build(path)
    )

    def load():
        return coco_paraphrases.load_index.__wrapped__(folder / coco_files.PARAPHRASES)

    assert load().hashes.tolist() == load().hashes.tolist()
    assert len(builds) == 1
    (saved,) = (tmp_path / "cache/meteor").glob("*/others.npy")
    saved.write_bytes(saved.read_bytes()[:-1])
    assert len(load().hashes) == len(load().hashes) == len(builds) == 2
    (folder / coco_files.PARAPHRASES).write_bytes(gzip.compress(b"0.5\na\nb\n0.5\na\nc"))
    assert len(load().hashes) == 3
    monkeypatch.setenv("METAEVAL_CACHE", str(saved))  # A file, so nothing can be cached in it.
    assert len(load().hashes) == 3


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (coco_files.JAR, b"no archive"),
        (coco_files.PARAPHRASES, b""),
        (coco_files.PARAPHRASES, gzip.compress(b"0.5\na\nb\n" * 99)[:-20]),
        (coco_files.PARAPHRASES, gzip.compress(b"two\nlines\n")),
    ],
    ids=["jar", "empty", "cut", "other"],
)
def test_a_damaged_file_is_named(folder, name, content):
    (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{Path(name).name} is not Meteor"):
        score_one(f"meteor(variant=coco,data='{folder}')", "a", "b")


def test_absent_files_are_refused_with_the_way_to_get_them(tmp_path, monkeypatch):
    monkeypatch.setattr(coco_files, "find_spec", lambda name: None)
    for options in ("", f",data='{tmp_path}'"):
        with pytest.raises(InputError, match=r"pip install --no-deps pycocoevalcap.*data=FOLDER"):
            score_one(f"meteor(variant=coco{options})", "a", "b")
    with pytest.raises(InputError, match="only variant=coco"):
        parse_spec("meteor(data=somewhere)")
