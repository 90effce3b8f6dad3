"""Tree proposals. Each changes a tree's arrays in place and returns its log Hastings ratio, or -inf to reject."""
