"""Writing and opening a rating page of 1,000 outputs, each with an image of its own.

    python benchmarks/rating_page.py

Opening is from the address to the first output with its image drawn, in Chromium. The floor is the
browser's own time for a file that holds the same images and nothing else.
"""

import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import hardware, timed
from PIL import Image
from playwright.sync_api import sync_playwright

import metaeval

OUTPUTS, PRESSES = 1000, 50
QUIET = ["background-networking", "component-update", "gpu", "quic", "sync"]


def photograph(generator: np.random.Generator) -> Image.Image:
    """640 by 480, as in COCO, with noise at every scale so that it packs about as a photograph."""
    total = np.full((480, 640, 3), 128.0)
    for cell in (160, 40, 10, 2):
        noise = generator.normal(0, 5 * cell**0.4, (480 // cell, 640 // cell, 3))
        total += noise.repeat(cell, 0).repeat(cell, 1)
    return Image.fromarray(total.clip(0, 255).astype(np.uint8))


def write_outputs(folder: Path) -> Path:
    generator, names = np.random.default_rng(0), [f"{n}.jpg" for n in range(OUTPUTS)]
    for name in names:
        photograph(generator).save(folder / name)
    texts = {"candidate": "a dog runs along a beach", "reference": "a brown dog on the sand"}
    pd.DataFrame({"item": range(OUTPUTS), "image": names, **texts}).to_csv(folder / "outputs.csv")
    return folder / "outputs.csv"


def measure(folder: Path) -> None:
    outputs, sheet, floor = write_outputs(folder), folder / "sheet.html", folder / "floor.html"
    writing = timed(lambda: metaeval.sample(outputs, sheet, size=OUTPUTS), repeats=1)
    images = re.findall(r'<script id="image-.*?</script>', sheet.read_text("utf-8"))
    assert len(images) == OUTPUTS
    floor.write_text("".join(images), "utf-8")
    with sync_playwright() as driver:
        page = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=[f"--disable-{flag}" for flag in QUIET]
        ).new_page()
        page.set_default_timeout(0)
        bare = timed(lambda: page.goto(floor.as_uri()))
        page.goto(sheet.as_uri())
        page.keyboard.type("Ann\n")

        def open_page() -> None:
            page.goto(sheet.as_uri())
            page.evaluate("document.querySelector('img').decode()")

        opening = timed(open_page)
        rating = timed(lambda: page.keyboard.type("1" * PRESSES), repeats=1)
        assert page.text_content("#position") == f"{PRESSES + 1} of {OUTPUTS}"
    print(f"{hardware()}\n\n| page, MB | writing, s | opening, s | its floor, s | a rating, ms |")
    print("|--:|--:|--:|--:|--:|")
    print(
        f"| {sheet.stat().st_size / 1e6:.0f} | {writing.seconds:.1f} | {opening.seconds:.2f} "
        f"| {bare.seconds:.2f} | {1000 * rating.seconds / PRESSES:.0f} |"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary))
