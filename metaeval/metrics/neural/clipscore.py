"""CLIPScore and RefCLIPScore (Hessel et al. 2021): does the caption fit the image itself?

clipscore = 2.5 max(cos(candidate, image), 0). refclipscore is the harmonic mean of that and
max(highest cos(candidate, reference), 0). As in the paper, a prompt goes before every text.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from metaeval.arrays import Floats
from metaeval.errors import InputError, describe_failure
from metaeval.findings import Finding
from metaeval.metrics.base import About, require_extra
from metaeval.metrics.batch import Batch, no_reference_notes, nonblank_pairs, undefined_notes
from metaeval.metrics.neural.loading import load_network, load_part
from metaeval.metrics.neural.model_metric import (
    ModelMetric,
    reference_cosines,
    rows_with,
    truncation_notes,
)
from metaeval.metrics.neural.running import Array, Ids, Runner, context_length, unit_vectors

_SCALE = 2.5
_IMAGES_A_BATCH = 32
_MOST_ROWS_A_STEP = 512  # An image costs far more than the characters of its caption suggest.
_CITATION = (
    "Hessel, Holtzman, Forbes, Le Bras and Choi (2021). CLIPScore: a reference-free evaluation "
    "metric for image captioning. EMNLP."
)


@dataclass(kw_only=True)
class _ClipRunner(Runner):
    processor: Any

    def embed_texts(self, inputs: list[Ids]) -> list[Array]:
        def forward(ids: Any, mask: Any) -> Any:
            pooled = self.network.text_model(input_ids=ids, attention_mask=mask).pooler_output
            return self.network.text_projection(pooled)

        return self.run(inputs, forward)

    def embed_images(self, paths: list[str], row_of: dict[str, int]) -> list[Array]:
        import torch

        vectors: list[Array] = []
        for start in range(0, len(paths), _IMAGES_A_BATCH):
            some_paths = paths[start : start + _IMAGES_A_BATCH]
            pixels = torch.cat([self._pixels(path, row_of[path]) for path in some_paths])
            with torch.inference_mode():
                output = self.network.vision_model(pixel_values=pixels.to(self.network.device))
                vectors.extend(self.network.visual_projection(output.pooler_output).cpu().numpy())
        return vectors

    def _pixels(self, path: str, row: int) -> Any:
        from PIL import Image

        try:
            with Image.open(path) as image:
                colours = image.convert("RGB")
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(
                f"Cannot read the image {path!r} of row {row} ({describe_failure(error)}). "
                "The image column must hold paths of image files."
            ) from None
        return self.processor(images=colours, return_tensors="pt")["pixel_values"]


@dataclass(frozen=True)
class ClipScore(ModelMetric):
    """Counts are the cosines with the image and the closest reference, and a mark of truncation."""

    name = "clipscore"
    model: str = "openai/clip-vit-base-patch32"
    prompt: str = "A photo depicts"

    @property
    def about(self) -> About:
        return About(
            summary="How well a caption fits its image, by CLIP. Needs no reference.",
            formula="2.5 x the cosine between the embeddings of caption and image, at least 0.",
            range="0 to 2.5, in practice 0 to 1",
            rewards="Naming what is visible.",
            blind_spots="Grammar, word order, counts and relations. Reads 77 tokens at most.",
            citation=_CITATION,
            needs=("image", "model"),
        )

    def rows_per_step(self, batch: Batch) -> int:
        return min(super().rows_per_step(batch), _MOST_ROWS_A_STEP)

    def _load(self) -> Runner:
        require_extra("neural", "PIL")
        if self._config().model_type != "clip":
            raise InputError(f"{self.model} is no CLIP model. Give one with model=.")
        processor = load_part("CLIPProcessor", self.model, self.revision)
        network = load_network("CLIPModel", self.model, self.revision)
        return _ClipRunner(network, processor.tokenizer, processor=processor.image_processor)

    def _count(self, runner: Runner, batch: Batch, fitted: Any) -> Floats:
        assert isinstance(runner, _ClipRunner)
        if batch.images is None:
            raise InputError(f"{self.name} needs images. Name their column with --image.")
        pairs = nonblank_pairs(batch)
        if "references" not in self.reads:
            pairs = nonblank_pairs(
                Batch(batch.candidates, [()] * len(batch), batch.rows, batch.items)
            )
        limit = context_length(runner.network.config.text_config, runner.tokenizer)
        ids, is_cut = runner.tokenize([f"{self.prompt} {t}".strip() for t in pairs.texts], limit)
        texts = unit_vectors(np.array(runner.remember(ids, runner.embed_texts)))
        texts[[not text.strip() for text in pairs.texts]] = 0  # The prompt alone earns nothing.

        places = [place for place, path in enumerate(batch.images) if path.strip()]
        paths = [batch.images[place] for place in places]
        row_of = dict(zip(paths[::-1], batch.rows[places].tolist()[::-1], strict=True))
        images = runner.remember(paths, lambda new: runner.embed_images(new, row_of))
        cosines = np.full(len(batch), np.nan)
        for place, image in zip(places, images, strict=True):
            cosines[place] = texts[pairs.candidates[place]] @ unit_vectors(image)
        return np.column_stack([cosines, reference_cosines(pairs, texts), rows_with(pairs, is_cut)])

    def score(self, counts: Floats) -> Floats:
        return _SCALE * np.maximum(counts[:, 0], 0)

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        notes = truncation_notes(batch, counts[:, 2] > 0)
        return notes + undefined_notes(batch, np.isnan(counts[:, 0]), "with no image")


@dataclass(frozen=True)
class RefClipScore(ClipScore):
    name = "refclipscore"

    @property
    def about(self) -> About:
        return About(
            summary="How well a caption fits its image and its references, by CLIP.",
            formula="The harmonic mean of clipscore and the cosine with the closest reference.",
            range="0 to 1.43, in practice 0 to 1",
            rewards="Naming what is visible, and what the references mention.",
            blind_spots="Grammar, word order, counts and relations. Reads 77 tokens at most.",
            citation=_CITATION,
            needs=("references", "image", "model"),
        )

    def score(self, counts: Floats) -> Floats:
        image, reference = super().score(counts), np.maximum(counts[:, 1], 0)
        return 2 * image * reference / np.where(image + reference == 0, 1, image + reference)

    def notes(self, batch: Batch, counts: Floats) -> list[Finding]:
        return super().notes(batch, counts) + no_reference_notes(batch, np.isnan(counts[:, 1]))
