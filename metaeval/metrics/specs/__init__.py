"""Specs, such as `rougeL(refs=mean)`: their grammar, the metrics that they name, and their help."""
