"""Derives metaeval/text/wordnet.npz and its notice from WordNet 3.0's database files.

    python tools/derive_wordnet.py [FOLDER]

FOLDER defaults to where Debian's wordnet-base puts them. The table keeps single-word lemmas and
irregular forms, and no synset that adds nothing to who is a synonym of whom.
"""

import sys
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

import numpy as np

from metaeval.text.wordnet import PARTS, TABLE

DEBIAN_FOLDER = Path("/usr/share/wordnet")


def read_irregular(path):
    """The lines of an exception list that start with a single word."""
    return [line for line in path.read_text().splitlines() if "_" not in line.split()[0]]


def read_synsets(path, phrases):
    """Each synset as a set of (lemma, plain). Of lemmas of several words, only `phrases` stay."""
    for line in path.read_text().splitlines():
        if line.startswith(" "):
            continue
        fields = line.split()
        # An adjective may carry its position, as in "galore(ip)".
        names = [name.partition("(")[0] for name in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
        yield frozenset(
            (name.lower(), name == name.lower() and "_" not in name)
            for name in names
            if "_" not in name or name.lower() in phrases
        )


def largest(synsets):
    """Drop each synset whose members all stand together in another."""
    holding = defaultdict(list)
    for synset in sorted(set(synsets), key=lambda synset: (-len(synset), sorted(synset))):
        if synset and not any(synset <= other for other in holding[min(synset)]):
            for member in synset:
                holding[member].append(synset)
            yield synset


def as_bytes(lines):
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def derive(folder):
    """The table's arrays, by name."""
    table, senses = {}, defaultdict(list)
    for part, name in enumerate(PARTS):
        irregular = read_irregular(folder / f"{name}.exc")
        table[name] = as_bytes(irregular)
        bases = {base for line in irregular for base in line.split()[1:]}
        for position, synset in enumerate(largest(read_synsets(folder / f"data.{name}", bases))):
            for lemma, plain in synset:
                senses[lemma].append((part, position, plain))

    lemmas = sorted(senses)
    in_order = [sense for lemma in lemmas for sense in sorted(senses[lemma])]
    numbers, mentions = {}, []
    for part, position, _ in in_order:
        mentions.append(numbers.get((part, position), 0))
        numbers.setdefault((part, position), len(numbers) + 1)
    return table | {
        "lemmas": as_bytes(lemmas),
        "sizes": np.array([len(senses[lemma]) for lemma in lemmas], np.uint8),
        "mentions": np.array(mentions, np.uint32),
        "parts": np.array([part for part, _, _ in in_order], np.uint8),
        "plain": np.array([plain for _, _, plain in in_order]),
    }


def read_notice(folder):
    """The licence that opens each data file, without its line numbers."""
    lines = (folder / "data.adv").read_text().splitlines()
    notice = takewhile(lambda line: line.startswith(" "), lines)
    return "".join(line.strip().partition(" ")[2] + "\n" for line in notice)


if __name__ == "__main__":
    source = Path(sys.argv[1]) if len(sys.argv) > 1 else DEBIAN_FOLDER
    np.savez_compressed(TABLE, **derive(source))
    TABLE.with_name("wordnet_notice.txt").write_text(
        "wordnet.npz is derived from WordNet 3.0, under this notice.\n\n" + read_notice(source)
    )
    print(f"Wrote {TABLE}: {TABLE.stat().st_size:,} bytes.")
