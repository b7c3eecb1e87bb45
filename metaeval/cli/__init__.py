"""Flags in, messages out: the only package that prints or exits."""
