"""Chains, monitors and analyses."""
