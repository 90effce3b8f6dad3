"""Proposal kernels. Each changes its target in place and returns the log Hastings ratio; -inf rejects."""
