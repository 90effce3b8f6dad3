"""Lowers a model and its moves to tables, and samples it with one compiled driver."""
