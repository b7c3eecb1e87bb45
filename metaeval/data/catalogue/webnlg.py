"""WebNLG+ 2020: crowd workers rated texts that were generated from RDF triples."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from metaeval.data.catalogue.entry import (
    Entry,
    Paths,
    RemoteFile,
    dataset_of,
    pinned,
    rating_frame,
    read_json,
    read_json_lines,
)
from metaeval.data.dataset import Dataset

_ORGANISERS = "WebNLG/challenge-2020"
_COMMIT = "328b4c252abd9ca36471f390f9fcbd2650798088"
_RESULTS = "evaluation/human-evaluation/results"
_ADEQUACY = {
    "correctness": "Correctness",
    "data_coverage": "DataCoverage",
    "relevance": "Relevance",
}
_CRITERIA = _ADEQUACY | {"fluency": "Fluency", "text_structure": "TextStructure"}

# The SHA-256 of each system's file of ratings.
_ENGLISH_SYSTEMS = {
    "Amazon_AI_(Shanghai)": "e2c0699640a98f59c9ff197365c87632e58dae841f99a6b83a15817cbc642ab4",
    "Baseline-FORGE2017": "d0e2be42e1bfde6f72348e5153e307c69a8aa79a057836ef6b1605c987e2e608",
    "Baseline-FORGE2020": "cf2edacfa5e15dea4ed84eca00f052496ac85468223b494b08bd3540e8f9f306",
    "CycleGT": "602cb9fa7003c7113eb3715237af6abfb9a7b59a3509803e7ab232088573d3fd",
    "DANGNT-SGU": "ccf387a7ae33258c528c7a5de05bc790310ff9f1c5750ea090e82a60e5500ef6",
    "FBConvAI": "458ae374155e928017e836ac1ae80828e671044407775df060010ce375ca0e02",
    "Huawei_Noahs_Ark_Lab": "72d9b2bfb646575cc7afcab0772601442f4adb5041a99926429ed8b8befee954",
    "NILC": "092d03a4bd1b5ef9e9666ff81081fa067e52320121d4e9ad48feafea0a1e2f29",
    "NUIG-DSI": "7164ab6c229d11ac508be0fe42eecb9f69077d0e80b30f74fdd87e75ba06c319",
    "ORANGE-NLG": "35dcf0c64be780d471a0b33ff2e90b38e4187eeb1873840f1f9224f6855b8428",
    "OSU_Neural_NLG": "50d7019702342e6699f83fbbedff94ddbf0555d9624fad125b6af0920dd0d755",
    "RALI": "77226884c33edc6f2e6cdd6ac8f586b96c1b1bf7bef5570b2dc93abbff691d8f",
    "TGen": "d3590098a0345bb9bf8a05b8bfff66f9f7b78958c673bbdb581930c1765382fc",
    "UPC-POE": "303b840bf7d83f34a33fe8039f637cf11b90b6fc0f7aed2b80eec92fd9f0fee0",
    "bt5": "b6c20db83a950b3e01362ae6f27a7e8313d2433782ff748b9eca644db620e957",
    "cuni-ufal": "061283e1ba5d44c7e59a328e7611abe9c171ecd44dee01ba1f9cd10f82248e24",
}
_RUSSIAN_SYSTEMS = {
    "Baseline-FORGE2020": "8be34f458f4869266003ddf0034e7ebe184a3a05f945ead49e6dd24c5363661b",
    "FBConvAI": "868e8cad06d9e1a841874612304e511d8d772501ed070797402521d69b59106f",
    "Huawei_Noahs_Ark_Lab": "ae34eb0014e8845e51916ced41f1374371b2ed1b2728b30d14f35c60a9c541bf",
    "OSU_Neural_NLG": "935e8bc99016450dbce9cb706f4c4d927485e9ed5e52329fe24488d8809f9406",
    "bt5": "ec1095d3786ddc53028fb1b3517b77aab699d326538efe5df8f6a2f96fd33d83",
    "cuni-ufal": "8a9a0a920ac53557114ac8004b27b5a3c4388fc09686860b7eaaab2f5dd3695c",
    "med": "d00b34d414879b252b0e771cf3aebd96099138d71ab9ed325278e25351e81d89",
}


def _ratings_file(language: str, system: str) -> str:
    return f"raw_ratings/{language}/{system}/primary.json"


def _scores(given: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    """One worker's scores for one text."""
    yield "overall_adequacy", sum(given[key] for key in _ADEQUACY.values()) / len(_ADEQUACY)
    for dimension, key in _CRITERIA.items():
        yield dimension, given[key]


def _read(language: str, texts_file: str, means_file: str, paths: Paths) -> Dataset:
    rows = read_json_lines(paths[texts_file])
    items, systems = [row["instance_id"] for row in rows], [row["summarizer_id"] for row in rows]
    given = {system: read_json(paths[_ratings_file(language, system)]) for system in set(systems)}
    about = {row["sample_id"]: row for row in read_json(paths[means_file])}
    return dataset_of(
        item=items,
        system=systems,
        candidate=(row["summary"]["text"] for row in rows),
        references=(tuple(each["text"] for each in row["references"]) for row in rows),
        ratings=rating_frame(
            (position, dimension, worker, value)
            for position, (item, system) in enumerate(zip(items, systems, strict=True))
            for worker, scores in given[system].get(item, {}).items()
            for dimension, value in _scores(scores)
        ),
        extra={
            "triples": [about[item]["size"] for item in items],
            "category": [about[item]["category"] for item in items],
        },
    )


def _entry(
    language: str,
    summary: str,
    *,
    texts_sha256: str,
    means: tuple[str, str],
    systems: Mapping[str, str],
    traps: tuple[str, ...],
) -> Entry:
    texts_file, results = f"webnlg2020.{language}.generated.jsonl", f"{_RESULTS}/{language}"
    return Entry(
        name=f"webnlg2020-{language}",
        task="data-to-text",
        summary=summary,
        citation=(
            'Castro Ferreira et al., "The 2020 Bilingual, Bi-Directional WebNLG+ Shared Task: '
            'Overview and Evaluation Results", WebNLG+ 2020.'
        ),
        credit=(
            "Rated by crowd workers for the organisers of WebNLG+ 2020. "
            "Vamvas and Sennrich paired the outputs with their references."
        ),
        licence="Texts: CC BY-NC-SA 4.0 (non-commercial). Ratings: none stated.",
        protocol=(
            "Vamvas and Sennrich (NMTScore): Kendall's tau over all rows and over systems, against "
            "overall_adequacy, the mean of correctness, data coverage and relevance. Workers are "
            "averaged and all references are used."
        ),
        traps=(
            *traps,
            "The task's own ranking standardises each worker's scores, much as pool=z does.",
            "The organisers also rated a reference as if it were a system. It is left out, "
            "since they do not say which reference was shown.",
        ),
        defaults={
            "metrics": ("bleu", "chrf", "chrf(word_order=2)", "rougeL"),
            "coefficients": ("kendall", "pearson"),
            "levels": ("pooled", "system"),
        },
        folder="webnlg2020",
        files=(
            *pinned(
                "ZurichNLP/nmtscore",
                "4bfba48e21382da986650c53e7d5968b61503c06",
                "experiments/data/webnlg2020",
                {texts_file: texts_sha256},
            ),
            *pinned(_ORGANISERS, _COMMIT, results, dict([means])),
            *(
                RemoteFile(
                    _ratings_file(language, system),
                    f"{_ORGANISERS}/{_COMMIT}/{results}/{system}/primary.json",
                    sha256,
                )
                for system, sha256 in systems.items()
            ),
        ),
        read=partial(_read, language, texts_file, means[0]),
    )


ENGLISH = _entry(
    "en",
    "178 inputs by 16 systems in English, rated 0 to 100 on five criteria",
    texts_sha256="436c9731f2902be46d5e74dd3cd7d3c321b7a65f912e3c7fb73b699ec4f57888",
    means=(
        "english_humeval_data_all_teams.json",
        "b60b2bb458b2bb3ece9c1a261add64f37bbf3f1279388f78be4090c77c59a424",
    ),
    systems=_ENGLISH_SYSTEMS,
    traps=(
        "Item 1124 of Baseline-FORGE2020 is unrated, and item 533 of Baseline-FORGE2017 is empty.",
    ),
)

RUSSIAN = _entry(
    "ru",
    "110 inputs by 7 systems in Russian, rated 0 to 100 on five criteria",
    texts_sha256="922f85511f26ec91f374687180d143b9c4754afcc9d78eeb83a8d852f3270978",
    means=(
        "russian_humeval_data_all_teams.json",
        "856feef455c72e85fadacbd9af39c42aab8b9a219a5c2fca39fdc96cc0ed6d18",
    ),
    systems=_RUSSIAN_SYSTEMS,
    traps=("variant=rouge_score discards Cyrillic letters. The bare ROUGE names keep them.",),
)
