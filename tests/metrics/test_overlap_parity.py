"""BLEU, chrF, ROUGE, CIDEr and METEOR equal their peers' scores on every row of the public sets."""

import csv
import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from metaeval.data.catalogue.registry import load_entry
from metaeval.text.tokenizers import Tokenizer, tokenize
from tests.metrics.batches import batch_of, scores_of

pytestmark = pytest.mark.slow

SACREBLEU = {
    "bleu": "bleu(variant=sacrebleu)",
    "chrf": "chrf(variant=sacrebleu)",
    "chrfpp": "chrf(variant=sacrebleu,word_order=2)",
}
COCO = {
    **{
        f"Bleu_{order}": f"bleu(variant=coco,order={order},tokenizer={{}})" for order in range(1, 5)
    },
    "ROUGE_L": "rougeL(variant=coco,tokenizer={})",
    "CIDEr": "cider(variant=coco,tokenizer={})",
    "METEOR": "meteor(variant=coco,tokenizer={})",
}


def read_lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_table(path, **options):
    return pd.read_csv(path, dtype=str, keep_default_na=False, **options)


@pytest.fixture
def expected(expected_folder):
    def read(name):
        return pd.read_csv(expected_folder / f"{name}.csv.gz")

    return read


@pytest.fixture
def ptb_tokens(expected_folder):
    def read(name):
        lines = read_lines(expected_folder / f"{name}.ptb.jsonl.gz")
        return {line["text"]: line["tokens"] for line in lines}

    return read


def assert_close(ours, theirs, label):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9, equal_nan=False, err_msg=label)


def assert_sacrebleu(batch, table, suffix=""):
    for column, spec in SACREBLEU.items():
        assert_close(scores_of(spec, batch), table[column + suffix] / 100, spec)


def assert_rouge_score(batch, table, suffix="", refs="max"):
    for name in ("rouge1", "rouge2", "rougeL"):
        for measure in "prf":
            spec = f"{name}(variant=rouge_score,measure={measure},refs={refs})"
            assert_close(scores_of(spec, batch), table[f"{name}_{measure}{suffix}"], spec)


def assert_coco(batch, table, tokenizer="whitespace"):
    pytest.importorskip("pycocoevalcap", reason="METEOR needs its data files")
    for column, spec in COCO.items():
        ours = scores_of(spec.format(tokenizer), batch)
        assert_close(ours, table[column], spec)
        # Most BLEU-4 values are far below 1e-9, and still order the rows.
        np.testing.assert_allclose(ours, table[column], rtol=1e-9, atol=1e-300, err_msg=spec)


def tokenized_batch(tokens, candidates, references):
    return batch_of(map(tokens.get, candidates), [map(tokens.get, texts) for texts in references])


@pytest.mark.parametrize("name", ["flickr8k", "kpqa", "pascal50s", "thumb-mscoco"])
def test_ptb_tokens_are_the_peers(name, ptb_tokens):
    tokenizer = Tokenizer("ptb", quirks=True, no_break=True)
    same = [
        " ".join(tokenize(text, tokenizer)) == stored for text, stored in ptb_tokens(name).items()
    ]
    assert np.mean(same) >= 0.995


@pytest.mark.parametrize("name", ["flickr8k-expert", "flickr8k-cf"])
def test_flickr8k(name, expected, ptb_tokens):
    rows = load_entry(name).candidates
    batch = tokenized_batch(ptb_tokens("flickr8k"), rows["candidate"], rows["references"])
    assert_coco(batch, expected(name))


@pytest.mark.usefixtures("data_folder")
def test_flickr8k_expert_gives_the_published_correlations_from_raw_text():
    pytest.importorskip("pycocoevalcap", reason="METEOR needs its data files")
    data = load_entry("flickr8k-expert")
    batch = batch_of(data.candidates["candidate"], data.candidates["references"])
    published = {
        "bleu(variant=coco,order=1)": 32.3,
        "bleu(variant=coco)": 30.8,
        "rougeL(variant=coco)": 32.3,
        "cider(variant=coco)": 43.9,
        "meteor(variant=coco)": 41.8,
    }
    for spec, figure in published.items():
        scores = scores_of(spec, batch)[data.ratings["candidate"]]
        tau_c = kendalltau(scores, data.ratings["value"], variant="c").statistic
        assert 100 * tau_c == pytest.approx(figure, abs=0.05), spec


def test_thumb(data_folder, expected, ptb_tokens):
    rows = read_lines(data_folder / "thumb-mscoco/mscoco_THumB-1.0.jsonl")
    images = read_lines(data_folder / "thumb-mscoco/mscoco_references.json")
    by_image = {image["seg_id"]: image["refs"] for image in images}
    texts = [row["hyp"] for row in rows], [by_image[row["seg_id"]] for row in rows]
    table, batch = expected("thumb-mscoco"), batch_of(*texts)
    assert_coco(tokenized_batch(ptb_tokens("thumb-mscoco"), *texts), table)
    assert_close(scores_of(SACREBLEU["bleu"], batch), table["sacrebleu_sentence"] / 100, "bleu")
    rouge = scores_of("rougeL(variant=rouge_score)", batch)
    assert_close(rouge, table["rouge_score_L_stem_max"], "rougeL")


def test_pascal50s(data_folder, expected, ptb_tokens):
    pairs = json.loads((data_folder / "pascal50s/pascal_50s.json").read_text())
    tokens = ptb_tokens("pascal50s")
    for category, table in expected("pascal50s").groupby("category"):
        rows = [pairs[category][index] for index in table["index"]]
        candidates = [row["captions"][side] for row, side in zip(rows, table["side"], strict=True)]
        assert_coco(tokenized_batch(tokens, candidates, [row["references"] for row in rows]), table)


def test_kpqa(data_folder, expected, ptb_tokens):
    tokens = ptb_tokens("kpqa")
    for name, table in expected("kpqa").groupby("file"):
        rows = read_table(data_folder / "kpqa" / name)
        candidates, references = rows.iloc[:, 1], rows.iloc[:, 2:-1].to_numpy()
        assert_coco(tokenized_batch(tokens, candidates, references), table)
        assert_coco(batch_of(candidates, references), table, "ptb")
        if name.startswith("avsd"):
            alone = [tokenized_batch(tokens, candidates, references[:, [n]]) for n in range(5)]
            for column, spec in COCO.items():
                each = [scores_of(spec.format("whitespace"), batch) for batch in alone]
                assert_close(np.max(each, axis=0), table[f"max5_{column}"], spec)


def test_nq301_from_raw_text(data_folder, expected):
    rows = read_table(data_folder / "nq301/NQ301_human.tsv", sep="\t")
    questions = read_lines(data_folder / "nq301/NQ_DPR.jsonl")
    answers = {line["question"]: line["answer"] for line in questions}
    batch = batch_of(rows["Model answer"], rows["Question"].map(answers))
    assert_coco(batch, expected("nq301"), "ptb")


def test_stsb(data_folder, expected):
    for split, table in expected("stsb").groupby("split"):
        rows = read_table(data_folder / f"stsb/stsb-en-{split}.csv", header=None)
        batch = batch_of(rows[0], rows[[1]].to_numpy())
        assert_sacrebleu(batch, table)
        assert_rouge_score(batch, table)


def test_summeval(data_folder, expected):
    lines = read_lines(data_folder / "summeval/summeval_16_systems.jsonl")
    by_key, table = {(row["id"], row["model_id"]): row for row in lines}, expected("summeval")
    rows = [by_key[key] for key in zip(table["id"], table["model_id"], strict=True)]
    batch = batch_of([row["decoded"] for row in rows], [row["references"] for row in rows])
    first = batch_of(batch.candidates, [texts[:1] for texts in batch.references])
    assert_sacrebleu(batch, table, "_all")
    assert_sacrebleu(first, table, "_first")
    assert_rouge_score(first, table, "_first")
    assert_rouge_score(batch, table, "_max")
    assert_rouge_score(batch, table, "_mean", refs="mean")

    def in_lines(text):
        return re.sub(r"(?<=[.!?]) ", "\n", text)

    lined = batch_of(map(in_lines, batch.candidates), [map(in_lines, t) for t in batch.references])
    spec = "rougeLsum(variant=rouge_score,refs=mean)"
    assert_close(scores_of(spec, lined), table["rougeLsum_f_mean"], spec)


def test_usr(data_folder, expected):
    for name, table in expected("usr").groupby("file"):
        contexts = json.loads((data_folder / f"usr/{name}.json").read_text())
        texts = [{r["model"]: r["response"].strip() for r in c["responses"]} for c in contexts]
        batch = batch_of(
            [texts[index][model] for index, model in table[["context_index", "model"]].values],
            [[texts[index]["Original Ground Truth"]] for index in table["context_index"]],
        )
        assert_sacrebleu(batch, table)
        assert_rouge_score(batch, table)
        columns = [
            "coco_bleu1",
            "coco_bleu2",
            "coco_bleu3",
            "coco_bleu4",
            "coco_rougeL",
            "coco_cider",
            "coco_meteor",
        ]
        assert_coco(batch, table[columns].set_axis(list(COCO), axis=1))


def test_webnlg(data_folder, expected):
    for language, table in expected("webnlg2020").groupby("lang"):
        lines = read_lines(data_folder / f"webnlg2020/webnlg2020.{language}.generated.jsonl")
        by_key = {(int(row["instance_id"]), row["summarizer_id"]): row for row in lines}
        rows = [by_key[tuple(key)] for key in table[["instance_id", "summarizer_id"]].values]
        batch = batch_of(
            [row["summary"]["text"] for row in rows],
            [[reference["text"] for reference in row["references"]] for row in rows],
        )
        assert_sacrebleu(batch, table)
        assert_rouge_score(batch, table, "_max")


def test_ted(data_folder, expected):
    for pair, table in expected("wmt21-ted-mqm").groupby("lp"):
        path = data_folder / f"wmt21-ted-mqm/mqm_ted_{pair}.tsv"
        rows = read_table(path, sep="\t", quoting=csv.QUOTE_NONE)
        keys = zip(rows["system"], rows["seg_id"].astype(int), strict=True)
        texts = dict(zip(keys, rows["target"].str.replace("</?v>", "", regex=True), strict=True))
        batch = batch_of(
            [texts[tuple(key)] for key in table[["system", "seg_id"]].values],
            [[texts[tuple(key)]] for key in table[["reference", "seg_id"]].values],
        )
        assert_sacrebleu(batch, table)
        assert_rouge_score(batch, table)
