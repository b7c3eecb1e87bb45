"""Public files in unusual layouts, as they stand, against their sources' figures."""

import numpy as np
import pytest
from scipy.stats import kendalltau

from metaeval.errors import InputError
from tests.data.helpers import column, correlation, load, noted

pytestmark = pytest.mark.slow


def test_hanna(data_folder):
    dataset = load(data_folder / "exports/hanna.csv", rating="Coherence")
    assert (len(dataset), len(set(column(dataset, "system")))) == (1056, 11)
    assert correlation(dataset, dataset.numbers("BLEU Ξ§")) == pytest.approx(0.539490, abs=5e-7)


def test_squality(data_folder):
    options = {"records": "questions.{n}.{system}.reviews", "rating": "overall-rating"}
    dataset = load(data_folder / "exports/squality.jsonl", **options)
    assert (len(dataset), len(set(column(dataset, "item")))) == (300, 100)
    assert correlation(dataset) == pytest.approx(0.043754, abs=5e-7)


def alttest(data_folder, name, key, **options):
    files = [data_folder / "alttest" / name / f"{who}_annotations.json" for who in ("human", "llm")]
    return load(*files, records=["{rater}." + key, "*." + key], **options)


@pytest.mark.parametrize(
    ("name", "raters", "rows"), [("10k_prompts", 13, 1698), ("cebab_stars", 10, 711)]
)
def test_alttest(data_folder, name, raters, rows):
    dataset = alttest(data_folder, name, "{item}")
    assert (dataset.ratings["rater"].nunique(), len(dataset)) == (raters, rows)
    assert not np.isnan(dataset.numbers("gpt-4o")).any()


def test_alttest_votes_and_classes(data_folder):
    votes = alttest(data_folder, "mtbench", "{item}__{model_a}__{model_b}__{item}").preferences
    assert (votes["rater"].nunique(), len(votes.drop_duplicates(["a", "b"]))) == (3, 120)
    classes = alttest(data_folder, "wax", "{item}", nominal="rating")
    assert (classes.nominal["rater"].nunique(), len(classes)) == (8, 246)


def test_alttest_ids_hold_the_item_the_system_and_the_dimension(data_folder):
    dataset = alttest(data_folder, "summeval", "{item}__{system}__coherence")
    means = dataset.ratings.groupby("candidate")["value"].mean()
    assert kendalltau(dataset.numbers("gpt-4o"), means)[0] == pytest.approx(0.4443, abs=5e-5)


@pytest.mark.parametrize(
    ("subset", "pairs", "right"), [("Natural", 100, 95.5), ("Manual", 46, 80.4)]
)
def test_llmbar_s_label_is_people_s_vote_and_its_winner_the_judge_s(
    data_folder, subset, pairs, right
):
    dataset = load(data_folder / "llmbar" / subset / "GPT-4_Vanilla.json")
    assert (dataset.dimensions, len(dataset.preferences)) == (["label"], pairs)
    assert not dataset.has("references")
    gold = np.where(dataset.preferences["value"] > 0, "[1]", "[2]")
    sides = dataset.preferences["a"]
    orders = [dataset.labels(f"results.swap = {swap}.winner") for swap in (False, True)]
    assert 100 * np.mean([np.array(won)[sides] == gold for won in orders]) == pytest.approx(
        right, abs=0.05
    )


def test_alttest_s_judges_do_not_pass_for_people(data_folder):
    judges = data_folder / "alttest/cebab_stars/llm_annotations.json"
    with pytest.raises(InputError, match=r"--records '\*\.\{item\}'"):
        load(judges)
    assert "gpt-4o" in noted(load(judges, records="{rater}.{item}"), "models_as_raters")
