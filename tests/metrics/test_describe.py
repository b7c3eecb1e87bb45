from pathlib import Path

import pytest

from metaeval.errors import InputError
from metaeval.metrics.specs.describe import describe_metric, list_metrics, metrics_page
from metaeval.metrics.specs.parsing import built_in_metrics


def test_the_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "metrics.md"
    assert page.read_text(encoding="utf-8") == metrics_page(), "run tools/write_metrics_page.py"


def test_the_list_has_a_line_for_each_metric():
    lines = list_metrics().split("\n\n")[0].splitlines()
    assert [line.split()[0] for line in lines] == list(built_in_metrics())


@pytest.mark.parametrize("name", built_in_metrics())
def test_every_metric_declares_its_whole_card(name):
    card = describe_metric(name)
    for title in ("Formula", "Range", "Direction", "Needs", "Rewards", "Blind spots"):
        assert f"\n{title} " in card
    for option in built_in_metrics()[name].parameters():
        assert f" {option.name}=" in card


def test_a_card_shows_the_options_in_force():
    assert "tokenizer=13a" in describe_metric("meteor(variant=classic)")
    assert "lower is better" in describe_metric("wer")
    with pytest.raises(InputError, match="Did you mean 'meteor'"):
        describe_metric("meteo")
