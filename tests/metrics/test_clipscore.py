"""CLIPScore on a tiny CLIP with random weights, loaded as a real one is."""

import json
import string

import numpy as np
import pytest
from numpy.testing import assert_allclose

from metaeval.errors import InputError
from tests.scoring_data import dataset_of, score_all, score_one

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
Image = pytest.importorskip("PIL.Image")

CAPTIONS = ["a red square", "noise", "zzz qqq", "a grey thing", "b", "long " * 30]
REFERENCES = [["red", "a square"], ["static"], ["a", "b"], ["grey"], ["xyz"], ["long"]]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    letters = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    tokens = [*letters, "<|startoftext|>", "<|endoftext|>"]
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    images = {"image_processor_type": "CLIPImageProcessor", "size": 16, "crop_size": 16}
    (folder / "preprocessor_config.json").write_text(json.dumps(images))
    small = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = transformers.CLIPConfig(
        text_config={**small, "vocab_size": len(tokens), "bos_token_id": 52, "eos_token_id": 53},
        vision_config={**small, "image_size": 16, "patch_size": 8},
        projection_dim=4,
    )
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    generator = np.random.default_rng(0)
    for number, mode in enumerate(["RGB", "RGBA", "L", "P", "RGB", "RGB"]):
        pixels = generator.integers(0, 256, (2, 3, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((30, 20)).convert(mode).save(folder / f"{number}.png")
    return sorted(map(str, folder.iterdir()))


@torch.inference_mode()
def test_both_forms_follow_the_papers_formulas(clip, images):
    network = transformers.CLIPModel.from_pretrained(clip)
    processor = transformers.CLIPProcessor.from_pretrained(clip)
    with_image, with_reference = [], []
    for caption, references, path in zip(CAPTIONS, REFERENCES, images, strict=True):
        texts = [f"A photo depicts {text}" for text in (caption, *references)]
        settings = {"padding": True, "truncation": True, "max_length": 77, "return_tensors": "pt"}
        output = network(**processor(text=texts, images=Image.open(path), **settings))
        with_image.append((output.image_embeds @ output.text_embeds[0]).item())
        with_reference.append((output.text_embeds[1:] @ output.text_embeds[0]).max().item())
    assert min(with_image) < 0 < max(with_image)
    a, b = 2.5 * np.maximum(with_image, 0), np.maximum(with_reference, 0)

    data = dataset_of(CAPTIONS, REFERENCES, image=images)
    plain, referenced = score_all(
        data, f"clipscore(model='{clip}')", f"refclipscore(model='{clip}')"
    )
    assert_allclose(plain.values, a, atol=1e-5)
    assert_allclose(referenced.values, 2 * a * b / np.maximum(a + b, 1e-12), atol=1e-5)
    (note,) = plain.notes
    assert note.startswith("In 1 row (5), a text is longer")


def test_rows_without_a_caption_an_image_or_a_reference(clip, images):
    data = dataset_of(["", "a", "a"], [["a"], ["a"], []], image=[images[0], "", images[0]])
    scores = score_one(data, f"refclipscore(model='{clip}')")
    assert_allclose(scores.values, [0, np.nan, np.nan])
    assert scores.notes == (
        "The score is undefined for 1 row (1) with no image.",
        "The score is undefined for 1 row (2) with no usable reference.",
    )


@pytest.mark.parametrize("name", ["absent.png", "vocab.json"])
def test_an_unreadable_image_is_named_with_its_row(clip, images, name):
    data = dataset_of(["a", "b"], image=[images[0], str(clip / name)])
    with pytest.raises(InputError, match=f"{name}' of row 1"):
        score_one(data, f"clipscore(model='{clip}')")
