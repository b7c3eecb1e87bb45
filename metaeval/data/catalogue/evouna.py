"""EVOUNA: five systems' answers to Natural Questions, each judged right or wrong by a person."""

from metaeval.data.catalogue.entry import Entry, Paths, dataset_of, pinned, rating_frame, read_json
from metaeval.data.dataset import Dataset

_ANSWERS = "NQ.json"
_SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


def _read(paths: Paths) -> Dataset:
    records = [(n, r) for n, r in enumerate(read_json(paths[_ANSWERS])) if not r["improper"]]
    rows = [(number, record, system) for number, record in records for system in _SYSTEMS]
    labels = (record[f"judge_{system}"] for _, record, system in rows)
    return dataset_of(
        item=(str(number) for number, _, _ in rows),
        system=(system for _, _, system in rows),
        candidate=(record[f"answer_{system}"] or "" for _, record, system in rows),
        references=(tuple(record["golden_answer"].split("/")) for _, record, _ in rows),
        source=(record["question"] for _, record, _ in rows),
        ratings=rating_frame(
            (position, "correct", "", label)
            for position, label in enumerate(labels)
            if label is not None
        ),
    )


NATURAL_QUESTIONS = Entry(
    name="evouna-nq",
    task="question answering",
    summary="3,020 open-domain questions answered by five systems, each judged right or wrong",
    citation='Wang et al., "Evaluating Open-QA Evaluation", NeurIPS 2023 Datasets and Benchmarks.',
    credit="Judged by the annotators of Wang and colleagues.",
    licence="Apache-2.0.",
    protocol=(
        "No correlation is reproduced. Here: all answers against the person's label, without the "
        "questions that the authors mark as improper."
    ),
    traps=(
        "The file's `judge_*` fields are people's labels, despite their name.",
        'Gold answers are joined by "/" and split there, which also splits a date or a fraction.',
        "One system answers in a few words and four in sentences, so overlap with a short gold "
        "answer ranks the systems by brevity.",
        "Every answer but one is labelled, so hiding labels tests `metaeval estimate`.",
    ),
    defaults={
        "metrics": ("contains", "exact_match", "token_f1", "bleu", "rougeL", "meteor"),
        "levels": ("pooled", "system"),
    },
    folder="evouna",
    files=pinned(
        "wangcunxiang/QA-Eval",
        "90007d39d4ef0720984f80d56a586c66d6241e70",
        "EVOUNA",
        {_ANSWERS: "617c7fd95fe4177f39e2304c943cc0abbdbf539bc8a4fb61aeaef255bed503a1"},
    ),
    read=_read,
)
