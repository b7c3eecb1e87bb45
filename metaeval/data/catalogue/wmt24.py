"""WMT24's general translation task: raters marked error spans, then gave 0 to 100 (ESA)."""

from collections.abc import Sequence
from functools import partial

from metaeval.data.catalogue.entry import (
    Entry,
    Paths,
    RemoteFile,
    dataset_of,
    rating_frame,
    read_csv,
)
from metaeval.data.dataset import Dataset

_ROOT = "wmt-conference/wmt24-news-systems/bfa937ee53586aa173d68657b89b8642693f7b66"
# The SHA-256 of each file. Both pairs have the same sources and documents.
_WAVES = {
    2: "195b00fc3c7233fa4fa674b9d888ca4cc6fb02b2138a571cd7b75951aabaf9f2",
    3: "70c8ff2df883ddf32dea7b6cef931912879f53d08dfeebfb7ffb7a1f0d1d0482",
}
_SOURCES = "37d25467e7aa8386c190a5b16f7224a9a430bfb8132ad7bb705e136d0d507142"
_DOCUMENTS = "e710720e5f9d1762a4c4b38b610420feddf02a7001ed8e88e7ebc3e51c370c1c"
_REFERENCES = {
    "en-cs": "c7b64b0282f5f89ec67bf9e51a13dc923103dbf21bd0cb1e893e00c6c2edf6c2",
    "en-ja": "bbc8fb45988d4afd4477624021197db0750bfefb0b590ff8719de1f0d5ee1d54",
}
_OUTPUTS = {
    "en-cs": {
        "Aya23": "ac5356f24bd5997215ece9e77e09326cf52fcbfee4f597c78658ca61bf486dfb",
        "CUNI-DocTransformer": "653174a732c255178776ca05e971ecd3b23cdcd3d2eaadc628ee6931f5b0074f",
        "CUNI-GA": "1153e08462217ebcaa8726373407553cee0eeb6745ec2c1e722f7fafe6aac77f",
        "CUNI-MH": "2f3673f797750d3e14531b3fa8cad328766596f86d8f376337074b81a5c53de4",
        "Claude-3.5": "15af7c98fbcd8a9a53ea010a01229a9465904ae7e06620568c5ff5a860a9022c",
        "CommandR-plus": "3465798546edada18d1bbe385152a14374c153de2709bf7a09acfa1598dcce86",
        "GPT-4": "5d7ae432523914c61506c2c7a85d03fb40418626c4df47db62e8e1ca622227b6",
        "Gemini-1.5-Pro": "c0eee29fdc6f974367bc1ecedee830f88407535ffc6c6504b25a0bb459be1c8a",
        "IKUN": "0ea918c8e9374bce4d4a5bc8294b962e94399e1c4ca07dd69e5c0cfaba8be2a3",
        "IKUN-C": "2cc293d2fbef5279023b11e78b89e48d15b2ecb75cdfc6a1c41d2ad7286a5952",
        "IOL-Research": "0ad18cd3464ea5b62fba9cfa5fc4cf1d8ac4d401326b61c57907f048acfb7b3d",
        "Llama3-70B": "45f88280c2c70e1a1c7407aef6efbf561739017233f03862552fcd1c15b79657",
        "ONLINE-W": "a94ed6566a1bd0aee2bfab3da72a6f7a15cee3b6878d9267aca7d03cd0a83b2b",
        "SCIR-MT": "d3dfcf026438b513dd1fe616bb8d8ab51d51a4edfd816d7ea37fdc86ef2cef62",
        "Unbabel-Tower70B": "16156413911b1aed74ea8434f7911caf8970d83239de83bcf7ae3f977efb9e84",
    },
    "en-ja": {
        "Aya23": "fd93026bb02354a37f0793ca3029dea5c41a2c368fc1f42b14de8d8435858f87",
        "Claude-3.5": "7e76e7935f23dda1528ffe018fb823cf5e9105df13e551e847f01897e8d0c760",
        "CommandR-plus": "85e2aa947d92c110800db1c13094a2aa5ce057a7aa15118fa89578cc2d529efc",
        "GPT-4": "94fbb25ed47d12f41fab24d369fd808a5d429521902454d51b2312afc0817a1e",
        "Gemini-1.5-Pro": "890b301b2f9b3f891d7cd64744ada11471cd3b6ff1f2b2aa144675c112ec6833",
        "IKUN-C": "d866d1c7c3d93573bf09282fe61a68b4a9ad6ed8ce785972e487f3c995be99c0",
        "IOL-Research": "ec8fdb198c096fa6a9a06f866cc33f1e0e70f163863c1b64b2cfe63b6db5e132",
        "Llama3-70B": "da22617fa8b050b5a8f3a8b902219ef06677f66a7d14814b5a3d4b302b2525e6",
        "NTTSU": "4d6a826946e2d85c7aec9a265ba218c3ad41b5f794d7cd8c88912c997f21d9b4",
        "ONLINE-B": "f601c5fc3e1aabff6e55832bebc38ab5ca9b0341213e313f1f50e87bfcb1b295",
        "Team-J": "fa0ca39d0bf43d4fe187a0f6de77bd6f28efe8518cfe676f22c770c3c1d74beb",
        "Unbabel-Tower70B": "0cc0b92d004d8944ce3001a2576058a6085d0db668404abe61ede178243e0fa3",
    },
}
_WAVE = "humeval/esa_generalMT2024_wave{}.csv"
_SOURCE = "txt/sources/{}.txt"
_DOCUMENT = "txt/documents/{}.docs"
_REFERENCE = "txt/references/{}.refA.txt"
_OUTPUT = "txt/system-outputs/{}/{}.txt"


def _read(pair: str, language: str, waves: Sequence[int], paths: Paths) -> Dataset:
    def lines(name: str) -> list[str]:
        return [line.decode() for line in paths[name].read_bytes().splitlines()]

    latest = _latest_ratings(pair, language, waves, paths)
    rated = sorted({(line, system) for line, system, _ in latest})
    positions = {output: position for position, output in enumerate(rated)}
    sources, references = lines(_SOURCE.format(pair)), lines(_REFERENCE.format(pair))
    domains, documents = zip(*map(str.split, lines(_DOCUMENT.format(pair))), strict=True)
    outputs = {system: lines(_OUTPUT.format(pair, system)) for system in _OUTPUTS[pair]}
    return dataset_of(
        item=(str(line) for line, _ in rated),
        system=(system for _, system in rated),
        candidate=(outputs[system][line] for line, system in rated),
        references=((references[line],) for line, _ in rated),
        source=(sources[line] for line, _ in rated),
        document=(documents[line] for line, _ in rated),
        ratings=rating_frame(
            (positions[line, system], "esa", rater, rating)
            for (line, system, rater), rating in sorted(latest.items())
        ),
        extra={"domain": [domains[line] for line, _ in rated]},
    )


def _latest_ratings(
    pair: str, language: str, waves: Sequence[int], paths: Paths
) -> dict[tuple[int, str, str], float]:
    """By line, system and rater. The tutorials and the reference are rated, and are no systems."""
    rows = [row for wave in waves for row in read_csv(paths[_WAVE.format(wave)])]
    rows.sort(key=lambda row: float(row[-1]))  # By the time at which each was given.
    return {
        (int(line), system, rater): float(rating)
        for rater, system, line, kind, _, target, rating, document, *_ in rows
        if target == language and system in _OUTPUTS[pair] and kind == "TGT"
        if not ("#incomplete" in document or "#dup" in document or document == "canary")
    }


def _entry(
    pair: str, language: str, waves: Sequence[int], summary: str, bleu: str, *traps: str
) -> Entry:
    hashes = {
        **{_WAVE.format(wave): _WAVES[wave] for wave in waves},
        _SOURCE.format(pair): _SOURCES,
        _DOCUMENT.format(pair): _DOCUMENTS,
        _REFERENCE.format(pair): _REFERENCES[pair],
        **{_OUTPUT.format(pair, system): own for system, own in _OUTPUTS[pair].items()},
    }
    return Entry(
        name=f"wmt24-{pair}",
        task="translation",
        summary=summary,
        citation=(
            'Kocmi et al., "Findings of the WMT24 General Machine Translation Shared Task", '
            "WMT 2024."
        ),
        credit="Rated by the annotators of the WMT24 general translation task.",
        licence="None stated.",
        protocol=(
            "A translation's rating is from 0 to 100, by Error Span Annotation. Attention checks, "
            "tutorials, and incomplete or duplicated documents are left out, and of a rater's "
            "repeats the latest counts. Pearson's r and Kendall's tau-b over all segments and over "
            "systems, with refA as the reference."
        ),
        traps=(
            *traps,
            "WMT's official ranking averages over domains. The systems' ratings here are plain "
            "means.",
            "Only the rated lines are here, so corpus scores differ from those on all 998.",
            "refA was rated too, but is the reference and so not a candidate.",
            "A translation has one rater, so agreement between raters cannot be measured.",
        ),
        defaults={
            "metrics": (bleu, "chrf"),
            "coefficients": ("kendall", "pearson"),
            "levels": ("pooled", "system"),
        },
        folder="wmt24-esa",
        files=tuple(RemoteFile(name, f"{_ROOT}/{name}", own) for name, own in hashes.items()),
        read=partial(_read, pair, language, waves),
    )


ENGLISH_CZECH = _entry(
    "en-cs",
    "ces",
    (2,),
    "297 segments of 85 documents, English to Czech by 15 systems, rated 0 to 100",
    "bleu",
)
ENGLISH_JAPANESE = _entry(
    "en-ja",
    "jpn",
    (2, 3),
    "634 segments of 170 documents, English to Japanese by 12 systems, rated 0 to 100",
    "bleu(tokenizer=char)",
    "Japanese has no spaces, so BLEU counts characters. tokenizer=ja-mecab counts words, and needs "
    "the `ja` extra.",
)
