import numpy as np
import pytest

from metaeval import InputError
from metaeval.data.scales import refuse_strays, stray_values

FIVE = [1, 2, 3, 4, 5] * 6


@pytest.mark.parametrize(
    ("scale", "strays"),
    [
        (FIVE, [98, 99]),
        (FIVE, [9]),
        (FIVE, [44]),
        (FIVE, [-1]),
        (FIVE, [-2, -1]),
        (FIVE, [-9, 9, 999]),
        ([1, 5], [99]),
        ([0, *FIVE], [-1]),
        ([0, 1, 2] * 9, [9]),
        ([0, 0, 0, 1] * 9, [9]),
        ([0, 0, 0, 0, 1, 1, 2, 3], [99]),
        (list(range(11)), [77]),
        ([1, 2.33, 3.67, 4.5], [45]),
        ([0.2, 0.9, 1], [-1]),
        ([0, 40, 100], [-1]),
        ([0, 35, 70, 99, 100], [999]),
        ([-2, -1, 0, 1, 2], [-99]),
        ([-1.3, 0.2, 2.1], [-999]),
    ],
)
def test_codes_and_typos_are_stray(scale, strays):
    assert stray_values(np.array([*scale, np.nan, *strays], dtype=float)) == strays


@pytest.mark.parametrize(
    "values",
    [
        [],
        FIVE,
        [1, 2, 5],
        [1, 2, 3, 9],
        [1, *[8, 9, 10] * 20],
        [-1, 1],
        [-1, 0, 1],
        [-1, 0, 1, 2],
        [-2, -1, 1, 2],
        [-1, -0.5, 0.7],
        [20, 50, 99],
        [0, 0, 0, 100],
        [3, 8, 60, 80],
        [*range(1, 10), 189, 190, 191],
        [0, 1, 5] * 20,
        [*[0, 1, 5] * 20, 25],
        [*[0, -0.1, -1, -2] * 20, -25],
        [*[0] * 30, *[1] * 9, 2, 2, 3, 17],
        [1.2, 2.5, 3.1, 4.4, 310.7],
        [12, 20, 31, 45, 600],
    ],
)
def test_other_values_are_real(values):
    assert stray_values(np.array(values, dtype=float)) == []


@pytest.mark.parametrize("size", [30, 300, 3000])
def test_sliders_counts_penalties_and_continuous_values_load(size):
    random = np.random.default_rng(size)
    for _ in range(50):
        penalties = random.choice([0, 0.1, 1, 5, 25], (size, 3), p=[0.7, 0.04, 0.17, 0.08, 0.01])
        for values in (
            random.integers(0, 101, size),
            random.integers(1, 11, size),
            random.geometric(0.3, size) - 1,
            -penalties.sum(axis=1),
            random.lognormal(0, 2, size),
            random.normal(size=size),
        ):
            assert stray_values(values.astype(float)) == []


def test_the_refusal_names_the_place_and_the_codes():
    with pytest.raises(InputError, match=r"^row 30: 99 .* 1 to 5 .*-code=98 --missing-code=99. K"):
        refuse_strays(np.array([*FIVE, 99, 98, np.nan]), lambda at: f"row {at}", "Keep them.")
