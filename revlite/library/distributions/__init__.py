"""Distributions of numbers and vectors, their d, p, q and r functions, and the Dirichlet process."""
