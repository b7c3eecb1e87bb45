"""Finds a model on the hub or in a folder, and loads it."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from metaeval.errors import InputError, describe_failure
from metaeval.files import file_sha256
from metaeval.metrics.base import require_extra
from metaeval.prose import some

# A cluster's worker has threads. Tokenizers and transformers' settings cannot be shared by them.
MODEL_LOCK = threading.RLock()
_MODEL_FILES = {".json", ".safetensors", ".bin", ".txt", ".model"}


def revision_of(model: str, wanted: str | None) -> str:
    """The commit of a hub model, or a digest of the files in a folder."""
    require_extra("neural", "torch", "transformers")
    folder = Path(model)
    with _loading(model):
        if not folder.is_dir():
            return _fetch(model, "config.json", wanted).parent.name
        digest = hashlib.sha256()
        for path in sorted(path for path in folder.iterdir() if path.suffix in _MODEL_FILES):
            digest.update(bytes.fromhex(file_sha256(path)))
    found = digest.hexdigest()[:16]
    if wanted not in (None, found):
        raise InputError(f"The model in {model} has revision {found}, not {wanted}. Check it.")
    return found


def read_settings(model: str, revision: str | None, name: str) -> Any:
    """A JSON file that comes with the model, or None if it cannot be had."""
    try:
        path = Path(model, name) if Path(model).is_dir() else _fetch(model, name, revision)
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def load_part(kind: str, model: str, revision: str | None, **settings: Any) -> Any:
    """Call `from_pretrained` of a transformers class. No code that comes with a model is run."""
    require_extra("neural", "torch", "transformers")
    import transformers

    revision = None if Path(model).is_dir() else revision
    with _loading(model):
        loader = getattr(transformers, kind)
        return loader.from_pretrained(model, revision=revision, trust_remote_code=False, **settings)


def load_network(kind: str, model: str, revision: str | None, **settings: Any) -> Any:
    """The network in single precision, ready for inference, on a GPU if there is one."""
    network, report = load_part(kind, model, revision, output_loading_info=True, **settings)
    # transformers fills missing weights at random. The pooler's output is never read.
    missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
    if missing:
        raise InputError(
            f"The model {model} lacks weights that this metric needs ({some(missing, 2)}). "
            "Choose another with model=."
        )
    return network.float().eval().to(_device())


@cache
def _device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _fetch(model: str, name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, name, revision=revision))


@contextmanager
def _loading(model: str) -> Iterator[None]:
    """Turn failures into one line, and silence the report of weights that were left unused."""
    from transformers.utils import logging

    with MODEL_LOCK:
        verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except Exception as error:  # The hub, the tokenizers and safetensors each have their own.
            raise InputError(
                f"Cannot load the model {model!r} ({describe_failure(error)}). "
                "Give model= a hub name that can be reached, or a folder that holds a model."
            ) from error
        finally:
            logging.set_verbosity(verbosity)
            if bars:
                logging.enable_progress_bar()
