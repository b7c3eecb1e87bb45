"""Each public set is read whole, and as its protocol says."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval.data.catalogue.registry import describe_catalogue, describe_entry, entries, load_entry
from metaeval.errors import InputError

# Candidates, items, systems, ratings on the first dimension, and raters with an id.
COUNTS = {
    "flickr8k-expert": (5664, 1000, 0, 16992, 0),
    "flickr8k-cf": (47830, 1000, 0, 144860, 0),
    "thumb": (2500, 500, 5, 2500, 0),
    "pascal50s": (8000, 1000, 0, 0, 0),
    "summeval": (1600, 100, 16, 4800, 0),
    "wmt21-ted-ende": (6877, 529, 13, 6877, 4),
    "wmt21-ted-zhen": (6877, 529, 13, 6877, 8),  # A ninth rater saw only human translations.
    "wmt24-en-cs": (4455, 297, 15, 4455, 61),
    "wmt24-en-ja": (7608, 634, 12, 7608, 106),
    "webnlg2020-en": (2848, 178, 16, 2292 * 3 + 511 * 2 + 44, 88),
    "webnlg2020-ru": (770, 110, 7, 2310, 36),
    "usr-topicalchat": (300, 60, 5, 900, 5),
    "usr-personachat": (240, 60, 4, 720, 4),
    "nq301": (1490, 301, 0, 1490 + 1483 + 223, 3),
    "kpqa-avsd": (1000, 500, 0, 1000, 0),
    "kpqa-marco": (1000, 500, 0, 1000, 0),
    "stsb": (2879, 2879, 0, 2879, 0),
    "vizwiz-val": (8638, 4319, 2, 0, 0),
    "summeval-judges": (1600, 100, 16, 4800, 3),
    "llmbar": (838, 418, 0, 0, 0),
    "evouna-nq": (15100, 3020, 5, 15099, 0),
}
DOCUMENTS = {
    "wmt21-ted-ende": 5,
    "wmt21-ted-zhen": 5,
    "wmt24-en-cs": 85,
    "wmt24-en-ja": 170,
    "usr-topicalchat": 53,
}


def pooled(dataset, dimension, how="mean"):
    ratings = dataset.ratings[dataset.ratings["dimension"] == dimension]
    return ratings.groupby("candidate")["value"].agg(how).reindex(range(len(dataset))).to_numpy()


def test_the_catalogue_lists_every_set():
    assert list(entries()) == list(COUNTS)
    assert all(name in describe_catalogue() for name in COUNTS)


def test_an_unknown_name_gets_the_nearest_one():
    with pytest.raises(InputError, match="Did you mean 'summeval'"):
        describe_entry("sumeval")


@pytest.mark.parametrize("name", COUNTS)
def test_a_card_gives_credit_and_pins_every_file(name):
    entry, card = entries()[name], " ".join(describe_entry(name).split())
    for text in (entry.citation, entry.credit, entry.licence, entry.protocol, *entry.traps):
        assert text
        assert text in card
    for file in entry.files:
        assert file.name in card
        assert file.check or re.fullmatch(r"[^/]+/[^/]+/[0-9a-f]{40}/.+", file.path)
        assert file.check or re.fullmatch(r"[0-9a-f]{64}", file.sha256)


@pytest.mark.parametrize("name", COUNTS)
@pytest.mark.slow
def test_a_set_is_read_whole(name, data_folder):
    dataset = load_entry(name)
    candidates, ratings = dataset.candidates, dataset.ratings
    first = ratings[ratings["dimension"].isin(dataset.dimensions[:1])]
    assert COUNTS[name] == (
        len(dataset),
        candidates["item"].nunique(),
        candidates["system"].nunique() if dataset.has("system") else 0,
        len(first),
        len(set(ratings["rater"]) - {""}),
    )
    assert candidates["row"].tolist() == candidates.index.tolist() == list(range(len(dataset)))
    assert all(isinstance(each, tuple) and each for each in candidates.get("references", []))
    assert np.isfinite(ratings["value"].to_numpy(dtype=float)).all()
    assert len(dataset.extra) in (0, len(dataset))
    assert dataset.count("document") == DOCUMENTS.get(name, 0)
    assert (candidates.groupby("item")[dataset.unit].nunique() == 1).all()
    assert dataset.name == name
    assert len(dataset.origin.hashes) == len(entries()[name].files)


@pytest.mark.parametrize(
    ("pair", "mean", "extremes"),
    [
        ("en-cs", 88.073, {"IKUN-C": 79.61, "Claude-3.5": 93.61}),
        ("en-ja", 89.812, {"IKUN-C": 83.90, "ONLINE-B": 92.07}),
    ],
)
@pytest.mark.slow
def test_wmt24_has_the_ratings_that_the_organisers_protocol_keeps(
    pair, mean, extremes, data_folder
):
    dataset = load_entry(f"wmt24-{pair}")
    ratings = pd.Series(pooled(dataset, "esa"))
    by_system = ratings.groupby(dataset.candidates["system"]).mean().sort_values()
    assert round(ratings.mean(), 3) == mean
    assert by_system.iloc[[0, -1]].round(2).to_dict() == extremes


@pytest.mark.slow
def test_wmt24_gives_each_rated_line_its_own_texts_and_sacrebleus_scores(data_folder):
    def lines(name):
        return (data_folder / "wmt24-esa/txt" / name).read_text("utf-8").split("\n")[:-1]

    whole = pd.concat(
        pd.DataFrame(
            {
                "item": map(str, range(998)),
                "system": system,
                "source": lines("sources/en-cs.txt"),
                "candidate": lines(f"system-outputs/en-cs/{system}.txt"),
                "reference": lines("references/en-cs.refA.txt"),
            }
        )
        for system in ("Aya23", "CUNI-GA")
    )
    rated = load_entry("wmt24-en-cs").candidates
    assert len(rated.assign(reference=rated["references"].str[0]).merge(whole)) == 2 * 297
    with pytest.warns(metaeval.MetaevalWarning, match="case-sensitive"):
        scores = metaeval.score_systems(whole, ["bleu", "chrf"], draws=0)
    assert (100 * scores["score"]).round(1).tolist() == [26.1, 53.7, 25.6, 54.8]


@pytest.mark.slow
def test_the_suite_of_wmt24_takes_its_two_measures_on_both_sets(data_folder):
    path = Path(__file__).parents[3] / "studies" / "wmt24-measures.toml"
    suite = metaeval.evaluate(path, where={"domain": "speech"}, draws=0, baseline=False)
    measures = [("system", "soft_pairwise_accuracy"), ("within_item", "calibrated_accuracy")]
    for study, measure in zip(suite.studies.values(), 2 * measures, strict=True):
        found = study.correlations.dropna(subset="estimate")[["metric", "level", "coefficient"]]
        assert found.to_numpy().tolist() == [["bleu", *measure], ["chrf", *measure]]


@pytest.mark.slow
def test_a_set_takes_other_documents_or_none(data_folder):
    assert metaeval.load("wmt24-en-cs", document="domain").count("document") == 4
    independent = metaeval.load("wmt24-en-cs", document="")
    assert independent.unit == "item"
    assert not independent.origin.protocol_changes
    assert metaeval.load("wmt21-ted-ende", where={"doc": "talk.1"}).unit == "item"


@pytest.mark.slow
def test_flickr8k_cf_keeps_the_references_that_the_protocol_keeps(expected_folder):
    expected = pd.read_csv(expected_folder / "flickr8k-cf.csv.gz")
    dataset = load_entry("flickr8k-cf")
    assert dataset.labels("caption_id") == expected["caption_id"].tolist()
    assert dataset.candidates["references"].map(len).tolist() == expected["n_refs"].tolist()


@pytest.mark.slow
def test_flickr8k_cf_votes_average_to_the_published_share(data_folder):
    path = data_folder / "flickr8k" / "CrowdFlowerAnnotations.txt"
    shares = pd.read_csv(path, sep="\t", header=None)[2]
    np.testing.assert_allclose(pooled(load_entry("flickr8k-cf"), "rating"), shares, atol=1e-12)


@pytest.mark.slow
def test_the_median_vote_of_nq301_is_its_final_verdict(data_folder):
    rows = pd.read_csv(data_folder / "nq301" / "NQ301_human.tsv", sep="\t", quoting=csv.QUOTE_NONE)
    dataset = load_entry("nq301")
    assert (pooled(dataset, "acceptable", "median") == (rows["Acceptable?"] == "Yes")).all()
    assert dataset.candidates["candidate"].str.startswith('"').sum() == 7


@pytest.mark.parametrize("language", ["en", "ru"])
@pytest.mark.slow
def test_webnlg_workers_average_to_the_ratings_of_an_independent_copy(language, data_folder):
    lines = (data_folder / "webnlg2020" / f"webnlg2020.{language}.metrics.jsonl").read_bytes()
    rows = map(json.loads, lines.splitlines())
    copy = {(row["instance_id"], row["summarizer_id"]): row["metrics"]["human"] for row in rows}
    dataset = load_entry(f"webnlg2020-{language}")
    keys = list(zip(dataset.candidates["item"], dataset.candidates["system"], strict=True))
    for dimension in dataset.dimensions:
        expected = [np.mean(copy[key].get(dimension, np.nan)) for key in keys]
        np.testing.assert_allclose(pooled(dataset, dimension), expected, atol=1e-9)


@pytest.mark.slow
def test_the_unilm_half_of_marco_is_the_file_behind_the_published_table(data_folder):
    published = pd.read_csv(data_folder / "kpqa" / "marco_unilm.csv")
    dataset = load_entry("kpqa-marco")
    unilm = (dataset.extra["model"] == "unilm").to_numpy()
    assert dataset.candidates["candidate"][unilm].tolist() == published["hyps"].tolist()
    assert dataset.candidates["references"][unilm].str[0].tolist() == published["refs1"].tolist()
    np.testing.assert_allclose(pooled(dataset, "correctness")[unilm], published["scores"])


@pytest.mark.slow
def test_summeval_says_when_it_reads_the_assembled_copy(data_folder):
    dataset = load_entry("summeval")
    assembled = "summeval_16_systems.jsonl" in dataset.origin.hashes
    assert any("assembled" in note for note in dataset.notes) == assembled
