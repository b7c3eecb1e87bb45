"""Metrics that run a pretrained model. They import torch only once they are used."""
