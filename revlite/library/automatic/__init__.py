"""Chooses moves from the graph, for the free nodes that a script gave none."""
