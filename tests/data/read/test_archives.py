import bz2
import gzip
import lzma
from functools import partial

import pyarrow
import pytest

from metaeval.errors import InputError
from tests.data.formats.samples import CASES, tarred, zipped
from tests.data.helpers import column, load, notes, values

RATINGS = "item,candidate,rating\n1,a,4\n2,b,5\n"
PACKS = {
    "a.zip": zipped,
    "a.tar": tarred,
    "a.tgz": partial(tarred, compression="gz"),
    "a.tar.xz": partial(tarred, compression="xz"),
}


@pytest.mark.parametrize("name", PACKS)
def test_the_tables_of_an_archive_are_inputs(write, name):
    files = {"./d/h.csv": RATINGS, "../r.csv": "item,reference\n1,x\n2,y\n", "d/run.log": "?"}
    clutter = {"__MACOSX/d/._h.csv": "?", "d/.h.csv": "?", "README.txt": "?"}
    dataset = load(write(name, PACKS[name](files | clutter)))
    assert (dataset.name, values(dataset)) == ("a", [4, 5])
    assert column(dataset, "references") == [("x",), ("y",)]
    assert "were read, and not d/run.log." in notes(dataset)
    assert list(dataset.origin.hashes) == [name]


def test_aligned_files_in_an_archive(write):
    dataset = load(write("a.zip", zipped({"big.de": "a\nb\n", "ref.de": "c\nd\n"})))
    assert column(dataset, "references") == [("c",), ("d",)]


@pytest.mark.parametrize("name", PACKS)
def test_an_archive_keeps_to_the_limit(write, name):
    write(name, PACKS[name]({f"{part}.csv": RATINGS + "\n" * 600_000 for part in "ab"}))
    with pytest.raises(InputError, match="more than 1 MB"):
        load(name, max_unpacked_mb=1)


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (zipped({"b.zip": zipped({"h.csv": RATINGS})}), "within an archive"),
        (zipped({"README.md": "?"}), "no file of data"),
        (zipped({"h.csv": RATINGS})[:-30], "cut short"),
        (tarred({"h.csv": RATINGS})[:520], "cut short"),
        (
            zipped(
                {
                    "h.csv": "candidate,rating\na,4\nb,?\n",
                    "i.csv": "candidate,reference\na,c\nb,d\n",
                }
            ),
            r"a\.zip/h\.csv, row 3",
        ),
    ],
    ids=range(5),
)
def test_a_fault_in_an_archive_is_named(write, data, problem):
    with pytest.raises(InputError, match=problem):
        load(write("a.zip", data))


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": partial(pyarrow.compress, codec="zstd", asbytes=True),
}


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compression_is_known_by_content_and_held_to_the_limit(write, suffix):
    packed = COMPRESSORS[suffix](RATINGS.encode())
    for name, data in [(f"a.csv.{suffix}", packed), ("a.csv", packed), (f"a.{suffix}", RATINGS)]:
        assert values(load(write(name, data))) == [4, 5]
    for damaged in (packed[:-6], packed[:20] + bytes(30)):
        with pytest.raises(InputError, match="damaged or cut"):
            load(write("a.csv", damaged))
    with pytest.raises(InputError, match="more than 1 MB"):
        load(write("a.csv", COMPRESSORS[suffix](b"\n" * 1_100_000)), max_unpacked_mb=1)


def test_a_merged_cell_of_an_ods_file_holds_for_each_row():
    dataset = load(CASES / "merged.ods")
    assert column(dataset, "references") == [("the red bus",)] * 2 + [("two dogs run",)] * 2
    assert len(set(column(dataset, "item"))) == 2


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_a_test_set_of_mt_metrics_eval_is_read_as_its_folder_is(write, name):
    folder = CASES / "mtme_jsonl"
    paths = [path for path in folder.rglob("*") if path.is_file()]
    files = {f"wmt/{path.relative_to(folder)}": path.read_bytes() for path in paths}
    packed, plain = load(write(name, PACKS[name](files))), load(folder)
    assert packed.candidates.equals(plain.candidates)
    assert values(packed) == values(plain)
    with pytest.raises(InputError, match="Unpack it"):
        load(write(name, PACKS[name](files | {"wmt/system-outputs/xx-yy/A.txt": "a"})))
