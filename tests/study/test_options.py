"""Every option, given to every command, on a file and on a catalogue set, acts or is refused."""

import dataclasses
import gzip
import json
import shutil
from pathlib import Path

import pytest

import metaeval
from metaeval import InputError
from metaeval.cli.commands import commands
from metaeval.cli.flags import spellings
from metaeval.data.catalogue.sets import stsb
from metaeval.report import files as render
from metaeval.scoring import engine
from metaeval.study.model import Study
from metaeval.study.usage import USED
from tests.studies import rated_outputs

# A line for each option: its value as on the command line (None for a switch), or a pair of that
# and the other flags that it needs to have an effect. "absent" names no column.
VALUES = {
    "item": "absent",
    "system": "absent",
    "system_columns": "absent",
    "candidate": "absent",
    "reference": "absent",
    "source": "absent",
    "image": "absent",
    "rating": "absent",
    "rater": "absent",
    "rater_columns": "absent",
    "dimension": "absent",
    "pair": "absent",
    "scale": "absent",
    "lower_is_better": "absent",
    "where": "absent=1",
    "exclude": "absent=1",
    "repeated_rows": ("candidates", "twice.jsonl"),
    "items_from": "row",
    "each_file": "rater",
    "join_on": "absent",
    "header": "absent",
    "encoding": "utf-16",
    "delimiter": ";",
    "quoting": "none",
    "decimal": "comma",
    "list_separator": " ",
    "worksheet": "absent",
    "max_references": "1",
    "max_nesting": ("1", "deep.jsonl"),
    "max_unpacked_mb": ("1", "large.jsonl.gz"),
    "jobs": "1",
    "metrics": "wer",
    "scores": "judge",
    **dict.fromkeys(("ranking", "best", "worst", "ranking_id", "records"), "absent"),
    "survey": None,
    "lists": "items",
    "join_with": "_",
    "nominal": "absent",
    "run": "absent",
    "judges": "rating_again",
    "swapped": "absent=absent",
    "mapped_back": None,
    "score_pattern": (r"\.(5)", "--score judge"),
    "on_error": ("count", "-m cached.py:picky"),
    "replacement_margin": ("0.1", "--judge rating_again"),
    "width": "0.5",
    "max_tokens": "2",
    "cache": (None, "-m cached.py:size"),
    "scheduler": "tcp://127.0.0.1:9",
    "seed": "1",
    "confidence": "0.8",
    "levels": "within_item",
    "coefficients": "kendall",
    "pool": "each",
    "missing": ("worst", "--score gappy"),
    "missing_codes": ("1.5", "--score judge"),
    "higher_is_better": "absent",
    "resample": "rows",
    "draws": "30",
    "max_draws": "1",
    "interval": "percentile",
    "test": "williams",
    "correction": ("benjamini_hochberg", "-m wer -m rouge1"),
    "tau_threshold": ("3", "--coefficient tau_like"),
    "beta": "3",
    "by": ("half", "--diagnose"),
    "diagnose": None,
    "baseline": None,
    "model_labelled": None,
    "out": "elsewhere.csv",
    "title": "Another",
    "hide_text": None,
    "keep_names": (None, "--hide-text"),
    "figure_formats": "png",
    "probe_items": "3",
    "task": "dialogue",
    "add_metrics": "wer",
    "focus": "wer",
    "split": "half",
    "max_studies": ("1", "--split half"),
    "sweep": "order=1",
    "sweep_choices": ("1", "--sweep references=1 --sweep-choices 2"),
    "size": "3",
    "rate": "clarity",
}
QUICK = {
    "run": "-m chrf --draws 20 --level pooled --coefficient pearson --no-diagnose",
    "estimate": "-m chrf",
    "score": "-m chrf",
    "probe": "-m chrf --probe-items 4",
    "sample": "",
    "export": "",
    "check": "",
}
CACHED = "import metaeval\nsize = metaeval.metric(cache=True)(lambda candidate: len(candidate))\n"
CACHED += "picky = lambda candidate: 1 / (len(candidate) % 2)\n"


@pytest.fixture
def outcome(tmp_path, monkeypatch, capsys):
    """Run a command, and return all that it did, less its own record of the options."""
    frame = rated_outputs(["one", "two", "three"], items=12)
    frame["candidate"] = frame["candidate"].str.extract("=(.*)\r") + ', "quoted"'
    frame = frame.assign(half=frame["item"] < "@4", rating=(frame["rating"] > 2) + 0.5)
    frame = frame.assign(reference_2=frame["reference"] + " too", judge=frame["judge"] + 0.5)
    frame["gappy"] = frame["judge"].shift(5)
    frame["rating_again"] = frame["rating"][::-1].to_numpy()
    monkeypatch.chdir(tmp_path)
    frame.to_csv("rated.csv", index=False)
    rows = frame.to_json(orient="records", lines=True)
    Path("deep.jsonl").write_text(rows.replace('"half"', '"a": [[1]], "half"'))
    Path("large.jsonl.gz").write_bytes(gzip.compress((rows + " " * 1_100_000).encode()))
    Path("twice.jsonl").write_text(rows * 2)
    Path("cached.py").write_text(CACHED)
    dataset = metaeval.load("rated.csv")
    entry = dataclasses.replace(
        stsb.STSB, name="tiny", files=(), defaults={}, read=lambda paths: dataset
    )
    monkeypatch.setattr(stsb, "STSB", entry)

    # Drawing and connecting are slow, so only what they are asked for is observed.
    asked = []

    def write_report(findings, *rest):
        options, data = findings.record.options, findings.record.data
        asked.append([data.model_labelled, *(options[name] for name in USED["report"])])

    monkeypatch.setattr(render, "write_report", write_report)
    monkeypatch.setattr(engine, "connect", lambda address: _refuse())
    real = engine._Engine.score
    monkeypatch.setattr(
        engine._Engine, "score", lambda self, m: asked.append(self.options.jobs) or real(self, m)
    )

    def outcome(arguments):
        folder = tmp_path / "work"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        monkeypatch.chdir(folder)
        monkeypatch.setenv("METAEVAL_CACHE", str(folder))
        asked.clear()
        capsys.readouterr()
        arguments = [f"../{a}" if (tmp_path / a.split(":")[0]).is_file() else a for a in arguments]
        try:
            commands.main(arguments, standalone_mode=False)
        except InputError:
            return "refused"
        files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        files = {path: content for path, content in files.items() if path.suffix != ".json"}
        return files, capsys.readouterr().out.partition("# A starter")[0], list(asked)

    return outcome


def _refuse():
    raise InputError("No cluster.")


def test_every_option_has_a_value_to_try():
    assert VALUES.keys() == Study.model_fields.keys(), "Add a line to VALUES."


@pytest.mark.parametrize("source", ["rated.csv", "tiny"])
@pytest.mark.parametrize("command", QUICK)
def test_an_option_acts_or_is_refused(command, source, outcome):
    ignored, plain = [], {}
    for name, value in VALUES.items():
        if name == "out" and command == "check":
            continue
        value, needs = value if isinstance(value, tuple) else (value, "")
        flag = spellings(name, Study.model_fields[name])[-1].split("/")
        is_on = Study.model_fields[name].default is True and flag[-1] not in QUICK[command]
        option = [flag[is_on]] if value is None else [flag[0], value]
        inputs = [source]
        if ".json" in needs:
            inputs, needs = ([source] if source == "tiny" else [needs]), ""
        usable = name in USED[command] and (command == "run" or name != "by")
        arguments = [command, *inputs, *QUICK[command].split(), *needs.split() * usable]
        if (found := outcome([*arguments, *option])) == "refused":
            continue
        if (key := tuple(arguments)) not in plain:
            plain[key] = outcome(arguments)
        assert (plain[key] == "refused") == (name == "on_error")
        if found == plain[key]:
            ignored.append(name)
    assert not ignored


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (metaeval.score, {"draws": 5}),
        (metaeval.score, {"by": "system"}),
        (metaeval.evaluate, {"size": 5}),
        (metaeval.run, {"probe_items": 5}),
        (metaeval.probe, {"scores": "judge"}),
        (metaeval.sample, {"metrics": "bleu"}),
    ],
)
def test_a_keyword_is_refused_as_its_flag_is(function, options):
    with pytest.raises(InputError, match=f"does not use the option {next(iter(options))}"):
        function(rated_outputs(), **options)


def test_each_command_takes_what_it_uses_from_a_study_file_and_records_no_more(tmp_path):
    rated_outputs().to_csv(tmp_path / "rated.csv", index=False)
    keys = {"input": "rated.csv", "metrics": "chrf", "scores": "judge", "draws": 20}
    keys |= {"probe_items": 3, "diagnose": False, "by": "system", "beta": 2}
    study = tmp_path / "study.toml"
    study.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    assert list(metaeval.score(study)) == ["chrf", "judge"]

    def fields(results, code):
        return [note.fields for note in results.notes if getattr(note, "code", "") == code]

    probed, ran = metaeval.probe(study), metaeval.evaluate(study)
    (left,) = fields(probed, "keys_for_other_commands")
    assert set(left["keys"]) == {"scores", "draws", "diagnose", "by", "beta"}
    assert probed.record.options.keys().isdisjoint(left["keys"])
    assert probed.record.options["probe_items"] == 3
    assert {each["option"] for each in fields(ran, "option_not_used")} == {"by", "beta"}
    assert (ran.record.options["by"], ran.record.options["beta"]) == ([], 1)
    assert "probe_items" not in ran.record.options
