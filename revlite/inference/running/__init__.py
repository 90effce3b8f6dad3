"""How any analysis runs: jobs, the crews that work on them, and signals."""
