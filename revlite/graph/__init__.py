"""Types, nodes that recompute lazily, formulas as data, and models."""
