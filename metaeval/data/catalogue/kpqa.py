"""KPQA: how correct is a generated answer of a sentence or so?"""

from functools import partial

from metaeval.data.catalogue.entry import (
    COCO_METRICS,
    Entry,
    Paths,
    dataset_of,
    pinned,
    read_csv,
    unsigned_ratings,
)
from metaeval.data.dataset import Dataset

_AVSD = "avsd_all.csv"
_MARCO = "marco_all.csv"
_HASHES = {
    _AVSD: "a51372d6315979912652862908a86d7f2dd28bc802b2d84b8b7089549e9e691c",
    _MARCO: "d59dd4e5bcda2050186693fbd84e0d7de2ad7c0becdb1d84330f3a4beadd9812",
}
_UNILM_ROWS = 500


def _read(file: str, paths: Paths) -> Dataset:
    """A line is the question, the answer, the references and the mean rating."""
    _, *rows = read_csv(paths[file])
    # The same words are asked of different videos, so the references tell questions apart.
    items: dict[tuple[str, ...], int] = {}
    models = ["unilm" if row < _UNILM_ROWS else "other" for row in range(len(rows))]
    return dataset_of(
        item=(str(items.setdefault((row[0], *row[2:-1]), len(items))) for row in rows),
        candidate=(row[1] for row in rows),
        references=(tuple(row[2:-1]) for row in rows),
        source=(row[0] for row in rows),
        ratings=unsigned_ratings({"correctness": ([float(row[-1])] for row in rows)}),
        extra={"model": models} if file == _MARCO else None,
    )


def _entry(name: str, summary: str, file: str, trap: str) -> Entry:
    return Entry(
        name=name,
        task="question answering",
        summary=summary,
        citation=(
            'Lee, Yoon, Dernoncourt, Kim, Bui, Shin and Jung, "KPQA: A Metric for Generative '
            'Question Answering Using Keyphrase Weights", NAACL 2021.'
        ),
        credit="Rated by the annotators of Lee and colleagues.",
        licence="None stated.",
        protocol=(
            "Pearson's r and Spearman's rho over all answers against the mean rating of "
            "correctness, with COCO's BLEU, ROUGE-L and CIDEr."
        ),
        traps=(
            trap,
            "The file names neither questions nor systems. Rows with the same question and "
            "references form an item, and there is no system level.",
            "Only the mean rating is given, so agreement between raters cannot be measured.",
        ),
        defaults={
            "metrics": COCO_METRICS,
            "coefficients": ("pearson", "spearman"),
            "levels": ("pooled",),
        },
        folder="kpqa",
        files=pinned(
            "hwanheelee1993/KPQA",
            "bb4b0a5bf0f2a970f92e23219bbcd773709244c3",
            "data/human_eval",
            {file: _HASHES[file]},
        ),
        read=partial(_read, file),
    )


AVSD = _entry(
    "kpqa-avsd",
    "500 questions about videos, two answers each, rated 1 to 5 for correctness",
    _AVSD,
    "All six references are used together here. The authors' script takes the best of the first "
    "five, one at a time, which gives lower correlations.",
)
MARCO = _entry(
    "kpqa-marco",
    "500 web queries, two answers each, rated 1 to 5 for correctness",
    _MARCO,
    "The authors' table covers only the first 500 rows, which are UniLM's (column `model`).",
)
