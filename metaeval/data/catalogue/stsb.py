"""The STS Benchmark: how close in meaning are two sentences?"""

from metaeval.data.catalogue.entry import (
    Entry,
    Paths,
    dataset_of,
    pinned,
    read_csv,
    unsigned_ratings,
)
from metaeval.data.dataset import Dataset

_SPLITS = {"dev": "stsb-en-dev.csv", "test": "stsb-en-test.csv"}


def _read(paths: Paths) -> Dataset:
    rows = [
        (split, f"{split}-{n}", *line)
        for split, file in _SPLITS.items()
        for n, line in enumerate(read_csv(paths[file]))
    ]
    splits, items, firsts, seconds, similarities = zip(*rows, strict=True)
    return dataset_of(
        item=items,
        candidate=firsts,
        references=((second,) for second in seconds),
        ratings=unsigned_ratings({"similarity": ([float(value)] for value in similarities)}),
        extra={"split": splits},
    )


STSB = Entry(
    name="stsb",
    task="similarity",
    summary="2,879 pairs of English sentences (dev and test), with a similarity from 0 to 5",
    citation=(
        'Cer, Diab, Agirre, Lopez-Gazpio and Specia, "SemEval-2017 Task 1: Semantic Textual '
        'Similarity Multilingual and Crosslingual Focused Evaluation", SemEval 2017.'
    ),
    credit="Rated by the annotators of the SemEval STS tasks. The copy is Philip May's.",
    licence="Ratings: CC BY-SA 4.0. The sentences keep the licences of their sources.",
    protocol=(
        "Pearson's r and Spearman's rho over all pairs. The first sentence is the candidate and "
        "the second the reference."
    ),
    traps=(
        "Papers report dev and test apart. Slice or filter on the column `split` to compare.",
        "Neither sentence is really a reference, so a metric that is not symmetric depends on "
        "their order.",
        "Only the mean rating is given, so agreement between raters cannot be measured.",
    ),
    defaults={
        "metrics": ("bleu", "chrf", "rouge1", "rougeL", "meteor"),
        "coefficients": ("pearson", "spearman"),
        "levels": ("pooled",),
        "by": ("split",),
    },
    folder="stsb",
    files=pinned(
        "PhilipMay/stsb-multi-mt",
        "30de0dec4ee199b7f42351d3f1a0b19592955385",
        "data",
        {
            _SPLITS["dev"]: "d29586e96558c4eb52cf5ea5d14e9c24d3bf0e44f111b017caba43a5adc33226",
            _SPLITS["test"]: "11523b625219e94e9ca05d2816b5f02cac1614c5894fe657376fa0806378d053",
        },
    ),
    read=_read,
)
