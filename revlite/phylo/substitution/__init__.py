"""Rate matrices, and mixtures of them over sites."""
