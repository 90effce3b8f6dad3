"""Moves: the proposals that a chain makes."""
