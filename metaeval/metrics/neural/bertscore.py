"""BERTScore (Zhang et al. 2020): every token is matched to the most similar one of the other text.

Precision is the mean, over the candidate's tokens, of the highest cosine between contextual
embeddings. Recall is the same over the reference's tokens, and F is their harmonic mean. With
several references each of the three takes its own maximum, as in the bert-score package.

Departures from that package: blank references are dropped, weights that sum to 0 give NaN and
not 0, and scores are never rescaled (a linear map, which changes no correlation). Without
`variant=bert_score`, BART, DeBERTa and Longformer get a space before the first word.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from metaeval.arrays import Floats
from metaeval.errors import InputError
from metaeval.findings import Finding, notice
from metaeval.metrics.base import OPTIONAL, About, fill_unset
from metaeval.metrics.batch import Batch, no_reference_notes, nonblank_pairs, undefined_notes
from metaeval.metrics.neural.loading import load_part
from metaeval.metrics.neural.model_metric import (
    ModelMetric,
    over_references,
    rows_with,
    truncation_notes,
)
from metaeval.metrics.neural.running import (
    Ids,
    Runner,
    context_length,
    tokenize_within,
    unit_vectors,
)

# The layer of each model that BERTScore's authors found best on WMT16 (bert-score 0.3.13).
# A model is known by the last part of its name, since the hub has moved many to new owners.
_MODELS_BY_LAYER = {
    0: "bort",
    1: "bert_uncased_L-2_H-128_A-2 bert_uncased_L-2_H-256_A-4 bert_uncased_L-2_H-512_A-8 "
    "byt5-small",
    2: "bert_uncased_L-2_H-768_A-12 blenderbot-400M-distill tiny-mbart",
    3: "bert_uncased_L-4_H-128_A-2 bert_uncased_L-4_H-256_A-4 bert_uncased_L-4_H-512_A-8 "
    "bert_uncased_L-4_H-768_A-12",
    4: "bert-base-uncased-embedding-relative-key deberta-v3-small "
    "distilbert-base-turkish-cased distilbert-base-uncased-distilled-squad "
    "prophetnet-large-uncased",
    5: "bert_uncased_L-6_H-128_A-2 bert_uncased_L-6_H-256_A-4 bert_uncased_L-6_H-512_A-8 "
    "bert_uncased_L-6_H-768_A-12 distilbert-base-multilingual-cased distilbert-base-uncased "
    "distilroberta-base xlnet-base-cased",
    6: "bart-base bert_uncased_L-8_H-512_A-8 led-base-16384 t5-small xlm-mlm-en-2048",
    7: "bert-base-uncased-embedding-relative-key-query bert_uncased_L-8_H-128_A-2 "
    "bert_uncased_L-8_H-256_A-4 bert_uncased_L-8_H-768_A-12 blenderbot_small-90M "
    "longformer-base-4096 prophetnet-large-uncased-cnndm roberta-base-openai-detector "
    "xlnet-large-cased xprophetnet-large-wiki100-cased",
    8: "albert-xxlarge-v1 albert-xxlarge-v2 bert-base-chinese bert_uncased_L-10_H-128_A-2 "
    "bert_uncased_L-10_H-256_A-4 bert_uncased_L-10_H-768_A-12 bigbird-base-trivia-itc "
    "mpnet-base mt5-small pegasus-large scibert_scivocab_uncased spanbert-base-cased "
    "unsup-simcse-roberta-base",
    9: "albert-base-v2 bart-large-xsum bert-base-cased-finetuned-mrpc "
    "bert-base-multilingual-cased bert-base-uncased bert_uncased_L-10_H-512_A-8 "
    "bert_uncased_L-12_H-768_A-12 bertweet-base conv-bert-medium-small deberta-base "
    "deberta-base-mnli deberta-v3-base electra-base-discriminator electra-small-generator "
    "scibert_basevocab_uncased scibert_scivocab_cased squeezebert-mnli "
    "squeezebert-mnli-headless squeezebert-uncased xlm-roberta-base",
    10: "albert-base-v1 bart-large bart-large-cnn bert-base-turkish-cased "
    "bert_uncased_L-12_H-128_A-2 bert_uncased_L-12_H-512_A-8 bigbird-roberta-base "
    "conv-bert-base conv-bert-small deberta-v2-xlarge deberta-v3-xsmall "
    "electra-base-generator finbert mdeberta-v3-base roberta-base "
    "sup-simcse-bert-base-uncased sup-simcse-roberta-base unsup-simcse-bert-base-uncased "
    "xlm-mlm-100-1280",
    11: "bart-large-mnli bert_uncased_L-12_H-256_A-4 electra-small-discriminator mt5-base "
    "pegasus-xsum t5-base t5_paraphraser",
    12: "deberta-v3-large mbart-large-50 mbart-large-50-many-to-many-mmt "
    "mbart-large-50-one-to-many-mmt mbart-large-cc25 mbart-large-en-ro T5_Paraphrase_Paws",
    13: "albert-xlarge-v2 unsup-simcse-roberta-large",
    14: "albert-large-v2 bigbird-roberta-large electra-large-discriminator "
    "longformer-large-4096 longformer-large-4096-finetuned-triviaqa",
    15: "pegasus_paraphrase roberta-large-openai-detector",
    16: "albert-xlarge-v1 deberta-large sup-simcse-roberta-large",
    17: "albert-large-v1 byt5-base deberta-v2-xlarge-mnli roberta-large spanbert-large-cased "
    "xlm-roberta-large",
    18: "bert-large-uncased deberta-large-mnli DeBERTa-v3-large-mnli deberta-xlarge "
    "electra-large-generator sup-simcse-bert-large-uncased unsup-simcse-bert-large-uncased",
    19: "bert-large-uncased-whole-word-masking-embedding-relative-key-query mt5-large "
    "roberta-large-mnli",
    21: "deberta-v2-xxlarge",
    22: "deberta-v2-xxlarge-mnli",
    23: "t5-large",
    24: "mt5-xl",
    30: "byt5-large",
    40: "deberta-xlarge-mnli",
}
_LAYERS = {name: layer for layer, names in _MODELS_BY_LAYER.items() for name in names.split()}

# Their tokens carry the space before them, which a first word would otherwise lack. Under
# transformers 4, bert-score adds that space for the first set alone.
_SPACED_BY_PEER = {"gpt2", "roberta"}
_BYTE_LEVEL_MODELS = _SPACED_BY_PEER | {"bart", "deberta", "longformer"}
# Settings that hold a value for each layer, and the depth's name where it is not the usual one.
_SETTINGS_BY_LAYER = ("attention_window", "layer_types")
_DEPTH_NAMES = {"prophetnet": "num_encoder_layers"}
# These cannot be built without a layer, so their layer 0 is read from a network of one.
_NEVER_EMPTY = {"deberta-v2", "led", "longformer", "modernbert"}
_MEASURES = ("p", "r", "f")
_TRUNCATED, _DEFINED = 3, 4
_TEXTS_AT_ONCE = 10_000


def tuned_layer(model: str) -> int | None:
    return _LAYERS.get(model.rstrip("/").rpartition("/")[2])


@dataclass(frozen=True)
class BertScore(ModelMetric):
    """Counts are precision, recall, F, whether a text was truncated, and whether it is defined."""

    name = "bertscore"
    model: str = "FacebookAI/roberta-large"
    layer: int | None = None
    measure: Literal["f", "p", "r"] = "f"
    idf: bool = False
    refs: Literal["max", "mean"] = "max"
    prefix_space: bool | None = None
    variant: Literal["bert_score"] | None = field(default=None, kw_only=True, metadata=OPTIONAL)

    def __post_init__(self) -> None:
        if not self.variant:
            fill_unset(self, prefix_space=True)

    @property
    def about(self) -> About:
        return About(
            summary="Similarity of tokens in context, by a pretrained encoder.",
            formula="Each token takes its highest cosine in the other text. Precision is the mean "
            "over the candidate, recall over the reference, F their harmonic mean. Each of the "
            "three takes its best reference. variant=bert_score puts a space before a text only "
            "where that package does under transformers 4: for RoBERTa and GPT-2.",
            range="-1 to 1, in practice a narrow band below 1",
            rewards="Saying what a reference says, in any words.",
            blind_spots="Antonyms, numbers and names of one kind look alike. Long texts are cut.",
            citation="Zhang, Kishore, Wu, Weinberger and Artzi (2020). BERTScore: evaluating text "
            "generation with BERT. ICLR.",
            needs=("references", "model"),
        )

    @property
    def cache_key(self) -> str:
        # The counts hold all three measures, and the variant only decides `prefix_space`.
        return replace(self, measure="f", variant=None).signature

    def _completed(self) -> Self:
        config = self._config()
        depth = getattr(config, _depth_name(config))
        layer = tuned_layer(self.model) if self.layer is None else self.layer
        if layer is not None and not 0 <= layer <= depth:
            raise InputError(f"{self.model} has no layer {layer}. Give layer= from 0 to {depth}.")
        layer = depth if layer is None else layer
        return replace(self, layer=layer, prefix_space=self._wants_space(config))

    def _wants_space(self, config: Any) -> bool:
        if self.prefix_space is None:
            return config.model_type in _SPACED_BY_PEER
        return self.prefix_space

    def fit(self, batch: Batch) -> Floats | None:
        """IDF by token id. Every reference of every row is a document, as in bert-score."""
        if not self.idf:
            return None
        tokenizer, config = load_part("AutoTokenizer", self.model, self.revision), self._config()
        pairs = nonblank_pairs(batch)
        used, repeats = np.unique(pairs.references, return_counts=True)
        frequencies = np.zeros(len(tokenizer))
        for start in range(0, len(used), _TEXTS_AT_ONCE):
            texts = [pairs.texts[text] for text in used[start : start + _TEXTS_AT_ONCE]]
            found, _ = self._tokenize(tokenizer, config, texts)
            for ids, times in zip(found, repeats[start:], strict=False):
                frequencies[list(set(ids))] += times
        return np.log((len(pairs.references) + 1) / (frequencies + 1))

    def _tokenize(self, tokenizer: Any, config: Any, texts: list[str]) -> tuple[list[Ids], Any]:
        is_spaced = self._wants_space(config) and config.model_type in _BYTE_LEVEL_MODELS
        space = " " if is_spaced else ""
        texts = [space + text.strip() if text.strip() else "" for text in texts]
        return tokenize_within(tokenizer, texts, context_length(config, tokenizer))

    def _load(self) -> Runner:
        config = self._config()
        depth = self.layer or int(config.model_type in _NEVER_EMPTY)
        setattr(config, _depth_name(config), depth)  # The layers above it are never built.
        for name in _SETTINGS_BY_LAYER:
            if isinstance(values := vars(config).get(name), list):
                setattr(config, name, values[:depth])
        tokenizer = load_part("AutoTokenizer", self.model, self.revision)
        return Runner(self._load_encoder(config), tokenizer)

    def _count(self, runner: Runner, batch: Batch, fitted: Floats | None) -> Floats:
        tokenizer = runner.tokenizer
        pairs = nonblank_pairs(batch)
        ids, is_cut = self._tokenize(tokenizer, runner.network.config, pairs.texts)
        has_words = np.array([len(own) > tokenizer.num_special_tokens_to_add() for own in ids])
        pairs = pairs.keep(has_words)
        token_weights = np.ones(len(tokenizer)) if fitted is None else fitted
        if fitted is None:
            frame = (tokenizer.cls_token_id, tokenizer.sep_token_id)
            token_weights[[token for token in frame if token is not None]] = 0

        def forward(ids: Any, mask: Any) -> Any:
            if self.layer or runner.network.config.model_type not in _NEVER_EMPTY:
                return runner.network(ids, attention_mask=mask)[0]
            output = runner.network(ids, attention_mask=mask, output_hidden_states=True)
            return output.hidden_states[0]

        def embed(new: list[Ids]) -> list[Any]:
            return runner.run(new, forward)

        texts = np.flatnonzero(has_words).tolist()
        states = runner.remember([ids[text] for text in texts], embed)
        tokens = {
            text: (unit_vectors(state), _normalised(token_weights[list(ids[text])]))
            for text, state in zip(texts, states, strict=True)
        }
        values = np.zeros((len(pairs.references), 3))  # An empty candidate keeps these.
        sides = zip(pairs.candidates[pairs.rows].tolist(), pairs.references.tolist(), strict=True)
        for pair, (candidate, reference) in enumerate(sides):
            if candidate in tokens:
                values[pair] = _match(*tokens[candidate], *tokens[reference])
        measures = [over_references(pairs, column, self.refs) for column in values.T]
        return np.column_stack([*measures, rows_with(pairs, is_cut), pairs.defined])

    def score(self, counts: Floats) -> Floats:
        return counts[:, _MEASURES.index(self.measure)]

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = no_reference_notes(batch, counts[:, _DEFINED] == 0)
        weightless = np.isnan(self.score(counts)) & (counts[:, _DEFINED] == 1)
        notes += undefined_notes(
            batch,
            weightless,
            "where no token has any weight. Under IDF, a token that is in every reference has none",
        )
        if tuned_layer(self.model) is None:
            text = (
                f"bert-score lists no tuned layer for {self.model}. Without layer= the last one is "
                "used, although an earlier one often agrees better with people."
            )
            notes.append(notice("untuned_layer", text))
        if self.prefix_space and self._config().model_type in _BYTE_LEVEL_MODELS - _SPACED_BY_PEER:
            text = (
                "A space was put before each text, which the bert-score package does not do for "
                f"{self.model}. To compare with its scores, set variant=bert_score."
            )
            notes.append(notice("space_unlike_peer", text))
        return notes + truncation_notes(batch, counts[:, _TRUNCATED] > 0)


def _depth_name(config: Any) -> str:
    return _DEPTH_NAMES.get(config.model_type, "num_hidden_layers")


def _normalised(weights: Floats) -> Floats:
    return weights / (weights.sum() or np.nan)


def _match(
    candidate: Floats, candidate_weights: Floats, reference: Floats, reference_weights: Floats
) -> tuple[float, float, float]:
    """Precision, recall and F from unit vectors (tokens, width) and their weights (tokens,)."""
    cosines = candidate @ reference.T
    precision = float(cosines.max(axis=1) @ candidate_weights)
    recall = float(cosines.max(axis=0) @ reference_weights)
    return precision, recall, 2 * precision * recall / ((precision + recall) or 1)
