"""Whatever is done to a file, reading it ends in a sound Dataset or a one-line InputError."""

import contextlib
import csv
import gzip
import io
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metaeval.data.description import describe_reading
from metaeval.errors import InputError
from tests.data.formats import samples
from tests.data.helpers import MQM, load

pytestmark = pytest.mark.slow

NAMES = [
    *["item", "id", "row", "question_id", "image_id", "sheet_id", "system", "source", "image"],
    *["candidate", "answer", "prediction", "reference", "references", "reference_1", "label"],
    *["rater", "dimension", "rating", "rating_1", "rating_2", "score", "judge", "winner"],
    *["candidate_a", "candidate_b", "model_a", "model_b", "judge_a", "judge_b"],
    *["a", "b", "chosen", "rejected", "gpt_vote", "winner_model_a", "winner_tie"],
]
CELLS = [
    *["", "1", "1", "2", "0", "a", "a", "B", "tie", "yes", "1,5", "1.234", "NA", " ", "x\ny", '"'],
    *["[1, 2]", "['a', 'b']", "['\\x", "[]", "é", "1e999", "\0", "v1-00000000-1", "\ud83d"],
]
VALUES = [*CELLS, None, True, 1, 2.5, [], ["a", "b"], [1, 2], [[1]], {}, {"a": 1}, [{"a": [2]}, 1]]
OPTIONS = [
    *[{}] * 8,
    {"rating": "judge"},
    {"rater_columns": ["rating_1", "judge"]},
    {"item": ["id", "source"]},
    {"pair": ["answer", "label"]},
    {"scale": ["a", "1", "B"]},
    {"where": {"system": "a"}},
    {"exclude": {"rating": "1"}},
    {"list_separator": ","},
    {"decimal": "comma"},
    {"encoding": "utf-16"},
    {"join_on": "source"},
    {"system_columns": ["a", "b"]},
    {"header": "item,candidate,rating"},
]
SPLINTERS = [
    b'"',
    b",",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"[",
    b"{",
    b"}",
    b"\\",
    b"null",
    b";",
]
TABLE = pd.DataFrame({"item": [1, 1], "candidate": ["a", 'b, "c"'], "ref": "r", "rating": [1, 2.5]})
ANSWERS = {"question_id": 1, "image_id": 1, "answer_type": "other", "answers": [{"answer": "a"}]}
SAVED = Path(__file__).parent / "sheets" / "saved"
SETS = [
    {"a.csv": TABLE.to_csv()},
    {"a.tsv": TABLE.to_csv(sep="\t").encode("utf-16")},
    {"a.csv.gz": gzip.compress(TABLE.to_csv().encode(), mtime=0)},
    {"a.jsonl": TABLE.to_json(orient="records", lines=True)},
    {"a.json": TABLE.to_dict()},
    {"a.json": [{"item": n, "all": [{"output": "a", "rating": [1]}] * 2} for n in range(2)]},
    {"a.parquet": TABLE.to_parquet()},
    {"a.xlsx": [list(TABLE), *TABLE.to_numpy().tolist()]},
    {"a.json": {"annotations": [ANSWERS]}, "b.json": [{"image": 1, "answer": "a"}]},
    {
        "a.json": {
            "images": [{"id": 1, "file_name": "f"}],
            "annotations": [{"image_id": 1, "caption": "a"}],
        },
        "b.json": [{"image_id": 1, "caption": "b"}],
    },
    {"a.tsv": MQM},
    {"a.txt": "a\nb\n", "ref.txt": "c\nd\n", "ratings.txt": "1\n2\n"},
    {path.name: path.read_bytes() for path in sorted(SAVED.iterdir())},
]
LOG = samples.inspect_log(samples.inspect_sample(1, "attachment://k"))
PAIR = samples.annotation({"id": 1}, samples.control("pw", "pairwise", "left"))
TOOLS = [
    *(
        {name: (samples.CASES / name).read_bytes() for name in names.split()}
        for names in (
            "labelstudio.json",
            "labelstudio_rating.csv",
            "argilla.jsonl",
            "judgebench.json",
            "merged.ods",
            "vizwiz_captions.json vizwiz_captions_res.json",
        )
    ),
    {"a.json": [samples.task(1, {"text1": "a", "text2": "b"}, PAIR, predictions=[PAIR])]},
    {"a.csv": samples.qualtrics((0, 1, "1,2")), "b.csv": "id,candidate\nt0,a\nt1,b\n"},
    {
        "samples_a_1.jsonl": [samples.harness_line(0, "4")],
        "results_1.json": samples.harness_results("m"),
    },
    {"a.json": LOG},
    {"a.eval": samples.inspect_archive(LOG)},
    {"a.eval": samples.inspect_archive(LOG, samples.zipped_with_zstandard)},
    {"a.jsonl": [samples.batch_line("1", "4")]},
    {"a.jsonl": [samples.batch_line("1", "4")], "b.csv": "id,candidate\n1,a\n"},
    {"a.tsv": "s\td\t1\t1\tp\ta\tb\tOther\tMajor\t{}\n"},
    {"a.zip": samples.zipped({"a.csv": TABLE.to_csv()})},
    {"a.tar": samples.tarred({"a.csv": TABLE.to_csv()})[:1100]},
]


def check(inputs, options):
    message = ""
    try:
        dataset = load(*inputs, **options)
    except InputError as error:
        message = str(error)
    if message:
        assert "\n" not in message
        return False
    describe_reading(dataset).encode()
    assert len(dataset.extra) == len(dataset) > 0
    assert dataset.ratings["candidate"].between(0, len(dataset) - 1).all()
    assert np.isfinite(dataset.ratings["value"].to_numpy(dtype=float)).all()
    assert dataset.preferences["value"].isin([-1, 0, 1]).all()
    for role, cells in dataset.candidates.drop(columns="row").items():
        texts = [text for cell in cells for text in cell] if role == "references" else cells
        "".join(texts).encode()
    for name in dataset.extra:
        with contextlib.suppress(InputError):
            assert dataset.numbers(name).shape == (len(dataset),)
    return True


def random_table(generator, write, name):
    header = generator.sample(NAMES, generator.randint(1, 6)) + generator.choice(
        [[], ["item"], ["item", "candidate"], ["item", "model_a", "model_b", "winner"]]
    )
    header = list(dict.fromkeys(header))
    kind = generator.choice(["csv", "jsonl", "frame"])
    pools = [generator.sample(CELLS if kind == "csv" else VALUES, 2) for _ in header]
    pools = [pool if generator.random() < 0.4 else ["1", "2"] for pool in pools]
    rows = [list(map(generator.choice, pools)) for _ in range(generator.randint(1, 5))]
    if kind == "frame":
        return pd.DataFrame(rows, columns=header, dtype=object)
    if kind == "jsonl":
        return write(f"{name}.jsonl", [dict(zip(header, row, strict=True)) for row in rows])
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return write(f"{name}.csv", text.getvalue().encode(errors="replace"))


def damaged(generator, data):
    with contextlib.suppress(ValueError):
        if generator.random() < 0.7:
            return json.dumps(with_odd_value(generator, json.loads(data))).encode()
    data = bytearray(data)
    for _ in range(generator.randint(1, 3)):
        at = generator.randrange(len(data) + 1)
        data[at : at + generator.choice([0, 1, 1, 5, 500])] = generator.choice([b"", *SPLINTERS])
    return bytes(data)


def with_odd_value(generator, value):
    if not value or not isinstance(value, dict | list) or generator.random() < 0.15:
        return generator.choice(VALUES)
    key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_odd_value(generator, value[key])
    return value


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_random_tables(write, seed):
    generator = random.Random(seed)
    outcomes = set()
    for _ in range(100):
        inputs = [
            random_table(generator, write, n) for n in "abc"[: generator.choice([1, 1, 2, 3])]
        ]
        outcomes.add(check(inputs, generator.choice(OPTIONS)))
    assert outcomes == {True, False}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_damaged_files(write, seed):
    generator = random.Random(seed)
    outcomes = set()
    for files in SETS * 10 + TOOLS * 4:
        inputs = [write(name, content) for name, content in files.items()]
        victim = Path(generator.choice(inputs))
        victim.write_bytes(damaged(generator, victim.read_bytes()))
        outcomes.add(check(inputs, {}))
    assert outcomes == {True, False}
