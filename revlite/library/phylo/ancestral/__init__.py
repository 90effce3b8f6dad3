"""Ancestral states and stochastic character maps."""
