"""Densities, special functions and convergence diagnostics, as plain functions that know nothing of Rev."""
