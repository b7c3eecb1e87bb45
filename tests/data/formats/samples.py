"""Small files as each tool writes them. All are invented."""

import io
import json
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pyarrow
from scipy.stats import pearsonr

CASES = Path(__file__).parents[2] / "cases" / "inputs"
TOOLS = CASES / "tools"
# Written by each tool's own package, from invented content.
WRITTEN = Path(__file__).parent / "written"


def agreement(dataset, scores=None, dimension=None):
    """Pearson's r of scores, or else of the number of words, with the mean rating."""
    ratings = dataset.ratings[dataset.ratings["dimension"] == (dimension or dataset.dimensions[0])]
    means = ratings.groupby("candidate")["value"].mean()
    if scores is None:
        scores = dataset.candidates["candidate"].map(lambda text: len(text.split())).to_numpy()
    return pearsonr(scores[means.index], means).statistic


def control(name, kind, value, to="text"):
    field = {"pairwise": "selected"}.get(kind, kind)
    return {"from_name": name, "to_name": to, "type": kind, "value": {field: value}}


def annotation(who, *results, **more):
    return {"completed_by": who, "was_cancelled": False, "result": list(results), **more}


def task(number, data, *annotations, **more):
    return {"id": number, "data": data, "annotations": list(annotations), **more}


def harness_line(number, answer, name="none", **more):
    return {
        "doc_id": number,
        "doc": {"level": "easy", "choices": ["a"]},
        "target": "4",
        "arguments": {"gen_args_0": {"arg_1": {"until": []}, "arg_0": f"Sum {number}?"}},
        "resps": [[f"It is {answer}."]],
        "filtered_resps": [answer],
        "filter": name,
        "metrics": ["score"],
        "doc_hash": "ab",
        "score": float(answer == "4"),
        **more,
    }


def harness_results(model):
    totals = {"results": {}, "configs": {}, "n-shot": {}}
    return totals | {"model_name": model}


def inspect_sample(number, answer, grade="C", **more):
    return {
        "id": number,
        "epoch": 1,
        "input": f"Sum {number}?",
        "target": "4",
        "output": {"choices": [{"message": {"role": "assistant", "content": answer}}]},
        "scores": {"match": {"value": grade}},
        "attachments": {"k": "four"},
        **more,
    }


def inspect_log(*samples, **more):
    run = {"task": "sums", "model": "small"}
    return {"version": 2, "status": "success", "eval": run, "samples": list(samples), **more}


def batch_line(key, text, status=200, model="judge-1"):
    body = {"model": model, "choices": [{"message": {"content": text}}]}
    return {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}


def qualtrics(*responses, import_ids=True):
    names = "StartDate,Status,IPAddress,Finished,ResponseId,RecipientEmail,t0,t1"
    texts = "Start Date,Response Type,IP Address,Finished,Response ID,Recipient Email,Good?,Good?"
    ids = ["startDate", "status", "ipAddress", "finished", "_recordId", "recipientEmail"]
    imports = ",".join(f'"{{""ImportId"":""{one}""}}"' for one in [*ids, "QID1", "QID2"])
    rows = [
        f"2026-01-05 10:00:00,{status},192.0.2.{n},{done},R_{n},p{n}@example.org,{answers}"
        for n, (status, done, answers) in enumerate(responses)
    ]
    return "\n".join([names, texts, *[imports] * import_ids, *rows]) + "\n"


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), as_bytes(content), zipfile.ZIP_DEFLATED)
    return data.getvalue()


def zipped_with_zstandard(files):
    """As newer versions of Inspect write their logs, and zipfile cannot before Python 3.14."""
    body = directory = b""
    for name, content in files.items():
        data = as_bytes(content)
        packed = pyarrow.compress(data, "zstd", asbytes=True)
        sizes = zlib.crc32(data), len(packed), len(data), len(name), 0
        about = struct.pack("<5H3L2H", 63, 0, 93, 0, 33, *sizes)
        place = struct.pack("<3H2L", 0, 0, 0, 0, len(body))
        directory += b"PK\1\2?\0" + about + place + name.encode()
        body += b"PK\3\4" + about + name.encode() + packed
    end = struct.pack("<4H2LH", 0, 0, len(files), len(files), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end


def tarred(files, compression=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(as_bytes(content))
            archive.addfile(member, io.BytesIO(as_bytes(content)))
    return data.getvalue()


def inspect_archive(log, pack=zipped):
    header = {key: value for key, value in log.items() if key != "samples"}
    samples = {f"samples/{one['id']}_epoch_{one['epoch']}.json": one for one in log["samples"]}
    return pack({"_journal/start.json": header, **samples, "header.json": header})
