"""USR: replies in two kinds of conversation, rated on six qualities."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import permutations
from typing import Any

from metaeval.data.catalogue.entry import Entry, Paths, dataset_of, pinned, rating_frame, read_json
from metaeval.data.dataset import Dataset
from metaeval.data.layout.documents import with_documents

_REFERENCE = "Original Ground Truth"
_PERSON = "New Human Generated"
_NO_FACT = "_nofact\n"
_QUALITIES = (
    "Overall",
    "Understandable",
    "Natural",
    "Maintains Context",
    "Engaging",
    "Uses Knowledge",
)


def _read(file: str, paths: Paths) -> Dataset:
    contexts = read_json(paths[file])
    replies = [(n, reply) for n, context in enumerate(contexts) for reply in context["responses"]]
    references = {n: reply["response"] for n, reply in replies if reply["model"] == _REFERENCE}
    rows = [(n, reply) for n, reply in replies if reply["model"] != _REFERENCE]
    documents = _documents(contexts)
    dataset = dataset_of(
        item=(str(n) for n, _ in rows),
        system=(reply["model"] for _, reply in rows),
        candidate=(reply["response"].strip() for _, reply in rows),
        references=((references[n].strip(),) for n, _ in rows),
        source=(contexts[n]["context"].strip() for n, _ in rows),
        ratings=rating_frame(
            (position, quality.lower().replace(" ", "_"), rater, value)
            for quality in _QUALITIES
            for position, (n, reply) in enumerate(rows)
            for rater, value in zip(contexts[n]["annotators"], reply[quality], strict=True)
        ),
        extra={
            "author": ["person" if reply["model"] == _PERSON else "machine" for _, reply in rows]
        },
        document=(documents[n] for n, _ in rows),
    )
    return with_documents(dataset, None if len(set(documents)) < len(contexts) else "")


def _documents(contexts: Sequence[Mapping[str, Any]]) -> list[str]:
    """Contexts belong together if they were cut from one conversation, or are about one fact."""
    documents = list(map(str, range(len(contexts))))
    for (n, one), (m, other) in permutations(enumerate(contexts), 2):
        turns = one["context"].strip()
        # Different conversations open with the same greeting.
        is_continued = "\n" in turns and other["context"].startswith(turns)
        if is_continued or one["fact"] == other["fact"] != _NO_FACT:
            documents = [documents[n] if each == documents[m] else each for each in documents]
    return documents


def _entry(name: str, summary: str, file: str, sha256: str) -> Entry:
    return Entry(
        name=name,
        task="dialogue",
        summary=summary,
        citation=(
            'Mehri and Eskenazi, "USR: An Unsupervised and Reference Free Evaluation Metric for '
            'Dialog Generation", ACL 2020.'
        ),
        credit="Rated by the annotators of Mehri and Eskenazi.",
        licence="None stated. The file is a third party's copy.",
        protocol=(
            "Pearson's r and Spearman's rho over all replies and over systems, against the mean of "
            "three overall ratings. The conversation's real next turn is the one reference. BLEU "
            "and ROUGE-L are COCO's, on text split at spaces, and are averaged over replies."
        ),
        traps=(
            "The real next turn was rated too, but is the reference and so not a candidate. The "
            "newly written human reply is one.",
            "Contexts that were cut from one conversation, or share a fact, are one document. Only "
            "Topical-Chat has such.",
            "One reference says little about a conversation that has many good replies.",
            "Some reprints of the paper's table swap the Pearson and Spearman headings.",
            "The paper's name for engaging is Interesting.",
        ),
        defaults={
            "metrics": (
                "bleu(variant=coco,tokenizer=whitespace,aggregate=mean)",
                "rougeL(variant=coco,tokenizer=whitespace)",
                "meteor",
                "chrf",
            ),
            "coefficients": ("pearson", "spearman"),
            "levels": ("pooled", "system"),
        },
        folder="usr",
        files=pinned(
            "SmartDataAnalytics/proxy_indicators",
            "5017317f0d03cdbc64a3a52c09fc0a6bf5c492b3",
            "data",
            {file: sha256},
        ),
        read=partial(_read, file),
    )


TOPICAL_CHAT = _entry(
    "usr-topicalchat",
    "60 conversations about a fact, five replies each, rated on six qualities",
    "usr_topical_chat.json",
    "8e4e6961585f58edb573c0153766547442bde69577e8df6ba9e24a84dc9483e5",
)
PERSONA_CHAT = _entry(
    "usr-personachat",
    "60 conversations in a persona, four replies each, rated on six qualities",
    "usr_percona_chat.json",  # The copy spells it so.
    "7acf3ff80c02e791138bc9a0db440a36d07d700fe1457066adbf73b8f0c64a4b",
)
