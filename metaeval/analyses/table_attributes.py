"""For type checkers and editors. Written by tools/write_results_page.py."""

import pandas as pd


class TableAttributes:
    beyond_length: pd.DataFrame
    biases: pd.DataFrame
    catalogue_findings: pd.DataFrame
    ceilings: pd.DataFrame
    changed_outputs: pd.DataFrame
    comparisons: pd.DataFrame
    confusion: pd.DataFrame
    correlations: pd.DataFrame
    curves: pd.DataFrame
    differences: pd.DataFrame
    disagreements: pd.DataFrame
    distributions: pd.DataFrame
    estimate_gaps: pd.DataFrame
    estimates: pd.DataFrame
    failures: pd.DataFrame
    fit: pd.DataFrame
    fit_parts: pd.DataFrame
    focus_slices: pd.DataFrame
    gaps: pd.DataFrame
    gaps_in_suite: pd.DataFrame
    human_scores: pd.DataFrame
    judges: pd.DataFrame
    learning_curve: pd.DataFrame
    other_comparisons: pd.DataFrame
    output_ratings: pd.DataFrame
    output_reasons: pd.DataFrame
    outputs: pd.DataFrame
    overall: pd.DataFrame
    overall_comparisons: pd.DataFrame
    plans: pd.DataFrame
    probe_examples: pd.DataFrame
    probes: pd.DataFrame
    raters: pd.DataFrame
    recommendations: pd.DataFrame
    replacement: pd.DataFrame
    replies: pd.DataFrame
    reversals: pd.DataFrame
    rewording_examples: pd.DataFrame
    rewordings: pd.DataFrame
    scores: pd.DataFrame
    similarities: pd.DataFrame
    slice_differences: pd.DataFrame
    slice_outputs: pd.DataFrame
    slices: pd.DataFrame
    suite: pd.DataFrame
    sweep: pd.DataFrame
    system_gaps: pd.DataFrame
    system_ranks: pd.DataFrame
    systems: pd.DataFrame
    thresholds: pd.DataFrame
    verdict: pd.DataFrame
    winners: pd.DataFrame
