"""`metaeval.load`, apart from the other functions so that it imports no metric or statistic."""

from dataclasses import replace
from typing import Any, Unpack

from metaeval.data.dataset import Dataset
from metaeval.data.options import ONLY_FOR_READING
from metaeval.study import keywords
from metaeval.study.request import Request


def load(data: Any, **options: Unpack[keywords.LoadKeywords]) -> Dataset:
    """Read texts and ratings. Options other than those for reading become the data's defaults.

    >>> metaeval.load("ratings.csv", candidate="answer", rating=["fluency", "adequacy"])
    """
    dataset, study = Request.of(data, options, "load()").load()
    later = {k: v for k, v in study.given.items() if k not in ONLY_FOR_READING}
    return replace(dataset, defaults=later)
