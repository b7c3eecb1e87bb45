import base64
import io
import re
from pathlib import Path

import pytest
from PIL import Image

from metaeval import InputError, load, sample
from tests.data.sheets.helpers import judged_outputs


def with_image(write, path):
    return write("pictured.csv", f"item,candidate,image\n1,a,{path}\n2,b,")


def image_in_page(name="page.html"):
    (data,) = re.findall(r"data:image/webp;base64,([^<]+)", Path(name).read_text("utf-8"))
    return Image.open(io.BytesIO(base64.b64decode(data)))


def test_a_page_holds_nothing_but_what_is_rated(write):
    judged_outputs(name="secret.csv").assign(bleu=0.8125).to_csv("secret.csv", index=False)
    page, _ = sample("secret.csv", "page.html", size=20, strata="domain")
    text = page.read_text("utf-8")
    assert not re.search(r"secret|8125|legal|\bq\d", text)
    assert "default-src 'none'" in text
    assert "unsafe" not in text
    with pytest.raises(InputError, match="Give the CSV file that each rater saved"):
        load(["secret.csv", "page.html"])


def test_an_image_is_upright_small_and_without_metadata(write):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "secret"})  # Lying on its side, with a description.
    Image.new("RGB", (2000, 1000)).save("secret.jpg", exif=exif)
    page, _ = sample(with_image(write, "secret.jpg"), "page.html")
    assert (image_in_page().size, dict(image_in_page().getexif())) == ((400, 800), {})
    assert b"secret" not in page.read_bytes()


@pytest.mark.parametrize(
    ("mode", "colour", "shown"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 0x8080, 128), ("1", 0, 0)]
)
def test_an_image_of_any_mode_keeps_its_brightness(write, mode, colour, shown):
    Image.new(mode, (20, 20), colour).save("a.png")
    sample(with_image(write, "a.png"), "page.html")
    assert image_in_page().getpixel((5, 5)) == pytest.approx([shown] * 3, abs=2)


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("lost.png", {}, "Cannot read the image .*lost.png: No such file"),
        ("pictured.csv", {}, "no common kind of image"),
        ("https://example.org/a.png", {}, "Download the images"),
        ("", {"max_page_mb": 0.01}, "the limit is 0.01"),
        ("", {"instructions": "lost.txt"}, "lost.txt"),
        ("", {"rate": "comment"}, "cannot be called 'comment'"),
        ("", {"scale": "good"}, "two or more different steps"),
        ("", {"pairs": True, "rating_range": (1, 5)}, "one scale"),
        ("", {"pairs": True}, "no item has two outputs"),
        ("", {"lower_is_better": "rating"}, "the raters say which is good"),
    ],
)
def test_a_page_that_would_fail_its_raters_is_not_written(write, path, options, message):
    with pytest.raises(InputError, match=message):
        sample(with_image(write, path), "page.html", **options)
    assert not list(Path().glob("page*"))
