"""The cosine between the sentence embeddings of a candidate and a reference.

A model made for sentence-transformers (Reimers and Gurevych 2019) is prompted, truncated and pooled
as its own settings say. Any other encoder is pooled by the mean of its last layer.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, cast

import numpy as np

from metaeval.arrays import Floats
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.metrics.base import OPTIONAL, About
from metaeval.metrics.batch import Batch, no_reference_notes, nonblank_pairs
from metaeval.metrics.neural.loading import load_part, read_settings
from metaeval.metrics.neural.model_metric import (
    ModelMetric,
    reference_cosines,
    rows_with,
    truncation_notes,
)
from metaeval.metrics.neural.running import Array, Ids, Runner, context_length, unit_vectors

Pooling = Literal["mean", "cls", "last"]
_PROMPTS_FILE = "config_sentence_transformers.json"
_POOLINGS = {
    "mean": "mean",
    "mean_tokens": "mean",
    "cls": "cls",
    "cls_token": "cls",
    "lasttoken": "last",
}


@dataclass(frozen=True)
class Embedding(ModelMetric):
    """Counts are the cosine, and whether a text was truncated."""

    name = "embedding"
    model: str = "sentence-transformers/all-mpnet-base-v2"
    pooling: Pooling | None = None
    window: int | None = None
    refs: Literal["max", "mean"] = "max"
    prompt: str | None = field(default=None, kw_only=True, metadata=OPTIONAL)

    @property
    def about(self) -> About:
        return About(
            summary="Similarity of whole sentences, by a pretrained encoder.",
            formula="The cosine between the embeddings of the candidate and its closest reference.",
            range="-1 to 1",
            rewards="The same topic and gist as a reference, in any words.",
            blind_spots="Negation, numbers, word order and grammar count for little. Long texts "
            "are cut.",
            citation="Reimers and Gurevych (2019). Sentence-BERT: sentence embeddings using "
            "Siamese BERT-networks. EMNLP.",
            needs=("references", "model"),
        )

    def _completed(self) -> Self:
        tokenizer = load_part("AutoTokenizer", self.model, self.revision)
        context = context_length(self._config(), tokenizer)
        window = self.window
        if window is None:
            settings = read_settings(self.model, self.revision, "sentence_bert_config.json") or {}
            window = min(settings.get("max_seq_length") or context, context)
        if not 3 <= window <= context:
            raise InputError(f"{self.model} takes no such window. Give window= 3 to {context}.")
        prompt = self._own_prompt() if self.prompt is None else self.prompt
        pooling = self.pooling or self._own_pooling()
        return replace(self, window=window, pooling=pooling, prompt=prompt)

    def _own_prompt(self) -> str | None:
        settings = read_settings(self.model, self.revision, _PROMPTS_FILE) or {}
        return (settings.get("prompts") or {}).get(settings.get("default_prompt_name")) or None

    @cached_property
    def _modules(self) -> tuple[set[str], dict[str, Any]]:
        """The kinds of module that sentence-transformers runs, and the settings of `Pooling`."""
        modules = read_settings(self.model, self.revision, "modules.json") or []
        paths = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
        if "Pooling" not in paths:
            return set(paths), {}
        settings = read_settings(self.model, self.revision, paths["Pooling"] + "/config.json") or {}
        return set(paths), settings

    def _own_pooling(self) -> Pooling:
        kinds, settings = self._modules
        if "Pooling" not in kinds:
            return "mean"
        modes = [
            _POOLINGS.get(str(value) if key == "pooling_mode" else key.partition("mode_")[2])
            for key, value in settings.items()
            if key.startswith("pooling_mode") and value
        ]
        if len(modes) != 1 or not modes[0] or kinds - {"Transformer", "Pooling", "Normalize"}:
            raise InputError(
                f"{self.model} makes its embeddings in a way that this metric cannot follow. "
                "Run it in a plug-in, or give pooling= to use its encoder alone."
            )
        return cast(Pooling, modes[0])

    def _load(self) -> Runner:
        tokenizer = load_part("AutoTokenizer", self.model, self.revision)
        return Runner(self._load_encoder(self._config()), tokenizer)

    def _first_pooled(self, tokenizer: Any) -> int:
        """A model may ask that its prompt be read, but left out of the pooling."""
        if not self.prompt or self._modules[1].get("include_prompt", True):
            return 0
        ids = tokenizer(self.prompt.strip())["input_ids"]
        return len(ids) - (ids[-1] in tokenizer.all_special_ids)

    def _count(self, runner: Runner, batch: Batch, fitted: Any) -> Floats:
        first = self._first_pooled(runner.tokenizer)

        def pooled(new: list[Ids]) -> list[Array]:
            states = runner.run(new, lambda ids, mask: runner.network(ids, attention_mask=mask)[0])
            kept = {"mean": slice(None), "cls": slice(1), "last": slice(-1, None)}
            states = [state[min(first, len(state) - 1) :] for state in states]
            return [state[kept[self.pooling or "mean"]].mean(axis=0) for state in states]

        assert self.window is not None
        pairs = nonblank_pairs(batch)
        texts = [((self.prompt or "") + text).strip() for text in pairs.texts]
        ids, is_cut = runner.tokenize(texts, self.window)
        # An empty candidate says nothing, whatever its special tokens embed to: its cosines are 0.
        has_words = np.array([bool(text.strip()) for text in pairs.texts]) & list(map(bool, ids))
        vectors = np.zeros((len(ids), 1))
        if has_words.any():
            found = np.array(runner.remember([ids[t] for t in np.flatnonzero(has_words)], pooled))
            vectors = np.zeros((len(ids), found.shape[1]))
            vectors[has_words] = unit_vectors(found)
        cosines = reference_cosines(pairs, vectors, self.refs)
        return np.column_stack([cosines, rows_with(pairs, is_cut)])

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = no_reference_notes(batch, np.isnan(counts[:, 0]))
        return notes + truncation_notes(batch, counts[:, 1] > 0)
