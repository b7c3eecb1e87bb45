"""Writes docs/metrics.md from the metrics' declarations.

python tools/write_metrics_page.py
"""

from pathlib import Path

from metaeval.metrics.specs.describe import metrics_page

if __name__ == "__main__":
    page = Path(__file__).parents[1] / "docs" / "metrics.md"
    page.write_text(metrics_page(), encoding="utf-8")
    print(f"Wrote {page}.")
