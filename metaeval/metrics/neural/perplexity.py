"""Perplexity under a causal language model: exp of the mean of -log p(token | those before it).

A start token goes first, so that every token of the text is predicted. A text longer than
`window` is read in windows that advance by half their length, and each token is predicted once,
after at least half a window of context. A system's perplexity is taken over all its tokens.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from metaeval.arrays import Floats, ratio
from metaeval.errors import InputError
from metaeval.findings import Finding
from metaeval.metrics.base import About
from metaeval.metrics.batch import Batch, distortion_notes, undefined_notes
from metaeval.metrics.neural.loading import load_network, load_part
from metaeval.metrics.neural.model_metric import ModelMetric
from metaeval.metrics.neural.running import Array, Ids, Runner, context_length

_WIDEST_DEFAULT = 2048  # A window's logits take window x vocabulary x 4 bytes.


@dataclass(frozen=True)
class Perplexity(ModelMetric):
    """Counts are the summed loss, the predicted tokens, and whether the window had to slide."""

    name = "perplexity"
    model: str = "openai-community/gpt2"
    window: int | None = None
    start_token: bool = True
    aggregate: Literal["corpus", "mean"] = "corpus"

    @property
    def about(self) -> About:
        return About(
            summary="How surprised a language model is by the candidate. Needs no reference.",
            formula="The geometric mean, over tokens, of 1 / p(token given those before it).",
            range="1 and up",
            rewards="Fluent and predictable text.",
            blind_spots="Knows nothing of the task. Favours repetition, common words and long "
            "texts. Values from different tokenizers cannot be compared.",
            citation="Jelinek, Mercer, Bahl and Baker (1977). Perplexity: a measure of the "
            "difficulty of speech recognition tasks. Journal of the Acoustical Society of America.",
            higher_is_better=False,
            needs=("model",),
        )

    @property
    def cache_key(self) -> str:
        return replace(self, aggregate="corpus").signature

    def _completed(self) -> Self:
        tokenizer = load_part("AutoTokenizer", self.model, self.revision)
        context = context_length(self._config(), tokenizer)
        if self.window is not None and not 2 <= self.window <= context:
            raise InputError(f"{self.model} takes no such window. Give window= 2 to {context}.")
        return replace(self, window=self.window or min(context, _WIDEST_DEFAULT))

    def _load(self) -> Runner:
        network = load_network("AutoModelForCausalLM", self.model, self.revision)
        network.config.use_cache = False
        runner = Runner(network, load_part("AutoTokenizer", self.model, self.revision))
        # BERT loads without complaint, and would read each token that it is asked to predict.
        one, other = runner.run([(4, 5), (4, 6)], lambda ids, mask: network(ids).logits[:, 0])
        if not np.allclose(one, other, rtol=1e-3, atol=1e-3):
            raise InputError(f"{self.model} is no causal language model. Give one, such as gpt2.")
        return runner

    def _count(self, runner: Runner, batch: Batch, fitted: Any) -> Floats:
        tokenizer = runner.tokenizer
        starts = [t for t in (tokenizer.bos_token_id, tokenizer.eos_token_id) if t is not None]
        if self.start_token and not starts:
            raise InputError(f"{self.model} has no start token. Add start_token=false.")
        start = starts[:1] if self.start_token else []
        texts = [text if text.strip() else "" for text in batch.candidates]
        found = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        inputs = [(*start, *ids) for ids in found]
        return np.array(runner.remember(inputs, lambda new: self._count_texts(runner, new)))

    def _count_texts(self, runner: Runner, texts: list[Ids]) -> list[Array]:
        from torch.nn.functional import cross_entropy

        def losses(ids: Any, mask: Any) -> Any:
            logits = runner.network(ids, attention_mask=mask).logits
            # Place i holds the loss of token i + 1. The last of a text is never read.
            flat = cross_entropy(logits.flatten(0, 1), ids.roll(-1, 1).flatten(), reduction="none")
            return flat.view(*ids.shape, 1)

        assert self.window is not None
        windows = [
            (text, *window)
            for text, ids in enumerate(texts)
            for window in sliding_windows(len(ids), self.window)
        ]
        outputs = runner.run([texts[text][start:end] for text, start, _, end in windows], losses)
        counts = [np.zeros(3) for _ in texts]
        for (text, start, first, end), output in zip(windows, outputs, strict=True):
            counts[text][:2] += output[first - start - 1 : -1].sum(dtype=np.float64), end - first
            counts[text][2] = start > 0
        return counts

    def score(self, counts: Floats) -> Floats:
        return np.exp(ratio(counts[:, 0], counts[:, 1]))

    @property
    def has_corpus_score(self) -> bool:
        return self.aggregate == "corpus"

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = undefined_notes(batch, counts[:, 1] == 0, "with no token to predict")
        return notes + distortion_notes(
            batch, counts[:, 2] > 0, "the text is longer than the window, which slid along it"
        )


def sliding_windows(length: int, window: int) -> list[tuple[int, int, int]]:
    """(start, first token predicted, end) of windows that predict all tokens but the first once."""
    windows, start, first = [], 0, 1
    while first < length:
        end = min(start + window, length)
        windows.append((start, first, end))
        start, first = start + window // 2, end
    return windows
