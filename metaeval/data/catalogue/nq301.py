"""NQ301: is a system's answer to an open-domain question acceptable?"""

from functools import partial

from metaeval.data.catalogue.entry import (
    Entry,
    Paths,
    dataset_of,
    pinned,
    rating_frame,
    read_json_lines,
    read_tabs,
)
from metaeval.data.dataset import Dataset

_pinned = partial(pinned, "ehsk/OpenQA-eval", "8b9317d0f0c92b52e1c71c0168dff74b5f76a5f4")
_VOTES = "NQ301_human.tsv"
_GOLD = "NQ_DPR.jsonl"  # One system's output, read only for the gold answers beside it.
_VOTES_SHA256 = "45ea9fa6106eb3a094efef41de12ce5b0bc88522cf310bcdf99277d4d297890e"
_GOLD_SHA256 = "81655079becfd538e91bae4bfef933243036c0500d544be7c1b60c6846748e72"
_RATERS = ("annotator1", "annotator2", "annotator3")
_VALUES = {"Yes": 1.0, "No": 0.0}


def _read(paths: Paths) -> Dataset:
    header, *lines = read_tabs(paths[_VOTES])
    rows = [dict(zip(header, line, strict=True)) for line in lines]
    gold = {row["question"]: tuple(row["answer"]) for row in read_json_lines(paths[_GOLD])}
    return dataset_of(
        item=(row["id"] for row in rows),
        candidate=(row["Model answer"] for row in rows),
        references=(gold[row["Question"]] for row in rows),
        source=(row["Question"] for row in rows),
        ratings=rating_frame(
            (position, "acceptable", rater, _VALUES[row[rater]])
            for position, row in enumerate(rows)
            for rater in _RATERS
            if row[rater]
        ),
    )


NQ301 = Entry(
    name="nq301",
    task="question answering",
    summary="1,490 answers to 301 open-domain questions, each judged acceptable or not",
    citation=(
        'Kamalloo, Dziri, Clarke and Rafiei, "Evaluating Open-Domain Question Answering in the '
        'Era of Large Language Models", ACL 2023.'
    ),
    credit="Judged by the three annotators of Kamalloo and colleagues.",
    licence="MIT.",
    protocol=(
        "No correlation is published. Here: all answers against the authors' final verdict, which "
        "is the majority of two or three votes (pool=median), with the gold answers of Natural "
        "Questions as references."
    ),
    traps=(
        "An answer is listed once however many systems gave it, so there is no system level.",
        "The third annotator mostly settled disagreements, so that rater's rows are not a sample.",
        "A question has one to ten gold answers. They are alternatives, not a vote.",
    ),
    defaults={
        "metrics": ("exact_match", "token_f1", "bleu", "rougeL", "cider", "meteor"),
        "coefficients": ("spearman", "kendall"),
        "levels": ("pooled",),
        "pool": "median",
    },
    folder="nq301",
    files=_pinned("data", {_VOTES: _VOTES_SHA256})
    + _pinned("data/model_outputs", {_GOLD: _GOLD_SHA256}),
    read=_read,
)
