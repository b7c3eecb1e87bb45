"""Tokenizers, stemmers, synonyms and the n-gram index."""
