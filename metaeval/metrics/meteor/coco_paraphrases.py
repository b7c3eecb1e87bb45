"""Meteor's table of five million paraphrases, as an index of hashes that is built once and cached.

The table has three lines an entry: a probability, which Meteor ignores, a phrase, and its
paraphrase. A phrase is known by the 64-bit FNV-1a hash of its bytes.
"""

import gzip
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metaeval.arrays import Ints
from metaeval.errors import InputError
from metaeval.files import cache_folder, replacing
from metaeval.jit import kernel
from metaeval.metrics.meteor.coco_files import damaged
from metaeval.text.tokens import Tokens, starts_of

_Hashes = NDArray[np.uint64]
_Bytes = NDArray[np.uint8]
_LONGEST = 7  # Words in a phrase of the English table.
_OFFSET, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_NEWLINE, _SPACE = b"\n "
_BLOCK_BYTES = 1 << 23


class Index(NamedTuple):
    """Phrase p has the hash `hashes[p]`, which ascend, and `others[starts[p] : starts[p + 1]]`."""

    hashes: _Hashes
    starts: NDArray[np.int32]
    others: NDArray[np.int32]


class Phrases(NamedTuple):
    """The part of the table that some texts hold, with its phrases numbered anew.

    Token t begins the phrases `ids[begun[t] : begun[t + 1]]`, shortest first. Phrase p has
    `lengths[p]` words, and the paraphrases `others[starts[p] : starts[p + 1]]` in table order.
    """

    begun: Ints
    ids: Ints
    lengths: Ints
    starts: Ints
    others: Ints


def find_phrases(tokens: Tokens, index: Index) -> Phrases:
    spelled = "".join(f"{word}\n" for word in tokens.vocabulary).encode(errors="surrogatepass")
    letters = np.frombuffer(spelled, np.uint8)
    word_starts = np.append(0, np.flatnonzero(letters == _NEWLINE) + 1)
    found = _look_up(tokens.ids, tokens.starts, letters, word_starts, index.hashes)
    places, extra_words = np.nonzero(found >= 0)
    present, ids = np.unique(found[places, extra_words], return_inverse=True)
    lengths = np.zeros(len(present), np.int64)
    lengths[ids] = extra_words + 1
    firsts = index.starts[present].astype(np.int64)
    sizes = index.starts[present + 1] - firsts
    starts = starts_of(sizes)
    others = index.others[np.repeat(firsts - starts[:-1], sizes) + np.arange(starts[-1])]
    is_present = np.isin(others, present, kind="table")
    return Phrases(
        begun=starts_of(np.bincount(places, minlength=len(tokens.ids))),
        ids=ids,
        lengths=lengths,
        starts=starts_of(is_present.astype(np.int64))[starts],
        others=np.searchsorted(present, others[is_present]),
    )


@cache
def load_index(table: Path) -> Index:
    try:
        with table.open("rb") as file:
            file.seek(-8, 2)  # A gzip file ends in the checksum and the size of its contents.
            folder = cache_folder() / "meteor" / f"paraphrases-1-{file.read().hex()}"
        paths = [folder / f"{name}.npy" for name in Index._fields]
        with suppress(OSError, ValueError, EOFError):
            # Mapped, so that workers share it; as writable, or the kernel would be compiled twice.
            return Index(*(np.asarray(np.load(path, mmap_mode="c")) for path in paths))
        index = _build_index(table)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise damaged(table, error) from error
    with suppress(InputError, OSError):  # Without a cache, each run builds the index again.
        for path in paths:
            with replacing(path) as scratch:
                np.save(scratch, getattr(index, path.stem))
    return index


def _build_index(table: Path) -> Index:
    blocks = [np.zeros(0, np.uint64)]
    with gzip.open(table) as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            block += b"" if block.endswith(b"\n") else b"\n"
            blocks.append(_hash_lines(np.frombuffer(block, np.uint8), block.count(b"\n")))
    entries = np.concatenate(blocks)
    del blocks
    if len(entries) % 3 or not len(entries):
        raise ValueError("its entries are not three lines each")
    entries = entries.reshape(-1, 3)[:, 1:].ravel()
    codes, hashes = pd.factorize(entries, sort=True)
    phrases, others = codes[::2], codes[1::2].astype(np.int32)
    starts = starts_of(np.bincount(phrases, minlength=len(hashes))).astype(np.int32)
    return Index(hashes, starts, others[np.argsort(phrases, kind="stable")])


@kernel
def _hash_lines(letters: _Bytes, lines: int) -> _Hashes:
    hashes = np.empty(lines, np.uint64)
    line, value = 0, _OFFSET
    for letter in letters:
        if letter == _NEWLINE:
            hashes[line] = value
            line, value = line + 1, _OFFSET
        else:
            value = (value ^ np.uint64(letter)) * _PRIME
    return hashes


@kernel
def _look_up(
    ids: Ints, starts: Ints, letters: _Bytes, word_starts: Ints, hashes: _Hashes
) -> NDArray[np.int32]:
    """The phrase of each length that each token begins, or -1: shape (tokens, longest)."""
    found = np.full((len(ids), _LONGEST), -1, np.int32)
    for text in range(len(starts) - 1):
        for first in range(starts[text], starts[text + 1]):
            value = _OFFSET
            for last in range(first, min(first + _LONGEST, starts[text + 1])):
                for at in range(word_starts[ids[last]], word_starts[ids[last] + 1] - 1):
                    value = (value ^ np.uint64(letters[at])) * _PRIME
                place = np.searchsorted(hashes, value)
                if place < len(hashes) and hashes[place] == value:
                    found[first, last - first] = place
                value = (value ^ np.uint64(_SPACE)) * _PRIME
    return found
