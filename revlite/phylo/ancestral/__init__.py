"""Ancestral states and stochastic character maps: drawing them, their logs, and summaries of those."""
