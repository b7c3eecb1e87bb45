import numpy as np
import pandas as pd
import pytest

import metaeval
from metaeval import InputError
from metaeval.analyses.sweeps.measure import references_needed
from tests.studies import rated_outputs

QUICK = {"draws": 50, "diagnose": False, "levels": "pooled", "coefficients": "pearson"}
FIGURES = ["estimate", "low", "high"]
DATA = rated_outputs(["one", "two", "three"])


def test_each_value_of_an_option_gives_what_a_study_at_that_value_gives():
    def head(candidate, references, size=1):
        return len(set(candidate.split()[:size]) & set(references[0].split()))

    metrics = {"B": "bleu(smooth=floor)", "R": "rougeL", "H": head}
    found = metaeval.evaluate(DATA, metrics, sweep={"order": "1,3", "size": [2, 4]}, **QUICK)
    assert found.sweep["metric"].tolist() == ["B", "B", "H", "H"]
    specs = ["bleu(smooth=floor,order=1)", "bleu(smooth=floor,order=3)"]
    specs += [lambda candidate, references, n=n: head(candidate, references, n) for n in (2, 4)]
    alone = metaeval.evaluate(DATA, specs, baseline=False, **QUICK)
    np.testing.assert_allclose(found.sweep[FIGURES], alone.correlations[FIGURES])
    difference = found.sweep.loc[0, ["difference", "difference_low", "difference_high"]]
    assert list(difference) == pytest.approx(
        list(alone.comparisons.loc[0, ["difference", "low", "high"]])
    )


def test_references_are_chosen_by_item_nested_and_averaged(tmp_path):
    rounds = []

    @metaeval.metric(batch_size=1000)
    def spy(candidates, references):
        rounds.append([set(texts) for texts in references])
        return score(candidates, references)

    def score(candidates, references):
        return [
            sum(map(len, own)) + len(text) for text, own in zip(candidates, references, strict=True)
        ]

    data = DATA.assign(reference=[[text, "a", "a bb", "a bb ccc"] for text in DATA["reference"]])
    found = metaeval.evaluate(data, spy, sweep={"references": "2,1,9"}, sweep_choices=2, **QUICK)
    _, one_a, one_b, two_a, two_b, _ = rounds
    assert one_a != one_b
    assert one_a[0::3] == one_a[1::3] == one_a[2::3]
    assert all(a < b for a, b in zip(one_a + one_b, two_a + two_b, strict=True))
    outputs = data.groupby(["item", "system"], sort=False).agg(
        {"candidate": "first", "rating": "mean"}
    )
    each = [
        np.corrcoef(score(outputs["candidate"], own), outputs["rating"])[0, 1] for own in rounds
    ]
    assert found.sweep[["value", "choices"]].to_numpy().tolist() == [["1", 2], ["2", 2], ["4", 1]]
    assert list(found.sweep["estimate"]) == pytest.approx(
        [np.mean(each[1:3]), np.mean(each[3:5]), each[0]]
    )
    assert "too_few_references" in [note.code for note in found.notes]
    assert (found.save(tmp_path) / "figures" / "sweep.svg").is_file()


def test_enough_references_are_those_from_which_on_little_is_lost():
    losses = {
        "difference": [-0.1, -0.01, -0.03, -0.01, 0],
        "difference_low": [-1, -0.025, -0.05, -0.03, 0],
    }
    rows = pd.DataFrame({"metric": "m", "value": list("12345"), **losses})
    assert references_needed(rows).loc["m"].tolist() == [4, 5]


@pytest.mark.parametrize("counts", [[1, 2], [1, 2, 3, 4, 5], [1, 4, 8, 10, 11], [4, 5]])
@pytest.mark.parametrize(("beyond", "is_enough"), [(0.019, True), (0.021, False)])
def test_a_curve_that_is_still_rising_is_not_called_enough(counts, beyond, is_enough):
    """Agreement is c / count below its limit, which lies `beyond` the last point."""
    losses = beyond - beyond * counts[-1] / np.array(counts)
    rows = pd.DataFrame({"metric": "m", "value": map(str, counts), "difference": losses})
    enough, sure = references_needed(rows.assign(difference_low=2 * losses)).loc["m"]
    assert (enough <= counts[-1]) == is_enough
    assert sure == np.inf


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"ordr": "1,2"}, "no option of bleu"),
        ({"chrf.order": "1,2"}, "no option of bleu"),
        ({"order": "1,x"}, "--sweep order=x"),
        ({"references": "0,1"}, "numbers from 1"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_scoring(sweep, message):
    with pytest.raises(InputError, match=message):
        metaeval.evaluate(DATA, ["bleu", lambda candidate: pytest.fail("scored")], sweep=sweep)
