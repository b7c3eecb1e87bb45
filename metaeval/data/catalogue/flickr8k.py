"""Flickr8k: experts and a crowd judged whether a caption describes an image."""

from functools import partial
from pathlib import Path

from metaeval.data.catalogue.entry import (
    COCO_METRICS,
    Entry,
    Paths,
    dataset_of,
    pinned,
    read_tabs,
    unsigned_ratings,
)
from metaeval.data.dataset import Dataset
from metaeval.prose import counted

_CAPTIONS = "Flickr8k.token.txt"
_EXPERT = "ExpertAnnotations.txt"
_CROWD = "CrowdFlowerAnnotations.txt"
_HASHES = {
    _CAPTIONS: "1e1f3a371ba1a1bf742e6930521c037e046b2bf3fcc2390ba8405e0301ed7689",
    _EXPERT: "56c2b1a9e1a46ba73b8b151abd7c3c8b1676fbacadb559d0c2eb6524b166cf4f",
    _CROWD: "72a74aef443df4848fb1f3c23654ee9e0ca5b528198f68e2efedf11b6ca61260",
}


def _captions(path: Path) -> dict[str, str]:
    """Captions by id. An id is `<image>#<0 to 4>`."""
    return {row[0]: row[1] for row in read_tabs(path)}


def _references(captions: dict[str, str], rows: list[list[str]]) -> dict[str, tuple[str, ...]]:
    images = {row[0] for row in rows}
    return {image: tuple(captions[f"{image}#{n}"] for n in range(5)) for image in images}


def _read_expert(paths: Paths) -> Dataset:
    captions, rated = _captions(paths[_CAPTIONS]), read_tabs(paths[_EXPERT])
    references = _references(captions, rated)
    rows = [row for row in rated if captions[row[1]] not in references[row[0]]]
    return dataset_of(
        item=(row[0] for row in rows),
        candidate=(captions[row[1]] for row in rows),
        references=(references[row[0]] for row in rows),
        ratings=unsigned_ratings({"rating": ([float(v) for v in row[2:]] for row in rows)}),
        extra={"caption_id": [row[1] for row in rows]},
        remark=f"The protocol leaves out {counted(len(rated) - len(rows), 'rated caption')} "
        "that are among their own image's references.",
    )


def _read_crowd(paths: Paths) -> Dataset:
    captions, rows = _captions(paths[_CAPTIONS]), read_tabs(paths[_CROWD])
    written = _references(captions, rows)
    references = dict(written)
    for image, key, *_ in rows:
        left = references[image]
        if captions[key] in left:
            # One copy goes. An image that has the same caption twice keeps the other.
            position = left.index(captions[key])
            references[image] = left[:position] + left[position + 1 :]
    shortened = sum(references[image] != written[image] for image in written)
    own = ["yes" if captions[key] in written[image] else "no" for image, key, *_ in rows]
    votes = ([1.0] * int(yes) + [0.0] * int(no) for *_, yes, no in rows)
    return dataset_of(
        item=(row[0] for row in rows),
        candidate=(captions[row[1]] for row in rows),
        references=(references[row[0]] for row in rows),
        ratings=unsigned_ratings({"rating": votes}),
        extra={"caption_id": [row[1] for row in rows], "own_caption": own},
        remark="The protocol removes a rated caption from its own image's references, which "
        f"shortens the references of {counted(shortened, 'image')}.",
    )


_files = partial(
    pinned,
    "siddhantagwl/Image-Caption-Generation",
    "e54a5e83a9bb19cfe10cde932d0207cd79355f8a",
    "Flickr8k_text",
)
_entry = partial(
    Entry,
    task="captioning",
    citation='Hodosh, Young and Hockenmaier, "Framing Image Description as a Ranking Task", '
    "JAIR 47, 2013.",
    licence="None stated. The authors ask for a citation. The files are a third party's copy.",
    folder="flickr8k",
)
_SHARED_TRAPS = (
    "People wrote every candidate, for this image or another, so there is no system level.",
    "Rows share images and captions, so they are not independent.",
    "COCO's CIDEr takes each row as a document, so an image counts once for every candidate.",
)

EXPERT = _entry(
    name="flickr8k-expert",
    summary="5,664 captions for 1,000 images, each rated 1 to 4 by three experts",
    credit="Rated by the expert judges of Hodosh, Young and Hockenmaier.",
    protocol=(
        "Hessel et al. (CLIPScore, 2021): Kendall's tau-c over all rows, with a row for each "
        "rating, five references, and no caption that is one of its own image's references."
    ),
    traps=(
        "158 rated captions are references of their own image. Keeping them adds about 0.05 "
        "to every tau-c.",
        "A row's three ratings are sorted, so their columns are not raters.",
        "97% of COCO's BLEU-4 values are below 0.001, and its guards against zero decide their "
        "order. Rounding them changes the correlation.",
        *_SHARED_TRAPS,
    ),
    defaults={
        "metrics": COCO_METRICS,
        "coefficients": ("kendall_c", "spearman"),
        "levels": ("pooled",),
        "pool": "each",
    },
    files=_files({name: _HASHES[name] for name in (_EXPERT, _CAPTIONS)}),
    read=_read_expert,
)

CROWDFLOWER = _entry(
    name="flickr8k-cf",
    summary="47,830 captions for 1,000 images, each with three to six yes or no votes",
    credit="Judged by CrowdFlower workers for Hodosh, Young and Hockenmaier.",
    protocol=(
        "Hessel et al. (CLIPScore, 2021): Kendall's tau-b over all rows against the share of yes "
        "votes. A rated caption is removed from its own image's references."
    ),
    traps=(
        "88% of the captions have no yes vote, so ties keep every rank correlation low.",
        "Images are left with three, four or five references.",
        *_SHARED_TRAPS,
    ),
    defaults={
        "metrics": COCO_METRICS,
        "coefficients": ("kendall", "spearman"),
        "levels": ("pooled",),
        "pool": "mean",
    },
    files=_files({name: _HASHES[name] for name in (_CROWD, _CAPTIONS)}),
    read=_read_crowd,
)
