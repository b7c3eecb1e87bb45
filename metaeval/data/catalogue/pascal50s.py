"""PASCAL-50S: which of two captions did people prefer?"""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from metaeval.data.catalogue.entry import Entry, Paths, dataset_of, pinned, read_json
from metaeval.data.dataset import Dataset

_PAIRS = "pascal_50s.json"


def _read(paths: Paths) -> Dataset:
    by_category = read_json(paths[_PAIRS])
    pairs = [pair | {"category": name} for name, listed in by_category.items() for pair in listed]
    sides = [(pair, caption) for pair in pairs for caption in pair["captions"]]
    first = np.arange(0, len(sides), 2, dtype=np.int64)
    won = [1.0 if pair["label"] == 0 else -1.0 for pair in pairs]
    votes = {"a": first, "b": first + 1, "dimension": "preference", "rater": "", "value": won}
    dataset = dataset_of(
        item=(PurePosixPath(pair["image"]).name for pair, _ in sides),
        candidate=(caption for _, caption in sides),
        references=(tuple(pair["references"]) for pair, _ in sides),
        extra={"category": [pair["category"] for pair, _ in sides]},
    )
    return replace(dataset, preferences=pd.DataFrame(votes))


PASCAL50S = Entry(
    name="pascal50s",
    task="captioning",
    summary="4,000 pairs of captions for 1,000 images, with the one that most people preferred",
    citation=(
        'Vedantam, Zitnick and Parikh, "CIDEr: Consensus-based Image Description Evaluation", '
        "CVPR 2015."
    ),
    credit="Judged by the crowd workers of Vedantam, Zitnick and Parikh.",
    licence="None stated. The file is a third party's derivative.",
    protocol=(
        "Hessel et al. (CLIPScore, 2021): the share of pairs in which a metric prefers the caption "
        "that people did, with five references, in four categories of 1,000 pairs. HC: two correct "
        "human captions. HI: one describes another image. HM: human and machine. MM: two machines."
    ),
    traps=(
        "This copy fixes one choice of five references and keeps only the winner of the 48 votes. "
        "The published figures average five random choices, so they cannot be matched exactly.",
        "Raters compared the captions with a reference sentence and did not see the image.",
        "Metrics tie on up to 1% of the pairs, so the rule for ties moves the last digit.",
    ),
    defaults={
        "metrics": ("bleu(variant=coco)", "rougeL(variant=coco)", "cider(variant=coco)", "meteor"),
        "by": ("category",),
    },
    slice_meanings={
        "HC": "two correct human captions",
        "HI": "a correct and an incorrect human caption",
        "HM": "a human and a machine caption",
        "MM": "two machine captions",
    },
    folder="pascal50s",
    files=pinned(
        "Yebin46/FLEUR",
        "b9cd6c9c086113b9ad3d040522a85c776aff1225",
        "annotations",
        {_PAIRS: "f6033bbcf74583a22d289cf080fff5b930c04cf6d29e33e0170552e8e0237da9"},
    ),
    read=_read,
)
