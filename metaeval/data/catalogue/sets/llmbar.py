"""TEMPORARY"""

from metaeval.data.catalogue.llmbar import LLMBAR as LLMBAR  # TEMPORARY
