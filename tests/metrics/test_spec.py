import random
from dataclasses import dataclass
from typing import Literal

import pytest

from metaeval.errors import InputError
from metaeval.metrics.base import Metric
from metaeval.metrics.specs.parsing import built_in_metrics, example_of, parse_spec
from metaeval.metrics.specs.syntax import read_call, read_literal, spell_call

AWKWARD_TEXTS = [
    "a,b", "f(x)", "(", "]", "it's", '"', "''", " padded ", "none", "True", "1.0", "007", "nan",
    "a=b", "[1]", r"C:\models\bert", "", "猫", "two\nlines",
]  # fmt: skip


@pytest.mark.parametrize("name", built_in_metrics())
def test_a_signature_and_a_label_parse_back_to_the_same_metric(name):
    metric = example_of(built_in_metrics()[name])
    assert parse_spec(metric.signature) == metric
    assert parse_spec(metric.label) == metric


@pytest.mark.parametrize(
    "spec",
    [
        "bleu(variant=coco,order=1)",
        "bleu(smooth=none)",
        "rougeL(refs=mean,stem=false)",
        "bertscore(model='my models/a,b (2)',layer=3)",
        "weighted(metrics=[bleu(order=2),weighted(metrics=[chrf,judge]),'length'],weights=[1,.5,-2])",
    ],
)
def test_options_survive_the_signature_and_the_label(spec):
    metric = parse_spec(spec)
    assert parse_spec(metric.signature) == parse_spec(metric.label) == metric


def test_a_label_leaves_out_the_defaults():
    assert parse_spec("bleu(order=2,lowercase=false)").label == "bleu(order=2)"


@pytest.mark.parametrize("text", AWKWARD_TEXTS)
def test_any_text_can_be_a_value(text):
    name, options = read_call(spell_call("f", {"one": text, "many": [text, 2, None]}))
    assert name == "f"
    assert {key: read_literal(value) for key, value in options.items()} == {
        "one": text,
        "many": [text, 2, None],
    }


def test_spaces_quotes_and_a_last_comma_change_nothing():
    assert parse_spec(' bleu ( order = 2 , smooth = "exp", ) ') == parse_spec("bleu(order=2)")


def test_none_is_a_choice_where_there_is_one_and_otherwise_no_value():
    assert parse_spec("bleu(smooth=none)").smooth == "none"
    assert parse_spec("bleu(variant=None)").variant is None
    assert parse_spec("bertscore(revision=none)").revision is None
    assert parse_spec("bertscore(revision='none')").revision == "none"


def test_a_bare_value_may_hold_an_apostrophe_or_balanced_brackets():
    assert parse_spec("clipscore(prompt=it's a photo (a,b),model=m)").prompt == "it's a photo (a,b)"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("blue", "Did you mean 'bleu'"),
        ("ROUGEL", "Did you mean 'rougeL'"),
        ("bleu,cider", "one metric at a time"),
        ("bleu cider", "one metric at a time"),
        ("", "Write name or name"),
        ("judge.py", "judge.py:score"),
        ("bleu(ordr=2)", "Did you mean 'order'"),
        ("bleu(order=2,order=3)", "order is given twice"),
        ("bleu(2)", "Write option=value in place of '2'"),
        ("bleu(order=)", "Write option=value"),
        ("bleu(order=two)", "order=two: Input should be a valid integer"),
        ("bleu(order=none)", "order=none"),
        ("rougeL(refs=best)", "'max' or 'mean'"),
        ("bleu(order=(2)", r"'\)' is missing"),
        ("bleu(order=2))", "closes nothing"),
        ("bertscore(model='a)", "do not close"),
        ("weighted", "needs the option metrics"),
        ("weighted(metrics=[bleu],weights=[nan])", "finite number"),
        ("weighted(metrics=[bleu],_terms=[])", "no option '_terms'"),
        ("weighted(metrics=[" * 500 + "bleu" + "])" * 500, "nest more than"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_spec_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        parse_spec(spec)


def test_a_choice_among_numbers_is_read(monkeypatch):
    @dataclass(frozen=True)
    class Sized(Metric):
        name = "sized"
        about = count = None
        size: Literal[1, 2] = 1

    monkeypatch.setitem(built_in_metrics(), "sized", Sized)
    assert parse_spec("sized(size=2)").size == 2


@pytest.mark.slow
def test_fuzzed_specs_end_in_a_metric_or_a_one_line_input_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = random.Random(0)
    signatures = [example_of(kind).signature for kind in built_in_metrics().values()]
    values = [
        "none", "true", "0", "-1", "3", "1e999", "nan", "9" * 5000, "²", "coco", "mean", "[]",
        "[1,2]", "[bleu,x]", "~nobody/x", "\0", "\ud800", "a" * 300, *AWKWARD_TEXTS,
    ]  # fmt: skip
    pieces = [*"()[],='\" \n\\.", "absent.py:f", *values]
    outcomes = set()
    for _ in range(1000):
        spec = generator.choice(signatures)
        name, options = read_call(spec)
        if options and generator.random() < 0.6:
            spec = f"{name}({generator.choice(list(options))}={generator.choice(values)})"
        for _ in range(generator.randint(0, 2)):
            start = generator.randint(0, len(spec))
            spec = spec[:start] + generator.choice(pieces) + spec[start + generator.randint(0, 3) :]
        try:
            metric, lines = parse_spec(spec), 0
        except InputError as error:
            metric, lines = None, len(str(error).splitlines())
        assert lines == 1 if metric is None else parse_spec(metric.signature) == metric, spec
        outcomes.add(lines)
    assert outcomes == {0, 1}
