"""THumB: captions of COCO images, scored against a written rubric."""

from metaeval.data.catalogue.entry import (
    Entry,
    Paths,
    dataset_of,
    pinned,
    read_json_lines,
    unsigned_ratings,
)
from metaeval.data.dataset import Dataset

_RATINGS = "mscoco_THumB-1.0.jsonl"
_REFERENCES = "mscoco_references.json"  # JSON Lines, whatever its name says.
_DIMENSIONS = {"total": "human_score", "precision": "P", "recall": "R"}


def _read(paths: Paths) -> Dataset:
    rows = read_json_lines(paths[_RATINGS])
    references = {row["seg_id"]: tuple(row["refs"]) for row in read_json_lines(paths[_REFERENCES])}
    return dataset_of(
        item=(row["seg_id"] for row in rows),
        system=(row["SYS"] for row in rows),
        candidate=(row["hyp"] for row in rows),
        references=(references[row["seg_id"]] for row in rows),
        ratings=unsigned_ratings(
            {dimension: [[row[key]] for row in rows] for dimension, key in _DIMENSIONS.items()}
        ),
        extra={"author": ["person" if row["SYS"] == "Human" else "machine" for row in rows]},
    )


THUMB = Entry(
    name="thumb",
    task="captioning",
    summary="500 COCO images, each captioned by four systems and a person, scored by a rubric",
    citation=(
        "Kasai, Sakaguchi, Dunagan, Morrison, Le Bras, Choi and Smith, "
        '"Transparent Human Evaluation for Image Captioning", NAACL 2022.'
    ),
    credit="Scored by the annotators of Kasai and colleagues.",
    licence="None stated.",
    protocol=(
        "Pearson's r over all captions, with four references. The total is the mean of precision "
        "and recall, less penalties for fluency, conciseness and inclusive language. Published "
        "tables give it both with and without the system named Human."
    ),
    traps=(
        "People rank the Human captions first. BLEU, and COCO's ROUGE-L and CIDEr, rank them "
        "last, so correlations rise when they are left out.",
        "The published BLEU is sacrebleu's, not COCO's.",
        "255 captions repeat another system's, and 48 equal one of their references.",
        "A caption has one score, so agreement between raters cannot be measured.",
    ),
    defaults={
        "metrics": ("bleu", "rougeL(variant=coco)", "cider(variant=coco)", "meteor"),
        "coefficients": ("pearson", "kendall"),
        "levels": ("pooled", "system"),
    },
    folder="thumb-mscoco",
    files=pinned(
        "jungokasai/THumB",
        "fd099b4f311d9c4fd24e6c58ef0df038ec1615f3",
        "mscoco",
        {
            _RATINGS: "463ebf947c793a541922ead33eb10a885e77c19e9c7d27cf89e034bfff643efa",
            _REFERENCES: "897672f1f53ed33a376237c33fabc89ebbd04b40e9ced82691c2e9c9324d8fdf",
        },
    ),
    read=_read,
)
