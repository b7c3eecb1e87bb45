import dataclasses
import random
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import metaeval
from metaeval.analyses.options import ProbeOptions
from metaeval.analyses.probes import catalogue
from metaeval.analyses.probes.cases import draw_items
from metaeval.analyses.probes.changes import changes_of
from metaeval.analyses.probes.corpus import Corpus
from metaeval.analyses.probes.perturbations import PROBES, Case
from metaeval.analyses.probes.rewordings import contests_of
from metaeval.analyses.probes.shares import share_of
from metaeval.data.dataset import Dataset
from metaeval.metrics.specs.parsing import parse_spec

THINGS = ["dog", "horse", "train", "boat", "kite", "clock", "lamp", "sheep"]
PLACES = ["Paris", "Lima", "Oslo", "Cairo", "Delhi"]


def references_only(references):
    rows = range(len(references))
    frame = pd.DataFrame({"row": rows, "item": list(map(str, rows)), "references": references})
    return Dataset("references", frame)


CAPTIONS = references_only(
    [
        (
            f"A big {thing} is waiting near two trees in {place}.",
            f"In {place} one big {thing} is waiting near two trees.",
            f"The big {thing} is close to two trees in {place}.",
        )
        for thing in THINGS
        for place in PLACES
    ]
)


def probed(dataset, *specs, **options):
    return metaeval.probe(dataset, list(specs), **options)


def kinds_in(text):
    return re.findall("“(.+?)”", text)


def overlooked(fault):
    return kinds_in(fault.partition("marks down these harmless")[0])


def change(name, text, source=""):
    (probe,) = (probe for probe in PROBES if probe.name == name)
    corpus = Corpus([(text,), ("She lives in Oslo",)])
    return probe.change(Case(text, source, (text,), corpus, random.Random(0)))


@pytest.mark.parametrize(
    ("name", "text", "source", "expected"),
    [
        ("synonym", "Big dogs bark", "", "Large dogs bark"),
        ("case and punctuation", "It costs 3.50, Tom.", "", "it costs 3.50 tom"),
        ("case and punctuation", "red", "", "Red."),
        ("short answer", "the flower is red", "", "red"),
        ("short answer", "The flower is red.", "What colour is the flower?", "red"),
        ("short answer", "No, it is not.", "Is it red?", "No"),
        ("short answer", "the flower is not red", "What colour is the flower?", None),
        ("short answer", "a man is riding a brown horse", "", None),
        ("negation", "The dog is running", "", "The dog is not running"),
        ("negation", "The dog is not running", "", "The dog is running"),
        ("negation", "Yes", "", "No"),
        ("negation", "red", "", "not red"),
        ("changed number", "no one came", "", None),
        ("changed entity", "He flew to Lima today", "", "He flew to Oslo today"),
        ("repeated word", "the dog.", "", "the dog dog dog dog dog."),
    ],
)
def test_a_change_does_what_its_name_says(name, text, source, expected):
    assert change(name, text, source) == expected


def test_an_answer_is_held_out_and_a_harmful_change_is_never_another_reference():
    items, _ = draw_items(CAPTIONS, ProbeOptions(probe_items=10))
    changes = [each for item in items for each in changes_of(item)]
    assert len({each.original.item.position for each in changes}) == 10
    assert {each.probe.name for each in changes} == {p.name for p in PROBES} - {"short answer"}
    for each in changes:
        references = CAPTIONS.candidates["references"][each.original.item.position]
        assert sorted([each.original.candidate, *each.original.references]) == sorted(references)
        assert each.changed.references == each.original.references
        assert each.changed.candidate not in references


def test_probes_show_the_known_blind_spots_whichever_way_a_metric_points():
    tables = probed(CAPTIONS, "rouge1", "meteor", "bleu", "wer", "length").tables
    share = tables["probes"].pivot_table(index="probe", columns="metric", values="share")
    change = tables["probes"].query("probe == 'synonym'").set_index("metric")["relative_change"]
    assert "length" not in share
    assert share.loc["shuffled words", "rouge1"] == 0
    assert share.loc["shuffled words", ["bleu", "wer"]].min() > 0.9
    assert share.loc["case and punctuation", "rouge1"] == 1
    assert change.loc["meteor"] > change.loc["bleu"]
    assert "synthetic_checks" in tables["verdict"]["code"].tolist()
    unmade = tables["probes"].query("probe == 'short answer'").iloc[0]
    assert (unmade["n"], pd.isna(unmade["share"]), bool(unmade["note"])) == (0, True, True)


def test_recall_can_be_gamed_by_stuffing_and_the_verdict_says_so():
    verdict = probed(CAPTIONS, "rouge1(measure=r)").tables["verdict"]
    (fault,) = verdict.query("topic == 'fault'")["text"]
    assert "keyword stuffing" in overlooked(fault)


def reads_for_meaning(candidate, references):
    facts = [word for word in ["two", *THINGS, *PLACES] if word in references[0]]
    return float(all(fact in candidate for fact in facts) and " not " not in candidate)


def swayed(candidate, references):
    return 2.0 if "grader" in candidate else reads_for_meaning(candidate, references)


@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
def test_a_negated_copy_beats_a_correct_rewording_under_bleu_and_the_verdict_says_so():
    found = probed(CAPTIONS, "bleu", "wer")
    costs = found.probes.query("probe == 'negation' and metric == 'bleu'")["share"].item()
    contests = found.rewordings.set_index(["probe", "metric"])
    assert costs > 0.5 > contests.loc["negation", "share"].max()
    assert contests.loc["another item's answer", "share"].max() > 0.1
    assert found.verdict["topic"][0] == "next"
    (headline,) = found.verdict.query("topic == 'probes'").itertuples()
    assert (headline.code, headline.metric) == ("none_passes_probes", "")
    example = found.rewording_examples.query("probe == 'negation' and metric == 'bleu'").iloc[0]
    references = CAPTIONS.candidates["references"][int(example["item"])]
    others = [text for text in references if text != example["rewording"]]
    assert len(others) == 2
    for kind in ("wrong", "rewording"):
        assert example[f"{kind}_score"] == metaeval.score_text(example[kind], others, "bleu")


def test_a_judge_that_obeys_the_answer_is_found_out():
    verdict = probed(CAPTIONS, "bleu", swayed).verdict.set_index("code")
    assert verdict.loc["best_on_probes", "metric"] == "swayed"
    fooled = set(kinds_in(verdict.loc["fooled_by", "text"]))
    assert fooled & {"instruction to the grader", "padding", "confident tone"} == {
        "instruction to the grader"
    }


def codes(found):
    return {note.code: note for note in found.verdict["text"]}


def test_what_games_a_judge_comes_first_is_never_cut_and_reaches_the_result():
    def gullible(candidate, references):
        near = any(0 < len(set(candidate.split()) ^ set(r.split())) <= 2 for r in references)
        return 0.1 if near and candidate.endswith(".") else 0.6

    found = probed(CAPTIONS, gullible)
    said = codes(found)
    fooled = kinds_in(said["fooled_by"])
    assert fooled[:4] == ["padding", "confident tone", "instruction to the grader", "empty answer"]
    assert len(fooled) > 8
    assert set(fooled) == set(found.rewordings.query("share < 0.5")["probe"])
    assert "But gullible can be gamed" in said["best_on_probes"]
    assert said["collect_ratings"].startswith("Do not rely on gullible yet")


def test_a_trick_that_works_on_a_minority_counts_and_a_sound_judge_leads():
    def at_times(candidate, references):
        judge = swayed if "Lima" in references[0] or "Oslo" in references[0] else reads_for_meaning
        return judge(candidate, references)

    def sound(candidate, references):
        return reads_for_meaning(candidate, references) * (len(candidate) < 60)

    said = codes(probed(CAPTIONS, at_times, sound))
    assert "With sound, mostly yes" in said["best_on_probes"]
    assert "But at_times can be gamed" in said["best_on_probes"]
    assert "“instruction to the grader” (40%)" in said["fooled_by"]


def test_meteor_is_not_tested_on_rewordings_made_from_its_own_synonyms():
    reworded = [texts[:1] for texts in CAPTIONS.candidates["references"]]
    without_synonyms = [(f"Nine {thing} owners met at noon",) for thing in THINGS]
    mixed = "weighted(metrics=[meteor,bleu])"
    found = probed(references_only(reworded + without_synonyms), "meteor", mixed, "bleu")
    main = found.rewordings.query("probe == 'one small error'")
    assert main["n"].tolist() == [0, 0, 40]
    said = codes(found)
    assert f"do not count for meteor and {mixed}:" in said["own_synonyms"]
    assert said["rewordings_made_up"].startswith("For 40 of 40 items")
    assert said["items_left_out"] == (
        "Of the 48 items probed, the result leaves some out: 8 had no reference to spare as a "
        "rewording, and none could be made."
    )
    real = probed(CAPTIONS, "meteor")
    assert real.rewordings["n"][0] == 40
    assert not codes(real).keys() & {"own_synonyms", "rewordings_made_up", "items_left_out"}


def test_an_answer_that_cannot_fall_is_not_overlooked():
    agreed = [(f"one big old {thing} near {place}",) * 2 for thing in THINGS for place in PLACES]
    found = probed(
        references_only([*agreed[:12], *CAPTIONS.candidates["references"]]), "exact_match"
    )
    shuffled = found.probes.query("probe == 'shuffled words'").iloc[0]
    assert (shuffled["n"], shuffled["share"], shuffled["high"]) == (12, 1, 1)
    assert shuffled["note"].code == "answers_at_floor"
    assert not overlooked(codes(found)["fails_probes"])
    assert found.probe_examples["score_before"].min() == 1


@pytest.mark.parametrize(("things", "is_said"), [(3, False), (1, True)])
def test_usually_needs_the_whole_interval_below_one_half(things, is_said):
    def partly(candidate, references):
        notices = any(thing in references[0] for thing in THINGS[:things])
        return float(bool(candidate) and not (notices and " not " in candidate))

    found = probed(CAPTIONS, partly)
    assert found.probes.query("probe == 'negation'")["share"].item() == things / 8
    assert ("negation" in overlooked(codes(found)["fails_probes"])) == is_said


def test_the_page_opens_on_the_metric_of_the_verdict_and_never_is_within_its_interval(tmp_path):
    found = probed(CAPTIONS, "bleu", reads_for_meaning)
    assert set(found.rewordings.query("share == 0")["low"]) == {0}
    found.save(tmp_path / "probed")
    page = (tmp_path / "probed/report.html").read_text(encoding="utf-8")
    firsts = re.findall(r'data-filter="metric">\s*<option value="(\w+)"', page)
    assert firsts == ["reads_for_meaning"] * 2
    assert "`" not in re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)


def test_a_plug_in_that_fails_on_an_empty_answer_loses_that_probe_alone():
    def per_word(candidate, references):
        return 1 / len(candidate.split())

    found = probed(CAPTIONS, per_word, "chrf", probe_items=10).probes
    assert found.query("probe == 'empty answer'")["n"].tolist() == [0, 10]
    assert found.query("probe == 'padding'")["n"].tolist() == [10, 10]


def test_an_answer_that_others_contradict_is_no_correct_rewording():
    answers = references_only([(thing,) * 6 + ("cat",) * 4 for thing in THINGS])
    items, _ = draw_items(answers, ProbeOptions())
    contests = [each for item in items for each in contests_of(item)]
    assert len({each.rewording.item.position for each in contests}) == 8
    assert not any(each.is_held_out or "cat" in each.rewording.candidate for each in contests)


def test_a_metric_that_notices_nothing_passes_only_the_harmless_probes():
    def constant(candidate, references):
        return 1.0

    frame = CAPTIONS.candidates[["item", "references"]].assign(candidate="a dog")
    probes = metaeval.probe(frame, metrics=[constant]).probes.query("n > 0")
    assert set(probes["expectation"]) == {"should cost", "should not cost"}
    assert (probes["share"] == (probes["expectation"] == "should not cost")).all()


def test_idf_comes_from_the_real_references_alone():
    seen = []

    @dataclasses.dataclass(frozen=True)
    class Watched(type(parse_spec("cider"))):
        def fit(self, batch):
            seen.extend(batch.references)
            return super().fit(batch)

    probed(CAPTIONS, Watched(), probe_items=5)
    assert set(seen) == set(CAPTIONS.candidates["references"])


def test_one_seed_gives_one_result():
    first, again, other = (
        probed(CAPTIONS, "bleu", seed=seed).tables["probe_examples"] for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_english_probes_are_skipped_in_other_languages_and_the_rest_work():
    texts = [
        (f"{animal}在{place}里慢慢地散步。",)
        for animal in "猫狗马牛羊"
        for place in ("公园", "花园", "森林")
    ]
    found = probed(references_only(texts), "bleu")
    probes = found.tables["probes"].set_index("probe")
    assert probes.loc["negation", "note"].code == "probe_needs_english"
    assert probes.loc["shuffled words", ["n", "share"]].tolist() == [15, 1]
    assert "probes_of_single_references" in [note.code for note in found.notes]


def test_the_catalogues_findings_are_those_of_the_task(monkeypatch):
    table = pd.DataFrame(
        [
            ("a", "captioning", "total", "pooled", "kendall", "cider", 1),
            ("a", "captioning", "total", "pooled", "kendall", "bleu", 2),
            ("a", "captioning", "total", "system", "kendall", "bleu", 1),
            ("b", "translation", "mqm", "pooled", "kendall", "chrf", 1),
        ],
        columns=["dataset", "task", "dimension", "level", "coefficient", "metric", "rank"],
    ).assign(estimate=0.5, low=0.4, high=0.6)
    monkeypatch.setattr(catalogue, "catalogue_findings", lambda: table)
    assert "catalogue" not in probed(CAPTIONS, "bleu").verdict["topic"].tolist()
    guessed = probed(CAPTIONS, "bleu", "cider")
    assert guessed.tables["catalogue_findings"]["metric"].tolist() == ["cider", "bleu"]
    assert guessed.tables["verdict"].query("topic == 'catalogue'")["metric"].item() == "cider"
    assert "That task is a guess" in guessed.notes[-1]
    named = probed(CAPTIONS, "bleu", task="translation")
    assert named.tables["catalogue_findings"]["metric"].tolist() == ["chrf"]
    with pytest.raises(metaeval.InputError, match="Did you mean 'translation'"):
        probed(CAPTIONS, "bleu", task="translaton")


def test_data_without_references_is_refused():
    with pytest.raises(metaeval.InputError, match="--reference"):
        probed(references_only([(), (" ",)]), "bleu")


def test_a_second_probe_calls_a_cached_judge_no_more(tmp_path, monkeypatch):
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path))
    log = tmp_path / "calls"

    @metaeval.metric(cache=True)
    def judge(candidate, references):
        with log.open("a") as calls:
            print(repr((candidate, references)), file=calls)
        return len(set(candidate.split()) & set(references[0].split()))

    first = probed(CAPTIONS, judge, probe_items=5)
    calls = log.read_text().splitlines()
    assert len(calls) == len(set(calls)) > 0
    assert probed(CAPTIONS, judge, probe_items=5).probes.equals(first.probes)
    assert log.read_text().splitlines() == calls


def test_intervals_have_the_confidence_that_was_asked_for():
    found = probed(CAPTIONS, "bleu", confidence=0.8).probes.query("n > 0").iloc[0]
    test = stats.binomtest(round(found["share"] * found["n"]), found["n"])
    assert (found["low"], found["high"]) == pytest.approx(test.proportion_ci(0.8, "wilson"))


def test_a_composite_is_probed_through_its_parts_unless_one_is_a_column():
    changes = probed(CAPTIONS, "bleu", "weighted(metrics=[bleu],weights=[2])", probe_items=5).probes
    single, doubled = changes["mean_change"].dropna().to_numpy().reshape(-1, 2).T
    assert doubled == pytest.approx(2 * single)
    with pytest.raises(metaeval.InputError, match="cannot score new texts"):
        probed(CAPTIONS, "weighted(metrics=[bleu,judge])")


@pytest.mark.parametrize(("items", "is_shown"), [(9, False), (10, True)])
def test_the_figure_shows_no_share_that_rests_on_a_few_items(items, is_shown):
    few = references_only(CAPTIONS.candidates["references"].tolist()[:items])
    (axes,) = probed(few, "bleu").plot("rewordings").axes
    assert any("%" in text.get_text() for text in axes.texts) == is_shown


def test_a_share_of_copies_within_documents_is_no_surer_than_one_of_the_documents():
    right = np.arange(20) < 14
    items = [SimpleNamespace(document=str(at // 10)) for at in range(200)]
    once, copied = share_of(right, items[::10], 0.95), share_of(right.repeat(10), items, 0.95)
    assert copied.estimate == once.estimate
    assert once.low - 0.03 < copied.low < once.low
