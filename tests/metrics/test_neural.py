import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from metaeval.errors import InputError
from metaeval.metrics.neural import model_metric, running
from metaeval.metrics.specs.parsing import parse_spec
from metaeval.scoring.batches import to_batch
from metaeval.scoring.options import ScoringOptions
from metaeval.scoring.score import score_dataset
from tests.metrics.batches import by_code, distorted
from tests.scoring_data import RecordedProgress, dataset_of, random_dataset, score_all, score_one

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

BERT = "distilbert/distilbert-base-uncased"
GPT = "distilbert/distilgpt2"
MINI = "sentence-transformers/all-MiniLM-L6-v2"
CANDIDATES = ["A dog runs in the park.", " Two cats sleep ", "Ünïcödé 猫 tokenizations!", "red"]
REFERENCES = [
    ["A puppy is running on grass.", "The dog plays outside in the park"],
    ["Kittens are asleep on a sofa.", "two cats", "A dog runs in the park."],
    ["Unusual characters"],
    ["Red", "crimson"],
]
DATA = dataset_of(CANDIDATES, REFERENCES)
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "the", "dog", "cat", "red", "car", "on"]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("METAEVAL_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    """A folder with random weights and room for 16 tokens."""
    folder = tmp_path_factory.mktemp("bert")
    (folder / "vocab.txt").write_text("\n".join(WORDS))
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=16,
        max_position_embeddings=16,
        initializer_range=0.5,
    )
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder


@pytest.fixture
def encoded(monkeypatch):
    """Every input that reaches a network."""
    inputs, run = [], running.Runner.run

    def recording(self, new, forward):
        inputs.extend(new)
        return run(self, new, forward)

    monkeypatch.setattr(running.Runner, "run", recording)
    return inputs


@pytest.mark.parametrize(("idf", "layer"), [(False, None), (True, 2)])
def test_bertscore_matches_the_bert_score_package(idf, layer):
    bert_score = pytest.importorskip("bert_score")
    data = dataset_of([*CANDIDATES, "word " * 600], [*REFERENCES, REFERENCES[0]])
    expected = bert_score.score(
        data.candidates["candidate"].tolist(),
        data.candidates["references"].tolist(),
        model_type=BERT,
        num_layers=layer or 5,
        idf=idf,
        nthreads=0,
        batch_size=1,
    )
    specs = [f"bertscore(model={BERT},idf={idf},layer={layer},measure={m})" for m in "prf"]
    for scores, theirs in zip(score_all(data, *specs), expected, strict=True):
        assert_allclose(scores.values, theirs, atol=1e-5)
        (note,) = scores.notes
        assert note.startswith("In 1 row (4), a text is longer")


@pytest.mark.parametrize("name", ["bertscore", "embedding"])
def test_empty_identical_and_unreferenced_candidates(tiny_bert, name):
    data = dataset_of(["", "Red car", "a dog", "cat"], [["a"], ["red car"], ["a dog", " "], [""]])
    scores = score_one(data, f"{name}(model='{tiny_bert}')")
    assert_allclose(scores.values, [0, 1, 1, np.nan], rtol=1e-14)
    assert by_code(scores.notes)["undefined_rows"].endswith(" 1 row (3) with no usable reference.")


@pytest.mark.parametrize("name", ["bertscore", "embedding"])
def test_a_step_with_nothing_to_encode(tiny_bert, name, monkeypatch):
    monkeypatch.setattr(model_metric, "_CHARACTERS_A_STEP", 1)
    scores = score_one(dataset_of(["", "a"], [[], ["a"]]), f"{name}(model='{tiny_bert}')")
    assert_allclose(scores.values, [np.nan, 1])


@pytest.mark.parametrize("name", ["bertscore", "embedding"])
def test_references_are_combined_by_maximum_or_mean(tiny_bert, name):
    data = dataset_of(["a dog"] * 3, [["red car"], ["the cat"], ["red car", "the cat"]])
    best, mean = score_all(
        data, *(f"{name}(model='{tiny_bert}',refs={r})" for r in ("max", "mean"))
    )
    assert_allclose(
        [best.values[2], mean.values[2]], [best.values[:2].max(), best.values[:2].mean()]
    )


def test_idf_of_a_lone_reference_is_undefined_and_says_so(tiny_bert):
    scores = score_one(
        dataset_of(["a dog"], [["a cat"]]), f"bertscore(model='{tiny_bert}',idf=true)"
    )
    assert np.isnan(scores.values[0])
    assert "no token has any weight" in by_code(scores.notes)["undefined_rows"]


def test_each_distinct_text_is_encoded_once_with_progress(tiny_bert, encoded, monkeypatch):
    monkeypatch.setattr(model_metric, "_CHARACTERS_A_STEP", 300)
    spec, progress = f"bertscore(model='{tiny_bert}')", RecordedProgress()
    score_dataset(random_dataset(), ScoringOptions(metrics=spec), progress)
    assert len(encoded) == len(set(encoded)) > 100
    total, steps = progress.stages[f"Scoring {spec}"]
    assert len(steps) > 10
    assert sum(steps) == total


def test_scores_do_not_depend_on_steps_or_on_what_is_remembered(tiny_bert, monkeypatch):
    data, spec = random_dataset(), f"bertscore(model='{tiny_bert}',idf=true)"
    expected = score_one(data, spec, cache=False).values
    monkeypatch.setattr(model_metric, "_CHARACTERS_A_STEP", 300)
    monkeypatch.setattr(running, "_REMEMBERED_BYTES", 3000)
    assert_allclose(score_one(data, spec, cache=False).values, expected, atol=1e-6)
    metric, batch = parse_spec(spec), to_batch(data)
    assert_allclose(metric.score(metric.count(batch, metric.fit(batch))), expected, atol=1e-6)


def test_remembered_outputs_are_bounded(monkeypatch):
    monkeypatch.setattr(running, "_REMEMBERED_BYTES", 20_000)
    runner, computed = running.Runner(None, None), []

    def compute(keys):
        computed.extend(keys)
        return [np.zeros(1000) for _ in keys]

    for keys in ("abc", "cb", "a", "b"):
        assert len(runner.remember(keys, compute)) == len(keys)
    assert computed == list("abca")


def test_cached_scores_need_no_network(tiny_bert, encoded):
    first = score_one(DATA, f"bertscore(model='{tiny_bert}')")
    encoded.clear()
    again, recall = score_all(DATA, first.label, f"bertscore(model='{tiny_bert}',measure=r)")
    assert_array_equal(again.values, first.values)
    assert not np.array_equal(recall.values, first.values)
    assert not encoded


def test_the_signature_holds_the_hub_commit_and_parses_back():
    metric = parse_spec(f"bertscore(model={BERT})").pinned()
    assert len(metric.revision) == 40
    assert f"revision={metric.revision},layer=5" in metric.signature
    assert parse_spec(metric.signature).pinned() == metric


def test_a_folders_revision_follows_its_files(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "copy")
    metric = parse_spec(f"embedding(model='{folder}')").pinned()
    assert replace(metric, model=str(tiny_bert)).pinned().revision == metric.revision
    (folder / "vocab.txt").write_text("\n".join(WORDS[::-1]))
    with pytest.raises(InputError, match=f"not {metric.revision}"):
        metric.pinned()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("bertscore(model='{}',layer=3)", "no layer 3.*0 to 2"),
        ("bertscore(model='{}/absent')", "Cannot load the model"),
        ("embedding(model='{}',window=17)", "window= 3 to 16"),
        ("perplexity(model='{}',window=1)", "window= 2 to 16"),
        ("perplexity(model='{}')", "no causal language model"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(tiny_bert, spec, message):
    with pytest.raises(InputError, match=message):
        score_one(DATA, spec.format(tiny_bert))


def test_weights_are_never_filled_in_at_random(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**config, "num_hidden_layers": 3}))
    with pytest.raises(InputError, match="lacks weights"):
        score_one(DATA, f"bertscore(model='{folder}')")


def cosine(one, other):
    return torch.nn.functional.cosine_similarity(one, other, dim=-1).max().item()


@torch.inference_mode()
def test_embedding_is_the_cosine_of_mean_pooled_states():
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINI)
    network = transformers.AutoModel.from_pretrained(MINI)

    def embed(text):
        inputs = tokenizer(text, truncation=True, max_length=256, return_tensors="pt")
        return network(**inputs).last_hidden_state.mean(dim=1)

    candidates, references = [*CANDIDATES, "cats " * 260 + "dogs " * 99], [*REFERENCES, ["dogs"]]
    rows = zip(candidates, references, strict=True)
    expected = [max(cosine(embed(text), embed(other)) for other in others) for text, others in rows]
    scores = score_one(dataset_of(candidates, references), f"embedding(model={MINI})")
    assert_allclose(scores.values, expected, atol=1e-5)
    assert "pooling=mean,window=256" in scores.metric.signature
    assert distorted(by_code(scores.notes), "a text is longer") == "1 row (4)"


@torch.inference_mode()
def test_embedding_follows_the_models_own_pooling_or_refuses(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "copy")
    (folder / "pool").mkdir()
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (folder / "pool" / "config.json").write_text(json.dumps(pooling))
    modules = [{"type": "sentence_transformers.models.Pooling", "path": "pool"}]
    (folder / "modules.json").write_text(json.dumps(modules))
    data, spec = dataset_of(["a dog"], [["red car"]]), f"embedding(model='{folder}')"
    states = transformers.AutoModel.from_pretrained(folder)(
        torch.tensor([[2, 5, 7, 3], [2, 9, 10, 3]])
    )
    assert_allclose(score_one(data, spec).values, cosine(*states[0][:, 0]), atol=1e-5)
    (folder / "modules.json").write_text(json.dumps([*modules, {"type": "x.Dense", "path": "2"}]))
    with pytest.raises(InputError, match="cannot follow"):
        score_one(data, spec)


@pytest.mark.parametrize(("include_prompt", "first"), [(True, 0), (False, 3)])
@torch.inference_mode()
def test_embedding_puts_the_models_default_prompt_first(tiny_bert, tmp_path, include_prompt, first):
    folder = shutil.copytree(tiny_bert, tmp_path / "copy")
    (folder / "pool").mkdir()
    settings = {
        "config_sentence_transformers.json": {
            "prompts": {"query": "cat ", "similar": "on the "},
            "default_prompt_name": "similar",
        },
        "modules.json": [{"type": "sentence_transformers.models.Pooling", "path": "pool"}],
        "pool/config.json": {"pooling_mode_mean_tokens": True, "include_prompt": include_prompt},
    }
    for name, content in settings.items():
        (folder / name).write_text(json.dumps(content))
    data = dataset_of(["a dog", ""], [["red car"]] * 2)
    own, without, plain = score_all(
        data,
        f"embedding(model='{folder}')",
        f"embedding(model='{folder}',prompt='')",
        f"embedding(model='{tiny_bert}')",
    )
    ids = torch.tensor([[2, 11, 6, 5, 7, 3], [2, 11, 6, 9, 10, 3]])
    states = transformers.AutoModel.from_pretrained(folder)(ids)[0]
    assert_allclose(own.values, [cosine(*states[:, first:].mean(dim=1)), 0], atol=1e-5)
    assert_allclose(without.values, plain.values)
    assert parse_spec(own.metric.signature).prompt == "on the "


@pytest.fixture(scope="module")
def own_loss():
    """transformers' mean loss over the tokens of a text from place `first` on, and their number."""
    network = transformers.AutoModelForCausalLM.from_pretrained(GPT)

    @torch.inference_mode()
    def loss(ids, first=1):
        labels = torch.tensor([[-100] * first + ids[first:]])
        return network(torch.tensor([ids]), labels=labels).loss.item(), len(ids) - first

    return loss


@pytest.mark.parametrize("start", ["<|endoftext|>", ""])
def test_perplexity_is_the_exponential_of_the_models_own_loss(own_loss, start):
    tokenizer = transformers.AutoTokenizer.from_pretrained(GPT)
    texts = CANDIDATES[: 4 if start else 3]
    losses, tokens = np.array([own_loss(tokenizer.encode(start + text)) for text in texts]).T
    spec = f"perplexity(model={GPT},start_token={bool(start)})"
    scores = score_one(dataset_of([*texts, " "]), spec)
    assert_allclose(scores.values, [*np.exp(losses), np.nan], rtol=1e-4)
    assert not scores.higher_is_better
    assert "no token to predict" in by_code(scores.notes)["undefined_rows"]
    system = scores.metric.corpus_score(scores.counts.sum(axis=0, keepdims=True))
    assert_allclose(system, np.exp(np.average(losses, weights=tokens)), rtol=1e-4)


def test_perplexity_slides_its_window_by_half(own_loss):
    text = "One two three four five six seven eight nine ten"
    ids = transformers.AutoTokenizer.from_pretrained(GPT).encode("<|endoftext|>" + text)
    losses, tokens = np.array([own_loss(ids[:6]), own_loss(ids[3:9], 3), own_loss(ids[6:], 3)]).T
    assert tokens.tolist() == [5, 3, 2]
    scores = score_one(dataset_of([text]), f"perplexity(model={GPT},window=6)")
    assert_allclose(scores.values, np.exp(np.average(losses, weights=tokens)), rtol=1e-4)
    assert "slid along" in by_code(scores.notes)["distorted_rows"]


def test_tokens_of_probability_one_in_a_hundred_have_perplexity_100(tmp_path):
    transformers.AutoTokenizer.from_pretrained(GPT).save_pretrained(tmp_path)
    config = transformers.GPT2Config(vocab_size=100, n_embd=4, n_layer=1, n_head=1, n_positions=8)
    network = transformers.GPT2LMHeadModel(config)
    torch.nn.init.zeros_(network.lm_head.weight)
    network.save_pretrained(tmp_path)
    # These signs are tokens of their own, with ids below 100. The second text passes the context.
    data = dataset_of(["a1b2", "a1" * 20])
    scores = score_one(data, f"perplexity(model='{tmp_path}',start_token=false)")
    assert scores.counts[:, 1].tolist() == [3, 39]
    assert_allclose(scores.values, 100, rtol=1e-6)
    assert math.isclose(scores.counts[0, 0], 3 * math.log(100), rel_tol=1e-6)
