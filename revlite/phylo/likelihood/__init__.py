"""The likelihood of an alignment on a tree: one incremental pruning routine for every model."""
