"""Samples of trees: reading them, counting their clades and summarising them."""
