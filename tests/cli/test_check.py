"""`check` takes a command of `run` as it is, refuses what that would, and scores nothing."""

from pathlib import Path

import pytest

import metaeval
from metaeval import InputError
from metaeval.cli.commands import commands
from metaeval.cli.main import main
from tests.studies import rated_outputs


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = rated_outputs(["one", "two"], items=6).assign(remark="fine")
    frame.to_csv("rated.csv", index=False)
    frame.drop(columns="rating").to_csv("unrated.csv", index=False)
    Path("paid.py").write_text("def call(candidate):\n    return open('called', 'w').write('1')\n")


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit, match="2"):
        main(list(arguments))
    return capsys.readouterr().err.splitlines()[-1]


def test_check_has_the_flags_of_run():
    run, check = (
        {(*each.opts, getattr(each, "hidden", None)) for each in commands.commands[name].params}
        for name in ("run", "check")
    )
    assert check == run


@pytest.mark.parametrize(
    "flags",
    ["-m paid.py:call -m chrf", "--judge paid.py:call -m length", "-m paid.py:call --split rater"],
)
def test_check_names_what_would_be_scored_and_calls_and_writes_nothing(flags, capsys):
    main(
        ["check", "rated.csv", *flags.split(), "--score", "Mine=judge", "--out", "a/b", "--verbose"]
    )
    printed = capsys.readouterr().out
    assert "  paid.py:call: " in printed
    assert "  Mine: column 'judge'" in printed
    assert not Path("called").exists()
    assert not Path("a").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "rated.csv -m blue",
        "rated.csv -m paid.py:absent",
        "rated.csv -m weighted(metrics=[chrf,absent])",
        "rated.csv --score jugde",
        "rated.csv --score remark",
        "rated.csv --judge absent",
        "rated.csv --by domain",
        "rated.csv --focus absent",
        "rated.csv -m chrf --sweep absent=1,2",
        "rated.csv --keep-names",
        "rated.csv -m paid.py:call --higher-is-better absent",
        "rated.csv --out rated.csv",
        "rated.csv --max-tokens 2",
    ],
)
def test_check_refuses_in_the_words_of_run(arguments, capsys):
    assert refusal(capsys, "check", *arguments.split()) == refusal(
        capsys, "run", *arguments.split()
    )


def test_data_and_studies_for_other_commands_can_be_checked(capsys):
    Path("study.toml").write_text('input = "unrated.csv"\nmetrics = "chrf"')
    for source in ("unrated.csv", "study.toml"):
        main(["check", source])
        assert "no ratings" in capsys.readouterr().out


@pytest.mark.parametrize("flag", ["--max-draws 5", "--draws 1000", "--seed 0", "--no-hide-text"])
def test_an_unused_flag_is_refused_whatever_its_value(flag, capsys):
    assert "`export` does not use" in refusal(capsys, "export", "rated.csv", *flag.split())


def test_an_unused_keyword_is_refused_at_its_default():
    with pytest.raises(InputError, match="does not use the option draws"):
        metaeval.score("rated.csv", "chrf", draws=1000)
