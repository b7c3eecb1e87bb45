"""Synthetic checks of metrics, made from references alone."""
