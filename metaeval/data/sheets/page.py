"""A sheet as one HTML file to rate in. Of the key, it holds only the texts and images."""

import base64
import hashlib
import io
from importlib import resources
from itertools import groupby
from typing import Any

from metaeval.data.sheets import key as keys
from metaeval.data.sheets.key import Form, Key
from metaeval.errors import InputError

_MOST_BUTTONS = 11  # From 0 to 10. A longer range has a slider.
# Pillow would hand some other formats to outside programs.
_IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")


def rating_page(key: Key, *, image_side: int, max_mb: float) -> bytes:
    import jinja2

    # Each is known by its place. They come in the sheet's order, so a place tells nothing.
    texts: dict[str, int] = {"": 0}
    images: dict[str, int] = {"": 0}
    items: dict[str, int] = {}

    def place(among: dict[str, int], value: str) -> int:
        return among.setdefault(value, len(among))

    rows = []
    in_order = sorted(key.rows, key=lambda row: row.sheet_id)
    for sheet_id, own in groupby(in_order, lambda row: row.sheet_id):
        outputs = [row.output for row in own]
        inputs = [_inputs(each) for each in outputs]
        if inputs[0] != inputs[-1]:
            raise InputError(
                f"--pairs: two outputs of item {outputs[0]['item']!r} have different sources or "
                "images. Name the column that one input's outputs share with --item."
            )
        (source, image), references = inputs[0], outputs[0].get("references", ())
        rows.append(
            {
                "id": sheet_id,
                "item": place(items, outputs[0]["item"]),
                "source": place(texts, source),
                "image": place(images, image),
                "references": [place(texts, t) for t in dict.fromkeys(references) if t.strip()],
                "outputs": [place(texts, each["candidate"]) for each in outputs],
            }
        )
    sheet = {
        "token": key.sheet,
        "name": key.stem,
        **_asked(key.form),
        "rows": rows,
        "texts": [*texts],
    }

    room, addresses = max_mb * 1e6, []
    for path in filter(None, images):
        addresses.append(_image_address(path, image_side))
        if (room := room - len(addresses[-1])) < 0:  # The rest would only take time.
            raise _too_large(max_mb, (max_mb * 1e6 - room) * (len(images) - 1) / len(addresses))

    files = resources.files(__package__)
    template, style, script = (
        (files / f"page.{suffix}").read_text(encoding="utf-8") for suffix in ("html", "css", "js")
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters["sha256"] = lambda text: _base64(hashlib.sha256(text.encode()).digest())
    page = environment.from_string(template).render(
        mark=keys.PAGE_MARK, key=key, sheet=sheet, images=addresses, style=style, script=script
    )
    data = page.encode(errors="replace")
    if len(data) > max_mb * 1e6:
        raise _too_large(max_mb, len(data))
    return data


def _inputs(output: dict[str, Any]) -> tuple[str, str]:
    return output.get("source", ""), output.get("image", "")


def _asked(form: Form) -> dict[str, object]:
    steps = list(keys.VOTES) if form.pairs else form.steps
    if form.rating_range:
        low, high = form.rating_range
        if low.is_integer() and high.is_integer() and high - low < _MOST_BUTTONS:
            steps = list(map(str, range(int(low), int(high) + 1)))
    return {
        "dimensions": form.dimensions,
        "lowerIsBetter": form.lower_is_better,
        "steps": steps,
        "range": form.rating_range,
        "pairs": form.pairs,
    }


def _too_large(max_mb: float, size: float) -> InputError:
    return InputError(
        f"The page would take about {size / 1e6:,.3g} MB, and the limit is {max_mb:,g}. Lower "
        "--size and add rounds with --after, lower --image-side, or raise --max-page-mb."
    )


def _image_address(path: str, side: int) -> str:
    """The image upright, scaled down, and without its name or metadata."""
    from PIL import Image, ImageOps

    if "://" in path:
        raise InputError(
            f"The image {path} is an address, and a page asks the network for nothing. Download "
            "the images, and give their paths."
        )
    try:
        with Image.open(path, formats=_IMAGE_FORMATS) as opened:
            opened.draft(None, (side, side))
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):  # Conversion would clip 16 bits, and not scale them.
                image = image.convert("I").point(lambda value: value / 257)
            image = image.convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, or is no common kind of image"
        raise InputError(
            f"Cannot read the image {path}: {reason}. A path is taken from the folder of the file "
            'that names it. Correct it, or show no images with --image "".'
        ) from None
    image.thumbnail((side, side))
    on_white = Image.new("RGB", image.size, "white")
    on_white.paste(image, mask=image)
    data = io.BytesIO()
    on_white.save(data, "WEBP", quality=75, method=2)
    return f"data:image/webp;base64,{_base64(data.getvalue())}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
