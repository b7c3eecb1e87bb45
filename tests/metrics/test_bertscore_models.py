"""BERTScore on each kind of network, with small random weights."""

import pytest
from numpy.testing import assert_allclose

from metaeval.metrics.neural import running
from metaeval.metrics.neural.bertscore import tuned_layer
from metaeval.metrics.specs.parsing import parse_spec
from tests.metrics.batches import batch_of, notes_of, scores_of

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
bert_score = pytest.importorskip("bert_score")

CANDIDATES, REFERENCES = ["a dog on the car", "cat"], ["the cat on a dog car", "a dog"]
BATCH = batch_of(CANDIDATES, zip(REFERENCES))
BERT = {"hidden_size": 8, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 8}
NETWORKS = {
    "longformer": BERT | {"attention_window": [4, 4, 4], "initializer_range": 0.5},
    "convbert": BERT | {"embedding_size": 8, "initializer_range": 0.5},
    "prophetnet": {"hidden_size": 16, "num_encoder_layers": 3, "num_decoder_layers": 1},
    "roberta": BERT,
    "bart": {"d_model": 16, "encoder_layers": 3, "decoder_layers": 1},
}


def save_model(folder, kind):
    (folder / "vocab.txt").write_text(
        "[PAD] [UNK] [CLS] [SEP] a the dog cat car on".replace(" ", "\n")
    )
    transformers.BertTokenizer.from_pretrained(folder, model_max_length=60).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=12, pad_token_id=0, **NETWORKS[kind]
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("kind", "layer"), [("longformer", 2), ("longformer", 0), ("convbert", 2), ("prophetnet", 2)]
)
def test_an_inner_layer_gives_bert_scores_values(tmp_path, kind, layer):
    folder = save_model(tmp_path, kind)
    theirs = bert_score.score(
        CANDIDATES, REFERENCES, model_type=str(folder), num_layers=layer, nthreads=0, batch_size=1
    )
    ours = scores_of(f"bertscore(model='{folder}',layer={layer})", BATCH)
    assert_allclose(ours, theirs[2], atol=1e-5)


def test_every_tuned_layer_is_known():
    theirs = bert_score.utils.model2layers
    assert {model: tuned_layer(model) for model in theirs} == theirs
    assert tuned_layer("FacebookAI/roberta-large") == 17


@pytest.mark.parametrize(
    ("kind", "options", "spaced", "noted"),
    [
        ("roberta", "", True, False),
        ("roberta", "variant=bert_score", True, False),
        ("roberta", "prefix_space=false", False, False),
        ("bart", "", True, True),
        ("bart", "variant=bert_score", False, False),
        ("longformer", "variant=bert_score", False, False),
    ],
)
def test_which_models_get_a_space_first(tmp_path, monkeypatch, kind, options, spaced, noted):
    texts = []

    def recording(tokenizer, given, limit):
        texts.extend(given)
        return running.tokenize_within(tokenizer, given, limit)

    monkeypatch.setattr("metaeval.metrics.neural.bertscore.tokenize_within", recording)
    metric = parse_spec(f"bertscore(model='{save_model(tmp_path, kind)}',{options})").pinned()
    assert ("space_unlike_peer" in notes_of(metric.signature, BATCH)) == noted
    assert (" cat" if spaced else "cat") in texts
    assert metric.prefix_space == spaced
