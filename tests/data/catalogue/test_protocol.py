"""An option acts on a catalogue set or is refused, and the protocol stated is the one followed."""

import pytest

from metaeval.data.catalogue.registry import entries
from metaeval.errors import InputError
from metaeval.study.request import Request
from tests.data.helpers import load

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("data_folder")]

SET = "usr-personachat"
SELECTIONS = {
    "rating": "natural",
    "where": {"author": "machine"},
    "exclude": {"author": "person"},
    "lower_is_better": "natural",
}


def test_the_limit_on_references_holds_for_a_set():
    assert len(load("thumb", max_references=4)) == 2500
    with pytest.raises(InputError, match=r"4 references, and the limit is 3.*--max-references"):
        load("thumb", max_references=3)


@pytest.mark.parametrize("option", [{"max_nesting": 9}, {"max_unpacked_mb": 9}, {"item": "x"}])
def test_an_option_that_cannot_act_is_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        load(SET, **option)


@pytest.mark.parametrize("option", SELECTIONS)
def test_a_selection_changes_the_protocol(option):
    assert load(SET).origin.protocol == entries()[SET].protocol
    protocol = load(SET, **{option: SELECTIONS[option]}).origin.protocol
    assert f"changes the protocol of {SET} by setting {option}, so" in protocol


@pytest.mark.parametrize("name", ["summeval", "thumb", SET])
@pytest.mark.parametrize(
    "option",
    [{"metrics": "rouge1"}, {"pool": "z"}, {"levels": "system"}, {"coefficients": "tau_like"}],
)
def test_an_option_that_overrides_the_protocol_is_named_in_its_place(name, option):
    dataset, _ = Request.of(name, option | {"draws": 9}, "run").load()
    assert f"protocol of {name} by setting {next(iter(option))}, so" in dataset.origin.protocol


def test_options_that_repeat_the_protocol_keep_it():
    dataset, _ = Request.of(SET, {**entries()[SET].defaults, "pool": "mean"}, "run").load()
    assert dataset.origin.protocol == entries()[SET].protocol


@pytest.mark.parametrize("option", [{"coefficients": "tau_like"}, {"focus": "rouge1"}])
def test_an_option_that_the_protocol_leaves_at_its_default_changes_it_too(option):
    dataset, _ = Request.of("pascal50s", option, "run").load()
    assert f"by setting {next(iter(option))}, so" in dataset.origin.protocol


@pytest.mark.parametrize("command", ["probe", "estimate"])
def test_a_command_that_correlates_nothing_states_no_protocol(command):
    assert Request.of(SET, {}, command).load()[0].origin.protocol == ""


def test_joined_ratings_are_not_under_the_set_s_protocol_or_credit():
    ids = load(SET).candidates[["item", "system"]]
    assert load(SET, ids.assign(mine=1)).origin.protocol == entries()[SET].protocol
    origin = load(SET, ids.assign(rating=1)).origin
    assert "changes the protocol" in origin.protocol
    assert origin.credit.removeprefix(entries()[SET].credit)
