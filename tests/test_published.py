"""Published figures, from the public texts and ratings through the public interface."""

import numpy as np
import pandas as pd
import pytest

import metaeval

pytestmark = pytest.mark.usefixtures("data_folder")

BLEU_1 = "bleu(variant=coco,order=1)"
BLEU_4 = "bleu(variant=coco)"
ROUGE_L = "rougeL(variant=coco)"
CIDER = "cider(variant=coco)"


def estimates(data, metrics=None, **options):
    """Estimates by dimension, level, coefficient and metric."""
    results = metaeval.evaluate(data, metrics, draws=0, diagnose=False, **options)
    keys = ["dimension", "level", "coefficient", "metric"]
    return results.correlations.set_index(keys)["estimate"].sort_index()


def test_flickr8k_expert_needs_only_its_name(tmp_path):
    metaeval.run("flickr8k-expert", out=tmp_path / "results")
    saved = pd.read_csv(tmp_path / "results" / "correlations.csv")
    rows = saved.query("level == 'pooled' and coefficient == 'kendall_c'").set_index("metric")
    tau_c = 100 * rows["estimate"]
    published = {BLEU_1: 32.3, BLEU_4: 30.8, ROUGE_L: 32.3, CIDER: 43.9}
    assert tau_c[list(published)].to_dict() == pytest.approx(published, abs=0.1)
    assert tau_c["meteor"] >= 41.3
    assert (rows["n"] == 16992).all()
    assert ((rows["low"] < rows["estimate"]) & (rows["estimate"] < rows["high"])).all()


def test_meteor_follows_meteor_15_without_paraphrases(expected_folder):
    theirs = pd.read_csv(expected_folder / "flickr8k-expert.csv.gz")["METEOR_no_paraphrase"]
    ours = metaeval.score("flickr8k-expert", ["meteor"])["meteor"]
    assert np.corrcoef(ours, theirs)[0, 1] >= 0.95


def test_flickr8k_crowd():
    published = {BLEU_4: 16.9, ROUGE_L: 19.9, CIDER: 24.6}
    tau_b = 100 * estimates("flickr8k-cf", list(published))["rating", "pooled", "kendall"]
    assert tau_b[list(published)].to_dict() == pytest.approx(published, abs=0.1)


def test_summeval_within_each_article():
    spec = "rouge2(refs=mean)"
    ours = estimates("summeval", [spec])[:, "within_item", "spearman", spec]
    published = {"coherence": 0.184, "consistency": 0.187, "fluency": 0.159, "relevance": 0.290}
    assert ours.to_dict() == pytest.approx(published, abs=0.003)


@pytest.mark.parametrize(
    ("name", "bleu", "rouge"),
    [
        ("usr-topicalchat", [0.216, 0.296], [0.275, 0.287]),
        ("usr-personachat", [0.135, 0.090], [0.066, 0.038]),
    ],
)
def test_usr_turns(name, bleu, rouge):
    published = {
        "bleu(variant=coco,tokenizer=whitespace)": bleu,
        "rougeL(variant=coco,tokenizer=whitespace)": rouge,
    }
    turns = estimates(name, list(published))["overall", "pooled"]
    for spec, figures in published.items():
        assert [turns["pearson", spec], turns["spearman", spec]] == pytest.approx(
            figures, abs=0.002
        )


@pytest.mark.parametrize("through", ["its own file", "the catalogue"])
def test_kpqa_unilm(through, data_folder):
    if through == "the catalogue":
        data = metaeval.load("kpqa-marco", where={"model": "unilm"})
    else:
        columns = {"source": "query", "candidate": "hyps", "reference": "refs1", "rating": "scores"}
        data = metaeval.load(data_folder / "kpqa" / "marco_unilm.csv", **columns)
    published = {
        BLEU_1: [0.369, 0.337],
        BLEU_4: [0.173, 0.224],
        ROUGE_L: [0.317, 0.289],
        CIDER: [0.261, 0.256],
    }
    ours = estimates(data, list(published))[data.dimensions[0], "pooled"]
    for spec, figures in published.items():
        assert [ours["pearson", spec], ours["spearman", spec]] == pytest.approx(figures, abs=0.002)


@pytest.mark.parametrize(
    ("exclude", "bleu", "rouge", "cider"),
    [
        ({"system": "Human"}, [0.21, 0.13, 0.25], [0.26, 0.17, 0.31], [0.27, 0.18, 0.33]),
        ({}, [0.15, 0.04, 0.13], [0.18, 0.07, 0.18], [0.21, 0.11, 0.23]),
    ],
    ids=["machines", "with people"],
)
def test_thumb(exclude, bleu, rouge, cider):
    ours = estimates("thumb", exclude=exclude)
    for spec, figures in {"bleu": bleu, ROUGE_L: rouge, CIDER: cider}.items():
        by_dimension = ours[:, "pooled", "pearson", spec][["precision", "recall", "total"]]
        assert by_dimension.tolist() == pytest.approx(figures, abs=0.015)


def test_pascal50s_cider():
    ours = estimates("pascal50s", [CIDER])["preference", "pooled", "pairwise_accuracy", CIDER]
    assert 100 * ours == pytest.approx(79.6, abs=1)


def test_ted_bleu_as_a_corpus_score_and_as_a_mean():
    expected = {"bleu": 0.620, "bleu(aggregate=mean)": 0.462}
    ours = estimates("wmt21-ted-ende", list(expected))["mqm", "system", "pearson"]
    assert ours[list(expected)].to_dict() == pytest.approx(expected, abs=0.0005)


def penalties(dataset):
    rows = dataset.candidates.iloc[dataset.ratings["candidate"]]
    keys = pd.MultiIndex.from_frame(rows[["system", "item"]])
    return dataset.ratings["value"].set_axis(keys).to_dict()


@pytest.mark.parametrize(("pair", "rated"), [("ende", 7406), ("zhen", 7935)])
def test_every_mqm_segment_score(pair, rated, data_folder, tmp_path):
    folder = data_folder / "wmt21-ted-mqm"
    scores = folder / f"mqm_ted_{pair}.avg_seg_scores.tsv"
    published = pd.read_csv(scores, sep=r"\s+", dtype={"seg_id": str}).dropna()
    people = {"ref-A": "translator", "ref-B": "translatorB"}
    negated = published.replace({"system": people}).set_index(["system", "seg_id"])["mqm_avg_score"]
    assert len(negated) == rated

    machines = -negated.drop(list(people.values()), level="system", errors="ignore")
    catalogued = penalties(metaeval.load(f"wmt21-ted-{pair}"))
    assert catalogued == pytest.approx(machines.to_dict(), abs=1e-9)

    # Under other names the human translations are systems too, and not references.
    errors = (folder / f"mqm_ted_{pair}.tsv").read_bytes().replace(b"\nref", b"\ntranslator")
    (tmp_path / "errors.tsv").write_bytes(errors)
    everyone = penalties(metaeval.load(tmp_path / "errors.tsv"))
    assert everyone == pytest.approx((-negated).to_dict(), abs=1e-9)


def test_every_vizwiz_question(expected_folder):
    expected = pd.read_csv(expected_folder / "vizwiz-val.csv.gz", dtype={"question_id": str})
    dataset, spec = metaeval.load("vizwiz-val"), "vqa(variant=official)"
    keys = pd.MultiIndex.from_frame(dataset.candidates[["system", "item"]])
    ours = pd.Series(100 * metaeval.score(dataset, [spec])[spec].to_numpy(), index=keys)
    theirs = expected.set_index(["system", "question_id"])["acc_2021"]
    assert len(ours) == len(theirs)
    np.testing.assert_allclose(ours[theirs.index], theirs, rtol=0, atol=1e-9)
    assert ours["skill_aware_clip2"].mean() == pytest.approx(60.74, abs=0.005)
