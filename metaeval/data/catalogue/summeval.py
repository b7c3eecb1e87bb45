"""SummEval: experts rated summaries of news articles on four qualities."""

from pathlib import Path

from metaeval.data.catalogue.entry import (
    Entry,
    Paths,
    RemoteFile,
    dataset_of,
    read_json_lines,
    unsigned_ratings,
)
from metaeval.data.dataset import Dataset

_ORIGINAL = "model_annotations.aligned.jsonl"
_ASSEMBLED = "summeval_16_systems.jsonl"
_DIMENSIONS = ("coherence", "consistency", "fluency", "relevance")
_EXTRACTIVE = {"M0", "M1", "M2", "M5"}


def _check_counts(path: Path) -> None:
    try:
        rows = read_json_lines(path)
        cells = {(row["id"], row["model_id"]) for row in rows if isinstance(row["decoded"], str)}
        references = {len(row["references"]) for row in rows}
        experts = {len(row["expert_annotations"]) for row in rows}
        given = {
            one[key] for row in rows for one in row["expert_annotations"] for key in _DIMENSIONS
        }
    except (KeyError, TypeError, ValueError, RecursionError):
        raise ValueError("its lines are not SummEval's records") from None
    for what, found, due in (
        ("summaries", [len(rows)], [1600]),
        ("pairs of article and system", [len(cells)], [1600]),
        ("articles", [len({article for article, _ in cells})], [100]),
        ("systems", [len({system for _, system in cells})], [16]),
        ("references for a summary", sorted(references), [11]),
        ("experts for a summary", sorted(experts), [3]),
    ):
        if found != due:
            raise ValueError(f"it has {' or '.join(map(str, found))} {what}, not {due[0]}")
    if not given <= {1, 2, 3, 4, 5}:
        raise ValueError("it has ratings outside 1 to 5")


def _read(paths: Paths) -> Dataset:
    rows = read_json_lines(paths[_ORIGINAL])
    assembled = (
        f"This is {_ASSEMBLED}, assembled from third parties' copies. The summaries of M0, M1, M2 "
        "and M5 in it differ a little from the original's in case and tokenization."
    )
    kinds = ["extractive" if row["model_id"] in _EXTRACTIVE else "abstractive" for row in rows]
    return dataset_of(
        item=(row["id"] for row in rows),
        system=(row["model_id"] for row in rows),
        candidate=(row["decoded"] for row in rows),
        references=(tuple(row["references"]) for row in rows),
        ratings=unsigned_ratings(
            {
                dimension: [[one[dimension] for one in row["expert_annotations"]] for row in rows]
                for dimension in _DIMENSIONS
            }
        ),
        extra={"approach": kinds},
        remark=assembled if paths[_ORIGINAL].name == _ASSEMBLED else "",
    )


SUMMEVAL = Entry(
    name="summeval",
    task="summarization",
    summary="100 news articles by 16 systems, rated 1 to 5 on four qualities by three experts",
    citation=(
        "Fabbri, Kryscinski, McCann, Xiong, Socher and Radev, "
        '"SummEval: Re-evaluating Summarization Evaluation", TACL 2021.'
    ),
    credit="Rated by the three expert annotators of Fabbri and colleagues.",
    licence="MIT, which may not cover the texts: they derive from CNN and Daily Mail articles.",
    protocol=(
        "Yuan et al. (BARTScore), as later papers reprint it: Spearman's rho and Kendall's tau "
        "within each article, averaged over articles, against the mean of the three experts. "
        "ROUGE is averaged over the 11 references."
    ),
    traps=(
        "The crowd's ratings hardly correlate with the experts', and are left out.",
        "The paper's own table has a 17th system, which this file lacks, so it cannot be matched.",
        "The ROUGE-L of published tables is the sentence-split one, rougeLsum.",
        "Most outputs are tokenized and in lower case, and the references are not. That lowers "
        "BLEU and chrF, which keep case.",
        "A few articles have one rating for all 16 summaries. They have no correlation, and the "
        "average skips them.",
    ),
    defaults={
        "metrics": (
            "rouge1(refs=mean)",
            "rouge2(refs=mean)",
            "rougeLsum(refs=mean)",
            "bleu",
            "chrf",
            "meteor",
        ),
        "coefficients": ("spearman", "kendall"),
        "levels": ("within_item", "system"),
    },
    folder="summeval",
    files=(
        RemoteFile(
            _ORIGINAL,
            f"sfr-summarization-repo-research/{_ORIGINAL}",
            sha256=None,
            host="https://storage.googleapis.com",
            check=_check_counts,
            stand_in=(
                _ASSEMBLED,
                "5ea8533a94fb668c0edf3ddbbde01b8b090b24ff792dadbec0ff34df2ba568f6",
            ),
        ),
    ),
    read=_read,
)
