"""The general built-ins: maths, vectors, strings, matrices, files and tables."""
