"""Where tie calibration departs from mt-metrics-eval, as docs/statistics.md says."""

import pandas as pd
import pytest

import metaeval


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::metaeval.MetaevalWarning")
def test_epsilon_does_not_fall_between_gaps_that_only_float_noise_parts():
    assert 0.3 - 0.2 < 0.4 - 0.3
    frame = pd.DataFrame({"tenths": [0.2, 0.3, 0.4], "whole": [2, 3, 4], "rating": [1, 1, 2]})
    results = metaeval.evaluate(
        frame,
        scores=["tenths", "whole"],
        rating="rating",
        levels="pooled",
        coefficients="calibrated_accuracy",
        draws=0,
        diagnose=False,
    )
    assert results.correlations["estimate"].tolist() == pytest.approx([2 / 3, 2 / 3])
