"""Models, and the analyses that sample, compare, check and fit them."""
