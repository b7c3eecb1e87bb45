"""TEMPORARY: call `run_probes`."""

from metaeval.analyses.probes import run_probes
from metaeval.analyses.probes.cases import probed_metrics as probed_metrics  # TEMPORARY
from metaeval.analyses.probes.cases import with_candidates as with_candidates  # TEMPORARY


class Probing:  # TEMPORARY
    def __init__(self, dataset, options):
        self.dataset = dataset

    def run(self, metrics, options, progress):
        self.found = run_probes(self.dataset, metrics, options, options, progress)
        return []

    def measure(self, scores):
        return self.found
