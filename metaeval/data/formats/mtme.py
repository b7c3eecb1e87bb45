"""A test set in the folder layout of mt-metrics-eval, for one language pair.

    sources/PAIR.txt             references/PAIR.NAME.txt    system-outputs/PAIR/SYSTEM.txt
    documents/PAIR.docs          human-scores/PAIR.NAME.seg.score
    metric-scores/PAIR/NAME.seg.score

Since 2025 a file of texts may be `.jsonl`, with the text in `source`, `target` or `hypothesis`.
Score files hold a block of `SYSTEM SCORE` lines for each system. Higher is better in all of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from metaeval.data.cells import is_missing, parse_number
from metaeval.data.formats.base import Format, Inputs
from metaeval.data.formats.common import choose_references, noting_left_out
from metaeval.data.formats.lines import aligned_table, check_counted_from_one, read_lines
from metaeval.data.groups import Cells, cells_of, map_distinct
from metaeval.data.read import archives
from metaeval.data.read.content import Content
from metaeval.data.read.records import numbered_lines
from metaeval.data.read.values import scalar_text
from metaeval.data.table import Table, shown
from metaeval.errors import InputError
from metaeval.findings import Finding, mark_each, notice
from metaeval.prose import in_prose, some

_OUTPUTS = "system-outputs"
_FIELDS = {"sources": "source", "references": "target"}
_MISSING = "[No translation supplied]"
# The systems that WMT's metrics tasks of 2020, 2022 and 2023 set aside, by language pair.
_OUTLIERS = {
    "cs-en": "zlabs-nlp.1149 CUNI-DocTransformer.1457",
    "de-en": "yolo.1052 zlabs-nlp.1153 WMTBiomedBaseline.387",
    "en-cs": "zlabs-nlp.1151 Online-G.1555",
    "en-de": "zlabs-nlp.179 WMTBiomedBaseline.388 Online-G.1556 M2M100_1.2B-B4 synthetic_ref",
    "en-iu": "UEDIN.1281 OPPO.722 UQAM_TanLe.521",
    "en-ja": "Online-G.1557 SJTU-NICT.370",
    "en-pl": "Online-Z.1634 zlabs-nlp.180 Online-A.1576",
    "en-ta": "TALP_UPC.1049 SJTU-NICT.386 Online-G.1561",
    "iu-en": "NiuTrans.1206 Facebook_AI.729",
    "ja-en": "Online-G.1564 zlabs-nlp.66 Online-Z.1640",
    "pl-en": "zlabs-nlp.1162",
    "ru-en": "zlabs-nlp.1164",
    "ta-en": "Online-G.1568 TALP_UPC.192",
    "zh-en": "WMTBiomedBaseline.183 synthetic_ref",
}


def _read_folder(folder: Path, inputs: Inputs) -> list[Table]:
    if others := inputs.gather(folder, Path.is_dir)[1:]:
        raise InputError(f"{folder} and {others[0]} are both folders. Give one at a time.")
    root, pair = _locate(folder)
    paths = sorted([*root.glob("*/*"), *root.glob("*/*/*")])
    return _read(str(folder), root / _OUTPUTS / pair, paths, inputs.open, inputs)


def _pairs_in(archive: Content) -> list[Path]:
    """The folders of outputs within an archive."""
    names = archives.file_names(archive) if archives.is_archive(archive) else []
    return sorted(
        {Path(name).parent for name in names if Path(name).parent.parent.name == _OUTPUTS}
    )


def _read_archive(archive: Content, inputs: Inputs) -> list[Table]:
    first, *others = _pairs_in(archive)
    if others:
        raise InputError(
            f"{archive.name} has several test sets or language pairs. Unpack it, and give the "
            f"folder of one as the input, such as {first}."
        )
    names = archives.file_names(archive)
    members = zip(map(Path, names), archives.read_members(archive, names), strict=True)
    files = {path: replace(member, path=path) for path, member in members}
    return _read(archive.name, first, list(files), files.__getitem__, inputs)


def _read(
    given: str,
    folder: Path,
    paths: Sequence[Path],
    open_: Callable[[Path], Content],
    inputs: Inputs,
) -> list[Table]:
    """folder: that of the pair's outputs. paths: the test set's files."""
    options, root, pair = inputs.options, folder.parent.parent, folder.name

    def named(inner: str, prefix: str, *suffixes: str) -> dict[str, Content]:
        return {
            path.name[len(prefix) : -len(suffix)]: open_(path)
            for suffix in suffixes
            for path in paths
            if path.parent == root / inner and path.name.endswith(suffix)
            if path.name.startswith(prefix) and not path.name.startswith(".")
        }

    everyone = named(f"{_OUTPUTS}/{pair}", "", ".jsonl", ".txt")
    human = named("references", f"{pair}.", ".jsonl", ".txt")
    everyone |= human
    chosen, note = choose_references(options.reference, list(human), list(everyone), given)
    outputs = {name: one for name, one in everyone.items() if name not in (*human, *chosen)}
    if not outputs:
        raise InputError(f"{folder} holds no system's outputs. Add SYSTEM.txt files.")
    references = [everyone[name] for name in chosen]
    shared = {}
    beside = {f"sources/{pair}.jsonl": "source", f"sources/{pair}.txt": "source"}
    for path, column in (beside | {f"documents/{pair}.docs": "doc"}).items():
        if root / path in paths:
            shared[column] = open_(root / path)
    table = aligned_table(outputs, references, shared, "an mt-metrics-eval test set", _texts)
    if "doc" in shared:
        fields = [["", "", *line.split()] for line in table.columns["doc"]]
        table = table.with_columns(
            domain=cells_of(line[-2] for line in fields), doc=cells_of(line[-1] for line in fields)
        )

    notes = [note]
    ratings = named("human-scores", f"{pair}.", ".seg.score")
    scores = ratings | named(f"metric-scores/{pair}", "", ".seg.score")
    for name, content in scores.items():
        blocks = _blocks(content, len(table) // len(outputs))
        if strangers := [system for system in blocks if system not in everyone]:
            names = some(mark_each(strangers, "system"))
            unmatched = f"{content.name} scores systems without outputs: {names}."
            notes.append(notice("scores_without_outputs", unmatched))
        table = table.with_columns(**{name: _by_system(blocks, list(outputs), len(table))})
    dimensions = options.rating or tuple(sorted(ratings, key=lambda name: name != "mqm"))
    inputs.set(reference=(), rating=dimensions)
    scored = outputs.keys() - set(options.exclude.get("system", ()))
    if outliers := [name for name in _OUTLIERS.get(pair, "").split() if name in scored]:
        notes.append(_outliers_note(outliers))
    return [_without_missing(replace(table, name=given).noting(*notes))]


def _outliers_note(systems: Sequence[str]) -> Finding:
    names = mark_each(systems, "system")
    return notice(
        "outlier_systems",
        f"WMT's own figures leave out {in_prose(names)}, as far from the other systems. To do "
        f"the same, give {' '.join(f'--exclude system={name}' for name in names)}.",
    )


def _texts(content: Content) -> Cells:
    if content.suffix != ".jsonl":
        return read_lines(content)
    field, texts = _FIELDS.get(content.path.parent.name, "hypothesis"), []
    for number, line in numbered_lines(content):
        if not isinstance(line, dict) or not isinstance(line.get(field, ()), str | None):
            raise InputError(f"{content.name}, line {number} has no text in {field!r}. Add it.")
        texts.append(_MISSING if line[field] is None else scalar_text(line[field]))
    return cells_of(texts)


def _without_missing(table: Table) -> Table:
    supplied = map_distinct(str.rstrip, table.columns["candidate"]) != _MISSING
    counts = {"translation": int((~supplied).sum())}
    if "references" in table.columns:
        given = table.columns["references"]
        kept = map_distinct(lambda texts: tuple(t for t in texts if t.rstrip() != _MISSING), given)
        lacking = (len(a) - len(b) for a, b in zip(given, kept, strict=True))
        counts["reference"] = sum(dict(zip(table.columns["item"], lacking, strict=True)).values())
        table = table.with_columns(references=kept)
    table = table.take(np.flatnonzero(supplied))
    for noun, count in counts.items():
        table = noting_left_out(table, {"missing": count}, noun)
    return table


def _locate(folder: Path) -> tuple[Path, str]:
    """The test set's folder and the language pair."""
    if folder.absolute().parent.name == _OUTPUTS:
        return (folder if len(folder.parts) > 1 else folder.absolute()).parent.parent, folder.name
    pairs = sorted(path.name for path in (folder / _OUTPUTS).glob("*") if path.is_dir())
    if not pairs:
        raise InputError(
            f"{folder} is a folder, and not a test set of mt-metrics-eval. Name the files to read."
        )
    if len(pairs) > 1:
        raise InputError(
            f"{folder} has the language pairs {some(pairs, 20)}. Choose one by giving its folder "
            f"as the input: {folder / _OUTPUTS / pairs[0]}."
        )
    return folder, pairs[0]


def _blocks(content: Content, segments: int) -> dict[str, list[str]]:
    blocks: dict[str, list[str]] = {}
    for number, line in enumerate(read_lines(content), 1):
        fields = line.rsplit(maxsplit=1)
        if len(fields) == 2 and (
            is_missing(fields[1]) or parse_number(fields[1], "point") is not None
        ):
            blocks.setdefault(fields[0].strip(), []).append(
                "" if is_missing(fields[1]) else fields[1]
            )
        elif fields:
            raise InputError(
                f"{content.name}, line {number}: {shown(line)} is not a system and its score. "
                "Write None for a missing score."
            )
    for system, block in blocks.items():
        if len(block) != segments:
            raise InputError(
                f"{content.name} has {len(block):,} scores for {system}, and there are "
                f"{segments:,} segments. Write None for each missing score."
            )
    return blocks


def _by_system(blocks: dict[str, list[str]], systems: list[str], size: int) -> Cells:
    unscored = [""] * (size // len(systems))
    return cells_of(score for system in systems for score in blocks.get(system, unscored))


FORMAT = Format(Path, Path.is_dir, _read_folder, task="translation", finish=check_counted_from_one)
ARCHIVE = Format(
    Content,
    lambda content: bool(_pairs_in(content)),
    _read_archive,
    task="translation",
    finish=check_counted_from_one,
)
